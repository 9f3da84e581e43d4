//! Sharing a query's rows between threads.
//!
//! How the rows are shared depends on timing, so nothing that is computed may depend on it.

use std::time::{Duration, Instant};

use super::data::QueryData;
use super::fetch::QueryFilter;
use super::raw_iter::{RawIter, Writing};
use super::view::Query;
use crate::pool;

/// How many rows make one group of [`Query::par_fold`]. Changing it changes sums of floats, and so
/// would break the saves and tapes that users have stored.
const GROUP: usize = 256;

/// The work is cut into several pieces for each thread, so that one that finishes early finds more to do.
const PIECES_PER_THREAD: usize = 8;

type Piece<'q, D, F> = RawIter<'q, D, F, Writing>;

/// Passes ever larger pieces to `here` on the calling thread, and times them. Once the remaining rows
/// would clearly repay waking the pool, it cuts them into pieces and returns those in order. The
/// length of each piece but the last is a multiple of `unit`.
fn begin<'q, D: QueryData, F: QueryFilter>(
    mut rest: Piece<'q, D, F>,
    unit: usize,
    here: &mut dyn FnMut(Piece<'q, D, F>),
) -> Vec<Piece<'q, D, F>> {
    if !rest.may_share() {
        here(rest);
        return Vec::new();
    }
    let mut left = rest.candidates();
    let (mut size, mut done) = (unit, 0);
    let start = Instant::now();
    let (mut spent, mut last_pace) = (Duration::ZERO, 0.0);
    while left > 0 {
        let (piece, taken) = rest.split_off(size);
        here(piece);
        (left, done) = (left - taken, done + taken);
        let took = start.elapsed() - spent;
        spent += took;
        // Two pieces in a row must be slow, since one may only have met a cold cache or a pause.
        let pace = took.as_secs_f64() / taken as f64;
        let forecast = pace.min(last_pace) * left as f64;
        if spent * 8 > pool::WORTH_SHARING && forecast > 2.0 * pool::WORTH_SHARING.as_secs_f64() {
            let threads = pool::threads();
            if threads > 1 {
                let size = left.div_ceil(threads * PIECES_PER_THREAD).next_multiple_of(unit);
                return (0..left.div_ceil(size)).map(|_| rest.split_off(size).0).collect();
            }
        }
        last_pace = pace;
        size = if done == unit { unit } else { done.saturating_mul(2) };
    }
    Vec::new()
}

/// Runs the pieces on the pool, and returns their results in order.
fn finish<P: Send, R: Send>(pieces: Vec<P>, task: impl Fn(P) -> R + Sync) -> impl Iterator<Item = R> {
    let mut jobs: Vec<_> = pieces.into_iter().map(|piece| (Some(piece), None)).collect();
    if !jobs.is_empty() {
        pool::for_each(&mut jobs, |_, (piece, result)| *result = piece.take().map(&task));
    }
    jobs.into_iter().filter_map(|(_, result)| result)
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Calls `f` with each item, on the current rayon pool.
    ///
    /// It starts on the calling thread and times itself, so small work never leaves that thread.
    /// To queue commands from `f`, use [`par_for_each_with`](Self::par_for_each_with).
    pub fn par_for_each<'q>(&'q mut self, f: impl Fn(D::Item<'q>) + Sync) {
        self.par_with_state(&(), || (), |item, ()| f(item)).for_each(drop);
    }

    /// Calls `f` with each item and a state: `first` for the rows that run on the calling thread,
    /// which come first, and a new one for each later piece. Returns the new states in query order.
    pub(crate) fn par_with_state<'q, S: Send>(
        &'q mut self,
        first: &S,
        new: impl Fn() -> S + Sync,
        f: impl Fn(D::Item<'q>, &S) + Sync,
    ) -> impl Iterator<Item = S> {
        let run =
            move |piece: Piece<'q, D, F>, state: &S| piece.fold_wide((), &mut |(), item| f(item, state));
        // Both callers go through `dyn`, so that the loop is compiled only once and `f` is inlined into it.
        let pieces = begin(self.raw_iter_mut(), 1, &mut |piece| (&run as &dyn Fn(_, &S))(piece, first));
        finish(pieces, move |piece| {
            let state = new();
            (&run as &dyn Fn(_, &S))(piece, &state);
            state
        })
    }

    /// Folds the items on the current rayon pool, with the same result at any thread count.
    ///
    /// The rows are cut into groups of 256, in query order and before any row filter. Each group
    /// that has an item is folded from a clone of `init`, and the groups are combined from first to
    /// last. So even a sum of floats is reproducible. With no items, the result is `init`.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Mass(f32);
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000).map(|_| Mass(0.5)));
    /// let total = world.query::<&Mass>().par_fold(0.0, |sum, mass| sum + mass.0, |a, b| a + b);
    /// assert_eq!(total, 500.0);
    /// ```
    pub fn par_fold<'q, A: Clone + Send + Sync>(
        &'q mut self,
        init: A,
        fold: impl Fn(A, D::Item<'q>) -> A + Sync,
        mut combine: impl FnMut(A, A) -> A,
    ) -> A {
        let fold_groups = |mut piece: Piece<'q, D, F>, folded: &mut dyn FnMut(A)| {
            while let (group, 1..) = piece.split_off(GROUP) {
                let (acc, any) =
                    group.fold_wide((init.clone(), false), &mut |(acc, _), item| (fold(acc, item), true));
                if any {
                    folded(acc);
                }
            }
        };
        let mut total = None;
        let mut add = |acc| {
            total = Some(match total.take() {
                Some(total) => combine(total, acc),
                None => acc,
            });
        };
        let pieces = begin(self.raw_iter_mut(), GROUP, &mut |piece| fold_groups(piece, &mut add));
        let groups = finish(pieces, |piece| {
            let mut groups = Vec::new();
            fold_groups(piece, &mut |acc| groups.push(acc));
            groups
        });
        groups.flatten().for_each(add);
        total.unwrap_or(init)
    }
}
