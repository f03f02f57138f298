//! What the hardware stages share that run two shaders in one wave, one after the other.
//!
//! `join` has put each into an if of its own, with marks that lowering replaces:
//!
//! ```text
//! if @runs_shader {                      if the lane has a vertex {
//!     @begin_shader                          fetch its attributes
//!     the first shader                       ...
//!     @end_shader                            store its outputs to LDS
//! }                                      }
//!                                        barrier
//! if @runs_shader {                      if the lane has an invocation {
//!     @begin_shader
//!     the second shader                      ... load its inputs from LDS ...
//!     @end_shader
//! }                                      }
//! ```

mod first;
mod held;
mod records;

pub use first::{FirstShader, Reading};
pub use held::{Held, part_of};
pub use records::{Chunks, Indexed, Record, Space, Spot, Table};

use super::vertex::end_if;
use crate::analysis::Liveness;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

/// The LDS that a group takes unless one patch or primitive needs more. It leaves room for a second
/// group in a compute unit.
pub const LDS_BUDGET: u32 = MAX_SHARED_SIZE / 2;

/// Which of the two shaders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    First,
    Second,
}

/// Where the two shaders lie in a merged function.
pub struct Halves<'a> {
    pub function: &'a Function,
    live: &'a Liveness,
    blocks: [Range<u32>; 2],
}

impl<'a> Halves<'a> {
    pub fn find(shader: &'a Shader, live: &'a Liveness) -> Result<Self, Diagnostic> {
        let info = &shader.info;
        let refusal = |cause: String| Diagnostic::at(info.source as usize, cause);
        if info.merged_with.is_none() {
            return Err(refusal(format!(
                "a {} shader shares its waves with the shader before it, and so is compiled only in a pipeline",
                info.shader_stage
            )));
        }
        let function = &shader.main;
        let blocks = find_arms(function, live).ok_or_else(|| {
            refusal(
                "a merged shader is two ifs on `runs_shader`, each from a `begin_shader` to an `end_shader`"
                    .into(),
            )
        })?;
        Ok(Self {
            function,
            live,
            blocks,
        })
    }

    /// The if around a shader.
    pub fn construct(&self, half: Half) -> Option<ConstructId> {
        self.function.blocks[BlockId(self.blocks[half as usize].start)].parent
    }

    /// The live instructions of a shader, each with its block.
    pub fn instructions(&self, half: Half) -> impl Iterator<Item = (BlockId, Value)> + use<'a> {
        let Self { function, live, .. } = *self;
        let blocks = self.blocks[half as usize].clone().map(BlockId);
        blocks.flat_map(move |block| {
            live.live_in(function, block)
                .map(move |value| (block, value))
        })
    }

    /// Takes account of all that a shader stores by `store_output`.
    pub fn outputs(&self, half: Half) -> Held {
        let mut held = Held::default();
        for (_, value) in self.instructions(half) {
            let inst = &self.function[value];
            if let (Op::StoreOutput, Attrs::Io(io)) = (inst.op, inst.attrs) {
                held.note_store(self.function, io, self.function.args(value)[0]);
            }
        }
        held
    }
}

/// None unless the marks stand where they must, and nothing stands outside them.
fn find_arms(function: &Function, live: &Liveness) -> Option<[Range<u32>; 2]> {
    let op_of = |value: Value| function[value].op;
    let insts = |block: u32| live.live_in(function, BlockId(block));
    let mut marks = 0;
    let mut ifs = function.constructs.iter().filter(|it| it.parent.is_none());
    let mut next_arm = || {
        let construct = ifs.next()?;
        let ConstructKind::If {
            condition,
            first_else,
        } = construct.kind
        else {
            return None;
        };
        let arm = construct.first.0..first_else.0;
        // A shader may end in an endless loop.
        let ends = function.blocks[BlockId(arm.end - 1)].reachable;
        marks += 2 + usize::from(ends);
        let is_marked = op_of(condition) == Op::RunsShader
            && insts(arm.start - 1).eq([condition])
            && insts(arm.start).next().map(op_of) == Some(Op::BeginShader)
            && (!ends || insts(arm.end - 1).last().map(op_of) == Some(Op::EndShader))
            && arm.end + 1 == construct.after.0
            && insts(arm.end).next().is_none();
        is_marked.then_some(arm)
    };
    let arms = [next_arm()?, next_arm()?];
    let is_mark = |op: &Op| matches!(op, Op::RunsShader | Op::BeginShader | Op::EndShader);
    let is_all = ifs.next().is_none()
        && insts(arms[1].end + 1).next().is_none()
        && function.values().map(op_of).filter(is_mark).count() == marks;
    is_all.then_some(arms)
}

impl Half {
    /// The shader that a `runs_shader` leads into, when the sweep has been in `earlier`.
    pub fn after(earlier: Option<Self>) -> Self {
        match earlier {
            None => Self::First,
            Some(_) => Self::Second,
        }
    }

    /// Whether the hardware has given the lane an invocation of this shader.
    pub fn has_lane(self, s: &mut Simplifier, wave_info: Value) -> Value {
        let count_at = Attrs::Index(8 * self as u32);
        s.inst(
            Op::IsSubgroupInvocationLtAmd,
            Type::BOOL,
            &[wave_info],
            count_at,
        )
    }
}

/// Has the lanes of a wave, or the waves of a group, see each other's stores to LDS.
pub fn lds_barrier(s: &mut Simplifier, scope: Scope) {
    let barrier = Barrier {
        execution: scope,
        memory: scope,
        acquire: true,
        release: true,
        shared: true,
        ..Barrier::default()
    };
    s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier));
}

/// Makes code that runs only under a condition, which may be constant.
pub fn when(
    s: &mut Simplifier,
    condition: Value,
    body: impl FnOnce(&mut Simplifier) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    match s.as_constant(condition) {
        Some(0) => {}
        Some(_) => body(s)?,
        None => {
            s.begin_if(condition);
            body(s)?;
            end_if(s);
        }
    }
    Ok(())
}

/// The refusal of an op that belongs to the other of the two shaders.
pub fn in_wrong_half(s: &Simplifier, op: Op) -> Diagnostic {
    let cause = format!(
        "`{}` cannot stand in this half of a merged shader",
        op.name()
    );
    Diagnostic::at(s.source as usize, cause)
}
