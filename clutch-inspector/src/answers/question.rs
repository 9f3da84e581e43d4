//! The body of a request to the API.

use clutch::{Error, World};
use serde::Deserialize;

use crate::value::{Field, Owner, parse_entity};

#[derive(Deserialize)]
pub(crate) struct Request {
    pub(crate) question: Question,
    /// On a tape, the state that it is about. The default is the start.
    pub(crate) tick: Option<u64>,
    /// Whether it only brings up to date what the page shows already, so that nobody is waiting for it.
    #[serde(default)]
    pub(crate) refresh: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    Status,
    Look(Look),
    Timings,
    History(History),
    Pause,
    Step,
    Resume,
    Edit {
        field: FieldName,
        text: String,
    },
    /// It is never answered. While it is open, a page is, and a paused game stays so.
    Stay,
}

/// A question about one state.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Look {
    Types,
    /// A page of the matches, from a slot on.
    List {
        search: String,
        from: u32,
        roots: bool,
    },
    Children {
        entity: String,
        from: usize,
    },
    Entity {
        entity: String,
    },
    /// A further piece of a large value.
    Value {
        field: FieldName,
        from: usize,
    },
    Number {
        field: FieldName,
    },
    Globals,
    /// The paths across, up, and perhaps for the colour.
    Plot {
        search: String,
        axes: Vec<String>,
    },
    Systems,
    Tables,
}

/// A question that only a tape can answer.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum History {
    Blame { field: FieldName },
    First { search: String },
    Diff { other: u64 },
    Life { entity: String },
    Series { field: FieldName },
}

#[derive(Deserialize)]
pub(crate) struct FieldName {
    /// An entity such as `5v1`, an edge such as `5v1>7v2`, or nothing for a resource.
    owner: String,
    path: String,
}

impl FieldName {
    pub(crate) fn resolve(&self, world: &World) -> Result<Field, Error> {
        let owner = match self.owner.split_once('>') {
            _ if self.owner.is_empty() => Owner::World,
            Some((source, target)) => Owner::Edge(parse_entity(source)?, parse_entity(target)?),
            None => Owner::Entity(parse_entity(&self.owner)?),
        };
        Field::new(owner, &self.path, world)
    }
}
