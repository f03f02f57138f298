//! Dead-code elimination: drops the instructions that nothing needs.
//!
//! The selector emits a value where it is defined, and again wherever it fuses it into a user. So
//! it leaves dead code by design:
//!
//! ```text
//! %a = v_lshlrev_b32 2, %x              dropped: its only user has taken it in
//! %b = v_lshl_add_u32 %x, 2, %y
//! ds_write_b32 %b, %y                   kept for its effect, and so %b is kept
//! ```
//!
//! The pass marks what has an effect and all that this reads, and then sweeps the rest away (Cytron
//! et al., 1991). Counting uses instead would keep a cycle of phis that only feed each other. The
//! sweep also does two things that need to know what survives: `tuples` cuts up tuples that are
//! read only in parts, and `conditions` drops repeated compares.
//!
//! Requires: SSA form, before allocation.
//! Ensures:  every instruction has an effect, or a result that something needed reads.

mod conditions;
mod tuples;

use bitvec::vec::BitVec;
use conditions::Condition;
use shc_isa::Flags;
use shc_machine::{InstId, Op, Ordering, Program, Temp};
use shc_support::{Id, IdVec};
use tuples::Tuples;

/// The pass, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct DeadCode {
    definitions: IdVec<Temp, InstId>,
    /// By instruction.
    is_needed: BitVec,
    /// Needed instructions whose sources are not marked yet.
    work: Vec<InstId>,
    tuples: Tuples,
    insts: Vec<InstId>,
}

impl DeadCode {
    /// Marks, and then sweeps.
    pub fn run(&mut self, program: &mut Program) {
        self.mark(program);
        for block in program.blocks.ids() {
            self.insts.clear();
            let mut condition = Condition::default();
            for at in 0..program.block_insts(block).len() {
                let inst = program.block_insts(block)[at];
                if !self.is_needed[inst.index()] {
                    continue;
                }
                self.tuples.read_pieces(program, inst);
                if self.tuples.forwards_copy(program, inst) {
                    continue;
                }
                condition.redirect_reader(program, inst);
                if condition.keeps(program, inst, self.insts.len()) {
                    self.insts.push(inst);
                    self.insts.extend(self.tuples.cut_result(program, inst));
                }
            }
            program.set_insts(block, &self.insts);
        }
    }

    fn mark(&mut self, program: &Program) {
        self.definitions
            .refill(program.temps.len(), InstId::default());
        self.tuples.reset(program.temps.len());
        self.is_needed.clear();
        self.is_needed.resize(program.insts.len(), false);
        for block in program.blocks.ids() {
            for &inst in program.block_insts(block) {
                for temp in program.defs(inst).iter().filter_map(|def| def.temp()) {
                    self.definitions[temp] = inst;
                }
                if has_effect(program, inst) {
                    self.is_needed.set(inst.index(), true);
                    self.work.push(inst);
                }
            }
        }
        while let Some(inst) = self.work.pop() {
            for &src in program.srcs(inst) {
                let Some(temp) = src.temp() else { continue };
                self.tuples.note_read(temp, src, program.op(inst));
                let definition = self.definitions[temp];
                let was_needed = self.is_needed.replace(definition.index(), true);
                if !was_needed {
                    self.work.push(definition);
                }
            }
        }
    }
}

fn has_effect(program: &Program, inst: InstId) -> bool {
    let is_pure = match program.op(inst) {
        Op::Hardware(op) => !op.is(Flags::SIDE_EFFECTS),
        Op::Pseudo(op) => op.info().is_pure,
    };
    let is_volatile = program.insts[inst].ordering == Ordering::Strict;
    // No source names a write to a fixed register, such as exec, as what it depends on.
    let defs = program.defs(inst);
    let defines_a_temp = defs.first().is_some_and(|def| def.temp().is_some());
    !is_pure || is_volatile || !defines_a_temp || defs.iter().any(|def| def.is_exec())
}
