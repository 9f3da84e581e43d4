//! Which collections have an order that counts.
//!
//! serde does not tell a set from a sequence, so the names of types are the only evidence. A
//! collection comes in one of two ways: as an iterator, or piece by piece from its own `Serialize`.
//! These lists are part of the format, and `docs/formats.md` repeats them.

use std::any::type_name;

use super::rules::Rules;
use super::type_name::{TypeName, is_under, source, unwrapped};

/// The modules whose collections and iterators go in hash order.
const HASHED: [&str; 8] = [
    "std::collections::hash::",
    "hashbrown::",
    "im::hash::",
    "im_rc::hash::",
    "imbl::hash::",
    "rpds::map::hash_trie_map::",
    "dashmap::",
    "bimap::hash::",
];

/// The modules whose collections and iterators keep the order that the program gave them.
const KEEPING_ORDER: [&str; 13] = [
    "core::slice::",
    "core::array::",
    "alloc::vec::",
    "alloc::collections::vec_deque::",
    "alloc::collections::linked_list::",
    "indexmap::",
    "ordermap::",
    "linked_hash_map::",
    "linked_hash_set::",
    "hashlink::",
    "linear_map::",
    "heapless::",
    "smallvec::",
];

/// What the order of a map's entries means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MapOrder {
    Counts,
    Ignored,
    /// The maps of `serde_json` are sorted, unless its feature `preserve_order` is on. Their names
    /// are the same either way, so only their keys can tell.
    CountsUnlessSorted,
}

#[inline]
fn is_in<const N: usize>(modules: [&str; N], name: &str) -> bool {
    modules.iter().any(|module| is_under(module, name))
}

/// Whether what is given to `collect_seq` or `collect_map` goes in hash order.
#[inline]
pub(super) fn iterates_in_hash_order<I: IntoIterator>(rules: Rules) -> bool {
    let (collection, iterator) = (type_name::<I>(), type_name::<I::IntoIter>());
    // The compiler works these tests out, so the commonest collections cost nothing.
    if collection.starts_with("&alloc::") || collection.starts_with("&[") {
        return false;
    }
    if iterator.starts_with("core::slice::") && rules != Rules::V1 {
        return false;
    }
    collection.starts_with("&std::collections::hash::") || is_hashed(collection, iterator, rules)
}

/// The iterator is better evidence than the collection, which a user may have given any name.
fn is_hashed(collection: &str, iterator: &str, rules: Rules) -> bool {
    match source(iterator).filter(|_| rules != Rules::V1) {
        Some(iterator) if is_in(HASHED, iterator) => true,
        Some(iterator) if is_in(KEEPING_ORDER, iterator) => false,
        _ => source(collection).is_some_and(|path| {
            path.ends_with("HashMap")
                || path.ends_with("HashSet")
                || is_in(["std::collections::hash::", "hashbrown::"], path)
        }),
    }
}

/// Whether a sequence that `writer` gives element by element goes in hash order.
#[inline]
pub(super) fn writes_in_hash_order(writer: TypeName, rules: Rules) -> bool {
    rules != Rules::V1 && is_in(HASHED, unwrapped(writer()))
}

/// The order of a map that `writer` gives entry by entry.
///
/// An unknown writer may be reading a hash map, so its order is ignored: that can never report a
/// false desync. A struct with a flattened field has no `len`, and its own fields are not sorted.
pub(super) fn of_written_map(writer: TypeName, len: Option<usize>, rules: Rules) -> MapOrder {
    match unwrapped(writer()) {
        _ if rules == Rules::V1 => MapOrder::Ignored,
        name if is_in(KEEPING_ORDER, name) => MapOrder::Counts,
        name if name.starts_with("serde_json::") && len.is_some() => MapOrder::CountsUnlessSorted,
        _ => MapOrder::Ignored,
    }
}
