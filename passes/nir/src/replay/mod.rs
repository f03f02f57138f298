//! The sweep that every pass shares: copies the live part of a function through the [`Simplifier`].
//!
//! A pass says what becomes of each instruction, and which ifs to flatten and loops to unroll. Phis
//! travel as variables, written on each edge and read at the join, so edges can come and go without
//! any bookkeeping.
//!
//! Requires: valid NIR without calls.
//! Ensures:  no `continue` is left; ifs on constants, phis without a choice and what was dead
//!           before are gone.

mod registers;
mod shape;
mod tidy;

pub use registers::{Registers, StayingArrays};
pub use shape::falls_through;

use crate::analysis::{Liveness, ancestors};
use shape::Shape;
use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use shc_support::{Diagnostic, IdVec};

/// The entry of an old value that has no new one at hand.
const UNMAPPED: Value = Value(u32::MAX);

/// The most jumps out of a scope that become nested ifs.
const MOST_DROPPED_JUMPS: usize = 6;

/// The function that is being copied, and what its values have become.
pub struct Old<'a> {
    pub function: &'a Function,
    pub live: &'a Liveness,
    map: &'a IdVec<Value, Value>,
}

impl Old<'_> {
    /// What an instruction that dominates this place has become.
    pub fn mapped(&self, value: Value) -> Option<Value> {
        Some(self.map[value]).filter(|&new| new != UNMAPPED)
    }
}

/// A loop that leaves by an if directly in its body, after a known number of trips.
pub struct Unrolling {
    pub exit: ConstructId,
    /// The value of that if's condition when the loop goes on.
    pub stays_if: bool,
    /// The most times that it goes on, and the least.
    pub trips: u32,
    pub certain_trips: u32,
    /// Where the copies leave by more than one jump: the values of the loop that are used after it.
    pub escaping: Option<Vec<Value>>,
}

pub trait Pass {
    /// Makes what comes before the first instruction.
    fn begin(&mut self, _: &mut Simplifier) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Makes what comes after the last, and closes the constructs that `begin` has left open.
    fn end(&mut self, _: &mut Simplifier) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Makes the new form of an instruction, given the new form of its operands.
    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic>;

    /// Whether to run both arms of an if, which must have no effects but kills, and select between
    /// their results.
    fn flattens(&self, _: ConstructId) -> bool {
        false
    }

    /// Whether to leave an if's condition to the if that opens after its first block. Neither may
    /// have a phi or an else arm that does anything.
    fn joins_inner_if(&self, _: ConstructId) -> bool {
        false
    }

    fn unrolling(&mut self, _: &Simplifier, _: &Old, _: ConstructId) -> Option<Unrolling> {
        None
    }
}

/// The pass that changes nothing by itself.
pub struct Plain;

impl Pass for Plain {
    #[inline]
    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        Ok(s.inst(old[value].op, old[value].ty, args, old[value].attrs))
    }
}

/// Depths are those of the new function.
#[derive(Clone, Copy)]
enum Task {
    Block(BlockId),
    /// The block after a construct, if any edge has arrived there.
    After(ConstructId),
    /// Closes constructs down to this depth, then starts the else arm.
    Else(usize),
    CloseTo(usize),
    /// The next copy of an unrolled loop's body, if any edge has led back to its top.
    Trip(ConstructId),
}

/// An old construct while it is being copied.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The new constructs that its breaks and continues leave. Without one, the path just ends.
    break_from: Option<ConstructId>,
    continue_from: Option<ConstructId>,
    arrived: bool,
    repeated: bool,
    /// Of a flattened if: its condition.
    selector: Option<Value>,
}

/// One copy of a loop while it is being unrolled. The next copy of that loop may have another
/// count, or none.
struct Unrolled {
    plan: Unrolling,
    /// How many copies of the body have been begun.
    begun: u32,
}

impl Unrolled {
    /// The condition of this if on the current trip, if it is the counted exit and the count
    /// decides it.
    fn known_condition(&self, id: ConstructId) -> Option<bool> {
        let Unrolling {
            exit,
            stays_if,
            trips,
            certain_trips,
            ..
        } = self.plan;
        match self.begun {
            _ if id != exit => None,
            trip if trip <= certain_trips => Some(stays_if),
            trip if trip > trips => Some(!stays_if),
            _ => None,
        }
    }
}

/// How much a sweep changes beyond what its pass asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Folds, rewrites and numbers each instruction, and turns jumps into nested ifs.
    #[default]
    Simplifying,
    /// Leaves instructions as they are, but still restructures.
    Verbatim,
    /// Also leaves alone all that could change which values are divergent.
    Tidying,
}

#[derive(Default)]
pub struct Replay {
    pub s: Simplifier,
    pub live: Liveness,
    mode: Mode,
    cfg: Cfg,
    shapes: IdVec<ConstructId, Shape>,
    progress: IdVec<ConstructId, Progress>,
    map: IdVec<Value, Value>,
    phis: IdVec<Value, Option<Variable>>,
    /// The values of an unrolled loop that has several exits travel as variables too.
    escaped: shc_support::HashMap<Value, Variable>,
    /// From the outermost loop inward.
    unrollings: Vec<Unrolled>,
    /// The condition that the next if takes over from the one around it.
    outer_condition: Option<Value>,
    tasks: Vec<Task>,
    args: Vec<Value>,
}

impl Replay {
    /// Holds for the sweeps from here on.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        self.s.verbatim = mode != Mode::Simplifying;
    }

    /// Replaces the main function. [`Replay::live`] must have been computed for it.
    pub fn run(&mut self, shader: &mut Shader, pass: &mut impl Pass) -> Result<(), Diagnostic> {
        let old = &shader.main;
        self.cfg.compute(old);
        shape::find_shapes(
            old,
            &self.live,
            if self.mode == Mode::Tidying {
                0
            } else {
                MOST_DROPPED_JUMPS
            },
            &mut self.shapes,
        );
        self.progress
            .refill(old.constructs.len(), Progress::default());
        self.map.refill(old.insts.len(), UNMAPPED);
        self.phis.refill(old.insts.len(), None);
        self.escaped.clear();
        self.unrollings.clear();
        self.outer_condition = None;
        self.s.restart(&shader.info);
        self.s.reserve(old.insts.len());
        (self.s.source, self.s.flags) = (shader.info.source, Flags::empty());
        pass.begin(&mut self.s)?;
        self.tasks.clear();
        self.tasks.push(Task::Block(BlockId(0)));
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Block(block) => self.copy_block(old, pass, block, None)?,
                Task::After(id) if self.progress[id].arrived => {
                    self.copy_block(
                        old,
                        pass,
                        old.constructs[id].after,
                        self.progress[id].selector,
                    )?;
                }
                Task::After(_) => {}
                Task::Else(depth) => {
                    self.close_to(depth);
                    self.s.begin_else();
                }
                Task::CloseTo(depth) => self.close_to(depth),
                Task::Trip(id) => self.next_trip(old, id),
            }
        }
        self.s.source = shader.info.source;
        pass.end(&mut self.s)?;
        self.s.finish_into(&mut shader.main);
        Ok(())
    }

    fn close_to(&mut self, depth: usize) {
        while self.s.depth() > depth {
            self.s.end();
        }
    }

    #[inline]
    fn new_value(&mut self, old: &Function, value: Value) -> Value {
        match self.map[value] {
            UNMAPPED if !old.is_floating(value) => self.s.read(self.escaped[&value]),
            UNMAPPED => {
                let bits = old[value].ty.bits;
                self.map[value] = match old.constant(value) {
                    Some(constant) => self.s.constant(bits, constant),
                    None => self.s.undef(bits),
                };
                self.map[value]
            }
            new if old[value].ty == Type::BOOL => self
                .s
                .decided(new)
                .map_or(new, |holds| self.s.constant(1, holds.into())),
            new => new,
        }
    }

    fn copy_block(
        &mut self,
        old: &Function,
        pass: &mut impl Pass,
        id: BlockId,
        selector: Option<Value>,
    ) -> Result<(), Diagnostic> {
        let block = &old.blocks[id];
        for &value in old.block_insts(id) {
            if !self.live.is_live(value) {
                continue;
            }
            let inst = &old[value];
            (self.s.source, self.s.flags) = (inst.source, inst.flags);
            self.map[value] = if inst.op == Op::Phi {
                self.copy_phi(old, value, selector)
            } else {
                self.args.clear();
                for &arg in old.args(value) {
                    let new = self.new_value(old, arg);
                    self.args.push(new);
                }
                match inst
                    .op
                    .is(Properties::KILLS)
                    .then(|| self.flattened_path(old, id))
                {
                    Some(Some(path)) => self.kill_on_path(inst.op, path),
                    _ => pass.rewrite(&mut self.s, old, value, &self.args)?,
                }
            };
            if !self.escaped.is_empty()
                && let Some(&variable) = self.escaped.get(&value)
            {
                self.s.write(variable, self.map[value]);
            }
            if self.s.function().is_too_large() {
                return Err(too_many_instructions(inst.source));
            }
        }
        self.s.flags = Flags::empty();
        match (block.jump, block.next) {
            (Some(jump), _) => self.leave(old, id, jump),
            (None, Marker::Open(construct)) => self.open(old, pass, construct),
            (None, Marker::Close(construct))
                if old.constructs[construct].kind == ConstructKind::Loop =>
            {
                self.leave(old, id, Jump::Continue(construct));
            }
            (None, Marker::Else(construct) | Marker::Close(construct)) => {
                self.leave(old, id, Jump::Break(construct))
            }
            (None, Marker::End) => {}
        }
        Ok(())
    }

    /// Whether a lane would have come to this block, if any of the ifs around it are flattened.
    #[cold]
    fn flattened_path(&mut self, old: &Function, block: BlockId) -> Option<Value> {
        let mut path = None;
        for id in ancestors(old, old.blocks[block].parent) {
            if let ConstructKind::If { first_else, .. } = old.constructs[id].kind
                && let Some(mut taken) = self.progress[id].selector
            {
                if block >= first_else {
                    taken = self.s.alu(Op::Inot, &[taken]);
                }
                path = Some(path.map_or(taken, |inner| self.s.alu(Op::Iand, &[taken, inner])));
            }
        }
        path
    }

    /// Copies a kill, whose operand is in `args`, for the lanes of a flattened arm alone.
    fn kill_on_path(&mut self, op: Op, path: Value) -> Value {
        let condition = match self.args[..] {
            [own] => self.s.alu(Op::Iand, &[path, own]),
            _ => path,
        };
        let conditional = match op {
            Op::Demote | Op::DemoteIf => Op::DemoteIf,
            _ => Op::TerminateIf,
        };
        self.s
            .inst(conditional, Type::VOID, &[condition], Attrs::None)
    }

    fn copy_phi(&mut self, old: &Function, phi: Value, selector: Option<Value>) -> Value {
        if let Some(only) = self.live.only_choice(phi) {
            return self.new_value(old, only);
        }
        if let Some(condition) = selector {
            let mut choices = [0, 1].map(|arm| self.new_value(old, old.args(phi)[arm]));
            if old[phi].ty == Type::BOOL {
                // `a || b` takes the opposite of the condition from the arm in which that is known.
                let opposite = self.s.alu(Op::Inot, &[condition]);
                for (choice, holds) in choices
                    .iter_mut()
                    .zip([0, 1])
                    .filter(|(choice, _)| **choice == opposite)
                {
                    *choice = self.s.constant(1, holds);
                }
            }
            let [a, b] = choices;
            let count = old[phi].ty.components;
            let conditions = self.s.vector_of(count, |_, _| condition);
            return self.s.alu(Op::Bcsel, &[conditions, a, b]);
        }
        let first_new = self.s.function().insts.next_id();
        let new = self.s.read(self.phis[phi].expect("an edge has written it"));
        let entry = self.map[old.args(phi)[0]];
        let is_header = matches!(
            old.blocks[BlockId(self.live.block(phi).0 - 1)].next,
            Marker::Open(_)
        );
        if is_header && new == first_new && entry != UNMAPPED && self.s.varies(entry) {
            self.s.note_varying(new);
        }
        new
    }

    /// Gives the phis of `to` their values for the edge from `from`.
    fn write_phis(&mut self, old: &Function, from: BlockId, to: BlockId) {
        for &phi in old.phis(to) {
            if self.live.is_live(phi) && self.live.only_choice(phi).is_none() {
                let value = self.new_value(old, old.args(phi)[self.cfg.phi_slot(from)]);
                let variable = *self.phis[phi].get_or_insert_with(|| self.s.declare(old[phi].ty));
                self.s.write(variable, value);
            }
        }
    }

    fn leave(&mut self, old: &Function, from: BlockId, jump: Jump) {
        let (to, leaves) = match jump {
            Jump::Break(id) => {
                self.progress[id].arrived = true;
                if self.progress[id].selector.is_some() {
                    return;
                }
                (old.constructs[id].after, self.progress[id].break_from)
            }
            Jump::Continue(id) => {
                self.progress[id].repeated = true;
                (old.constructs[id].first, self.progress[id].continue_from)
            }
        };
        self.write_phis(old, from, to);
        if let Some(target) = leaves {
            let new = self.s.function();
            let is_last = new.blocks[self.s.current_block()].parent == leaves;
            if !is_last || new.constructs[target].kind == ConstructKind::Loop {
                self.s.jump(Jump::Break(target));
            }
        }
    }

    /// Tasks run in the order given.
    fn schedule<const N: usize>(&mut self, tasks: [Task; N]) {
        self.tasks.extend(tasks.into_iter().rev());
    }

    fn open(&mut self, old: &Function, pass: &mut impl Pass, id: ConstructId) {
        self.progress[id] = Progress::default();
        let construct = &old.constructs[id];
        self.tasks.push(Task::After(id));
        if !self.live.is_needed(id) {
            self.progress[id].arrived = true;
            return;
        }
        if let ConstructKind::If {
            condition,
            first_else,
        } = construct.kind
        {
            let arms = [construct.first, first_else];
            let mut condition = self.new_value(old, condition);
            if let Some(outer) = self.outer_condition.take() {
                condition = self.s.alu(Op::Iand, &[outer, condition]);
            }
            let constant = self
                .s
                .as_constant(condition)
                .filter(|_| self.mode != Mode::Tidying);
            let counted = self
                .unrollings
                .last()
                .and_then(|innermost| innermost.known_condition(id));
            return match counted.or(constant.map(|bit| bit != 0)) {
                Some(holds) => self.tasks.push(Task::Block(arms[usize::from(!holds)])),
                // A scalar branch costs less than a scalar `and` of two comparisons.
                None if pass.joins_inner_if(id) && self.s.varies(condition) => {
                    self.outer_condition = Some(condition);
                    self.progress[id].arrived = true;
                    self.tasks.push(Task::Block(construct.first));
                }
                None if pass.flattens(id) => {
                    self.progress[id].selector = Some(condition);
                    self.schedule(arms.map(Task::Block));
                }
                None => self.open_if(old, id, condition, arms),
            };
        }
        self.tasks.push(Task::CloseTo(self.s.depth()));
        self.write_phis(old, BlockId(construct.first.0 - 1), construct.first);
        if !self.shapes[id].repeats {
            self.progress[id].break_from =
                self.shapes[id].needs_scope.then(|| self.s.begin_scope());
            self.tasks.push(Task::Block(construct.first));
        } else if let Some(unrolling) = pass.unrolling(
            &self.s,
            &Old {
                function: old,
                live: &self.live,
                map: &self.map,
            },
            id,
        ) {
            for &value in unrolling.escaping.iter().flatten() {
                self.escaped
                    .entry(value)
                    .or_insert_with(|| self.s.declare(old[value].ty));
            }
            self.progress[id].break_from =
                unrolling.escaping.is_some().then(|| self.s.begin_scope());
            self.progress[id].repeated = true;
            self.unrollings.push(Unrolled {
                plan: unrolling,
                begun: 0,
            });
            self.tasks.push(Task::Trip(id));
        } else {
            self.progress[id].break_from = Some(self.s.begin_loop());
            self.s.hint(construct.hint);
            self.open_body(old, id);
        }
    }

    fn open_body(&mut self, old: &Function, id: ConstructId) {
        self.schedule([
            Task::Block(old.constructs[id].first),
            Task::CloseTo(self.s.depth()),
        ]);
        self.progress[id].continue_from = self.shapes[id].needs_scope.then(|| self.s.begin_scope());
    }

    fn next_trip(&mut self, old: &Function, id: ConstructId) {
        if !std::mem::take(&mut self.progress[id].repeated) {
            for value in self
                .unrollings
                .pop()
                .and_then(|done| done.plan.escaping)
                .into_iter()
                .flatten()
            {
                self.map[value] = UNMAPPED;
            }
            return;
        }
        self.unrollings
            .last_mut()
            .expect("a loop is being unrolled")
            .begun += 1;
        self.tasks.push(Task::Trip(id));
        self.open_body(old, id);
    }

    /// An arm that leaves goes first, and otherwise one that does something.
    fn open_if(
        &mut self,
        old: &Function,
        id: ConstructId,
        mut condition: Value,
        mut arms: [BlockId; 2],
    ) {
        let Shape {
            reaches,
            takes_rest,
            ..
        } = self.shapes[id];
        let is_empty = |arm: BlockId| {
            !matches!(old.blocks[arm].next, Marker::Open(_))
                && self.live.live_in(old, arm).next().is_none()
        };
        if reaches == [true, false]
            || reaches == [true; 2] && is_empty(arms[0]) && !is_empty(arms[1])
        {
            condition = self.s.alu(Op::Inot, &[condition]);
            arms.reverse();
        }
        let depth = self.s.depth();
        self.s.begin_if(condition);
        let [first, second] = arms.map(Task::Block);
        if reaches[0] == reaches[1] {
            self.schedule([first, Task::Else(depth + 1), second, Task::CloseTo(depth)]);
        } else if takes_rest {
            self.schedule([first, Task::Else(depth + 1), second]);
        } else {
            self.schedule([first, Task::Else(depth + 1), Task::CloseTo(depth), second]);
        }
    }
}

pub fn too_many_instructions(source: u32) -> Diagnostic {
    Diagnostic::at(
        source as usize,
        format!(
            "the shader grows past the limit of {MAX_INSTRUCTIONS} instructions or {MAX_OPERANDS} operands"
        ),
    )
}
