//! What a compiler asks: which waits and fixes does this instruction need, under the stricter
//! reading of each rule?

use super::counters::{Traffic, Wait, wait_for};
use super::facts::{Facts, Kinds, Roles};
use super::flow::Join;
use super::open::{Open, Window};
use super::pending::Pending;
use super::rule::{Fix, Link};
use super::rulebook::{Bearing, Rulebook};
use super::survey::Survey;
use crate::fields::Depctr;
use crate::{Config, Counter, Inst, Interpolation, Op, Operand, Reg};

/// All that is under way at a point of a program.
#[derive(Debug, Default)]
pub struct State {
    pub(super) pending: Pending,
    pub(super) open: Open,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self {
            pending: self.pending.clone(),
            open: self.open.clone(),
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.pending.clone_from(&source.pending);
        self.open.clone_from(&source.open);
    }
}

impl Join for State {
    fn join(&mut self, other: &Self) -> bool {
        self.pending.join(&other.pending) | self.open.join(&other.open)
    }

    fn widen(&mut self) {
        self.pending.widen();
        self.open.widen();
    }
}

impl State {
    /// The least wait that lets this instruction issue.
    #[inline]
    pub fn wait_before(&self, survey: &Survey, facts: &Facts) -> Wait {
        self.pending.needed(survey, facts)
    }

    /// The part of a wait that has something to wait for.
    pub fn useful(&self, wait: Wait) -> Wait {
        self.pending.useful(wait)
    }

    /// Whether stores are unfinished, and nothing else is that needs the wave's registers or
    /// scratch memory.
    pub fn only_stores_remain(&self) -> bool {
        self.pending.is_busy(Counter::Store) && !self.pending.is_writing_registers_or_scratch()
    }
}

/// Waits for scalar results, which take a few cycles at most.
const BRIEF_FIELDS: Kinds = Kinds::VA_SDST.union(Kinds::VA_VCC).union(Kinds::SA_SDST);
const LONGEST_NOP: u8 = 16;

/// The rules that a compiler obeys, with XNACK off.
#[derive(Default)]
pub struct Model {
    book: Rulebook,
}

impl Model {
    /// Chooses the rules that matter to the surveyed program and to the fixes that may be added to
    /// it.
    pub fn prepare(&mut self, survey: &Survey) {
        self.book.select(survey, Kinds::SALU, |rule| {
            !rule.implied && !rule.xnack_only
        });
    }

    /// Takes the state past the instruction with this index.
    #[inline]
    pub fn step(&mut self, state: &mut State, survey: &Survey, index: u32) {
        state.pending.step(survey, index, true);
        let bearing = self.book.bearing(survey.facts(index));
        state.open.step(&self.book, survey, index, bearing);
    }

    /// The next fix that this instruction needs. Step over it and ask again: one fix often closes
    /// other windows, and `s_nop` comes last because every other fix counts as a wait state.
    #[inline]
    pub fn fix_before(&mut self, state: &State, survey: &Survey, facts: &Facts) -> Option<Inst> {
        let bearing = self.book.bearing(facts);
        if state.open.may_be_broken(bearing) {
            self.choose_fix(state, survey, facts, bearing)
        } else {
            None
        }
    }

    /// An instruction that [has waits of its own](Op::has_own_waits), with those as strict as it
    /// needs them here. That saves the instructions which would wait in their place.
    pub fn with_own_waits(
        &mut self,
        state: &State,
        survey: &Survey,
        facts: &Facts,
        inst: Inst,
    ) -> Inst {
        let mut fields = Interpolation::decode(inst.mods.imm);
        let awaited = state.wait_before(survey, facts).count(Counter::Export);
        fields.wait_exp = fields.wait_exp.min(awaited);

        let bearing = self.book.bearing(facts);
        for window in state.open.broken_by(&self.book, survey, facts, bearing) {
            let rule = self.book.rule(window.rule);
            if rule.field == Kinds::VM_VSRC {
                fields.skips_vm_vsrc = false;
            } else if rule.link == Link::Unfinished {
                let followers = rule.counts[0].1 - window.left[0];
                fields.wait_vdst = fields.wait_vdst.min(followers);
            } else if rule.field == Kinds::VA_VDST {
                fields.wait_vdst = 0;
            }
        }
        inst.with_imm(fields.kept_by(inst.op, survey.config().target).encode())
    }

    fn choose_fix(
        &self,
        state: &State,
        survey: &Survey,
        facts: &Facts,
        bearing: Bearing,
    ) -> Option<Inst> {
        let broken = || state.open.broken_by(&self.book, survey, facts, bearing);
        let fix = broken()
            .map(|window| self.book.rule(window.rule).fix)
            .min()?;
        let alike = |window: &&Window| self.book.rule(window.rule).fix == fix;
        let field = |fields, window: &Window| fields | self.book.rule(window.rule).field;
        // Brief waits that are not due yet ride along, which saves their own instruction.
        let riders = state
            .open
            .windows()
            .iter()
            .filter(alike)
            .fold(Kinds::empty(), field)
            & BRIEF_FIELDS;
        let fields = broken().filter(alike).fold(riders, field);
        let states = broken().filter(alike).map(|window| window.left[0]).max()?;
        Some(fix_inst(
            fix,
            fields,
            states.min(LONGEST_NOP),
            survey,
            facts,
        ))
    }
}

/// What has to precede a branch that is put into finished code, whatever stands around it.
pub fn wait_before_new_branch(config: Config) -> impl Iterator<Item = Inst> {
    let rule = super::rules::all()
        .find(|rule| rule.applies_to(config) && rule.across.contains(Kinds::BRANCH));
    debug_assert!(rule.is_none_or(|rule| rule.fix == Fix::StoreWait));
    rule.into_iter()
        .flat_map(move |_| wait_for(Traffic::STORES, config.target))
}

/// The instruction for a fix, given the `s_waitcnt_depctr` fields or the wait states that it has to
/// supply.
pub(super) fn fix_inst(
    fix: Fix,
    fields: Kinds,
    states: u8,
    survey: &Survey,
    before: &Facts,
) -> Inst {
    match fix {
        Fix::Nops => Inst::immediate(Op::s_nop, i32::from(states) - 1),
        Fix::VectorNop => Inst::new(Op::v_nop, &[], &[]),
        Fix::ScalarMove => Inst::new(Op::s_mov_b32, &[Reg::NULL.into()], &[Operand::Const(0)]),
        Fix::StoreWait => Inst::new(Op::s_waitcnt_vscnt, &[], &[Reg::NULL.into()]),
        Fix::VectorMove => {
            let source = survey
                .spans(before, Roles::READS_VECTOR)
                .next()
                .map_or(Reg::VGPR0, |span| Reg(span.start));
            Inst::new(Op::v_mov_b32, &[source.into()], &[source.into()])
        }
        Fix::Depctr => {
            let idle = Depctr::NONE;
            let count = |field, idle| if fields.contains(field) { 0 } else { idle };
            let depctr = Depctr {
                va_vdst: count(Kinds::VA_VDST, idle.va_vdst),
                va_sdst: count(Kinds::VA_SDST, idle.va_sdst),
                va_vcc: count(Kinds::VA_VCC, idle.va_vcc),
                vm_vsrc: count(Kinds::VM_VSRC, idle.vm_vsrc),
                sa_sdst: count(Kinds::SA_SDST, idle.sa_sdst),
                ..idle
            };
            Inst::immediate(Op::s_waitcnt_depctr, depctr.encode(survey.config().target))
        }
    }
}
