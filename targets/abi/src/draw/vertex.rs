//! The registers of a vertex shader, in the legacy stage or as NGG.

use super::addresses::*;
use super::{GraphicsShader, Writes, has, when};
use crate::{ArgKind, FIRST_NGG_USER_SGPR, Supplied, Varying};
use crate::{VertexBuiltIns, VertexInterface, VertexLaunch};
use shc_isa::{Features, Generation};

/// The primitives of an NGG group, and its most vertices.
const GROUP_SIZE: u32 = 128;
/// `VGT_SHADER_STAGES_EN`: a wave may hold vertices of two groups of primitives.
const TWO_PRIMITIVE_GROUPS: u32 = 2 << 15;

pub fn write(shader: &GraphicsShader, vertex: &VertexInterface, writes: &mut Writes) {
    match vertex.launch {
        VertexLaunch::Legacy => write_legacy_stage(shader, vertex, writes),
        VertexLaunch::Ngg | VertexLaunch::NggPassthrough => {
            write_ngg_stage(shader, vertex, writes);
            write_ngg_groups(shader, writes);
        }
    }
    const FOUR_COMPONENTS: u32 = 4;
    let formats = (0..vertex.positions()).map(|target| FOUR_COMPONENTS << (4 * target));
    writes.set(SPI_SHADER_POS_FORMAT, formats.sum());
    writes.set(PA_CL_VS_OUT_CNTL, output_control(shader, vertex));

    const NO_PARAMETERS: u32 = 1 << 7;
    let (of_vertices, of_primitives) = vertex.split_parameters();
    let has_none = vertex.parameters.is_empty() && writes.generation >= Generation::Gfx10;
    writes.set(
        SPI_VS_OUT_CONFIG,
        (of_vertices.len() as u32).saturating_sub(1) << 1
            | when(has_none, NO_PARAMETERS)
            | (of_primitives.len() as u32) << 8,
    );
}

fn write_legacy_stage(shader: &GraphicsShader, vertex: &VertexInterface, writes: &mut Writes) {
    const WAVE32: u32 = 1 << 23;
    writes.add(SPI_SHADER_PGM_LO_VS, 0, Supplied::CodeLow);
    writes.add(SPI_SHADER_PGM_HI_VS, 0, Supplied::CodeHigh);
    writes.set(SPI_SHADER_PGM_RSRC1_VS, shader.rsrc[0]);
    writes.set(SPI_SHADER_PGM_RSRC2_VS, shader.rsrc[1]);
    writes.add_user_data(SPI_SHADER_USER_DATA_VS, shader.args, 0);
    let wave32 = when(shader.config.wave_size == 32, WAVE32);
    writes.set(VGT_SHADER_STAGES_EN, TWO_PRIMITIVE_GROUPS | wave32);
    // Geometry mode 1 has no geometry shader, but numbers the primitives.
    let numbers_primitives = u32::from(vertex.parameters.contains(&Varying::PrimitiveId));
    writes.set(VGT_GS_MODE, numbers_primitives);
    writes.set(VGT_PRIMITIVEID_EN, numbers_primitives);
}

fn write_ngg_stage(shader: &GraphicsShader, vertex: &VertexInterface, writes: &mut Writes) {
    writes.add(SPI_SHADER_PGM_LO_ES, 0, Supplied::CodeLow);
    writes.add(SPI_SHADER_PGM_HI_ES, 0, Supplied::CodeHigh);
    writes.set(SPI_SHADER_PGM_RSRC1_GS, shader.rsrc[0]);
    writes.set(SPI_SHADER_PGM_RSRC2_GS, shader.rsrc[1]);
    if has(shader.args, ArgKind::Rings) {
        let halves = [
            [SPI_SHADER_USER_DATA_ADDR_LO_GS, SPI_SHADER_PGM_LO_GS],
            [SPI_SHADER_USER_DATA_ADDR_HI_GS, SPI_SHADER_PGM_HI_GS],
        ];
        for (dword, registers) in (0..).zip(halves) {
            let kind = ArgKind::Rings;
            for register in registers {
                writes.add(register, 0, Supplied::Argument { kind, dword });
            }
        }
    }
    writes.add_user_data(SPI_SHADER_USER_DATA_GS, shader.args, FIRST_NGG_USER_SGPR);

    const VERTEX_SHADER_FIRST: u32 = 2 << 3;
    const NGG: u32 = 1 << 13;
    const WAVE32: u32 = 1 << 22;
    const PASSTHROUGH: u32 = 1 << 25;
    const NO_MESSAGE: u32 = 1 << 26;
    let (stages, passthrough) = match writes.generation {
        Generation::Gfx9 | Generation::Gfx10 => (
            VERTEX_SHADER_FIRST | NGG | TWO_PRIMITIVE_GROUPS,
            PASSTHROUGH,
        ),
        Generation::Gfx11 => (
            VERTEX_SHADER_FIRST | NGG | TWO_PRIMITIVE_GROUPS,
            PASSTHROUGH | NO_MESSAGE,
        ),
        // It has no other stage, and no other form of primitive.
        Generation::Gfx12 => (0, NO_MESSAGE),
    };
    writes.set(
        VGT_SHADER_STAGES_EN,
        stages
            | when(vertex.launch == VertexLaunch::NggPassthrough, passthrough)
            | when(shader.config.wave_size == 32, WAVE32),
    );

    // The id travels with the provoking vertex, which two primitives then must not share.
    const NUMBER_PRIMITIVES: u32 = 1;
    const NO_SHARED_PROVOKING_VERTEX: u32 = 1 << 2;
    let numbering =
        when(writes.generation < Generation::Gfx12, NUMBER_PRIMITIVES) | NO_SHARED_PROVOKING_VERTEX;
    let (of_vertices, _) = vertex.split_parameters();
    writes.set(
        VGT_PRIMITIVEID_EN,
        when(of_vertices.contains(&Varying::PrimitiveId), numbering),
    );
    writes.set(VGT_GS_MODE, 0);
}

/// How vertices and primitives are gathered into groups. Each primitive gives one, of one dword.
fn write_ngg_groups(shader: &GraphicsShader, writes: &mut Writes) {
    const ONE_INSTANCE: u32 = 1 << 2;
    writes.set(SPI_SHADER_IDX_FORMAT, 1);
    writes.set(GE_NGG_SUBGRP_CNTL, 1);
    writes.set(VGT_GS_INSTANCE_CNT, ONE_INSTANCE);
    writes.set(VGT_ESGS_RING_ITEMSIZE, 1);
    writes.set(GE_MAX_OUTPUT_PER_SUBGROUP, GROUP_SIZE);

    // gfx1010 tests the limit only after it has added a whole primitive, and can hang unless the
    // front end's limit is lower by another 5.
    let (vertices, front_end_vertices) = if shader.config.info().has(Features::FIRST_NGG) {
        (GROUP_SIZE - 2, GROUP_SIZE - 7)
    } else {
        (GROUP_SIZE, GROUP_SIZE)
    };
    writes.set(
        VGT_GS_ONCHIP_CNTL,
        vertices | GROUP_SIZE << 11 | GROUP_SIZE << 22,
    );
    const NO_ADJUSTMENT_FOR_STRIPS: u32 = 1 << 31;
    let primitive_group = match writes.generation {
        Generation::Gfx9 | Generation::Gfx10 => 0,
        Generation::Gfx11 => 252 << 21,
        Generation::Gfx12 => 256 << 21 | NO_ADJUSTMENT_FOR_STRIPS,
    };
    writes.set(
        GE_CNTL,
        GROUP_SIZE | front_end_vertices << 9 | primitive_group,
    );
}

/// `PA_CL_VS_OUT_CNTL`: what the vectors after the position hold.
fn output_control(shader: &GraphicsShader, vertex: &VertexInterface) -> u32 {
    const BUILT_IN_VECTOR: u32 = 1 << 21;
    const SIDE_BUS: u32 = 1 << 24;
    let built_in = |flag, bit: u32| when(vertex.built_ins.contains(flag), 1 << bit);
    let has_built_ins = !vertex.built_ins.is_empty();
    let distances_need_side_bus = shader.config.info().has_rdna2_rasteriser();
    let needs_side_bus = has_built_ins || (distances_need_side_bus && vertex.positions() > 1);
    let [low, high] = vertex.distance_vectors().map(u32::from);
    // A primitive that a clip distance removes whole is culled by it too, which is cheaper.
    u32::from(vertex.clip_mask)
        | u32::from(vertex.clip_mask | vertex.cull_mask) << 8
        | built_in(VertexBuiltIns::POINT_SIZE, 16)
        | built_in(VertexBuiltIns::LAYER, 18)
        | built_in(VertexBuiltIns::VIEWPORT, 19)
        | when(has_built_ins, BUILT_IN_VECTOR)
        | low << 22
        | high << 23
        | when(needs_side_bus, SIDE_BUS)
}
