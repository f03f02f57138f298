//! Loads, stores and barriers, kept free of races.
//!
//! An invocation writes only its own region of each address space, and others read it only between
//! two barriers.

use super::images::plan::Use;
use super::layout::*;
use super::{Features, Generator};
use shc_abi::{ADDRESS_HIGH, Abi, Binding, BindingLayout, Convention};
use shc_nir::*;

/// The ops of one way to address memory.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Ops {
    load: Op,
    store: Op,
    atomic: Op,
    swap: Op,
}

const SSBO: Ops = Ops {
    load: Op::LoadSsbo,
    store: Op::StoreSsbo,
    atomic: Op::SsboAtomic,
    swap: Op::SsboAtomicSwap,
};
const GLOBAL: Ops = Ops {
    load: Op::LoadGlobal,
    store: Op::StoreGlobal,
    atomic: Op::GlobalAtomic,
    swap: Op::GlobalAtomicSwap,
};
const GLOBAL_AMD: Ops = Ops {
    load: Op::LoadGlobalAmd,
    store: Op::StoreGlobalAmd,
    atomic: Op::GlobalAtomicAmd,
    swap: Op::GlobalAtomicSwapAmd,
};
const SHARED: Ops = Ops {
    load: Op::LoadShared,
    store: Op::StoreShared,
    atomic: Op::SharedAtomic,
    swap: Op::SharedAtomicSwap,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Buffer(Binding),
    Shared,
    Scratch,
}

/// An offset, and what is known of it: it is `constant` past a multiple of `modulus`.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub dynamic: Value,
    pub constant: u32,
    pub modulus: u32,
}

impl Offset {
    fn memory(self) -> Memory {
        Memory {
            align_offset: (self.constant % self.modulus) as u8,
            ..Memory::aligned(self.modulus)
        }
    }
}

const SHARED_COUNTERS: u32 = COUNTERS.len() as u32 * COUNTER_BYTES;

impl Generator<'_> {
    pub(super) fn buffer(&mut self, binding: Binding) -> Value {
        let first = self.b.constant(32, 0);
        self.element(binding, first)
    }

    fn element(&mut self, Binding { set, binding, .. }: Binding, element: Value) -> Value {
        if !self.has(Features::LOWERED) {
            return self.b.inst(
                Op::VulkanResourceIndex,
                Type::B32,
                &[element],
                Attrs::Resource { set, binding },
            );
        }
        let low = self.b.inst(
            Op::LoadScalarArgAmd,
            Type::B32,
            &[],
            Attrs::Arg {
                index: set + 1,
                upper_bound: 0,
            },
        );
        let address = self.with(Op::Pack64_2x32Split, low, ADDRESS_HIGH.into());
        let info = &self.plan.info;
        let declared = (info.bindings.iter()).map(|it| {
            BindingLayout::new(
                it.set,
                it.binding,
                info.kind_of(it.set, it.binding),
                it.count,
            )
        });
        let start = Abi::vulkan(Default::default(), &Convention::new(), declared)
            .binding(set, binding)
            .expect("the plan lists every binding")
            .offset;
        let offset = match self.b.function.constant(element) {
            Some(index) => self.b.constant(32, u64::from(start) + 16 * index),
            None => {
                let scaled = self.with(Op::Ishl, element, 4);
                self.with(Op::Iadd, scaled, start.into())
            }
        };
        self.b.inst(
            Op::LoadSmemAmd,
            Type::vector(32, 4),
            &[address, offset],
            Attrs::Memory(Memory::aligned(16)),
        )
    }

    /// A type of at most `room` bytes.
    fn memory_type(&mut self, room: u32) -> Type {
        let bits = self.integer_size();
        let components = if self.has(Features::VECTORS) {
            self.one_of(&[1, 1, 2, 2, 3, 4, 4, 8, 16])
        } else {
            1
        };
        Type::vector(bits, components.min((8 * room / u32::from(bits)) as u8))
    }

    /// Where `bytes` lie within the first `room`, at least as aligned as `least`.
    pub(super) fn offset_within(
        &mut self,
        room: u32,
        bytes: u32,
        least: u32,
        uniform: bool,
    ) -> Offset {
        let modulus = (least << self.rng.u8(..3)).min(REGION);
        let steps = ((room - bytes) / modulus + 1).ilog2();
        let steps = if self.chance(35) {
            1
        } else {
            1 << self.rng.u32(..=steps)
        };
        let step = self.below(steps, uniform);
        let constant = self
            .rng
            .u32(..=(room - bytes - (steps - 1) * modulus) / least)
            * least;
        match self.b.function.constant(step) {
            Some(step) => Offset {
                dynamic: self.b.constant(32, 0),
                constant: constant + step as u32 * modulus,
                modulus: REGION,
            },
            None => Offset {
                dynamic: self.with(Op::Ishl, step, modulus.ilog2().into()),
                constant,
                modulus,
            },
        }
    }

    fn offset_for(&mut self, room: u32, ty: Type, uniform: bool) -> Offset {
        let natural = u32::from(ty.bits / 8);
        let least = if self.has(Features::UNALIGNED) && self.chance(50) {
            natural.min(1 << self.rng.u8(..3))
        } else {
            natural
        };
        self.offset_within(room, ty.total_bits() / 8, least, uniform)
    }

    /// Puts the constant part in `base`, or adds it in the code.
    fn split(&mut self, offset: Offset) -> (Value, Memory) {
        if offset.constant == 0 || self.chance(40) {
            return (
                offset.dynamic,
                Memory {
                    base: offset.constant as i32,
                    ..offset.memory()
                },
            );
        }
        if self.b.function.constant(offset.dynamic) == Some(0) {
            return (self.b.constant(32, offset.constant.into()), offset.memory());
        }
        // Sometimes by way of a negative number, which must not be folded into an instruction's
        // offset.
        if self.chance(12) {
            let lowered = self.with(Op::Isub, offset.dynamic, 64);
            return (
                self.with(Op::Iadd, lowered, u64::from(offset.constant) + 64),
                offset.memory(),
            );
        }
        let sum = self.with(Op::Iadd, offset.dynamic, offset.constant.into());
        if self.chance(50) {
            self.b.function.insts[sum].flags = Flags::NO_UNSIGNED_WRAP;
        }
        (sum, offset.memory())
    }

    pub(super) fn read_only_load(&mut self) {
        let (ty, uniform) = (self.memory_type(64), self.chance(50));
        let kind = self.rng.u8(..7);
        let mut offset = self.offset_for(
            if kind == 0 { INPUT_BYTES } else { TABLE_BYTES },
            ty,
            uniform,
        );
        if kind == 1 && ty.bits == 32 && offset.memory().alignment() >= 4 && self.chance(30) {
            // Partly or wholly past the end, where a dword reads as zero.
            offset.constant += TABLE_BYTES / 2;
        }
        let (offset, mut memory) = self.split(offset);
        memory.access = self.one_of(&[
            Access::empty(),
            Access::READ_ONLY,
            Access::READ_ONLY | Access::REORDERABLE,
        ]);
        let (op, buffer) = match kind {
            0 => (Op::LoadSsbo, Some(self.buffer(INPUT))),
            1 | 2 => (Op::LoadSsbo, Some(self.array_element(&mut memory.access))),
            3 => (Op::LoadUbo, Some(self.buffer(UNIFORMS))),
            4 => (Op::LoadConstant, None),
            _ => (Op::LoadPushConstant, None),
        };
        let args: Vec<_> = buffer.into_iter().chain([offset]).collect();
        let loaded = self.b.inst(op, ty, &args, Attrs::Memory(memory));
        self.keep(loaded);
        if let Some(buffer) = buffer.filter(|_| op == Op::LoadSsbo && self.chance(15)) {
            let size = self.intrinsic(Op::GetSsboSize, Type::B32, &[buffer]);
            self.keep(size);
        }
    }

    fn array_element(&mut self, access: &mut Access) -> Value {
        let uniform = self.has(Features::LOWERED) || self.chance(40);
        let mut index = self.below(2, uniform);
        if uniform {
            index = self.surely_uniform_below(2, index);
        } else {
            *access |= Access::NON_UNIFORM;
        }
        if self.has(Features::LOWERED) || self.chance(60) {
            return self.element(ARRAY, index);
        }
        if self.chance(30) {
            let first = self.buffer(ARRAY);
            return self.intrinsic(Op::VulkanResourceReindex, Type::B32, &[first, index]);
        }
        let [first, second] = [0, 1].map(|element| {
            let element = self.b.constant(32, element);
            self.element(ARRAY, element)
        });
        let is_first = self.with(Op::Ieq, index, 0);
        self.b.alu(Op::Bcsel, &[is_first, first, second])
    }

    /// Any access to writable memory. `data` is empty for a load, and what a store or an atomic
    /// takes.
    pub(super) fn access(
        &mut self,
        space: Space,
        ty: Type,
        data: &[Value],
        offset: Offset,
        adjust: impl Fn(&mut Memory),
    ) -> Value {
        let (offset, mut memory) = self.split(offset);
        adjust(&mut memory);
        let (ops, before, after) = match space {
            Space::Shared => (SHARED, vec![offset], None),
            Space::Scratch => (
                Ops {
                    load: Op::LoadScratch,
                    store: Op::StoreScratch,
                    ..SHARED
                },
                vec![offset],
                None,
            ),
            Space::Buffer(binding) if self.has(Features::LOWERED) && self.chance(60) => {
                let descriptor = self.buffer(binding);
                let [low, high] = [0, 1].map(|word| self.b.channel(descriptor, word));
                let high = self.with(Op::ExtractI16, high, 0);
                let start = self.b.alu(Op::Pack64_2x32Split, &[low, high]);
                if self.chance(50) {
                    (GLOBAL_AMD, vec![start], Some(offset))
                } else {
                    let wide = self.b.convert(Op::U2u, 64, offset);
                    (GLOBAL, vec![self.b.alu(Op::Iadd, &[start, wide])], None)
                }
            }
            Space::Buffer(binding) => (SSBO, vec![self.buffer(binding), offset], None),
        };
        let (op, args) = match data.len() {
            0 => (ops.load, before),
            _ if ty == Type::VOID => (ops.store, [data, &before].concat()),
            1 => (ops.atomic, [&before, data].concat()),
            _ => (ops.swap, [&before, data].concat()),
        };
        self.b.inst(
            op,
            ty,
            &[args, after.into_iter().collect()].concat(),
            Attrs::Memory(memory),
        )
    }

    pub(super) fn own_space(&mut self, with_scratch: bool) -> Space {
        let mut spaces = Vec::new();
        spaces.extend(self.plan.has_stores().then_some(Space::Buffer(REGIONS)));
        spaces.extend(self.has(Features::SHARED).then_some(Space::Shared));
        spaces.extend((with_scratch && self.has(Features::SCRATCH)).then_some(Space::Scratch));
        self.one_of(&spaces)
    }

    /// Moves an offset into the region of the invocation of this workgroup with the given index.
    pub(super) fn in_region(&mut self, space: Space, owner: Value, offset: Offset) -> Offset {
        let (index, skipped) = match space {
            Space::Scratch => return offset,
            Space::Shared => (owner, SHARED_COUNTERS),
            Space::Buffer(_) if owner == self.local => (self.global, 0),
            Space::Buffer(_) => {
                let first = self.b.alu(Op::Isub, &[self.global, self.local]);
                let first = self.surely_uniform(first);
                (self.b.alu(Op::Iadd, &[first, owner]), 0)
            }
        };
        let mut dynamic = self.with(Op::Imul, index, REGION.into());
        if self.b.function.constant(offset.dynamic) != Some(0) {
            dynamic = self.b.alu(Op::Iadd, &[dynamic, offset.dynamic]);
        }
        Offset {
            dynamic,
            constant: offset.constant + skipped,
            ..offset
        }
    }

    fn region_load(&mut self, space: Space, owner: Value, uniform: bool) {
        let ty = self.memory_type(REGION);
        let offset = self.offset_for(REGION, ty, uniform);
        let (offset, access) = (
            self.in_region(space, owner, offset),
            self.cache_policy(space),
        );
        let loaded = self.access(space, ty, &[], offset, |memory| memory.access = access);
        self.keep(loaded);
    }

    fn own_store(&mut self, space: Space) {
        let (ty, uniform) = (self.memory_type(REGION), self.chance(25));
        let data = self.vector(ty.components, |g| g.pick(ty.bits, uniform));
        let uniform = self.chance(30);
        let offset = self.offset_for(REGION, ty, uniform);
        let (offset, access) = (
            self.in_region(space, self.local, offset),
            self.cache_policy(space),
        );
        let write_mask = if self.chance(25) {
            self.rng.u32(1..1 << ty.components) as u16
        } else {
            u16::MAX
        };
        self.access(space, Type::VOID, &[data], offset, |memory| {
            *memory = Memory {
                write_mask,
                access,
                ..*memory
            }
        });
    }

    pub(super) fn cache_policy(&mut self, space: Space) -> Access {
        let unusual = [
            Access::COHERENT,
            Access::VOLATILE,
            Access::NON_TEMPORAL,
            Access::RESTRICT,
        ];
        if matches!(space, Space::Buffer(_)) && self.chance(25) {
            let is_aliased = self
                .plan
                .slots
                .iter()
                .any(|slot| slot.usage == Use::Regions);
            self.one_of(&unusual[..unusual.len() - usize::from(is_aliased)])
        } else {
            Access::empty()
        }
    }

    pub(super) fn own_access(&mut self) {
        let space = self.own_space(true);
        for _ in 0..self.rng.u8(1..4) {
            let uniform = self.chance(30);
            match self.rng.u8(..10) {
                0 | 1 if space == Space::Shared && self.has(Features::AMD) => self.pair_access(),
                0..5 => self.own_store(space),
                _ => self.region_load(space, self.local, uniform),
            }
        }
    }

    fn pair_access(&mut self) {
        let ty = Type::vector(self.size_among(&[64]), 2);
        let (bytes, count) = (ty.bits / 8, REGION as u8 / (ty.bits / 8));
        let first = self.rng.u8(..count);
        let skipped = (SHARED_COUNTERS / u32::from(bytes)) as u8;
        let offsets =
            [first, (first + self.rng.u8(1..count)) % count].map(|element| element + skipped);
        let (start, attrs) = (
            self.with(Op::Imul, self.local, REGION.into()),
            Attrs::Pair {
                offsets,
                stride64: false,
            },
        );
        if ty.bits == 32 && self.chance(20) {
            // Two different strides would reach the regions of others.
            let start = self.with(Op::Iadd, start, u64::from(offsets[0] - 64) * 4);
            let loaded = self.b.inst(
                Op::LoadShared2Amd,
                ty,
                &[start],
                Attrs::Pair {
                    offsets: [1; 2],
                    stride64: true,
                },
            );
            self.keep(loaded);
        } else if self.chance(50) {
            let data = self.vector(2, |g| g.pick(ty.bits, false));
            self.b
                .inst(Op::StoreShared2Amd, Type::VOID, &[data, start], attrs);
        } else {
            let loaded = self.b.inst(Op::LoadShared2Amd, ty, &[start], attrs);
            self.keep(loaded);
        }
    }

    pub(super) fn barrier(&mut self, scope: Scope, space: Space) {
        let both = self.chance(25);
        let (shared, buffers) = (
            both || space == Space::Shared,
            both || space != Space::Shared,
        );
        let barrier = Barrier {
            execution: scope,
            memory: scope,
            acquire: true,
            release: true,
            shared,
            buffers,
        };
        self.b
            .inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier));
    }

    /// The index of the invocation that is so far ahead in the workgroup, going round at its end.
    pub(super) fn neighbour(&mut self, distance: u32) -> Value {
        let invocations = self.plan.info.stage().invocations_in_group();
        let ahead = self.with(Op::Iadd, self.local, distance.into());
        let wrapped = self.with(Op::Isub, ahead, invocations.into());
        self.b.alu(Op::Umin, &[ahead, wrapped])
    }

    /// Writes the own region and reads another's, most often in another wave.
    pub(super) fn exchange_across_barrier(&mut self) {
        let (space, invocations) = (
            self.own_space(false),
            self.plan.info.stage().invocations_in_group(),
        );
        self.own_store(space);
        self.barrier(Scope::Workgroup, space);
        let (uniform, distance) = (self.chance(35), self.rng.u32(..invocations));
        let owner = if uniform {
            self.b.constant(32, distance.into())
        } else {
            self.neighbour(distance)
        };
        self.region_load(space, owner, uniform);
        self.barrier(Scope::Workgroup, space);
    }

    pub(super) fn register_access(&mut self) {
        let (register, ty, length) = self.one_of(&self.registers.clone());
        let uniform = self.chance(40);
        let index =
            (length > 0 && self.chance(65)).then(|| self.below(1 << length.ilog2(), uniform));
        let reach = if index.is_some() {
            1 << length.ilog2()
        } else {
            1
        };
        let mut memory = Memory {
            base: self.rng.u32(..=length.max(1) - reach) as i32,
            ..Memory::aligned(1)
        };
        let mut args: Vec<_> = [register].into_iter().chain(index).collect();
        if self.chance(50) {
            let op = if index.is_some() {
                Op::LoadRegIndirect
            } else {
                Op::LoadReg
            };
            let loaded = self.b.inst(op, ty, &args, Attrs::Memory(memory));
            return self.keep(loaded);
        }
        args.insert(0, self.vector(ty.components, |g| g.pick(ty.bits, uniform)));
        memory.write_mask = self.rng.u32(1..1 << ty.components) as u16;
        self.b.inst(
            if index.is_some() {
                Op::StoreRegIndirect
            } else {
                Op::StoreReg
            },
            Type::VOID,
            &args,
            Attrs::Memory(memory),
        );
    }

    /// The spaces that start undefined and vanish at the end, each with the offsets that cover a
    /// region.
    fn transient_quarters(&mut self) -> Vec<(Space, Offset)> {
        let spaces = [
            (Features::SHARED, Space::Shared),
            (Features::SCRATCH, Space::Scratch),
        ];
        let mut quarters = Vec::new();
        for (_, space) in spaces
            .into_iter()
            .filter(|&(feature, _)| self.plan.features.contains(feature))
        {
            for constant in (0..REGION).step_by(8) {
                let offset = Offset {
                    dynamic: self.b.constant(32, 0),
                    constant,
                    modulus: 8,
                };
                quarters.push((space, self.in_region(space, self.local, offset)));
            }
        }
        quarters
    }

    /// Gives shared memory, scratch and the registers their first values.
    pub(super) fn prepare_memory(&mut self) {
        for (space, offset) in self.transient_quarters() {
            let data = self.vector(2, |g| g.input(Kind::Int, 32, false));
            self.access(space, Type::VOID, &[data], offset, |_| {});
        }
        if self.has_shared_counters() {
            let is_first = self.with(Op::Ieq, self.local, 0);
            self.b.begin_if(is_first);
            for (index, (op, bits)) in (0..).zip(COUNTERS) {
                let words = [0, 32, 0, 32]
                    .map(|shift| self.b.constant(32, counter_start(op, bits) >> shift));
                let offset = Offset {
                    dynamic: self.b.constant(32, 0),
                    constant: index * COUNTER_BYTES,
                    modulus: 16,
                };
                let data = self.b.vector(&words);
                self.access(Space::Shared, Type::VOID, &[data], offset, |_| {});
            }
            self.b.begin_else();
            self.b.end();
            self.barrier(Scope::Workgroup, Space::Shared);
        }
        for _ in 0..if self.has(Features::REGISTERS) {
            self.rng.u8(1..3)
        } else {
            0
        } {
            let (ty, length) = (self.any_type(), self.one_of(&[0, 0, 2, 3, 4, 9]));
            let register = self
                .b
                .inst(Op::DeclReg, Type::B32, &[], Attrs::Register { ty, length });
            for base in 0..length.max(1) as i32 {
                let uniform = self.chance(50);
                let data = self.vector(ty.components, |g| g.pick(ty.bits, uniform));
                self.b.inst(
                    Op::StoreReg,
                    Type::VOID,
                    &[data, register],
                    Attrs::Memory(Memory {
                        base,
                        ..Memory::aligned(1)
                    }),
                );
            }
            self.registers.push((register, ty, length));
        }
    }

    /// Observes what would otherwise vanish with the workgroup.
    pub(super) fn observe_memory(&mut self) {
        if self.slots.is_none() {
            return;
        }
        for (register, ty, length) in self.registers.clone() {
            for base in 0..length.max(1) as i32 {
                let loaded = self.b.inst(
                    Op::LoadReg,
                    ty,
                    &[register],
                    Attrs::Memory(Memory {
                        base,
                        ..Memory::aligned(1)
                    }),
                );
                self.observe(loaded);
            }
        }
        let mut places = self.transient_quarters();
        if self.has_shared_counters() {
            self.barrier(Scope::Workgroup, Space::Shared);
            let cell = self.with(Op::Umin, self.spread, (SHARED_COUNTERS - 8).into());
            places.push((
                Space::Shared,
                Offset {
                    dynamic: cell,
                    constant: 0,
                    modulus: 8,
                },
            ));
        }
        for (space, offset) in places {
            let loaded = self.access(space, Type::vector(32, 2), &[], offset, |_| {});
            self.observe(loaded);
        }
    }
}
