//! The legacy vertex stage and NGG groups.

use pretty_assertions::assert_eq;
use shc_abi::{Varying, VertexBuiltIns, VertexLaunch};
use shc_gpu::draw::{AssembledPrimitive, Geometry};
use shc_gpu::{Fault, VertexBuffer};
use shc_isa::{Config, Generation, Target};

use super::{Source, Trial, assert_faults};
use crate::{GFX900, GFX1010, GFX1030, GFX1100, GFX1200};

const POISON: u32 = 0xdead_beef;
const MESSAGE: &str = "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)";

/// A strip, so that vertices are shared, in two instances.
fn triangles() -> Vec<AssembledPrimitive> {
    let triangle = |number: u32| AssembledPrimitive {
        indices: [0, 1, 2].map(|corner| 7 * (number % 150 + corner)),
        instance: number / 150,
        id: number % 150,
    };
    (0..300).map(triangle).collect()
}

impl Trial {
    /// The position is the vertex and its instance, and the two parameters are the same, swapped.
    fn of_ids(config: Config) -> Self {
        let generation = config.target.generation();
        let source = match generation {
            Generation::Gfx9 => Source {
                args: "vertex_id=v0 instance_id=v1".into(),
                text: "exp pos0 v0, v1, v0, v1 done | exp param0 v0, v1, v0, v1 | exp param1 v1, v0, v1, v0".into(),
            },
            _ => ngg_source(config),
        };
        Self::new(config).with(|it| {
            it.vertex.0 = source;
            it.vertex.1.parameters = vec![Varying::Location(0), Varying::Location(1)];
        })
    }

    fn geometry(&self) -> Result<Geometry, Fault> {
        self.run(|stages| stages.shade_vertices(3, &triangles()))
    }
}

fn ngg_source(config: Config) -> Source {
    let generation = config.target.generation();
    let is_gfx12 = generation == Generation::Gfx12;
    let [vertex, instance] = if is_gfx12 { ["v3", "v4"] } else { ["v5", "v8"] };
    let wait = |old, new| if is_gfx12 { new } else { old };
    let set_exec = |shift: u32| {
        let [exec, size] = if config.wave_size == 32 {
            ["exec_lo", "32"]
        } else {
            ["exec", "64"]
        };
        let wait = wait("s_waitcnt expcnt(0)", "s_wait_expcnt 0");
        format!(
            "s_lshr_b32 s9, s3, {shift} | s_and_b32 s9, s9, 0x7f | s_lshl_b32 s9, s9, 16 | {wait} | \
             s_bfe_u{size} {exec}, -1, s9"
        )
    };
    let pair = |a, b| format!("{a}, {b}, {a}, {b}");
    let mut steps = Vec::new();
    if generation == Generation::Gfx10 {
        steps.push(format!(
            "s_barrier | s_and_b32 s9, s3, 0xf000000 | s_cbranch_scc1 sent | \
             s_bfe_u32 s9, s2, 0x90016 | s_lshl_b32 s9, s9, 12 | s_bfe_u32 s10, s2, 0x9000c | \
             s_or_b32 m0, s9, s10 | {MESSAGE} | sent:"
        ));
    }
    steps.extend([
        set_exec(8),
        "exp prim v0, off, off, off done".into(),
        set_exec(0),
    ]);
    if generation == Generation::Gfx10 {
        steps.push(format!("exp param0 {}", pair(vertex, instance)));
        steps.push(format!("exp param1 {}", pair(instance, vertex)));
    } else {
        steps.push(format!(
            "s_load_b128 s[12:15], s[0:1], 0xa0 | {} | s_or_b32 s13, s13, 0x200000 | \
             s_and_b32 s5, s5, 0x7fff | s_lshl_b32 s5, s5, 9 | s_bfe_u32 s9, s3, 0x40018 | \
             s_mul_i32 s9, s9, {} | v_mbcnt_lo_u32_b32 v9, -1, s9",
            wait("s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0"),
            config.wave_size,
        ));
        if config.wave_size == 64 {
            steps.push("v_mbcnt_hi_u32_b32 v9, -1, v9".into());
        }
        let copy = |index: usize| {
            format!(
                "v_mov_b32 v{}, {}",
                10 + index,
                [vertex, instance][index % 2]
            )
        };
        steps.extend((0..5).map(copy));
        steps.push("buffer_store_b128 v[10:13], v9, s[12:15], s5 idxen".into());
        steps.push("buffer_store_b128 v[11:14], v9, s[12:15], s5 idxen offset:16".into());
        steps.push(wait("s_waitcnt_vscnt null, 0", "s_nop 0").into());
    }
    steps.push(format!("exp pos0 {} done", pair(vertex, instance)));
    Source {
        args: format!("rings=s[0:1] gs_vertices0=v0 vertex_id={vertex} instance_id={instance}"),
        text: steps.join(" | "),
    }
}

/// For each corner of each primitive, its position and its parameters.
fn corners(geometry: &Geometry) -> Vec<Vec<[u32; 4]>> {
    let of_vertex = |&vertex: &u32| {
        let position = geometry.vertices[vertex as usize].position;
        [
            &[position.map(f32::to_bits)],
            geometry.parameters_of(vertex),
        ]
        .concat()
    };
    geometry
        .primitives
        .iter()
        .flatten()
        .map(of_vertex)
        .collect()
}

fn expected_corners() -> Vec<Vec<[u32; 4]>> {
    let of_primitive = |primitive: AssembledPrimitive| {
        let instance = primitive.instance;
        primitive.indices.map(|index| {
            let ids = [index, instance, index, instance];
            vec![ids, ids, [instance, index, instance, index]]
        })
    };
    triangles().into_iter().flat_map(of_primitive).collect()
}

#[test]
fn every_packing_gives_each_primitive_its_vertices() {
    let configs = Config::ALL
        .into_iter()
        .filter(|it| it.target != Target::Gfx942);
    for config in configs {
        let counts = [None, Some(1)].map(|seed| {
            let trial = Trial::of_ids(config).with(|it| it.options.interleave = seed);
            let geometry = trial.geometry().unwrap();
            assert_eq!(corners(&geometry), expected_corners(), "{config}");
            geometry.vertices.len()
        });
        assert!(counts[0] < 330 && counts[1] > 360, "{config}: {counts:?}");
    }
}

#[test]
fn without_passthrough_the_indices_come_in_halves() {
    let pack = "v_and_b32 v9, 0xffff, v0 | v_lshrrev_b32 v0, 16, v0 | v_lshl_or_b32 v0, v0, 10, v9 | \
                v_and_b32 v1, 0xffff, v1 | v_lshl_or_b32 v0, v1, 20, v0 | exp prim";
    let trial = Trial::of_ids(GFX1030).edited("exp prim", pack).with(|it| {
        it.vertex.0.args += " gs_vertices1=v1";
        it.vertex.1.launch = VertexLaunch::Ngg;
    });
    assert_eq!(corners(&trial.geometry().unwrap()), expected_corners());
}

#[test]
fn a_null_primitive_is_dropped() {
    let trial = Trial::of_ids(GFX1200).edited("exp prim", "v_or_b32 v0, 0x80000000, v0 | exp prim");
    assert!(trial.geometry().unwrap().primitives.is_empty());
}

#[test]
fn a_provoking_vertex_carries_the_id_of_its_primitive() {
    let trial = Trial::of_ids(GFX900)
        .edited("param1 v1", "param1 v2")
        .with(|it| {
            it.vertex.0.args += " primitive_id=v2";
            it.vertex.1.parameters[1] = Varying::PrimitiveId;
        });
    let ids = corners(&trial.geometry().unwrap()).into_iter().step_by(3);
    assert!(
        ids.map(|it| it[2][0])
            .eq(triangles().iter().map(|it| it.id))
    );
}

#[test]
fn a_vgpr_past_the_count_is_not_filled() {
    let trial = Trial::of_ids(GFX900).flipped("SPI_SHADER_PGM_RSRC1_VS", 1 << 24);
    assert_eq!(
        corners(&trial.geometry().unwrap())[1][0],
        [7, POISON, 7, POISON]
    );
}

#[test]
fn the_later_positions_hold_the_built_ins_and_the_distances() {
    let exports = "v_mov_b32 v2, 3.0 | v_mov_b32 v3, 0x50009 | exp pos1 v2, off, v3, off | \
                   exp pos2 v0, v2, off, off | exp pos0";
    let trial = Trial::of_ids(GFX900)
        .edited("exp pos0", exports)
        .with(|it| {
            it.vertex.1.built_ins = VertexBuiltIns::all();
            it.vertex.1.cull_mask = 0x30;
        });
    let vertex = trial.geometry().unwrap().vertices[0];
    assert_eq!(vertex.point_size, Some(3.0));
    assert_eq!([vertex.layer, vertex.viewport], [Some(9), Some(5)]);
    assert_eq!(vertex.distances[4..6], [0.0, 3.0]);
}

#[test]
fn a_vertex_buffer_is_indexed_up_to_its_last_element() {
    let fetch = "s_mov_b32 s1, 0xffff8000 | s_load_dwordx4 s[4:7], s[0:1], 16 | s_waitcnt lgkmcnt(0) | \
                 buffer_load_dword v1, v0, s[4:7], 0 idxen | s_waitcnt vmcnt(0) | exp pos0";
    let trial = Trial::of_ids(GFX900).edited("exp pos0", fetch).with(|it| {
        let bytes: Vec<u8> = (100..115u32).flat_map(u32::to_le_bytes).collect();
        let buffer = VertexBuffer {
            address: it.memory.upload(&bytes).unwrap(),
            bytes: 60,
            stride: 8,
        };
        it.vertex.0.args += " vertex_buffers=s0";
        it.bindings.vertex_buffers = vec![VertexBuffer::default(), buffer];
    });
    let corners = corners(&trial.geometry().unwrap());
    assert_eq!([0, 1, 2].map(|corner| corners[corner][0][1]), [100, 114, 0]);
}

#[test]
fn exports_that_break_a_rule_fault() {
    let store = "buffer_store_b128 v[10:13], v9, s[12:15], s5 idxen";
    let late_store = format!("v5, v8 done | {store}");
    let twice = format!("{MESSAGE} | {MESSAGE}");
    let unasked = format!("{MESSAGE} | exp prim");
    for (config, old, new, part) in [
        (GFX900, " done", "", "lacks `done`"),
        (GFX900, "param1", "param0", "exported twice"),
        (GFX900, "param1", "param2", "no such target"),
        (GFX900, "param1", "pos1", "no such target"),
        (
            GFX900,
            "v0, v1, v0, v1 done",
            "v0, v1, v0, v1 done | v_mov_b32 v1, 0",
            "v1 is written before",
        ),
        (
            GFX900,
            "exp pos0",
            "s_mov_b64 exec, 1 | exp pos0",
            "pos0 from the lanes 0x1,",
        ),
        (GFX1010, "s_barrier | ", "", "a barrier must come before"),
        (
            GFX1010,
            "s_or_b32 m0, s9, s10",
            "s_mov_b32 m0, s10",
            "without primitives",
        ),
        (GFX1030, MESSAGE, "s_nop 0", "before `GS_ALLOC_REQ`"),
        (GFX1030, MESSAGE, &twice, "allocated already"),
        (
            GFX1030,
            "s_cbranch_scc1",
            "s_cbranch_scc0",
            "`GS_ALLOC_REQ`",
        ),
        (
            GFX1030,
            MESSAGE,
            &format!("s_sub_u32 m0, m0, 1 | {MESSAGE}"),
            "exports pos0 from",
        ),
        (
            GFX1030,
            "off done",
            "off",
            "a primitive's export lacks `done`",
        ),
        (
            GFX1030,
            "exp prim",
            "v_mov_b32 v0, 200 | exp prim",
            "has the vertices [200, 0, 0]",
        ),
        (
            GFX1030,
            "s_waitcnt expcnt(0)",
            "s_nop 0",
            "exec is written before",
        ),
        (GFX1100, "exp prim", &unasked, "allocated already"),
        (
            GFX1100,
            "s_waitcnt_vscnt null, 0",
            "s_waitcnt_vscnt null, 1",
            "attribute ring",
        ),
        (GFX1100, "v5, v8 done", &late_store, "attribute ring"),
    ] {
        assert_faults(Trial::of_ids(config).edited(old, new).geometry(), part);
    }
}

#[test]
fn a_store_that_forgets_the_offset_in_the_ring_goes_astray() {
    let trial = Trial::of_ids(GFX1100).edited("s_lshl_b32 s5, s5, 9", "s_mov_b32 s5, 0");
    assert_ne!(corners(&trial.geometry().unwrap()), expected_corners());
}

#[test]
fn registers_that_contradict_each_other_are_refused() {
    for (config, register, bits, part) in [
        (
            GFX900,
            "SPI_SHADER_POS_FORMAT",
            4 << 4,
            "does not have the vectors",
        ),
        (GFX900, "PA_CL_VS_OUT_CNTL", 1 << 16, "does not enable"),
        (GFX900, "VGT_SHADER_STAGES_EN", 1 << 13, "the chip lacks"),
        (GFX1100, "VGT_SHADER_STAGES_EN", 1 << 5, "passes primitives"),
        (GFX1100, "SPI_SHADER_IDX_FORMAT", 1, "one dword"),
    ] {
        assert_faults(
            Trial::of_ids(config).flipped(register, bits).geometry(),
            part,
        );
    }
}
