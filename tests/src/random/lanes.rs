//! Subgroup ops. One that may read an idle lane is followed by a select that discards what it read
//! there.

use super::layout::float_bits;
use super::{Features, Generator};
use shc_nir::*;

const STANDARD: [Op; 31] = {
    use Op::*;
    [
        Ballot,
        Ballot,
        InverseBallot,
        Elect,
        FirstInvocation,
        LastInvocation,
        VoteAny,
        VoteAll,
        VoteIeq,
        VoteFeq,
        QuadVoteAny,
        QuadVoteAll,
        ReadFirstInvocation,
        ReadFirstInvocation,
        ReadInvocation,
        Shuffle,
        Shuffle,
        Shuffle,
        ShuffleXor,
        ShuffleUp,
        ShuffleDown,
        Rotate,
        QuadBroadcast,
        QuadSwapHorizontal,
        QuadSwapVertical,
        QuadSwapDiagonal,
        LoadSubgroupEqMask,
        LoadSubgroupGeMask,
        LoadSubgroupGtMask,
        LoadSubgroupLeMask,
        LoadSubgroupLtMask,
    ]
};

const AMD: [Op; 7] = {
    use Op::*;
    [
        AsUniform,
        MbcntAmd,
        MaskedSwizzleAmd,
        QuadSwizzleAmd,
        Dpp16ShiftAmd,
        LanePermute16Amd,
        WriteInvocationAmd,
    ]
};

impl Generator<'_> {
    fn any_value(&mut self) -> Value {
        let (ty, uniform) = (self.any_type(), self.chance(12));
        self.vector(ty.components, |g| g.pick(ty.bits, uniform))
    }

    /// Makes sure of what the pool only guesses: that all active lanes have the same value.
    pub(super) fn surely_uniform(&mut self, value: Value) -> Value {
        if self.b.function.is_floating(value) {
            value
        } else {
            self.intrinsic(Op::ReadFirstInvocation, self.b.ty(value), &[value])
        }
    }

    /// The same for a number below a power of two. Which lanes share a wave is open in a draw, so
    /// there a new number takes its place, which is the same in all waves.
    pub(super) fn surely_uniform_below(&mut self, limit: u32, mut number: Value) -> Value {
        if self.plan.scene.is_some() && !self.b.function.is_floating(number) {
            let any = self.input(Kind::Int, 32, true);
            number = self.with(Op::Iand, any, (limit - 1).into());
            if self.chance(60) {
                return number;
            }
        }
        self.surely_uniform(number)
    }

    fn mask_type(&mut self) -> Type {
        self.one_of(&[Type::B64, Type::B64, Type::vector(32, 4)])
    }

    pub(super) fn subgroup_op(&mut self) {
        let op = if self.has(Features::AMD) && self.chance(35) {
            self.one_of(&AMD)
        } else {
            self.one_of(&STANDARD)
        };
        let info = op.info();
        let result = match op {
            Op::InverseBallot | Op::MbcntAmd => {
                let ty = self.mask_type();
                let mask = self.vector(ty.components, |g| g.pick(ty.bits, true));
                let mut args = vec![self.surely_uniform(mask)];
                args.extend((op == Op::MbcntAmd).then(|| self.pick(32, false)));
                self.intrinsic(op, op.result_type([]), &args)
            }
            Op::VoteIeq | Op::VoteFeq => {
                let bits = if op == Op::VoteIeq {
                    self.any_type().bits
                } else {
                    self.float_size()
                };
                let (components, uniform) = (self.components(bits), self.chance(50));
                let value = self.vector(components, |g| {
                    if op == Op::VoteIeq {
                        g.pick(bits, uniform)
                    } else {
                        g.small(bits, uniform)
                    }
                });
                self.intrinsic(op, Type::BOOL, &[value])
            }
            Op::ReadFirstInvocation | Op::AsUniform => {
                let mut value = self.any_value();
                if op == Op::AsUniform {
                    value = self.surely_uniform(value);
                }
                self.intrinsic(op, self.b.ty(value), &[value])
            }
            Op::WriteInvocationAmd => {
                let bits = self.size_among(&[64]);
                let (value, written, lane) = (
                    self.pick(bits, false),
                    self.pick(bits, true),
                    self.lane_number(true),
                );
                let args = [value, self.surely_uniform(written), lane];
                self.intrinsic(op, Type::scalar(bits), &args)
            }
            _ if info.operands.iter().all(|slot| slot.kind == Kind::Bool) => {
                let uniform = self.chance(25);
                let args: Vec<_> = info
                    .operands
                    .iter()
                    .map(|_| self.pick(1, uniform))
                    .collect();
                let ty = if info.result == LANES {
                    self.mask_type()
                } else {
                    op.result_type([])
                };
                self.intrinsic(op, ty, &args)
            }
            _ => self.shuffle(op),
        };
        self.keep(result);
    }

    /// The number of a lane of this wave, active or not.
    fn lane_number(&mut self, uniform: bool) -> Value {
        let mut number = self.below(64, uniform);
        if self
            .b
            .function
            .constant(number)
            .is_none_or(|constant| constant >= 32)
        {
            let last = self.last_lane();
            number = self.b.alu(Op::Iand, &[number, last]);
        }
        if uniform {
            self.surely_uniform(number)
        } else {
            number
        }
    }

    fn last_lane(&mut self) -> Value {
        let size = self.intrinsic(Op::LoadSubgroupSize, Type::B32, &[]);
        self.with(Op::Isub, size, 1)
    }

    /// The lane at `place` in this lane's group, whose size is one more than `last`.
    fn in_group(&mut self, lane: Value, place: Value, last: Value) -> Value {
        let outer = self.b.alu(Op::Inot, &[last]);
        let parts = [
            self.b.alu(Op::Iand, &[lane, outer]),
            self.b.alu(Op::Iand, &[place, last]),
        ];
        self.b.alu(Op::Ior, &parts)
    }

    pub(super) fn shuffle(&mut self, op: Op) -> Value {
        let value = if op == Op::LanePermute16Amd {
            self.pick(32, false)
        } else {
            self.any_value()
        };
        let lane = self.intrinsic(Op::LoadSubgroupInvocation, Type::B32, &[]);
        let (mut args, mut attrs) = (vec![value], Attrs::None);
        let fetch_inactive = self.chance(50);
        // The lane that each reads, unless the op gives zero for an idle one.
        let source = match op {
            Op::ReadInvocation | Op::Shuffle => {
                let uniform = op == Op::ReadInvocation || self.chance(15);
                args.push(self.lane_number(uniform));
                Some(args[1])
            }
            Op::ShuffleXor | Op::ShuffleUp | Op::ShuffleDown => {
                let (step, uniform) = (1 << self.rng.u8(..6), self.chance(60));
                args.push(if self.chance(50) {
                    self.b.constant(32, step)
                } else {
                    self.lane_number(uniform)
                });
                let combine = match op {
                    Op::ShuffleXor => Op::Ixor,
                    Op::ShuffleUp => Op::Isub,
                    _ => Op::Iadd,
                };
                Some(self.b.alu(combine, &[lane, args[1]]))
            }
            Op::Rotate => {
                let cluster = self.one_of(&[0, 0, 1, 2, 4, 8, 16, 32]);
                let last = if cluster == 0 {
                    self.last_lane()
                } else {
                    self.b.constant(32, u64::from(cluster) - 1)
                };
                args.push(self.lane_number(true));
                attrs = Attrs::Index(cluster);
                let place = self.b.alu(Op::Iadd, &[lane, args[1]]);
                Some(self.in_group(lane, place, last))
            }
            Op::QuadBroadcast => {
                let (place, last) = (self.below(4, true), self.b.constant(32, 3));
                args.push(self.surely_uniform_below(4, place));
                Some(self.in_group(lane, args[1], last))
            }
            Op::QuadSwapHorizontal => Some(self.with(Op::Ixor, lane, 1)),
            Op::QuadSwapVertical => Some(self.with(Op::Ixor, lane, 2)),
            Op::QuadSwapDiagonal => Some(self.with(Op::Ixor, lane, 3)),
            Op::MaskedSwizzleAmd => {
                let (and, or) = if self.chance(60) {
                    (31, 0)
                } else {
                    (self.rng.u8(..32), self.rng.u8(..32) & self.rng.u8(..32))
                };
                let xor = self.rng.u8(..32) >> self.rng.u8(..3);
                attrs = Attrs::Lanes {
                    pattern: i32::from(and) | i32::from(or) << 5 | i32::from(xor) << 10,
                    fetch_inactive,
                };
                let steps = [(Op::Iand, and | 32), (Op::Ior, or), (Op::Ixor, xor)];
                fetch_inactive.then(|| {
                    steps.into_iter().fold(lane, |source, (step, mask)| {
                        self.with(step, source, mask.into())
                    })
                })
            }
            Op::QuadSwizzleAmd => {
                let selectors = self.rng.u8(..);
                attrs = Attrs::Lanes {
                    pattern: QUAD_PATTERN | i32::from(selectors),
                    fetch_inactive,
                };
                fetch_inactive.then(|| self.selected_lane(lane, selectors.into(), 2))
            }
            Op::LanePermute16Amd => {
                let selectors = self.rng.u64(..);
                args.extend([selectors, selectors >> 32].map(|half| self.b.constant(32, half)));
                Some(self.selected_lane(lane, selectors, 4))
            }
            _ => {
                attrs = Attrs::Lanes {
                    pattern: self.rng.i32(1..16) * self.one_of(&[-1, 1]),
                    fetch_inactive: false,
                };
                None
            }
        };
        let result = self.b.inst(op, self.b.ty(value), &args, attrs);
        // A fragment shader's shuffles stay within a quad.
        let is_safe = self.plan.scene.is_some() && self.nest.keeps_quads();
        let Some(source) = source.filter(|_| !is_safe) else {
            return result;
        };
        let is_active = self.is_active(source);
        let is_active = self.vector(self.b.ty(value).components, |_| is_active);
        self.b.alu(Op::Bcsel, &[is_active, result, value])
    }

    /// `selectors` has a field of `width` bits for each lane of a group, which names a lane of the
    /// same group.
    fn selected_lane(&mut self, lane: Value, selectors: u64, width: u64) -> Value {
        let last = self.b.constant(32, (1 << width) - 1);
        let own = self.b.alu(Op::Iand, &[lane, last]);
        let args = [
            self.b.constant(64, selectors),
            self.with(Op::Imul, own, width),
        ];
        let shifted = self.b.alu(Op::Ushr, &args);
        let place = self.b.convert(Op::U2u, 32, shifted);
        self.in_group(lane, place, last)
    }

    /// The four bits of a ballot that belong to this lane's quad.
    pub(super) fn own_quad_of_ballot(&mut self, condition: Value) -> Value {
        let ballot = self.intrinsic(Op::Ballot, Type::B64, &[condition]);
        let lane = self.intrinsic(Op::LoadSubgroupInvocation, Type::B32, &[]);
        let first = self.with(Op::Iand, lane, !3);
        let shifted = self.b.alu(Op::Ushr, &[ballot, first]);
        self.with(Op::Iand, shifted, 15)
    }

    pub(super) fn is_active(&mut self, lane: Value) -> Value {
        let always = self.b.constant(1, 1);
        let active = self.intrinsic(Op::Ballot, Type::B64, &[always]);
        let shifted = self.b.alu(Op::Ushr, &[active, lane]);
        let bit = self.with(Op::Iand, shifted, 1);
        let tests = [self.with(Op::Ine, bit, 0), self.with(Op::Ult, lane, 64)];
        self.b.alu(Op::Iand, &tests)
    }

    pub(super) fn reduction(&mut self) {
        let within_quads = self.plan.scene.is_some();
        let ops = [Op::Reduce, Op::Reduce, Op::InclusiveScan, Op::ExclusiveScan];
        let op = if within_quads {
            Op::Reduce
        } else {
            self.one_of(&ops)
        };
        let combine = self.one_of(&Op::REDUCTIONS);
        let is_float = combine.info().result.kind == Kind::Float;
        let bits = match is_float {
            true if !self.has(Features::FLOATS) => return self.reduction(),
            true => self.float_size(),
            false if combine.is(Properties::LOGICAL) && self.chance(30) => 1,
            false => self.integer_size(),
        };
        let (components, uniform) = (self.components(bits), self.chance(20));
        let value = self.vector(components, |g| match combine {
            Op::Fmul => g.factor(bits, uniform),
            _ if is_float => g.small(bits, uniform),
            // Even factors would soon leave nothing but zeros.
            Op::Imul => {
                let factor = g.pick(bits, uniform);
                g.with(Op::Ior, factor, 1)
            }
            _ => g.pick(bits, uniform),
        });
        let cluster_size = if within_quads {
            self.one_of(&[2, 4, 4])
        } else if op == Op::Reduce && self.chance(55) {
            1 << self.rng.u8(..6)
        } else {
            0
        };
        let mut result = self.b.inst(
            op,
            self.b.ty(value),
            &[value],
            Attrs::Reduce {
                op: combine,
                cluster_size,
            },
        );
        if is_float {
            result = self.map(result, Self::positive_zero);
        }
        self.keep(result);
    }

    /// One or minus one and, in a few lanes, two: no product of these overflows or rounds.
    fn factor(&mut self, bits: u8, uniform: bool) -> Value {
        let [one, minus_one, two] =
            [1.0, -1.0, 2.0].map(|number| self.b.constant(bits, float_bits(bits, number)));
        let is_positive = self.pick(1, uniform);
        let unit = self.b.alu(Op::Bcsel, &[is_positive, one, minus_one]);
        if uniform {
            return unit;
        }
        let place = self.with(Op::Iand, self.local, 7);
        let doubles = self.with(Op::Ieq, place, 3);
        self.b.alu(Op::Bcsel, &[doubles, two, unit])
    }
}
