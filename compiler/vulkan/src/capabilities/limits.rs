//! The limits of Vulkan 1.0.

use ash::vk;
use shc::Config;
use shc_gpu::draw::{MAX_TESSELLATION_LEVEL, SUBPIXEL_BITS, WIDTH_RANGE};
use shc_texture::Image;

pub const MAX_SETS: usize = 32;
pub const MAX_PUSH_BYTES: usize = 256;
pub const MAX_PUSH_DESCRIPTORS: u32 = 32;
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
pub const MAX_INLINE_BLOCK_BYTES: u32 = 4096;
pub const MAX_ALLOCATION_BYTES: u64 = 1 << 31;
pub const MAX_INVOCATIONS: u32 = 1024;
pub const MAX_VERTEX_BINDINGS: usize = 32;
/// A sampler's descriptor has 12 bits for the index of its border colour.
pub const MAX_CUSTOM_BORDERS: u32 = 1 << 12;
pub const MAP_ALIGNMENT: usize = 64;
pub const BUFFER_ALIGNMENT: u64 = 16;
/// A typed access needs no more than the alignment of a dword.
pub const TEXEL_BUFFER_ALIGNMENT: u64 = 4;
/// The hardware checks whole dwords against a buffer's size, so that is rounded up.
pub const RANGE_GRANULE: u64 = 4;
/// Each count of samples is its own flag.
pub const SAMPLE_COUNTS: vk::SampleCountFlags =
    vk::SampleCountFlags::from_raw(2 * Image::MAX_SAMPLES - 1);

pub fn limits(config: Config) -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_compute_shared_memory_size: config.info().lds_bytes,
        max_compute_work_group_count: [u32::MAX >> 1, 65535, 65535],
        max_compute_work_group_invocations: MAX_INVOCATIONS,
        max_compute_work_group_size: [MAX_INVOCATIONS; 3],
        max_push_constants_size: MAX_PUSH_BYTES as u32,
        max_uniform_buffer_range: MAX_ALLOCATION_BYTES as u32 - 1,
        max_storage_buffer_range: MAX_ALLOCATION_BYTES as u32 - 1,
        max_memory_allocation_count: 4096,
        sparse_address_space_size: MAX_ALLOCATION_BYTES,
        buffer_image_granularity: 1,
        min_memory_map_alignment: MAP_ALIGNMENT,
        min_texel_buffer_offset_alignment: TEXEL_BUFFER_ALIGNMENT,
        min_uniform_buffer_offset_alignment: BUFFER_ALIGNMENT,
        min_storage_buffer_offset_alignment: BUFFER_ALIGNMENT,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 64,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,

        max_bound_descriptor_sets: MAX_SETS as u32,
        max_per_stage_resources: MAX_DESCRIPTORS,
        max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_input_attachments: MAX_DESCRIPTORS,
        max_descriptor_set_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: 16,
        max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: 16,
        max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_storage_images: MAX_DESCRIPTORS,
        max_descriptor_set_input_attachments: MAX_DESCRIPTORS,

        max_image_dimension1_d: Image::MAX_SIDE,
        max_image_dimension2_d: Image::MAX_SIDE,
        max_image_dimension3_d: Image::MAX_LAYERS,
        max_image_dimension_cube: Image::MAX_SIDE,
        max_image_array_layers: Image::MAX_LAYERS,
        max_texel_buffer_elements: MAX_ALLOCATION_BYTES as u32 - 1,
        max_sampler_allocation_count: 1 << 16,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 16.0,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        sampled_image_color_sample_counts: SAMPLE_COUNTS,
        sampled_image_integer_sample_counts: SAMPLE_COUNTS,
        sampled_image_depth_sample_counts: SAMPLE_COUNTS,
        sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
        storage_image_sample_counts: SAMPLE_COUNTS,

        max_vertex_input_attributes: 32,
        max_vertex_input_bindings: MAX_VERTEX_BINDINGS as u32,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_vertex_output_components: 128,
        max_clip_distances: 8,
        max_cull_distances: 8,
        max_combined_clip_and_cull_distances: 8,

        max_tessellation_generation_level: MAX_TESSELLATION_LEVEL,
        max_tessellation_patch_size: shc_abi::MAX_PATCH_POINTS.into(),
        max_tessellation_control_per_vertex_input_components: 128,
        max_tessellation_control_per_vertex_output_components: 128,
        max_tessellation_control_per_patch_output_components: 120,
        max_tessellation_control_total_output_components: 4096,
        max_tessellation_evaluation_input_components: 128,
        max_tessellation_evaluation_output_components: 128,
        max_geometry_shader_invocations: shc_abi::MAX_GEOMETRY_INVOCATIONS.into(),
        max_geometry_input_components: 64,
        max_geometry_output_components: 128,
        max_geometry_output_vertices: shc_abi::MAX_EMITTED_VERTICES.into(),
        max_geometry_total_output_components: 1024,

        max_viewports: 16,
        max_viewport_dimensions: [Image::MAX_SIDE; 2],
        viewport_bounds_range: [-32768.0, 32767.0],
        viewport_sub_pixel_bits: SUBPIXEL_BITS,
        sub_pixel_precision_bits: SUBPIXEL_BITS,
        point_size_range: WIDTH_RANGE,
        point_size_granularity: 0.125,
        line_width_range: WIDTH_RANGE,
        line_width_granularity: 0.125,
        standard_sample_locations: vk::TRUE,
        max_sample_mask_words: 1,

        max_fragment_input_components: 128,
        min_interpolation_offset: -0.5,
        max_interpolation_offset: 0.5,
        sub_pixel_interpolation_offset_bits: 8,
        max_fragment_output_attachments: 8,
        max_fragment_dual_src_attachments: 1,
        max_fragment_combined_output_resources: MAX_DESCRIPTORS,
        max_color_attachments: 8,
        max_framebuffer_width: Image::MAX_SIDE,
        max_framebuffer_height: Image::MAX_SIDE,
        max_framebuffer_layers: 1024,
        framebuffer_color_sample_counts: SAMPLE_COUNTS,
        framebuffer_depth_sample_counts: SAMPLE_COUNTS,
        framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
        framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
        ..Default::default()
    }
}
