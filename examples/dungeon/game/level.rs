//! Floors of six rooms. A room's door opens once its monsters are dead, and the last room has the stairs.

use clutch::conditions::in_state;
use clutch::prelude::*;

use super::data::*;
use super::monsters;

const START: Tile = Tile { x: 4, y: 4 };

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    world.add_schedule(Schedule::new(OnEnter(Phase::Play), start))?;
    world.add_schedule(Schedule::new(OnExit(Phase::Play), end))?;
    let systems = (place_heroes, enter_rooms, open_doors, take_stairs).run_if(in_state(Phase::Play));
    world.add_schedule(Schedule::new(Update, systems.in_set(Turn::Aftermath)))
}

#[system]
fn start(mut world: ScopeMut) -> Result<(), clutch::Error> {
    descend(&mut world)
}

#[system]
fn end(mut world: ScopeMut) -> Result<(), clutch::Error> {
    leave_floor(&mut world)
}

/// The heroes step out first, and then everything else goes with the floor's subtree.
fn leave_floor(world: &mut ScopeMut) -> Result<(), clutch::Error> {
    for hero in Vec::from_iter(world.query::<Entity>().filtered::<With<Hero>>()) {
        world.unlink(hero)?;
    }
    world.remove_all::<With<Hero>, Tile>();
    world.despawn_all::<Or<(With<Floor>, With<Blast>)>>();
    Ok(())
}

fn descend(world: &mut ScopeMut) -> Result<(), clutch::Error> {
    leave_floor(world)?;
    world.resource_mut::<Quest>()?.floor += 1;
    let (quest, mut dice) = (world.resource::<Quest>()?.clone(), world.resource::<Dice>()?.clone());
    let (heroes, floor) = (world.query::<&Hero>().count() as i16, world.spawn(Floor));
    let (width, height) = Room::SIZE;
    let mut doors = Vec::new();
    for (number, &cell) in Room::CELLS.iter().enumerate() {
        let room = world.spawn_child(floor, Room { cell })?;
        let (mut room, corner) = (world.scope_mut(room)?, Tile { x: cell.0 * width, y: cell.1 * height });
        let at = |x, y| Tile { x: corner.x + x, y: corner.y + y };
        match Room::CELLS.get(number + 1) {
            Some(next) if next.1 > cell.1 => doors.push(at(dice.roll(2..width - 1), height)),
            Some(next) => doors.push(at(if next.0 > cell.0 { width } else { 0 }, dice.roll(2..height - 1))),
            None if quest.floor < quest.floors => _ = room.spawn((Kind::Stairs, at(2, height / 2))),
            None => monsters::spawn_dragon(&mut room, at(6, height / 2), quest.floor.into(), heroes),
        }
        room.spawn_batch(doors.get(number).map(|&door| (Kind::Door, Solid, door)));
        // Pillars stand on even tiles and monsters on odd ones, so neither blocks the way or the other.
        for _ in 0..4 {
            room.spawn((Kind::Wall, Solid, at(2 * dice.roll(4..10), 2 * dice.roll(1..4))));
        }
        let mut places = Vec::from_iter((4..10).flat_map(|x| (0..4).map(move |y| at(2 * x + 1, 2 * y + 1))));
        for _ in 0..(heroes + (1 + i16::from(quest.floor) + number as i16) / 3).min(places.len() as i16) {
            let place = places.swap_remove(dice.roll(0..places.len() as i16) as usize);
            monsters::spawn_any(&mut room, place, quest.floor.into(), &mut dice)?;
        }
    }
    let tiles = (0..=2 * height).flat_map(|y| (0..=3 * width).map(move |x| Tile { x, y }));
    let walls = tiles.filter(|tile| (tile.x % width == 0 || tile.y % height == 0) && !doors.contains(tile));
    world.scope_mut(floor)?.spawn_batch(walls.map(|tile| (Kind::Wall, Solid, tile)));
    world.insert_resource(dice);
    world.send(Notice(format!("Floor {} of {}.", quest.floor, quest.floors)));
    Ok(())
}

/// On a new floor all start in the first room. One who joins late starts with a friend.
#[system]
fn place_heroes(
    new: Query<Entity, (With<Hero>, Without<Tile>)>,
    placed: Query<&Tile, With<Hero>>,
    commands: Commands,
) {
    for (hero, tile) in new.iter().zip(START.area(2, 2).step_by(2).cycle()) {
        commands.insert(hero, placed.iter().next().copied().unwrap_or(tile));
    }
}

#[system]
fn enter_rooms(
    heroes: Query<(Entity, &Tile), With<Hero>>,
    rooms: Query<(Entity, &Room)>,
    hierarchy: Hierarchy,
    commands: Commands,
) {
    for (hero, &tile) in &heroes {
        let room =
            rooms.iter().find(|(_, room)| Some(room.cell) == Room::cell_of(tile)).map(|(room, _)| room);
        if let Some(room) = room.filter(|&room| hierarchy.parent(hero) != Some(room)) {
            commands.link(hero, room);
        }
    }
}

#[system]
fn open_doors(
    rooms: Query<Entity, With<Room>>,
    mut things: Query<(Entity, &Kind)>,
    mut monsters: Query<&Monster>,
    mut heroes: Query<&mut Vitality, With<Hero>>,
    commands: Commands,
) -> Result<(), clutch::Error> {
    for room in &rooms {
        if monsters.reborrow().within(room)?.is_empty()
            && let Some((door, _)) =
                things.reborrow().within(room)?.iter().find(|(_, kind)| **kind == Kind::Door)
        {
            commands.despawn(door);
            heroes.for_each(|vitality| vitality.left = vitality.most.min(vitality.left + vitality.most / 2));
            commands.send(Notice("A door opens, and the party catches its breath.".into()));
        }
    }
    Ok(())
}

#[system]
fn take_stairs(
    heroes: Query<&Tile, With<Hero>>,
    tiles: Lookup<Tile>,
    kinds: Query<&Kind>,
    monsters: Query<&Monster>,
    commands: Commands,
) {
    let is_stairs = |tile| kinds.iter_many(tiles.get(tile)).any(|&kind| kind == Kind::Stairs);
    if monsters.is_empty() && heroes.iter().any(is_stairs) {
        commands.run(|mut world| descend(&mut world));
    }
}
