//! From indices to primitives.

use pretty_assertions::assert_eq;
use shc_gpu::draw::Topology::*;
use shc_gpu::draw::{AssembledPrimitive, IndexKind, Indices, ProvokingVertex, Vertices};

use super::Scene;

fn primitives(scene: &Scene) -> Vec<AssembledPrimitive> {
    scene.draw();
    scene.shaders.primitives_seen.lock().unwrap().clone()
}

/// Each primitive's vertices as digits.
fn spelled(scene: &Scene) -> String {
    let corners = scene.state.topology.corners();
    let spell = |it: &AssembledPrimitive| it.indices.map(|n| n.to_string())[..corners].concat();
    Vec::from_iter(primitives(scene).iter().map(spell)).join(" ")
}

#[test]
fn each_topology_puts_the_provoking_vertex_first_and_keeps_the_winding() {
    for (topology, count, with_first, with_last) in [
        (PointList, 2, "0 1", "0 1"),
        (LineList, 5, "01 23", "10 32"),
        (LineStrip, 3, "01 12", "10 21"),
        (TriangleList, 8, "012 345", "201 534"),
        (TriangleStrip, 5, "012 132 234", "201 321 423"),
        (TriangleFan, 4, "120 230", "201 302"),
        (LineListWithAdjacency, 9, "12 56", "21 65"),
        (LineStripWithAdjacency, 5, "12 23", "21 32"),
        (TriangleListWithAdjacency, 11, "024", "402"),
        (TriangleStripWithAdjacency, 9, "024 264", "402 642"),
    ] {
        let mut scene = Scene::new([2, 2]);
        scene.place(topology, &vec![[0.0; 2]; count]);
        assert_eq!(spelled(&scene), with_first, "{topology:?}");
        scene.state.rasterization.provoking_vertex = ProvokingVertex::Last;
        assert_eq!(spelled(&scene), with_last, "{topology:?}");
    }
}

#[test]
fn an_index_of_all_ones_restarts_and_one_past_the_buffer_is_zero() {
    for kind in [IndexKind::U8, IndexKind::U16, IndexKind::U32] {
        let mut scene = Scene::new([2, 2]);
        scene.place(TriangleStrip, &[[0.0; 2]; 9]);
        scene.state.primitive_restart = true;
        let indices = [1, 2, 3, u32::MAX, 4, u32::MAX, 5, 6, 7, 8];
        let bytes = indices.map(|index| index.to_le_bytes()[..kind as usize].to_vec());
        scene.vertices = Some(Vertices {
            indices: Some(Indices {
                address: scene.memory.upload(&bytes.concat()).unwrap(),
                bytes: 9 * kind as u64,
                kind,
            }),
            ..Vertices::new(10)
        });
        assert_eq!(spelled(&scene), "123 567 607");
    }
}

#[test]
fn each_instance_numbers_its_primitives_anew() {
    let mut scene = Scene::new([2, 2]);
    scene.place(LineStrip, &[[0.0; 2]; 3]);
    let instanced = |count, instances| Vertices {
        instances,
        ..Vertices::new(count)
    };
    scene.vertices = Some(instanced(3, 2));
    let numbers = Vec::from_iter(primitives(&scene).iter().map(|it| [it.instance, it.id]));
    assert_eq!(numbers, [[0, 0], [0, 1], [1, 0], [1, 1]]);
    scene.vertices = Some(instanced(1, u32::MAX));
    assert_eq!(primitives(&scene), []);
}

#[test]
fn rasteriser_discard_shades_vertices_and_needs_no_viewport() {
    let mut scene = Scene::new([2, 1]);
    scene.cover();
    scene.state.rasterization.discard = true;
    scene.state.viewports.clear();
    assert_eq!(scene.picture(), "..");
    assert_eq!(spelled(&scene), "012");
}
