//! Tells whether a sweep would change the control flow, and cleans up after one that has folded.

use super::shape::{self, Shape};
use super::{MOST_DROPPED_JUMPS, Mode, Plain, Replay};
use shc_nir::*;
use shc_support::Diagnostic;

impl Replay {
    /// Sweeps until no construct or phi is left with nothing to do, which is seldom even once.
    /// Gives the number of sweeps. [`Replay::live`] then holds.
    pub fn tidy(&mut self, shader: &mut Shader) -> Result<u32, Diagnostic> {
        self.set_mode(Mode::Tidying);
        let mut sweeps = 0;
        loop {
            self.live.compute(&shader.main);
            if self.is_tidy(&shader.main) {
                return Ok(sweeps);
            }
            self.run(shader, &mut Plain)?;
            sweeps += 1;
        }
    }

    /// Takes the dead instructions out of their blocks. [`Replay::live`] must hold, and still does.
    pub fn remove_dead(&self, function: &mut Function) {
        for block in function.blocks.iter_mut() {
            let insts = &mut function.order[block.insts];
            let mut kept = 0;
            for index in 0..insts.len() {
                insts[kept] = insts[index];
                kept += usize::from(self.live.is_live(insts[index]));
            }
            block.insts.len = kept as u32;
        }
    }

    /// Whether a sweep would leave the control flow and the phis of the function as they are, when
    /// it only tidies.
    fn is_tidy(&mut self, function: &Function) -> bool {
        shape::find_shapes(function, &self.live, 0, &mut self.shapes);
        let is_tidy =
            |(id, construct): (ConstructId, &Construct)| match (construct.kind, self.shapes[id]) {
                _ if !self.live.is_needed(id) => false,
                (
                    ConstructKind::If { first_else, .. },
                    Shape {
                        reaches: [false, true],
                        ..
                    },
                ) => {
                    first_else.0 + 1 == construct.after.0
                        && self.live.live_in(function, first_else).next().is_none()
                }
                (ConstructKind::If { .. }, shape) => shape.reaches != [true, false],
                (ConstructKind::Loop, shape) => shape.repeats,
                (ConstructKind::Scope, shape) => shape.needs_scope,
            };
        function.constructs.enumerated().all(is_tidy)
            && self.have_phis_a_choice(function)
            && !self.live.keeps_loop_for_dead_load(function)
    }

    /// Whether a sweep would find a scope to dissolve, or a phi without a choice.
    pub fn can_restructure(&mut self, function: &Function) -> bool {
        shape::find_shapes(function, &self.live, MOST_DROPPED_JUMPS, &mut self.shapes);
        let dissolves = |(id, construct): (ConstructId, &Construct)| match construct.kind {
            ConstructKind::If { condition, .. } => function.constant(condition).is_some(),
            ConstructKind::Loop => !self.shapes[id].repeats,
            ConstructKind::Scope => !self.shapes[id].needs_scope,
        };
        function.constructs.enumerated().any(dissolves) || !self.have_phis_a_choice(function)
    }

    fn have_phis_a_choice(&self, function: &Function) -> bool {
        let has_choice =
            |&phi: &Value| !self.live.is_live(phi) || self.live.only_choice(phi).is_none();
        function
            .blocks
            .ids()
            .all(|block| function.phis(block).iter().all(has_choice))
    }
}
