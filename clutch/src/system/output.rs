//! What a system may return.

use crate::error::BoxedError;

/// What a system returned: whether the systems that it guards should run, or its error.
pub(crate) type Outcome = Result<bool, BoxedError>;

/// An [`Outcome`] in a form that fits two registers.
#[derive(Debug, Default)]
pub struct Returned {
    passed: bool,
    error: Option<Box<BoxedError>>,
}

impl Returned {
    #[inline]
    pub(super) fn outcome(self) -> Outcome {
        self.error.map_or(Ok(self.passed), |error| Err(*error))
    }
}

/// Marks a system that returns nothing or a `Result`.
#[derive(Debug)]
pub struct Action;

/// Marks a system that returns `bool`.
#[derive(Debug)]
pub struct Predicate;

mod sealed {
    pub trait Sealed {}
    impl Sealed for () {}
    impl Sealed for bool {}
    impl<T, E> Sealed for Result<T, E> {}
}

/// What a system may return.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()`, a `Result<(), E>` whose error converts into `Box<dyn Error + Send + Sync>`, or `bool` for a condition"
)]
#[allow(missing_docs)]
pub trait Output: sealed::Sealed {
    /// `Action` or `Predicate`, which decides where the system can be scheduled.
    type Marker;
    const CONDITION: bool = false;
    const FALLIBLE: bool = false;

    fn outcome(self) -> Returned;
}

impl Output for () {
    type Marker = Action;

    #[inline]
    fn outcome(self) -> Returned {
        true.outcome()
    }
}

impl Output for bool {
    type Marker = Predicate;
    const CONDITION: bool = true;

    #[inline]
    fn outcome(self) -> Returned {
        Returned { passed: self, error: None }
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<BoxedError>> Output for Result<(), E> {
    type Marker = Action;
    const FALLIBLE: bool = true;

    #[inline]
    fn outcome(self) -> Returned {
        Returned { passed: true, error: self.err().map(|error| Box::new(error.into())) }
    }
}
