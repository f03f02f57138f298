//! A Vulkan driver's part in a draw of mesh tasks: the rings, and the packets that name them.

use shc_abi::{ArgKind, MAX_TASK_PAYLOAD_BYTES, MESH_SCRATCH_ENTRY_BYTES, TASK_GRID_ENTRY_BYTES};
use shc_abi::{ShaderStage, Supplied};
use shc_isa::Target;
use shc_sim::Fault;

use super::VulkanPipeline;
use crate::gpu::Gpu;
use crate::tables::buffer_descriptor;
use crate::waves::{ORDERED_IDS, Tasks};

/// As many as RADV's code for these chips counts on.
const TASK_ENTRIES: u32 = 1024;
/// The rings start as zeros, so the first lap is one whose ready bit is 1. The first entry is not
/// the ring's own, so that code which forgets it goes astray.
const FIRST_ENTRY: u32 = TASK_ENTRIES + 3;

const GRIDS_ADDRESS: u64 = 0x8300_0000;
const PAYLOADS_ADDRESS: u64 = 0x8400_0000;
const SCRATCH_ADDRESS: u64 = 0x8600_0000;
const SCRATCH_BYTES: u32 = ORDERED_IDS * MESH_SCRATCH_ENTRY_BYTES;

impl VulkanPipeline {
    /// Whether one of its hardware stages has this name.
    pub fn has_stage(&self, stage: ShaderStage) -> bool {
        self.stages.iter().any(|it| it.0 == stage)
    }

    /// The user data that holds the first dword of a stage's argument.
    fn register_of(&self, stage: ShaderStage, kind: ArgKind) -> Option<u32> {
        let wanted = (stage, Supplied::Argument { kind, dword: 0 });
        let write = (self.registers.iter()).find(|it| (it.stage, it.supplied) == wanted);
        write.map(|write| write.address)
    }
}

/// Entries 7, 8 and 9 of the table of rings.
pub fn descriptors(target: Target) -> [[u32; 4]; 3] {
    let rings = [
        (GRIDS_ADDRESS, TASK_ENTRIES * TASK_GRID_ENTRY_BYTES),
        (PAYLOADS_ADDRESS, TASK_ENTRIES * MAX_TASK_PAYLOAD_BYTES),
        (SCRATCH_ADDRESS, SCRATCH_BYTES),
    ];
    rings.map(|(address, bytes)| buffer_descriptor(target, address, bytes))
}

/// Sets aside the memory of the rings that a draw of this grid needs. The result is for a pipeline
/// with a task shader.
pub fn place_rings(
    gpu: &mut Gpu,
    pipeline: &VulkanPipeline,
    grid: [u32; 3],
) -> Result<Option<Tasks>, Fault> {
    const VGT_SHADER_STAGES_EN: [u32; 2] = [0x28b54, 0x28a98];
    const NUMBERS_GROUPS: u32 = 1 << 24;
    let mut writes = pipeline.registers.iter();
    if writes.any(|it| VGT_SHADER_STAGES_EN.contains(&it.address) && it.bits & NUMBERS_GROUPS != 0)
    {
        gpu.add_ring(SCRATCH_ADDRESS, SCRATCH_BYTES)?;
    }
    if !pipeline.has_stage(ShaderStage::Task) {
        return Ok(None);
    }
    // Only the entries that the draw reaches get memory.
    let tasks = grid.into_iter().fold(1, u32::saturating_mul);
    let reached = TASK_ENTRIES.min(tasks.saturating_add(FIRST_ENTRY % TASK_ENTRIES));
    gpu.add_ring(GRIDS_ADDRESS, reached * TASK_GRID_ENTRY_BYTES)?;
    gpu.add_ring(PAYLOADS_ADDRESS, reached * MAX_TASK_PAYLOAD_BYTES)?;
    // The entries before the first are those of earlier draws, whose ready bits have flipped.
    for entry in 0..FIRST_ENTRY % TASK_ENTRIES {
        let address = GRIDS_ADDRESS + u64::from(entry * TASK_GRID_ENTRY_BYTES);
        gpu.tables.write(address, &[0, 0, 0, 1]);
    }

    let first_entry_register = pipeline.register_of(ShaderStage::Task, ArgKind::TaskRingEntry);
    let missing = || Fault::launch("the task shader has no user data for `task_ring_entry`");
    Ok(Some(Tasks {
        grids: GRIDS_ADDRESS,
        payloads: PAYLOADS_ADDRESS,
        entries: TASK_ENTRIES,
        first_entry: FIRST_ENTRY,
        first_entry_register: first_entry_register.ok_or_else(missing)?,
        entry_register: pipeline.register_of(ShaderStage::Mesh, ArgKind::TaskRingEntry),
        grid_register: pipeline.register_of(ShaderStage::Mesh, ArgKind::Grid),
    }))
}
