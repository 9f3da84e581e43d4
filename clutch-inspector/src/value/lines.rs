//! A tree as the page shows it: a line for each field, or all on one.

use std::fmt;

use clutch::dynamic::{Group, ValueRef};
use serde::Serialize;

use super::json::{item, key_and_value};
use super::node::{Label, Node, Window};

#[derive(Serialize)]
pub(crate) struct Line {
    pub(crate) path: String,
    depth: usize,
    label: String,
    text: String,
    pub(crate) kind: &'static str,
    /// For the kind `more`, where the next piece of the value at `path` starts.
    from: usize,
}

impl Line {
    pub(crate) fn is_number(&self) -> bool {
        self.kind == "number"
    }
}

/// The lines of the value at `path`, as seen through `window`.
pub(crate) fn lines(node: &Node, path: &str, window: Window) -> Vec<Line> {
    let mut lines = Vec::new();
    describe(
        node,
        Line { path: path.into(), depth: 0, label: String::new(), text: String::new(), kind: "", from: 0 },
        window.from,
        &mut lines,
    );
    lines
}

/// Completes `line`, and adds it with those below it. The node's own parts start at `start`.
fn describe(node: &Node, mut line: Line, start: usize, lines: &mut Vec<Line>) {
    let (parts, shown, len) = match node {
        Node::Some(inner) => return describe(inner, line, start, lines),
        Node::Variant(name, inner) => {
            return describe(inner, Line { label: format!("{} {name}", line.label), ..line }, start, lines);
        }
        Node::Newtype(inner) => return describe(inner, Line { path: line.path + ".0", ..line }, 0, lines),
        Node::Group(_, parts, len) => (&parts[..], parts.len(), *len),
        Node::Text(text, len) => (&[][..], text.len(), *len),
        Node::Bytes(bytes, len) => (&[][..], bytes.len(), *len),
        _ => (&[][..], 0, 0),
    };
    (line.kind, line.text) = match node {
        Node::Group(Group::Struct | Group::Tuple, ..) => ("group", String::new()),
        Node::Group(..) => ("group", format!("{len} item{}", if len == 1 { "" } else { "s" })),
        Node::Text(text, _) => (if shown == len { "text" } else { "piece" }, text.clone()),
        Node::Bytes(bytes, _) => ("piece", hex::encode(bytes)),
        Node::Char(symbol) => ("text", symbol.to_string()),
        Node::Entity(entity) => ("entity", entity.to_string()),
        Node::Unsigned(_) | Node::Signed(_) | Node::F32(_) | Node::F64(_) => ("number", node.to_string()),
        Node::Unit => ("group", String::new()),
        _ => ("word", node.to_string()),
    };
    let (path, depth) = (line.path.clone(), line.depth + 1);
    let below = |path, label| Line { path, depth, label, text: String::new(), kind: "more", from: 0 };
    lines.push(line);
    for (label, part) in parts {
        let step = label.step();
        describe(part, below(path.clone() + &step, step.trim_start_matches('.').into()), 0, lines);
    }
    if let Some(left @ 1..) = len.checked_sub(start.saturating_add(shown)) {
        lines.push(Line { text: format!("{left} more"), from: start + shown, ..below(path, String::new()) });
    }
}

/// A value on one short line. It is empty if the type is a mere tag, or cannot be serialized.
pub(crate) fn brief(value: ValueRef<'_>) -> String {
    Node::of(value, Window::GLANCE)
        .ok()
        .filter(|node| *node != Node::Unit)
        .map_or(String::new(), |node| node.to_string())
}

/// It is close to what `Debug` would print, without the names of types.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cut = |shown: usize, len: usize| if shown < len { "…" } else { "" };
        match self {
            Self::Unit => f.write_str("()"),
            Self::Bool(value) => value.fmt(f),
            Self::Unsigned(number) => number.fmt(f),
            Self::Signed(number) => number.fmt(f),
            Self::F32(bits) => write!(f, "{:?}", f32::from_bits(*bits)),
            Self::F64(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Self::Char(symbol) => write!(f, "{symbol:?}"),
            Self::Text(text, len) => write!(f, "{text:?}{}", cut(text.len(), *len)),
            Self::Bytes(bytes, len) => write!(f, "{}{}", hex::encode(bytes), cut(bytes.len(), *len)),
            Self::Entity(entity) => entity.fmt(f),
            Self::None => f.write_str("None"),
            Self::UnitVariant(name) => f.write_str(name),
            Self::Some(inner) | Self::Newtype(inner) => inner.fmt(f),
            Self::Variant(name, inner) => write!(f, "{name} {inner}"),
            Self::Typed(value) => value.fmt(f),
            Self::Group(group, parts, len) => {
                let is_keyed = matches!(group, Group::Struct | Group::Map | Group::HashMap);
                f.write_str(if is_keyed { "{" } else { "[" })?;
                for (place, part) in parts.iter().enumerate() {
                    f.write_str(if place > 0 { ", " } else { "" })?;
                    match part {
                        (Label::Field(name), value) => write!(f, "{name}: {value}")?,
                        _ if is_keyed => write!(f, "{}: {}", key_and_value(part).0, key_and_value(part).1)?,
                        _ => item(part).fmt(f)?,
                    }
                }
                write!(f, "{}{}", cut(parts.len(), *len), if is_keyed { "}" } else { "]" })
            }
        }
    }
}
