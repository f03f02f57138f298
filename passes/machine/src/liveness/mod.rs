//! Liveness analysis: which temps hold a value that is still needed, and how many registers that
//! takes.
//!
//! A temp is *live* at a point if some path from there reads it before anything defines it. This is
//! the classic backward data-flow problem (Aho, Lam, Sethi and Ullman, *Compilers*, section 9.2.5):
//!
//! ```text
//! live_out(B) = the union of live_in(S), for each successor S
//! live_in(B)  = (live_out(B) - what B defines) + what B reads before defining it
//! ```
//!
//! Two things are particular to a GPU. Each temp follows its own graph: a VGPR the logical one, and
//! an SGPR the linear one. And the source of a phi is read at the end of its predecessor, not in
//! the phi's block.
//!
//! ```text
//! BB0:  %a = ...                   live in: nothing
//!       %m = s_and_saveexec ...
//! BB1:  %b = v_add %a, 1           live in: %a, %m       (then)
//! BB2:  %c = v_mov 0               live in: %m           (else)
//! BB3:  %d = p_phi %b, %c          live in: %m
//!       exec = %m
//! ```
//!
//! The wave runs BB2 after BB1, but no lane does. So `%b` is not live in BB2, and `%c` may take its
//! register there.
//!
//! `flow` solves the equations for whole blocks, on the shared sets of `sets`. `scan` then walks
//! each block backward, to mark the last use of each temp and to count registers at each
//! instruction.
//!
//! Requires: predecessors are linked. A temp may be defined more than once, as after spilling.
//! Ensures:  every operand's `dies` flag is right, and a matrix op is tied to its addend if that
//!           dies there.
//! Cost:     the instructions, not the live values. A block is visited again for each loop around
//!           it that adds to it.

mod flow;
mod scan;
mod sets;

use flow::BlockLiveness;
use scan::Scanner;
use shc_machine::{Bank, BlockId, InstId, PerBank, Program, Pseudo, Temp};
use shc_support::IdVec;

/// Registers in use, by bank: the *register pressure*.
pub type Demand = PerBank<u32>;

/// A [`Demand`] as one number, so that a temp is counted with one addition whatever its bank.
type Tally = u64;

/// Room for two million live registers of each bank, which is far past what scratch memory could
/// take.
const TALLY_BITS: u32 = 21;

#[inline]
fn as_demand(tally: Tally) -> Demand {
    let field = |bank: u32| (tally >> (TALLY_BITS * bank)) as u32 % (1 << TALLY_BITS);
    PerBank([field(0), field(1), field(2)])
}

/// What one temp adds to a tally. scc is in no bank, and adds nothing.
#[inline]
fn weight(program: &Program, temp: Temp) -> Tally {
    let in_field = |bank| Tally::from(program.footprint(temp)) << (TALLY_BITS * bank as u32);
    program.temps[temp].file.bank().map_or(0, in_field)
}

#[inline]
fn raise(most: &mut Demand, demand: Demand) {
    for bank in Bank::ALL {
        most[bank] = most[bank].max(demand[bank]);
    }
}

/// The result of the analysis, and its memory.
#[derive(Default)]
pub struct Liveness {
    /// The most that any point of the program needs.
    pub demand: Demand,
    /// The most that any point of each block needs.
    pub block_demand: IdVec<BlockId, Demand>,
    /// What is needed while an instruction runs. The scheduler, spiller and allocator all go by
    /// this.
    pub inst_demand: IdVec<InstId, Demand>,
    blocks: BlockLiveness,
    scanner: Scanner,
}

impl Liveness {
    /// Analyses the program, and sets its `dies` flags.
    pub fn compute(&mut self, program: &mut Program) {
        self.blocks.solve(program);
        self.block_demand
            .refill(program.blocks.len(), Demand::default());
        self.inst_demand
            .refill(program.insts.len(), Demand::default());
        self.scanner.reset(program);
        self.update(program, program.blocks.ids());
    }

    /// Catches up with blocks whose instructions have only changed their order.
    pub fn update(&mut self, program: &mut Program, blocks: impl Iterator<Item = BlockId>) {
        for block in blocks {
            self.block_demand[block] =
                self.scanner
                    .scan(program, block, &self.blocks, &mut self.inst_demand);
        }
        self.demand = Demand::default();
        self.block_demand
            .iter()
            .for_each(|&demand| raise(&mut self.demand, demand));
    }

    /// Visits the temps that are live before the block's phis, in order of id. What only a phi
    /// reads is left out.
    #[inline]
    pub fn for_each_live_in(&self, block: BlockId, bank: Bank, visit: impl FnMut(Temp)) {
        self.blocks.for_each_live_in(block, bank, visit);
    }

    /// The registers that those temps take.
    pub fn live_in_demand(&self, block: BlockId) -> Demand {
        as_demand(self.blocks.live_in_tally(block))
    }

    /// Whether the temp is live before the block's phis.
    #[inline]
    pub fn is_live_in(&self, block: BlockId, temp: Temp) -> bool {
        self.blocks.is_live_in(block, temp)
    }

    /// Whether the temp is live into some successor of the block.
    #[inline]
    pub fn is_live_out(&self, block: BlockId, temp: Temp) -> bool {
        self.blocks.is_live_out(block, temp)
    }

    /// Whether the temp is live into any block.
    #[inline]
    pub fn crosses_blocks(&self, temp: Temp) -> bool {
        self.blocks.crosses_blocks(temp)
    }

    /// Gives a program that was allocated elsewhere the `dies` flags and the register counts that
    /// the allocator leaves.
    pub fn adopt_allocation(&mut self, program: &mut Program) {
        self.compute(program);
        let mut counts = program.resources.registers;
        for block in program.blocks.ids() {
            for at in 0..program.block_insts(block).len() {
                let inst = program.block_insts(block)[at];
                let is_copy = program.op(inst) == Pseudo::ParallelCopy;
                let (defs, srcs) = program.operands_mut(inst);
                for (index, def) in defs.iter_mut().enumerate() {
                    let Some(((temp, bank), reg)) = def.allocatable().zip(def.reg()) else {
                        continue;
                    };
                    if reg.is_sgpr() || reg.is_vector() {
                        counts[bank] = counts[bank].max(reg.number() + u32::from(def.dwords()));
                    }
                    // A temp that only moves to other registers lives on.
                    if is_copy && srcs[index].temp() == Some(temp) {
                        *def = def.dying(false);
                        srcs[index] = srcs[index].dying(false);
                    }
                }
            }
        }
        program.resources.registers = counts;
    }
}
