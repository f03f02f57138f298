//! Decides which jumps can become the structure of ifs.
//!
//! `scope { if c { x; break } rest }` is `if c { x } else { rest }`. That works for a jump that
//! crosses only ifs in which at most one arm reaches the join, since the rest then has one place to
//! go. A `continue` is a jump to the end of the loop's body, and is treated alike.

use crate::analysis::Liveness;
use shc_nir::*;
use shc_support::IdVec;

#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Of a loop: some edge leads back to its top. One that has none is a scope.
    pub repeats: bool,
    /// The jumps to the end of the body need a scope.
    pub needs_scope: bool,
    /// Of an if: whether the then arm and the else arm reach the join.
    pub reaches: [bool; 2],
    /// Of an if: an arm that does not reach the join holds a jump that is dropped, so the rest
    /// joins the other arm.
    pub takes_rest: bool,
    /// The innermost construct, from this one outward, that such a jump cannot cross.
    fence: Option<ConstructId>,
}

pub fn falls_through(function: &Function, block: BlockId) -> bool {
    function.blocks[block].reachable && function.blocks[block].jump.is_none()
}

/// Each jump that is dropped nests the rest one level deeper, so a scope with more than
/// `most_jumps` stays.
pub fn find_shapes(
    function: &Function,
    live: &Liveness,
    most_jumps: usize,
    shapes: &mut IdVec<ConstructId, Shape>,
) {
    shapes.clear();
    for (id, construct) in function.constructs.enumerated() {
        let ends = |next: BlockId| falls_through(function, BlockId(next.0 - 1));
        let mut shape = Shape {
            fence: Some(id),
            ..Shape::default()
        };
        match construct.kind {
            ConstructKind::If { first_else, .. } => {
                shape.reaches = [ends(first_else), ends(construct.after)];
                if shape.reaches != [true; 2] {
                    shape.fence = construct.parent.and_then(|parent| shapes[parent].fence);
                }
            }
            ConstructKind::Loop => {
                let continues =
                    |block: BlockId| function.blocks[block].jump == Some(Jump::Continue(id));
                shape.repeats = ends(construct.after) || live.jumps_to(id).any(continues);
            }
            ConstructKind::Scope => {}
        }
        shapes.push(shape);
    }
    for id in function.constructs.ids() {
        let to_end = Some(if shapes[id].repeats {
            Jump::Continue(id)
        } else {
            Jump::Break(id)
        });
        let is_early = |&block: &BlockId| {
            function.blocks[block].jump == to_end && function.blocks[block].parent != Some(id)
        };
        let early_jumps = || live.jumps_to(id).filter(is_early);
        let is_fenced = |block: BlockId| {
            function.blocks[block]
                .parent
                .and_then(|parent| shapes[parent].fence)
                != Some(id)
        };
        shapes[id].needs_scope = early_jumps().count() > most_jumps || early_jumps().any(is_fenced);
        if !shapes[id].needs_scope {
            early_jumps().for_each(|block| mark_crossed_ifs(function, block, shapes));
        }
    }
}

fn mark_crossed_ifs(function: &Function, from: BlockId, shapes: &mut IdVec<ConstructId, Shape>) {
    let mut around = function.blocks[from].parent;
    while let Some(id) = around
        && let ConstructKind::If { first_else, .. } = function.constructs[id].kind
    {
        let shape = &mut shapes[id];
        shape.takes_rest |= !shape.reaches[usize::from(from >= first_else)];
        around = function.constructs[id].parent;
    }
}
