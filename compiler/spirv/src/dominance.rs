//! The dominator tree of the output, grown block by block.
//!
//! It exists to refuse a module that uses a value where it may not have been computed. Each node has a second,
//! skew-binary link to a far ancestor, which makes every query logarithmic.

use shc_base::IdVec;
use shc_nir::BlockId;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: BlockId,
    far: BlockId,
    depth: u32,
    /// The last block that this one was found to dominate.
    dominated: BlockId,
}

#[derive(Default)]
pub struct Dominance(IdVec<BlockId, Node>);

impl Dominance {
    /// Leaves only the entry block.
    pub fn reset(&mut self) {
        self.0.refill(1, Node::default());
    }

    /// Adds the next block, under its immediate dominator.
    pub fn add(&mut self, parent: BlockId) {
        let above = self.0[parent];
        let higher = self.0[above.far];
        let is_even = above.depth - higher.depth == higher.depth - self.0[higher.far].depth;
        let far = if is_even { higher.far } else { parent };
        self.0.push(Node { parent, far, depth: above.depth + 1, dominated: self.0.next_id() });
    }

    #[inline]
    pub fn holds(&mut self, dominator: BlockId, block: BlockId) -> bool {
        if dominator == BlockId(0) || self.0[dominator].dominated == block {
            return true;
        }
        let holds = self.ancestor(block, self.0[dominator].depth) == dominator;
        if holds {
            self.0[dominator].dominated = block;
        }
        holds
    }

    /// The nearest block that dominates both.
    pub fn common(&self, a: BlockId, b: BlockId) -> BlockId {
        let (mut a, mut b) = (self.ancestor(a, self.0[b].depth), self.ancestor(b, self.0[a].depth));
        while a != b {
            let (x, y) = (self.0[a], self.0[b]);
            (a, b) = if x.far == y.far { (x.parent, y.parent) } else { (x.far, y.far) };
        }
        a
    }

    fn ancestor(&self, mut block: BlockId, depth: u32) -> BlockId {
        while self.0[block].depth > depth {
            let node = self.0[block];
            block = if self.0[node.far].depth >= depth { node.far } else { node.parent };
        }
        block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_links_agree_with_walking_up() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut tree = Dominance::default();
        tree.reset();
        let parents: Vec<u32> = (0..200u32).map(|block| block.saturating_sub(random.u32(1..4))).collect();
        parents[1..].iter().for_each(|&parent| tree.add(BlockId(parent)));
        let path = |block| std::iter::successors(Some(block), |&at: &u32| (at != 0).then(|| parents[at as usize]));
        for _ in 0..2000 {
            let (a, b) = (random.u32(..200), random.u32(..200));
            let common = path(a).find(|&above| path(b).any(|other| other == above)).unwrap();
            assert_eq!(tree.common(BlockId(a), BlockId(b)), BlockId(common));
            assert_eq!(tree.holds(BlockId(a), BlockId(b)), common == a);
        }
    }
}
