//! Players that need no keyboard. A bot only looks at the world and sends acts, as a person does.

use std::collections::VecDeque;

use clutch::prelude::*;

use super::data::*;

/// A bot acts once in this many ticks, which is about as often as a person.
const REACTION: u64 = 4;
/// A bot keeps off a tile that will burn within this many ticks.
const DANGER: u8 = 11;
const WIDTH: usize = 3 * Room::SIZE.0 as usize + 1;
const HEIGHT: usize = 2 * Room::SIZE.1 as usize + 1;

#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Open,
    Burning,
    Blocked,
}

/// What the bot of `session` does in the coming tick.
pub fn decide(world: &World, session: SessionId) -> Option<Act> {
    if !(world.current_tick() + u64::from(session.slot())).is_multiple_of(REACTION) {
        return None;
    }
    let heroes = world.query::<(Entity, &Hero, &Vitality)>();
    let (me, hero, vitality) = heroes.iter().find(|(_, hero, _)| hero.session == session)?;
    if *world.resource::<Phase>().ok()? != Phase::Play {
        return (!hero.is_ready).then_some(Act::Ready);
    }
    let (here, mut map) = (*world.get::<Tile>(me).ok()?, survey(world));
    // A bot mostly walks round its friends. If two always traded places, neither would get anywhere.
    if Dice(world.current_tick()).roll(0..5) > 0 {
        let friends =
            world.query::<&Tile>().filtered::<With<Hero>>().into_iter().filter(|&&tile| tile != here);
        friends.filter_map(|&tile| cell(tile)).for_each(|at| map[at] = Ground::Blocked);
    }
    let has = |kind| world.relations::<CarriedBy>().sources(me).any(|item| world.get(item) == Ok(&kind));
    let target = world.relations::<Targets>().target(me);
    let walk_to = |goals: &[Tile]| route(&map, here, |tile| goals.contains(&tile)).map(Act::Walk);

    if map[cell(here)?] == Ground::Burning {
        return route(&map, here, |tile| cell(tile).is_some_and(|at| map[at] == Ground::Open)).map(Act::Walk);
    }
    if vitality.left * 5 < vitality.most * 2 && has(Kind::Potion) {
        return Some(Act::Use(Kind::Potion));
    }
    if has(Kind::Bomb) && target.is_some_and(|foe| world.get::<Vitality>(foe).is_ok_and(|foe| foe.left > 25))
    {
        return Some(Act::Use(Kind::Bomb));
    }
    let fallen = heroes.iter().filter(|hero| hero.2.left == 0 && vitality.left * 2 > vitality.most);
    let fallen = Vec::from_iter(fallen.flat_map(|hero| world.get(hero.0)).copied());
    let prefers_the_bow = session.slot() % 2 == 1 || vitality.left * 3 < vitality.most;
    let is_far = |foe| world.get::<Tile>(foe).is_ok_and(|&tile| here.distance(tile) > 1);
    walk_to(&fallen)
        .or_else(|| target.filter(|&foe| prefers_the_bow && is_far(foe)).map(|_| Act::Shoot))
        .or_else(|| {
            let things = world.query::<(&Tile, &Kind, Has<Monster>, Has<Item>)>();
            let goals = things
                .iter()
                .filter(|&(_, _, is_monster, is_item)| is_monster || is_item && target.is_none());
            let stairs = things.iter().filter(|thing| *thing.1 == Kind::Stairs);
            let [goals, stairs] = [Vec::from_iter(goals), Vec::from_iter(stairs)]
                .map(|things| Vec::from_iter(things.iter().map(|thing| *thing.0)));
            walk_to(&goals).or_else(|| target.map(|_| Act::Shoot)).or_else(|| walk_to(&stairs))
        })
}

fn cell(tile: Tile) -> Option<usize> {
    let (x, y) = (usize::try_from(tile.x).ok()?, usize::try_from(tile.y).ok()?);
    (x < WIDTH && y < HEIGHT).then_some(y * WIDTH + x)
}

fn survey(world: &World) -> Vec<Ground> {
    let mut map = vec![Ground::Open; WIDTH * HEIGHT];
    let blasts = world.query::<(&Tile, &Blast)>();
    let burning = blasts.iter().filter(|(_, blast)| blast.hurts_heroes && blast.fuse <= DANGER);
    burning.filter_map(|(&tile, _)| cell(tile)).for_each(|at| map[at] = Ground::Burning);
    let solid = world.query::<&Tile>().filtered::<(With<Solid>, Without<Hero>)>();
    solid.iter().filter_map(|&tile| cell(tile)).for_each(|at| map[at] = Ground::Blocked);
    map
}

/// The first step of a shortest way to a goal, which may itself be blocked. It crosses burning tiles only to
/// get off them.
fn route(map: &[Ground], start: Tile, is_goal: impl Fn(Tile) -> bool) -> Option<Direction> {
    let (mut seen, standing_on) = (vec![false; map.len()], map[cell(start)?]);
    let mut open = VecDeque::from(Direction::ALL.map(|direction| (start.next(direction), direction)));
    while let Some((tile, first)) = open.pop_front() {
        let Some(at) = cell(tile).filter(|&at| tile != start && !std::mem::replace(&mut seen[at], true))
        else {
            continue;
        };
        if is_goal(tile) && map[at] != Ground::Burning {
            return Some(first);
        }
        if map[at] == Ground::Open || map[at] == standing_on {
            open.extend(Direction::ALL.map(|direction| (tile.next(direction), first)));
        }
    }
    None
}

/// The input of the coming tick for bots in these slots, which join in the first.
pub fn input(world: &World, slots: std::ops::Range<u32>) -> TickInput {
    let mut input = TickInput::new();
    for session in slots.map(SessionId::new) {
        if world.current_tick() == 0 {
            input.join(session);
        }
        decide(world, session).into_iter().for_each(|act| input.push(session, act));
    }
    input
}
