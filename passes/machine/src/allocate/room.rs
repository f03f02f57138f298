//! What the allocator does when no gap fits: move a few temps aside, or else pack them all.

use super::Colouring;
use super::file::RegisterSet;
use arrayvec::ArrayVec;
use shc_machine::{BlockId, InstFlags, InstId, Temp};
use std::cmp::Reverse;

/// When a temp needs its registers, relative to one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Through,
    Before,
    After,
}

#[derive(Clone, Copy)]
pub struct Piece {
    temp: Temp,
    lifetime: Lifetime,
    register: u16,
}

/// The temps to move, each with its new register.
type Plan = ArrayVec<(Temp, u16), 32>;

impl Colouring<'_> {
    /// Places a definition by splitting the live ranges of the fewest registers in its way.
    pub(super) fn make_room(&mut self, inst: InstId, temp: Temp, dying: RegisterSet) -> bool {
        let class = self.class(temp);
        let Some(last) = self.bound.checked_sub(class.dwords().into()) else {
            return false;
        };
        let windows = (0..=last).step_by(class.alignment(self.program.config).into());
        let plans = windows.filter_map(|start| {
            Some((
                start,
                self.plan_to_clear(inst, start, class.dwords(), dying)?,
            ))
        });
        let cost = |plan: &Plan| {
            plan.iter()
                .map(|&(temp, _)| u32::from(self.class(temp).dwords()))
                .sum::<u32>()
        };
        let Some((start, plan)) = plans.min_by_key(|(_, plan)| cost(plan)) else {
            return false;
        };
        for &(moving, _) in &plan {
            self.note_move(moving);
            self.state.file.take(moving, self.class(moving));
        }
        for (moving, register) in plan.into_iter().chain([(temp, start)]) {
            self.state.file.put(moving, self.class(moving), register);
        }
        true
    }

    fn plan_to_clear(
        &self,
        inst: InstId,
        start: u16,
        dwords: u8,
        dying: RegisterSet,
    ) -> Option<Plan> {
        if self.program.insts[inst]
            .flags
            .contains(InstFlags::EARLY_CLOBBER)
            && !dying.is_clear(start, dwords)
        {
            return None;
        }
        // The moves come before the instruction, when its dying sources still hold their registers.
        let mut taken = self.state.file.taken() | dying;
        taken.insert(start, dwords);
        let mut plan = Plan::new();
        for owner in (start..start + u16::from(dwords))
            .filter_map(|register| self.state.file.owner(register))
        {
            if self
                .program
                .defs(inst)
                .iter()
                .any(|def| def.temp() == Some(owner))
            {
                return None;
            }
            if plan.last().is_none_or(|&(last, _)| last != owner) {
                let register =
                    taken.find_clear(self.class(owner), self.program.config, self.bound)?;
                taken.insert(register, self.class(owner).dwords());
                plan.push((owner, register));
            }
        }
        Some(plan)
    }

    fn note_move(&mut self, temp: Temp) {
        if self.state.moved.iter().all(|&(moved, _)| moved != temp) {
            self.state
                .moved
                .push((temp, self.state.file.register(temp)));
        }
    }

    /// Gives new registers to everything that is live around the instruction, and places all its definitions.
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
        defs.iter()
            .filter_map(|def| def.temp_in(bank))
            .for_each(|temp| add(temp, Lifetime::After));
        let dying = srcs
            .iter()
            .filter(|src| src.dies())
            .filter_map(|src| src.temp_in(bank));
        dying.for_each(|temp| add(temp, Lifetime::Before));
        (0..256)
            .filter_map(|register| self.state.file.owner(register))
            .for_each(|temp| add(temp, Lifetime::Through));

        self.pack(
            &mut pieces,
            self.program.insts[inst]
                .flags
                .contains(InstFlags::EARLY_CLOBBER),
        );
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
                Lifetime::Before => self.state.file.note(temp, self.class(temp), register),
                _ => self.state.file.put(temp, self.class(temp), register),
            }
        }
        self.state.pieces = pieces;
    }

    /// Lays out a block's live temps and phis without regard to where they come from.
    pub(super) fn compact_entry(&mut self, block: BlockId, entry: &mut [(Temp, u16)]) {
        let bank = self.bank;
        let phis = self
            .program
            .phis(block)
            .iter()
            .filter_map(|&phi| self.program.defs(phi)[0].temp_in(bank));
        let mut pieces = std::mem::take(&mut self.state.pieces);
        pieces.extend(
            entry
                .iter()
                .map(|&(temp, _)| temp)
                .chain(phis)
                .map(|temp| Piece {
                    temp,
                    lifetime: Lifetime::Through,
                    register: 0,
                }),
        );
        self.pack(&mut pieces, false);
        for Piece { temp, register, .. } in pieces.drain(..) {
            if let Ok(index) = entry.binary_search_by_key(&temp, |&(live, _)| live) {
                entry[index].1 = register;
                self.state.file.note_use(self.class(temp), register);
            } else {
                let defines = |phi: &&InstId| self.program.defs(**phi)[0].temp() == Some(temp);
                self.place_phi(
                    *self
                        .program
                        .phis(block)
                        .iter()
                        .find(defines)
                        .expect("a phi"),
                    register,
                );
            }
        }
        self.state.pieces = pieces;
    }

    /// Strictest alignment first leaves no holes. The sources that die and the definitions overlap as one run, after
    /// which at most one register is lost to alignment.
    fn pack(&mut self, pieces: &mut [Piece], early_clobber: bool) {
        let config = self.program.config;
        let lifetime = |piece: &Piece| {
            if early_clobber {
                Lifetime::Through
            } else {
                piece.lifetime
            }
        };
        pieces.sort_unstable_by_key(|piece| {
            let alignment = self.class(piece.temp).alignment(config);
            let phase = if lifetime(piece) != Lifetime::Through {
                1
            } else if alignment == 4 {
                0
            } else {
                2
            };
            (
                phase,
                Reverse(alignment),
                self.state.file.register(piece.temp),
                piece.temp,
            )
        });
        let (mut before, mut after) = (RegisterSet::default(), RegisterSet::default());
        for piece in pieces {
            let (class, lifetime) = (self.class(piece.temp), lifetime(piece));
            let taken = match lifetime {
                Lifetime::Through => before | after,
                Lifetime::Before => before,
                Lifetime::After => after,
            };
            piece.register = taken
                .find_clear(class, config, self.limit)
                .expect("the demand fits the limit");
            for (set, free_when) in [
                (&mut before, Lifetime::After),
                (&mut after, Lifetime::Before),
            ] {
                if lifetime != free_when {
                    set.insert(piece.register, class.footprint(config) as u8);
                }
            }
            self.bound = self.bound.max(piece.register + u16::from(class.dwords()));
        }
    }
}
