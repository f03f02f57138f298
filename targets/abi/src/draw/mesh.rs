//! The registers of a mesh shader: an NGG group with a *fast launch*, which has no input primitives.

use super::addresses::*;
use super::{GraphicsShader, Writes, geometry, when};
use crate::MeshInterface;
use shc_isa::Generation;

pub fn write(shader: &GraphicsShader, mesh: MeshInterface, writes: &mut Writes) {
    geometry::write_program(shader, writes);

    const GEOMETRY_IN_NGG: u32 = 1 << 5 | 1 << 13 | 2 << 15;
    const WAVE32: u32 = 1 << 22;
    /// Each group gets a number, which is its place in the scratch ring.
    const NUMBERS_GROUPS: u32 = 1 << 24;
    let launch = match writes.generation {
        Generation::Gfx9 | Generation::Gfx10 => GEOMETRY_IN_NGG | 1 << 19,
        Generation::Gfx11 => GEOMETRY_IN_NGG | 2 << 19,
        Generation::Gfx12 => 1 << 19,
    };
    writes.set(
        VGT_SHADER_STAGES_EN,
        launch
            | when(shader.config.wave_size == 32, WAVE32)
            | when(mesh.uses_scratch_ring, NUMBERS_GROUPS),
    );
    writes.set(VGT_PRIMITIVEID_EN, 0);
    writes.set(VGT_GS_MODE, 0);

    const PRIMITIVE_PAYLOAD: u32 = 1 << 3;
    writes.set(VGT_GS_OUT_PRIM_TYPE, mesh.modes.output.vertices() - 1);
    writes.set(SPI_SHADER_IDX_FORMAT, 1 + u32::from(mesh.has_destinations));
    writes.set(
        VGT_DRAW_PAYLOAD_CNTL,
        when(mesh.has_destinations, PRIMITIVE_PAYLOAD),
    );
    write_groups(mesh, writes);
}

/// To the front end a group is one point, which a geometry shader amplifies.
fn write_groups(mesh: MeshInterface, writes: &mut Writes) {
    const POINT_LIST: u32 = 1;
    const ONE_INVOCATION: u32 = 1 << 2;
    const NO_ADJUSTMENT_FOR_STRIPS: u32 = 1 << 31;
    let vertices = u32::from(mesh.modes.max_vertices);
    let primitives = u32::from(mesh.modes.max_primitives);
    let lanes = u32::from(mesh.lanes);
    writes.set(VGT_PRIMITIVE_TYPE, POINT_LIST);
    writes.set(VGT_GS_INSTANCE_CNT, ONE_INVOCATION);
    writes.set(VGT_GS_ONCHIP_CNTL, 1 | 1 << 11 | 1 << 22);
    writes.set(GE_NGG_SUBGRP_CNTL, primitives);
    writes.set(GE_MAX_OUTPUT_PER_SUBGROUP, vertices);
    let (most_emitted, front_end) = match writes.generation {
        // gfx1030 starts as many lanes as that shader could emit vertices.
        Generation::Gfx9 | Generation::Gfx10 => (lanes, 0),
        Generation::Gfx11 => (vertices, 252 << 21),
        Generation::Gfx12 => (vertices, 256 << 21 | NO_ADJUSTMENT_FOR_STRIPS),
    };
    writes.set(VGT_GS_MAX_VERT_OUT, most_emitted);
    writes.set(GE_CNTL, 1 | 1 << 9 | front_end);

    let [x, y, z] = mesh.workgroup_size.map(u32::from);
    writes.set(
        SPI_SHADER_GS_MESHLET_DIM,
        u32::from_le_bytes([x, y, z, lanes].map(|count| (count - 1) as u8)),
    );
    writes.set(SPI_SHADER_GS_MESHLET_EXP_ALLOC, vertices | primitives << 9);
}
