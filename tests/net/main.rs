//! What clutch-net promises, on a simulated network. Its tests over QUIC are in its own folder.

mod clock;
mod commands;
mod drawing;
mod events;
mod handover;
mod hostile_clients;
mod hostile_servers;
mod repair;
mod replica_simulation;
mod sessions;
mod simulation;
