//! Integer arithmetic. A uniform value stays on the scalar unit wherever that has the op.

use super::modifiers::clamping;
use super::{Direction, Extension, Unit};
use crate::Selection;
use crate::builder::{Sources, plain_modifiers, source_bit};
use crate::values::require;
use shc_isa::Flags;
use shc_isa::Op::{self as Hw, *};
use shc_machine::{AluModifiers, Operand};
use shc_nir::{Kind, Op, Properties, Value};
use std::ops::Range;

/// The instruction for an op on each unit.
#[derive(Clone, Copy)]
struct ByUnit {
    scalar: Option<Hw>,
    vector: Hw,
}

const fn both(scalar: Hw, vector: Hw) -> ByUnit {
    let scalar = Some(scalar);
    ByUnit { scalar, vector }
}

const fn vector_only(vector: Hw) -> ByUnit {
    let scalar = None;
    ByUnit { scalar, vector }
}

/// The ops that are one instruction.
fn one_instruction(op: Op, bits: u8) -> Option<ByUnit> {
    Some(match (op, bits) {
        (Op::Iand, ..=32) => both(s_and_b32, v_and_b32),
        (Op::Ior, ..=32) => both(s_or_b32, v_or_b32),
        (Op::Ixor, ..=32) => both(s_xor_b32, v_xor_b32),
        (Op::Inot, ..=32) => both(s_not_b32, v_not_b32),
        // The scalar unit has no 16-bit ops. But the low half of a sum or a product does not depend
        // on the garbage above its operands, so the 32-bit op serves.
        (Op::Iadd, 16) => both(s_add_u32, v_add_u16),
        (Op::Isub, 16) => both(s_sub_u32, v_sub_u16),
        (Op::Imul, 16) => both(s_mul_i32, v_mul_lo_u16),
        (Op::Ishl, 16) => vector_only(v_lshlrev_b16),
        (Op::Ishr, 16) => vector_only(v_ashrrev_i16),
        (Op::Ushr, 16) => vector_only(v_lshrrev_b16),
        (Op::Imin, 16) => vector_only(v_min_i16),
        (Op::Imax, 16) => vector_only(v_max_i16),
        (Op::Umin, 16) => vector_only(v_min_u16),
        (Op::Umax, 16) => vector_only(v_max_u16),
        (Op::Iadd, 32) => both(s_add_u32, v_add_u32),
        (Op::Isub, 32) => both(s_sub_u32, v_sub_u32),
        (Op::Imul, 32) => both(s_mul_i32, v_mul_lo_u32),
        (Op::ImulHigh, 32) => both(s_mul_hi_i32, v_mul_hi_i32),
        (Op::UmulHigh, 32) => both(s_mul_hi_u32, v_mul_hi_u32),
        (Op::Imul24, 32) => vector_only(v_mul_i32_i24),
        (Op::Umul24, 32) => vector_only(v_mul_u32_u24),
        (Op::Ishl, 32) => both(s_lshl_b32, v_lshlrev_b32),
        (Op::Ishr, 32) => both(s_ashr_i32, v_ashrrev_i32),
        (Op::Ushr, 32) => both(s_lshr_b32, v_lshrrev_b32),
        (Op::Imin, 32) => both(s_min_i32, v_min_i32),
        (Op::Imax, 32) => both(s_max_i32, v_max_i32),
        (Op::Umin, 32) => both(s_min_u32, v_min_u32),
        (Op::Umax, 32) => both(s_max_u32, v_max_u32),
        (Op::Ubfe, 32) => vector_only(v_bfe_u32),
        (Op::Ibfe, 32) => vector_only(v_bfe_i32),
        (Op::Bfm, 32) => both(s_bfm_b32, v_bfm_b32),
        (Op::BitfieldSelect, 32) => vector_only(v_bfi_b32),
        (Op::Shfr, 32) => vector_only(v_alignbit_b32),
        (Op::BitfieldReverse, 32) => both(s_brev_b32, v_bfrev_b32),
        (Op::FindLsb, 32) => both(s_ff1_i32_b32, v_ffbl_b32),
        (Op::UfindMsbRev, 32) => both(s_flbit_i32_b32, v_ffbh_u32),
        (Op::IfindMsbRev, 32) => both(s_flbit_i32, v_ffbh_i32),
        (Op::Ishl, 64) => both(s_lshl_b64, v_lshlrev_b64),
        (Op::Ishr, 64) => both(s_ashr_i64, v_ashrrev_i64),
        (Op::Ushr, 64) => both(s_lshr_b64, v_lshrrev_b64),
        _ => return None,
    })
}

/// The vector op that saturates when it is given `clamp`.
fn saturating(op: Op, bits: u8) -> Option<Hw> {
    Some(match (op, bits) {
        (Op::IaddSat, 16) => v_add_i16,
        (Op::IsubSat, 16) => v_sub_i16,
        (Op::UaddSat, 16) => v_add_u16,
        (Op::UsubSat, 16) => v_sub_u16,
        (Op::IaddSat, 32) => v_add_i32,
        (Op::IsubSat, 32) => v_sub_i32,
        (Op::UaddSat, 32) => v_add_u32,
        (Op::UsubSat, 32) => v_sub_u32,
        _ => return None,
    })
}

impl Selection<'_> {
    pub(super) fn integer(&mut self, value: Value) -> Option<Operand> {
        let op = self.nir[value].op;
        let args = self.nir.args(value);
        let ty = self.nir[*args.first()?].ty;
        require(op.info().result.kind == Kind::Int && !op.is(Properties::CONVERSION))?;
        if ty.components == 2
            && let Some(result) = self.packed_integer(value)
        {
            return Some(result);
        }

        let srcs: Sources = args.iter().map(|&arg| self.operand(arg)).collect();
        if let Some(hardware) = saturating(op, ty.bits) {
            return Some(self.valu_with(hardware, &srcs, clamping()));
        }
        if let Some(field) = self.constant_field(op, &srcs) {
            return Some(field);
        }
        // A uniform op fetches its operands from VGPRs if it must, so that what depends on it is
        // scalar again.
        let unit = if self.is_uniform(value) {
            Unit::Scalar
        } else {
            Unit::of(&srcs)
        };
        if ty.bits == 32
            && let Some(fused) = self.fuse_integer(value, unit)
        {
            self.note_fused(value);
            return Some(fused);
        }
        match (one_instruction(op, ty.bits), ty.bits) {
            (Some(forms), _) => Some(self.on_unit(unit, forms, &srcs)),
            (None, 32) => self.integer_sequence(op, &srcs, unit),
            (None, 64) => self.wide_integer(op, &srcs, unit),
            (None, _) => None,
        }
    }

    /// Emits the form for `unit`, or the vector one if there is no other.
    fn on_unit(&mut self, unit: Unit, forms: ByUnit, srcs: &[Operand]) -> Operand {
        match (unit, forms.scalar, srcs) {
            (Unit::Scalar, Some(op), &[a]) => self.salu(op, [a]),
            (Unit::Scalar, Some(op), &[a, b]) => self.salu(op, [a, b]),
            // A vector shift has its count first, where a short encoding can have a constant.
            (_, _, &[a, b]) if forms.vector.is(Flags::REVERSED) => self.valu(forms.vector, [b, a]),
            _ => self.valu_with(forms.vector, srcs, AluModifiers::default()),
        }
    }

    /// A 32-bit op that another rule needs as a step, on the unit where its operands are.
    pub fn word_op(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        // The optimiser has not seen these steps, and a dword of a 64-bit mask is often trivial.
        const ALL_ONES: u64 = u32::MAX as u64;
        match (op, a.bits(), b.bits()) {
            (Op::Ior | Op::Ixor, _, Some(0)) => a,
            (Op::Ior | Op::Ixor, Some(0), _) => b,
            (Op::Iand, _, Some(ALL_ONES)) | (Op::Iand, Some(0), _) => a,
            (Op::Iand, Some(ALL_ONES), _) | (Op::Iand, _, Some(0)) => b,
            _ => {
                let forms = one_instruction(op, 32).expect("an op of one instruction");
                self.on_unit(Unit::of(&[a, b]), forms, &[a, b])
            }
        }
    }

    /// A bit-field extraction whose offset and width are constants. Both count modulo 32.
    fn constant_field(&mut self, op: Op, srcs: &[Operand]) -> Option<Operand> {
        let extension = match op {
            Op::Ubfe => Extension::Zero,
            Op::Ibfe => Extension::Sign,
            _ => return None,
        };
        let &[word, offset, width] = srcs else {
            return None;
        };
        let offset = offset.bits()? as u32 % 32;
        let width = width.bits()? as u32 % 32;
        Some(self.extract(word, offset..offset + width, extension))
    }

    /// These bits of a dword, extended, by the shortest instruction. The field ends with the dword
    /// at the latest.
    pub fn extract(&mut self, word: Operand, field: Range<u32>, extension: Extension) -> Operand {
        use Extension::{Sign, Zero};
        let width = field.end - field.start;
        if width == 0 {
            return Operand::ZERO;
        }
        let offset = Operand::constant(field.start);
        // A shift or a mask has a short encoding, and `v_bfe` has not.
        if field.end >= 32 {
            return match extension {
                Zero => self.word_op(Op::Ushr, word, offset),
                Sign => self.word_op(Op::Ishr, word, offset),
            };
        }
        if field.start == 0 && extension == Zero {
            return self.word_op(Op::Iand, word, Operand::constant((1 << width) - 1));
        }
        // `s_bfe` has the offset and the width in one source, which so takes a literal.
        let both = Operand::constant(field.start | width << 16);
        let is_low = |bits| field == (0..bits);
        match (Unit::of(&[word]), extension) {
            (Unit::Vector, Zero) => self.valu(v_bfe_u32, [word, offset, Operand::constant(width)]),
            (Unit::Vector, Sign) => self.valu(v_bfe_i32, [word, offset, Operand::constant(width)]),
            (Unit::Scalar, Sign) if is_low(8) => self.salu(s_sext_i32_i8, [word]),
            (Unit::Scalar, Sign) if is_low(16) => self.salu(s_sext_i32_i16, [word]),
            (Unit::Scalar, Sign) => self.salu(s_bfe_i32, [word, both]),
            (Unit::Scalar, Zero) => self.salu(s_bfe_u32, [word, both]),
        }
    }

    /// The 32-bit ops that do not map to one instruction with the same operands.
    fn integer_sequence(&mut self, op: Op, srcs: &[Operand], unit: Unit) -> Option<Operand> {
        use Extension::{Sign, Zero};
        let element = |index: Operand, width: u32| {
            let start = index.bits()? as u32 % (32 / width) * width;
            Some(start..start + width)
        };
        Some(match (op, srcs) {
            (Op::Iabs, &[a]) if unit == Unit::Scalar => self.salu(s_abs_i32, [a]),
            (Op::Iabs, &[a]) => {
                let negated = self.valu(v_sub_u32, [Operand::ZERO, a]);
                self.valu(v_max_i32, [a, negated])
            }
            (Op::BitCount, &[a]) if unit == Unit::Scalar => self.salu(s_bcnt1_i32_b32, [a]),
            // The vector form adds its second source to the count.
            (Op::BitCount, &[a]) => self.valu(v_bcnt_u32_b32, [a, Operand::ZERO]),
            (Op::UaddCarry, &[a, b]) => self.carry_as_number(unit, Direction::Add, a, b),
            (Op::UsubBorrow, &[a, b]) => self.carry_as_number(unit, Direction::Subtract, a, b),
            (Op::ExtractU8, &[word, index]) => self.extract(word, element(index, 8)?, Zero),
            (Op::ExtractI8, &[word, index]) => self.extract(word, element(index, 8)?, Sign),
            (Op::ExtractU16, &[word, index]) => self.extract(word, element(index, 16)?, Zero),
            (Op::ExtractI16, &[word, index]) => self.extract(word, element(index, 16)?, Sign),
            // The hardware takes the reference, whose zero bytes are left out, second.
            (Op::Msad4x8, &[reference, source, sum]) => {
                self.valu(v_msad_u8, [source, reference, sum])
            }
            (_, &[a, b, sum]) => self.dot_product(op, [a, b], sum)?,
            _ => return None,
        })
    }

    /// The dot product of the bytes or halves of two dwords, added to `sum`.
    fn dot_product(&mut self, op: Op, factors: [Operand; 2], sum: Operand) -> Option<Operand> {
        use Op::*;
        let hardware = match op {
            Sdot4x8Iadd | Sdot4x8IaddSat if self.has(v_dot4_i32_i8) => v_dot4_i32_i8,
            Sdot4x8Iadd | Sdot4x8IaddSat | Sudot4x8Iadd | Sudot4x8IaddSat => v_dot4_i32_iu8,
            Udot4x8Uadd | Udot4x8UaddSat => v_dot4_u32_u8,
            Sdot2x16Iadd | Sdot2x16IaddSat => v_dot2_i32_i16,
            Udot2x16Uadd | Udot2x16UaddSat => v_dot2_u32_u16,
            _ => return None,
        };
        let mut mods = plain_modifiers(hardware);
        // The `iu8` form takes a factor as signed if its `neg` bit is set.
        if hardware == v_dot4_i32_iu8 {
            mods.neg = match op {
                Sudot4x8Iadd | Sudot4x8IaddSat => source_bit(0),
                _ => source_bit(0) | source_bit(1),
            };
        }
        mods.clamp = matches!(
            op,
            Sdot4x8IaddSat | Udot4x8UaddSat | Sudot4x8IaddSat | Sdot2x16IaddSat | Udot2x16UaddSat
        );
        let [a, b] = factors.map(|factor| self.packed_constant_in_sgpr(factor));
        Some(self.valu_with(hardware, &[a, b, sum], mods))
    }
}
