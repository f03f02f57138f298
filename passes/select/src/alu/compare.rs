//! Compares and votes. The scalar unit gives their result in scc, and the vector unit as a mask.

use super::{BySize, Condition, MaskOp, ONE, scalar_float};
use crate::Selection;
use crate::values::require;
use shc_isa::Op::{self as Hw, *};
use shc_machine::{Class, Operand};
use shc_nir::{Kind, Op, Value};

/// Of floats, an unordered compare is the negation of the opposite ordered one: "less, or a NaN" is
/// "not greater or equal".
fn vector_compares(op: Op) -> Option<BySize> {
    Some(match op {
        Op::Ieq => BySize::all(v_cmp_eq_u16, v_cmp_eq_u32, v_cmp_eq_u64),
        Op::Ine => BySize::all(v_cmp_ne_u16, v_cmp_ne_u32, v_cmp_ne_u64),
        Op::Ilt => BySize::all(v_cmp_lt_i16, v_cmp_lt_i32, v_cmp_lt_i64),
        Op::Ige => BySize::all(v_cmp_ge_i16, v_cmp_ge_i32, v_cmp_ge_i64),
        Op::Ult => BySize::all(v_cmp_lt_u16, v_cmp_lt_u32, v_cmp_lt_u64),
        Op::Uge => BySize::all(v_cmp_ge_u16, v_cmp_ge_u32, v_cmp_ge_u64),
        Op::Feq => BySize::all(v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64),
        Op::Fneu => BySize::all(v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64),
        Op::Fequ => BySize::all(v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64),
        Op::Fneo => BySize::all(v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64),
        Op::Ford => BySize::all(v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64),
        Op::Funord => BySize::all(v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64),
        Op::Flt => BySize::all(v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64),
        Op::Fge => BySize::all(v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64),
        Op::Fltu => BySize::all(v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64),
        Op::Fgeu => BySize::all(v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64),
        _ => return None,
    })
}

/// The scalar instruction that leaves an op's result in scc, for integers or flags of this size.
/// There is none for 16 bits, and at 64 bits only equality.
fn scalar_integer_test(op: Op, bits: u8) -> Option<Hw> {
    Some(match (op, bits) {
        // A bitwise op sets scc if its result is not 0.
        (Op::Iand, 1) => s_and_b32,
        (Op::Ior, 1) => s_or_b32,
        (Op::Ixor, 1) => s_xor_b32,
        (Op::Ieq, 1 | 32) => s_cmp_eq_u32,
        (Op::Ine, 1 | 32) => s_cmp_lg_u32,
        (Op::Ilt, 1 | 32) => s_cmp_lt_i32,
        (Op::Ige, 1 | 32) => s_cmp_ge_i32,
        (Op::Ult, 1 | 32) => s_cmp_lt_u32,
        (Op::Uge, 1 | 32) => s_cmp_ge_u32,
        (Op::Bitz, 32) => s_bitcmp0_b32,
        (Op::Bitnz, 32) => s_bitcmp1_b32,
        (Op::Ieq, 64) => s_cmp_eq_u64,
        (Op::Ine, 64) => s_cmp_lg_u64,
        _ => return None,
    })
}

impl Selection<'_> {
    /// Computes a boolean into scc, if one scalar instruction can.
    pub(super) fn scalar_test(&mut self, value: Value) -> Option<Condition> {
        match (self.nir[value].op, self.nir.args(value)) {
            (Op::VoteAny, &[ballot]) => {
                let mask = self.as_mask(ballot);
                let any_for = self.any_lane_of(MaskOp::AND, &[self.exec(), mask]);
                Some(Condition::SccSet(any_for))
            }
            (Op::VoteAll, &[ballot]) => {
                let mask = self.as_mask(ballot);
                let any_against = self.any_lane_of(MaskOp::AND_NOT, &[self.exec(), mask]);
                Some(Condition::SccClear(any_against))
            }
            (op, &[a, b]) => {
                let is_per_lane = |arg| self.is_in_vgprs(arg) || self.is_mask(arg);
                require(!is_per_lane(a) && !is_per_lane(b))?;
                let bits = self.nir[a].ty.bits;
                let hardware = scalar_integer_test(op, bits).or_else(|| {
                    scalar_float::compare(op).filter(|_| bits == 32 && self.stays_scalar(value))
                })?;
                let srcs = self.sources::<2>(value);
                // A bitwise op writes an SGPR too, although only its scc is wanted.
                let has_result = !hardware.info().defs.is_empty();
                let unused = has_result.then(|| self.program.new_temp(Class::S1));
                Some(Condition::SccSet(self.salu_into(hardware, unused, &srcs)))
            }
            _ => None,
        }
    }

    /// The same, kept as a flag.
    pub fn scalar_test_as_flag(&mut self, value: Value) -> Option<Operand> {
        let condition = self.scalar_test(value)?;
        Some(self.flag_from(condition))
    }

    pub(super) fn vector_compare(&mut self, value: Value) -> Option<Operand> {
        let op = self.nir[value].op;
        let &[a, b] = self.nir.args(value) else {
            return None;
        };
        let mask = match (op, self.nir[a].ty.bits) {
            (Op::Bitz, 32) => self.compare_bit_with_zero(v_cmp_eq_u32, value),
            (Op::Bitnz, 32) => self.compare_bit_with_zero(v_cmp_ne_u32, value),
            (_, bits) => {
                let hardware = vector_compares(op)?.for_bits(bits)?;
                if op.info().operands[0].kind == Kind::Float {
                    self.float_op(hardware, &[a, b])
                } else {
                    let srcs = self.sources::<2>(value);
                    self.valu(hardware, srcs)
                }
            }
        };
        // A vector compare clears the bits of inactive lanes.
        self.note_clean(value);
        Some(mask)
    }

    /// The vector unit has no test of one bit, so the bit is isolated first.
    fn compare_bit_with_zero(&mut self, compare: Hw, test: Value) -> Operand {
        let [word, index] = self.sources(test);
        let bit = match index.bits() {
            Some(index) => self.valu(v_and_b32, [Operand::constant(1 << (index % 32)), word]),
            None => self.valu(v_bfe_u32, [word, index, ONE]),
        };
        self.valu(compare, [Operand::ZERO, bit])
    }
}
