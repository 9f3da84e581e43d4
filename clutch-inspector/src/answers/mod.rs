//! What the page can ask, and the answers. `page/src/api.ts` has their types.
//!
//! | File | Answers questions about |
//! |---|---|
//! | `question` | (The questions themselves) |
//! | `overview`, `details` | The types, systems and tables; one entity or value |
//! | `scan` | Many entities, a slice at a time |
//! | `timings` | What a tick's time goes on |
//! | `history` | More than one tick of a tape |

mod details;
mod history;
mod overview;
mod question;
mod scan;
mod timings;

use clutch::{Error, World};
pub(crate) use history::answer_from_history;
pub(crate) use question::{Look, Question, Request};
pub(crate) use scan::Scan;
use serde_json::Value;
pub(crate) use timings::Timings;

use crate::value::parse_entity;

pub(crate) enum Work {
    Done(Value),
    Scan(Box<Scan>),
}

/// Answers a question about one state, or prepares to.
pub(crate) fn look(question: &Look, world: &World) -> Result<Work, Error> {
    Ok(Work::Done(match question {
        Look::List { search, from, roots } => {
            return Scan::rows(search, *from, *roots, world).map(Work::Scan);
        }
        Look::Plot { search, axes } => return Scan::points(search, axes, world).map(Work::Scan),
        Look::Children { entity, from } => {
            return Ok(Work::Scan(Scan::children(parse_entity(entity)?, *from, world)));
        }
        Look::Entity { entity } => details::entity(parse_entity(entity)?, world),
        Look::Value { field, from } => details::piece(&field.resolve(world)?, *from, world)?,
        Look::Number { field } => details::number(&field.resolve(world)?, world)?,
        Look::Globals => details::globals(world),
        Look::Types => overview::types(world),
        Look::Systems => overview::systems(world),
        Look::Tables => overview::tables(world),
    }))
}
