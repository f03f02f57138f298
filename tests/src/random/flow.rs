//! Ifs, loops, scopes and jumps, and the phis that carry the variables through them.

use super::{Features, Generator};
use shc_abi::ShaderStage;
use shc_nir::*;

/// The state in which a path leaves for a join.
struct Edge {
    variables: Vec<Value>,
    pool: Vec<Value>,
    /// The divergent ifs around it.
    divergence: u32,
}

/// An open loop or scope.
struct Target {
    construct: ConstructId,
    /// A loop may be continued only once its trips have been counted and checked.
    may_continue: bool,
    breaks: Vec<Edge>,
    continues: Vec<Edge>,
}

/// What a counted loop holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoopKind {
    /// Any statements.
    Free,
    /// A barrier, so that no lane may leave early.
    Converged,
    /// Little but jumps on the counters, and further such loops.
    Nest,
    /// Statements that count on whole quads, so that no lane may leave without its quad.
    OfQuads,
}

/// Writes the code that ends a function.
type Finish = fn(&mut Generator);

#[derive(Default)]
pub(super) struct Nest {
    targets: Vec<Target>,
    pub loops: u32,
    /// Those of the open loops of [`LoopKind::Nest`], innermost last.
    pub counters: Vec<Value>,
    ifs: u32,
    divergence: u32,
    /// The scope that a return leaves, and the code that runs before it does.
    returns: Option<(ConstructId, Finish)>,
    /// Those on which the lanes of each quad are sure to agree.
    pub conditions_of_quads: Vec<Value>,
    /// The open ifs on any other condition.
    ifs_within_quads: u32,
    /// The open loops of [`LoopKind::OfQuads`].
    pub loops_of_quads: u32,
    /// Whether a quad may have lost some of its lanes: to a terminate, or in the caller.
    pub has_broken_quads: bool,
}

impl Nest {
    pub fn can_jump(&self) -> bool {
        !self.targets.is_empty() || self.returns.is_some()
    }

    /// Whether the whole workgroup gets here together.
    pub fn is_converged(&self) -> bool {
        self.ifs == 0 && !self.can_jump()
    }

    /// Whether each quad gets here whole, or not at all.
    pub fn keeps_quads(&self) -> bool {
        self.ifs_within_quads == 0 && !self.can_jump() && !self.has_broken_quads
    }
}

impl Generator<'_> {
    pub(super) fn assign(&mut self) {
        let index = self.rng.usize(1..self.variables.len());
        let (old, uniform) = (self.variables[index].value, self.variables[index].uniform);
        let ty = self.b.ty(old);
        let new = self.vector(ty.components, |g| g.pick(ty.bits, uniform));
        let combine = if ty.bits == 1 {
            self.one_of(&[Op::Ixor, Op::Iand, Op::Ior])
        } else {
            self.one_of(&[Op::Iadd, Op::Ixor])
        };
        self.variables[index].value = if self.chance(55) {
            self.b.alu(combine, &[old, new])
        } else {
            new
        };
        if self.chance(40) {
            self.keep(old);
        }
    }

    /// Rotates the variables of one type, which makes cycles among the phis of a loop.
    pub(super) fn exchange_variables(&mut self) {
        let chosen = self.variables[self.rng.usize(1..self.variables.len())];
        let alike = |&index: &usize| {
            let other = self.variables[index];
            self.b.ty(other.value) == self.b.ty(chosen.value) && other.uniform == chosen.uniform
        };
        let indices: Vec<_> = (1..self.variables.len()).filter(alike).collect();
        let count = self.rng.usize(1..=indices.len()).max(2).min(indices.len());
        for pair in indices[..count].windows(2) {
            self.variables.swap(pair[0], pair[1]);
        }
    }

    fn edge(&self) -> Edge {
        let variables = self
            .variables
            .iter()
            .map(|variable| variable.value)
            .collect();
        Edge {
            variables,
            pool: self.pool.clone(),
            divergence: self.nest.divergence,
        }
    }

    fn resume(&mut self, edge: &Edge) {
        self.variables
            .iter_mut()
            .zip(&edge.variables)
            .for_each(|(variable, &value)| variable.value = value);
        self.pool.clone_from(&edge.pool);
    }

    fn next_value(&self) -> Value {
        self.b.function.insts.next_id()
    }

    /// Up to `most` statements. Afterwards nothing that they computed is still unobserved.
    pub(super) fn statements(&mut self, most: u32) {
        let first = self.next_value();
        for _ in 0..self.rng.u32(..=most) {
            if self.budget > 0 && self.b.is_reachable() {
                self.statement();
            }
        }
        if self.b.is_reachable() {
            self.observe_unused(first);
        }
    }

    /// Continues after a construct that `edges` leave. What is in the pool on all of them dominates
    /// the join.
    fn join(&mut self, before: &Edge, edges: &[Edge]) {
        let Some(first) = edges.first() else { return };
        let closes = self.chance(40);
        let is_divergent = edges.iter().any(|edge| edge.divergence > before.divergence);
        for index in 0..self.variables.len() {
            let operands: Vec<_> = edges.iter().map(|edge| edge.variables[index]).collect();
            let mut value = operands[0];
            if operands.iter().any(|&other| other != value)
                || closes && value != before.variables[index]
            {
                value = self.b.phi(self.b.ty(value), &operands);
                self.notes(value).uniform &= !is_divergent;
            }
            self.variables[index].value = value;
        }
        self.pool.clone_from(&before.pool);
        let survives = |value: &Value| {
            !before.pool.contains(value) && edges.iter().all(|edge| edge.pool.contains(value))
        };
        for mut value in first.pool.iter().copied().filter(survives) {
            if closes {
                value = self.b.phi(self.b.ty(value), &vec![value; edges.len()]);
            }
            self.notes(value).used = self.chance(40);
            self.pool.push(value);
        }
    }

    pub(super) fn condition(&mut self) -> Value {
        if self.stage == ShaderStage::Fragment && self.chance(40) {
            return self.condition_of_quads();
        }
        if !self.nest.counters.is_empty() && self.chance(50) {
            return self.condition_on_counters();
        }
        let uniform = self.chance(35);
        if self.chance(50) {
            self.pick(1, uniform)
        } else {
            self.comparison(uniform)
        }
    }

    /// `arm` is told whether it writes the then arm. Gives the number of arms that reach the join.
    pub(super) fn if_else(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool),
    ) -> usize {
        let before = self.edge();
        let divergence = u32::from(!self.notes(condition).uniform);
        let within_quads = u32::from(!self.nest.conditions_of_quads.contains(&condition));
        let mut edges = Vec::new();
        self.b.begin_if(condition);
        self.nest.ifs += 1;
        self.nest.ifs_within_quads += within_quads;
        self.nest.divergence += divergence;
        for is_then in [true, false] {
            self.resume(&before);
            arm(self, is_then);
            edges.extend(self.b.is_reachable().then(|| self.edge()));
            if is_then {
                self.b.begin_else()
            } else {
                self.b.end()
            }
        }
        self.nest.ifs -= 1;
        self.nest.ifs_within_quads -= within_quads;
        self.nest.divergence -= divergence;
        self.join(&before, &edges);
        edges.len()
    }

    pub(super) fn branch(&mut self) {
        let condition = self.condition();
        let bits = self.any_type().bits;
        let mut results = Vec::new();
        let has_else = self.chance(60);
        let arms = self.if_else(condition, |g, is_then| {
            g.statements(if is_then || has_else { 5 } else { 0 });
            if g.b.is_reachable() && g.nest.can_jump() && g.chance(15) {
                g.jump();
            } else if g.b.is_reachable() && (is_then || has_else) {
                let uniform = g.chance(40);
                results.push(g.pick(bits, uniform));
            }
        });
        match results[..] {
            [_, _] => {
                let phi = self.b.phi(Type::scalar(bits), &results);
                self.notes(phi).uniform &= self.notes(condition).uniform;
                self.keep(phi);
            }
            // Defined only in the lanes that took the then arm, and used only there.
            [defined] if arms == 2 => {
                let undefined = self.b.undef(bits);
                let phi = self.b.phi(Type::scalar(bits), &[defined, undefined]);
                let otherwise = self.pick(bits, false);
                let selected = self.b.alu(Op::Bcsel, &[condition, phi, otherwise]);
                self.keep(selected);
            }
            _ => {}
        }
    }

    pub(super) fn conditional_jump(&mut self) {
        let mut condition = self.condition();
        if self.chance(50) {
            let rarer = self.comparison(
                self.notes
                    .get(condition.0 as usize)
                    .is_some_and(|notes| notes.uniform),
            );
            condition = self.b.alu(Op::Iand, &[condition, rarer]);
        }
        let in_then = self.chance(80);
        if !in_then {
            condition = self.b.alu(Op::Inot, &[condition]);
        }
        self.if_else(condition, |g, is_then| {
            g.statements(1);
            if is_then == in_then && g.b.is_reachable() {
                g.jump();
            }
        });
    }

    pub(super) fn jump(&mut self) {
        let open = self.nest.targets.len();
        if let Some((whole, finish)) = self.nest.returns
            && (open == 0 || self.chance(15))
        {
            finish(self);
            return self.b.jump(Jump::Break(whole));
        }
        let index = if self.has(Features::SCOPES) && self.chance(45) {
            self.rng.usize(..open)
        } else {
            open - 1
        };
        let is_continue = self.nest.targets[index].may_continue && self.chance(55);
        self.jump_to(index, is_continue);
    }

    fn jump_to(&mut self, index: usize, is_continue: bool) {
        let edge = self.edge();
        let target = &mut self.nest.targets[index];
        if is_continue {
            &mut target.continues
        } else {
            &mut target.breaks
        }
        .push(edge);
        self.b.jump(if is_continue {
            Jump::Continue(target.construct)
        } else {
            Jump::Break(target.construct)
        });
    }

    fn open_target(&mut self, construct: ConstructId) -> usize {
        self.nest.targets.push(Target {
            construct,
            may_continue: false,
            breaks: Vec::new(),
            continues: Vec::new(),
        });
        self.nest.targets.len() - 1
    }

    pub(super) fn scope(&mut self) {
        let before = self.edge();
        let construct = self.b.begin_scope();
        let index = self.open_target(construct);
        self.statements(3);
        if self.b.is_reachable() {
            self.conditional_jump();
        }
        self.statements(4);
        let mut edges = self.nest.targets.remove(index).breaks;
        edges.extend(self.b.is_reachable().then(|| self.edge()));
        self.b.end();
        self.join(&before, &edges);
    }

    /// The rest of the function, in a scope that returns leave. `finish` runs on every way out.
    pub(super) fn returning_body(&mut self, finish: Finish) {
        let whole = self.has(Features::RETURNS).then(|| self.b.begin_scope());
        self.nest.returns = whole.map(|whole| (whole, finish));
        self.body();
        if self.b.is_reachable() {
            self.observe_memory();
            finish(self);
        }
        self.nest.returns = None;
        if whole.is_some() {
            self.b.end();
        }
    }

    pub(super) fn repeat(&mut self) {
        let uniform = self.chance(45);
        let limit = if self.chance(85) {
            self.below(4, uniform)
        } else {
            self.b.constant(32, 5)
        };
        self.counted_loop(limit, LoopKind::Free);
    }

    /// A loop that every invocation of the workgroup runs alike, so that it may hold barriers.
    pub(super) fn converged_loop(&mut self) {
        let trips = self.rng.u64(1..4);
        let mut limit = self.b.constant(32, trips);
        if self.chance(60) {
            let groups = self.intrinsic(Op::LoadNumWorkgroups, Type::vector(32, 3), &[]);
            let columns = self.b.channel(groups, 0);
            limit = self.with(Op::Iadd, columns, 1);
        }
        self.counted_loop(limit, LoopKind::Converged);
    }

    pub(super) fn counted_loop(&mut self, limit: Value, kind: LoopKind) {
        let is_converged = matches!(kind, LoopKind::Converged | LoopKind::OfQuads);
        let before = self.edge();
        let zero = self.b.constant(32, 0);
        let construct = self.b.begin_loop();
        self.b.function.constructs[construct].hint = match kind {
            LoopKind::Nest => self.one_of(&[Hint::None, Hint::Unroll, Hint::Unroll]),
            _ => self.one_of(&[Hint::None, Hint::None, Hint::Unroll, Hint::DontUnroll]),
        };
        self.nest.loops += 1;
        let counter = self.b.phi(Type::B32, &[zero]);
        let mut phis = Vec::new();
        for index in 0..self.variables.len() {
            if index == 0 || self.chance(85) {
                let entry = self.variables[index].value;
                self.variables[index].value = self.b.phi(self.b.ty(entry), &[entry]);
                phis.push((index, self.variables[index].value));
            }
        }
        let next = self.with(Op::Iadd, counter, 1);
        self.pool.push(counter);

        let mut index = self.open_target(construct);
        let exits_first = is_converged || self.chance(50);
        if kind == LoopKind::Nest {
            self.nest.counters.push(counter);
        }
        match kind {
            _ if exits_first => {}
            LoopKind::Nest => self.jump_on_counters(),
            _ => self.statements(5),
        }
        if self.b.is_reachable() {
            let exits_in_then = self.chance(70);
            let compare = if exits_in_then {
                self.one_of(&[Op::Uge, Op::Ige, Op::Ieq])
            } else {
                self.one_of(&[Op::Ult, Op::Ilt, Op::Ine])
            };
            let condition = self.b.alu(compare, &[counter, limit]);
            self.if_else(condition, |g, is_then| {
                if is_then == exits_in_then {
                    g.jump_to(index, false);
                }
            });
        }
        self.nest.targets[index].may_continue = true;
        let hidden = is_converged.then(|| self.nest.targets.remove(index));
        if kind == LoopKind::Converged {
            self.exchange_across_barrier();
        }
        if kind == LoopKind::Nest {
            self.body_of_nest(counter);
            self.nest.counters.pop();
        } else {
            let after_exit = if exits_first { 7 } else { self.one_of(&[0, 5]) };
            self.statements(after_exit);
        }
        self.nest.targets.extend(hidden);
        index = self.nest.targets.len() - 1;
        if self.b.is_reachable() && !is_converged && self.chance(5) {
            self.jump_to(index, false);
        }

        let Target {
            breaks,
            mut continues,
            ..
        } = self.nest.targets.remove(index);
        continues.extend(self.b.is_reachable().then(|| self.edge()));
        self.b
            .set_args(counter, &[vec![zero], vec![next; continues.len()]].concat());
        for (index, phi) in phis {
            let operands: Vec<_> = [&before]
                .into_iter()
                .chain(&continues)
                .map(|edge| edge.variables[index])
                .collect();
            self.b.set_args(phi, &operands);
        }
        self.nest.loops -= 1;
        self.b.end();
        self.join(&before, &breaks);
    }
}
