//! Diffs of large values, and the memory that they take. It is a binary of its own because it
//! replaces the allocator.

use std::collections::{BTreeMap, HashMap};

use clutch::Diff;
use clutch::prelude::*;
use clutch_tests::counting::{Counting, measure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const MB: usize = 1_000_000;

trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(clone, serde)]
#[serde(transparent)]
struct Big<T>(T);

/// Serializes as one byte string, as `serde_bytes` does.
#[derive(Clone, Deserialize)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

#[track_caller]
fn diff_within<T: Data>(bytes: usize, values: [Option<T>; 2]) -> Diff {
    let [a, b] = values.map(|value| {
        let mut world = World::new();
        value.into_iter().for_each(|value| world.insert_resource(Big(value)));
        world.snapshot().unwrap()
    });
    let (diff, usage) = measure(|| a.diff(&b));
    assert!(usage.peak <= bytes as isize, "the diff took {} bytes", usage.peak);
    diff
}

#[track_caller]
fn diff_after<T: Data>(value: T, change: impl FnOnce(&mut T)) -> Diff {
    let mut changed = value.clone();
    change(&mut changed);
    diff_within(30 * MB, [Some(value), Some(changed)])
}

#[test]
fn one_changed_byte_in_ten_million_is_found() {
    let diff = diff_after(vec![0_u8; 10 * MB], |bytes| bytes[7_654_321] = 9);
    assert_eq!(diff.to_string(), "resource Big[7654321]: 0 != 9");
}

#[test]
fn a_long_string_differs_by_position() {
    let diff = diff_after("a".repeat(10 * MB), |text| text.replace_range(6_400_001..6_400_002, "b"));
    let (old, new) = ("a".repeat(32), format!("ab{}", "a".repeat(30)));
    assert_eq!(diff.to_string(), format!("resource Big[6400000..6400032]: {old:?} != {new:?}"));
}

#[test]
fn a_long_string_is_cut_between_characters() {
    for at in 0..200 {
        let diff = diff_after("€".repeat(200), |text| text.replace_range(3 * at..3 * at + 3, "₭"));
        assert!(diff.len() == 1 && diff.to_string().contains('₭'), "{diff}");
    }
}

#[test]
fn a_string_that_grows_shows_both_lengths() {
    let diff = diff_after("a".repeat(320), |text| text.push('b'));
    let lines = "resource Big: a string of 320 bytes != a string of 321 bytes\n\
                 resource Big[320..352]: absent != \"b\"";
    assert_eq!(diff.to_string(), lines);
    let diff = diff_after("a".to_owned(), |text| *text = text.repeat(10 * MB));
    assert!(diff.to_string().starts_with("resource Big: \"a\" != a string of 10000000 bytes\n"), "{diff}");
}

#[test]
fn a_long_byte_string_differs_by_position() {
    let diff = diff_after(Bytes(vec![0; 10 * MB + 2]), |bytes| bytes.0[10 * MB + 1] = 9);
    assert_eq!(diff.to_string(), "resource Big[10000000..10000032]: [0, 0] != [0, 9]");
}

#[test]
fn a_large_hash_map_differs_by_key_whatever_its_order() {
    let map = || (0..200_000_u32).map(|key| (format!("unit {key}"), key)).collect::<HashMap<_, _>>();
    let diff = diff_after(map(), |changed| {
        *changed = map();
        changed.remove("unit 5");
        changed.extend([("unit 77".into(), 0), ("boss".into(), 1)]);
    });
    let lines = [
        r#"resource Big["boss"]: absent != 1"#,
        r#"resource Big["unit 5"]: 5 != absent"#,
        r#"resource Big["unit 77"]: 77 != 0"#,
    ];
    assert_eq!(diff.to_string(), lines.join("\n"));
}

#[test]
fn nested_structs_differ_by_path() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Tile {
        height: f32,
        owner: Option<u8>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Level {
        chunks: HashMap<(i8, i8), Vec<Tile>>,
    }
    let chunks = (0..4).map(|x| ((x, -1), vec![Tile::default(); 50_000])).collect();
    let diff = diff_after(Level { chunks }, |level| {
        level.chunks.get_mut(&(2, -1)).unwrap()[40_000] = Tile { height: 1.5, owner: Some(3) };
    });
    let tile = "resource Big.chunks[{ .0 = 2, .1 = -1 }][40000]";
    assert_eq!(diff.to_string(), format!("{tile}.height: 0.0 != 1.5\n{tile}.owner: None != 3"));
}

#[test]
fn thousands_of_differences_are_counted_and_the_first_are_described() {
    for len in [3_000, 300_000] {
        let mut random = fastrand::Rng::with_seed(len as u64);
        let changed =
            BTreeMap::from_iter((0..2_000).map(|_| random.usize(..len)).map(|at| (format!("[{at}]"), at)));
        let diff = diff_after(vec![0_u8; len], |bytes| changed.values().for_each(|&at| bytes[at] = 1));
        let lines =
            Vec::from_iter(changed.keys().take(100).map(|path| format!("resource Big{path}: 0 != 1")));
        assert_eq!(diff.to_string(), format!("{}\nand {} more", lines.join("\n"), changed.len() - 100));
    }
}

#[test]
fn values_that_differ_everywhere_give_a_sample_and_a_lower_bound() {
    let diff = diff_after(vec![0_u8; 2 * MB], |bytes| bytes.fill(1));
    assert!((MB / 2..=2 * MB).contains(&diff.len()), "{}", diff.len());
    assert_eq!(diff.to_string().lines().filter(|line| line.ends_with("]: 0 != 1")).count(), 100);
}

#[test]
fn each_element_that_one_side_lacks_is_counted() {
    let diff = diff_after(vec![7_u8; 10], |bytes| bytes.resize(2 * MB, 7));
    assert_eq!(diff.len(), 2 * MB - 10);
    assert_eq!(diff.to_string().lines().filter(|line| line.ends_with("]: absent != 7")).count(), 100);
    let diff = diff_after(vec![7_u8; 100_001], |bytes| bytes.truncate(100_000));
    assert_eq!(diff.to_string(), "resource Big[100000]: 7 != absent");
}

#[test]
fn a_value_that_one_side_lacks_is_cut_short() {
    let line = diff_within(MB / 10, [None, Some(vec![7_u8; MB])]).to_string();
    assert!(line.starts_with("resource Big: absent != { [0] = 7, [1] = 7, "), "{line}");
    assert!(line.ends_with(" more }") && line.len() < 1_100, "{line}");
    let line = diff_within(MB / 10, [Some("a".repeat(10 * MB)), None]).to_string();
    assert_eq!(line, format!("resource Big: {:?}.. (10000000 bytes) != absent", "a".repeat(32)));
}

#[test]
fn long_keys_are_cut_short_and_still_told_apart() {
    let key = |last| format!("{}{last}", "k".repeat(MB));
    let diff = diff_after(HashMap::from([(key(1), 1), (key(2), 2)]), |map| _ = map.insert(key(2), 1));
    assert_eq!(diff.to_string(), format!("resource Big[{:?}.. (1000001 bytes)]: 2 != 1", "k".repeat(32)));
}

#[test]
fn equal_values_are_compared_without_a_copy_of_their_encoding() {
    let value = || (vec![1_u64; MB / 4], HashMap::from([(1, "a".repeat(10 * MB)), (2, String::new())]));
    assert!(diff_within(MB / 10, [Some(value()), Some(value())]).is_empty());
}
