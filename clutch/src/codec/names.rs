//! Names that are stored once, and referred to by number.

use crate::map::Map;

/// Numbers names in the order of their first use.
#[derive(Default)]
pub(crate) struct NameTable<'a> {
    names: Vec<&'a str>,
    numbers: Map<&'a str, u32>,
}

impl<'a> NameTable<'a> {
    pub(crate) fn number(&mut self, name: &'a str) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32 - 1
        })
    }

    pub(crate) fn into_names(self) -> Vec<&'a str> {
        self.names
    }
}
