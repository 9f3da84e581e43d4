//! When each value of a tracked component was added and changed, stored in runs of equal rows.

use serde::{Deserialize, Serialize};

use crate::codec::cbor::ByteString;
use crate::codec::{Cursor, Put};

/// Each run is its length, and then the two ticks, on the scale of `System::seen`.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ticks<'a>(#[serde(borrow)] ByteString<'a>);

impl Ticks<'_> {
    pub(crate) fn of(rows: impl Iterator<Item = (u32, u32)>) -> Self {
        let (mut rows, mut bytes) = (rows.peekable(), Vec::new());
        while let Some(ticks @ (added, changed)) = rows.next() {
            let len = 1 + std::iter::from_fn(|| rows.next_if_eq(&ticks)).count();
            [len as u64, added.into(), changed.into()]
                .into_iter()
                .for_each(|number| bytes.put_number(number));
        }
        bytes.shrink_to_fit();
        Self(ByteString(bytes.into()))
    }

    /// The length and the ticks of each run. A run that is malformed is none, and is the last.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Option<[u64; 3]>> {
        let mut cursor = Cursor(&self.0.0);
        std::iter::from_fn(move || {
            let mut rest =
                Some(std::mem::replace(&mut cursor, Cursor(&[]))).filter(|rest| !rest.0.is_empty())?;
            let mut run = || Some([rest.number().ok()?, rest.number().ok()?, rest.number().ok()?]);
            Some(run().inspect(|_| cursor = rest))
        })
    }
}
