//! Divergence analysis: finds the values that can differ between the active lanes of a wave, and
//! the constructs in which lanes can part.
//!
//! A value that is the same in all active lanes is *uniform*. It needs one SGPR in place of a VGPR,
//! and a branch on it needs no exec mask. The analysis is optimistic: everything starts uniform,
//! and a work list spreads divergence until nothing changes. It arises in four ways.
//!
//! - **Sources.** Some ops differ by their nature, as a lane's id or an atomic's result does.
//! - **Data dependence.** An op with a divergent operand is divergent, unless it gives one result
//!   for the whole wave, as a ballot does.
//! - **Sync dependence.** After a divergent branch lanes reach the join by different edges, so a
//!   phi there is divergent even if all its operands are uniform.
//! - **Temporal divergence.** Lanes that leave a loop on different trips see different instances
//!   of a value, although it was uniform on each trip.
//!
//! ```text
//! %id = load_subgroup_invocation      divergent: a source
//! %odd = bitnz %id, 0                 divergent: data dependence
//! if %odd { } else { }                splits lanes
//! %step = phi 1, 2                    divergent: sync dependence
//! loop {                              splits lanes, because the if inside jumps out of it
//!     %i = phi 0, %next               uniform: the lanes still here have all made as many trips
//!     %done = uge %i, %id
//!     if %done { break }              splits lanes, and loses those that break
//!     %next = iadd %i, 1              uniform
//! }
//! %trips = phi %i                     divergent: temporal divergence
//! ```
//!
//! Data and sync dependence are from Coutinho, Sampaio, Pereira and Meira ("Divergence Analysis
//! and Optimizations", 2011). Rosemann, Moll and Hack treat any reducible graph, with temporal
//! divergence ("An Abstract Interpretation for SPMD Divergence on Reducible Control Flow Graphs",
//! 2021). Their hard part is to find the joins of a branch. In NIR's tree those can be read off:
//! they are the block after the construct, and the targets of the jumps that leave it.
//!
//! Requires: valid NIR. Whatever uses a value outside that value's loop is taken as divergent, so
//!           the result is more precise after `lcssa`, which leaves no such use.
//! Ensures:  a value that is not reported as divergent is the same in all active lanes. In a
//!           construct that does not split lanes, all that reach its end get there together, by
//!           one edge.
//! Cost:     each use is followed once, and each jump once for each construct that it leaves.

use super::{JumpSite, ancestors, block_before, block_of_use, jumps};
use shc_nir::{
    Attrs, BlockId, Cfg, ConstructId, ConstructKind, Function, Inst, Jump, Op, Properties, Value,
};
use shc_support::IdVec;

/// Something that divergence can reach.
#[derive(Clone, Copy)]
enum Node {
    Value(Value),
    /// A divergent construct is one that splits lanes.
    Construct(ConstructId),
}

/// One link in the list of a value's uses.
#[derive(Clone, Copy)]
struct Use {
    user: Node,
    /// The index of the value's next use, or [`NO_USE`].
    next: u32,
}

const NO_USE: u32 = u32::MAX;

/// How an instruction's result depends on the lane.
enum Behaviour {
    /// It can differ whatever the operands are.
    Source,
    /// The whole wave gets one result whatever the operands are.
    AlwaysUniform,
    /// It can differ if an operand can.
    FollowsOperands,
}

impl Behaviour {
    #[inline]
    fn of(inst: &Inst) -> Self {
        match (inst.op, inst.attrs) {
            (op, _) if op.is(Properties::DIVERGENT | Properties::IN_REGISTERS) => Self::Source,
            // Nothing is known of what a caller passes.
            (Op::LoadParam, _) => Self::Source,
            // Each cluster has a result of its own. A size of 0 stands for the whole wave.
            (_, Attrs::Reduce { cluster_size, .. }) if cluster_size != 0 => Self::Source,
            (Op::Reduce, _) => Self::AlwaysUniform,
            (op, _) if op.is(Properties::UNIFORM) => Self::AlwaysUniform,
            _ => Self::FollowsOperands,
        }
    }
}

/// Which jumps [`Divergence::find_outermost_targets`] looks at.
#[derive(Clone, Copy, PartialEq)]
enum Jumps {
    All,
    /// Those whose target splits lanes, so that some lanes may take them while others stay.
    Divergent,
}

/// What can differ between lanes in one function. Computing it again reuses its memory.
#[derive(Default)]
pub struct Divergence {
    divergent_values: IdVec<Value, bool>,
    splitting_constructs: IdVec<ConstructId, bool>,
    /// For each construct, the outermost target of a jump that leaves it, or else the construct
    /// itself. While divergence spreads every jump counts, and afterwards only the divergent ones.
    outermost_target: IdVec<ConstructId, ConstructId>,
    /// Where each value's list in `uses` starts.
    first_use: IdVec<Value, u32>,
    uses: Vec<Use>,
    /// The innermost loop around each value's definition.
    defining_loop: IdVec<Value, Option<ConstructId>>,
    jumps: Vec<JumpSite>,
    /// The nodes that are known to be divergent, and whose dependents are not yet marked.
    work_list: Vec<Node>,
}

impl Divergence {
    /// Analyses a function with fresh memory.
    pub fn of(function: &Function) -> Self {
        let mut divergence = Self::default();
        divergence.compute(function, &Cfg::of(function));
        divergence
    }

    /// Whether two active lanes can hold different values.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent_values[value]
    }

    /// Whether some lanes can wait at the end of the construct, or at its else arm, while others
    /// run.
    pub fn splits_lanes(&self, construct: ConstructId) -> bool {
        self.splitting_constructs[construct]
    }

    /// Whether some of the lanes that enter the construct can jump out past its end, while others
    /// stay.
    pub fn loses_lanes(&self, construct: ConstructId) -> bool {
        self.outermost_target[construct] < construct
    }

    /// Analyses a function, and forgets the one before.
    pub fn compute(&mut self, function: &Function, cfg: &Cfg) {
        self.divergent_values.refill(function.insts.len(), false);
        self.splitting_constructs
            .refill(function.constructs.len(), false);
        self.jumps.clear();
        self.jumps.extend(jumps(function));
        self.find_outermost_targets(function, Jumps::All);
        self.mark_sources_and_link_uses(function, cfg);

        while let Some(node) = self.work_list.pop() {
            match node {
                Node::Value(value) => self.spread_by_data_dependence(value),
                Node::Construct(construct) => self.spread_by_sync_dependence(function, construct),
            }
        }
        // A jump that all lanes take together leaves none behind, so it loses no lanes.
        self.find_outermost_targets(function, Jumps::Divergent);
    }

    fn find_outermost_targets(&mut self, function: &Function, which: Jumps) {
        let outermost = &mut self.outermost_target;
        outermost.clear();
        outermost.extend(function.constructs.ids());
        for jump in &self.jumps {
            if let Some(parent) = function.blocks[jump.block].parent
                && (which == Jumps::All || self.splitting_constructs[jump.target])
            {
                outermost[parent] = outermost[parent].min(jump.target);
            }
        }
        // Inner constructs have the greater ids, so one backward sweep takes each target all the
        // way out.
        for (id, construct) in function.constructs.enumerated().rev() {
            if let Some(parent) = construct.parent {
                outermost[parent] = outermost[parent].min(outermost[id]);
            }
        }
    }

    /// Seeds the work list, and lists the uses along which divergence can spread.
    fn mark_sources_and_link_uses(&mut self, function: &Function, cfg: &Cfg) {
        self.first_use.refill(function.insts.len(), NO_USE);
        self.defining_loop.refill(function.insts.len(), None);
        self.uses.clear();
        for (id, block) in function.blocks.enumerated() {
            // Most blocks of a deep nest are empty, and need not pay for the search for their loop.
            if block.insts.len == 0 {
                continue;
            }
            let innermost_loop = ancestors(function, block.parent)
                .find(|&around| function.constructs[around].kind == ConstructKind::Loop);
            for &value in function.block_insts(id) {
                self.defining_loop[value] = innermost_loop;
                match Behaviour::of(&function[value]) {
                    Behaviour::Source => self.mark(Node::Value(value)),
                    Behaviour::AlwaysUniform => {}
                    Behaviour::FollowsOperands => {
                        for (index, &operand) in function.args(value).iter().enumerate() {
                            let used_in = block_of_use(function, cfg, id, value, index);
                            self.link_use(function, operand, Node::Value(value), used_in);
                        }
                    }
                }
            }
        }
        // An if splits lanes if its condition is divergent.
        for (id, construct) in function.constructs.enumerated() {
            if let ConstructKind::If { condition, .. } = construct.kind {
                let used_in = block_before(function, id);
                self.link_use(function, condition, Node::Construct(id), used_in);
            }
        }
    }

    fn link_use(&mut self, function: &Function, value: Value, user: Node, used_in: BlockId) {
        // Temporal divergence without LCSSA form: assume that lanes leave the loop at different
        // times. In that form the use is by an exit phi, which sync dependence judges exactly.
        let leaves_its_loop = self.defining_loop[value]
            .is_some_and(|around| !function.constructs[around].contains(used_in));
        if leaves_its_loop {
            self.mark(user);
        }
        let next = self.first_use[value];
        self.first_use[value] = self.uses.len() as u32;
        self.uses.push(Use { user, next });
    }

    /// Records that a node is divergent. It joins the work list only the first time.
    fn mark(&mut self, node: Node) {
        let is_divergent = match node {
            Node::Value(value) => &mut self.divergent_values[value],
            Node::Construct(construct) => &mut self.splitting_constructs[construct],
        };
        if !*is_divergent {
            *is_divergent = true;
            self.work_list.push(node);
        }
    }

    fn mark_phis(&mut self, function: &Function, block: BlockId) {
        for &phi in function.phis(block) {
            self.mark(Node::Value(phi));
        }
    }

    fn spread_by_data_dependence(&mut self, value: Value) {
        let mut index = self.first_use[value];
        while index != NO_USE {
            let Use { user, next } = self.uses[index as usize];
            self.mark(user);
            index = next;
        }
    }

    /// Marks the joins of a construct that splits lanes.
    fn spread_by_sync_dependence(&mut self, function: &Function, id: ConstructId) {
        let construct = function.constructs[id];
        // Lanes come to the end by different edges or, in a loop, on different trips.
        self.mark_phis(function, construct.after);

        let no_jump_leaves = self.outermost_target[id] == id;
        if no_jump_leaves {
            return;
        }
        // The jumps are in program order, so those inside the construct are one range.
        let first_jump_from = |block| self.jumps.partition_point(|jump| jump.block < block);
        for index in first_jump_from(construct.first)..first_jump_from(construct.after) {
            let JumpSite { block, target } = self.jumps[index];
            if target >= id {
                continue;
            }
            // The jump may be taken while other lanes wait in this construct. Those come to its
            // target later, or by another edge.
            self.mark(Node::Construct(target));
            if function.blocks[block].jump == Some(Jump::Continue(target)) {
                self.mark_phis(function, function.constructs[target].first);
            }
        }
    }
}
