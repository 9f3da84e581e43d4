//! A value taken apart into its leaves, so that a diff can name the field that differs.

use std::fmt::{self, Write};

use serde::Serialize;

use super::canonical::{Encoder, Sink, Step};
use crate::error::CodecError;

/// Each leaf of a value as `(path, text)`, such as `(".pos.x", "1.5")`.
#[derive(Debug, Default)]
pub(crate) struct Fields {
    pub(crate) leaves: Vec<(String, String)>,
    path: String,
    /// The length of `path` before each step that is still open.
    open: Vec<usize>,
}

impl Fields {
    pub(crate) fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, CodecError> {
        let mut fields = Self::default();
        value.serialize(Encoder(&mut fields))?;
        Ok(fields)
    }
}

/// All the leaves on one line.
impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.leaves[..] {
            [] => f.write_str("()"),
            [(path, text)] if path.is_empty() => f.write_str(text),
            leaves => {
                let leaves: Vec<_> = leaves.iter().map(|(path, text)| format!("{path} = {text}")).collect();
                write!(f, "{{ {} }}", leaves.join(", "))
            }
        }
    }
}

impl Sink for Fields {
    const DESCRIBES: bool = true;

    fn put(&mut self, _: &[u8]) {}

    fn leaf(&mut self, value: fmt::Arguments<'_>) {
        self.leaves.push((self.path.clone(), value.to_string()));
    }

    fn enter(&mut self, step: Step<'_>) {
        self.open.push(self.path.len());
        // Writing to a `String` cannot fail.
        let _ = match step {
            Step::Field(name) => write!(self.path, ".{name}"),
            Step::Position(index) => write!(self.path, ".{index}"),
            Step::Element(index) => write!(self.path, "[{index}]"),
            Step::Key(key) => write!(self.path, "[{key}]"),
        };
    }

    fn leave(&mut self) {
        self.path.truncate(self.open.pop().unwrap_or(0));
    }
}
