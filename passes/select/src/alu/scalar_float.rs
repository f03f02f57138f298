//! Uniform 32-bit floats on the scalar unit, on the chips where it has them.

use crate::Selection;
use crate::values::require;
use shc_isa::Op::{self as Hw, *};
use shc_machine::Operand;
use shc_nir::{Op, Value};

fn instruction(op: Op, from_bits: u8, to_bits: u8) -> Option<Hw> {
    Some(match (op, from_bits, to_bits) {
        (Op::Fadd, 32, _) => s_add_f32,
        (Op::Fsub, 32, _) => s_sub_f32,
        (Op::Fmul, 32, _) => s_mul_f32,
        (Op::Fmin, 32, _) => s_min_num_f32,
        (Op::Fmax, 32, _) => s_max_num_f32,
        (Op::Fceil, 32, _) => s_ceil_f32,
        (Op::Ffloor, 32, _) => s_floor_f32,
        (Op::Ftrunc, 32, _) => s_trunc_f32,
        (Op::FroundEven, 32, _) => s_rndne_f32,
        (Op::I2f, 32, 32) => s_cvt_f32_i32,
        (Op::U2f, 32, 32) => s_cvt_f32_u32,
        (Op::F2i, 32, 32) => s_cvt_i32_f32,
        (Op::F2u, 32, 32) => s_cvt_u32_f32,
        (Op::F2f, 16, 32) => s_cvt_f32_f16,
        (Op::F2f, 32, 16) => s_cvt_f16_f32,
        // These run on the vector unit's transcendental pipe, but read and write SGPRs.
        (Op::Frcp, 32, _) => v_s_rcp_f32,
        (Op::Frsq, 32, _) => v_s_rsq_f32,
        (Op::Fsqrt, 32, _) => v_s_sqrt_f32,
        (Op::Fexp2, 32, _) => v_s_exp_f32,
        (Op::Flog2, 32, _) => v_s_log_f32,
        _ => return None,
    })
}

/// The compares of 32-bit floats.
pub(super) fn compare(op: Op) -> Option<Hw> {
    Some(match op {
        Op::Feq => s_cmp_eq_f32,
        Op::Fneu => s_cmp_neq_f32,
        Op::Fequ => s_cmp_nlg_f32,
        Op::Fneo => s_cmp_lg_f32,
        Op::Ford => s_cmp_o_f32,
        Op::Funord => s_cmp_u_f32,
        Op::Flt => s_cmp_lt_f32,
        Op::Fge => s_cmp_ge_f32,
        Op::Fltu => s_cmp_nge_f32,
        Op::Fgeu => s_cmp_nlt_f32,
        _ => return None,
    })
}

impl Selection<'_> {
    /// Whether a float op is better on the scalar unit. It is not if an operand would have to be
    /// fetched from a VGPR; nor if one has its sign changed, which is free only on the vector unit.
    pub(super) fn stays_scalar(&self, value: Value) -> bool {
        let is_at_hand = |&arg: &Value| {
            !self.is_in_vgprs(arg) && !matches!(self.nir[arg].op, Op::Fneg | Op::Fabs)
        };
        self.config.info().scalar_floats
            && self.is_uniform(value)
            && self.nir.args(value).iter().all(is_at_hand)
    }

    pub(super) fn scalar_float(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let args = self.nir.args(value);
        let op = instruction(inst.op, self.nir[args[0]].ty.bits, inst.ty.bits)?;
        require(self.stays_scalar(value))?;
        if args.len() == 2 {
            let srcs = self.sources::<2>(value);
            return Some(self.salu(op, srcs));
        }
        let src = self.sources::<1>(value);
        Some(match op.info().unit() {
            shc_isa::Unit::Valu => self.valu(op, src),
            _ => self.salu(op, src),
        })
    }
}
