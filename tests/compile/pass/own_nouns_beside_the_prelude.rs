//! A game's own nouns, functions and methods do not collide with the prelude, even through a second glob.

use clutch::prelude::*;
use game::*;

mod game {
    use clutch::prelude::*;

    #[derive(Resource)]
    pub struct State(pub u8);
    #[derive(Component)]
    pub struct Timer;
    #[derive(Component)]
    pub struct Name;
    #[derive(Component)]
    pub struct Template;
    #[derive(Component)]
    pub struct Condition;

    impl State {
        pub fn is_changed(&self) -> u8 {
            self.0
        }
    }

    pub fn every() {}
    pub fn not() {}
}

#[system]
fn look(state: Res<State>) {
    assert_eq!(state.is_changed(), 7);
}

fn main() {
    let mut world = World::new();
    world.insert_resource(State(7));
    world.spawn((Timer, Name, Template, Condition));
    world.run_system(look).unwrap();
    every();
    not();
}
