//! Float arithmetic and conversions on the vector unit.

use super::modifiers::negating;
use super::{BySize, Extension};
use crate::Selection;
use crate::builder::source_bit;
use crate::values::require;
use shc_abi::ShaderStage;
use shc_isa::Op::{self as Hw, *};
use shc_isa::Select;
use shc_machine::Operand;
use shc_nir::{Flags, Kind, Op, Properties, Value};

pub(super) const MAXIMUM: BySize = BySize::all(v_max_f16, v_max_f32, v_max_f64);
const FUSED_MULTIPLY_ADD: BySize = BySize::all(v_fma_f16, v_fma_f32, v_fma_f64);

/// The ops that are one instruction.
pub(super) fn one_instruction(op: Op) -> Option<BySize> {
    Some(match op {
        Op::Fadd => BySize::all(v_add_f16, v_add_f32, v_add_f64),
        Op::Fsub => BySize::up_to_32(v_sub_f16, v_sub_f32),
        Op::Fmul => BySize::all(v_mul_f16, v_mul_f32, v_mul_f64),
        Op::Ffma => FUSED_MULTIPLY_ADD,
        Op::Fmin => BySize::all(v_min_f16, v_min_f32, v_min_f64),
        Op::Fmax => MAXIMUM,
        Op::Ffloor => BySize::all(v_floor_f16, v_floor_f32, v_floor_f64),
        Op::Fceil => BySize::all(v_ceil_f16, v_ceil_f32, v_ceil_f64),
        Op::Ftrunc => BySize::all(v_trunc_f16, v_trunc_f32, v_trunc_f64),
        Op::FroundEven => BySize::all(v_rndne_f16, v_rndne_f32, v_rndne_f64),
        Op::Ffract => BySize::all(v_fract_f16, v_fract_f32, v_fract_f64),
        Op::Frcp => BySize::all(v_rcp_f16, v_rcp_f32, v_rcp_f64),
        Op::Frsq => BySize::all(v_rsq_f16, v_rsq_f32, v_rsq_f64),
        Op::Fsqrt => BySize::all(v_sqrt_f16, v_sqrt_f32, v_sqrt_f64),
        Op::Fexp2 => BySize::up_to_32(v_exp_f16, v_exp_f32),
        Op::Flog2 => BySize::up_to_32(v_log_f16, v_log_f32),
        Op::FsinAmd => BySize::up_to_32(v_sin_f16, v_sin_f32),
        Op::FcosAmd => BySize::up_to_32(v_cos_f16, v_cos_f32),
        Op::Ldexp => BySize::all(v_ldexp_f16, v_ldexp_f32, v_ldexp_f64),
        Op::FrexpSig => BySize::all(v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64),
        Op::FrexpExp => BySize::all(
            v_frexp_exp_i16_f16,
            v_frexp_exp_i32_f32,
            v_frexp_exp_i32_f64,
        ),
        _ => return None,
    })
}

/// Lowering has expanded every other conversion into these.
fn conversion(op: Op, from_bits: u8, to_bits: u8) -> Option<Hw> {
    Some(match (op, from_bits, to_bits) {
        (Op::F2f, 16, 32) => v_cvt_f32_f16,
        (Op::F2f | Op::F2f16Rtne, 32, 16) => v_cvt_f16_f32,
        (Op::F2f, 32, 64) => v_cvt_f64_f32,
        (Op::F2f, 64, 32) => v_cvt_f32_f64,
        (Op::I2f, 32, 32) => v_cvt_f32_i32,
        (Op::U2f, 32, 32) => v_cvt_f32_u32,
        (Op::I2f, 32, 64) => v_cvt_f64_i32,
        (Op::U2f, 32, 64) => v_cvt_f64_u32,
        (Op::F2i, 32, 32) => v_cvt_i32_f32,
        (Op::F2u, 32, 32) => v_cvt_u32_f32,
        (Op::F2i, 64, 32) => v_cvt_i32_f64,
        (Op::F2u, 64, 32) => v_cvt_u32_f64,
        _ => return None,
    })
}

/// A sum and a product that may be *contracted*: computed as `a * b + c`, with one rounding.
pub(super) struct Contraction {
    /// `a`, `b` and `c`.
    pub args: [Value; 3],
    /// The `neg` bits of those that are negated.
    pub neg: u8,
}

/// The `neg` bit that negates the product of a multiply-add.
const NEGATE_PRODUCT: u8 = source_bit(0);
/// The one that negates its addend.
pub(super) const NEGATE_ADDEND: u8 = source_bit(2);

impl Selection<'_> {
    /// Two channels of a colour, for an export of 16-bit fractions.
    pub(crate) fn pack_fractions(&mut self, value: Value) -> Operand {
        let op = match self.nir[value].op {
            Op::PackUnormColorAmd => v_cvt_pknorm_u16_f32,
            _ => v_cvt_pknorm_i16_f32,
        };
        self.float_op(op, self.nir.args(value))
    }

    /// Tries the rules that save most first, and the op's own instruction last.
    pub(super) fn float(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let args = self.nir.args(value);
        let from = self.nir[*args.first()?].ty;
        if inst.op == Op::CubeAmd {
            return Some(self.cube_face(args[0]));
        }
        if from.components > 1 {
            return self.packed_float(value);
        }
        if let Some(result) = self.scalar_float(value).or_else(|| self.mixed(value)) {
            return Some(result);
        }
        if from.bits == 32
            && let Some(result) = (self.float_extremum(value))
                .or_else(|| self.scale(value))
                .or_else(|| self.derivative(value))
        {
            return Some(result);
        }
        if let Some(op) = conversion(inst.op, from.bits, inst.ty.bits) {
            return Some(self.convert(value, op));
        }
        if let Some(result) = self.float_multiply_add(value) {
            return Some(result);
        }
        Some(match (inst.op, from.bits) {
            (Op::Fneg | Op::Fabs, _) => self.change_sign(value)?,
            (Op::Fsat, _) => self.saturate(args[0])?,
            // There is no `v_sub_f64`.
            (Op::Fsub, 64) => self.float_op_with(v_add_f64, args, negating(source_bit(1))),
            (Op::Fmulz, _) => self.float_op(v_mul_legacy_f32, args),
            (Op::PackHalf2x16RtzSplit, _) => self.float_op(v_cvt_pkrtz_f16_f32, args),
            (Op::Ldexp, 16) => {
                // The instruction reads only 16 bits of the exponent, so that is clamped first.
                // Past these bounds any half overflows or vanishes.
                let [number, exponent] = self.sources(value);
                let least = Operand::signed(-64, 1);
                let greatest = Operand::constant(64);
                let exponent = self.valu(v_med3_i32, [exponent, least, greatest]);
                self.valu(v_ldexp_f16, [number, exponent])
            }
            (Op::FrexpExp, 16) => {
                // The instruction gives 16 bits, and NIR wants 32.
                let exponent = self.float_op(v_frexp_exp_i16_f16, args);
                self.extract(exponent, 0..16, Extension::Sign)
            }
            (op, bits) => self.float_op(one_instruction(op)?.for_bits(bits)?, args),
        })
    }

    fn float_multiply_add(&mut self, sum: Value) -> Option<Operand> {
        let bits = self.nir[sum].ty.bits;
        // Where it exists, `v_mad_f32` is the faster, but it flushes denormals.
        let may_round_twice = bits == 32 && self.has(v_mad_f32) && !self.info.keeps_denormals(32);
        let op = if may_round_twice {
            v_mad_f32
        } else {
            FUSED_MULTIPLY_ADD.for_bits(bits)?
        };
        let is_vertex = self.info.shader_stage == ShaderStage::Vertex;
        // Without `v_fmac_f32` only this op has a short form, and matrix products are most of a
        // vertex shader.
        let inst = &self.nir[sum];
        let is_loosely_fused = inst.op == Op::Ffma && !inst.flags.is_exact();
        if is_loosely_fused && may_round_twice && is_vertex && !self.has(v_fmac_f32) {
            return Some(self.float_op(op, self.nir.args(sum)));
        }
        // It gives just what the two ops would, so even exact ones may have it. That pays in a
        // vertex shader, where an invariant position makes all its arithmetic exact.
        let Contraction { args, neg } = if may_round_twice && is_vertex {
            self.sum_with_product(sum, Flags::empty())?
        } else {
            self.contraction(sum)?
        };
        Some(self.float_op_with(op, &args, negating(neg)))
    }

    /// An instruction for each component of `cube_amd`. Those that nothing reads go as dead code.
    fn cube_face(&mut self, direction: Value) -> Operand {
        let components = [v_cubetc_f32, v_cubesc_f32, v_cubema_f32, v_cubeid_f32].map(|op| {
            if self.nir[direction].op == Op::Vec {
                return self.float_op(op, self.nir.args(direction));
            }
            let axes = [0, 1, 2].map(|axis| self.component(direction, axis, 32));
            self.valu(op, axes)
        });
        self.collect(&components)
    }

    /// A sum or a difference as a multiply-add, if one of its terms is a product that it may fuse.
    pub(super) fn contraction(&self, sum: Value) -> Option<Contraction> {
        // Leaving out the product's rounding changes the result.
        self.sum_with_product(sum, Flags::EXACT)
    }

    /// The same, where neither op may have one of these flags.
    fn sum_with_product(&self, sum: Value, forbidden: Flags) -> Option<Contraction> {
        require(!self.nir[sum].flags.intersects(forbidden))?;
        let contract = |product, addend, neg| self.contract(product, addend, neg, forbidden);
        match (self.nir[sum].op, self.nir.args(sum)) {
            (Op::Fadd, &[left, right]) => {
                contract(left, right, 0).or_else(|| contract(right, left, 0))
            }
            (Op::Fsub, &[left, right]) => contract(left, right, NEGATE_ADDEND)
                .or_else(|| contract(right, left, NEGATE_PRODUCT)),
            _ => None,
        }
    }

    fn contract(
        &self,
        mut product: Value,
        addend: Value,
        mut neg: u8,
        forbidden: Flags,
    ) -> Option<Contraction> {
        if let Some(&[negated]) = self.only_use_of(product, Op::Fneg) {
            product = negated;
            neg ^= NEGATE_PRODUCT;
        }
        let &[a, b] = self.only_use_of(product, Op::Fmul)? else {
            return None;
        };
        // A product that the scalar unit has made is as good as free.
        require(self.is_in_vgprs(product))?;
        require(!self.nir[product].flags.intersects(forbidden))?;
        let args = [a, b, addend];
        Some(Contraction { args, neg })
    }

    fn convert(&mut self, value: Value, op: Hw) -> Operand {
        let [arg] = self.args(value);
        if matches!(op, v_cvt_f32_u32 | v_cvt_f32_i32)
            && let Some(converted) = self.convert_byte(arg)
        {
            return converted;
        }
        let converted = self.float_op(op, &[arg]);
        // A uniform integer goes on to the scalar unit, as in the expansion of a division.
        let nir_op = self.nir[value].op;
        let is_integer =
            nir_op.is(Properties::CONVERSION) && nir_op.info().result.kind == Kind::Int;
        if is_integer && self.is_uniform(value) {
            self.as_scalar(converted)
        } else {
            converted
        }
    }

    /// Each unsigned byte of a dword has a conversion of its own, which needs no extraction.
    fn convert_byte(&mut self, integer: Value) -> Option<Operand> {
        let byte = self.as_subdword(self.selected(integer).operand)?;
        require(byte.extension == Extension::Zero)?;
        let op = match byte.select {
            Select::Byte0 => v_cvt_f32_ubyte0,
            Select::Byte1 => v_cvt_f32_ubyte1,
            Select::Byte2 => v_cvt_f32_ubyte2,
            Select::Byte3 => v_cvt_f32_ubyte3,
            _ => return None,
        };
        Some(self.valu(op, [byte.word]))
    }
}
