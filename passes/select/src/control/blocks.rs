//! Opens and closes machine blocks, and makes the guards, skips and joins between them.
//!
//! At most one block is open at a time. The order in which a block's linear edges are added
//! matters: a conditional branch falls through to the first, and jumps to the second.

use crate::Selection;
use shc_machine::{BlockId, BlockKind, Graph, Op, Operand, Pseudo};

impl Selection<'_> {
    /// Starts a block, which has no edges yet.
    pub fn open_block(&mut self, mut kind: BlockKind) -> BlockId {
        // Where no lane can be waiting, all that were launched and not killed are active.
        kind.set(BlockKind::TOP_LEVEL, self.state.waiting_joins.is_empty());
        let block = self.program.blocks.push(Default::default());
        self.program.blocks[block].kind = kind;
        self.state.block_insts.clear();
        // The block before need not dominate this one, and may have had fewer lanes.
        self.state.conversions.clear();
        self.block = Some(block);
        self.block_start = self.program.insts.next_id();
        block
    }

    /// Ends the open block with a last instruction.
    pub(super) fn close_block(&mut self, last: impl Into<Op>, srcs: &[Operand]) -> BlockId {
        self.push(last, &[], srcs);
        let block = self.block.take().expect("an open block");
        self.program.set_insts(block, &self.state.block_insts);
        block
    }

    pub(super) fn open_block_is(&self, kind: BlockKind) -> bool {
        self.block
            .is_some_and(|block| self.program.blocks[block].kind.contains(kind))
    }

    /// Whether every lane of the wave is active here.
    pub fn has_all_lanes(&self) -> bool {
        self.program.has_full_waves() && self.open_block_is(BlockKind::TOP_LEVEL)
    }

    pub(super) fn add_edge_to_both_graphs(&mut self, from: BlockId, to: BlockId) {
        self.program.add_edge(from, to, Graph::Logical);
        self.program.add_edge(from, to, Graph::Linear);
    }

    /// Starts a block that both the lanes and the wave come to from `predecessor`.
    pub(super) fn open_successor(&mut self, predecessor: BlockId) {
        let block = self.open_block(BlockKind::empty());
        self.add_edge_to_both_graphs(predecessor, block);
        self.mark(Pseudo::LogicalStart);
    }

    /// Starts a block that the wave comes to from each of `arrivals`.
    pub(super) fn open_join(&mut self, arrivals: &[BlockId], kind: BlockKind) -> BlockId {
        let join = self.open_block(kind);
        for &block in arrivals {
            self.program.add_edge(block, join, Graph::Linear);
        }
        join
    }

    /// Ends the open block with a branch that is taken if no lane is active.
    pub(super) fn close_with_guard(&mut self) -> BlockId {
        self.close_block(Pseudo::BranchIfZero, &[self.exec()])
    }

    /// Adds the block that a guard jumps to. It is empty, and leads to the nearest waiting join.
    pub(super) fn add_skip(&mut self, guard: BlockId) {
        let skip = self.open_block(BlockKind::empty());
        self.program.add_edge(guard, skip, Graph::Linear);
        self.close_block(Pseudo::Branch, &[]);
        self.go_to_waiting_join(skip);
    }

    /// Sends the wave from the end of a block to the nearest join where lanes may be waiting.
    pub(super) fn go_to_waiting_join(&mut self, block: BlockId) {
        let &depth = self.state.waiting_joins.last().expect("lanes wait");
        self.state.open_constructs[depth]
            .linear_arrivals
            .push(block);
    }

    /// Ends the open block, and starts the next. Its lanes come from `logical_predecessor`.
    pub(super) fn continue_in_new_block(&mut self, logical_predecessor: BlockId) {
        let before = self.close_block(Pseudo::Branch, &[]);
        let rest = self.open_join(&[before], BlockKind::empty());
        self.program
            .add_edge(logical_predecessor, rest, Graph::Logical);
        self.mark(Pseudo::LogicalStart);
    }

    /// Ends the open block with a guard, and starts the block in which the wave goes on if it has
    /// any lane. Those lanes come from `logical_predecessor`.
    pub(super) fn continue_if_any_lane(&mut self, logical_predecessor: BlockId) {
        if self.state.waiting_joins.is_empty() {
            // The lanes that are missing have terminated.
            self.quit_if_no_lane();
            return self.continue_in_new_block(logical_predecessor);
        }
        let guard = self.close_with_guard();
        // The skip must be made first, as only one block can be open; yet its edge must be second.
        let rest = BlockId(guard.0 + 2);
        self.program.add_edge(guard, rest, Graph::Linear);
        self.add_skip(guard);
        let opened = self.open_block(BlockKind::empty());
        debug_assert_eq!(opened, rest);
        self.program
            .add_edge(logical_predecessor, rest, Graph::Logical);
        self.mark(Pseudo::LogicalStart);
    }
}
