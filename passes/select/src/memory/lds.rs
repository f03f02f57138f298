//! The accesses that only the data shares have.

use super::Transfer;
use crate::Selection;
use crate::values::{dwords, require};
use shc_isa::Op::{self as Hw, *};
use shc_isa::Space;
use shc_machine::{Class, Operand};
use shc_nir::{Attrs, Op, Value};

impl Selection<'_> {
    /// A load or a store of two elements, each at an offset of its own from one address. The
    /// offsets have a byte each, and count in elements or, in the `st64` forms, in 64 of them.
    pub(super) fn lds_pair(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Pair { offsets, stride64 } = self.nir[value].attrs else {
            return None;
        };
        let (stored, address) = match *self.nir.args(value) {
            [address] => (None, address),
            [data, address] => (Some(data), address),
            _ => return None,
        };
        let ty = self.nir[stored.unwrap_or(value)].ty;
        let transfer = |load, store| Transfer { load, store };
        let ops = match ty.bits {
            64 if stride64 => transfer(ds_read2st64_b64, ds_write2st64_b64),
            64 => transfer(ds_read2_b64, ds_write2_b64),
            _ if stride64 => transfer(ds_read2st64_b32, ds_write2st64_b32),
            _ => transfer(ds_read2_b32, ds_write2_b32),
        };
        let offset_field = u16::from_le_bytes(offsets).into();
        let address = self.operand(address);
        let address = self.in_vgprs(address);

        let Some(data) = stored else {
            let loaded = self.program.new_temp(Class::vector(dwords(ty)));
            let inst = self.push(ops.load, &[loaded], &[address]);
            self.program.insts[inst].memory_mut().offset = offset_field;
            return Some(self.keep_uniform(value, Space::Lds, loaded));
        };
        // A store has a source for each element, so they need not lie side by side.
        let data = self.operand(data);
        let elements = match data.dwords() {
            2 => [self.dword(data, 0), self.dword(data, 1)],
            _ => [data.part(0, 2), data.part(2, 2)],
        };
        let [first, second] = elements.map(|element| self.in_vgprs(element));
        let inst = self.push(ops.store, &[], &[address, first, second]);
        self.program.insts[inst].memory_mut().offset = offset_field;
        Some(Operand::OFF)
    }

    /// An addition in the global data share, which gives no result.
    pub fn global_counter(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Index(offset) = self.nir[value].attrs else {
            return None;
        };
        require(self.has(ds_add_u32_gds))?;
        let [addend, address, size] = self.args(value).map(|arg| self.operand(arg));
        let [addend, address] = [addend, address].map(|operand| self.in_vgprs(operand));
        self.salu_into(s_mov_b32, Some(Operand::M0), &[size]);
        let inst = self.push(ds_add_u32_gds, &[], &[address, addend, Operand::M0]);
        self.program.insts[inst].memory_mut().offset = offset as i32;
        Some(Operand::ZERO)
    }

    /// `ds_append` or `ds_consume`: adds the number of active lanes to the counter at a constant
    /// address, or takes it away. Every lane gets the old value.
    pub(super) fn lds_counter(&mut self, op: Hw, address: i32) -> Option<Operand> {
        let address = u16::try_from(address).ok()?;
        let old = self.program.new_temp(Class::V1);
        // The counter's address is m0 plus the instruction's offset.
        self.push(s_mov_b32, &[Operand::M0], &[Operand::ZERO]);
        let inst = self.push(op, &[old], &[Operand::M0]);
        self.program.insts[inst].memory_mut().offset = address.into();
        if !self.halves_can_differ(Space::Lds) {
            return Some(old);
        }
        // Only the later half adds; the earlier one merely loads. So the last active lane is right.
        let idle_above = self.salu(s_flbit_i32_b64, [self.exec()]);
        let last_lane = self.word_op(Op::Isub, Operand::constant(63), idle_above);
        Some(self.valu(v_readlane_b32, [old, last_lane]))
    }
}
