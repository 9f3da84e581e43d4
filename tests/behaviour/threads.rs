//! Threads never change the result.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use clutch_tests::for_each_seed;

use crate::*;

/// Runs `work` on one thread, and in pools of several sizes, and checks that it gives one result.
#[track_caller]
fn assert_same_in_every_pool<R: PartialEq + Debug + Send>(work: impl Fn(World) -> R + Sync) {
    let mut alone = World::new();
    alone.set_parallel(false);
    alone.set_vector_dispatch(false);
    let expected = work(alone);
    for threads in [1, 2, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| work(World::new())), expected, "with {threads} threads");
    }
}

/// Makes a system or a row look heavy enough to be worth a thread.
fn linger(micros: u64) {
    std::thread::sleep(Duration::from_micros(micros));
}

fn stir(value: &mut u32, with: u32) {
    *value = value.wrapping_mul(31).wrapping_add(with) % 1009;
}

macro_rules! lingering {
    ($(fn $name:ident($($param:tt)*) $(-> $output:ty)? { $($body:tt)* })*) => {$(
        #[system]
        fn $name($($param)*) $(-> $output)? {
            linger(100);
            $($body)*
        }
    )*};
}

lingering! {
    fn a_from_b(mut rows: Query<(&mut A, &B)>) { rows.for_each(|(a, b)| stir(&mut a.0, b.0)) }
    fn b_with_sparse(mut rows: Query<(&mut B, Mut<Health>), With<Sparse>>) { rows.for_each(|(b, mut health)| stir(&mut health.0, b.0)) }
    fn b_without_sparse(mut rows: Query<(&mut B, Mut<Health>), Without<Sparse>>, tick: Tick) {
        rows.for_each(|(b, mut health)| if (b.0 + tick.get() as u32).is_multiple_of(5) { stir(&mut health.0, 1) } else { stir(&mut b.0, 2) })
    }
    fn sparse_from_changes(mut rows: Query<(&mut Sparse, &Health), Changed<Health>>) { rows.par_for_each(|(sparse, health)| stir(&mut sparse.0, health.0)) }
    fn tally(rows: Query<&A>, score: &mut Score) { rows.iter().for_each(|a| stir(&mut score.0, a.0)) }
    fn ping(mut pings: EventWriter<Ping>, mut runs: Local<u32>) { *runs += 1; pings.send(Ping(*runs)) }
    fn listen(mut pings: EventReader<Ping>, mut gone: Removed<Health>, mut heard: Local<u32>) {
        pings.read().map(|ping| ping.0).chain(gone.read().map(Entity::index)).for_each(|number| stir(&mut heard, number))
    }
    fn churn(commands: Commands, mut rows: Query<(Entity, &A)>) {
        rows.par_for_each_with(&commands, |(entity, a), commands| match a.0 % 40 {
            0 => { commands.despawn(entity); commands.spawn((A(a.0 + 1), B(1), Health(0))) }
            1 => _ = commands.insert(entity, Sparse(a.0)),
            _ => {}
        })
    }
    fn toggle_score(commands: Commands, tick: Tick) {
        if tick.get() % 5 == 3 { commands.remove_resource::<Score>() } else { commands.insert_resource(Score(1)) };
    }
    fn tangle(commands: Commands, rows: Query<Entity>, tick: Tick) { rows.iter().take(usize::from(tick.get() == 6)).for_each(|entity| _ = commands.link(entity, entity)) }
    fn stumble(rows: Query<&B>) -> Result<(), String> { rows.iter().next().filter(|b| b.0 % 4 == 0).map_or(Ok(()), |b| Err(format!("{b:?}"))) }
    fn rule(mut world: ScopeMut) { world.spawn(Health(3)); }
    fn idle(_: Sessions) {}
    fn is_even(score: Option<Res<Score>>) -> bool { score.is_some_and(|score| score.0 % 2 == 0) }
}

#[test]
fn random_schedules_give_the_same_checksums_and_errors_in_every_pool() {
    macro_rules! all {
        ($($system:ident)*) => { [$($system.into_systems()),*] };
    }
    let plain = all!(a_from_b b_with_sparse b_without_sparse sparse_from_changes tally ping listen idle);
    let holding = all!(churn toggle_score tangle stumble rule);
    for_each_seed(10, |seed| {
        assert_same_in_every_pool(|mut world| {
            let mut rng = fastrand::Rng::with_seed(seed);
            world.insert_resource(Score(0));
            for number in 0..300 {
                let entity = world.spawn((A(number), B(rng.u32(..99)), Health(number)));
                rng.bool().then(|| world.insert(entity, Sparse(number)));
            }
            for _ in 0..7 {
                let mut pick = || {
                    if rng.u8(..5) == 0 { rng.choice(&holding) } else { rng.choice(&plain) }.unwrap().clone()
                };
                let pair = (pick(), pick()).into_systems();
                world
                    .add_schedule(Schedule::new(
                        Update,
                        if rng.u8(..4) == 0 { pair.run_if(is_even) } else { pair },
                    ))
                    .unwrap();
            }
            let step = |_| {
                (world.tick(&TickInput::new()).map_err(|error| error.to_string()), world.checksum().unwrap())
            };
            (0..12).map(step).collect::<Vec<_>>()
        });
    });
}

#[derive(Resource, Default)]
struct Meeting {
    present: AtomicU32,
    met: AtomicU32,
}

/// Waits a while for another system to be running too.
#[system]
fn meet(meeting: &Meeting) {
    meeting.present.fetch_add(1, SeqCst);
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(20) {
        meeting.met.fetch_max(meeting.present.load(SeqCst), SeqCst);
        linger(100);
    }
    meeting.present.fetch_sub(1, SeqCst);
}

#[test]
fn heavy_systems_really_overlap_unless_that_is_turned_off() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for (parallel, together) in [(true, 2), (false, 1)] {
        let mut world = world_with([Schedule::new(Update, (meet, meet))]);
        world.insert_resource(Meeting::default());
        world.set_parallel(parallel);
        let met = |world: &World| world.resource::<Meeting>().unwrap().met.load(SeqCst);
        pool.install(|| {
            (0..if parallel { 200 } else { 4 }).any(|_| {
                tick(&mut world);
                met(&world) == 2
            })
        });
        assert_eq!(met(&world), together);
    }
}

#[test]
fn an_exclusive_system_waits_even_for_one_that_touches_nothing() {
    assert_says(
        world_with([Schedule::new(Update, (idle, rule))]).outline(),
        &["waits for idle: exclusive access"],
    );
}

#[test]
fn heavy_rows_really_reach_other_threads() {
    let (pool, mut world) = (rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap(), World::new());
    world.spawn_batch([A(0); 200]);
    let threads = Mutex::new(HashSet::new());
    let mut query = world.query_mut::<&mut A>();
    pool.install(|| {
        query.par_for_each(|a| {
            linger(500);
            a.0 += 1;
            threads.lock().unwrap().insert(std::thread::current().id());
        });
    });
    assert_eq!(threads.into_inner().unwrap().len(), 2);
    assert!(world.query::<&A>().iter().all(|a| a.0 == 1));
}

/// Several tables, a sparse set and a scope, each larger than one group of `par_fold`.
fn populate(world: &mut World) -> Entity {
    let root = world.spawn(());
    for number in 0..many(3000) {
        let entity = world.scope_mut(root).unwrap().spawn((A(number), Health(number)));
        (number % 3 == 0).then(|| world.insert(entity, B(0)));
        (number % 2 == 0).then(|| world.insert(entity, Sparse(number)));
    }
    root
}

#[test]
fn a_parallel_fold_is_reproducible_and_goes_in_query_order() {
    fn fold<F: QueryFilter>(mut query: Query<&A, F>) -> u32 {
        let slowly = |a: &A| a.0.is_multiple_of(50).then(|| linger(50)).map_or(a.0, |()| a.0);
        let order =
            query.par_fold(Vec::new(), |list, a| [list, vec![slowly(a)]].concat(), |a, b| [a, b].concat());
        assert!(query.iter().map(|a| a.0).eq(order));
        query.par_fold(0.1_f32, |sum, a| sum + 1.0 / (1 + slowly(a)) as f32, |a, b| a + b).to_bits()
    }
    assert_same_in_every_pool(|mut world| {
        let root = populate(&mut world);
        [
            fold(world.query()),
            fold(world.query().filtered::<With<Sparse>>()),
            fold(world.query().within(root).unwrap()),
        ]
    });
}

#[test]
fn commands_from_workers_do_what_a_plain_loop_would() {
    #[system]
    fn split<const PLAIN: bool>(commands: Commands, mut rows: Query<(Entity, &A)>) {
        commands.spawn(B(0));
        if PLAIN {
            rows.iter().for_each(|(entity, a)| _ = (commands.despawn(entity), commands.spawn(B(a.0))));
        } else {
            rows.par_for_each_with(&commands, |(entity, a), commands| {
                (a.0 % 50 < 2).then(|| linger(100));
                commands.despawn(entity);
                commands.spawn(B(a.0));
            });
        }
        commands.spawn(B(1));
    }
    let outcome = |mut world: World, system: Systems| {
        populate(&mut world);
        world.run_system(system).and_then(|()| world.checksum()).unwrap()
    };
    let plain = outcome(World::new(), split::<true>.into_systems());
    assert_same_in_every_pool(|world| assert_eq!(outcome(world, split::<false>.into_systems()), plain));
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn large_checksums_and_snapshots_are_the_same_on_the_pool() {
    #[derive(Component, Clone, Copy, Serialize)]
    struct Wide([u128; 16]);
    assert_same_in_every_pool(|mut world| {
        world.spawn_batch((0..20_000).map(|number| Wide([number; 16])));
        let (snapshot, first) = (world.snapshot().unwrap(), world.checksum().unwrap());
        world.query_mut::<&mut Wide>().par_for_each(|wide| wide.0[3] += 1);
        let second = world.checksum().unwrap();
        world.restore(&snapshot).unwrap();
        assert_eq!(world.checksum().unwrap(), first);
        [first, second]
    });
}

#[test]
fn a_segment_of_many_hundred_systems_has_the_same_outcome_in_every_pool() {
    assert_same_in_every_pool(|mut world| {
        world.spawn_batch((0..600).map(|at| (A(at), B(at), Health(at))));
        world.insert_resource(Score(0));
        for _ in 0..many(140) {
            let systems = (a_from_b, b_without_sparse.run_if(is_even), tally, ping);
            world.add_schedule(Schedule::new(Update, systems)).unwrap();
        }
        (0..3).for_each(|_| tick(&mut world));
        world.checksum().unwrap()
    });
}

#[test]
fn the_checksum_of_many_tables_is_the_same_on_the_pool() {
    #[derive(Component, Clone, Serialize)]
    struct Wide([[u64; 32]; 32]);
    assert_same_in_every_pool(|mut world| {
        let entities =
            clutch_tests::idle::spawn_in_tables(&mut world, many(400), |at| Wide([[at.into(); 32]; 32]));
        let first = world.checksum().unwrap();
        entities.iter().skip(7).for_each(|&entity| world.get_mut::<Wide>(entity).unwrap().0[3][5] += 1);
        [first, world.checksum().unwrap()]
    });
}
