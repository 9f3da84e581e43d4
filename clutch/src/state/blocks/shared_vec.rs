//! A vector with gaps, whose clones share whatever neither has changed.

use triomphe::{Arc, UniqueArc};

use super::shelf::Shelf;
use crate::store::prefetch;

const FAN_OUT_BITS: u32 = 4;
const FAN_OUT: usize = 1 << FAN_OUT_BITS;

pub(super) type Branch<T> = [Subtree<T>; FAN_OUT];

pub(super) enum Subtree<T> {
    /// `None` also stands for an empty subtree of any height.
    Leaf(Option<Arc<T>>),
    Branch(Arc<Branch<T>>),
}

/// Where a [`SharedVec`] gets its memory, and leaves what it no longer needs.
pub(super) trait Spares<T> {
    fn branches(&mut self) -> &mut Shelf<Branch<T>>;
    fn shelve(&mut self, item: UniqueArc<T>);

    /// Gives up one share of an item, and shelves the item if that was the last.
    #[inline]
    fn release(&mut self, item: Option<Arc<T>>) {
        if let Some(Ok(item)) = item.map(Arc::try_unique) {
            self.shelve(item);
        }
    }
}

/// What an update does with the items that it visits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Edit,
    /// It has no use for the old item, so its place may be empty. That saves counting a share of it.
    Replace,
}

/// A tree in which the digits of an index, in base `FAN_OUT`, are the way to its item.
pub(super) struct SharedVec<T> {
    root: Subtree<T>,
    /// How many branches lie between the root and an item.
    height: u32,
}

impl<T> SharedVec<T> {
    pub(super) const EMPTY: Self = Self { root: Subtree::EMPTY, height: 0 };

    #[inline]
    pub(super) fn get(&self, index: usize) -> Option<&Arc<T>> {
        self.leaves(index).get(index % FAN_OUT)?.item()
    }

    /// The lowest branch on the way to an index.
    #[inline]
    fn leaves(&self, index: usize) -> &[Subtree<T>] {
        let (mut level, mut shift) = (std::slice::from_ref(&self.root), self.height * FAN_OUT_BITS);
        let mut at = index >> shift;
        while shift > 0 {
            let Some(Subtree::Branch(branch)) = level.get(at) else { return &[] };
            shift -= FAN_OUT_BITS;
            (level, at) = (&branch[..], (index >> shift) % FAN_OUT);
        }
        if at < FAN_OUT { level } else { &[] }
    }

    /// Gives the items as [`get`](Self::get) does, and is quicker if each index is near the last.
    #[inline]
    pub(super) fn cursor<'a>(&'a self) -> impl FnMut(usize) -> Option<&'a Arc<T>> {
        let mut current = (usize::MAX, &[][..]);
        move |index| {
            if current.0 != index / FAN_OUT {
                current = (index / FAN_OUT, self.leaves(index));
                self.leaves(index + FAN_OUT).iter().for_each(Subtree::prefetch);
            }
            current.1.get(index % FAN_OUT)?.item()
        }
    }

    /// Lends `visit` the place of each wanted index below `end`, in rising order. `next(from)` is the
    /// first wanted index from `from` on. Branches on the way that are shared are copied first.
    #[inline]
    pub(super) fn update<'a, S: Spares<T>>(
        &'a mut self,
        purpose: Purpose,
        end: usize,
        next: impl Fn(usize) -> usize,
        spares: &mut S,
        visit: impl FnMut(usize, &'a mut Option<Arc<T>>, &mut S),
    ) {
        let index = next(0);
        if index >= end {
            return;
        }
        while (end - 1) >> (self.height * FAN_OUT_BITS) != 0 {
            let mut branch = new_branch(spares);
            branch[0] = self.root.take();
            (self.root, self.height) = (Subtree::Branch(branch.shareable()), self.height + 1);
        }
        Update { purpose, index, end, next, visit, spares }.descend(&mut self.root, 0, self.height);
    }

    /// Empties the vector, and shelves what no clone shares.
    #[inline]
    pub(super) fn recycle(&mut self, spares: &mut impl Spares<T>) {
        self.height = 0;
        self.root.recycle(spares);
    }
}

struct Update<'s, N, V, S> {
    purpose: Purpose,
    /// The next wanted index.
    index: usize,
    end: usize,
    next: N,
    visit: V,
    spares: &'s mut S,
}

impl<N: Fn(usize) -> usize, V, S> Update<'_, N, V, S> {
    /// Visits the wanted indices of a subtree whose indices begin at `first`.
    fn descend<'a, T>(&mut self, subtree: &'a mut Subtree<T>, first: usize, height: u32)
    where
        S: Spares<T>,
        V: FnMut(usize, &'a mut Option<Arc<T>>, &mut S),
    {
        let Some(height) = height.checked_sub(1) else { return self.visit(subtree, first) };
        let width = 1 << (height * FAN_OUT_BITS);
        let (branch, shared) = subtree.own_branch(self.spares);
        if shared.is_none() {
            branch.iter().for_each(Subtree::prefetch);
        }
        for (at, child) in branch.iter_mut().enumerate() {
            let wanted = self.index < self.end.min(first + (at + 1) * width);
            let replaced = wanted && height == 0 && self.purpose == Purpose::Replace;
            if let Some(shared) = shared.as_ref().filter(|_| !replaced) {
                *child = shared[at].clone();
            }
            if wanted && height == 0 {
                self.visit(child, first + at);
            } else if wanted {
                self.descend(child, first + at * width, height);
            }
        }
    }

    #[inline(always)]
    fn visit<'a, T>(&mut self, leaf: &'a mut Subtree<T>, index: usize)
    where
        V: FnMut(usize, &'a mut Option<Arc<T>>, &mut S),
    {
        let Subtree::Leaf(item) = leaf else { unreachable!("the lowest level holds only leaves") };
        (self.visit)(index, item, self.spares);
        self.index = (self.next)(index + 1);
    }
}

impl<T> Subtree<T> {
    const EMPTY: Self = Self::Leaf(None);

    #[inline]
    fn item(&self) -> Option<&Arc<T>> {
        if let Self::Leaf(item) = self { item.as_ref() } else { None }
    }

    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::EMPTY)
    }

    /// An old snapshot has left the caches, and asking for a branch's children together hides the waits.
    #[inline]
    fn prefetch(&self) {
        match self {
            Self::Leaf(Some(item)) => prefetch(item.heap_ptr()),
            Self::Branch(branch) => prefetch(branch.heap_ptr()),
            Self::Leaf(None) => {}
        }
    }

    /// Makes this a branch that no clone shares. If it was a shared one, it is now empty, and the caller
    /// fills it from the second result.
    fn own_branch(&mut self, spares: &mut impl Spares<T>) -> (&mut Branch<T>, Option<Arc<Branch<T>>>) {
        let mut shared = None;
        if !matches!(self, Self::Branch(branch) if branch.is_unique())
            && let Self::Branch(old) = std::mem::replace(self, Self::Branch(new_branch(spares).shareable()))
        {
            shared = Some(old);
        }
        let Self::Branch(branch) = self else { unreachable!("it has just been made one") };
        (Arc::get_mut(branch).expect("no clone shares it"), shared)
    }

    fn recycle(&mut self, spares: &mut impl Spares<T>) {
        match self.take() {
            Self::Leaf(item) => spares.release(item),
            Self::Branch(branch) => {
                let Ok(mut branch) = Arc::try_unique(branch) else { return };
                branch.iter().for_each(Self::prefetch);
                // Backwards, so that the shelves give the items out again in rising order.
                branch.iter_mut().rev().for_each(|child| child.recycle(spares));
                spares.branches().put(branch);
            }
        }
    }
}

fn new_branch<T>(spares: &mut impl Spares<T>) -> UniqueArc<Branch<T>> {
    spares.branches().take().unwrap_or_else(|| UniqueArc::new([const { Subtree::EMPTY }; FAN_OUT]))
}

impl<T> Clone for Subtree<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Leaf(item) => Self::Leaf(item.clone()),
            Self::Branch(branch) => Self::Branch(branch.clone()),
        }
    }
}

impl<T> Clone for SharedVec<T> {
    fn clone(&self) -> Self {
        Self { root: self.root.clone(), height: self.height }
    }
}

impl<T> Default for SharedVec<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}
