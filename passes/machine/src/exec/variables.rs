//! Puts a lane mask that several blocks add to into SSA form on the linear graph.

use super::{AND, AND_NOT, OR, mask_op};
use shc_machine::{BlockId, Class, Graph, InstId, Operand, Program, Pseudo};
use shc_support::IdVec;

/// At the end of the block's logical part, the active lanes' bits become those of `lanes`.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub block: BlockId,
    pub lanes: Operand,
}

#[derive(Default)]
pub struct Variables {
    /// The value of the variable at hand at the end of each block.
    values: IdVec<BlockId, Operand>,
    /// New phis and merges, which go into their blocks all at once.
    code: Vec<(BlockId, InstId)>,
    loop_phis: Vec<(InstId, BlockId)>,
    sources: Vec<Operand>,
    insts: Vec<InstId>,
}

impl Variables {
    pub fn start(&mut self, program: &Program) {
        self.values.refill(program.blocks.len(), Operand::OFF);
        self.code.clear();
    }

    /// The value at the top of `join` of a mask that is `initial` at the end of `entry`. The assignments are in order
    /// of block. Structured code between the two is entered only through `entry`, so one sweep does it.
    pub fn resolve(
        &mut self,
        program: &mut Program,
        entry: BlockId,
        initial: Operand,
        mut assignments: &[Assignment],
        join: BlockId,
    ) -> Operand {
        self.values[entry] = initial;
        for block in (entry.0 + 1..=join.0).map(BlockId) {
            let latch = program.latch(block);
            let carried =
                latch.filter(|&latch| assignments.first().is_some_and(|next| next.block <= latch));
            let mut value = self.value_on_entry(program, block, carried);
            if let [next, rest @ ..] = assignments
                && next.block == block
            {
                value = self.merge(program, block, value, next.lanes);
                assignments = rest;
            }
            self.values[block] = value;
        }
        for (phi, latch) in self.loop_phis.drain(..) {
            program.operands_mut(phi).1[1] = self.values[latch];
        }
        self.values[join]
    }

    fn value_on_entry(
        &mut self,
        program: &mut Program,
        block: BlockId,
        latch: Option<BlockId>,
    ) -> Operand {
        self.sources.clear();
        let forward = program
            .preds(block, Graph::Linear)
            .iter()
            .filter(|&&pred| pred < block);
        self.sources.extend(forward.map(|&pred| self.values[pred]));
        let first = self.sources[0];
        if latch.is_none() && self.sources.iter().all(|&source| source == first) {
            return first;
        }
        self.sources.extend(latch.map(|_| Operand::OFF));
        let def = program.new_temp(Class::mask(program.config));
        let phi = program.new_inst(Pseudo::LinearPhi, &[def], &self.sources);
        self.code.push((block, phi));
        self.loop_phis.extend(latch.map(|latch| (phi, latch)));
        def
    }

    /// `(old & !exec) | (lanes & exec)`, in as few instructions as the constants among them allow.
    fn merge(
        &mut self,
        program: &mut Program,
        block: BlockId,
        old: Operand,
        lanes: Operand,
    ) -> Operand {
        if old.is_undefined() || old == lanes {
            return lanes;
        }
        let (exec, class) = (Operand::exec(program.config), Class::mask(program.config));
        let mut apply = |op, sources| {
            let def = program.new_temp(class);
            self.code.push((block, mask_op(program, op, def, sources)));
            def
        };
        match (old.bits(), lanes.bits()) {
            (_, Some(0)) => apply(AND_NOT, [old, exec]),
            (_, Some(_)) => apply(OR, [old, exec]),
            (Some(0), None) => apply(AND, [lanes, exec]),
            (_, None) => {
                let kept = apply(AND_NOT, [old, exec]);
                let added = apply(AND, [lanes, exec]);
                apply(OR, [kept, added])
            }
        }
    }

    pub fn insert_code(&mut self, program: &mut Program) {
        self.code.sort_unstable();
        for code in self.code.chunk_by(|a, b| a.0 == b.0) {
            let block = code[0].0;
            let is_phi = |inst: &InstId| program.op(*inst).is_phi();
            let added = |phis| {
                code.iter()
                    .map(|&(_, inst)| inst)
                    .filter(move |inst| is_phi(inst) == phis)
            };
            let old = program.block_insts(block);
            let end = old
                .iter()
                .rposition(|&inst| program.op(inst) == Pseudo::LogicalEnd)
                .unwrap_or(0);
            self.insts.clear();
            self.insts
                .extend(added(true).chain(old[..end].iter().copied()));
            self.insts
                .extend(added(false).chain(old[end..].iter().copied()));
            program.set_insts(block, &self.insts);
        }
    }
}
