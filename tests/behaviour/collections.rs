//! The order of a collection counts exactly where the collection keeps one.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;

use indexmap::{IndexMap, IndexSet};
use linked_hash_map::LinkedHashMap;
use serde::Serializer;

use crate::comparing::*;
use crate::*;

/// The same items, added in opposite orders. Each hash collection draws its own seed too.
fn both_ways<C: FromIterator<T>, T>(item: fn(u32) -> T) -> [C; 2] {
    [(0..40).map(item).collect(), (0..40).rev().map(item).collect()]
}

fn sets<C: FromIterator<u32>>() -> [C; 2] {
    both_ways(|number| number)
}

fn maps<C: FromIterator<(String, u32)>>() -> [C; 2] {
    both_ways(|number| (number.to_string(), number))
}

fn apart<T: Data>(values: [T; 2]) -> Apart {
    told_apart(values.map(Holds))
}

#[test]
fn a_kept_order_counts() {
    assert_eq!(apart(maps::<LinkedHashMap<_, _>>()), DIFFERENT);
    assert_eq!(apart(maps::<hashlink::LinkedHashMap<_, _>>()), DIFFERENT);
    assert_eq!(apart(maps::<IndexMap<_, _>>()), DIFFERENT);
    assert_eq!(apart(sets::<hashlink::LinkedHashSet<_>>()), DIFFERENT);
    assert_eq!(apart(sets::<IndexSet<_>>()), DIFFERENT);
    assert_eq!(apart(sets::<VecDeque<_>>()), DIFFERENT);
    assert_eq!(apart(sets::<LinkedList<_>>()), DIFFERENT);
    assert_eq!(apart(sets::<im::Vector<_>>()), DIFFERENT);
    assert_eq!(apart(sets::<rpds::VectorSync<_>>()), DIFFERENT);
}

#[test]
fn hash_order_does_not_count() {
    assert_eq!(apart(sets::<HashSet<_>>()), ALIKE);
    assert_eq!(apart(sets::<hashbrown::HashSet<_>>()), ALIKE);
    assert_eq!(apart(sets::<im::HashSet<u32>>()), ALIKE);
    assert_eq!(apart(sets::<rpds::HashTrieSetSync<_>>()), ALIKE);
    assert_eq!(apart(maps::<HashMap<_, _>>()), ALIKE);
    assert_eq!(apart(maps::<hashbrown::HashMap<_, _>>()), ALIKE);
    assert_eq!(apart(maps::<im::HashMap<String, u32>>()), ALIKE);
    assert_eq!(apart(maps::<rpds::HashTrieMapSync<_, _>>()), ALIKE);
}

#[test]
fn the_contents_of_a_persistent_hash_set_still_count() {
    assert_eq!(apart([[1_u32, 2], [1, 3]].map(im::HashSet::<u32>::from_iter)), DIFFERENT);
    assert_eq!(apart([[1, 2], [1, 3]].map(rpds::HashTrieSetSync::<u32>::from_iter)), DIFFERENT);
}

#[test]
fn wrappers_and_aliases_change_nothing() {
    type Seen = im::HashSet<u32>;
    type Recent = LinkedHashMap<String, u32>;
    assert_eq!(apart(sets::<Seen>().map(|set| Box::new(Box::new(set)))), ALIKE);
    assert_eq!(apart(sets::<Seen>().map(|set| vec![Some(Holds(set))])), ALIKE);
    assert_eq!(apart(sets::<Seen>().map(|set| BTreeMap::from([(0, set)]))), ALIKE);
    assert_eq!(apart(maps::<Recent>().map(Box::new)), DIFFERENT);
    assert_eq!(apart(maps::<Recent>().map(|map| HashMap::from([(0, Some(map))]))), DIFFERENT);
    // A list of sets is still a list.
    assert_eq!(apart(both_ways::<im::Vector<_>, _>(Seen::unit)), DIFFERENT);
}

#[test]
fn the_derive_sees_through_transparent_and_flatten() {
    data! {
        #[derive(Component)] #[serde(transparent)]
        struct Seen { set: im::HashSet<u32>, #[serde(skip)] cache: u8, marker: PhantomData<u8> }
        #[derive(Component)] #[serde(transparent)]
        struct Recent(LinkedHashMap<String, u32>);
        #[derive(Component)] #[component(clone, serde)]
        struct Flat<T> { name: u8, #[serde(flatten)] rest: T }
    }
    fn flat<T: Data>(maps: [T; 2]) -> Apart {
        told_apart(maps.map(|rest| Flat { name: 0, rest }))
    }
    assert_eq!(told_apart(sets().map(|set| Seen { set, cache: 0, marker: PhantomData })), ALIKE);
    assert_eq!(told_apart(maps().map(Recent)), DIFFERENT);
    assert_eq!(flat(maps::<IndexMap<_, _>>()), DIFFERENT);
    assert_eq!(flat(maps::<LinkedHashMap<_, _>>().map(Some)), DIFFERENT);
    assert_eq!(flat(maps::<HashMap<_, _>>()), ALIKE);
}

/// Defines a collection of the user's own, which serde reaches through its `IntoIterator`.
macro_rules! collection {
    ($name:ident, $inner:ty) => {
        #[derive(Component, Clone)]
        struct $name($inner);

        impl<'a> IntoIterator for &'a $name {
            type Item = &'a u32;
            type IntoIter = <&'a $inner as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self)
            }
        }
    };
}

#[test]
fn the_name_of_a_users_type_does_not_mislead() {
    collection!(SpatialHashSet, Vec<u32>);
    collection!(Roster, HashSet<u32>);
    #[derive(Component, Clone)]
    struct LinkedHashMap(HashMap<String, u32>);
    impl Serialize for LinkedHashMap {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeMap;
            let mut map = serializer.serialize_map(Some(self.0.len()))?;
            self.0.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
            map.end()
        }
    }
    assert_eq!(told_apart(sets().map(SpatialHashSet)), DIFFERENT);
    assert_eq!(told_apart(sets().map(Roster)), ALIKE);
    assert_eq!(told_apart(maps().map(LinkedHashMap)), ALIKE);
}

#[test]
fn a_sorted_map_that_is_written_entry_by_entry_folds_as_a_hash_map() {
    let entries = || [("a".to_owned(), 1_u64), ("b".to_owned(), 2)];
    let expected = checksum_with(Holds(HashMap::from(entries())));
    assert_eq!(checksum_with(Holds(im::OrdMap::<String, u64>::from_iter(entries()))), expected);
    assert_eq!(checksum_with(Holds(serde_json::Value::from_iter(entries()))), expected);
}

/// A heap's layout follows from its history alone, and decides which of two ties comes out first.
#[test]
fn the_layout_of_a_binary_heap_counts() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Job {
        due: u8,
        name: char,
    }
    impl Ord for Job {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            self.due.cmp(&other.due)
        }
    }
    impl PartialOrd for Job {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl PartialEq for Job {
        fn eq(&self, other: &Self) -> bool {
            self.due == other.due
        }
    }
    impl Eq for Job {}

    let heaps =
        ["ab", "ba"].map(|names| BinaryHeap::from_iter(names.chars().map(|name| Job { due: 1, name })));
    assert_ne!(heaps[0].clone().pop().unwrap().name, heaps[1].clone().pop().unwrap().name);
    assert_eq!(apart(heaps), DIFFERENT);
}
