//! Slot coalescing: gives a phi and its sources one slot, wherever their lifetimes do not overlap.
//!
//! SSA form cuts one variable into many temps, and phis join them up again. If each had its own
//! slot, a spilled variable would be copied from slot to slot at every join, even where no path
//! changes it:
//!
//! ```text
//! BB0:  %a = ...                 stored in the shared slot
//! BB1:  %b = add %a, 1           stored in the shared slot: %a is not needed again on this path
//! BB2:  (nothing)
//! BB3:  %c = p_phi %b, %a        no code: on either path, the slot holds the right value
//! ```
//!
//! The temps that phis connect form a *web*. Two of them *interfere* if one is live where the other
//! is defined, and then they cannot share. In SSA form the live one must dominate the other, so a
//! walk down the dominator tree need only test each temp against the nearest member above it
//! (Budimlić et al., "Fast Copy Coalescing and Live-Range Identification", 2002).

use super::layout::{Definition, Layout, Uses};
use crate::Liveness;
use shc_machine::{Bank, InstId, Program, Temp};
use shc_support::{Dominance, IdVec, UnionFind};

/// A spill slot, before it has a place. It is named after the first of its temps in the walk down
/// the dominator tree. A temp that interferes with its web simply keeps a slot of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub Temp);

/// The slot of each temp. The temps of one slot are never live together.
pub struct Slots {
    of_temps: IdVec<Temp, Slot>,
    /// By a slot's name.
    is_shared: IdVec<Temp, bool>,
}

struct Member {
    web: Temp,
    temp: Temp,
    definition: Definition,
}

impl Slots {
    pub fn coalesce(
        program: &Program,
        liveness: &Liveness,
        layout: &Layout,
        uses: &Uses,
        bank: Bank,
    ) -> Self {
        let mut slots = Self {
            of_temps: IdVec::default(),
            is_shared: IdVec::filled(program.temps.len(), false),
        };
        slots.of_temps.extend(program.temps.ids().map(Slot));

        let mut dominance = Dominance::of(program.blocks.len(), |block| {
            program.preds(block, bank.graph())
        });
        let preorder = dominance.preorder();
        let mut members = find_webs(program, layout, bank);
        members.sort_unstable_by_key(|it| {
            (
                it.web,
                preorder[it.definition.block],
                it.definition.position,
                it.temp,
            )
        });

        // The members that share the slot and dominate the one at hand, the nearest last.
        let mut above: Vec<&Member> = Vec::new();
        for web in members.chunk_by(|a, b| a.web == b.web) {
            let slot = Slot(web[0].temp);
            above.clear();
            for member in web {
                let Definition {
                    block, position, ..
                } = member.definition;
                while above
                    .pop_if(|last| !dominance.holds(last.definition.block, block))
                    .is_some()
                {}
                let interferes = |nearest: &&Member| {
                    uses.is_live_after(nearest.temp, position, layout, liveness)
                };
                if !above.last().is_some_and(interferes) {
                    slots.of_temps[member.temp] = slot;
                    slots.is_shared[slot.0] |= member.temp != slot.0;
                    above.push(member);
                }
            }
        }
        slots
    }

    pub fn of(&self, temp: Temp) -> Slot {
        self.of_temps[temp]
    }

    /// Whether the slot has more than one temp.
    pub fn is_shared(&self, slot: Slot) -> bool {
        self.is_shared[slot.0]
    }

    /// Gives the program's newest temp a slot of its own.
    pub fn add(&mut self) {
        let temp = self.is_shared.push(false);
        self.of_temps.push(Slot(temp));
    }

    /// Whether the phi would cost nothing in memory: each of its sources has its slot, or is
    /// undefined.
    pub fn is_shared_with_sources(&self, program: &Program, phi: InstId) -> bool {
        let slot = program.defs(phi)[0].temp().map(|temp| self.of(temp));
        program
            .srcs(phi)
            .iter()
            .all(|src| src.is_undefined() || src.temp().map(|temp| self.of(temp)) == slot)
    }
}

/// The temps that are in a web. A source that plainly interferes with its phi is not joined to it,
/// or else one initial value would pull many separate variables into one web. That is so for a
/// source that lives on past the phi, and for another phi of the same block.
fn find_webs(program: &Program, layout: &Layout, bank: Bank) -> Vec<Member> {
    let mut webs = UnionFind::new(program.temps.len());
    let mut is_member = IdVec::filled(program.temps.len(), false);
    for block in program.blocks.ids() {
        let is_phi_here = |temp: Temp| {
            layout.definitions[temp]
                .is_some_and(|def| def.block == block && program.op(def.inst).is_phi())
        };
        for &phi in program.phis(block) {
            let def = program.defs(phi)[0];
            let Some(result) = def.temp_in(bank).filter(|_| !def.dies()) else {
                continue;
            };
            let ending_here = program
                .srcs(phi)
                .iter()
                .filter(|src| src.dies())
                .filter_map(|src| src.temp_in(bank));
            for source in ending_here.filter(|&source| !is_phi_here(source)) {
                webs.join(source, result);
                is_member[source] = true;
                is_member[result] = true;
            }
        }
    }
    let members = program.temps.ids().filter(|&temp| is_member[temp]);
    members
        .filter_map(|temp| {
            Some(Member {
                web: webs.root(temp),
                temp,
                definition: layout.definitions[temp]?,
            })
        })
        .collect()
}
