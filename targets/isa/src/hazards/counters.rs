//! The counters of unfinished memory operations, and the instructions that wait for them.

use crate::fields::Waitcnt;
use crate::{Counter, Inst, Op, Reg, Target};
use arrayvec::ArrayVec;

bitflags::bitflags! {
    /// Kinds of memory operation that a wave can wait for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traffic: u8 {
        /// Vector loads, samples, and atomics with a result.
        const LOADS = 1;
        /// Vector stores, and atomics without a result.
        const STORES = 2;
        /// Accesses to the LDS.
        const LDS = 4;
        /// Scalar loads and messages.
        const SMEM = 8;
    }
}

/// The instructions that wait until all of this traffic has ended.
pub fn wait_for(traffic: Traffic, target: Target) -> impl Iterator<Item = Inst> {
    let all = [
        (Traffic::LOADS, Counter::Load),
        (Traffic::LOADS, Counter::Sample),
        (Traffic::LOADS, Counter::Ray),
        (Traffic::STORES, Counter::Store),
        (Traffic::LDS, Counter::Lds),
        (Traffic::SMEM, Counter::Smem),
    ];
    let named = all
        .into_iter()
        .filter_map(|(kind, counter)| traffic.contains(kind).then_some(counter));
    named
        .fold(Wait::NONE, |wait, counter| {
            wait.and(Wait::until(counter.on(target), 0))
        })
        .insts(target)
}

impl Counter {
    /// The counter that does this one's work on a target.
    #[inline]
    pub(super) fn on(self, target: Target) -> Self {
        target.info().counters.counted_in(self)
    }

    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }

    #[inline]
    pub(super) fn capacity(self, target: Target) -> u8 {
        target.info().counters.capacity(self)
    }
}

/// A byte for each counter, rounded up so that a wait is one machine word.
const SLOTS: usize = Counter::ALL.len().next_power_of_two();

/// For each counter, how many operations may still be unfinished afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; SLOTS]);

const ANY_NUMBER: u8 = u8::MAX;

impl Wait {
    /// Waits for nothing.
    pub const NONE: Self = Self([ANY_NUMBER; SLOTS]);
    pub(super) const ALL: Self = Self([0; SLOTS]);

    pub(super) fn until(counter: Counter, count: u8) -> Self {
        let mut wait = Self::NONE;
        wait.0[counter as usize] = count;
        wait
    }

    /// The one wait that does the work of both.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|counter| {
            self.0[counter].min(other.0[counter])
        }))
    }

    pub(super) fn count(self, counter: Counter) -> u8 {
        self.0[counter as usize]
    }

    /// A bit for each counter that it brings to zero.
    pub(super) fn drained(self) -> u8 {
        self.0
            .iter()
            .rev()
            .fold(0, |bits, &count| bits << 1 | u8::from(count == 0))
    }

    /// The same wait on only those counters that have a bit.
    pub(super) fn only(self, bits: u8) -> Self {
        Self(std::array::from_fn(|counter| {
            if bits >> counter & 1 != 0 {
                self.0[counter]
            } else {
                ANY_NUMBER
            }
        }))
    }

    /// What an instruction waits for, if it is a wait on these counters.
    pub(super) fn of(inst: &Inst, target: Target) -> Option<Self> {
        let imm = inst.mods.imm as u16;
        let until = |counter: Counter, count: u16| match count {
            _ if count < u16::from(counter.capacity(target)) => Self::until(counter, count as u8),
            _ => Self::NONE,
        };
        let with_lds =
            |counter| until(counter, imm >> 8 & 0x3f).and(until(Counter::Lds, imm & 0x3f));
        // The count of gfx10's single waits is a register plus the immediate, and so unknown unless
        // that is null.
        let plus_null = |counter| {
            if inst.srcs[0] == Reg::NULL.into() {
                until(counter, imm)
            } else {
                Self::NONE
            }
        };
        Some(match inst.op {
            Op::s_waitcnt => {
                let fields = Waitcnt::decode(inst.mods.imm, target);
                until(Counter::Load, fields.vm.into())
                    .and(until(Counter::Lds, fields.lgkm.into()))
                    .and(until(Counter::Export, fields.exp.into()))
            }
            Op::s_waitcnt_vmcnt => plus_null(Counter::Load),
            Op::s_waitcnt_vscnt => plus_null(Counter::Store),
            Op::s_waitcnt_lgkmcnt => plus_null(Counter::Lds),
            Op::s_waitcnt_expcnt => plus_null(Counter::Export),
            Op::s_wait_loadcnt => until(Counter::Load, imm),
            Op::s_wait_storecnt => until(Counter::Store, imm),
            Op::s_wait_dscnt => until(Counter::Lds, imm),
            Op::s_wait_kmcnt => until(Counter::Smem, imm),
            Op::s_wait_expcnt => until(Counter::Export, imm),
            Op::s_wait_samplecnt => until(Counter::Sample, imm),
            Op::s_wait_bvhcnt => until(Counter::Ray, imm),
            Op::s_wait_loadcnt_dscnt => with_lds(Counter::Load),
            Op::s_wait_storecnt_dscnt => with_lds(Counter::Store),
            Op::s_wait_idle => Self::ALL,
            _ => return None,
        })
    }

    /// The fewest instructions that make this wait.
    pub fn insts(self, target: Target) -> impl Iterator<Item = Inst> {
        let counters = &target.info().counters;
        let mut left = self;
        let mut parts = ArrayVec::<(Op, i32), SLOTS>::new();
        for counter in Counter::ALL {
            if left.count(counter) == ANY_NUMBER {
                continue;
            }
            let Some(op) = counters.wait_op(counter) else {
                continue;
            };
            let mut take = |it: Counter| std::mem::replace(&mut left.0[it as usize], ANY_NUMBER);
            let with_lds = match op {
                Op::s_wait_loadcnt => Some(Op::s_wait_loadcnt_dscnt),
                Op::s_wait_storecnt => Some(Op::s_wait_storecnt_dscnt),
                _ => None,
            };
            if op == Op::s_waitcnt {
                // One instruction has a field for each of three counters.
                let fields = Waitcnt {
                    vm: take(Counter::Load),
                    exp: take(Counter::Export),
                    lgkm: take(Counter::Lds),
                };
                parts.push((op, fields.encode(target)));
                continue;
            }
            let count = i32::from(take(counter));
            parts.push(match with_lds.map(|both| (both, take(Counter::Lds))) {
                Some((both, lds)) if lds != ANY_NUMBER => (both, count << 8 | i32::from(lds)),
                _ => (op, count),
            });
        }
        // `s_waitcnt` comes before the wait for stores, whichever of its fields brought it in.
        if let Some(at) = parts.iter().position(|&(op, _)| op == Op::s_waitcnt) {
            parts.swap(0, at);
        }
        parts.into_iter().map(|(op, imm)| match op {
            Op::s_waitcnt_vscnt => Inst::new(op, &[], &[Reg::NULL.into()]).with_imm(imm),
            _ => Inst::immediate(op, imm),
        })
    }
}
