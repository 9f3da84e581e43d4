//! Loot: picking it up, and what it does. A hero's inventory is the sources of its `CarriedBy` edges.

use clutch::conditions::in_state;
use clutch::prelude::*;

use super::data::*;

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    world.add_observer((equip, consume))?;
    let systems = pick_up.run_if(in_state(Phase::Play));
    world.add_schedule(Schedule::new(Update, systems.after(Turn::Heroes).before(Turn::Aftermath)))
}

#[system]
fn pick_up(
    items: Query<(Entity, &Tile), With<Item>>,
    heroes: Query<Entity, With<Hero>>,
    tiles: Lookup<Tile>,
    commands: Commands,
) {
    for (item, tile) in &items {
        if let Some(hero) = heroes.iter_many(tiles.get(tile)).next() {
            commands.remove::<Tile>(item);
            commands.unlink(item);
            commands.relate(item, CarriedBy, hero);
        }
    }
}

#[system]
fn equip(
    edge: OnRelate<CarriedBy>,
    kinds: Query<&Kind>,
    mut heroes: Query<(&Hero, &mut Fighter, &mut Vitality)>,
    mut notices: EventWriter<Notice>,
) {
    let (Ok(kind), Ok((hero, fighter, vitality))) = (kinds.get(edge.source()), heroes.get_mut(edge.target()))
    else {
        return;
    };
    let what = match kind {
        Kind::Sword => {
            fighter.damage += 1;
            "a sharper sword"
        }
        Kind::Shield => {
            (vitality.left, vitality.most) = (vitality.left + 6, vitality.most + 6);
            "a stouter shield"
        }
        Kind::Bomb => "a bomb",
        _ => "a potion",
    };
    notices.send(Notice(format!("{} finds {what}.", hero.name())));
}

/// A potion heals everyone who is still standing, and a bomb lands on the hero's target.
#[system]
fn consume(
    used: On<Used>,
    (carried, targets): (Relations<CarriedBy>, Relations<Targets>),
    (items, tiles): (Query<(Entity, &Kind)>, Query<&Tile>),
    mut heroes: Query<&mut Vitality, With<Hero>>,
    commands: Commands,
) {
    let Used(hero, wanted) = *used;
    let Some((item, _)) = items.iter_many(carried.sources(hero)).find(|(_, kind)| **kind == wanted) else {
        return;
    };
    match (wanted, tiles.iter_many(targets.targets(hero)).next()) {
        (Kind::Potion, _) => {
            let standing = heroes.iter_mut().filter(|vitality| vitality.left > 0);
            standing.for_each(|vitality| vitality.left = vitality.most.min(vitality.left + 12));
        }
        (Kind::Bomb, Some(tile)) => {
            commands.spawn_batch(
                tile.area(3, 2).map(|tile| (tile, Blast { fuse: 6, damage: 20, hurts_heroes: false })),
            );
        }
        _ => return,
    }
    commands.despawn(item);
}
