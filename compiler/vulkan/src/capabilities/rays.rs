//! Ray queries and their acceleration structures. Ray-tracing pipelines are not offered.

use crate::capabilities::limits::MAX_DESCRIPTORS;
use crate::settings::Settings;
use ash::vk::{self, TaggedStructure};
use shc_texture::Format;

/// The structures of the features that only a chip with ray instructions has.
pub const FEATURES: [vk::StructureType; 3] = [
    vk::PhysicalDeviceAccelerationStructureFeaturesKHR::STRUCTURE_TYPE,
    vk::PhysicalDeviceRayQueryFeaturesKHR::STRUCTURE_TYPE,
    vk::PhysicalDeviceRayTracingPositionFetchFeaturesKHR::STRUCTURE_TYPE,
];

/// A build needs no scratch memory, but applications make a buffer of the size that they are told.
pub const SCRATCH_BYTES: u64 = 64;

pub fn are_offered(device: &Settings) -> bool {
    shc::has_ray_queries(device.config.target)
}

/// The format, if the vertices of a structure's triangles can have it.
pub fn vertex_format(format: vk::Format) -> Option<Format> {
    const FORMATS: [Format; 13] = [
        Format::R32G32_SFLOAT,
        Format::R32G32B32_SFLOAT,
        Format::R32G32B32A32_SFLOAT,
        Format::R16G16_SFLOAT,
        Format::R16G16B16A16_SFLOAT,
        Format::R16G16_SNORM,
        Format::R16G16B16A16_SNORM,
        Format::R16G16_UNORM,
        Format::R16G16B16A16_UNORM,
        Format::R8G8_SNORM,
        Format::R8G8B8A8_SNORM,
        Format::R8G8_UNORM,
        Format::R8G8B8A8_UNORM,
    ];
    Format::from_vulkan(format.as_raw()).filter(|format| FORMATS.contains(format))
}

/// The counts are the least that Vulkan allows. The size of a buffer is the tighter limit.
pub fn properties() -> vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static> {
    vk::PhysicalDeviceAccelerationStructurePropertiesKHR::default()
        .max_geometry_count((1 << 24) - 1)
        .max_instance_count((1 << 24) - 1)
        .max_primitive_count((1 << 29) - 1)
        .max_per_stage_descriptor_acceleration_structures(MAX_DESCRIPTORS)
        .max_per_stage_descriptor_update_after_bind_acceleration_structures(MAX_DESCRIPTORS)
        .max_descriptor_set_acceleration_structures(MAX_DESCRIPTORS)
        .max_descriptor_set_update_after_bind_acceleration_structures(MAX_DESCRIPTORS)
        .min_acceleration_structure_scratch_offset_alignment(SCRATCH_BYTES as u32)
}
