//! The counters of unfinished memory operations, and the instructions that wait for them.

use crate::fields::Waitcnt;
use crate::{Counters, Inst, Op, Reg, Target};
use arrayvec::ArrayVec;

bitflags::bitflags! {
    /// Kinds of memory operation that a wave can wait for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traffic: u8 {
        /// Vector loads, and atomics with a result.
        const LOADS = 1;
        /// Vector stores, and atomics without a result.
        const STORES = 2;
        const LDS = 4;
        const SMEM = 8;
    }
}

/// The instructions that wait until all of this traffic has ended.
pub fn wait_for(traffic: Traffic, target: Target) -> impl Iterator<Item = Inst> {
    let all = [Counter::Load, Counter::Store, Counter::Lds, Counter::Smem];
    let named = all
        .into_iter()
        .filter(|&counter| traffic.bits() & counter.bit() != 0);
    named
        .fold(Wait::NONE, |wait, counter| {
            wait.and(Wait::until(counter.on(target), 0))
        })
        .insts(target)
}

/// Named as on gfx1200, which has all four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    Load,
    Store,
    Lds,
    Smem,
}

impl Counter {
    /// The counter that does this one's work on a target.
    pub fn on(self, target: Target) -> Self {
        match (self, target.info().counters) {
            (Self::Store, Counters::Joint) => Self::Load,
            (Self::Smem, Counters::Joint | Counters::SeparateStores) => Self::Lds,
            _ => self,
        }
    }

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The hardware holds back an operation that would take the counter past this.
    pub fn capacity(self, target: Target) -> u8 {
        let info = target.info();
        match self {
            Self::Load | Self::Store => info.max_vmem_count as u8,
            Self::Lds => info.max_lds_count as u8,
            Self::Smem => info.max_smem_count as u8,
        }
    }
}

/// For each counter, how many operations may still be unfinished afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; 4]);

const ANY_NUMBER: u8 = u8::MAX;

impl Wait {
    pub const NONE: Self = Self([ANY_NUMBER; 4]);
    pub(super) const ALL: Self = Self([0; 4]);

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
        // The count of gfx10's single waits is a register plus the immediate, and so unknown unless that is null.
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
                until(Counter::Load, fields.vm.into()).and(until(Counter::Lds, fields.lgkm.into()))
            }
            Op::s_waitcnt_vmcnt => plus_null(Counter::Load),
            Op::s_waitcnt_vscnt => plus_null(Counter::Store),
            Op::s_waitcnt_lgkmcnt => plus_null(Counter::Lds),
            Op::s_wait_loadcnt => until(Counter::Load, imm),
            Op::s_wait_storecnt => until(Counter::Store, imm),
            Op::s_wait_dscnt => until(Counter::Lds, imm),
            Op::s_wait_kmcnt => until(Counter::Smem, imm),
            Op::s_wait_loadcnt_dscnt => with_lds(Counter::Load),
            Op::s_wait_storecnt_dscnt => with_lds(Counter::Store),
            Op::s_wait_idle => Self::ALL,
            _ => return None,
        })
    }

    /// The fewest instructions that make this wait.
    pub fn insts(self, target: Target) -> impl Iterator<Item = Inst> {
        let [load, store, lds, smem] = self.0.map(|count| (count != ANY_NUMBER).then_some(count));
        let mut parts = ArrayVec::<(Op, i32), 3>::new();
        if target.info().counters == Counters::Split {
            let mut lds = lds;
            let vector = [(load, Op::s_wait_loadcnt, Op::s_wait_loadcnt_dscnt)];
            for (count, alone, with_lds) in
                vector
                    .into_iter()
                    .chain([(store, Op::s_wait_storecnt, Op::s_wait_storecnt_dscnt)])
            {
                parts.extend(count.map(i32::from).map(|count| match lds.take() {
                    Some(lds) => (with_lds, count << 8 | i32::from(lds)),
                    None => (alone, count),
                }));
            }
            parts.extend(lds.map(|count| (Op::s_wait_dscnt, count.into())));
            parts.extend(smem.map(|count| (Op::s_wait_kmcnt, count.into())));
        } else {
            if load.or(lds).is_some() {
                let idle = Waitcnt::none(target);
                let fields = Waitcnt {
                    vm: load.unwrap_or(idle.vm),
                    lgkm: lds.unwrap_or(idle.lgkm),
                    ..idle
                };
                parts.push((Op::s_waitcnt, fields.encode(target)));
            }
            parts.extend(store.map(|count| (Op::s_waitcnt_vscnt, count.into())));
        }
        parts.into_iter().map(|(op, imm)| match op {
            Op::s_waitcnt_vscnt => Inst::new(op, &[], &[Reg::NULL.into()]).with_imm(imm),
            _ => Inst::immediate(op, imm),
        })
    }
}
