//! Known bits and unsigned ranges, worked out once when a value is made.

use super::Simplifier;
use crate::*;

/// What is known of a value's bits without running the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// The bits that can be 1.
    pub ones: u64,
    /// The most that the value can be, unsigned.
    pub max: u64,
}

impl Facts {
    /// What holds of any value of this size.
    pub fn unknown(bits: u8) -> Self {
        Self::exactly(Type::scalar(bits).mask())
    }

    #[inline]
    pub(super) fn exactly(value: u64) -> Self {
        Self {
            ones: value,
            max: value,
        }
    }

    #[inline]
    pub(super) fn up_to(max: u64) -> Self {
        Self {
            ones: u64::MAX.unbounded_shr(max.leading_zeros()),
            max,
        }
    }

    #[inline]
    fn multiple_of(log2: u32) -> Self {
        Self::exactly(u64::MAX.unbounded_shl(log2))
    }

    /// The value is known to be a multiple of 2 to this power.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.ones.trailing_zeros()
    }

    /// Both hold.
    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        let ones = self.ones & other.ones;
        let max = self.max.min(other.max).min(ones) & u64::MAX.unbounded_shl(ones.trailing_zeros());
        Self {
            ones: ones & Self::up_to(max).ones,
            max,
        }
    }

    /// One of them holds.
    #[inline]
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            ones: self.ones | other.ones,
            max: self.max.max(other.max),
        }
    }

    fn shifted_right(self, count: u32) -> Self {
        Self {
            ones: self.ones >> count,
            max: self.max >> count,
        }
    }
}

impl Simplifier {
    /// Wrap flags are not believed here, since a fact outlives the place where its instruction
    /// stood.
    pub(super) fn derive_facts(&self, op: Op, ty: Type, args: &[Value], attrs: Attrs) -> Facts {
        let unknown = Facts::unknown(ty.bits);
        if op.info().result.kind == Kind::Float || ty.bits <= 1 {
            return unknown;
        }
        let mask = ty.mask();
        let of = |index: usize| self.facts[args[index]];
        let count =
            |index: usize| Some(self.as_constant(args[index])? as u32 & (u32::from(ty.bits) - 1));
        let is_positive = |index: usize| of(index).max <= self.ty(args[index]).mask() >> 1;
        let unless_wrapped =
            |max: Option<u64>| Facts::up_to(max.filter(|&max| max <= mask).unwrap_or(mask));
        let both_aligned = || Facts::multiple_of(of(0).or(of(1)).trailing_zeros());
        let field = |bits: u32| {
            Some(
                of(0)
                    .shifted_right((count(1)? * bits).min(63))
                    .and(Facts::unknown(bits as u8)),
            )
        };
        let facts = match op {
            Op::Iadd if of(0).ones & of(1).ones == 0 => Facts {
                ones: of(0).ones | of(1).ones,
                max: of(0).max + of(1).max,
            },
            Op::Iadd => unless_wrapped(of(0).max.checked_add(of(1).max)).and(both_aligned()),
            Op::Isub => match self.as_constant(args[0]) {
                Some(minuend) if minuend >= of(1).max => Facts::up_to(minuend).and(both_aligned()),
                _ => both_aligned(),
            },
            Op::Imul | Op::Umul24 | Op::Umul2x32_64 => {
                unless_wrapped(of(0).max.checked_mul(of(1).max)).and(Facts::multiple_of(
                    of(0).trailing_zeros() + of(1).trailing_zeros(),
                ))
            }
            Op::UmulHigh => {
                Facts::up_to(((u128::from(of(0).max) * u128::from(of(1).max)) >> ty.bits) as u64)
            }
            Op::Iand => of(0).and(of(1)),
            Op::Ior | Op::Ixor => Facts {
                ones: of(0).ones | of(1).ones,
                max: of(0).max.saturating_add(of(1).max),
            },
            Op::Ishl => match count(1) {
                Some(count) => unless_wrapped(of(0).max.checked_mul(1 << count))
                    .and(Facts::exactly(of(0).ones << count)),
                None => unless_wrapped(of(0).max.checked_mul(1 << of(1).max.min(63)))
                    .and(Facts::multiple_of(of(0).trailing_zeros())),
            },
            Op::Ushr | Op::Ishr if op == Op::Ushr || is_positive(0) => {
                count(1).map_or(Facts::up_to(of(0).max), |count| of(0).shifted_right(count))
            }
            Op::Ubfe => count(2)
                .map_or(unknown, |bits| Facts::unknown(bits as u8))
                .and(Facts::up_to(of(0).max)),
            Op::ExtractU8 => field(8).unwrap_or(unknown),
            Op::ExtractU16 => field(16).unwrap_or(unknown),
            Op::Umin => of(0).or(of(1)).and(Facts::up_to(of(0).max.min(of(1).max))),
            Op::Imin if is_positive(0) && is_positive(1) => Facts::up_to(of(0).max.min(of(1).max)),
            Op::Imax if is_positive(0) || is_positive(1) => {
                of(0).or(of(1)).and(Facts::up_to(mask >> 1))
            }
            Op::Umax | Op::Imin | Op::Imax => of(0).or(of(1)),
            Op::Bcsel => of(1).or(of(2)),
            Op::Udiv => self
                .as_constant(args[1])
                .and_then(|by| of(0).max.checked_div(by))
                .map_or(unknown, Facts::up_to),
            Op::Umod => self
                .as_constant(args[1])
                .and_then(|by| by.checked_sub(1))
                .map_or(unknown, Facts::up_to),
            Op::UsubSat => Facts::up_to(of(0).max),
            Op::B2i | Op::UaddCarry | Op::UsubBorrow => Facts::up_to(1),
            Op::BitCount => Facts::up_to(of(0).ones.count_ones().into()),
            Op::U2u | Op::I2i if op == Op::U2u || is_positive(0) => of(0).cut_to(mask),
            Op::Unpack64_2x32SplitX | Op::Unpack32_2x16SplitX => of(0).cut_to(mask),
            Op::Unpack64_2x32SplitY | Op::Unpack32_2x16SplitY => {
                of(0).shifted_right(ty.bits.into())
            }
            Op::Pack64_2x32Split | Op::Pack32_2x16Split => {
                let half = ty.bits / 2;
                Facts {
                    ones: of(0).ones | of(1).ones << half,
                    max: of(0).max | of(1).max << half,
                }
            }
            Op::Mov => match (self.function()[args[0]].op, attrs) {
                (Op::LoadLocalInvocationId, Attrs::Swizzle(swizzle)) => {
                    below(self.info.stage().workgroup_size()[usize::from(swizzle.get(0))])
                }
                _ => of(0),
            },
            Op::ReadFirstInvocation | Op::AsUniform => of(0),
            Op::LoadLocalInvocationIndex => below(self.info.stage().invocations_in_group()),
            Op::LoadSubgroupId => below(
                self.info
                    .stage()
                    .waves_in_group(self.info.wave_size.unwrap_or(32)),
            ),
            Op::LoadSubgroupInvocation | Op::FirstInvocation | Op::LastInvocation => {
                self.lane_facts()
            }
            Op::MbcntAmd => unless_wrapped(of(1).max.checked_add(self.lane_facts().max)),
            _ => match attrs {
                Attrs::Arg {
                    upper_bound: bound @ 1..,
                    ..
                } => Facts::up_to(bound.into()),
                _ => return unknown,
            },
        };
        facts.and(unknown)
    }

    fn lane_facts(&self) -> Facts {
        below(
            self.info
                .stage()
                .lanes_in_use(self.info.wave_size.unwrap_or(64)),
        )
    }
}

impl Facts {
    fn cut_to(self, mask: u64) -> Self {
        Self {
            ones: self.ones & mask,
            max: self.max.min(mask),
        }
    }
}

/// A count of 0 is one that is not known yet.
fn below(count: u32) -> Facts {
    Facts::up_to(count.wrapping_sub(1).into())
}
