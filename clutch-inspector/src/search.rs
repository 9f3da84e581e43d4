//! Searching for entities, by terms that must all hold: `Health < 30 !Pilot Name ~ "gob"`.

use std::cmp::Ordering;

use clutch::dynamic::{Contents, DataKind, DataType, Token};
use clutch::{Entity, Error, SessionId, World};

use crate::value::{Path, end_of_path, parse_entity};

/// Longer ones come first, so that `<=` is not read as `<`.
const COMPARISONS: [&str; 7] = ["<=", ">=", "!=", "=", "<", ">", "~"];
const MOST_TERMS: usize = 12;
/// A component that no more entities have than this is searched through its tables, and not slot by slot.
const FEW: usize = 20_000;

#[derive(Default)]
pub(crate) struct Search(Vec<Term>);

struct Term {
    is_negated: bool,
    test: Test,
}

enum Test {
    Is(Entity),
    Has(Path),
    /// It holds if it does for any number, text, variant or handle in that part.
    Compare(Path, Comparison),
}

struct Comparison {
    operator: &'static str,
    /// What is compared with, as each of the things that it can be read as.
    text: String,
    integer: Option<i128>,
    float: Option<f64>,
    entity: Option<Entity>,
}

impl Search {
    pub(crate) fn parse(text: &str, world: &World) -> Result<Self, Error> {
        let (mut terms, mut rest) = (Vec::new(), text.trim());
        while !rest.is_empty() {
            if terms.len() == MOST_TERMS {
                return Err(Error::other(format!("a search has at most {MOST_TERMS} terms")));
            }
            let is_negated = rest.starts_with('!');
            rest = &rest[usize::from(is_negated)..];
            let subject = take_word(&mut rest, end_of_path)?;
            let test = match parse_entity(&subject) {
                Ok(entity) => Test::Is(entity),
                Err(_) if ["and", "&&", "or", "||"].contains(&&*subject) => {
                    return Err(Error::other("put only a space between two terms; all of them must hold"));
                }
                Err(_) => {
                    let path = Path::parse(&subject, &[DataKind::Component, DataKind::Relation], world)?;
                    match Comparison::take(&mut rest)? {
                        Some(comparison) => Test::Compare(path, comparison),
                        None => Test::Has(path),
                    }
                }
            };
            terms.push(Term { is_negated, test });
        }
        Ok(Self(terms))
    }

    pub(crate) fn matches(&self, entity: Entity, contents: Contents<'_>) -> Result<bool, Error> {
        for Term { is_negated, test } in &self.0 {
            if test.holds(entity, contents)? == *is_negated {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Fails if one of its paths looks like a mistake, by the values that were tested.
    pub(crate) fn verdict(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|term| match &term.test {
            Test::Has(path) | Test::Compare(path, _) => path.verdict(),
            Test::Is(_) => Ok(()),
        })
    }

    /// The types that every match has.
    pub(crate) fn required(&self) -> impl Iterator<Item = DataType> {
        self.0.iter().filter(|term| !term.is_negated).filter_map(|term| match &term.test {
            Test::Has(path) | Test::Compare(path, _) => Some(path.ty),
            Test::Is(_) => None,
        })
    }

    /// The only slots that can hold a match, in order, if they are few.
    pub(crate) fn candidates(&self, contents: Contents<'_>) -> Option<Vec<u32>> {
        if let Some(Term { test: Test::Is(entity), is_negated: false }) = self.0.first() {
            return Some(vec![entity.index()]);
        }
        let holders = |ty| {
            contents
                .tables()
                .filter(move |table| table.types().any(|held| held == ty))
                .map(|table| table.entities())
        };
        let components = self.required().filter(|ty| ty.kind() == DataKind::Component);
        let counted = components.map(|ty| (holders(ty).map(<[_]>::len).sum::<usize>(), ty));
        let (_, rarest) = counted.filter(|&(count, _)| count <= FEW).min_by_key(|&(count, _)| count)?;
        let mut slots = Vec::from_iter(holders(rarest).flatten().map(|entity| entity.index()));
        slots.sort_unstable();
        Some(slots)
    }
}

/// To serde, a `SessionId` such as `1s0` is one number.
fn session_number(text: &str) -> Option<i128> {
    let (slot, generation) = text.split_once('s')?;
    let session = SessionId::with_generation(slot.parse().ok()?, generation.parse().ok()?);
    serde_json::to_value(session).ok()?.as_u64().map(i128::from)
}

/// Takes a string in double quotes, or else as much as `end` says.
fn take_word(rest: &mut &str, end: fn(&str) -> usize) -> Result<String, Error> {
    let (word, len) = if rest.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let word = strings.next().and_then(Result::ok);
        (
            word.ok_or_else(|| Error::other(format!("the quotes of `{rest}` are not closed")))?,
            strings.byte_offset(),
        )
    } else {
        (rest[..end(rest)].into(), end(rest))
    };
    if len == 0 {
        return Err(Error::other("a name or a value is missing; a search looks like `Health < 30 !Pilot`"));
    }
    *rest = rest[len..].trim_start();
    Ok(word)
}

impl Test {
    fn holds(&self, entity: Entity, contents: Contents<'_>) -> Result<bool, Error> {
        let (path, comparison) = match self {
            Self::Is(wanted) => return Ok(entity == *wanted),
            Self::Has(path) => (path, None),
            Self::Compare(path, comparison) => (path, Some(comparison)),
        };
        let holds_for = |value| {
            let Some(comparison) = comparison else {
                return Ok(path.is_whole() || path.walk(value, &mut |_| {})?);
            };
            let mut holds = false;
            path.walk(value, &mut |token| holds |= comparison.holds(token)).map(|_| holds)
        };
        if path.ty.kind() == DataKind::Component {
            return contents.component(entity, path.ty).map_or(Ok(false), holds_for);
        }
        for target in contents.targets(path.ty, entity) {
            let is_named = path.is_whole()
                && comparison.is_some_and(|comparison| comparison.holds(Token::Entity(target)));
            if is_named || contents.edge(path.ty, entity, target).map_or(Ok(false), holds_for)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Comparison {
    fn take(rest: &mut &str) -> Result<Option<Self>, Error> {
        let Some(operator) = COMPARISONS.into_iter().find(|operator| rest.starts_with(operator)) else {
            return Ok(None);
        };
        *rest = rest[operator.len()..].trim_start_matches('=').trim_start();
        let text = take_word(rest, |text| text.find(char::is_whitespace).unwrap_or(text.len()))?;
        let (integer, float, entity) = (
            text.parse().ok().or_else(|| session_number(&text)),
            text.parse().ok(),
            parse_entity(&text).ok(),
        );
        let text = if operator == "~" { text.to_lowercase() } else { text };
        Ok(Some(Self { operator, text, integer, float, entity }))
    }

    fn holds(&self, token: Token<'_>) -> bool {
        let float = |number: f64| number.partial_cmp(&self.float?);
        let integer = |number: i128| {
            self.integer.map_or_else(|| float(number as f64), |other| Some(number.cmp(&other)))
        };
        let order = match token {
            Token::Unsigned(number) => i128::try_from(number).map_or_else(|_| float(number as f64), integer),
            Token::Signed(number) => integer(number),
            Token::F32(number) if number.is_nan() => return self.holds_for_text("NaN"),
            Token::F64(number) if number.is_nan() => return self.holds_for_text("NaN"),
            Token::F32(number) => self.float.and_then(|other| number.partial_cmp(&(other as f32))),
            Token::F64(number) => float(number),
            Token::Entity(entity) => self.entity.map(|other| entity.cmp(&other)),
            Token::Text(text) | Token::UnitVariant(text) | Token::Variant(text) => {
                return self.holds_for_text(text);
            }
            Token::Char(symbol) => return self.holds_for_text(symbol.encode_utf8(&mut [0; 4])),
            Token::Bool(value) => return self.holds_for_text(if value { "true" } else { "false" }),
            Token::None => return self.holds_for_text("None"),
            _ => None,
        };
        order.is_some_and(|order| self.accepts(order))
    }

    fn holds_for_text(&self, text: &str) -> bool {
        match self.operator {
            "~" => text.to_lowercase().contains(&self.text),
            "=" | "!=" => self.accepts(text.cmp(&self.text)),
            _ => false,
        }
    }

    fn accepts(&self, order: Ordering) -> bool {
        match self.operator {
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "!=" => order.is_ne(),
            _ => order.is_eq(),
        }
    }
}
