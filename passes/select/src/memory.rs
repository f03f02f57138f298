//! Loads, stores and atomics: first the address for the space, then the instruction for the kind of access.

use crate::Selection;
use crate::values::dwords;
use arrayvec::ArrayVec;
use shc_isa::Op::{self as Hw, *};
use shc_isa::{self as isa, Atomic, Mods, Place, Reg, Space};
use shc_machine::{Class, InstFlags, InstId, Operand, Ordering, Pseudo};
use shc_nir::{Access, AtomicOp, Attrs, Memory, Op, Properties, Type, Value};
use std::ops::RangeInclusive;

/// The size of the widest access.
const MOST_BYTES: i32 = 64;

/// For a byte, a half, and one to four dwords.
type BySize = [Hw; 6];

fn loads_and_stores(space: Space) -> (BySize, BySize) {
    match space {
        Space::Lds => (
            [
                ds_read_u8,
                ds_read_u16,
                ds_read_b32,
                ds_read_b64,
                ds_read_b96,
                ds_read_b128,
            ],
            [
                ds_write_b8,
                ds_write_b16,
                ds_write_b32,
                ds_write_b64,
                ds_write_b96,
                ds_write_b128,
            ],
        ),
        Space::Buffer => (
            [
                buffer_load_ubyte,
                buffer_load_ushort,
                buffer_load_dword,
                buffer_load_dwordx2,
                buffer_load_dwordx3,
                buffer_load_dwordx4,
            ],
            [
                buffer_store_byte,
                buffer_store_short,
                buffer_store_dword,
                buffer_store_dwordx2,
                buffer_store_dwordx3,
                buffer_store_dwordx4,
            ],
        ),
        Space::Scratch => (
            [
                scratch_load_ubyte,
                scratch_load_ushort,
                scratch_load_dword,
                scratch_load_dwordx2,
                scratch_load_dwordx3,
                scratch_load_dwordx4,
            ],
            [
                scratch_store_byte,
                scratch_store_short,
                scratch_store_dword,
                scratch_store_dwordx2,
                scratch_store_dwordx3,
                scratch_store_dwordx4,
            ],
        ),
        _ => (
            [
                global_load_ubyte,
                global_load_ushort,
                global_load_dword,
                global_load_dwordx2,
                global_load_dwordx3,
                global_load_dwordx4,
            ],
            [
                global_store_byte,
                global_store_short,
                global_store_dword,
                global_store_dwordx2,
                global_store_dwordx3,
                global_store_dwordx4,
            ],
        ),
    }
}

fn size_index(ty: Type) -> usize {
    if ty.total_bits() < 32 {
        ty.total_bits() as usize / 16
    } else {
        usize::from(dwords(ty)) + 1
    }
}

/// Largest first, each with its dwords.
const SCALAR_LOADS: [(u8, Hw, Hw); 6] = [
    (16, s_load_dwordx16, s_buffer_load_dwordx16),
    (8, s_load_dwordx8, s_buffer_load_dwordx8),
    (4, s_load_dwordx4, s_buffer_load_dwordx4),
    (3, s_load_dwordx3, s_buffer_load_dwordx3),
    (2, s_load_dwordx2, s_buffer_load_dwordx2),
    (1, s_load_dword, s_buffer_load_dword),
];

// The lint names any op that is left to the last arm.
#[deny(clippy::wildcard_enum_match_arm)]
fn hardware_atomic(op: AtomicOp) -> Atomic {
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

/// What an access is relative to, and by how much: `offset` plus `memory.base`.
#[derive(Clone, Copy)]
struct Location {
    space: Space,
    /// A descriptor, a 64-bit address, or `OFF`.
    resource: Operand,
    offset: Operand,
    memory: Memory,
}

impl Location {
    fn advanced(self, bytes: u8) -> Self {
        Self {
            memory: Memory {
                base: self.memory.base.wrapping_add(bytes.into()),
                ..self.memory
            },
            ..self
        }
    }
}

/// The sources of an instruction that come before its data, and its modifiers.
type Address = (ArrayVec<Operand, 4>, Mods);

impl Selection<'_> {
    pub fn memory(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        let mut memory = match inst.attrs {
            Attrs::Memory(memory) => memory,
            _ => return self.shared_pair(value),
        };
        let is_store = inst.ty == Type::VOID;
        let (stored, args) = args.split_at(is_store.into());
        let (space, resource, offset, data) = match (inst.op, args) {
            (Op::SharedAppendAmd | Op::SharedConsumeAmd, _) => {
                return self.count_lanes(inst.op, memory);
            }
            (Op::LoadConstant, &[offset]) => (Space::Buffer, self.constant_data(), offset, stored),
            (
                Op::LoadSsbo | Op::StoreSsbo | Op::SsboAtomic | Op::SsboAtomicSwap,
                &[buffer, offset, ref data @ ..],
            ) => (Space::Buffer, self.get(buffer), offset, data),
            (
                Op::LoadSmemAmd
                | Op::LoadGlobalAmd
                | Op::StoreGlobalAmd
                | Op::GlobalAtomicAmd
                | Op::GlobalAtomicSwapAmd,
                &[address, ref data @ .., offset],
            ) => (Space::Global, self.get(address), offset, data),
            (op, &[offset, ref data @ ..]) if op.is(Properties::IN_SHARED) => {
                (Space::Lds, Operand::OFF, offset, data)
            }
            (op, &[offset]) if op.is(Properties::IN_SCRATCH) => {
                (Space::Scratch, Operand::OFF, offset, stored)
            }
            _ => return None,
        };
        if matches!(inst.op, Op::LoadConstant | Op::LoadSmemAmd) {
            memory.access |= Access::REORDERABLE;
        }
        let mut location = Location {
            space,
            resource,
            offset: self.get(offset),
            memory,
        };
        // The terms of a global address add up in 64 bits, so the base cannot always join the 32-bit offset.
        let fits = match location.offset.bits() {
            Some(offset) => {
                i32::try_from(offset as i64 + i64::from(memory.base)).is_ok_and(|sum| sum >= 0)
            }
            None => {
                (0..=self.config.info().global_offset.end() - MOST_BYTES).contains(&memory.base)
            }
        };
        if space == Space::Global && memory.base != 0 && !fits {
            location = self.with_base_in_address(location);
        }
        match (memory.atomic, stored) {
            (Some(op), _) => self.atomic(value, location, hardware_atomic(op), data),
            (None, &[data]) => {
                let op = *loads_and_stores(space)
                    .1
                    .get(size_index(self.nir[data].ty))?;
                let data = self.get(data);
                let data = self.in_vgprs(data);
                self.access(op, location, None, &[data]);
                Some(Operand::OFF)
            }
            _ => self.load(value, location),
        }
    }

    /// A descriptor, so that an index past the data reads 0.
    fn constant_data(&mut self) -> Operand {
        self.remembered(Operand::OFF, Class::scalar(4), |this| {
            let (address, scc) = (this.program.new_temp(Class::S2), this.new_scc());
            this.push(Pseudo::ConstantAddress, &[address, scc], &[]);
            // The rest of that word is the stride.
            let high = this.field(address.dword(1), 0, 16, false);
            let size = Operand::constant(this.info.constant_data.len().next_multiple_of(4) as u32);
            this.collect(&[
                address.dword(0),
                high,
                size,
                Operand::constant(this.config.info().buffer_word3),
            ])
        })
    }

    fn load(&mut self, value: Value, location: Location) -> Option<Operand> {
        let (ty, access) = (self.nir[value].ty, location.memory.access);
        // The scalar cache does not see vector stores.
        let is_constant =
            access.contains(Access::REORDERABLE) && !access.contains(Access::VOLATILE);
        let is_scalar = is_constant
            && self.is_uniform(value)
            && ty.bits >= 32
            && matches!(location.space, Space::Buffer | Space::Global);
        let location = if is_scalar && self.nir[value].op != Op::LoadSmemAmd {
            self.for_scalar_unit(location)
        } else {
            location
        };
        let mut parts = ArrayVec::<Operand, 8>::new();
        let mut done = 0;
        while done < dwords(ty) {
            let (left, at) = (dwords(ty) - done, location.advanced(4 * done));
            let part = if is_scalar {
                self.scalar_load(at, left)?
            } else {
                let size = if ty.bits < 32 {
                    size_index(ty)
                } else {
                    usize::from(left.min(4)) + 1
                };
                let part = self.program.new_temp(Class::vector(left.min(4)));
                self.access(
                    *loads_and_stores(location.space).0.get(size)?,
                    at,
                    Some(part),
                    &[],
                );
                part
            };
            done += part.dwords();
            let may_race = location.space == Space::Lds
                || access.intersects(Access::COHERENT | Access::VOLATILE);
            parts.push(if may_race {
                self.same_in_both_halves(value, location.space, part)
            } else {
                part
            });
        }
        match parts[..] {
            [only] => self.clean(value, only),
            _ => Some(self.collect(&parts)),
        }
    }

    /// From gfx10 on the halves of a wave64 access memory one after the other, and another wave may write between them.
    fn halves_can_differ(&self, space: Space) -> bool {
        let has_neighbours = space != Space::Lds || self.program.stage.waves_in_group(64) > 1;
        self.config.wave_size == 64 && self.config.info().wave64_in_halves && has_neighbours
    }

    /// NIR does not say which loads of shared memory are atomic, so each of them comes here.
    fn same_in_both_halves(&mut self, value: Value, space: Space, loaded: Operand) -> Operand {
        if self.is_uniform(value) && self.halves_can_differ(space) {
            self.as_scalar(loaded)
        } else {
            loaded
        }
    }

    /// A scalar load drops the low two bits of each term of its address, and its sum does not wrap at 32 bits. So
    /// terms that are not known to be aligned and positive are added beforehand.
    fn for_scalar_unit(&mut self, mut location: Location) -> Location {
        let Location {
            space,
            offset,
            memory: Memory { base, .. },
            ..
        } = location;
        if space == Space::Buffer {
            if offset.bits().is_none() && base != 0 {
                let offset = self.as_scalar(offset);
                (location.offset, location.memory.base) =
                    (self.word_op(Op::Iadd, offset, Operand::signed(base, 1)), 0);
            }
        } else if offset
            .bits()
            .is_none_or(|offset| (offset as u32).wrapping_add_signed(base) % 4 != 0)
        {
            let address = self.wide_sum(
                true,
                self.halves(location.resource),
                [offset, Operand::ZERO],
                true,
            );
            (location.resource, location.offset) = (address, Operand::ZERO);
            if base % 4 != 0 || base < 0 {
                location = self.with_base_in_address(location);
            }
        }
        location
    }

    fn with_base_in_address(&mut self, location: Location) -> Location {
        let (address, base) = (
            self.halves(location.resource),
            self.halves(Operand::signed(location.memory.base, 2)),
        );
        let resource = self.wide_sum(true, address, base, !location.resource.is_vector());
        Location {
            resource,
            memory: Memory {
                base: 0,
                ..location.memory
            },
            ..location
        }
    }

    /// Loads as many of the dwords as one instruction can.
    fn scalar_load(&mut self, location: Location, dwords: u8) -> Option<Operand> {
        let &(dwords, by_address, by_descriptor) = SCALAR_LOADS
            .iter()
            .find(|&&(size, op, _)| size <= dwords && self.has(op))?;
        let base = self.in_sgprs(location.resource);
        let offset = self.as_scalar(location.offset);
        let (offset, imm) = self.split_offset(
            Location { offset, ..location },
            &self.config.info().smem_offset,
        );
        let offset = offset.map_or(Operand::OFF, |offset| self.in_sgprs(offset));
        let result = self.program.new_temp(Class::scalar(dwords));
        let inst = self.push(
            if location.space == Space::Buffer {
                by_descriptor
            } else {
                by_address
            },
            &[result],
            &[base, offset],
        );
        self.program.insts[inst].ordering = Ordering::Free;
        let modifiers = self.program.insts[inst].memory_mut();
        modifiers.offset = imm;
        if location.memory.access.contains(Access::COHERENT) {
            modifiers.cache = self.config.info().coherence.scalar_load;
        }
        Some(result)
    }

    /// The part of the offset that needs a register, and the part that fits the instruction's field.
    fn split_offset(
        &mut self,
        location: Location,
        field: &RangeInclusive<i32>,
    ) -> (Option<Operand>, i32) {
        let (base, room) = (location.memory.base, *field.end() as u32 + 1);
        // Accesses near each other get the same multiple of the field's size, and so can share its register.
        let split = |total: u32| {
            (
                Operand::constant(total - total % room),
                (total % room) as i32,
            )
        };
        match location.offset.bits() {
            Some(offset) => {
                let (rest, imm) = split((offset as u32).wrapping_add_signed(base));
                (Some(rest).filter(|&rest| rest != Operand::ZERO), imm)
            }
            None if (0..room as i32).contains(&base) => (Some(location.offset), base),
            None => (
                Some(self.word_op(Op::Iadd, location.offset, Operand::signed(base, 1))),
                0,
            ),
        }
    }

    fn address(&mut self, location: Location) -> Address {
        let info = self.config.info();
        let field = match location.space {
            Space::Lds => &(0..=0xffff),
            Space::Buffer => &info.buffer_offset,
            _ => &info.global_offset,
        };
        let (offset, imm) = self.split_offset(location, field);
        let mut mods = Mods {
            imm,
            ..Mods::default()
        };
        let or_zero = offset.unwrap_or(Operand::ZERO);
        let srcs: &[Operand] = match location.space {
            Space::Lds => &[self.in_vgprs(or_zero)],
            Space::Buffer => {
                // Even a uniform offset goes in a VGPR: the bounds check may leave the scalar one out.
                mods.offen = offset.is_some();
                let zero = if info.buffer_constant_soffset {
                    Operand::ZERO
                } else {
                    Operand::fixed(Reg::NULL, 1)
                };
                &[
                    offset.map_or(Operand::OFF, |offset| self.in_vgprs(offset)),
                    self.in_sgprs(location.resource),
                    zero,
                ]
            }
            Space::Scratch if or_zero.is_vector() => &[or_zero, Operand::OFF],
            Space::Scratch if offset.is_none() && info.scratch_without_address => {
                &[Operand::OFF; 2]
            }
            Space::Scratch => &[Operand::OFF, self.in_sgprs(or_zero)],
            _ if !location.resource.is_vector() => {
                &[self.in_vgprs(or_zero), self.in_sgprs(location.resource)]
            }
            _ if offset.is_none() => &[location.resource, Operand::OFF],
            _ => &[
                self.wide_sum(
                    true,
                    self.halves(location.resource),
                    [or_zero, Operand::ZERO],
                    false,
                ),
                Operand::OFF,
            ],
        };
        (srcs.iter().copied().collect(), mods)
    }

    fn access(
        &mut self,
        op: Hw,
        location: Location,
        result: Option<Operand>,
        data: &[Operand],
    ) -> InstId {
        let ((mut srcs, mut mods), access) = (self.address(location), location.memory.access);
        srcs.extend(data.iter().copied());
        let kind = op.info().memory.expect("a memory op").access;
        let is_coherent = access.intersects(Access::COHERENT | Access::VOLATILE);
        if matches!(location.space, Space::Buffer | Space::Global)
            && (is_coherent || matches!(kind, isa::Access::Atomic(_)))
        {
            mods.cache = self.config.info().coherence.bits(kind);
        }
        let id = self.push(op, result.as_slice(), &srcs);
        let inst = &mut self.program.insts[id];
        inst.set_mods(mods);
        if is_coherent {
            inst.ordering = Ordering::Strict;
        } else if access.contains(Access::REORDERABLE) && kind == isa::Access::Load {
            inst.ordering = Ordering::Free;
        }
        id
    }

    fn atomic(
        &mut self,
        value: Value,
        location: Location,
        atomic: Atomic,
        data: &[Value],
    ) -> Option<Operand> {
        let (size, is_used) = (
            dwords(self.nir[value].ty),
            self.state.values[value].uses > 0,
        );
        let does_it = |op: &Hw| {
            let info = op.info();
            let matches = |memory: isa::Memory| {
                (memory.space, memory.access, memory.bytes)
                    == (location.space, isa::Access::Atomic(atomic), 4 * size)
            };
            info.memory.is_some_and(matches)
                && info.srcs.iter().any(|src| src.place != Place::Unused)
                && self.has(*op)
        };
        // LDS has separate ops for returning the old value and for not doing so.
        let op = Hw::ALL
            .iter()
            .copied()
            .filter(does_it)
            .min_by_key(|op| op.info().defs.is_empty() == is_used)?;
        let returns = is_used || (location.space == Space::Lds && !op.info().defs.is_empty());

        // NIR has the expected value first. So has LDS before gfx11; all others want the new one first.
        let mut data: ArrayVec<Operand, 2> = data.iter().map(|&arg| self.get(arg)).collect();
        if location.space != Space::Lds || !self.config.info().lds_compares_first {
            data.reverse();
        }
        let is_tied = returns && location.space == Space::Buffer;
        if location.space != Space::Lds && (data.len() == 2 || is_tied) {
            let tuple = self
                .program
                .new_temp(Class::vector(size * data.len() as u8));
            self.push(Pseudo::CreateVector, &[tuple], &data);
            data = ArrayVec::from_iter([tuple]);
        }
        data.iter_mut()
            .for_each(|operand| *operand = self.in_vgprs(*operand));
        let result = returns.then(|| {
            self.program
                .new_temp(Class::vector(if is_tied { data[0].dwords() } else { size }))
        });
        let inst = self.access(op, location, result, &data);
        self.program.insts[inst].flags.set(InstFlags::TIED, is_tied);
        Some(result.map_or(Operand::OFF, |result| result.part(0, size)))
    }

    fn shared_pair(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        let Attrs::Pair { offsets, stride64 } = inst.attrs else {
            return None;
        };
        let address = self.get(*args.last()?);
        let address = self.in_vgprs(address);
        let form =
            |ty: Type, ops: [[Hw; 2]; 2]| ops[usize::from(ty.bits / 64)][usize::from(stride64)];
        let (inst, result) = if let &[data, _] = args {
            let op = form(
                self.nir[data].ty,
                [
                    [ds_write2_b32, ds_write2st64_b32],
                    [ds_write2_b64, ds_write2st64_b64],
                ],
            );
            let pair = self.get(data);
            let parts = if pair.dwords() == 2 {
                self.halves(pair)
            } else {
                [pair.part(0, 2), pair.part(2, 2)]
            };
            let [first, second] = parts.map(|part| self.in_vgprs(part));
            (self.push(op, &[], &[address, first, second]), Operand::OFF)
        } else {
            let op = form(
                inst.ty,
                [
                    [ds_read2_b32, ds_read2st64_b32],
                    [ds_read2_b64, ds_read2st64_b64],
                ],
            );
            let pair = self.program.new_temp(Class::vector(dwords(inst.ty)));
            (
                self.push(op, &[pair], &[address]),
                self.same_in_both_halves(value, Space::Lds, pair),
            )
        };
        self.program.insts[inst].memory_mut().offset = u16::from_le_bytes(offsets).into();
        Some(result)
    }

    fn count_lanes(&mut self, op: Op, memory: Memory) -> Option<Operand> {
        let old = self.program.new_temp(Class::V1);
        let inst = self.push(
            if op == Op::SharedAppendAmd {
                ds_append
            } else {
                ds_consume
            },
            &[old],
            &[],
        );
        self.program.insts[inst].memory_mut().offset = u16::try_from(memory.base).ok()?.into();
        if !self.halves_can_differ(Space::Lds) {
            return Some(old);
        }
        // Only the later half adds; the earlier one merely loads.
        let idle_above = self.salu(s_flbit_i32_b64, [Operand::exec(self.config)]);
        let last = self.word_op(Op::Isub, Operand::constant(63), idle_above);
        Some(self.valu(v_readlane_b32, [old, last]))
    }
}
