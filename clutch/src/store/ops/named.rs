//! Finding the type that a file or a message means by a stable name.

use crate::component::{DataKind, TypeInfo, catalog};
use crate::error::StateError;
use crate::store::Store;

impl Store {
    /// The simulation type that goes by `name`, among those that the store has met.
    pub(crate) fn met_type(
        &self,
        kind: DataKind,
        name: &str,
    ) -> Result<Option<&'static TypeInfo>, StateError> {
        match kind {
            DataKind::Component => self.only(name, self.components.iter().map(|component| component.ty)),
            DataKind::Resource => self.only(name, self.resources.columns.iter().map(|column| column.ty())),
            DataKind::Event => {
                let keys = self.channels.iter().map(|(_, channel)| channel.key);
                self.only(name, keys.filter(|key| !key.removals).map(|key| key.subject))
            }
            DataKind::Relation => self.only(name, self.relations.all.iter().map(|set| set.values.ty())),
            DataKind::Input => self.only(name, self.inputs.iter().copied()),
        }
    }

    /// The simulation type that goes by `name`, among all those of the program.
    pub(crate) fn catalog_type(
        &self,
        kind: DataKind,
        name: &str,
    ) -> Result<Option<&'static TypeInfo>, StateError> {
        self.only(name, catalog::types_of(kind))
    }

    fn only(
        &self,
        name: &str,
        types: impl Iterator<Item = &'static TypeInfo>,
    ) -> Result<Option<&'static TypeInfo>, StateError> {
        let mut found = types.filter(|ty| !ty.transient && self.names.of(ty) == name);
        let (Some(first), second) = (found.next(), found.next()) else { return Ok(None) };
        let Some(second) = second else { return Ok(Some(first)) };
        let mut types = Vec::from_iter([first, second].into_iter().chain(found).map(TypeInfo::type_name));
        types.sort_unstable();
        Err(StateError::SharedName { name: self.names.of(first), types: [types[0], types[1]] })
    }
}
