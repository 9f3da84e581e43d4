//! The first parameters of observers, which say when those run.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use crate::entity::Entity;

/// Makes a system an observer of the event `E`, and derefs to the event that was triggered.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Event)]
/// struct Hit { target: Entity, damage: u32 }
///
/// #[system]
/// fn hurt(hit: On<Hit>, mut units: Query<&mut Health>) {
///     if let Ok(health) = units.get_mut(hit.target) {
///         health.0 -= hit.damage;
///     }
/// }
///
/// let mut world = World::new();
/// world.add_observer(hurt)?;
/// let target = world.spawn(Health(10));
/// world.trigger(Hit { target, damage: 3 });
/// assert_eq!(world.get::<Health>(target)?.0, 7);
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Debug)]
pub struct On<'w, E>(pub(super) &'w E);

impl<E> Deref for On<'_, E> {
    type Target = E;

    #[inline]
    fn deref(&self) -> &E {
        self.0
    }
}

macro_rules! component_triggers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        pub struct $name<C>(Entity, PhantomData<fn() -> C>);

        impl<C> $name<C> {
            #[inline]
            pub(super) fn new(entity: Entity) -> Self {
                Self(entity, PhantomData)
            }

            /// The entity, which is alive and has the component.
            #[inline]
            pub fn entity(&self) -> Entity {
                self.0
            }
        }

        impl<C> fmt::Debug for $name<C> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({})", stringify!($name), std::any::type_name::<C>(), self.0)
            }
        }
    )*};
}

component_triggers! {
    /// Makes a system an observer that runs when an entity has gained a `C`, after the hooks.
    OnAdd,
    /// Makes a system an observer that runs when a `C` has been spawned or inserted, even over another,
    /// after the [`OnAdd`] observers.
    OnInsert,
    /// Makes a system an observer that runs before a `C` is overwritten by an insert, removed or
    /// despawned, while the old value can still be read.
    OnDiscard,
    /// Makes a system an observer that runs just before an entity loses a `C`, by removal or despawn,
    /// after the hooks.
    OnRemove,
}

macro_rules! edge_triggers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        pub struct $name<R> {
            ends: [Entity; 2],
            #[allow(dead_code, reason = "an edge that goes is never new")]
            is_new: bool,
            relation: PhantomData<fn() -> R>,
        }

        impl<R> $name<R> {
            #[inline]
            pub(super) fn new((ends, is_new): ([Entity; 2], bool)) -> Self {
                Self { ends, is_new, relation: PhantomData }
            }

            /// The source of the edge, which is alive. In a symmetric relation, it is the end that was named
            /// first, or that is being despawned or given a new partner.
            #[inline]
            pub fn source(&self) -> Entity {
                self.ends[0]
            }

            /// The target of the edge, which is alive.
            #[inline]
            pub fn target(&self) -> Entity {
                self.ends[1]
            }
        }

        impl<R> fmt::Debug for $name<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({}, {})", stringify!($name), std::any::type_name::<R>(), self.ends[0], self.ends[1])
            }
        }
    )*};
}

edge_triggers! {
    /// Makes a system an observer that runs when an edge of `R` has been made, or its value replaced by `relate`.
    OnRelate,
    /// Makes a system an observer that runs just before an edge of `R` goes, by `unrelate`, a despawn or an
    /// `exclusive` replacement, while its value can still be read.
    OnUnrelate,
}

impl<R> OnRelate<R> {
    /// Whether the edge has just been made. If not, only its value was replaced. Each new edge is later met by
    /// one [`OnUnrelate`].
    #[inline]
    pub fn is_new(&self) -> bool {
        self.is_new
    }
}
