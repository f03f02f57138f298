//! A machine program: flat tables of temps, instructions and blocks.

use crate::*;
use shc_abi::{Arg, ArgKind, Binding, BindingKind, EntryExec, Interface, Kernargs, Linkage, Stage};
use shc_isa::Config;
use shc_support::{Diagnostic, IdVec, List, Pool, id};

/// The most instructions that the passes may make for one program, pseudo-ops included.
pub const MAX_INSTRUCTIONS: usize = 3_000_000;
/// The most operands, of all those instructions together.
pub const MAX_OPERANDS: usize = 8 * MAX_INSTRUCTIONS;

id!(
    /// Blocks are in layout order. Only a loop's back edge goes to a lower id.
    pub BlockId, "BB"
);

/// One of the two control-flow graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    /// The path of one lane. Vector values live on it.
    Logical,
    /// The path of the wave. Scalar values live on it.
    Linear,
}

impl Graph {
    /// The op that joins values on this graph.
    pub fn phi(self) -> Pseudo {
        if self == Self::Logical {
            Pseudo::Phi
        } else {
            Pseudo::LinearPhi
        }
    }
}

bitflags::bitflags! {
    /// What selection knows about a block's place in the structure of the program.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BlockKind: u8 {
        /// No lane waits at a join, so all that were launched and not killed are active.
        const TOP_LEVEL = 1;
        /// The first block of a loop.
        const LOOP_HEADER = 1 << 1;
        /// A header that sees fewer lanes on later trips.
        const DRAINING = 1 << 2;
        /// The first block after a loop.
        const LOOP_EXIT = 1 << 3;
        /// Ends in a divergent if.
        const BRANCH = 1 << 4;
        /// Between the arms of a divergent if.
        const INVERT = 1 << 5;
        /// Lanes that were apart meet here.
        const MERGE = 1 << 6;
    }
}

/// A block holds phis, then exec writes, the logical part if lanes can be in it, more exec writes,
/// and a branch. Neither graph has a critical edge, and a block with phis is the only successor of
/// its predecessors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// Its instructions, which [`Program::block_insts`] gives.
    pub insts: List,
    /// Its place in the program's structure.
    pub kind: BlockKind,
    preds: [List; 2],
    succs: [[BlockId; 2]; 2],
    succ_counts: [u8; 2],
}

/// What a launch must provide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// One more than the highest register that holds a temp.
    pub registers: PerBank<u32>,
    /// VGPRs above those, for whole-wave code and spilled SGPRs.
    pub linear_vgprs: u32,
    /// Whether an SGPR above those holds the address of spill slots.
    pub spill_address: bool,
    /// Whether spilled SGPRs go on to scratch memory. They pass through the last linear VGPR, while
    /// further SGPRs keep exec.
    pub spill_exec: bool,
    /// Lane masks above those, in a shader with helper lanes. The first is [`Operand::live`]. A
    /// second keeps exec during an instruction that is [`InstFlags::EXACT`].
    pub helper_masks: u32,
    /// AGPRs above those that hold temps, for spilled VGPRs.
    pub spill_agprs: u32,
    /// One more, if a cycle of copies between AGPRs has to be turned.
    pub cycle_agprs: u32,
    /// VGPRs that the two halves of a wave64 share.
    pub shared_vgprs: u32,
    /// The dwords of all spill slots, for the statistics.
    pub spilled: PerBank<u32>,
    /// The shared memory of a workgroup.
    pub lds_bytes: u32,
    /// The scratch memory of each lane, with the spill slots in it.
    pub scratch_bytes: u32,
}

impl Resources {
    /// The lane masks that lie above the SGPRs of the temps.
    pub fn reserved_masks(&self) -> u32 {
        self.helper_masks + u32::from(self.spill_exec)
    }
}

/// One shader, from selection until it is encoded.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The chip and the wave size.
    pub config: Config,
    /// The last pass that ran.
    pub phase: Phase,
    /// The hardware stage, which knows exec at entry and the waves of a group.
    pub stage: Stage,
    /// What a graphics stage exchanges with the hardware around it. No machine pass changes it.
    pub interface: Interface,
    /// Whether it may have matrix ops. Passes skip their work for those if not.
    pub has_matrices: bool,
    /// The same for image ops.
    pub has_images: bool,
    /// The rounding and denormal modes, as in RSRC1.
    pub float_mode: u8,
    /// The bindings that it uses.
    pub bindings: Vec<Binding>,
    /// The kinds of those that are not buffers.
    pub kinds: Vec<BindingKind>,
    /// What the passes must know of the driver's convention.
    pub linkage: Linkage,
    /// The kernarg segment, if the program is for an HSA launch.
    pub kernargs: Option<Kernargs>,
    /// The bytes that `p_constant_address` points to.
    pub constant_data: Vec<u8>,
    /// What `p_startpgm` defines.
    pub args: Vec<Arg>,
    /// The registers and memory that it takes.
    pub resources: Resources,
    /// The class of each temp.
    pub temps: IdVec<Temp, Class>,
    /// Every instruction that was ever made. Only those in a block's list count.
    pub insts: IdVec<InstId, Inst>,
    /// In layout order. The first is the entry.
    pub blocks: IdVec<BlockId, Block>,
    operands: Pool<Operand>,
    order: Pool<InstId>,
    edges: Pool<BlockId>,
}

impl Program {
    /// Empties the program and keeps its memory.
    pub fn reset(&mut self, config: Config) {
        self.config = config;
        self.stage = Stage::default();
        self.interface = Interface::None;
        self.resources = Resources::default();
        self.has_matrices = false;
        self.has_images = false;
        self.args.clear();
        self.phase = Phase::Select;
        self.bindings.clear();
        self.kinds.clear();
        self.linkage = Linkage::empty();
        self.kernargs = None;
        self.constant_data.clear();
        // In text, `%0` stands before a register that holds no temp.
        self.temps.refill(1, Class::S1);
        self.insts.clear();
        self.blocks.clear();
        self.operands.clear();
        self.order.clear();
        self.edges.clear();
    }

    /// Refuses a program that has outgrown the limits that bound the compiler's memory. A pass that
    /// can multiply the program's size asks as it goes.
    #[inline]
    pub fn check_size(&self) -> Result<(), Diagnostic> {
        #[cold]
        fn refusal() -> Diagnostic {
            Diagnostic::new(format!(
                "the machine program grows past the limit of {MAX_INSTRUCTIONS} instructions or {MAX_OPERANDS} operands"
            ))
        }
        let fits =
            self.insts.len() <= MAX_INSTRUCTIONS && self.operands.item_count() <= MAX_OPERANDS;
        if fits { Ok(()) } else { Err(refusal()) }
    }

    /// Whether every wave has all its lanes at the start of the first logical part. Where the
    /// hardware leaves exec undefined, the pass `exec` turns them all on.
    pub fn has_full_waves(&self) -> bool {
        matches!(
            self.stage.exec_at_entry(self.config.wave_size),
            EntryExec::Full | EntryExec::Undefined
        )
    }

    /// The kind of each dword of the launch arguments, in the order in which the program's first
    /// instruction defines them.
    pub fn arg_dword_kinds(&self) -> impl Iterator<Item = ArgKind> {
        self.args
            .iter()
            .flat_map(|arg| std::iter::repeat_n(arg.kind, arg.dwords.into()))
    }

    /// Makes a temp, and gives all of it as an operand.
    #[inline]
    pub fn new_temp(&mut self, class: Class) -> Operand {
        Operand::whole(self.temps.push(class), class)
    }

    /// All of a temp.
    #[inline]
    pub fn operand(&self, temp: Temp) -> Operand {
        Operand::whole(temp, self.temps[temp])
    }

    /// What the temp counts for in register pressure: see [`Class::footprint`].
    #[inline]
    pub fn footprint(&self, temp: Temp) -> u32 {
        self.temps[temp].footprint(self.config)
    }

    /// Whether the operand is a temp, and all of it.
    #[inline]
    pub fn is_whole(&self, operand: Operand) -> bool {
        operand
            .temp()
            .is_some_and(|temp| self.temps[temp].dwords() == operand.dwords())
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn new_inst(&mut self, op: impl Into<Op>, defs: &[Operand], srcs: &[Operand]) -> InstId {
        let operands = self.operands.add(defs.iter().chain(srcs).copied());
        let op = op.into();
        self.insts.push(Inst {
            op,
            operands,
            def_count: defs.len() as u16,
            ordering: crate::Ordering::Normal,
            flags: InstFlags::empty(),
            modifiers: Modifiers::plain(op),
        })
    }

    /// What an instruction does.
    #[inline]
    pub fn op(&self, inst: InstId) -> Op {
        self.insts[inst].op
    }

    /// What an instruction writes.
    #[inline]
    pub fn defs(&self, inst: InstId) -> &[Operand] {
        self.operands(inst).0
    }

    /// What an instruction reads.
    #[inline]
    pub fn srcs(&self, inst: InstId) -> &[Operand] {
        self.operands(inst).1
    }

    /// The definitions and the sources.
    #[inline]
    pub fn operands(&self, inst: InstId) -> (&[Operand], &[Operand]) {
        let inst = &self.insts[inst];
        self.operands[inst.operands].split_at(inst.def_count.into())
    }

    /// The definitions and the sources, to be changed in place.
    #[inline]
    pub fn operands_mut(&mut self, inst: InstId) -> (&mut [Operand], &mut [Operand]) {
        let inst = &self.insts[inst];
        self.operands[inst.operands].split_at_mut(inst.def_count.into())
    }

    /// Gives an instruction without sources other definitions, no more than it has.
    pub fn keep_defs(&mut self, inst: InstId, defs: &[Operand]) {
        self.operands_mut(inst).0[..defs.len()].copy_from_slice(defs);
        let inst = &mut self.insts[inst];
        inst.operands.len = defs.len() as u32;
        inst.def_count = defs.len() as u16;
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn block_insts(&self, block: BlockId) -> &[InstId] {
        &self.order[self.blocks[block].insts]
    }

    /// The phis of both graphs, with which a block starts.
    #[inline]
    pub fn phis(&self, block: BlockId) -> &[InstId] {
        let insts = self.block_insts(block);
        &insts[..insts
            .iter()
            .take_while(|&&inst| self.op(inst).is_phi())
            .count()]
    }

    /// Gives a block a new list of instructions.
    pub fn set_insts(&mut self, block: BlockId, insts: &[InstId]) {
        let list = &mut self.blocks[block].insts;
        if insts.len() <= list.len as usize {
            list.len = insts.len() as u32;
            self.order[*list].copy_from_slice(insts);
        } else {
            *list = self.order.add(insts.iter().copied());
        }
    }

    /// Where code for the block's outgoing edge goes in a list of its instructions. On the logical
    /// graph that is while exec still holds the block's lanes, and on the linear graph it is just
    /// before the branch.
    pub fn edge_position(&self, insts: &[InstId], graph: Graph) -> usize {
        match graph {
            Graph::Logical => insts
                .iter()
                .rposition(|&inst| self.op(inst) == Pseudo::LogicalEnd)
                .expect("a logical end"),
            Graph::Linear => insts.len() - 1,
        }
    }

    /// A block's predecessors in order of id, so a loop's entry comes before its latch.
    #[inline]
    pub fn preds(&self, block: BlockId, graph: Graph) -> &[BlockId] {
        &self.edges[self.blocks[block].preds[graph as usize]]
    }

    /// A block's successors, of which there are at most two.
    #[inline]
    pub fn succs(&self, block: BlockId, graph: Graph) -> &[BlockId] {
        let block = &self.blocks[block];
        &block.succs[graph as usize][..block.succ_counts[graph as usize].into()]
    }

    /// Which source of the phis of `block` comes from `pred`.
    pub fn phi_slot(&self, block: BlockId, pred: BlockId, graph: Graph) -> usize {
        self.preds(block, graph)
            .binary_search(&pred)
            .expect("a predecessor")
    }

    /// The phis of this graph that the block gives a source to, each with that source's index.
    #[inline]
    pub fn outgoing_phis(
        &self,
        block: BlockId,
        graph: Graph,
    ) -> impl Iterator<Item = (InstId, usize)> {
        let phis = match *self.succs(block, graph) {
            [succ] => self.phis(succ),
            _ => &[],
        };
        let slot = if phis.is_empty() {
            0
        } else {
            self.phi_slot(self.succs(block, graph)[0], block, graph)
        };
        phis.iter()
            .filter(move |&&phi| self.op(phi) == graph.phi())
            .map(move |&phi| (phi, slot))
    }

    /// Adds a successor. The predecessors are stale until [`Program::link_preds`].
    pub fn add_edge(&mut self, from: BlockId, to: BlockId, graph: Graph) {
        let block = &mut self.blocks[from];
        let count = &mut block.succ_counts[graph as usize];
        block.succs[graph as usize][usize::from(*count)] = to;
        *count += 1;
    }

    /// Replaces a block's successors. The predecessors are stale until [`Program::link_preds`].
    pub fn set_succs(&mut self, from: BlockId, succs: &[BlockId], graph: Graph) {
        self.blocks[from].succ_counts[graph as usize] = 0;
        for &to in succs {
            self.add_edge(from, to, graph);
        }
    }

    /// Derives the predecessors from the successors.
    pub fn link_preds(&mut self, graph: Graph) {
        let side = graph as usize;
        let succs = |block: Block| {
            block.succs[side]
                .into_iter()
                .take(block.succ_counts[side].into())
        };
        for block in self.blocks.iter_mut() {
            block.preds[side] = List::default();
        }
        for from in self.blocks.ids() {
            succs(self.blocks[from]).for_each(|to| self.blocks[to].preds[side].len += 1);
        }
        for block in self.blocks.iter_mut() {
            let room = self.edges.add(std::iter::repeat_n(
                BlockId(0),
                block.preds[side].len as usize,
            ));
            block.preds[side] = List { len: 0, ..room };
        }
        for from in self.blocks.ids() {
            for to in succs(self.blocks[from]) {
                let preds = &mut self.blocks[to].preds[side];
                preds.len += 1;
                self.edges[*preds][preds.len as usize - 1] = from;
            }
        }
    }

    /// The number of loops around each block. A loop's blocks lie together, from its header to its
    /// latch.
    pub fn loop_depths(&self) -> impl Iterator<Item = u32> {
        self.blocks.ids().scan(0, |depth, block| {
            *depth += u32::from(self.latch(block).is_some());
            let inside = *depth;
            *depth -= self
                .succs(block, Graph::Linear)
                .iter()
                .filter(|&&succ| self.latch(succ) == Some(block))
                .count() as u32;
            Some(inside)
        })
    }

    /// The block with the back edge, if this is a loop's header.
    pub fn latch(&self, header: BlockId) -> Option<BlockId> {
        self.preds(header, Graph::Linear)
            .last()
            .copied()
            .filter(|&last| last >= header)
    }
}
