//! A rough clock of one wave's ALU instructions, which tells what each would stall for.

use shc_isa::fields::Dependency;
use shc_isa::hazards::{Facts, Kinds, Roles, Survey};
use shc_isa::{Config, Flags, Op, Reg, Timing};

/// The three pipelines whose results an `s_delay_alu` can name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pipe {
    #[default]
    Valu,
    Transcendental,
    Salu,
}

const PIPES: usize = 3;

// The greatest values that the fields of an `s_delay_alu` hold.
const FARTHEST_VALU: u32 = 4;
const FARTHEST_TRANSCENDENTAL: u32 = 3;
const MOST_SALU_CYCLES: u32 = 3;

/// Longer than any ALU latency.
const DRAIN_CYCLES: u32 = 64;

/// The latest write to a register.
#[derive(Clone, Copy, Default)]
struct Write {
    /// The cycle from which it can be read.
    ready: u32,
    /// How many instructions its pipeline had issued before it.
    number: u32,
    pipe: Pipe,
}

#[derive(Default)]
pub(super) struct AluClock {
    now: u32,
    /// The count of instructions, by pipeline. Only differences matter.
    issued: [u32; PIPES],
    /// By register.
    writes: Vec<Write>,
}

impl AluClock {
    pub fn reset(&mut self) {
        self.now = 0;
        self.writes.clear();
        self.writes.resize(Reg::AGPR0.index(), Write::default());
    }

    /// Issues an instruction, and returns what it would stall the VALU for.
    #[inline]
    pub fn issue(&mut self, survey: &Survey, facts: &Facts) -> [Dependency; 2] {
        let mut dependencies = [Dependency::None; 2];
        let pipe = if facts.kinds.contains(Kinds::VALU) {
            dependencies = self.await_operands(survey, facts);
            if facts.kinds.contains(Kinds::TRANS) {
                Pipe::Transcendental
            } else {
                Pipe::Valu
            }
        } else if facts.kinds.contains(Kinds::WORKING_SALU) {
            Pipe::Salu
        } else {
            // Vector memory waits for all VALU results. And what follows a jump in the layout does
            // not follow it in time.
            let awaits_valu = Kinds::VMEM | Kinds::DS | Kinds::VA_VDST;
            let drains = facts.kinds.intersects(awaits_valu) || facts.op == Op::s_branch;
            self.now += if drains { DRAIN_CYCLES } else { 1 };
            return dependencies;
        };
        let cost = Cost::of(facts, survey.config());
        let write = Write {
            ready: self.now + cost.latency,
            number: self.issued[pipe as usize],
            pipe,
        };
        for span in survey.spans(facts, Roles::WRITES) {
            self.writes[span.start.into()..span.end.into()].fill(write);
        }
        self.issued[pipe as usize] += 1;
        self.now += cost.issue;
        dependencies
    }

    /// Moves the clock on to when the operands are ready, and names up to two that were not.
    #[inline]
    fn await_operands(&mut self, survey: &Survey, facts: &Facts) -> [Dependency; 2] {
        // A pipeline delivers in order, so only its latest result counts.
        let mut latest = [Write::default(); PIPES];
        for span in survey.spans(facts, Roles::READS) {
            for write in &self.writes[span.start.into()..span.end.into()] {
                if write.ready > self.now.max(latest[write.pipe as usize].ready) {
                    latest[write.pipe as usize] = *write;
                }
            }
        }
        let start = self.now;
        let mut dependencies = [Dependency::None; 2];
        let mut count = 0;
        for write in latest.into_iter().filter(|write| write.ready != 0) {
            let back = self.issued[write.pipe as usize] - write.number;
            dependencies[count.min(1)] = match write.pipe {
                Pipe::Valu if back <= FARTHEST_VALU => Dependency::Valu(back as u8),
                Pipe::Transcendental if back <= FARTHEST_TRANSCENDENTAL => {
                    Dependency::Trans(back as u8)
                }
                // The scalar result is the quickest, and is often there after the other waits.
                Pipe::Salu if write.ready > self.now && count < 2 => {
                    Dependency::SaluCycles((write.ready - start).min(MOST_SALU_CYCLES) as u8)
                }
                _ => continue,
            };
            count += 1;
            self.now = self.now.max(write.ready);
        }
        dependencies
    }
}

/// The cycles that an ALU instruction takes.
struct Cost {
    /// Until its result can be read.
    latency: u32,
    /// Until the next instruction can start.
    issue: u32,
}

impl Cost {
    fn of(facts: &Facts, config: Config) -> Self {
        let cost = |latency, issue| Self { latency, issue };
        let info = facts.op.info();
        let once = match info.timing {
            // These take the same time in either wave size.
            Timing::Salu => return cost(2, 1),
            Timing::SaluFloat => return cost(4, 1),
            Timing::Wmma16 | Timing::Wmma8 | Timing::Wmma4 => return cost(16, 16),
            Timing::Valu64 => cost(6, 2),
            Timing::QuarterRate => cost(8, 4),
            Timing::Trans => cost(10, 1),
            Timing::ScalarTrans => cost(7, 1),
            Timing::DoubleConvert | Timing::DoubleAdd | Timing::Double | Timing::DoubleTrans => {
                cost(22, 16)
            }
            _ => cost(5, 1),
        };
        // A wave64 issues most instructions twice, once for each half of its lanes.
        let is_issued_twice = config.wave_size == 64
            && (!info.is(Flags::SINGLE_ISSUE) || facts.kinds.contains(Kinds::DPP));
        if is_issued_twice {
            cost(once.latency + once.issue, 2 * once.issue)
        } else {
            once
        }
    }
}
