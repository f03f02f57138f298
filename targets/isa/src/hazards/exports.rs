//! What a graphics stage owes the hardware that follows it: its exports in order, and `done` on the
//! last of each kind. No wait can mend these faults, so only the checker knows them.

use super::flow::Join;
use super::program::{Program, Walker};
use super::rule::Level;
use crate::{Access, Counter, Export, ExportTarget, Features, GS_ALLOC_REQ, Generation, Inst, Op};

/// One way to get it wrong.
pub(super) struct ExportRule {
    pub name: &'static str,
    pub level: Level,
    pub why: &'static str,
    pub fix: &'static str,
}

const fn out_of_order(why: &'static str, fix: &'static str) -> ExportRule {
    ExportRule {
        name: "export-order",
        level: Level::Error,
        why,
        fix,
    }
}

const AFTER_DONE: ExportRule = out_of_order(
    "an export follows the one that had `done` for its kind",
    "put `done` on the last export only",
);
const TWICE: ExportRule = out_of_order("a target is exported twice", "export it once");
const LATE_DEPTH: ExportRule = out_of_order(
    "the depth is exported after a colour",
    "export the depth first",
);
const GAP: ExportRule = out_of_order(
    "a position or a second source is exported without the one before it",
    "take the targets in order, from 0",
);
const LATE_REQUEST: ExportRule = out_of_order(
    "room for the exports is asked for after one of them",
    "send the message before any export",
);
const NOT_DONE: ExportRule = ExportRule {
    name: "export-done",
    level: Level::Error,
    why: "the wave ends after exports of which none has `done`, so the hardware waits for ever",
    fix: "put `done` on the last export of that kind",
};
const ATTRIBUTES_UNDER_WAY: ExportRule = ExportRule {
    name: "attribute-wait",
    level: Level::Warning,
    why: "pixels may start at this export, while a store to the attribute ring is under way",
    fix: "put `s_waitcnt_vscnt null, 0x0` before it",
};

/// Each name that such a finding can have.
pub(super) const EXPORT_RULE_NAMES: [&str; 3] =
    [TWICE.name, NOT_DONE.name, ATTRIBUTES_UNDER_WAY.name];

/// A broken rule, with the instruction that breaks it and the one that it follows.
#[derive(Clone, Copy)]
pub(super) struct ExportFault {
    pub rule: &'static ExportRule,
    pub at: u32,
    pub cause: Option<u32>,
}

/// The exports that one `done` ends. Parameters have none.
#[derive(Clone, Copy)]
enum Series {
    Pixels,
    Positions,
    Primitives,
}

impl Series {
    const COUNT: usize = 3;

    fn of(target: ExportTarget) -> Option<Self> {
        match target {
            ExportTarget::Position(_) => Some(Self::Positions),
            ExportTarget::Primitive => Some(Self::Primitives),
            ExportTarget::Parameter(_) => None,
            _ => Some(Self::Pixels),
        }
    }
}

/// What has happened on some path. An instruction is given by its index.
#[derive(Clone, Default, PartialEq)]
struct Exported {
    /// A bit for the number of each target.
    targets: u64,
    /// For each series, an export that no `done` has followed yet.
    open: [Option<u32>; Series::COUNT],
    /// For each series, the export with `done`.
    done: [Option<u32>; Series::COUNT],
    /// An indexed store that has not been waited for.
    attribute_store: Option<u32>,
}

impl Exported {
    fn has(&self, target: ExportTarget) -> bool {
        self.targets >> target.code() & 1 != 0
    }
}

impl Join for Exported {
    fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.targets |= other.targets;
        self.attribute_store = self.attribute_store.or(other.attribute_store);
        for series in 0..Series::COUNT {
            self.open[series] = self.open[series].or(other.open[series]);
            self.done[series] = self.done[series].or(other.done[series]);
        }
        *self != before
    }
}

/// The faults on any path. One may be listed several times.
pub(super) fn find_export_faults(program: &Program) -> Vec<ExportFault> {
    let mut walker = ExportWalker {
        program,
        faults: Vec::new(),
    };
    let is_export = |index| program.survey.facts(index).op == Op::exp;
    if program.indices().any(is_export) {
        program.walk(&mut walker, &Exported::default());
    }
    walker.faults
}

struct ExportWalker<'a> {
    program: &'a Program<'a>,
    faults: Vec<ExportFault>,
}

impl Walker for ExportWalker<'_> {
    type State = Exported;

    fn step(&mut self, state: &mut Exported, index: u32) {
        let facts = self.program.survey.facts(index);
        let inst = || self.program.inst(index);
        match facts.op {
            Op::exp => self.export(state, index),
            Op::s_sendmsg if inst().mods.imm == GS_ALLOC_REQ && state.targets != 0 => {
                self.report(&LATE_REQUEST, index, None)
            }
            Op::s_endpgm => {
                if let Some(open) = state.open.into_iter().flatten().next() {
                    self.report(&NOT_DONE, index, Some(open));
                }
            }
            _ if facts.wait.count(Counter::Store) == 0 => state.attribute_store = None,
            _ if facts.counter == Some(Counter::Store) && stores_attributes(&inst()) => {
                state.attribute_store = Some(index)
            }
            _ => {}
        }
    }

    fn turn(&mut self, _: &mut Exported, _: u32, _: bool) {}
}

impl ExportWalker<'_> {
    fn report(&mut self, rule: &'static ExportRule, at: u32, cause: Option<u32>) {
        self.faults.push(ExportFault { rule, at, cause });
    }

    fn export(&mut self, state: &mut Exported, index: u32) {
        use ExportTarget::*;
        // A mesh shader exports each target once for each row.
        let export = Export::decode(self.program.inst(index).mods.imm);
        let Some(Export { target, done, .. }) = export.filter(|export| !export.row) else {
            return;
        };
        let series = Series::of(target).map(|series| series as usize);
        let has_color = (0..8)
            .map(Color)
            .chain([DualSource(0)])
            .any(|it| state.has(it));
        match target {
            _ if let Some(last) = series.and_then(|series| state.done[series]) => {
                self.report(&AFTER_DONE, index, Some(last))
            }
            _ if state.has(target) => self.report(&TWICE, index, None),
            Depth if has_color => self.report(&LATE_DEPTH, index, None),
            Position(n @ 1..) if !state.has(Position(n - 1)) => self.report(&GAP, index, None),
            DualSource(1) if !state.has(DualSource(0)) => self.report(&GAP, index, None),
            _ => {}
        }
        // On gfx12 RADV stores the attributes after the position, and waits for nothing.
        let must_wait = self.program.survey.config().target.generation() == Generation::Gfx11;
        if must_wait && done && matches!(target, Position(_)) && state.attribute_store.is_some() {
            self.report(&ATTRIBUTES_UNDER_WAY, index, state.attribute_store);
        }

        state.targets |= 1 << target.code();
        if let Some(series) = series {
            state.open[series] = (!done).then_some(index);
            state.done[series] = state.done[series].or(done.then_some(index));
        }
        // The counts that lead a wave here leave it no lane for the exports that follow.
        if done && target == Position(0) && state.has(Primitive) && self.is_stand_in(index) {
            *state = Exported::default();
        }
    }

    /// Whether an export of a position is that of the one primitive which a group with none must
    /// make up, on a chip that would hang otherwise. All its channels are one NaN.
    fn is_stand_in(&self, index: u32) -> bool {
        let [x, others @ ..] = self.program.inst(index).srcs;
        let chip = self.program.survey.config().info();
        chip.has(Features::FIRST_NGG) && !x.is_none() && others == [x; 3]
    }
}

/// No other store of a shader has an index, but for those that convert to a texel's format.
fn stores_attributes(inst: &Inst) -> bool {
    let info = inst.op.info();
    let is_store = info.memory.is_some_and(|it| it.access == Access::Store);
    is_store && inst.mods.idxen && info.typed.is_none()
}
