//! A whole value on one line of bounded length.

use std::fmt::{self, Write};

use super::fingerprint::Fingerprint;
use super::leaves::{PIECE, each_leaf, is_long};
use crate::error::CodecError;
use crate::hash::sink::{AnyValue, Scalar, Tag};

/// A line takes no more leaves once it has this many bytes.
const LINE: usize = 1000;

/// Gives a text such as `1.5` or `{ .x = 1.5, .y = 2.0 }`.
pub(in crate::hash) fn summary(value: &dyn AnyValue) -> String {
    let (mut line, mut leaves, mut left_out, mut bare) = (String::new(), 0_usize, 0_usize, false);
    let walked = each_leaf(value, Some(summary), |path, leaf| {
        leaves += 1;
        bare = leaves == 1 && path.is_empty();
        if line.len() >= LINE {
            left_out += 1;
            return;
        }
        let comma = if leaves > 1 { ", " } else { "" };
        // Writing to a `String` cannot fail.
        let _ = write!(line, "{comma}{path} = {}", excerpt(leaf));
    });
    match walked {
        Err(_) => "present".into(),
        Ok(()) if leaves == 0 => "()".into(),
        Ok(()) if bare => line.split_off(" = ".len()),
        Ok(()) if left_out > 0 => format!("{{ {line}, and {left_out} more }}"),
        Ok(()) => format!("{{ {line} }}"),
    }
}

/// A text that is the same on every platform, and differs for different values: a lone scalar or variant as
/// it prints, and anything else as its digest. It is part of the format of the set-up.
pub(crate) fn fixed_text(value: &dyn AnyValue) -> Result<String, CodecError> {
    let (mut lone, mut leaves) = (None, 0_usize);
    each_leaf(value, None, |path, leaf| {
        leaves += 1;
        lone = (leaves == 1 && path.is_empty() && !is_long(leaf)).then(|| format!("{:?}", leaf.text));
    })?;
    lone.map_or_else(|| Ok(format!("#{:016x}", Fingerprint::of(value, &mut Vec::new())?.digest.0)), Ok)
}

/// The text of a leaf, or the start and the length of a long string.
fn excerpt(leaf: Scalar<'_>) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        if !is_long(leaf) {
            return leaf.text.fmt(f);
        }
        let start = &leaf.bytes[..PIECE];
        match start.utf8_chunks().next().filter(|_| leaf.tag == Tag::String) {
            Some(chunk) => write!(f, "{:?}", chunk.valid())?,
            None => write!(f, "{start:?}")?,
        }
        write!(f, ".. ({} bytes)", leaf.bytes.len())
    })
}
