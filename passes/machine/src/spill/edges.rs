//! What is in registers at the top of a block, and the reloads on its edges that make it so.
//!
//! At a join, a value stays in registers only if every edge brings it there. Dropping it costs no
//! code, since it is stored at its definition if it is ever reloaded. The same goes for a phi that
//! shares its slot with all its sources: it turns into a memory phi as soon as one of them arrives
//! in memory. So the first edge into a join lists what it brings, and each later edge can only
//! strike values off. Any other phi keeps what the first edge chose for it, so if that is a
//! register, each later edge must reload its source.
//!
//! A loop's header is walked before its back edge is known, so nothing can be struck off there. The
//! header chooses what the loop needs soonest, and both its edges reload whatever of that they
//! lack.

use super::next_use::{Distance, LOOP_EXIT};
use super::walk::{Backing, NoRoom, Walk};
use shc_machine::{BlockId, InstId, Operand, Temp};

/// How many instructions into a loop the search for values that are worth reloading before it goes.
const LOOKAHEAD: usize = 2048;

/// A phi of the bank, on the edge at hand.
#[derive(Clone, Copy)]
pub struct EdgePhi {
    pub inst: InstId,
    pub result: Temp,
    /// Which of its sources comes along this edge.
    pub source_index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A temp that is live into the block.
    LiveIn,
    Phi,
}

/// A value that could be in registers at the top of a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// To its next use. Sorting puts the nearest first.
    distance: Distance,
    temp: Temp,
    kind: Kind,
    /// It could start the block in memory without any code on this edge.
    arrives_in_memory: bool,
}

impl Walk<'_> {
    /// Starts the block with what its edges have agreed on.
    pub fn enter_block(&mut self) {
        self.resident.clear();
        for &temp in self.expected[self.block].iter().flatten() {
            self.resident.insert(temp, self.program.footprint(temp));
        }
        // Only a back edge can still ask for the list.
        if self.program.latch(self.block).is_none() {
            self.expected[self.block] = None;
        }
        for &phi in self.program.phis(self.block) {
            let Some(result) = self.program.defs(phi)[0].temp_in(self.bank) else {
                continue;
            };
            if self.spilled.is_memory_phi(result) {
                self.spilled
                    .memory_phis
                    .push((self.spilled.slots.of(result), self.block));
            } else {
                self.resident.insert(result, self.program.footprint(result));
            }
        }
    }

    pub fn source_of(&self, phi: EdgePhi) -> Operand {
        self.program.srcs(phi.inst)[phi.source_index]
    }

    /// Adds the code for the edge from the block at hand. An edge out of a branch needs none, as no
    /// edge is critical: its successor has no phis and no other predecessor, and so simply keeps
    /// what arrives.
    pub fn cross_edge(&mut self, succ: BlockId) -> Result<(), NoRoom> {
        let outgoing = self.program.outgoing_phis(self.block, self.bank.graph());
        let in_bank = |(inst, source_index)| {
            Some(EdgePhi {
                inst,
                result: self.program.defs(inst)[0].temp_in(self.bank)?,
                source_index,
            })
        };
        let phis: Vec<EdgePhi> = outgoing.filter_map(in_bank).collect();
        let is_loop = self.program.latch(succ).is_some();
        let mut expected = match self.expected[succ].take() {
            Some(expected) => expected,
            None if is_loop => self.choose_for_loop(succ, &phis),
            None => self.choose_for_join(succ, &phis),
        };
        self.write_memory_phis(&phis)?;

        let in_registers = phis
            .iter()
            .filter(|phi| !self.spilled.is_memory_phi(phi.result));
        if is_loop {
            let sources: Vec<Temp> = in_registers
                .filter_map(|&phi| self.source_of(phi).temp())
                .collect();
            self.bring_into_registers(expected.iter().chain(&sources).copied())?;
        } else {
            // A phi that shares its slot with all its sources can still change its mind. The others
            // cannot, since the earlier edges would have had to copy their sources into the slot.
            let (free_to_move, fixed): (Vec<EdgePhi>, Vec<EdgePhi>) =
                in_registers.partition(|phi| self.shares_slot_with_sources[phi.result]);
            let sources: Vec<Temp> = fixed
                .into_iter()
                .filter_map(|phi| self.source_of(phi).temp())
                .collect();
            self.bring_into_registers(sources.iter().copied())?;
            for phi in free_to_move {
                if self.arrives_in_own_slot(phi) {
                    self.spilled.backing[phi.result] = Backing::MemoryPhi;
                }
            }
            expected.retain(|&temp| self.resident.contains(temp));
        }
        // The back edge is the last that leads to a header.
        self.expected[succ] = (succ > self.block).then_some(expected);
        Ok(())
    }

    /// Whether the phi's source is in the phi's slot, and not in registers.
    fn arrives_in_own_slot(&self, phi: EdgePhi) -> bool {
        let slots = &self.spilled.slots;
        let source = self.source_of(phi).temp();
        source.is_some_and(|source| {
            slots.of(source) == slots.of(phi.result) && !self.resident.contains(source)
        })
    }

    /// The resident temps that are live into the block, and its phis. A phi that nothing reads gets
    /// no register.
    fn arriving(&self, block: BlockId, phis: &[EdgePhi]) -> Vec<Candidate> {
        let live = self
            .resident
            .temps()
            .filter(|&temp| self.liveness.is_live_in(block, temp));
        let mut candidates: Vec<Candidate> = live
            .map(|temp| Candidate {
                distance: 0,
                temp,
                kind: Kind::LiveIn,
                arrives_in_memory: false,
            })
            .collect();
        for &phi in phis {
            if !self.program.defs(phi.inst)[0].dies() {
                let arrives_in_memory = self.arrives_in_own_slot(phi);
                candidates.push(Candidate {
                    distance: 0,
                    temp: phi.result,
                    kind: Kind::Phi,
                    arrives_in_memory,
                });
            }
        }
        candidates
    }

    /// Outside a loop's header, what is in memory stays there until it is used.
    fn choose_for_join(&mut self, join: BlockId, phis: &[EdgePhi]) -> Vec<Temp> {
        let mut candidates = self.arriving(join, phis);
        candidates.retain(|candidate| !candidate.arrives_in_memory);
        let registers: u32 = candidates
            .iter()
            .map(|candidate| self.program.footprint(candidate.temp))
            .sum();
        if registers > self.limit {
            self.sort_nearest_first(&mut candidates, join);
        }
        self.give_registers(&candidates, phis)
    }

    /// A loop starts with what it uses soonest, reloaded before it if need be. A value that it does
    /// not use at all keeps its registers only if they are sure to be spare, since an eviction
    /// inside would cost a reload on each trip.
    fn choose_for_loop(&mut self, header: BlockId, phis: &[EdgePhi]) -> Vec<Temp> {
        let body = self
            .layout
            .loops_around(header)
            .next()
            .expect("a header is in its loop");
        let mut candidates = self.arriving(header, phis);
        for position in body
            .positions
            .clone()
            .skip(self.program.phis(header).len())
            .take(LOOKAHEAD)
        {
            let inst = self.layout.insts[position as usize];
            let read = self
                .program
                .srcs(inst)
                .iter()
                .filter_map(|src| src.temp_in(self.bank));
            let evicted = read.filter(|&temp| {
                !self.resident.contains(temp) && self.liveness.is_live_in(header, temp)
            });
            candidates.extend(evicted.map(|temp| Candidate {
                distance: 0,
                temp,
                kind: Kind::LiveIn,
                arrives_in_memory: true,
            }));
        }
        self.sort_nearest_first(&mut candidates, header);
        candidates.dedup();

        // The loop's demand counts every live value, but those that are no candidates are in memory
        // already.
        let live_candidates = candidates
            .iter()
            .filter(|candidate| candidate.kind == Kind::LiveIn);
        let in_question: u32 = live_candidates
            .map(|candidate| self.program.footprint(candidate.temp))
            .sum();
        let in_memory = self.liveness.live_in_demand(header)[self.bank] - in_question;
        // The registers by which the loop's peak would still pass the limit. Unused values make up
        // for that, the furthest first, and those that remain are spare. With a peak of 30, a limit
        // of 20 and 6 in memory, the furthest 4 registers go, and nearer unused values may stay.
        let mut excess = body.demand.saturating_sub(self.limit + in_memory);

        let mut unused = candidates
            .split_off(candidates.partition_point(|candidate| candidate.distance < LOOP_EXIT));
        while let Some(furthest) = unused.pop() {
            if excess == 0 && !furthest.arrives_in_memory {
                candidates.push(furthest);
            }
            excess = excess.saturating_sub(self.program.footprint(furthest.temp));
        }
        self.give_registers(&candidates, phis)
    }

    fn sort_nearest_first(&self, candidates: &mut [Candidate], block: BlockId) {
        for candidate in candidates.iter_mut() {
            candidate.distance = self.distance_at_top(candidate.temp, block);
        }
        candidates.sort_unstable();
    }

    /// Takes the candidates in order while they fit, and gives those that are not phis. Each of the
    /// block's phis that is not taken becomes a memory phi.
    fn give_registers(&mut self, candidates: &[Candidate], phis: &[EdgePhi]) -> Vec<Temp> {
        for phi in phis {
            self.spilled.backing[phi.result] = Backing::MemoryPhi;
            self.shares_slot_with_sources[phi.result] = self
                .spilled
                .slots
                .is_shared_with_sources(self.program, phi.inst);
        }
        let mut expected = Vec::with_capacity(candidates.len());
        let mut room = self.limit;
        for candidate in candidates {
            let Some(left) = room.checked_sub(self.program.footprint(candidate.temp)) else {
                continue;
            };
            room = left;
            match candidate.kind {
                Kind::LiveIn => expected.push(candidate.temp),
                Kind::Phi => self.spilled.backing[candidate.temp] = Backing::None,
            }
        }
        expected
    }
}
