//! Walks a block backward, to find the last use of each temp and the register pressure at each
//! instruction.

use super::flow::BlockLiveness;
use super::{Demand, Tally, as_demand, raise, weight};
use shc_machine::{BlockId, Graph, InstFlags, InstId, Program, Temp};
use shc_support::IdVec;

#[derive(Clone, Copy)]
struct TempState {
    /// The temp is live where the scan stands if this is the scan's number. So no scan has to clear
    /// the table.
    live_in_scan: u32,
    weight: Tally,
}

#[derive(Default)]
pub struct Scanner {
    temps: IdVec<Temp, TempState>,
    /// Scans are numbered from 1.
    number: u32,
    /// The registers of all that is live where the scan stands.
    live: Tally,
}

impl Scanner {
    pub fn reset(&mut self, program: &Program) {
        self.temps.clear();
        self.temps.extend(program.temps.ids().map(|temp| TempState {
            live_in_scan: 0,
            weight: weight(program, temp),
        }));
        self.number = 0;
    }

    /// Gives the most that the block needs.
    pub fn scan(
        &mut self,
        program: &mut Program,
        block: BlockId,
        blocks: &BlockLiveness,
        inst_demand: &mut IdVec<InstId, Demand>,
    ) -> Demand {
        self.number += 1;
        // Temps that only pass through the block are counted, but never looked at.
        self.live = blocks.live_out_tally(block);
        for temp in blocks.mentioned_and_live_out(block) {
            self.temps[temp].live_in_scan = self.number;
        }
        self.read_phi_sources(program, block, Graph::Logical);
        self.read_phi_sources(program, block, Graph::Linear);

        let mut most = as_demand(self.live);
        let phis = program.phis(block).len();
        for at in (phis..program.block_insts(block).len()).rev() {
            let inst = program.block_insts(block)[at];
            inst_demand[inst] = self.step_back(program, inst);
            raise(&mut most, inst_demand[inst]);
        }
        // All phis are written at once, so even one that nothing reads takes registers beside the
        // others.
        for at in 0..phis {
            let def = &mut program.operands_mut(program.block_insts(block)[at]).0[0];
            let temp = def.temp().expect("a phi defines a temp");
            *def = def.dying(!self.is_live(temp));
            self.make_live(temp);
        }
        raise(&mut most, as_demand(self.live));
        most
    }

    #[inline]
    fn is_live(&self, temp: Temp) -> bool {
        self.temps[temp].live_in_scan == self.number
    }

    #[inline]
    fn make_live(&mut self, temp: Temp) {
        let state = &mut self.temps[temp];
        let was_live = std::mem::replace(&mut state.live_in_scan, self.number) == self.number;
        self.live += if was_live { 0 } else { state.weight };
    }

    /// The successor's phis read their sources at the end of this block. Of several that read one
    /// temp, the first is marked as its last use.
    fn read_phi_sources(&mut self, program: &mut Program, block: BlockId, graph: Graph) {
        let &[succ] = program.succs(block, graph) else {
            return;
        };
        let phis = program.phis(succ).len();
        if phis == 0 {
            return;
        }
        let slot = program.phi_slot(succ, block, graph);
        for at in 0..phis {
            let phi = program.block_insts(succ)[at];
            if program.op(phi) == graph.phi()
                && let source = &mut program.operands_mut(phi).1[slot]
                && let Some(temp) = source.temp()
            {
                *source = source.dying(!self.is_live(temp));
                self.make_live(temp);
            }
        }
    }

    /// Turns what is live after the instruction into what is live before it, and gives what it
    /// needs meanwhile.
    #[inline]
    fn step_back(&mut self, program: &mut Program, inst: InstId) -> Demand {
        let (defs, srcs) = program.operands_mut(inst);
        let mut written = 0;
        for def in defs {
            let Some(temp) = def.temp() else { continue };
            let state = &mut self.temps[temp];
            let is_read_later = std::mem::take(&mut state.live_in_scan) == self.number;
            *def = def.dying(!is_read_later);
            written += state.weight;
            self.live -= if is_read_later { state.weight } else { 0 };
        }
        let passing_through = self.live;
        for src in srcs.iter_mut() {
            *src = src.dying(src.temp().is_some_and(|temp| !self.is_live(temp)));
        }
        srcs.iter()
            .filter_map(|src| src.temp())
            .for_each(|temp| self.make_live(temp));

        if program.insts[inst].flags.contains(InstFlags::ACCUMULATES) {
            tie_accumulator(program, inst);
        }
        // Results can take the registers of sources that die here, unless they are written while
        // those are needed.
        let is_early_clobber = program.insts[inst].flags.contains(InstFlags::EARLY_CLOBBER);
        let beside_results = if is_early_clobber {
            self.live
        } else {
            passing_through
        };
        let mut needed = as_demand(written + beside_results);
        raise(&mut needed, as_demand(self.live));
        needed
    }
}

/// A matrix op writes exactly over its addend, or else over none of its sources.
#[cold]
fn tie_accumulator(program: &mut Program, inst: InstId) {
    let (&addend, factors) = program.srcs(inst).split_last().expect("an addend");
    let is_free = addend.dies()
        && program.is_whole(addend)
        && factors.iter().all(|src| src.temp() != addend.temp());
    let constraint = if is_free {
        InstFlags::TIED
    } else {
        InstFlags::EARLY_CLOBBER
    };
    program.insts[inst].flags = InstFlags::ACCUMULATES | constraint;
}
