//! Disjoint sets of ids.

use crate::{Id, IdVec};

/// A forest in which each id leads to the root that stands for its set.
pub struct UnionFind<I>(IdVec<I, I>);

impl<I: Id + Eq> UnionFind<I> {
    /// Each of so many ids starts in a set of its own.
    pub fn new(count: usize) -> Self {
        let mut parents = IdVec::default();
        parents.extend((0..count).map(I::new));
        Self(parents)
    }

    /// The id that stands for this one's set. Each search halves the path for the next.
    pub fn root(&mut self, mut id: I) -> I {
        while self.0[id] != id {
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    /// Makes one set of two. The root of the second stands for it.
    pub fn join(&mut self, first: I, second: I) {
        let root = self.root(first);
        self.0[root] = self.root(second);
    }
}
