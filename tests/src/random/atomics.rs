//! Atomics whose outcome does not depend on the order of lanes and waves.
//!
//! One whose result is used has its cell to itself. Contended ones have cells that no other kind of
//! op touches.

use super::layout::*;
use super::memory::{Offset, Space};
use super::{Features, Generator};
use shc_nir::*;

impl Generator<'_> {
    pub(super) fn atomic(&mut self) {
        match self.rng.u8(..5) {
            0 | 1 => self.contended_atomic(),
            2 if self.plan.scene.is_some() => self.contended_atomic(),
            2 if self.has(Features::SUBGROUPS) => self.wave_atomic(),
            3 if self.has(Features::FLOATS) && self.chance(50) => self.own_float_atomic(),
            _ => self.own_atomic(),
        }
    }

    fn atomic_access(
        &mut self,
        space: Space,
        op: AtomicOp,
        data: &[Value],
        offset: Offset,
    ) -> Value {
        let ty = self.b.ty(data[0]);
        let aligned = Memory::aligned((ty.bits / 8).into());
        self.access(space, ty, data, offset, |memory| {
            *memory = Memory {
                base: memory.base,
                atomic: Some(op),
                ..aligned
            }
        })
    }

    /// Any integer atomic, with its result: nothing else touches the cell.
    fn own_atomic(&mut self) {
        use AtomicOp::*;
        let op = self.one_of(&[
            Iadd,
            Imin,
            Umin,
            Imax,
            Umax,
            Iand,
            Ior,
            Ixor,
            Exchange,
            CompareExchange,
            IncrementWrap,
            DecrementWrap,
        ]);
        let (space, bits, uniform) = (
            self.own_space(false),
            self.size_among(&[64]),
            self.chance(25),
        );
        let offset = self.offset_within(REGION, (bits / 8).into(), (bits / 8).into(), false);
        let offset = self.in_region(space, self.local, offset);
        let mut data = vec![self.pick(bits, uniform)];
        if op == CompareExchange {
            let (current, matches) = (
                self.access(space, Type::scalar(bits), &[], offset, |_| {}),
                self.pick(1, false),
            );
            data.insert(0, self.b.alu(Op::Bcsel, &[matches, current, data[0]]));
        }
        let old = self.atomic_access(space, op, &data, offset);
        let old = self.zero_in_helpers(old);
        self.keep(old);
    }

    /// A float atomic with its result, on a cell that is first given a number with which nothing
    /// rounds.
    fn own_float_atomic(&mut self) {
        let op = self.one_of(&[AtomicOp::Fadd, AtomicOp::Fmin, AtomicOp::Fmax]);
        let (space, bits, uniform) = (
            self.own_space(false),
            self.size_among(&[64]),
            self.chance(25),
        );
        let offset = self.offset_within(REGION, (bits / 8).into(), (bits / 8).into(), false);
        let offset = self.in_region(space, self.local, offset);
        let start = self.b.constant(bits, float_bits(bits, 0.25));
        self.access(space, Type::VOID, &[start], offset, |_| {});
        for _ in 0..2 {
            let data = self.small(bits, uniform);
            let old = self.atomic_access(space, op, &[data], offset);
            let old = self.zero_in_helpers(old);
            self.keep(old);
        }
    }

    /// All active lanes add the same number to a cell of the first. The sum of what they get is
    /// free of their order.
    fn wave_atomic(&mut self) {
        let (space, bits) = (self.own_space(false), self.size_among(&[64]));
        let (owner, addend) = (self.surely_uniform(self.local), self.pick(bits, true));
        let cell = Offset {
            dynamic: self.b.constant(32, 0),
            constant: 8 * self.rng.u32(..4),
            modulus: 8,
        };
        let (offset, addend) = (
            self.in_region(space, owner, cell),
            self.surely_uniform(addend),
        );
        self.barrier(Scope::Subgroup, space);
        let old = self.atomic_access(space, AtomicOp::Iadd, &[addend], offset);
        self.barrier(Scope::Subgroup, space);
        let sum = self.sum(Op::Reduce, old);
        self.keep(sum);
    }

    pub(super) fn has_shared_counters(&self) -> bool {
        self.has(Features::SHARED | Features::ATOMICS | Features::BARRIERS)
    }

    fn contended_atomic(&mut self) {
        let index = self.rng.usize(..COUNTERS.len());
        let (op, bits) = COUNTERS[index];
        let is_float = matches!(op, AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax);
        if is_float && !self.has(Features::FLOATS) || bits == 64 && !self.has(Features::WIDE) {
            return self.contended_atomic();
        }
        let space = if self.has_shared_counters() && self.chance(50) {
            Space::Shared
        } else {
            Space::Buffer(COUNTS)
        };
        let constant = index as u32 * COUNTER_BYTES;
        if space == Space::Shared && (op, bits) == (AtomicOp::Iadd, 32) && self.has(Features::AMD) {
            let op = self.one_of(&[Op::SharedAppendAmd, Op::SharedConsumeAmd]);
            self.b.inst(
                op,
                Type::B32,
                &[],
                Attrs::Memory(Memory {
                    base: constant as i32,
                    ..Memory::aligned(4)
                }),
            );
            return;
        }
        let (uniform_data, uniform_cell) = (self.chance(40), self.chance(50));
        let data = if is_float {
            self.small(bits, uniform_data)
        } else {
            self.pick(bits, uniform_data)
        };
        let cell = self.below(2, uniform_cell);
        let offset = Offset {
            dynamic: self.with(Op::Ishl, cell, 3),
            constant,
            modulus: 8,
        };
        self.atomic_access(space, op, &[data], offset);
    }
}
