//! What the registers say of the stage that runs a mesh shader.

use shc_abi::{NGG_GROUP_LANES, ShaderStage};
use shc_isa::Generation;
use shc_sim::{Fault, POISON};

use crate::rsrc::{field, is_set};
use crate::waves::program::{LDS_UNIT, Program};
use crate::waves::registers::{self as reg, Written, require};
use crate::waves::vertex::{AttributeRing, Outputs, bank_of};

/// A group addresses no more LDS than this.
const MOST_LDS_BYTES: u32 = 32 << 10;

pub struct MeshStage {
    pub program: Program,
    pub launch: FastLaunch,
    /// The most that a group may allocate.
    pub most_vertices: usize,
    pub most_primitives: usize,
    /// The vertices of a primitive.
    pub corners: usize,
    /// Whether a primitive's export has a second dword, with its layer and its viewport.
    pub has_destinations: bool,
    /// Whether each group gets a number that no other group in flight has.
    pub numbers_groups: bool,
    pub first_sgprs: [u32; 2],
    pub outputs: Outputs,
}

/// How a group is started without any input primitive.
#[derive(Clone, Copy)]
pub enum FastLaunch {
    /// gfx1030 draws a point for each group, and gives it a lane for each vertex and primitive that
    /// it may export.
    FromPoints,
    /// Later chips start a grid, whose waves each export as many rows as are needed.
    Grid {
        workgroup_size: [u32; 3],
        ring: AttributeRing,
    },
}

impl MeshStage {
    pub fn decode(written: Written) -> Result<Self, Fault> {
        let stages = written.get(reg::VGT_SHADER_STAGES_EN)?;
        check_stages(written, stages)?;
        let bank = bank_of(ShaderStage::Mesh);
        let mut program = Program::decode(written, &bank, is_set(stages, 22))?;

        let mut most_vertices = field(written.get(reg::GE_MAX_OUTPUT_PER_SUBGROUP)?, 9, 0);
        let mut most_primitives = field(written.get(reg::GE_NGG_SUBGRP_CNTL)?, 8, 0);
        let (launch, lanes) = if written.generation() == Generation::Gfx10 {
            check_one_point_each(written)?;
            let lanes = field(written.get(reg::VGT_GS_MAX_VERT_OUT)?, 10, 0);
            require(
                most_vertices.max(most_primitives) <= lanes,
                "`VGT_GS_MAX_VERT_OUT` gives a mesh group fewer lanes than it has to export",
            )?;
            (FastLaunch::FromPoints, lanes)
        } else {
            let room = written.get(reg::SPI_SHADER_GS_MESHLET_EXP_ALLOC)?;
            most_vertices = most_vertices.min(field(room, 8, 0));
            most_primitives = most_primitives.min(field(room, 17, 9));
            let sizes = written.get(reg::SPI_SHADER_GS_MESHLET_DIM)?;
            let [x, y, z, lanes] = sizes.to_le_bytes().map(|last| u32::from(last) + 1);
            require(
                x * y * z <= lanes,
                "`SPI_SHADER_GS_MESHLET_DIM` has fewer lanes than invocations",
            )?;
            let launch = FastLaunch::Grid {
                workgroup_size: [x, y, z],
                ring: AttributeRing::decode(written)?,
            };
            (launch, lanes)
        };

        let [rsrc1, rsrc2] = program.rsrc;
        let kernel = &mut program.kernel;
        let most = lanes.max(most_vertices).max(most_primitives);
        kernel.at_most(most, NGG_GROUP_LANES, "lanes or exports in a mesh group")?;
        kernel.workgroup_size[0] = lanes.next_multiple_of(kernel.config.wave_size);
        kernel.shared_bytes = field(rsrc2, 26, 19) * LDS_UNIT;
        kernel.at_most(
            kernel.shared_bytes,
            MOST_LDS_BYTES,
            "bytes of LDS in a mesh group",
        )?;
        kernel.wgp_mode = is_set(rsrc1, 27);
        kernel.validate()?;

        let corners = field(written.get(reg::VGT_GS_OUT_PRIM_TYPE)?, 5, 0) + 1;
        require(
            corners <= 3,
            "`VGT_GS_OUT_PRIM_TYPE` must ask for points, lines or triangles",
        )?;
        let first_sgpr = |index| written.find(reg::SPI_SHADER_PGM_LO_GS, index);
        Ok(Self {
            program,
            launch,
            most_vertices: most_vertices as usize,
            most_primitives: most_primitives as usize,
            corners: corners as usize,
            has_destinations: has_second_dword(written)?,
            numbers_groups: is_set(stages, 24),
            first_sgprs: [0, 1].map(|index| first_sgpr(index).unwrap_or(POISON)),
            outputs: Outputs::decode(written)?,
        })
    }

    pub fn generation(&self) -> Generation {
        self.program.kernel.config.target.generation()
    }

    pub fn ring(&self) -> Option<AttributeRing> {
        match self.launch {
            FastLaunch::FromPoints => None,
            FastLaunch::Grid { ring, .. } => Some(ring),
        }
    }

    /// The rows of exports that a group can have. Each has a place for every lane of a wave.
    pub fn rows(&self) -> usize {
        let most = self.most_vertices.max(self.most_primitives);
        most.div_ceil(self.program.wave_size())
    }
}

fn check_stages(written: Written, stages: u32) -> Result<(), Fault> {
    const GEOMETRY_IN_NGG: u32 = 1 << 5 | 1 << 13;
    /// The other stages, both of those, `GS_FAST_LAUNCH` and the passthrough mode.
    const CHECKED: u32 = 0xff | GEOMETRY_IN_NGG | 0b11 << 19 | 1 << 25;

    let wanted = match written.generation() {
        Generation::Gfx12 => 1 << 19,
        Generation::Gfx11 => 2 << 19 | GEOMETRY_IN_NGG,
        _ => 1 << 19 | GEOMETRY_IN_NGG,
    };
    require(
        stages & CHECKED == wanted,
        "for a mesh draw `VGT_SHADER_STAGES_EN` must have this chip's fast launch, and no other stage",
    )
}

fn check_one_point_each(written: Written) -> Result<(), Fault> {
    const ONE_VERTEX_AND_ONE_PRIMITIVE: u32 = 1 | 1 << 11;
    const POINT_LIST: u32 = 1;
    require(
        field(written.get(reg::VGT_GS_ONCHIP_CNTL)?, 21, 0) == ONE_VERTEX_AND_ONE_PRIMITIVE
            && field(written.get(reg::VGT_PRIMITIVE_TYPE)?, 5, 0) == POINT_LIST,
        "each mesh group must be started by one point",
    )
}

fn has_second_dword(written: Written) -> Result<bool, Fault> {
    let has_payload = is_set(written.get(reg::VGT_DRAW_PAYLOAD_CNTL)?, 3);
    require(
        field(written.get(reg::SPI_SHADER_IDX_FORMAT)?, 3, 0) == 1 + u32::from(has_payload),
        "`SPI_SHADER_IDX_FORMAT` and `VGT_DRAW_PAYLOAD_CNTL` disagree on a primitive's dwords",
    )?;
    Ok(has_payload)
}
