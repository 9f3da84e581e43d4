//! One client command with its type erased, for code that carries the commands of any game.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use super::batch::ClientCommand;
use super::input::TickInput;
use crate::component::{Input, TypeInfo};
use crate::session_id::SessionId;
#[cfg(feature = "save")]
use crate::store::Blob;

/// A client command of any [`Input`](trait@Input) type. Clones share the one value.
///
/// Games have no need of it. It lets netcode queue, send and number commands whose types it cannot name.
///
/// ```
/// # use clutch::prelude::*;
/// use clutch::AnyInput;
///
/// #[derive(Input, Clone)]
/// #[input(per_tick = 2)]
/// struct Fire(u8);
///
/// let (command, mut input) = (AnyInput::new(Fire(3)), TickInput::new());
/// assert_eq!(command.per_tick(), Some(2));
///
/// input.push_numbered(SessionId::new(0), 41, Some(900), &command);
/// let fired = input.batch::<Fire>().latest(SessionId::new(0)).unwrap();
/// assert_eq!((fired.seq, fired.client_tick, fired.value.0), (41, Some(900), 3));
/// ```
#[derive(Clone)]
pub struct AnyInput(pub(super) Arc<dyn Erased>);

impl AnyInput {
    /// Wraps a command.
    pub fn new<T: Input>(command: T) -> Self {
        Self(Arc::new(command))
    }

    /// The command, if it is a `T`.
    pub fn downcast_ref<T: Input>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// The type of the command.
    pub fn input_type(&self) -> TypeId {
        self.0.ty().id
    }

    /// How many commands of its type a session may send in one tick. It is `None` for a
    /// `latest_per_session` type.
    pub fn per_tick(&self) -> Option<u32> {
        self.0.per_tick()
    }

    /// Like [`per_tick`](Self::per_tick), for a type, and at compile time.
    pub const fn per_tick_of<T: Input>() -> Option<u32> {
        T::PER_TICK
    }
}

impl fmt::Debug for AnyInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyInput").field(self.0.ty()).finish()
    }
}

impl TickInput {
    /// Like [`push`](Self::push), with the `seq` and the `client_tick` that systems will see. A session's
    /// commands are read in the order in which they were added.
    pub fn push_numbered(
        &mut self,
        session: SessionId,
        seq: u64,
        client_tick: Option<u64>,
        command: &AnyInput,
    ) {
        let count = self.count_mut(session);
        *count = seq.saturating_add(1).max(*count);
        command.0.push_to(self, session, seq, client_tick);
    }

    /// A copy of every command, by session and then by `seq`. Encoded commands are left out unless
    /// [`decode_input`](crate::World::decode_input) knew their type.
    pub fn commands(&self) -> impl ExactSizeIterator<Item = ClientCommand<AnyInput>> + use<> {
        let types = self.batches.iter().map(|batch| batch.ty());
        #[cfg(feature = "save")]
        let types = types.chain(self.encoded.iter().filter_map(|encoded| encoded.ty));
        let mut commands = Vec::new();
        types.for_each(|ty| (InputFns::of_type(ty).copy_batch)(self, &mut commands));
        commands.sort_by_key(|command| (command.session, command.seq));
        commands.into_iter()
    }
}

/// What can be done with a command without its type.
pub(super) trait Erased: Any + Send + Sync {
    fn ty(&self) -> &'static TypeInfo;
    fn per_tick(&self) -> Option<u32>;
    fn push_to(&self, input: &mut TickInput, session: SessionId, seq: u64, client_tick: Option<u64>);
    #[cfg(feature = "save")]
    fn to_blob(&self) -> Blob;
}

impl<T: Input> Erased for T {
    fn ty(&self) -> &'static TypeInfo {
        T::INFO.erased()
    }

    fn per_tick(&self) -> Option<u32> {
        T::PER_TICK
    }

    fn push_to(&self, input: &mut TickInput, session: SessionId, seq: u64, client_tick: Option<u64>) {
        input.batch_mut().push(ClientCommand { session, seq, client_tick, value: self.clone() });
    }

    #[cfg(feature = "save")]
    fn to_blob(&self) -> Blob {
        let mut blob = Blob::new(T::INFO.erased());
        blob.push(self.clone());
        blob
    }
}

/// The ways to make an [`AnyInput`] of one type. The derive leaves them in the type's `TypeInfo`.
#[derive(Debug)]
pub struct InputFns {
    copy_batch: fn(&TickInput, &mut Vec<ClientCommand<AnyInput>>),
    #[cfg(feature = "save")]
    pub(super) take_last: fn(&mut Blob) -> Option<AnyInput>,
}

impl InputFns {
    /// Those of `T`.
    pub const fn of<T: Input>() -> Self {
        Self {
            copy_batch: |input, commands| {
                commands.extend(input.batch::<T>().iter().cloned().map(|command| {
                    let ClientCommand { session, seq, client_tick, value } = command;
                    ClientCommand { session, seq, client_tick, value: AnyInput::new(value) }
                }));
            },
            #[cfg(feature = "save")]
            take_last: |blob| blob.pop::<T>().map(AnyInput::new),
        }
    }

    pub(super) fn of_type(ty: &TypeInfo) -> &'static Self {
        let fns = ty.input.and_then(|fns| (fns as &dyn Any).downcast_ref());
        fns.expect("a client command is declared with `#[derive(Input)]`")
    }
}
