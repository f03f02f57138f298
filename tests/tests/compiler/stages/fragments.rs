//! Barycentrics and system values, against the planes that the test itself gives the stage.

use super::*;
use pretty_assertions::assert_eq;
use shc::ColorTarget;
use shc_gpu::draw::ProvokingVertex;

const CENTRES: [[f64; 2]; 4] = [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5], [1.5, 1.5]];
/// Vulkan's standard sample positions, in sixteenths of a pixel from its corner.
const POSITIONS: [&[[u8; 2]]; 3] = [
    &[[12, 12], [4, 4]],
    &[[6, 2], [14, 6], [2, 10], [10, 14]],
    &[
        [9, 5],
        [7, 11],
        [13, 9],
        [5, 3],
        [3, 13],
        [1, 7],
        [11, 15],
        [15, 1],
    ],
];

/// Eight attachments of four dwords.
fn state(samples: u32) -> GraphicsState {
    let mut state = GraphicsState::new();
    state.samples = samples;
    state.colors = Some(vec![
        ColorTarget::new(
            Format::R32G32B32A32_SFLOAT.to_vulkan() as u32
        );
        8
    ]);
    state
}

/// Stores the first components of a vector to an attachment, from component `first` on.
fn show(fragment: &mut Text, attachment: usize, first: usize, vector: &str, count: usize) {
    for (index, letter) in "xyzw".chars().take(count).enumerate() {
        let scalar = fragment.value("32", &format!("mov {vector}.{letter}"));
        fragment.store(
            &format!("FRAG_RESULT_DATA{attachment}"),
            first + index,
            "float32",
            &scalar,
        );
    }
}

/// Stores the barycentrics with perspective to x and y, and those without to z and w.
fn show_barycentrics(fragment: &mut Text, attachment: usize, op: &str) {
    for (first, mode) in [(0, "smooth"), (2, "noperspective")] {
        let weights = fragment.value(
            "32x2",
            &format!("@load_barycentric_{op} (interp_mode={mode})"),
        );
        show(fragment, attachment, first, &weights, 2);
    }
}

fn assert_at(found: [u32; 4], place: [f64; 2], config: Config) {
    let facet = facet();
    let [i, j] = facet
        .perspective
        .map(|plane| plane.at(place) / facet.reciprocal_w.at(place));
    let [linear_i, linear_j] = facet.linear.map(|plane| plane.at(place));
    let found = found.map(|bits| f64::from(f32::from_bits(bits)));
    let expected = [i, j, linear_i, linear_j];
    let is_near = (0..4).all(|index| (found[index] - expected[index]).abs() < 1e-6);
    assert!(
        is_near,
        "{config}: at {place:?}, {found:?} are not {expected:?}"
    );
}

#[test]
fn barycentrics_at_an_offset_keep_their_perspective() {
    let mut fragment = Text::new("FRAGMENT");
    show_barycentrics(&mut fragment, 0, "pixel");
    let [x, y, zero] =
        [0, 1, 2].map(|component| fragment.load("VARYING_SLOT_VAR0", component, "float32"));
    for (attachment, parts) in [(1, format!("{x}, {y}")), (2, format!("{zero}, {zero}"))] {
        let offset = fragment.value("32x2", &format!("vec2 {parts}"));
        show_barycentrics(&mut fragment, attachment, &format!("at_offset ({offset})"));
    }
    let values = [-0.5, 0.375, 0.0, 0.0].map(f32::to_bits);
    // The other three pixels are helpers.
    let quad = Quad {
        coverage: [0, 0, 0, 1],
        ..quad()
    };
    for config in chips() {
        let [.., pixel] = Trial::new(config, state(1)).shade_quad(&fragment, values, facet(), quad);
        assert_at(pixel.colours[1], [1.0, 1.875], config);
        assert_eq!(pixel.colours[2], pixel.colours[0], "{config}");
    }
}

#[test]
fn barycentrics_at_a_sample_are_at_its_standard_position() {
    for (positions, config) in POSITIONS.into_iter().cycle().zip(chips()) {
        let mut fragment = Text::new("FRAGMENT");
        let zero = fragment.load("VARYING_SLOT_VAR0", 0, "uint32");
        for sample in 0..positions.len() {
            let number = fragment.constant(sample as u32);
            let number = fragment.value("32", &format!("iadd {zero}, {number}"));
            show_barycentrics(&mut fragment, sample, &format!("at_sample ({number})"));
        }
        let trial = Trial::new(config, state(positions.len() as u32));
        let [pixel, ..] = trial.shade_quad(&fragment, [0; 4], facet(), quad());
        for (position, colour) in positions.iter().zip(pixel.colours) {
            assert_at(colour, position.map(|it| f64::from(it) / 16.0), config);
        }
    }
}

#[test]
fn the_centroid_is_a_covered_place() {
    let mut fragment = Text::new("FRAGMENT");
    show_barycentrics(&mut fragment, 0, "centroid");
    for config in chips() {
        let trial = Trial::new(config, state(4));
        let shade =
            |coverage| trial.shade_quad(&fragment, [0; 4], facet(), Quad { coverage, ..quad() });
        for (pixel, centre) in shade([0xf; 4]).into_iter().zip(CENTRES) {
            assert_at(pixel.colours[0], centre, config);
        }
        assert_at(
            shade([0b10, 0xf, 0xf, 0xf])[0].colours[0],
            [0.875, 0.375],
            config,
        );
    }
}

#[test]
fn a_shader_that_runs_for_each_sample_sees_only_its_own() {
    let mut fragment = Text::new("FRAGMENT");
    show_barycentrics(&mut fragment, 0, "sample");
    let position = fragment.value("32x2", "@load_sample_pos");
    show(&mut fragment, 1, 0, &position, 2);
    for (component, op) in [(2, "@load_sample_id"), (3, "@load_sample_mask_in")] {
        let value = fragment.value("32", op);
        fragment.store("FRAG_RESULT_DATA1", component, "float32", &value);
    }
    let quad = Quad {
        coverage: [0b1101; 4],
        sample: Some(2),
        ..quad()
    };
    for config in chips() {
        let [_, pixel, ..] =
            Trial::new(config, state(4)).shade_quad(&fragment, [0; 4], facet(), quad);
        assert_at(pixel.colours[0], [1.125, 0.625], config);
        assert_eq!(
            pixel.colours[1],
            [0.125f32.to_bits(), 0.625f32.to_bits(), 2, 0b100],
            "{config}"
        );
    }
}

#[test]
fn a_fragment_knows_its_place_its_side_and_its_layer() {
    let mut fragment = Text::new("FRAGMENT");
    let position = fragment.value("32x4", "@load_frag_coord");
    show(&mut fragment, 0, 0, &position, 4);
    let is_front = fragment.value("1", "@load_front_face");
    let ops = [
        &format!("b2i32 {is_front}"),
        "@load_layer_id",
        "@load_frag_shading_rate",
    ];
    for (component, op) in ops.into_iter().enumerate() {
        let value = fragment.value("32", op);
        fragment.store("FRAG_RESULT_DATA1", component, "float32", &value);
    }
    let weights = fragment.value(
        "32x2",
        "@load_barycentric_pixel (interp_mode=noperspective)",
    );
    let weights = fragment.value("32x3", &format!("@load_barycentric_coord ({weights})"));
    show(&mut fragment, 2, 0, &weights, 3);
    for (config, is_front_facing) in chips().into_iter().zip([true, false].into_iter().cycle()) {
        let facet = Facet {
            is_front_facing,
            layer: 1500,
            ..facet()
        };
        let [pixel, ..] = Trial::new(config, state(1)).shade_quad(&fragment, [0; 4], facet, quad());
        let [x, y, z, reciprocal_w] = pixel.colours[0].map(f32::from_bits);
        assert_eq!([x, y, z], [0.5; 3], "{config}");
        assert!(
            (reciprocal_w - 1.1875).abs() < 1e-6,
            "{config}: {reciprocal_w}"
        );
        assert_eq!(
            pixel.colours[1][..3],
            [is_front_facing.into(), 1500, 0],
            "{config}"
        );
        let weights = pixel.colours[2].map(f32::from_bits);
        assert_eq!(weights[..3], [0.578_125, 0.156_25, 0.265_625], "{config}");
    }
}

/// Triangle n has its corners at (n, 0), (n + 1.25, 0) and (n, 2) in a row of four pixels. Location
/// 0 has the number of the corner.
fn row_of_triangles() -> Text {
    let mut vertex = Text::new("VERTEX");
    vertex.body += "
        32 %10 = @load_vertex_id_zero_base
        32 %11 = load_const (3)
        32 %12 = udiv %10, %11
        32 %13 = umod %10, %11
        32 %14 = load_const (1)
        32 %15 = iand %13, %14
        32 %16 = ushr %13, %14
        32 %17 = u2f32 %12
        32 %18 = u2f32 %15
        32 %19 = u2f32 %16
    ";
    let [left, step, width, height] =
        [-1f32, 0.5, 0.625, 4.0].map(|it| vertex.constant(it.to_bits()));
    let start = vertex.value("32", &format!("ffma %17, {step}, {left}"));
    let x = vertex.value("32", &format!("ffma %18, {width}, {start}"));
    let y = vertex.value("32", &format!("ffma %19, {height}, {left}"));
    vertex.store("VARYING_SLOT_POS", 0, "float32", &x);
    vertex.store("VARYING_SLOT_POS", 1, "float32", &y);
    vertex.store("VARYING_SLOT_VAR0", 0, "uint32", "%13");
    vertex
}

#[test]
fn the_vertices_and_their_weights_keep_vulkans_order() {
    // The bytes of a pixel are its three corners' numbers plus their weights in hundredths.
    let mut fragment = Text::new("FRAGMENT");
    let weights = fragment.value("32x2", "@load_barycentric_pixel (interp_mode=smooth)");
    let weights = fragment.value("32x3", &format!("@load_barycentric_coord ({weights})"));
    let [hundred, half] = [100f32, 0.5].map(|it| fragment.constant(it.to_bits()));
    let mut bytes = fragment.constant(0);
    for (corner, letter) in (0..).zip("xyz".chars()) {
        let weight = fragment.value("32", &format!("ffma {weights}.{letter}, {hundred}, {half}"));
        let weight = fragment.value("32", &format!("f2u32 {weight}"));
        let [index, shift] = [corner, 8 * corner].map(|it| fragment.constant(it));
        let place = "component=0, dest_type=uint32, io location=VARYING_SLOT_VAR0";
        let number = fragment.value("32", &format!("@load_input_vertex ({index}) ({place})"));
        let byte = fragment.value("32", &format!("iadd {weight}, {number}"));
        let byte = fragment.value("32", &format!("ishl {byte}, {shift}"));
        bytes = fragment.value("32", &format!("ior {bytes}, {byte}"));
    }
    fragment.store("FRAG_RESULT_DATA0", 0, "uint32", &bytes);

    let vertex = row_of_triangles();
    let expected = u32::from_le_bytes([35, 40 + 1, 25 + 2, 0]);
    for provoking_vertex in [ProvokingVertex::First, ProvokingVertex::Last] {
        let mut fixed = DrawState::new([4, 1]);
        fixed.rasterization.provoking_vertex = provoking_vertex;
        for config in chips() {
            let mut trial = Trial::new(config, GraphicsState::new());
            let row = trial.draw_row(&vertex, &fragment, &fixed, 12);
            assert_eq!(row, [expected; 4], "{config}, {provoking_vertex:?}");
        }
    }
}
