//! Blending, logic ops and write masks.

use pretty_assertions::assert_eq;
use shc_gpu::draw::BlendFactor::*;
use shc_gpu::draw::{AttachmentBlend, BlendFactor, BlendOp, LogicOp};
use shc_texture::{Aspect, Format, Texel};

use super::{Scene, blending, coloured, floats};

const SOURCE: [f32; 4] = [0.5, 2.0, -1.0, 0.75];
const SECOND_SOURCE: [f32; 4] = [0.0625, 0.0, 0.0, 0.3125];
const DESTINATION: [f32; 4] = [0.125, 0.25, 0.5, 0.625];

/// One pixel that holds `destination`, and a shader that gives `source`.
fn pixel(format: Format, source: Texel, destination: Texel, blend: AttachmentBlend) -> Scene {
    let mut scene = Scene::new([1, 1]);
    scene.cover();
    scene.framebuffer.colours[0] = Some(scene.attachment(format, Aspect::Colour, destination));
    scene.state.blend.attachments[0] = blend;
    scene.state.blend.constants = [3.0, 0.0, 0.0, 5.0];
    scene.shaders.fragment = Box::new(move |_| {
        let mut fragment = coloured(source);
        fragment.colours[1] = floats(SECOND_SOURCE);
        Some(fragment)
    });
    scene
}

fn drawn_bytes(scene: &Scene) -> Vec<u8> {
    scene.draw();
    scene.bytes(scene.framebuffer.colours[0])
}

fn blended(blend: AttachmentBlend) -> Vec<f32> {
    let format = Format::R32G32B32A32_SFLOAT;
    let scene = pixel(format, floats(SOURCE), floats(DESTINATION), blend);
    scene.draw();
    scene.values(scene.framebuffer.colours[0])
}

#[test]
fn each_factor_has_its_value_for_red_and_for_alpha() {
    let check = |factor: BlendFactor, [red, alpha]: [f32; 2]| {
        let result = blended(blending(Zero, factor, BlendOp::Add));
        let expected = [red * DESTINATION[0], alpha * DESTINATION[3]];
        assert_eq!([result[0], result[3]], expected, "{factor:?}");
    };
    for (factor, complement, values) in [
        (Zero, One, [0.0, 0.0]),
        (SourceColour, OneMinusSourceColour, [0.5, 0.75]),
        (SourceAlpha, OneMinusSourceAlpha, [0.75, 0.75]),
        (DestinationColour, OneMinusDestinationColour, [0.125, 0.625]),
        (DestinationAlpha, OneMinusDestinationAlpha, [0.625, 0.625]),
        (ConstantColour, OneMinusConstantColour, [3.0, 5.0]),
        (ConstantAlpha, OneMinusConstantAlpha, [5.0, 5.0]),
        (Source1Colour, OneMinusSource1Colour, [0.0625, 0.3125]),
        (Source1Alpha, OneMinusSource1Alpha, [0.3125, 0.3125]),
    ] {
        check(factor, values);
        check(complement, values.map(|value| 1.0 - value));
    }
    check(SourceAlphaSaturate, [0.375, 1.0]);
}

#[test]
fn the_least_and_the_greatest_take_no_factors() {
    let reds = BlendOp::ALL
        .iter()
        .map(|&op| blended(blending(ConstantColour, One, op))[0]);
    assert_eq!(Vec::from_iter(reds), [1.625, 1.375, -1.375, 0.125, 0.5]);
}

#[test]
fn a_normalised_format_clamps_the_source_and_the_factors() {
    let blend = blending(ConstantAlpha, One, BlendOp::Subtract);
    let scene = pixel(
        Format::R8G8B8A8_UNORM,
        floats([0.6, 2.0, -1.0, 1.0]),
        floats([0.2; 4]),
        blend,
    );
    assert_eq!(drawn_bytes(&scene), [102, 204, 0, 204]);
}

#[test]
fn srgb_blends_linear_values() {
    let blend = blending(SourceAlpha, Zero, BlendOp::Add);
    let scene = pixel(
        Format::B8G8R8A8_SRGB,
        floats([1.0, 0.0, 0.0, 0.5]),
        [0; 4],
        blend,
    );
    assert_eq!(drawn_bytes(&scene), [0, 0, 188, 64]);
}

#[test]
fn alpha_becomes_one_before_blending() {
    let blend = blending(SourceAlpha, Zero, BlendOp::Add);
    let mut scene = pixel(
        Format::R8_UNORM,
        floats([1.0, 0.0, 0.0, 0.0]),
        [0; 4],
        blend,
    );
    scene.state.multisample.alpha_to_one = true;
    assert_eq!(drawn_bytes(&scene), [255]);
}

#[test]
fn logic_ops_combine_bits_but_not_those_of_floats() {
    let results = [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15];
    let blend = blending(Zero, Zero, BlendOp::Add);
    for (&op, expected) in LogicOp::ALL.iter().zip(results) {
        let mut scene = pixel(Format::R8_UINT, [0b1100; 4], [0b1010; 4], blend);
        scene.state.blend.logic_op = Some(op);
        assert_eq!(drawn_bytes(&scene)[0] & 0xf, expected, "{op:?}");
    }
    let mut scene = pixel(Format::R16_SFLOAT, floats([1.0; 4]), [0; 4], blend);
    scene.state.blend.logic_op = Some(LogicOp::Clear);
    assert_eq!(drawn_bytes(&scene), [0x00, 0x3c]);
}

#[test]
fn a_channel_is_written_if_the_mask_and_the_shader_have_it() {
    let blend = AttachmentBlend {
        write_mask: 0b0011,
        ..AttachmentBlend::default()
    };
    let mut scene = pixel(Format::R5G6B5_UNORM_PACK16, [0; 4], floats([1.0; 4]), blend);
    scene.shaders.controls.colour_masks[0] = 0b0101;
    assert_eq!(drawn_bytes(&scene), 0x07ff_u16.to_le_bytes());
}
