//! Reports the waits and the hazard fixes that machine code lacks.

use super::counters::Wait;
use super::exports::{EXPORT_RULE_NAMES, ExportFault, find_export_faults};
use super::facts::{Kinds, Span};
use super::lanes::Cases;
use super::limits::LIMITS;
use super::model::{State, fix_inst};
use super::open::Window;
use super::pending::{Clash, Outstanding, Pending};
use super::program::{Program, Walker};
use super::rule::{BlindSpot, Level};
use super::rulebook::Rulebook;
use crate::{Config, Features, Generation, Inst, Op, Reg};
use shc_support::Diagnostic;
use std::collections::BTreeMap;
use std::fmt;

/// What [`check`] reports, and what it may assume of the launch.
#[derive(Clone, Debug)]
pub struct CheckOptions {
    /// The least sure level that is reported.
    pub level: Level,
    /// Page faults may replay memory instructions.
    pub xnack: bool,
    /// The waves of a workgroup may be spread over both compute units of a WGP.
    pub wgp_mode: bool,
    /// The byte offset of every instruction, where that is known. Otherwise code is told from data
    /// by decoding it.
    pub instructions: Vec<usize>,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            level: Level::Warning,
            xnack: false,
            wgp_mode: false,
            instructions: Vec::new(),
        }
    }
}

impl CheckOptions {
    /// All that shc's own code obeys.
    pub fn strictest() -> Self {
        Self {
            level: Level::Pedantic,
            ..Self::default()
        }
    }
}

/// A missing wait or a hazard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// How sure it is.
    pub level: Level,
    /// One of [`rule_names`].
    pub rule: &'static str,
    /// What goes wrong, as a clause.
    pub why: String,
    /// The byte offset and the text of the instruction that comes too early.
    pub at: (usize, String),
    /// Those of the instruction that it had to wait for.
    pub cause: Option<(usize, String)>,
    /// What to change in the code.
    pub fix: String,
}

impl Finding {
    /// Several lines, with the places as `place` names them.
    pub fn render(&self, place: impl Fn(usize) -> String) -> String {
        let level = if self.level == Level::Error {
            "error"
        } else {
            "warning"
        };
        let mut text = format!(
            "{}: {level}: {} [{}]\n    {}\n",
            place(self.at.0),
            self.why,
            self.rule,
            self.at.1
        );
        if let Some((offset, cause)) = &self.cause {
            text += &format!("{}: note: it follows\n    {cause}\n", place(*offset));
        }
        text + "  fix: " + &self.fix
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(|offset| format!("{offset:#x}")))
    }
}

/// The name of every rule that a finding can have, some more than once.
pub fn rule_names() -> impl Iterator<Item = &'static str> {
    let hazards = super::rules::all().map(|rule| rule.name);
    [WAIT, BARRIER_WAIT, SCATTERED_CLAUSE]
        .into_iter()
        .chain(hazards)
        .chain(EXPORT_RULE_NAMES)
        .chain(LIMITS.iter().map(|limit| limit.name))
}

const WAIT: &str = "wait";
const BARRIER_WAIT: &str = "barrier-wait";
const SCATTERED_CLAUSE: &str = "scattered-clause";

/// No more findings than this are returned; the surest are kept.
pub const MAX_FINDINGS: usize = 1000;

/// The findings in order of address. The place of an error is a byte offset into the code.
pub fn check(
    words: &[u32],
    config: Config,
    options: &CheckOptions,
) -> Result<Vec<Finding>, Diagnostic> {
    let known: Vec<u32> = options
        .instructions
        .iter()
        .map(|offset| (offset / 4) as u32)
        .collect();
    let program = Program::new(words, config, &known)?;
    let mut book = Rulebook::default();
    book.select(&program.survey, Kinds::empty(), |rule| {
        rule.level <= options.level && rule.xnack_only <= options.xnack
    });

    let drains = options.xnack && config.info().has(Features::DRAIN_BEFORE_BARRIER);
    let mut wave = WaveWalker {
        program: &program,
        book: &mut book,
        drains,
        wgp_mode: options.wgp_mode,
        faults: Faults::default(),
        doubts: false,
    };
    program.walk(&mut wave, &State::default());
    let mut faults = wave.faults;
    if wave.doubts {
        program.walk(
            &mut LaneWalker {
                program: &program,
                faults: &mut faults,
            },
            &Cases::fresh(),
        );
    }
    for (number, limit) in LIMITS
        .iter()
        .enumerate()
        .filter(|(_, limit)| (limit.chips)(config.info()))
    {
        let concerned = program
            .indices()
            .filter(|&index| (limit.concerns)(program.survey.facts(index).op));
        for index in concerned.filter(|&index| limit.is_broken_by(&program.item(index))) {
            faults.add(index, limit.name, limit.level, Fault::Limit(number));
        }
    }

    if config.info().scattered_clause_bug {
        find_scattered_in_clauses(&program, &mut faults);
    }

    for fault in find_export_faults(&program) {
        faults.add(
            fault.at,
            fault.rule.name,
            fault.rule.level,
            Fault::Export(fault),
        );
    }

    let mut faults: Vec<_> = faults
        .0
        .into_iter()
        .filter(|(_, (level, _))| *level <= options.level)
        .collect();
    faults.sort_by_key(|&((index, _), (level, _))| (level, program.offset(index)));
    faults.truncate(MAX_FINDINGS);
    faults.sort_by_key(|&((index, _), _)| program.offset(index));
    let describe =
        |((index, rule), (level, fault))| describe(&program, &book, index, rule, level, fault);
    Ok(faults.into_iter().map(describe).collect())
}

fn find_scattered_in_clauses(program: &Program, faults: &mut Faults) {
    let facts = |index: u32| program.survey.facts(index);
    for clause in program.indices().filter(|&it| facts(it).op == Op::s_clause) {
        let length = (program.inst(clause).mods.imm & 0x3f) as usize + 1;
        let members = program.after(clause).take(length);
        for index in members.filter(|&it| facts(it).kinds.contains(Kinds::SCATTERED)) {
            faults.add(index, SCATTERED_CLAUSE, Level::Error, Fault::Clause(clause));
        }
    }
}

#[derive(Clone, Copy)]
enum Fault {
    Wait {
        cause: u32,
        span: Span,
        wait: Wait,
        clash: Clash,
        lanes: Lanes,
    },
    Undrained(Wait),
    Hazard(Window),
    Limit(usize),
    /// With the index of the `s_clause`.
    Clause(u32),
    Export(ExportFault),
}

/// Whom a missing wait concerns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    /// The wave, though no lane may ever take that path.
    Unproven,
    /// A lane that is active at both instructions, or the whole wave.
    Same,
    /// The load writes some lanes, and an ALU instruction touches the register in others.
    Others,
}

/// The surest fault of each instruction under each rule. A block may be walked several times.
#[derive(Default)]
struct Faults(BTreeMap<(u32, &'static str), (Level, Fault)>);

impl Faults {
    fn add(&mut self, index: u32, rule: &'static str, level: Level, fault: Fault) {
        let (known_level, known) = self.0.entry((index, rule)).or_insert((level, fault));
        if level < *known_level {
            (*known_level, *known) = (level, fault);
        } else if let (Fault::Wait { wait, .. }, Fault::Wait { wait: more, .. }) = (known, fault) {
            *wait = if level == *known_level {
                wait.and(more)
            } else {
                *wait
            };
        }
    }

    fn add_wait(
        &mut self,
        index: u32,
        outstanding: &Outstanding,
        span: Span,
        clash: Clash,
        lanes: Lanes,
    ) {
        let (rule, level) = match clash {
            Clash::Unsettled if span == Span::LDS => (BARRIER_WAIT, Level::Warning),
            Clash::Overflowed => (WAIT, Level::Warning),
            Clash::LdsReload | Clash::Distrusted => (WAIT, Level::Pedantic),
            _ => (WAIT, Level::Error),
        };
        let level = if lanes == Lanes::Unproven {
            Level::Pedantic
        } else {
            level
        };
        let fault = Fault::Wait {
            cause: outstanding.origin,
            span,
            wait: outstanding.wait(),
            clash,
            lanes,
        };
        self.add(index, rule, level, fault);
    }
}

/// Walks every path that the branches allow. After a fault it goes on as if the fix were there, so
/// that one missing instruction makes one finding.
struct WaveWalker<'a> {
    program: &'a Program<'a>,
    book: &'a mut Rulebook,
    /// A wave of gfx900 cannot back out of a barrier, so LLVM lets nothing be under way that could
    /// fault in it.
    drains: bool,
    wgp_mode: bool,
    faults: Faults,
    /// A missing wait was found that depends on the lanes.
    doubts: bool,
}

impl Walker for WaveWalker<'_> {
    type State = State;

    fn step(&mut self, state: &mut State, index: u32) {
        let survey = &self.program.survey;
        let facts = survey.facts(index);
        let bearing = self.book.bearing(facts);
        let mut cure = Cure::default();
        state
            .pending
            .clashes(survey, facts, |outstanding, span, clash| {
                let by_lane = span.is_vector() && depends_on_lanes(clash);
                self.doubts |= by_lane;
                self.faults.add_wait(
                    index,
                    outstanding,
                    span,
                    clash,
                    if by_lane {
                        Lanes::Unproven
                    } else {
                        Lanes::Same
                    },
                );
                cure.add(outstanding, clash);
            });
        cure.apply(&mut state.pending);
        if self.drains && facts.op == Op::s_barrier && state.useful(Wait::ALL) != Wait::NONE {
            self.faults.add(
                index,
                BARRIER_WAIT,
                Level::Pedantic,
                Fault::Undrained(state.useful(Wait::ALL)),
            );
        }
        let mut rules = state
            .open
            .windows()
            .iter()
            .map(|window| self.book.rule(window.rule));
        if facts.kinds.contains(Kinds::SALU_USING_VCC)
            && rules.any(|rule| rule.field == Kinds::VA_VCC && rule.level < Level::Pedantic)
        {
            state.open.excuse(self.book, BlindSpot::MixedVcc, |window| {
                window.span.start >= Reg::VCC.0
            });
        }
        let mut broken: Vec<Window> = state
            .open
            .broken_by(self.book, survey, facts, bearing)
            .copied()
            .collect();
        // The window that needs most decides the fix.
        broken.sort_by_key(|window| std::cmp::Reverse(window.left[0]));
        for window in &broken {
            let rule = self.book.rule(window.rule);
            let level = if window.excused {
                Level::Warning
            } else {
                rule.level
            };
            self.faults
                .add(index, rule.name, level, Fault::Hazard(*window));
        }
        broken
            .iter()
            .for_each(|window| state.open.close(window.rule));
        // A compute unit serves accesses in the order in which it has read their sources.
        if facts.kinds.contains(Kinds::VM_VSRC) && !self.wgp_mode {
            state.pending.forget_lds_writes();
        }
        state.pending.step(survey, index, true);
        state.open.step(self.book, survey, index, bearing);
    }

    fn turn(&mut self, state: &mut State, index: u32, taken: bool) {
        if let Some(top) = self.program.loop_top(index).filter(|_| taken) {
            state.open.excuse(self.book, BlindSpot::Lap, |window| {
                self.program.offset(window.origin) < top
            });
        }
    }
}

fn depends_on_lanes(clash: Clash) -> bool {
    matches!(clash, Clash::Read | Clash::Overwrite | Clash::Overflowed)
}

/// What is taken for done after missing waits have been reported.
#[derive(Default)]
struct Cure {
    wait: Option<Wait>,
    /// A doubtful finding only forgets its own operation: pretending to wait could hide a sure one.
    forgotten: Vec<Outstanding>,
}

impl Cure {
    fn add(&mut self, outstanding: &Outstanding, clash: Clash) {
        match clash {
            Clash::Read | Clash::Overwrite => {
                self.wait = Some(outstanding.wait().and(self.wait.unwrap_or(Wait::NONE)))
            }
            Clash::Unsettled | Clash::Overflowed | Clash::Distrusted => {
                self.forgotten.push(*outstanding)
            }
            Clash::LdsReload => {}
        }
    }

    fn apply(&self, pending: &mut Pending) {
        self.wait.into_iter().for_each(|wait| pending.wait(wait));
        self.forgotten
            .iter()
            .for_each(|outstanding| pending.forget(outstanding));
    }
}

/// Finds the missing waits for vector registers that some lane would notice.
struct LaneWalker<'a> {
    program: &'a Program<'a>,
    faults: &'a mut Faults,
}

impl Walker for LaneWalker<'_> {
    type State = Cases;

    fn step(&mut self, cases: &mut Cases, index: u32) {
        let survey = &self.program.survey;
        let facts = survey.facts(index);
        let ignores_exec = facts.op.is(crate::Flags::IGNORES_EXEC);
        // From gfx11 on a VALU instruction and a returning load may spoil each other's lanes.
        let spoils = facts.kinds.contains(Kinds::VALU)
            && survey.config().target.generation() >= Generation::Gfx11;
        let mut cure = Cure::default();
        for case in &cases.0 {
            let lanes = if case.is_active() || ignores_exec {
                Lanes::Same
            } else {
                Lanes::Others
            };
            case.pending
                .clashes(survey, facts, |outstanding, span, clash| {
                    if depends_on_lanes(clash)
                        && span.is_vector()
                        && (lanes == Lanes::Same || spoils)
                    {
                        self.faults.add_wait(index, outstanding, span, clash, lanes);
                    }
                    if lanes == Lanes::Same || spoils || !span.is_vector() {
                        cure.add(outstanding, clash);
                    }
                });
        }
        cases
            .0
            .iter_mut()
            .for_each(|case| cure.apply(&mut case.pending));
        cases.step(self.program, index);
    }

    fn turn(&mut self, cases: &mut Cases, index: u32, taken: bool) {
        cases.turn(self.program, index, taken);
    }
}

fn describe(
    program: &Program,
    book: &Rulebook,
    index: u32,
    rule: &'static str,
    level: Level,
    fault: Fault,
) -> Finding {
    let config = program.survey.config();
    let quote = |index: u32| {
        (
            program.offset(index),
            program.item(index).display(config).to_string(),
        )
    };
    let insert = |insts: &mut dyn Iterator<Item = Inst>| {
        let texts: Vec<_> = insts
            .map(|inst| format!("`{}`", inst.display(config)))
            .collect();
        format!("put {} before it", texts.join(" and "))
    };
    let (why, cause, fix) = match fault {
        Fault::Wait {
            cause,
            span,
            wait,
            clash,
            lanes,
        } => (
            explain_wait(span, clash, lanes, program.survey.facts(cause).kinds),
            Some(cause),
            insert(&mut wait.insts(config.target)),
        ),
        Fault::Undrained(wait) => {
            let why = "memory operations are under way at a barrier (ACO allows it)";
            (why.into(), None, insert(&mut wait.insts(config.target)))
        }
        Fault::Hazard(window) => {
            let rule = book.rule(window.rule);
            let facts = program.survey.facts(index);
            let mut fix = std::iter::once(fix_inst(
                rule.fix,
                rule.field,
                window.left[0],
                &program.survey,
                facts,
            ));
            let mut why = rule.why.to_owned();
            if let Some(registers) = window.span.name() {
                why = format!("{registers}: {why}");
            }
            let dispute = rule
                .blind_spot
                .filter(|_| window.excused)
                .map_or(rule.dispute, BlindSpot::dispute);
            if !dispute.is_empty() {
                why = format!("{why} ({dispute})");
            }
            (why, Some(window.origin), insert(&mut fix))
        }
        Fault::Clause(clause) => (
            "an image instruction with a scattered address is not reliable in a clause".into(),
            Some(clause),
            "end the clause before it".into(),
        ),
        Fault::Export(ExportFault { rule, cause, .. }) => (rule.why.into(), cause, rule.fix.into()),
        Fault::Limit(number) => (LIMITS[number].why.into(), None, LIMITS[number].fix.into()),
    };
    Finding {
        level,
        rule,
        why,
        at: quote(index),
        cause: cause.map(quote),
        fix,
    }
}

fn explain_wait(span: Span, clash: Clash, lanes: Lanes, cause: Kinds) -> String {
    let Some(registers) = span.name() else {
        return match (span, clash) {
            (_, Clash::Distrusted) => {
                "only a count above zero says that this write has ended (ACO and LLVM differ)"
            }
            (_, Clash::Overflowed) => {
                "only a full counter says that this write has ended (ACO and LLVM wait)"
            }
            (Span::LDS, _) => {
                "an LDS write may not have ended at the barrier, which does not wait for it"
            }
            _ => "the VGPRs are freed while a scratch store may be under way",
        }
        .into();
    };
    let what = match clash {
        Clash::Overflowed if cause.intersects(Kinds::EXPORT | Kinds::DIRECT_LOAD) => {
            "is touched when only a full export counter says that it is free (ACO waits)"
        }
        Clash::Overwrite if cause.contains(Kinds::EXPORT) => {
            "is overwritten before its export has been waited for"
        }
        Clash::Read | Clash::Unsettled => "is read before its load has been waited for",
        Clash::Overwrite => "is overwritten before its load has been waited for",
        Clash::Overflowed => {
            "is used when only a full counter says that its load has ended (ACO and LLVM wait)"
        }
        Clash::LdsReload => "is loaded from the LDS twice without a wait (ACO allows it)",
        Clash::Distrusted => {
            "is awaited by a count that includes other kinds of access (ACO and LLVM differ)"
        }
    };
    let whom = match lanes {
        Lanes::Same => "",
        Lanes::Unproven => ", though not in any one lane (ACO allows it)",
        Lanes::Others => ", though in other lanes than the load's",
    };
    format!("{registers} {what}{whom}")
}
