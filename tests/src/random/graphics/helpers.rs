//! Demotes and terminates, the flow that keeps quads whole, and the ops by which a helper's values
//! reach a pixel that is covered.
//!
//! A chip packs quads into waves as it likes. So a subgroup op here either stays within a quad, or
//! is part of a formula whose result is the same in any wave.

use crate::random::flow::LoopKind;
use crate::random::{Features, Generator};
use shc_abi::ShaderStage;
use shc_nir::*;

impl Generator<'_> {
    /// Erases a value that is unspecified in a helper.
    pub(in crate::random) fn zero_in_helpers(&mut self, value: Value) -> Value {
        if self.stage != ShaderStage::Fragment {
            return value;
        }
        let is_helper = self.intrinsic(Op::IsHelperInvocation, Type::BOOL, &[]);
        let zero = self.b.constant(self.b.ty(value).bits, 0);
        self.b.alu(Op::Bcsel, &[is_helper, zero, value])
    }

    pub(in crate::random) fn ask_whether_helper(&mut self) {
        let is_helper = self.intrinsic(Op::IsHelperInvocation, Type::BOOL, &[]);
        self.keep(is_helper);
    }

    /// One on which the lanes of each quad agree.
    pub(in crate::random) fn condition_of_quads(&mut self) -> Value {
        let number = self.number_of_quad();
        let bit = 1 << self.rng.u8(..8);
        let masked = self.with(Op::Iand, number, bit);
        let condition = self.with(Op::Ine, masked, 0);
        self.nest.conditions_of_quads.push(condition);
        condition
    }

    /// A loop that quads leave on different trips, each as a whole.
    pub(in crate::random) fn loop_of_quads(&mut self) {
        let number = self.number_of_quad();
        let limit = self.with(Op::Iand, number, 3);
        self.nest.loops_of_quads += 1;
        self.counted_loop(limit, LoopKind::OfQuads);
        self.nest.loops_of_quads -= 1;
    }

    pub(in crate::random) fn demote(&mut self) {
        let condition = self.rare_condition();
        self.kill(Op::Demote, Op::DemoteIf, condition);
    }

    pub(in crate::random) fn terminate(&mut self) {
        // An earlier statement of such a loop counts on whole quads, on later trips too.
        let must_keep_quads = self.nest.loops_of_quads > 0;
        if self.nest.keeps_quads() && (must_keep_quads || self.chance(30)) {
            let both = [self.condition_of_quads(), self.condition_of_quads()];
            let condition = self.b.alu(Op::Iand, &both);
            self.nest.conditions_of_quads.push(condition);
            self.kill(Op::Terminate, Op::TerminateIf, condition);
        } else if !must_keep_quads {
            let condition = self.rare_condition();
            self.nest.has_broken_quads = true;
            self.kill(Op::Terminate, Op::TerminateIf, condition);
        }
    }

    /// Most lanes must live, or the rest of the program would go unseen.
    fn rare_condition(&mut self) -> Value {
        let condition = self.condition();
        let other = match self.rng.u8(..5) {
            0 => return condition,
            1 => self.condition_of_quads(),
            2 => self.comparison(false),
            _ => {
                let any = self.input(Kind::Int, 32, false);
                let bits = self.with(Op::Iand, any, 0x102);
                self.with(Op::Ieq, bits, 2)
            }
        };
        self.b.alu(Op::Iand, &[condition, other])
    }

    fn kill(&mut self, always: Op, conditional: Op, condition: Value) {
        if self.chance(50) {
            self.intrinsic(conditional, Type::VOID, &[condition]);
            return;
        }
        let kills_in_then = self.chance(80);
        let mut tested = condition;
        if !kills_in_then {
            tested = self.b.alu(Op::Inot, &[condition]);
        }
        self.if_else(tested, |g, is_then| {
            g.statements(1);
            if is_then != kills_in_then || !g.b.is_reachable() {
                return;
            }
            g.intrinsic(always, Type::VOID, &[]);
            g.statements(2);
            if g.b.is_reachable() && g.nest.can_jump() && g.chance(40) {
                g.jump();
            }
        });
    }

    /// All that a helper has observed so far comes to matter to its neighbour.
    pub(in crate::random) fn mix_checksums(&mut self) {
        use Op::*;
        self.in_whole_quads(|g| {
            for op in [QuadSwapHorizontal, QuadSwapVertical] {
                let other = g.intrinsic(op, Type::B32, &[g.variables[0].value]);
                g.add_to_checksum(other);
            }
        });
    }

    pub(in crate::random) fn quad_op(&mut self) {
        use Op::*;
        let result = match self.rng.u8(..10) {
            0 | 1 => {
                let op = self.one_of(&[QuadVoteAny, QuadVoteAll]);
                let condition = self.pick(1, false);
                self.intrinsic(op, Type::BOOL, &[condition])
            }
            2 if self.has(Features::AMD) => self.shuffle(QuadSwizzleAmd),
            2..5 => self.shuffle(QuadBroadcast),
            _ => {
                let op = self.one_of(&[QuadSwapHorizontal, QuadSwapVertical, QuadSwapDiagonal]);
                self.shuffle(op)
            }
        };
        self.keep(result);
    }

    /// An op of the whole wave, in which helpers take part.
    pub(in crate::random) fn wave_op(&mut self) {
        let value = self.pick(32, false);
        let condition = self.pick(1, false);
        let result = match self.rng.u8(..6) {
            0 => self.own_quad_of_ballot(condition),
            1 => {
                let any = self.intrinsic(Op::VoteAny, Type::BOOL, &[condition]);
                let in_quad = self.intrinsic(Op::QuadVoteAny, Type::BOOL, &[condition]);
                self.b.alu(Op::Iand, &[any, in_quad])
            }
            2 => {
                let sums = [Op::InclusiveScan, Op::ExclusiveScan].map(|op| self.sum(op, value));
                self.b.alu(Op::Isub, &sums)
            }
            3 => {
                let lane = self.intrinsic(Op::LoadSubgroupInvocation, Type::B32, &[]);
                let step = self.below(4, false);
                let source = self.b.alu(Op::Ixor, &[lane, step]);
                let taken = self.intrinsic(Op::Shuffle, Type::B32, &[value, source]);
                let is_active = self.is_active(source);
                self.b.alu(Op::Bcsel, &[is_active, taken, value])
            }
            _ => self.waterfall(value),
        };
        self.keep(result);
    }

    /// A reduction or a scan of the whole wave.
    pub(in crate::random) fn sum(&mut self, op: Op, value: Value) -> Value {
        let attrs = Attrs::Reduce {
            op: Op::Iadd,
            cluster_size: 0,
        };
        self.b.inst(op, self.b.ty(value), &[value], attrs)
    }

    /// Each lane gets the low bits of its own value back, by way of the first lane that has them.
    fn waterfall(&mut self, value: Value) -> Value {
        let own = self.with(Op::Iand, value, 3);
        let construct = self.b.begin_loop();
        let first = self.intrinsic(Op::ReadFirstInvocation, Type::B32, &[own]);
        let is_served = self.b.alu(Op::Ieq, &[first, own]);
        self.b.begin_if(is_served);
        let result = self.with(Op::Imul, first, 5);
        self.b.jump(Jump::Break(construct));
        self.b.begin_else();
        self.b.end();
        self.b.end();
        let result = self.b.phi(Type::B32, &[result]);
        self.notes(result).uniform = false;
        result
    }
}
