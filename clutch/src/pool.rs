//! The one door to the thread pool. Without the `parallel` feature everything runs in order.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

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
    let items: Vec<_> = items.iter_mut().map(parking_lot::Mutex::new).collect();
    run(items.len(), &|index| task(index, &mut items[index].lock()));
}

/// The calling thread works too. Were it to sleep, one more thread would have to wake, and the
/// kernel would often put that one on a core that is already busy.
fn run(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .take_while(|&index| index < tasks)
            .for_each(task)
    };
    #[cfg(feature = "parallel")]
    rayon::in_place_scope(|scope| {
        (1..threads().min(tasks)).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    #[cfg(not(feature = "parallel"))]
    work();
}
