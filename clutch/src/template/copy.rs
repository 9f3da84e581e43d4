//! Making a template of a live subtree.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::tree::{CopiedEdge, Node, Part, Template};
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::error::{CodecError, Error};
use crate::handle_hook;
use crate::hash::visit_value;
use crate::map::Map;
use crate::store::{Blob, PendingDrops, RelationSet, Store};

/// The place of each entity in the tree that was copied, by the bits of its handle.
type Places = Arc<Map<u64, usize>>;

impl Template {
    /// `root` must be alive.
    pub(crate) fn of(store: &Store, root: Entity) -> Result<Self, Error> {
        let entities = Vec::from_iter([root].into_iter().chain(store.descendants(root)));
        let places = Places::new(entities.iter().map(|entity| entity.to_bits()).zip(0..).collect());
        let node = |(place, &entity): (usize, &Entity)| {
            let mut values =
                Vec::from_iter(store.values_of(entity).filter(|(values, _)| !values.ty().transient));
            // Their order decides between requirements, so it must be the same in every build.
            values.sort_by_key(|(values, _)| store.names.of(values.ty()));
            let parts = values.into_iter().map(|(values, row)| {
                let component = values.ty().type_name();
                copy(values, row, &places, place).map_err(|reason| Error::NotCopyable {
                    entity,
                    component,
                    reason,
                })
            });
            Ok(Node {
                parts: parts.collect::<Result<_, _>>()?,
                children: store.children(entity).count(),
                edges: Vec::new(),
            })
        };
        let mut nodes = entities.iter().enumerate().map(node).collect::<Result<VecDeque<_>, Error>>()?;
        nodes[0].edges = copy_edges(store, &entities, &places)?;
        Ok(Self { nodes: Arc::new(nodes) })
    }
}

fn copy_edges(store: &Store, entities: &[Entity], places: &Places) -> Result<Vec<CopiedEdge>, Error> {
    let mut edges = Vec::new();
    for &id in store.relations.by_name() {
        let RelationSet { graph, values } = &store.relations.all[id];
        for row in graph.linking_order(entities, |end| places.contains_key(&end.to_bits())) {
            let (relation, ends) = (values.ty(), graph.edges.items()[row].ends);
            let refusal =
                |reason| Error::NotCopyable { entity: ends[0], component: relation.type_name(), reason };
            let value = copy(values.values(), row, places, 0).map_err(refusal)?;
            edges.push(CopiedEdge { relation, ends: ends.map(|end| places[&end.to_bits()]), value });
        }
    }
    Ok(edges)
}

/// Copies the value at `row`, which belongs to the entity at `place`, or says why it cannot.
fn copy(values: &Blob, row: usize, places: &Places, place: usize) -> Result<Arc<dyn Part>, String> {
    let ty = values.ty();
    for (has, name) in [(ty.clone.is_some(), "Clone"), (ty.serialize.is_some(), "Serialize")] {
        if !has {
            let generic = ", and if it is generic, give it the options `clone` and `serde`";
            return Err(format!(
                "it is not `{name}`; derive that{}",
                if ty.key.is_generic() { generic } else { "" }
            ));
        }
    }
    let inner = has_inner_handle(places, || visit_value(&values.any_value(row)));
    if inner.map_err(|error| format!("its `Serialize` failed: {error}"))? {
        let rebuilt = rebuilt::encode(values, row, places, place);
        return rebuilt.map_err(|why| {
            format!("it holds a handle into the copied tree, and so must be rebuilt, but {why}")
        });
    }
    let mut value = Blob::new(ty);
    value.clone_rows(0, values, row..row + 1);
    Ok(Arc::new(Cloned(value)))
}

/// Whether serde meets a handle of the tree during `work`.
fn has_inner_handle(
    places: &Places,
    work: impl FnOnce() -> Result<(), CodecError>,
) -> Result<bool, CodecError> {
    let found = Rc::new(Cell::new(false));
    let (places, noted) = (Arc::clone(places), Rc::clone(&found));
    let hook = move |bits| {
        noted.set(noted.get() || places.contains_key(&bits));
        bits
    };
    handle_hook::with(hook, work).map(|()| found.get())
}

/// One value that holds no handle into the tree.
struct Cloned(Blob);

impl Part for Cloned {
    fn for_each_type(&self, visit: &mut dyn FnMut(&'static TypeInfo)) {
        visit(self.0.ty());
    }

    fn make(&self, bins: &mut PendingDrops, _: &Arc<[Entity]>, _: usize) {
        let bin = bins.bin(self.0.ty());
        bin.clone_rows(bin.len(), &self.0, 0..1);
    }
}

#[cfg(feature = "save")]
mod rebuilt {
    use super::*;
    use crate::codec::{Reader, Shape};
    use crate::store::{decode_values, encode_values};

    /// One value that is decoded anew for each spawn, with the handles of that spawn.
    struct Rebuilt {
        ty: &'static TypeInfo,
        shape: Shape<'static>,
        bytes: Vec<u8>,
        places: Places,
        /// The place of its own entity. The copied tree may have become a child of another since.
        place: usize,
    }

    pub(super) fn encode(
        values: &Blob,
        row: usize,
        places: &Places,
        place: usize,
    ) -> Result<Arc<dyn Part>, String> {
        let (ty, mut bytes) = (values.ty(), Vec::new());
        if ty.deserialize.is_none() {
            return Err("it is not `Deserialize`; derive that".into());
        }
        let shape =
            encode_values(ty, &[(values, row..row + 1)], &mut bytes).map_err(|error| error.to_string())?;
        let rebuilt = Rebuilt { ty, shape, bytes, places: Arc::clone(places), place };
        match has_inner_handle(places, || rebuilt.decode(&mut Blob::new(ty)))
            .map_err(|error| error.to_string())?
        {
            true => Ok(Arc::new(rebuilt)),
            false => Err("its `Deserialize` does not read the handle as an `Entity`".into()),
        }
    }

    impl Rebuilt {
        fn decode(&self, target: &mut Blob) -> Result<(), CodecError> {
            // A bin may know the type only as that of a `Local`, whose traits a macro could not see.
            target.describe_as(self.ty);
            decode_values(target, &mut Reader::new(&self.shape, &self.bytes, 1)?, 1)
        }
    }

    impl Part for Rebuilt {
        fn for_each_type(&self, visit: &mut dyn FnMut(&'static TypeInfo)) {
            visit(self.ty);
        }

        fn make(&self, bins: &mut PendingDrops, handles: &Arc<[Entity]>, node: usize) {
            let (places, handles, root) = (Arc::clone(&self.places), Arc::clone(handles), node - self.place);
            let replace = move |bits| places.get(&bits).map_or(bits, |place| handles[root + place].to_bits());
            if let Err(error) = handle_hook::with(replace, || self.decode(bins.bin(self.ty))) {
                panic!("a template's `{:?}` refuses the handles of its copy: {error}", self.ty);
            }
        }
    }
}

#[cfg(not(feature = "save"))]
mod rebuilt {
    use super::*;

    pub(super) fn encode(_: &Blob, _: usize, _: &Places, _: usize) -> Result<Arc<dyn Part>, String> {
        Err("that takes clutch's feature `save`; turn it on".into())
    }
}
