//! The relations in a save. Each is a list of edges, in an order in which linking them gives every entity's
//! lists their order.

use std::ops::Range;

use super::image::{CHUNKS, EDGES, LISTS, RelationsImage, VALUES};
use crate::component::{DataKind, RelationRules};
use crate::error::StateError;
use crate::state::blocks::{ListImage, Record, Records};
use crate::state::holder::Holder;
use crate::state::save::body::{self, Body};
use crate::state::save::{Handles, Loader, Saver, Validation, Verdict, load_column, require};
use crate::store::{Graph, Id, RelationId, RelationSet};

pub(super) fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
    let (relations, names) = (&saver.store.relations, &saver.store.names);
    let sets = relations.by_name().iter().map(|&id| &relations.all[id]);
    for RelationSet { graph, values } in sets.filter(|set| set.graph.len() > 0) {
        let rows = graph.linking_order(&graph.ends_by_slot(), |_| true);
        let runs =
            rows.chunk_by(|a, b| a + 1 == *b).map(|run| -> Range<usize> { run[0]..run[0] + run.len() });
        let ends = |end: usize| Handles::of(rows.iter().map(|&row| graph.edges.items()[row].ends[end]));
        body.relations.push(body::Relation {
            name: saver.name(names.of(values.ty())),
            values: saver.values(
                values.ty(),
                &Vec::from_iter(runs.map(|run| (values.values(), run))),
                Holder::Relation,
            )?,
            sources: ends(0),
            targets: ends(1),
        });
    }
    Ok(())
}

pub(super) fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
    let mut previous = None;
    for body::Relation { name, values, sources, targets } in &body.relations {
        let name = validation.name(body, *name)?;
        require!(previous.replace(name) < Some(name), "its relations are repeated or out of order");
        require!(
            values.count > 0 && [sources, targets].iter().all(|ends| ends.len() as u64 == values.count),
            "the counts of the sources, targets and values of `{name}` disagree"
        );
        validation.values(body, values, name)?;
        sources.iter().chain(targets.iter()).try_for_each(|end| validation.slot(end).map(drop))?;
    }
    Ok(())
}

pub(super) fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<RelationsImage, StateError> {
    let mut records = Records::default();
    for (at, saved) in body.relations.iter().enumerate() {
        let name = &body[saved.name];
        let Some(ty) = loader.find(DataKind::Relation, name)? else {
            loader.note_dropped(format!("relation `{name}`"));
            continue;
        };
        let graph = link(saved, ty.relation)
            .map_err(|reason| StateError::BrokenRelation { relation: ty.type_name(), reason })?;
        let mut lists = vec![ListImage::default(); LISTS];
        lists[EDGES] = ListImage::of(graph.edges.items());
        lists[CHUNKS] = ListImage::of(graph.lists.chunks.items());
        lists[VALUES] = load_column(body, &saved.values, ty, Holder::Relation)?;
        records.insert(RelationId::new(at), Record::new(lists));
    }
    Ok(RelationsImage(records))
}

/// Links the saved edges under the rules that the relation has now, or says which one breaks them.
fn link(saved: &body::Relation<'_>, rules: RelationRules) -> Result<Graph, String> {
    let mut graph = Graph::new(rules);
    for ends @ [source, target] in saved.sources.iter().zip(saved.targets.iter()).map(<[_; 2]>::from) {
        require!(graph.find(ends).is_none(), "it has the edge between {source} and {target} twice");
        if let Some([end, other]) = graph.rival(ends) {
            return Err(format!(
                "it is `exclusive`, but has the edges {end} to {other} and {source} to {target}"
            ));
        }
        graph.link(ends);
    }
    match rules.acyclic.then(|| graph.edge_past_a_cycle()).flatten() {
        Some([source, target]) => {
            Err(format!("it is `acyclic`, but a cycle leads to the edge {source} to {target}"))
        }
        None => Ok(graph),
    }
}
