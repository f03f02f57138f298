//! The edges that the control-flow tree implies.

use crate::{BlockId, ConstructKind, Function, Jump, Marker};
use arrayvec::ArrayVec;
use shc_support::Id;

impl Function {
    /// Where control goes from a block: for an if, the then arm and the else arm.
    pub fn successors(&self, id: BlockId) -> ArrayVec<BlockId, 2> {
        let block = &self.blocks[id];
        let next = BlockId(id.0 + 1);
        let one = |target| ArrayVec::from_iter([target]);
        match (block.jump, block.next) {
            _ if !block.reachable => ArrayVec::new(),
            (Some(Jump::Break(construct)), _) | (None, Marker::Else(construct)) => {
                one(self.constructs[construct].after)
            }
            (Some(Jump::Continue(construct)), _) => one(self.constructs[construct].first),
            (None, Marker::Open(construct)) => match self.constructs[construct].kind {
                ConstructKind::If { first_else, .. } => ArrayVec::from([next, first_else]),
                ConstructKind::Loop | ConstructKind::Scope => one(next),
            },
            (None, Marker::Close(construct)) => match &self.constructs[construct] {
                closed if closed.kind == ConstructKind::Loop => one(closed.first),
                _ => one(next),
            },
            (None, Marker::End) => ArrayVec::new(),
        }
    }
}

/// The predecessors of every block.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    starts: Vec<u32>,
    preds: Vec<BlockId>,
    slots: Vec<u32>,
}

impl Cfg {
    /// Finds the edges of a function.
    pub fn of(function: &Function) -> Self {
        let mut cfg = Self::default();
        cfg.compute(function);
        cfg
    }

    /// Finds the edges of a function, in the memory of the last one's.
    pub fn compute(&mut self, function: &Function) {
        let blocks = function.blocks.len();
        self.starts.clear();
        self.starts.resize(blocks + 1, 0);
        self.slots.clear();
        self.slots.resize(blocks, 0);
        for block in function.blocks.ids() {
            for successor in function.successors(block) {
                self.slots[block.index()] = self.starts[successor.index() + 1];
                self.starts[successor.index() + 1] += 1;
            }
        }
        for block in 0..blocks {
            self.starts[block + 1] += self.starts[block];
        }
        self.preds.clear();
        self.preds.resize(self.starts[blocks] as usize, BlockId(0));
        for block in function.blocks.ids() {
            for successor in function.successors(block) {
                self.preds[(self.starts[successor.index()] + self.slots[block.index()]) as usize] =
                    block;
            }
        }
    }

    /// The reachable blocks that lead here, in program order. A loop's entry therefore comes first.
    pub fn preds(&self, block: BlockId) -> &[BlockId] {
        &self.preds[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// Which operand this block gives to the phis of its successor.
    pub fn phi_slot(&self, block: BlockId) -> usize {
        self.slots[block.index()] as usize
    }
}
