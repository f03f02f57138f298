//! Runs the steps of the entry point, and of each callee in its turn, into the output.
//!
//! A branch on a constant leaves no construct, and what it rules out is never read. Phis and results travel in
//! variables. Calls wait on an explicit stack.

use crate::binary::{Inst, Result, ensure, refuse};
use crate::decorations::Marks;
use crate::dominance::Dominance;
use crate::ids::Definition;
use crate::structure::{Action, Case, Step};
use crate::translator::Translator;
use crate::types::{Class, Types};
use shc_base::{IdVec, List};
use shc_nir::{BlockId, ConstructId, ConstructKind, Flags, Jump, MAX_NESTING, Op, Type, Value};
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
}

#[derive(Default)]
pub struct Control {
    pub dominance: Dominance,
    /// The block that dominates every edge so far into the block after a construct.
    joins: IdVec<ConstructId, Option<BlockId>>,
    /// The construct, if any, that each opening step made when it last ran.
    opened: Vec<Option<ConstructId>>,
    calls: Vec<Call>,
    switches: Vec<Switch>,
}

impl Control {
    pub fn clear(&mut self) {
        self.dominance.reset();
        self.joins.clear();
        self.opened.clear();
        self.calls.clear();
        self.switches.clear();
    }
}

/// The simplifier's constructs, with the dominator tree kept in step.
impl Translator {
    pub fn begin(
        &mut self,
        begin: impl FnOnce(&mut shc_nir::simplify::Simplifier) -> ConstructId,
    ) -> Result<ConstructId> {
        ensure!(self.nir.depth() < MAX_NESTING, "control flow is nested deeper than the limit of {MAX_NESTING}");
        self.control.dominance.add(self.nir.current_block());
        self.control.joins.push(None);
        Ok(begin(&mut self.nir))
    }

    fn note_edge_out_of(&mut self, construct: ConstructId) {
        if self.nir.is_reachable() {
            let (here, Control { joins, dominance, .. }) = (self.nir.current_block(), &mut self.control);
            joins[construct] = Some(joins[construct].map_or(here, |earlier| dominance.common(earlier, here)));
        }
    }

    pub fn begin_else(&mut self, construct: ConstructId) {
        self.note_edge_out_of(construct);
        self.control.dominance.add(BlockId(self.nir.function().constructs[construct].first.0 - 1));
        self.nir.begin_else();
    }

    pub fn end(&mut self, construct: ConstructId) {
        if self.nir.function().constructs[construct].kind != ConstructKind::Loop {
            self.note_edge_out_of(construct);
        }
        self.control.dominance.add(self.control.joins[construct].unwrap_or_default());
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
            let first_step = self.structure.plan(words, &self.ids, &self.survey, blocks, &mut self.at)?;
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
        ensure!(function.parameters.len == 0, "an entry point cannot have parameters");
        let mut next = function.first_step;
        loop {
            let Step { action, at } = self.structure.steps[next as usize];
            self.move_to(at);
            self.spend(1)?;
            self.nir.flags = Flags::empty();
            next = match action {
                Action::Else { opening } => self.run_else(opening, next),
                Action::End { opening } => {
                    if let Some(construct) = self.control.opened[opening as usize] {
                        self.end(construct);
                    }
                    next + 1
                }
                Action::EndCase => self.next_case()?,
                Action::Finish => match self.control.calls.pop() {
                    Some(call) => self.finish_call(words, call)?,
                    None => return Ok(()),
                },
                _ if self.nir.is_reachable() => self.run_step(words, action, next, entry)?,
                Action::If { end, .. } | Action::Loop { end, .. } | Action::Scope { end, .. } => end + 1,
                Action::Switch { after, .. } => after,
                _ => next + 1,
            };
        }
    }

    /// Runs a step that control reaches, and gives the next.
    fn run_step(&mut self, words: &[u32], action: Action, step: u32, entry: u32) -> Result<u32> {
        let target = |this: &Self, opening: u32| this.control.opened[opening as usize].expect("an open construct");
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
                let function =
                    &self.survey.functions[self.control.calls.last().map_or(entry, |call| call.callee) as usize];
                self.write_result(words, function.at, function.result, value)?;
            }
            Action::If { condition, negated, otherwise, .. } => {
                let condition = self.scalar(condition, Class::Bool)?;
                if let Some(bits) = self.nir.as_constant(condition) {
                    self.control.opened[step as usize] = None;
                    return Ok(if (bits != 0) != negated { step + 1 } else { otherwise + 1 });
                }
                let condition = if negated { self.nir.alu(Op::Inot, &[condition]) } else { condition };
                self.control.opened[step as usize] = Some(self.begin(|nir| nir.begin_if(condition))?);
            }
            Action::Loop { hint, .. } => {
                let construct = self.begin(|nir| nir.begin_loop())?;
                self.nir.hint(hint);
                self.control.opened[step as usize] = Some(construct);
            }
            Action::Scope { needed, .. } => {
                self.control.opened[step as usize] = needed.then(|| self.begin(|nir| nir.begin_scope())).transpose()?;
            }
            Action::Break { opening } => self.break_from(target(self, opening)),
            Action::Continue { opening } => self.nir.jump(Jump::Continue(target(self, opening))),
            Action::Switch { selector: id, wide, cases, after } => {
                let selector = self.scalar(id, Class::Int)?;
                ensure!(wide == (self.nir.ty(selector).bits == 64), "the cases do not match the width of %{id}");
                self.control.switches.push(Switch {
                    selector,
                    cases: cases.range(),
                    after,
                    taken: selector,
                    guard: None,
                });
                return self.next_case();
            }
            Action::Else { .. } | Action::End { .. } | Action::EndCase | Action::Finish => unreachable!("closes"),
        }
        Ok(step + 1)
    }

    fn run_else(&mut self, opening: u32, step: u32) -> u32 {
        match (self.control.opened[opening as usize], self.structure.steps[opening as usize].action) {
            (Some(construct), _) => self.begin_else(construct),
            (None, Action::If { end, .. }) => return end + 1,
            _ => unreachable!("an else belongs to an if"),
        }
        step + 1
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
                self.control.calls.push(Call { callee, at: inst.at, rest: body, next_step });
                return Ok(self.survey.functions[callee as usize].first_step);
            }
            self.instruction(words, inst)?;
            self.spend(1)?;
        }
        Ok(next_step)
    }

    fn pass_arguments(&mut self, words: &[u32], call: Inst) -> Result<u32> {
        let ([ty, result, id], arguments) = call.split()?;
        let Definition::Function(callee) = self.ids.get(id).definition else { refuse!("%{id} is not a function") };
        let function = &self.survey.functions[callee as usize];
        let (parameters, [returned]) = (function.parameters, Inst::at(words, function.at)?.first()?);
        self.check_shape(result, self.type_named(ty)?, self.type_named(returned)?)?;
        self.spend(parameters.len)?;
        for (index, &argument) in parameters.range().zip(arguments) {
            let [ty, parameter] = Inst::at(words, self.survey.parameters[index])?.first()?;
            self.copy_object(parameter, self.type_named(ty)?, argument)?;
            let marks = self.decorated(parameter).marks & (Marks::COHERENT | Marks::VOLATILE | Marks::ALIASED);
            if let Definition::Pointer(index) = self.ids.get(parameter).definition
                && !marks.is_empty()
            {
                self.ids.entry(parameter)?.definition = self.keep(self.pointers[index as usize].marked(marks));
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
            self.read_result(words, call.at, self.survey.functions[call.callee as usize].result)?;
        }
        self.run_body(words, call.rest, call.next_step)
    }

    /// Ends the case in hand, and begins the next that any lane can take.
    ///
    /// A lane that has taken a case and not left the switch is falling through, so no flag need be carried. The last
    /// case takes whatever lanes remain.
    fn next_case(&mut self) -> Result<u32> {
        let mut switch = self.control.switches.pop().expect("an open switch");
        if let Some(guard) = switch.guard.take() {
            self.begin_else(guard);
            self.end(guard);
        }
        while let Some(index) = switch.cases.next().filter(|_| self.nir.is_reachable()) {
            let case = self.structure.cases[index];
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

    fn takes_case(&mut self, switch: &Switch, case: Case) -> Result<Value> {
        let mut matches = None;
        // The default is for the lanes that wait for no later case.
        let later = if case.is_default { switch.cases.clone() } else { switch.cases.start - 1..switch.cases.start };
        for index in later {
            let literals = self.structure.cases[index].literals;
            self.spend(literals.len)?;
            for literal in literals.range() {
                let is_equal = self.equals_literal(switch.selector, self.structure.literals[literal].1);
                matches = Some(matches.map_or(is_equal, |earlier| self.nir.alu(Op::Ior, &[earlier, is_equal])));
            }
        }
        let matches = matches.expect("every case but the default has a literal");
        Ok(match case {
            Case { is_default: true, .. } => self.nir.alu(Op::Inot, &[matches]),
            Case { is_fallen_into: true, .. } => self.nir.alu(Op::Ior, &[switch.taken, matches]),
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
