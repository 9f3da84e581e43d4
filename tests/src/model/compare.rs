//! Checks a whole world against the model.

use clutch::prelude::*;

use super::digests;
use super::driver::Driver;
use super::game::*;
use super::plain::Model;
use super::ties::*;
use crate::token;

impl Driver {
    /// Compares contents, handles, query order, hierarchy, relations, indexes, events and the checksum.
    pub fn compare(&mut self) {
        let Self { world, model, .. } = self;
        assert_eq!(world.len(), model.records.len());
        assert_eq!(Vec::from_iter(world.query::<Entity>()), model.query(None, &[]));
        for kind in Kind::ALL {
            let found: Vec<_> = with_kind!(kind, C => world.query::<(Entity, &C)>().iter().map(|(entity, value)| (entity, Some(value.number()))).collect());
            assert_eq!(
                found,
                Vec::from_iter(
                    model.query(None, &[kind]).into_iter().map(|entity| (entity, model.value(entity, kind)))
                ),
                "{kind:?}"
            );
        }
        let mixed = world.query::<(Entity, &Armor, &Dazed)>().filtered::<Or<(With<Curse>, Without<Bulk>)>>();
        let mut expected = model.query(None, &[Kind::Armor, Kind::Dazed]);
        expected.retain(|&entity| {
            model.value(entity, Kind::Curse).is_some() || model.value(entity, Kind::Bulk).is_none()
        });
        assert_eq!(Vec::from_iter(mixed.iter().map(|item| item.0)), expected);
        assert_eq!(mixed.count(), expected.len());

        for (&entity, record) in &model.records {
            assert_eq!(world.get::<Armor>(entity).ok().map(Armor::number), model.value(entity, Kind::Armor));
            assert_eq!(world.get::<Dazed>(entity).ok().map(Dazed::number), model.value(entity, Kind::Dazed));
            assert_eq!(
                (world.parent(entity), Vec::from_iter(world.children(entity))),
                (record.parent, record.children.clone())
            );
            if !record.children.is_empty() {
                let scoped = world.query::<Entity>().within(entity).expect("it is alive");
                assert_eq!(Vec::from_iter(scoped), model.subtree(entity));
                assert_eq!(Vec::from_iter(world.descendants(entity)), model.subtree(entity)[1..]);
                let armor = world.query::<&Armor>();
                let expected = record.children.iter().filter_map(|&child| model.value(child, Kind::Armor));
                assert!(armor.iter_many(world.children(entity)).map(Armor::number).eq(expected));
            }
            assert!(
                world
                    .ancestors(entity)
                    .eq(std::iter::successors(record.parent, |parent| model.records[parent].parent))
            );
        }
        let parents = model.records.iter().filter(|(_, record)| !record.children.is_empty());
        for scope in parents.map(|(&parent, _)| Some(parent)).take(2).chain([None]) {
            let mut view = match scope {
                Some(entity) => world.scope_mut(entity).expect("it is alive"),
                None => world.root_scope_mut(),
            };
            for tie in Tie::ALL {
                with_tie!(tie, R => compare_edges(view.relations::<R>(), tie, model, scope));
            }
            compare_index(view.lookup::<Bulk>(), Kind::Bulk, model, scope);
            compare_index(view.lookup::<Dazed>(), Kind::Dazed, model, scope);
        }
        assert!(model.free.iter().chain(&model.reserved).all(|&entity| !world.contains(entity)));
        assert!(world.query::<(Entity, &Sprite)>().iter().all(|(entity, _)| world.contains(entity)));
        assert_eq!(world.resource::<Gold>().ok().map(Gold::number), model.gold);
        assert_eq!(Vec::from_iter(world.events::<Ping>().map(|ping| ping.0)), model.recent_pings);
        assert_eq!(world.resource::<Mood>().ok(), Some(&model.mood));
        assert_eq!(world.current_tick(), model.tick);
        assert_eq!(world.checksum().ok(), model.queue.is_empty().then(|| digests::checksum(model)));
    }

    /// Compares both forms of `WorldHasher`.
    pub fn compare_hashes(&self) {
        for ignore_handles in [false, true] {
            assert_eq!(
                hasher(ignore_handles).hash(&self.world),
                digests::world_hash(&self.model, ignore_handles)
            );
        }
    }

    /// Checks that every value has been dropped when it should, given the tokens of a snapshot that is
    /// held `elsewhere`. Snapshots may share any of their values, so the count is exact for at most one.
    pub fn compare_drops(&self, elsewhere: usize) {
        let copies = self.checkpoints.iter().flatten().map(|checkpoint| checkpoint.model.tokens());
        let (least, most) = (copies.clone().fold(elsewhere, usize::max), elsewhere + copies.sum::<usize>());
        let copied = token::alive() as isize - self.model.tokens() as isize;
        assert!((least as isize..=most as isize).contains(&copied), "{copied} copies, not {least} to {most}");
    }
}

fn compare_edges<R: Relation + Numbered>(
    found: Relations<'_, R>,
    tie: Tie,
    model: &Model,
    scope: Option<Entity>,
) {
    let [targets, sources] = [0, 1].map(|side| {
        let mut lists = model.lists(tie, side);
        lists.retain(|&near, _| model.contains(scope, near));
        lists.values_mut().for_each(|list| list.retain(|&(far, _)| model.contains(scope, far)));
        lists
    });
    for &entity in model.records.keys().chain(&model.free) {
        let [targets, sources] =
            [&targets, &sources].map(|lists| lists.get(&entity).into_iter().flatten().map(|edge| edge.0));
        assert_eq!(found.target(entity), targets.clone().next());
        assert!(
            found.targets(entity).eq(targets) && found.sources(entity).eq(sources),
            "{tie:?} of {entity}"
        );
    }
    let all =
        targets.iter().flat_map(|(&source, list)| list.iter().map(move |edge| (source, edge.1, edge.0)));
    let all = Vec::from_iter(all.filter(|(source, _, target)| !tie.is_symmetric() || source <= target));
    assert_eq!(
        Vec::from_iter(found.iter().map(|(source, value, target)| (source, value.number(), target))),
        all
    );
    assert_eq!(found.len(), all.len());
}

fn compare_index<C: Indexed + Numbered>(
    found: Lookup<'_, C>,
    kind: Kind,
    model: &Model,
    scope: Option<Entity>,
) {
    let holders = model.query(scope, &[kind]).into_iter();
    let mut expected =
        Vec::from_iter(holders.filter_map(|entity| Some((model.value(entity, kind)?, entity))));
    expected.sort();
    assert!(found.range(..).eq(expected.iter().map(|holder| holder.1)), "{kind:?}");
    for alike in expected.chunk_by(|a, b| a.0 == b.0) {
        assert!(found.get(&C::new(alike[0].0)).eq(alike.iter().map(|holder| holder.1)));
    }
}
