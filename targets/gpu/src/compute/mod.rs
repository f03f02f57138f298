//! A compute dispatch: reads its registers, and deals its workgroups out to compute units.

mod launch;
mod registers;

use shc_sim::{ComputeUnit, Fault, Options, Shader, Tally};

use crate::gpu::{Gpu, Report};
use crate::threads::{INSTRUCTIONS_ALONE, share_out};
pub(crate) use launch::Launch;
pub use registers::{DispatchRegisters, MOST_SCRATCH_WAVES};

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
        let shader = Shader::load(kernel, self.code, self.memory, &self.tables, options)?;
        let grid = Grid {
            shader: &shader,
            launch,
            options,
            order: Order::new(launch.count(), options.interleave),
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
}

impl Grid<'_> {
    fn run(&self) -> Result<Tally, Fault> {
        let mut numbers = 0..self.order.count;
        let mut total = self.work(&mut numbers, INSTRUCTIONS_ALONE)?;
        let shares = share_out(numbers, self.options.threads, |numbers| {
            self.work(numbers, u64::MAX)
        })?;
        shares.into_iter().for_each(|share| total.add(share));
        Ok(total)
    }

    /// Takes workgroups until none is left, or until it has run `enough` instructions.
    fn work(&self, numbers: &mut dyn Iterator<Item = u64>, enough: u64) -> Result<Tally, Fault> {
        let mut unit = ComputeUnit::new(self.shader, self.options);
        let mut workgroup = unit.workgroup();
        let mut launcher = self.launch;
        let mut tally = Tally::default();
        while tally.executed < enough
            && let Some(number) = numbers.next()
        {
            let id = self.launch.id_of(self.order.place(number));
            tally.add(workgroup.run(&mut launcher, id, number)?);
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
