//! Which temps are live where, and how many registers that takes.
//!
//! Each temp that crosses a block boundary is followed backwards from its uses to its definitions, on its own
//! graph. So the cost is the size of the answer, and a temp that the spiller defines twice needs no special care.
//!
//! Requires: predecessors are linked.
//! Ensures:  every operand's `dies` flag is right, and a matrix op is tied to its addend if that dies there.

use bitvec::vec::BitVec;
use shc_base::{Id, IdVec};
use shc_machine::{Bank, BlockId, Graph, InstFlags, InstId, PerBank, Program, Pseudo, Temp};

/// Registers in use, by bank.
pub type Demand = PerBank<u32>;

const NOWHERE: BlockId = BlockId(u32::MAX);
const END: u32 = u32::MAX;

/// A block that defines a temp, or needs it from its predecessors.
#[derive(Clone, Copy)]
struct Mention {
    block: BlockId,
    defines: bool,
    next: u32,
}

#[derive(Clone, Copy)]
struct Trail {
    /// The block in which the scan last met a definition.
    defined_in: BlockId,
    needed_in: BlockId,
    mentions: u32,
}

#[derive(Default)]
pub struct Liveness {
    /// The most that any point of the program needs.
    pub demand: Demand,
    pub block_demand: IdVec<BlockId, Demand>,
    /// What is needed while an instruction runs. The scheduler, spiller and allocator all go by this.
    pub inst_demand: IdVec<InstId, Demand>,
    /// Where the live-in list of each block and bank starts in `live_in`.
    starts: Vec<u32>,
    live_in: Vec<Temp>,
    crosses_blocks: BitVec,
    trails: IdVec<Temp, Trail>,
    mentions: Vec<Mention>,
    found: Vec<(u32, Temp)>,
    /// For each block, the last temp that it was found to define, and to have live on entry.
    marks: IdVec<BlockId, [Temp; 2]>,
    stack: Vec<BlockId>,
    scanned: IdVec<Temp, Scanned>,
    /// Scans are numbered from 1.
    scan: u32,
}

#[derive(Clone, Copy)]
struct Scanned {
    /// The backward scan that holds the temp live.
    live_in_scan: u32,
    /// Its footprint, in its bank's field of a [`Tally`].
    weight: Tally,
}

/// A [`Demand`] as one number, so that a temp is counted with one addition whatever its bank.
type Tally = u64;

/// Room for two million live registers of each bank, which is far past what scratch memory could take.
const TALLY_BITS: u32 = 21;

fn untally(tally: Tally) -> Demand {
    let field = |bank: u32| (tally >> (TALLY_BITS * bank)) as u32 % (1 << TALLY_BITS);
    PerBank([field(0), field(1), field(2)])
}

fn list_index(block: BlockId, bank: Bank) -> usize {
    block.index() * Bank::ALL.len() + bank as usize
}

impl Liveness {
    /// The temps that are live before the block's phis, in order of id. What only a phi reads is not among them.
    pub fn live_in(&self, block: BlockId, bank: Bank) -> &[Temp] {
        &self.live_in[self.live_in_range(block, bank)]
    }

    /// The place of that list among all lists, for data that runs parallel to them.
    pub fn live_in_range(&self, block: BlockId, bank: Bank) -> std::ops::Range<usize> {
        let index = list_index(block, bank);
        self.starts[index] as usize..self.starts[index + 1] as usize
    }

    pub fn live_in_total(&self) -> usize {
        self.live_in.len()
    }

    pub fn crosses_blocks(&self, temp: Temp) -> bool {
        self.crosses_blocks[temp.index()]
    }

    pub fn compute(&mut self, program: &mut Program) {
        self.collect_mentions(program);
        self.follow_temps(program);
        self.sort_by_block(program.blocks.len());
        self.block_demand.refill(program.blocks.len(), Demand::default());
        self.inst_demand.refill(program.insts.len(), Demand::default());
        self.scanned.clear();
        self.scanned.extend(program.temps.iter().map(|class| {
            let weight = class
                .file
                .bank()
                .map_or(0, |bank| Tally::from(class.footprint(program.config)) << (TALLY_BITS * bank as u32));
            Scanned { live_in_scan: 0, weight }
        }));
        self.scan = 0;
        self.update(program, program.blocks.ids());
    }

    /// Gives a program that was allocated elsewhere the `dies` flags and the register counts that the allocator leaves.
    pub fn adopt_allocation(&mut self, program: &mut Program) {
        self.compute(program);
        for block in program.blocks.ids() {
            for at in 0..program.block_insts(block).len() {
                let (inst, mut counts) = (program.block_insts(block)[at], program.resources.registers);
                let is_copy = program.op(inst) == Pseudo::ParallelCopy;
                let (defs, srcs) = program.operands_mut(inst);
                for (index, def) in defs.iter_mut().enumerate() {
                    let Some(((temp, bank), reg)) = def.allocatable().zip(def.reg()) else { continue };
                    if reg.is_sgpr() || reg.is_vector() {
                        counts[bank] = counts[bank].max(reg.number() + u32::from(def.dwords()));
                    }
                    // A move ends nothing.
                    if is_copy && srcs[index].temp() == Some(temp) {
                        (*def, srcs[index]) = (def.dying(false), srcs[index].dying(false));
                    }
                }
                program.resources.registers = counts;
            }
        }
    }

    /// Catches up with blocks whose instructions have only changed their order.
    pub fn update(&mut self, program: &mut Program, blocks: impl Iterator<Item = BlockId>) {
        blocks.for_each(|block| self.scan(program, block));
        self.demand = Demand::default();
        self.block_demand.iter().for_each(|&demand| raise(&mut self.demand, demand));
    }

    fn collect_mentions(&mut self, program: &Program) {
        self.trails.refill(program.temps.len(), Trail { defined_in: NOWHERE, needed_in: NOWHERE, mentions: END });
        self.crosses_blocks.clear();
        self.crosses_blocks.resize(program.temps.len(), false);
        self.mentions.clear();
        for block in program.blocks.ids() {
            for &inst in program.block_insts(block) {
                let (defs, srcs) = program.operands(inst);
                if !program.op(inst).is_phi() {
                    srcs.iter().filter_map(|src| src.allocatable()).for_each(|(temp, _)| self.need(temp, block));
                }
                for (temp, _) in defs.iter().filter_map(|def| def.allocatable()) {
                    self.trails[temp].defined_in = block;
                    self.mention(temp, block, true);
                }
            }
            for graph in [Graph::Logical, Graph::Linear] {
                phi_sources(program, block, graph).for_each(|temp| self.need(temp, block));
            }
        }
    }

    #[inline]
    fn need(&mut self, temp: Temp, block: BlockId) {
        let trail = &mut self.trails[temp];
        if trail.defined_in != block && trail.needed_in != block {
            trail.needed_in = block;
            self.crosses_blocks.set(temp.index(), true);
            self.mention(temp, block, false);
        }
    }

    #[inline]
    fn mention(&mut self, temp: Temp, block: BlockId, defines: bool) {
        let next = std::mem::replace(&mut self.trails[temp].mentions, self.mentions.len() as u32);
        self.mentions.push(Mention { block, defines, next });
    }

    fn follow_temps(&mut self, program: &Program) {
        self.found.clear();
        self.marks.refill(program.blocks.len(), [Temp(u32::MAX); 2]);
        for temp in self.crosses_blocks.iter_ones().map(Temp::new) {
            let bank = program.temps[temp].file.bank().expect("scc stays in its block");
            let mut next = self.trails[temp].mentions;
            while let Some(mention) = self.mentions.get(next as usize) {
                self.marks[mention.block][usize::from(!mention.defines)] = temp;
                self.stack.extend((!mention.defines).then_some(mention.block));
                next = mention.next;
            }
            while let Some(block) = self.stack.pop() {
                self.found.push((list_index(block, bank) as u32, temp));
                for &pred in program.preds(block, bank.graph()) {
                    if !self.marks[pred].contains(&temp) {
                        self.marks[pred][1] = temp;
                        self.stack.push(pred);
                    }
                }
            }
        }
    }

    /// A counting sort, which keeps each list in order of temp.
    fn sort_by_block(&mut self, blocks: usize) {
        self.starts.clear();
        self.starts.resize(blocks * Bank::ALL.len() + 2, 0);
        for &(list, _) in &self.found {
            self.starts[list as usize + 2] += 1;
        }
        for index in 1..self.starts.len() {
            self.starts[index] += self.starts[index - 1];
        }
        self.live_in.clear();
        self.live_in.resize(self.found.len(), Temp(0));
        for &(list, temp) in &self.found {
            let next = &mut self.starts[list as usize + 1];
            self.live_in[*next as usize] = temp;
            *next += 1;
        }
    }

    fn scan(&mut self, program: &mut Program, block: BlockId) {
        self.scan += 1;
        let mut live = self.enliven_outgoing(program, block);
        let mut most = untally(live);
        let phis = program.phis(block).len();
        for at in (phis..program.block_insts(block).len()).rev() {
            let inst = program.block_insts(block)[at];
            let needed = self.step_back(program, inst, &mut live);
            self.inst_demand[inst] = needed;
            raise(&mut most, needed);
        }
        for at in 0..phis {
            let def = &mut program.operands_mut(program.block_insts(block)[at]).0[0];
            let added = self.enliven(def.temp().expect("a phi defines a temp"));
            (live, *def) = (live + added, def.dying(added > 0));
        }
        raise(&mut most, untally(live));
        self.block_demand[block] = most;
    }

    /// Gives what that adds to the live registers.
    #[inline]
    fn enliven(&mut self, temp: Temp) -> Tally {
        let scanned = &mut self.scanned[temp];
        if std::mem::replace(&mut scanned.live_in_scan, self.scan) == self.scan { 0 } else { scanned.weight }
    }

    /// Marks what is live at the end of the block, and the phi sources that end there.
    fn enliven_outgoing(&mut self, program: &mut Program, block: BlockId) -> Tally {
        let mut live = 0;
        for bank in Bank::ALL {
            for &succ in program.succs(block, bank.graph()) {
                live += self.live_in_range(succ, bank).map(|at| self.enliven(self.live_in[at])).sum::<Tally>();
            }
        }
        for graph in [Graph::Logical, Graph::Linear] {
            let &[succ] = program.succs(block, graph) else { continue };
            let phis = program.phis(succ).len();
            let slot = if phis > 0 { program.phi_slot(succ, block, graph) } else { continue };
            for at in 0..phis {
                let phi = program.block_insts(succ)[at];
                if program.op(phi) == graph.phi()
                    && let source = &mut program.operands_mut(phi).1[slot]
                    && let Some(temp) = source.temp()
                {
                    let added = self.enliven(temp);
                    (live, *source) = (live + added, source.dying(added > 0));
                }
            }
        }
        live
    }

    /// Turns what is live after the instruction into what is live before, and gives what it needs meanwhile.
    #[inline]
    fn step_back(&mut self, program: &mut Program, inst: InstId, live: &mut Tally) -> Demand {
        let ((defs, srcs), mut written) = (program.operands_mut(inst), 0);
        for def in defs {
            let Some(temp) = def.temp() else { continue };
            let Scanned { live_in_scan, weight } = &mut self.scanned[temp];
            *def = def.dying(std::mem::take(live_in_scan) != self.scan);
            written += *weight;
            *live -= if def.dies() { 0 } else { *weight };
        }
        let through = *live;
        for src in srcs.iter_mut() {
            *src = src.dying(src.temp().is_some_and(|temp| self.scanned[temp].live_in_scan != self.scan));
        }
        *live += srcs.iter().filter_map(|src| src.temp()).map(|temp| self.enliven(temp)).sum::<Tally>();
        if program.insts[inst].flags.contains(InstFlags::ACCUMULATES) {
            tie_accumulator(program, inst);
        }
        let early_clobber = program.insts[inst].flags.contains(InstFlags::EARLY_CLOBBER);
        let mut needed = untally(written + if early_clobber { *live } else { through });
        raise(&mut needed, untally(*live));
        needed
    }
}

#[cold]
fn tie_accumulator(program: &mut Program, inst: InstId) {
    let (&addend, factors) = program.srcs(inst).split_last().expect("an addend");
    let is_free = addend.dies() && program.is_whole(addend) && factors.iter().all(|src| src.temp() != addend.temp());
    program.insts[inst].flags =
        InstFlags::ACCUMULATES | if is_free { InstFlags::TIED } else { InstFlags::EARLY_CLOBBER };
}

/// The temps that the block gives to its successor's phis on one graph.
fn phi_sources(program: &Program, block: BlockId, graph: Graph) -> impl Iterator<Item = Temp> {
    let (phis, slot) = match *program.succs(block, graph) {
        [succ] if !program.phis(succ).is_empty() => (program.phis(succ), program.phi_slot(succ, block, graph)),
        _ => (&[][..], 0),
    };
    let on_graph = phis.iter().filter(move |&&phi| program.op(phi) == graph.phi());
    on_graph.filter_map(move |&phi| program.srcs(phi)[slot].temp())
}

#[inline]
fn raise(most: &mut Demand, demand: Demand) {
    for bank in Bank::ALL {
        most[bank] = most[bank].max(demand[bank]);
    }
}
