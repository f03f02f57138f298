//! Two ops as one instruction.

use crate::Selection;
use shc_isa::Op::{self as Hw, *};
use shc_machine::{Class, Operand};
use shc_nir::{Flags, Op, Properties, Type, Value};

/// `outer(inner(a, b), c)` as one instruction with the sources `a, b, c`.
const FUSIONS: &[(Op, Op, Hw)] = &[
    (Op::Iadd, Op::Umul24, v_mad_u32_u24),
    (Op::Iadd, Op::Imul24, v_mad_i32_i24),
    (Op::Iadd, Op::Ishl, v_lshl_add_u32),
    (Op::Iadd, Op::Iadd, v_add3_u32),
    (Op::Iadd, Op::Ixor, v_xad_u32),
    (Op::Ishl, Op::Iadd, v_add_lshl_u32),
    (Op::Ior, Op::Ishl, v_lshl_or_b32),
    (Op::Ior, Op::Iand, v_and_or_b32),
    (Op::Ior, Op::Ior, v_or3_b32),
    (Op::Ixor, Op::Ixor, v_xor3_b32),
    (Op::Imin, Op::Imin, v_min3_i32),
    (Op::Imax, Op::Imax, v_max3_i32),
    (Op::Umin, Op::Umin, v_min3_u32),
    (Op::Umax, Op::Umax, v_max3_u32),
];

impl Selection<'_> {
    /// The operands of a binary op, in each order that it allows.
    fn either_order(&self, value: Value) -> impl Iterator<Item = [Value; 2]> + use<> {
        let pair = <[Value; 2]>::try_from(self.nir.args(value)).ok();
        let swapped = pair
            .filter(|_| self.nir[value].op.is(Properties::COMMUTATIVE))
            .map(|[a, b]| [b, a]);
        pair.into_iter().chain(swapped)
    }

    /// A 32-bit integer op on the vector unit, with one of its operands.
    pub fn fuse(&mut self, value: Value) -> Option<Operand> {
        if let Some(fused) = self
            .multiply_add(value)
            .or_else(|| self.integer_clamp(value))
            .or_else(|| self.align_bytes(value))
        {
            return Some(fused);
        }
        let outer = self.nir[value].op;
        for &(_, inner, hardware) in FUSIONS.iter().filter(|fusion| fusion.0 == outer) {
            for [swallowed, c] in self.either_order(value) {
                if let Some(&[a, b]) = self
                    .only_use_of(swallowed, inner)
                    .filter(|_| self.has(hardware))
                {
                    let operands = [a, b, c].map(|arg| self.get(arg));
                    if self.reads_directly(hardware, &operands) {
                        return Some(self.valu(hardware, operands));
                    }
                }
            }
        }
        None
    }

    /// A funnel shift by whole bytes needs no count in bits.
    fn align_bytes(&mut self, shift: Value) -> Option<Operand> {
        let (Op::Shfr, &[high, low, bits]) = (self.nir[shift].op, self.nir.args(shift)) else {
            return None;
        };
        let (Op::Ishl, &[bytes, scale]) = (self.nir[bits].op, self.nir.args(bits)) else {
            return None;
        };
        if self.nir.constant(scale) != Some(3) {
            return None;
        }
        let operands = [high, low, bytes].map(|arg| self.get(arg));
        Some(self.valu(v_alignbyte_b32, operands))
    }

    /// There is no multiply-add of 32 bits, but the one of 64 takes no longer than the product alone, and its low
    /// half does not depend on the addend's high half.
    fn multiply_add(&mut self, sum: Value) -> Option<Operand> {
        // A pair seldom fits where the phi is, and would have to be copied there.
        let (Op::Iadd, &[left, right], false) = (
            self.nir[sum].op,
            self.nir.args(sum),
            self.state.values[sum].feeds_phi,
        ) else {
            return None;
        };
        self.product_plus(right, left)
            .or_else(|| self.product_plus(left, right))
    }

    fn product_plus(&mut self, product: Value, addend: Value) -> Option<Operand> {
        let &[a, b] = self
            .only_use_of(product, Op::Imul)
            .filter(|_| self.state.values[product].operand.is_vector())?
        else {
            return None;
        };
        let [a, b, c] = [a, b, addend].map(|arg| self.get(arg));
        // An addend that lives on would have to be copied into the pair.
        let is_movable = match c.bits() {
            Some(bits) => (-16..=64).contains(&(bits as i32)),
            None => self.state.values[addend].uses == 1 && self.is_local(addend),
        };
        if !is_movable
            || !self.reads_directly(
                v_mad_u64_u32,
                &[a, b, if c.bits().is_some() { Operand::ZERO } else { c }],
            )
        {
            return None;
        }
        let pair = match (c.bits(), self.maker(c)) {
            (Some(bits), _) => Operand::signed(bits as i32, 2),
            (_, Some((inst, Hw::v_mad_u64_u32))) if c.first() == 0 => self.program.defs(inst)[0],
            _ => self.collect(&[c, Operand::undefined(1)]),
        };
        Some(self.valu(v_mad_u64_u32, [a, b, pair]).dword(0))
    }

    /// `[value, first bound, second bound]` of `outer(inner(value, first), second)`, with the bounds' bits.
    fn bounded(&self, outer: Value, inner: Op) -> Option<([Value; 3], [u32; 2])> {
        self.either_order(outer).find_map(|[swallowed, second]| {
            self.only_use_of(swallowed, inner)?;
            self.either_order(swallowed).find_map(|[value, first]| {
                Some((
                    [value, first, second],
                    [
                        self.nir.constant(first)? as u32,
                        self.nir.constant(second)? as u32,
                    ],
                ))
            })
        })
    }

    /// A value between constant bounds is the median of the three.
    fn integer_clamp(&mut self, value: Value) -> Option<Operand> {
        let (inner, median, sign, lower_first) = match self.nir[value].op {
            Op::Imin => (Op::Imax, v_med3_i32, 1 << 31, true),
            Op::Imax => (Op::Imin, v_med3_i32, 1 << 31, false),
            Op::Umin => (Op::Umax, v_med3_u32, 0, true),
            Op::Umax => (Op::Umin, v_med3_u32, 0, false),
            _ => return None,
        };
        let (args, [first, second]) = self.bounded(value, inner)?;
        let operands = args.map(|arg| self.get(arg));
        ((first ^ sign < second ^ sign) == lower_first && self.reads_directly(median, &operands))
            .then(|| self.valu(median, operands))
    }

    /// Two minimums or maximums of floats. The median differs from a clamp only in NaNs and signed zeros.
    pub fn float_extremum(&mut self, value: Value) -> Option<Operand> {
        let (op, opposite, of_three) = match self.nir[value].op {
            Op::Fmin => (Op::Fmin, Op::Fmax, v_min3_f32),
            Op::Fmax => (Op::Fmax, Op::Fmin, v_max3_f32),
            _ => return None,
        };
        let is_ordered = |[first, second]: [f32; 2]| {
            if op == Op::Fmin {
                first < second
            } else {
                second < first
            }
        };
        // Of a NaN the median is the lower bound, as `min(max(NaN, low), high)` is.
        let unkept = if op == Op::Fmin {
            Flags::PRESERVE_SIGNED_ZERO
        } else {
            Flags::PRESERVE_SIGNED_ZERO | Flags::PRESERVE_NAN
        };
        let clamp = self.bounded(value, opposite).filter(|&(_, bounds)| {
            is_ordered(bounds.map(f32::from_bits)) && !self.must_keep(value, unkept)
        });
        let chain = || {
            self.either_order(value).find_map(|[inner, c]| {
                self.only_use_of(inner, op)
                    .map(|args| (of_three, [args[0], args[1], c]))
            })
        };
        let (hardware, args) = clamp.map(|(args, _)| (v_med3_f32, args)).or_else(chain)?;
        let operands = args.map(|arg| self.get(self.strip_signs(arg).0));
        self.state.values[value].is_fused = self.reads_directly(hardware, &operands);
        self.state.values[value]
            .is_fused
            .then(|| self.float_op(hardware, &args, 0))
    }

    pub fn scalar_shift_add(&mut self, value: Value) -> Option<Operand> {
        let (shifted, shift, addend) = self
            .either_order(value)
            .filter(|_| self.nir[value].op == Op::Iadd)
            .find_map(|[a, addend]| {
                let &[shifted, shift] = self.only_use_of(a, Op::Ishl)? else {
                    return None;
                };
                Some((
                    shifted,
                    self.nir
                        .constant(shift)
                        .filter(|shift| (1..=4).contains(shift))?,
                    addend,
                ))
            })?;
        let operands = [self.get(shifted), self.get(addend)];
        Some(self.salu(
            [
                s_lshl1_add_u32,
                s_lshl2_add_u32,
                s_lshl3_add_u32,
                s_lshl4_add_u32,
            ][shift as usize - 1],
            operands,
        ))
    }

    /// `x + b2i(c)` and `c ? x + 1 : x` take the condition as a carry.
    pub fn count_if(&mut self, value: Value) -> Option<Operand> {
        let (condition, base) = match (self.nir[value].op, self.nir.args(value)) {
            _ if self.nir[value].ty != Type::B32 => return None,
            (Op::Iadd, _) => self
                .either_order(value)
                .find_map(|[one, base]| Some((self.only_use_of(one, Op::B2i)?[0], base)))?,
            (Op::Bcsel, &[condition, more, base]) => {
                self.only_use_of(more, Op::Iadd)?;
                self.either_order(more)
                    .find(|&[x, one]| x == base && self.nir.constant(one) == Some(1))?;
                (condition, base)
            }
            _ => return None,
        };
        let base = self.get(base);
        if base.is_vector() || !self.is_uniform(condition) {
            let mask = Some(condition)
                .filter(|&condition| self.is_mask(condition))
                .map(|condition| self.mask(condition))?;
            return Some(self.valu(v_addc_co_u32, [Operand::ZERO, base, mask]));
        }
        let ((scc, inverted), sum) = (self.scc(condition), self.program.new_temp(Class::S1));
        match inverted {
            true => self.salu_into(s_subb_u32, Some(sum), &[base, Operand::signed(-1, 1), scc]),
            false => self.salu_into(s_addc_u32, Some(sum), &[base, Operand::ZERO, scc]),
        };
        Some(sum)
    }
}
