//! The pool is shared with the rest of the program, whose jobs clutch neither waits for nor runs.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::*;

const WATCHDOG: Duration = Duration::from_secs(60);

fn pool_of(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Keeps one thread of a pool busy until the result is dropped.
fn occupy(spawn: impl FnOnce(Box<dyn FnOnce() + Send>)) -> mpsc::Sender<()> {
    let ((release, released), (start, started)) = (mpsc::channel(), mpsc::channel());
    spawn(Box::new(move || _ = (start.send(()), released.recv())));
    started.recv().unwrap();
    release
}

fn within_the_watchdog<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> R {
    let (finish, finished) = mpsc::channel();
    thread::spawn(move || _ = finish.send(work()));
    finished.recv_timeout(WATCHDOG).expect("the work should have ended")
}

fn linger() {
    thread::sleep(Duration::from_micros(300));
}

#[system]
fn slow_rows(mut rows: Query<&mut A>) {
    rows.par_for_each(|a| {
        linger();
        a.0 += 1;
    });
}

#[system]
fn slow_fold(commands: Commands, mut rows: Query<&B>) {
    let slowly = |b: &B| b.0.is_multiple_of(100).then(linger).map_or(b.0, |()| b.0);
    let sum = rows.par_fold(0, |sum, b| sum + slowly(b), |a, b| a + b);
    rows.par_for_each_with(&commands, |b, commands| {
        _ = (slowly(b) == 0).then(|| commands.spawn(Sparse(sum)))
    });
}

#[system]
fn slow_system(_: Tick) {
    (0..4).for_each(|_| linger());
}

/// Does each kind of work that is shared between threads, and gives the checksum that results.
fn all_shared_work(parallel: bool) -> u64 {
    #[derive(Component, Clone, Copy, Serialize)]
    struct Wide([u128; 16]);
    let mut world = world_with([Schedule::new(Update, (slow_system, slow_rows, slow_system, slow_fold))]);
    world.set_parallel(parallel);
    world.spawn_batch([A(0); 30]);
    world.spawn_batch((0..2000).map(B));
    world.spawn_batch((0..20_000).map(|number| Wide([number; 16])));
    let start = world.snapshot().unwrap();
    world.query_mut::<&mut Wide>().par_for_each(|wide| wide.0[0] += 1);
    world.restore(&start).unwrap();
    (0..4).for_each(|_| tick(&mut world));
    world.checksum().unwrap()
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn work_inside_a_busy_pool_does_not_wait_for_it() {
    let pool = pool_of(3);
    let _busy = [(); 2].map(|()| occupy(|job| pool.spawn(job)));
    assert_eq!(within_the_watchdog(move || pool.install(|| all_shared_work(true))), all_shared_work(false));
}

#[test]
#[cfg_attr(miri, ignore = "it starts a process")]
fn work_outside_a_busy_global_pool_does_not_wait_for_it() {
    // The other tests use the global pool too, so this one runs in a process of its own.
    if std::env::var_os("CLUTCH_TEST_IS_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.args(["--exact", "shared_pool::work_outside_a_busy_global_pool_does_not_wait_for_it"]);
        let output = alone.env("CLUTCH_TEST_IS_ALONE", "1").output().unwrap();
        return assert_says(String::from_utf8_lossy(&output.stdout), &["ok. 1 passed"]);
    }
    ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
    let _busy = [(); 2].map(|()| occupy(rayon::spawn));
    assert_eq!(within_the_watchdog(|| all_shared_work(true)), all_shared_work(false));
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_thread_that_waits_for_its_helpers_takes_up_no_other_job() {
    thread_local!(static IN_CLUTCH: Cell<bool> = const { Cell::new(false) });
    let (pool, intrusions, done) = (pool_of(3), Arc::new(AtomicU32::new(0)), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            let start = Instant::now();
            while !done.load(SeqCst) && start.elapsed() < WATCHDOG {
                let intrusions = Arc::clone(&intrusions);
                pool.spawn(move || _ = intrusions.fetch_add(IN_CLUTCH.get().into(), SeqCst));
                linger();
            }
        });
        pool.install(|| {
            IN_CLUTCH.set(true);
            all_shared_work(true);
            IN_CLUTCH.set(false);
        });
        done.store(true, SeqCst);
    });
    assert_eq!(intrusions.load(SeqCst), 0);
}

#[test]
fn pool_jobs_can_share_a_world_behind_a_mutex() {
    let mut world = world_with([Schedule::new(Update, (slow_system, slow_rows))]);
    world.spawn_batch([A(0); 20]);
    let (pool, world, (finish, finished)) = (pool_of(3), Arc::new(Mutex::new(world)), mpsc::channel());
    for _ in 0..12 {
        let (world, finish) = (Arc::clone(&world), finish.clone());
        pool.spawn(move || _ = finish.send(world.lock().unwrap().tick(&TickInput::new())));
        (0..8).for_each(|_| linger());
    }
    (0..12).for_each(|_| finished.recv_timeout(WATCHDOG).expect("a deadlock").unwrap());
    assert!(world.lock().unwrap().query::<&A>().iter().all(|a| a.0 == 12));
}

#[test]
fn a_thread_that_waits_for_a_system_helps_with_its_rows() {
    #[derive(Resource, Default)]
    struct Threads(Mutex<HashSet<thread::ThreadId>>);
    #[system]
    fn note_threads(mut rows: Query<&A>, threads: &Threads) {
        rows.par_for_each(|_| {
            linger();
            threads.0.lock().unwrap().insert(thread::current().id());
        });
    }
    let (pool, mut world) = (pool_of(2), world_with([Schedule::new(Update, (slow_system, note_threads))]));
    world.spawn_batch([A(0); 60]);
    // The systems run side by side once their times are known, which takes two ticks.
    let mut threads_in_a_tick = || {
        world.insert_resource(Threads::default());
        pool.install(|| tick(&mut world));
        world.resource::<Threads>().unwrap().0.lock().unwrap().len()
    };
    let counts = Vec::from_iter((0..80).map(|_| threads_in_a_tick()));
    assert!(counts[70..].contains(&2), "{counts:?}");
}

#[test]
fn a_panic_on_any_thread_reaches_the_caller_and_spares_the_pool() {
    let (pool, mut world) = (pool_of(3), World::new());
    world.spawn_batch((0..60).map(A));
    for first in [20, 40, 59] {
        let mut rows = world.query_mut::<&A>();
        let fail = |a: &A| {
            linger();
            assert!(a.0 < first, "row {}", a.0);
        };
        assert_eq!(panic_of(|| pool.install(|| rows.par_for_each(fail))), format!("row {first}"));
    }
}
