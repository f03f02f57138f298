//! Follows a single lane through the program, to tell which paths and registers a pending load
//! really concerns.
//!
//! A wave runs both arms of a divergent `if`, and may skip either when exec is empty. Seen as a
//! wave, a load in one arm is still pending when the other arm uses the same VGPR, and a wait that
//! both arms have can be skipped twice. No lane ever sees either, and ACO's code relies on that. So
//! each case here is one lane, with its own pending loads and with what is known of its bit in exec
//! and in the SGPRs that hold masks.

use super::facts::{Kinds, Roles, Span};
use super::flow::Join;
use super::pending::Pending;
use super::program::Program;
use crate::{Config, Implicit, Inst, Op, Operand, Reg};
use smallvec::{SmallVec, smallvec};

/// The ways of being inactive that are told apart. Any more are merged, which only forgets.
const MAX_CASES: usize = 24;

/// What is known of one lane. A mask goes by its first register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Lane {
    /// The instruction that switched it off.
    inactive_since: Option<u32>,
    set_in: u128,
    clear_in: u128,
    /// scc tells whether a mask has any bit set, and that mask has this lane's.
    sets_scc: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Case {
    lane: Lane,
    pub pending: Pending,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cases(pub Vec<Case>);

impl Case {
    pub fn is_active(&self) -> bool {
        self.lane.inactive_since.is_none()
    }
}

impl Lane {
    fn bit(&self, mask: Operand, config: Config) -> Option<bool> {
        match mask {
            Operand::Const(0) | Operand::Reg { reg: Reg::NULL, .. } => Some(false),
            Operand::Const(bits) => (bits.trailing_ones() >= config.wave_size).then_some(true),
            Operand::Reg { reg: Reg::EXEC, .. } => Some(self.inactive_since.is_none()),
            Operand::Reg { reg, .. }
                if reg < Reg::EXEC && (self.set_in | self.clear_in) >> reg.0 & 1 != 0 =>
            {
                Some(self.set_in >> reg.0 & 1 != 0)
            }
            _ => None,
        }
    }

    /// Each value that the lane's bit may have, with the lane that knows it.
    fn suppose(self, mask: Operand, config: Config) -> SmallVec<[(Self, bool); 2]> {
        match self.bit(mask, config) {
            Some(bit) => smallvec![(self, bit)],
            None => [false, true]
                .into_iter()
                .map(|bit| (self.with(mask, Some(bit)), bit))
                .collect(),
        }
    }

    /// For any mask but exec.
    fn with(mut self, mask: Operand, bit: Option<bool>) -> Self {
        if let Some(reg) = mask.as_reg().filter(|&reg| reg < Reg::NULL) {
            self.set_in = self.set_in & !(1 << reg.0) | u128::from(bit == Some(true)) << reg.0;
            self.clear_in = self.clear_in & !(1 << reg.0) | u128::from(bit == Some(false)) << reg.0;
        }
        self
    }

    fn switched(self, active: bool, index: u32) -> Self {
        Self {
            inactive_since: (!active).then(|| self.inactive_since.unwrap_or(index)),
            ..self
        }
    }

    /// What the lane may be after an instruction that writes `written`.
    fn after(self, inst: &Inst, index: u32, written: u128, config: Config) -> SmallVec<[Self; 4]> {
        let info = inst.op.info();
        let writes_exec = written >> Reg::EXEC.0 != 0;
        let writes_scc = info.writes.contains(Implicit::SCC);
        let overwritten = |lane: Self| Self {
            set_in: lane.set_in & !written,
            clear_in: lane.clear_in & !written,
            sets_scc: lane.sets_scc && !writes_scc,
            ..lane
        };
        let active = self.inactive_since.is_none();
        let Some(logic) = Logic::of(inst, config) else {
            // A compare gives an inactive lane a zero.
            if info.compare.is_some() && info.unit() == crate::Unit::Valu && !active {
                return smallvec![overwritten(self).with(inst.defs[0], Some(false))];
            }
            let choices: &[bool] = if writes_exec {
                &[false, true]
            } else {
                &[active]
            };
            return choices
                .iter()
                .map(|&active| overwritten(self).switched(active, index))
                .collect();
        };
        let outcomes = (self.suppose(logic.sources[0], config).into_iter())
            .flat_map(|(lane, a)| {
                lane.suppose(logic.sources[1], config)
                    .into_iter()
                    .map(move |(lane, b)| (lane, a, b))
            })
            .map(|(lane, a, b)| (lane, (logic.apply)(a, b)));
        let finish = |lane: Self, result: Option<bool>| {
            let lane = overwritten(lane).with(
                inst.defs[0],
                if logic.saves_exec {
                    Some(active)
                } else {
                    result
                },
            );
            Self {
                sets_scc: if writes_scc {
                    result == Some(true)
                } else {
                    lane.sets_scc
                },
                ..lane
            }
        };
        if writes_exec {
            return outcomes
                .map(|(lane, result)| finish(lane, Some(result)).switched(result, index))
                .collect();
        }
        let agreed = outcomes
            .map(|(_, result)| Some(result))
            .reduce(|a, b| a.filter(|_| a == b));
        smallvec![finish(self, agreed.flatten())]
    }
}

/// A bitwise operation on whole masks.
struct Logic {
    sources: [Operand; 2],
    apply: fn(bool, bool) -> bool,
    saves_exec: bool,
}

impl Logic {
    fn of(inst: &Inst, config: Config) -> Option<Self> {
        let width = if config.wave_size == 64 {
            "_b64"
        } else {
            "_b32"
        };
        let name = inst.op.name().strip_prefix("s_")?.strip_suffix(width)?;
        let (operation, form) = name.split_once('_').unwrap_or((name, ""));
        let apply: fn(bool, bool) -> bool = match operation {
            "mov" => |a, _| a,
            "not" => |a, _| !a,
            "and" => |a, b| a & b,
            "or" => |a, b| a | b,
            "xor" => |a, b| a ^ b,
            "andn1" => |a, b| !a & b,
            "andn2" => |a, b| a & !b,
            "orn1" => |a, b| !a | b,
            "orn2" => |a, b| a | !b,
            _ => return None,
        };
        let second = match inst.srcs[1] {
            Operand::None => Reg::EXEC.into(),
            second => second,
        };
        Some(Self {
            sources: [inst.srcs[0], second],
            apply,
            saves_exec: form == "saveexec",
        })
    }
}

impl Cases {
    /// An active lane with nothing pending.
    pub fn fresh() -> Self {
        Self(vec![Case::default()])
    }

    pub fn step(&mut self, program: &Program, index: u32) {
        let (survey, config) = (&program.survey, program.survey.config());
        let facts = survey.facts(index);
        for case in &mut self.0 {
            let active = case.is_active();
            case.pending.step(survey, index, active);
        }
        if !facts.roles.intersects(Roles::WRITES_SCALAR)
            && !facts.op.info().writes.contains(Implicit::SCC)
        {
            return;
        }
        let align = u16::from(config.mask_dwords());
        let masks = survey.spans(facts, Roles::WRITES_SCALAR).map(|span| Span {
            start: span.start / align * align,
            ..span
        });
        let written = masks.fold(0, |bits, span| bits | span.scalar_bits());
        let inst = program.inst(index);
        for case in std::mem::take(&mut self.0) {
            let lanes = case.lane.after(&inst, index, written, config);
            for (lane, pending) in lanes
                .iter()
                .copied()
                .zip(std::iter::repeat_n(case.pending, lanes.len()))
            {
                self.add(Case { lane, pending });
            }
        }
    }

    /// Drops the lanes whose own bit keeps a branch from going this way.
    pub fn turn(&mut self, program: &Program, index: u32, taken: bool) {
        let facts = program.survey.facts(index);
        debug_assert!(facts.kinds.contains(Kinds::BRANCH));
        let in_mask =
            |lane: &Lane, mask: Reg| lane.bit(mask.into(), program.survey.config()) == Some(true);
        self.0.retain(|Case { lane, .. }| match (facts.op, taken) {
            (Op::s_cbranch_execz, true) | (Op::s_cbranch_execnz, false) => {
                !in_mask(lane, Reg::EXEC)
            }
            (Op::s_cbranch_vccz, true) | (Op::s_cbranch_vccnz, false) => !in_mask(lane, Reg::VCC),
            (Op::s_cbranch_scc0, true) | (Op::s_cbranch_scc1, false) => !lane.sets_scc,
            _ => true,
        });
    }

    /// Says whether it was news.
    fn add(&mut self, new: Case) -> bool {
        let is_full = self.0.len() >= MAX_CASES && !new.is_active();
        let same = self
            .0
            .iter()
            .position(|old| old.lane.inactive_since == new.lane.inactive_since);
        let Some(at) = same.or_else(|| self.0.iter().position(|old| is_full && !old.is_active()))
        else {
            self.0.push(new);
            return true;
        };
        let old = &mut self.0[at];
        let both = Lane {
            set_in: old.lane.set_in & new.lane.set_in,
            clear_in: old.lane.clear_in & new.lane.clear_in,
            sets_scc: old.lane.sets_scc & new.lane.sets_scc,
            ..old.lane
        };
        (std::mem::replace(&mut old.lane, both) != both) | old.pending.join(&new.pending)
    }
}

impl Join for Cases {
    fn join(&mut self, other: &Self) -> bool {
        other
            .0
            .iter()
            .fold(false, |changed, case| self.add(case.clone()) | changed)
    }
}
