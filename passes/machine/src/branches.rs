//! Removes the control flow that turned out not to be needed.
//!
//! The selector guards all code that might have no lanes, and makes a block for every edge in case it gets copies.
//! Here a guard goes if running its code is cheaper than jumping, writes to exec go if nothing reads them, and jumps
//! pass straight through the blocks that stayed empty.
//!
//! Requires: pseudo-ops are lowered.
//! Ensures:  whatever can now run with an empty exec is safe without lanes. Only the linear graph still holds, and
//!           a block that nothing reaches is empty.

use shc_isa::{Flags, Implicit, Unit};
use shc_machine::Graph::Linear;
use shc_machine::{BlockId, InstId, Operand, Program, Pseudo};
use shc_support::IdVec;

/// What a branch that is taken costs, in simple instructions.
const BRANCH_COST: u32 = 10;

#[derive(Default)]
pub struct BranchCleaner {
    needs_exec: IdVec<BlockId, bool>,
    /// The first block with code that a jump to each block comes to.
    landing: IdVec<BlockId, BlockId>,
    entries: IdVec<BlockId, u32>,
    insts: Vec<InstId>,
}

/// A block's instructions without its branch, and the branch.
fn body_and_branch(program: &Program, block: BlockId) -> (&[InstId], InstId) {
    let (&branch, body) = program
        .block_insts(block)
        .split_last()
        .expect("a block ends in a branch");
    (body, branch)
}

fn make_unconditional(program: &mut Program, block: BlockId, target: BlockId) {
    let (_, branch) = body_and_branch(program, block);
    let branch = &mut program.insts[branch];
    (branch.op, branch.operands.len) = (Pseudo::Branch.into(), 0);
    program.set_succs(block, &[target], Linear);
}

impl BranchCleaner {
    pub fn run(&mut self, program: &mut Program) {
        // Inner guards go first, which makes the code under outer ones straight.
        for block in program.blocks.ids().rev() {
            if let &[guarded, skip] = program.succs(block, Linear)
                && program.srcs(body_and_branch(program, block).1)[0].is_exec()
                && is_cheap_and_safe(program, guarded, program.succs(skip, Linear)[0])
            {
                make_unconditional(program, block, guarded);
            }
        }
        self.drop_dead_exec_writes(program);
        self.thread_jumps(program);
        self.merge_straight_runs(program);
        program.link_preds(Linear);
        program
            .blocks
            .ids()
            .for_each(|block| program.set_succs(block, &[], shc_machine::Graph::Logical));
        program.link_preds(shc_machine::Graph::Logical);
    }

    fn drop_dead_exec_writes(&mut self, program: &mut Program) {
        let exec = Operand::exec(program.config);
        self.needs_exec.refill(program.blocks.len(), true);
        for block in program.blocks.ids().rev() {
            let mut needed = program
                .succs(block, Linear)
                .iter()
                .any(|&succ| self.needs_exec[succ]);
            self.insts.clear();
            // The last read of a mask, if the instruction after this one had it and was dropped.
            let mut last_read = None;
            for at in (0..program.block_insts(block).len()).rev() {
                let inst = program.block_insts(block)[at];
                if let Some(mask) = last_read.take() {
                    let sources = program.operands_mut(inst).1.iter_mut();
                    sources
                        .filter(|src| src.dying(true) == mask)
                        .for_each(|src| *src = mask);
                }
                let (defs, srcs) = program.operands(inst);
                if defs.contains(&exec) {
                    if !needed && defs.iter().all(|def| def.is_exec() || def.dies()) {
                        last_read = srcs.iter().copied().find(|src| src.dies());
                        continue;
                    }
                    needed = false;
                }
                let reads = |op: shc_isa::Op| {
                    op.info().reads.contains(Implicit::EXEC) || !op.is(Flags::IGNORES_EXEC)
                };
                needed |= srcs.iter().any(|src| src.is_exec())
                    || program.op(inst).hardware().is_some_and(reads);
                self.insts.push(inst);
            }
            self.needs_exec[block] = needed;
            if self.insts.len() < program.block_insts(block).len() {
                self.insts.reverse();
                program.set_insts(block, &self.insts);
            }
        }
    }

    fn thread_jumps(&mut self, program: &mut Program) {
        let passes_on = |program: &Program, block| match (
            program.block_insts(block).len(),
            program.succs(block, Linear),
        ) {
            (1, &[succ]) => Some(succ),
            _ => None,
        };
        self.landing.clear();
        self.landing.extend(program.blocks.ids());
        for block in program.blocks.ids().rev() {
            if let &[first, second] = program.succs(block, Linear)
                && self.landing[first] == self.landing[second]
            {
                make_unconditional(program, block, first);
            }
            if let Some(succ) = passes_on(program, block).filter(|&succ| succ > block) {
                self.landing[block] = self.landing[succ];
            }
        }
        self.entries.refill(program.blocks.len(), 0);
        self.entries[BlockId(0)] = 1;
        for block in program.blocks.ids() {
            let mut succs = arrayvec::ArrayVec::<_, 2>::new();
            if self.entries[block] == 0 {
                program.set_insts(block, &[]);
            } else {
                for &succ in program.succs(block, Linear) {
                    // An empty latch is passed through as well.
                    let landing = self.landing[succ];
                    succs.push(
                        passes_on(program, landing).map_or(landing, |header| self.landing[header]),
                    );
                }
            }
            succs.iter().for_each(|&succ| self.entries[succ] += 1);
            program.set_succs(block, &succs, Linear);
        }
    }

    /// Joins a block to the one before it if that is the only way in, so that peepholes see across the seam.
    fn merge_straight_runs(&mut self, program: &mut Program) {
        let mut reached = program
            .blocks
            .ids()
            .filter(|&block| self.entries[block] > 0)
            .peekable();
        while let Some(first) = reached.next() {
            self.insts.clear();
            self.insts.extend(program.block_insts(first));
            while let Some(next) = reached
                .next_if(|&next| program.succs(first, Linear) == [next] && self.entries[next] == 1)
            {
                self.insts.pop();
                self.insts.extend(program.block_insts(next));
                let succs: arrayvec::ArrayVec<_, 2> =
                    program.succs(next, Linear).iter().copied().collect();
                program.set_succs(first, &succs, Linear);
                program.set_succs(next, &[], Linear);
                program.set_insts(next, &[]);
            }
            program.set_insts(first, &self.insts);
        }
    }
}

/// Whether the code from `start` runs straight to `end`, and may as well be run with no lanes.
fn is_cheap_and_safe(program: &Program, start: BlockId, end: BlockId) -> bool {
    const MOST_BLOCKS: usize = 16;
    let (mut block, mut cost) = (start, 0);
    for _ in 0..MOST_BLOCKS {
        if block == end {
            return true;
        }
        for &inst in body_and_branch(program, block).0 {
            cost += match program
                .op(inst)
                .hardware()
                .filter(|op| op.is(Flags::SAFE_WITHOUT_LANES))
                .map(|op| op.info().unit())
            {
                Some(Unit::Salu | Unit::Valu) => 1,
                Some(Unit::Lds) => 4,
                _ => return false,
            };
            if cost > BRANCH_COST {
                return false;
            }
        }
        match *program.succs(block, Linear) {
            [next] if next > block => block = next,
            _ => return false,
        }
    }
    false
}
