//! Float arithmetic and conversions. Negation and absolute value are free on a source, and saturation on a result.

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::Op::{self as Hw, *};
use shc_isa::{Modifiers, Mods, Omod, Select, Variant};
use shc_machine::Operand;
use shc_nir::{Denormals, Flags, Op, Properties, Value};

/// The instructions for 16, 32 and 64 bits.
fn direct(op: Op) -> Option<&'static [Hw]> {
    Some(match op {
        Op::Fadd | Op::Fsub => &[v_add_f16, v_add_f32, v_add_f64],
        Op::Fmul => &[v_mul_f16, v_mul_f32, v_mul_f64],
        Op::Ffma => &[v_fma_f16, v_fma_f32, v_fma_f64],
        Op::Fmin => &[v_min_f16, v_min_f32, v_min_f64],
        Op::Fmax => &[v_max_f16, v_max_f32, v_max_f64],
        Op::Ffloor => &[v_floor_f16, v_floor_f32, v_floor_f64],
        Op::Fceil => &[v_ceil_f16, v_ceil_f32, v_ceil_f64],
        Op::Ftrunc => &[v_trunc_f16, v_trunc_f32, v_trunc_f64],
        Op::FroundEven => &[v_rndne_f16, v_rndne_f32, v_rndne_f64],
        Op::Ffract => &[v_fract_f16, v_fract_f32, v_fract_f64],
        Op::Frcp => &[v_rcp_f16, v_rcp_f32, v_rcp_f64],
        Op::Frsq => &[v_rsq_f16, v_rsq_f32, v_rsq_f64],
        Op::Fsqrt => &[v_sqrt_f16, v_sqrt_f32, v_sqrt_f64],
        Op::Fexp2 => &[v_exp_f16, v_exp_f32],
        Op::Flog2 => &[v_log_f16, v_log_f32],
        Op::FsinAmd => &[v_sin_f16, v_sin_f32],
        Op::FcosAmd => &[v_cos_f16, v_cos_f32],
        Op::Ldexp => &[v_ldexp_f16, v_ldexp_f32, v_ldexp_f64],
        Op::FrexpSig => &[v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64],
        Op::FrexpExp => &[
            v_frexp_exp_i16_f16,
            v_frexp_exp_i32_f32,
            v_frexp_exp_i32_f64,
        ],
        _ => return None,
    })
}

fn conversion(op: Op, from: u8, to: u8) -> Option<Hw> {
    Some(match (op, from, to) {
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

impl Selection<'_> {
    pub fn float(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        let from = self.nir[*args.first()?].ty;
        if from.components > 1 {
            return self.packed_float(value);
        }
        if let Some(result) = self.scalar_float(value).or_else(|| self.mixed(value)) {
            return Some(result);
        }
        if from.bits == 32
            && let Some(result) = self.float_extremum(value).or_else(|| self.scale(value))
        {
            return Some(result);
        }
        if let Some(op) = conversion(inst.op, from.bits, inst.ty.bits) {
            return Some(self.convert(value, op));
        }
        let size = usize::from(from.bits / 32);
        if let Some((factors, negations)) = self.contraction(value) {
            // Where it exists, `v_mad_f32` is the faster, but it flushes denormals.
            let unfused = from.bits == 32 && self.has(v_mad_f32) && !self.info.keeps_denormals(32);
            return Some(self.float_op(
                if unfused {
                    v_mad_f32
                } else {
                    direct(Op::Ffma)?[size]
                },
                &factors,
                negations,
            ));
        }
        Some(match inst.op {
            Op::Fneg | Op::Fabs => self.change_sign(value),
            Op::Fsat => self.saturate(args[0], direct(Op::Fmax)?[size]),
            Op::Fsub if from.bits == 64 => self.float_op(v_add_f64, args, 0b10),
            Op::Fsub => self.float_op([v_sub_f16, v_sub_f32][size], args, 0),
            Op::Fmulz => self.float_op(v_mul_legacy_f32, args, 0),
            Op::PackHalf2x16RtzSplit => self.float_op(v_cvt_pkrtz_f16_f32, args, 0),
            Op::Ldexp if from.bits == 16 => {
                // The instruction reads 16 bits of the exponent. Past these bounds any half overflows or vanishes.
                let [number, exponent] = self.operands(value);
                let exponent = self.valu(
                    v_med3_i32,
                    [exponent, Operand::signed(-64, 1), Operand::constant(64)],
                );
                self.valu(v_ldexp_f16, [number, exponent])
            }
            Op::FrexpExp if from.bits == 16 => {
                let exponent = self.float_op(v_frexp_exp_i16_f16, args, 0);
                self.field(exponent, 0, 16, true)
            }
            op => self.float_op(*direct(op)?.get(size)?, args, 0),
        })
    }

    /// The value under any negations and absolute values, and whether they add up to `neg` and `abs`.
    pub fn strip_signs(&self, mut value: Value) -> (Value, bool, bool) {
        let (mut neg, mut abs) = (false, false);
        while let op @ (Op::Fneg | Op::Fabs) = self.nir[value].op {
            (neg, abs) = (neg ^ (op == Op::Fneg && !abs), abs || op == Op::Fabs);
            value = self.nir.args(value)[0];
        }
        (value, neg, abs)
    }

    /// `negations` has a bit for each operand that is negated besides.
    pub fn float_op(&mut self, op: Hw, args: &[Value], negations: u8) -> Operand {
        self.float_op_with(
            op,
            args,
            Mods {
                neg: negations,
                ..Mods::default()
            },
        )
    }

    fn float_op_with(&mut self, op: Hw, args: &[Value], mut mods: Mods) -> Operand {
        let takes_signs = op
            .modifiers(self.config.target)
            .contains(Modifiers::NEG | Modifiers::ABS);
        let mut srcs = ArrayVec::<_, 3>::new();
        for (index, (&arg, slot)) in args.iter().zip(op.info().srcs).enumerate() {
            let (bare, neg, abs) = if takes_signs && slot.ty.is_float() {
                self.strip_signs(arg)
            } else {
                (arg, false, false)
            };
            (mods.neg, mods.abs) = (
                mods.neg ^ u8::from(neg) << index,
                mods.abs | u8::from(abs) << index,
            );
            srcs.push(self.get(bare));
        }
        self.valu_with(op, &srcs, mods)[0]
    }

    /// The factors and the addend of a sum that may swallow its product, and which of them are negated.
    pub fn contraction(&self, sum: Value) -> Option<([Value; 3], u8)> {
        let may_round_once = |value: Value| !self.nir[value].flags.contains(Flags::EXACT);
        let (op @ (Op::Fadd | Op::Fsub), &[left, right]) = (self.nir[sum].op, self.nir.args(sum))
        else {
            return None;
        };
        let subtracts = u8::from(op == Op::Fsub);
        [(left, right, subtracts << 2), (right, left, subtracts)]
            .into_iter()
            .find_map(|(term, addend, negations)| {
                let (product, negations) = self
                    .only_use_of(term, Op::Fneg)
                    .map_or((term, negations), |args| (args[0], negations ^ 1));
                // A product that the scalar unit has made is as good as free.
                let &[a, b] = self
                    .only_use_of(product, Op::Fmul)
                    .filter(|_| self.state.values[product].operand.is_vector())?
                else {
                    return None;
                };
                (may_round_once(sum) && may_round_once(product))
                    .then_some(([a, b, addend], negations))
            })
    }

    fn change_sign(&mut self, value: Value) -> Operand {
        let ty = self.nir[value].ty;
        let (bare, neg, abs) = self.strip_signs(value);
        let operand = self.get(bare);
        if self.info.float_mode(ty.bits).denormals == Denormals::Flush {
            // The result must be flushed, which the larger of a number and itself is.
            return match ty.components {
                1 => self.float_op(
                    [v_max_f16, v_max_f32, v_max_f64][usize::from(ty.bits / 32)],
                    &[value, value],
                    0,
                ),
                _ => self.packed_op(v_pk_max_f16, &[value, value], Mods::default()),
            };
        }
        let sign = if ty.bits == 16 {
            0x8000_8000
        } else {
            0x8000_0000
        };
        let (op, mask) = match (neg, abs) {
            (false, false) => return operand,
            (true, false) => (Op::Ixor, sign),
            (false, true) => (Op::Iand, !sign),
            (true, true) => (Op::Ior, sign),
        };
        let top = self.word_op(
            op,
            self.dword(operand, operand.dwords() - 1),
            Operand::constant(mask),
        );
        if ty.bits == 64 {
            self.collect(&[self.dword(operand, 0), top])
        } else {
            top
        }
    }

    /// Whether the shader needs any of these special values from the instruction, or its exact result.
    pub fn must_keep(&self, value: Value, special: Flags) -> bool {
        (self.nir[value].flags | self.info.float_mode(self.nir[value].ty.bits).preserve)
            .intersects(special | Flags::EXACT)
    }

    /// The modifiers of the float instruction that made the value, if it takes this one and has no other user.
    fn output_modifiers(
        &mut self,
        value: Value,
        modifier: Modifiers,
    ) -> Option<&mut shc_machine::AluModifiers> {
        let (nir_op, operand) = (self.nir[value].op, self.get(value));
        self.only_use_of(value, nir_op).filter(|_| {
            direct(nir_op).is_some() && nir_op != Op::FrexpExp && operand.is_vector()
        })?;
        let (inst, op) = self.maker(operand)?;
        let is_able = op.modifiers(self.config.target).contains(modifier)
            && self.reads_directly(op, self.program.srcs(inst));
        is_able.then(|| self.program.insts[inst].alu_mut())
    }

    /// A result can be doubled, quadrupled or halved for free. That flushes denormals and the sign of zero.
    fn scale(&mut self, product: Value) -> Option<Operand> {
        let (Op::Fmul, &[arg, factor]) = (self.nir[product].op, self.nir.args(product)) else {
            return None;
        };
        let omod = match f32::from_bits(self.nir.constant(factor)? as u32) {
            2.0 => Omod::Mul2,
            4.0 => Omod::Mul4,
            0.5 => Omod::Div2,
            _ => return None,
        };
        if self.info.keeps_denormals(32)
            || [product, arg]
                .iter()
                .any(|&value| self.must_keep(value, Flags::PRESERVE_SIGNED_ZERO))
        {
            return None;
        }
        self.output_modifiers(arg, Modifiers::OMOD)
            .filter(|mods| mods.variant == Variant::Plain)?
            .omod = omod;
        self.state.values[product].is_fused = true;
        Some(self.get(arg))
    }

    fn saturate(&mut self, arg: Value, max: Hw) -> Operand {
        if let Some(mods) = self.output_modifiers(arg, Modifiers::CLAMP) {
            mods.clamp = true;
            return self.get(arg);
        }
        let clamp = Mods {
            clamp: true,
            ..Mods::default()
        };
        if self.nir[arg].ty.components == 1 {
            self.float_op_with(max, &[arg, arg], clamp)
        } else {
            self.packed_op(max, &[arg, arg], clamp)
        }
    }

    fn convert(&mut self, value: Value, op: Hw) -> Operand {
        let (nir_op, [arg]) = (self.nir[value].op, self.args(value));
        if matches!(op, Hw::v_cvt_f32_u32 | Hw::v_cvt_f32_i32)
            && let Some(part) = self
                .as_part(self.state.values[arg].operand)
                .filter(|part| !part.signed)
            && let byte @ (Select::Byte0 | Select::Byte1 | Select::Byte2 | Select::Byte3) =
                part.select
        {
            return self.valu(
                [
                    v_cvt_f32_ubyte0,
                    v_cvt_f32_ubyte1,
                    v_cvt_f32_ubyte2,
                    v_cvt_f32_ubyte3,
                ][byte as usize],
                [part.word],
            );
        }
        let converted = self.float_op(op, &[arg], 0);
        // A uniform integer goes on to the scalar unit, as in a division.
        let gives_integer =
            nir_op.is(Properties::CONVERSION) && nir_op.info().result.kind == shc_nir::Kind::Int;
        if gives_integer && self.is_uniform(value) {
            self.as_scalar(converted)
        } else {
            converted
        }
    }

    fn packed_float(&mut self, value: Value) -> Option<Operand> {
        let (op, args) = (self.nir[value].op, self.nir.args(value));
        if self.nir[value].ty != shc_nir::Type::vector(16, 2) {
            return None;
        }
        if let Some((factors, neg)) = self.contraction(value) {
            return Some(self.packed_op(
                v_pk_fma_f16,
                &factors,
                Mods {
                    neg,
                    ..Mods::default()
                },
            ));
        }
        let hardware = match op {
            Op::Fneg => return Some(self.change_sign(value)),
            Op::Fsat => return Some(self.saturate(args[0], v_pk_max_f16)),
            Op::Fadd | Op::Fsub => v_pk_add_f16,
            Op::Fmul => v_pk_mul_f16,
            Op::Ffma => v_pk_fma_f16,
            Op::Fmin => v_pk_min_f16,
            Op::Fmax => v_pk_max_f16,
            _ => return None,
        };
        Some(self.packed_op(
            hardware,
            args,
            Mods {
                neg: u8::from(op == Op::Fsub) << 1,
                ..Mods::default()
            },
        ))
    }
}
