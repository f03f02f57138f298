//! The three forms of a boolean, the conversions between them, and logic and selects on each.
//!
//! A NIR boolean is kept as a lane mask or as a flag. It is never kept in scc: there is only one,
//! and most scalar instructions overwrite it. So each consumer sets scc anew, just before it.
//!
//! | From \ to | Lane mask             | Flag              | scc                       |
//! |-----------|-----------------------|-------------------|---------------------------|
//! | Lane mask |                       | By way of scc     | `s_and mask, exec`        |
//! | Flag      | By way of scc         |                   | `s_cmp_lg flag, 0`        |
//! | scc       | `s_cselect -1, 0`     | `s_cselect 1, 0`  |                           |
//!
//! The bits of inactive lanes in a mask are unspecified. That makes `not` one instruction, and it
//! is why a mask is tested together with exec.

use super::{ONE, Unit};
use crate::Selection;
use crate::values::require;
use shc_isa::Op::{self as Hw, *};
use shc_machine::Operand;
use shc_nir::{Op, Value};

/// A uniform boolean in scc. Every consumer can take either sense, so a negation is free.
#[derive(Clone, Copy)]
pub enum Condition {
    /// The boolean is true if this scc is 1.
    SccSet(Operand),
    /// The boolean is true if this scc is 0.
    SccClear(Operand),
}

impl Condition {
    fn negated(self) -> Self {
        match self {
            Self::SccSet(scc) => Self::SccClear(scc),
            Self::SccClear(scc) => Self::SccSet(scc),
        }
    }

    /// The sources of an `s_cselect`, which takes its first if scc is 1.
    fn select_sources(self, if_true: Operand, if_false: Operand) -> [Operand; 3] {
        match self {
            Self::SccSet(scc) => [if_true, if_false, scc],
            Self::SccClear(scc) => [if_false, if_true, scc],
        }
    }
}

/// A scalar op on lane masks, which have a bit for each lane of the wave.
#[derive(Clone, Copy)]
pub struct MaskOp {
    wave32: Hw,
    wave64: Hw,
}

impl MaskOp {
    pub const AND: Self = Self::new(s_and_b32, s_and_b64);
    /// `a & !b`.
    pub const AND_NOT: Self = Self::new(s_andn2_b32, s_andn2_b64);
    pub const OR: Self = Self::new(s_or_b32, s_or_b64);
    /// `a | !b`.
    pub const OR_NOT: Self = Self::new(s_orn2_b32, s_orn2_b64);
    pub const NAND: Self = Self::new(s_nand_b32, s_nand_b64);
    pub const NOR: Self = Self::new(s_nor_b32, s_nor_b64);
    pub const XOR: Self = Self::new(s_xor_b32, s_xor_b64);
    pub const XNOR: Self = Self::new(s_xnor_b32, s_xnor_b64);
    pub const NOT: Self = Self::new(s_not_b32, s_not_b64);
    pub const SELECT: Self = Self::new(s_cselect_b32, s_cselect_b64);
    pub const SHIFT_LEFT: Self = Self::new(s_lshl_b32, s_lshl_b64);
    /// A field of bits, whose offset and width the second source has.
    pub const EXTRACT: Self = Self::new(s_bfe_u32, s_bfe_u64);
    /// Gives a number: the index of the lowest lane that is set.
    pub const FIRST_LANE: Self = Self::new(s_ff1_i32_b32, s_ff1_i32_b64);
    /// Gives a number: how many lanes are set.
    pub const COUNT_LANES: Self = Self::new(s_bcnt1_i32_b32, s_bcnt1_i32_b64);

    const fn new(wave32: Hw, wave64: Hw) -> Self {
        Self { wave32, wave64 }
    }

    pub fn in_wave(self, wave_size: u32) -> Hw {
        if wave_size == 32 {
            self.wave32
        } else {
            self.wave64
        }
    }
}

impl Selection<'_> {
    /// Computes a lane mask.
    pub fn mask_op(&mut self, op: MaskOp, srcs: &[Operand]) -> Operand {
        let mask = self.new_mask();
        self.salu_into(op.in_wave(self.config.wave_size), Some(mask), srcs);
        mask
    }

    /// Computes a lane mask only for the scc that comes with it, which says whether any bit is set.
    pub(super) fn any_lane_of(&mut self, op: MaskOp, srcs: &[Operand]) -> Operand {
        let unused = self.new_mask();
        self.salu_into(op.in_wave(self.config.wave_size), Some(unused), srcs)
    }

    pub fn all_lanes(&self) -> Operand {
        Operand::signed(-1, self.config.mask_dwords())
    }

    fn no_lanes(&self) -> Operand {
        Operand::signed(0, self.config.mask_dwords())
    }

    /// Any boolean as a lane mask.
    pub fn as_mask(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        match operand.bits() {
            Some(0) => self.no_lanes(),
            Some(_) => self.all_lanes(),
            None if self.is_mask(value) => operand,
            None => self.convert_once(operand, self.mask_class(), |this| {
                let condition = this.as_condition(value);
                let srcs = condition.select_sources(this.all_lanes(), this.no_lanes());
                this.mask_op(MaskOp::SELECT, &srcs)
            }),
        }
    }

    /// A uniform boolean as a flag.
    pub fn as_flag(&mut self, value: Value) -> Operand {
        if !self.is_mask(value) {
            return self.operand(value);
        }
        let condition = self.as_condition(value);
        self.flag_from(condition)
    }

    pub(super) fn flag_from(&mut self, condition: Condition) -> Operand {
        self.scalar_select(condition, ONE, Operand::ZERO)
    }

    /// A uniform boolean in scc. The next instruction that writes scc ends it.
    pub fn as_condition(&mut self, mut value: Value) -> Condition {
        let mut is_negated = false;
        while self.nir[value].op == Op::Inot {
            value = self.nir.args(value)[0];
            is_negated = !is_negated;
        }
        let condition = self.set_scc(value);
        if is_negated {
            condition.negated()
        } else {
            condition
        }
    }

    fn set_scc(&mut self, value: Value) -> Condition {
        if self.is_mask(value) {
            // The boolean is uniform, so any active lane speaks for all.
            let mask = self.operand(value);
            return Condition::SccSet(self.any_lane_of(MaskOp::AND, &[mask, self.exec()]));
        }
        // Repeating a compare costs no more than testing its flag, and often leaves the flag
        // unused. Other tests are repeated only in their own block: a vote depends on exec, and
        // logic on two flags would keep both alive in place of one.
        let first_arg = self.nir.args(value).first();
        let is_compare =
            self.nir[value].op.is_alu() && first_arg.is_some_and(|&arg| self.nir[arg].ty.bits > 1);
        if (is_compare || self.is_local(value))
            && let Some(condition) = self.scalar_test(value)
        {
            return condition;
        }
        let flag = self.operand(value);
        Condition::SccSet(self.salu_into(s_cmp_lg_u32, None, &[flag, Operand::ZERO]))
    }

    /// An ALU op with a boolean result.
    pub(super) fn boolean(&mut self, value: Value) -> Option<Operand> {
        let args = self.nir.args(value);
        let first = *args.first()?;
        if self.nir[first].ty.bits != 1 {
            return self
                .scalar_test_as_flag(value)
                .or_else(|| self.vector_compare(value));
        }
        if self.nir[value].op == Op::Mov {
            Some(self.operand(first))
        } else if args.iter().any(|&arg| self.is_mask(arg)) {
            self.mask_logic(value)
        } else {
            self.flag_logic(value)
        }
    }

    /// Logic whose operands are all flags. Bitwise ops keep them at 0 or 1.
    fn flag_logic(&mut self, value: Value) -> Option<Operand> {
        let hardware = match self.nir[value].op {
            Op::Iand => s_and_b32,
            Op::Ior => s_or_b32,
            Op::Ixor | Op::Ine => s_xor_b32,
            Op::Inot => {
                let [flag] = self.sources(value);
                return Some(self.salu(s_xor_b32, [flag, ONE]));
            }
            Op::Bcsel => {
                let [_, if_true, if_false] = self.sources(value);
                let condition = self.as_condition(self.nir.args(value)[0]);
                return Some(self.scalar_select(condition, if_true, if_false));
            }
            _ => return self.scalar_test_as_flag(value),
        };
        let flags = self.sources::<2>(value);
        Some(self.salu(hardware, flags))
    }

    /// Logic of which an operand is a lane mask. It runs on the scalar unit, for all lanes at once.
    fn mask_logic(&mut self, value: Value) -> Option<Operand> {
        Some(match (self.nir[value].op, self.nir.args(value)) {
            (Op::Inot, &[a]) => self
                .negated_logic(a)
                .unwrap_or_else(|| self.on_masks(MaskOp::NOT, [a])),
            (Op::Ixor | Op::Ine, &[a, b]) => self.on_masks(MaskOp::XOR, [a, b]),
            (Op::Ieq, &[a, b]) => self.on_masks(MaskOp::XNOR, [a, b]),
            (Op::Iand, &[a, b]) => {
                if self.is_within_exec(a) || self.is_within_exec(b) {
                    self.note_clean(value);
                }
                self.absorbing_not(MaskOp::AND, MaskOp::AND_NOT, [a, b])
            }
            (Op::Ior, &[a, b]) => {
                if self.is_within_exec(a) && self.is_within_exec(b) {
                    self.note_clean(value);
                }
                self.absorbing_not(MaskOp::OR, MaskOp::OR_NOT, [a, b])
            }
            (Op::Bcsel, &[condition, if_true, if_false]) => {
                let condition = self.as_mask(condition);
                let if_true = self.as_mask(if_true);
                let if_false = self.as_mask(if_false);
                let where_true = self.mask_op(MaskOp::AND, &[if_true, condition]);
                let where_false = self.mask_op(MaskOp::AND_NOT, &[if_false, condition]);
                self.mask_op(MaskOp::OR, &[where_true, where_false])
            }
            _ => return None,
        })
    }

    /// `!(a | b)` or `!(a & b)` as one op, as when a shader returns early at an image's edges.
    fn negated_logic(&mut self, inner: Value) -> Option<Operand> {
        let op = match self.nir[inner].op {
            Op::Ior => MaskOp::NOR,
            Op::Iand => MaskOp::NAND,
            _ => return None,
        };
        let args = self.args::<2>(inner);
        // The inner op has taken in a `not` of its own, and cannot take two.
        require(self.is_fusible(inner) && args.iter().all(|&arg| self.nir[arg].op != Op::Inot))?;
        Some(self.on_masks(op, args))
    }

    fn on_masks<const N: usize>(&mut self, op: MaskOp, args: [Value; N]) -> Operand {
        let masks = args.map(|arg| self.as_mask(arg));
        self.mask_op(op, &masks)
    }

    /// A commutative op, in the form that negates its second source if either operand is a `not`.
    fn absorbing_not(&mut self, plain: MaskOp, with_not: MaskOp, [a, b]: [Value; 2]) -> Operand {
        let under_not = |arg| (self.nir[arg].op == Op::Inot).then(|| self.nir.args(arg)[0]);
        match (under_not(a), under_not(b)) {
            (_, Some(negated)) => self.on_masks(with_not, [a, negated]),
            (Some(negated), None) => self.on_masks(with_not, [b, negated]),
            (None, None) => self.on_masks(plain, [a, b]),
        }
    }

    fn scalar_select(
        &mut self,
        condition: Condition,
        if_true: Operand,
        if_false: Operand,
    ) -> Operand {
        let op = match if_true.dwords() {
            1 => s_cselect_b32,
            _ => s_cselect_b64,
        };
        self.salu(op, condition.select_sources(if_true, if_false))
    }

    /// Picks one of two operands of up to 64 bits, on the scalar unit if it can read all three.
    pub(super) fn select_by(
        &mut self,
        mut condition: Value,
        mut if_true: Operand,
        mut if_false: Operand,
    ) -> Operand {
        let fits_scc = !self.is_mask(condition) || self.is_uniform(condition);
        if fits_scc && Unit::of(&[if_true, if_false]) == Unit::Scalar {
            let condition = self.as_condition(condition);
            return self.scalar_select(condition, if_true, if_false);
        }
        if self.nir[condition].op == Op::Inot {
            condition = self.nir.args(condition)[0];
            std::mem::swap(&mut if_true, &mut if_false);
        }
        // `v_cndmask_b32` takes its second source in the lanes that are set.
        let mask = self.as_mask(condition);
        if if_true.dwords() == 1 {
            return self.valu(v_cndmask_b32, [if_false, if_true, mask]);
        }
        // It has no 64-bit form. Two constants often have a dword in common, which needs no select.
        let dwords = [0, 1].map(|index| {
            let if_true = self.dword(if_true, index);
            let if_false = self.dword(if_false, index);
            if if_true == if_false {
                if_true
            } else {
                self.valu(v_cndmask_b32, [if_false, if_true, mask])
            }
        });
        self.collect(&dwords)
    }
}
