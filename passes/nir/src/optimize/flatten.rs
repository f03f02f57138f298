//! Chooses the ifs whose arms are cheaper to run than to branch round. Their phis become selects.
//!
//! Requires: valid NIR, and its liveness.
//! Ensures:  the arms of a chosen if are safe to run in every lane.

use crate::replay::Liveness;
use shc_nir::*;
use shc_support::IdVec;

/// Roughly, in instructions. A divergent if spends three to five on exec and branches, which stall the wave too.
const MOST_COST: u32 = 12;
const NEVER: u32 = u32::MAX;

#[derive(Default)]
pub struct Flattening {
    /// What it costs to run everything in a construct.
    costs: IdVec<ConstructId, u32>,
}

/// Whether lanes that would not have reached the instruction may run it.
pub fn is_speculatable(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::LoadPushConstant => function.is_floating(function.args(value)[0]),
        // It reads a descriptor, which a guarded index may not have.
        Op::GetSsboSize => {
            let buffer = function.args(value)[0];
            function[buffer].op == Op::VulkanResourceIndex
                && function.is_floating(function.args(buffer)[0])
        }
        op => !op.is(Properties::READS
            | Properties::EFFECT
            | Properties::CONVERGENT
            | Properties::IN_REGISTERS),
    }
}

/// About how many instructions a value takes, once it is lowered.
pub fn cost(inst: &Inst) -> u32 {
    use Op::*;
    let each = match inst.op {
        Mov | Vec | Fneg | Fabs | Pack64_2x32Split | Unpack64_2x32SplitX | Unpack64_2x32SplitY
        | Unpack32_2x16 => 0,
        LoadScalarArgAmd | LoadVectorArgAmd | LoadPushConstant | VulkanResourceIndex => 0,
        Idiv | Udiv | Irem | Imod | Umod => 10,
        Fdiv | Fpow | Fmod | Frem | Fsin | Fcos => 3,
        Frcp | Frsq | Fsqrt | Fexp2 | Flog2 | FsinAmd | FcosAmd => 2,
        _ => 1,
    };
    each * inst.ty.total_bits().div_ceil(32).max(1)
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
