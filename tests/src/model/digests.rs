//! Both digests of the model, written from `docs/formats.md` alone, with no care for speed.

use std::collections::{BTreeMap, BTreeSet};

use clutch::Entity;
use twox_hash::XxHash3_64;

use super::game::{Kind, Mood};
use super::plain::{Model, Reader};
use super::ties::Tie;

/// The bytes that go into a `Hash64`.
#[derive(Clone, Debug, Default)]
pub struct Stream(pub Vec<u8>);

impl Stream {
    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn words(self, words: impl IntoIterator<Item = u64>) -> Self {
        words.into_iter().fold(self, |stream, word| stream.raw(&word.to_le_bytes()))
    }

    fn text(self, text: &str) -> Self {
        self.words([text.len() as u64]).raw(text.as_bytes())
    }

    pub fn hash(&self) -> u64 {
        let mut padded = self.0.clone();
        padded.resize(self.0.len() / 8 * 8 + 8, 0);
        let words = padded.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        words.chain([self.0.len() as u64]).fold(0x243f_6a88_85a3_08d3, |state, word| {
            let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
            product as u64 ^ (product >> 64) as u64
        })
    }
}

fn words(words: impl IntoIterator<Item = u64>) -> Stream {
    Stream::default().words(words)
}

fn sum(terms: impl IntoIterator<Item = u64>) -> u64 {
    terms.into_iter().fold(0, u64::wrapping_add)
}

fn name(kind: Kind) -> String {
    format!("{kind:?}")
}

/// The lists that each entity has in a relation: its targets (0), and its sources (1) where those differ.
fn sides(tie: Tie) -> impl Iterator<Item = (Tie, usize)> {
    (0..if tie.is_symmetric() { 1 } else { 2 }).map(move |side| (tie, side))
}

/// The digest of `game::hasher`.
pub fn world_hash(model: &Model, ignore_handles: bool) -> u64 {
    let components = |entity: Entity| {
        sum(model.records[&entity].values.iter().map(|(&kind, number)| {
            let seed = words([2]).text(&name(kind)).hash();
            words([seed, if ignore_handles { 0 } else { entity.to_bits() }]).raw(&number.to_le_bytes()).hash()
        }))
    };
    let mut edges = BTreeMap::<Entity, u64>::new();
    for (tie, side) in Tie::ALL.into_iter().flat_map(sides) {
        let seed = words([5]).text(&format!("{tie:?}")).hash();
        for (owner, list) in model.lists(tie, side) {
            let terms = (0..).zip(list).map(|(place, (far, number))| {
                let [far, owner] =
                    if ignore_handles { [components(far), 0] } else { [far, owner].map(Entity::to_bits) };
                words([seed, side as u64, place, far, owner]).raw(&number.to_le_bytes()).hash()
            });
            edges.insert(owner, sum(terms.chain(edges.get(&owner).copied())));
        }
    }
    let components = |entity| sum([components(entity), edges.get(&entity).copied().unwrap_or(0)]);
    fn shape(model: &Model, entity: Entity, components: &dyn Fn(Entity) -> u64) -> u64 {
        words([1, components(entity)])
            .words(model.records[&entity].children.iter().map(|&child| shape(model, child, components)))
            .hash()
    }
    let entities = model.records.iter().map(|(&entity, record)| match ignore_handles {
        true if record.parent.is_some() => 0,
        true => shape(model, entity, &components),
        false => {
            let links = (0..)
                .zip(&record.children)
                .map(|(place, child)| words([4, entity.to_bits(), place, child.to_bits()]).hash());
            sum(links.chain([words([1, entity.to_bits()]).hash(), components(entity)]))
        }
    });
    let gold = words([3]).text("Gold").raw(&[model.gold.is_some().into()]);
    let gold = model.gold.into_iter().fold(gold, |stream, gold| stream.raw(&gold.to_le_bytes()));
    words([1, sum(entities.chain([gold.hash()]))]).hash()
}

fn run(encodings: &[Vec<u8>]) -> u64 {
    XxHash3_64::oneshot(&encodings.concat())
}

fn list(encodings: &[Vec<u8>]) -> u64 {
    words([encodings.len() as u64]).words(encodings.chunks(256).map(run)).hash()
}

fn handles(entities: &[Entity]) -> Vec<Vec<u8>> {
    entities.iter().map(|entity| entity.to_bits().to_le_bytes().to_vec()).collect()
}

fn numbers(numbers: impl IntoIterator<Item = u32>) -> Vec<Vec<u8>> {
    numbers.into_iter().map(|number| number.to_le_bytes().to_vec()).collect()
}

#[derive(Default)]
struct Parts(BTreeMap<(u8, String), Stream>);

impl Parts {
    fn add(&mut self, kind: u8, name: &str, stream: Stream) {
        self.0.entry((kind, name.into())).or_default().0.extend(stream.0);
    }
}

/// The checksum of a world in the state of `model`.
pub fn checksum(model: &Model) -> u64 {
    let mut parts = Parts::default();
    let column = |entities: &[Entity], kind| match kind {
        Kind::Empty => list(&vec![Vec::new(); entities.len()]),
        _ => list(&numbers(entities.iter().filter_map(|&entity| model.value(entity, kind)))),
    };
    parts.add(0, "tables", Stream::default());
    for (kinds, entities) in model.tables.iter().filter(|(_, entities)| !entities.is_empty()) {
        let names = kinds.iter().fold(words([kinds.len() as u64]), |stream, &kind| stream.text(&name(kind)));
        parts.add(0, "tables", names.words([list(&handles(entities))]));
        kinds.iter().for_each(|&kind| parts.add(1, &name(kind), words([column(entities, kind)])));
    }
    for (&kind, entities) in model.sets.iter().filter(|(_, entities)| !entities.is_empty()) {
        parts.add(1, &name(kind), words([list(&handles(entities)), column(entities, kind)]));
    }
    let allocator = words([model.slots.into(), list(&handles(&model.free))])
        .words(model.reserved.iter().map(|entity| entity.to_bits()));
    parts.add(0, "allocator", words([allocator.hash()]));
    parts.add(0, "hierarchy", words([hierarchy(model)]));
    parts.add(0, "tick", words([model.tick]));
    parts.add(
        0,
        "sessions",
        words([model.any_joined.into()])
            .words(model.sessions.iter().map(|session| u64::from(session.slot()) << 32)),
    );
    model.gold.into_iter().for_each(|gold| parts.add(2, "Gold", words([list(&numbers([gold]))])));
    if model.gold_is_news {
        parts.add(2, "Gold", key("On<Ping>", "earn"));
    }
    parts.add(2, "Mood", words([list(&numbers([model.mood as u32]))]));
    parts.add(5, "scrap", key("OnDiscard<Armor>", "scrap").words([list(&numbers([model.scrapped]))]));
    parts.add(5, "meet", key("OnRelate<Knows>", "meet").words([list(&numbers([model.met]))]));
    for tie in Tie::ALL.into_iter().filter(|&tie| !model.edges(tie).is_empty()) {
        parts.add(6, &format!("{tie:?}"), relation(model, tie));
    }
    let option =
        |mood: Option<Mood>| mood.map_or(vec![0], |mood| [&[1][..], &(mood as u32).to_le_bytes()].concat());
    let progress = [model.entered, model.entered.is_none().then_some(Mood::Calm)].map(option).concat();
    parts.add(5, "Mood", key("the states", "Mood").words([list(&[progress])]));
    ["Update", "observe"]
        .into_iter()
        .zip(&model.readers)
        .for_each(|(stage, reader)| observer(&mut parts, stage, reader));
    parts
        .0
        .iter()
        .fold(words([1]), |stream, ((kind, name), part)| stream.raw(&[*kind]).text(name).words([part.hash()]))
        .hash()
}

fn hierarchy(model: &Model) -> u64 {
    let mut pages = BTreeMap::new();
    for (parent, record) in &model.records {
        for (at, child) in record.children.iter().enumerate() {
            let next = record.children.get(at + 1).map_or(u32::MAX, |next| next.index());
            pages.entry(child.index() / 256).or_insert([[u32::MAX; 2]; 256])[child.index() as usize % 256] =
                [parent.index(), next];
        }
    }
    words(pages.into_iter().flat_map(|(page, links)| [page.into(), run(&numbers(links.concat()))])).hash()
}

fn relation(model: &Model, tie: Tie) -> Stream {
    let edges = model.edges(tie).iter().map(|edge| {
        let [a, b] = edge.ends;
        let ends = if tie.is_symmetric() && a.index() > b.index() { [b, a] } else { [a, b] };
        let value = run(&numbers((tie != Tie::Bound).then_some(edge.number)));
        words(ends.map(Entity::to_bits)).words([value]).hash()
    });
    let order = sides(tie).flat_map(|(_, side)| {
        model.lists(tie, side).into_iter().map(move |(owner, list)| {
            let name = u64::from(owner.index()) * 2 + side as u64;
            sum(list.windows(2).map(|pair| words([name, pair[0].0.to_bits(), pair[1].0.to_bits()]).hash()))
        })
    });
    words([edges.len() as u64, sum(edges), sum(order)])
}

fn key(stage: &str, system: &str) -> Stream {
    Stream::default().text(stage).text(system).raw(&0_u32.to_le_bytes())
}

fn observer(parts: &mut Parts, stage: &str, reader: &Reader) {
    let key = || key(stage, "observe");
    if reader.gold {
        parts.add(2, "Gold", key());
    }
    parts.add(5, "observe", key().words([list(&numbers([reader.runs]))]));
    let removed = |kind| {
        handles(&Vec::from_iter(
            reader.removed.iter().filter(|removal| removal.0 == kind).map(|removal| removal.1),
        ))
    };
    let cursors = [
        (4, "Armor", removed(Kind::Armor)),
        (4, "Curse", removed(Kind::Curse)),
        (3, "Ping", numbers(reader.pings.iter().copied())),
    ];
    for (number, (kind, name, unread)) in (0..).zip(cursors).filter(|(_, cursor)| !cursor.2.is_empty()) {
        parts.add(kind, name, key().words([number, 0, unread.len() as u64, run(&unread)]));
    }
    let watches: [(_, &BTreeSet<_>, _); 3] = [
        (u64::MAX, &reader.added, Kind::Armor),
        (u64::MAX - 1, &reader.changed, Kind::Armor),
        (u64::MAX - 1, &reader.changed, Kind::Curse),
    ];
    for (filter, unseen, kind) in watches {
        let terms: Vec<_> = unseen
            .iter()
            .filter(|change| change.0 == kind)
            .map(|change| words([change.1.to_bits()]).hash())
            .collect();
        if !terms.is_empty() {
            parts.add(4, &name(kind), key().words([filter, 0, terms.len() as u64, sum(terms)]));
        }
    }
}
