//! The device's name, and the properties that came after Vulkan 1.0.

use crate::abi::{self, fixed_text};
use crate::capabilities::limits::{
    MAX_ALLOCATION_BYTES, MAX_CUSTOM_BORDERS, MAX_DESCRIPTORS, MAX_INLINE_BLOCK_BYTES,
    MAX_INVOCATIONS, MAX_PUSH_DESCRIPTORS, RANGE_GRANULE, SAMPLE_COUNTS, TEXEL_BUFFER_ALIGNMENT,
    limits,
};
use crate::capabilities::{meshes, rays};
use crate::settings::Settings;
use ash::vk::{self, ResolveModeFlags as Resolve, TaggedStructure};
use shc::nir::Op;
use shc::{Config, Target};

pub const API_VERSION: u32 = vk::HEADER_VERSION_COMPLETE;

/// Names the form of a pipeline cache's data. It goes into the cache's UUID, with the build of
/// shc and the chip.
const CACHE_FORMAT: &str = "pipeline cache 4";

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Equal only for the same version of shc, chip and `purpose`.
pub fn uuid(target: Target, purpose: &str) -> [u8; vk::UUID_SIZE] {
    xxhash_rust::xxh3::xxh3_128(format!("shc {VERSION} {target} {purpose}").as_bytes())
        .to_le_bytes()
}

/// The vendor id is zero: this is not AMD's driver, and must not get the workarounds that are meant
/// for it.
pub fn version_1_0(config: Config) -> vk::PhysicalDeviceProperties {
    let number = |part: &str| part.parse().unwrap_or(0);
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(number);
    vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        // The chip's number in ELF files, which stays the same when other chips are added.
        device_id: config.info().elf_machine.into(),
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: fixed_text(&format!("shc prototype (simulated {})", config.target)),
        pipeline_cache_uuid: uuid(config.target, &format!("{CACHE_FORMAT} {}", shc::BUILD)),
        limits: limits(config),
        sparse_properties: vk::PhysicalDeviceSparseProperties::default()
            .residency_standard2_d_block_shape(true)
            .residency_standard3_d_block_shape(true),
        ..Default::default()
    }
}

/// Any of these may share its waves with another, and so cannot have a size of its own.
const MERGED_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::from_raw(
    vk::ShaderStageFlags::ALL_GRAPHICS.as_raw() & !vk::ShaderStageFlags::FRAGMENT.as_raw(),
);

/// Each has every subgroup operation.
fn stages(device: &Settings) -> vk::ShaderStageFlags {
    use vk::ShaderStageFlags as Stages;
    match device.draws() {
        true => Stages::COMPUTE | Stages::ALL_GRAPHICS | meshes::stages(device),
        false => Stages::COMPUTE,
    }
}

fn version_1_1(device: &Settings) -> vk::PhysicalDeviceVulkan11Properties<'static> {
    use vk::SubgroupFeatureFlags as Ops;
    let config = device.config;
    let across_lanes = Ops::SHUFFLE
        | Ops::SHUFFLE_RELATIVE
        | Ops::QUAD
        | Ops::ROTATE_KHR
        | Ops::ROTATE_CLUSTERED_KHR;
    vk::PhysicalDeviceVulkan11Properties::default()
        .device_uuid(uuid(config.target, "device"))
        .driver_uuid(uuid(config.target, "driver"))
        .subgroup_size(config.wave_size)
        .subgroup_supported_stages(stages(device))
        .subgroup_quad_operations_in_all_stages(true)
        .subgroup_supported_operations(
            Ops::BASIC | Ops::VOTE | Ops::BALLOT | Ops::ARITHMETIC | Ops::CLUSTERED | across_lanes,
        )
        .max_multiview_view_count(8)
        .max_multiview_instance_index(i32::MAX as u32)
        .max_per_set_descriptors(MAX_DESCRIPTORS)
        .max_memory_allocation_size(MAX_ALLOCATION_BYTES)
}

fn version_1_2(device: &Settings) -> vk::PhysicalDeviceVulkan12Properties<'static> {
    // The hardware has one mode for 16 and 64 bits.
    let independence = vk::ShaderFloatControlsIndependence::TYPE_32_ONLY;
    let stencil_modes = Resolve::SAMPLE_ZERO | Resolve::MIN | Resolve::MAX;
    vk::PhysicalDeviceVulkan12Properties {
        driver_name: fixed_text("shc"),
        driver_info: fixed_text(&format!(
            "shc {VERSION}: a prototype, not a conformant implementation"
        )),
        // Zero claims no conformance, and wgpu hides a driver that says so.
        conformance_version: vk::ConformanceVersion::default().major(device.claims_graphics.into()),
        denorm_behavior_independence: independence,
        rounding_mode_independence: independence,
        max_timeline_semaphore_value_difference: u64::MAX,
        filter_minmax_single_component_formats: device.has_images().into(),
        filter_minmax_image_component_mapping: device.has_images().into(),
        framebuffer_integer_color_sample_counts: SAMPLE_COUNTS,
        supported_depth_resolve_modes: stencil_modes | Resolve::AVERAGE,
        supported_stencil_resolve_modes: stencil_modes,
        independent_resolve_none: vk::TRUE,
        independent_resolve: vk::TRUE,
        ..Default::default()
    }
}

fn version_1_3(device: &Settings) -> vk::PhysicalDeviceVulkan13Properties<'static> {
    let narrowest = if Config::new(device.config.target, 32).is_ok() {
        32
    } else {
        64
    };
    vk::PhysicalDeviceVulkan13Properties::default()
        .min_subgroup_size(narrowest)
        .max_subgroup_size(64)
        .max_compute_workgroup_subgroups(MAX_INVOCATIONS / narrowest)
        .required_subgroup_size_stages(stages(device) & !MERGED_STAGES)
        .max_inline_uniform_block_size(MAX_INLINE_BLOCK_BYTES)
        .max_inline_uniform_total_size(16 * MAX_INLINE_BLOCK_BYTES)
        .storage_texel_buffer_offset_alignment_bytes(TEXEL_BUFFER_ALIGNMENT)
        .uniform_texel_buffer_offset_alignment_bytes(TEXEL_BUFFER_ALIGNMENT)
        .max_buffer_size(MAX_ALLOCATION_BYTES)
}

/// Gives fields one value. The macros below name them once for a version's structure and for an
/// extension's.
macro_rules! set_all {
    ($structure:expr, $value:expr; $($field:ident)*) => {
        $structure$(.$field($value))*
    };
}

macro_rules! with_float_controls {
    ($structure:expr) => {
        set_all!($structure, true;
            shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
            shader_signed_zero_inf_nan_preserve_float64 shader_denorm_preserve_float16 shader_denorm_preserve_float32
            shader_denorm_preserve_float64 shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
            shader_denorm_flush_to_zero_float64 shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
            shader_rounding_mode_rte_float64 shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
            shader_rounding_mode_rtz_float64)
    };
}

macro_rules! with_update_after_bind {
    ($structure:expr) => {
        set_all!($structure, MAX_DESCRIPTORS;
            max_update_after_bind_descriptors_in_all_pools max_per_stage_update_after_bind_resources
            max_per_stage_descriptor_update_after_bind_samplers
            max_per_stage_descriptor_update_after_bind_uniform_buffers
            max_per_stage_descriptor_update_after_bind_storage_buffers
            max_per_stage_descriptor_update_after_bind_sampled_images
            max_per_stage_descriptor_update_after_bind_storage_images
            max_per_stage_descriptor_update_after_bind_input_attachments max_descriptor_set_update_after_bind_samplers
            max_descriptor_set_update_after_bind_uniform_buffers
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic
            max_descriptor_set_update_after_bind_storage_buffers
            max_descriptor_set_update_after_bind_storage_buffers_dynamic
            max_descriptor_set_update_after_bind_sampled_images max_descriptor_set_update_after_bind_storage_images
            max_descriptor_set_update_after_bind_input_attachments)
    };
}

macro_rules! with_inline_blocks {
    ($structure:expr) => {
        set_all!($structure, 16;
            max_per_stage_descriptor_inline_uniform_blocks
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks max_descriptor_set_inline_uniform_blocks
            max_descriptor_set_update_after_bind_inline_uniform_blocks)
    };
}

/// A vector of bytes or of two halves is packed into a word, so it takes the instruction that a
/// packed one does.
macro_rules! with_dot_products {
    ($structure:expr, $target:expr) => {{
        let has = |op| shc::has_dot_product_instruction($target, op);
        let structure = set_all!($structure, has(Op::Udot4x8Uadd);
            integer_dot_product8_bit_unsigned_accelerated
            integer_dot_product4x8_bit_packed_unsigned_accelerated
            integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated
            integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated);
        let structure = set_all!(structure, has(Op::Sdot4x8Iadd);
            integer_dot_product8_bit_signed_accelerated
            integer_dot_product4x8_bit_packed_signed_accelerated
            integer_dot_product_accumulating_saturating8_bit_signed_accelerated
            integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated);
        let structure = set_all!(structure, has(Op::Sudot4x8Iadd);
            integer_dot_product8_bit_mixed_signedness_accelerated
            integer_dot_product4x8_bit_packed_mixed_signedness_accelerated
            integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated
            integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated);
        let structure = set_all!(structure, has(Op::Udot2x16Uadd);
            integer_dot_product16_bit_unsigned_accelerated
            integer_dot_product_accumulating_saturating16_bit_unsigned_accelerated);
        set_all!(structure, has(Op::Sdot2x16Iadd);
            integer_dot_product16_bit_signed_accelerated
            integer_dot_product_accumulating_saturating16_bit_signed_accelerated)
    }};
}

/// Fills in one structure, if the chain has it.
unsafe fn answer<T: TaggedStructure>(out: *mut vk::PhysicalDeviceProperties2, value: T) {
    if let Some(structure) = abi::find_mut::<T>((*out).p_next) {
        abi::fill(structure, value);
    }
}

/// Fills in every structure of the chain that the driver knows.
pub unsafe fn describe(device: &Settings, out: *mut vk::PhysicalDeviceProperties2) {
    /// A structure with some fields of another.
    macro_rules! part {
        ($name:ident of $whole:ident: $($field:ident)*) => {
            vk::$name { $($field: $whole.$field,)* ..Default::default() }
        };
    }

    let config = device.config;
    let v1 = version_1_1(device);
    let v2 = version_1_2(device);
    let v3 = version_1_3(device);
    (*out).properties = version_1_0(config);

    answer(out, v1);
    answer(
        out,
        part!(PhysicalDeviceIDProperties of v1: device_uuid driver_uuid),
    );
    answer(
        out,
        part!(PhysicalDeviceMaintenance3Properties of v1: max_per_set_descriptors max_memory_allocation_size),
    );
    let subgroups = part!(PhysicalDeviceSubgroupProperties of v1: subgroup_size);
    answer(
        out,
        subgroups
            .supported_stages(v1.subgroup_supported_stages)
            .quad_operations_in_all_stages(v1.subgroup_quad_operations_in_all_stages != vk::FALSE)
            .supported_operations(v1.subgroup_supported_operations),
    );

    answer(out, with_float_controls!(with_update_after_bind!(v2)));
    answer(
        out,
        with_update_after_bind!(vk::PhysicalDeviceDescriptorIndexingProperties::default()),
    );
    answer(
        out,
        part!(PhysicalDeviceDriverProperties of v2: driver_name driver_info conformance_version),
    );
    answer(
        out,
        part!(PhysicalDeviceTimelineSemaphoreProperties of v2: max_timeline_semaphore_value_difference),
    );
    let extremes = part!(PhysicalDeviceSamplerFilterMinmaxProperties of v2:
        filter_minmax_single_component_formats filter_minmax_image_component_mapping);
    answer(out, extremes);
    let floats = part!(PhysicalDeviceFloatControlsProperties of v2: denorm_behavior_independence rounding_mode_independence);
    answer(out, with_float_controls!(floats));

    answer(
        out,
        with_dot_products!(with_inline_blocks!(v3), config.target),
    );
    answer(
        out,
        part!(PhysicalDeviceMaintenance4Properties of v3: max_buffer_size),
    );
    let blocks =
        part!(PhysicalDeviceInlineUniformBlockProperties of v3: max_inline_uniform_block_size);
    answer(out, with_inline_blocks!(blocks));
    let sizes = part!(PhysicalDeviceSubgroupSizeControlProperties of v3:
        min_subgroup_size max_subgroup_size max_compute_workgroup_subgroups required_subgroup_size_stages);
    answer(out, sizes);
    let texels = part!(PhysicalDeviceTexelBufferAlignmentProperties of v3:
        storage_texel_buffer_offset_alignment_bytes uniform_texel_buffer_offset_alignment_bytes);
    answer(out, texels);
    answer(
        out,
        with_dot_products!(
            vk::PhysicalDeviceShaderIntegerDotProductProperties::default(),
            config.target
        ),
    );

    let resolves = part!(PhysicalDeviceDepthStencilResolveProperties of v2:
        supported_depth_resolve_modes supported_stencil_resolve_modes
        independent_resolve_none independent_resolve);
    answer(out, resolves);
    let views = part!(PhysicalDeviceMultiviewProperties of v1:
        max_multiview_view_count max_multiview_instance_index);
    answer(out, views);
    answer(out, vk::PhysicalDevicePointClippingProperties::default());
    answer(out, vk::PhysicalDeviceProtectedMemoryProperties::default());
    describe_extensions(device, out);
    describe_graphics_extensions(out);
}

unsafe fn describe_graphics_extensions(out: *mut vk::PhysicalDeviceProperties2) {
    let older_divisors = vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT::default()
        .max_vertex_attrib_divisor(u32::MAX);
    answer(out, older_divisors);
    let divisors = vk::PhysicalDeviceVertexAttributeDivisorPropertiesKHR::default()
        .max_vertex_attrib_divisor(u32::MAX)
        .supports_non_zero_first_instance(true);
    answer(out, divisors);
    let lines = vk::PhysicalDeviceLineRasterizationPropertiesKHR::default()
        .line_sub_pixel_precision_bits(shc_gpu::draw::SUBPIXEL_BITS);
    answer(out, lines);
    let provoking = vk::PhysicalDeviceProvokingVertexPropertiesEXT::default()
        .provoking_vertex_mode_per_pipeline(true);
    answer(out, provoking);
    let barycentrics = vk::PhysicalDeviceFragmentShaderBarycentricPropertiesKHR::default();
    answer(out, barycentrics);
    let draws = vk::PhysicalDeviceMultiDrawPropertiesEXT::default().max_multi_draw_count(2048);
    answer(out, draws);
    let nesting = vk::PhysicalDeviceNestedCommandBufferPropertiesEXT::default()
        .max_command_buffer_nesting_level(8);
    answer(out, nesting);
}

/// The properties of the extensions that are not core in Vulkan 1.3.
unsafe fn describe_extensions(device: &Settings, out: *mut vk::PhysicalDeviceProperties2) {
    use vk::PipelineRobustnessBufferBehaviorEXT as Buffers;
    use vk::PipelineRobustnessImageBehaviorEXT as Images;

    let matrices = vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default()
        .cooperative_matrix_supported_stages(vk::ShaderStageFlags::COMPUTE);
    answer(out, matrices);
    answer(out, meshes::properties(device));
    let pushes = vk::PhysicalDevicePushDescriptorPropertiesKHR::default()
        .max_push_descriptors(MAX_PUSH_DESCRIPTORS);
    answer(out, pushes);
    let borders = vk::PhysicalDeviceCustomBorderColorPropertiesEXT::default()
        .max_custom_border_color_samplers(MAX_CUSTOM_BORDERS);
    answer(out, borders);
    answer(out, rays::properties());
    let granules = vk::PhysicalDeviceRobustness2PropertiesEXT::default()
        .robust_storage_buffer_access_size_alignment(RANGE_GRANULE)
        .robust_uniform_buffer_access_size_alignment(RANGE_GRANULE);
    answer(out, granules);
    // The texture unit always checks coordinates.
    let robustness = vk::PhysicalDevicePipelineRobustnessPropertiesEXT::default()
        .default_robustness_storage_buffers(Buffers::DISABLED)
        .default_robustness_uniform_buffers(Buffers::DISABLED)
        .default_robustness_vertex_inputs(Buffers::DISABLED)
        .default_robustness_images(match device.has_images() {
            true => Images::ROBUST_IMAGE_ACCESS_2,
            false => Images::DISABLED,
        });
    answer(out, robustness);
    let fifth = vk::PhysicalDeviceMaintenance5PropertiesKHR::default()
        .depth_stencil_swizzle_one_support(true);
    answer(out, fifth);
    let sixth = vk::PhysicalDeviceMaintenance6PropertiesKHR::default()
        .max_combined_image_sampler_descriptor_count(1);
    answer(out, sixth);
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    /// By each chip's manual: gfx11 gained mixed signs, and lost the products of halves.
    #[test]
    fn dot_products_are_accelerated_where_the_chip_has_the_instruction() {
        let accelerated = |target| {
            let it = with_dot_products!(
                vk::PhysicalDeviceShaderIntegerDotProductProperties::default(),
                target
            );
            [
                it.integer_dot_product4x8_bit_packed_unsigned_accelerated,
                it.integer_dot_product_accumulating_saturating8_bit_signed_accelerated,
                it.integer_dot_product4x8_bit_packed_mixed_signedness_accelerated,
                it.integer_dot_product16_bit_signed_accelerated,
                it.integer_dot_product32_bit_signed_accelerated,
            ]
        };
        let none = [0; 5];
        let with_halves = [1, 1, 0, 1, 0];
        let with_mixed_signs = [1, 1, 1, 0, 0];
        assert_eq!(
            [
                Target::Gfx900,
                Target::Gfx942,
                Target::Gfx1010,
                Target::Gfx1030,
                Target::Gfx1100,
                Target::Gfx1200
            ]
            .map(accelerated),
            [
                none,
                with_halves,
                none,
                with_halves,
                with_mixed_signs,
                with_mixed_signs
            ]
        );
    }
}
