//! The registers of one instruction. The steps follow the hardware: sources are read, those that
//! die give their registers back, and results are written.

use super::file::{Register, RegisterSet};
use super::{Colouring, Placement, register_of};
use shc_isa::Unit;
use shc_machine::{Bank, InstId};

impl Colouring<'_> {
    pub(super) fn colour_instruction(&mut self, inst: InstId) {
        let bank = self.bank;
        let (defs, srcs) = self.program.operands(inst);
        let has_results = defs.iter().any(|def| def.temp_in(bank).is_some());
        if !has_results && srcs.iter().all(|src| src.temp_in(bank).is_none()) {
            return;
        }
        self.locate_sources(inst);
        let freed = self.free_dying_sources(inst);
        if bank == Bank::Sgpr && self.program.config.info().tracks_valu_sgpr_reads {
            self.note_reads_by_valu(inst);
        }
        if !has_results {
            return;
        }
        self.place_results(inst, freed);
        if !self.state.moved.is_empty() {
            self.copy_moved_temps();
            // A source may be among them.
            self.locate_sources(inst);
        }
        self.locate_results(inst);
    }

    #[inline]
    fn locate_sources(&mut self, inst: InstId) {
        for src in self.program.operands_mut(inst).1 {
            if let Some(temp) = src.temp_in(self.bank) {
                let register = self.state.file.register(temp) + Register::from(src.first());
                *src = src.at(self.bank.reg(register));
            }
        }
    }

    /// Gives the registers that they had. Those are free for results, but still in use before the
    /// instruction.
    fn free_dying_sources(&mut self, inst: InstId) -> RegisterSet {
        let mut freed = RegisterSet::default();
        let dying = self.program.srcs(inst).iter().filter(|src| src.dies());
        for temp in dying.filter_map(|src| src.temp_in(self.bank)) {
            let class = self.program.temps[temp];
            freed.insert(self.state.file.register(temp), class.dwords());
            self.state.file.take(temp, class);
        }
        freed
    }

    /// The chip tracks SGPRs in aligned pairs.
    fn note_reads_by_valu(&mut self, inst: InstId) {
        let (defs, srcs) = self.program.operands(inst);
        let runs_on_valu = match self.program.op(inst).hardware() {
            Some(op) => op.info().unit() == Unit::Valu,
            // A pseudo-op with a vector result will be expanded to vector instructions.
            None => defs.first().is_some_and(|def| def.is_vector()),
        };
        if runs_on_valu {
            for src in srcs.iter().filter(|src| src.temp_in(Bank::Sgpr).is_some()) {
                let pair = register_of(*src) & !1;
                self.state
                    .read_by_valu
                    .insert(pair, src.dwords().next_multiple_of(2));
            }
        }
    }

    /// Each result takes free registers if it can, else moves a few temps aside, and as a last
    /// resort packs them all.
    fn place_results(&mut self, inst: InstId, freed: RegisterSet) {
        for index in 0..self.program.defs(inst).len() {
            let def = self.program.defs(inst)[index];
            let Some(temp) = def.temp_in(self.bank) else {
                continue;
            };
            if self.state.always_compact && def.dwords() > 1 && !self.is_precoloured(inst) {
                return self.compact(inst);
            }
            if let Some(register) = self.choose(inst, index, freed) {
                self.state.file.put(temp, self.class(temp), register);
            } else if !self.move_others_aside(inst, temp, freed) {
                // This places the remaining results too.
                return self.compact(inst);
            }
        }
    }

    /// Inserts the parallel copy that takes the moved temps from their old registers to their new
    /// ones.
    fn copy_moved_temps(&mut self) {
        for index in 0..self.state.moved.len() {
            let Placement {
                temp,
                register: old,
            } = self.state.moved[index];
            let whole = self.program.operand(temp);
            self.add_copy(self.located(whole, temp), whole.at(self.bank.reg(old)));
        }
        self.state.moved.clear();
        self.insert_copy(self.state.insts.len());
    }

    fn locate_results(&mut self, inst: InstId) {
        let can_pair = self
            .program
            .op(inst)
            .hardware()
            .is_some_and(|op| op.info().vopd.is_some());
        for index in 0..self.program.defs(inst).len() {
            let def = self.program.defs(inst)[index];
            let Some(temp) = def.temp_in(self.bank) else {
                continue;
            };
            let register = self.state.file.register(temp);
            self.program.operands_mut(inst).0[index] = self.located(def, temp);
            self.state.affinities.settle(temp, register);
            if can_pair {
                self.state.last_dual_result = register;
            }
            // A result that nothing reads needs its registers only while it is written.
            if def.dies() {
                self.state.file.take(temp, self.class(temp));
            }
        }
    }
}
