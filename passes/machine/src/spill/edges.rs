//! What is in registers at the top of a block, and the code on each edge that makes it so.
//!
//! The first edge decides. A phi that gets no register lives in its slot, and every edge then makes a parallel copy
//! through memory, one value at a time: so a cycle of phis can be larger than the register file.

use super::distances::{LOOP_EXIT, NEVER};
use super::{NoRoom, Pass, Value};
use shc_machine::{BlockId, InstId, Operand, Pseudo, Temp};

struct Candidate {
    distance: u32,
    temp: Temp,
    /// Its place among the live-in lists, unless it is a phi.
    live_in: Option<usize>,
    in_register: bool,
}

impl Pass<'_> {
    pub(super) fn cross_edge(&mut self, block: BlockId, succ: BlockId) -> Result<(), NoRoom> {
        let (bank, graph) = (self.bank, self.bank.graph());
        let slot = self.program.phi_slot(succ, block, graph);
        let in_bank = |&phi: &InstId| Some((phi, self.program.defs(phi)[0].temp_in(bank)?));
        let phis: Vec<(InstId, Temp)> = self.program.phis(succ).iter().filter_map(in_bank).collect();
        if !std::mem::replace(&mut self.state.entered[succ], true) {
            self.lay_out_entry(succ, slot, &phis);
        }
        if self.program.succs(block, graph).len() > 1 {
            return Ok(());
        }
        self.write_memory_phis(block, succ, slot, &phis)?;

        let live = self.liveness.live_in(succ, bank).iter().zip(self.liveness.live_in_range(succ, bank));
        let mut wanted: Vec<Temp> = live.filter(|&(_, at)| self.state.expected[at]).map(|(&temp, _)| temp).collect();
        let register_phis = phis.iter().filter(|&&(_, def)| !self.state.values[def].memory_phi);
        wanted.extend(register_phis.filter_map(|&(phi, _)| self.program.srcs(phi)[slot].temp()));
        for &temp in &self.state.held {
            self.state.values[temp].next_use = NEVER;
        }
        for &temp in &wanted {
            self.state.values[temp].next_use = 0;
        }
        wanted.into_iter().try_for_each(|temp| self.fetch(temp))
    }

    /// Keeps what is in registers. A loop instead starts with what it will need first, and carries along what it does
    /// not use only if it has registers to spare.
    fn lay_out_entry(&mut self, block: BlockId, slot: usize, phis: &[(InstId, Temp)]) {
        let (bank, values, distances) = (self.bank, &self.state.values, &self.state.distances);
        let live = self.liveness.live_in(block, bank).iter().zip(self.liveness.live_in_range(block, bank));
        let live = live.map(|(&temp, at)| (temp, distances.on_entry(at), Some(at), Some(temp)));
        let phis =
            phis.iter().map(|&(phi, temp)| (temp, distances.of_phi(temp), None, self.program.srcs(phi)[slot].temp()));
        let candidate = |(temp, distance, live_in, arriving): (_, _, _, Option<Temp>)| Candidate {
            distance,
            temp,
            live_in,
            in_register: arriving.is_none_or(|temp| values[temp].in_register),
        };
        // Outside a loop's header, what has been spilled stays so. In a deep nest that is nearly everything.
        let latch = self.program.latch(block);
        let is_open = |candidate: &Candidate| candidate.in_register || candidate.live_in.is_none() || latch.is_some();
        let mut candidates: Vec<Candidate> = live.chain(phis).map(candidate).filter(is_open).collect();
        candidates.sort_unstable_by_key(|candidate| (candidate.distance, candidate.temp));

        if let Some(latch) = latch {
            let demands = (block.0..=latch.0).map(|inside| self.liveness.block_demand[BlockId(inside)][bank]);
            let mut excess = demands.max().unwrap_or(0).saturating_sub(self.limit);
            for candidate in candidates.iter_mut().rev() {
                candidate.in_register = candidate.distance < LOOP_EXIT || (candidate.in_register && excess == 0);
                excess = excess.saturating_sub(self.program.footprint(candidate.temp));
            }
        }
        let mut room = self.limit;
        for Candidate { temp, live_in, in_register, .. } in candidates {
            let left = room.checked_sub(self.program.footprint(temp)).filter(|_| in_register);
            room = left.unwrap_or(room);
            match live_in {
                Some(at) => self.state.expected[at] = left.is_some(),
                None => self.state.values[temp].memory_phi = left.is_none(),
            }
        }
    }

    fn write_memory_phis(
        &mut self,
        block: BlockId,
        succ: BlockId,
        slot: usize,
        phis: &[(InstId, Temp)],
    ) -> Result<(), NoRoom> {
        let source = |pass: &Self, phi| pass.program.srcs(phi)[slot];
        let mut pending: Vec<Option<(InstId, Temp)>> = Vec::new();
        for &(phi, def) in phis {
            // A slot counts as busy from its first store, so a loop's must be written before the loop.
            let needless = source(self, phi).is_undefined() && self.program.latch(succ).is_none();
            let unchanged = needless || source(self, phi).temp() == Some(def);
            if self.state.values[def].memory_phi && !unchanged {
                self.state.values[def].phi_index = Some(pending.len() as u32);
                pending.push(Some((phi, def)));
            }
        }
        for &(phi, def) in phis {
            let Some(read) = source(self, phi).temp().filter(|&read| self.state.values[read].phi_index.is_some())
            else {
                continue;
            };
            self.state.values[read].readers += 1;
            // A phi in registers reads its source last, when the source's slot has its next value.
            if !self.state.values[def].memory_phi {
                self.set_source_aside(phi, slot, block)?;
            }
        }
        let mut ready: Vec<usize> = (0..pending.len()).rev().collect();
        let mut unfinished = 0;
        loop {
            while let Some(index) = ready.pop() {
                let Some((phi, def)) = pending[index].take_if(|(_, def)| self.state.values[*def].readers == 0) else {
                    continue;
                };
                self.state.values[def].phi_index = None;
                ready.extend(self.finish_reading(source(self, phi)));
                self.write_memory_phi(block, def, source(self, phi))?;
            }
            // Only cycles are left. One value of each goes aside.
            unfinished += pending[unfinished..].iter().take_while(|phi| phi.is_none()).count();
            let Some(&Some((phi, _))) = pending.get(unfinished) else { return Ok(()) };
            ready.extend(self.set_source_aside(phi, slot, block)?);
        }
    }

    /// Gives the source's index if it is a memory phi that may now be ready to be overwritten.
    fn finish_reading(&mut self, source: Operand) -> Option<usize> {
        let value = &mut self.state.values[source.temp()?];
        let index = value.phi_index?;
        value.readers -= 1;
        Some(index as usize)
    }

    fn set_source_aside(&mut self, phi: InstId, slot: usize, block: BlockId) -> Result<Option<usize>, NoRoom> {
        let (def, source) = (self.program.defs(phi)[0], self.program.srcs(phi)[slot]);
        self.program.operands_mut(phi).1[slot] = self.copy_like(def, source, block)?;
        Ok(self.finish_reading(source))
    }

    fn write_memory_phi(&mut self, block: BlockId, def: Temp, source: Operand) -> Result<(), NoRoom> {
        let Some(temp) = source.temp() else {
            let constant = self.copy_like(self.program.operand(def), source, block)?;
            return self.write_memory_phi(block, def, constant);
        };
        // If the phi's old value is done with when the new one is made, the store after the definition will do.
        let (value, last_use) = (self.state.values[temp], self.state.values[def].used);
        let made_here = value.defined.0 == block && value.defined.1 > 0 && value.recipe.is_none();
        if made_here && source.dies() && value.lodges_with.is_none() && last_use <= value.defined {
            self.state.values[temp] = Value { lodges_with: Some(def), stored: true, ..value };
            return Ok(());
        }
        self.use_on_edge(temp, block)?;
        let store = self.access(Pseudo::Spill, &[], &[source], def);
        self.state.insts.push(store);
        Ok(())
    }

    fn use_on_edge(&mut self, temp: Temp, block: BlockId) -> Result<(), NoRoom> {
        self.fetch(temp)?;
        (self.state.values[temp].next_use, self.state.values[temp].used) = (NEVER, (block, usize::MAX));
        Ok(())
    }

    /// A new temp of the same class as `like`.
    fn copy_like(&mut self, like: Operand, source: Operand, block: BlockId) -> Result<Operand, NoRoom> {
        source.temp().map_or(Ok(()), |temp| self.use_on_edge(temp, block))?;
        let copy = self.program.new_temp(self.program.temps[like.temp().expect("a temp")]);
        let temp = self.state.values.push(Value::default());
        self.make_room(self.program.footprint(temp))?;
        self.hold(temp, 1);
        self.state.insts.push(self.program.new_inst(Pseudo::ParallelCopy, &[copy], &[source]));
        Ok(copy)
    }
}
