//! How many instructions lie between each point and the next use of each live temp, along the shortest path.

use crate::Liveness;
use shc_base::IdVec;
use shc_machine::{Bank, BlockId, Program, Temp};

pub const NEVER: u32 = u32::MAX;
/// What leaving a loop counts for, so that any use inside the loop is nearer than any after it.
pub const LOOP_EXIT: u32 = 1 << 20;
const FAR: u32 = NEVER / 2;

#[derive(Default)]
pub struct Distances {
    /// Parallel to the live-in lists.
    on_entry: Vec<u32>,
    /// The next use, from the top of the block, as the backward scan stands.
    upcoming: IdVec<Temp, u32>,
    of_phis: IdVec<Temp, u32>,
    loop_depths: IdVec<BlockId, u32>,
    /// For the block last scanned, in reverse: the next use after each source and definition.
    after: Vec<u32>,
}

impl Distances {
    /// The first sweep knows nothing of back edges; the second takes each once, which a shortest path does at most
    /// for its own loop.
    pub fn compute(&mut self, program: &Program, liveness: &Liveness, bank: Bank) {
        self.loop_depths.clear();
        self.loop_depths.extend(program.loop_depths());
        self.on_entry.clear();
        self.on_entry.resize(liveness.live_in_total(), FAR);
        self.upcoming.refill(program.temps.len(), FAR);
        self.of_phis.refill(program.temps.len(), FAR);
        let sweeps = 1 + usize::from(self.loop_depths.iter().any(|&depth| depth > 0));
        for block in (0..sweeps).flat_map(|_| program.blocks.ids().rev()) {
            self.scan(program, liveness, block, bank);
        }
    }

    pub fn on_entry(&self, live_in_index: usize) -> u32 {
        self.on_entry[live_in_index]
    }

    pub fn of_phi(&self, temp: Temp) -> u32 {
        self.of_phis[temp]
    }

    /// The next use after the next operand of the scanned block: each instruction's sources, then its definitions.
    pub fn next(&mut self) -> u32 {
        self.after.pop().expect("an operand that the scan saw")
    }

    pub fn scan(&mut self, program: &Program, liveness: &Liveness, block: BlockId, bank: Bank) {
        let insts = program.block_insts(block);
        let end = insts.len() as u32 + 1;
        let succs = program.succs(block, bank.graph());
        for &succ in succs.iter().skip(1) {
            liveness.live_in(succ, bank).iter().for_each(|&temp| self.upcoming[temp] = FAR);
        }
        for (index, &succ) in succs.iter().enumerate() {
            let leaves_loop = self.loop_depths[succ] < self.loop_depths[block];
            let edge = end + if leaves_loop { LOOP_EXIT } else { 0 };
            for (&temp, &onward) in
                liveness.live_in(succ, bank).iter().zip(&self.on_entry[liveness.live_in_range(succ, bank)])
            {
                let known = if index == 0 { FAR } else { self.upcoming[temp] };
                self.upcoming[temp] = known.min(edge + onward);
            }
            let slot = program.phi_slot(succ, block, bank.graph());
            for &phi in program.phis(succ).iter().filter(|&&phi| program.op(phi) == bank.graph().phi()) {
                if let (Some(def), Some(source)) = (program.defs(phi)[0].temp(), program.srcs(phi)[slot].temp_in(bank))
                {
                    // A copy is no use: the source is needed when the phi is.
                    let through_phi = FAR.min(edge + self.of_phis[def]);
                    let known = if program.srcs(phi)[slot].dies() { FAR } else { self.upcoming[source] };
                    self.upcoming[source] = known.min(through_phi);
                }
            }
        }
        self.after.clear();
        for (position, &inst) in (1..end).zip(insts).rev() {
            let (defs, srcs) = program.operands(inst);
            if program.op(inst).is_phi() {
                defs[0].temp_in(bank).into_iter().for_each(|temp| self.of_phis[temp] = self.upcoming[temp]);
                continue;
            }
            for operand in srcs.iter().chain(defs).rev() {
                self.after
                    .extend(operand.temp_in(bank).map(|temp| if operand.dies() { NEVER } else { self.upcoming[temp] }));
            }
            srcs.iter().filter_map(|src| src.temp_in(bank)).for_each(|temp| self.upcoming[temp] = position);
        }
        for (&temp, at) in liveness.live_in(block, bank).iter().zip(liveness.live_in_range(block, bank)) {
            self.on_entry[at] = self.upcoming[temp];
        }
    }
}
