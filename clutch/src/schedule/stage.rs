//! What names a stage.

use std::any::TypeId;
use std::borrow::Cow;

use crate::component::TypeInfo;
use crate::store::Names;

/// Names a group of systems that run together: one of the nine built-in stages, a string,
/// [`OnEnter`](crate::OnEnter) or [`OnExit`](crate::OnExit) of a state, or a type with [`#[derive(Stage)]`](macro@crate::Stage).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a stage",
    label = "not a stage",
    note = "use a built-in stage such as `Update`, a string, `OnEnter` or `OnExit` of a state, or a type with `#[derive(Stage)]`"
)]
pub trait Stage {
    #[doc(hidden)]
    fn stage_label(&self) -> StageLabel<'_>;
}

/// Whether a stage runs before or after its anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Side {
    Before,
    After,
}

/// The identity of a stage.
#[derive(Clone, Debug)]
pub struct StageLabel<'a> {
    /// The type that names the stage, unless a string does.
    pub(super) ty: Option<TypeId>,
    name: Cow<'a, str>,
    /// For the stage of a state, whose name is that of a variant: `OnEnter` or `OnExit`, and the state.
    pub(super) state: Option<(&'static str, &'static TypeInfo)>,
    /// The stage that this one is attached to. It is a function so that stages that are attached in a
    /// cycle can be reported, and do not recurse for ever while their labels are built.
    pub(super) anchor: Option<(Side, fn() -> StageLabel<'static>)>,
}

impl StageLabel<'_> {
    /// The stage `name` of the type `T`.
    pub const fn of<T: 'static>(name: &'static str) -> Self {
        Self { ty: Some(TypeId::of::<T>()), name: Cow::Borrowed(name), state: None, anchor: None }
    }

    pub(super) fn of_state<T: 'static>(
        moment: &'static str,
        state: &'static TypeInfo,
        variant: &'static str,
    ) -> Self {
        Self { state: Some((moment, state)), ..Self::of::<T>(variant) }
    }

    pub(super) fn stable_name(&self, names: &Names) -> String {
        match self.state {
            Some((moment, state)) => format!("{moment}({}::{})", names.of(state), self.name),
            None => self.name.to_string(),
        }
    }

    /// Attaches the stage to another.
    #[must_use]
    pub fn attached(self, side: Side, anchor: fn() -> StageLabel<'static>) -> Self {
        Self { anchor: Some((side, anchor)), ..self }
    }

    /// The label of `stage`, borrowing nothing.
    pub fn owned(stage: impl Stage) -> StageLabel<'static> {
        stage.stage_label().into_owned()
    }

    /// Whether both name the same stage.
    pub(super) fn is(&self, other: &StageLabel<'_>) -> bool {
        self.ty == other.ty && self.name == other.name
    }

    pub(super) fn into_owned(self) -> StageLabel<'static> {
        StageLabel {
            ty: self.ty,
            name: Cow::Owned(self.name.into_owned()),
            state: self.state,
            anchor: self.anchor,
        }
    }
}

impl Stage for str {
    fn stage_label(&self) -> StageLabel<'_> {
        StageLabel { ty: None, name: Cow::Borrowed(self), state: None, anchor: None }
    }
}

impl Stage for String {
    fn stage_label(&self) -> StageLabel<'_> {
        self.as_str().stage_label()
    }
}

impl<S: Stage + ?Sized> Stage for &S {
    fn stage_label(&self) -> StageLabel<'_> {
        S::stage_label(self)
    }
}

macro_rules! built_in {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name;

            impl Stage for $name {
                fn stage_label(&self) -> StageLabel<'_> {
                    StageLabel::of::<Self>(stringify!($name))
                }
            }
        )*

        /// The built-in stages, in the order of `run_all`.
        pub(super) const BUILT_IN: [StageLabel<'static>; 9] = [$(StageLabel::of::<$name>(stringify!($name))),*];
    };
}

built_in! {
    /// The stage before [`Init`].
    PreInit,
    /// The stage that sets a world up.
    Init,
    /// The stage after [`Init`].
    PostInit,
    /// The first stage of a tick.
    PreUpdate,
    /// The main stage of a tick.
    Update,
    /// The last stage of a tick.
    PostUpdate,
    /// The stage before [`Deinit`].
    PreDeinit,
    /// The stage that tears a world down.
    Deinit,
    /// The stage after [`Deinit`].
    PostDeinit,
}

/// The places in [`BUILT_IN`] of the stages that a tick runs.
pub(super) const TICK: std::ops::Range<usize> = 3..6;
