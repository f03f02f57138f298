//! Two ops as one instruction.
//!
//! Each rule is tried at the outer op. It matches first and emits last, so one that gives up leaves
//! nothing behind. Most ask two things: that the inner op has no other use, so that it goes; and
//! that the fused instruction can read all its sources without a copy.

use super::{Condition, Unit};
use crate::Selection;
use crate::values::require;
use shc_isa::Op::{self as Hw, *};
use shc_machine::Operand;
use shc_nir::{Flags, Op, Properties, Type, Value};
use std::ops::RangeInclusive;

/// `outer(inner(a, b), c)` as one vector instruction with the sources `a, b, c`.
struct Fusion {
    outer: Op,
    inner: Op,
    fused: Hw,
}

const fn fusion(outer: Op, inner: Op, fused: Hw) -> Fusion {
    Fusion {
        outer,
        inner,
        fused,
    }
}

/// The first that matches is taken.
const FUSIONS: &[Fusion] = &[
    fusion(Op::Iadd, Op::Umul24, v_mad_u32_u24),
    fusion(Op::Iadd, Op::Imul24, v_mad_i32_i24),
    fusion(Op::Iadd, Op::Ishl, v_lshl_add_u32),
    fusion(Op::Iadd, Op::Iadd, v_add3_u32),
    fusion(Op::Iadd, Op::Ixor, v_xad_u32),
    fusion(Op::Ishl, Op::Iadd, v_add_lshl_u32),
    fusion(Op::Ior, Op::Ishl, v_lshl_or_b32),
    fusion(Op::Ior, Op::Iand, v_and_or_b32),
    fusion(Op::Ior, Op::Ior, v_or3_b32),
    fusion(Op::Ixor, Op::Ixor, v_xor3_b32),
    fusion(Op::Imin, Op::Imin, v_min3_i32),
    fusion(Op::Imax, Op::Imax, v_max3_i32),
    fusion(Op::Umin, Op::Umin, v_min3_u32),
    fusion(Op::Umax, Op::Umax, v_max3_u32),
];

/// The integers that are inline constants at any size.
const INLINE_INTEGERS: RangeInclusive<i32> = -16..=64;

/// `outer(inner(value, inner_bound), outer_bound)`, of a minimum and a maximum by constants.
struct Clamp {
    /// The value, the inner bound and the outer one.
    args: [Value; 3],
    inner_bound: u32,
    outer_bound: u32,
}

impl Selection<'_> {
    /// A 32-bit integer op together with one of its operands.
    pub(super) fn fuse_integer(&mut self, value: Value, unit: Unit) -> Option<Operand> {
        self.add_condition(value).or_else(|| match unit {
            Unit::Scalar => self.scalar_shift_then_add(value),
            Unit::Vector => self
                .multiply_add(value)
                .or_else(|| self.integer_clamp(value))
                .or_else(|| self.align_bytes(value))
                .or_else(|| self.fuse_by_table(value)),
        })
    }

    /// The operands of a binary op, in each order that it allows.
    fn either_order(&self, value: Value) -> impl Iterator<Item = [Value; 2]> + use<> {
        let given = <[Value; 2]>::try_from(self.nir.args(value)).ok();
        let commutes = self.nir[value].op.is(Properties::COMMUTATIVE);
        let swapped = given.filter(|_| commutes).map(|[a, b]| [b, a]);
        given.into_iter().chain(swapped)
    }

    /// Emits a vector instruction, unless it would need a copy of a source.
    fn valu_without_copies(&mut self, op: Hw, args: [Value; 3]) -> Option<Operand> {
        let srcs = args.map(|arg| self.operand(arg));
        require(self.reads_directly(op, &srcs))?;
        Some(self.valu(op, srcs))
    }

    fn fuse_by_table(&mut self, value: Value) -> Option<Operand> {
        let outer = self.nir[value].op;
        for fusion in FUSIONS.iter().filter(|fusion| fusion.outer == outer) {
            for [inner, c] in self.either_order(value) {
                if let Some(&[a, b]) = self.only_use_of(inner, fusion.inner)
                    && self.has(fusion.fused)
                    && let Some(result) = self.valu_without_copies(fusion.fused, [a, b, c])
                {
                    return Some(result);
                }
            }
        }
        None
    }

    /// A funnel shift by `bytes << 3` has a form that counts in bytes.
    fn align_bytes(&mut self, shift: Value) -> Option<Operand> {
        let (Op::Shfr, &[high, low, bits]) = (self.nir[shift].op, self.nir.args(shift)) else {
            return None;
        };
        let (Op::Ishl, &[bytes, scale]) = (self.nir[bits].op, self.nir.args(bits)) else {
            return None;
        };
        require(self.nir.constant(scale) == Some(3))?;
        let srcs = [high, low, bytes].map(|arg| self.operand(arg));
        Some(self.valu(v_alignbyte_b32, srcs))
    }

    /// There is no multiply-add of 32 bits. But the one with a 64-bit addend takes no longer than
    /// the product alone, and its low dword does not depend on the addend's high one.
    fn multiply_add(&mut self, sum: Value) -> Option<Operand> {
        let (Op::Iadd, &[left, right]) = (self.nir[sum].op, self.nir.args(sum)) else {
            return None;
        };
        // The result is a pair, which seldom fits where a phi is and would have to be copied there.
        require(!self.selected(sum).feeds_phi)?;
        self.product_plus(right, left)
            .or_else(|| self.product_plus(left, right))
    }

    fn product_plus(&mut self, product: Value, addend: Value) -> Option<Operand> {
        let &[a, b] = self.only_use_of(product, Op::Imul)? else {
            return None;
        };
        require(self.is_in_vgprs(product))?;
        let [a, b, c] = [a, b, addend].map(|arg| self.operand(arg));
        let wide_addend = if let Some(bits) = c.bits() {
            require(INLINE_INTEGERS.contains(&(bits as i32)))?;
            require(self.reads_directly(v_mad_u64_u32, &[a, b]))?;
            Operand::signed(bits as i32, 2)
        } else {
            // An addend that lives on would have to be copied into the pair.
            require(self.selected(addend).uses == 1 && self.is_local(addend))?;
            require(self.reads_directly(v_mad_u64_u32, &[a, b, c]))?;
            match self.local_definition(c) {
                // In a chain of these, the pair of the one before serves as it is.
                Some((inst, Hw::v_mad_u64_u32)) if c.first() == 0 => self.program.defs(inst)[0],
                _ => self.collect(&[c, Operand::undefined(1)]),
            }
        };
        Some(self.valu(v_mad_u64_u32, [a, b, wide_addend]).dword(0))
    }

    /// Matches a minimum or maximum by a constant, around the `opposite` op by another.
    fn match_clamp(&self, outer: Value, opposite: Op) -> Option<Clamp> {
        self.either_order(outer).find_map(|[inner, outer_bound]| {
            self.only_use_of(inner, opposite)?;
            self.either_order(inner).find_map(|[value, inner_bound]| {
                Some(Clamp {
                    args: [value, inner_bound, outer_bound],
                    inner_bound: self.nir.constant(inner_bound)? as u32,
                    outer_bound: self.nir.constant(outer_bound)? as u32,
                })
            })
        })
    }

    /// A value that is clamped between two bounds is the median of the three.
    fn integer_clamp(&mut self, value: Value) -> Option<Operand> {
        let op = self.nir[value].op;
        let (opposite, median) = match op {
            Op::Imin => (Op::Imax, v_med3_i32),
            Op::Imax => (Op::Imin, v_med3_i32),
            Op::Umin => (Op::Umax, v_med3_u32),
            Op::Umax => (Op::Umin, v_med3_u32),
            _ => return None,
        };
        let clamp = self.match_clamp(value, opposite)?;
        // With the bounds the wrong way round the result is the outer bound, and not the median.
        require(match op {
            Op::Imin => (clamp.inner_bound as i32) < clamp.outer_bound as i32,
            Op::Imax => clamp.inner_bound as i32 >= clamp.outer_bound as i32,
            Op::Umin => clamp.inner_bound < clamp.outer_bound,
            _ => clamp.inner_bound >= clamp.outer_bound,
        })?;
        self.valu_without_copies(median, clamp.args)
    }

    /// A 32-bit float minimum or maximum of another, which may be a clamp.
    pub(super) fn float_extremum(&mut self, value: Value) -> Option<Operand> {
        let op = self.nir[value].op;
        require(matches!(op, Op::Fmin | Op::Fmax))?;
        let (fused, args) = match self.match_float_clamp(value) {
            Some(clamp) => (v_med3_f32, clamp.args),
            None => self.either_order(value).find_map(|[inner, c]| {
                let fused = match (self.nir[inner].op, op) {
                    (Op::Fmin, Op::Fmin) => v_min3_f32,
                    (Op::Fmax, Op::Fmax) => v_max3_f32,
                    (Op::Fmin, Op::Fmax) => v_minmax_f32,
                    (Op::Fmax, Op::Fmin) => v_maxmin_f32,
                    _ => return None,
                };
                require(self.is_fusible(inner) && self.has(fused))?;
                let [a, b] = self.args(inner);
                Some((fused, [a, b, c]))
            })?,
        };
        let srcs = args.map(|arg| self.operand(self.strip_signs(arg).bare));
        require(self.reads_directly(fused, &srcs))?;
        self.note_fused(value);
        Some(self.float_op(fused, &args))
    }

    /// The median differs from a clamp only in signed zeros and NaNs. Of a NaN it is the lower
    /// bound, as `min(max(NaN, low), high)` is; but `max(min(NaN, high), low)` is the upper one.
    fn match_float_clamp(&self, value: Value) -> Option<Clamp> {
        let is_less = |a, b| f32::from_bits(a) < f32::from_bits(b);
        let clamp;
        if self.nir[value].op == Op::Fmin {
            clamp = self.match_clamp(value, Op::Fmax)?;
            require(is_less(clamp.inner_bound, clamp.outer_bound))?;
        } else {
            clamp = self.match_clamp(value, Op::Fmin)?;
            require(is_less(clamp.outer_bound, clamp.inner_bound))?;
            require(!self.must_keep(value, Flags::PRESERVE_NAN))?;
        }
        require(!self.must_keep(value, Flags::PRESERVE_SIGNED_ZERO))?;
        Some(clamp)
    }

    /// `(a << shift) + b` on the scalar unit, which has an op for each shift from 1 to 4.
    fn scalar_shift_then_add(&mut self, sum: Value) -> Option<Operand> {
        require(self.nir[sum].op == Op::Iadd)?;
        self.either_order(sum).find_map(|[shifted, b]| {
            let &[a, shift] = self.only_use_of(shifted, Op::Ishl)? else {
                return None;
            };
            let op = match self.nir.constant(shift)? {
                1 => s_lshl1_add_u32,
                2 => s_lshl2_add_u32,
                3 => s_lshl3_add_u32,
                4 => s_lshl4_add_u32,
                _ => return None,
            };
            let srcs = [self.operand(a), self.operand(b)];
            Some(self.salu(op, srcs))
        })
    }

    /// `x + b2i(c)` and `c ? x + 1 : x`, as a sum that takes the condition for its carry.
    pub(super) fn add_condition(&mut self, value: Value) -> Option<Operand> {
        require(self.nir[value].ty == Type::B32)?;
        let (condition, base) = match (self.nir[value].op, self.nir.args(value)) {
            (Op::Iadd, _) => self
                .either_order(value)
                .find_map(|[number, base]| Some((self.only_use_of(number, Op::B2i)?[0], base)))?,
            (Op::Bcsel, &[condition, incremented, base]) => {
                self.only_use_of(incremented, Op::Iadd)?;
                self.either_order(incremented)
                    .find(|&[x, step]| x == base && self.nir.constant(step) == Some(1))?;
                (condition, base)
            }
            _ => return None,
        };
        let base = self.operand(base);
        if base.is_vector() || !self.is_uniform(condition) {
            // Turning a flag into a mask would cost more than the fusion saves.
            require(self.is_mask(condition))?;
            let carry = self.as_mask(condition);
            return Some(self.valu(v_addc_co_u32, [Operand::ZERO, base, carry]));
        }
        Some(match self.as_condition(condition) {
            Condition::SccSet(scc) => self.salu(s_addc_u32, [base, Operand::ZERO, scc]),
            // `x + !scc` is `x - (-1) - scc`.
            Condition::SccClear(scc) => self.salu(s_subb_u32, [base, Operand::signed(-1, 1), scc]),
        })
    }
}
