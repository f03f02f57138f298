//! The outline of `main`: work between barriers, loops around barriers, and waits between waves.

use super::Generator;
use super::flow::{Counter, Returns};
use super::memory::{MAIL_WORDS, Role, Sharing};
use crate::source::Features;
use crate::source::operators::*;
use crate::source::tree::Expression::Constant;
use crate::source::tree::*;
use crate::source::types::Type;

/// Invocations in different runs of this many are in different waves, whatever the wave size.
const LARGEST_WAVE: u32 = 64;

/// It orders shared memory and coherent buffers.
const FULL_BARRIER: Phase = Phase::Barrier("memoryBarrier(); barrier();");
/// It orders shared memory, and keeps later writes from reaching earlier reads.
const PLAIN_BARRIER: Phase = Phase::Barrier("barrier();");

impl Generator {
    pub(super) fn phases_of_main(&mut self) {
        let mut phases = Vec::new();
        phases.extend(self.has(Features::WAITS).then_some(PLAIN_BARRIER));
        let mut handoffs = 0..MAIL_WORDS / 2;
        // A share is kept for the end, where an invocation may return.
        let last_share = self.budget / 3;
        while self.budget > last_share {
            self.budget -= 1;
            phases.push(Phase::Work(self.block(4)));
            if self.has(Features::WAITS) && self.chance(60) {
                phases.extend(handoffs.next().map(|number| self.handoff(number)));
            }
            match self.rng.u32(..6) {
                0..3 if self.has(Features::BARRIERS) => phases.push(self.barrier()),
                3 if self.has(Features::BARRIERS | Features::LOOPS) => phases.push(self.repeat()),
                4 | 5 => phases.extend(self.start_writing_in_place()),
                _ => {}
            }
        }
        self.scope.returns = Returns::FromMain;
        let mut last = Block::new();
        while self.budget > 0 {
            last.push(self.statement());
        }
        let variables = self
            .scope
            .locals
            .iter()
            .map(|local| Place::whole(&local.variable));
        last.extend(
            variables
                .chain(self.own_shared_cells())
                .flat_map(|place| self.observe_place(place)),
        );
        last.push(self.store_checksum());
        phases.push(Phase::Work(last));
        self.program.phases = phases;
    }

    /// Changes which areas are published.
    fn barrier(&mut self) -> Phase {
        let drawn = |g: &mut Self, index: usize| match g.memory.areas[index].is_coherent {
            true => g.one_of(&[Sharing::Owned, Sharing::Published]),
            false => g.memory.areas[index].sharing,
        };
        let sharing = (0..self.memory.areas.len())
            .map(|index| drawn(self, index))
            .collect();
        self.barrier_to(sharing)
    }

    fn barrier_to(&mut self, sharing: Vec<Sharing>) -> Phase {
        self.memory
            .areas
            .iter_mut()
            .zip(sharing)
            .for_each(|(area, sharing)| area.sharing = sharing);
        // The functions so far access memory by the old rules.
        self.callees.clear();
        let mut coherent = self
            .memory
            .areas
            .iter()
            .filter(|area| area.is_coherent)
            .flat_map(|area| &area.writers);
        if coherent.all(|view| view.memory == Memory::Shared) && self.chance(70) {
            PLAIN_BARRIER
        } else {
            FULL_BARRIER
        }
    }

    fn repeat(&mut self) -> Phase {
        let counter = self.variable("i", Type::Uint);
        let trips = match self.chance(50) {
            true => Constant(self.rng.u32(1..=3)),
            false => apply(REMAINDER, [self.input(true), Constant(4)]),
        };
        let at_entry = self.memory.areas.iter().map(|area| area.sharing).collect();
        let phases = self.scoped(|g| {
            g.scope.counters.push(Counter {
                value: load(&counter),
                most: 2,
            });
            g.scope.repeats *= 3;
            vec![
                Phase::Work(g.block(3)),
                g.barrier(),
                Phase::Work(g.block(3)),
                g.barrier_to(at_entry),
            ]
        });
        Phase::Repeat {
            counter,
            trips,
            phases,
        }
    }

    /// The last read of the in-place area, and the first write, of what was read.
    fn start_writing_in_place(&mut self) -> Vec<Phase> {
        let Some((index, destination)) = self.memory.in_place.take() else {
            return Vec::new();
        };
        let area = self.memory.areas[index].clone();
        let held = Place::whole(&self.program.locals[0].variable);
        let source = self
            .cell_to_read(&area, 1, false)
            .expect("the area has a reader");
        let source = self.part_of_type(source, Type::Uint, 1, false);
        let mut phases = vec![Phase::Work(vec![Statement::Assign(
            held.clone(),
            Expression::Load(source),
        )])];
        phases.extend((area.sharing == Sharing::Published).then_some(PLAIN_BARRIER));

        self.callees.clear();
        let area = &mut self.memory.areas[index];
        area.readers.clear();
        area.writers.push(destination.clone());
        area.sharing = Sharing::Owned;
        let cell = self.cell_to_write(&destination);
        let place = self.part_of_type(cell, Type::Uint, 1, false);
        phases.push(Phase::Work(vec![Statement::Assign(
            place,
            Expression::Load(held),
        )]));
        phases
    }

    /// No lane waits for one of its own wave, which could never end.
    fn handoff(&mut self, number: u32) -> Phase {
        let local = load(&self.program.ids.local);
        let run = self
            .rng
            .u32(..self.program.group_size.div_ceil(LARGEST_WAVE));
        let first = run * LARGEST_WAVE;
        let sender = self
            .rng
            .u32(first..self.program.group_size.min(first + LARGEST_WAVE));
        let mut receives = apply(
            AT_LEAST,
            [
                apply(SUBTRACT, [local.clone(), Constant(first)]),
                Constant(LARGEST_WAVE),
            ],
        );
        if self.chance(40) {
            receives = apply(AND, [receives, self.boolean(0, false)]);
        }
        let mut mail = |word| match self.chance(50) {
            true => self.word_of(Role::SharedMail, Constant(word)),
            false => self.word_of(Role::BufferMail, self.in_group(MAIL_WORDS, Constant(word))),
        };
        Phase::Handoff(Box::new(Handoff {
            flag: mail(2 * number),
            mailbox: mail(2 * number + 1),
            sends: apply(EQUAL, [local, Constant(sender)]),
            receives,
            message: self.integer(2, false),
            destination: Place::whole(&self.program.locals[0].variable),
            signal: self.one_of(&SIGNALS),
            wait: self.one_of(&WAITS),
            is_wait_written_first: self.rng.bool(),
        }))
    }
}
