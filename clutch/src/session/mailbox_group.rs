//! The mailboxes of 64 consecutive session slots, with a flag for each that has changed.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, MutexGuard};

use super::mailbox::Mailbox;

/// Gives a value a cache line of its own, so that senders on different cores do not slow each other.
#[derive(Default)]
#[repr(align(64))]
struct CacheLine<T>(T);

/// The flags can use relaxed ordering, because they only tell a drain which mailboxes to lock. Each
/// mailbox's own lock synchronises its contents.
pub(super) struct MailboxGroup {
    flags: CacheLine<AtomicU64>,
    mailboxes: [CacheLine<Mutex<Mailbox>>; Self::SLOTS as usize],
}

impl MailboxGroup {
    pub(super) const SLOTS: u32 = u64::BITS;

    /// Changes the mailbox of a slot, and flags it for the next drain.
    #[inline]
    pub(super) fn change<R>(&self, slot: u32, change: impl FnOnce(&mut Mailbox) -> R) -> R {
        let at = slot % Self::SLOTS;
        let mut mailbox = self.mailboxes[at as usize].0.lock();
        let result = change(&mut mailbox);
        if !std::mem::replace(&mut mailbox.flagged, true) {
            self.flags.0.fetch_or(1 << at, Relaxed);
        }
        result
    }

    /// Locks each mailbox that has changed since the last call, in the order of their slots.
    pub(super) fn take_flagged(&self) -> impl Iterator<Item = MutexGuard<'_, Mailbox>> {
        let mut flags = if self.flags.0.load(Relaxed) == 0 { 0 } else { self.flags.0.swap(0, Relaxed) };
        std::iter::from_fn(move || {
            let mut mailbox = self.mailboxes.get(flags.trailing_zeros() as usize)?.0.lock();
            flags &= flags - 1;
            mailbox.flagged = false;
            Some(mailbox)
        })
    }
}

impl Default for MailboxGroup {
    fn default() -> Self {
        Self { flags: CacheLine::default(), mailboxes: std::array::from_fn(|_| CacheLine::default()) }
    }
}
