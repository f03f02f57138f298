//! Loads, stores, atomics and barriers.
//!
//! An access is selected in two steps. Its NIR operands become a [`Location`], which is the same
//! for every kind of access. Then the instruction for the kind and the size is given that location,
//! in the form that its address space wants. Lowering has already cut each access to a size and an
//! alignment that the hardware has.
//!
//! | File      | Job                                                                      |
//! |-----------|--------------------------------------------------------------------------|
//! | this one  | Finds the location, and emits vector loads and stores                    |
//! | `address` | Spreads a location over an instruction's sources and its offset field    |
//! | `scalar`  | Loads of uniform, constant data, through the scalar cache                |
//! | `atomic`  | Atomics in every space                                                   |
//! | `indexed` | Vertex buffers and the attribute ring, whose descriptors have a stride   |
//! | `lds`     | What only LDS has: two addresses in one instruction, append and consume  |
//! | `barrier` | Barriers, and the waits and cache operations of the memory model         |

mod address;
mod atomic;
mod barrier;
mod indexed;
mod lds;
mod scalar;

pub use address::Location;
pub use atomic::hardware_atomic;

use crate::Selection;
use crate::alu::Extension;
use crate::values::dwords;
use arrayvec::ArrayVec;
use shc_abi::{Linkage, Symbol};
use shc_isa::Op::{self as Hw, *};
use shc_isa::{self as isa, Space};
use shc_machine::{Class, InstId, Modifiers, Operand, Ordering, Pseudo};
use shc_nir::{Access, Attrs, Op, Properties, Type, Value};

/// The dwords of the widest vector load or store.
const WIDEST_VECTOR_ACCESS: u8 = 4;

/// The instructions that move one size of data to and from one space.
struct Transfer {
    /// It zero-extends a byte or a half.
    load: Hw,
    store: Hw,
}

fn transfer(space: Space, bytes: u32) -> Option<Transfer> {
    let (load, store) = match (space, bytes) {
        (Space::Lds, 1) => (ds_read_u8, ds_write_b8),
        (Space::Lds, 2) => (ds_read_u16, ds_write_b16),
        (Space::Lds, 4) => (ds_read_b32, ds_write_b32),
        (Space::Lds, 8) => (ds_read_b64, ds_write_b64),
        (Space::Lds, 12) => (ds_read_b96, ds_write_b96),
        (Space::Lds, 16) => (ds_read_b128, ds_write_b128),
        (Space::Buffer, 1) => (buffer_load_ubyte, buffer_store_byte),
        (Space::Buffer, 2) => (buffer_load_ushort, buffer_store_short),
        (Space::Buffer, 4) => (buffer_load_dword, buffer_store_dword),
        (Space::Buffer, 8) => (buffer_load_dwordx2, buffer_store_dwordx2),
        (Space::Buffer, 12) => (buffer_load_dwordx3, buffer_store_dwordx3),
        (Space::Buffer, 16) => (buffer_load_dwordx4, buffer_store_dwordx4),
        (Space::Scratch, 1) => (scratch_load_ubyte, scratch_store_byte),
        (Space::Scratch, 2) => (scratch_load_ushort, scratch_store_short),
        (Space::Scratch, 4) => (scratch_load_dword, scratch_store_dword),
        (Space::Scratch, 8) => (scratch_load_dwordx2, scratch_store_dwordx2),
        (Space::Scratch, 12) => (scratch_load_dwordx3, scratch_store_dwordx3),
        (Space::Scratch, 16) => (scratch_load_dwordx4, scratch_store_dwordx4),
        (Space::Global, 1) => (global_load_ubyte, global_store_byte),
        (Space::Global, 2) => (global_load_ushort, global_store_short),
        (Space::Global, 4) => (global_load_dword, global_store_dword),
        (Space::Global, 8) => (global_load_dwordx2, global_store_dwordx2),
        (Space::Global, 12) => (global_load_dwordx3, global_store_dwordx3),
        (Space::Global, 16) => (global_load_dwordx4, global_store_dwordx4),
        _ => return None,
    };
    Some(Transfer { load, store })
}

/// The bytes that an access to a value of this type moves.
fn bytes_of(ty: Type) -> u32 {
    match ty.total_bits() {
        bits @ ..32 => bits.div_ceil(8),
        _ => 4 * u32::from(dwords(ty)),
    }
}

/// Whether an access must see, or be seen by, those of other waves.
fn is_coherent(access: Access) -> bool {
    access.intersects(Access::COHERENT | Access::VOLATILE)
}

/// The operands of a NIR access, whose order differs by op.
struct AccessOperands<'a> {
    space: Space,
    /// A descriptor, a 64-bit address, or `OFF`.
    resource: Operand,
    offset: Value,
    atomic_data: &'a [Value],
}

impl<'a> Selection<'a> {
    /// Any op that reads or writes memory. A store gives `OFF`.
    pub fn memory_access(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let Attrs::Memory(memory) = inst.attrs else {
            return self.lds_pair(value);
        };
        match inst.op {
            Op::SharedAppendAmd => return self.lds_counter(ds_append, memory.base),
            Op::SharedConsumeAmd => return self.lds_counter(ds_consume, memory.base),
            _ => {}
        }
        // A store has its data first, and then the operands that a load has.
        let (stored, args) = match self.nir.args(value) {
            [data, rest @ ..] if inst.ty == Type::VOID => (Some(*data), rest),
            args => (None, args),
        };
        let operands = self.access_operands(inst.op, args)?;
        let mut location = Location {
            space: operands.space,
            resource: operands.resource,
            index: None,
            offset: self.operand(operands.offset),
            constant: memory.base,
            access: memory.access,
        };
        // These two read only what no shader writes.
        if matches!(inst.op, Op::LoadConstant | Op::LoadSmemAmd) {
            location.access |= Access::REORDERABLE;
        }
        let location = self.without_wrapping_offset(location);

        match (memory.atomic, stored) {
            (Some(op), _) => self.atomic(value, op, location, operands.atomic_data),
            (None, Some(data)) => self.store(location, data),
            (None, None) => self.load(value, location),
        }
    }

    fn access_operands(&mut self, op: Op, args: &'a [Value]) -> Option<AccessOperands<'a>> {
        use Op::*;
        let operands = |space, resource, offset, atomic_data| AccessOperands {
            space,
            resource,
            offset,
            atomic_data,
        };
        Some(match (op, args) {
            (LoadConstant, &[offset]) => operands(Space::Buffer, self.constant_data(), offset, &[]),
            (LoadSsbo | StoreSsbo | SsboAtomic | SsboAtomicSwap, [buffer, offset, data @ ..]) => {
                operands(Space::Buffer, self.operand(*buffer), *offset, data)
            }
            (
                LoadSmemAmd | LoadGlobalAmd | StoreGlobalAmd | GlobalAtomicAmd
                | GlobalAtomicSwapAmd,
                [address, data @ .., offset],
            ) => operands(Space::Global, self.operand(*address), *offset, data),
            (_, [offset, data @ ..]) if op.is(Properties::IN_SHARED) => {
                operands(Space::Lds, Operand::OFF, *offset, data)
            }
            (_, &[offset]) if op.is(Properties::IN_SCRATCH) => {
                operands(Space::Scratch, Operand::OFF, offset, &[])
            }
            _ => return None,
        })
    }

    /// The constant data as a buffer, so that an index past it reads 0.
    fn constant_data(&mut self) -> Operand {
        // It is made from no operand, and shared as a conversion of none.
        self.convert_once(Operand::OFF, Class::scalar(4), |this| {
            let [low, high] = this.constant_address();
            // A descriptor has 48 bits of address. Above them is the stride, which must be 0.
            let high = this.extract(high, 0..16, Extension::Zero);
            let bytes = this.info.constant_data.len().next_multiple_of(4);
            let size = Operand::constant(bytes as u32);
            let format = Operand::constant(this.config.info().buffer_word3);
            this.collect(&[low, high, size, format])
        })
    }

    /// The two halves of the constant data's address.
    fn constant_address(&mut self) -> [Operand; 2] {
        if self.info.linkage.contains(Linkage::RELOCATED_DATA) {
            return [Symbol::ConstantDataLow, Symbol::ConstantDataHigh].map(|symbol| {
                let half = self.program.new_temp(Class::S1);
                self.push(Pseudo::Relocation(symbol), &[half], &[]);
                half
            });
        }
        let address = self.program.new_temp(Class::S2);
        let scc = self.new_scc();
        self.push(Pseudo::ConstantAddress, &[address, scc], &[]);
        [address.dword(0), address.dword(1)]
    }

    fn store(&mut self, location: Location, data: Value) -> Option<Operand> {
        let op = transfer(location.space, bytes_of(self.nir[data].ty))?.store;
        let data = self.operand(data);
        let data = self.in_vgprs(data);
        self.vector_access(op, location, None, &[data]);
        Some(Operand::OFF)
    }

    /// A load, in as many instructions as its size needs.
    fn load(&mut self, value: Value, mut location: Location) -> Option<Operand> {
        let ty = self.nir[value].ty;
        let is_scalar = self.can_load_on_scalar_unit(value, location);
        // `load_smem_amd` is defined by what the scalar unit does with its address.
        if is_scalar && self.nir[value].op != Op::LoadSmemAmd {
            location = self.for_scalar_unit(location);
        }
        let may_race = self.may_race(location.space, location.access);

        let mut parts = ArrayVec::<Operand, 8>::new();
        let mut loaded = 0;
        while loaded < dwords(ty) {
            let rest = location.advanced(4 * loaded);
            let dwords_left = dwords(ty) - loaded;
            let mut part = if is_scalar {
                self.scalar_load(rest, dwords_left)?
            } else {
                self.vector_load(rest, ty, dwords_left)?
            };
            loaded += part.dwords();
            if may_race {
                part = self.keep_uniform(value, location.space, part);
            }
            parts.push(part);
        }
        if let [only] = parts[..] {
            self.note_clean(value);
            return Some(only);
        }
        Some(self.collect(&parts))
    }

    /// Loads as many of the dwords as one instruction can. A narrow type is never cut up.
    fn vector_load(&mut self, location: Location, ty: Type, dwords: u8) -> Option<Operand> {
        let dwords = dwords.min(WIDEST_VECTOR_ACCESS);
        let bytes = match ty.bits {
            ..32 => bytes_of(ty),
            _ => 4 * u32::from(dwords),
        };
        let op = transfer(location.space, bytes)?.load;
        let result = self.program.new_temp(Class::vector(dwords));
        self.vector_access(op, location, Some(result), &[]);
        Some(result)
    }

    /// Whether another wave may write what a load reads, meanwhile.
    pub fn may_race(&self, space: Space, access: Access) -> bool {
        // NIR does not say which loads of shared memory are atomic, so any of them may race.
        space == Space::Lds || is_coherent(access)
    }

    /// From gfx10 on the halves of a wave64 access memory one after the other, and another wave may
    /// write between them.
    fn halves_can_differ(&self, space: Space) -> bool {
        let wave_size = self.config.wave_size;
        let has_other_writers =
            space != Space::Lds || self.program.stage.waves_in_group(wave_size) > 1;
        wave_size == 64 && self.config.info().wave64_in_halves && has_other_writers
    }

    /// Makes a load that can race as uniform as the analysis has taken it to be, by giving all
    /// lanes what the first has read.
    pub fn keep_uniform(&mut self, value: Value, space: Space, loaded: Operand) -> Operand {
        if self.is_uniform(value) && self.halves_can_differ(space) {
            self.as_scalar(loaded)
        } else {
            loaded
        }
    }

    /// Emits a load, a store or an atomic of the vector unit. `data` must be in VGPRs.
    pub fn vector_access(
        &mut self,
        op: Hw,
        location: Location,
        result: Option<Operand>,
        data: &[Operand],
    ) -> InstId {
        let address = self.address(location);
        let mut srcs = address.sources;
        srcs.extend(data.iter().copied());

        let inst = self.push(op, result.as_slice(), &srcs);
        self.program.insts[inst].modifiers = Modifiers::Memory(address.modifiers);
        self.qualify(inst, location.space, location.access);
        inst
    }

    /// Gives a vector access the cache bits and the ordering that its qualifiers ask for.
    pub fn qualify(&mut self, inst: InstId, space: Space, access: Access) {
        let inst = &mut self.program.insts[inst];
        let memory = inst.op.hardware().and_then(|op| op.info().memory);
        let kind = memory.expect("a memory op").access;
        // No other compute unit sees LDS or scratch, so those need no cache bits.
        let is_device_memory = matches!(space, Space::Buffer | Space::Image | Space::Global);
        let is_atomic = matches!(kind, isa::Access::Atomic(_));
        if is_device_memory && (is_coherent(access) || is_atomic) {
            inst.memory_mut().cache = self.config.info().coherence.bits(kind);
        }
        inst.ordering = if is_coherent(access) {
            Ordering::Strict
        } else if kind == isa::Access::Load && access.contains(Access::REORDERABLE) {
            Ordering::Free
        } else {
            Ordering::Normal
        };
    }
}
