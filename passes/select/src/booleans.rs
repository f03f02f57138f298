//! Compares, and the three forms of a boolean: a lane mask, a flag of 0 or 1, and scc.

use crate::Selection;
use shc_isa::Op as Hw;
use shc_isa::Op::*;
use shc_machine::{Class, File, Operand};
use shc_nir::{Kind, Op, Value};

const ONE: Operand = Operand::constant(1);

/// The vector compares of 16, 32 and 64 bits, and the scalar ones of 32 and 64.
fn compares(op: Op) -> Option<([Hw; 3], [Option<Hw>; 2])> {
    let ordered = |vector, scalar| (vector, [Some(scalar), None]);
    let float = |vector| (vector, [None, None]);
    Some(match op {
        Op::Ieq => (
            [v_cmp_eq_u16, v_cmp_eq_u32, v_cmp_eq_u64],
            [Some(s_cmp_eq_u32), Some(s_cmp_eq_u64)],
        ),
        Op::Ine => (
            [v_cmp_ne_u16, v_cmp_ne_u32, v_cmp_ne_u64],
            [Some(s_cmp_lg_u32), Some(s_cmp_lg_u64)],
        ),
        Op::Ilt => ordered([v_cmp_lt_i16, v_cmp_lt_i32, v_cmp_lt_i64], s_cmp_lt_i32),
        Op::Ige => ordered([v_cmp_ge_i16, v_cmp_ge_i32, v_cmp_ge_i64], s_cmp_ge_i32),
        Op::Ult => ordered([v_cmp_lt_u16, v_cmp_lt_u32, v_cmp_lt_u64], s_cmp_lt_u32),
        Op::Uge => ordered([v_cmp_ge_u16, v_cmp_ge_u32, v_cmp_ge_u64], s_cmp_ge_u32),
        Op::Feq => float([v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64]),
        Op::Fneu => float([v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64]),
        Op::Fequ => float([v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64]),
        Op::Fneo => float([v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64]),
        Op::Ford => float([v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64]),
        Op::Funord => float([v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64]),
        Op::Flt => float([v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64]),
        Op::Fge => float([v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64]),
        Op::Fltu => float([v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64]),
        Op::Fgeu => float([v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64]),
        _ => return None,
    })
}

pub const AND: [Hw; 2] = [s_and_b32, s_and_b64];
const AND_NOT: [Hw; 2] = [s_andn2_b32, s_andn2_b64];
const OR: [Hw; 2] = [s_or_b32, s_or_b64];

impl Selection<'_> {
    pub fn is_mask(&self, value: Value) -> bool {
        self.state.values[value].operand.file() == Some(File::Mask)
    }

    /// A scalar op in the wave's width. Gives the mask, and the scc if the op writes one.
    pub fn mask_op(&mut self, by_width: [Hw; 2], srcs: &[Operand]) -> (Operand, Operand) {
        let mask = self.program.new_temp(self.mask_class());
        (
            mask,
            self.salu_into(by_width[usize::from(mask.dwords()) - 1], Some(mask), srcs),
        )
    }

    pub fn mask(&mut self, value: Value) -> Operand {
        let operand = self.get(value);
        match operand.bits() {
            Some(bits) => Operand::lanes(bits != 0, self.config),
            None if self.is_mask(value) => operand,
            None => self.remembered(operand, self.mask_class(), |this| {
                let (scc, inverted) = this.scc(value);
                let [set, clear] =
                    [!inverted, inverted].map(|all| Operand::lanes(all, this.config));
                this.mask_op([s_cselect_b32, s_cselect_b64], &[set, clear, scc])
                    .0
            }),
        }
    }

    /// The boolean must be uniform.
    pub fn flag(&mut self, value: Value) -> Operand {
        if !self.is_mask(value) {
            return self.get(value);
        }
        let condition = self.scc(value);
        self.flag_from(condition)
    }

    fn flag_from(&mut self, condition: (Operand, bool)) -> Operand {
        self.scalar_select(condition, ONE, Operand::ZERO)
    }

    pub fn scalar_select(
        &mut self,
        (scc, inverted): (Operand, bool),
        if_true: Operand,
        if_false: Operand,
    ) -> Operand {
        let op = if if_true.dwords() == 1 {
            s_cselect_b32
        } else {
            s_cselect_b64
        };
        self.salu(
            op,
            if inverted {
                [if_false, if_true, scc]
            } else {
                [if_true, if_false, scc]
            },
        )
    }

    /// Puts a uniform boolean in scc, or its opposite if the second result says so. A compare is
    /// repeated, which is no dearer than testing its saved result and often makes saving it needless.
    pub fn scc(&mut self, mut value: Value) -> (Operand, bool) {
        let mut inverted = false;
        while self.nir[value].op == Op::Inot {
            (value, inverted) = (self.nir.args(value)[0], !inverted);
        }
        if self.is_mask(value) {
            let mask = self.get(value);
            return (
                self.mask_op(AND, &[mask, Operand::exec(self.config)]).1,
                inverted,
            );
        }
        // A vote depends on exec, and logic on flags would keep two of them alive in place of one.
        let is_compare = self.nir[value].op.is_alu()
            && self
                .nir
                .args(value)
                .first()
                .is_some_and(|&arg| self.nir[arg].ty.bits > 1);
        if let Some((scc, opposite)) = (is_compare || self.is_local(value))
            .then(|| self.test_on_scalar_unit(value))
            .flatten()
        {
            return (scc, inverted != opposite);
        }
        let flag = self.get(value);
        (
            self.salu_into(s_cmp_lg_u32, None, &[flag, Operand::ZERO]),
            inverted,
        )
    }

    /// Computes a boolean into scc with one scalar instruction, if it can be.
    fn test_on_scalar_unit(&mut self, value: Value) -> Option<(Operand, bool)> {
        let (op, args) = (self.nir[value].op, self.nir.args(value));
        if let Op::VoteAny | Op::VoteAll = op {
            let (exec, mask) = (Operand::exec(self.config), self.mask(args[0]));
            return Some((
                self.mask_op(if op == Op::VoteAny { AND } else { AND_NOT }, &[exec, mask])
                    .1,
                op == Op::VoteAll,
            ));
        }
        let &[a, b] = args else { return None };
        if [a, b]
            .iter()
            .any(|&arg| self.state.values[arg].operand.is_vector() || self.is_mask(arg))
        {
            return None;
        }
        let (hardware, writes_flag) = match (op, self.nir[a].ty.bits) {
            (Op::Iand, 1) => (s_and_b32, true),
            (Op::Ior, 1) => (s_or_b32, true),
            (Op::Ixor, 1) => (s_xor_b32, true),
            (Op::Bitz, 32) => (s_bitcmp0_b32, false),
            (Op::Bitnz, 32) => (s_bitcmp1_b32, false),
            (_, 32) if let Some(compare) = crate::scalar_floats::compare(op) => {
                (self.stays_scalar(value).then_some(compare)?, false)
            }
            (_, bits @ (1 | 32 | 64)) => (compares(op)?.1[usize::from(bits / 64)]?, false),
            _ => return None,
        };
        let (operands, flag) = (
            self.operands::<2>(value),
            writes_flag.then(|| self.program.new_temp(Class::S1)),
        );
        Some((self.salu_into(hardware, flag, &operands), false))
    }

    pub fn vote(&mut self, value: Value) -> Option<Operand> {
        let condition = self.test_on_scalar_unit(value)?;
        Some(self.flag_from(condition))
    }

    /// An ALU op with a boolean result.
    pub fn boolean(&mut self, value: Value) -> Option<Operand> {
        let (op, args) = (self.nir[value].op, self.nir.args(value));
        if self.nir[*args.first()?].ty.bits != 1 {
            return self.vote(value).or_else(|| self.vector_compare(value));
        }
        if op == Op::Mov {
            return Some(self.get(args[0]));
        }
        if args.iter().any(|&arg| self.is_mask(arg)) {
            return self.mask_logic(value);
        }
        let mut flags = args
            .iter()
            .map(|&arg| self.get(arg))
            .collect::<arrayvec::ArrayVec<_, 3>>()
            .into_iter();
        let (a, b) = (flags.next()?, flags.next().unwrap_or(ONE));
        Some(match op {
            Op::Iand => self.salu(s_and_b32, [a, b]),
            Op::Ior => self.salu(s_or_b32, [a, b]),
            Op::Ixor | Op::Ine | Op::Inot => self.salu(s_xor_b32, [a, b]),
            Op::Bcsel => {
                let condition = self.scc(args[0]);
                self.scalar_select(condition, b, flags.next()?)
            }
            _ => self.vote(value)?,
        })
    }

    fn vector_compare(&mut self, value: Value) -> Option<Operand> {
        let (op, &[a, b]) = (self.nir[value].op, self.nir.args(value)) else {
            return None;
        };
        let bits = Some(self.nir[a].ty.bits).filter(|&bits| bits >= 16)?;
        let mask = if let (Op::Bitz | Op::Bitnz, 32) = (op, bits) {
            let (word, index) = (self.get(a), self.get(b));
            let bit = match index.bits() {
                Some(index) => self.valu(v_and_b32, [Operand::constant(1 << (index & 31)), word]),
                None => self.valu(v_bfe_u32, [word, index, ONE]),
            };
            self.valu(
                if op == Op::Bitz {
                    v_cmp_eq_u32
                } else {
                    v_cmp_ne_u32
                },
                [Operand::ZERO, bit],
            )
        } else {
            let hardware = compares(op)?.0[usize::from(bits / 32)];
            if op.info().operands[0].kind == Kind::Float {
                self.float_op(hardware, &[a, b], 0)
            } else {
                let operands = self.operands::<2>(value);
                self.valu(hardware, operands)
            }
        };
        self.clean(value, mask)
    }

    fn mask_logic(&mut self, value: Value) -> Option<Operand> {
        let is_clean = |this: &Self, arg| this.is_local(arg) && this.state.values[arg].is_clean;
        let (op, args) = (self.nir[value].op, self.nir.args(value));
        let negated = |arg| (self.nir[arg].op == Op::Inot).then(|| self.nir.args(arg)[0]);
        let (by_width, a, b) = match (op, args) {
            (Op::Inot, &[a]) => {
                let mask = self.mask(a);
                return Some(self.mask_op([s_not_b32, s_not_b64], &[mask]).0);
            }
            (Op::Bcsel, &[condition, a, b]) => {
                let [condition, a, b] = [condition, a, b].map(|arg| self.mask(arg));
                let sides = [
                    self.mask_op(AND, &[a, condition]).0,
                    self.mask_op(AND_NOT, &[b, condition]).0,
                ];
                return Some(self.mask_op(OR, &sides).0);
            }
            (Op::Iand | Op::Ior, &[a, b]) => {
                let (plain, with_not) = if op == Op::Iand {
                    (AND, AND_NOT)
                } else {
                    (OR, [s_orn2_b32, s_orn2_b64])
                };
                self.state.values[value].is_clean = match op {
                    Op::Iand => is_clean(self, a) || is_clean(self, b),
                    _ => is_clean(self, a) && is_clean(self, b),
                };
                match (negated(a), negated(b)) {
                    (_, Some(b)) => (with_not, a, b),
                    (Some(a), None) => (with_not, b, a),
                    (None, None) => (plain, a, b),
                }
            }
            (Op::Ixor | Op::Ine, &[a, b]) => ([s_xor_b32, s_xor_b64], a, b),
            (Op::Ieq, &[a, b]) => ([s_xnor_b32, s_xnor_b64], a, b),
            _ => return None,
        };
        let masks = [self.mask(a), self.mask(b)];
        Some(self.mask_op(by_width, &masks).0)
    }

    /// Either operand by a boolean, on the scalar unit if all three are there.
    pub fn select_by(
        &mut self,
        mut condition: Value,
        mut if_true: Operand,
        mut if_false: Operand,
    ) -> Operand {
        if !if_true.is_vector()
            && !if_false.is_vector()
            && (!self.is_mask(condition) || self.is_uniform(condition))
        {
            let condition = self.scc(condition);
            return self.scalar_select(condition, if_true, if_false);
        }
        if self.nir[condition].op == Op::Inot {
            (condition, if_true, if_false) = (self.nir.args(condition)[0], if_false, if_true);
        }
        let mask = self.mask(condition);
        if if_true.dwords() == 1 {
            return self.valu(v_cndmask_b32, [if_false, if_true, mask]);
        }
        let (if_true, if_false) = (self.halves(if_true), self.halves(if_false));
        let same = |half: usize| Some(if_true[half]).filter(|&both| both == if_false[half]);
        let halves = [0, 1].map(|half| {
            same(half)
                .unwrap_or_else(|| self.valu(v_cndmask_b32, [if_false[half], if_true[half], mask]))
        });
        self.collect(&halves)
    }
}
