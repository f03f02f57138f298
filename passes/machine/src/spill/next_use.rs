//! Next-use distance: how long it is until a value is needed again. Belady's rule evicts the value
//! with the longest.
//!
//! Distance is counted in instructions along the layout, not along the shortest path. That suits a
//! GPU, where a wave runs both arms of a divergent `if`, one after the other. It also needs no
//! table for each block: one binary search in a value's uses answers a query.
//!
//! Two things correct for loops. A use earlier in a loop is reached by going round. And leaving a
//! loop counts as very far, so that a value that is needed on every trip never makes way for one
//! that is needed only afterwards.

use super::coalesce::{Slot, Slots};
use super::layout::{Layout, Position, Use, Uses};
use shc_machine::{Bank, BlockId, Program, Temp};

/// A number of instructions, plus [`LOOP_EXIT`] for each loop that is left on the way.
pub type Distance = u64;

pub const LOOP_EXIT: Distance = 1 << 32;
/// Further than any use.
pub const NEVER: Distance = 1 << 48;
/// Uses that lie outside so many loops are all just far, which keeps a query short in a deep nest.
const MOST_LOOPS_LEFT: usize = 4;

/// The uses of each slot. The temps of a slot are one variable, and a phi among them only hands it
/// on. So that is no use, and a temp that flows into such a phi is next needed where the phi is.
pub struct NextUses(Uses);

impl NextUses {
    pub fn of(program: &Program, layout: &Layout, slots: &Slots, bank: Bank) -> Self {
        Self(Uses::filed_under(program, layout, |Use { temp, phi }| {
            let is_handed_on = phi.is_some_and(|result| slots.of(result) == slots.of(temp));
            let is_in_bank = program.temps[temp].file.bank() == Some(bank);
            (is_in_bank && !is_handed_on).then(|| slots.of(temp).0)
        }))
    }

    /// The distance from a position in the block to the temp's next use after it.
    pub fn distance(
        &self,
        temp: Temp,
        block: BlockId,
        from: Position,
        layout: &Layout,
        slots: &Slots,
    ) -> Distance {
        let slot @ Slot(name) = slots.of(temp);
        let uses = self.0.of(name);
        let (earlier, later) = uses.split_at(uses.partition_point(|&position| position <= from));
        let next = later.first().copied();
        let defined_at = layout
            .definitions
            .get(temp.0 as usize)
            .copied()
            .flatten()
            .map(|def| def.position);

        let mut exits = 0;
        for around in layout.loops_around(block).take(MOST_LOOPS_LEFT) {
            let body = &around.positions;
            if next.is_some_and(|next| next < body.end) {
                break;
            }
            // A temp that the loop defines starts afresh on the next trip, unless a phi carries it
            // there.
            let comes_round =
                slots.is_shared(slot) || defined_at.is_some_and(|position| position < body.start);
            let first_in_loop =
                earlier.get(earlier.partition_point(|&position| position < body.start));
            if let Some(first) = first_in_loop.filter(|_| comes_round) {
                return exits
                    + Distance::from(body.end - from)
                    + Distance::from(first - body.start);
            }
            exits += LOOP_EXIT;
        }
        next.map_or(NEVER, |next| exits + Distance::from(next - from))
    }
}
