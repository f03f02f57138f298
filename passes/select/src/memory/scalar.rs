//! Loads through the scalar cache. One of them serves the whole wave, takes no VGPR, and moves up
//! to 16 dwords.

use super::address::{Location, SplitOffset};
use crate::Selection;
use crate::alu::Unit;
use shc_isa::Op::{self as Hw, *};
use shc_isa::Space;
use shc_machine::{Class, Operand, Ordering};
use shc_nir::{Access, Attrs, Op, Value};

/// The scalar loads of one size.
struct ScalarLoad {
    dwords: u8,
    by_address: Hw,
    by_descriptor: Hw,
}

const fn load(dwords: u8, by_address: Hw, by_descriptor: Hw) -> ScalarLoad {
    ScalarLoad {
        dwords,
        by_address,
        by_descriptor,
    }
}

/// Largest first. Not every chip has the one of three dwords.
const SCALAR_LOADS: [ScalarLoad; 6] = [
    load(16, s_load_dwordx16, s_buffer_load_dwordx16),
    load(8, s_load_dwordx8, s_buffer_load_dwordx8),
    load(4, s_load_dwordx4, s_buffer_load_dwordx4),
    load(3, s_load_dwordx3, s_buffer_load_dwordx3),
    load(2, s_load_dwordx2, s_buffer_load_dwordx2),
    load(1, s_load_dword, s_buffer_load_dword),
];

impl Selection<'_> {
    pub(super) fn can_load_on_scalar_unit(&self, value: Value, location: Location) -> bool {
        // The scalar cache does not see vector stores, so nothing may write the data meanwhile.
        let is_constant = location.access.contains(Access::REORDERABLE)
            && !location.access.contains(Access::VOLATILE);
        let is_whole_dwords = self.nir[value].ty.bits >= 32;
        is_constant
            && is_whole_dwords
            && matches!(location.space, Space::Buffer | Space::Global)
            && self.is_uniform(value)
    }

    /// A descriptor in SGPRs, as the first lane has it. The analysis may not know that all lanes
    /// have the same index, and then it was loaded to VGPRs. To load it again from the first lane's
    /// address is shorter than to fetch each dword from there, and mostly leaves that load unused.
    pub fn descriptor(&mut self, value: Value) -> Operand {
        let loaded = self.operand(value);
        let inst = &self.nir[value];
        let (Op::LoadSmemAmd, Attrs::Memory(memory), true) =
            (inst.op, inst.attrs, loaded.is_vector())
        else {
            return self.in_sgprs(loaded);
        };
        self.convert_once(loaded, Class::scalar(loaded.dwords()), |this| {
            let [table, offset] = this.sources(value);
            let location = this.without_wrapping_offset(Location {
                space: Space::Global,
                resource: table,
                index: None,
                offset,
                constant: memory.base,
                access: memory.access,
            });
            let descriptor = this.scalar_load(location, loaded.dwords());
            descriptor.expect("a load of four dwords, and one of eight")
        })
    }

    /// A scalar load drops the low two bits of each term of its address, and its sum does not wrap
    /// at 32 bits. So terms that are not known to be aligned and positive are added beforehand.
    pub(super) fn for_scalar_unit(&mut self, mut location: Location) -> Location {
        let constant = location.constant;
        let known_offset = location.offset.bits();
        if location.space == Space::Buffer {
            if known_offset.is_none() && constant != 0 {
                let offset = self.as_scalar(location.offset);
                location.offset = self.word_op(Op::Iadd, offset, Operand::signed(constant, 1));
                location.constant = 0;
            }
            return location;
        }

        // The whole address is aligned. So if the sum of these two is, the 64-bit term is as well.
        let is_aligned = known_offset.is_some_and(|offset| {
            (offset as u32)
                .wrapping_add_signed(constant)
                .is_multiple_of(4)
        });
        if is_aligned {
            return location;
        }
        location.resource = self.add_offset(Unit::Scalar, location.resource, location.offset);
        location.offset = Operand::ZERO;
        if constant % 4 != 0 || constant < 0 {
            location = self.with_constant_in_address(location);
        }
        location
    }

    /// Loads as many of the dwords as one instruction can.
    pub(super) fn scalar_load(&mut self, location: Location, dwords: u8) -> Option<Operand> {
        let load = SCALAR_LOADS
            .iter()
            .find(|load| load.dwords <= dwords && self.has(load.by_address))?;
        let op = match location.space {
            Space::Buffer => load.by_descriptor,
            _ => load.by_address,
        };
        let resource = self.in_sgprs(location.resource);
        let offset = self.as_scalar(location.offset);
        let most = *self.config.info().smem_offset.end();
        let SplitOffset { register, field } = self.split_offset(offset, location.constant, most);
        let offset = register.map_or(Operand::OFF, |offset| self.in_sgprs(offset));

        let result = self.program.new_temp(Class::scalar(load.dwords));
        let inst = self.push(op, &[result], &[resource, offset]);
        self.program.insts[inst].ordering = Ordering::Free;
        let modifiers = self.program.insts[inst].memory_mut();
        modifiers.offset = field;
        if location.access.contains(Access::COHERENT) {
            modifiers.cache = self.config.info().coherence.scalar_load;
        }
        Some(result)
    }
}
