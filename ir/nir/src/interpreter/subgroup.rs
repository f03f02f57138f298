//! The ops whose result depends on which lanes are active.

use super::alu;
use super::float::Floats;
use super::wave::{Wave, lanes};
use crate::*;

impl Wave<'_> {
    pub fn subgroup(&mut self, value: Value) {
        let function = self.function();
        let Inst { op, attrs, .. } = function[value];
        let args = function.args(value);
        let active = self.active;
        let first = active.trailing_zeros() as usize;
        let quad = |lane: usize| 15 << (lane & !3);
        match (op, attrs) {
            (Op::Ballot, _) => {
                let ballot = self.ballot(args[0]);
                self.define_mask(value, |_| ballot);
            }
            (Op::Elect, _) => self.define(value, |_, _, lane| (lane == first).into()),
            (Op::FirstInvocation, _) => self.define(value, |_, _, _| first as u64),
            (Op::LastInvocation, _) => self.define(value, |_, _, _| active.ilog2().into()),
            (Op::VoteAny | Op::VoteAll | Op::QuadVoteAny | Op::QuadVoteAll, _) => {
                let ballot = self.ballot(args[0]);
                self.define(value, |_, _, lane| match op {
                    Op::VoteAny => (ballot != 0).into(),
                    Op::VoteAll => (ballot == active).into(),
                    Op::QuadVoteAny => (ballot & quad(lane) != 0).into(),
                    _ => ((ballot ^ active) & quad(lane) == 0).into(),
                });
            }
            (Op::VoteIeq | Op::VoteFeq, _) => {
                let Type { bits, components } = function[args[0]].ty;
                let (floats, equal) = (
                    self.floats(),
                    if op == Op::VoteIeq { Op::Ieq } else { Op::Feq },
                );
                let agrees = |c, lane| {
                    alu::scalar(
                        &floats,
                        equal,
                        bits,
                        1,
                        [
                            self.get(args[0], c, first),
                            self.get(args[0], c, lane),
                            0,
                            0,
                        ],
                    ) != 0
                };
                let all = (0..components).all(|c| lanes(active).all(|lane| agrees(c, lane)));
                self.define(value, |_, _, _| all.into());
            }
            (
                _,
                Attrs::Reduce {
                    op: combine,
                    cluster_size,
                },
            ) => self.combine_lanes(value, combine, cluster_size),
            _ => {
                let idle = if matches!(
                    attrs,
                    Attrs::Lanes {
                        fetch_inactive: false,
                        ..
                    }
                ) {
                    0
                } else {
                    self.program.dispatch.unspecified
                };
                self.define(value, |wave, component, lane| {
                    match wave.source_lane(value, lane) {
                        Some(source @ 0..64) if active >> source & 1 != 0 => {
                            wave.get(args[0], component, source)
                        }
                        _ => idle,
                    }
                });
            }
        }
    }

    /// Defines a value that has a bit for each lane, as 32, 64 or 32x4.
    pub fn define_mask(&mut self, value: Value, mask: impl Fn(usize) -> u64) {
        self.define(value, |_, component, lane| {
            mask(lane).unbounded_shr(32 * u32::from(component))
        });
    }

    /// The lane whose value this one takes.
    fn source_lane(&self, value: Value, lane: usize) -> Option<usize> {
        let Inst { op, attrs, .. } = self.function()[value];
        let operand = |index: usize| self.get(self.function().args(value)[index], 0, lane) as usize;
        let within = |group: usize, place: usize| Some(lane - lane % group + place % group);
        match (op, attrs) {
            (Op::ReadFirstInvocation | Op::AsUniform, _) => lanes(self.active).next(),
            (Op::ReadInvocation | Op::Shuffle, _) => Some(operand(1)),
            (Op::ShuffleXor, _) => Some(lane ^ operand(1)),
            (Op::ShuffleUp, _) => lane.checked_sub(operand(1)),
            (Op::ShuffleDown, _) => Some(lane + operand(1)),
            (Op::Rotate, Attrs::Index(0)) => within(self.size, lane + operand(1)),
            (Op::Rotate, Attrs::Index(cluster)) => {
                within(self.size.min(cluster as usize), lane + operand(1))
            }
            (Op::QuadBroadcast, _) => within(4, operand(1)).filter(|_| operand(1) < 4),
            (Op::QuadSwapHorizontal, _) => Some(lane ^ 1),
            (Op::QuadSwapVertical, _) => Some(lane ^ 2),
            (Op::QuadSwapDiagonal, _) => Some(lane ^ 3),
            (Op::LanePermute16Amd, _) => within(16, operand(1 + lane % 16 / 8) >> (4 * (lane % 8))),
            (Op::QuadSwizzleAmd, Attrs::Lanes { pattern, .. }) => {
                within(4, pattern as usize >> (2 * (lane % 4)))
            }
            (Op::MaskedSwizzleAmd, Attrs::Lanes { pattern, .. }) => {
                let [and, or, xor] = [0, 5, 10].map(|shift| pattern as usize >> shift);
                within(32, (lane & and | or) ^ xor)
            }
            (Op::Dpp16ShiftAmd, Attrs::Lanes { pattern, .. }) => lane
                .checked_add_signed(pattern as isize)
                .filter(|source| source / 16 == lane / 16),
            _ => unreachable!("`{}` is not a subgroup op", op.name()),
        }
    }

    /// Reductions and scans combine the active lanes from the lowest up.
    fn combine_lanes(&mut self, value: Value, combine: Op, cluster_size: u8) {
        let Inst { op, ty, .. } = self.function()[value];
        let operand = self.function().args(value)[0];
        let floats = self.floats();
        let cluster = if cluster_size == 0 {
            self.size
        } else {
            self.size.min(cluster_size.into())
        };
        for component in 0..ty.components {
            for start in (0..self.size).step_by(cluster) {
                let members = lanes(self.active & u64::MAX >> (64 - cluster) << start);
                let mut total = None;
                for lane in members.clone() {
                    let own = self.get(operand, component, lane);
                    let with_own = |total| {
                        alu::scalar(&floats, combine, ty.bits, ty.bits, [total, own, 0, 0])
                            & ty.mask()
                    };
                    let inclusive = total.map_or(own, with_own);
                    let exclusive = total
                        .replace(inclusive)
                        .unwrap_or_else(|| identity(&floats, combine, ty));
                    self.set(
                        value,
                        component,
                        lane,
                        if op == Op::ExclusiveScan {
                            exclusive
                        } else {
                            inclusive
                        },
                    );
                }
                if let (Op::Reduce, Some(total)) = (op, total) {
                    members.for_each(|lane| self.set(value, component, lane, total));
                }
            }
        }
    }
}

fn identity(floats: &Floats, op: Op, ty: Type) -> u64 {
    match op {
        Op::Imul => 1,
        Op::Iand | Op::Umin => ty.mask(),
        Op::Imin => ty.mask() >> 1,
        Op::Imax => 1 << (ty.bits - 1),
        Op::Fmul => floats.write(ty.bits, 1.0),
        Op::Fmin => floats.write(ty.bits, f64::INFINITY),
        Op::Fmax => floats.write(ty.bits, f64::NEG_INFINITY),
        _ => 0,
    }
}
