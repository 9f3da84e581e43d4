//! Errors that wait until `update` has finished its work.

use std::collections::VecDeque;

use clutch::Error;

/// A game in which every tick fails must not fill the memory with errors.
const LIMIT: usize = 64;

#[derive(Default)]
pub(crate) struct ErrorQueue(VecDeque<Error>);

impl ErrorQueue {
    /// Gives the value, or keeps the error.
    pub(crate) fn note<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.push(error.into())).ok()
    }

    pub(crate) fn push(&mut self, error: Error) {
        if self.0.len() < LIMIT {
            self.0.push_back(error);
        }
    }

    /// Takes the oldest.
    pub(crate) fn report(&mut self) -> Result<(), Error> {
        self.0.pop_front().map_or(Ok(()), Err)
    }
}
