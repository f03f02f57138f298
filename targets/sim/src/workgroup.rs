//! Runs workgroups one after another: takes turns among their waves, and keeps their barrier.

use crate::access::{ScalarCache, Spaces};
use crate::alu::Workspace;
use crate::control::Flow;
use crate::fault::{Fault, FaultKind, Site};
use crate::kernel::Kernel;
use crate::launcher::Launcher;
use crate::options::Options;
use crate::pending::Queue;
use crate::program::Program;
use crate::registers::POISON;
use crate::timing::Cost;
use crate::wave::{Shared, Wave};

/// The instructions of a turn, after which a wave that spins lets the others run.
const TURN: u64 = 4096;
/// The longest turn under seeded interleaving.
const RANDOM_TURN: u64 = 24;
/// Stores land by themselves after this many instructions of their wave, so that it can signal
/// through memory.
const STORE_DELAY: u64 = 2048;
/// Those of a wave at a barrier land after this many instructions of the others, which may be
/// spinning on them. It is long, so that a wait which is missing before the barrier still shows.
const STORE_DELAY_AT_BARRIER: u64 = 65_536;

#[derive(Clone, Copy, Default)]
struct Status {
    has_ended: bool,
    has_signalled: bool,
    /// The barrier has completed since the wave last passed it.
    may_pass: bool,
    /// It stands at a barrier instruction that waits.
    is_waiting: bool,
    /// The count of its instructions at the end of the first turn that left stores held.
    holding_since: Option<u64>,
    /// The instructions that other waves have run while it has stood at the barrier.
    waited: u64,
}

impl Status {
    fn can_run(self) -> bool {
        !self.has_ended && (!self.is_waiting || self.may_pass)
    }
}

/// What some workgroups have done.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Instructions, summed over the waves.
    pub executed: u64,
    cost: Cost,
}

impl Tally {
    /// The cycles that the timing model gives these workgroups on one compute unit.
    pub fn cycles(&self, kernel: &Kernel) -> u64 {
        self.cost.cycles(kernel)
    }

    /// Counts other workgroups in.
    pub fn add(&mut self, other: Self) {
        self.executed += other.executed;
        self.cost.add(other.cost);
    }
}

/// The waves of a workgroup on a compute unit.
pub struct Workgroup<'a> {
    shared: Shared<'a>,
    waves: Vec<Wave<'a>>,
    /// One for each wave that has started.
    statuses: Vec<Status>,
    options: &'a Options,
    /// The modelled time of the latest signal.
    signal_time: u64,
    /// That of the signal which last completed the barrier.
    barrier_time: u64,
}

impl<'a> Workgroup<'a> {
    pub(crate) fn new(program: &'a Program<'a>, spaces: Spaces<'a>, options: &'a Options) -> Self {
        let waves = (0..spaces.kernel.waves())
            .map(|index| Wave::new(spaces.kernel, index))
            .collect();
        let workspace = Workspace::new(options.inexact_transcendentals);
        let shared = Shared {
            program,
            spaces,
            scalar_cache: ScalarCache::default(),
            workspace,
        };
        Self {
            shared,
            waves,
            statuses: Vec::new(),
            options,
            signal_time: 0,
            barrier_time: 0,
        }
    }

    /// Runs the workgroup with the id `group` to its end. `number` is its place in the launch,
    /// which varies the seeded interleaving of its waves.
    pub fn run(
        &mut self,
        launcher: &mut dyn Launcher,
        group: [u32; 3],
        number: u64,
    ) -> Result<Tally, Fault> {
        self.start(launcher, group)?;
        let mut random = self
            .options
            .interleave
            .map(|seed| fastrand::Rng::with_seed(seed ^ number.rotate_left(32)));
        let mut current = self.statuses.len() - 1;
        while let Some(next) = self.pick(current, random.as_mut()) {
            current = next;
            let turn = random
                .as_mut()
                .map_or(TURN, |random| random.u64(1..=RANDOM_TURN));
            let executed_before = self.waves[current].executed;
            self.take_turn(launcher, current, turn, group)
                .map_err(|kind| self.fault(kind, group, current))?;
            self.age_stores_at_barrier(current, self.waves[current].executed - executed_before);
        }
        if let Some(stuck) = self.statuses.iter().position(|status| !status.has_ended) {
            return Err(self.fault(FaultKind::Deadlock, group, stuck));
        }
        let waves = &self.waves[..self.statuses.len()];
        let cost = Cost::of_workgroup(waves.iter().filter_map(|wave| wave.clock.as_deref()));
        Ok(Tally {
            executed: waves.iter().map(|wave| wave.executed).sum(),
            cost,
        })
    }

    fn start(&mut self, launcher: &mut dyn Launcher, group: [u32; 3]) -> Result<(), FaultKind> {
        let spaces = self.shared.spaces;
        spaces.lds.fill(POISON);
        spaces.scratch.fill(POISON);
        self.shared.scalar_cache.invalidate();
        self.statuses.clear();
        let most = self.waves.len();
        let count = launcher
            .waves()
            .map_or(most, |waves| (waves as usize).clamp(1, most));
        self.statuses.resize(count, Status::default());
        self.signal_time = 0;
        self.barrier_time = 0;
        self.waves[..count]
            .iter_mut()
            .try_for_each(|wave| wave.start(spaces, launcher, group, self.options))
    }

    /// The next wave to run. Of those that leave a barrier, the ones that still hold stores go
    /// last, so that the others can see that those are missing.
    fn pick(&self, current: usize, random: Option<&mut fastrand::Rng>) -> Option<usize> {
        let count = self.statuses.len();
        let first = random.map_or(current + 1, |random| random.usize(..count));
        let ready = (first..first + count)
            .map(|index| index % count)
            .filter(|&index| self.statuses[index].can_run());
        let is_leaving = |index: &usize| self.statuses[*index].is_waiting;
        let next = ready.clone().next()?;
        let is_settled = |index: &usize| !self.waves[*index].pending.holds_writes();
        Some(if is_leaving(&next) {
            ready.filter(is_leaving).find(is_settled).unwrap_or(next)
        } else {
            next
        })
    }

    fn take_turn(
        &mut self,
        launcher: &mut dyn Launcher,
        index: usize,
        turn: u64,
        group: [u32; 3],
    ) -> Result<(), FaultKind> {
        let wave = &mut self.waves[index];
        let status = &mut self.statuses[index];
        if status.is_waiting {
            status.is_waiting = false;
            status.may_pass = false;
            wave.has_passed_barrier = true;
            wave.offset += self.shared.program.step(wave.offset)?.bytes;
            wave.clock
                .iter_mut()
                .for_each(|clock| clock.stall_until(self.barrier_time));
        }
        let left = self.options.step_limit - wave.executed;
        if left == 0 {
            return Err(FaultKind::StepLimit(self.options.step_limit));
        }
        let flow = match self
            .options
            .trace
            .as_ref()
            .filter(|trace| (trace.group, trace.wave) == (group, wave.index))
        {
            Some(trace) => wave.run_traced(turn.min(left), &mut self.shared, launcher, trace)?,
            None => wave.run(turn.min(left), &mut self.shared, launcher)?,
        };
        if !wave.pending.holds_writes() {
            status.holding_since = None;
        } else if wave.executed - *status.holding_since.get_or_insert(wave.executed) > STORE_DELAY {
            Queue::ALL
                .into_iter()
                .for_each(|queue| wave.pending.release(queue));
            status.holding_since = None;
        }
        match flow {
            Flow::Barrier { signals, waits } => {
                if signals {
                    status.has_signalled = true;
                    self.signal_time = self
                        .signal_time
                        .max(wave.clock.as_ref().map_or(0, |clock| clock.now()));
                }
                // A wave that is alone has no barrier, and so does not wait.
                status.may_pass |= self.shared.spaces.kernel.waves() == 1;
                status.is_waiting = waits;
                if !waits {
                    wave.offset += self.shared.program.step(wave.offset)?.bytes;
                }
            }
            Flow::End => {
                status.has_ended = true;
                wave.pending.finish();
                launcher.finish(wave.index)?;
            }
            Flow::Next | Flow::Jump(_) => return Ok(()),
        }
        self.complete_barrier();
        Ok(())
    }

    /// Memory goes on working for a wave that stands still.
    fn age_stores_at_barrier(&mut self, running: usize, instructions: u64) {
        self.statuses[running].waited = 0;
        for (index, status) in self.statuses.iter_mut().enumerate() {
            if index != running && status.is_waiting && status.holding_since.is_some() {
                status.waited += instructions;
                if status.waited > STORE_DELAY_AT_BARRIER {
                    Queue::ALL
                        .into_iter()
                        .for_each(|queue| self.waves[index].pending.release(queue));
                    status.holding_since = None;
                }
            }
        }
    }

    /// As in hardware, a barrier does not wait for waves that have ended.
    fn complete_barrier(&mut self) {
        if self
            .statuses
            .iter()
            .all(|status| status.has_ended || status.has_signalled)
        {
            for status in &mut self.statuses {
                status.has_signalled = false;
                status.may_pass = true;
            }
            self.barrier_time = self.signal_time;
        }
    }

    fn fault(&self, kind: FaultKind, group: [u32; 3], index: usize) -> Fault {
        let Wave {
            offset,
            index: wave,
            ..
        } = self.waves[index];
        Fault {
            kind,
            site: Some(Box::new(Site {
                offset,
                instruction: self.shared.program.text(offset),
                stage: self.shared.spaces.kernel.stage,
                group,
                wave,
            })),
        }
    }
}
