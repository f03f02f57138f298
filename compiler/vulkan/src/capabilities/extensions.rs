//! The extensions. Those that are core are listed too, since applications look for their names.

use crate::capabilities::{matrices, presentation, rays};
use crate::settings::Settings;
use ash::vk;
use std::ffi::{CStr, c_char};

/// A name and a revision.
pub type Extension = (&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::$name:ident,)*) => {
        &[$((ash::$vendor::$name::NAME, ash::$vendor::$name::SPEC_VERSION)),*]
    };
}

pub const INSTANCE: &[Extension] = extensions![
    ext::headless_surface,
    ext::surface_maintenance1,
    ext::swapchain_colorspace,
    khr::device_group_creation,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
    khr::get_surface_capabilities2,
    khr::surface,
    khr::surface_protected_capabilities,
    khr::xcb_surface,
    khr::xlib_surface,
];

const DEVICE: &[Extension] = extensions![
    amd::shader_trinary_minmax,
    ext::_4444_formats,
    ext::conditional_rendering,
    ext::descriptor_indexing,
    ext::device_fault,
    ext::host_query_reset,
    ext::inline_uniform_block,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::pipeline_robustness,
    ext::private_data,
    ext::robustness2,
    ext::scalar_block_layout,
    ext::shader_atomic_float,
    ext::shader_atomic_float2,
    ext::shader_image_atomic_int64,
    ext::shader_subgroup_ballot,
    ext::shader_subgroup_vote,
    ext::subgroup_size_control,
    ext::texel_buffer_alignment,
    ext::tooling_info,
    google::decorate_string,
    google::hlsl_functionality1,
    google::user_type,
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2,
    khr::buffer_device_address,
    khr::copy_commands2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::device_group,
    khr::driver_properties,
    khr::external_fence,
    khr::external_memory,
    khr::external_semaphore,
    khr::format_feature_flags2,
    khr::get_memory_requirements2,
    khr::image_format_list,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::maintenance4,
    khr::maintenance5,
    khr::maintenance6,
    khr::map_memory2,
    khr::pipeline_executable_properties,
    khr::push_descriptor,
    khr::relaxed_block_layout,
    khr::separate_depth_stencil_layouts,
    khr::shader_atomic_int64,
    khr::shader_expect_assume,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_float_controls2,
    khr::shader_integer_dot_product,
    khr::shader_maximal_reconvergence,
    khr::shader_non_semantic_info,
    khr::shader_subgroup_extended_types,
    khr::shader_subgroup_rotate,
    khr::shader_subgroup_uniform_control_flow,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::synchronization2,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
];

/// Those of a chip that has image instructions.
const WITH_IMAGES: &[Extension] = extensions![
    amd::shader_image_load_store_lod,
    ext::custom_border_color,
    ext::image_2d_view_of_3d,
    ext::image_robustness,
    ext::non_seamless_cube_map,
    ext::sampler_filter_minmax,
    khr::sampler_mirror_clamp_to_edge,
];

/// Those of a chip that draws.
const WITH_GRAPHICS: &[Extension] = extensions![
    ext::attachment_feedback_loop_layout,
    ext::depth_clip_enable,
    ext::extended_dynamic_state,
    ext::extended_dynamic_state2,
    ext::index_type_uint8,
    ext::line_rasterization,
    ext::load_store_op_none,
    ext::multi_draw,
    ext::nested_command_buffer,
    ext::primitive_topology_list_restart,
    ext::provoking_vertex,
    ext::separate_stencil_usage,
    ext::shader_demote_to_helper_invocation,
    ext::shader_stencil_export,
    ext::shader_viewport_index_layer,
    ext::vertex_attribute_divisor,
    khr::create_renderpass2,
    khr::depth_stencil_resolve,
    khr::draw_indirect_count,
    khr::dynamic_rendering,
    khr::imageless_framebuffer,
    khr::index_type_uint8,
    khr::line_rasterization,
    khr::load_store_op_none,
    khr::multiview,
    khr::shader_draw_parameters,
    khr::shader_terminate_invocation,
    khr::vertex_attribute_divisor,
];

/// Those of a device that presents. The regions of an incremental present are only a hint.
const WITH_PRESENTATION: &[Extension] = extensions![
    ext::swapchain_maintenance1,
    khr::incremental_present,
    khr::present_id,
    khr::present_wait,
    khr::swapchain,
    khr::swapchain_mutable_format,
];

/// Those of a chip with ray instructions.
const WITH_RAYS: &[Extension] = extensions![
    khr::acceleration_structure,
    khr::deferred_host_operations,
    khr::ray_query,
    khr::ray_tracing_position_fetch,
];

/// `ash` knows only NVIDIA's form of it, which has the same structure of features.
const COMPUTE_DERIVATIVES: Extension = (c"VK_KHR_compute_shader_derivatives", 1);

/// Those that `ash` does not know, each with the type of its structure of features, which has one
/// flag.
pub const NEWER: [(Extension, vk::StructureType); 2] = [
    (
        (c"VK_EXT_shader_replicated_composites", 1),
        vk::StructureType::from_raw(1_000_564_000),
    ),
    (
        (c"VK_KHR_shader_relaxed_extended_instruction", 1),
        vk::StructureType::from_raw(1_000_558_000),
    ),
];

pub fn offered_by(device: &Settings) -> Vec<Extension> {
    let by_target: &[Extension] = if matrices::are_offered(device) {
        extensions![khr::cooperative_matrix,]
    } else {
        &[]
    };
    let with_images = if device.has_images() {
        WITH_IMAGES
    } else {
        &[]
    };
    let with_graphics = if device.draws() { WITH_GRAPHICS } else { &[] };
    let with_order: &[Extension] = if device.orders_vertices() {
        extensions![khr::fragment_shader_barycentric,]
    } else {
        &[]
    };
    let with_meshes: &[Extension] = if device.has_mesh_shaders() {
        extensions![ext::mesh_shader,]
    } else {
        &[]
    };
    let with_presentation = if presentation::is_offered(device) {
        WITH_PRESENTATION
    } else {
        &[]
    };
    let with_rays = if rays::are_offered(device) {
        WITH_RAYS
    } else {
        &[]
    };
    let newer = NEWER.map(|(extension, _)| extension);
    [
        DEVICE,
        &newer,
        &[COMPUTE_DERIVATIVES],
        by_target,
        with_images,
        with_graphics,
        with_order,
        with_meshes,
        with_presentation,
        with_rays,
    ]
    .concat()
}

pub unsafe fn offers(list: &[Extension], wanted: &[*const c_char]) -> bool {
    wanted.iter().all(|&name| {
        list.iter()
            .any(|&(offered, _)| offered == CStr::from_ptr(name))
    })
}
