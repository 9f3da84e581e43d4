//! Generated values of every serde shape: each loads equal, and two that save differently have a diff.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use clutch_tests::for_each_seed;
use fastrand::Rng;

use crate::awkward::Layers;
use crate::round_trips::assert_survive;
use crate::*;

fn is_zero(number: &i8) -> bool {
    *number == 0
}

data! {
    enum Any {
        Unit,
        UnitStruct(Unit),
        Bool(bool),
        Unsigned(u8, u16, u32, u64),
        Signed(i8, i16, i32, i64),
        Wide { unsigned: u128, signed: i128 },
        Floats(f32, f64),
        Char(char),
        Text(String),
        Bytes(std::ffi::CString),
        TwoForms(Layers, Ipv4Addr),
        Option(Option<Option<Box<Any>>>),
        Nothing(Option<Option<()>>),
        List(Vec<Any>),
        Array(Box<[Any; 2]>),
        Set(BTreeSet<i16>),
        ByNumber(BTreeMap<i64, Any>),
        ByPair(BTreeMap<(bool, String), Any>),
        Newtype(Newtype),
        Sparse(Sparse),
        Internal(Internal),
        Adjacent(Adjacent),
        Untagged(Untagged),
        Flat(Flat),
        Json(serde_json::Value),
    }

    struct Unit;
    struct Newtype(Box<Any>);

    struct Sparse {
        #[serde(default, skip_serializing_if = "is_zero")] a: i8,
        #[serde(default, skip_serializing_if = "is_zero")] b: i8,
        #[serde(default, skip_serializing_if = "Option::is_none")] c: Option<Box<Any>>,
    }

    #[serde(tag = "kind")]
    enum Internal { Bare, Fields { any: Box<Any> }, Newtype(Sparse) }

    #[serde(tag = "t", content = "c")]
    enum Adjacent { Bare, Newtype(Box<Any>), Tuple(u8, Box<Any>), Fields { any: Box<Any> } }

    #[serde(untagged)]
    enum Untagged { Bare, Flags(Layers), Number(u8), Heal { heal: u8 }, Hurt { hurt: u8 }, Pair(u8, Box<Any>) }

    struct Flat { own: Box<Any>, #[serde(flatten)] rest: BTreeMap<String, Any> }
}

/// Draws from few values, so that two draws are often equal or nearly so.
struct Generator {
    rng: Rng,
    /// Which draw comes out differently than it would have.
    twist: Option<u32>,
    draws: u32,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.draws += 1;
        (self.rng.usize(..1 << 20) + usize::from(self.twist == Some(self.draws))) % bound
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// The edges of every width, once it has been cast.
    fn number(&mut self) -> i128 {
        self.pick(&[0, 1, -1, 127, 128, 1 << 15, 1 << 31, 1 << 63, i128::MIN])
    }

    fn text(&mut self) -> String {
        self.pick(&["", "a", "1", "AIR", "Unit", "é\u{10ffff}"]).into()
    }

    fn several<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> C {
        (0..self.below(4)).map(|_| item(self)).collect()
    }

    fn json(&mut self, depth: u32) -> serde_json::Value {
        match self.below(if depth == 0 { 5 } else { 7 }) {
            0 => serde_json::Value::Null,
            1 => self.pick(&[false, true]).into(),
            2 => (self.number() as i64).into(),
            3 => self.pick(&[0.5, 1.0]).into(),
            4 => self.text().into(),
            5 => self.several(|this| this.json(depth - 1)),
            _ => self.several(|this| (this.text(), this.json(depth - 1))),
        }
    }

    fn leaf(&mut self, buffered: bool) -> Any {
        let [a, b, c, d] = [(); 4].map(|()| self.number());
        match self.below(14) {
            0 => Any::UnitStruct(Unit),
            1 => Any::Bool(a == 0),
            2 => Any::Unsigned(a as _, b as _, c as _, d as _),
            3 => Any::Signed(a as _, b as _, c as _, d as _),
            // serde's buffer has no place for these, whatever the format.
            4 if !buffered => Any::Wide { unsigned: a as _, signed: b },
            5 => Any::Floats(self.pick(&[0.0, -0.0, 1e-42, f32::INFINITY]), self.pick(&[0.1, f64::MIN])),
            6 => Any::Char(self.pick(&['\0', 'a', '\u{10ffff}'])),
            7 => Any::Text(self.text()),
            8 => Any::Bytes(std::ffi::CString::new(self.text()).unwrap()),
            9 => Any::TwoForms(Layers::from_bits_truncate(a as _), Ipv4Addr::from_bits(b as _)),
            10 => Any::Nothing(self.pick(&[None, Some(None), Some(Some(()))])),
            11 => Any::Set(self.several(|this| this.number() as _)),
            12 => Any::Json(self.json(2)),
            _ => Any::Unit,
        }
    }

    fn any(&mut self, depth: u32, buffered: bool) -> Any {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(buffered) };
        let plain = |this: &mut Self| Box::new(this.any(depth, buffered));
        let inside = |this: &mut Self| Box::new(this.any(depth, true));
        let sparse = |this: &mut Self, buffered| Sparse {
            a: this.pick(&[0, -1, 1]),
            b: this.pick(&[0, -1, 1]),
            c: this.pick(&[false, true]).then(|| Box::new(this.any(depth, buffered))),
        };
        let (choice, small) = (self.below(3), self.pick(&[0, 2, 5]));
        match self.below(17) {
            0 => Any::Option((choice > 0).then(|| (choice > 1).then(|| plain(self)))),
            1 => Any::List(self.several(|this| *plain(this))),
            2 => Any::Array(Box::new([*plain(self), *plain(self)])),
            3 => Any::ByNumber(self.several(|this| (this.number() as _, *plain(this)))),
            4 => Any::ByPair(self.several(|this| ((choice == 0, this.text()), *plain(this)))),
            5 => Any::Newtype(Newtype(plain(self))),
            6 => Any::Sparse(sparse(self, buffered)),
            7 => Any::Internal(Internal::Fields { any: inside(self) }),
            8 => Any::Internal(if choice == 0 {
                Internal::Bare
            } else {
                Internal::Newtype(sparse(self, true))
            }),
            9 => Any::Adjacent(if choice == 0 { Adjacent::Bare } else { Adjacent::Newtype(plain(self)) }),
            10 if choice == 0 => Any::Adjacent(Adjacent::Tuple(small, plain(self))),
            10 => Any::Adjacent(Adjacent::Fields { any: plain(self) }),
            11 => Any::Untagged(
                [Untagged::Bare, Untagged::Heal { heal: small }, Untagged::Hurt { hurt: small }][choice]
                    .clone(),
            ),
            12 if choice == 0 => Any::Untagged(Untagged::Flags(Layers::from_bits_truncate(small))),
            12 => Any::Untagged(if choice == 1 {
                Untagged::Number(small)
            } else {
                Untagged::Pair(small, inside(self))
            }),
            13 => {
                Any::Flat(Flat { own: plain(self), rest: self.several(|this| (this.text(), *inside(this))) })
            }
            _ => self.leaf(buffered),
        }
    }
}

/// The value of a seed, and how many draws made it.
fn generate(seed: u64, twist: Option<u32>) -> (Any, u32) {
    let mut generator = Generator { rng: Rng::with_seed(seed), twist, draws: 0 };
    (generator.any((seed % 5) as u32, false), generator.draws)
}

#[test]
fn each_value_loads_equal() {
    for_each_seed(200, |seed| {
        let rows = 1 + seed % 12;
        assert_survive(&Vec::from_iter((0..rows).map(|row| generate(seed * 13 + row, None).0)));
    });
}

#[test]
fn two_values_that_save_differently_have_a_diff() {
    for_each_seed(300, |seed| {
        let (value, draws) = generate(seed, None);
        for twist in 1..=draws.min(30) {
            let pair = [value.clone(), generate(seed, Some(twist)).0];
            let [(a_file, a), (b_file, b)] = pair.clone().map(|value| {
                let mut world = holding(&[value]);
                (saved(&mut world), world.snapshot().unwrap())
            });
            assert_eq!(a_file == b_file, a.diff(&b).is_empty(), "{pair:#?}");
        }
    });
}
