//! A visit to every column of the user's values.

use crate::store::Store;
use crate::store::lists::Column;
use crate::store::writes::NEVER;

impl Store {
    /// `visit` may change values where they stand, and must mark the rows that it changes.
    pub(crate) fn for_each_column(&mut self, mut visit: impl FnMut(&mut Column)) {
        self.tables.all.for_each_since(NEVER, |_, table| table.rows.columns.iter_mut().for_each(&mut visit));
        self.sets.for_each_since(NEVER, |_, set| visit(set.column_mut()));
        self.relations.all.for_each_since(NEVER, |_, set| visit(&mut set.values));
        self.resources.columns.for_each_since(NEVER, |_, column| visit(column));
        self.channels.for_each_since(NEVER, |_, channel| visit(&mut channel.log));
        self.systems.all.for_each_since(NEVER, |_, system| system.locals.iter_mut().for_each(&mut visit));
    }
}
