//! A stage before the rasteriser that is ready to run, and what its groups have done.

use shc_abi::NGG_GROUP_LANES;
use shc_sim::{ComputeUnit, Fault, Kernel, Launcher, Options, Shader, Tables, Tally};

use super::registers::require;
use super::vertex::Group;
use crate::gpu::{Gpu, Report};

pub struct Waves<'a, Stage> {
    pub stage: &'a Stage,
    kernel: &'a Kernel,
    pub shader: Shader<'a>,
    pub tables: &'a Tables,
    pub options: &'a Options,
    pub tally: Tally,
    pub groups: u32,
    /// The vertices and the primitives that its groups were given.
    pub lanes: [u64; 2],
}

impl<'a, Stage> Waves<'a, Stage> {
    pub fn load(
        gpu: &'a Gpu,
        stage: &'a Stage,
        kernel: &'a Kernel,
        options: &'a Options,
    ) -> Result<Self, Fault> {
        Ok(Self {
            stage,
            kernel,
            shader: Shader::load(kernel, gpu.code, gpu.memory, &gpu.tables, options)?,
            tables: &gpu.tables,
            options,
            tally: Tally::default(),
            groups: 0,
            lanes: [0; 2],
        })
    }

    /// Runs one group, on a compute unit of its own.
    pub fn run_alone(&mut self, launcher: &mut dyn Launcher) -> Result<(), Fault> {
        let mut unit = ComputeUnit::new(&self.shader, self.options);
        let done = (unit.workgroup()).run(launcher, [self.groups, 0, 0], self.groups.into())?;
        self.tally.add(done);
        self.groups = self.groups.wrapping_add(1);
        Ok(())
    }

    /// Adds what the waves have done, after those of the stages before.
    pub fn add_to(&self, report: &mut Report) {
        report.executed += self.tally.executed;
        if self.options.timing {
            *report.cycles.get_or_insert(0) += self.tally.cycles(self.kernel);
        }
        report.ops.extend(self.shader.ops());
    }
}

/// Counts the vertices and the primitives of a group that is about to start.
pub fn count(lanes: &mut [u64; 2], group: &Group) -> Result<(), Fault> {
    lanes[0] += group.vertices.len() as u64;
    lanes[1] += group.primitives.len() as u64;
    require(
        group.vertices.len() <= NGG_GROUP_LANES as usize,
        "the registers let a group have more vertices than lanes",
    )
}
