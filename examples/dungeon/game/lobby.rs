//! Players come and go, a quest starts once all are ready, and it is lost once all are down.

use clutch::conditions::{in_state, not};
use clutch::prelude::*;

use super::data::*;

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    world.add_state(Phase::Lobby);
    let waiting = wait_for_all.run_if(not(in_state(Phase::Play)));
    world.add_schedule(Schedule::new(PreUpdate, (admit, waiting)))?;
    world.add_schedule(Schedule::new(OnExit(Phase::Ending), replace_heroes))?;
    world.add_schedule(Schedule::new(PostUpdate, keep_time.run_if(in_state(Phase::Play))))
}

fn new_hero(session: SessionId) -> Hero {
    Hero { session, is_ready: false, intent: None }
}

/// What a hero carries leaves with it, by the cascade.
#[system]
fn admit(sessions: Sessions, heroes: Query<(Entity, &Hero)>, commands: Commands) {
    for (entity, _) in heroes.iter().filter(|(_, hero)| !sessions.contains(hero.session)) {
        commands.despawn(entity);
    }
    commands.spawn_batch(sessions.joined().map(new_hero));
}

#[system]
fn wait_for_all(acts: CommandBatch<Act>, mut heroes: Query<&mut Hero>, mut phase: ResMut<Phase>) {
    heroes.for_each(|hero| {
        hero.is_ready |= acts.for_session(hero.session).iter().any(|act| act.value == Act::Ready)
    });
    if !heroes.is_empty() && heroes.iter().all(|hero| hero.is_ready) {
        heroes.for_each(|hero| hero.is_ready = false);
        *phase = if *phase == Phase::Lobby { Phase::Play } else { Phase::Lobby };
    }
}

#[system]
fn replace_heroes(heroes: Query<&Hero>, quest: &mut Quest, commands: Commands) {
    *quest = Quest { floors: quest.floors, ..Quest::default() };
    commands.despawn_all::<With<Hero>>();
    commands.spawn_batch(heroes.iter().map(|hero| new_hero(hero.session)));
}

#[system]
fn keep_time(heroes: Query<&Vitality, With<Hero>>, quest: &mut Quest, mut phase: ResMut<Phase>) {
    quest.ticks += 1;
    if quest.won || heroes.iter().all(|vitality| vitality.left == 0) {
        *phase = Phase::Ending;
    }
}
