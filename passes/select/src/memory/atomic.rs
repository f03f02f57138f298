//! Atomics. The spaces have the same operations, but differ in where the data goes:
//!
//! | Space  | The two values of a compare-and-swap | The old value comes back                  |
//! |--------|--------------------------------------|-------------------------------------------|
//! | LDS    | Two sources                          | From a separate op                        |
//! | Global | One tuple                            | In a result of its own, if there is one   |
//! | Buffer | One tuple                            | Over the data, if there is a result       |

use super::address::Location;
use crate::Selection;
use crate::values::dwords;
use arrayvec::ArrayVec;
use shc_isa::{Access, Atomic, Op as Hw, Place, Space};
use shc_machine::{Class, InstFlags, Operand};
use shc_nir::{AtomicOp, Value};

// The lint names any op that is left to the last arm.
#[deny(clippy::wildcard_enum_match_arm)]
pub fn hardware_atomic(op: AtomicOp) -> Atomic {
    match op {
        AtomicOp::Iadd => Atomic::Add,
        AtomicOp::Imin => Atomic::SignedMin,
        AtomicOp::Umin => Atomic::UnsignedMin,
        AtomicOp::Imax => Atomic::SignedMax,
        AtomicOp::Umax => Atomic::UnsignedMax,
        AtomicOp::Iand => Atomic::And,
        AtomicOp::Ior => Atomic::Or,
        AtomicOp::Ixor => Atomic::Xor,
        AtomicOp::Exchange => Atomic::Swap,
        AtomicOp::CompareExchange => Atomic::CompareSwap,
        AtomicOp::Fadd => Atomic::FloatAdd,
        AtomicOp::Fmin => Atomic::FloatMin,
        AtomicOp::Fmax => Atomic::FloatMax,
        AtomicOp::IncrementWrap => Atomic::Increment,
        AtomicOp::DecrementWrap => Atomic::Decrement,
        _ => unreachable!("{op:?} has no instruction"),
    }
}

/// Whether an op of the table is this atomic, and takes its address and data as sources.
fn performs(op: Hw, atomic: Atomic, space: Space, dwords: u8) -> bool {
    let info = op.info();
    let Some(memory) = info.memory else {
        return false;
    };
    op != Hw::ds_add_u32_gds
        && memory.space == space
        && memory.access == Access::Atomic(atomic)
        && memory.bytes == 4 * dwords
        && info.srcs.iter().any(|src| src.place != Place::Unused)
}

fn has_result(op: Hw) -> bool {
    !op.info().defs.is_empty()
}

impl Selection<'_> {
    /// Gives the old value, or `OFF` if nothing uses it.
    pub fn atomic(
        &mut self,
        value: Value,
        nir_op: AtomicOp,
        location: Location,
        data: &[Value],
    ) -> Option<Operand> {
        let space = location.space;
        let size = dwords(self.nir[value].ty);
        let is_used = self.selected(value).uses > 0;
        let atomic = hardware_atomic(nir_op);
        // Of LDS's two ops, take the one that fits. An exchange has only the one that returns.
        let op = Hw::ALL
            .iter()
            .copied()
            .filter(|&op| performs(op, atomic, space, size) && self.has(op))
            .min_by_key(|&op| has_result(op) != is_used)?;
        let returns = is_used || (space == Space::Lds && has_result(op));
        let overwrites_data = returns && space == Space::Buffer;

        // NIR has the expected value first. So has LDS before gfx11; all others want the new one.
        let mut data: ArrayVec<Operand, 2> = data.iter().map(|&arg| self.operand(arg)).collect();
        if !(space == Space::Lds && self.config.info().lds_compares_first) {
            data.reverse();
        }
        // Data that is overwritten needs a tuple of its own even if it is one value.
        if space != Space::Lds && (data.len() == 2 || overwrites_data) {
            data = ArrayVec::from_iter([self.own_tuple(&data)]);
        }
        for operand in &mut data {
            *operand = self.in_vgprs(*operand);
        }

        // A tied result is as large as its source. The old value is then the start of it.
        let result_size = if overwrites_data {
            data[0].dwords()
        } else {
            size
        };
        let result = returns.then(|| self.program.new_temp(Class::vector(result_size)));
        let inst = self.vector_access(op, location, result, &data);
        if overwrites_data {
            self.program.insts[inst].flags |= InstFlags::TIED;
        }
        Some(result.map_or(Operand::OFF, |result| result.part(0, size)))
    }
}
