//! The plans of `merge-accesses`, `pack-halves` and `uniform-atomics`, and how a sweep follows
//! them.

use super::legalize::memory::{self, MemoryOp};
use super::merge_accesses::{Merging, Runs};
use super::pack_halves::Packing;
use super::uniform_atomics::UniformAtomics;
use crate::optimize::inline_calls;
use crate::replay::{Pass, Plain, Replay};
use crate::{Context, Known, Options};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// Each names instructions of the function as it is before the sweep.
#[derive(Default)]
pub struct Plans {
    pub merging: Merging,
    pub packing: Packing,
    pub atomics: UniformAtomics,
}

impl Context {
    /// Inlines calls and computes liveness, unless the pass before has.
    pub(super) fn start_planning(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        let plans = &mut self.lowering.plans;
        if self.known != Known::Plans(options.config) {
            shader.info.wave_size = Some(options.config.wave_size);
            inline_calls(shader)?;
            self.replay.live.compute(&shader.main);
            plans.merging.clear();
            plans.packing.clear();
            plans.atomics.clear();
            self.known = Known::Plans(options.config);
        }
        Ok(())
    }

    /// A copy of the shader with what the passes so far have planned, if a plan is waiting.
    ///
    /// A compile never needs this. It is none, too, if the copy would pass a limit.
    pub fn with_plans_carried_out(&self, shader: &Shader) -> Option<Shader> {
        let Known::Plans(config) = self.known else {
            return None;
        };
        let plans = &self.lowering.plans;
        if plans.merging.is_empty() && plans.packing.is_empty() && plans.atomics.is_empty() {
            return None;
        }
        let mut copy = shader.clone();
        let mut replay = Replay::default();
        let mut runs = Runs::default();
        replay.live.compute(&copy.main);
        replay
            .run(&mut copy, &mut Follower::new(config, plans, &mut runs))
            .ok()?;
        replay.tidy(&mut copy).ok()?;
        replay.remove_dead(&mut copy.main);
        Some(copy)
    }
}

/// Follows the plans during one sweep. As a [`Pass`] of its own, it changes nothing else.
pub struct Follower<'a> {
    config: Config,
    plans: &'a Plans,
    runs: &'a mut Runs,
}

impl<'a> Follower<'a> {
    pub fn new(config: Config, plans: &'a Plans, runs: &'a mut Runs) -> Self {
        runs.restart(&plans.merging);
        Self {
            config,
            plans,
            runs,
        }
    }

    /// The new form of a 16-bit op, if it is to be packed.
    #[inline]
    pub fn half(&self, s: &mut Simplifier, old: Value, op: Op, args: &[Value]) -> Option<Value> {
        self.plans.packing.rewrite(s, old, op, args)
    }

    /// The new form of an access to memory, if it is to be merged or combined.
    pub fn access(&mut self, s: &mut Simplifier, old: Value, new: MemoryOp) -> Option<Value> {
        let config = self.config;
        if new.op.is_atomic()
            && let Some(combining) = self.plans.atomics.find(old)
        {
            let by_one_lane = |s: &mut Simplifier, args: &[Value]| {
                memory::access(s, config, MemoryOp { args, ..new })
            };
            return Some(combining.emit(s, new.args, by_one_lane));
        }
        self.runs.access(s, config, &self.plans.merging, old, new)
    }
}

impl Pass for Follower<'_> {
    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        let planned = match attrs {
            Attrs::Memory(memory) => self.access(
                s,
                value,
                MemoryOp {
                    op,
                    ty,
                    args,
                    memory,
                },
            ),
            _ => self.half(s, value, op, args),
        };
        planned.map_or_else(|| Plain.rewrite(s, old, value, args), Ok)
    }
}
