//! Derivatives: differences between the lanes of a quad.
//!
//! Lanes 0 to 3 of a quad are its top left, top right, bottom left and bottom right.

use super::address::scalars;
use crate::lower::legalize::subgroup;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// For one of the six `ddx` and `ddy` ops.
pub fn lower(s: &mut Simplifier, op: Op, value: Value) -> Value {
    // For each lane of a quad, the lanes that the difference runs from and to.
    let (from, to) = match op {
        Op::DdxFine => ([0, 0, 2, 2], [1, 1, 3, 3]),
        Op::DdyFine => ([0, 1, 0, 1], [2, 3, 2, 3]),
        Op::Ddx | Op::DdxCoarse => ([0; 4], [1; 4]),
        _ => ([0; 4], [2; 4]),
    };
    s.flags = Flags::EXACT;
    s.vector_of(s.ty(value).components, |s, index| {
        let scalar = s.channel(value, index);
        let [from, to] = [from, to].map(|lanes| subgroup::quad_permute(s, scalar, lanes));
        build!(s, (Fsub to from))
    })
}

/// Whether no component of a vector changes across the quad.
pub fn are_zero(s: &mut Simplifier, vector: Value) -> Value {
    let mut all = s.constant(1, 1);
    for scalar in scalars(s, vector) {
        for op in [Op::Ddx, Op::Ddy] {
            let change = lower(s, op, scalar);
            all = build!(s, (Iand all (Feq change 0.0)));
        }
    }
    all
}
