//! The dependence graph of a block's logical part: an edge says that one instruction must stay
//! after another.
//!
//! In SSA form no register is written twice, so the only edges between registers are from a result
//! to its readers. The rest order memory. scc is the exception, as there is just one: an
//! instruction that sets it and those that read it form one node, and so nothing can come between
//! them.

use super::Pressure;
use super::clauses::find_clauses;
use super::latency::{FAR_SLOTS, Latency};
use crate::Liveness;
use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use shc_isa::{Access, Flags, Space};
use shc_machine::{BlockId, File, InstId, Op, Ordering, Program, Pseudo, Temp};
use shc_support::IdVec;
use std::ops::Range;

/// The wait states between a vector instruction and an MFMA that reads its result.
const BEFORE_MFMA: u8 = 2;
/// In place of the index of a node or an edge. It is past the end of any table, so `get` finds
/// nothing there.
const NONE: u32 = u32::MAX;

/// Instructions that move as one. Nodes are numbered in the old order.
pub struct Node {
    /// Indices into the block's list.
    pub insts: Range<usize>,
    pub latency: u32,
    /// The slots that it waits for any source, beyond that one's latency.
    pub extra_wait: u8,
    /// How many nodes it may overtake for the sake of a load: itself, or one that waits for it. 0
    /// if there is none.
    pub reach: u32,
    /// Whether it leads to a load that another load waits for. Those are the longest chains, so
    /// they start first.
    pub leads_chain: bool,
    /// The first load of the clause of image loads that it is in, or lies amid and may feed.
    pub clause: Option<u32>,
    /// The head of its chain of edges.
    first_edge: u32,

    // The list scheduler changes the rest as it goes.
    pub is_scheduled: bool,
    /// The nodes that it must stay after, and that are not scheduled yet.
    pub unmet: u32,
    /// When its sources will have arrived, as far as they are scheduled.
    pub ready_at: u32,
    /// The pressure at its place in the old order, with all that has overtaken it.
    pub pressure: Pressure,
    /// It cannot overtake until the oldest node has this number, since the pressure before that is
    /// too high.
    pub held_back_until: usize,
}

impl Node {
    /// Whether it loads from memory, and is not just on the way to such a load.
    pub fn is_far_load(&self) -> bool {
        self.latency == FAR_SLOTS
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependence {
    /// The later node reads a result of the earlier, and so waits for its latency.
    Data,
    /// The later node need only be issued later.
    Order,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: u32,
    pub kind: Dependence,
    next: u32,
}

/// What is known of a temp in the block at hand.
#[derive(Clone, Copy)]
pub struct TempState {
    /// The rest is stale if this is another block. So the table need not be cleared for each.
    block: BlockId,
    producer: u32,
    pub unscheduled_uses: u32,
}

impl TempState {
    pub const UNSEEN: Self = Self {
        block: BlockId(NONE),
        producer: NONE,
        unscheduled_uses: 0,
    };
}

/// Storage in which accesses must keep their order. Accesses to different ones pass each other
/// freely.
#[derive(Clone, Copy)]
enum Storage {
    /// Buffers and global memory, any two of which may be the same.
    Buffers,
    Shared,
    Scratch,
    /// These hold no temps, so no data edge orders their users.
    LinearVgprs,
}

impl Storage {
    const ALL: &[Self; 4] = &[
        Self::Buffers,
        Self::Shared,
        Self::Scratch,
        Self::LinearVgprs,
    ];
}

/// How an instruction keeps its place among the accesses to a storage.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It may rise past a write, but no later write or barrier overtakes it: a kernel that works in
    /// place overwrites its read-only input through another binding, once it has read it.
    EarlyRead,
    /// It passes other reads.
    Read,
    /// It passes nothing.
    Write,
}

struct MemoryUse {
    storages: &'static [Storage],
    role: Role,
}

impl MemoryUse {
    fn of(program: &Program, inst: InstId) -> Option<Self> {
        const BARRIER: MemoryUse = MemoryUse {
            storages: Storage::ALL,
            role: Role::Write,
        };
        let (defs, srcs) = program.operands(inst);
        if defs.iter().chain(srcs).any(|operand| {
            operand.linear_index().is_some() || operand.is_m0() || operand.is_live_mask()
        }) {
            return Some(Self {
                storages: storages_without_temps(program, inst),
                role: Role::Write,
            });
        }
        let op = match program.op(inst) {
            Op::Pseudo(Pseudo::Fence(_) | Pseudo::QuitIfZero | Pseudo::ExportDualSource) => {
                return Some(BARRIER);
            }
            Op::Pseudo(_) => return None,
            Op::Hardware(op) => op,
        };
        let Some(memory) = op.info().memory else {
            // Exports and messages are among these, so they keep their order.
            return op.is(Flags::SIDE_EFFECTS).then_some(BARRIER);
        };
        let storages: &[Storage] = match memory.space {
            Space::Lds => &[Storage::Shared],
            Space::Scratch => &[Storage::Scratch],
            _ => &[Storage::Buffers],
        };
        let role = match (memory.access, program.insts[inst].ordering) {
            (Access::Load, Ordering::Free) => Role::EarlyRead,
            (Access::Load, Ordering::Normal) => Role::Read,
            _ => Role::Write,
        };
        Some(Self { storages, role })
    }
}

/// Orders an instruction that names a linear VGPR, m0 or the live lanes, for which there are no
/// data edges.
#[cold]
fn storages_without_temps(program: &Program, inst: InstId) -> &'static [Storage] {
    let (defs, srcs) = program.operands(inst);
    let operands = || defs.iter().chain(srcs);
    // A store or an export must stay on its side of a demote.
    if operands().any(|operand| operand.is_live_mask()) || program.op(inst).excludes_helpers() {
        return Storage::ALL;
    }
    if !operands().any(|operand| operand.is_m0()) {
        return &[Storage::LinearVgprs];
    }
    // m0 counts as a part of shared memory, since mostly accesses to that read it.
    let touches_nothing_else = |op: shc_isa::Op| match op.info().memory {
        Some(memory) => memory.space == Space::Lds,
        None => !op.is(Flags::SIDE_EFFECTS),
    };
    let names_linear = operands().any(|operand| operand.linear_index().is_some());
    if !names_linear
        && program
            .op(inst)
            .hardware()
            .is_some_and(touches_nothing_else)
    {
        &[Storage::Shared]
    } else {
        Storage::ALL
    }
}

/// The accesses to one storage that a later one may have to stay after.
struct History<'a> {
    last_write: u32,
    reads_since: BumpVec<'a, u32>,
}

pub struct DependenceGraph<'a> {
    pub program: &'a Program,
    /// The block's list, in the old order.
    pub insts: &'a [InstId],
    pub temps: &'a mut IdVec<Temp, TempState>,
    pub nodes: BumpVec<'a, Node>,
    edges: BumpVec<'a, Edge>,
}

impl<'a> DependenceGraph<'a> {
    pub fn new(
        program: &'a Program,
        liveness: &Liveness,
        block: BlockId,
        region: Range<usize>,
        temps: &'a mut IdVec<Temp, TempState>,
        arena: &'a Bump,
    ) -> Self {
        let nodes = BumpVec::with_capacity_in(region.len(), arena);
        let mut graph = Self {
            program,
            insts: program.block_insts(block),
            temps,
            nodes,
            edges: BumpVec::new_in(arena),
        };
        graph.add_nodes(liveness, region);
        graph.add_edges(block, arena);
        graph.spread_urgency();
        if program.has_images {
            find_clauses(&mut graph);
        }
        graph
    }

    /// Visits the edges out of a node, each with the node that it leads to.
    #[inline]
    pub fn for_each_dependent(
        &mut self,
        node: usize,
        mut visit: impl FnMut(Dependence, &mut Node),
    ) {
        let mut next = self.nodes[node].first_edge;
        while let Some(edge) = self.edges.get(next as usize) {
            visit(edge.kind, &mut self.nodes[edge.to as usize]);
            next = edge.next;
        }
    }

    /// A node ends wherever scc is dead. A condition for the block's branch is still live at the
    /// end, so it joins no node and stays last.
    fn add_nodes(&mut self, liveness: &Liveness, region: Range<usize>) {
        let mut first = region.start;
        let mut scc_is_live = false;
        let mut slowest = Latency::default();
        let mut pressure = Pressure::default();
        for index in region {
            let inst = self.insts[index];
            let (defs, srcs) = self.program.operands(inst);
            for operand in [srcs.last(), defs.last()].into_iter().flatten() {
                if operand.file() == Some(File::Scc) {
                    scc_is_live = !operand.dies();
                }
            }
            slowest = slowest.max(Latency::of(self.program, inst));
            pressure = pressure.zip(Pressure::of(liveness.inst_demand[inst]), i32::max);
            // A write to m0 stays just before its reader, which leaves m0 free for copies to
            // borrow.
            if scc_is_live || defs.first().is_some_and(|def| def.is_m0()) {
                continue;
            }
            let is_mfma = self.program.has_matrices
                && self
                    .program
                    .op(inst)
                    .hardware()
                    .is_some_and(|op| op.is(Flags::MFMA));
            // An export reads its VGPRs late. What it overtook would get those for its results, and
            // have to wait for it.
            let stays_behind = self.program.op(inst) == shc_isa::Op::exp;
            self.nodes.push(Node {
                insts: first..index + 1,
                latency: slowest.slots,
                extra_wait: if is_mfma { BEFORE_MFMA } else { 0 },
                reach: slowest.reach,
                leads_chain: false,
                clause: None,
                first_edge: NONE,
                is_scheduled: false,
                unmet: 0,
                ready_at: 0,
                pressure,
                held_back_until: if stays_behind { self.nodes.len() } else { 0 },
            });
            first = index + 1;
            slowest = Latency::default();
            pressure = Pressure::default();
        }
    }

    fn add_edges(&mut self, block: BlockId, arena: &Bump) {
        let mut histories = Storage::ALL.map(|_| History {
            last_write: NONE,
            reads_since: BumpVec::new_in(arena),
        });
        for node in 0..self.nodes.len() as u32 {
            for &inst in &self.insts[self.nodes[node as usize].insts.clone()] {
                self.add_data_edges(block, inst, node);
                if let Some(MemoryUse { storages, role }) = MemoryUse::of(self.program, inst) {
                    for &storage in storages {
                        self.add_order_edges(&mut histories[storage as usize], role, node);
                    }
                }
            }
        }
    }

    #[inline]
    fn add_data_edges(&mut self, block: BlockId, inst: InstId, node: u32) {
        let (defs, srcs) = self.program.operands(inst);
        for (temp, _) in srcs.iter().filter_map(|src| src.allocatable()) {
            let state = &mut self.temps[temp];
            if state.block != block {
                *state = TempState {
                    block,
                    ..TempState::UNSEEN
                };
            }
            state.unscheduled_uses += 1;
            let producer = state.producer;
            self.add_edge(producer, node, Dependence::Data);
        }
        for (temp, _) in defs.iter().filter_map(|def| def.allocatable()) {
            self.temps[temp] = TempState {
                block,
                producer: node,
                unscheduled_uses: 0,
            };
        }
    }

    /// Each write is after the one before, so an edge from the last orders a node after them all.
    fn add_order_edges(&mut self, history: &mut History, role: Role, node: u32) {
        if role != Role::EarlyRead {
            self.add_edge(history.last_write, node, Dependence::Order);
        }
        if role == Role::Write {
            for read in history.reads_since.drain(..) {
                self.add_edge(read, node, Dependence::Order);
            }
            history.last_write = node;
        } else {
            history.reads_since.push(node);
        }
    }

    #[inline]
    fn add_edge(&mut self, earlier: u32, later: u32, kind: Dependence) {
        if earlier != NONE && earlier != later {
            let next = std::mem::replace(
                &mut self.nodes[earlier as usize].first_edge,
                self.edges.len() as u32,
            );
            self.edges.push(Edge {
                to: later,
                kind,
                next,
            });
            self.nodes[later as usize].unmet += 1;
        }
    }

    /// A load can only start early if its address does, so all that feeds it gets its reach.
    fn spread_urgency(&mut self) {
        for index in (0..self.nodes.len()).rev() {
            let mut fed_reach = 0;
            let mut feeds_chain = false;
            self.for_each_dependent(index, |kind, dependent| {
                if kind == Dependence::Data {
                    fed_reach = fed_reach.max(dependent.reach);
                    feeds_chain |= dependent.leads_chain;
                }
            });
            let node = &mut self.nodes[index];
            let is_load_for_a_load = node.reach > 0 && fed_reach > 0;
            node.leads_chain = feeds_chain || is_load_for_a_load;
            node.reach = node.reach.max(fed_reach);
        }
    }
}
