//! The dominator tree of a graph whose blocks are numbered so that only back edges lead to lower
//! numbers.
//!
//! A block *dominates* another if every path from the entry to the other passes through it. In such
//! a numbering, a block's immediate dominator is the nearest common ancestor of its earlier
//! predecessors, so the tree can grow block by block (Cooper, Harvey and Kennedy, 2001). Each node
//! has a second link, to a far ancestor, which makes every query logarithmic (Myers, "An
//! applicative random-access stack", 1983).

use crate::{Id, IdVec};

#[derive(Clone, Copy)]
struct Node<B> {
    parent: B,
    far: B,
    depth: u32,
    /// The last block that this one was found to dominate. Uses of a value come in runs, so this
    /// answers most queries.
    dominated: B,
}

/// A dominator tree over blocks with ids of type `B`. Block 0 is the entry.
pub struct Dominance<B>(IdVec<B, Node<B>>);

impl<B> Default for Dominance<B> {
    fn default() -> Self {
        Self(IdVec::default())
    }
}

impl<B: Id + Ord> Dominance<B> {
    /// The tree of a whole graph. A block that nothing earlier leads to hangs below the entry.
    pub fn of<'a>(blocks: usize, preds: impl Fn(B) -> &'a [B]) -> Self
    where
        B: 'a,
    {
        let mut tree = Self::default();
        tree.reset();
        for block in (1..blocks).map(B::new) {
            let earlier = preds(block).iter().copied().filter(|&pred| pred < block);
            let parent = earlier.reduce(|a, b| tree.common(a, b));
            tree.add(parent.unwrap_or(B::new(0)));
        }
        tree
    }

    /// Leaves only the entry block.
    pub fn reset(&mut self) {
        let entry = B::new(0);
        self.0.refill(
            1,
            Node {
                parent: entry,
                far: entry,
                depth: 0,
                dominated: entry,
            },
        );
    }

    /// Adds the next block, under its immediate dominator.
    pub fn add(&mut self, parent: B) {
        let above = self.0[parent];
        let higher = self.0[above.far];
        // Two jumps of equal length join into one.
        let is_even = above.depth - higher.depth == higher.depth - self.0[higher.far].depth;
        let far = if is_even { higher.far } else { parent };
        self.0.push(Node {
            parent,
            far,
            depth: above.depth + 1,
            dominated: self.0.next_id(),
        });
    }

    /// Whether every path to `block` passes through `dominator`. A block dominates itself.
    #[inline]
    pub fn holds(&mut self, dominator: B, block: B) -> bool {
        if dominator.index() == 0 || self.0[dominator].dominated == block {
            return true;
        }
        let holds = self.ancestor(block, self.0[dominator].depth) == dominator;
        if holds {
            self.0[dominator].dominated = block;
        }
        holds
    }

    /// The nearest block that dominates both.
    pub fn common(&self, a: B, b: B) -> B {
        let depth = self.0[a].depth.min(self.0[b].depth);
        let mut a = self.ancestor(a, depth);
        let mut b = self.ancestor(b, depth);
        while a != b {
            let [left, right] = [self.0[a], self.0[b]];
            (a, b) = if left.far == right.far {
                (left.parent, right.parent)
            } else {
                (left.far, right.far)
            };
        }
        a
    }

    /// Each block's place in a walk of the tree in which the blocks that it dominates follow it
    /// directly.
    pub fn preorder(&self) -> IdVec<B, u32> {
        let mut sizes = IdVec::filled(self.0.len(), 1);
        for block in self.0.ids().skip(1).rev() {
            sizes[self.0[block].parent] += sizes[block];
        }
        let mut places = IdVec::filled(self.0.len(), 0);
        let mut next_free: IdVec<B, u32> = IdVec::filled(self.0.len(), 1);
        for block in self.0.ids().skip(1) {
            let parent = self.0[block].parent;
            places[block] = next_free[parent];
            next_free[parent] += sizes[block];
            next_free[block] = places[block] + 1;
        }
        places
    }

    fn ancestor(&self, mut block: B, depth: u32) -> B {
        while self.0[block].depth > depth {
            let node = self.0[block];
            block = if self.0[node.far].depth >= depth {
                node.far
            } else {
                node.parent
            };
        }
        block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    crate::id!(BlockId, "b");

    #[test]
    fn far_links_agree_with_walking_up() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut tree = Dominance::default();
        tree.reset();
        let parents: Vec<u32> = (0..200u32)
            .map(|block| block.saturating_sub(random.u32(1..4)))
            .collect();
        parents[1..]
            .iter()
            .for_each(|&parent| tree.add(BlockId(parent)));
        let path = |block| {
            std::iter::successors(Some(block), |&at: &u32| {
                (at != 0).then(|| parents[at as usize])
            })
        };
        let preorder = tree.preorder();
        for _ in 0..2000 {
            let (a, b) = (random.u32(..200), random.u32(..200));
            let common = path(a)
                .find(|&above| path(b).any(|other| other == above))
                .unwrap();
            assert_eq!(tree.common(BlockId(a), BlockId(b)), BlockId(common));
            assert_eq!(tree.holds(BlockId(a), BlockId(b)), common == a);
            assert!(preorder[BlockId(common)] <= preorder[BlockId(a)]);
        }
    }
}
