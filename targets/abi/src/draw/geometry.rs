//! The registers of the geometry stage: NGG, with a geometry shader or without, and the legacy one.

use super::addresses::*;
use super::{GraphicsShader, Writes, has, when};
use crate::{ArgKind, FIRST_NGG_USER_SGPR, GeometryInterface, Primitive, Supplied};
use shc_isa::{Features, Generation};

/// The primitives of an NGG group without a geometry shader, and its most vertices.
const GROUP_SIZE: u32 = 128;
/// `VGT_SHADER_STAGES_EN`: the stage has a geometry shader.
const GEOMETRY_SHADER: u32 = 1 << 5;

/// The code, the resources and the arguments.
pub fn write_program(shader: &GraphicsShader, writes: &mut Writes) {
    writes.add(SPI_SHADER_PGM_LO_ES, 0, Supplied::CodeLow);
    writes.add(SPI_SHADER_PGM_HI_ES, 0, Supplied::CodeHigh);
    // `OC_LDS_EN` gives a wave the place of its patches.
    let reads_patches = when(shader.interface.tessellation().is_some(), 1 << 18);
    writes.set(SPI_SHADER_PGM_RSRC1_GS, shader.rsrc[0]);
    writes.set(SPI_SHADER_PGM_RSRC2_GS, shader.rsrc[1] | reads_patches);
    writes.add_rings(
        [SPI_SHADER_USER_DATA_ADDR_LO_GS, SPI_SHADER_PGM_LO_GS],
        [SPI_SHADER_USER_DATA_ADDR_HI_GS, SPI_SHADER_PGM_HI_GS],
        shader.args,
    );
    writes.add_user_data(SPI_SHADER_USER_DATA_GS, shader.args, FIRST_NGG_USER_SGPR);
    // The indices of a primitive's vertices arrive multiplied by this.
    writes.set(VGT_ESGS_RING_ITEMSIZE, 1);
}

/// The bits of `VGT_SHADER_STAGES_EN` that say which shaders the stage has.
pub fn enabled_shaders(shader: &GraphicsShader) -> u32 {
    const EVALUATION_SHADER_FIRST: u32 = 1 << 3;
    const VERTEX_SHADER_FIRST: u32 = 2 << 3;
    let first = match shader.interface.tessellation() {
        _ if shader.config.info().generation == Generation::Gfx12 => 0,
        Some(_) => EVALUATION_SHADER_FIRST,
        None => VERTEX_SHADER_FIRST,
    };
    first | when(shader.interface.geometry().is_some(), GEOMETRY_SHADER)
}

fn write_output_primitive(primitive: Primitive, writes: &mut Writes) {
    writes.set(VGT_GS_OUT_PRIM_TYPE, primitive.vertices() - 1);
}

/// What a geometry shader declares.
fn write_modes(geometry: &GeometryInterface, own_bits: u32, writes: &mut Writes) {
    let invocations = u32::from(geometry.modes.invocations);
    writes.set(VGT_GS_INSTANCE_CNT, invocations << 2 | own_bits);
    writes.set(VGT_GS_MAX_VERT_OUT, geometry.modes.max_vertices.into());
    write_output_primitive(geometry.modes.output, writes);
}

/// The limit of vertices for a chip that tests it only after it has added a whole primitive.
fn before_last_primitive(vertices: u32, corners: u32) -> u32 {
    (vertices + 1).saturating_sub(corners)
}

pub fn write_legacy(shader: &GraphicsShader, geometry: &GeometryInterface, writes: &mut Writes) {
    const INSTANCED: u32 = 1;
    write_program(shader, writes);
    write_modes(geometry, INSTANCED, writes);
    writes.set(VGT_SHADER_STAGES_EN, enabled_shaders(shader));
    writes.set(VGT_PRIMITIVEID_EN, 0);

    // The chip keeps a bit for each vertex that says whether a strip ends there.
    const HAS_GEOMETRY_SHADER: u32 = 3;
    const GATHERS_STORES: u32 = 1 << 20;
    const INPUTS_IN_LDS: u32 = 1 << 21;
    let emitted = u32::from(geometry.modes.max_vertices);
    let cut_mode = (1024 / emitted.next_power_of_two().clamp(128, 1024)).ilog2();
    writes.set(
        VGT_GS_MODE,
        HAS_GEOMETRY_SHADER | cut_mode << 4 | GATHERS_STORES | INPUTS_IN_LDS,
    );

    let primitives = u32::from(geometry.group_primitives);
    let threads = primitives * u32::from(geometry.modes.invocations);
    let vertices = geometry.group_vertices.into();
    let vertices = before_last_primitive(vertices, geometry.modes.input as u32);
    writes.set(
        VGT_GS_ONCHIP_CNTL,
        vertices | primitives << 11 | threads << 22,
    );
    writes.set(VGT_GS_MAX_PRIMS_PER_SUBGROUP, threads * emitted);

    // The first of the four streams has all of a lane's place in the ring.
    let vertex_dwords = u32::from(geometry.vertex_dwords);
    writes.set(VGT_GS_VERT_ITEMSIZE, vertex_dwords);
    writes.set(VGT_GSVS_RING_ITEMSIZE, vertex_dwords * emitted);
    for stream in 1..4 {
        let nothing = Supplied::Nothing;
        writes.add_numbered(VGT_GS_VERT_ITEMSIZE, stream, 0, nothing);
        writes.add_numbered(
            VGT_GSVS_RING_OFFSET,
            stream,
            vertex_dwords * emitted,
            nothing,
        );
    }
}

/// The size of an NGG group.
struct Group {
    vertices: u32,
    primitives: u32,
    /// The vertices of each of those.
    corners: u32,
    /// The lanes that each primitive has in the second half.
    invocations: u32,
    /// The lanes that each of those has for exports.
    amplification: u32,
    exported_vertices: u32,
}

/// How vertices and primitives are gathered into NGG groups. Each primitive is exported as one dword.
pub fn write_groups(shader: &GraphicsShader, writes: &mut Writes) {
    const ONE_INVOCATION: u32 = 1 << 2;
    const INSTANCED: u32 = 1;
    const GROUP_FOR_EACH_INVOCATION: u32 = 1 << 31;
    let tessellated = shader
        .interface
        .tessellation()
        .map(|modes| modes.primitive());
    let group = match shader.interface.geometry() {
        None => {
            writes.set(VGT_GS_INSTANCE_CNT, ONE_INVOCATION);
            if let Some(primitive) = tessellated {
                write_output_primitive(primitive, writes);
            }
            Group {
                vertices: GROUP_SIZE,
                primitives: GROUP_SIZE,
                corners: tessellated.map_or(3, Primitive::vertices),
                invocations: 1,
                amplification: 1,
                exported_vertices: GROUP_SIZE,
            }
        }
        Some(geometry) => {
            let invocations = u32::from(geometry.modes.invocations);
            let is_split = geometry.has_group_for_each_invocation();
            let bits = when(invocations > 1, INSTANCED) | when(is_split, GROUP_FOR_EACH_INVOCATION);
            write_modes(geometry, bits, writes);
            let primitives = u32::from(geometry.group_primitives);
            let emitted = u32::from(geometry.modes.max_vertices);
            Group {
                vertices: geometry.group_vertices.into(),
                primitives,
                corners: geometry.modes.input as u32,
                invocations,
                amplification: emitted,
                exported_vertices: emitted
                    * if is_split {
                        1
                    } else {
                        primitives * invocations
                    },
            }
        }
    };
    writes.set(SPI_SHADER_IDX_FORMAT, 1);
    writes.set(GE_NGG_SUBGRP_CNTL, group.amplification);
    writes.set(GE_MAX_OUTPUT_PER_SUBGROUP, group.exported_vertices);
    write_limits(shader, &group, writes);
}

fn write_limits(shader: &GraphicsShader, group: &Group, writes: &mut Writes) {
    let is_first_ngg = shader.config.info().has(Features::FIRST_NGG);
    let is_tessellated = shader.interface.tessellation().is_some();
    let vertices = match is_first_ngg {
        true => before_last_primitive(group.vertices, group.corners),
        false => group.vertices,
    };
    let threads = group.primitives * group.invocations;
    writes.set(
        VGT_GS_ONCHIP_CNTL,
        vertices | group.primitives << 11 | threads << 22,
    );

    // Without tessellation, gfx1010 can hang unless the front end's limit is lower by another 5.
    let lowered_by = when(is_first_ngg && !is_tessellated && vertices != 256, 5);
    // The ids of patches are right only if no group has patches of two instances.
    let reads_ids =
        has(shader.args, ArgKind::TessPatchId) || has(shader.args, ArgKind::GsPrimitiveId);
    let ends_with_instance = |bit: u32| when(is_tessellated && reads_ids, 1 << bit);
    const NO_ADJUSTMENT_FOR_STRIPS: u32 = 1 << 31;
    let own = match writes.generation {
        Generation::Gfx9 | Generation::Gfx10 => ends_with_instance(18),
        Generation::Gfx11 => ends_with_instance(20) | 252 << 21,
        Generation::Gfx12 => ends_with_instance(20) | 256 << 21 | NO_ADJUSTMENT_FOR_STRIPS,
    };
    writes.set(
        GE_CNTL,
        group.primitives | vertices.saturating_sub(lowered_by) << 9 | own,
    );
}
