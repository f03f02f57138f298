//! The tests of a sample, and their place before or after the shader.

use pretty_assertions::assert_eq;
use shc_gpu::draw::{Controls, DepthBias, StencilFace, StencilOp, StencilTest};
use shc_texture::transfer::ResolveMode;
use shc_texture::{Aspect, Compare, Format};

use super::{Scene, coloured, floats};

/// A covered row whose depths are 1/8, 3/8, 5/8 and 7/8, over an attachment that holds 3/8.
fn ramp(format: Format) -> Scene {
    let mut scene = Scene::new([4, 1]);
    scene.cover();
    scene.set_depths([0.0, 2.0, 0.0]);
    scene.framebuffer.depth = Some(scene.attachment(format, Aspect::Depth, floats([0.375; 4])));
    scene.state.depth_stencil.depth_test = Some(Compare::Less);
    scene.state.depth_stencil.depth_write = true;
    scene
}

#[test]
fn depth_compares_as_it_would_be_stored() {
    let pictures = [
        "....", "1...", ".1..", "11..", "..11", "1.11", ".111", "1111",
    ];
    for format in [
        Format::D16_UNORM,
        Format::D24_UNORM_S8_UINT,
        Format::D32_SFLOAT,
    ] {
        for (compare, expected) in Compare::ALL.into_iter().zip(pictures) {
            let mut scene = ramp(format);
            scene.state.depth_stencil.depth_test = Some(compare);
            assert_eq!(scene.picture(), expected, "{format} {compare:?}");
        }
    }
}

#[test]
fn bounds_test_what_is_stored() {
    let mut scene = ramp(Format::D32_SFLOAT);
    assert_eq!(scene.picture(), "1...");
    scene.state.depth_stencil.depth_test = None;
    scene.state.depth_stencil.depth_bounds = Some([0.25, 0.375]);
    assert_eq!(scene.picture(), "1111");
}

#[test]
fn the_registers_say_whether_tests_come_before_the_shader() {
    // The shader kills every pixel.
    let outcome = |adjust: fn(&mut Controls)| {
        let mut scene = ramp(Format::D32_SFLOAT);
        scene.shaders.fragment = Box::new(|_| None);
        scene.shaders.controls.kills = true;
        adjust(&mut scene.shaders.controls);
        let report = scene.draw();
        let is_written = scene.values(scene.framebuffer.depth)[0] == 0.125;
        (
            report.fragment_invocations,
            report.samples_passed,
            is_written,
        )
    };
    assert_eq!(outcome(|_| {}), (4, 0, false));
    assert_eq!(outcome(|it| it.forces_early_tests = true), (1, 1, true));
    assert_eq!(outcome(|it| it.has_fragment_shader = false), (0, 1, true));

    let mut scene = ramp(Format::D32_SFLOAT);
    scene.shaders.controls.runs_when_hidden = true;
    assert_eq!(scene.fragments().len(), 4);
}

#[test]
fn a_shader_may_ask_for_the_coverage_that_early_tests_leave() {
    // The depth is x / 2, which is below a quarter at the first and the third sample.
    let mut scene = Scene::with_samples([1, 1], 4);
    scene.cover();
    scene.set_depths([0.0, 1.0, 0.0]);
    let depth = scene.attachment(Format::D32_SFLOAT, Aspect::Depth, floats([0.25; 4]));
    scene.framebuffer.depth = Some(depth);
    scene.state.depth_stencil.depth_test = Some(Compare::Less);
    scene.shaders.controls.forces_early_tests = true;
    assert_eq!(scene.fragments().pop().unwrap().coverage, 0b1111);
    scene.shaders.controls.sees_tested_coverage = true;
    assert_eq!(scene.fragments().pop().unwrap().coverage, 0b0101);
}

#[test]
fn an_exported_depth_is_tested_and_stored() {
    let mut scene = ramp(Format::D32_SFLOAT);
    scene.shaders.controls.exports_depth = true;
    scene.shaders.fragment = Box::new(|inputs| {
        let mut fragment = coloured(floats([1.0; 4]));
        fragment.depth = Some(0.75 - inputs.depth);
        Some(fragment)
    });
    assert_eq!(scene.picture(), "..11");
    assert_eq!(
        scene.values(scene.framebuffer.depth),
        [0.375, 0.375, 0.125, 0.0]
    );
}

#[test]
fn a_bias_adds_steps_of_the_format_and_of_the_slope() {
    let first_depth = |format, constant, slope, clamp| {
        let mut scene = ramp(format);
        scene.state.depth_stencil.depth_test = None;
        scene.state.rasterization.depth_bias = Some(DepthBias {
            constant,
            slope,
            clamp,
        });
        scene.fragments()[0].depth
    };
    assert_eq!(
        first_depth(Format::D16_UNORM, 65535.0 / 4.0, 0.0, 0.0),
        0.375
    );
    // The greatest depth that clipping leaves is 1, where floats are 2^-23 apart.
    assert_eq!(
        first_depth(Format::D32_SFLOAT, 2f32.powi(21), 0.0, 0.0),
        0.375
    );
    assert_eq!(first_depth(Format::D32_SFLOAT, 0.0, 2.0, 0.0), 0.625);
    assert_eq!(first_depth(Format::D32_SFLOAT, 0.0, -2.0, -0.0625), 0.0625);
}

#[test]
fn each_outcome_has_its_stencil_op() {
    let stencils = |stored: u32, back: StencilFace| {
        let mut scene = ramp(Format::D32_SFLOAT);
        let attachment = scene.attachment(Format::D16_UNORM_S8_UINT, Aspect::Stencil, [stored; 4]);
        scene.framebuffer.stencil = Some(attachment);
        scene.state.depth_stencil.stencil_test = Some(StencilTest {
            back,
            ..StencilTest::default()
        });
        scene.draw();
        scene.bytes(scene.framebuffer.stencil)
    };
    let face = StencilFace {
        fail: StencilOp::Invert,
        pass: StencilOp::Replace,
        depth_fail: StencilOp::Zero,
        compare: Compare::Less,
        compare_mask: 0x0f,
        write_mask: 0x3f,
        reference: 0x25,
    };
    assert_eq!(stencils(0x46, face), [0x65, 0x40, 0x40, 0x40]);
    assert_eq!(stencils(0x45, face), [0x7a; 4]);
    for (pass, from_ends) in [
        (StencilOp::Keep, [0, 255]),
        (StencilOp::IncrementAndClamp, [1, 255]),
        (StencilOp::DecrementAndClamp, [0, 254]),
        (StencilOp::IncrementAndWrap, [1, 0]),
        (StencilOp::DecrementAndWrap, [255, 254]),
    ] {
        let face = StencilFace {
            pass,
            compare: Compare::Always,
            write_mask: 0xff,
            ..face
        };
        assert_eq!([0, 255].map(|stored| stencils(stored, face)[0]), from_ends);
    }
}

#[test]
fn each_sample_has_its_own_depth_to_resolve() {
    let mut scene = Scene::with_samples([1, 1], 4);
    scene.cover();
    scene.set_depths([0.0, 2.0, 0.0]);
    let depths = scene.attachment(Format::D32_SFLOAT, Aspect::Depth, [0; 4]);
    scene.framebuffer.depth = Some(depths);
    scene.state.depth_stencil.depth_test = Some(Compare::Always);
    scene.state.depth_stencil.depth_write = true;
    scene.draw();
    scene.state.multisample.samples = 1;
    let resolved = scene.attachment(Format::D32_SFLOAT, Aspect::Depth, [0; 4]);
    for (mode, expected) in [
        (ResolveMode::SampleZero, 0.375),
        (ResolveMode::Average, 0.5),
        (ResolveMode::Min, 0.125),
        (ResolveMode::Max, 0.875),
    ] {
        let area = scene.framebuffer.area;
        (depths.resolve(&scene.memory, &resolved, area, 0..1, mode)).unwrap();
        assert_eq!(scene.values(Some(resolved)), [expected]);
    }
}

#[test]
fn samples_are_counted_without_any_attachment() {
    let mut scene = Scene::with_samples([3, 5], 4);
    scene.cover();
    scene.framebuffer.colours.clear();
    scene.state.depth_stencil.depth_test = Some(Compare::Never);
    assert_eq!(scene.draw().samples_passed, 60);
}
