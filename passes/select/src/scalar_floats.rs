//! Uniform 32-bit floats on the scalar unit, where it has them. It takes no source modifiers.

use crate::Selection;
use shc_isa::Op::{self as Hw, *};
use shc_machine::Operand;
use shc_nir::{Op, Value};

/// By the sizes of the first operand and of the result.
fn instruction(op: Op, from: u8, to: u8) -> Option<Hw> {
    Some(match (op, from, to) {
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
        (Op::Frcp, 32, _) => v_s_rcp_f32,
        (Op::Frsq, 32, _) => v_s_rsq_f32,
        (Op::Fsqrt, 32, _) => v_s_sqrt_f32,
        (Op::Fexp2, 32, _) => v_s_exp_f32,
        (Op::Flog2, 32, _) => v_s_log_f32,
        _ => return None,
    })
}

pub fn compare(op: Op) -> Option<Hw> {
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
    pub fn stays_scalar(&self, value: Value) -> bool {
        let is_at_hand = |&arg: &Value| {
            !self.state.values[arg].operand.is_vector()
                && !matches!(self.nir[arg].op, Op::Fneg | Op::Fabs)
        };
        self.config.info().scalar_floats
            && self.is_uniform(value)
            && self.nir.args(value).iter().all(is_at_hand)
    }

    pub fn scalar_float(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        let op = instruction(inst.op, self.nir[args[0]].ty.bits, inst.ty.bits)
            .filter(|_| self.stays_scalar(value))?;
        let first = self.get(args[0]);
        Some(match args {
            _ if op.info().unit() == shc_isa::Unit::Valu => self.valu(op, [first]),
            &[_, second] => {
                let second = self.get(second);
                self.salu(op, [first, second])
            }
            _ => self.salu(op, [first]),
        })
    }
}
