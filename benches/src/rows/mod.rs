//! The workloads and their targets.

mod cliffs;
mod composing;
mod footprint;
mod headline;
mod idle;
mod inbox;
mod inspector;
mod network;
mod relations;
mod rollback;
mod saves;
mod scaling;
mod shapes;
mod state;
mod storage;
mod systems;

pub use inspector::rows as inspector;
pub use network::replication::rows as replication;
pub use network::rows as networking;

use crate::harness::Row;

pub fn against_peers() -> Vec<Row> {
    [
        vec![headline::row()],
        storage::rows(),
        shapes::rows(),
        systems::rows(),
        composing::rows(),
        relations::rows(),
        state::rows(),
        rollback::rows(),
        footprint::rows(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn against_itself() -> Vec<Row> {
    [state::incremental_rows(), idle::rows(), saves::rows(), scaling::rows(), cliffs::rows(), inbox::rows()]
        .into_iter()
        .flatten()
        .collect()
}
