//! What the registers say of the geometry stage, whether it is NGG or the legacy one. Either is a
//! merged stage, whose first half has a lane for each vertex and whose second has one for each
//! primitive.

use shc_abi::{NGG_GROUP_LANES, ShaderStage};
use shc_isa::{Generation, Target};
use shc_sim::{Fault, POISON};

use super::group::{Limits, MOST_CORNERS};
use crate::rsrc::{field, is_set};
use crate::waves::enabled::Enabled;
use crate::waves::program::{Bank, LDS_UNIT, Program};
use crate::waves::registers::{self as reg, Written, require};

pub struct Merged {
    pub limits: Limits,
    pub indices: Indices,
    /// The last of a primitive's VGPRs that is filled.
    pub last_primitive_vgpr: u32,
    /// The same for a vertex, counted from its first.
    pub last_vertex_vgpr: u32,
    pub first_sgprs: [u32; 2],
    /// Absent where each primitive stays as it is.
    pub geometry: Option<GeometryShader>,
}

/// The form in which a lane is told the vertices of its primitive.
#[derive(Clone, Copy)]
pub enum Indices {
    /// That of the primitive's export.
    Packed,
    /// 16 bits each, multiplied by this.
    Halves { scale: u32 },
}

/// What the chip knows of a geometry shader.
#[derive(Clone, Copy)]
pub struct GeometryShader {
    /// For each primitive.
    pub invocations: u32,
    /// That one invocation emits.
    pub most_vertices: usize,
    /// Those of each primitive that it emits.
    pub corners: usize,
}

/// The geometry stage has the code of its first half, and the resources of its second.
pub fn bank_of(stage: ShaderStage) -> Bank {
    Bank {
        stage,
        code: [reg::SPI_SHADER_PGM_LO_ES, reg::SPI_SHADER_PGM_HI_ES],
        rsrc: [reg::SPI_SHADER_PGM_RSRC1_GS, reg::SPI_SHADER_PGM_RSRC2_GS],
        user_data: reg::SPI_SHADER_USER_DATA_GS_0,
        fp16_overflow: 31,
    }
}

impl Merged {
    pub fn decode(written: Written, enabled: &Enabled) -> Result<(Program, Self), Fault> {
        let generation = written.generation();
        // It has the code of its first half and the resources of its second.
        let bank = bank_of(match enabled.has_geometry {
            true => ShaderStage::Geometry,
            false => enabled.vertex_shader(),
        });
        let mut program = Program::decode(written, &bank, is_set(enabled.bits, 22))?;
        let [rsrc1, rsrc2] = program.rsrc;
        require(
            is_set(rsrc2, 18) || !enabled.has_tessellation,
            "a stage that evaluates patches needs `OC_LDS_EN`",
        )?;
        let geometry = enabled
            .has_geometry
            .then(|| GeometryShader::decode(written));
        let geometry = geometry.transpose()?;
        let limits = limits_of(written, enabled, geometry)?;

        let kernel = &mut program.kernel;
        let threads = limits.primitives * limits.invocations;
        let lanes = match geometry {
            Some(shader) if enabled.is_ngg => threads * shader.most_vertices.max(1),
            _ => threads,
        };
        let lanes = lanes.max(limits.most_vertices(1)) as u32;
        kernel.at_most(
            lanes,
            NGG_GROUP_LANES,
            "lanes in a group of the geometry stage",
        )?;
        let corners = if geometry.is_some() { MOST_CORNERS } else { 3 };
        let lanes = (limits.most_vertices(corners) as u32).clamp(lanes, NGG_GROUP_LANES);
        kernel.workgroup_size[0] = lanes.next_multiple_of(kernel.config.wave_size);
        kernel.shared_bytes = field(rsrc2, 26, 19) * LDS_UNIT;
        kernel.wgp_mode = generation > Generation::Gfx9 && is_set(rsrc1, 27);

        let indices = match generation {
            Generation::Gfx12 => Indices::Packed,
            _ if enabled.is_passthrough() => Indices::Packed,
            Generation::Gfx9 | Generation::Gfx10 => Indices::Halves {
                scale: field(written.get(reg::VGT_ESGS_RING_ITEMSIZE)?, 14, 0),
            },
            Generation::Gfx11 => Indices::Halves { scale: 1 },
        };
        let first_sgpr = |index| written.find(reg::SPI_SHADER_PGM_LO_GS, index);
        let merged = Self {
            limits,
            indices,
            last_primitive_vgpr: field(rsrc1, 30, 29),
            last_vertex_vgpr: field(rsrc2, 17, 16),
            first_sgprs: [0, 1].map(|index| first_sgpr(index).unwrap_or(POISON)),
            geometry,
        };
        Ok((program, merged))
    }
}

fn limits_of(
    written: Written,
    enabled: &Enabled,
    geometry: Option<GeometryShader>,
) -> Result<Limits, Fault> {
    const ONE_INVOCATION_IN_A_GROUP: u32 = 31;
    let invocations = match geometry {
        Some(_)
            if enabled.is_ngg
                && is_set(
                    written.get(reg::VGT_GS_INSTANCE_CNT)?,
                    ONE_INVOCATION_IN_A_GROUP,
                ) =>
        {
            None
        }
        Some(shader) => Some(shader.invocations),
        None => Some(1),
    };
    let [vertices, primitives] = if written.generation() <= Generation::Gfx10 {
        let limits = written.get(reg::VGT_GS_ONCHIP_CNTL)?;
        let primitives = field(limits, 21, 11);
        require(
            geometry.is_none() || field(limits, 31, 22) >= primitives * invocations.unwrap_or(1),
            "`VGT_GS_ONCHIP_CNTL` has no room for all invocations of a group's primitives",
        )?;
        [field(limits, 10, 0), primitives]
    } else {
        let limits = written.get(reg::GE_CNTL)?;
        [field(limits, 17, 9), field(limits, 8, 0)]
    };
    let limits = Limits {
        vertices: vertices as usize,
        overshoots: !enabled.is_ngg || written.target == Target::Gfx1010,
        primitives: invocations.map_or(1, |_| primitives as usize),
        invocations: invocations.unwrap_or(1) as usize,
        separates_provoking_vertices: enabled.is_vertex_shader_alone()
            && is_set(written.get(reg::VGT_PRIMITIVEID_EN)?, 2),
    };
    require(
        vertices > 0 && primitives > 0 && (geometry.is_some() || limits.most_vertices(3) >= 3),
        "a group of the geometry stage has no room for a triangle",
    )?;
    Ok(limits)
}

impl GeometryShader {
    fn decode(written: Written) -> Result<Self, Fault> {
        let instances = written.get(reg::VGT_GS_INSTANCE_CNT)?;
        let invocations = if is_set(instances, 0) {
            field(instances, 8, 2)
        } else {
            1
        };
        Ok(Self {
            invocations: invocations.max(1),
            most_vertices: field(written.get(reg::VGT_GS_MAX_VERT_OUT)?, 10, 0) as usize,
            corners: output_corners(written)?,
        })
    }
}

/// The vertices of each primitive that leaves the geometry stage.
pub fn output_corners(written: Written) -> Result<usize, Fault> {
    let kind = field(written.get(reg::VGT_GS_OUT_PRIM_TYPE)?, 5, 0);
    require(
        kind <= 2,
        "`VGT_GS_OUT_PRIM_TYPE` has neither points, lines nor triangles",
    )?;
    Ok(kind as usize + 1)
}
