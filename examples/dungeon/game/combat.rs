//! Damage, and what comes of it.

use clutch::conditions::in_state;
use clutch::prelude::*;

use super::data::*;

/// A monster has taken its last hit.
#[derive(Event)]
struct Slain(Entity);

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    world.add_observer((hurt, bury))?;
    let systems = (burn, cool_down).run_if(in_state(Phase::Play));
    world.add_schedule(Schedule::new(Update, systems.after(Turn::Monsters).before(Turn::Aftermath)))
}

#[system]
fn hurt(hit: On<Hit>, mut victims: Query<(&mut Vitality, Option<&Hero>)>, commands: Commands) {
    // One that is down already may still be hit by what was queued before.
    let Ok((vitality @ Vitality { left: 1.., .. }, hero)) = victims.get_mut(hit.victim) else { return };
    vitality.left = (vitality.left - hit.damage).max(0);
    match (vitality.left, hero) {
        (0, Some(hero)) => commands.send(Notice(format!("{} is down! Walk into them to help.", hero.name()))),
        (0, None) => commands.trigger(Slain(hit.victim)),
        _ => {}
    }
}

/// The loot is put down first, or the cascade would take it too.
#[system]
fn bury(
    slain: On<Slain>,
    monsters: Query<(&Kind, &Tile)>,
    carried: Relations<CarriedBy>,
    quest: &mut Quest,
    commands: Commands,
) {
    let Ok((&kind, &tile)) = monsters.get(slain.0) else { return };
    for loot in carried.sources(slain.0) {
        commands.unrelate::<CarriedBy>(loot, slain.0);
        commands.insert(loot, tile);
    }
    commands.despawn(slain.0);
    quest.slain += 1;
    quest.won |= kind == Kind::Dragon;
}

#[system]
fn burn(
    mut blasts: Query<(Entity, &Tile, &mut Blast)>,
    tiles: Lookup<Tile>,
    fighters: Query<(Entity, Has<Hero>), With<Fighter>>,
    commands: Commands,
) {
    for (entity, tile, blast) in &mut blasts {
        blast.fuse -= 1;
        if blast.fuse == 0 {
            let victims =
                fighters.iter_many(tiles.get(tile)).filter(|&(_, is_hero)| is_hero == blast.hurts_heroes);
            victims.for_each(|(victim, _)| commands.trigger(Hit { victim, damage: blast.damage }));
            commands.despawn(entity);
        }
    }
}

#[system]
fn cool_down(mut cooldowns: Query<&mut Cooldown>) {
    cooldowns.for_each(|cooldown| cooldown.0 = cooldown.0.saturating_sub(1));
}
