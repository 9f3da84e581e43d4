//! Whether query items write, as a type.

/// `Writes<true>` for items that can write, and `Writes<false>` for those that only read.
#[derive(Debug)]
pub struct Writes<const WRITES: bool>;

mod sealed {
    pub trait Sealed {}
    impl<const WRITES: bool> Sealed for super::Writes<WRITES> {}
}

/// Type-level operations on [`Writes`], with which a derived query picks its read-only item.
pub trait Mode: sealed::Sealed {
    /// Whether the items can write.
    const WRITES: bool;
    /// The mode of two items together, which writes if either of them does.
    type Or<M: Mode>: Mode;
    /// `R` for items that only read, and `W` for the others.
    type Pick<R, W>;

    /// Calls whichever of the two functions makes the type that `Pick` names.
    fn pick<R, W>(reads: impl FnOnce() -> R, writes: impl FnOnce() -> W) -> Self::Pick<R, W>;
}

impl Mode for Writes<false> {
    const WRITES: bool = false;
    type Or<M: Mode> = M;
    type Pick<R, W> = R;

    #[inline]
    fn pick<R, W>(reads: impl FnOnce() -> R, _: impl FnOnce() -> W) -> R {
        reads()
    }
}

impl Mode for Writes<true> {
    const WRITES: bool = true;
    type Or<M: Mode> = Self;
    type Pick<R, W> = W;

    #[inline]
    fn pick<R, W>(_: impl FnOnce() -> R, writes: impl FnOnce() -> W) -> W {
        writes()
    }
}

/// The mode of items that only read.
#[diagnostic::on_unimplemented(
    message = "this query has mutable items, but only read access",
    label = "needs `&mut` access",
    note = "use `query_mut` in place of `query`"
)]
pub trait ReadOnly {}

impl ReadOnly for Writes<false> {}
