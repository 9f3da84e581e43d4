//! The one door to the thread pool. Without the `parallel` feature everything runs in order.
//!
//! The pool belongs to the whole program, so its threads may be busy with other jobs for any length of
//! time, and those jobs may want a lock that our caller holds. A rayon scope suits neither case: it
//! waits for jobs that have not started, and runs unrelated ones meanwhile. So the tasks stay on a
//! [`Board`] of our own, and the pool is only asked for helpers that take tasks from there. The caller
//! works through whatever they leave, and waits only for the tasks that they have begun.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// The least time that other threads must save to repay waking them.
pub(crate) const WORTH_SHARING: Duration = Duration::from_micros(60);

/// Whether this build can use threads, and so has a clock to judge work by.
pub(crate) const AVAILABLE: bool = cfg!(all(feature = "parallel", not(target_family = "wasm")));

/// The number of threads in the current pool. The first call may start the global one.
pub(crate) fn threads() -> usize {
    #[cfg(feature = "parallel")]
    if AVAILABLE {
        return rayon::current_num_threads();
    }
    1
}

/// Calls `task` on each item with its index, in no particular order, and waits for all of them.
pub(crate) fn for_each<T: Send>(items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
    // Erasing the types compiles the sharing once, and not once for each closure.
    let items: Vec<_> = items.iter_mut().map(Mutex::new).collect();
    run((0..items.len()).collect(), &|index, _| task(index, &mut items[index].lock()));
}

/// Does the task of the given number. It may add the numbers of further tasks through its second argument.
type Task<'a> = dyn Fn(usize, &dyn Fn(usize)) + Sync + 'a;

/// Calls `task` with each number in `ready`, and with each number that those calls add, and waits for
/// all of them. If some of them panic, the panic of the lowest number is resumed at the end.
///
/// The calling thread works too. Were it to sleep, one more thread would have to wake, and the
/// kernel would often put that one on a core that is already busy.
pub(crate) fn run(ready: VecDeque<usize>, task: &Task<'_>) {
    let Position { board, batch: parent } = Position::of_this_thread();
    let helper_limit = threads() - 1;
    let mut state = board.state.lock();
    let id = BatchId(state.batches_begun);
    state.batches_begun += 1;
    state.helper_limit = helper_limit;
    // SAFETY: only the lifetime changes. The reference is used only by `Board::execute`, while it counts
    // as running in its batch. This function does not return before it has removed the batch, which it
    // does under the lock and only once nothing is running. Nor does it unwind before that: the panics
    // of tasks are caught, and any other panic aborts the process.
    let task = unsafe { std::mem::transmute::<&Task<'_>, &'static Task<'static>>(task) };
    let abort = AbortOnUnwind;
    let for_others = ready.len().saturating_sub(1);
    state.batches.push(Batch { id, parent, task, ready, running: 0, panics: Vec::new() });
    board.call_for_help(&mut state, for_others);
    board.finish(&mut state, id);
    let index = state.index_of(id);
    let batch = state.batches.remove(index);
    drop(state);
    std::mem::forget(abort);
    if let Some((_, payload)) = batch.panics.into_iter().min_by_key(|&(number, _)| number) {
        panic::resume_unwind(payload);
    }
}

/// Stops the process if it is dropped, because other threads may still be using the caller's stack.
struct AbortOnUnwind;

impl Drop for AbortOnUnwind {
    fn drop(&mut self) {
        std::process::abort();
    }
}

#[derive(Clone, Copy, PartialEq)]
struct BatchId(u64);

/// The tasks of one call of [`run`].
struct Batch {
    id: BatchId,
    /// The batch whose task made the call, as a system does with `par_for_each`. It ends after this one.
    parent: Option<BatchId>,
    task: &'static Task<'static>,
    /// The tasks that no thread has begun.
    ready: VecDeque<usize>,
    running: usize,
    panics: Vec<(usize, Box<dyn Any + Send>)>,
}

/// Holds the batches of one calling thread, and those that their tasks begin.
///
/// It lasts as long as that thread, so that a helper that comes too late for one batch serves a later
/// one. Otherwise each call would leave more jobs in the queue of a pool that never gets to them.
#[derive(Default)]
struct Board {
    state: Mutex<BoardState>,
    /// Signalled when a task becomes ready, and when a batch has no running task left.
    changed: Condvar,
}

#[derive(Default)]
struct BoardState {
    /// In the order in which they began.
    batches: Vec<Batch>,
    batches_begun: u64,
    /// The helpers that the pool has been asked for and that have not ended, started or not.
    helpers: usize,
    helper_limit: usize,
}

impl BoardState {
    fn index_of(&self, id: BatchId) -> usize {
        self.batches.iter().position(|batch| batch.id == id).expect("a batch outlasts its tasks")
    }

    /// Whether `batch` is `outer`, or was begun by one of its tasks at any depth.
    fn is_within(&self, batch: BatchId, outer: BatchId) -> bool {
        std::iter::successors(Some(batch), |&id| self.batches[self.index_of(id)].parent).any(|id| id == outer)
    }

    /// The index of the first batch that has a task ready, among those within `outer` if it is given.
    fn find_ready(&self, outer: Option<BatchId>) -> Option<usize> {
        let is_wanted = |batch: &Batch| outer.is_none_or(|outer| self.is_within(batch.id, outer));
        self.batches.iter().position(|batch| !batch.ready.is_empty() && is_wanted(batch))
    }
}

/// How often a waiting thread yields before it sleeps. The last tasks of a batch usually end sooner
/// than a sleeping thread could be woken.
const YIELDS: u32 = 64;

impl Board {
    /// Announces new tasks, and asks the pool for up to `wanted` more helpers.
    fn call_for_help(self: &Arc<Self>, state: &mut MutexGuard<'_, BoardState>, wanted: usize) {
        let count = wanted.min(state.helper_limit.saturating_sub(state.helpers));
        state.helpers += count;
        self.changed.notify_all();
        #[cfg(feature = "parallel")]
        MutexGuard::unlocked(state, || {
            for _ in 0..count {
                let board = Arc::clone(self);
                rayon::spawn(move || board.help());
            }
        });
    }

    /// The job of a helper. It never waits for work, so the pool soon has its thread back.
    #[cfg(feature = "parallel")]
    fn help(self: &Arc<Self>) {
        let abort = AbortOnUnwind;
        let mut state = self.state.lock();
        while let Some(index) = state.find_ready(None) {
            self.execute(&mut state, index);
        }
        state.helpers -= 1;
        std::mem::forget(abort);
    }

    /// Works and waits until the batch is done. It takes up only tasks that the batch needs, since any
    /// other might want a lock that is held further up this thread's stack.
    fn finish(self: &Arc<Self>, state: &mut MutexGuard<'_, BoardState>, id: BatchId) {
        let mut yields = 0;
        loop {
            if let Some(index) = state.find_ready(Some(id)) {
                self.execute(state, index);
                yields = 0;
            } else if state.batches[state.index_of(id)].running == 0 {
                return;
            } else if yields < YIELDS {
                MutexGuard::unlocked(state, std::thread::yield_now);
                yields += 1;
            } else {
                self.changed.wait(state);
            }
        }
    }

    /// Runs the next ready task of the batch at `index`, with the lock released meanwhile.
    fn execute(self: &Arc<Self>, state: &mut MutexGuard<'_, BoardState>, index: usize) {
        let batch = &mut state.batches[index];
        let (id, task, number) = (batch.id, batch.task, batch.ready.pop_front().expect("a task is ready"));
        batch.running += 1;
        let add = |number| {
            let mut state = self.state.lock();
            let index = state.index_of(id);
            state.batches[index].ready.push_back(number);
            self.call_for_help(&mut state, 1);
        };
        let outcome = MutexGuard::unlocked(state, || {
            let outer = Position::replace(Some(Position { board: Arc::clone(self), batch: Some(id) }));
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| task(number, &add)));
            Position::replace(outer);
            outcome
        });
        let index = state.index_of(id);
        let batch = &mut state.batches[index];
        batch.panics.extend(outcome.err().map(|payload| (number, payload)));
        batch.running -= 1;
        if batch.running == 0 {
            self.changed.notify_all();
        }
    }
}

/// Where a thread posts a new batch: on its own board, or inside the batch whose task it is running.
#[derive(Clone, Default)]
struct Position {
    board: Arc<Board>,
    batch: Option<BatchId>,
}

thread_local! {
    static POSITION: Cell<Option<Position>> = const { Cell::new(None) };
}

impl Position {
    fn of_this_thread() -> Self {
        let position = Self::replace(None).unwrap_or_default();
        Self::replace(Some(position.clone()));
        position
    }

    /// A thread whose locals are being destroyed keeps no position, and uses a new board each time.
    fn replace(position: Option<Self>) -> Option<Self> {
        POSITION.try_with(|current| current.replace(position)).ok().flatten()
    }
}

#[cfg(all(test, feature = "parallel"))]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn helpers_do_not_pile_up_in_a_pool_that_is_busy() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let ((_release, released), (start, started)) = (mpsc::channel::<()>(), mpsc::channel());
        pool.spawn(move || _ = (start.send(()), released.recv()));
        started.recv().unwrap();
        pool.install(|| {
            let mut counts = [0; 4];
            (0..100).for_each(|_| for_each(&mut counts, |_, count| *count += 1));
            assert_eq!(counts, [100; 4]);
            // This thread holds the board, and so do the one waiting helper and this position.
            assert_eq!(Arc::strong_count(&Position::of_this_thread().board), 3);
        });
    }
}
