//! Sets, `before` and `after`.

use clutch_tests::for_each_seed;

use crate::*;

macro_rules! logging {
    ($($name:ident)*) => {$(
        #[system]
        fn $name(log: &mut Log) {
            log.add(stringify!($name));
        }
    )*};
}

logging!(a b c d x y);

#[system]
fn say(#[arg] number: usize, log: &mut Log) {
    log.add(number);
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq)]
enum Set {
    P,
    Q,
    R,
    S,
}

fn update(systems: impl IntoSystems) -> Schedule {
    Schedule::new(Update, systems)
}

fn order<const N: usize>(schedules: [Schedule; N]) -> String {
    let mut world = world_with(schedules);
    tick(&mut world);
    take_log(&mut world)
}

#[test]
fn before_moves_a_system_up_with_those_ahead_of_it_and_after_only_waits() {
    assert_eq!(order([update(x), update(y), update((a, b.before(x), c))]), "a b x y c");
    assert_eq!(order([update((a, b.after(y), c)), update(x), update(y), update(d)]), "a x y b c d");
    assert_eq!(order([update(x), update(y), update(a.before(x)), update(b.before(a))]), "b a x y");
    assert_eq!(order([update(x), update(y), update(d), update(a.before(x).after(y))]), "y a x d");
}

#[test]
fn a_function_binds_every_occurrence_whatever_its_arguments_in_its_own_stage() {
    #[system]
    fn generic<C: Component>(#[arg] number: usize, _: Query<&C>, log: &mut Log) {
        log.add(number);
    }
    struct Plugin<const N: usize>;
    impl<const N: usize> Plugin<N> {
        #[system]
        fn method(#[arg] number: usize, log: &mut Log) {
            log.add(number + size_of::<Self>());
        }
    }
    assert_eq!(order([update(a.after(say)), update(say(1)), update(say(2)), update(b)]), "1 2 a b");
    assert_eq!(order([update(a.after(say(9))), update(say(1))]), "1 a");
    assert_eq!(
        order([update(a.after(generic::<A>)), update(generic::<A>(1)), update(generic::<B>(2))]),
        "1 a 2"
    );
    assert_eq!(order([update(a.after(Plugin::<3>::method)), update(Plugin::<3>::method(1))]), "1 a");
    assert_says(world_with([update(Plugin::<3>::method(1))]).setup(), &["`Plugin<3>::method(1)`"]);
    assert_eq!(order([update(a.after([b, c][0])), update(b), update(c)]), "b a c");
    assert_eq!(order([Schedule::new(PreUpdate, a.after(b)), update(b)]), "a b");
}

#[test]
fn what_holds_back_the_first_system_holds_back_its_conditions() {
    #[system]
    fn has_log(log: &Log) -> bool {
        !log.0.is_empty()
    }
    let guarded = || (a.after(x), b).run_if(has_log.and(has_log)).run_if(has_log);
    assert_eq!(order([update(guarded()), update(x)]), "x a b");
    assert_eq!(order([update(a.in_set(Set::P).run_if(has_log)), update(x.before(Set::P))]), "x a");
    // The condition has run by the time that the second system waits.
    assert_eq!(order([update((a, b.after(x)).run_if(has_log)), update(x)]), "x");
}

#[test]
fn a_cycle_is_named_and_adds_nothing() {
    let mut world = world_with([update((a, b).in_set(Set::P)), update(c.after(Set::P)), update(y)]);
    let (setup, snapshot) = (world.setup(), world.snapshot().unwrap());
    let words =
        ["Update", "cycle", "`c` precedes `d`, since `d` is after `c`", "`x` is before `Set::P`", "listed"];
    assert_refused(world.add_schedule(update((d.after(c), x.before(Set::P)))), &words);
    assert_refused(world.add_schedule(Schedule::new("new", a.after(a))), &["`a` precedes `a`"]);
    assert_refused(world.run_stage("new"), &["no schedule"]);
    assert_refused(world.run_system((a, b.before(a))), &["cycle"]);
    assert_eq!(world.setup(), setup);
    world.restore(&snapshot).unwrap();
    world.add_schedule(update(x.before(y))).unwrap();
    tick(&mut world);
    assert_eq!(take_log(&mut world), "a b c x y");
}

#[test]
fn a_long_chain_takes_no_stack() {
    let mut world = world_with([update(a.after(say))]);
    let chain =
        (0..many(3000) as usize).fold(().into_systems(), |chain, number| (chain, say(number)).into_systems());
    world.add_schedule(update(chain)).unwrap();
    assert_refused(world.add_schedule(update(b.after(a).before(say))), &["cycle"]);
}

#[test]
fn transient_systems_fit_in_and_never_move_the_simulation() {
    let drawing = |systems: Systems| update(systems).transient();
    assert_eq!(order([update((a, b)), drawing(x.after(a).before(b))]), "a x b");
    assert_eq!(
        order([update(a.after(x)), update(b), drawing(y.into_systems()), drawing(x.into_systems())]),
        "x a b y"
    );
    let simulation = || [update(b), update(a)];
    let mut world = world_with(simulation());
    world.add_schedule(drawing(x.after(a).before(b))).unwrap();
    tick(&mut world);
    assert_eq!((take_log(&mut world), world.setup()), ("b a x".into(), world_with(simulation()).setup()));
    assert_says(world.outline(), &["cannot precede b"]);
    assert_eq!(order([drawing(x.after(a).before(b)), update((b, a))]), "b a x");
    assert_refused(world.add_schedule(drawing(y.after(x).before(x))), &["cycle"]);
}

#[test]
fn a_transient_failure_ends_its_schedule_even_where_that_is_split() {
    #[system]
    fn fail() -> Result<(), String> {
        Err("no screen".into())
    }
    let mut world =
        world_with([update((a, b)), update((fail.before(a), x.after(b))).transient(), update(y).transient()]);
    assert_refused(world.tick(&TickInput::new()), &["no screen"]);
    assert_eq!(take_log(&mut world), "a b y");
}

#[test]
fn the_outline_says_why_each_system_stands_where_it_does() {
    let world = world_with([update(c.after(Set::P).before(y)), update((a, b).in_set(Set::P))]);
    let words =
        ["in the set `Set::P`", "follows b: `c` is after `Set::P`", "before `y`, which is not in this stage"];
    assert_says(world.outline(), &words);
    assert_says(world.outline().to_dot(), &["s0_1 -> s0_2 [label=\"`c` is after `Set::P`\", style=dashed]"]);
}

#[test]
fn occurrences_keep_their_locals_by_the_order_added_and_the_set_up_shows_it() {
    #[system]
    fn count(#[arg] step: u32, mut total: Local<u32>, log: &mut Log) {
        *total += step;
        log.add(*total);
    }
    let mut plain = world_with([update(count(1)), update(count(10))]);
    let mut turned = world_with([update(count(1).in_set(Set::P)), update(count(10).before(Set::P))]);
    tick(&mut plain);
    assert_refused(turned.restore(&plain.snapshot().unwrap()), &["count"]);
    assert!(turned.load(&saved(&mut plain)[..]).unwrap().dropped().is_empty());
    tick(&mut turned);
    assert_eq!(take_log(&mut turned), "20 2");
    let alike = world_with([update(count(10)), update(count(1))]);
    assert_says(turned.setup().difference(&alike.setup()).unwrap(), &["added as number 2"]);
    let copy = turned.snapshot().unwrap();
    let mut save = Vec::new();
    copy.save(&mut save).unwrap();
    assert_eq!(save, saved(&mut turned));
}

#[test]
fn an_observer_cannot_be_ordered() {
    #[system]
    fn hear(_: On<Ping>) {}
    assert_refused(World::new().add_observer(hear.after(a)), &["hear", "order added"]);
}

#[derive(Clone, Copy)]
struct Plan {
    list: usize,
    set: Option<Set>,
    before: Option<Set>,
    after: Option<Set>,
}

/// The rule of the manual, word for word. It gives nothing if there is a cycle.
fn resolve(plans: &[Plan]) -> Option<Vec<usize>> {
    let names = |target: Option<Set>, at: usize| target.is_some() && target == plans[at].set;
    let pulls = |u: usize, v: usize| u < v && plans[u].list == plans[v].list || names(plans[u].before, v);
    let all = 0..plans.len();
    let mut added = Vec::from_iter(all.clone());
    for _ in all.clone() {
        for (u, v) in all.clone().flat_map(|u| all.clone().map(move |v| (u, v))).filter(|&(u, v)| pulls(u, v))
        {
            added[u] = added[u].min(added[v]);
        }
    }
    let mut placed = Vec::new();
    for _ in all.clone() {
        let waits =
            |v: usize| all.clone().any(|u| !placed.contains(&u) && (pulls(u, v) || names(plans[v].after, u)));
        let next = all.clone().filter(|&v| !placed.contains(&v) && !waits(v)).min_by_key(|&v| added[v])?;
        placed.push(next);
    }
    Some(placed)
}

fn random_list(rng: &mut fastrand::Rng, list: usize, first: usize) -> (Vec<Plan>, Systems) {
    let len = rng.usize(1..4);
    let mut set = |odds| rng.choice([Set::P, Set::Q, Set::R, Set::S]).filter(|_| rng.u8(..odds) == 0);
    let plans = Vec::from_iter((0..len).map(|_| Plan { list, set: set(2), before: set(4), after: set(4) }));
    let systems = (first..).zip(&plans).fold(().into_systems(), |systems, (number, plan)| {
        let system = plan.set.into_iter().fold(say(number).into_systems(), Systems::in_set);
        let system = plan.before.into_iter().fold(system, Systems::before);
        (systems, plan.after.into_iter().fold(system, Systems::after)).into_systems()
    });
    (plans, systems)
}

#[test]
fn random_constraints_resolve_by_the_stated_rule_whatever_is_transient() {
    for_each_seed(300, |seed| {
        let (mut rng, mut plans) = (fastrand::Rng::with_seed(seed), Vec::new());
        let (mut world, mut drawing) = (world_with([]), world_with([]));
        for list in 0..8 {
            let (new, systems) = random_list(&mut rng, list, plans.len());
            let with_new = [&plans[..], &new].concat();
            assert_eq!(world.add_schedule(update(systems.clone())).is_ok(), resolve(&with_new).is_some());
            if resolve(&with_new).is_some() {
                plans = with_new;
                drawing.add_schedule(update(systems)).unwrap();
            }
            _ = drawing.add_schedule(update(random_list(&mut rng, list, 1000).1).transient());
        }
        let expected = Vec::from_iter(resolve(&plans).unwrap().iter().map(usize::to_string));
        tick(&mut world);
        assert_eq!(take_log(&mut world), expected.join(" "));
        tick(&mut drawing);
        assert!(take_log(&mut drawing).split_whitespace().filter(|number| number.len() < 4).eq(&expected));
        assert_eq!(drawing.setup(), world.setup());
    });
}

#[test]
fn a_local_whose_default_panics_adds_nothing() {
    struct Shy;
    impl Default for Shy {
        fn default() -> Self {
            panic!("not now")
        }
    }
    #[system]
    fn shy(_: Local<Shy>) {}
    let mut world = world_with([]);
    panic_of(|| world.add_schedule(update((a, shy))));
    world.add_schedule(update(b)).unwrap();
    tick(&mut world);
    assert_eq!((take_log(&mut world), world.setup()), ("b".into(), world_with([update(b)]).setup()));
}
