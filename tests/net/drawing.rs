//! What a client keeps for drawing.

use clutch::prelude::*;
use clutch_net::{ClientConfig, ServerConfig};
use clutch_tests::net::game::{self, Bullet, Fire, Pilot, Position, Steer};
use clutch_tests::net::rig::{Rig, distant};

#[test]
fn previous_is_a_tick_ago_and_a_correction_has_both_its_ends() {
    let mut rig = Rig::new(ServerConfig::default());
    let (me, other) = (rig.join(distant()), rig.join(distant()));
    rig.client(me).track::<Position>();
    let ship = game::pilot(rig.server.world(), rig.session(other)).unwrap();
    rig.client(other).hold(Steer(3));
    let rollbacks = rig.client(me).stats().rollbacks;
    rig.run_until(30, |rig| rig.client(me).stats().rollbacks > rollbacks);

    let client = rig.client(me);
    let x = client.world().get::<Position>(ship).unwrap().x;
    assert!(x > 3);
    assert_eq!(client.before_correction(ship), Some(&Position { x: 0 }));
    assert_eq!(client.after_correction(ship), Some(&Position { x: x - 3 }));
    assert_eq!(client.previous(ship), Some(&Position { x: x - 3 }));
    assert!(client.previous::<Pilot>(ship).is_none());

    rig.step();
    assert_eq!(rig.client(me).before_correction::<Position>(ship), None);
    // An update that runs no tick changes only `alpha`.
    let (now, client) = (rig.now(), rig.client(me));
    let alpha = client.alpha();
    client.update(now + std::time::Duration::from_millis(4)).unwrap();
    assert!((client.alpha() - alpha - 0.24).abs() < 0.03, "{alpha} and {}", client.alpha());
    assert_eq!(client.previous(ship), Some(&Position { x }));
}

#[test]
fn no_sprite_stays_on_the_wrong_entity() {
    #[derive(Component, Debug, PartialEq)]
    #[component(transient)]
    struct Sprite(&'static str);

    #[system]
    fn dress(bare: Query<(Entity, Has<Bullet>), Without<Sprite>>, commands: Commands) {
        bare.iter().for_each(|(entity, is_bullet)| {
            commands.insert(entity, Sprite(if is_bullet { "bullet" } else { "ship" }));
        });
    }
    let (mut rig, mut world) = (Rig::new(ServerConfig::default()), game::new_setup());
    world.add_schedule(Schedule::new(PostUpdate, dress).transient()).unwrap();
    rig.connect_with(world, distant(), ClientConfig::default());
    rig.run(60);

    // The server gives the handle of the predicted bullet to a new pilot.
    rig.client(0).send(Fire { weapon: 3 }).unwrap();
    let bot = rig.server.inbox().connect().unwrap();
    rig.step();
    let bullet = rig.client(0).world().query::<(Entity, &Bullet)>().iter().next().unwrap().0;
    assert_eq!(rig.client(0).world().get(bullet), Ok(&Sprite("bullet")));
    for _ in 0..20 {
        rig.step();
        for (sprite, is_bullet) in &rig.client(0).world().query::<(&Sprite, Has<Bullet>)>() {
            assert_eq!(sprite.0 == "bullet", is_bullet);
        }
    }
    assert_eq!(game::pilot(rig.server.world(), bot.id()), Some(bullet));
    assert_eq!(rig.client(0).world().get(bullet), Ok(&Sprite("ship")));
}
