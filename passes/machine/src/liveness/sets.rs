//! Sets of live temps that share their memory.
//!
//! Neighbouring blocks have nearly the same live temps, so a list for each would cost blocks times
//! live values. Here a set is a *persistent trie*: a shallow tree with a bitmap in each leaf. A
//! change copies only the path to one leaf, and a union skips every subtree that its two sets
//! share. So both cost what differs, however large the sets are.

use super::Tally;
use arrayvec::ArrayVec;

/// The children of an inner node, and the words of a leaf.
const FAN_OUT: usize = 8;
const LEAF_MEMBERS: u32 = FAN_OUT as u32 * u32::BITS;
/// Enough for 2^32 members.
const MOST_LEVELS: usize = 9;

/// A set, named by the root of its tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Set(u32);

impl Set {
    /// Node 0 is all zeros. So it is both an empty leaf and an inner node whose children are empty.
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The children of an inner node, or the bitmap of a leaf.
    words: [u32; FAN_OUT],
    /// The registers that all members below it take.
    tally: Tally,
}

/// The memory of all sets. Members are numbers from 0, and each has a weight.
#[derive(Default)]
pub struct Sets {
    nodes: Vec<Node>,
    weights: Vec<Tally>,
    /// The levels of inner nodes above the leaves.
    height: u32,
    /// Nodes before this one may be shared, and so must be copied to be changed.
    first_unshared: u32,
}

/// How many members a tree of this height has room for.
fn span(height: u32) -> u64 {
    u64::from(LEAF_MEMBERS) << (FAN_OUT.ilog2() * height)
}

/// The word of a node that leads to the member, or in a leaf holds its bit.
#[inline]
fn word_of(member: u32, height: u32) -> usize {
    (member >> (u32::BITS.ilog2() + FAN_OUT.ilog2() * height)) as usize % FAN_OUT
}

#[inline]
fn bit_of(member: u32) -> u32 {
    1 << (member % u32::BITS)
}

impl Sets {
    /// Forgets all sets, and takes the weights of the members that new ones can have.
    pub fn reset(&mut self, weights: impl Iterator<Item = Tally>) {
        self.weights.clear();
        self.weights.extend(weights);
        self.nodes.clear();
        self.nodes.push(Node::default());
        self.height = 0;
        while span(self.height) < self.weights.len() as u64 {
            self.height += 1;
        }
        self.freeze();
    }

    /// Makes every set so far immutable. Until then, a set that has just been made is changed in
    /// place.
    pub fn freeze(&mut self) {
        self.first_unshared = self.nodes.len() as u32;
    }

    /// The sum of the members' weights.
    #[inline]
    pub fn tally(&self, set: Set) -> Tally {
        self.nodes[set.0 as usize].tally
    }

    #[inline]
    pub fn contains(&self, set: Set, member: u32) -> bool {
        let mut node = set.0;
        for height in (1..=self.height).rev() {
            node = self.nodes[node as usize].words[word_of(member, height)];
        }
        self.nodes[node as usize].words[word_of(member, 0)] & bit_of(member) != 0
    }

    #[inline]
    pub fn with(&mut self, set: Set, member: u32) -> Set {
        if self.contains(set, member) {
            return set;
        }
        self.toggle(set, member, self.weights[member as usize])
    }

    #[inline]
    pub fn without(&mut self, set: Set, member: u32) -> Set {
        if !self.contains(set, member) {
            return set;
        }
        self.toggle(set, member, self.weights[member as usize].wrapping_neg())
    }

    /// Flips the member's bit, and adds `change` to each tally on the way to it.
    fn toggle(&mut self, set: Set, member: u32, change: Tally) -> Set {
        let root = self.unshared(set.0);
        let mut at = root as usize;
        for height in (1..=self.height).rev() {
            let word = word_of(member, height);
            let child = self.unshared(self.nodes[at].words[word]);
            self.nodes[at].words[word] = child;
            self.nodes[at].tally = self.nodes[at].tally.wrapping_add(change);
            at = child as usize;
        }
        self.nodes[at].words[word_of(member, 0)] ^= bit_of(member);
        self.nodes[at].tally = self.nodes[at].tally.wrapping_add(change);
        Set(root)
    }

    fn unshared(&mut self, node: u32) -> u32 {
        if node >= self.first_unshared {
            return node;
        }
        self.add(self.nodes[node as usize])
    }

    fn add(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// Both sets must be frozen.
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        Set(self.unite(a.0, b.0, self.height, 0))
    }

    /// Unites two subtrees whose members start at `first`. It recurses only as deep as the trie is.
    fn unite(&mut self, a: u32, b: u32, height: u32, first: u32) -> u32 {
        let left = self.nodes[a as usize];
        let right = self.nodes[b as usize];
        if a == b || right.tally == 0 {
            return a;
        }
        if left.tally == 0 {
            return b;
        }
        let mut united = left;
        for word in 0..FAN_OUT {
            if height == 0 {
                let added = right.words[word] & !left.words[word];
                let weights = &self.weights
                    [(first as usize + word * u32::BITS as usize).min(self.weights.len())..];
                united.tally += ones(added).map(|bit| weights[bit as usize]).sum::<Tally>();
                united.words[word] |= added;
            } else if left.words[word] != right.words[word] {
                let start = first + word as u32 * span(height - 1) as u32;
                let child = self.unite(left.words[word], right.words[word], height - 1, start);
                united.tally += self.tally(Set(child)) - self.tally(Set(left.words[word]));
                united.words[word] = child;
            }
        }
        // A union that weighs no more than one of its sets is that set, and keeps sharing with it.
        match united.tally {
            tally if tally == left.tally => a,
            tally if tally == right.tally => b,
            _ => self.add(united),
        }
    }

    /// Visits the members in ascending order.
    #[inline]
    pub fn for_each(&self, set: Set, mut visit: impl FnMut(u32)) {
        struct Subtree {
            node: u32,
            height: u32,
            first: u32,
        }
        let mut stack = ArrayVec::<Subtree, { MOST_LEVELS * FAN_OUT }>::new();
        stack.push(Subtree {
            node: set.0,
            height: self.height,
            first: 0,
        });
        while let Some(Subtree {
            node,
            height,
            first,
        }) = stack.pop()
        {
            let words = (0..).zip(self.nodes[node as usize].words);
            if height == 0 {
                for (word, bits) in words {
                    ones(bits).for_each(|bit| visit(first + word * u32::BITS + bit));
                }
                continue;
            }
            let lowest = stack.len();
            for (word, child) in words.filter(|&(_, child)| self.tally(Set(child)) != 0) {
                stack.push(Subtree {
                    node: child,
                    height: height - 1,
                    first: first + word * span(height - 1) as u32,
                });
            }
            stack[lowest..].reverse();
        }
    }
}

/// The positions of the bits that are set.
#[inline]
fn ones(mut bits: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn old_sets_keep_their_members_as_new_ones_are_made_from_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [1, 256, 257, 3000, 40_000] {
            let weight = |member: u32| Tally::from(member % 3 + 1);
            let mut sets = Sets::default();
            sets.reset((0..size).map(weight));
            let mut made = vec![(Set::EMPTY, BTreeSet::new())];
            for _ in 0..300 {
                let (a, in_a) = &made[random.usize(..made.len())];
                let (b, in_b) = &made[random.usize(..made.len())];
                let mut set = sets.union(*a, *b);
                let mut members: BTreeSet<u32> = in_a | in_b;
                for _ in 0..random.usize(..6) {
                    let member = random.u32(..size);
                    set = sets.with(set, member);
                    members.insert(member);
                }
                if let Some(&member) = members.iter().nth(random.usize(..8)) {
                    set = sets.without(set, member);
                    members.remove(&member);
                }
                sets.freeze();
                made.push((set, members));
            }
            for (set, members) in made {
                let mut listed = Vec::new();
                sets.for_each(set, |member| listed.push(member));
                assert!(listed.iter().eq(&members));
                assert_eq!(sets.tally(set), members.iter().copied().map(weight).sum());
                let probe = random.u32(..size);
                assert_eq!(sets.contains(set, probe), members.contains(&probe));
            }
        }
    }
}
