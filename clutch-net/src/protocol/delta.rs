//! The bytes of a value, given as their difference from those that the receiver has.

use smallvec::SmallVec;

use super::bytes::{put_number, put_sized, take};
use crate::close_reason::{CloseReason, violation};

/// Up to this length, a mask is never much longer than edits would be.
const SHORT: usize = 48;
/// After a difference, so many equal bytes are taken to mean that the two values are in step again.
const ANCHOR: usize = 6;

/// The bytes of a value. Most need no allocation.
pub(crate) type ValueBytes = SmallVec<[u8; 16]>;

/// How a value's new bytes are given. The numbers are part of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delta {
    /// The value is gone, and nothing follows.
    Removed = 0,
    Whole = 1,
    /// The length is the same. For each eight bytes, a mask of those that differ, and then those.
    Masked = 2,
    /// Runs to keep, to insert and to skip.
    Edited = 3,
}

impl Delta {
    pub(crate) const BITS: u32 = 2;

    /// The one in the low bits of a number.
    pub(crate) fn in_bits(number: u64) -> Self {
        [Self::Removed, Self::Whole, Self::Masked, Self::Edited][number as usize % (1 << Self::BITS)]
    }

    /// Appends `new` in a short way, and says in which.
    #[inline]
    pub(crate) fn write(old: Option<&[u8]>, new: &[u8], out: &mut Vec<u8>) -> Self {
        match old {
            Some(old) if old.len() == new.len() && new.len() <= SHORT => write_masked(old, new, out),
            Some(old) => write_long(old, new, out),
            None => write_whole(new, out),
        }
    }

    /// Reads what [`write`](Self::write) has appended, and gives the new bytes. They are never longer than the old
    /// and the delta together.
    pub(crate) fn read(
        self,
        old: Option<&[u8]>,
        bytes: &mut &[u8],
    ) -> Result<Option<ValueBytes>, CloseReason> {
        let old = || old.ok_or_else(|| violation("a value is changed that was never sent"));
        Ok(Some(match self {
            Self::Removed => return old().map(|_| None),
            Self::Whole => ValueBytes::from_slice(take(bytes)?),
            Self::Masked => read_masked(old()?, bytes).ok_or_else(misfit)?,
            Self::Edited => read_edited(old()?, bytes)?.into(),
        }))
    }
}

fn misfit() -> CloseReason {
    violation("a delta does not fit its value")
}

fn write_whole(new: &[u8], out: &mut Vec<u8>) -> Delta {
    put_sized(out, new);
    Delta::Whole
}

fn write_long(old: &[u8], new: &[u8], out: &mut Vec<u8>) -> Delta {
    let start = out.len();
    write_edited(old, new, out);
    let edited = out.len() - start;
    let differing = || old.iter().zip(new).filter(|(old, new)| old != new).count();
    let masks = new.len().div_ceil(8);
    if old.len() == new.len() && edited > masks && edited.min(new.len()) > masks + differing() {
        out.truncate(start);
        write_masked(old, new, out)
    } else if edited > new.len() {
        out.truncate(start);
        write_whole(new, out)
    } else {
        Delta::Edited
    }
}

#[inline]
fn write_masked(old: &[u8], new: &[u8], out: &mut Vec<u8>) -> Delta {
    for (old, new) in old.chunks(8).zip(new.chunks(8)) {
        // Which bytes differ cannot be predicted, so each is written, and kept only if it does.
        let start = out.len();
        out.extend_from_slice(&[0; 9]);
        let (group, mut mask, mut len) = (&mut out[start..], 0, 1);
        for (bit, (&old, &new)) in old.iter().zip(new).enumerate() {
            group[len] = new;
            mask |= u8::from(old != new) << bit;
            len += usize::from(old != new);
        }
        group[0] = mask;
        out.truncate(start + len);
    }
    Delta::Masked
}

fn read_masked(old: &[u8], bytes: &mut &[u8]) -> Option<ValueBytes> {
    let mut new = ValueBytes::from_slice(old);
    for group in new.chunks_mut(8) {
        let mut mask = *bytes.split_off_first()?;
        while mask != 0 {
            *group.get_mut(mask.trailing_zeros() as usize)? = *bytes.split_off_first()?;
            mask &= mask - 1;
        }
    }
    Some(new)
}

fn write_edited(mut old: &[u8], mut new: &[u8], out: &mut Vec<u8>) {
    loop {
        let kept = common_prefix(old, new);
        (old, new) = (&old[kept..], &new[kept..]);
        if old.is_empty() && new.is_empty() {
            return put_number(out, 0);
        }
        let (skipped, inserted) = next_anchor(old, new);
        put_number(out, kept as u64 + 1);
        put_sized(out, &new[..inserted]);
        put_number(out, skipped as u64);
        (old, new) = (&old[skipped..], &new[inserted..]);
    }
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0);
    let whole = 16 * chunks.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

/// Where two values that begin differently agree again. It tries only the shifts that edits usually cause: none,
/// that of all the growth lying here, and that of a number that has become longer or shorter.
fn next_anchor(old: &[u8], new: &[u8]) -> (usize, usize) {
    fn anchor(bytes: &[u8], at: usize) -> Option<&[u8]> {
        bytes.get(at..).map(|rest| &rest[..rest.len().min(ANCHOR)])
    }

    let shifts = [0, old.len().wrapping_sub(new.len()).cast_signed(), 1, -1, 2, -2];
    let found = (0..new.len()).find_map(|at| {
        let mut starts = shifts.into_iter().filter_map(|shift| at.checked_add_signed(shift));
        starts.find(|&start| anchor(old, start) == anchor(new, at)).map(|start| (start, at))
    });
    found.unwrap_or((old.len(), new.len()))
}

fn read_edited(mut old: &[u8], bytes: &mut &[u8]) -> Result<Vec<u8>, CloseReason> {
    let mut new = Vec::with_capacity(old.len());
    while let Some(kept) = take::<usize>(bytes)?.checked_sub(1) {
        new.extend_from_slice(old.split_off(..kept).ok_or_else(misfit)?);
        new.extend_from_slice(take(bytes)?);
        old.split_off(..take::<usize>(bytes)?).ok_or_else(misfit)?;
    }
    new.extend_from_slice(old);
    Ok(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the length of the delta.
    fn round_trip(old: &[u8], new: &[u8]) -> usize {
        let mut out = Vec::new();
        let delta = Delta::write(Some(old), new, &mut out);
        let mut rest = &out[..];
        assert_eq!(delta.read(Some(old), &mut rest).unwrap().unwrap()[..], *new, "from {old:?}");
        assert!(rest.is_empty());
        out.len()
    }

    #[test]
    fn any_edits_come_back_and_cost_little_more_than_the_value() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let alphabet = rng.u8(1..);
            let old = Vec::from_iter((0..rng.usize(..150)).map(|_| rng.u8(..alphabet)));
            let mut new = old.clone();
            for _ in 0..rng.usize(..8) {
                let start = rng.usize(..=new.len());
                let end = new.len().min(start + rng.usize(..4));
                new.splice(start..end, Vec::from_iter((0..rng.usize(..4)).map(|_| rng.u8(..))));
            }
            assert!(round_trip(&old, &new) <= new.len() + 6, "seed {seed}");
        }
    }

    #[test]
    fn the_usual_edits_of_a_long_list_cost_a_few_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let old = Vec::from_iter((0..10_000).map(|_| rng.u8(..)));
        let edits: [fn(&mut Vec<u8>); 4] = [
            |list| list[7000] ^= 1,
            |list| list.extend([1, 2, 3, 4, 5, 6, 7, 8]),
            |list| drop(list.drain(3000..3040)),
            |list| [100, 9000].into_iter().for_each(|at| list.insert(at, 0x80)),
        ];
        for edit in edits {
            let mut new = old.clone();
            // This stands for the list's length, which comes first.
            new[0] ^= 1;
            edit(&mut new);
            assert!(round_trip(&old, &new) < 20);
        }
    }
}
