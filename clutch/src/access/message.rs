//! The compile-time checks, and the message that describes each kind of clash.

use std::fmt;

use super::conflict::{Clash, by_key};
use super::node::Node;
use super::param::Access;
use crate::component::TypeInfo;

/// The outcome of a compile-time check: a message in a fixed buffer, since consts cannot allocate.
#[derive(Debug)]
pub struct Verdict {
    text: [u8; 640],
    len: usize,
}

impl Verdict {
    const FINE: Self = Self { text: [0; 640], len: 0 };

    const fn of(pieces: &[&str]) -> Self {
        let (mut verdict, mut at) = (Self::FINE, 0);
        while at < pieces.len() {
            let piece = pieces[at].as_bytes();
            let room = verdict.text.split_at_mut(verdict.len).1;
            if let Some((room, _)) = room.split_at_mut_checked(piece.len()) {
                room.copy_from_slice(piece);
                verdict.len += piece.len();
            }
            at += 1;
        }
        verdict
    }

    /// What is wrong, if anything is.
    pub const fn refusal(&self) -> Option<&str> {
        match str::from_utf8(self.text.split_at(self.len).0) {
            Ok(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }
}

impl Clash {
    /// The type that both sides use, and the parts of the message before and after its name.
    const fn words(self) -> (&'static str, Option<&'static TypeInfo>, &'static str) {
        match self {
            Self::Items(ty) => (
                "one query both writes `",
                Some(ty),
                "` and fetches it again. Keep only the mutable item: it can be read too",
            ),
            Self::Queries(ty) => (
                "two queries can reach the same entity's `",
                Some(ty),
                "`, and one writes it. Separate them with `With` and `Without`, or put them in a `ParamSet`",
            ),
            Self::Resource(ty) => (
                "the resource `",
                Some(ty),
                "` is borrowed twice, once mutably. Keep only the mutable borrow, or put both in a `ParamSet`",
            ),
            Self::Events(ty) => (
                "the event `",
                Some(ty),
                "` has a writer beside another reader or writer. Put them in a `ParamSet`, or send through `Commands`",
            ),
            Self::Relation(ty) => (
                "the relation `",
                Some(ty),
                "` is borrowed twice, once mutably. Keep only the `RelationsMut`: it can read too",
            ),
            Self::Index(ty) => (
                "a `Lookup` reads every `",
                Some(ty),
                "`, and a query writes it. Put both in a `ParamSet`, or write through `Commands`",
            ),
            Self::Exclusive => (
                "`ScopeMut` reaches the whole world, so it must be the only parameter",
                None,
                ". Get the rest through it, or split the system",
            ),
        }
    }

    const fn verdict(self, [a, b, c, d, e]: [&str; 5]) -> Verdict {
        let (before, ty, after) = self.words();
        let name = if let Some(ty) = ty { ty.ident } else { "" };
        Verdict::of(&[a, b, c, d, e, before, name, after])
    }

    /// The name of the type that both sides use.
    pub(crate) fn subject(self) -> Option<&'static str> {
        self.words().1.map(|ty| ty.ident)
    }
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, ty, after) = self.words();
        write!(f, "{before}{}{after}", ty.map_or("", TypeInfo::type_name))
    }
}

/// Checks parameter `index` of a system against itself and those before it. A `condition` must
/// not write.
pub const fn check_param(params: &[(Access, &str)], index: usize, condition: bool) -> Verdict {
    let (param, name) = (&params[index].0, params[index].1);
    if param.triggers() > (index == 0 && param.trigger().is_some()) as usize {
        let fix = "` says when an observer runs, so it must be the first parameter, and there can be only one. \
                   Move it to the front, or split the observer";
        return Verdict::of(&["`", name, fix]);
    }
    if params[0].0.trigger().is_some() {
        if param.is_exclusive() {
            let fix = "` is a `ScopeMut`, but an observer runs in the middle of a change, and cannot make another \
                       at once. Take `Commands`, whose `run` gives a `ScopeMut` afterwards";
            return Verdict::of(&["`", name, fix]);
        }
        if condition && index == 0 {
            return Verdict::of(&[
                "`",
                name,
                "` makes this an observer, which cannot return `bool`. Return nothing, or a `Result`",
            ]);
        }
    }
    if let Some(clash) = by_key::within(param) {
        return clash.verdict(["in `", name, "`, ", "", ""]);
    }
    let mut earlier = 0;
    while earlier < index {
        // A `ScopeMut` in an observer has had its own message.
        let reported = params[0].0.trigger().is_some() && params[earlier].0.is_exclusive();
        if !reported && let Some(clash) = by_key::between(&params[earlier].0, param) {
            return clash.verdict(["`", name, "` conflicts with `", params[earlier].1, "`: "]);
        }
        earlier += 1;
    }
    if condition && param.writes() {
        let fix = "` can write, but a system that returns `bool` is a condition and must only read. \
                   Make the parameter read-only, or return nothing";
        return Verdict::of(&["`", name, fix]);
    }
    Verdict::FINE
}

/// Checks the items of a query against each other.
pub const fn check_query(node: &'static Node) -> Verdict {
    match by_key::within(&Access::Query(node)) {
        Some(clash) => clash.verdict([""; 5]),
        None => Verdict::FINE,
    }
}

/// Checks that a bundle holds no type twice.
pub const fn check_bundle(node: &Node) -> Verdict {
    match by_key::repeated(node) {
        Some(ty) => Verdict::of(&[
            "this bundle holds `",
            ty.ident,
            "` twice, but an entity has one component of each type. Remove one, or wrap it in a new type",
        ]),
        None => Verdict::FINE,
    }
}
