//! Accesses to a buffer of records: a vertex buffer, or a ring between stages.
//!
//! The hardware multiplies an index by the descriptor's stride, and adds an offset of the lane, one
//! of the wave and a constant. If the descriptor says so it also *swizzles*: it interleaves the
//! records, so that neighbouring lanes write neighbouring bytes. The instruction is the same.

use super::address::SplitOffset;
use super::{bytes_of, transfer};
use crate::Selection;
use crate::values::{dwords, require};
use arrayvec::ArrayVec;
use shc_isa::{self as isa, Op as Hw, Space, TexelMods};
use shc_machine::{Class, InstId, MemoryModifiers, Modifiers, Operand, Ordering};
use shc_nir::{Access, Attrs, Value};

impl Selection<'_> {
    /// `load_buffer_amd`, or `load_typed_buffer_amd`, which converts from a format.
    pub fn indexed_load(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let mut texel = TexelMods::default();
        let (op, constant) = match inst.attrs {
            Attrs::Memory(memory) => (
                transfer(Space::Buffer, bytes_of(inst.ty))?.load,
                memory.base,
            ),
            Attrs::Typed(typed) => {
                require(matches!(inst.ty.bits, 16 | 32))?;
                let generation = self.config.info().generation;
                texel.format = typed.format().instruction_number(generation)?;
                let shape = isa::Typed {
                    channels: inst.ty.components,
                    d16: inst.ty.bits == 16,
                    has_format: true,
                };
                (
                    Hw::typed_buffer(isa::Access::Load, shape)?,
                    typed.base.into(),
                )
            }
            _ => return None,
        };
        let result = self.program.new_temp(Class::vector(dwords(inst.ty)));
        let access = inst.attrs.access();
        let load = self.indexed_access(op, &[result], self.args(value), constant, access, None);
        self.program.insts[load].memory_mut().texel = texel;
        // Nothing writes a vertex buffer, or a stage's input in a ring, while the stage reads it.
        if !access.contains(Access::VOLATILE) {
            self.program.insts[load].ordering = Ordering::Free;
        }
        Some(result)
    }

    /// `store_buffer_amd`.
    pub fn indexed_store(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Memory(memory) = self.nir[value].attrs else {
            return None;
        };
        let [data, place @ ..] = self.args::<5>(value);
        let ty = self.nir[data].ty;
        require(ty.bits == 32 || ty.components == 1)?;
        let op = transfer(Space::Buffer, bytes_of(ty))?.store;
        // The ring takes whole vectors, of which a parameter may use only a part.
        let components: ArrayVec<_, 4> = (0..ty.components)
            .map(|index| self.defined_component(data, index))
            .map(|component| component.unwrap_or(Operand::undefined(1)))
            .collect();
        let data = self.collect_as(Class::vector(ty.components), &components);
        let store = self.indexed_access(op, &[], place, memory.base, memory.access, Some(data));
        if memory.access.contains(Access::VOLATILE) {
            let cache = self.config.info().coherence.fixed_function;
            self.program.insts[store].memory_mut().cache |= cache;
        }
        Some(Operand::OFF)
    }

    fn indexed_access(
        &mut self,
        op: Hw,
        defs: &[Operand],
        place: [Value; 4],
        constant: i32,
        access: Access,
        data: Option<Operand>,
    ) -> InstId {
        let [descriptor, lane_offset, wave_offset, index] = place.map(|arg| self.operand(arg));
        let most = *self.config.info().buffer_offset.end();
        let SplitOffset { register, field } = self.split_offset(lane_offset, constant, most);
        // A ring that is read by offsets alone counts its size in bytes, and must get no index.
        let has_index = index.bits() != Some(0) || !access.contains(Access::COHERENT);
        let address = match register {
            Some(offset) if has_index => self.collect_as(Class::V2, &[index, offset]),
            Some(offset) => self.in_vgprs(offset),
            None if has_index => self.in_vgprs(index),
            None => Operand::OFF,
        };
        let descriptor = self.in_sgprs(descriptor);
        let wave_offset = match wave_offset.bits() {
            Some(0) => self.no_scalar_offset(),
            _ => self.in_sgprs(wave_offset),
        };
        let srcs = [address, descriptor, wave_offset].into_iter().chain(data);
        let inst = self.push(op, defs, &ArrayVec::<_, 4>::from_iter(srcs));
        self.program.insts[inst].modifiers = Modifiers::Memory(MemoryModifiers {
            offset: field,
            offen: register.is_some(),
            idxen: has_index,
            ..MemoryModifiers::default()
        });
        self.qualify(inst, Space::Buffer, access);
        inst
    }
}
