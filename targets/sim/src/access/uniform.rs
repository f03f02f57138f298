//! Accesses that are the same in all lanes, of which one lane is simulated.
//!
//! A shader cannot use the scalar cache for memory that it may write, so a loop over a storage
//! buffer makes many of these.

use shc_isa::{Access, Operand, TexelFlags};

use super::Transfer;
use crate::rows::{blend, mask_where, width_of};

impl Transfer<'_, '_> {
    /// The lanes whose accesses must be carried out: all of `exec`, or its first.
    pub(super) fn distinct_lanes(&self, exec: u64) -> u64 {
        let first = exec & exec.wrapping_neg();
        let is_repeated = exec != first
            && self.locator.ignores_lane()
            && self.is_uniform(self.inst.srcs[0], exec)
            && match self.memory.access {
                // The others write only some bits, and keep each lane's own in the rest.
                Access::Load => {
                    let is_d16 = self.inst.op.info().typed.is_some_and(|typed| typed.d16);
                    !is_d16
                        && self.memory.d16.is_none()
                        && !self.inst.mods.texel.has(TexelFlags::TFE)
                }
                Access::Store => {
                    exec & self.registers.helpers == 0
                        && self.is_uniform(self.inst.memory_data(), exec)
                }
                Access::Atomic(_) => false,
            };
        if is_repeated { first } else { exec }
    }

    fn is_uniform(&self, operand: Operand, exec: u64) -> bool {
        match operand {
            Operand::Reg { reg, dwords } if reg.is_vector() => (0..dwords.into()).all(|index| {
                let row = self.registers.vector(reg.offset(index));
                let first = row[exec.trailing_zeros() as usize];
                mask_where(&row[..width_of(exec)], |word| word != first) & exec == 0
            }),
            _ => true,
        }
    }

    /// Gives the rest of `exec` what its first lane has loaded.
    pub(super) fn broadcast(&mut self, exec: u64) {
        if let Operand::Reg { reg, dwords } = self.inst.defs[0] {
            for index in 0..dwords.into() {
                let row = self.registers.vector_mut(reg.offset(index));
                let first = row[exec.trailing_zeros() as usize];
                blend(row, &[0; 64][..width_of(exec)], exec, |_, _| first);
            }
        }
    }
}
