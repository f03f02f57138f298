//! Carries, and 64-bit integers as pairs of dwords.
//!
//! The scalar unit has 64-bit logic, and both units have 64-bit shifts. A sum is two instructions
//! that a carry links: scc on the scalar unit, and a lane mask on the vector unit.

use super::{Condition, ONE, Unit};
use crate::Selection;
use crate::builder::{Pair, WithCarry};
use shc_isa::Op::{self as Hw, *};
use shc_machine::{AluModifiers, Class, Operand};
use shc_nir::Op;

/// Whether the second operand is added to the first or taken from it.
#[derive(Clone, Copy)]
pub enum Direction {
    Add,
    Subtract,
}

/// The instructions of a sum of several dwords. Each gives a carry, or a borrow.
struct CarryChain {
    /// For the lowest dword.
    first: Hw,
    /// For any other. Its third source is the carry of the one before.
    next: Hw,
}

impl CarryChain {
    fn of(unit: Unit, direction: Direction) -> Self {
        let (first, next) = match (unit, direction) {
            (Unit::Scalar, Direction::Add) => (s_add_u32, s_addc_u32),
            (Unit::Scalar, Direction::Subtract) => (s_sub_u32, s_subb_u32),
            (Unit::Vector, Direction::Add) => (v_add_co_u32, v_addc_co_u32),
            (Unit::Vector, Direction::Subtract) => (v_sub_co_u32, v_subb_co_u32),
        };
        Self { first, next }
    }
}

impl Selection<'_> {
    fn with_carry(&mut self, unit: Unit, op: Hw, srcs: &[Operand]) -> WithCarry {
        match unit {
            Unit::Scalar => {
                let result = self.program.new_temp(Class::S1);
                let carry = self.salu_into(op, Some(result), srcs);
                WithCarry { result, carry }
            }
            Unit::Vector => self.valu_with_carry(op, srcs, AluModifiers::default()),
        }
    }

    /// The carry of a 32-bit sum, or the borrow of a difference, as 0 or 1.
    pub(super) fn carry_as_number(
        &mut self,
        unit: Unit,
        direction: Direction,
        a: Operand,
        b: Operand,
    ) -> Operand {
        let op = CarryChain::of(unit, direction).first;
        let carry = self.with_carry(unit, op, &[a, b]).carry;
        match unit {
            Unit::Scalar => self.flag_from(Condition::SccSet(carry)),
            Unit::Vector => self.valu(v_cndmask_b32, [Operand::ZERO, ONE, carry]),
        }
    }

    /// A 64-bit sum or difference.
    pub fn wide_sum(&mut self, unit: Unit, direction: Direction, a: Pair, b: Pair) -> Operand {
        let chain = CarryChain::of(unit, direction);
        let low = self.with_carry(unit, chain.first, &[a.low, b.low]);
        let high = self.with_carry(unit, chain.next, &[a.high, b.high, low.carry]);
        self.collect(&[low.result, high.result])
    }

    /// The ops on 64 bits other than shifts. Lowering has expanded those that are not here.
    pub(super) fn wide_integer(&mut self, op: Op, srcs: &[Operand], unit: Unit) -> Option<Operand> {
        use Unit::{Scalar, Vector};
        Some(match (unit, op, srcs) {
            (_, Op::Iadd, &[a, b]) => {
                self.wide_sum(unit, Direction::Add, self.pair(a), self.pair(b))
            }
            (_, Op::Isub, &[a, b]) => {
                self.wide_sum(unit, Direction::Subtract, self.pair(a), self.pair(b))
            }
            (Scalar, Op::Iand, &[a, b]) => self.salu(s_and_b64, [a, b]),
            (Scalar, Op::Ior, &[a, b]) => self.salu(s_or_b64, [a, b]),
            (Scalar, Op::Ixor, &[a, b]) => self.salu(s_xor_b64, [a, b]),
            (Scalar, Op::Inot, &[a]) => self.salu(s_not_b64, [a]),
            (Scalar, Op::BitCount, &[a]) => self.salu(s_bcnt1_i32_b64, [a]),
            (Scalar, Op::FindLsb, &[a]) => self.salu(s_ff1_i32_b64, [a]),
            (Vector, Op::Iand | Op::Ior | Op::Ixor, &[a, b]) => self.dword_by_dword(op, a, b),
            (Vector, Op::Inot, &[a]) => self.dword_by_dword(Op::Ixor, a, Operand::signed(-1, 2)),
            (Vector, Op::BitCount, &[a]) => {
                let Pair { low, high } = self.pair(a);
                let in_low = self.valu(v_bcnt_u32_b32, [low, Operand::ZERO]);
                self.valu(v_bcnt_u32_b32, [high, in_low])
            }
            (Vector, Op::FindLsb, &[a]) => {
                let Pair { low, high } = self.pair(a);
                let in_low = self.valu(v_ffbl_b32, [low]);
                let in_high = self.valu(v_ffbl_b32, [high]);
                // "None" is -1, which the `or` leaves alone and the unsigned minimum passes over.
                let from_32 = self.valu(v_or_b32, [Operand::constant(32), in_high]);
                self.valu(v_min_u32, [in_low, from_32])
            }
            _ => return None,
        })
    }

    fn dword_by_dword(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let a = self.pair(a);
        let b = self.pair(b);
        let low = self.word_op(op, a.low, b.low);
        let high = self.word_op(op, a.high, b.high);
        self.collect(&[low, high])
    }
}
