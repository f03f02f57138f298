//! A compute dispatch: reads its registers, and deals its workgroups out to compute units.

mod launch;
mod registers;

use std::panic::resume_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use shc_sim::{ComputeUnit, Fault, Options, Shader, Tally};

use crate::gpu::{Gpu, Report};
use launch::Launch;
pub use registers::{DispatchRegisters, MOST_SCRATCH_WAVES};

/// A launch runs this many instructions before it starts threads, which would cost a small one more
/// than they save.
const INSTRUCTIONS_ALONE: u64 = 10_000;

impl Gpu<'_> {
    /// Runs a dispatch to its end. As a chip does, it knows nothing of the code but what the
    /// registers say.
    pub fn dispatch(
        &self,
        registers: &DispatchRegisters,
        options: &Options,
    ) -> Result<Report, Fault> {
        let kernel = &registers.kernel(self.target)?;
        let launch = &Launch::decode(kernel, registers)?;
        let shader = Shader::load(kernel, self.code, self.memory, &self.tables)?;
        let grid = Grid {
            shader: &shader,
            launch,
            options,
            order: Order::new(launch.count(), options.interleave),
            next: AtomicU64::new(0),
        };
        let total = grid.run()?;
        Ok(Report {
            executed: total.executed,
            cycles: options.timing.then(|| total.cycles(kernel)),
            ops: shader.ops().collect(),
        })
    }
}

/// The workgroups of a dispatch. Each thread is a compute unit, and takes the next that is left.
struct Grid<'a> {
    shader: &'a Shader<'a>,
    launch: &'a Launch,
    options: &'a Options,
    order: Order,
    /// How many workgroups have started.
    next: AtomicU64,
}

/// The fault of the workgroup that was started as this `number`.
struct Failure {
    number: u64,
    fault: Fault,
}

impl Grid<'_> {
    fn run(&self) -> Result<Tally, Fault> {
        let alone = match self.options.threads {
            1 => u64::MAX,
            _ => INSTRUCTIONS_ALONE,
        };
        let mut outcomes = vec![self.work(alone)];
        let left = self.order.count - self.next.load(Relaxed);
        if left > 0 {
            let threads = match self.options.threads {
                0 => thread::available_parallelism().map_or(1, usize::from),
                threads => threads,
            };
            outcomes.extend(self.finish_on(left.min(threads as u64)));
        }
        // Every workgroup before a faulty one has started, so the first fault is the same on any
        // number of threads.
        outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|failure| failure.number));
        let mut total = Tally::default();
        for outcome in outcomes {
            total.add(outcome.map_err(|failure| failure.fault)?);
        }
        Ok(total)
    }

    /// Runs all that is left. The caller's is one of the threads.
    fn finish_on(&self, threads: u64) -> Vec<Result<Tally, Failure>> {
        thread::scope(|scope| {
            // If a thread cannot be had, the others take its share.
            let spawn = |_| {
                thread::Builder::new()
                    .spawn_scoped(scope, || self.work(u64::MAX))
                    .ok()
            };
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            let mut outcomes = vec![self.work(u64::MAX)];
            for other in others {
                outcomes.push(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
            outcomes
        })
    }

    /// Takes workgroups until none is left, or until it has run `enough` instructions.
    fn work(&self, enough: u64) -> Result<Tally, Failure> {
        let count = self.order.count;
        let mut unit = ComputeUnit::new(self.shader, self.options);
        let mut workgroup = unit.workgroup();
        let mut launcher = self.launch;
        let mut tally = Tally::default();
        let take = |number| (number < count).then(|| number + 1);
        while tally.executed < enough
            && let Ok(number) = self.next.try_update(Relaxed, Relaxed, take)
        {
            let id = self.launch.id_of(self.order.place(number));
            match workgroup.run(&mut launcher, id, number) {
                Ok(done) => tally.add(done),
                Err(fault) => {
                    // No thread starts another workgroup after a fault.
                    self.next.store(count, Relaxed);
                    return Err(Failure { number, fault });
                }
            }
        }
        Ok(tally)
    }
}

/// The order in which workgroups start: it steps through them by a stride that reaches each once.
struct Order {
    count: u64,
    first: u64,
    stride: u64,
}

impl Order {
    fn new(count: u64, seed: Option<u64>) -> Self {
        let Some(mut random) = seed.filter(|_| count > 1).map(fastrand::Rng::with_seed) else {
            return Self {
                count,
                first: 0,
                stride: 1,
            };
        };
        // A stride reaches all if its greatest common divisor with the count is 1.
        let reaches_all = |&stride: &u64| {
            let mut larger = count;
            let mut smaller = stride;
            while smaller != 0 {
                (larger, smaller) = (smaller, larger % smaller);
            }
            larger == 1
        };
        let stride = (random.u64(1..count)..count).find(reaches_all).unwrap_or(1);
        Self {
            count,
            first: random.u64(..count),
            stride,
        }
    }

    fn place(&self, number: u64) -> u64 {
        ((u128::from(number) * u128::from(self.stride) + u128::from(self.first))
            % u128::from(self.count)) as u64
    }
}
