//! If-conversion: chooses the ifs whose arms are cheaper to run than to branch round. Their phis
//! become selects.
//!
//! Requires: valid NIR, and its liveness.
//! Ensures:  the arms of a chosen if are safe to run in every lane.

use crate::analysis::{Liveness, cost, is_speculatable};
use shc_nir::*;
use shc_support::IdVec;

/// Roughly, in instructions. A divergent if spends three to five on exec and branches, which stall
/// the wave too.
const MOST_COST: u32 = 12;
const NEVER: u32 = u32::MAX;

#[derive(Default)]
pub struct Flattening {
    /// What it costs to run everything in a construct.
    costs: IdVec<ConstructId, u32>,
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
                total = if is_speculatable(function, value) {
                    total + cost(&function[value])
                } else {
                    NEVER
                };
            }
            self.costs[parent] = total;
        }
    }

    pub fn flattens(&self, id: ConstructId) -> bool {
        self.costs[id] <= MOST_COST
    }

    pub fn flattens_any(&self, live: &Liveness) -> bool {
        self.costs
            .ids()
            .any(|id| self.flattens(id) && live.is_needed(id))
    }
}
