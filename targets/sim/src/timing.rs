//! The timing model. But for the sampler's, its figures are those of ACO's static estimate; none
//! was measured on a GPU.
//!
//! Each wave has a clock, which shows how long it would take with a SIMD to itself, and sums the
//! cycles for which it keeps each unit busy. A launch takes as long as the worst of three bounds:
//! see [`Cost::cycles`].

use shc_isa::fields::{DelayAlu, Dependency};
use shc_isa::{
    Flags, Format, Generation, Image, ImageForm, Inst, Item, Op, Reg, Target, TargetInfo, Timing,
    Unit,
};

use crate::access::{path_of, queue_of};
use crate::control::wait_of;
use crate::kernel::Kernel;
use crate::pending::{Queue, Wait};
use crate::program::{Action, Step};

#[derive(Clone, Copy)]
enum Resource {
    Valu,
    /// Transcendentals, wide multiplies and doubles, from gfx10 on.
    Complex,
    Scalar,
    Branch,
    Lds,
    Vmem,
    /// The filters of the texture unit, which the SIMDs of a compute unit share.
    Sampler,
    Export,
}

const RESOURCES: usize = 8;
const VMEM_LATENCY: u64 = 320;
/// What filtering adds to that.
const FILTER_LATENCY: u64 = 80;
const LDS_LATENCY: u64 = 20;
const DIRECT_LOAD_LATENCY: u64 = 13;
/// Until an export has read its registers.
const EXPORT_LATENCY: u64 = 16;
const SMEM_LATENCY: u64 = 30;
/// A scalar buffer load with a register offset is taken to miss the cache.
const SMEM_MISS_LATENCY: u64 = 200;
/// More than any in-order counter holds.
const COUNTER_SLOTS: usize = 64;

/// The cycles until an ALU result is ready, and those for which up to two units stay busy.
struct Price {
    latency: u64,
    busy: [(Resource, u64); 2],
}

fn price(timing: Timing, generation: Generation) -> Price {
    use Resource::*;
    let on = |resource, latency, busy| Price {
        latency,
        busy: [(resource, busy), (Complex, 0)],
    };
    let complex = |latency, valu, complex| Price {
        latency,
        busy: [(Valu, valu), (Complex, complex)],
    };
    // gfx9 runs one instruction of a wave at a time, and takes four cycles over 64 lanes.
    let old = |resource, cycles| on(resource, cycles, cycles);
    let matrix = |gfx11, gfx12| {
        let cycles = if generation == Generation::Gfx11 {
            gfx11
        } else {
            gfx12
        };
        on(Valu, cycles + 4, cycles)
    };
    let (gfx9, later) = match timing {
        Timing::Valu => (old(Valu, 4), on(Valu, 5, 1)),
        Timing::Valu64 => (old(Valu, 8), complex(6, 2, 2)),
        Timing::QuarterRate => (old(Valu, 16), complex(8, 4, 4)),
        Timing::Trans => (old(Valu, 16), complex(10, 1, 4)),
        Timing::ScalarTrans => (old(Valu, 16), complex(7, 1, 1)),
        Timing::DoubleConvert => (old(Valu, 16), complex(22, 16, 16)),
        Timing::DoubleAdd => (old(Valu, 32), complex(22, 16, 16)),
        Timing::Double => (old(Valu, 64), complex(22, 16, 16)),
        Timing::DoubleTrans => (old(Valu, 64), complex(24, 16, 16)),
        Timing::Wmma16 => return matrix(32, 16),
        Timing::Wmma8 => return matrix(32, 8),
        Timing::Wmma4 => return matrix(16, 8),
        Timing::Mfma { passes, .. } => return old(Valu, 4 * u64::from(passes)),
        Timing::Salu => (old(Scalar, 4), on(Scalar, 2, 1)),
        Timing::SaluFloat => (old(Scalar, 4), on(Scalar, 4, 1)),
        Timing::Smem => (old(Scalar, 4), on(Scalar, 0, 1)),
        Timing::Lds => (old(Lds, 4), on(Lds, 0, 1)),
        Timing::Vmem => (old(Vmem, 4), on(Vmem, 0, 1)),
        Timing::Export => (old(Export, 16), on(Export, 0, 1)),
        Timing::Branch => (old(Branch, 4), on(Branch, 0, 3)),
        Timing::Wait => (on(Scalar, 4, 0), on(Scalar, 0, 0)),
    };
    if generation == Generation::Gfx9 {
        gfx9
    } else {
        later
    }
}

/// The cycles for which one issue keeps the sampler busy. It takes a quad a cycle, and twice as
/// long with derivatives.
fn sampler_cycles(image: Image, generation: Generation) -> u64 {
    let quads = if generation == Generation::Gfx9 {
        16
    } else {
        8
    };
    quads << u32::from(image.form.contains(ImageForm::GRADIENTS))
}

pub struct Clock {
    target: Target,
    generation: Generation,
    /// Whether vector instructions issue once for each half of the wave.
    has_two_halves: bool,
    chip: &'static TargetInfo,
    now: u64,
    busy: [u64; RESOURCES],
    free_at: [u64; RESOURCES],
    ready_at: [u64; Reg::COUNT],
    /// For each queue, when its latest operations complete, as a ring, and how many there have
    /// been.
    completions: [([u64; COUNTER_SLOTS], usize); Queue::COUNT],
    /// When the latest VALU and transcendental results are ready, newest first.
    valu_results: [u64; 4],
    trans_results: [u64; 3],
    /// What `s_delay_alu` has asked for, each with the number of instructions until it applies.
    delays: [(u8, Dependency); 2],
}

impl Clock {
    pub fn new(kernel: &Kernel) -> Self {
        let generation = kernel.config.target.generation();
        Self {
            target: kernel.config.target,
            generation,
            has_two_halves: generation > Generation::Gfx9
                && kernel.config.wave_size == 64
                && kernel.invocations() > 32,
            chip: kernel.config.info(),
            now: 0,
            busy: [0; RESOURCES],
            free_at: [0; RESOURCES],
            ready_at: [0; Reg::COUNT],
            completions: [([0; COUNTER_SLOTS], 0); Queue::COUNT],
            valu_results: [0; 4],
            trans_results: [0; 3],
            delays: Default::default(),
        }
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn stall_until(&mut self, time: u64) {
        let time = if self.generation == Generation::Gfx9 {
            time.next_multiple_of(4)
        } else {
            time
        };
        self.now = self.now.max(time);
    }

    #[inline(never)]
    pub fn advance(&mut self, step: &Step) {
        let inst = step.inst();
        let info = step.inst().op.info();
        match &step.action {
            Action::Wait(wait) => self.wait(wait),
            _ if info.format == Format::Vinterp => self.wait(&wait_of(inst, self.target)),
            _ if info.is(Flags::ENDS_PROGRAM) => self.wait(&[Some(0); Queue::COUNT]),
            _ if inst.op == Op::s_delay_alu => {
                let DelayAlu {
                    first,
                    skip,
                    second,
                } = DelayAlu::decode(inst.mods.imm);
                self.delays = [(0, first), (skip, second)];
                return;
            }
            _ => {}
        }
        self.serve_delays();

        let mut price = price(info.timing, self.generation);
        if let Some(image) = info.image.filter(|image| image.has_sampler()) {
            price.busy[1] = (Resource::Sampler, sampler_cycles(image, self.generation));
        }
        let used = || price.busy.into_iter().filter(|&(_, cycles)| cycles > 0);
        self.stall_until(
            used()
                .map(|(resource, _)| self.free_at[resource as usize])
                .max()
                .unwrap_or(0),
        );
        self.await_operands(step);
        let issues = if self.issues_twice(inst) { 2 } else { 1 };
        let second_start =
            self.now + (issues - 1) * used().map(|(_, cycles)| cycles).max().unwrap_or(0);
        for (resource, cycles) in used() {
            self.busy[resource as usize] += issues * cycles;
            self.free_at[resource as usize] = second_start + cycles;
        }
        let ready = second_start + price.latency;
        self.record_results(step, ready);
        let idle = if inst.op == Op::s_nop {
            inst.mods.imm as u64 & 0xf
        } else {
            0
        };
        self.now = if self.generation == Generation::Gfx9 {
            ready + 4 * idle
        } else {
            second_start + 1 + idle
        };
    }

    fn wait(&mut self, wait: &Wait) {
        for (queue, left) in Queue::ALL.into_iter().zip(wait) {
            let (times, count) = &self.completions[queue as usize];
            let left = left
                .map(|left| left as usize)
                .filter(|&left| left < COUNTER_SLOTS.min(*count));
            if let Some(left) = left {
                self.stall_until(times[(count - 1 - left) % COUNTER_SLOTS]);
            }
        }
    }

    /// An `s_delay_alu` keeps the wave from issuing, which leaves the ALU to other waves.
    fn serve_delays(&mut self) {
        for index in 0..self.delays.len() {
            let (distance, dependency) = self.delays[index];
            self.delays[index] = distance
                .checked_sub(1)
                .map_or_else(Default::default, |nearer| (nearer, dependency));
            match dependency {
                _ if distance > 0 => {}
                Dependency::Valu(back) => {
                    self.stall_until(self.valu_results[usize::from(back) - 1])
                }
                Dependency::Trans(back) => {
                    self.stall_until(self.trans_results[usize::from(back) - 1])
                }
                Dependency::SaluCycles(cycles) => self.now += u64::from(cycles),
                Dependency::FmaAccumulate | Dependency::None => {}
            }
        }
    }

    /// From gfx11 on, a VALU instruction that was issued too early stalls inside the ALU, and so
    /// blocks it.
    fn await_operands(&mut self, step: &Step) {
        let ready = step
            .reads()
            .iter()
            .map(|reg| self.ready_at[reg.index()])
            .max()
            .unwrap_or(0);
        if self.generation >= Generation::Gfx11 && step.inst().op.info().unit() == Unit::Valu {
            self.busy[Resource::Valu as usize] += ready.saturating_sub(self.now);
        }
        self.stall_until(ready);
    }

    fn issues_twice(&self, inst: &Inst) -> bool {
        let info = inst.op.info();
        let is_single = self.generation >= Generation::Gfx11
            && info.is(Flags::SINGLE_ISSUE)
            && !inst.mods.variant.is_dpp();
        self.has_two_halves
            && !matches!(info.unit(), Unit::Salu | Unit::Smem)
            && !is_single
            && !info.is(Flags::WMMA)
    }

    fn record_results(&mut self, step: &Step, ready: u64) {
        let inst = step.inst();
        let info = step.inst().op.info();
        step.writes()
            .iter()
            .for_each(|reg| self.ready_at[reg.index()] = ready);
        let misses =
            info.format == Format::Smem && inst.srcs[0].dwords() == 4 && !inst.srcs[1].is_none();
        let (queue, latency) = match info.unit() {
            _ if info.format == Format::LdsDirect => (Queue::DirectLoads, DIRECT_LOAD_LATENCY),
            Unit::Export => (queue_of(inst, self.chip), EXPORT_LATENCY),
            Unit::Valu => {
                let results = if info.is(Flags::TRANS) {
                    &mut self.trans_results[..]
                } else {
                    &mut self.valu_results[..]
                };
                results.rotate_right(1);
                results[0] = ready;
                return;
            }
            _ if info.unit() == Unit::Salu || info.is(Flags::CACHE_CONTROL) => return,
            Unit::Lds => (Queue::Lds, LDS_LATENCY),
            Unit::Vmem if path_of(inst) != shc_isa::Counter::Load => {
                (queue_of(inst, self.chip), VMEM_LATENCY + FILTER_LATENCY)
            }
            Unit::Vmem => (queue_of(inst, self.chip), VMEM_LATENCY),
            _ => (
                Queue::Scalar,
                if misses {
                    SMEM_MISS_LATENCY
                } else {
                    SMEM_LATENCY
                },
            ),
        };
        let (times, count) = &mut self.completions[queue as usize];
        times[*count % COUNTER_SLOTS] =
            (ready + latency).max(times[count.wrapping_sub(1) % COUNTER_SLOTS]);
        *count += 1;
    }
}

/// What some workgroups take.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// The time of the slowest, and the sum of all their times.
    longest: u64,
    total: u64,
    busy: [u64; RESOURCES],
}

impl Cost {
    pub fn of_workgroup<'a>(waves: impl Iterator<Item = &'a Clock>) -> Self {
        let mut cost = Self::default();
        waves.for_each(|clock| {
            cost.add(Self {
                longest: clock.now,
                total: 0,
                busy: clock.busy,
            })
        });
        Self {
            total: cost.longest,
            ..cost
        }
    }

    pub fn add(&mut self, other: Self) {
        self.longest = self.longest.max(other.longest);
        self.total += other.total;
        self.busy
            .iter_mut()
            .zip(other.busy)
            .for_each(|(ours, theirs)| *ours += theirs);
    }

    /// The cycles on one compute unit: the most of the slowest workgroup, of all workgroups' times
    /// shared among as many as fit at once, and of the busiest unit's work shared among the SIMDs.
    /// They have one sampler between them.
    pub fn cycles(self, kernel: &Kernel) -> u64 {
        let simds = kernel.config.info().simds_per_cu;
        let resident = kernel.resident_workgroups();
        let busiest = self.busy.into_iter().max().unwrap_or(0);
        self.longest
            .max(self.total.div_ceil(resident.into()))
            .max(busiest.div_ceil(simds.into()))
            .max(self.busy[Resource::Sampler as usize])
    }
}

/// The modelled cycles of one trip round a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trip {
    /// For a wave that has its SIMD to itself, and so sits out every latency.
    pub alone: u64,
    /// For which it keeps its busiest unit busy: what is left if other waves hide all latency.
    pub busy: u64,
}

impl Trip {
    /// Takes each instruction once, in order, after a trip that has set the same loads going.
    /// Nothing is executed. There is no answer if the simulator lacks one of them.
    pub fn model(
        config: shc_isa::Config,
        workgroup_size: [u32; 3],
        body: impl IntoIterator<Item = Item>,
    ) -> Option<Self> {
        let kernel = &Kernel::with_all_registers(config, workgroup_size);
        let steps: Vec<Step> = body
            .into_iter()
            .map(|item| Step::new(item, 0, kernel).ok())
            .collect::<Option<_>>()?;
        let mut clock = Clock::new(kernel);
        steps.iter().for_each(|step| clock.advance(step));
        let start = clock.now;
        clock.busy.fill(0);
        steps.iter().for_each(|step| clock.advance(step));
        Some(Self {
            alone: clock.now - start,
            busy: clock.busy.into_iter().max().unwrap_or(0),
        })
    }
}
