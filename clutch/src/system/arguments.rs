//! The values that a system with `#[arg]` parameters is scheduled with.

use std::any::Any;
use std::sync::Arc;

use serde::Serialize;

use crate::hash::fixed_text;

/// What an `#[arg]` parameter can be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a system",
    label = "not `Clone + Serialize + Send + Sync`",
    note = "each run gets a clone, and the value is part of the set-up that peers compare; derive `Clone` and `Serialize`, or keep it in a resource"
)]
pub trait Argument: Any + Send + Sync {
    /// The value for one run.
    fn for_run(&self) -> Self;
    /// The value as the set-up states it, or why it cannot be.
    fn text(&self) -> Result<String, String>;
}

#[diagnostic::do_not_recommend]
impl<T: Clone + Serialize + Send + Sync + 'static> Argument for T {
    #[inline]
    fn for_run(&self) -> Self {
        self.clone()
    }

    fn text(&self) -> Result<String, String> {
        fixed_text(self).map_err(|error| error.to_string())
    }
}

#[derive(Clone, Default)]
pub(super) struct Arguments {
    values: Vec<Arc<dyn Any + Send + Sync>>,
    pub(super) texts: Vec<String>,
    /// Why the system cannot be added with these values.
    pub(super) refusal: Option<String>,
}

impl Arguments {
    pub(super) fn push(&mut self, value: impl Argument) {
        let number = self.values.len() + 1;
        match value.text() {
            Ok(text) => self.texts.push(text),
            Err(error) => self.refusal = Some(format!("its argument {number} cannot be serialized: {error}")),
        }
        self.values.push(Arc::new(value));
    }

    #[inline]
    pub(super) fn get<T: Argument>(&self, index: usize) -> Option<T> {
        self.values.get(index)?.downcast_ref().map(T::for_run)
    }
}
