//! The registers at the top of a block, and the copies on the edges into it.
//!
//! The first edge gets its way, and so needs no copies. Each later edge, a loop's back edge among
//! them, must deliver the same layout. No edge is critical, so its copy can simply go at the end of
//! the predecessor.

use super::file::{Register, RegisterSet};
use super::{Colouring, Placement, register_of};
use shc_machine::{BlockId, InstId, Temp};

impl Colouring<'_> {
    /// Sets the register file up as the block's edges leave it.
    pub(super) fn enter_block(&mut self, block: BlockId) {
        self.state.file.clear();
        for &Placement { temp, register } in self.state.entries[block].iter().flatten() {
            self.state
                .file
                .put_back(temp, self.program.temps[temp], register);
        }
        for &phi in self.program.phis(block) {
            let def = self.program.defs(phi)[0];
            if let Some(temp) = def.temp_in(self.bank).filter(|_| !def.dies()) {
                self.state
                    .file
                    .put(temp, self.program.temps[temp], register_of(def));
            }
        }
        // Only a back edge can still ask for the layout.
        if self.program.latch(block).is_none() {
            self.forget_entry(block);
        }
    }

    fn forget_entry(&mut self, block: BlockId) {
        if let Some(mut entry) = self.state.entries[block].take() {
            entry.clear();
            self.state.spare_entries.push(entry);
        }
    }

    /// Brings the live temps and the sources of phis to where the successor expects them.
    pub(super) fn cross_edge(&mut self, block: BlockId, succ: BlockId) {
        let graph = self.bank.graph();
        let source_index = self.program.phi_slot(succ, block, graph);
        let entry = match self.state.entries[succ].take() {
            Some(entry) => entry,
            // Without phis to make room for, the first edge leaves everything where it is.
            None if self.program.phis(succ).is_empty() => {
                self.state.entries[succ] = Some(self.live_temps_as_they_lie(succ));
                return;
            }
            None => self.lay_out_entry(succ, source_index),
        };
        for &Placement { temp, register } in &entry {
            if register != self.state.file.register(temp) {
                let whole = self.program.operand(temp);
                self.add_copy(whole.at(self.bank.reg(register)), self.located(whole, temp));
            }
        }
        for at in 0..self.program.phis(succ).len() {
            self.feed_phi(self.program.block_insts(succ)[at], source_index);
        }
        if !self.state.copy_defs.is_empty() {
            self.insert_copy(self.program.edge_position(&self.state.insts, graph));
        }
        self.state.entries[succ] = Some(entry);
        let is_back_edge = succ <= block;
        if is_back_edge {
            self.forget_entry(succ);
        }
    }

    /// Copies one of the phi's sources into the phi's registers.
    fn feed_phi(&mut self, phi: InstId, source_index: usize) {
        let def = self.program.defs(phi)[0];
        let (Some(result), Some(register)) = (def.temp_in(self.bank), def.reg()) else {
            return;
        };
        let source = self.program.srcs(phi)[source_index];
        if source.is_undefined() {
            return;
        }
        let (to, from) = match source.temp() {
            Some(temp) => (source.at(register), self.located(source, temp)),
            // A constant has no name that a register could hold, so it gets one.
            None => (
                self.program.new_temp(self.class(result)).at(register),
                source,
            ),
        };
        self.add_copy(to, from);
        self.program.operands_mut(phi).1[source_index] = to;
    }

    fn live_temps_as_they_lie(&mut self, block: BlockId) -> Vec<Placement> {
        let mut entry = self.state.spare_entries.pop().unwrap_or_default();
        self.liveness.for_each_live_in(block, self.bank, |temp| {
            let register = self.state.file.register(temp);
            entry.push(Placement { temp, register });
        });
        entry
    }

    /// On the first edge into a block, its live temps stay where they are and its phis get their
    /// registers.
    fn lay_out_entry(&mut self, block: BlockId, source_index: usize) -> Vec<Placement> {
        let mut entry = self.live_temps_as_they_lie(block);
        let mut taken = RegisterSet::default();
        for &Placement { temp, register } in &entry {
            taken.insert(register, self.class(temp).dwords());
        }
        let phis = self.program.phis(block).len();

        // Phis that can have their sources' registers go first, so that no other phi takes those.
        for at in 0..phis {
            let phi = self.program.block_insts(block)[at];
            if let Some(result) = self.unplaced_result(phi)
                && let Some(source) = self.program.srcs(phi)[source_index].temp()
                && let register = self.state.file.register(source)
                && self.fits(result, register, taken)
            {
                taken.insert(register, self.class(result).dwords());
                self.place_phi(phi, register);
            }
        }
        for at in 0..phis {
            let phi = self.program.block_insts(block)[at];
            let Some(result) = self.unplaced_result(phi) else {
                continue;
            };
            let Some(register) = self
                .with_its_group(result, taken)
                .or_else(|| self.first_fit(result, taken))
            else {
                self.compact_entry(block, &mut entry);
                break;
            };
            taken.insert(register, self.class(result).dwords());
            self.place_phi(phi, register);
        }
        entry
    }

    /// The phi's result, if it is in this bank and has no register yet.
    fn unplaced_result(&self, phi: InstId) -> Option<Temp> {
        let def = self.program.defs(phi)[0];
        def.temp_in(self.bank).filter(|_| def.reg().is_none())
    }

    pub(super) fn place_phi(&mut self, phi: InstId, register: Register) {
        let def = &mut self.program.operands_mut(phi).0[0];
        *def = def.at(self.bank.reg(register));
        let temp = def.temp().expect("a phi defines a temp");
        self.state.file.count_as_used(self.class(temp), register);
        self.state.affinities.settle(temp, register);
    }
}
