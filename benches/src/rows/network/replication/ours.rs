//! The replication rows' game on clutch-net.

use std::time::Duration;

use clutch::prelude::*;
use clutch_net::{ClientConfig, Replica, Server, ServerConfig};
use serde::{Deserialize, Serialize};

use super::wire::{self, Inbox};

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Serialize)]
struct Velocity([f32; 3]);

#[derive(Resource, Serialize)]
struct HasBegun;

/// It borrows every position mutably, so all count as written, and the server must find those that have changed.
#[system]
fn advance(mut units: Query<(&mut Position, &Velocity)>) {
    units.for_each(|(position, velocity)| {
        position.0 = [0, 1, 2].map(|axis| position.0[axis] + velocity.0[axis])
    });
}

pub struct Match {
    server: Server,
    replica: Replica,
    unread: Vec<Inbox>,
    now: Duration,
}

impl Match {
    pub fn new(units: impl Iterator<Item = [[f32; 3]; 2]>, replicas: usize) -> Self {
        let (mut world, mut setup) = (World::new(), World::new());
        let count =
            world.spawn_batch(units.map(|[at, speed]| (Position(at), Velocity(speed), Health(100)))).len();
        let schedule =
            Schedule::new(Update, advance.run_if(clutch::conditions::resource_exists::<HasBegun>()));
        world.add_schedule(schedule).unwrap();
        setup.register_component::<Position>();
        setup.register_component::<Health>();

        let (link, listener, unread) = wire::connections(replicas);
        let mut server = Server::new(world, listener, ServerConfig::default().replicas_only()).unwrap();
        server.replicate::<Position>();
        server.replicate::<Health>();
        let replica = Replica::new(setup, link, ClientConfig::default()).unwrap();
        let mut game = Self { server, replica, unread, now: Duration::ZERO };
        while game.replica.world().len() < count {
            game.server.sessions().for_each(|session| _ = game.server.view(session).show_all());
            super::Match::update_server(&mut game);
            super::Match::deliver(&mut game);
        }
        assert_eq!(game.server.sessions().len(), replicas);
        game.server.world_mut().insert_resource(HasBegun);
        game
    }
}

impl super::Match for Match {
    fn update_server(&mut self) {
        self.now += Duration::from_nanos(16_666_667);
        self.server.update(self.now).unwrap();
    }

    fn deliver(&mut self) {
        self.unread.iter().for_each(Inbox::clear);
        self.replica.update(self.now).unwrap();
        assert!(self.server.closed().len() == 0, "{:?}", self.server.closed().next());
    }

    fn bytes(&self) -> u64 {
        self.replica.stats().bytes_received
    }

    fn positions(&mut self) -> Vec<[f32; 3]> {
        self.replica.world().query::<&Position>().iter().map(|position| position.0).collect()
    }
}
