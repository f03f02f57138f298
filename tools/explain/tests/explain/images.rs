//! Images, descriptors and waterfall loops in the report.

use crate::*;

/// Two samples of the image that each lane names, of which three channels are read in all.
const NON_UNIFORM: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 64, 1, 1
impl main {
block b0:
32 %0 = load_const (0x00000000)
32 %1 = @load_subgroup_invocation
32 %2 = load_const (0x00000003)
32 %3 = iand %1, %2
32 %4 = @vulkan_resource_index (%3) (desc_set=0, binding=1, desc_type=sampled_image)
32 %5 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=sampler)
32 %6 = u2f32 %1
32x2 %7 = vec2 %6, %6
32x4 %8 = (float32)txl %4 (texture_handle), %5 (sampler_handle), %7 (coord), %0 (lod), texture non-uniform, 2D
32x4 %9 = (float32)txl %4 (texture_handle), %5 (sampler_handle), %7 (coord), %6 (lod), texture non-uniform, 2D
32x3 %10 = vec3 %8.x, %8.w, %9.y
32 %11 = @vulkan_resource_index (%0) (desc_set=1, binding=0, desc_type=texel_buffer)
@bindless_image_store (%11, %1, none, %10, none) (image_dim=Buf, image_array=false, src_type=float32)
}
";

fn report(text: &str, target: Target) -> String {
    explain(text, &options(target, 64)).report("shader", usize::MAX)
}

#[test]
fn each_access_shows_its_channels_and_its_address() {
    assert_says(
        &report(NON_UNIFORM, Target::Gfx1030),
        &[
            "Images: 2 samples, 1 store",
            "1 1 image_sample_lz xw 2 VGPRs, scattered %8 line 13",
            "1 1 image_sample_l y 3 VGPRs, scattered %9 line 14",
            "1 0 buffer_store_format_xyz xyz 1 VGPR line 17",
        ],
    );
    assert_says(
        &report(NON_UNIFORM, Target::Gfx900),
        &["1 1 image_sample_l y 3 VGPRs %9"],
    );
}

#[test]
fn a_waterfall_loop_tells_why_its_index_is_divergent() {
    assert_says(
        &report(NON_UNIFORM, Target::Gfx1030),
        &[
            "Waterfall loops: 1,",
            "Around txl %8 line 13 and 1 other op. Its index is divergent:",
            "%3 line 8 iand it is computed from",
            "it differs between lanes by nature",
            "1 waterfall",
        ],
    );
}

#[test]
fn descriptors_are_named_in_the_pressure() {
    let report = report(NON_UNIFORM, Target::Gfx1030);
    assert_says(&report, &["1 image descriptor, 1 sampler descriptor"]);
    assert_live_values_add_up(&report);
}

#[test]
fn a_shader_without_images_has_neither_section() {
    let report = report(COLLATZ, Target::Gfx1030);
    assert!(!report.contains("Images") && !report.to_lowercase().contains("waterfall"));
}
