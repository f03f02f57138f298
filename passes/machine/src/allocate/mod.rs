//! Register allocation: gives each temp its registers.
//!
//! In SSA form this needs no interference graph and no search. Walk the blocks so that a definition
//! comes before its uses, give each result a register that is free, and free a register at its
//! temp's last use. If the pressure never passes the number of registers, one is always free (Hack,
//! Grund and Goos, "Register Allocation for Programs in SSA-Form", 2006). The spiller has seen to
//! the pressure, so what is left is to avoid copies.
//!
//! That proof holds for temps of one register. A *tuple* needs several in a row, and the free ones
//! may be scattered. Other temps then move aside, which is called *splitting* their live ranges:
//!
//! ```text
//!                                       v0  v1  v2  v3
//! %a, %b and %c are live                a   b   c   .
//! %d = v_add %b, 1      (%b dies)       a   d   c   .
//! ds_write %d           (%d dies)       a   .   c   .      two are free, but they are not in a row
//! %c:v[1] = p_parallelcopy %c:v[2]      a   c   .   .      inserted
//! %e = ds_read_b64 %a                   a   c   e   e
//! ```
//!
//! A temp keeps its name when it moves, so it can lie in different registers on different paths.
//! The first edge into a block decides where the block's live temps and phis lie, and every later
//! edge gets a *parallel copy* that puts them there. Those copies are also all that is left of
//! phis: a phi and its sources end up in the same registers.
//!
//! Each bank is allocated alone, along its own graph.
//!
//! | File          | Job                                                                     |
//! |---------------|-------------------------------------------------------------------------|
//! | `instruction` | Finds the registers of one instruction's sources and results            |
//! | `choose`      | Picks among the free registers, so that copies and waits are avoided    |
//! | `affinity`    | Groups the temps that had better share registers                        |
//! | `split`       | Moves temps aside when no gap fits, or else packs them all afresh       |
//! | `edges`       | Lays out the top of a block, and makes the copies on its edges          |
//! | `file`        | Records who is in which register                                        |
//! | `check`       | Verifies an allocation, and shares nothing with the rest                |
//!
//! Requires: liveness is current, and in each bank the demand plus [`slack`] is within the limit.
//! Ensures:  every operand has a register, and each source of a phi is in the phi's registers.
//! Cost:     instructions, plus blocks times registers.

mod affinity;
mod check;
mod choose;
mod edges;
mod file;
mod instruction;
mod split;

pub use check::check_allocation;

use crate::liveness::{Demand, Liveness};
use affinity::Affinities;
use file::{Register, RegisterFile, RegisterSet};
use shc_isa::Config;
use shc_machine::{Bank, BlockId, Class, InstId, Operand, Program, Pseudo, Temp};
use shc_support::{Diagnostic, IdVec};

/// The registers beyond the demand that alignment can waste, even when everything is packed.
pub fn slack(bank: Bank, config: Config) -> u32 {
    let aligns_tuples = bank == Bank::Sgpr || Class::V2.alignment(config) > 1;
    u32::from(aligns_tuples)
}

/// A temp and its first register.
#[derive(Clone, Copy)]
struct Placement {
    temp: Temp,
    register: Register,
}

/// The pass, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Allocator {
    /// Makes every tuple take the rarest path, on which all live temps are packed afresh. For
    /// tests.
    pub always_compact: bool,
    file: RegisterFile,
    affinities: Affinities,
    /// The pairs of SGPRs that the vector unit has read so far, on a chip that then makes writes to
    /// them wait.
    read_by_valu: RegisterSet,
    /// The result of the latest instruction that could be half of a VOPD pair.
    last_dual_result: Register,
    /// Where each block expects its live temps, in order of temp. It is kept from the first edge
    /// until the last.
    entries: IdVec<BlockId, Option<Vec<Placement>>>,
    /// The memory of entries that are done with.
    spare_entries: Vec<Vec<Placement>>,
    /// The new list of the block at hand.
    insts: Vec<InstId>,
    /// The temps that must move before the instruction at hand, each where it was.
    moved: Vec<Placement>,
    /// The parallel copy that is being gathered.
    copy_defs: Vec<Operand>,
    copy_srcs: Vec<Operand>,
    pieces: Vec<split::Piece>,
}

/// The allocation of one bank. Registers are traditionally called colours.
struct Colouring<'a> {
    state: &'a mut Allocator,
    program: &'a mut Program,
    liveness: &'a Liveness,
    bank: Bank,
    /// Registers below this are used freely. It rises only when packing shows that they do not
    /// suffice.
    bound: Register,
    /// No register from this one on may be used.
    limit: Register,
}

impl Allocator {
    /// The registers up to `budget` cost no occupancy, so one of them is taken sooner than a temp
    /// is moved.
    pub fn run(
        &mut self,
        program: &mut Program,
        liveness: &Liveness,
        budget: Demand,
        limits: Demand,
    ) -> Result<(), Diagnostic> {
        self.affinities.find(program);
        for bank in Bank::ALL
            .into_iter()
            .filter(|&bank| liveness.demand[bank] > 0)
        {
            self.start_bank(program);
            let bound = budget[bank].max(liveness.demand[bank]).min(limits[bank]) as Register;
            let limit = limits[bank] as Register;
            let mut colouring = Colouring {
                state: self,
                program,
                liveness,
                bank,
                bound,
                limit,
            };
            // In layout order a block comes after all that dominate it.
            for block in colouring.program.blocks.ids() {
                // No edge leads to a block that is not on this bank's graph.
                if colouring.state.entries[block].is_some() {
                    colouring.colour_block(block)?;
                }
            }
            program.resources.registers[bank] = self.file.high_water().into();
        }
        Ok(())
    }

    fn start_bank(&mut self, program: &Program) {
        self.file.reset(program.temps.len());
        self.affinities.forget_reservations();
        self.read_by_valu = RegisterSet::default();
        self.last_dual_result = 0;
        self.entries.refill(program.blocks.len(), None);
        self.entries[BlockId(0)] = Some(self.spare_entries.pop().unwrap_or_default());
    }
}

impl Colouring<'_> {
    fn colour_block(&mut self, block: BlockId) -> Result<(), Diagnostic> {
        self.enter_block(block);
        self.state.insts.clear();
        self.state.insts.extend(self.program.phis(block));
        for at in self.state.insts.len()..self.program.block_insts(block).len() {
            let inst = self.program.block_insts(block)[at];
            self.colour_instruction(inst);
            self.state.insts.push(inst);
            self.program.check_size()?;
        }
        let graph = self.bank.graph();
        for index in 0..self.program.succs(block, graph).len() {
            self.cross_edge(block, self.program.succs(block, graph)[index]);
        }
        let has_new_copies = self.state.insts.len() > self.program.block_insts(block).len();
        if has_new_copies {
            self.program.set_insts(block, &self.state.insts);
        }
        Ok(())
    }

    fn class(&self, temp: Temp) -> Class {
        self.program.temps[temp]
    }

    /// The operand, with the register that its part of the temp is in now.
    #[inline]
    fn located(&self, operand: Operand, temp: Temp) -> Operand {
        let register = self.state.file.register(temp) + Register::from(operand.first());
        operand.at(self.bank.reg(register))
    }

    /// Adds to the parallel copy that is being gathered, unless the value is in place.
    fn add_copy(&mut self, to: Operand, from: Operand) {
        if to.reg() != from.reg() {
            self.state.copy_defs.push(to.dying(false));
            self.state.copy_srcs.push(from.dying(false));
        }
    }

    /// Puts the gathered copy at this index of the block's new list.
    fn insert_copy(&mut self, index: usize) {
        let Allocator {
            copy_defs,
            copy_srcs,
            insts,
            ..
        } = &mut *self.state;
        if !copy_defs.is_empty() {
            insts.insert(
                index,
                self.program
                    .new_inst(Pseudo::ParallelCopy, copy_defs, copy_srcs),
            );
            copy_defs.clear();
            copy_srcs.clear();
        }
    }
}

/// The number of an operand's register in its bank.
fn register_of(operand: Operand) -> Register {
    operand.reg().expect("an operand with a register").0 % file::REGISTERS as Register
}
