//! The last steps before instruction selection: closing constructs, joining the phis of matrices, and divergence.

mod close;
mod divergence;
mod tuples;

pub use close::Closer;
pub use divergence::Divergence;
pub use tuples::Tupler;

use shc_nir::{BlockId, ConstructId, Function, Jump};

/// The jumps of a function in program order, each with the construct that it names.
fn jumps(function: &Function) -> impl Iterator<Item = (BlockId, ConstructId)> {
    function.blocks.enumerated().filter_map(|(id, block)| {
        let (Jump::Break(target) | Jump::Continue(target)) = block.jump?;
        Some((id, target))
    })
}

/// A construct and those around it, from the inside out.
fn ancestors(
    function: &Function,
    innermost: Option<ConstructId>,
) -> impl Iterator<Item = ConstructId> {
    std::iter::successors(innermost, |&construct| {
        function.constructs[construct].parent
    })
}
