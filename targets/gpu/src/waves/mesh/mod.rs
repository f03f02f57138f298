//! A draw of mesh tasks: runs the groups of a mesh shader, either as one grid or as each workgroup
//! of a task shader asks for them.

mod exports;
mod group;
mod registers;
mod tasks;

use shc_abi::MAX_GRAPHICS_USER_SGPRS;
use shc_sim::{ComputeUnit, Fault, Options};

use super::chain::shape_of;
use super::fragment::FragmentStage;
use super::registers::{Written, require};
use super::running::Waves;
use super::vertex::Shape;
use super::{LoadedStages, Packing};
use crate::draw::{Draw, DrawReport, Geometry, Sink};
use crate::gpu::Gpu;

use group::GroupLaunch;
use registers::MeshStage;
pub use tasks::Tasks;
use tasks::{TaskLaunch, TaskStage};

/// The groups of a grid along one axis, whose ids have 16 bits, and in all.
const MOST_ALONG_AN_AXIS: u32 = u16::MAX as u32;
const MOST_GROUPS: u64 = 1 << 22;
/// The vertices or primitives that go to the rasteriser together.
const BATCH: usize = 1024;
/// The numbers of the groups in flight lie below this, and are never 0.
pub const ORDERED_IDS: u32 = 4;

const SPI_SHADER_USER_DATA_GS_0: u32 = 0xb230;

impl Gpu<'_> {
    /// Draws a grid of mesh groups, or with `tasks` one of a task shader's workgroups, after these
    /// writes to registers. It reads neither the draw's vertices nor its topology.
    pub fn draw_mesh_tasks(
        &self,
        writes: &[(u32, u32)],
        draw: &Draw,
        grid: [u32; 3],
        tasks: Option<Tasks>,
        options: &Options,
    ) -> Result<DrawReport, Fault> {
        let target = self.target;
        let written = Written { target, writes };
        require(
            written.has_primitive_parameters(),
            "mesh shaders came with gfx1030",
        )?;
        let stage = &MeshStage::decode(written)?;
        let task = tasks.map(|packet| TaskStage::decode(target, writes, packet, grid));
        let task = task.transpose()?;
        let fragment = FragmentStage::decode(written, &draw.state.blend)?;
        let stages = LoadedStages::new(
            self,
            None,
            &stage.outputs,
            fragment.as_ref(),
            draw.state,
            options,
        )?;
        let mut tasks = (task.as_ref())
            .map(|task| Waves::load(self, task, &task.kernel, options))
            .transpose()?;
        let mut meshes = Meshes {
            waves: Waves::load(self, stage, &stage.program.kernel, options)?,
            shape: shape_of(stage.corners, draw.state.rasterization.provoking_vertex),
            packing: Packing::new(options, 0),
            launch: GroupLaunch::new(stage),
            geometry: empty_geometry(stage),
        };

        let mut report = draw.run_from(self.memory, &stages, options.threads, |sink| {
            match &mut tasks {
                Some(tasks) => run_tasks(tasks, grid, &mut meshes, sink)?,
                None => meshes.run(grid, sink)?,
            }
            sink.add(std::mem::take(&mut meshes.geometry))
        })?;
        tasks.iter().for_each(|it| it.add_to(&mut report.vertex));
        meshes.waves.add_to(&mut report.vertex);
        stages.fill_in(&mut report, options);
        Ok(report)
    }
}

fn empty_geometry(stage: &MeshStage) -> Geometry {
    Geometry {
        parameters_per_vertex: stage.outputs.parameters,
        corners: stage.corners,
        ..Geometry::default()
    }
}

/// The id of each group of a grid, with x changing fastest.
fn ids_of(grid: [u32; 3]) -> Result<impl Iterator<Item = [u32; 3]>, Fault> {
    let [width, height, depth] = grid;
    let count = (u64::from(width) * u64::from(height)).saturating_mul(depth.into());
    if count > MOST_GROUPS || (count > 0 && grid.iter().any(|&side| side > MOST_ALONG_AN_AXIS)) {
        return Err(Fault::launch(format!(
            "a grid of {width} x {height} x {depth} is past the limits of {MOST_ALONG_AN_AXIS} \
             groups along an axis and {MOST_GROUPS} in all"
        )));
    }
    let id = move |index| {
        [
            index % width,
            index / width % height,
            index / width / height,
        ]
    };
    Ok((0..count as u32).map(id))
}

/// Each task's mesh groups are drawn before the next task starts.
fn run_tasks(
    tasks: &mut Waves<TaskStage>,
    grid: [u32; 3],
    meshes: &mut Meshes,
    sink: &mut Sink,
) -> Result<(), Fault> {
    let packet = tasks.stage.packet;
    let mut unit = ComputeUnit::new(&tasks.shader, tasks.options);
    let mut workgroup = unit.workgroup();
    for (number, id) in (0..).zip(ids_of(grid)?) {
        let mut launch = TaskLaunch::new(tasks.stage, tasks.tables, number)?;
        tasks.tally.add(workgroup.run(&mut launch, id, number)?);
        let grid = launch.grid()?;
        meshes.write_user_data(packet.entry_register, &[launch.entry])?;
        meshes.write_user_data(packet.grid_register, &grid)?;
        meshes.run(grid, sink)?;
    }
    Ok(())
}

/// The mesh stage, in the middle of a draw.
struct Meshes<'a> {
    waves: Waves<'a, MeshStage>,
    shape: Shape,
    packing: Packing,
    launch: GroupLaunch<'a>,
    /// What has not gone to the rasteriser yet.
    geometry: Geometry,
}

impl Meshes<'_> {
    /// What the command processor does before it starts a task's grid.
    fn write_user_data(&mut self, first: Option<u32>, values: &[u32]) -> Result<(), Fault> {
        let Some(first) = first else {
            return Ok(());
        };
        let number = first.wrapping_sub(SPI_SHADER_USER_DATA_GS_0) / 4;
        require(
            number <= MAX_GRAPHICS_USER_SGPRS - values.len() as u32,
            "a task's grid and entry must go to the mesh shader's user data",
        )?;
        let sgprs = self.launch.user_sgprs.iter_mut().skip(number as usize);
        sgprs.zip(values).for_each(|(sgpr, &value)| *sgpr = value);
        Ok(())
    }

    fn run(&mut self, grid: [u32; 3], sink: &mut Sink) -> Result<(), Fault> {
        let Self { waves, launch, .. } = self;
        let stage = waves.stage;
        let mut ids = ids_of(grid)?.peekable();
        if ids.peek().is_none() {
            return Ok(());
        }
        let mut unit = ComputeUnit::new(&waves.shader, waves.options);
        let mut workgroup = unit.workgroup();
        for (index, id) in (0..).zip(ids) {
            launch.exports.start();
            launch.index = index;
            launch.ordered_id = 1 + waves.groups % (ORDERED_IDS - 1);
            if let Some(ring) = stage.ring() {
                let parameters = &launch.exports.parameters;
                launch.ring_offset = ring.reserve(waves.tables, parameters, &mut self.packing)?;
            }
            (waves.tally).add(workgroup.run(launch, id, waves.groups.into())?);
            waves.groups = waves.groups.wrapping_add(1);
            if let Some(ring) = stage.ring() {
                let count = stage.outputs.parameters;
                let parameters = &mut launch.exports.parameters;
                ring.read(waves.tables, launch.ring_offset, count, parameters);
            }
            let geometry = &mut self.geometry;
            launch.exports.finish(self.shape, geometry)?;
            if geometry.vertices.len().max(geometry.primitives.len()) >= BATCH {
                sink.add(std::mem::replace(geometry, empty_geometry(stage)))?;
            }
        }
        Ok(())
    }
}
