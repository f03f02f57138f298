//! Chooses the loops to unroll completely. A trip count comes from running the exit's condition on
//! constants.
//!
//! Requires: valid NIR, and its liveness.
//! Ensures:  a chosen loop has a known trip count, and its copies stay within the budget.

use crate::analysis::{Liveness, cost};
use crate::replay::{Old, Unrolling};
use arrayvec::ArrayVec;
use shc_nir::simplify::{Simplifier, fold};
use shc_nir::*;
use shc_support::IdVec;

/// The most trips, and the most instructions in all of them: for a loop that indexes a local array,
/// which can then stay in registers, if it asks to be unrolled and if it does not.
const FOR_ARRAYS_WHEN_ASKED: (u32, u32) = (1024, 50_000);
const FOR_ARRAYS: (u32, u32) = (64, 6_000);
/// The same for any other loop.
const WHEN_ASKED: (u32, u32) = (256, 8_000);
const OTHERWISE: (u32, u32) = (32, 640);
/// Each copy keeps a loop or an exit, so little is saved.
const WHEN_BRANCHING: (u32, u32) = (4, 200);
/// What one sweep may add to a function.
const MOST_GROWTH: usize = 400_000;
/// How deep a condition or a step is followed into its operands.
const MOST_DEPTH: u32 = 6;

#[derive(Clone, Copy, Default)]
struct Body {
    /// With the loops in it unrolled, as far as that can be foreseen.
    size: u32,
    indexes_array: bool,
    /// A loop inside it stays, beside which its own counting costs nothing.
    keeps_loop: bool,
}

#[derive(Default)]
pub struct Unroller {
    bodies: IdVec<ConstructId, Body>,
    /// The last block that uses each value. It is worked out only for a loop with several exits.
    last_uses: IdVec<Value, BlockId>,
    /// Some loop has a known trip count; or might have, given the range of its start.
    is_certain: bool,
    is_possible: bool,
}

/// An if directly in the body, one of whose arms ends by leaving the loop.
struct Exit {
    id: ConstructId,
    condition: Value,
    stays_if: bool,
}

/// The last sweep may have unrolled an inner loop, and left only constant indices.
fn has_variable_index(function: &Function, value: Value) -> bool {
    matches!(
        function[value].op,
        Op::LoadRegIndirect | Op::StoreRegIndirect
    ) && function
        .args(value)
        .last()
        .is_some_and(|&index| !function.is_floating(index))
}

impl Unroller {
    pub fn plan(&mut self, shader: &Shader, live: &Liveness) {
        let function = &shader.main;
        self.last_uses.clear();
        self.is_certain = false;
        self.is_possible = false;
        self.bodies
            .refill(function.constructs.len(), Body::default());
        if !function
            .constructs
            .iter()
            .any(|construct| construct.kind == ConstructKind::Loop)
        {
            return;
        }
        for (id, block) in function.blocks.enumerated() {
            let Some(parent) = block.parent else { continue };
            let body = &mut self.bodies[parent];
            for value in live.live_in(function, id) {
                body.size = body.size.saturating_add(cost(&function[value]));
                body.indexes_array |= has_variable_index(function, value);
            }
            if !matches!(block.next, Marker::Close(_)) {
                continue;
            }
            let construct = &function.constructs[parent];
            let most_trips = self.most_trips(function, live, parent);
            let count = |range| {
                Counter {
                    function,
                    live,
                    info: &shader.info,
                    id: parent,
                    range,
                }
                .count(most_trips)
            };
            let trips = count(&|_| None).map(|found| found.trips);
            let from_zero = |value: Value| {
                function
                    .phis(construct.first)
                    .iter()
                    .any(|&phi| function.args(phi)[0] == value)
            };
            self.is_certain |= trips.is_some() && live.is_needed(parent);
            self.is_possible =
                self.is_possible || count(&|value| from_zero(value).then_some([0; 2])).is_some();
            if let Some(outer) = construct.parent {
                let (inner, outer) = (self.bodies[parent], &mut self.bodies[outer]);
                let size = inner.size.saturating_mul(trips.unwrap_or(1).max(1));
                outer.size = outer.size.saturating_add(size).saturating_add(2);
                outer.indexes_array |= inner.indexes_array;
                outer.keeps_loop |=
                    inner.keeps_loop || construct.kind == ConstructKind::Loop && trips.is_none();
            }
        }
    }

    /// Whether some loop has a known trip count.
    pub fn will_unroll(&self) -> bool {
        self.is_certain
    }

    /// Whether some loop may turn out to have one, once the range of its start is known.
    pub fn might_unroll(&self) -> bool {
        self.is_possible
    }

    fn most_trips(&self, function: &Function, live: &Liveness, id: ConstructId) -> u32 {
        let body = self.bodies[id];
        let has_two_exits = || {
            live.jumps_to(id)
                .filter(|&from| function.blocks[from].jump == Some(Jump::Break(id)))
                .count()
                > 1
        };
        let (trips, size) = match function.constructs[id].hint {
            Hint::DontUnroll => return 0,
            Hint::Unroll if body.indexes_array => FOR_ARRAYS_WHEN_ASKED,
            Hint::None if body.indexes_array => FOR_ARRAYS,
            Hint::None if body.keeps_loop => return 1,
            _ if body.keeps_loop || has_two_exits() => WHEN_BRANCHING,
            Hint::Unroll => WHEN_ASKED,
            Hint::None => OTHERWISE,
        };
        trips.min(size / body.size.max(1)).max(1)
    }

    pub fn decide(&mut self, s: &Simplifier, old: &Old, id: ConstructId) -> Option<Unrolling> {
        let Old { function, live, .. } = *old;
        if s.function().insts.len() > (function.insts.len() + MOST_GROWTH).min(MAX_INSTRUCTIONS / 4)
        {
            return None;
        }
        let range = |value| {
            let new = old.mapped(value)?;
            Some(
                s.as_constant(new)
                    .map_or([0, s.facts(new).max], |constant| [constant; 2]),
            )
        };
        let counter = Counter {
            function,
            live,
            info: s.info(),
            id,
            range: &range,
        };
        let mut unrolling = counter.count(self.most_trips(function, live, id))?;
        let construct = &function.constructs[id];
        let blocks = || (construct.first.0..construct.after.0).map(BlockId);
        let leaves = |&block: &BlockId| match function.blocks[block].jump {
            Some(Jump::Break(target)) => target <= id,
            Some(Jump::Continue(target)) => target < id,
            None => false,
        };
        if unrolling.certain_trips < unrolling.trips || blocks().filter(leaves).count() > 1 {
            self.find_last_uses(function, live);
            let values = blocks().flat_map(|block| live.live_in(function, block));
            unrolling.escaping = Some(
                values
                    .filter(|&value| self.last_uses[value] >= construct.after)
                    .collect(),
            );
        }
        Some(unrolling)
    }

    fn find_last_uses(&mut self, function: &Function, live: &Liveness) {
        if !self.last_uses.is_empty() {
            return;
        }
        self.last_uses.refill(function.insts.len(), BlockId(0));
        for (id, block) in function.blocks.enumerated() {
            for value in live.live_in(function, id) {
                // A loop's phis read their operands at the end of its body.
                let at = match block.parent.map(|parent| &function.constructs[parent]) {
                    Some(around) if around.first == id && function[value].op == Op::Phi => {
                        BlockId(around.after.0 - 1)
                    }
                    _ => id,
                };
                for &arg in function.args(value).iter().chain(&live.only_choice(value)) {
                    self.last_uses[arg] = self.last_uses[arg].max(at);
                }
            }
            if let Marker::Open(inner) = block.next
                && let ConstructKind::If { condition, .. } = function.constructs[inner].kind
            {
                self.last_uses[condition] = self.last_uses[condition].max(id);
            }
        }
    }
}

/// The header phis that a condition depends on, with their values on one trip.
type State = ArrayVec<(Value, u64), 4>;

struct Counter<'a> {
    function: &'a Function,
    live: &'a Liveness,
    info: &'a Info,
    id: ConstructId,
    /// The least and the most that a value from before the loop can be.
    range: &'a dyn Fn(Value) -> Option<[u64; 2]>,
}

impl Counter<'_> {
    fn count(&self, most_trips: u32) -> Option<Unrolling> {
        if self.function.constructs[self.id].kind != ConstructKind::Loop || most_trips == 0 {
            return None;
        }
        self.exits().find_map(|exit| {
            let mut phis = State::new();
            self.collect_phis(exit.condition, &mut phis, 0)?;
            let start = |end: usize| -> Option<State> {
                phis.iter()
                    .map(|&(phi, _)| {
                        Some((phi, self.start_range(self.function.args(phi)[0])?[end]))
                    })
                    .collect()
            };
            let (lowest, highest) = (start(0)?, start(1)?);
            if lowest != highest && !self.counts_up(&exit, &highest, most_trips) {
                return None;
            }
            let trips = self.run(&exit, lowest.clone(), most_trips)?;
            let certain_trips = if lowest == highest {
                trips
            } else {
                self.run(&exit, highest, trips)?
            };
            (trips - certain_trips <= 1).then_some(Unrolling {
                exit: exit.id,
                stays_if: exit.stays_if,
                trips,
                certain_trips,
                escaping: None,
            })
        })
    }

    /// The exits that every trip reaches.
    fn exits(&self) -> impl Iterator<Item = Exit> {
        let (function, id) = (self.function, self.id);
        let is_continue =
            |block: &BlockId| function.blocks[*block].jump == Some(Jump::Continue(id));
        let first_continue = self
            .live
            .jumps_to(id)
            .filter(is_continue)
            .last()
            .unwrap_or(BlockId(u32::MAX));
        let opened_after = move |block: BlockId| match function.blocks[block].next {
            Marker::Open(inner) if block < first_continue => Some(inner),
            _ => None,
        };
        let first = opened_after(function.constructs[id].first);
        std::iter::successors(first, move |&inner| {
            opened_after(function.constructs[inner].after)
        })
        .filter_map(move |inner| {
            let Construct {
                kind:
                    ConstructKind::If {
                        condition,
                        first_else,
                    },
                after,
                ..
            } = function.constructs[inner]
            else {
                return None;
            };
            let leaves =
                |next: BlockId| function.blocks[BlockId(next.0 - 1)].jump == Some(Jump::Break(id));
            (leaves(first_else) != leaves(after) && after <= first_continue).then(|| Exit {
                id: inner,
                condition,
                stays_if: leaves(after),
            })
        })
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Some(only) = self.live.only_choice(value) {
            value = only;
        }
        value
    }

    fn start_range(&self, value: Value) -> Option<[u64; 2]> {
        let value = self.resolve(value);
        self.function
            .constant(value)
            .map(|constant| [constant; 2])
            .or_else(|| (self.range)(value))
    }

    /// The value of something from before the loop, if it is a constant.
    fn invariant(&self, value: Value) -> Option<u64> {
        self.start_range(value)
            .filter(|[least, most]| least == most)
            .map(|[only, _]| only)
    }

    fn is_inside(&self, value: Value) -> bool {
        self.function.constructs[self.id].contains(self.live.block(value))
    }

    /// Fails if the value depends on anything but constants and header phis, through scalar ALU
    /// ops.
    fn collect_phis(&self, value: Value, phis: &mut State, depth: u32) -> Option<()> {
        let value = self.resolve(value);
        let (inst, args) = (&self.function[value], self.function.args(value));
        if !self.is_inside(value) {
            return self.invariant(value).map(drop);
        }
        if inst.ty.components != 1 || depth > MOST_DEPTH {
            return None;
        }
        if inst.op.is_alu() {
            return args
                .iter()
                .try_for_each(|&arg| self.collect_phis(arg, phis, depth + 1));
        }
        let is_header_phi =
            inst.op == Op::Phi && self.live.block(value) == self.function.constructs[self.id].first;
        if !is_header_phi || args[1..].iter().any(|&next| next != args[1]) {
            return None;
        }
        if !phis.contains(&(value, 0)) {
            phis.try_push((value, 0)).ok()?;
            self.collect_phis(args[1], phis, 0)?;
        }
        Some(())
    }

    fn evaluate(&self, value: Value, state: &State) -> Option<u64> {
        let value = self.resolve(value);
        if !self.is_inside(value) {
            return self.invariant(value);
        }
        if let Some(&(_, current)) = state.iter().find(|&&(phi, _)| phi == value) {
            return Some(current);
        }
        let operand = |&arg: &Value| Some((self.evaluate(arg, state)?, self.function[arg].ty.bits));
        let operands: ArrayVec<_, 4> = self
            .function
            .args(value)
            .iter()
            .map(operand)
            .collect::<Option<_>>()?;
        fold(
            self.function[value].op,
            self.function[value].ty.bits,
            &operands,
            self.info,
        )
    }

    /// How often the loop stays at this exit.
    fn run(&self, exit: &Exit, mut state: State, most_trips: u32) -> Option<u32> {
        for trips in 0..=most_trips {
            if (self.evaluate(exit.condition, &state)? != 0) != exit.stays_if {
                return Some(trips);
            }
            let step = |&(phi, _): &(Value, u64)| {
                Some((phi, self.evaluate(self.function.args(phi)[1], &state)?))
            };
            state = state.iter().map(step).collect::<Option<_>>()?;
        }
        None
    }

    /// Whether the loop is `while i < limit { i += step }` far from overflow, so that a higher
    /// start never takes more trips.
    fn counts_up(&self, exit: &Exit, highest: &State, most_trips: u32) -> bool {
        let (function, condition) = (self.function, self.resolve(exit.condition));
        let (&[(phi, start)], &[counter, limit]) = (&highest[..], function.args(condition)) else {
            return false;
        };
        let next = function.args(phi)[1];
        let (Op::Iadd, &[previous, step]) = (function[next].op, function.args(next)) else {
            return false;
        };
        let last = function
            .constant(step)
            .map(|step| u128::from(start) + u128::from(step) * u128::from(most_trips + 1));
        matches!(
            (function[condition].op, exit.stays_if),
            (Op::Ult | Op::Ilt, true) | (Op::Uge | Op::Ige, false)
        ) && (counter == phi || counter == next)
            && previous == phi
            && !self.is_inside(self.resolve(limit))
            && last.is_some_and(|last| last < u128::from(function[phi].ty.mask() / 2))
    }
}
