//! Which samples a primitive covers, and what is interpolated there.

use pretty_assertions::assert_eq;
use shc_gpu::draw::Topology::*;
use shc_gpu::draw::{CullMode, FrontFace, LineMode, PolygonMode, ProvokingVertex};

use super::{Scene, coloured, floats};

#[test]
fn a_sample_on_an_edge_belongs_to_a_top_or_left_one() {
    let corners = [[0.5, 0.5], [3.5, 0.5], [0.5, 3.5], [3.5, 3.5]];
    for (triangle, expected) in [
        ([0, 1, 2], "111. 11.. 1... ...."),
        ([2, 1, 0], "111. 11.. 1... ...."),
        ([1, 3, 2], ".... ..1. .11. ...."),
    ] {
        let mut scene = Scene::new([4, 4]);
        scene.place(TriangleList, &triangle.map(|corner| corners[corner]));
        assert_eq!(scene.picture(), expected);
    }
}

#[test]
fn a_fan_covers_each_sample_once_however_it_is_clipped() {
    let mut random = fastrand::Rng::with_seed(1);
    for samples in [1, 2, 4, 8] {
        for reach in [40.0, 3e6] {
            let mut scene = Scene::with_samples([8, 8], samples);
            let mut places = vec![[4.5, 3.5]];
            for step in 0..12 {
                let angle = (step as f32 + random.f32()) * std::f32::consts::TAU / 12.0;
                places.push([reach * angle.cos(), reach * angle.sin()]);
            }
            places.push(places[1]);
            scene.place(TriangleFan, &places);
            let row = "1".repeat(8 * samples as usize);
            assert_eq!(scene.picture(), vec![row; 8].join(" "));
        }
    }
}

#[test]
fn four_samples_lie_at_the_standard_positions() {
    let picture = |places: [[f32; 2]; 3]| {
        let mut scene = Scene::with_samples([1, 1], 4);
        scene.place(TriangleList, &places);
        scene.picture()
    };
    assert_eq!(picture([[0.5, -9.0], [0.5, 9.0], [-9.0, 0.0]]), "1.1.");
    assert_eq!(picture([[-9.0, 0.5], [9.0, 0.5], [0.0, -9.0]]), "11..");
}

#[test]
fn both_masks_and_alpha_take_samples_away() {
    let mut scene = Scene::with_samples([1, 1], 4);
    scene.cover();
    scene.state.multisample.sample_mask = 0b1110;
    scene.state.multisample.alpha_to_coverage = true;
    scene.shaders.controls.exports_sample_mask = true;
    scene.shaders.fragment = Box::new(|_| {
        let mut fragment = coloured(floats([1.0, 0.0, 0.0, 0.75]));
        fragment.sample_mask = Some(0b1101);
        Some(fragment)
    });
    assert_eq!(scene.picture(), "..1.");
    assert_eq!(scene.fragments()[0].coverage, 0b1110);
    assert_eq!(scene.draw().samples_passed, 1);
}

#[test]
fn a_shader_for_each_sample_writes_that_sample() {
    let mut scene = Scene::with_samples([1, 1], 4);
    scene.cover();
    scene.shaders.controls.shades_each_sample = true;
    scene.shaders.fragment =
        Box::new(|inputs| Some(coloured(floats([f32::from(inputs.sample? + 1); 4]))));
    assert_eq!(scene.picture(), "1234");
    assert_eq!(scene.draw().fragment_invocations, 4);
}

#[test]
fn facing_follows_the_winding_in_the_framebuffer() {
    let mut scene = Scene::new([1, 1]);
    scene.cover();
    assert!(!scene.fragments()[0].is_front_facing);
    scene.state.rasterization.cull_mode = CullMode::Back;
    assert!(scene.fragments().is_empty());
    scene.state.rasterization.front_face = FrontFace::Clockwise;
    assert!(scene.fragments()[0].is_front_facing);
    scene.state.viewports[0].origin[1] = 1.0;
    scene.state.viewports[0].extent[1] = -1.0;
    assert!(scene.fragments().is_empty());
}

#[test]
fn barycentrics_have_perspective_unless_they_are_linear() {
    let mut scene = Scene::new([1, 1]);
    scene.cover();
    scene.set_depths([0.0, 1.0, 0.5]);
    let second = &mut scene.shaders.vertices[1].position;
    *second = second.map(|value| value * 0.2);
    let inputs = scene.fragments()[0];
    assert_eq!(inputs.linear, [0.25, 0.25]);
    assert_eq!(inputs.depth, 0.375);
    // The weights over w are 1/2, 5/4 and 1/4.
    assert_eq!(inputs.perspective, [0.625, 0.125]);
}

#[test]
fn a_point_is_a_square_with_coordinates_across_it() {
    let mut scene = Scene::new([4, 4]);
    scene.place(PointList, &[[2.0, 1.0], [0.5, 3.5], [4.25, 3.0]]);
    scene.shaders.vertices[0].point_size = Some(2.0);
    // Its centre is outside, so nothing of it is drawn.
    scene.shaders.vertices[2].point_size = Some(4.0);
    assert_eq!(scene.picture(), ".11. .11. .... 1...");
    let coordinates = Vec::from_iter(scene.fragments().iter().map(|it| it.perspective));
    let of_large = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
    assert_eq!(coordinates[..4], of_large);
}

#[test]
fn a_line_has_the_pixels_whose_diamonds_it_leaves() {
    for (ends, width, expected) in [
        ([[0.5, 1.5], [3.5, 1.5]], 1.0, ".... 111. .... ...."),
        ([[3.5, 1.5], [0.5, 1.5]], 1.0, ".... .111 .... ...."),
        ([[0.5, 0.5], [3.5, 3.5]], 1.0, "1... .1.. ..1. ...."),
        ([[1.25, 0.0], [2.75, 4.0]], 1.0, ".1.. .1.. ..1. ..1."),
        ([[0.0, 2.0], [4.0, 2.0]], 1.0, ".... 1111 .... ...."),
        ([[0.25, 0.5], [0.75, 0.5]], 1.0, ".... .... .... ...."),
        ([[0.5, 1.5], [2.5, 1.5]], 3.0, "11.. 11.. 11.. ...."),
    ] {
        for provoking in ProvokingVertex::ALL {
            let mut scene = Scene::new([4, 4]);
            scene.place(LineList, &ends);
            scene.state.rasterization.line_width = width;
            scene.state.rasterization.provoking_vertex = *provoking;
            assert_eq!(scene.picture(), expected, "{ends:?}");
        }
    }
}

#[test]
fn a_rectangular_line_interpolates_along_itself_alone() {
    let mut scene = Scene::new([4, 4]);
    scene.place(LineList, &[[1.0, 2.0], [3.0, 2.0]]);
    scene.state.rasterization.line_mode = LineMode::Rectangular;
    scene.state.rasterization.line_width = 2.0;
    assert_eq!(scene.picture(), ".... .11. .11. ....");
    let along = Vec::from_iter(scene.fragments().iter().map(|it| it.perspective));
    assert_eq!(along, [[0.25, 0.0], [0.75, 0.0], [0.25, 0.0], [0.75, 0.0]]);
}

#[test]
fn a_default_line_interpolates_along_its_major_axis() {
    for ends in [[[0.0, 1.25], [4.0, 2.75]], [[1.25, 0.0], [2.75, 4.0]]] {
        let mut scene = Scene::new([4, 4]);
        scene.place(LineList, &ends);
        scene.state.rasterization.line_width = 2.0;
        let mut along = Vec::from_iter(scene.fragments().iter().map(|it| it.perspective[0]));
        along.sort_by(f32::total_cmp);
        let expected = [0.125, 0.375, 0.625, 0.875].map(|step| [step; 2]);
        assert_eq!(along, expected.as_flattened(), "{ends:?}");
    }
}

#[test]
fn polygon_modes_draw_edges_and_corners() {
    for (mode, expected) in [
        (PolygonMode::Line, "1111 1.1. 11.. 1..."),
        (PolygonMode::Point, "1..1 .... .... 1..."),
    ] {
        let mut scene = Scene::new([4, 4]);
        scene.place(TriangleList, &[[0.5, 0.5], [3.5, 0.5], [0.5, 3.5]]);
        scene.state.rasterization.polygon_mode = mode;
        assert_eq!(scene.picture(), expected);
        let last = *scene.fragments().last().unwrap();
        assert_eq!(last.perspective, [0.0, 1.0]);
        assert!(!last.is_front_facing);
    }
}
