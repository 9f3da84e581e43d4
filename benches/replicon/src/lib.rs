//! The replication rows' game on bevy_replicon, with its messages handed over in memory.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component)]
struct Velocity([f32; 3]);

#[derive(Resource)]
struct HasBegun;

/// It borrows mutably only what moves, so that bevy counts nothing else as changed.
fn advance(mut units: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut units {
        if velocity.0 != [0.0; 3] {
            position.0 = [0, 1, 2].map(|axis| position.0[axis] + velocity.0[axis]);
        }
    }
}

fn new_app() -> App {
    let mut app = App::new();
    let plugins = RepliconPlugins
        .set(ServerPlugin::new(PostUpdate))
        .set(RepliconSharedPlugin { auth_method: AuthMethod::None });
    app.add_plugins((MinimalPlugins, StatesPlugin, plugins))
        .replicate::<Position>()
        .replicate::<Health>()
        .finish();
    app
}

/// A server with one real client. Its other clients acknowledge whatever that one does.
pub struct Match {
    server: App,
    client: App,
    connections: Vec<Entity>,
    /// The bytes that the real client has been sent.
    pub bytes: u64,
}

impl Match {
    /// Each unit is a position and a velocity. Once this returns, every client has them all.
    pub fn new(units: impl Iterator<Item = [[f32; 3]; 2]>, clients: usize) -> Self {
        let (mut server, mut client) = (new_app(), new_app());
        server.add_systems(Update, advance.run_if(resource_exists::<HasBegun>));
        let world = server.world_mut();
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        let connections =
            (0..clients).map(|_| world.spawn(ConnectedClient { max_size: 1200 }).id()).collect();
        world.spawn_batch(units.map(|[at, speed]| (Replicated, Position(at), Velocity(speed), Health(100))));
        let mut game = Self { server, client, connections, bytes: 0 };
        for _ in 0..4 {
            game.deliver();
            game.update_server();
        }
        game.deliver();
        game.server.insert_resource(HasBegun);
        game
    }

    pub fn update_server(&mut self) {
        self.server.update();
    }

    /// Updates the client with what the server has sent, and hands the server its answers.
    pub fn deliver(&mut self) {
        let mut server = self.server.world_mut().resource_mut::<ServerMessages>();
        let mut client = self.client.world_mut().resource_mut::<ClientMessages>();
        for (_, channel, message) in server.drain_sent().filter(|(to, ..)| *to == self.connections[0]) {
            self.bytes += message.len() as u64;
            client.insert_received(channel, message);
        }
        self.client.update();
        for (channel, message) in self.client.world_mut().resource_mut::<ClientMessages>().drain_sent() {
            self.connections.iter().for_each(|&from| server.insert_received(from, channel, message.clone()));
        }
    }

    /// The positions that the client has.
    pub fn positions(&mut self) -> Vec<[f32; 3]> {
        let world = self.client.world_mut();
        world.query::<&Position>().iter(world).map(|position| position.0).collect()
    }
}
