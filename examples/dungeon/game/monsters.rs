//! What monsters there are, and how they fight. They sleep until a hero is in their room.

use clutch::Template;
use clutch::conditions::in_state;
use clutch::prelude::*;

use super::board::Board;
use super::data::*;

/// The ticks that a hero has to leave a tile that is about to burn.
const WARNING: u8 = 16;

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    let systems = (choose_targets, attack).run_if(in_state(Phase::Play));
    world.add_schedule(Schedule::new(Update, systems.in_set(Turn::Monsters).before(Turn::Aftermath)))
}

fn monster(kind: Kind, vitality: i16, damage: i16, pace: u8) -> Template {
    Template::new().with((
        Monster,
        kind,
        Vitality { left: vitality, most: vitality },
        Fighter { damage, pace },
    ))
}

/// Deeper floors have tougher kinds, and some monsters carry loot.
pub fn spawn_any(room: &mut ScopeMut, tile: Tile, floor: i16, dice: &mut Dice) -> Result<(), clutch::Error> {
    let template = match dice.roll(0..8) + floor {
        ..=3 => monster(Kind::Rat, 6 + 3 * floor, floor, 4),
        4..=6 => monster(Kind::Goblin, 10 + 6 * floor, 2 + floor / 2, 6),
        7..=8 => monster(Kind::Archer, 8 + 4 * floor, 2 + floor, 7),
        _ => monster(Kind::Ogre, 24 + 9 * floor, 4 + floor, 10),
    };
    let monster = room.spawn_template(&template.with((tile, Cooldown(dice.roll(0..20) as u8))));
    if dice.roll(0..5) < 2 {
        let kind = dice.pick(&[
            Kind::Potion,
            Kind::Potion,
            Kind::Potion,
            Kind::Bomb,
            Kind::Bomb,
            Kind::Sword,
            Kind::Shield,
        ]);
        let loot = room.spawn_template(&Template::new().with((Item, kind)));
        room.relate(loot, CarriedBy, monster)?;
    }
    Ok(())
}

pub fn spawn_dragon(room: &mut ScopeMut, tile: Tile, floor: i16, heroes: i16) {
    room.spawn_template(&monster(Kind::Dragon, 40 * floor * heroes.min(8), 6 + floor, 7).with(tile));
}

/// A monster goes for a hero that is near, and that few others go for.
#[system]
fn choose_targets(
    monsters: Query<(Entity, &Tile, &Cooldown), With<Monster>>,
    mut heroes: Query<(Entity, &Tile, &Vitality), With<Hero>>,
    (hierarchy, targets): (Hierarchy, Relations<Targets>),
    commands: Commands,
) -> Result<(), clutch::Error> {
    for (monster, tile, _) in monsters.iter().filter(|(.., cooldown)| cooldown.0 == 0) {
        let Some(room) = hierarchy.parent(monster) else { continue };
        let rivals = |hero| targets.sources(hero).filter(|&other| other != monster).count() as i16;
        let standing = heroes.reborrow().within(room)?.into_iter().filter(|(.., vitality)| vitality.left > 0);
        match (
            standing.min_by_key(|&(hero, &at, _)| tile.distance(at) + 2 * rivals(hero)),
            targets.target(monster),
        ) {
            (Some((hero, ..)), _) => _ = commands.relate(monster, Targets, hero),
            (None, Some(old)) => _ = commands.unrelate::<Targets>(monster, old),
            (None, None) => {}
        }
    }
    Ok(())
}

#[system]
fn attack(
    mut monsters: Query<(Entity, &Kind, &Fighter, &mut Cooldown), With<Monster>>,
    mut board: Board,
    (targets, mut dice): (Relations<Targets>, ResMut<Dice>),
    commands: Commands,
) {
    for (monster, kind, fighter, cooldown) in monsters.iter_mut().filter(|(.., cooldown)| cooldown.0 == 0) {
        let Some(victim) = targets.target(monster) else { continue };
        let (Some(here), Some(there)) = (board.tile_of(monster), board.tile_of(victim)) else { continue };
        let (distance, damage) = (here.distance(there), fighter.damage);
        let burn = |tiles: &mut dyn Iterator<Item = Tile>| {
            let in_room = tiles.filter(|&tile| Room::cell_of(tile) == Room::cell_of(here));
            commands
                .spawn_batch(in_room.map(|tile| (tile, Blast { fuse: WARNING, damage, hurts_heroes: true })));
            WARNING + 2 * fighter.pace
        };
        cooldown.0 = match kind {
            Kind::Archer if (2..12).contains(&distance) => burn(&mut there.area(2, 0)),
            Kind::Ogre if distance <= 3 => burn(&mut there.area(2, 1)),
            Kind::Dragon if dice.roll(0..2) == 0 => {
                burn(&mut there.area(12, 0).chain(there.area(1, 4).filter(|tile| tile.y != there.y)))
            }
            _ if distance <= 1 => {
                commands.trigger(Hit { victim, damage });
                3 * fighter.pace
            }
            _ => {
                let mut steps = Direction::ALL.map(|direction| here.next(direction));
                steps.rotate_left(dice.roll(0..4) as usize);
                let free = steps.into_iter().filter(|&step| board.blocker(step).is_none());
                let best = free.min_by_key(|step| step.distance(there));
                best.into_iter().for_each(|step| board.put(monster, step));
                fighter.pace
            }
        };
    }
}
