//! The other ECS libraries.

mod bevy;
mod flecs;
mod hecs;
mod legion;
mod shipyard;
mod sparsey;

pub use self::bevy::Bevy;
pub use self::flecs::Flecs;
pub use self::hecs::Hecs;
pub use self::legion::Legion;
pub use self::shipyard::Shipyard;
pub use self::sparsey::Sparsey;
