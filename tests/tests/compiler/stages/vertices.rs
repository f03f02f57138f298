//! What a vertex shader gets from its launch, and what it tells the rasteriser.

use super::*;
use pretty_assertions::assert_eq;
use shc::{Arg, Convention, Primitive, ProvokingVertex};
use shc_gpu::BoundBuffer;
use shc_gpu::draw::{self, LineMode, Topology};

/// More than one group's worth, with a last wave that is not full.
const MANY: u32 = 300;

#[test]
fn the_built_in_outputs_reach_the_rasteriser() {
    let mut vertex = Text::new("VERTEX");
    vertex.header += "clip_distance_array_size: 3\ncull_distance_array_size: 3\n";
    let id = vertex.value("32", "@load_vertex_id_zero_base");
    let float = vertex.value("32", &format!("u2f32 {id}"));
    let viewport = vertex.constant(5);
    vertex.store("VARYING_SLOT_POS", 1, "float32", &float);
    vertex.store("VARYING_SLOT_PSIZ", 0, "float32", &float);
    vertex.store("VARYING_SLOT_LAYER", 0, "uint32", &id);
    vertex.store("VARYING_SLOT_VIEWPORT", 0, "uint32", &viewport);
    vertex.store("VARYING_SLOT_CLIP_DIST0", 2, "float32", &float);
    vertex.store("VARYING_SLOT_CLIP_DIST1", 1, "float32", &float);
    for config in chips() {
        let trial = Trial::new(config, GraphicsState::new());
        let pipeline = trial.compile(&[&vertex]).unwrap();
        let geometry = trial.run(&pipeline, |stages| {
            let controls = stages.controls();
            assert_eq!(controls.clip_mask, 0b100);
            assert_eq!(controls.cull_mask & !controls.clip_mask, 0b10_0000);
            stages.shade_vertices(1, &points((0..MANY).map(|id| (id, 0))))
        });
        assert_eq!(geometry.primitives.len(), MANY as usize);
        for (id, corners) in (0..).zip(&geometry.primitives) {
            let vertex = geometry.vertices[corners[0] as usize];
            let float = id as f32;
            assert_eq!(vertex.position, [0.0, float, 0.0, 1.0], "{config}");
            assert_eq!(vertex.point_size, Some(float));
            assert_eq!([vertex.layer, vertex.viewport], [Some(id), Some(5)]);
            assert_eq!([vertex.distances[2], vertex.distances[5]], [float; 2]);
        }
    }
}

#[test]
fn the_parameters_of_a_draw_arrive_and_the_view_is_the_layer() {
    let mut vertex = Text::new("VERTEX");
    let ops = ["first_vertex", "base_instance", "draw_id", "view_index"];
    for (component, op) in ops.into_iter().enumerate() {
        let value = vertex.value("32", &format!("@load_{op}"));
        vertex.store("VARYING_SLOT_VAR0", component, "uint32", &value);
    }
    for config in chips() {
        let mut trial = Trial::new(config, GraphicsState::new());
        trial.bindings.base_vertex = 7;
        trial.bindings.first_instance = 8;
        trial.bindings.draw_id = 9;
        trial.bindings.view_mask = 1 << 3;
        let geometry = trial.shade(&vertex, 1, &points([(0, 0)]));
        assert_eq!(parameters(&geometry, 0), [[7, 8, 9, 3]], "{config}");
        assert_eq!(geometry.vertices[0].layer, Some(3));
    }
}

#[test]
fn the_provoking_vertex_carries_the_primitive_id() {
    let mut vertex = Text::new("VERTEX");
    let id = vertex.value("32", "@load_vertex_id_zero_base");
    vertex.store("VARYING_SLOT_VAR0", 0, "uint32", &id);
    let mut state = GraphicsState::new();
    state.passes_primitive_id = true;
    state.provoking_vertex = ProvokingVertex::First;
    let strip = (0..MANY).map(|id| AssembledPrimitive {
        indices: [id, id + 1, id + 2],
        instance: 0,
        id,
    });
    let strip = Vec::from_iter(strip);
    for config in chips() {
        let geometry = Trial::new(config, state.clone()).shade(&vertex, 3, &strip);
        for (primitive, corners) in strip.iter().zip(&geometry.primitives) {
            let ids = corners.map(|corner| geometry.parameters_of(corner)[0][0]);
            assert_eq!(ids, primitive.indices, "{config}");
            assert_eq!(
                geometry.parameters_of(corners[0])[1][0],
                primitive.id,
                "{config}"
            );
        }
    }
}

/// It stores each of 40 dwords of push constants to a buffer, and has no parameter.
fn storing_push_constants() -> Text {
    let mut vertex = Text::new("VERTEX");
    let zero = vertex.constant(0);
    let buffer = vertex.value(
        "32",
        &format!("@vulkan_resource_index ({zero}) (desc_set=0, binding=0)"),
    );
    let first = vertex.value("32", "@load_first_vertex");
    for byte in (0..160).step_by(4) {
        let offset = vertex.constant(byte);
        let word = vertex.value(
            "32",
            &format!("@load_push_constant ({offset}) (align_mul=4)"),
        );
        let sum = vertex.value("32", &format!("iadd {word}, {first}"));
        vertex.body += &format!("@store_ssbo ({sum}, {buffer}, {offset}) (align_mul=4)\n");
    }
    vertex
}

#[test]
fn a_convention_holds_in_every_vertex_stage() {
    let mut fixed = Convention::new();
    fixed.args = Arg::parse_list("scratch=s[0:1] push8=s2 set0=s17").unwrap();
    for config in chips() {
        for convention in [Convention::new(), fixed.clone()] {
            let mut trial = Trial::new(config, GraphicsState::new());
            trial.options.convention = convention;
            let address = trial.memory.allocate(160).unwrap();
            let resources = &mut trial.bindings.resources;
            resources.buffers.push(BoundBuffer {
                set: 0,
                binding: 0,
                address,
                bytes: 160,
            });
            resources.push_constants = (0..40).flat_map(u32::to_le_bytes).collect();
            trial.bindings.base_vertex = 100;
            trial.shade(&storing_push_constants(), 1, &points([(0, 0)]));
            let stored = crate::words(&trial.memory.read(address, 160).unwrap());
            assert_eq!(stored, Vec::from_iter(100..140), "{config}");
        }
    }
}

#[test]
fn a_subgroup_has_only_the_lanes_with_a_vertex() {
    let mut vertex = Text::new("VERTEX");
    let one = vertex.constant(1);
    let id = vertex.value("32", "@load_vertex_id_zero_base");
    let count = vertex.value(
        "32",
        &format!("@reduce ({one}) (reduction_op=iadd, cluster_size=0)"),
    );
    let sum = vertex.value(
        "32",
        &format!("@reduce ({id}) (reduction_op=iadd, cluster_size=0)"),
    );
    vertex.store("VARYING_SLOT_VAR0", 0, "uint32", &count);
    vertex.store("VARYING_SLOT_VAR0", 1, "uint32", &sum);
    for config in chips() {
        let trial = Trial::new(config, GraphicsState::new());
        let geometry = trial.shade(&vertex, 1, &points([(3, 0), (10, 0), (200, 0)]));
        assert_eq!(parameters(&geometry, 1)[0][..2], [3, 213], "{config}");
    }
}

#[test]
fn a_shader_that_never_ends_compiles() {
    for stage in ["VERTEX", "FRAGMENT"] {
        let mut endless = Text::new(stage);
        endless.body += "loop {\nblock b1:\n}\nblock b2:\n";
        for config in chips() {
            let options = crate::options(config);
            let compiled = Compiler::new().compile(Input::NirText(&endless.finish()), &options);
            assert!(compiled.is_ok(), "{config}: {compiled:?}");
        }
    }
}

#[test]
fn the_last_vertex_of_a_line_can_carry_its_id() {
    // Vertex n lies at the left edge of pixel n, in a row of four.
    let mut vertex = Text::new("VERTEX");
    let id = vertex.value("32", "@load_vertex_id_zero_base");
    let float = vertex.value("32", &format!("u2f32 {id}"));
    let [step, left] = [0.5f32, -1.0].map(|it| vertex.constant(it.to_bits()));
    let x = vertex.value("32", &format!("ffma {float}, {step}, {left}"));
    vertex.store("VARYING_SLOT_POS", 0, "float32", &x);
    let mut fragment = Text::new("FRAGMENT");
    let id = fragment.load("VARYING_SLOT_PRIMITIVE_ID", 0, "uint32");
    fragment.store("FRAG_RESULT_DATA0", 0, "uint32", &id);

    let mut state = GraphicsState::new();
    state.passes_primitive_id = true;
    state.provoking_vertex = ProvokingVertex::Last;
    state.primitive = Some(Primitive::Lines);
    let mut fixed = DrawState::new([4, 1]);
    fixed.topology = Topology::LineStrip;
    fixed.rasterization.provoking_vertex = draw::ProvokingVertex::Last;
    fixed.rasterization.line_mode = LineMode::Rectangular;
    for config in chips() {
        let ids = Trial::new(config, state.clone()).draw_row(&vertex, &fragment, &fixed, 5);
        assert_eq!(ids, [0, 1, 2, 3], "{config}");
    }
}

#[test]
fn a_cull_distance_arrives_whatever_clip_distances_each_stage_declares() {
    let mut vertex = Text::new("VERTEX");
    vertex.header += "clip_distance_array_size: 3\ncull_distance_array_size: 2\n";
    let distance = |index: usize| (format!("VARYING_SLOT_CLIP_DIST{}", index / 4), index % 4);
    for (index, value) in [1f32, 2.0, 3.0, 10.0, 20.0].into_iter().enumerate() {
        let (location, component) = distance(index);
        let value = vertex.constant(value.to_bits());
        vertex.store(&location, component, "float32", &value);
    }
    let mut fragment = Text::new("FRAGMENT");
    fragment.header += "clip_distance_array_size: 1\ncull_distance_array_size: 2\n";
    for index in 0..3 {
        let (location, component) = distance(index);
        let value = fragment.load(&location, component, "float32");
        fragment.store("FRAG_RESULT_DATA0", index, "uint32", &value);
    }
    for config in chips() {
        let trial = Trial::new(config, GraphicsState::new());
        let [pixel, ..] = trial.shade_quad_after(&vertex, &fragment, facet(), quad());
        let found = pixel.colours[0].map(f32::from_bits);
        assert_eq!(found[..3], [1.0, 10.0, 20.0], "{config}");
    }
}
