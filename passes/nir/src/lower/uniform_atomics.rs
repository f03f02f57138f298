//! One atomic a wave where all lanes name the same address, which is also called wave aggregation.
//!
//! The lanes combine their operands first, one of them goes to memory, and each then works out what
//! it would have found, had they gone in order:
//!
//! ```text
//! %r = @atomic_add (%p, %x)          %below = exclusive_scan %x
//!                                    if elect { %old = @atomic_add (%p, sum of %x) }
//!                                    %r = iadd (read_first_invocation %old), %below
//! ```
//!
//! A helper lane of a fragment shader makes no atomic, so all this stands under a branch that
//! leaves the helpers out.
//!
//! The pass chooses the atomics. The sweep of `legalize` makes the code.
//!
//! Requires: valid NIR.
//! Ensures:  memory and each lane's result are those of some order of the lanes.

use super::legalize::subgroup;
use crate::analysis::{self, Divergence, Liveness};
use crate::{Context, Options};
use arrayvec::ArrayVec;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

/// How far a condition is followed, and how many constructs round an atomic are looked at.
const MOST_DEPTH: usize = 4;

impl Context {
    /// Plans which atomics one lane makes for its wave, if [`Options::optimize`] is set.
    pub fn uniform_atomics(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        if options.optimize {
            self.start_planning(shader, options)?;
            let atomics = &mut self.lowering.plans.atomics;
            atomics.plan(shader, &self.replay.live, options.config.wave_size);
        }
        Ok(())
    }
}

/// How the lanes' operands of one atomic are combined.
#[derive(Clone, Copy)]
pub struct Combining {
    op: Op,
    /// The index of the operand that is combined.
    data_at: usize,
    is_data_uniform: bool,
    is_result_used: bool,
}

#[derive(Default)]
pub struct UniformAtomics {
    chosen: HashMap<Value, Combining>,
    divergence: Divergence,
    cfg: Cfg,
}

/// Float atomics are left alone, since the order of their sums shows.
fn arithmetic(inst: &Inst) -> Option<Op> {
    let Attrs::Memory(Memory {
        atomic: Some(atomic),
        access,
        ..
    }) = inst.attrs
    else {
        return None;
    };
    Some(match atomic {
        _ if access.contains(Access::VOLATILE) => return None,
        AtomicOp::Iadd => Op::Iadd,
        AtomicOp::Imin => Op::Imin,
        AtomicOp::Umin => Op::Umin,
        AtomicOp::Imax => Op::Imax,
        AtomicOp::Umax => Op::Umax,
        AtomicOp::Iand => Op::Iand,
        AtomicOp::Ior => Op::Ior,
        AtomicOp::Ixor => Op::Ixor,
        _ => return None,
    })
}

fn ancestors(function: &Function, block: BlockId) -> impl Iterator<Item = &Construct> {
    let ids = analysis::ancestors(function, function.blocks[block].parent);
    ids.map(|id| &function.constructs[id])
}

/// A guess at whether the value tells lanes apart, or the condition picks one of them.
fn is_about_lanes(function: &Function, value: Value, depth: usize) -> bool {
    use Op::*;
    match function[value].op {
        Elect | MbcntAmd | LoadVectorArgAmd | LoadSubgroupInvocation => true,
        LoadLocalInvocationId | LoadLocalInvocationIndex | LoadGlobalInvocationId => true,
        Iand if function[value].ty != Type::BOOL => false,
        Ieq | Iand | Iadd | Mov if depth > 0 => function
            .args(value)
            .iter()
            .any(|&arg| is_about_lanes(function, arg, depth - 1)),
        _ => false,
    }
}

impl UniformAtomics {
    pub fn clear(&mut self) {
        self.chosen.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    fn plan(&mut self, shader: &Shader, live: &Liveness, wave_size: u32) {
        let function = &shader.main;
        self.clear();
        let candidates = || {
            function
                .values()
                .filter_map(|value| Some((value, arithmetic(&function[value])?)))
        };
        if shader.info.stage().lanes_in_use(wave_size) == 1 || candidates().next().is_none() {
            return;
        }
        self.cfg.compute(function);
        self.divergence.compute(function, &self.cfg);
        for (value, op) in candidates() {
            let args = function.args(value);
            let block = live.block(value);
            // Lanes may have left a loop with different values of something that is uniform inside
            // it.
            let is_uniform = |arg: Value| {
                let innermost_loop = ancestors(function, live.block(arg))
                    .find(|around| around.kind == ConstructKind::Loop);
                !self.divergence.is_divergent(arg)
                    && innermost_loop.is_none_or(|around| around.contains(block))
            };
            // The shader has probably done this itself, and a second time would only cost.
            let has_one_lane = ancestors(function, block).take(MOST_DEPTH).any(|around| {
                matches!(around.kind, ConstructKind::If { condition, first_else }
                    if block < first_else && is_about_lanes(function, condition, MOST_DEPTH))
            });
            let data_at = 1 + usize::from(function[value].op == Op::SsboAtomic);
            if !has_one_lane
                && args
                    .iter()
                    .enumerate()
                    .all(|(index, &arg)| index == data_at || is_uniform(arg))
            {
                let is_data_uniform = is_uniform(args[data_at]);
                // Having an effect counts as one use.
                let is_result_used = live.uses(value) > 1;
                self.chosen.insert(
                    value,
                    Combining {
                        op,
                        data_at,
                        is_data_uniform,
                        is_result_used,
                    },
                );
            }
        }
    }

    pub fn find(&self, atomic: Value) -> Option<Combining> {
        self.chosen.get(&atomic).copied()
    }
}

impl Combining {
    /// `atomic` makes the access from its operands.
    pub fn emit(
        self,
        s: &mut Simplifier,
        args: &[Value],
        atomic: impl FnOnce(&mut Simplifier, &[Value]) -> Value,
    ) -> Value {
        if !s.info().stage().has_helper_lanes() {
            return self.combine(s, args, atomic);
        }
        let result = s.declare(s.ty(args[self.data_at]));
        let is_helper = s.inst(Op::IsHelperInvocation, Type::BOOL, &[], Attrs::None);
        let is_live = s.alu(Op::Inot, &[is_helper]);
        s.begin_if(is_live);
        let old = self.combine(s, args, atomic);
        s.write(result, old);
        s.begin_else();
        s.end();
        s.read(result)
    }

    fn combine(
        self,
        s: &mut Simplifier,
        args: &[Value],
        atomic: impl FnOnce(&mut Simplifier, &[Value]) -> Value,
    ) -> Value {
        let Self {
            op,
            data_at,
            is_data_uniform,
            is_result_used,
        } = self;
        let data = args[data_at];
        let ty = s.ty(data);
        let across =
            |s: &mut Simplifier, op, args: &[Value], attrs| subgroup::lower(s, op, ty, args, attrs);
        let by_op = Attrs::Reduce {
            op,
            cluster_size: 0,
        };
        let is_first = s.inst(Op::Elect, Type::BOOL, &[], Attrs::None);
        // What all the lanes contribute, and what those below this one do, where that is not just
        // `data`.
        let (total, below) = match op {
            Op::Iadd | Op::Ixor if is_data_uniform => {
                let always = s.constant(1, 1);
                let active = subgroup::ballot(s, always);
                let counts = [
                    build!(s, (BitCount active)),
                    subgroup::lanes_below(s, active),
                ];
                let [total, below] = counts.map(|count| {
                    let times = if op == Op::Ixor {
                        build!(s, (Iand count 1))
                    } else {
                        count
                    };
                    build!(s, (Imul data (U2u {ty.bits} times)))
                });
                (total, Some(below))
            }
            // The other ops are idempotent: one lane's operand does what all of them would.
            _ if is_data_uniform => (data, None),
            _ if is_result_used => {
                let below = across(s, Op::ExclusiveScan, &[data], by_op);
                let last = subgroup::lower(s, Op::LastInvocation, Type::B32, &[], Attrs::None);
                let so_far = s.alu(op, &[below, data]);
                (
                    across(s, Op::ReadInvocation, &[so_far, last], Attrs::None),
                    Some(below),
                )
            }
            _ => (across(s, Op::Reduce, &[data], by_op), None),
        };

        let mut args: ArrayVec<Value, 3> = args.iter().copied().collect();
        args[data_at] = total;
        let found = s.declare(ty);
        s.begin_if(is_first);
        let old = atomic(s, &args);
        s.write(found, old);
        s.begin_else();
        s.end();
        let old = s.read(found);
        let old = across(s, Op::ReadFirstInvocation, &[old], Attrs::None);
        let later = s.alu(op, &[old, below.unwrap_or(data)]);
        if below.is_some() {
            later
        } else {
            build!(s, (Bcsel is_first old later))
        }
    }
}
