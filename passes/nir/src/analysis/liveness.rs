//! Marks the instructions and constructs that an effect depends on, and finds the phis that choose
//! nothing. This is the marking of aggressive dead code elimination (Cytron et al., 1991), with
//! nesting in the place of control dependence.
//!
//! An instruction needs its operands and the constructs around it. A phi needs the construct that
//! it ends. An if needs its condition, and a loop or scope needs the jumps to it.
//!
//! A loop that reads what another wave may write is needed for its own sake, since it may be
//! waiting for that wave. If its exits do not depend on the load, a sweep drops the load, and the
//! next the loop.

use shc_nir::*;
use shc_support::IdVec;

#[derive(Default)]
pub struct Liveness {
    uses: IdVec<Value, u32>,
    blocks: IdVec<Value, BlockId>,
    /// A value itself, or the one that a phi always equals.
    equals: IdVec<Value, Value>,
    constructs: IdVec<ConstructId, bool>,
    /// The jumps to a construct are a chain through `earlier_jump`.
    last_jump: IdVec<ConstructId, Option<BlockId>>,
    earlier_jump: IdVec<BlockId, Option<BlockId>>,
    /// Whether a construct holds a load that [`sees_other_waves`].
    may_wait: IdVec<ConstructId, bool>,
    /// The outermost of the loops that are needed only for that.
    waiting_loops: Vec<ConstructId>,
    values_to_visit: Vec<Value>,
    constructs_to_visit: Vec<ConstructId>,
}

pub fn has_effect(inst: &Inst) -> bool {
    inst.op.is(Properties::EFFECT) || access(inst).contains(Access::VOLATILE)
}

pub fn access(inst: &Inst) -> Access {
    inst.attrs.access()
}

/// Whether a load can give another value each time, though its own wave writes nothing. NIR does
/// not mark the atomic loads of shared memory, so every load of memory that is not constant counts.
fn sees_other_waves(inst: &Inst) -> bool {
    inst.op.is(Properties::READS)
        && inst.op.is(Properties::IN_BUFFERS | Properties::IN_SHARED)
        && access(inst) & (Access::REORDERABLE | Access::COHERENT) != Access::REORDERABLE
}

impl Liveness {
    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.uses[value] > 0
    }

    /// How often live instructions and ifs read a value, and once more if it has an effect.
    #[inline]
    pub fn uses(&self, value: Value) -> u32 {
        self.uses[value]
    }

    pub fn is_needed(&self, construct: ConstructId) -> bool {
        self.constructs[construct]
    }

    /// The block of an instruction; the first for a constant.
    #[inline]
    pub fn block(&self, value: Value) -> BlockId {
        self.blocks[value]
    }

    /// The one value that a phi can take, if it has no choice.
    #[inline]
    pub fn only_choice(&self, phi: Value) -> Option<Value> {
        Some(self.equals[phi]).filter(|&equal| equal != phi)
    }

    pub fn live_in<'a>(
        &'a self,
        function: &'a Function,
        block: BlockId,
    ) -> impl Iterator<Item = Value> + 'a {
        function
            .block_insts(block)
            .iter()
            .copied()
            .filter(|&value| self.is_live(value))
    }

    /// The blocks that jump to a construct, from the last to the first.
    pub fn jumps_to(&self, construct: ConstructId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.last_jump[construct], |&block| self.earlier_jump[block])
    }

    pub fn compute(&mut self, function: &Function) {
        self.uses.refill(function.insts.len(), 0);
        self.blocks.refill(function.insts.len(), BlockId(0));
        self.equals.clear();
        self.equals.extend(function.insts.ids());
        self.constructs.refill(function.constructs.len(), false);
        self.may_wait.refill(function.constructs.len(), false);
        self.last_jump.refill(function.constructs.len(), None);
        self.earlier_jump.refill(function.blocks.len(), None);
        for (id, block) in function.blocks.enumerated() {
            if let Some(Jump::Break(target) | Jump::Continue(target)) = block.jump {
                self.earlier_jump[id] = self.last_jump[target].replace(id);
            }
            for &value in function.block_insts(id) {
                self.blocks[value] = id;
                if has_effect(&function[value]) {
                    self.use_value(value);
                } else if let Some(parent) = block.parent {
                    self.may_wait[parent] |= sees_other_waves(&function[value]);
                }
            }
        }
        // Backward, so that an inner loop's phis are settled before those of the loop around it.
        for block in function.blocks.ids().rev() {
            function
                .phis(block)
                .iter()
                .for_each(|&phi| self.find_only_choice(function, phi));
        }
        for id in function.constructs.ids().rev() {
            let construct = &function.constructs[id];
            if let Some(parent) = construct.parent {
                self.may_wait[parent] |= self.may_wait[id];
            }
            // Dropping an endless loop would lead into a block that does not exist.
            let is_endless = !function.blocks[construct.after].reachable;
            if construct.kind == ConstructKind::Loop && is_endless {
                self.need(Some(id));
            }
        }
        self.mark(function);
        self.keep_waiting_loops(function);
    }

    /// Marks the loops that nothing needs but that may be waiting for another wave.
    fn keep_waiting_loops(&mut self, function: &Function) {
        self.waiting_loops.clear();
        for (id, construct) in function.constructs.enumerated() {
            if construct.kind == ConstructKind::Loop && self.may_wait[id] && !self.constructs[id] {
                let last = self.waiting_loops.last();
                if last.is_none_or(|&outer| !function.constructs[outer].contains(construct.first)) {
                    self.waiting_loops.push(id);
                }
                self.need(Some(id));
            }
        }
        self.mark(function);
    }

    /// Whether a dead load may be all that keeps a loop. Without the load the loop is dead too.
    pub fn keeps_loop_for_dead_load(&self, function: &Function) -> bool {
        let blocks = self.waiting_loops.iter().flat_map(|&id| {
            let Construct { first, after, .. } = function.constructs[id];
            (first.0..after.0).map(BlockId)
        });
        blocks
            .flat_map(|block| function.block_insts(block))
            .any(|&value| !self.is_live(value) && sees_other_waves(&function[value]))
    }

    /// Marks all that the work lists need.
    fn mark(&mut self, function: &Function) {
        loop {
            if let Some(value) = self.values_to_visit.pop() {
                self.visit_value(function, value);
            } else if let Some(construct) = self.constructs_to_visit.pop() {
                self.visit_construct(function, construct);
            } else {
                return;
            }
        }
    }

    fn find_only_choice(&mut self, function: &Function, phi: Value) {
        let resolve = |&(mut value): &Value| {
            while let Some(equal) = self.only_choice(value) {
                value = equal;
            }
            value
        };
        let mut choices = function
            .args(phi)
            .iter()
            .map(resolve)
            .filter(|&choice| choice != phi);
        if let Some(first) = choices.next()
            && choices.all(|choice| choice == first)
        {
            self.equals[phi] = first;
        }
    }

    #[inline]
    fn use_value(&mut self, value: Value) {
        self.uses[value] += 1;
        if self.uses[value] == 1 {
            self.values_to_visit.push(value);
        }
    }

    #[inline]
    fn need(&mut self, construct: Option<ConstructId>) {
        if let Some(id) = construct
            && !std::mem::replace(&mut self.constructs[id], true)
        {
            self.constructs_to_visit.push(id);
        }
    }

    #[inline]
    fn visit_value(&mut self, function: &Function, value: Value) {
        let block = self.blocks[value];
        self.need(function.blocks[block].parent);
        if function[value].op == Op::Phi {
            if let Some(only) = self.only_choice(value) {
                return self.use_value(only);
            }
            if let Marker::Close(joined) = function.blocks[BlockId(block.0 - 1)].next {
                self.need(Some(joined));
            }
        }
        function
            .args(value)
            .iter()
            .for_each(|&arg| self.use_value(arg));
    }

    fn visit_construct(&mut self, function: &Function, id: ConstructId) {
        let construct = &function.constructs[id];
        self.need(construct.parent);
        if let ConstructKind::If { condition, .. } = construct.kind {
            self.use_value(condition);
        }
        let mut jump = self.last_jump[id];
        while let Some(block) = jump {
            self.need(function.blocks[block].parent);
            jump = self.earlier_jump[block];
        }
    }
}
