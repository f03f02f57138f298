//! The simulated GPU: memory, and one way to start work in it, which is to write the registers of a dispatch.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use shc_isa::Target;

use crate::access::{Spaces, scratch_bytes_per_wave, scratch_of_wave};
use crate::address::{AddressSpace, Tables};
use crate::fault::Fault;
use crate::kernel::{Kernel, Options, Report};
use crate::launch::{DispatchRegisters, Launch};
use crate::memory::{Memory, Region};
use crate::program::Program;
use crate::workgroup::{Tally, Workgroup};

const MAX_CODE_BYTES: usize = 256 << 20;

/// A launch runs this many instructions before it starts threads, which would cost a small one more than they save.
const INSTRUCTIONS_ALONE: u64 = 10_000;

/// A chip, and all that its waves can reach: the device's allocations, code at [`CODE_BASE`](crate::CODE_BASE),
/// tables where 32-bit addresses point, and scratch memory at [`SCRATCH_BASE`](crate::SCRATCH_BASE).
pub struct Gpu<'a> {
    target: Target,
    memory: &'a Memory,
    code: &'a [u8],
    tables: Tables,
}

impl<'a> Gpu<'a> {
    /// `code` is the instructions, followed by any constant data that `s_getpc_b64` reaches.
    pub fn new(target: Target, memory: &'a Memory, code: &'a [u8]) -> Self {
        Self {
            target,
            memory,
            code,
            tables: Tables::default(),
        }
    }

    /// Puts words where a 32-bit address reaches them, and returns that address.
    pub fn add_table(&mut self, words: &[u32]) -> u32 {
        self.tables.add(words)
    }

    /// Runs a dispatch to its end. As a chip does, it knows nothing of the code but what the registers say.
    pub fn dispatch(
        &self,
        registers: &DispatchRegisters,
        options: &Options,
    ) -> Result<Report, Fault> {
        if self.code.len() > MAX_CODE_BYTES {
            return Err(Fault::launch(format!(
                "there are more than {MAX_CODE_BYTES} bytes of code"
            )));
        }
        let kernel = &Kernel::decode(self.target, registers)?;
        let state = &Launch::decode(kernel, registers)?;
        let count = state.count();
        let program = Program::new(kernel, self.code);
        let global = AddressSpace::new(self.memory, &self.tables, self.code);
        let lds_bytes = kernel
            .shared_bytes
            .min(options.lds_limit.unwrap_or(u32::MAX));
        let (next, order) = (AtomicU64::new(0), Order::new(count, options.interleave));
        let work = |enough: u64| {
            let lds = Region::zeroed(0, lds_bytes as usize);
            let scratch_bytes = scratch_bytes_per_wave(kernel) * u64::from(kernel.waves());
            let scratch = Region::zeroed(scratch_of_wave(kernel, 0), scratch_bytes as usize);
            let spaces = Spaces {
                kernel,
                global: &global,
                lds: &lds,
                scratch: &scratch,
            };
            let (mut workgroup, mut tally) = (
                Workgroup::new(&program, spaces, state, options),
                Tally::default(),
            );
            while tally.executed < enough
                && let Ok(number) = next.try_update(Relaxed, Relaxed, |number| {
                    (number < count).then(|| number + 1)
                })
            {
                match workgroup.run(state.id_of(order.place(number)), number) {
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
        let cycles = options.timing.then(|| total.cost.cycles(kernel));
        Ok(Report {
            executed: total.executed,
            cycles,
            ops: program.ops().collect(),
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
