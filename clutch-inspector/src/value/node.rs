//! A value as a tree.

use clutch::dynamic::{Group, Part, Token, ValueRef};
use clutch::{Entity, Error};

/// Two are equal if they have the same encoding, so a float is its bits.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Unit,
    Bool(bool),
    Unsigned(u128),
    Signed(i128),
    F32(u32),
    F64(u64),
    Char(char),
    /// What the window shows of it, and its whole length in bytes.
    Text(String, usize),
    Bytes(Vec<u8>, usize),
    Entity(Entity),
    None,
    UnitVariant(&'static str),
    Some(Box<Node>),
    Variant(&'static str, Box<Node>),
    Newtype(Box<Node>),
    /// The parts that the window shows, and the number of all. An element of an ordered map is a tuple of two.
    Group(Group, Vec<(Label, Node)>, usize),
    /// What the user has typed in the place of a part.
    Typed(serde_json::Value),
}

/// What tells a part from the others of its group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Label {
    Field(&'static str),
    Position(usize),
    Element(usize),
    /// As a step of a path, and as a value.
    Key(String, Box<Node>),
}

impl Label {
    pub(super) fn step(&self) -> String {
        match self {
            Self::Field(name) => format!(".{name}"),
            Self::Position(index) => format!(".{index}"),
            Self::Element(index) => format!("[{index}]"),
            Self::Key(step, _) => step.clone(),
        }
    }
}

/// How much of a value is kept.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    /// The first part of the outermost group, or the first byte of a lone text.
    pub(super) from: usize,
    /// The most parts of one group, and of all together.
    parts: usize,
    total: usize,
    /// The most bytes of one text.
    bytes: usize,
}

impl Window {
    pub(crate) const WHOLE: Self = Self { from: 0, parts: usize::MAX, total: usize::MAX, bytes: usize::MAX };
    /// Enough for one short line.
    pub(super) const GLANCE: Self = Self { from: 0, parts: 6, total: 16, bytes: 60 };

    /// As much as the page shows at once.
    pub(crate) const fn piece(from: usize) -> Self {
        Self { from, parts: 32, total: 200, bytes: 1000 }
    }
}

impl Node {
    pub(crate) fn of(value: ValueRef<'_>, window: Window) -> Result<Self, Error> {
        let mut builder = Builder::new(window);
        value.walk(&mut |token| builder.take(token)).map(|()| builder.finish())
    }
}

/// A value whose tokens have not all come.
#[derive(Default)]
struct Open {
    label: Option<Label>,
    /// The variants around it, outermost first. `None` stands for `Some`.
    wrappers: Vec<Option<&'static str>>,
    leaf: Option<Node>,
    group: Option<Group>,
    parts: Vec<(Label, Node)>,
    count: usize,
}

impl Open {
    fn close(mut self, is_whole: bool) -> Node {
        // The order of a hash table is no part of its value.
        if is_whole && matches!(self.group, Some(Group::HashMap | Group::HashSet)) {
            self.parts.sort_by_cached_key(|(label, _)| format!("{label:?}"));
        }
        let node = match (self.leaf, self.group) {
            (Some(leaf), _) => leaf,
            (_, None) if self.parts.len() == 1 => Node::Newtype(Box::new(self.parts.remove(0).1)),
            (_, group) => Node::Group(group.unwrap_or(Group::Tuple), self.parts, self.count),
        };
        self.wrappers.into_iter().rfold(node, |node, wrapper| match wrapper {
            Some(name) => Node::Variant(name, Box::new(node)),
            None => Node::Some(Box::new(node)),
        })
    }
}

/// Makes a [`Node`] of tokens, in memory that the window bounds.
pub(super) struct Builder {
    window: Window,
    current: Open,
    outer: Vec<Open>,
    /// How deep the tokens are in a part that is left out.
    skipping: usize,
    kept: usize,
}

impl Builder {
    pub(super) fn new(window: Window) -> Self {
        Self { window, current: Open::default(), outer: Vec::new(), skipping: 0, kept: 0 }
    }

    pub(super) fn take(&mut self, token: Token<'_>) {
        match token {
            Token::Enter(_) if self.skipping > 0 => self.skipping += 1,
            Token::Leave if self.skipping > 0 => self.skipping -= 1,
            _ if self.skipping > 0 => {}
            Token::Enter(part) => self.enter(part),
            Token::Leave => self.leave(),
            Token::Open(group) => self.current.group = Some(group),
            Token::Close(_) => {}
            Token::Some => self.current.wrappers.push(None),
            Token::Variant(name) => self.current.wrappers.push(Some(name)),
            leaf => self.current.leaf = Some(self.leaf(leaf)),
        }
    }

    /// Where the window starts in the current value.
    fn start(&self) -> usize {
        if self.outer.is_empty() { self.window.from } else { 0 }
    }

    fn enter(&mut self, part: Part<'_>) {
        let (place, start) = (self.current.count, self.start());
        self.current.count += 1;
        let is_shown = place >= start && place - start < self.window.parts && self.kept < self.window.total;
        // A newtype, or the key and the value of an element, is never cut.
        if self.current.group.is_some() && !is_shown {
            self.skipping = 1;
            return;
        }
        self.kept += 1;
        let label = match part {
            Part::Field(name) => Label::Field(name),
            Part::Position(index) => Label::Position(index),
            Part::Key(key) => {
                let node = Node::of(key, Window { from: 0, ..self.window }).unwrap_or(Node::Unit);
                Label::Key(part.to_string(), Box::new(node))
            }
            _ => Label::Element(place),
        };
        let inner = Open { label: Some(label), ..Open::default() };
        self.outer.push(std::mem::replace(&mut self.current, inner));
    }

    fn leave(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        let (mut inner, is_whole) = (std::mem::replace(&mut self.current, outer), self.is_whole());
        self.current.parts.extend(inner.label.take().map(|label| (label, inner.close(is_whole))));
    }

    fn is_whole(&self) -> bool {
        self.window.total == usize::MAX
    }

    fn leaf(&self, token: Token<'_>) -> Node {
        let (start, end) = (self.start(), self.start().saturating_add(self.window.bytes));
        match token {
            Token::Bool(value) => Node::Bool(value),
            Token::Unsigned(number) => Node::Unsigned(number),
            Token::Signed(number) => Node::Signed(number),
            Token::F32(number) => Node::F32(number.to_bits()),
            Token::F64(number) => Node::F64(number.to_bits()),
            Token::Char(symbol) => Node::Char(symbol),
            Token::Text(text) => Node::Text(
                text[text.floor_char_boundary(start)..text.floor_char_boundary(end)].into(),
                text.len(),
            ),
            Token::Bytes(bytes) => {
                Node::Bytes(bytes[start.min(bytes.len())..end.min(bytes.len())].into(), bytes.len())
            }
            Token::Entity(entity) => Node::Entity(entity),
            Token::None => Node::None,
            Token::UnitVariant(name) => Node::UnitVariant(name),
            _ => Node::Unit,
        }
    }

    pub(super) fn finish(self) -> Node {
        let is_whole = self.is_whole();
        self.current.close(is_whole)
    }
}
