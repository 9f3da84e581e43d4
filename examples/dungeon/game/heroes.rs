//! What the players' acts do.

use clutch::conditions::in_state;
use clutch::prelude::*;

use super::board::Board;
use super::data::*;

pub const BOW_RANGE: i16 = 9;
const SWING: u8 = 7;
const DRAW: u8 = 12;
const REVIVE: u8 = 20;

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    let systems = (listen, aim, act).run_if(in_state(Phase::Play));
    world.add_schedule(Schedule::new(Update, systems.in_set(Turn::Heroes).before(Turn::Monsters)))
}

#[system]
fn listen(acts: CommandBatch<Act>, mut heroes: Query<&mut Hero>) {
    heroes.for_each(|hero| hero.intent = acts.latest(hero.session).map(|act| act.value).or(hero.intent));
}

/// Each hero targets the nearest monster of its room.
#[system]
fn aim(
    heroes: Query<(Entity, &Tile), With<Hero>>,
    mut monsters: Query<(Entity, &Tile), With<Monster>>,
    (hierarchy, targets): (Hierarchy, Relations<Targets>),
    commands: Commands,
) -> Result<(), clutch::Error> {
    for (hero, tile) in &heroes {
        let Some(room) = hierarchy.parent(hero) else { continue };
        let near = monsters
            .reborrow()
            .within(room)?
            .into_iter()
            .filter(|(_, other)| tile.distance(**other) <= BOW_RANGE);
        match (near.min_by_key(|(_, other)| tile.distance(**other)), targets.target(hero)) {
            (Some((nearest, _)), old) if old != Some(nearest) => _ = commands.relate(hero, Targets, nearest),
            (None, Some(old)) => _ = commands.unrelate::<Targets>(hero, old),
            _ => {}
        }
    }
    Ok(())
}

#[system]
fn act(
    mut heroes: Query<(Entity, &mut Hero, &Fighter, &mut Cooldown)>,
    bodies: Query<(&Vitality, Has<Monster>)>,
    mut board: Board,
    targets: Relations<Targets>,
    commands: Commands,
) -> Result<(), clutch::Error> {
    for (entity, hero, fighter, cooldown) in heroes.iter_mut().filter(|(.., cooldown)| cooldown.0 == 0) {
        let (Some(act), Some(here)) = (hero.intent.take(), board.tile_of(entity)) else { continue };
        // Heroes who gang up on one monster hit it harder.
        let strike = |victim, damage| {
            let friends = targets.sources(victim).filter(|&other| other != entity).count() as i16;
            commands.trigger(Hit { victim, damage: damage + friends.min(1) });
        };
        let own = bodies.get(entity)?.0;
        cooldown.0 = match act {
            _ if own.left == 0 => 0,
            Act::Ready => 0,
            Act::Shoot => targets
                .target(entity)
                .inspect(|&victim| strike(victim, fighter.damage / 2))
                .map_or(0, |_| DRAW),
            Act::Use(kind) => {
                commands.trigger(Used(entity, kind));
                fighter.pace
            }
            Act::Walk(direction) => {
                let there = here.next(direction);
                match board.blocker(there).map(|other| (other, bodies.get(other))) {
                    None => {
                        board.put(entity, there);
                        fighter.pace
                    }
                    Some((monster, Ok((_, true)))) => {
                        strike(monster, fighter.damage);
                        SWING
                    }
                    // To help a friend up costs a third of what one has left.
                    Some((friend, Ok((&Vitality { left: 0, most }, _)))) if own.left >= 3 => {
                        commands.insert(friend, Vitality { left: most.min(own.left / 3), most });
                        commands.insert(entity, Vitality { left: own.left - own.left / 3, ..*own });
                        commands.send(Notice(format!("{} helps a friend up.", hero.name())));
                        REVIVE
                    }
                    // Friends trade places, so that none blocks a door.
                    Some((friend, Ok(_))) => {
                        board.put(friend, here);
                        board.put(entity, there);
                        2 * fighter.pace
                    }
                    Some((_, Err(_))) => 0,
                }
            }
        };
    }
    Ok(())
}
