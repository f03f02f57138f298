//! Analyses of NIR. They change nothing, and their results hold until the function changes.

mod cost;
mod divergence;
mod liveness;

pub(crate) use cost::{cost, is_speculatable};
pub use divergence::Divergence;
pub(crate) use liveness::Liveness;

use shc_nir::{BlockId, Cfg, ConstructId, Function, Jump, Op, Value};

/// A `break` or a `continue`.
#[derive(Clone, Copy)]
pub(crate) struct JumpSite {
    /// The block that it ends.
    pub block: BlockId,
    /// The loop or scope that it names.
    pub target: ConstructId,
}

/// The jumps of a function, in program order.
pub(crate) fn jumps(function: &Function) -> impl Iterator<Item = JumpSite> {
    function.blocks.enumerated().filter_map(|(id, block)| {
        let (Jump::Break(target) | Jump::Continue(target)) = block.jump?;
        Some(JumpSite { block: id, target })
    })
}

/// A construct and those around it, from the inside out. Constructs are numbered as they open, so
/// the ids fall: of two constructs around one block, the lesser is the outer.
pub(crate) fn ancestors(
    function: &Function,
    innermost: Option<ConstructId>,
) -> impl Iterator<Item = ConstructId> {
    std::iter::successors(innermost, |&construct| {
        function.constructs[construct].parent
    })
}

/// Where an instruction of `block` reads its operand `index`. A phi does so at the end of the
/// predecessor that the operand comes from.
#[inline]
pub(crate) fn block_of_use(
    function: &Function,
    cfg: &Cfg,
    block: BlockId,
    user: Value,
    index: usize,
) -> BlockId {
    if function[user].op == Op::Phi {
        cfg.preds(block)[index]
    } else {
        block
    }
}

/// The block just before a construct, which is where an if reads its condition.
pub(crate) fn block_before(function: &Function, construct: ConstructId) -> BlockId {
    BlockId(function.constructs[construct].first.0 - 1)
}
