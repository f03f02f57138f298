//! The backward pass: places each value, once all its users have their places.

use super::{CodeMotion, LEAST_SAVING, MOST_LEVELS, Position, SGPRS, Spot, VGPRS};
use super::{common_block, is_scalar_compare, registers};
use crate::analysis::{Liveness, block_before, cost, is_speculatable};
use shc_nir::simplify::{Simplifier, WRAPS};
use shc_nir::*;

impl CodeMotion {
    fn end_of(&self, block: BlockId) -> Position {
        Position {
            block,
            index: self.blocks[block].end,
        }
    }

    /// Gives the value that the user is to read.
    #[inline]
    fn note_use(&mut self, value: Value, at: Position) -> Value {
        let own = &mut self.spots[value];
        own.last_own_use = own.last_own_use.max(at.block);
        let value = own.equal;
        let spot = &mut self.spots[value];
        spot.last_use = spot.last_use.max(at.block);
        if at.index < spot.first_use.index {
            spot.first_use = at;
        }
        value
    }

    /// Phis and ifs read at the ends of blocks. Tells whether a phi now has another operand.
    pub(super) fn note_uses_at_ends(&mut self, function: &mut Function, live: &Liveness) -> bool {
        self.cfg.compute(function);
        let mut has_changed_phi = false;
        for block in function.blocks.ids() {
            for index in 0..function.phis(block).len() {
                let phi = function.block_insts(block)[index];
                for (edge, arg) in function
                    .args_mut(phi)
                    .iter_mut()
                    .enumerate()
                    .filter(|_| live.is_live(phi))
                {
                    has_changed_phi |= self.spots[*arg].equal != *arg;
                    *arg = self.note_use(*arg, self.end_of(self.cfg.preds(block)[edge]));
                }
            }
        }
        for construct in function.constructs.iter_mut() {
            if let ConstructKind::If { condition, .. } = &mut construct.kind {
                *condition = self.note_use(*condition, self.end_of(BlockId(construct.first.0 - 1)));
            }
        }
        has_changed_phi
    }

    /// Tells whether a construct has lost a value that is used after it, which may be all that it
    /// was needed for.
    pub(super) fn place(
        &mut self,
        function: &mut Function,
        live: &Liveness,
        s: &Simplifier,
    ) -> bool {
        let mut has_emptied = false;
        for block in function.blocks.ids().rev() {
            let mut here = self.end_of(block);
            for index in (0..function.block_insts(block).len()).rev() {
                let value = function.block_insts(block)[index];
                here.index -= 1;
                if !live.is_live(value) {
                    continue;
                }
                let escapes = !function.encloses(block, self.spots[value].last_own_use.max(block));
                if self.spots[value].equal != value {
                    has_emptied |= escapes;
                    continue;
                }
                let target = self.choose(function, s, value, block);
                match target {
                    Some(target) => {
                        self.spots[value].next =
                            self.arrivals[target.index as usize].replace(value);
                        // A promise not to wrap may have rested on a branch around the old place.
                        function.insts[value].flags -= WRAPS;
                        has_emptied |= escapes;
                    }
                    None => self.spots[value].stays = true,
                }
                if function[value].op != Op::Phi {
                    for arg in function.args_mut(value) {
                        *arg = self.note_use(*arg, target.unwrap_or(here));
                    }
                }
            }
        }
        has_emptied
    }

    /// None for a value that stays where it is.
    fn choose(
        &mut self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        block: BlockId,
    ) -> Option<Position> {
        let Spot {
            home,
            first_use,
            last_use,
            ..
        } = self.spots[value];
        if value < self.first_movable {
            return None;
        }
        // The order within a block is the scheduler's business, but a vector's copies should wait
        // until it is needed.
        let is_used_here = first_use.block == block && function[value].op != Op::Vec;
        if is_used_here && home == block && self.blocks[block].innermost_loop.is_none() {
            return None;
        }
        // A user that has left a loop takes its operands along.
        let mut target = self.hoist(function, s, value, home.min(first_use.block));
        if target == block {
            if is_used_here
                || function[value].op == Op::Phi
                || !is_speculatable(function, value)
                || !function.encloses(block, last_use)
            {
                return None;
            }
            target = common_block(function, first_use.block, last_use)?;
            // Stop before any loop on the way, which would make the value on each trip.
            for _ in 0..MOST_LEVELS {
                let Some(entered) = self.blocks[target]
                    .innermost_loop
                    .filter(|&around| block_before(function, around) >= block)
                else {
                    break;
                };
                target = block_before(function, entered);
            }
            if self.blocks[target].innermost_loop != self.blocks[block].innermost_loop
                || !self.gains_by_sinking(function, s, value, target)
            {
                return None;
            }
        }
        Some(if first_use.block == target {
            first_use
        } else {
            self.end_of(target)
        })
    }

    /// The block before the outermost loop that the value can afford to leave.
    fn hoist(
        &mut self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        mut home: BlockId,
    ) -> BlockId {
        let Spot { floor, saving, .. } = self.spots[value];
        for _ in 0..MOST_LEVELS {
            let Some(around) = self.blocks[home]
                .innermost_loop
                .filter(|&around| floor <= block_before(function, around))
            else {
                break;
            };
            let (file, size) = registers(function, s, value);
            let is_worth_it = cost(&function[value]) > 0
                && !is_scalar_compare(function, s, value)
                && (saving >= LEAST_SAVING || file == SGPRS && function[value].ty != Type::BOOL);
            let Some(left) = self.budgets[around][file]
                .checked_sub(size)
                .filter(|_| is_worth_it)
            else {
                break;
            };
            self.budgets[around][file] = left;
            home = block_before(function, around);
        }
        home
    }

    /// Sinking keeps the operands alive in place of the result, which can cost registers unless the
    /// way is short.
    fn gains_by_sinking(
        &self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        target: BlockId,
    ) -> bool {
        /// From the block before an if to the one after it, which is where an early exit leaves the
        /// rest.
        const SHORT_WAY: u32 = 3;
        let way = target.0 - self.spots[value].home.0;
        if (1..=SHORT_WAY).contains(&way) || cost(&function[value]) == 0 {
            return true;
        }
        let (file, size) = registers(function, s, value);
        let mut needed = [0; 2];
        for &arg in function
            .args(value)
            .iter()
            .filter(|&&arg| !function.is_floating(arg))
        {
            let (file, size) = registers(function, s, arg);
            needed[file] += size;
        }
        match file {
            VGPRS => way > 0 && needed[VGPRS] <= size,
            _ => way > 0 && needed[VGPRS] == 0 && needed[SGPRS] <= size,
        }
    }

    /// Lists each block anew, with the values that stay and those that have arrived.
    pub(super) fn list(&mut self, function: &mut Function) {
        self.order.clear();
        let mut arrivals = self.arrivals.iter();
        for block in function.blocks.iter_mut() {
            let mut list = self.order.add([]);
            for staying in function.order[block.insts].iter().map(Some).chain([None]) {
                let first = *arrivals.next().expect("one for each position");
                for value in std::iter::successors(first, |&value| self.spots[value].next) {
                    self.order.append(&mut list, value);
                }
                if let Some(&value) = staying.filter(|&&value| self.spots[value].stays) {
                    self.order.append(&mut list, value);
                }
            }
            block.insts = list;
        }
        std::mem::swap(&mut self.order, &mut function.order);
    }
}
