//! What clutch-net promises, on a simulated network. Its tests over QUIC are in its own folder.

mod budget;
mod clock;
mod commands;
mod drawing;
mod events;
mod handover;
mod hostile_clients;
mod hostile_servers;
mod hostile_to_replicas;
mod repair;
mod replica_simulation;
mod replicas;
mod sessions;
mod simulation;
mod views;
