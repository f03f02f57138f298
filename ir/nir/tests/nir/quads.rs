//! The interpreter's fragment shaders: helpers, demotes, terminates and inputs.

use shc_abi::Varying;
use shc_nir::shading::*;
use shc_nir::*;

const POISON: u32 = UNSPECIFIED as u32;

/// Shades a quad at (2, 4), whose pixel N is covered if `covered` has bit N. `body` has the pixel's
/// number in %5 and a buffer of four words in %6, and leaves its result in %20.
fn shade(covered: u8, body: &str) -> ([Option<u32>; 4], Vec<u8>) {
    let text = format!(
        "shader: MESA_SHADER_FRAGMENT
        scratch: 4
        impl main {{
            32 %0 = load_const (0)
            32 %1 = load_const (1)
            32 %5 = @load_subgroup_invocation
            32 %6 = @vulkan_resource_index (%0) (desc_set=0, binding=0)
            1 %7 = ieq %5, %1
            {body}
            @store_output (%20) (component=0, src_type=uint32, io location=FRAG_RESULT_DATA0)
        }}"
    );
    let shader = parse(&text).unwrap().remove(0);
    let location = Location::Varying(Varying::Location(0));
    let vertices = [1f32, 9.0, 17.0].map(|it| Vectors(vec![(location, [it.to_bits(); 4])]));
    let primitive = Primitive {
        vertices: vertices.each_ref(),
        id: 0,
        layer: 0,
        is_front_facing: true,
        sample_positions: &[[0.5; 2]],
        weights: Box::new(|point| Weights {
            linear: point.map(|it| it / 16.0),
            ..Weights::default()
        }),
    };
    let quad = Quad {
        primitive: &primitive,
        corner: [2, 4],
        coverage: [0, 1, 2, 3].map(|pixel| covered >> pixel & 1),
        sample: None,
    };
    let bound = BoundBuffer {
        set: 0,
        binding: 0,
        buffer: 0,
        offset: 0,
        size: u32::MAX,
    };
    let dispatch = Dispatch {
        bindings: vec![bound],
        ..Dispatch::default()
    };
    let mut buffers = [vec![0; 16]];
    let shaded = shade_quads(&shader, &dispatch, &[quad], &mut buffers).unwrap();
    let red = |pixel: usize| Some(shaded.outputs[pixel].as_ref()?.get(Location::Color(0))?[0]);
    let low_bytes = buffers[0].iter().step_by(4).copied().collect();
    ([0, 1, 2, 3].map(red), low_bytes)
}

#[test]
fn a_helper_computes_and_keeps_its_scratch_but_has_no_effects() {
    let body = "32 %8 = load_const (4)
        32 %9 = imul %5, %8
        @store_ssbo (%1, %6, %9)
        @store_scratch (%9, %0)
        32 %10 = @load_scratch (%0)
        32 %20 = @quad_swap_diagonal (%10)";
    let expected = ([Some(12), None, Some(4), None], vec![1, 0, 1, 0]);
    assert_eq!(shade(0b0101, body), expected);
}

#[test]
fn a_helper_makes_no_atomic_and_gets_an_unspecified_result() {
    let body = "32 %8 = @ssbo_atomic (%6, %0, %1) (atomic_op=iadd)
        32 %20 = @quad_swap_horizontal (%8)";
    let expected = ([Some(1), Some(0), Some(POISON), None], vec![3, 0, 0, 0]);
    assert_eq!(shade(0b0111, body), expected);
}

#[test]
fn a_demoted_lane_serves_derivatives_and_a_terminated_one_spoils_them() {
    let after = |kill| {
        let derivative = "32 %8 = u2f32 %5\n32 %20 = @ddy_fine (%8)";
        shade(0b1111, &format!("@{kill} (%7)\n{derivative}")).0
    };
    let two = Some(2f32.to_bits());
    assert_eq!(after("demote_if"), [two, None, two, two]);
    let poison = Some(POISON);
    assert_eq!(after("terminate_if"), [poison, None, poison, poison]);
}

#[test]
fn a_terminated_lane_leaves_its_loop_and_every_ballot() {
    let body = "if %7 {\nloop {\n@terminate\n}\n}
        1 %8 = load_const (true)
        32 %20 = @ballot (%8)";
    assert_eq!(shade(0b0011, body).0, [Some(0b1101), None, None, None]);
}

#[test]
fn an_input_is_interpolated_at_the_centre_or_at_an_offset() {
    let at = |barycentrics| {
        let body = format!(
            "32 %8 = load_const (0x3e800000)
            32x2 %9 = vec2 %8, %0
            32x2 %10 = @load_barycentric_{barycentrics} (interp_mode=noperspective)
            32 %20 = @load_interpolated_input (%10) (dest_type=float32, io location=VARYING_SLOT_VAR0)"
        );
        shade(0b1111, &body).0.map(|it| f32::from_bits(it.unwrap()))
    };
    // The value is 1 + x / 2 + y.
    assert_eq!(at("pixel"), [6.75, 7.25, 7.75, 8.25]);
    assert_eq!(at("at_offset (%9)"), [6.875, 7.375, 7.875, 8.375]);
}
