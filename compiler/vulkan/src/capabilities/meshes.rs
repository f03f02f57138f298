//! The limits of task and mesh shaders.

use crate::capabilities::limits::MAX_INVOCATIONS;
use crate::settings::Settings;
use ash::vk;

/// The vertices, the primitives and the invocations of a mesh shader's workgroup.
const MAX_OUTPUTS: u32 = 256;
const MAX_GRID: [u32; 3] = [u16::MAX as u32; 3];
const MAX_WORKGROUPS: u32 = 1 << 22;
const MAX_PAYLOAD_BYTES: u32 = 16 << 10;
/// A task shader keeps its payload in LDS, and a mesh group has only half of that.
const MAX_TASK_SHARED_BYTES: u32 = 64 << 10;
const MAX_MESH_SHARED_BYTES: u32 = 28 << 10;
const MAX_OUTPUT_BYTES: u32 = 32 << 10;

pub fn stages(device: &Settings) -> vk::ShaderStageFlags {
    match device.has_mesh_shaders() {
        true => vk::ShaderStageFlags::TASK_EXT | vk::ShaderStageFlags::MESH_EXT,
        false => vk::ShaderStageFlags::empty(),
    }
}

pub fn properties(device: &Settings) -> vk::PhysicalDeviceMeshShaderPropertiesEXT<'static> {
    vk::PhysicalDeviceMeshShaderPropertiesEXT::default()
        .max_task_work_group_total_count(MAX_WORKGROUPS)
        .max_task_work_group_count(MAX_GRID)
        .max_task_work_group_invocations(MAX_INVOCATIONS)
        .max_task_work_group_size([MAX_INVOCATIONS; 3])
        .max_task_payload_size(MAX_PAYLOAD_BYTES)
        .max_task_shared_memory_size(MAX_TASK_SHARED_BYTES)
        .max_task_payload_and_shared_memory_size(MAX_TASK_SHARED_BYTES)
        .max_mesh_work_group_total_count(MAX_WORKGROUPS)
        .max_mesh_work_group_count(MAX_GRID)
        .max_mesh_work_group_invocations(MAX_OUTPUTS)
        .max_mesh_work_group_size([MAX_OUTPUTS; 3])
        .max_mesh_shared_memory_size(MAX_MESH_SHARED_BYTES)
        .max_mesh_payload_and_shared_memory_size(MAX_PAYLOAD_BYTES + MAX_MESH_SHARED_BYTES)
        .max_mesh_output_memory_size(MAX_OUTPUT_BYTES)
        .max_mesh_payload_and_output_memory_size(MAX_PAYLOAD_BYTES + MAX_OUTPUT_BYTES)
        .max_mesh_output_components(128)
        .max_mesh_output_vertices(MAX_OUTPUTS)
        .max_mesh_output_primitives(MAX_OUTPUTS)
        .max_mesh_output_layers(8)
        .max_mesh_multiview_view_count(8)
        .mesh_output_per_vertex_granularity(1)
        .mesh_output_per_primitive_granularity(1)
        .max_preferred_task_work_group_invocations(device.config.wave_size)
        .max_preferred_mesh_work_group_invocations(128)
        .prefers_local_invocation_vertex_output(true)
        .prefers_local_invocation_primitive_output(true)
        .prefers_compact_vertex_output(true)
}
