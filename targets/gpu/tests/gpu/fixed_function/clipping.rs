//! The clip volume, distances, viewports, scissors and layers.

use pretty_assertions::assert_eq;
use shc_gpu::draw::Topology::*;
use shc_gpu::draw::{PolygonMode, Rect, Viewport};
use shc_texture::{Aspect, Compare, Format};

use super::Scene;

#[test]
fn the_near_and_far_planes_clip_unless_depth_is_clamped() {
    let mut scene = Scene::new([4, 1]);
    scene.cover();
    // The depths of the pixels' centres are -1/4, 1/4, 3/4 and 5/4.
    scene.set_depths([-0.5, 3.5, -0.5]);
    assert_eq!(scene.picture(), ".11.");
    assert_eq!(scene.fragments()[0].perspective, [0.1875, 0.25]);

    scene.state.rasterization.depth_clip = false;
    scene.state.rasterization.depth_clamp = true;
    scene.state.viewports[0].depths = [0.75, 0.25];
    scene.state.depth_stencil.depth_test = Some(Compare::Always);
    scene.state.depth_stencil.depth_write = true;
    scene.framebuffer.depth = Some(scene.attachment(Format::D32_SFLOAT, Aspect::Depth, [0; 4]));
    scene.draw();
    let depths = scene.values(scene.framebuffer.depth);
    assert_eq!(depths, [0.75, 0.625, 0.375, 0.25]);
}

#[test]
fn a_floor_that_reaches_behind_the_eye_ends_at_the_horizon() {
    let mut scene = Scene::new([2, 4]);
    scene.cover();
    let positions = [
        [0.0, 1.0, 0.0, 16.0],
        [64.0, 1.0, 0.0, -16.0],
        [-64.0, 1.0, 0.0, -16.0],
    ];
    for (vertex, position) in scene.shaders.vertices.iter_mut().zip(positions) {
        vertex.position = position;
    }
    assert_eq!(scene.picture(), ".. .. 11 11");
    // The third row looks along y/w = 1/4, and meets the floor at w = 4 and x = -2.
    let [i, j] = scene.fragments()[0].perspective;
    assert!((i - 11.0 / 64.0).abs() < 1e-6 && (j - 13.0 / 64.0).abs() < 1e-6);
}

#[test]
fn distances_clip_where_they_are_negative_and_cull_if_all_are() {
    let picture =
        |topology, places: &[[f32; 2]], distances: &[f32], [clip_mask, cull_mask]: [u8; 2]| {
            let mut scene = Scene::new([4, 1]);
            scene.place(topology, places);
            for (vertex, &distance) in scene.shaders.vertices.iter_mut().zip(distances) {
                vertex.distances = [-1.0; 8];
                vertex.distances[5] = distance;
            }
            scene.shaders.controls.clip_mask = clip_mask;
            scene.shaders.controls.cull_mask = cull_mask;
            scene.picture()
        };
    let clips = [1 << 5, 0];
    let culls = [0, 1 << 5];
    let triangle = [[0.0, 0.0], [8.0, 0.0], [0.0, 2.0]];
    assert_eq!(
        picture(TriangleList, &triangle, &[-1.0, 7.0, -1.0], clips),
        ".111"
    );
    assert_eq!(
        picture(TriangleList, &triangle, &[-1.0, 0.0, -1.0], culls),
        "1111"
    );
    assert_eq!(picture(TriangleList, &triangle, &[-1.0; 3], culls), "....");
    let line = [[0.5, 0.5], [3.5, 0.5]];
    assert_eq!(picture(LineList, &line, &[-1.0, 2.0], clips), ".11.");
    assert_eq!(picture(PointList, &line, &[-1.0, 0.0], clips), "...1");
}

#[test]
fn the_provoking_vertex_chooses_the_viewport_and_the_layer() {
    let mut scene = Scene::new([4, 2]);
    scene.framebuffer.layers = 2;
    scene.framebuffer.colours[0] =
        Some(scene.attachment(Format::R32_SFLOAT, Aspect::Colour, [0; 4]));
    scene.state.viewports.push(Viewport {
        origin: [0.75, 0.0],
        ..Viewport::new([2, 2])
    });
    scene.state.scissors.push(Rect {
        origin: [-3, 1],
        extent: [u32::MAX; 2],
    });
    scene.cover();
    scene.shaders.vertices[0].viewport = Some(1);
    scene.shaders.vertices[0].layer = Some(1);
    assert_eq!(scene.picture(), ".... .... .... .11.");
    scene.shaders.vertices[0].layer = Some(2);
    assert!(scene.fragments().is_empty());
}

#[test]
fn nothing_is_drawn_outside_the_render_area() {
    let mut scene = Scene::new([4, 2]);
    scene.cover();
    scene.framebuffer.area = Rect {
        origin: [1, 1],
        extent: [9, 9],
    };
    assert_eq!(scene.picture(), ".... .111");
}

#[test]
fn the_viewport_adds_no_edge_or_corner_to_a_wire_frame() {
    for mode in [PolygonMode::Line, PolygonMode::Point] {
        let mut scene = Scene::new([2, 2]);
        scene.place(TriangleList, &[[-9.0, -9.0], [30.0, -9.0], [-9.0, 30.0]]);
        scene.state.rasterization.polygon_mode = mode;
        assert_eq!(scene.picture(), ".. ..");
    }
}
