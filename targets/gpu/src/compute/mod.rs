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
pub use registers::DispatchRegisters;

/// A launch runs this many instructions before it starts threads, which would cost a small one more than they save.
const INSTRUCTIONS_ALONE: u64 = 10_000;

impl Gpu<'_> {
    /// Runs a dispatch to its end. As a chip does, it knows nothing of the code but what the registers say.
    pub fn dispatch(
        &self,
        registers: &DispatchRegisters,
        options: &Options,
    ) -> Result<Report, Fault> {
        let kernel = &registers.kernel(self.target)?;
        let launch = &Launch::decode(kernel, registers)?;
        let shader = Shader::load(kernel, self.code, self.memory, &self.tables)?;
        let count = launch.count();
        let order = Order::new(count, options.interleave);
        let next = AtomicU64::new(0);
        // Takes workgroups until none is left, or it has run `enough` instructions.
        let work = |enough: u64| {
            let mut unit = ComputeUnit::new(&shader, options);
            let mut workgroup = unit.workgroup(launch);
            let mut tally = Tally::default();
            while tally.executed < enough
                && let Ok(number) = next.try_update(Relaxed, Relaxed, |number| {
                    (number < count).then(|| number + 1)
                })
            {
                match workgroup.run(launch.id_of(order.place(number)), number) {
                    Ok(done) => tally.add(done),
                    Err(fault) => {
                        next.store(count, Relaxed);
                        return Err((number, fault));
                    }
                }
            }
            Ok(tally)
        };
        let mut outcomes = vec![work(if options.threads == 1 {
            u64::MAX
        } else {
            INSTRUCTIONS_ALONE
        })];
        let left = count - next.load(Relaxed);
        if left > 0 {
            let cores = || thread::available_parallelism().map_or(1, usize::from);
            let threads = (if options.threads == 0 {
                cores()
            } else {
                options.threads
            } as u64)
                .min(left);
            thread::scope(|scope| {
                let spawn = |_| {
                    thread::Builder::new()
                        .spawn_scoped(scope, || work(u64::MAX))
                        .ok()
                };
                let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
                outcomes.push(work(u64::MAX));
                outcomes.extend(
                    helpers
                        .into_iter()
                        .map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))),
                );
            });
        }
        // Every workgroup before a faulty one has started, so the first fault is the same on any number of threads.
        outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|&(number, _)| number));
        let mut total = Tally::default();
        for outcome in outcomes {
            total.add(outcome.map_err(|(_, fault)| fault)?);
        }
        let cycles = options.timing.then(|| total.cycles(kernel));
        Ok(Report {
            executed: total.executed,
            cycles,
            ops: shader.ops().collect(),
        })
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
        let reaches_all = |&stride: &u64| {
            let (mut larger, mut smaller) = (count, stride);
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
