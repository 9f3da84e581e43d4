//! Saves and tapes as formats: what they can hold, what they cost, and what was stored earlier.

mod awkward;
mod pinned;
