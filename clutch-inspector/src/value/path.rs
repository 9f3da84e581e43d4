//! A type and a way into it, such as `Bag.items[3].name`. It is written as a `Diff` prints it.

use std::cell::RefCell;

use clutch::dynamic::{Contents, DataKind, DataType, Group, Part, Token, ValueRef};
use clutch::{Error, World};

const LONGEST_PATH: usize = 2000;

/// One step of a path.
#[derive(Clone, Debug)]
pub(super) struct Step {
    /// With its dot or its brackets.
    pub(super) text: String,
    number: Option<usize>,
}

impl Step {
    fn leads_to(&self, part: Part<'_>) -> bool {
        match part {
            Part::Field(name) => self.text.strip_prefix('.') == Some(name),
            Part::Position(index) => self.number == Some(index) && self.text.starts_with('.'),
            Part::Element(index) => self.number == Some(index) && self.text.starts_with('['),
            key => self.text == key.to_string(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub(crate) ty: DataType,
    pub(crate) text: String,
    pub(super) steps: Vec<Step>,
    /// Whether any value that was walked could have this part, and else what one of them was.
    fit: RefCell<Option<Result<(), String>>>,
}

impl Path {
    /// Reads a path that starts with the stable name of a type of one of these kinds.
    pub(crate) fn parse(text: &str, kinds: &[DataKind], world: &World) -> Result<Self, Error> {
        if text.len() > LONGEST_PATH {
            return Err(Error::other(format!("a path has at most {LONGEST_PATH} bytes")));
        }
        let contents = Contents::of(world);
        // A name may itself hold dots, so the longest one that fits is meant.
        let ends = text.match_indices(['.', '[']).map(|(end, _)| end).chain([text.len()]);
        for (name, rest) in ends.rev().map(|end| text.split_at(end)) {
            for &kind in kinds {
                let met = || contents.types().find(|&ty| ty.kind() == kind && contents.name(ty) == name);
                if let Some(ty) = DataType::named(world, kind, name)?.or_else(met) {
                    return Ok(Self { ty, text: text.into(), steps: steps(rest)?, fit: RefCell::default() });
                }
            }
        }
        let types = contents.types().filter(|ty| kinds.contains(&ty.kind()));
        let mut names = Vec::from_iter(types.map(|ty| contents.name(ty)));
        names.sort_unstable();
        let kind = format!("{:?}", kinds[0]).to_lowercase();
        Err(Error::other(format!("`{text}` names no {kind}; the world has had: {}", names.join(", "))))
    }

    pub(super) fn unreadable(&self, error: &Error) -> Error {
        Error::other(format!("`{}` cannot be read through `Serialize`: {error}", self.text))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.steps.is_empty()
    }

    /// Shows `visit` this part of a value, and says whether there is one.
    pub(crate) fn walk(&self, value: ValueRef<'_>, visit: &mut dyn FnMut(Token<'_>)) -> Result<bool, Error> {
        // How many parts the walk is inside, and how many of those, from the outermost on, are on the path.
        let (mut depth, mut matched) = (0, 0);
        let (mut found, mut may_vary) = (usize::from(self.is_whole()), false);
        value
            .walk(&mut |token| {
                let is_on_path = depth == matched;
                if matched == self.steps.len() && !(is_on_path && matches!(token, Token::Leave)) {
                    visit(token);
                }
                match token {
                    Token::Enter(part) => {
                        if is_on_path && self.steps.get(depth).is_some_and(|step| step.leads_to(part)) {
                            matched += 1;
                            found += usize::from(matched == self.steps.len());
                        }
                        depth += 1;
                    }
                    Token::Leave => {
                        depth -= 1;
                        matched = matched.min(depth);
                    }
                    Token::Open(Group::Tuple | Group::Struct) => {}
                    Token::Open(_) => {
                        may_vary |= is_on_path
                            && self.steps.get(depth).is_some_and(|step| step.text.starts_with('['));
                    }
                    Token::None | Token::Some | Token::Variant(_) | Token::UnitVariant(_) => {
                        may_vary |= is_on_path;
                    }
                    _ => {}
                }
            })
            .map_err(|error| self.unreadable(&error))?;
        match &mut *self.fit.borrow_mut() {
            fit if found > 0 || may_vary => *fit = Some(Ok(())),
            fit => _ = fit.get_or_insert_with(|| Err(value.to_string())),
        }
        match found {
            0 | 1 => Ok(found == 1),
            _ => Err(Error::other(format!(
                "`{}` stands for several entries, whose long keys print alike",
                self.text
            ))),
        }
    }

    /// Fails if the path looks like a mistake. An option, an enum or a list may lack a part for now, and serde may
    /// skip a field. So that is only if no value that was walked had it, and nothing on the way could vary.
    pub(crate) fn verdict(&self) -> Result<(), Error> {
        match &*self.fit.borrow() {
            Some(Err(value)) => {
                Err(Error::other(format!("there is no `{}`; such a value is {value}", self.text)))
            }
            _ => Ok(()),
        }
    }
}

fn steps(mut text: &str) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        let end = outside_brackets(text).find(|&(at, symbol)| at > 0 && ".[".contains(symbol));
        let (step, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        let inside = step.strip_prefix('.').or_else(|| step.strip_prefix('[')?.strip_suffix(']'));
        let inside = inside.filter(|inside| !inside.is_empty()).ok_or_else(|| {
            Error::other(format!("`{step}` is no step of a path; write `.name`, `.0`, `[3]` or `[\"key\"]`"))
        })?;
        steps.push(Step { text: step.into(), number: inside.parse().ok() });
        text = rest;
    }
    Ok(steps)
}

/// The length of the path that `text` starts with. It ends at a space or a comparison.
pub(crate) fn end_of_path(text: &str) -> usize {
    let end = outside_brackets(text).find(|&(_, symbol)| symbol.is_whitespace() || "=!<>~".contains(symbol));
    end.map_or(text.len(), |(at, _)| at)
}

/// Each character that is not within square brackets, and each outermost `[`.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    text.char_indices().filter(move |&(_, symbol)| {
        let is_outside = depth == 0;
        match symbol {
            _ if is_escaped => is_escaped = false,
            '\\' if is_quoted => is_escaped = true,
            '"' if depth > 0 => is_quoted = !is_quoted,
            '[' if !is_quoted => depth += 1,
            ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}
