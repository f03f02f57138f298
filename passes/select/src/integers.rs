//! Integer arithmetic. Uniform values stay on the scalar unit wherever it has the op.

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::Op::*;
use shc_isa::{Flags, Mods, Op as Hw};
use shc_machine::{Class, Operand};
use shc_nir::{Op, Properties, Value};

/// The ops that are one instruction: the scalar one if there is any, and the vector one. The low 16 bits of a 32-bit
/// sum, product or bitwise op do not depend on the garbage above them.
fn direct(op: Op, bits: u8) -> Option<(Option<Hw>, Hw)> {
    Some(match (op, bits) {
        (Op::Iand, ..=32) => (Some(s_and_b32), v_and_b32),
        (Op::Ior, ..=32) => (Some(s_or_b32), v_or_b32),
        (Op::Ixor, ..=32) => (Some(s_xor_b32), v_xor_b32),
        (Op::Inot, ..=32) => (Some(s_not_b32), v_not_b32),
        (Op::Iadd, 16) => (Some(s_add_u32), v_add_u16),
        (Op::Isub, 16) => (Some(s_sub_u32), v_sub_u16),
        (Op::Imul, 16) => (Some(s_mul_i32), v_mul_lo_u16),
        (Op::Ishl, 16) => (None, v_lshlrev_b16),
        (Op::Ishr, 16) => (None, v_ashrrev_i16),
        (Op::Ushr, 16) => (None, v_lshrrev_b16),
        (Op::Imin, 16) => (None, v_min_i16),
        (Op::Imax, 16) => (None, v_max_i16),
        (Op::Umin, 16) => (None, v_min_u16),
        (Op::Umax, 16) => (None, v_max_u16),
        (Op::Iadd, 32) => (Some(s_add_u32), v_add_u32),
        (Op::Isub, 32) => (Some(s_sub_u32), v_sub_u32),
        (Op::Imul, 32) => (Some(s_mul_i32), v_mul_lo_u32),
        (Op::ImulHigh, 32) => (Some(s_mul_hi_i32), v_mul_hi_i32),
        (Op::UmulHigh, 32) => (Some(s_mul_hi_u32), v_mul_hi_u32),
        (Op::Imul24, 32) => (None, v_mul_i32_i24),
        (Op::Umul24, 32) => (None, v_mul_u32_u24),
        (Op::Ishl, 32) => (Some(s_lshl_b32), v_lshlrev_b32),
        (Op::Ishr, 32) => (Some(s_ashr_i32), v_ashrrev_i32),
        (Op::Ushr, 32) => (Some(s_lshr_b32), v_lshrrev_b32),
        (Op::Imin, 32) => (Some(s_min_i32), v_min_i32),
        (Op::Imax, 32) => (Some(s_max_i32), v_max_i32),
        (Op::Umin, 32) => (Some(s_min_u32), v_min_u32),
        (Op::Umax, 32) => (Some(s_max_u32), v_max_u32),
        (Op::Ubfe, 32) => (None, v_bfe_u32),
        (Op::Ibfe, 32) => (None, v_bfe_i32),
        (Op::Bfm, 32) => (Some(s_bfm_b32), v_bfm_b32),
        (Op::BitfieldSelect, 32) => (None, v_bfi_b32),
        (Op::Shfr, 32) => (None, v_alignbit_b32),
        (Op::BitfieldReverse, 32) => (Some(s_brev_b32), v_bfrev_b32),
        (Op::FindLsb, 32) => (Some(s_ff1_i32_b32), v_ffbl_b32),
        (Op::UfindMsbRev, 32) => (Some(s_flbit_i32_b32), v_ffbh_u32),
        (Op::IfindMsbRev, 32) => (Some(s_flbit_i32), v_ffbh_i32),
        (Op::Ishl, 64) => (Some(s_lshl_b64), v_lshlrev_b64),
        (Op::Ishr, 64) => (Some(s_ashr_i64), v_ashrrev_i64),
        (Op::Ushr, 64) => (Some(s_lshr_b64), v_lshrrev_b64),
        _ => return None,
    })
}

/// The saturating ops, which are a vector op with `clamp`: for 16 bits, for 32, and packed.
fn saturating(op: Op) -> Option<[Hw; 3]> {
    Some(match op {
        Op::IaddSat => [v_add_i16, v_add_i32, v_pk_add_i16],
        Op::IsubSat => [v_sub_i16, v_sub_i32, v_pk_sub_i16],
        Op::UaddSat => [v_add_u16, v_add_u32, v_pk_add_u16],
        Op::UsubSat => [v_sub_u16, v_sub_u32, v_pk_sub_u16],
        _ => return None,
    })
}

fn packed(op: Op) -> Option<Hw> {
    Some(match op {
        Op::Iadd => v_pk_add_u16,
        Op::Isub => v_pk_sub_u16,
        Op::Imul => v_pk_mul_lo_u16,
        Op::Imin => v_pk_min_i16,
        Op::Imax => v_pk_max_i16,
        Op::Umin => v_pk_min_u16,
        Op::Umax => v_pk_max_u16,
        _ => return None,
    })
}

/// The dot products: the op, the factors that it takes as signed by their `neg` bits, and whether it saturates.
fn dot(op: Op) -> Option<(Hw, u8, bool)> {
    use Op::*;
    let saturates = matches!(
        op,
        Sdot4x8IaddSat | Udot4x8UaddSat | Sudot4x8IaddSat | Sdot2x16IaddSat | Udot2x16UaddSat
    );
    let (hardware, signed) = match op {
        Sdot4x8Iadd | Sdot4x8IaddSat => (v_dot4_i32_iu8, 0b11),
        Sudot4x8Iadd | Sudot4x8IaddSat => (v_dot4_i32_iu8, 0b01),
        Udot4x8Uadd | Udot4x8UaddSat => (v_dot4_u32_u8, 0),
        Sdot2x16Iadd | Sdot2x16IaddSat => (v_dot2_i32_i16, 0),
        Udot2x16Uadd | Udot2x16UaddSat => (v_dot2_u32_u16, 0),
        _ => return None,
    };
    Some((hardware, signed, saturates))
}

impl Selection<'_> {
    pub fn integer(&mut self, value: Value) -> Option<Operand> {
        let (op, args) = (self.nir[value].op, self.nir.args(value));
        let ty = self.nir[*args.first()?].ty;
        if op.info().result.kind != shc_nir::Kind::Int || op.is(Properties::CONVERSION) {
            return None;
        }
        if let Some(sizes) = saturating(op).filter(|_| matches!(ty.bits, 16 | 32)) {
            let mods = Mods {
                clamp: true,
                ..Mods::default()
            };
            if ty.components == 2 {
                return Some(self.packed_op(sizes[2], args, mods));
            }
            let operands = self.operands::<2>(value);
            return Some(self.valu_with(sizes[usize::from(ty.bits / 32)], &operands, mods)[0]);
        }
        if let Some(hardware) = packed(op).filter(|_| ty.components == 2) {
            return Some(self.packed_op(hardware, args, Mods::default()));
        }
        let operands: ArrayVec<Operand, 4> = args.iter().map(|&arg| self.get(arg)).collect();
        let is_scalar =
            self.is_uniform(value) || !operands.iter().any(|operand| operand.is_vector());
        if let (Op::Ubfe | Op::Ibfe, &[word, offset, bits]) = (op, &operands[..])
            && let (Some(offset), Some(bits)) = (offset.bits(), bits.bits())
        {
            return Some(self.field(word, offset as u32 % 32, bits as u32 % 32, op == Op::Ibfe));
        }
        if ty.bits == 32
            && let Some(fused) = self.count_if(value).or_else(|| {
                if is_scalar {
                    self.scalar_shift_add(value)
                } else {
                    self.fuse(value)
                }
            })
        {
            self.state.values[value].is_fused = true;
            return Some(fused);
        }
        match direct(op, ty.bits) {
            Some((scalar, vector)) => {
                Some(self.on_either_unit(scalar.filter(|_| is_scalar), vector, &operands))
            }
            None if ty.bits == 64 => self.wide_integer(op, &operands, is_scalar),
            None if ty.bits == 32 => self.compound_integer(op, &operands, is_scalar),
            None => None,
        }
    }

    fn on_either_unit(&mut self, scalar: Option<Hw>, vector: Hw, operands: &[Operand]) -> Operand {
        match (scalar, operands) {
            (Some(op), &[a]) => self.salu(op, [a]),
            (Some(op), &[a, b]) => self.salu(op, [a, b]),
            (_, &[a, b]) if vector.is(Flags::REVERSED) => self.valu(vector, [b, a]),
            _ => self.valu_with(vector, operands, Mods::default())[0],
        }
    }

    /// A 32-bit op, on the unit where its operands are.
    pub fn word_op(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        // The halves of a 64-bit constant are often 0 or all ones.
        match (op, a.bits(), b.bits()) {
            (Op::Ior | Op::Ixor, _, Some(0))
            | (Op::Iand, _, Some(0xffff_ffff))
            | (Op::Iand, Some(0), _) => return a,
            (Op::Ior | Op::Ixor, Some(0), _)
            | (Op::Iand, Some(0xffff_ffff), _)
            | (Op::Iand, _, Some(0)) => return b,
            _ => {}
        }
        let (scalar, vector) = direct(op, 32).expect("an op of one instruction");
        self.on_either_unit(
            scalar.filter(|_| !a.is_vector() && !b.is_vector()),
            vector,
            &[a, b],
        )
    }

    /// Bits `offset..offset + bits` of a word, extended, by the shortest instruction.
    pub fn field(&mut self, word: Operand, offset: u32, bits: u32, signed: bool) -> Operand {
        match (offset, bits, signed) {
            (_, 0, _) => Operand::ZERO,
            _ if offset + bits >= 32 => self.word_op(
                if signed { Op::Ishr } else { Op::Ushr },
                word,
                Operand::constant(offset),
            ),
            (0, _, false) => self.word_op(Op::Iand, word, Operand::constant((1 << bits) - 1)),
            _ if word.is_vector() => self.valu(
                if signed { v_bfe_i32 } else { v_bfe_u32 },
                [word, Operand::constant(offset), Operand::constant(bits)],
            ),
            (0, 8, true) => self.salu(s_sext_i32_i8, [word]),
            (0, 16, true) => self.salu(s_sext_i32_i16, [word]),
            _ => self.salu(
                if signed { s_bfe_i32 } else { s_bfe_u32 },
                [word, Operand::constant(offset | bits << 16)],
            ),
        }
    }

    fn compound_integer(
        &mut self,
        op: Op,
        operands: &[Operand],
        is_scalar: bool,
    ) -> Option<Operand> {
        Some(match (op, operands) {
            (Op::Iabs, &[a]) if is_scalar => self.salu(s_abs_i32, [a]),
            (Op::Iabs, &[a]) => {
                let negated = self.valu(v_sub_u32, [Operand::ZERO, a]);
                self.valu(v_max_i32, [a, negated])
            }
            (Op::BitCount, &[a]) if is_scalar => self.salu(s_bcnt1_i32_b32, [a]),
            (Op::BitCount, &[a]) => self.valu(v_bcnt_u32_b32, [a, Operand::ZERO]),
            (Op::UaddCarry | Op::UsubBorrow, &[a, b]) => {
                let (_, carry) = self.with_carry(op == Op::UaddCarry, &[a, b], is_scalar);
                match is_scalar {
                    true => self.scalar_select((carry, false), Operand::constant(1), Operand::ZERO),
                    false => self.valu(v_cndmask_b32, [Operand::ZERO, Operand::constant(1), carry]),
                }
            }
            (Op::ExtractU8 | Op::ExtractI8, &[word, index]) => {
                self.field(word, 8 * (index.bits()? as u32 % 4), 8, op == Op::ExtractI8)
            }
            (Op::ExtractU16 | Op::ExtractI16, &[word, index]) => self.field(
                word,
                16 * (index.bits()? as u32 % 2),
                16,
                op == Op::ExtractI16,
            ),
            // The hardware takes the reference, whose zero bytes are left out, second.
            (Op::Msad4x8, &[reference, source, sum]) => {
                self.valu(v_msad_u8, [source, reference, sum])
            }
            (_, &[a, b, sum]) => {
                let (hardware, neg, clamp) = match dot(op)? {
                    (_, 0b11, saturates) if self.has(v_dot4_i32_i8) => {
                        (v_dot4_i32_i8, 0, saturates)
                    }
                    form => form,
                };
                let [a, b] = [a, b].map(|factors| self.packed_constant_in_sgpr(factors));
                self.valu_with(
                    hardware,
                    &[a, b, sum],
                    Mods {
                        neg,
                        clamp,
                        ..Mods::of(hardware)
                    },
                )[0]
            }
            _ => return None,
        })
    }

    /// A sum or a difference, with its carry in scc or a mask. A third operand is the carry that comes in.
    fn with_carry(
        &mut self,
        adds: bool,
        operands: &[Operand],
        is_scalar: bool,
    ) -> (Operand, Operand) {
        let scalar = [[s_sub_u32, s_subb_u32], [s_add_u32, s_addc_u32]];
        let vector = [[v_sub_co_u32, v_subb_co_u32], [v_add_co_u32, v_addc_co_u32]];
        let op = if is_scalar { scalar } else { vector }[usize::from(adds)][operands.len() - 2];
        if is_scalar {
            let result = self.program.new_temp(Class::S1);
            return (result, self.salu_into(op, Some(result), operands));
        }
        self.valu_with(op, operands, Mods::default()).into()
    }

    pub fn wide_sum(
        &mut self,
        adds: bool,
        a: [Operand; 2],
        b: [Operand; 2],
        is_scalar: bool,
    ) -> Operand {
        let (low, carry) = self.with_carry(adds, &[a[0], b[0]], is_scalar);
        let (high, _) = self.with_carry(adds, &[a[1], b[1], carry], is_scalar);
        self.collect(&[low, high])
    }

    fn wide_integer(&mut self, op: Op, operands: &[Operand], is_scalar: bool) -> Option<Operand> {
        let [low, high] = self.halves(operands[0]);
        Some(match (op, operands) {
            (Op::Iadd | Op::Isub, &[_, b]) => {
                self.wide_sum(op == Op::Iadd, [low, high], self.halves(b), is_scalar)
            }
            (Op::Iand, &[a, b]) if is_scalar => self.salu(s_and_b64, [a, b]),
            (Op::Ior, &[a, b]) if is_scalar => self.salu(s_or_b64, [a, b]),
            (Op::Ixor, &[a, b]) if is_scalar => self.salu(s_xor_b64, [a, b]),
            (Op::Inot, &[a]) if is_scalar => self.salu(s_not_b64, [a]),
            (Op::BitCount, &[a]) if is_scalar => self.salu(s_bcnt1_i32_b64, [a]),
            (Op::FindLsb, &[a]) if is_scalar => self.salu(s_ff1_i32_b64, [a]),
            (Op::Iand | Op::Ior | Op::Ixor | Op::Inot, _) => {
                let (op, other) = operands
                    .get(1)
                    .map_or((Op::Ixor, Operand::signed(-1, 2)), |&b| (op, b));
                let [other_low, other_high] = self.halves(other);
                let halves = [
                    self.word_op(op, low, other_low),
                    self.word_op(op, high, other_high),
                ];
                self.collect(&halves)
            }
            (Op::BitCount, _) => [low, high].into_iter().fold(Operand::ZERO, |sum, half| {
                self.valu(v_bcnt_u32_b32, [half, sum])
            }),
            (Op::FindLsb, _) => {
                // "None" is -1, which the `or` leaves alone and the unsigned minimum passes over.
                let [low, high] = [low, high].map(|half| self.valu(v_ffbl_b32, [half]));
                let high = self.valu(v_or_b32, [Operand::constant(32), high]);
                self.valu(v_min_u32, [low, high])
            }
            _ => return None,
        })
    }
}
