//! Adds the instructions that change only the timing.
//!
//! `s_clause` keeps other waves from coming between memory accesses that probably share cache
//! lines. `s_delay_alu` exists from gfx11 on, where a VALU instruction whose operand is not ready
//! stalls the unit for every wave. It names the instruction that the next one depends on, so that
//! the hardware runs another wave meanwhile. AMD's RDNA3 instruction set manual describes both.
//!
//! ```text
//! s_clause 1                        added: the next two instructions are a clause
//! global_load_b32 v1, ...
//! global_load_b32 v2, ...
//! v_add_f32 v3, v0, v0
//! s_delay_alu instid0(VALU_DEP_1)   added: the next needs the VALU instruction one back
//! v_mul_f32 v4, v3, v3
//! ```
//!
//! Requires: waits and hazard fixes are in place.
//! Ensures:  a clause holds memory instructions of one kind and nothing else. Code that has a hint
//!           already is left as it is.
//! Cost:     one walk in layout order. A delay that is wrong for a path into a block costs only
//!           time, so no state is carried along branches.

mod alu_clock;

use super::sequence::Slot;
use super::{Code, Sequence};
use alu_clock::AluClock;
use shc_isa::fields::{DelayAlu, Dependency};
use shc_isa::hazards::Kinds;
use shc_isa::{Format, Op, Operand};

/// The most instructions that an `s_delay_alu` can skip between its two dependencies.
const LONGEST_SKIP: usize = 5;

/// The pass `hints`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Hints {
    /// The new slots of the sequence.
    slots: Vec<Slot>,
    clock: AluClock,
    /// The slot of an `s_delay_alu` that has room for a second dependency.
    half_used: Option<usize>,
}

impl Hints {
    /// Adds the hints that the target has.
    pub fn run(&mut self, code: &Code, sequence: &mut Sequence) {
        let has_delays = Op::s_delay_alu.exists_on(code.config.target);
        let longest_clause = code.config.info().max_clause as usize;
        if sequence.has_hints || (!has_delays && longest_clause == 0) {
            return;
        }
        self.slots.clear();
        if has_delays {
            self.clock.reset();
        }
        for block in 0..sequence.blocks.len() {
            let start = self.slots.len() as u32;
            let slots = sequence.block(block);
            let mut clause_end = 0;
            // A wave that jumps here has not seen the delay before the label.
            self.half_used = None;
            for (at, &slot) in slots.iter().enumerate() {
                let Slot::Line(index) = slot else {
                    unreachable!("the sequence has no hints yet");
                };
                let facts = sequence.survey.facts(index);
                if facts.kinds.intersects(Kinds::VMEM | Kinds::SMEM) && at >= clause_end {
                    let candidates = &slots[at..slots.len().min(at + longest_clause)];
                    let length = clause_length(code, sequence, candidates);
                    clause_end = at + length;
                    if length > 1 {
                        self.slots.push(Slot::Hint(Op::s_clause, length as u16 - 1));
                    }
                }
                if has_delays {
                    let dependencies = self.clock.issue(&sequence.survey, facts);
                    self.delay(dependencies);
                    if facts.kinds.contains(Kinds::BRANCH) {
                        self.half_used = None;
                    }
                }
                self.slots.push(slot);
            }
            sequence.blocks[block] = start..self.slots.len() as u32;
        }
        std::mem::swap(&mut sequence.slots, &mut self.slots);
        sequence.has_hints = true;
    }

    /// Announces what the instruction that gets the next slot depends on.
    #[inline]
    fn delay(&mut self, [first, second]: [Dependency; 2]) {
        if first == Dependency::None {
            return;
        }
        let here = self.slots.len();
        let is_single = second == Dependency::None;
        // A single dependency can ride in the free half of a delay shortly before.
        if let Some(at) = self.half_used.take()
            && let skip = here - at - 1
            && is_single
            && skip <= LONGEST_SKIP
            && let Slot::Hint(_, immediate) = &mut self.slots[at]
        {
            let mut delay = DelayAlu::decode((*immediate).into());
            delay.skip = skip as u8;
            delay.second = first;
            *immediate = delay.encode() as u16;
            return;
        }
        let delay = DelayAlu {
            first,
            skip: 0,
            second,
        };
        self.half_used = is_single.then_some(here);
        self.slots
            .push(Slot::Hint(Op::s_delay_alu, delay.encode() as u16));
    }
}

/// What the accesses of one clause have in common.
#[derive(PartialEq, Eq)]
struct ClauseKind {
    /// `LOAD`, with `SAMPLE` if it goes through a sampler; or `STORE`.
    access: Kinds,
    format: Format,
    /// That of a buffer or an image. Different ones lie far apart, and share no cache line.
    descriptor: Option<Operand>,
}

fn clause_kind(code: &Code, sequence: &Sequence, slot: Slot) -> Option<ClauseKind> {
    let Slot::Line(index) = slot else {
        return None;
    };
    let facts = sequence.survey.facts(index);
    // An atomic that returns a value is both, and joins no clause.
    let access = facts.kinds & (Kinds::LOAD | Kinds::STORE);
    let is_allowed =
        access == Kinds::LOAD || (access == Kinds::STORE && code.config.info().store_clauses);
    let would_hang =
        facts.kinds.contains(Kinds::SCATTERED) && code.config.info().scattered_clause_bug;
    let is_buffer = facts.kinds.contains(Kinds::BUFFER);
    (is_allowed && !would_hang).then(|| ClauseKind {
        access: access | (facts.kinds & Kinds::SAMPLE),
        format: facts.op.info().format,
        descriptor: is_buffer.then(|| sequence.line(code, index).inst.srcs[1]),
    })
}

/// How many of these slots, from the first, belong in one clause.
fn clause_length(code: &Code, sequence: &Sequence, slots: &[Slot]) -> usize {
    let mut kinds = slots.iter().map(|&slot| clause_kind(code, sequence, slot));
    match kinds.next() {
        Some(first @ Some(_)) => 1 + kinds.take_while(|kind| *kind == first).count(),
        _ => 0,
    }
}
