//! Random edits that leave a file well-formed CBOR but change its shape or its numbers. Byte
//! mutations seldom do, since a length and its items must change together.

use cbor4ii::core::Value;
use fastrand::Rng;

use crate::fuzzing::{join_records, split_records};

/// `bytes` with one edit somewhere inside, if they are CBOR.
pub fn cbor(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut value = cbor4ii::serde::from_slice(bytes).ok()?;
    let number = rng.usize(..size(&mut value));
    edit(nth(&mut value, number), rng)?;
    cbor4ii::serde::to_vec(Vec::new(), &value).ok()
}

/// An input of the tape target, with one record edited, or the list of them.
pub fn tape(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let (mut records, edited) = (split_records(bytes), &mut Vec::new());
    if rng.u8(..4) == 0 {
        edit_list(&mut records, rng)?;
    } else {
        let (_, old) = rng.choice(&mut records)?;
        *edited = payload(old, rng)?;
        *old = edited;
    }
    Some(join_records(records))
}

/// Edits bytes as CBOR if they may be that, or else as a list. The length around them is mended either way.
fn payload(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    if let Some(edited) = cbor(bytes, rng).filter(|edited| edited.len() > bytes.len() / 2 && rng.u8(..4) > 0)
    {
        return Some(edited);
    }
    let mut edited = bytes.to_vec();
    match rng.bool() {
        true => edit_list(&mut edited, rng)?,
        false => *rng.choice(&mut edited)? ^= 1 << rng.u8(..8),
    }
    Some(edited)
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Map(fields) => fields.iter_mut().map(|(_, field)| field).collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

/// How many values it holds, itself included.
fn size(value: &mut Value) -> usize {
    1 + children(value).into_iter().map(size).sum::<usize>()
}

/// One of those, counting depth first, so that a deep one is as likely to be picked as any.
fn nth(value: &mut Value, number: usize) -> &mut Value {
    let Some(mut number) = number.checked_sub(1) else { return value };
    for child in children(value) {
        match number.checked_sub(size(child)) {
            Some(rest) => number = rest,
            None => return nth(child, number),
        }
    }
    unreachable!("the number is below the size")
}

fn edit(value: &mut Value, rng: &mut Rng) -> Option<()> {
    match value {
        Value::Array(items) => edit_list(items, rng)?,
        Value::Bytes(inner) => *inner = payload(inner, rng)?,
        Value::Bool(flag) => *flag = !*flag,
        // The halves of a handle, and the edges of a count.
        Value::Integer(number) => {
            let steps = [1, -1, 2, -2, 1 << 32, -1 << 32, 1 << 47, -*number, i128::from(u64::MAX) - *number];
            *number += rng.choice(steps)?;
        }
        _ => return None,
    }
    Some(())
}

fn edit_list<T: Clone>(items: &mut Vec<T>, rng: &mut Rng) -> Option<()> {
    let (from, to) = (rng.choice(0..items.len())?, rng.usize(..items.len()));
    match rng.u8(..5) {
        0 => drop(items.remove(from)),
        1 => items.insert(to, items[from].clone()),
        2 => items[to] = items[from].clone(),
        3 => items.swap(from, to),
        _ => items.truncate(from),
    }
    Some(())
}
