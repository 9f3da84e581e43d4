//! The promises to one replica, checked against pictures of the server's world.

use std::collections::{BTreeMap, BTreeSet};

use clutch::Entity;
use clutch_net::Replica;

use crate::net::replication::picture::Picture;
use crate::net::replication::realm::{Bell, Private};

/// By `current_tick()`.
pub(super) type Pictures = BTreeMap<u64, Picture>;

/// How much a run has exercised.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coverage {
    /// The worlds that were compared: those that were current, and those that were not.
    pub whole: u64,
    pub partial: u64,
    pub edges: usize,
    pub bells: u64,
    pub secrets: usize,
    pub moves: u32,
}

#[derive(Default)]
pub(super) struct Audit {
    /// What was in view at each `current_tick()`.
    views: BTreeMap<u64, BTreeSet<Entity>>,
    /// The picture that was last checked, with the replica's tick then.
    checked: Option<(u64, Picture)>,
    /// How many orders the replica has sent.
    pub(super) sent: u64,
    next_bell: Option<u64>,
    /// The ticks that had been passed over when the last bell came.
    passed_over: u64,
}

impl Audit {
    pub(super) fn note_view(&mut self, tick: u64, visible: BTreeSet<Entity>) {
        self.views.insert(tick, visible);
    }

    pub(super) fn check(
        &mut self,
        replica: &Replica,
        hears: bool,
        pictures: &Pictures,
        coverage: &mut Coverage,
    ) {
        for &Bell(number) in replica.world().events().filter(|_| hears) {
            let may_skip = replica.stats().ticks_passed_over > self.passed_over;
            let is_due = |next| number == next || (may_skip && number > next);
            assert!(self.next_bell.is_none_or(is_due), "an event did not come once and in order");
            (self.next_bell, coverage.bells) = (Some(number + 1), coverage.bells + 1);
        }
        if replica.world().events::<Bell>().len() > 0 {
            self.passed_over = replica.stats().ticks_passed_over;
        }

        let (tick, seen) = (replica.tick(), Picture::of(replica.world()));
        if self
            .checked
            .as_ref()
            .is_some_and(|(checked_tick, checked)| (*checked_tick, checked) == (tick, &seen))
        {
            return;
        }
        assert!(self.checked.as_ref().is_none_or(|&(earlier, _)| earlier <= tick), "the tick went back");
        assert_eq!(replica.world().query::<&Private>().count(), 0, "the replica has applied a requirement");
        if replica.is_current() {
            assert_eq!(
                seen,
                pictures[&tick].within(&self.views[&tick]),
                "the replica is not the view at tick {tick}"
            );
            coverage.whole += 1;
            coverage.edges += seen.entities.values().map(|figure| figure.degree()).sum::<usize>();
        } else {
            for &entity in seen.entities.keys() {
                assert!(self.is_of_a_tick(entity, &seen, tick, pictures), "{entity} is half-updated");
            }
            coverage.partial += 1;
        }
        if let Some((session, picture)) = replica.session().zip(pictures.get(&tick)) {
            let run = picture.ledger.as_ref().and_then(|ledger| ledger.0.get(&session));
            assert_eq!(replica.applied_seq(), run.map(|count| count - 1));
        }
        self.checked = Some((tick, seen));
    }

    /// Whether an entity has all the components that it had, in view, at one tick from `earliest` on.
    fn is_of_a_tick(&self, entity: Entity, seen: &Picture, earliest: u64, pictures: &Pictures) -> bool {
        self.views.range(earliest..).rev().any(|(tick, visible)| {
            visible.contains(&entity)
                && pictures[tick].entities[&entity].components == seen.entities[&entity].components
        })
    }

    /// Whatever has been in view since `tick` must be there, and be no older than that.
    pub(super) fn check_none_starved(&self, replica: &Replica, tick: u64, pictures: &Pictures) {
        let seen = Picture::of(replica.world());
        let has_stayed =
            |entity: &&Entity| self.views.range(tick..).all(|(_, visible)| visible.contains(entity));
        for &entity in self.views[&tick].iter().filter(has_stayed) {
            let is_fresh =
                seen.entities.contains_key(&entity) && self.is_of_a_tick(entity, &seen, tick, pictures);
            assert!(is_fresh, "{entity} has starved");
        }
    }

    /// Looks for every secret that there ever was in the bytes that were sent, and counts those that it finds.
    pub(super) fn check_secrets(&self, bytes: &[u8], pictures: &Pictures) -> usize {
        let mut was_in_view = BTreeMap::new();
        for (tick, picture) in pictures {
            for (entity, figure) in &picture.entities {
                let secret = figure.components.secret.expect("each has one");
                *was_in_view.entry(secret.0).or_insert(false) |= self.views[tick].contains(entity);
            }
        }
        let found =
            Vec::from_iter(bytes.array_windows().filter_map(|window| was_in_view.get(window).copied()));
        assert!(!found.contains(&false), "a hidden value was sent");
        found.len()
    }

    pub(super) fn check_end(&self, replica: &Replica, bells: u64) {
        assert_eq!(replica.applied_seq(), self.sent.checked_sub(1), "a command did not run once");
        let may_lack = replica.stats().ticks_passed_over > self.passed_over;
        assert!(
            may_lack || self.next_bell.is_none_or(|next| next == bells),
            "an event did not come once and in order"
        );
    }
}
