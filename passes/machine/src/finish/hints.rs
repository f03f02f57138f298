//! Adds the instructions that change only the timing.
//!
//! `s_clause` keeps other waves from coming between memory accesses that probably share cache lines. From gfx11 on,
//! a VALU instruction whose operand is not ready stalls the unit for every wave, unless an `s_delay_alu` has told
//! the scheduler to run another wave meanwhile.
//!
//! Requires: waits and fixes are in place.
//! Ensures:  a clause holds memory instructions of one kind and nothing else.
//! Cost:     one walk in layout order. A hint that is wrong for a path into a block costs only time.

use super::code::{Code, Options};
use super::listing::Listing;
use super::waits::Waits;
use shc_isa::fields::{DelayAlu, Dependency};
use shc_isa::hazards::{Facts, Kinds, Roles, Survey};
use shc_isa::{Config, Flags, Op, Reg, Timing};

#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// The start of the next block.
    Label,
    /// An index into the listing.
    Inst(u32),
    Hint(Op, u16),
}

#[derive(Default)]
pub(super) struct Hints {
    pub slots: Vec<Slot>,
    pipeline: Pipeline,
    /// The slot of an `s_delay_alu` that has room for a second dependency.
    half_used: Option<usize>,
}

/// The most instructions after its first that an `s_delay_alu` can reach with its second dependency.
const LONGEST_SKIP: usize = 5;

impl Hints {
    pub fn insert(&mut self, listing: &Listing, code: &Code, waits: &Waits, options: &Options) {
        let config = listing.survey.config();
        let delays = options.hints && Op::s_delay_alu.exists_on(config.target);
        let longest_clause = if options.hints {
            config.info().max_clause as usize
        } else {
            0
        };
        self.slots.clear();
        if delays {
            self.pipeline.reset();
        }
        for block in 0..listing.block_count() {
            self.slots.push(Slot::Label);
            self.half_used = None;
            let (order, mut clause_end) = (waits.block(block), 0);
            for (at, &index) in order.iter().enumerate() {
                let facts = listing.survey.facts(index);
                if facts.kinds.intersects(Kinds::VMEM | Kinds::SMEM) && at >= clause_end {
                    let length = clause_length(
                        listing,
                        code,
                        &order[at..order.len().min(at + longest_clause)],
                    );
                    clause_end = at + length;
                    self.slots
                        .extend((length > 1).then(|| Slot::Hint(Op::s_clause, length as u16 - 1)));
                }
                if delays {
                    let dependencies = self.pipeline.issue(&listing.survey, facts);
                    self.delay(dependencies);
                    self.half_used = self
                        .half_used
                        .filter(|_| !facts.kinds.contains(Kinds::BRANCH));
                }
                self.slots.push(Slot::Inst(index));
            }
        }
    }

    #[inline]
    fn delay(&mut self, [first, second]: [Dependency; 2]) {
        if first == Dependency::None {
            return;
        }
        let here = self.slots.len();
        let near = self
            .half_used
            .take()
            .filter(|&at| second == Dependency::None && here - at - 1 <= LONGEST_SKIP);
        if let Some((at, Slot::Hint(_, imm))) = near.map(|at| (at, &mut self.slots[at])) {
            let skip = (here - at - 1) as u8;
            *imm = DelayAlu {
                skip,
                second: first,
                ..DelayAlu::decode((*imm).into())
            }
            .encode() as u16;
        } else {
            self.half_used = (second == Dependency::None).then_some(here);
            self.slots.push(Slot::Hint(
                Op::s_delay_alu,
                DelayAlu {
                    first,
                    skip: 0,
                    second,
                }
                .encode() as u16,
            ));
        }
    }
}

/// How many of these instructions, from the first, belong in one clause.
fn clause_length(listing: &Listing, code: &Code, order: &[u32]) -> usize {
    let survey = &listing.survey;
    let allowed = if survey.config().info().store_clauses {
        Kinds::STORE
    } else {
        Kinds::empty()
    };
    let key = |&index: &u32| {
        let facts = survey.facts(index);
        let access = facts.kinds & (Kinds::LOAD | Kinds::STORE);
        if access != Kinds::LOAD && (access != allowed || access.is_empty()) {
            return None;
        }
        // Different buffers lie far apart.
        let descriptor = facts
            .kinds
            .contains(Kinds::BUFFER)
            .then(|| listing.insts(code, index)[0].srcs[1]);
        Some((access, facts.op.info().format, descriptor))
    };
    let first = order.first().and_then(key);
    order
        .iter()
        .take_while(|index| first.is_some() && key(index) == first)
        .count()
}

/// The three pipelines whose results an `s_delay_alu` can name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pipe {
    #[default]
    Valu,
    Trans,
    Salu,
}

#[derive(Clone, Copy, Default)]
struct Written {
    ready: u32,
    /// The count of its pipeline's instructions before it.
    number: u32,
    pipe: Pipe,
}

/// A rough clock of one wave's ALU instructions.
#[derive(Default)]
struct Pipeline {
    clock: u32,
    issued: [u32; 3],
    /// By register.
    written: Vec<Written>,
}

/// Longer than any ALU latency.
const DRAIN_CYCLES: u32 = 64;

impl Pipeline {
    fn reset(&mut self) {
        self.clock = 0;
        self.written.clear();
        self.written.resize(Reg::AGPR0.index(), Written::default());
    }

    /// Issues an instruction, and returns what it would stall the VALU for.
    #[inline]
    fn issue(&mut self, survey: &Survey, facts: &Facts) -> [Dependency; 2] {
        let mut dependencies = [Dependency::None; 2];
        let pipe = if facts.kinds.contains(Kinds::VALU) {
            dependencies = self.await_operands(survey, facts);
            if facts.kinds.contains(Kinds::TRANS) {
                Pipe::Trans
            } else {
                Pipe::Valu
            }
        } else if facts.kinds.contains(Kinds::WORKING_SALU) {
            Pipe::Salu
        } else {
            // Vector memory waits for all VALU results, and what follows a jump is not what it leads to.
            let drains = facts
                .kinds
                .intersects(Kinds::VMEM | Kinds::DS | Kinds::VA_VDST)
                || facts.op == Op::s_branch;
            self.clock += if drains { DRAIN_CYCLES } else { 1 };
            return dependencies;
        };
        let (latency, cycles) = cost(facts, survey.config());
        let written = Written {
            ready: self.clock + latency,
            number: self.issued[pipe as usize],
            pipe,
        };
        for span in survey.spans(facts, Roles::WRITES) {
            self.written[span.start.into()..span.end.into()].fill(written);
        }
        self.issued[pipe as usize] += 1;
        self.clock += cycles;
        dependencies
    }

    #[inline]
    fn await_operands(&mut self, survey: &Survey, facts: &Facts) -> [Dependency; 2] {
        // A pipeline delivers in order, so only its latest result counts.
        let mut latest = [Written::default(); 3];
        for span in survey.spans(facts, Roles::READS) {
            for written in &self.written[span.start.into()..span.end.into()] {
                if written.ready > self.clock.max(latest[written.pipe as usize].ready) {
                    latest[written.pipe as usize] = *written;
                }
            }
        }
        let (mut dependencies, mut count, start) = ([Dependency::None; 2], 0, self.clock);
        for written in latest.into_iter().filter(|written| written.ready != 0) {
            let back = self.issued[written.pipe as usize] - written.number;
            dependencies[count.min(1)] = match written.pipe {
                Pipe::Valu if back <= 4 => Dependency::Valu(back as u8),
                Pipe::Trans if back <= 3 => Dependency::Trans(back as u8),
                Pipe::Salu if written.ready > self.clock && count < 2 => {
                    Dependency::SaluCycles((written.ready - start).min(3) as u8)
                }
                _ => continue,
            };
            count += 1;
            self.clock = self.clock.max(written.ready);
        }
        dependencies
    }
}

/// The cycles until an ALU instruction's result is ready, and until the next instruction can issue.
fn cost(facts: &Facts, config: Config) -> (u32, u32) {
    let info = facts.op.info();
    let (latency, cycles) = match info.timing {
        Timing::Salu => return (2, 1),
        Timing::SaluFloat => return (4, 1),
        Timing::Wmma16 | Timing::Wmma8 | Timing::Wmma4 => return (16, 16),
        Timing::Valu64 => (6, 2),
        Timing::QuarterRate => (8, 4),
        Timing::Trans => (10, 1),
        Timing::ScalarTrans => (7, 1),
        Timing::DoubleConvert | Timing::DoubleAdd | Timing::Double | Timing::DoubleTrans => {
            (22, 16)
        }
        _ => (5, 1),
    };
    // A wave64 issues most instructions twice, and the first half is then read first as well.
    let twice = config.wave_size == 64
        && (!info.is(Flags::SINGLE_ISSUE) || facts.kinds.contains(Kinds::DPP));
    if twice {
        (latency + cycles, 2 * cycles)
    } else {
        (latency, cycles)
    }
}
