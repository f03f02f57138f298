//! Removes the control flow that turned out not to be needed.
//!
//! Selection puts a *guard*, a branch on an empty exec, before all code that might have no lanes.
//! It also makes a block for every edge, in case that gets copies. Only now is it known how short
//! the guarded code is, and which blocks stayed empty. Four steps each make work for the next:
//!
//! 1. A guard goes if running its code without lanes is cheaper than jumping.
//! 2. A write to exec goes if nothing reads it.
//! 3. Jump threading leads each jump straight through the blocks that only jump on.
//! 4. A block joins the one before it if that is the only way in.
//!
//! A fragment shader's last quit is a guard too, and goes if the shader exports no data.
//!
//! ```text
//! BB0: exec = s_mov_b64 vcc               BB0: exec = s_mov_b64 vcc
//!      p_cbranch_z exec BB2                    v[0] = v_add_u32 1, v[0]
//! BB1: v[0] = v_add_u32 1, v[0]     =>         exec = s_mov_b64 -1
//!      p_branch BB3
//! BB2: p_branch BB3
//! BB3: exec = s_mov_b64 -1
//! ```
//!
//! Requires: `expand` has run, so that there are no phis and the `dies` flags mark last reads.
//! Ensures:  whatever can now run with an empty exec is safe without lanes. Only the linear graph
//!           still holds, and a block that nothing reaches is empty.
//! Cost:     one sweep for each step. A guard looks ahead by at most `MOST_BLOCKS`.

use arrayvec::ArrayVec;
use shc_isa::{Flags, Implicit, Unit};
use shc_machine::Graph::{Linear, Logical};
use shc_machine::{BlockId, InstId, Operand, Program, Pseudo};
use shc_support::IdVec;

/// What a branch that is taken costs, in simple instructions.
const BRANCH_COST: u32 = 10;

/// What an LDS access without lanes costs, in the same unit.
const LDS_COST: u32 = 4;

/// The most blocks that guarded code may span. Empty ones cost nothing, but take time to pass.
const MOST_BLOCKS: usize = 16;

/// The pass `branches`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Branches {
    /// Whether exec is live at the start of each block.
    needs_exec: IdVec<BlockId, bool>,
    /// The first block with code that a jump to each block comes to.
    landing: IdVec<BlockId, BlockId>,
    /// How many edges lead to each block once the jumps are threaded.
    entries: IdVec<BlockId, u32>,
    insts: Vec<InstId>,
}

impl Branches {
    /// Takes the four steps.
    pub fn run(&mut self, program: &mut Program) {
        drop_short_guards(program);
        self.drop_dead_exec_writes(program);
        self.find_landings(program);
        self.thread_jumps(program);
        self.merge_straight_runs(program);
        if program.stage.has_helper_lanes() {
            self.drop_last_quits(program);
        }

        program.link_preds(Linear);
        for block in program.blocks.ids() {
            program.set_succs(block, &[], Logical);
        }
        program.link_preds(Logical);
    }

    /// Liveness for the one register exec, in a single backward sweep.
    fn drop_dead_exec_writes(&mut self, program: &mut Program) {
        let exec = Operand::exec(program.config);
        // A back edge leads to a block that is not yet seen, and which is taken to need exec.
        self.needs_exec.refill(program.blocks.len(), true);
        for block in program.blocks.ids().rev() {
            let succs = program.succs(block, Linear);
            let mut is_live = succs.iter().any(|&succ| self.needs_exec[succ]);
            self.insts.clear();
            // The last read of a mask, if the instruction after this one had it and was dropped.
            let mut dropped_read = None;
            for at in (0..program.block_insts(block).len()).rev() {
                let inst = program.block_insts(block)[at];
                if let Some(mask) = dropped_read.take() {
                    mark_last_read(program, inst, mask);
                }
                let (defs, srcs) = program.operands(inst);
                if defs.contains(&exec) {
                    // It may also save the old mask or set scc, which must be unused as well.
                    if !is_live && defs.iter().all(|def| def.is_exec() || def.dies()) {
                        dropped_read = srcs.iter().copied().find(|src| src.dies());
                        continue;
                    }
                    is_live = false;
                }
                is_live |= reads_exec(program, inst);
                self.insts.push(inst);
            }
            self.needs_exec[block] = is_live;
            if self.insts.len() < program.block_insts(block).len() {
                self.insts.reverse();
                program.set_insts(block, &self.insts);
            }
        }
    }

    /// Goes backward, so that the landing of each later block is known.
    fn find_landings(&mut self, program: &mut Program) {
        self.landing.clear();
        self.landing.extend(program.blocks.ids());
        for block in program.blocks.ids().rev() {
            // A branch whose two ways come to the same place decides nothing.
            if let &[first, second] = program.succs(block, Linear)
                && self.landing[first] == self.landing[second]
            {
                make_unconditional(program, block, first);
            }
            if let Some(succ) = only_jumps_to(program, block).filter(|&succ| succ > block) {
                self.landing[block] = self.landing[succ];
            }
        }
    }

    /// Goes forward, so that a block without an entry so far is known to be unreachable.
    fn thread_jumps(&mut self, program: &mut Program) {
        self.entries.refill(program.blocks.len(), 0);
        self.entries[BlockId(0)] = 1;
        for block in program.blocks.ids() {
            let mut succs = ArrayVec::<_, 2>::new();
            if self.entries[block] == 0 {
                program.set_insts(block, &[]);
            } else {
                for &succ in program.succs(block, Linear) {
                    // A landing that still only jumps is an empty latch, and is passed as well.
                    let landing = self.landing[succ];
                    let header = only_jumps_to(program, landing);
                    succs.push(header.map_or(landing, |header| self.landing[header]));
                }
            }
            for &succ in &succs {
                self.entries[succ] += 1;
            }
            program.set_succs(block, &succs, Linear);
        }
    }

    /// This saves no instruction, but lets `peephole` and `vopd` see across the seam.
    fn merge_straight_runs(&mut self, program: &mut Program) {
        let blocks = program.blocks.ids();
        let mut reached = blocks.filter(|&block| self.entries[block] > 0).peekable();
        while let Some(first) = reached.next() {
            self.insts.clear();
            self.insts.extend(program.block_insts(first));
            while let Some(next) = reached
                .next_if(|&next| program.succs(first, Linear) == [next] && self.entries[next] == 1)
            {
                // The branch between the two goes.
                self.insts.pop();
                self.insts.extend(program.block_insts(next));
                let succs =
                    ArrayVec::<_, 2>::from_iter(program.succs(next, Linear).iter().copied());
                program.set_succs(first, &succs, Linear);
                program.set_succs(next, &[], Linear);
                program.set_insts(next, &[]);
            }
            program.set_insts(first, &self.insts);
        }
    }

    /// Without lanes the shader's own export of nothing says as well as a quit's that no pixel
    /// lives. One that has data can then hang the chip, from gfx10 on.
    fn drop_last_quits(&mut self, program: &mut Program) {
        for block in program.blocks.ids() {
            let insts = program.block_insts(block);
            let is_quit = |&inst: &InstId| program.op(inst) == Pseudo::QuitIfZero;
            let Some(at) = insts.iter().rposition(is_quit) else {
                continue;
            };
            let rest = &insts[at + 1..insts.len() - 1];
            let is_empty_export = |&inst: &InstId| {
                program.op(inst) == shc_isa::Op::exp
                    && program.srcs(inst).iter().all(|src| src.is_off())
            };
            let others = rest.iter().filter(|inst| !is_empty_export(inst));
            let cost: Option<u32> = others.map(|&inst| cost_without_lanes(program, inst)).sum();
            if program.srcs(insts[at])[0].is_exec()
                && program.succs(block, Linear).is_empty()
                && rest.iter().any(is_empty_export)
                && cost.is_some_and(|cost| cost <= BRANCH_COST)
            {
                self.insts.clear();
                self.insts.extend(insts);
                self.insts.remove(at);
                program.set_insts(block, &self.insts);
            }
        }
    }
}

fn drop_short_guards(program: &mut Program) {
    // Inner guards go first, which makes the code under outer ones straight.
    for block in program.blocks.ids().rev() {
        // No edge is critical, so the guard jumps to an empty block, which leads on to the join.
        if let &[guarded, skip] = program.succs(block, Linear)
            && program.srcs(branch_of(program, block))[0].is_exec()
            && let &[join] = program.succs(skip, Linear)
            && is_cheap_and_safe(program, guarded, join)
        {
            make_unconditional(program, block, guarded);
        }
    }
}

/// Whether the code from `start` runs straight to `end`, and may as well be run with no lanes.
fn is_cheap_and_safe(program: &Program, start: BlockId, end: BlockId) -> bool {
    let mut block = start;
    let mut total = 0;
    for _ in 0..MOST_BLOCKS {
        if block == end {
            return true;
        }
        let insts = program.block_insts(block);
        for &inst in &insts[..insts.len() - 1] {
            match cost_without_lanes(program, inst) {
                Some(cost) if total + cost <= BRANCH_COST => total += cost,
                _ => return false,
            }
        }
        match *program.succs(block, Linear) {
            [next] if next > block => block = next,
            _ => return false,
        }
    }
    false
}

/// `None` if the instruction must be skipped: it is unsafe without lanes, or it goes to memory.
fn cost_without_lanes(program: &Program, inst: InstId) -> Option<u32> {
    // A demote of no lane leaves the live ones as they were, so its quit is not taken.
    if program.op(inst) == Pseudo::QuitIfZero && !program.srcs(inst)[0].is_exec() {
        return Some(1);
    }
    let op = program.op(inst).hardware()?;
    match op.info().unit() {
        _ if !op.is(Flags::SAFE_WITHOUT_LANES) => None,
        Unit::Salu | Unit::Valu => Some(1),
        Unit::Lds => Some(LDS_COST),
        Unit::Smem | Unit::Vmem | Unit::Export => None,
    }
}

/// As an operand, or by running only for the active lanes.
fn reads_exec(program: &Program, inst: InstId) -> bool {
    let implies_exec =
        |op: shc_isa::Op| op.info().reads.contains(Implicit::EXEC) || !op.is(Flags::IGNORES_EXEC);
    program.srcs(inst).iter().any(|src| src.is_exec())
        || program.op(inst).hardware().is_some_and(implies_exec)
}

/// If the instruction reads `mask`, that is now the last read, which `peephole` can make use of.
fn mark_last_read(program: &mut Program, inst: InstId, mask: Operand) {
    let (_, srcs) = program.operands_mut(inst);
    for src in srcs.iter_mut().filter(|src| src.dying(true) == mask) {
        *src = mask;
    }
}

fn branch_of(program: &Program, block: BlockId) -> InstId {
    let last = program.block_insts(block).last();
    *last.expect("a block ends in a branch")
}

/// The target of a block that holds nothing but an unconditional branch.
fn only_jumps_to(program: &Program, block: BlockId) -> Option<BlockId> {
    match (program.block_insts(block), program.succs(block, Linear)) {
        ([_branch], &[target]) => Some(target),
        _ => None,
    }
}

fn make_unconditional(program: &mut Program, block: BlockId, target: BlockId) {
    let branch = branch_of(program, block);
    program.insts[branch].op = Pseudo::Branch.into();
    program.insts[branch].operands.len = 0;
    program.set_succs(block, &[target], Linear);
}
