//! One entity, one value, or what belongs to no entity.

use std::collections::BTreeMap;

use clutch::dynamic::{Contents, DataKind, DataType, ValueRef};
use clutch::{Entity, Error, World};
use serde_json::{Value, json};

use crate::value::{Field, Node, Window, brief, lines};

/// The most entities, edges or events in one list.
pub(super) const PAGE: usize = 50;

/// The types of one kind, by name.
pub(super) fn types_of(kind: DataKind, contents: Contents<'_>) -> Vec<DataType> {
    let mut types = Vec::from_iter(contents.types().filter(|ty| ty.kind() == kind));
    types.sort_by_key(|&ty| contents.name(ty));
    types
}

/// An entity on one line of a list.
pub(super) fn row(entity: Entity, world: &World) -> Value {
    let contents = Contents::of(world);
    let values =
        BTreeMap::from_iter(contents.components(entity).map(|(ty, value)| (contents.name(ty), brief(value))));
    json!({ "entity": entity.to_string(), "values": values, "has_children": world.children(entity).next().is_some() })
}

/// A value with its first piece. One that cannot be serialized has only its name.
fn shown(ty: DataType, value: ValueRef<'_>, contents: Contents<'_>) -> Value {
    let (name, window) = (contents.name(ty), Window::piece(0));
    let lines = Node::of(value, window).ok().map(|node| lines(&node, name, window));
    json!({ "name": name, "transient": ty.is_transient(), "lines": lines })
}

/// The first few of a list, and the number of all.
fn some<T>(mut items: impl Iterator<Item = T>, describe: impl FnMut(T) -> Value) -> Value {
    let first = Vec::from_iter(items.by_ref().take(PAGE).map(describe));
    json!({ "count": first.len() + items.count(), "first": first })
}

fn handle(entity: Entity) -> Value {
    entity.to_string().into()
}

pub(super) fn entity(entity: Entity, world: &World) -> Value {
    if !world.contains(entity) {
        return Value::Null;
    }
    let contents = Contents::of(world);
    let mut components = Vec::from_iter(contents.components(entity));
    components.sort_by_key(|&(ty, _)| contents.name(ty));
    let is_related =
        |&ty: &DataType| contents.targets(ty, entity).chain(contents.sources(ty, entity)).next().is_some();
    let relations = types_of(DataKind::Relation, contents).into_iter().filter(is_related).map(|ty| {
        let edge = |target| {
            let value = contents.edge(ty, entity, target).map(|value| shown(ty, value, contents));
            json!({ "entity": handle(target), "value": value })
        };
        let sources = contents.sources(ty, entity).filter(|_| !ty.is_symmetric());
        let targets = some(contents.targets(ty, entity), edge);
        json!({ "name": contents.name(ty), "targets": targets, "sources": some(sources, handle) })
    });
    json!({
        "components": Vec::from_iter(components.into_iter().map(|(ty, value)| shown(ty, value, contents))),
        "parent": world.parent(entity).map(handle),
        "children": some(world.children(entity), handle),
        "relations": Vec::from_iter(relations),
    })
}

pub(super) fn piece(field: &Field, from: usize, world: &World) -> Result<Value, Error> {
    let window = Window::piece(from);
    Ok(json!(field.read(Contents::of(world), window)?.map_or(Vec::new(), |node| lines(
        &node,
        &field.path.text,
        window
    ))))
}

pub(super) fn number(field: &Field, world: &World) -> Result<Value, Error> {
    Ok(json!([world.current_tick(), field.number(Contents::of(world))?]))
}

pub(super) fn globals(world: &World) -> Value {
    let contents = Contents::of(world);
    let resources = types_of(DataKind::Resource, contents).into_iter();
    let events = types_of(DataKind::Event, contents).into_iter();
    json!({
        "resources": Vec::from_iter(resources.filter_map(|ty| Some(shown(ty, contents.resource(ty)?, contents)))),
        "events": Vec::from_iter(events.map(|ty| {
            json!({ "name": contents.name(ty), "sent": some(contents.events(ty), |event| brief(event).into()) })
        })),
        "sessions": some(world.sessions(), |session| format!("{session} ({})", json!(session)).into()),
    })
}
