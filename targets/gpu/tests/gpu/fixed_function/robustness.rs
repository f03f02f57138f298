//! Threads, bad state, and numbers that no sound program has.

use pretty_assertions::assert_eq;
use shc_gpu::draw::{BlendFactor, BlendOp, LineMode, PolygonMode, Topology};
use shc_texture::{Aspect, Format};

use super::{Scene, blending, coloured, floats};

#[test]
fn primitives_keep_their_order_on_any_number_of_threads() {
    const SIDE: u32 = 128;
    let mut random = fastrand::Rng::with_seed(2);
    // Each point has 2 by 2 pixels, and those on the diagonal straddle the tiles.
    let corners = Vec::from_iter((0..3000).map(|_| random.u32(1..SIDE)));
    let mut expected = vec![0.0; (SIDE * SIDE) as usize];
    let colour = |x: u32, primitive: u32| (x + primitive % 8) as f32;
    for (primitive, &at) in (0..).zip(&corners) {
        for [x, y] in [[at - 1, at - 1], [at, at - 1], [at - 1, at], [at, at]] {
            let value = &mut expected[(y * SIDE + x) as usize];
            *value = colour(x, primitive) - *value;
        }
    }
    for threads in [1, 3] {
        let mut scene = Scene::new([SIDE; 2]);
        let places = Vec::from_iter(corners.iter().map(|&at| [at as f32; 2]));
        scene.place(Topology::PointList, &places);
        for vertex in &mut scene.shaders.vertices {
            vertex.point_size = Some(2.0);
        }
        scene.state.blend.attachments[0] =
            blending(BlendFactor::One, BlendFactor::One, BlendOp::Subtract);
        scene.shaders.fragment = Box::new(move |inputs| {
            let value = colour(inputs.pixel[0].into(), inputs.primitive);
            Some(coloured(floats([value; 4])))
        });
        scene.threads = threads;
        assert_eq!(scene.draw().samples_passed, 12_000);
        assert!(scene.values(scene.framebuffer.colours[0]) == expected);
    }
}

#[test]
fn bad_state_is_refused_by_name() {
    let refusal = |spoil: fn(&mut Scene), cause: &str| {
        let mut scene = Scene::new([2, 2]);
        scene.cover();
        spoil(&mut scene);
        let fault = scene.try_draw().unwrap_err().to_string();
        assert!(fault.contains(cause), "{fault}");
    };
    fn colour(scene: &mut Scene) -> &mut shc_gpu::draw::Attachment {
        scene.framebuffer.colours[0].as_mut().unwrap()
    }
    refusal(|it| it.state.multisample.samples = 64, "not 64");
    refusal(|it| it.state.multisample.samples = 4, "and the draw 4");
    refusal(|it| it.state.scissors.clear(), "a scissor for each");
    refusal(|it| it.state.viewports[0].extent[0] = f32::NAN, "is NaN");
    refusal(|it| it.framebuffer.colours.resize(9, None), "at most 8");
    refusal(
        |it| it.framebuffer.depth = Some(*colour(it)),
        "view of Colour",
    );
    refusal(|it| colour(it).aspect = Aspect::Depth, "no Depth aspect");
    refusal(|it| colour(it).level = 1, "no level 1");
    refusal(|it| colour(it).first_layer = 1, "no layer 1");
    refusal(
        |it| colour(it).format = Format::R8_UNORM,
        "cannot be viewed",
    );
    refusal(|it| colour(it).image.extent[0] = 0, "width");
    refusal(|it| colour(it).image.address += 4, "nothing can be drawn");
    refusal(|it| colour(it).image.address = 256, "out of range");
    refusal(|it| colour(it).image.address = u64::MAX, "cannot start");
}

#[test]
fn no_vertex_makes_a_draw_fail() {
    const ODD: [f32; 10] = [
        0.0,
        1.0,
        -1.0,
        0.3,
        1e-40,
        1e-9,
        -1e9,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut samples_passed = 0;
    for _ in 0..300 {
        let mut number = || match random.bool() {
            true => random.f32(),
            false => ODD[random.usize(..ODD.len())],
        };
        let mut scene = Scene::new([4, 4]);
        scene.place(Topology::PointList, &[[0.0; 2]; 16]);
        for vertex in &mut scene.shaders.vertices {
            vertex.position = [(); 4].map(|()| number());
            vertex.distances[0] = number();
            vertex.point_size = Some(number());
        }
        let state = &mut scene.state.rasterization;
        state.line_width = number();
        state.depth_clip = random.bool();
        state.line_mode = *random.choice(LineMode::ALL).unwrap();
        state.polygon_mode = *random.choice(PolygonMode::ALL).unwrap();
        scene.state.topology = *random
            .choice(&Topology::ALL[..Topology::PatchList as usize])
            .unwrap();
        scene.shaders.controls.clip_mask = random.u8(..2);
        samples_passed += scene.draw().samples_passed;
    }
    assert!(samples_passed > 0);
}
