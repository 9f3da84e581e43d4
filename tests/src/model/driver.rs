//! Puts each operation through a world and the model, and checks that they answer alike.
#![allow(clippy::unit_arg, reason = "one of the bundles is empty")]

use clutch::prelude::*;

use super::digests;
use super::game::*;
use super::ops::{Change, Loop, Op, SLOTS};
use super::plain::Model;
use super::ties::*;
use crate::token::Token;

/// A snapshot, with the model as it was then.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub snapshot: Snapshot,
    pub model: Model,
}

#[derive(Debug)]
pub struct Driver {
    pub world: World,
    pub model: Model,
    pub checkpoints: [Option<Checkpoint>; SLOTS],
}

impl Default for Driver {
    fn default() -> Self {
        Self { world: new_world(), model: Model::default(), checkpoints: Default::default() }
    }
}

fn scope_of(world: &mut World, scope: Option<Entity>) -> Option<ScopeMut<'_>> {
    match scope {
        Some(entity) => world.scope_mut(entity).ok(),
        None => Some(world.root_scope_mut()),
    }
}

fn on_another_thread(work: impl FnOnce() + Send) {
    std::thread::scope(|threads| _ = threads.spawn(work));
}

impl Driver {
    pub fn step(&mut self, op: Op) {
        let Self { world, model, .. } = self;
        match op {
            Op::Direct(scope, change) => self.direct(scope, change),
            Op::Queue(scope, change) => self.queue(scope, change, true),
            Op::Push(scope, change) => self.queue(scope, change, false),
            Op::Batch(shape, count) => {
                let spawned = with_bundle!(shape, make => world.spawn_batch((0..count as u32).map(make)));
                for (number, entity) in (0..).zip(spawned) {
                    assert_eq!(entity, model.reserve());
                    assert_eq!(model.change(None, Change::SpawnOn(entity, shape, number)), Ok(()));
                }
            }
            Op::Write(entity, kind, number) => {
                let written =
                    with_kind!(kind, C => world.get_mut::<C>(entity).map(|value| *value = C::new(number)));
                assert_eq!(written.is_ok(), model.value(entity, kind).is_some());
                written.into_iter().for_each(|()| model.write(entity, kind, number));
            }
            Op::Bump(scope, how) => {
                if let Some(view) = scope_of(world, scope) {
                    bump(view, how);
                    model.bump(scope, how);
                }
            }
            Op::Reserve => assert_eq!(world.reserve_entity(), model.reserve()),
            Op::Release(entity) => assert_eq!(world.release(entity), model.release(entity)),
            Op::Apply => self.apply(),
            Op::Observe => self.run(|world| world.run_stage("observe"), |model| Some(model.observe(1))),
            Op::Draw => self.run(|world| world.run_stage("draw"), |_| None),
            Op::Tick(joins, leaves) => {
                let (joins, leaves, mut input) =
                    (SessionId::new(joins), SessionId::new(leaves), TickInput::new());
                input.join(joins);
                input.leave(leaves);
                self.run(|world| world.tick(&input), |model| Some(model.run_tick(joins, leaves)));
            }
            Op::Snapshot(slot) => {
                self.apply();
                let mut checkpoint = self.checkpoints[slot].take().unwrap_or_default();
                self.save_to(&mut checkpoint);
                self.checkpoints[slot] = Some(checkpoint);
            }
            Op::Restore(slot) => {
                self.apply();
                if let Some(checkpoint) = self.checkpoints[slot].take() {
                    self.return_to(&checkpoint);
                    self.checkpoints[slot] = Some(checkpoint);
                }
            }
            Op::Share(from, to) => {
                _ = self.checkpoints[from].clone().map(|copy| self.checkpoints[to].replace(copy))
            }
            Op::Discard(slot, false) => drop(self.checkpoints[slot].take()),
            Op::Discard(slot, true) => {
                let checkpoint = self.checkpoints[slot].take();
                on_another_thread(move || drop(checkpoint));
            }
            Op::Lend(slot) => self.checkpoints[slot].iter_mut().for_each(|checkpoint| {
                on_another_thread(|| {
                    let mut world = new_world();
                    world.restore(&checkpoint.snapshot).expect("it can be restored");
                    assert_eq!(world.checksum().ok(), Some(digests::checksum(&checkpoint.model)));
                    world.snapshot_into(&mut checkpoint.snapshot).expect("it can be copied");
                });
            }),
            Op::Duplicate(scope, original) => {
                let Some(mut view) = scope_of(world, scope) else { return };
                let template = view.template_of(original);
                assert_eq!(template.is_ok(), model.contains(scope, original));
                if let Ok(template) = template {
                    assert_eq!(view.spawn_template(&template), model.next_handle());
                    model.duplicate(original, scope);
                }
            }
            Op::SpawnChild(scope, parent, shape, number) => {
                let Some(mut view) = scope_of(world, scope) else { return };
                let child = with_bundle!(shape, make => view.spawn_child(parent, make(number))).ok();
                assert_eq!(child, model.contains(scope, parent).then(|| model.next_handle()));
                child.into_iter().for_each(|_| _ = model.change(Some(parent), Change::Spawn(shape, number)));
            }
            Op::SetMood(mood) => (*world.resource_mut().expect("it was added"), model.mood) = (mood, mood),
            Op::Feed => {
                self.apply();
                assert_eq!(self.world.run_stage("feed").is_ok(), self.model.feed());
            }
            Op::Reweigh(scope, tie, ends @ [source, target], number) => {
                let Some(mut view) = scope_of(world, scope) else { return };
                let written = with_tie!(tie, R => {
                    view.relations_mut::<R>().get_mut(source, target).map(|value| *value = R::new(number))
                });
                let is_seen = ends.iter().all(|&end| model.contains(scope, end));
                assert_eq!(written.is_some(), is_seen && model.set_edge(tie, ends, number));
            }
            Op::Fan(tie, hub, count, inward) => {
                for other in model.query(None, &[]).into_iter().take(count) {
                    let ends = if inward { [other, hub] } else { [hub, other] };
                    self.direct(None, Change::Relate(tie, ends, other.index()));
                }
            }
            Op::Shrink => world.shrink_to_fit(),
            Op::SaveAndLoad => {
                self.apply();
                let mut save = Vec::new();
                self.world.save(&mut save).expect("it can be saved");
                let loaded = self.world.load(&save[..]).expect("it can be loaded");
                assert!(loaded.exact() && loaded.dropped().is_empty(), "{loaded:?}");
            }
        }
    }

    pub fn save_to(&mut self, checkpoint: &mut Checkpoint) {
        self.world.snapshot_into(&mut checkpoint.snapshot).expect("it can be copied");
        checkpoint.model = self.model.clone();
    }

    pub fn return_to(&mut self, checkpoint: &Checkpoint) {
        self.world.restore(&checkpoint.snapshot).expect("it can be restored");
        self.model = checkpoint.model.clone();
    }

    pub fn apply(&mut self) {
        let counts = self
            .world
            .apply()
            .map_or_else(|error| (error.skipped(), error.failures().len()), |applied| (applied.skipped(), 0));
        assert_eq!(counts, self.model.apply(), "skipped and failed");
    }

    fn run(
        &mut self,
        run: impl FnOnce(&mut World) -> Result<(), clutch::Error>,
        predict: impl FnOnce(&mut Model) -> Option<Report>,
    ) {
        self.apply();
        run(&mut self.world).expect("no system fails");
        if let Some(report) = predict(&mut self.model) {
            assert_eq!(self.world.resource::<Report>().expect("it is there"), &report);
        }
    }

    fn direct(&mut self, scope: Option<Entity>, change: Change) {
        let Some(mut view) = scope_of(&mut self.world, scope) else {
            return assert!(!self.model.contains(None, scope.expect("the root is always there")));
        };
        let done = match change {
            Change::Spawn(shape, number) => {
                with_bundle!(shape, make => view.spawn(make(number))) == self.model.next_handle()
            }
            Change::SpawnOn(entity, shape, number) => {
                with_bundle!(shape, make => Spawn::new(entity, make(number)).apply(view)).is_ok()
            }
            Change::Insert(entity, shape, number) => {
                with_bundle!(shape, make => view.insert(entity, make(number))).is_ok()
            }
            Change::Remove(entity, kind) => {
                let removed = with_kind!(kind, C => view.remove::<C>(entity).map(|value| value.map(|value| value.number())));
                removed.inspect(|&number| assert_eq!(number, self.model.value(entity, kind))).is_ok()
            }
            Change::Despawn(entity) if scope == Some(entity) => {
                return assert!(view.despawn(entity).is_err());
            }
            Change::Despawn(entity) => view.despawn(entity).is_ok(),
            Change::Link(child, parent) => view.link(child, parent).is_ok(),
            Change::Unlink(child) => view.unlink(child).is_ok(),
            Change::Relate(tie, [source, target], number) => {
                with_tie!(tie, R => view.relate(source, R::new(number), target)).is_ok()
            }
            Change::Unrelate(tie, ends @ [source, target]) => {
                let removed = with_tie!(tie, R => {
                    view.unrelate::<R>(source, target).map(|value| value.map(|value| value.number()))
                });
                removed.inspect(|&number| assert_eq!(number, self.model.edge(tie, ends))).is_ok()
            }
            Change::Send(number) => {
                view.send(Ping(number));
                true
            }
            Change::SetGold(Some(number)) => view.insert_resource(Gold::new(number)),
            Change::SetGold(None) => {
                assert_eq!(
                    view.remove_resource::<Gold>().map(|gold| gold.0),
                    self.model.gold.filter(|_| scope.is_none())
                );
                scope.is_none()
            }
            Change::SetBulk(entity, number) => {
                SetBulk(entity, Fat(number), Token::default()).apply(view).is_ok()
            }
            Change::InsertIfNew(entity, shape, number) => {
                with_bundle!(shape, make => view.insert_if_new(entity, make(number))).is_ok()
            }
            Change::RemoveBundle(entity, shape) => {
                with_bundle!(shape, make => remove_bundle(&mut view, entity, make))
            }
            Change::Family(_, shape, number) => {
                view.spawn_template(&family(shape, number)) == self.model.next_handle()
            }
            _ => {
                match change {
                    Change::Trigger(number) => view.trigger(Ping(number)),
                    Change::DespawnAll(filter) => with_filter!(filter, F => view.despawn_all::<F>()),
                    Change::InsertAll(filter, shape, number) => {
                        with_filter!(filter, F => with_bundle!(shape, make => view.insert_all::<F, _>(make(number))))
                    }
                    Change::RemoveAll(filter, kind) => {
                        with_filter!(filter, F => with_kind!(kind, C => view.remove_all::<F, C>()))
                    }
                    _ => unreachable!("{change:?} can be refused"),
                }
                true
            }
        };
        assert_eq!(done, self.model.change(scope, change).is_ok());
    }

    /// Without `checked`, the change is pushed as a struct where there is one.
    fn queue(&mut self, scope: Option<Entity>, mut change: Change, checked: bool) {
        let (root, model) = (self.world.root_scope().queue(), &mut self.model);
        let commands = scope.map_or(Ok(root.clone()), |entity| root.scope(entity));
        assert_eq!(
            commands.is_ok(),
            scope.is_none_or(|scope| model.contains(None, scope) || model.reserved.contains(&scope))
        );
        let Ok(commands) = commands else { return };
        let taken = match change {
            Change::Spawn(shape, number) => {
                let entity = with_bundle!(shape, make => commands.spawn(make(number)));
                assert_eq!(entity, model.reserve());
                change = Change::SpawnOn(entity, shape, number);
                None
            }
            Change::Insert(entity, shape, number) => {
                Some(with_bundle!(shape, make => commands.insert(entity, make(number))))
            }
            Change::Remove(entity, kind) => Some(with_kind!(kind, C => commands.remove::<C>(entity))),
            Change::Family(_, shape, number) => {
                let entity = commands.spawn_template(&family(shape, number));
                assert_eq!(entity, model.reserve());
                change = Change::Family(Some(entity), shape, number);
                None
            }
            Change::InsertIfNew(entity, shape, number) => {
                Some(with_bundle!(shape, make => commands.insert_if_new(entity, make(number))))
            }
            Change::RemoveBundle(entity, shape) => {
                Some(with_bundle!(shape, make => queue_removal(&commands, entity, make)))
            }
            Change::Relate(tie, [source, target], number) => {
                Some(with_tie!(tie, R => commands.relate(source, R::new(number), target)))
            }
            Change::Unrelate(tie, [source, target]) => {
                Some(with_tie!(tie, R => commands.unrelate::<R>(source, target)))
            }
            Change::Despawn(entity) if checked => Some(commands.despawn(entity)),
            Change::Link(child, parent) if checked => Some(commands.link(child, parent)),
            Change::Unlink(child) if checked => Some(commands.unlink(child)),
            Change::SetGold(Some(number)) => Some(commands.insert_resource(Gold::new(number))),
            Change::SetGold(None) => Some(commands.remove_resource::<Gold>()),
            _ => {
                push(&commands, change);
                None
            }
        };
        taken.into_iter().for_each(|taken| assert_eq!(taken, model.admits(scope, change)));
        model.queue.extend((taken != Some(false)).then_some((scope, change)));
    }
}

/// `_make` only names the type of the bundle.
fn remove_bundle<B: Bundle>(view: &mut ScopeMut<'_>, entity: Entity, _make: impl Fn(u32) -> B) -> bool {
    view.remove_bundle::<B>(entity).is_ok()
}

fn queue_removal<B: Bundle>(commands: &Commands<'_>, entity: Entity, _make: impl Fn(u32) -> B) -> bool {
    commands.remove_bundle::<B>(entity)
}

/// Queues a change that is never refused.
fn push(commands: &Commands<'_>, change: Change) {
    match change {
        Change::SpawnOn(entity, shape, number) => {
            with_bundle!(shape, make => commands.push(Spawn::new(entity, make(number))))
        }
        Change::Despawn(entity) => commands.push(Despawn::new(entity)),
        Change::Link(child, parent) => commands.push(Link::new(child, parent)),
        Change::Unlink(child) => commands.push(Unlink::new(child)),
        Change::Send(number) => commands.send(Ping(number)),
        Change::SetBulk(entity, number) => commands.push(SetBulk(entity, Fat(number), Token::default())),
        Change::Trigger(number) => commands.trigger(Ping(number)),
        Change::DespawnAll(filter) => with_filter!(filter, F => commands.despawn_all::<F>()),
        Change::InsertAll(filter, shape, number) => {
            with_filter!(filter, F => with_bundle!(shape, make => commands.insert_all::<F, _>(make(number))))
        }
        Change::RemoveAll(filter, kind) => {
            with_filter!(filter, F => with_kind!(kind, C => commands.remove_all::<F, C>()))
        }
        _ => unreachable!("{change:?} has no struct"),
    }
}

fn bump(mut scope: ScopeMut<'_>, how: Loop) {
    let mut armor = scope.query_mut::<&mut Armor>();
    match how {
        Loop::ForEach => armor.for_each(|armor| armor.0 += 1),
        Loop::Parallel => armor.par_for_each(|armor| armor.0 += 1),
        Loop::Fold => armor.par_fold((), |(), armor| armor.0 += 1, |(), ()| ()),
        Loop::Chunks => armor.chunks_mut().flatten().for_each(|armor| armor.0 += 1),
        Loop::Take(count) => armor.iter_mut().take(count).for_each(|armor| armor.0 += 1),
        Loop::GetMany(a, b) => {
            armor.get_many_mut([a, b]).into_iter().flatten().for_each(|armor| armor.0 += 1)
        }
        Loop::Sparing => scope
            .query_mut::<Mut<Armor>>()
            .into_iter()
            .filter(|armor| armor.0 % 2 == 0)
            .for_each(|mut armor| armor.0 += 1),
        Loop::Plain(count) => {
            scope.query_mut::<&mut Bulk>().into_iter().take(count).for_each(|bulk| bulk.0 += 1)
        }
        Loop::Sparse => {
            for (bulk, curse) in scope.query_mut::<(Option<&mut Bulk>, &mut Curse)>() {
                curse.0 += 1;
                bulk.into_iter().for_each(|bulk| bulk.0 += 1);
            }
        }
    }
}
