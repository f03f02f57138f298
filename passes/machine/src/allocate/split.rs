//! What the allocator does when no gap fits a result: it splits live ranges, by moving other temps.
//!
//! First it looks for the run of registers that is cheapest to clear. If the temps in the way have
//! nowhere to go either, it *compacts*: everything that is live gets new registers, with no gaps
//! between. That always works, since the pressure is within the limit.

use super::file::{REGISTERS, Register, RegisterSet};
use super::{Colouring, Placement};
use arrayvec::ArrayVec;
use shc_machine::{BlockId, InstFlags, InstId, Temp};
use std::cmp::Reverse;

/// The temps to move, each with its new register. A result has at most 32 registers to clear.
type Plan = ArrayVec<Placement, 32>;

/// When a temp needs its registers, relative to one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Through,
    /// A source that dies there.
    Before,
    /// A result.
    After,
}

/// A temp that is being packed.
#[derive(Clone, Copy)]
pub struct Piece {
    temp: Temp,
    lifetime: Lifetime,
    register: Register,
}

/// The three runs of a packed file, from the lowest register up. Each is sorted with the strictest
/// alignment first, which leaves no holes inside it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    /// These end on a multiple of four, so anything can follow.
    QuadAligned,
    /// Sources that die and results lie over each other here. At most one register is lost after
    /// them, which is what [`slack`](super::slack) allows for.
    Overlapping,
    Rest,
}

/// Whether the instruction's results may lie over the sources that die in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Overlap {
    Allowed,
    Forbidden,
}

impl Colouring<'_> {
    fn overlap(&self, inst: InstId) -> Overlap {
        if self.program.insts[inst]
            .flags
            .contains(InstFlags::EARLY_CLOBBER)
        {
            Overlap::Forbidden
        } else {
            Overlap::Allowed
        }
    }

    /// Places a result by moving the fewest registers out of its way. Gives whether there was any
    /// way to.
    pub(super) fn move_others_aside(
        &mut self,
        inst: InstId,
        result: Temp,
        freed: RegisterSet,
    ) -> bool {
        let class = self.class(result);
        let Some(last_start) = self.bound.checked_sub(class.dwords().into()) else {
            return false;
        };
        let starts = (0..=last_start).step_by(class.alignment(self.program.config).into());
        let plans = starts.filter_map(|start| {
            Some((
                start,
                self.plan_to_clear(inst, start, class.dwords(), freed)?,
            ))
        });
        let moves = |plan: &Plan| {
            plan.iter()
                .map(|moving| u32::from(self.class(moving.temp).dwords()))
                .sum::<u32>()
        };
        let Some((start, plan)) = plans.min_by_key(|(_, plan)| moves(plan)) else {
            return false;
        };

        for &Placement { temp, .. } in &plan {
            self.note_move(temp);
            self.state.file.take(temp, self.class(temp));
        }
        for Placement { temp, register } in plan {
            self.state.file.put(temp, self.class(temp), register);
        }
        self.state.file.put(result, class, start);
        true
    }

    /// New places for all that lies in so many registers from `start`.
    fn plan_to_clear(
        &self,
        inst: InstId,
        start: Register,
        dwords: u8,
        freed: RegisterSet,
    ) -> Option<Plan> {
        if self.overlap(inst) == Overlap::Forbidden && !freed.is_clear(start, dwords) {
            return None;
        }
        // The moves come before the instruction, when its dying sources still hold their registers.
        let mut taken = self.state.file.taken() | freed;
        taken.insert(start, dwords);
        let mut plan = Plan::new();
        for temp in (start..start + Register::from(dwords))
            .filter_map(|register| self.state.file.owner(register))
        {
            // An earlier result of this instruction does not exist yet, so there is nothing to
            // copy.
            if self
                .program
                .defs(inst)
                .iter()
                .any(|def| def.temp() == Some(temp))
            {
                return None;
            }
            let is_planned = plan.last().is_some_and(|last| last.temp == temp);
            if !is_planned {
                let register =
                    taken.find_clear(self.class(temp), self.program.config, self.bound)?;
                taken.insert(register, self.class(temp).dwords());
                plan.push(Placement { temp, register });
            }
        }
        Some(plan)
    }

    /// A temp that moves twice for one instruction is copied once, from where it was at first.
    fn note_move(&mut self, temp: Temp) {
        if self.state.moved.iter().all(|moved| moved.temp != temp) {
            let register = self.state.file.register(temp);
            self.state.moved.push(Placement { temp, register });
        }
    }

    /// Gives new registers to everything that is live around the instruction, and places all its
    /// results.
    pub(super) fn compact(&mut self, inst: InstId) {
        let bank = self.bank;
        let mut pieces = std::mem::take(&mut self.state.pieces);
        let mut add = |temp, lifetime| {
            if pieces.iter().all(|piece| piece.temp != temp) {
                pieces.push(Piece {
                    temp,
                    lifetime,
                    register: 0,
                });
            }
        };
        let (defs, srcs) = self.program.operands(inst);
        for temp in defs.iter().filter_map(|def| def.temp_in(bank)) {
            add(temp, Lifetime::After);
        }
        for temp in srcs
            .iter()
            .filter(|src| src.dies())
            .filter_map(|src| src.temp_in(bank))
        {
            add(temp, Lifetime::Before);
        }
        for temp in
            (0..REGISTERS as Register).filter_map(|register| self.state.file.owner(register))
        {
            add(temp, Lifetime::Through);
        }

        self.pack(&mut pieces, self.overlap(inst));
        self.state.file.clear();
        for Piece {
            temp,
            lifetime,
            register,
        } in pieces.drain(..)
        {
            if lifetime != Lifetime::After {
                self.note_move(temp);
            }
            match lifetime {
                Lifetime::Before => self.state.file.record(temp, self.class(temp), register),
                Lifetime::Through | Lifetime::After => {
                    self.state.file.put(temp, self.class(temp), register)
                }
            }
        }
        self.state.pieces = pieces;
    }

    /// Lays out a block's live temps and phis without regard to where they come from. Every edge
    /// then gets copies.
    pub(super) fn compact_entry(&mut self, block: BlockId, entry: &mut [Placement]) {
        let bank = self.bank;
        let live = entry.iter().map(|placement| placement.temp);
        let phis = self
            .program
            .phis(block)
            .iter()
            .filter_map(|&phi| self.program.defs(phi)[0].temp_in(bank));
        let mut pieces = std::mem::take(&mut self.state.pieces);
        pieces.extend(live.chain(phis).map(|temp| Piece {
            temp,
            lifetime: Lifetime::Through,
            register: 0,
        }));

        self.pack(&mut pieces, Overlap::Allowed);
        for Piece { temp, register, .. } in pieces.drain(..) {
            if let Ok(index) = entry.binary_search_by_key(&temp, |placement| placement.temp) {
                entry[index].register = register;
                self.state.file.count_as_used(self.class(temp), register);
            } else {
                let defines_it = |phi: &&InstId| self.program.defs(**phi)[0].temp() == Some(temp);
                let phi = *self
                    .program
                    .phis(block)
                    .iter()
                    .find(defines_it)
                    .expect("a phi");
                self.place_phi(phi, register);
            }
        }
        self.state.pieces = pieces;
    }

    /// Gives each piece the lowest registers that are free for its lifetime.
    fn pack(&mut self, pieces: &mut [Piece], overlap: Overlap) {
        let config = self.program.config;
        let lifetime_of = |piece: &Piece| match overlap {
            Overlap::Allowed => piece.lifetime,
            Overlap::Forbidden => Lifetime::Through,
        };
        pieces.sort_unstable_by_key(|piece| {
            let alignment = self.class(piece.temp).alignment(config);
            let run = match lifetime_of(piece) {
                Lifetime::Before | Lifetime::After => Run::Overlapping,
                Lifetime::Through if alignment == 4 => Run::QuadAligned,
                Lifetime::Through => Run::Rest,
            };
            // Keeping the old order leaves many temps where they are.
            (
                run,
                Reverse(alignment),
                self.state.file.register(piece.temp),
                piece.temp,
            )
        });

        let mut taken_before = RegisterSet::default();
        let mut taken_after = RegisterSet::default();
        for piece in pieces {
            let class = self.class(piece.temp);
            let lifetime = lifetime_of(piece);
            let taken = match lifetime {
                Lifetime::Through => taken_before | taken_after,
                Lifetime::Before => taken_before,
                Lifetime::After => taken_after,
            };
            piece.register = taken
                .find_clear(class, config, self.limit)
                .expect("the demand fits the limit");
            // The padding is taken too, since the pressure has counted it.
            let footprint = class.footprint(config) as u8;
            if lifetime != Lifetime::After {
                taken_before.insert(piece.register, footprint);
            }
            if lifetime != Lifetime::Before {
                taken_after.insert(piece.register, footprint);
            }
            self.bound = self
                .bound
                .max(piece.register + Register::from(class.dwords()));
        }
    }
}
