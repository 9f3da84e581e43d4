//! Stable sorting, away from the hot paths.
//!
//! The standard sort is compiled anew for each caller, which shows in every user's build. These
//! share one copy, and pay with an allocation and an indirect call for each comparison.

use std::cmp::Ordering;

pub(crate) fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps(items.len(), &|a, b| compare(&items[a], &items[b]));
    for (place, &source) in swaps.iter().enumerate() {
        items.swap(place, source);
    }
}

pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// For each place in turn, the one to swap it with.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    order.sort_by(|&a, &b| compare(a, b));
    // Which item each place holds, and where each item is, as the swaps so far leave them.
    let (mut item_at, mut place_of) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
    for (place, wanted) in order.iter_mut().enumerate() {
        let (source, displaced) = (place_of[*wanted], item_at[place]);
        (item_at[source], place_of[displaced], *wanted) = (displaced, source, source);
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_short_list_sorts_as_the_standard_sort_does() {
        for number in 0..4_u32.pow(6) {
            let mut ours = Vec::from_iter((0..6).map(|place| (number >> (2 * place) & 3, place)));
            let mut expected = ours.clone();
            super::by_key(&mut ours, |&(key, _)| key);
            expected.sort_by_key(|&(key, _)| key);
            assert_eq!(ours, expected);
        }
    }
}
