//! Two 16-bit values in one dword: putting them there, and the `v_pk` ops that work on both.
//!
//! For each source of such an op, `op_sel` picks the half that goes into the low result, and
//! `op_sel_hi` the half for the high one. So a swizzle within one dword is free.

use super::Unit;
use super::float::Contraction;
use super::modifiers::{clamping, negating};
use crate::Selection;
use crate::builder::{Sources, plain_modifiers, source_bit};
use crate::values::require;
use arrayvec::ArrayVec;
use shc_isa::Op::{self as Hw, *};
use shc_machine::{AluModifiers, Operand};
use shc_nir::{Attrs, Op, Type, Value};

/// The type of two halves in one dword.
pub(super) const PACKED: Type = Type::vector(16, 2);

/// Where in its dword a 16-bit value lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Low,
    High,
}

impl Side {
    fn of_component(component: u8) -> Self {
        match component % 2 {
            1 => Self::High,
            _ => Self::Low,
        }
    }

    fn first_byte(self) -> u32 {
        match self {
            Self::Low => 0,
            Self::High => 2,
        }
    }
}

/// A 16-bit value, in the dword that it comes from.
#[derive(Clone, Copy)]
pub struct Half {
    pub word: Operand,
    pub side: Side,
}

impl Half {
    pub fn low(word: Operand) -> Self {
        let side = Side::Low;
        Self { word, side }
    }

    fn constant(self) -> Option<u32> {
        Some((self.word.bits()? >> (8 * self.side.first_byte())) as u32 & 0xffff)
    }
}

/// Where the two components of a packed value come from.
struct Components {
    x: Half,
    y: Half,
}

impl Selection<'_> {
    /// Looks through the op that took a 16-bit value out of a dword.
    pub fn half(&mut self, value: Value) -> Half {
        let inst = &self.nir[value];
        let (word, side) = match (inst.op, inst.attrs, self.nir.args(value)) {
            (Op::Unpack32_2x16SplitY, _, &[word]) => (word, Side::High),
            (Op::Mov, Attrs::Swizzle(swizzle), &[vector])
                if inst.ty.bits == 16 && self.nir[vector].ty.components > 1 =>
            {
                return self.half_of(vector, swizzle.get(0));
            }
            _ => (value, Side::Low),
        };
        let word = self.operand(word);
        Half { word, side }
    }

    /// A component of a vector of halves.
    pub fn half_of(&mut self, vector: Value, component: u8) -> Half {
        let position = self.position_of(vector, component);
        let vector = self.operand(vector);
        Half {
            word: self.dword(vector, position / 2),
            side: Side::of_component(position),
        }
    }

    /// The components of a value that only rearranges halves.
    fn components(&mut self, value: Value) -> Option<Components> {
        let inst = &self.nir[value];
        let [x, y] = match (inst.op, inst.attrs, self.nir.args(value)) {
            (_, Attrs::Swizzle(swizzle), &[vector]) if self.nir[vector].ty.components <= 2 => {
                [0, 1].map(|component| Half {
                    word: self.operand(vector),
                    side: Side::of_component(swizzle.get(component)),
                })
            }
            (Op::Vec | Op::Pack32_2x16Split, _, &[x, y]) => [self.half(x), self.half(y)],
            _ => return None,
        };
        Some(Components { x, y })
    }

    /// A `vec`, a swizzle or a pack that puts two halves in one dword.
    pub(super) fn pack(&mut self, value: Value) -> Option<Operand> {
        if let &[x, y] = self.nir.args(value) {
            return Some(self.pack_values(x, y));
        }
        let Components { x, y } = self.components(value)?;
        Some(self.pack_halves(x, y))
    }

    /// A vector of more than two halves, as an image access takes or gives.
    pub(super) fn pack_in_pairs(&mut self, halves: &[Value]) -> Option<Operand> {
        let mut words = ArrayVec::<Operand, 8>::new();
        for pair in halves.chunks(2) {
            let word = match *pair {
                [x, y] if self.nir[y].op != Op::Undef => self.pack_values(x, y),
                _ => self.operand(pair[0]),
            };
            words.try_push(word).ok()?;
        }
        Some(self.collect(&words))
    }

    fn pack_values(&mut self, x_value: Value, y_value: Value) -> Operand {
        let x = self.half(x_value);
        let y = self.half(y_value);
        if (x.side, y.side) == (Side::Low, Side::Low) {
            // Best is no instruction at all: the one that makes `y` writes it in its place.
            if x.word.is_vector()
                && self.selected(y_value).uses == 1
                && let Some(packed) = self.write_beside(x.word, y.word)
            {
                return packed;
            }
            if self.selected(x_value).is_clean && Unit::of(&[x.word, y.word]) == Unit::Vector {
                return self.valu(v_lshl_or_b32, [y.word, Operand::constant(16), x.word]);
            }
        }
        self.pack_halves(x, y)
    }

    /// The dword that has `x` in its low half and `y` in its high one.
    pub fn pack_halves(&mut self, x: Half, y: Half) -> Operand {
        use Side::{High, Low};
        if let (Some(x), Some(y)) = (x.constant(), y.constant()) {
            return Operand::constant(x | y << 16);
        }
        let words = [x.word, y.word];
        let sixteen = Operand::constant(16);
        match (Unit::of(&words), x.side, y.side) {
            (_, Low, High) if x.word == y.word => x.word,
            (Unit::Scalar, Low, Low) => self.salu(s_pack_ll_b32_b16, words),
            (Unit::Scalar, Low, High) => self.salu(s_pack_lh_b32_b16, words),
            (Unit::Scalar, High, High) => self.salu(s_pack_hh_b32_b16, words),
            // These are the middle 32 bits of the 64 that the two dwords make.
            (_, High, Low) => self.valu(v_alignbit_b32, [y.word, x.word, sixteen]),
            _ => {
                // Each byte of the selector names a byte: 0 to 3 of the second source, and 4 to 7
                // of the first. This always works, but needs a literal.
                let two_bytes_from = |first: u32| first | (first + 1) << 8;
                let low = two_bytes_from(x.side.first_byte());
                let high = two_bytes_from(4 + y.side.first_byte());
                let selector = Operand::constant(low | high << 16);
                self.valu(v_perm_b32, [y.word, x.word, selector])
            }
        }
    }

    pub(super) fn packed_integer(&mut self, value: Value) -> Option<Operand> {
        let plain = AluModifiers::default();
        let (op, mods) = match self.nir[value].op {
            Op::Iadd => (v_pk_add_u16, plain),
            Op::Isub => (v_pk_sub_u16, plain),
            Op::Imul => (v_pk_mul_lo_u16, plain),
            Op::Imin => (v_pk_min_i16, plain),
            Op::Imax => (v_pk_max_i16, plain),
            Op::Umin => (v_pk_min_u16, plain),
            Op::Umax => (v_pk_max_u16, plain),
            Op::IaddSat => (v_pk_add_i16, clamping()),
            Op::IsubSat => (v_pk_sub_i16, clamping()),
            Op::UaddSat => (v_pk_add_u16, clamping()),
            Op::UsubSat => (v_pk_sub_u16, clamping()),
            _ => return None,
        };
        Some(self.packed_op(op, self.nir.args(value), mods))
    }

    pub(super) fn packed_float(&mut self, value: Value) -> Option<Operand> {
        require(self.nir[value].ty == PACKED)?;
        if let Some(Contraction { args, neg }) = self.contraction(value) {
            return Some(self.packed_op(v_pk_fma_f16, &args, negating(neg)));
        }
        let args = self.nir.args(value);
        let plain = AluModifiers::default();
        let (op, mods) = match self.nir[value].op {
            Op::Fneg => return self.change_sign(value),
            Op::Fsat => return self.saturate(args[0]),
            Op::Fadd => (v_pk_add_f16, plain),
            Op::Fsub => (v_pk_add_f16, negating(source_bit(1))),
            Op::Fmul => (v_pk_mul_f16, plain),
            Op::Ffma => (v_pk_fma_f16, plain),
            Op::Fmin => (v_pk_min_f16, plain),
            Op::Fmax => (v_pk_max_f16, plain),
            _ => return None,
        };
        Some(self.packed_op(op, args, mods))
    }

    /// An op on two halves at once. Swizzles and negations of its operands become modifiers; the
    /// encoding has none for an absolute value.
    pub(super) fn packed_op(&mut self, op: Hw, args: &[Value], mut mods: AluModifiers) -> Operand {
        mods.op_sel_hi = plain_modifiers(op).op_sel_hi;
        let mut srcs = Sources::new();
        // The sources of which only the low half is negated, and only the high one.
        let mut one_sided = [0; 2];
        for (index, mut arg) in args.iter().copied().enumerate() {
            let bit = source_bit(index);
            if self.nir[arg].op == Op::Fneg && op.info().srcs[index].ty.is_float() {
                arg = self.nir.args(arg)[0];
                mods.neg ^= bit;
            }
            let mut components = None;
            if op.info().srcs[index].ty.is_float()
                && let Some((halves, are_negated)) = self.negated_components(arg)
            {
                components = Some(halves);
                for (negated, is_negated) in one_sided.iter_mut().zip(are_negated) {
                    *negated |= if is_negated { bit } else { 0 };
                }
            }
            let src = match components.or_else(|| self.components(arg)) {
                Some(Components { x, y }) if x.word == y.word && x.word.bits().is_none() => {
                    if x.side == Side::High {
                        mods.op_sel |= bit;
                    }
                    if y.side == Side::Low {
                        mods.op_sel_hi &= !bit;
                    }
                    x.word
                }
                _ => self.operand(arg),
            };
            srcs.push(self.packed_constant_in_sgpr(src));
        }
        // Each half of the result has negations of its own.
        mods.neg_hi = mods.neg ^ one_sided[1];
        mods.neg ^= one_sided[0];
        self.valu_with(op, &srcs, mods)
    }

    /// The components of a `vec` of halves from one register, of which either is negated first.
    fn negated_components(&mut self, value: Value) -> Option<(Components, [bool; 2])> {
        let (Op::Vec, &[x, y]) = (self.nir[value].op, self.nir.args(value)) else {
            return None;
        };
        let are_negated = [x, y].map(|half| self.nir[half].op == Op::Fneg);
        require(are_negated.contains(&true))?;
        let [x, y] = [x, y].map(|half| match self.nir[half].op {
            Op::Fneg => self.half(self.nir.args(half)[0]),
            _ => self.half(half),
        });
        require(x.word == y.word && x.word.bits().is_none())?;
        Some((Components { x, y }, are_negated))
    }

    /// The chips differ in what an inline constant puts in the high half of a packed source. Only
    /// 0 is the same on all, so any other constant goes through an SGPR.
    pub(super) fn packed_constant_in_sgpr(&mut self, operand: Operand) -> Operand {
        match operand.bits() {
            Some(1..) => self.in_sgprs(operand),
            _ => operand,
        }
    }
}
