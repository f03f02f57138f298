//! Turns a function's blocks into a tree of ifs, loops, scopes and switches, written out as a list
//! of steps.
//!
//! Requires: the function's blocks and phis have been surveyed.
//! Ensures:  lanes rejoin exactly at the declared merge blocks and continue targets. A loop has one
//!           back edge, and a scope is marked as needed only if something leaves it early.
//! Cost:     each block is entered once, however often the function is inlined. Nothing recurses.
//!
//! Every merge block and continue target gets a scope that ends just before it. A branch there is a
//! break from that scope, or nothing at all where the code falls out of the scope anyway.

use crate::binary::{Inst, Result, ensure, refuse};
use crate::ids::{Definition, Facts, Ids};
use crate::kills::AfterKill;
use crate::survey::Survey;
use shc_nir::Hint;
use shc_support::List;
use spirv::{LoopControl, Op};
use std::ops::Range;

/// How many early exits in a row become nested else arms, which can be flattened, before the rest
/// become breaks.
const MAX_ELSE_CHAIN: u32 = 8;

/// Steps name each other by index. `end` is the step that closes a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The phis and instructions of a block.
    Block(u32),
    /// Gives the phis of a block these of the survey's inputs.
    Edge(List),
    If {
        condition: u32,
        negated: bool,
        otherwise: u32,
        end: u32,
    },
    Else {
        opening: u32,
    },
    Loop {
        hint: Hint,
        end: u32,
    },
    Scope {
        needed: bool,
        end: u32,
    },
    End {
        opening: u32,
    },
    Break {
        opening: u32,
    },
    Continue {
        opening: u32,
    },
    /// Runs these cases in order, each up to its `EndCase`, and goes on at `after`.
    Switch {
        selector: u32,
        wide: bool,
        cases: List,
        /// The step that opens the scope around it, which ends at its merge block.
        scope: Option<u32>,
        after: u32,
    },
    EndCase,
    /// Sets the function's result.
    Result(u32),
    /// `OpKill` or `OpTerminateInvocation`.
    Kill(AfterKill),
    /// The function ends.
    Finish,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    /// The instruction that the step comes from.
    pub at: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub first_step: u32,
    /// In [`Structure::literals`].
    pub literals: List,
    pub is_default: bool,
    pub is_fallen_into: bool,
    falls_to: Option<u32>,
    target: Claim,
}

/// What a branch to a block means. Depths index the open constructs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Plain,
    Exit(usize),
    Repeat(usize),
    FallThrough {
        depth: usize,
        case: u32,
    },
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    role: Role,
    entered: bool,
    /// The last switch instruction that named the block, and as which case.
    case: (u32, u32),
}

/// A block, and the role that it gets back when a construct is done with it.
#[derive(Clone, Copy, Debug)]
struct Claim {
    block: u32,
    before: Role,
}

#[derive(Clone, Copy)]
enum Kind {
    Scope,
    Loop {
        header: Claim,
    },
    /// The second target is taken in the else arm or, if the first only leaves, after the if.
    Then {
        from: u32,
        second: u32,
        only_leaves: bool,
    },
    Else {
        resume: Option<(u32, u32)>,
    },
    Switch {
        next_case: u32,
    },
}

#[derive(Clone, Copy)]
struct Open {
    kind: Kind,
    step: u32,
    merge: Option<Claim>,
    /// The construct whose end the code reaches by falling off this one's, with nothing run on the
    /// way.
    falls_out_of: Option<usize>,
    else_chain: u32,
    is_merge_reached: bool,
    breaks: u32,
}

#[derive(Default)]
pub struct Structure {
    pub steps: Vec<Step>,
    pub cases: Vec<Case>,
    /// The case that each literal selects, and the literal.
    pub literals: Vec<(u32, u64)>,
    blocks: Vec<BlockState>,
    open: Vec<Open>,
    ordered: Vec<Case>,
}

impl Structure {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.cases.clear();
        self.literals.clear();
        self.blocks.clear();
        self.open.clear();
    }

    /// Adds the steps of the function with these blocks, and gives the first. `at` follows the
    /// instruction in hand.
    pub fn plan(
        &mut self,
        words: &[u32],
        ids: &Ids,
        survey: &Survey,
        blocks: Range<u32>,
        at: &mut u32,
    ) -> Result<u32> {
        let first_step = self.steps.len() as u32;
        self.blocks
            .resize(survey.blocks.len(), BlockState::default());
        let mut next = Some(blocks.start);
        let mut planner = Planner {
            out: self,
            words,
            ids,
            survey,
            blocks,
            at,
        };
        planner.open_scope(None);
        while !planner.out.open.is_empty() {
            next = match next {
                Some(block) => planner.arrive(block)?,
                None => planner.close()?,
            };
        }
        planner.push(Action::Finish);
        Ok(first_step)
    }
}

/// Its methods give the block that control goes to next, or `None` at the end of an arm or a body.
struct Planner<'a> {
    out: &'a mut Structure,
    words: &'a [u32],
    ids: &'a Ids,
    survey: &'a Survey,
    blocks: Range<u32>,
    at: &'a mut u32,
}

type Next = Result<Option<u32>>;

impl Planner<'_> {
    fn push(&mut self, action: Action) -> u32 {
        self.out.steps.push(Step {
            action,
            at: *self.at,
        });
        self.out.steps.len() as u32 - 1
    }

    fn action(&mut self, step: u32) -> &mut Action {
        &mut self.out.steps[step as usize].action
    }

    fn depth(&self) -> usize {
        self.out.open.len()
    }

    fn top(&self) -> Open {
        self.out.open[self.depth() - 1]
    }

    fn block(&self, label: u32) -> Result<u32> {
        match self.ids.get(label).definition {
            Definition::Block(block) if self.blocks.contains(&block) => Ok(block),
            _ => refuse!("%{label} is not a block of this function"),
        }
    }

    fn role(&self, block: u32) -> Role {
        self.out.blocks[block as usize].role
    }

    fn claim(&mut self, block: u32, role: Role) -> Claim {
        Claim {
            block,
            before: std::mem::replace(&mut self.out.blocks[block as usize].role, role),
        }
    }

    fn release(&mut self, claim: Claim) {
        self.out.blocks[claim.block as usize].role = claim.before;
    }

    fn open(&mut self, kind: Kind, action: Action, merge: Option<u32>) {
        let (step, depth) = (self.push(action), self.depth());
        let merge = merge.map(|block| self.claim(block, Role::Exit(depth)));
        let (falls_out_of, else_chain) = match kind {
            Kind::Then {
                only_leaves: false, ..
            } => (self.top().falls_out_of, self.top().else_chain + 1),
            Kind::Scope | Kind::Loop { .. } => (Some(depth), 0),
            _ => (None, 0),
        };
        self.out.open.push(Open {
            kind,
            step,
            merge,
            falls_out_of,
            else_chain,
            is_merge_reached: false,
            breaks: 0,
        });
    }

    fn open_scope(&mut self, merge: Option<u32>) {
        self.open(
            Kind::Scope,
            Action::Scope {
                needed: false,
                end: 0,
            },
            merge,
        );
    }

    fn edge(&mut self, from: u32, to: u32) -> Next {
        let inputs = self.survey.phi_inputs(from, to)?;
        if inputs.len != 0 {
            self.push(Action::Edge(inputs));
        }
        Ok(Some(to))
    }

    /// Whether a branch to a block with this role needs a break or a continue here.
    fn needs_jump(&self, role: Role) -> bool {
        match role {
            Role::Plain => false,
            Role::Exit(depth) if matches!(self.out.open[depth].kind, Kind::Loop { .. }) => true,
            Role::Exit(depth) | Role::Repeat(depth) | Role::FallThrough { depth, .. } => {
                self.top().falls_out_of != Some(depth)
            }
        }
    }

    fn leave(&mut self, depth: usize) -> Next {
        self.out.open[depth].is_merge_reached = true;
        if self.needs_jump(Role::Exit(depth)) {
            self.out.open[depth].breaks += 1;
            self.push(Action::Break {
                opening: self.out.open[depth].step,
            });
        }
        Ok(None)
    }

    fn arrive(&mut self, block: u32) -> Next {
        match self.role(block) {
            Role::Plain => self.enter(block),
            Role::Exit(depth) => self.leave(depth),
            role @ Role::Repeat(depth) => {
                if self.needs_jump(role) {
                    self.push(Action::Continue {
                        opening: self.out.open[depth].step,
                    });
                }
                Ok(None)
            }
            Role::FallThrough { depth, case } => {
                let Kind::Switch { next_case } = self.out.open[depth - 1].kind else {
                    unreachable!("a case's parent")
                };
                let earlier = self.out.cases[next_case as usize - 1]
                    .falls_to
                    .replace(case);
                ensure!(
                    earlier.is_none_or(|earlier| earlier == case),
                    "a case falls through to two others"
                );
                self.leave(depth)
            }
        }
    }

    fn enter(&mut self, index: u32) -> Next {
        let block = self.survey.blocks[index as usize];
        let again = std::mem::replace(&mut self.out.blocks[index as usize].entered, true);
        ensure!(
            !again,
            "control flow is not structured: paths join at %{}, which is no merge block",
            block.label
        );
        *self.at = block.body_end;
        let declaration = Inst::at(self.words, block.body_end)?;
        if declaration.op == Op::LoopMerge {
            let [merge, continuing, control] = declaration.first()?;
            let hint = match LoopControl::from_bits_retain(control) {
                control if control.contains(LoopControl::DONT_UNROLL) => Hint::DontUnroll,
                control if control.contains(LoopControl::UNROLL) => Hint::Unroll,
                _ => Hint::None,
            };
            let (merge, continuing) = (self.block(merge)?, self.block(continuing)?);
            let header = self.claim(index, Role::Repeat(self.depth()));
            self.open(
                Kind::Loop { header },
                Action::Loop { hint, end: 0 },
                Some(merge),
            );
            self.open_scope(Some(continuing));
        }
        self.push(Action::Block(index));
        let mut merge = None;
        if declaration.op == Op::SelectionMerge {
            merge = Some(self.block(declaration.first::<1>()?[0])?);
            self.open_scope(merge);
        }
        *self.at = block.terminator;
        let terminator = Inst::at(self.words, block.terminator)?;
        match terminator.op {
            Op::Branch => self.edge(index, self.block(terminator.first::<1>()?[0])?),
            Op::BranchConditional => {
                let [condition, yes, no] = terminator.first()?;
                self.fork(index, condition, [self.block(yes)?, self.block(no)?], merge)
            }
            Op::Switch => self.switch(index, terminator, merge.map(|_| self.top().step)),
            Op::ReturnValue => {
                self.push(Action::Result(terminator.first::<1>()?[0]));
                self.leave(0)
            }
            // Returning adds no path to any other block, so what dominates in the input dominates
            // in the output.
            Op::Return | Op::Unreachable | Op::EmitMeshTasksEXT => self.leave(0),
            _ => self.kill(),
        }
    }

    /// Where the if has no other arm, going on to its merge block harms no dominance, and saves a
    /// jump. That block's phis keep whatever they held.
    fn kill(&mut self) -> Next {
        if let [.., selection, arm] = self.out.open[..]
            && let Kind::Then { second, .. } = arm.kind
            && matches!(selection.kind, Kind::Scope)
            && selection.step + 1 == arm.step
            && selection.merge.is_some_and(|merge| merge.block == second)
        {
            self.push(Action::Kill(AfterKill::GoesOn));
            return self.leave(self.depth() - 2);
        }
        self.push(Action::Kill(AfterKill::Returns));
        self.leave(0)
    }

    fn fork(&mut self, from: u32, condition: u32, [yes, no]: [u32; 2], merge: Option<u32>) -> Next {
        if yes == no {
            return self.edge(from, yes);
        }
        let urgency = |block| {
            (
                self.needs_jump(self.role(block)),
                self.role(block) != Role::Plain,
            )
        };
        let negated = if merge.is_some() {
            merge == Some(yes)
        } else {
            urgency(no) > urgency(yes)
        };
        let (first, second) = if negated { (no, yes) } else { (yes, no) };
        let (jumps, leaves) = urgency(first);
        let only_leaves =
            merge.is_none() && (jumps || leaves && self.top().else_chain >= MAX_ELSE_CHAIN);
        let action = Action::If {
            condition,
            negated,
            otherwise: 0,
            end: 0,
        };
        self.open(
            Kind::Then {
                from,
                second,
                only_leaves,
            },
            action,
            None,
        );
        self.edge(from, first)
    }

    /// Rewrites `if c { ...; break } rest` as `if c { ... } else { rest }` where `rest` ends at the
    /// break's target.
    fn absorb_rest(&mut self, second: u32) {
        let [.., outer, selection, arm] = self.out.open[..] else {
            return;
        };
        let (Some(merge), Some(target)) = (selection.merge, outer.falls_out_of) else {
            return;
        };
        let last = self.out.steps[self.out.steps.len() - 1].action;
        let is_scope = |open: Open| matches!(open.kind, Kind::Scope);
        if merge.block == second
            && is_scope(selection)
            && !selection.is_merge_reached
            && outer.else_chain < MAX_ELSE_CHAIN
            && is_scope(self.out.open[target])
            && last
                == (Action::Break {
                    opening: self.out.open[target].step,
                })
        {
            self.out.steps.pop();
            self.out.open[target].breaks -= 1;
            self.release(merge);
            let through = |open| Open {
                merge: None,
                falls_out_of: Some(target),
                else_chain: outer.else_chain + 1,
                ..open
            };
            let depth = self.depth();
            self.out.open[depth - 2..].copy_from_slice(&[through(selection), through(arm)]);
        }
    }

    /// Ends the arm, case or body in hand.
    fn close(&mut self) -> Next {
        let (open, depth) = (self.top(), self.depth() - 1);
        match open.kind {
            Kind::Then {
                from,
                second,
                only_leaves,
            } => {
                // Only a selection's own if directly follows its scope.
                if self.out.open[depth - 1].step + 1 == open.step && !only_leaves {
                    self.absorb_rest(second);
                }
                *self.at = self.out.steps[open.step as usize].at;
                let step = self.push(Action::Else { opening: open.step });
                if let Action::If { otherwise, .. } = self.action(open.step) {
                    *otherwise = step;
                }
                self.out.open[depth].kind = Kind::Else {
                    resume: only_leaves.then_some((from, second)),
                };
                return if only_leaves {
                    Ok(None)
                } else {
                    self.edge(from, second)
                };
            }
            Kind::Switch { next_case } => {
                self.push(Action::EndCase);
                return self.start_case(next_case);
            }
            _ => {}
        }
        self.out.open.pop();
        let step = self.push(Action::End { opening: open.step });
        match self.action(open.step) {
            Action::Scope { needed, end } => (*needed, *end) = (open.breaks > 0, step),
            Action::If { end, .. } | Action::Loop { end, .. } => *end = step,
            _ => unreachable!("an opening step"),
        }
        if let Some(merge) = open.merge {
            self.release(merge);
        }
        match open.kind {
            Kind::Loop { header } => self.release(header),
            Kind::Else {
                resume: Some((from, second)),
            } => return self.edge(from, second),
            _ => {}
        }
        Ok(open
            .merge
            .filter(|_| open.is_merge_reached)
            .map(|merge| merge.block))
    }

    fn switch(&mut self, from: u32, inst: Inst, scope: Option<u32>) -> Next {
        let ([selector, default], arms) = inst.split()?;
        let default = self.block(default)?;
        if arms.is_empty() {
            return self.edge(from, default);
        }
        let wide = self.ids.get(selector).facts.contains(Facts::WIDE);
        let arms = arms.chunks_exact(2 + usize::from(wide));
        ensure!(
            arms.remainder().is_empty(),
            "the cases do not match the width of the selector"
        );
        let (first_case, first_literal) = (self.out.cases.len() as u32, self.out.literals.len());
        for arm in arms {
            let case = self.case_for(from, self.block(arm[arm.len() - 1])?)?;
            self.out.literals.push((
                case,
                u64::from(arm[0]) | if wide { u64::from(arm[1]) << 32 } else { 0 },
            ));
        }
        let case = self.case_for(from, default)?;
        self.out.cases[case as usize].is_default = true;
        self.out.literals[first_literal..].sort_unstable();
        for (index, &(case, _)) in self
            .out
            .literals
            .iter()
            .enumerate()
            .skip(first_literal)
            .rev()
        {
            let literals = &mut self.out.cases[case as usize].literals;
            *literals = List {
                start: index as u32,
                len: literals.len + 1,
            };
        }
        let cases = List {
            start: first_case,
            len: self.out.cases.len() as u32 - first_case,
        };
        self.open(
            Kind::Switch { next_case: 0 },
            Action::Switch {
                selector,
                wide,
                cases,
                scope,
                after: 0,
            },
            None,
        );
        self.start_case(first_case)
    }

    /// The case of the switch in hand that starts at `block`. Its phis get their inputs before any
    /// case runs, and a case that falls through to it replaces them.
    fn case_for(&mut self, from: u32, block: u32) -> Result<u32> {
        let state = self.out.blocks[block as usize];
        if state.case.0 == *self.at {
            return Ok(state.case.1);
        }
        let case = self.out.cases.len() as u32;
        self.out.blocks[block as usize].case = (*self.at, case);
        let own_role = Role::FallThrough {
            depth: self.depth() + 1,
            case,
        };
        let target = self.claim(
            block,
            if state.role == Role::Plain {
                own_role
            } else {
                state.role
            },
        );
        let literals = List::default();
        self.out.cases.push(Case {
            first_step: 0,
            literals,
            is_default: false,
            is_fallen_into: false,
            falls_to: None,
            target,
        });
        self.edge(from, block)?;
        Ok(case)
    }

    fn start_case(&mut self, case: u32) -> Next {
        let (step, depth, here) = (
            self.top().step,
            self.depth() - 1,
            self.out.steps.len() as u32,
        );
        *self.at = self.out.steps[step as usize].at;
        let Action::Switch { cases, after, .. } = self.action(step) else {
            unreachable!("a switch's step")
        };
        let cases = *cases;
        if case == cases.start + cases.len {
            *after = here;
            self.out.open.pop();
            self.order_cases(cases)?;
            return Ok(None);
        }
        self.out.open[depth].kind = Kind::Switch {
            next_case: case + 1,
        };
        self.out.cases[case as usize].first_step = here;
        self.open_scope(None);
        let Claim { block, before } = self.out.cases[case as usize].target;
        if before == Role::Plain {
            self.enter(block)
        } else {
            Ok(Some(block))
        }
    }

    /// Puts each case before the one that it falls through to, and the default as late as it can
    /// be.
    fn order_cases(&mut self, list: List) -> Result {
        for index in list.range() {
            let case = self.out.cases[index];
            self.release(case.target);
            if let Some(next) = case.falls_to {
                let again =
                    std::mem::replace(&mut self.out.cases[next as usize].is_fallen_into, true);
                ensure!(!again, "two cases fall through to the same one");
            }
        }
        let Structure { cases, ordered, .. } = &mut *self.out;
        let chain = |&first: &Case| {
            std::iter::successors(Some(first), |case| Some(cases[case.falls_to? as usize]))
        };
        ordered.clear();
        for with_default in [false, true] {
            let firsts = cases[list.range()]
                .iter()
                .filter(|case| !case.is_fallen_into);
            let wanted = |first: &&Case| chain(first).any(|case| case.is_default) == with_default;
            ordered.extend(firsts.filter(wanted).flat_map(chain));
        }
        ensure!(
            ordered.len() == list.len as usize,
            "cases fall through to each other in a circle"
        );
        cases[list.range()].copy_from_slice(ordered);
        Ok(())
    }
}
