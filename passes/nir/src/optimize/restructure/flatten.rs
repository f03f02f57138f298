//! If-conversion: chooses the ifs whose arms are cheaper to run than to branch round. Their phis
//! become selects. It also finds `if a { if b { .. } }`, which becomes `if a && b { .. }`.
//! A `demote` or a `terminate` in a chosen if takes that if's condition.
//!
//! Requires: valid NIR, and its liveness.
//! Ensures:  but for those, the arms of a chosen if are safe to run in every lane, and so is what
//!           stands between two ifs that are joined.

use crate::analysis::{Liveness, cost, is_speculatable};
use crate::replay::falls_through;
use shc_nir::*;
use shc_support::IdVec;

/// Roughly, in instructions. A divergent if spends three to five on exec and branches, which stall
/// the wave too.
const MOST_COST: u32 = 12;
/// The same for what stands between two ifs that become one.
const MOST_COST_BETWEEN: u32 = 4;
const NEVER: u32 = u32::MAX;

#[derive(Default)]
pub struct Flattening {
    /// What it costs to run everything in a construct.
    costs: IdVec<ConstructId, u32>,
    joins: IdVec<ConstructId, bool>,
}

/// The last block of the then arm, if the construct is an if that does nothing when its condition
/// fails.
fn end_of_only_arm(function: &Function, live: &Liveness, id: ConstructId) -> Option<BlockId> {
    let Construct {
        kind: ConstructKind::If { first_else, .. },
        after,
        ..
    } = function.constructs[id]
    else {
        return None;
    };
    let has_phi = || function.phis(after).iter().any(|&phi| live.is_live(phi));
    let is_plain = first_else.0 + 1 == after.0 && is_idle(function, live, first_else) && !has_phi();
    is_plain.then_some(BlockId(first_else.0 - 1))
}

fn is_idle(function: &Function, live: &Liveness, block: BlockId) -> bool {
    falls_through(function, block) && live.live_in(function, block).next().is_none()
}

/// Whether an if holds only a few instructions and then another if.
fn holds_only_an_if(function: &Function, live: &Liveness, id: ConstructId) -> bool {
    let first = function.constructs[id].first;
    let Marker::Open(inner) = function.blocks[first].next else {
        return false;
    };
    let after_inner = function.constructs[inner].after;
    let add_cost = |total: u32, value: Value| {
        let total = total + cost(&function[value]);
        (total <= MOST_COST_BETWEEN && is_speculatable(function, value)).then_some(total)
    };
    end_of_only_arm(function, live, id) == Some(after_inner)
        && live.is_needed(inner)
        && end_of_only_arm(function, live, inner).is_some()
        && is_idle(function, live, after_inner)
        && live
            .live_in(function, first)
            .try_fold(0, add_cost)
            .is_some()
}

impl Flattening {
    pub fn plan(&mut self, function: &Function, live: &Liveness) {
        self.costs.refill(function.constructs.len(), 0);
        for (id, block) in function.blocks.enumerated() {
            let Some(parent) = block.parent else { continue };
            let mut total = self.costs[parent];
            if block.jump.is_some()
                || !matches!(function.constructs[parent].kind, ConstructKind::If { .. })
            {
                total = NEVER;
            }
            if let Marker::Close(inner) = function.blocks[BlockId(id.0 - 1)].next {
                total = total.saturating_add(self.costs[inner]);
            }
            let mut values = live.live_in(function, id);
            while let Some(value) = values.next().filter(|_| total <= MOST_COST) {
                let kills = function[value].op.is(Properties::KILLS);
                total = if kills || is_speculatable(function, value) {
                    total + cost(&function[value])
                } else {
                    NEVER
                };
            }
            self.costs[parent] = total;
        }
        self.joins.clear();
        let ids = function.constructs.ids();
        self.joins
            .extend(ids.map(|id| holds_only_an_if(function, live, id)));
    }

    pub fn flattens(&self, id: ConstructId) -> bool {
        self.costs[id] <= MOST_COST
    }

    pub fn joins_inner_if(&self, id: ConstructId) -> bool {
        self.joins[id]
    }

    /// Whether two ifs become one, should the outer condition differ between lanes.
    pub fn might_join(&self) -> bool {
        self.joins.iter().any(|&joins| joins)
    }

    pub fn flattens_any(&self, live: &Liveness) -> bool {
        self.costs
            .ids()
            .any(|id| self.flattens(id) && live.is_needed(id))
    }
}
