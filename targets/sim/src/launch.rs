//! The raw launch: a grid of workgroups, with given values in their first registers.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use crate::access::{Spaces, scratch_bytes_per_wave, scratch_of_wave};
use crate::address::{AddressSpace, Tables};
use crate::fault::Fault;
use crate::kernel::{Kernel, Options, Report};
use crate::memory::{Memory, Region};
use crate::program::Program;
use crate::workgroup::{Tally, Workgroup};

/// Along y and z, whose ids gfx12 keeps in 16 bits each.
const MAX_GROUPS: u32 = 1 << 16;

/// A launch runs this many instructions before it starts threads, which would cost a small one more than they save.
const INSTRUCTIONS_ALONE: u64 = 10_000;

/// A launch in any convention. The kernel's arguments place what the hardware writes (ids, the group info, the
/// scratch offset) and the scratch base; the other SGPRs are given here.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
    /// The number of an SGPR, and what every wave finds in it.
    pub sgprs: Vec<(u8, u32)>,
}

impl Launch {
    pub fn new(groups: [u32; 3]) -> Self {
        Self { groups, ..Self::default() }
    }

    /// The workgroups in all.
    fn count(&self, kernel: &Kernel) -> Result<u64, Fault> {
        let ends = [0, 1, 2].map(|axis| self.base_group[axis].checked_add(self.groups[axis]));
        if !matches!(ends, [Some(_), Some(..=MAX_GROUPS), Some(..=MAX_GROUPS)]) {
            return Err(Fault::launch(format!(
                "workgroup ids must fit 32 bits along x, and be below {MAX_GROUPS} along y and z"
            )));
        }
        if let Some((number, _)) =
            self.sgprs.iter().find(|&&(number, _)| u32::from(number) >= kernel.config.info().sgprs)
        {
            return Err(Fault::launch(format!("{} has no s{number}", kernel.config.target)));
        }
        Ok(self.groups.map(u64::from).iter().product())
    }

    /// Workgroups are numbered with x changing fastest.
    fn id_of(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.groups.map(u64::from);
        let place = [number % width, number / width % height, number / width / height];
        [0, 1, 2].map(|axis| self.base_group[axis] + place[axis] as u32)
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
            return Self { count, first: 0, stride: 1 };
        };
        let reaches_all = |&stride: &u64| {
            let (mut larger, mut smaller) = (count, stride);
            while smaller != 0 {
                (larger, smaller) = (smaller, larger % smaller);
            }
            larger == 1
        };
        let stride = (random.u64(1..count)..count).find(reaches_all).unwrap_or(1);
        Self { count, first: random.u64(..count), stride }
    }

    fn place(&self, number: u64) -> u64 {
        ((u128::from(number) * u128::from(self.stride) + u128::from(self.first)) % u128::from(self.count)) as u64
    }
}

/// Runs a kernel to its end.
pub fn launch(memory: &Memory, kernel: &Kernel, state: &Launch, options: &Options) -> Result<Report, Fault> {
    kernel.validate()?;
    run(memory, Tables::default(), kernel, state, options)
}

pub(crate) fn run(
    memory: &Memory,
    tables: Tables,
    kernel: &Kernel,
    state: &Launch,
    options: &Options,
) -> Result<Report, Fault> {
    let count = state.count(kernel)?;
    let (program, global) = (Program::new(kernel), AddressSpace::new(memory, tables, &kernel.code));
    let (next, order) = (AtomicU64::new(0), Order::new(count, options.interleave));
    let work = |enough: u64| {
        let lds = Region::zeroed(0, kernel.shared_bytes as usize);
        let scratch_bytes = scratch_bytes_per_wave(kernel) * u64::from(kernel.waves());
        let scratch = Region::zeroed(scratch_of_wave(kernel, 0), scratch_bytes as usize);
        let spaces = Spaces { kernel, global: &global, lds: &lds, scratch: &scratch };
        let (mut workgroup, mut tally) = (Workgroup::new(&program, spaces, state, options), Tally::default());
        while tally.executed < enough
            && let Ok(number) = next.try_update(Relaxed, Relaxed, |number| (number < count).then(|| number + 1))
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
    let mut outcomes = vec![work(if options.threads == 1 { u64::MAX } else { INSTRUCTIONS_ALONE })];
    let left = count - next.load(Relaxed);
    if left > 0 {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let threads = (if options.threads == 0 { cores() } else { options.threads } as u64).min(left);
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || work(u64::MAX)).ok();
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            outcomes.push(work(u64::MAX));
            outcomes.extend(helpers.into_iter().map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))));
        });
    }
    // Every workgroup before a faulty one has started, so the first fault is the same on any number of threads.
    outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|&(number, _)| number));
    let mut total = Tally::default();
    for outcome in outcomes {
        total.add(outcome.map_err(|(_, fault)| fault)?);
    }
    let cycles = options.timing.then(|| total.cost.cycles(kernel));
    Ok(Report { executed: total.executed, cycles, ops: program.ops().collect() })
}
