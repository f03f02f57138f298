//! Reads an acceleration structure, as [`shc_abi::bvh`] describes it.

use super::state::{Field, Query};
use crate::translator::Translator;
use crate::values::Components;
use shc_abi::bvh::{ADDRESS_BITS, POINTER_SHIFT, TYPE_MASK};
use shc_nir::{Access, Attrs, Memory, Op, Type, Value, build};

/// The bits of 64 above those that the hardware reads of an address.
const SPARE_BITS: u32 = u64::BITS - ADDRESS_BITS;

/// The descriptor under which a pointer counts from address 0 and may reach any address. So one
/// serves every structure, and the lanes of a wave may be in different ones.
const ALL_MEMORY: [u32; 4] = {
    const SORTS_CHILDREN: u32 = 1 << 31;
    const LAST_NODE: u64 = (1 << 42) - 1;
    const GIVES_BARYCENTRICS: u32 = 1 << 24;
    const TYPE_OF_HIERARCHY: u32 = 8 << 28;
    [
        0,
        SORTS_CHILDREN,
        LAST_NODE as u32,
        (LAST_NODE >> 32) as u32 | GIVES_BARYCENTRICS | TYPE_OF_HIERARCHY,
    ]
};

/// Three rows of four floats.
pub type Matrix = [Components; 3];

impl Translator {
    /// One to four dwords of a structure, which no shader writes.
    pub(super) fn load_words(&mut self, address: Value, offset: u32, count: u8) -> Components {
        let memory = Memory {
            base: offset as i32,
            access: Access::REORDERABLE | Access::READ_ONLY,
            ..Memory::aligned(4)
        };
        let ty = Type::vector(32, count);
        let words = (self.nir).inst(Op::LoadGlobal, ty, &[address], Attrs::Memory(memory));
        self.channels(words)
    }

    /// The pointer from which the ids of the structure at an address count.
    pub(super) fn root_pointer(&mut self, structure: Value) -> Value {
        let offset = self.load_words(structure, 0, 1)[0];
        let s = &mut self.nir;
        let root = build!(s, (Iadd structure (U2u 64 offset)));
        build!(s, (Ushr (Ishl root SPARE_BITS) {SPARE_BITS + POINTER_SHIFT}))
    }

    /// The same for the bottom level of the instance at an address.
    pub(super) fn bottom_pointer(&mut self, query: Query, instance: Value) -> Value {
        let halves = self.load_words(instance, query.layout.root, 2);
        self.nir.alu(Op::Pack64_2x32Split, &halves)
    }

    /// The address that a pointer without a type stands for.
    fn address_at(&mut self, pointer: Value) -> Value {
        let s = &mut self.nir;
        build!(s, (Ishr (Ishl pointer {SPARE_BITS + POINTER_SHIFT}) SPARE_BITS))
    }

    pub(super) fn node_address(&mut self, base: Value, id: Value) -> Value {
        let s = &mut self.nir;
        let pointer = build!(s, (Iadd base (U2u 64 (Iand id {!TYPE_MASK}))));
        self.address_at(pointer)
    }

    /// The links lie below the root, in the reverse order of their nodes.
    pub(super) fn parent_of(&mut self, base: Value, id: Value) -> Value {
        let root = self.address_at(base);
        let s = &mut self.nir;
        let below = build!(s, (Iadd (Ishl (Ushr id POINTER_SHIFT) 2) 4));
        let link = build!(s, (Isub root (U2u 64 below)));
        self.load_words(link, 0, 1)[0]
    }

    pub(super) fn load_transform(&mut self, instance: Value, offset: u32) -> Matrix {
        [0, 16, 32].map(|row| self.load_words(instance, offset + row, 4))
    }

    /// The origin and the direction of the ray, in the space of the instance at an address.
    pub(super) fn object_ray(&mut self, query: Query, instance: Value) -> [[Value; 3]; 2] {
        let matrix = self.load_transform(instance, query.layout.world_to_object);
        let origin = self.field(query, Field::WorldOrigin);
        let direction = self.field(query, Field::WorldDirection);
        let s = &mut self.nir;
        let moved = matrix.map(|row| {
            let term = |sum, axis: usize| s.alu(Op::Ffma, &[row[axis], origin[axis], sum]);
            (0..3).fold(row[3], term)
        });
        let turned = matrix.map(|row| {
            let first = s.alu(Op::Fmul, &[row[0], direction[0]]);
            let term = |sum, axis: usize| s.alu(Op::Ffma, &[row[axis], direction[axis], sum]);
            (1..3).fold(first, term)
        });
        [moved, turned]
    }

    /// What the hardware says of the ray and a node of the level that the walk is in.
    pub(super) fn intersect(&mut self, query: Query, id: Value) -> Components {
        let [base, far] = [Field::Base, Field::FAR].map(|it| self.field(query, it)[0]);
        let origin = self.field(query, Field::Origin);
        let direction = self.field(query, Field::Direction);
        let s = &mut self.nir;
        let descriptor = ALL_MEMORY.map(|word| s.constant(32, word.into()));
        let pointer = build!(s, (Iadd base (U2u 64 id)));
        let halves = [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY];
        let halves = halves.map(|half| s.alu(half, &[pointer]));
        // Three reciprocals on each trip cost little beside the load, and save three registers.
        let inverse = [0, 1, 2].map(|axis| s.alu(Op::Frcp, &[direction[axis]]));
        let operands: [&[Value]; 6] = [&descriptor, &halves, &[far], &origin, &direction, &inverse];
        let operands = operands.map(|components| s.vector(components));
        let ty = Type::vector(32, 4);
        let result = s.inst(Op::Bvh64IntersectRayAmd, ty, &operands, Attrs::None);
        self.channels(result)
    }
}
