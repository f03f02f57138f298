//! Finds the values that can differ between the active lanes of a wave, and the constructs where lanes can part.
//!
//! Everything starts uniform, and divergence spreads from its sources along three kinds of edge: from a value to its
//! users; from a construct to the phis after it; and from a construct to the targets of the jumps that cross it,
//! since those jumps leave waiting lanes behind.
//!
//! Requires: valid NIR. A use outside the defining loop is taken as divergent, so close constructs for precision.
//! Ensures:  all lanes that enter a uniform construct and reach its end get there together, by one edge.

use super::{ancestors, jumps};
use shc_nir::{
    Attrs, BlockId, Cfg, ConstructId, ConstructKind, Function, Jump, Op, Properties, Value,
};
use shc_support::{Id, IdVec};

/// Something that divergence reaches.
#[derive(Clone, Copy)]
enum Node {
    Value(Value),
    Construct(ConstructId),
}

const NO_USE: u32 = u32::MAX;

#[derive(Default)]
pub struct Divergence {
    values: IdVec<Value, bool>,
    constructs: IdVec<ConstructId, bool>,
    /// For each construct, the outermost target of a divergent jump inside it, or else the construct itself.
    outermost: IdVec<ConstructId, ConstructId>,
    /// The uses of a value are a chain through `uses`.
    first_use: IdVec<Value, u32>,
    uses: Vec<(Node, u32)>,
    loops: IdVec<Value, Option<ConstructId>>,
    jumps: Vec<(BlockId, ConstructId)>,
    work: Vec<Node>,
}

impl Divergence {
    pub fn of(function: &Function) -> Self {
        let mut divergence = Self::default();
        divergence.compute(function, &Cfg::of(function));
        divergence
    }

    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values[value]
    }

    /// Whether some lanes can wait at the end of the construct, or at its else arm, while others run.
    pub fn splits_lanes(&self, construct: ConstructId) -> bool {
        self.constructs[construct]
    }

    /// Whether some of the lanes that enter the construct can jump out past its end, while others stay.
    pub fn loses_lanes(&self, construct: ConstructId) -> bool {
        self.outermost[construct] < construct
    }

    pub fn compute(&mut self, function: &Function, cfg: &Cfg) {
        self.values.refill(function.insts.len(), false);
        self.constructs.refill(function.constructs.len(), false);
        self.jumps.clear();
        self.jumps.extend(jumps(function));
        self.find_outermost_targets(function, |_, _| true);
        self.link_uses(function, cfg);
        while let Some(node) = self.work.pop() {
            match node {
                Node::Value(value) => self.spread_to_users(value),
                Node::Construct(construct) => self.spread_to_joins(function, construct),
            }
        }
        self.find_outermost_targets(function, Self::splits_lanes);
    }

    fn find_outermost_targets(
        &mut self,
        function: &Function,
        counts: impl Fn(&Self, ConstructId) -> bool,
    ) {
        self.outermost.clear();
        self.outermost.extend(function.constructs.ids());
        for &(block, target) in &self.jumps {
            if let Some(parent) = function.blocks[block].parent
                && counts(self, target)
            {
                self.outermost[parent] = self.outermost[parent].min(target);
            }
        }
        for (id, construct) in function.constructs.enumerated().rev() {
            if let Some(parent) = construct.parent {
                self.outermost[parent] = self.outermost[parent].min(self.outermost[id]);
            }
        }
    }

    /// Also marks the sources of divergence.
    fn link_uses(&mut self, function: &Function, cfg: &Cfg) {
        self.first_use.refill(function.insts.len(), NO_USE);
        self.loops.refill(function.insts.len(), None);
        self.uses.clear();
        let is_loop =
            |&construct: &ConstructId| function.constructs[construct].kind == ConstructKind::Loop;
        for (id, block) in function
            .blocks
            .enumerated()
            .filter(|(_, block)| block.insts.len > 0)
        {
            let innermost_loop = ancestors(function, block.parent).find(is_loop);
            for &value in function.block_insts(id) {
                self.loops[value] = innermost_loop;
                let inst = &function[value];
                let clustered = matches!(
                    inst.attrs,
                    Attrs::Reduce {
                        cluster_size: 1..,
                        ..
                    }
                );
                if inst.op.is(Properties::DIVERGENT | Properties::IN_REGISTERS)
                    || inst.op == Op::LoadParam
                    || clustered
                {
                    self.mark(Node::Value(value));
                } else if !inst.op.is(Properties::UNIFORM) && inst.op != Op::Reduce {
                    for (index, &operand) in function.args(value).iter().enumerate() {
                        let used_in = if inst.op == Op::Phi {
                            cfg.preds(id)[index]
                        } else {
                            id
                        };
                        self.link(function, operand, Node::Value(value), used_in);
                    }
                }
            }
        }
        for (id, construct) in function.constructs.enumerated() {
            if let ConstructKind::If { condition, .. } = construct.kind {
                self.link(
                    function,
                    condition,
                    Node::Construct(id),
                    BlockId::new(construct.first.index() - 1),
                );
            }
        }
    }

    fn link(&mut self, function: &Function, value: Value, user: Node, used_in: BlockId) {
        if self.loops[value].is_some_and(|around| !function.constructs[around].contains(used_in)) {
            self.mark(user);
        }
        self.uses.push((user, self.first_use[value]));
        self.first_use[value] = self.uses.len() as u32 - 1;
    }

    fn mark(&mut self, node: Node) {
        let divergent = match node {
            Node::Value(value) => &mut self.values[value],
            Node::Construct(construct) => &mut self.constructs[construct],
        };
        if !std::mem::replace(divergent, true) {
            self.work.push(node);
        }
    }

    fn mark_phis(&mut self, function: &Function, block: BlockId) {
        for &phi in function.phis(block) {
            self.mark(Node::Value(phi));
        }
    }

    fn spread_to_users(&mut self, value: Value) {
        let mut next = self.first_use[value];
        while next != NO_USE {
            let (user, after) = self.uses[next as usize];
            self.mark(user);
            next = after;
        }
    }

    fn spread_to_joins(&mut self, function: &Function, id: ConstructId) {
        let construct = function.constructs[id];
        self.mark_phis(function, construct.after);
        if self.outermost[id] == id {
            return;
        }
        let [first, end] = [construct.first, construct.after]
            .map(|at| self.jumps.partition_point(|jump| jump.0 < at));
        for index in first..end {
            let (block, target) = self.jumps[index];
            if target < id {
                self.mark(Node::Construct(target));
                if function.blocks[block].jump == Some(Jump::Continue(target)) {
                    self.mark_phis(function, function.constructs[target].first);
                }
            }
        }
    }
}
