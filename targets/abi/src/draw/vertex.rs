//! The registers of the shader that exports vertices, in the legacy stage or as NGG.

use super::addresses::*;
use super::{GraphicsShader, Writes, geometry, has, mesh, when};
use crate::{ArgKind, Producer, Supplied, Varying};
use crate::{VertexBuiltIns, VertexInterface, VertexLaunch};
use shc_isa::Generation;

/// `VGT_SHADER_STAGES_EN`: a wave may hold vertices of two groups of primitives.
const TWO_PRIMITIVE_GROUPS: u32 = 2 << 15;

pub fn write(shader: &GraphicsShader, vertex: &VertexInterface, writes: &mut Writes) {
    match vertex.launch {
        _ if let Producer::Mesh(it) = vertex.producer => mesh::write(shader, it, writes),
        VertexLaunch::Legacy => write_legacy_stage(shader, vertex, writes),
        VertexLaunch::Ngg | VertexLaunch::NggPassthrough => write_ngg_stage(shader, vertex, writes),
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
    const FROM_TESSELLATOR: u32 = 1 << 6;
    const FROM_GEOMETRY_RING: u32 = 2 << 6;
    const WAVE32: u32 = 1 << 23;
    writes.add(SPI_SHADER_PGM_LO_VS, 0, Supplied::CodeLow);
    writes.add(SPI_SHADER_PGM_HI_VS, 0, Supplied::CodeHigh);
    writes.set(SPI_SHADER_PGM_RSRC1_VS, shader.rsrc[0]);
    // `OC_LDS_EN` gives a wave the place of its patches.
    let reads_patches = when(shader.interface.tessellation().is_some(), 1 << 7);
    writes.set(SPI_SHADER_PGM_RSRC2_VS, shader.rsrc[1] | reads_patches);
    writes.add_user_data(SPI_SHADER_USER_DATA_VS, shader.args, 0);
    let source = match vertex.producer {
        Producer::Evaluation(_) => FROM_TESSELLATOR,
        Producer::Copy => FROM_GEOMETRY_RING,
        _ => 0,
    };
    let wave32 = when(shader.config.wave_size == 32, WAVE32);
    writes.set(VGT_SHADER_STAGES_EN, TWO_PRIMITIVE_GROUPS | source | wave32);
    if vertex.producer != Producer::Copy {
        // Geometry mode 1 has no geometry shader, but numbers the primitives.
        let numbers_primitives =
            u32::from(passes_assembled_id(vertex) || has(shader.args, ArgKind::TessPatchId));
        writes.set(VGT_GS_MODE, numbers_primitives);
        writes.set(VGT_PRIMITIVEID_EN, numbers_primitives);
    }
}

/// Whether a vertex carries the id that the input assembler has given its primitive.
fn passes_assembled_id(vertex: &VertexInterface) -> bool {
    let (of_vertices, _) = vertex.split_parameters();
    vertex.producer == Producer::Vertex && of_vertices.contains(&Varying::PrimitiveId)
}

fn write_ngg_stage(shader: &GraphicsShader, vertex: &VertexInterface, writes: &mut Writes) {
    geometry::write_program(shader, writes);
    geometry::write_groups(shader, writes);

    const NGG: u32 = 1 << 13;
    const WAVE32: u32 = 1 << 22;
    const PASSTHROUGH: u32 = 1 << 25;
    const NO_MESSAGE: u32 = 1 << 26;
    let (stages, passthrough) = match writes.generation {
        Generation::Gfx9 | Generation::Gfx10 => (NGG | TWO_PRIMITIVE_GROUPS, PASSTHROUGH),
        Generation::Gfx11 => (NGG | TWO_PRIMITIVE_GROUPS, PASSTHROUGH | NO_MESSAGE),
        // It has no other stage, and no other form of primitive.
        Generation::Gfx12 => (0, NO_MESSAGE),
    };
    writes.set(
        VGT_SHADER_STAGES_EN,
        stages
            | geometry::enabled_shaders(shader)
            | when(vertex.launch == VertexLaunch::NggPassthrough, passthrough)
            | when(shader.config.wave_size == 32, WAVE32),
    );

    // The id travels with the provoking vertex, which two primitives then must not share.
    const NUMBER_PRIMITIVES: u32 = 1;
    const NO_SHARED_PROVOKING_VERTEX: u32 = 1 << 2;
    let numbering =
        when(writes.generation < Generation::Gfx12, NUMBER_PRIMITIVES) | NO_SHARED_PROVOKING_VERTEX;
    writes.set(
        VGT_PRIMITIVEID_EN,
        match vertex.producer {
            Producer::Evaluation(_) if vertex.parameters.contains(&Varying::PrimitiveId) => {
                numbering & NUMBER_PRIMITIVES
            }
            _ => when(passes_assembled_id(vertex), numbering),
        },
    );
    writes.set(VGT_GS_MODE, 0);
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
