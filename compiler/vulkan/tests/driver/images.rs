//! Shaders that use images, samplers and texel buffers.

use crate::host::*;
use crate::picture::*;
use ash::vk::{self, DescriptorType as Type, Format};
use pretty_assertions::assert_eq;

const COMBINED: &str = "
    %float = OpTypeFloat 32
    %vec2 = OpTypeVector %float 2
    %vec4 = OpTypeVector %float 4
    %naught = OpConstant %float 0.0
    %half = OpConstant %float 0.5
    %middle = OpConstantComposite %vec2 %half %half
    %Floats = OpTypeImage %float Dim2D 0 0 0 1 Unknown
    %Resource = OpTypeSampledImage %Floats";

/// The image operand 2 is `Lod`.
const SAMPLE_THE_MIDDLE: &str = "
    %both = OpLoad %Resource %resource
    %texel = OpImageSampleExplicitLod %vec4 %both %middle 2 %naught
    %red = OpCompositeExtract %float %texel 0
    %value = OpBitcast %uint %red";

const TEXEL_BUFFER: &str = "
    %uvec4 = OpTypeVector %uint 4
    %Resource = OpTypeImage %uint DimBuffer 0 0 0 1 Unknown";

const FETCH_GREEN: &str = "
    %texels = OpLoad %Resource %resource
    %texel = OpImageFetch %uvec4 %texels %id
    %value = OpCompositeExtract %uint %texel 1";

pub const STORAGE_IMAGE: &str = "
    %uvec2 = OpTypeVector %uint 2
    %to_texel = OpTypePointer Image %uint
    %Resource = OpTypeImage %uint Dim2D 0 0 0 2 R32ui";

const ADD_ATOMICALLY: &str = "
    %where = OpCompositeConstruct %uvec2 %id %zero
    %texel = OpImageTexelPointer %to_texel %resource %where %zero
    %value = OpAtomicIAdd %uint %texel %one %zero %constant";

pub fn at_binding_4(set: vk::DescriptorSet, kind: Type) -> vk::WriteDescriptorSet<'static> {
    vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(4)
        .descriptor_type(kind)
}

/// What four invocations store.
pub unsafe fn values(host: &Host, types: &str, value: &str) -> Vec<u32> {
    let info = host.pipeline_info(&module_with(types, value));
    let pipeline = host.create(vk::PipelineCache::null(), info).unwrap();
    let out = host.run(|commands| {
        host.bind(commands, pipeline);
        host.device.cmd_dispatch(commands, 2, 1, 1);
    });
    out.unwrap()[..4].to_vec()
}

unsafe fn sampler(host: &Host, filter: vk::Filter) -> vk::Sampler {
    let info = vk::SamplerCreateInfo::default().mag_filter(filter);
    host.device.create_sampler(&info, None).unwrap()
}

/// Binds two texels whose greens are 1 and 3, with green in place of red.
unsafe fn sample_between(host: &Host, sampler: vk::Sampler) -> f32 {
    let texels = [0.0, 1.0, 0.0, 3.0].map(f32::to_bits);
    let picture = Picture::holding(host, Format::R32G32_SFLOAT, [2, 1], &texels);
    let swizzle = vk::ComponentMapping::default().r(vk::ComponentSwizzle::G);
    let info = [vk::DescriptorImageInfo::default()
        .image_view(picture.view(host, swizzle))
        .sampler(sampler)];
    let write = at_binding_4(host.set, Type::COMBINED_IMAGE_SAMPLER).image_info(&info);
    host.device.update_descriptor_sets(&[write], &[]);
    f32::from_bits(values(host, COMBINED, SAMPLE_THE_MIDDLE)[0])
}

#[test]
fn a_sample_obeys_its_view_and_its_sampler() {
    unsafe {
        let host = Host::with_uniforms(Type::COMBINED_IMAGE_SAMPLER, 1);
        let filters = [vk::Filter::NEAREST, vk::Filter::LINEAR];
        let samples = filters.map(|filter| sample_between(&host, sampler(&host, filter)));
        assert_eq!(samples, [3.0, 2.0]);
    }
}

#[test]
fn each_sampler_keeps_its_custom_border_until_it_is_destroyed() {
    unsafe {
        let host = Host::with_uniforms(Type::COMBINED_IMAGE_SAMPLER, 1);
        let with_red = |red| {
            let float32 = [red, 0.0, 0.0, 1.0];
            let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default()
                .custom_border_color(vk::ClearColorValue { float32 });
            let info = vk::SamplerCreateInfo::default()
                .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER)
                .border_color(vk::BorderColor::FLOAT_CUSTOM_EXT);
            host.device
                .create_sampler(&info.push_next(&mut custom), None)
        };
        let picture = Picture::holding(&host, Format::R32_SFLOAT, [1, 1], &[0]);
        let border_of = |sampler| {
            let info = [vk::DescriptorImageInfo::default()
                .image_view(picture.view(&host, Default::default()))
                .sampler(sampler)];
            let write = at_binding_4(host.set, Type::COMBINED_IMAGE_SAMPLER).image_info(&info);
            host.device.update_descriptor_sets(&[write], &[]);
            let outside = COMBINED.replace("0.5", "1.5");
            f32::from_bits(values(&host, &outside, SAMPLE_THE_MIDDLE)[0])
        };
        let all = Vec::from_iter((1..=4096).map(|red| with_red(red as f32).unwrap()));
        assert_eq!(with_red(0.5), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        host.device.destroy_sampler(all[7], None);
        let samplers = [all[0], all[4095], with_red(0.5).unwrap()];
        assert_eq!(samplers.map(border_of), [1.0, 4096.0, 0.5]);
    }
}

#[test]
fn a_write_does_not_even_read_the_handle_of_an_immutable_sampler() {
    unsafe {
        let mut host = Host::new();
        let linear = [sampler(&host, vk::Filter::LINEAR)];
        let combined = binding(4, Type::COMBINED_IMAGE_SAMPLER, 1).immutable_samplers(&linear);
        host.lay_out(&[binding(1, Type::STORAGE_BUFFER, 1), combined]);
        assert_eq!(sample_between(&host, vk::Handle::from_raw(1)), 2.0);
    }
}

#[test]
fn an_atomic_changes_its_texel_and_nothing_outside_the_image() {
    unsafe {
        let host = Host::with_uniforms(Type::STORAGE_IMAGE, 1);
        let picture = Picture::holding(&host, Format::R32_UINT, [3, 2], &[10, 20, 30, 40, 50, 60]);
        let view = picture.view(&host, Default::default());
        let info = [vk::DescriptorImageInfo::default().image_view(view)];
        let write = at_binding_4(host.set, Type::STORAGE_IMAGE).image_info(&info);
        host.device.update_descriptor_sets(&[write], &[]);
        assert_eq!(
            values(&host, STORAGE_IMAGE, ADD_ATOMICALLY),
            [10, 20, 30, 0]
        );
        let out = host.run(|commands| picture.download(&host, commands, first_layer()));
        assert_eq!(out.unwrap()[..6], [15, 25, 35, 40, 50, 60]);
    }
}

#[test]
fn a_texel_buffer_has_a_format_and_a_range_and_may_be_null() {
    unsafe {
        let host = Host::with_uniforms(Type::UNIFORM_TEXEL_BUFFER, 1);
        let halves = host.buffer(&[0x1_0000, 0x2_0000, 0x3_0000, 0x4_0000, 0x5_0000]);
        let info = vk::BufferViewCreateInfo::default()
            .buffer(halves.handle)
            .format(Format::R16G16_UINT)
            .offset(4)
            .range(12);
        let view = host.device.create_buffer_view(&info, None).unwrap();
        let fetched = [[view], [vk::BufferView::null()]].map(|view| {
            let write = at_binding_4(host.set, Type::UNIFORM_TEXEL_BUFFER).texel_buffer_view(&view);
            host.device.update_descriptor_sets(&[write], &[]);
            values(&host, TEXEL_BUFFER, FETCH_GREEN)
        });
        assert_eq!(fetched, [[2, 3, 4, 0], [0; 4]]);
    }
}
