//! Counted loop nests that are small enough to be unrolled.
//!
//! Bounds and jumps depend on the outer counters. So each copy of an inner loop has a trip count of
//! its own, known or not, and a jump folds away in one copy, is always taken in another, and stays
//! in a third.

use super::Generator;
use super::flow::LoopKind;
use shc_nir::*;

/// The most trips of one loop.
const MOST_TRIPS: u64 = 9;

impl Generator<'_> {
    pub(super) fn counted_nest(&mut self) {
        let limit = if self.nest.counters.is_empty() || self.chance(20) {
            let trips = self.rng.u64(2..=3);
            self.b.constant(32, trips)
        } else {
            let number = self.number_from_counters();
            self.with(Op::Umin, number, MOST_TRIPS)
        };
        self.counted_loop(limit, LoopKind::Nest);
    }

    /// Most often an outer one.
    fn any_counter(&mut self) -> Value {
        let choices = self.nest.counters.len() - usize::from(self.chance(60));
        self.nest.counters[self.rng.usize(..choices.max(1))]
    }

    /// A counter, times a constant or a value that is known only at run time, plus a constant.
    fn number_from_counters(&mut self) -> Value {
        let counter = self.any_counter();
        let uniform = self.chance(50);
        let scale = self.below(8, uniform);
        let scaled = self.b.alu(Op::Imul, &[counter, scale]);
        let offset = self.rng.u64(..4);
        self.with(Op::Iadd, scaled, offset)
    }

    pub(super) fn condition_on_counters(&mut self) -> Value {
        let counter = self.any_counter();
        let on_counters = if self.chance(70) {
            let trip = self.one_of(&[0, 0, 1, 2]);
            self.with(Op::Ieq, counter, trip)
        } else {
            let compare = self.one_of(&[Op::Ine, Op::Ult, Op::Uge, Op::Ilt, Op::Ige]);
            let number = self.number_from_counters();
            self.b.alu(compare, &[counter, number])
        };
        if self.chance(20) {
            return on_counters;
        }
        let uniform = self.chance(50);
        let other = self.pick(1, uniform);
        let combine = self.one_of(&[Op::Iand, Op::Ior, Op::Ior]);
        self.b.alu(combine, &[on_counters, other])
    }

    pub(super) fn jump_on_counters(&mut self) {
        // A jump out of the outermost loop would keep much of the nest from running.
        if self.nest.counters.len() == 1 && self.chance(75) {
            return;
        }
        let mut condition = self.condition_on_counters();
        let jumps_in_then = self.chance(70);
        if !jumps_in_then {
            condition = self.b.alu(Op::Inot, &[condition]);
        }
        self.if_else(condition, |g, is_then| {
            if is_then == jumps_in_then {
                g.jump();
            }
        });
    }

    /// What follows the counter's own exit. The checksum records every trip.
    pub(super) fn body_of_nest(&mut self, counter: Value) {
        if self.chance(30) {
            self.jump_on_counters();
        }
        self.add_to_checksum(counter);
        if self.nest.loops < 3
            && self.chance(if self.nest.counters.len() == 1 {
                85
            } else {
                15
            })
        {
            self.counted_nest();
        }
        let most = self.one_of(&[0, 0, 1, 3]);
        self.statements(most);
    }
}
