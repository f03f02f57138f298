//! The features: one table answers the queries, and checks what a new device asks for.

use crate::abi;
use crate::capabilities::{extensions, matrices, presentation, rays};
use crate::settings::Settings;
use ash::vk::{self, Bool32, TaggedStructure};
use std::mem::offset_of;

/// A structure of features is this header and then nothing but flags.
const HEADER: usize = size_of::<vk::BaseOutStructure>();

unsafe fn flags_of<T>(structure: *const T, bytes: std::ops::Range<usize>) -> *mut [Bool32] {
    let first = structure.byte_add(bytes.start).cast::<Bool32>().cast_mut();
    std::ptr::slice_from_raw_parts_mut(first, bytes.len() / size_of::<Bool32>())
}

/// Each group is a structure that sums up a version of Vulkan, if there is one, and the structures
/// that it repeats. The flags in brackets need a chip with image instructions, and so with
/// graphics.
macro_rules! features {
    ($([$($summary:ident)?] $members:tt)*) => {
        /// The flags of a structure, as they are offered.
        unsafe fn offered(device: &Settings, kind: vk::StructureType) -> Option<Vec<Bool32>> {
            $(features!(@group device kind [$($summary)?] $members);)*
            None
        }
    };
    (@group $device:ident $kind:ident [$summary:ident] {
        $(_: $($own:ident)+ [$($own_image:ident)*];)?
        $($name:ident: $($flag:ident)* $([$($image:ident)*])?;)*
    }) => {
        features!(@one $device $kind $summary:
            $($($own)+)? $($($flag)*)* [$($($own_image)*)? $($($($image)*)?)*]);
        $(features!(@one $device $kind $name: $($flag)* [$($($image)*)?]);)*
    };
    (@group $device:ident $kind:ident [] {
        $($name:ident: $($flag:ident)* $([$($image:ident)*])?;)*
    }) => {
        $(features!(@one $device $kind $name: $($flag)* [$($($image)*)?]);)*
    };
    (@one $device:ident $kind:ident $name:ident: $($flag:ident)* [$($image:ident)*]) => {
        if $kind == vk::$name::STRUCTURE_TYPE {
            let structure = vk::$name::default()$(.$flag(true))*$(.$image($device.has_images()))*;
            return Some((*flags_of(&structure, HEADER..offset_of!(vk::$name, _marker))).to_vec());
        }
    };
}

features! {
    [PhysicalDeviceVulkan11Features] {
        PhysicalDevice16BitStorageFeatures:
            storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
            [storage_input_output16];
        PhysicalDeviceVariablePointersFeatures: variable_pointers_storage_buffer variable_pointers;
        PhysicalDeviceMultiviewFeatures: [multiview];
        PhysicalDeviceProtectedMemoryFeatures:;
        PhysicalDeviceSamplerYcbcrConversionFeatures:;
        PhysicalDeviceShaderDrawParametersFeatures: [shader_draw_parameters];
    }
    [PhysicalDeviceVulkan12Features] {
        _: subgroup_broadcast_dynamic_id descriptor_indexing
            [sampler_mirror_clamp_to_edge sampler_filter_minmax draw_indirect_count
            shader_output_viewport_index shader_output_layer];
        PhysicalDevice8BitStorageFeatures:
            storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8;
        PhysicalDeviceBufferDeviceAddressFeatures: buffer_device_address;
        PhysicalDeviceDescriptorIndexingFeatures:
            shader_uniform_buffer_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
            descriptor_binding_uniform_buffer_update_after_bind descriptor_binding_storage_buffer_update_after_bind
            descriptor_binding_update_unused_while_pending descriptor_binding_partially_bound
            descriptor_binding_variable_descriptor_count runtime_descriptor_array
            shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing
            descriptor_binding_uniform_texel_buffer_update_after_bind
            descriptor_binding_storage_texel_buffer_update_after_bind
            [shader_sampled_image_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
            descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
            shader_input_attachment_array_dynamic_indexing shader_input_attachment_array_non_uniform_indexing];
        PhysicalDeviceHostQueryResetFeatures: host_query_reset;
        PhysicalDeviceScalarBlockLayoutFeatures: scalar_block_layout;
        PhysicalDeviceShaderAtomicInt64Features: shader_buffer_int64_atomics shader_shared_int64_atomics;
        PhysicalDeviceShaderFloat16Int8Features: shader_float16 shader_int8;
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures: shader_subgroup_extended_types;
        PhysicalDeviceTimelineSemaphoreFeatures: timeline_semaphore;
        PhysicalDeviceUniformBufferStandardLayoutFeatures: uniform_buffer_standard_layout;
        PhysicalDeviceVulkanMemoryModelFeatures:
            vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains;
        PhysicalDeviceImagelessFramebufferFeatures: [imageless_framebuffer];
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures: separate_depth_stencil_layouts;
    }
    [PhysicalDeviceVulkan13Features] {
        PhysicalDeviceInlineUniformBlockFeatures:
            inline_uniform_block descriptor_binding_inline_uniform_block_update_after_bind;
        PhysicalDeviceMaintenance4Features: maintenance4;
        PhysicalDevicePipelineCreationCacheControlFeatures: pipeline_creation_cache_control;
        PhysicalDevicePrivateDataFeatures: private_data;
        PhysicalDeviceShaderIntegerDotProductFeatures: shader_integer_dot_product;
        PhysicalDeviceSubgroupSizeControlFeatures: subgroup_size_control compute_full_subgroups;
        PhysicalDeviceSynchronization2Features: synchronization2;
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures: shader_zero_initialize_workgroup_memory;
        PhysicalDeviceDynamicRenderingFeatures: [dynamic_rendering];
        PhysicalDeviceImageRobustnessFeatures: [robust_image_access];
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures: [shader_demote_to_helper_invocation];
        PhysicalDeviceShaderTerminateInvocationFeatures: [shader_terminate_invocation];
        PhysicalDeviceTextureCompressionASTCHDRFeatures:;
    }
    [] {
        PhysicalDevice4444FormatsFeaturesEXT: [format_a4r4g4b4 format_a4b4g4r4];
        PhysicalDeviceComputeShaderDerivativesFeaturesNV:
            compute_derivative_group_quads compute_derivative_group_linear;
        PhysicalDeviceConditionalRenderingFeaturesEXT: conditional_rendering inherited_conditional_rendering;
        PhysicalDeviceCooperativeMatrixFeaturesKHR: cooperative_matrix;
        PhysicalDeviceCustomBorderColorFeaturesEXT: [custom_border_colors custom_border_color_without_format];
        PhysicalDeviceFaultFeaturesEXT: device_fault;
        PhysicalDeviceImage2DViewOf3DFeaturesEXT: [image2_d_view_of3_d sampler2_d_view_of3_d];
        PhysicalDeviceMaintenance5FeaturesKHR: maintenance5;
        PhysicalDeviceMaintenance6FeaturesKHR: maintenance6;
        PhysicalDeviceNonSeamlessCubeMapFeaturesEXT: [non_seamless_cube_map];
        PhysicalDevicePipelineExecutablePropertiesFeaturesKHR: pipeline_executable_info;
        PhysicalDevicePipelineRobustnessFeaturesEXT: pipeline_robustness;
        PhysicalDeviceRobustness2FeaturesEXT: robust_buffer_access2 null_descriptor [robust_image_access2];
        PhysicalDeviceShaderAtomicFloatFeaturesEXT:
            shader_buffer_float32_atomics shader_buffer_float32_atomic_add
            shader_buffer_float64_atomics shader_buffer_float64_atomic_add
            shader_shared_float32_atomics shader_shared_float32_atomic_add
            shader_shared_float64_atomics shader_shared_float64_atomic_add
            shader_image_float32_atomics shader_image_float32_atomic_add
            [sparse_image_float32_atomics sparse_image_float32_atomic_add];
        PhysicalDeviceShaderAtomicFloat2FeaturesEXT:
            shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
            shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max
            shader_image_float32_atomic_min_max [sparse_image_float32_atomic_min_max];
        PhysicalDeviceShaderExpectAssumeFeaturesKHR: shader_expect_assume;
        PhysicalDeviceShaderFloatControls2FeaturesKHR: shader_float_controls2;
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT: shader_image_int64_atomics [sparse_image_int64_atomics];
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR: shader_maximal_reconvergence;
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR: shader_subgroup_rotate shader_subgroup_rotate_clustered;
        PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR: shader_subgroup_uniform_control_flow;
        PhysicalDeviceTexelBufferAlignmentFeaturesEXT: texel_buffer_alignment;
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR:
            workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
            workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access;
    }
    [] {
        PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT: [attachment_feedback_loop_layout];
        PhysicalDeviceDepthClipEnableFeaturesEXT: [depth_clip_enable];
        PhysicalDeviceExtendedDynamicStateFeaturesEXT: [extended_dynamic_state];
        PhysicalDeviceExtendedDynamicState2FeaturesEXT: [extended_dynamic_state2];
        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR: [fragment_shader_barycentric];
        PhysicalDeviceIndexTypeUint8FeaturesKHR: [index_type_uint8];
        PhysicalDeviceLineRasterizationFeaturesKHR: [rectangular_lines bresenham_lines];
        PhysicalDeviceMeshShaderFeaturesEXT: task_shader mesh_shader multiview_mesh_shader;
        PhysicalDeviceMultiDrawFeaturesEXT: [multi_draw];
        PhysicalDeviceNestedCommandBufferFeaturesEXT:
            [nested_command_buffer nested_command_buffer_rendering nested_command_buffer_simultaneous_use];
        PhysicalDeviceAccelerationStructureFeaturesKHR:
            acceleration_structure acceleration_structure_indirect_build acceleration_structure_host_commands
            descriptor_binding_acceleration_structure_update_after_bind;
        PhysicalDeviceRayQueryFeaturesKHR: ray_query;
        PhysicalDeviceRayTracingPositionFetchFeaturesKHR: ray_tracing_position_fetch;
        PhysicalDevicePresentIdFeaturesKHR: present_id;
        PhysicalDevicePresentWaitFeaturesKHR: present_wait;
        PhysicalDeviceSwapchainMaintenance1FeaturesEXT: swapchain_maintenance1;
        PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT:
            [primitive_topology_list_restart primitive_topology_patch_list_restart];
        PhysicalDeviceProvokingVertexFeaturesEXT: [provoking_vertex_last];
        PhysicalDeviceVertexAttributeDivisorFeaturesKHR:
            [vertex_attribute_instance_rate_divisor vertex_attribute_instance_rate_zero_divisor];
    }
}

/// The flags of a structure, without those that the device's target lacks.
unsafe fn offered_by(device: &Settings, kind: vk::StructureType) -> Option<Vec<Bool32>> {
    if extensions::NEWER.iter().any(|&(_, newer)| newer == kind) {
        return Some(vec![vk::TRUE]);
    }
    let mut flags = offered(device, kind)?;
    let is_of_matrices = kind == vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::STRUCTURE_TYPE;
    let is_of_barycentrics =
        kind == vk::PhysicalDeviceFragmentShaderBarycentricFeaturesKHR::STRUCTURE_TYPE;
    let is_of_meshes = kind == vk::PhysicalDeviceMeshShaderFeaturesEXT::STRUCTURE_TYPE;
    let is_of_presentation = [
        vk::PhysicalDevicePresentIdFeaturesKHR::STRUCTURE_TYPE,
        vk::PhysicalDevicePresentWaitFeaturesKHR::STRUCTURE_TYPE,
        vk::PhysicalDeviceSwapchainMaintenance1FeaturesEXT::STRUCTURE_TYPE,
    ]
    .contains(&kind);
    if (is_of_matrices && !matrices::are_offered(device))
        || (is_of_barycentrics && !device.orders_vertices())
        || (rays::FEATURES.contains(&kind) && !rays::are_offered(device))
        || (is_of_meshes && !device.has_mesh_shaders())
        || (is_of_presentation && !presentation::is_offered(device))
    {
        flags.fill(vk::FALSE);
    }
    Some(flags)
}

/// The features of Vulkan 1.0.
pub fn first_features(device: &Settings) -> vk::PhysicalDeviceFeatures {
    let has_images = device.has_images();
    let draws = device.draws();
    // WebGPU has these on every device, so Dawn does not even compute without them.
    let for_webgpu = draws || device.claims_graphics;
    vk::PhysicalDeviceFeatures::default()
        .robust_buffer_access(true)
        .pipeline_statistics_query(true)
        .inherited_queries(true)
        .shader_uniform_buffer_array_dynamic_indexing(true)
        .shader_storage_buffer_array_dynamic_indexing(true)
        .shader_float64(true)
        .shader_int64(true)
        .shader_int16(true)
        .shader_storage_image_read_without_format(true)
        .shader_storage_image_write_without_format(true)
        .shader_storage_image_extended_formats(has_images)
        .shader_storage_image_multisample(has_images)
        .shader_sampled_image_array_dynamic_indexing(has_images)
        .shader_storage_image_array_dynamic_indexing(has_images)
        .shader_image_gather_extended(has_images)
        .shader_resource_min_lod(has_images)
        .shader_resource_residency(has_images)
        .sparse_binding(true)
        .sparse_residency_buffer(true)
        .sparse_residency_image2_d(has_images)
        .sparse_residency_image3_d(has_images)
        .image_cube_array(for_webgpu)
        .sampler_anisotropy(has_images)
        .texture_compression_bc(for_webgpu)
        .full_draw_index_uint32(for_webgpu)
        .tessellation_shader(draws)
        .geometry_shader(draws)
        .shader_tessellation_and_geometry_point_size(draws)
        .multi_draw_indirect(draws)
        .draw_indirect_first_instance(draws)
        .vertex_pipeline_stores_and_atomics(draws)
        .fragment_stores_and_atomics(for_webgpu)
        .shader_clip_distance(draws)
        .shader_cull_distance(draws)
        .multi_viewport(draws)
        .depth_clamp(draws)
        .depth_bias_clamp(for_webgpu)
        .depth_bounds(draws)
        .fill_mode_non_solid(draws)
        .wide_lines(draws)
        .large_points(draws)
        .sample_rate_shading(for_webgpu)
        .variable_multisample_rate(draws)
        .alpha_to_one(draws)
        .independent_blend(for_webgpu)
        .dual_src_blend(draws)
        .logic_op(draws)
        .occlusion_query_precise(draws)
}

/// Fills in every structure of the chain that the driver knows.
pub unsafe fn describe(device: &Settings, out: *mut vk::PhysicalDeviceFeatures2) {
    (*out).features = first_features(device);
    for link in abi::chain((*out).p_next) {
        if let Some(flags) = offered_by(device, (*link).s_type) {
            (*flags_of(link, HEADER..HEADER + size_of_val(&*flags))).copy_from_slice(&flags);
        }
    }
}

/// The features of Vulkan 1.0 that a new device enables, unless it asks for any feature that is not
/// offered.
pub unsafe fn enabled(
    device: &Settings,
    info: &vk::DeviceCreateInfo,
) -> Option<vk::PhysicalDeviceFeatures> {
    let covers = |offered: &[Bool32], asked: &[Bool32]| {
        offered.iter().zip(asked).all(|(&has, &wants)| wants <= has)
    };
    let chained = abi::find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
    let first = chained
        .or(info.p_enabled_features.as_ref())
        .copied()
        .unwrap_or_default();
    let whole = |features: &vk::PhysicalDeviceFeatures| {
        (*flags_of(features, 0..size_of_val(features))).to_vec()
    };
    let covers_later = abi::chain(info.p_next).all(|link| {
        offered_by(device, (*link).s_type).is_none_or(|flags| {
            covers(
                &flags,
                &*flags_of(link, HEADER..HEADER + size_of_val(&*flags)),
            )
        })
    });
    (covers_later && covers(&whole(&first_features(device)), &whole(&first))).then_some(first)
}
