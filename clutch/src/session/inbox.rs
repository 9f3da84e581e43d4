//! Where network threads leave client commands.
//!
//! Each session has a mailbox with a lock of its own, so senders do not wait for each other. The
//! mailboxes are in groups of 64, with one flag each, so a drain skips an idle group with one load.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::input::TickInput;
use super::mailbox::Mailbox;
use super::mailbox_group::MailboxGroup;
use crate::component::Input;
use crate::error::{ConnectError, Error, SendError};
use crate::session_id::SessionId;
use crate::store::Roster;

const DEFAULT_SESSION_LIMIT: u32 = 65_536;
/// Every slot below that of a kept session gets a mailbox, so an id from a damaged file must not be trusted.
const KEPT_SLOT_LIMIT: u32 = 1 << 20;

/// Which session slots are in use, and their mailboxes.
struct SessionTable {
    /// The mailboxes of the slots that have been used.
    groups: Vec<Arc<MailboxGroup>>,
    /// The next id of each slot that is free again.
    free: Vec<SessionId>,
    /// How many slots have been used.
    used: u32,
    /// How many sessions are connected, or have left since the last drain.
    open: u32,
    limit: u32,
    /// The generation that a new slot starts with.
    generation: u64,
    /// The sessions of a resumed world, which the first drain reports as left.
    orphans: Vec<SessionId>,
}

struct Shared {
    /// This lock is held for a whole drain. Whoever needs a mailbox's lock too must take this first.
    table: Mutex<SessionTable>,
    command_limit: AtomicU32,
}

/// Collects client commands from any number of threads, for the tick loop to drain.
///
/// Clones share one inbox. Sending and draining allocate nothing once they are warm.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Input, Clone)]
/// struct Fire(u8);
///
/// let (inbox, mut input, mut world) = (Inbox::new(), TickInput::new(), World::new());
/// let mut session = inbox.connect()?;
/// session.send(Fire(1))?;
///
/// inbox.drain(&mut input);
/// assert_eq!(input.batch::<Fire>().for_session(session.id()).len(), 1);
/// world.tick(&input)?;
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone)]
pub struct Inbox(Arc<Shared>);

impl Inbox {
    /// An inbox with no sessions.
    pub fn new() -> Self {
        Self::after(&Roster::default())
    }

    /// An inbox that takes over from the one whose sessions are in `roster`.
    pub(crate) fn after(roster: &Roster) -> Self {
        let table = SessionTable {
            groups: Vec::new(),
            free: Vec::new(),
            used: 0,
            open: 0,
            limit: DEFAULT_SESSION_LIMIT,
            generation: roster.generations,
            orphans: roster.members.items().to_vec(),
        };
        Self(Arc::new(Shared { table: Mutex::new(table), command_limit: AtomicU32::new(u32::MAX) }))
    }

    /// Like [`after`](Self::after), and the `kept` sessions stay open. Those that are not in `roster` join.
    pub(crate) fn keeping(roster: &Roster, kept: &[SessionId]) -> Result<(Self, Vec<Session>), Error> {
        let mut by_slot = kept.to_vec();
        by_slot.sort_unstable();
        if let Some([a, b]) = by_slot.array_windows().find(|[a, b]| a.slot() == b.slot()) {
            return Err(Error::other(format!(
                "the sessions {a} and {b} share a slot, so only one can be kept"
            )));
        }
        if let Some(last) = by_slot.last().filter(|last| last.slot() >= KEPT_SLOT_LIMIT) {
            return Err(Error::other(format!(
                "session {last} cannot be kept, since its slot is not below {KEPT_SLOT_LIMIT}"
            )));
        }

        let inbox = Self::after(roster);
        let mut table = inbox.0.table.lock();
        let SessionTable { groups, free, used, open, generation, orphans, .. } = &mut *table;
        (*used, *open) = (by_slot.last().map_or(0, |last| last.slot() + 1), kept.len() as u32);
        groups.resize_with(used.div_ceil(MailboxGroup::SLOTS) as usize, Arc::default);
        orphans.retain(|session| by_slot.binary_search(session).is_err());
        if let Ok(generation) = u32::try_from(*generation) {
            let unused =
                (0..*used).rev().filter(|slot| by_slot.binary_search_by_key(slot, |id| id.slot()).is_err());
            free.extend(unused.map(|slot| SessionId::with_generation(slot, generation)));
        }
        let sessions = Vec::from_iter(kept.iter().map(|&id| {
            let group = Arc::clone(&groups[(id.slot() / MailboxGroup::SLOTS) as usize]);
            group.change(id.slot(), |mailbox| {
                *mailbox = if roster.contains(id) { Mailbox::staying(id) } else { Mailbox::joining(id) };
            });
            Session { id, group, inbox: inbox.clone() }
        }));
        drop(table);
        Ok((inbox, sessions))
    }

    /// Sets how many sessions may be connected at once. The default is 65,536, and those that are
    /// not used cost nothing.
    pub fn set_session_limit(&self, sessions: u32) {
        self.0.table.lock().limit = sessions;
    }

    /// Sets how many commands one session may send between drains, over all types but the
    /// `latest_per_session` ones. By default only each type's own `per_tick` limit applies.
    pub fn set_command_limit(&self, commands: u32) {
        self.0.command_limit.store(commands, Relaxed);
    }

    /// Opens a session, which joins in the next drain.
    pub fn connect(&self) -> Result<Session, ConnectError> {
        self.open(|_| ()).map(|(session, ())| session)
    }

    /// Opens a session whose first command, `hello`, arrives in the same tick as its join.
    pub fn connect_with<T: Input>(&self, hello: T) -> Result<Session, Error> {
        let (session, accepted) = self.open(|mailbox| mailbox.accept(hello, None, u32::MAX))?;
        accepted?;
        Ok(session)
    }

    /// Opens a session and calls `greet` on its mailbox, under one lock so that no drain comes between.
    fn open<R>(&self, greet: impl FnOnce(&mut Mailbox) -> R) -> Result<(Session, R), ConnectError> {
        let mut table = self.0.table.lock();
        let full = ConnectError { limit: table.limit };
        if table.open >= table.limit {
            return Err(full);
        }
        let id = match table.free.pop() {
            Some(id) => id,
            None => {
                let id =
                    SessionId::with_generation(table.used, table.generation.try_into().map_err(|_| full)?);
                table.used = table.used.checked_add(1).ok_or(full)?;
                id
            }
        };
        table.open += 1;
        let groups = table.used.div_ceil(MailboxGroup::SLOTS) as usize;
        table.groups.resize_with(groups, Arc::default);
        let group = Arc::clone(&table.groups[(id.slot() / MailboxGroup::SLOTS) as usize]);
        let greeted = group.change(id.slot(), |mailbox| {
            *mailbox = Mailbox::joining(id);
            greet(mailbox)
        });
        Ok((Session { id, group, inbox: self.clone() }, greeted))
    }

    /// Replaces the contents of `input` with all that has arrived since the last drain.
    pub fn drain(&self, input: &mut TickInput) {
        input.clear();
        let SessionTable { groups, free, open, orphans, .. } = &mut *self.0.table.lock();
        input.leaves.append(orphans);
        for mut mailbox in groups.iter().flat_map(|group| group.take_flagged()) {
            if let Some(left) = mailbox.drain_into(input) {
                *open -= 1;
                // A slot whose generations have run out is not used again.
                let next = left.generation().checked_add(1);
                free.extend(next.map(|next| SessionId::with_generation(left.slot(), next)));
            }
        }
    }
}

impl Default for Inbox {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let open = self.0.table.lock().open;
        f.debug_struct("Inbox").field("sessions", &open).finish_non_exhaustive()
    }
}

/// One client's connection to an [`Inbox`]. Dropping it disconnects; what it has sent still arrives.
#[must_use = "dropping a session disconnects it"]
pub struct Session {
    id: SessionId,
    group: Arc<MailboxGroup>,
    inbox: Inbox,
}

impl Session {
    /// The id that systems know it by.
    pub fn id(&self) -> SessionId {
        self.id
    }

    /// Sends a command, and returns its `seq`. A session that is full gets the command back at
    /// once; it never waits, and takes no room from another.
    #[inline]
    pub fn send<T: Input>(&mut self, command: T) -> Result<u64, SendError<T>> {
        self.submit(command, None)
    }

    /// Like [`send`](Self::send), with the tick that the client was at.
    #[inline]
    pub fn send_at<T: Input>(&mut self, client_tick: u64, command: T) -> Result<u64, SendError<T>> {
        self.submit(command, Some(client_tick))
    }

    #[inline]
    fn submit<T: Input>(&mut self, command: T, client_tick: Option<u64>) -> Result<u64, SendError<T>> {
        let limit = self.inbox.0.command_limit.load(Relaxed);
        let (seq, _replaced) = self.change(|mailbox| mailbox.accept(command, client_tick, limit))?;
        Ok(seq)
    }

    #[inline]
    fn change<R>(&mut self, change: impl FnOnce(&mut Mailbox) -> R) -> R {
        self.group.change(self.id.slot(), change)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.change(|mailbox| mailbox.leaving = true);
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.id).finish()
    }
}
