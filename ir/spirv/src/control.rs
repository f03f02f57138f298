//! Runs the steps of the entry point, and of each callee in its turn, into the output.
//!
//! A branch on a constant leaves no construct, and what it rules out is never read. Phis and
//! results travel in variables. Calls wait on an explicit stack.

use crate::binary::{Inst, Result, ensure, refuse};
use crate::decorations::Marks;
use crate::ids::Definition;
use crate::stretches::{Chains, STRETCH_ARMS, Waiting};
use crate::structure::{Action, Case, Step};
use crate::translator::Translator;
use crate::types::{Class, Types};
use shc_nir::{BlockId, ConstructId, ConstructKind, Flags, Jump, MAX_NESTING, Op, Type, Value};
use shc_support::{Dominance, IdVec, List};
use std::ops::Range;

struct Call {
    callee: u32,
    at: u32,
    /// The rest of the calling block, and the step after it.
    rest: Range<u32>,
    next_step: u32,
}

struct Switch {
    selector: Value,
    /// The cases that have not begun.
    cases: Range<usize>,
    after: u32,
    /// Whether a lane takes the case in hand.
    taken: Value,
    guard: Option<ConstructId>,
    /// Only a long switch has them.
    stretches: Option<Stretches>,
}

/// The state of a switch that is [cut into stretches](crate::stretches). Each has a scope of its
/// own to break from.
struct Stretches {
    /// The step that opens the switch's scope.
    scope: u32,
    waiting: Waiting,
    /// The cases of this stretch that break, and the last of them.
    breaking_cases: u32,
    last_breaking_case: Option<usize>,
}

/// The `if waiting` around a stretch of a switch, which ends with the scope that this step opened.
struct StretchGuard {
    scope: u32,
    construct: ConstructId,
}

/// A switch with fewer cases has few enough phi operands as it is.
const LONG_SWITCH: u32 = 128;

#[derive(Default)]
pub struct Control {
    /// Of the output. It serves to refuse a module that uses a value where it may not have been
    /// computed.
    pub dominance: Dominance<BlockId>,
    /// The block that dominates every edge so far into the block after a construct.
    joins: IdVec<ConstructId, Option<BlockId>>,
    /// The construct, if any, that each opening step made when it last ran.
    opened: Vec<Option<ConstructId>>,
    calls: Vec<Call>,
    switches: Vec<Switch>,
    stretch_guards: Vec<StretchGuard>,
    pub chains: Chains,
}

impl Control {
    pub fn clear(&mut self) {
        self.dominance.reset();
        self.joins.clear();
        self.opened.clear();
        self.calls.clear();
        self.switches.clear();
        self.stretch_guards.clear();
        self.chains.clear();
    }

    pub fn has_edge_out_of(&self, construct: ConstructId) -> bool {
        self.joins[construct].is_some()
    }

    /// Whether this opening step has a construct that its closing step will end.
    pub fn has_construct(&self, opening: u32) -> bool {
        self.opened[opening as usize].is_some()
    }

    /// Gives the step's construct, which is then the caller's to end.
    pub fn forget_construct(&mut self, opening: u32) -> ConstructId {
        self.opened[opening as usize]
            .take()
            .expect("an open construct")
    }

    fn take_stretch_guard(&mut self, scope: u32) -> Option<ConstructId> {
        self.stretch_guards
            .pop_if(|guard| guard.scope == scope)
            .map(|guard| guard.construct)
    }
}

/// The simplifier's constructs, with the dominator tree kept in step.
impl Translator {
    pub fn begin(
        &mut self,
        begin: impl FnOnce(&mut shc_nir::simplify::Simplifier) -> ConstructId,
    ) -> Result<ConstructId> {
        ensure!(
            self.nir.depth() < MAX_NESTING,
            "control flow is nested deeper than the limit of {MAX_NESTING}"
        );
        self.control.dominance.add(self.nir.current_block());
        self.control.joins.push(None);
        Ok(begin(&mut self.nir))
    }

    fn note_edge_out_of(&mut self, construct: ConstructId) {
        if self.nir.is_reachable() {
            let (
                here,
                Control {
                    joins, dominance, ..
                },
            ) = (self.nir.current_block(), &mut self.control);
            joins[construct] =
                Some(joins[construct].map_or(here, |earlier| dominance.common(earlier, here)));
        }
    }

    pub fn begin_else(&mut self, construct: ConstructId) {
        self.note_edge_out_of(construct);
        self.control.dominance.add(BlockId(
            self.nir.function().constructs[construct].first.0 - 1,
        ));
        self.nir.begin_else();
    }

    pub fn end(&mut self, construct: ConstructId) {
        if self.nir.function().constructs[construct].kind != ConstructKind::Loop {
            self.note_edge_out_of(construct);
        }
        self.control
            .dominance
            .add(self.control.joins[construct].unwrap_or_default());
        self.nir.end();
    }

    pub fn break_from(&mut self, construct: ConstructId) {
        self.note_edge_out_of(construct);
        self.nir.jump(Jump::Break(construct));
    }
}

impl Translator {
    /// Plans each function, and gives its phis and its result their variables.
    pub fn prepare_functions(&mut self, words: &[u32]) -> Result {
        for index in 0..self.survey.reached.len() {
            let function = self.survey.reached[index] as usize;
            self.at = self.survey.functions[function].at;
            let ty = self.type_named(Inst::at(words, self.at)?.first::<1>()?[0])?;
            self.survey.functions[function].result = self.declare_cells(ty)?;
            let blocks = self.survey.functions[function].blocks.clone();
            let first_step =
                self.structure
                    .plan(words, &self.ids, &self.survey, blocks, &mut self.at)?;
            self.survey.functions[function].first_step = first_step;
        }
        for phi in 0..self.survey.phis.len() {
            self.at = self.survey.phis[phi].at;
            let ty = self.type_named(Inst::at(words, self.at)?.first::<1>()?[0])?;
            self.survey.phis[phi].cells = self.declare_cells(ty)?;
        }
        self.control.opened.resize(self.structure.steps.len(), None);
        Ok(())
    }

    pub fn run(&mut self, words: &[u32], entry: u32) -> Result {
        let function = &self.survey.functions[entry as usize];
        self.at = function.at;
        ensure!(
            function.parameters.len == 0,
            "an entry point cannot have parameters"
        );
        let mut next = function.first_step;
        loop {
            let Step { action, at } = self.structure.steps[next as usize];
            self.move_to(at);
            self.spend(1)?;
            self.nir.flags = Flags::empty();
            next = match action {
                Action::Else { opening } => self.run_else(words, opening, next)?,
                Action::End { opening } => {
                    if let Some(construct) = self.control.opened[opening as usize] {
                        self.end_link(opening);
                        self.end(construct);
                        let guard = self.control.take_stretch_guard(opening);
                        self.end_guard(guard);
                    }
                    next + 1
                }
                Action::EndCase => self.next_case()?,
                Action::Finish => match self.control.calls.pop() {
                    Some(call) => self.finish_call(words, call)?,
                    None => return Ok(()),
                },
                _ if self.nir.is_reachable() => self.run_step(words, action, next, entry)?,
                Action::If { end, .. } | Action::Loop { end, .. } | Action::Scope { end, .. } => {
                    end + 1
                }
                Action::Switch { after, .. } => after,
                _ => next + 1,
            };
        }
    }

    /// Runs a step that control reaches, and gives the next.
    fn run_step(&mut self, words: &[u32], action: Action, step: u32, entry: u32) -> Result<u32> {
        let target = |this: &Self, opening: u32| {
            this.control.opened[opening as usize].expect("an open construct")
        };
        match action {
            Action::Block(block) => {
                let block = self.survey.blocks[block as usize];
                for phi in block.phis.range() {
                    self.read_result(words, self.survey.phis[phi].at, self.survey.phis[phi].cells)?;
                }
                return self.run_body(words, block.body_start..block.body_end, step + 1);
            }
            Action::Edge(inputs) => {
                for input in inputs.range() {
                    let input = self.survey.phi_inputs[input];
                    let phi = self.survey.phis[input.phi as usize];
                    self.at = phi.at;
                    self.write_result(words, phi.at, phi.cells, input.value)?;
                }
            }
            Action::Result(value) => {
                let function = &self.survey.functions
                    [self.control.calls.last().map_or(entry, |call| call.callee) as usize];
                self.write_result(words, function.at, function.result, value)?;
            }
            Action::If {
                condition,
                negated,
                otherwise,
                ..
            } => {
                let condition = self.scalar(condition, Class::Bool)?;
                if let Some(bits) = self.nir.as_constant(condition) {
                    self.control.opened[step as usize] = None;
                    return Ok(if (bits != 0) != negated {
                        step + 1
                    } else {
                        otherwise + 1
                    });
                }
                let condition = if negated {
                    self.nir.alu(Op::Inot, &[condition])
                } else {
                    condition
                };
                self.control.opened[step as usize] =
                    Some(self.begin(|nir| nir.begin_if(condition))?);
            }
            Action::Loop { hint, .. } => {
                let construct = self.begin(|nir| nir.begin_loop())?;
                self.nir.hint(hint);
                self.control.opened[step as usize] = Some(construct);
            }
            Action::Scope { needed, .. } => {
                self.control.opened[step as usize] = needed
                    .then(|| self.begin(|nir| nir.begin_scope()))
                    .transpose()?;
            }
            Action::Kill(after) => self.kill(words, after)?,
            Action::Break { opening } => {
                self.note_break(opening);
                self.break_from(target(self, opening));
            }
            Action::Continue { opening } => self.nir.jump(Jump::Continue(target(self, opening))),
            Action::Switch {
                selector: id,
                wide,
                cases,
                scope,
                after,
            } => {
                let selector = self.scalar(id, Class::Int)?;
                ensure!(
                    wide == (self.nir.ty(selector).bits == 64),
                    "the cases do not match the width of %{id}"
                );
                let scope = scope
                    .filter(|&scope| cases.len >= LONG_SWITCH && self.control.has_construct(scope));
                let stretches = scope.map(|scope| Stretches {
                    scope,
                    waiting: self.declare_waiting(),
                    breaking_cases: 0,
                    last_breaking_case: None,
                });
                self.control.switches.push(Switch {
                    selector,
                    cases: cases.range(),
                    after,
                    taken: selector,
                    guard: None,
                    stretches,
                });
                return self.next_case();
            }
            Action::Else { .. } | Action::End { .. } | Action::EndCase | Action::Finish => {
                unreachable!("closes")
            }
        }
        Ok(step + 1)
    }

    fn run_else(&mut self, words: &[u32], opening: u32, step: u32) -> Result<u32> {
        match (
            self.control.opened[opening as usize],
            self.structure.steps[opening as usize].action,
        ) {
            (Some(construct), _) => {
                self.begin_else(construct);
                self.extend_chain(words, opening, construct)?;
            }
            (None, Action::If { end, .. }) => return Ok(end + 1),
            _ => unreachable!("an else belongs to an if"),
        }
        Ok(step + 1)
    }

    /// Gives a value to the variables of the phi or the function at `at`.
    fn write_result(&mut self, words: &[u32], at: u32, cells: List, value: u32) -> Result {
        let ty = self.type_named(Inst::at(words, at)?.first::<1>()?[0])?;
        let scalars = self.value_of_type(value, ty)?;
        self.write_cells(cells, scalars)
    }

    /// Defines the phi or the call at `at` from its variables.
    fn read_result(&mut self, words: &[u32], at: u32, cells: List) -> Result {
        self.move_to(at);
        let [ty, id] = Inst::at(words, at)?.first()?;
        let scalars = self.read_cells(cells)?;
        self.define(id, self.type_named(ty)?, Definition::Scalars(scalars))
    }

    /// Translates instructions up to the end of a block or up to a call, and gives the next step.
    fn run_body(&mut self, words: &[u32], mut body: Range<u32>, next_step: u32) -> Result<u32> {
        while !body.is_empty() {
            self.move_to(body.start);
            let inst = Inst::at(words, body.start)?;
            body.start = inst.end();
            if inst.op == spirv::Op::FunctionCall {
                let callee = self.pass_arguments(words, inst)?;
                self.control.calls.push(Call {
                    callee,
                    at: inst.at,
                    rest: body,
                    next_step,
                });
                return Ok(self.survey.functions[callee as usize].first_step);
            }
            self.instruction(words, inst)?;
            self.spend(1)?;
        }
        Ok(next_step)
    }

    fn pass_arguments(&mut self, words: &[u32], call: Inst) -> Result<u32> {
        let ([ty, result, id], arguments) = call.split()?;
        let Definition::Function(callee) = self.ids.get(id).definition else {
            refuse!("%{id} is not a function")
        };
        let function = &self.survey.functions[callee as usize];
        let (parameters, [returned]) =
            (function.parameters, Inst::at(words, function.at)?.first()?);
        self.check_shape(result, self.type_named(ty)?, self.type_named(returned)?)?;
        self.spend(parameters.len)?;
        for (index, &argument) in parameters.range().zip(arguments) {
            let [ty, parameter] = Inst::at(words, self.survey.parameters[index])?.first()?;
            self.copy_object(parameter, self.type_named(ty)?, argument)?;
            let marks = self.decorated(parameter).marks
                & (Marks::COHERENT | Marks::VOLATILE | Marks::ALIASED);
            if let Definition::Pointer(index) = self.ids.get(parameter).definition
                && !marks.is_empty()
            {
                self.ids.entry(parameter)?.definition =
                    self.keep(self.pointers[index as usize].marked(marks));
            }
        }
        Ok(callee)
    }

    fn finish_call(&mut self, words: &[u32], call: Call) -> Result<u32> {
        if !self.nir.is_reachable() {
            return Ok(call.next_step);
        }
        let [ty] = Inst::at(words, call.at)?.first()?;
        if self.type_named(ty)? != Types::VOID {
            self.read_result(
                words,
                call.at,
                self.survey.functions[call.callee as usize].result,
            )?;
        }
        self.run_body(words, call.rest, call.next_step)
    }

    /// Ends the case in hand, and begins the next that any lane can take.
    ///
    /// A lane that has taken a case and not left the switch is falling through, so no flag need be
    /// carried. The last case takes whatever lanes remain.
    fn next_case(&mut self) -> Result<u32> {
        let mut switch = self.control.switches.pop().expect("an open switch");
        self.end_guard(switch.guard.take());
        while let Some(index) = switch.cases.next().filter(|_| self.nir.is_reachable()) {
            let case = self.structure.cases[index];
            if let Some(stretches) = &mut switch.stretches
                && stretches.breaking_cases >= STRETCH_ARMS
                && !case.is_fallen_into
            {
                self.next_stretch(stretches)?;
            }
            if !switch.cases.is_empty() {
                switch.taken = self.takes_case(&switch, case)?;
                match self.nir.as_constant(switch.taken) {
                    Some(0) => continue,
                    Some(_) => {}
                    None => switch.guard = Some(self.begin(|nir| nir.begin_if(switch.taken))?),
                }
            }
            self.control.switches.push(switch);
            return Ok(case.first_step);
        }
        Ok(switch.after)
    }

    /// Counts the cases that break from a long switch. Once two have, no case's values can be used
    /// after the switch but through a phi, and so a cut harms no dominance.
    fn note_break(&mut self, scope: u32) {
        if let Some(Switch {
            cases,
            stretches: Some(stretches),
            ..
        }) = self.control.switches.last_mut()
            && stretches.scope == scope
            && stretches.last_breaking_case.replace(cases.start) != Some(cases.start)
        {
            stretches.breaking_cases += 1;
        }
    }

    fn next_stretch(&mut self, stretches: &mut Stretches) -> Result {
        self.mark_waiting(&mut stretches.waiting);
        let Stretches { scope, waiting, .. } = *stretches;
        stretches.breaking_cases = 0;
        let last_scope = self.control.forget_construct(scope);
        self.end(last_scope);
        let last_guard = self.control.take_stretch_guard(scope);
        let construct = self.next_guard(waiting, last_guard)?;
        self.control
            .stretch_guards
            .push(StretchGuard { scope, construct });
        self.control.opened[scope as usize] = Some(self.begin(|nir| nir.begin_scope())?);
        Ok(())
    }

    fn takes_case(&mut self, switch: &Switch, case: Case) -> Result<Value> {
        let mut matches = None;
        // The default is for the lanes that wait for no later case.
        let later = if case.is_default {
            switch.cases.clone()
        } else {
            switch.cases.start - 1..switch.cases.start
        };
        for index in later {
            let literals = self.structure.cases[index].literals;
            self.spend(literals.len)?;
            for literal in literals.range() {
                let is_equal =
                    self.equals_literal(switch.selector, self.structure.literals[literal].1);
                matches = Some(matches.map_or(is_equal, |earlier| {
                    self.nir.alu(Op::Ior, &[earlier, is_equal])
                }));
            }
        }
        let matches = matches.expect("every case but the default has a literal");
        Ok(match case {
            Case {
                is_default: true, ..
            } => self.nir.alu(Op::Inot, &[matches]),
            Case {
                is_fallen_into: true,
                ..
            } => self.nir.alu(Op::Ior, &[switch.taken, matches]),
            _ => matches,
        })
    }

    fn equals_literal(&mut self, selector: Value, literal: u64) -> Value {
        let ty: Type = self.nir.ty(selector);
        match self.nir.as_constant(selector) {
            Some(bits) => self.nir.constant(1, u64::from(bits == literal & ty.mask())),
            None => self.with_constant(Op::Ieq, selector, literal),
        }
    }
}
