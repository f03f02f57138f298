//! Lane masks that several blocks assign, each for its own lanes.
//!
//! A phi of VGPRs needs no help from this pass. Each predecessor copies its value into the phi's
//! register, and exec confines that copy to the predecessor's lanes. But a boolean that differs
//! between lanes is one bit of a *scalar* register, and a scalar write ignores exec. The else arm's
//! copy would overwrite the bits that the then arm wrote.
//!
//! So a phi of lane masks is treated as a variable. Each logical predecessor merges its source into
//! the variable, for the active lanes only:
//!
//! ```text
//!          before                     after
//! then:    %a = ...                   %a = ...                 no bit matters yet, so no merge
//! between:                            %v1 = p_linear_phi %a, undef
//! else:    %b = ...                   %b = ...
//!                                     %v2 = (%v1 & ~exec) | (%b & exec)
//! end:     %r = p_phi %a, %b          %v3 = p_linear_phi %v2, %v1
//!                                     %r = %v3
//! ```
//!
//! The variable is scalar, so it lives on the linear graph, where the else arm follows the then
//! arm. The new phis are there because the wave may skip either arm. The mask that gathers a loop's
//! exits (see `loops`) is a variable of the same kind.
//!
//! Putting a variable into SSA form is easy here, because the code is structured. One sweep over
//! the construct's blocks in layout order sees each block after all its predecessors, but for the
//! latch of a loop. A loop's header gets a phi whose second source is filled in afterwards.

use super::masks::MaskOp;
use shc_machine::{BlockId, Class, Graph, InstId, Operand, Program, Pseudo};
use shc_support::IdVec;
use std::ops::RangeInclusive;

/// At the end of the block's logical part, the active lanes' bits become those of `value`.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub block: BlockId,
    pub value: Operand,
}

/// A phi in a loop's header, which still lacks the source from its back edge.
struct UnfinishedPhi {
    phi: InstId,
    latch: BlockId,
}

#[derive(Default)]
pub struct MaskVariables {
    /// Those of the variable at hand that the sweep has yet to meet. The next one is last.
    assignments: Vec<Assignment>,
    /// The value of the variable at hand at the end of each block.
    value_at_end: IdVec<BlockId, Operand>,
    unfinished_phis: Vec<UnfinishedPhi>,
    /// The new phis and merges of all variables. Inserting them one by one would be quadratic.
    code: Vec<(BlockId, InstId)>,
    sources: Vec<Operand>,
    insts: Vec<InstId>,
}

impl MaskVariables {
    pub fn start(&mut self, program: &Program) {
        self.value_at_end.refill(program.blocks.len(), Operand::OFF);
        self.code.clear();
    }

    /// The value of a logical phi. `blocks` runs from the construct's entry to the phi's block.
    pub fn value_of_phi(
        &mut self,
        program: &mut Program,
        phi: InstId,
        blocks: RangeInclusive<BlockId>,
    ) -> Operand {
        let preds = program.preds(*blocks.end(), Graph::Logical);
        self.assignments.clear();
        // Predecessors are always in layout order, so this leaves the earliest last, for the sweep.
        for (&block, &value) in preds.iter().zip(program.srcs(phi)).rev() {
            // Lanes that bring no value are content with whatever their bits hold.
            if !value.is_undefined() {
                self.assignments.push(Assignment { block, value });
            }
        }
        let undefined = Operand::undefined(program.config.mask_dwords());
        self.sweep(program, undefined, blocks)
    }

    /// The value in the last of `blocks` of a variable that is `initial` at the end of the first.
    /// The assignments lie between the two, and the latest in the layout comes first.
    pub fn value_of(
        &mut self,
        program: &mut Program,
        initial: Operand,
        assignments: impl Iterator<Item = Assignment>,
        blocks: RangeInclusive<BlockId>,
    ) -> Operand {
        self.assignments.clear();
        self.assignments.extend(assignments);
        self.sweep(program, initial, blocks)
    }

    fn sweep(
        &mut self,
        program: &mut Program,
        initial: Operand,
        blocks: RangeInclusive<BlockId>,
    ) -> Operand {
        let (entry, join) = blocks.into_inner();
        self.value_at_end[entry] = initial;
        for block in (entry.0 + 1..=join.0).map(BlockId) {
            let mut value = self.value_at_start(program, block);
            if let Some(assignment) = self.assignments.pop_if(|next| next.block == block) {
                value = self.merge(program, value, assignment);
            }
            self.value_at_end[block] = value;
        }
        for UnfinishedPhi { phi, latch } in self.unfinished_phis.drain(..) {
            // A header's predecessors are the loop's entry, and then its latch.
            let (_, sources) = program.operands_mut(phi);
            sources[1] = self.value_at_end[latch];
        }
        self.value_at_end[join]
    }

    /// What the block's linear predecessors bring, joined by a new phi if they differ.
    fn value_at_start(&mut self, program: &mut Program, block: BlockId) -> Operand {
        let preds = program.preds(block, Graph::Linear).iter();
        let earlier = preds.filter(|&&pred| pred < block);
        self.sources.clear();
        self.sources
            .extend(earlier.map(|&pred| self.value_at_end[pred]));

        // A back edge brings something new only if the loop assigns the variable.
        let next_assignment = self.assignments.last();
        let changing_latch = program
            .latch(block)
            .filter(|&latch| next_assignment.is_some_and(|next| next.block <= latch));
        let first = self.sources[0];
        if changing_latch.is_some() {
            self.sources.push(Operand::OFF);
        } else if self.sources.iter().all(|&source| source == first) {
            return first;
        }

        let joined = program.new_temp(Class::mask(program.config));
        let phi = program.new_inst(Pseudo::LinearPhi, &[joined], &self.sources);
        self.code.push((block, phi));
        if let Some(latch) = changing_latch {
            self.unfinished_phis.push(UnfinishedPhi { phi, latch });
        }
        joined
    }

    /// `(old & ~exec) | (value & exec)`, in as few instructions as the constants allow.
    fn merge(&mut self, program: &mut Program, old: Operand, assignment: Assignment) -> Operand {
        let Assignment { block, value } = assignment;
        // No other lane has a bit to keep, or else keeping it changes nothing.
        if old.is_undefined() || old == value {
            return value;
        }
        let exec = Operand::exec(program.config);
        let mut compute = |op: MaskOp| {
            let result = program.new_temp(Class::mask(program.config));
            self.code.push((block, op.build(program, result)));
            result
        };
        // A constant mask is `false` or `true` for all lanes.
        match (old.bits(), value.bits()) {
            (_, Some(0)) => compute(MaskOp::AndNot(old, exec)),
            (_, Some(_)) => compute(MaskOp::Or(old, exec)),
            (Some(0), None) => compute(MaskOp::And(value, exec)),
            (_, None) => {
                let kept = compute(MaskOp::AndNot(old, exec));
                let assigned = compute(MaskOp::And(value, exec));
                compute(MaskOp::Or(kept, assigned))
            }
        }
    }

    /// Puts the new phis at the tops of their blocks, and the merges just before `p_logical_end`,
    /// where exec still holds the block's lanes.
    pub fn insert_code(&mut self, program: &mut Program) {
        // Within a block this keeps the order in which they were made, as ids only grow.
        self.code.sort_unstable();
        for code in self.code.chunk_by(|(a, _), (b, _)| a == b) {
            let (block, _) = code[0];
            let added = || code.iter().map(|&(_, inst)| inst);
            let is_phi = |inst: &InstId| program.op(*inst).is_phi();
            let old = program.block_insts(block);
            // A block that no lane can be in has no logical part, but it gets no merge either.
            let logical_end = old
                .iter()
                .rposition(|&inst| program.op(inst) == Pseudo::LogicalEnd)
                .unwrap_or(0);
            self.insts.clear();
            self.insts.extend(added().filter(is_phi));
            self.insts.extend(&old[..logical_end]);
            self.insts.extend(added().filter(|inst| !is_phi(inst)));
            self.insts.extend(&old[logical_end..]);
            program.set_insts(block, &self.insts);
        }
    }
}
