//! The code on an edge for memory phis whose sources are not in their slots already.
//!
//! All phis of a block take their values at once, so these copies are a *parallel copy* between
//! slots. They are made one at a time, through a register, and in an order in which no slot is
//! overwritten before it has been read:
//!
//! ```text
//! %a = p_phi ..., %b      %b = p_reload slot B
//!                         p_spill %b slot A        first, since no other copy reads slot A
//! %b = p_phi ..., %c      %c = p_reload slot C
//!                         p_spill %c slot B        only now, when slot B has been read
//! ```
//!
//! If only cycles are left, one source is *set aside* in a new temp, which has a slot of its own.
//! So a cycle of phis may be larger than the register file.

use super::coalesce::Slot;
use super::edges::EdgePhi;
use super::next_use::{Distance, NEVER};
use super::walk::{NoRoom, Walk, slot_access};
use shc_machine::{Operand, Pseudo, Temp};
use shc_support::HashMap;

/// A next use beyond that of any other value, even one that is never used.
const EVICT_FIRST: Distance = 2 * NEVER;

/// A copy into the slot of a memory phi.
struct Copy {
    phi: EdgePhi,
    /// How many other copies have still to read the slot's old value.
    readers: u32,
    is_done: bool,
}

struct ParallelCopy {
    copies: Vec<Copy>,
    /// The copy that overwrites each slot.
    writer_of: HashMap<Slot, usize>,
    /// Copies that may have become free to go.
    ready: Vec<usize>,
}

impl Walk<'_> {
    pub fn write_memory_phis(&mut self, phis: &[EdgePhi]) -> Result<(), NoRoom> {
        let copies = phis.iter().filter(|&&phi| self.needs_copy(phi));
        let copies: Vec<Copy> = copies
            .map(|&phi| Copy {
                phi,
                readers: 0,
                is_done: false,
            })
            .collect();
        if copies.is_empty() {
            return Ok(());
        }
        let slots = copies
            .iter()
            .map(|copy| self.spilled.slots.of(copy.phi.result));
        let writer_of = slots.zip(0..).collect();
        let ready = (0..copies.len()).rev().collect();
        let mut parallel = ParallelCopy {
            copies,
            writer_of,
            ready,
        };

        for &phi in phis {
            let Some(writer) = self.overwriter_of_source(&parallel, phi) else {
                continue;
            };
            if self.needs_copy(phi) {
                parallel.copies[writer].readers += 1;
            } else if !self.spilled.is_memory_phi(phi.result) {
                // A phi in registers gets its source after all these copies, when the slot has
                // another value.
                self.set_source_aside(phi)?;
            }
        }
        for index in 0..parallel.copies.len() {
            self.make_ready_copies(&mut parallel)?;
            let Copy { phi, is_done, .. } = parallel.copies[index];
            if !is_done {
                // Whatever is left lies on a cycle.
                self.note_source_read(&mut parallel, phi);
                self.set_source_aside(phi)?;
                self.make_ready_copies(&mut parallel)?;
            }
        }
        Ok(())
    }

    fn needs_copy(&self, phi: EdgePhi) -> bool {
        let source = self.source_of(phi);
        let slots = &self.spilled.slots;
        let is_in_place = source
            .temp()
            .is_some_and(|source| slots.of(source) == slots.of(phi.result));
        let is_read = !self.program.defs(phi.inst)[0].dies();
        self.spilled.is_memory_phi(phi.result) && is_read && !is_in_place && !source.is_undefined()
    }

    /// The copy that overwrites the slot of the phi's source.
    fn overwriter_of_source(&self, parallel: &ParallelCopy, phi: EdgePhi) -> Option<usize> {
        let source = self.source_of(phi).temp()?;
        parallel
            .writer_of
            .get(&self.spilled.slots.of(source))
            .copied()
    }

    fn note_source_read(&self, parallel: &mut ParallelCopy, phi: EdgePhi) {
        if let Some(writer) = self.overwriter_of_source(parallel, phi) {
            parallel.copies[writer].readers -= 1;
            parallel.ready.push(writer);
        }
    }

    fn make_ready_copies(&mut self, parallel: &mut ParallelCopy) -> Result<(), NoRoom> {
        while let Some(index) = parallel.ready.pop() {
            let copy = &mut parallel.copies[index];
            if copy.is_done || copy.readers > 0 {
                continue;
            }
            copy.is_done = true;
            let phi = copy.phi;
            self.note_source_read(parallel, phi);
            // A phi's source is a whole temp or a constant. A constant can only be stored from a
            // register.
            let source = match self.source_of(phi).temp() {
                Some(source) => source,
                None => self.set_source_aside(phi)?,
            };
            self.read_once(source)?;
            let store = slot_access(
                self.program,
                Pseudo::Spill,
                source,
                self.spilled.slots.of(phi.result),
            );
            self.insts.push(store);
        }
        Ok(())
    }

    /// Brings a temp into registers for the next instruction only: afterwards it is the first to be
    /// evicted.
    fn read_once(&mut self, temp: Temp) -> Result<(), NoRoom> {
        let was_resident = self.resident.contains(temp);
        self.bring_into_registers([temp].into_iter())?;
        self.unpin(temp);
        if !was_resident || !self.liveness.is_live_out(self.block, temp) {
            self.resident
                .get_mut(temp)
                .expect("a resident temp")
                .next_use = EVICT_FIRST;
        }
        Ok(())
    }

    /// Copies the phi's source into a new temp, which becomes its source.
    fn set_source_aside(&mut self, phi: EdgePhi) -> Result<Temp, NoRoom> {
        let source: Operand = self.source_of(phi);
        if let Some(temp) = source.temp() {
            self.read_once(temp)?;
        }
        let copy = self.program.new_temp(self.program.temps[phi.result]);
        let temp = copy.temp().expect("a new temp");
        self.make_room(self.program.footprint(temp))?;
        let inst = self
            .program
            .new_inst(Pseudo::ParallelCopy, &[copy], &[source]);
        self.insts.push(inst);
        self.spilled.add_temp(inst);
        self.resident.insert(temp, self.program.footprint(temp));
        self.program.operands_mut(phi.inst).1[phi.source_index] = copy;
        Ok(temp)
    }
}
