//! What the registers say of the stage that exports vertices.

use shc_abi::{MAX_PARAMETERS, ShaderStage};
use shc_isa::{Generation, Target};
use shc_sim::Fault;

use super::group::Limits;
use super::merged::Merged;
use crate::rsrc::{field, is_set};
use crate::waves::enabled::Enabled;
use crate::waves::program::{Bank, Program};
use crate::waves::registers::{self as reg, Written, require};

pub struct VertexStage {
    pub program: Program,
    /// Absent for the legacy stage.
    pub ngg: Option<Ngg>,
    pub limits: Limits,
    /// The last of a vertex's VGPRs that is filled, counted from its first.
    pub last_vertex_vgpr: u32,
    pub outputs: Outputs,
}

/// What only an NGG stage has.
pub struct Ngg {
    pub merged: Merged,
    /// The hardware allocates the group's exports, and the shader sends no message.
    pub allocates_itself: bool,
    pub ring: Option<AttributeRing>,
}

/// The memory through which parameters pass from gfx11 on.
#[derive(Clone, Copy)]
pub struct AttributeRing {
    pub address: u64,
    pub bytes: usize,
}

/// What each vertex exports.
pub struct Outputs {
    /// Those of a primitive are among them, and come last.
    pub parameters: usize,
    /// Whether some are exported by the lane of a primitive, for all of that primitive.
    pub has_primitive_parameters: bool,
    pub positions: usize,
    /// The position target that has the point size, the layer and the viewport.
    pub misc_vector: Option<usize>,
    /// Those that have the first and the second four distances.
    pub distance_vectors: [Option<usize>; 2],
    pub has_point_size: bool,
    pub has_layer: bool,
    pub has_viewport: bool,
    pub clip_mask: u8,
    pub cull_mask: u8,
}

impl VertexStage {
    pub fn decode(written: Written, enabled: &Enabled) -> Result<Self, Fault> {
        let outputs = Outputs::decode(written)?;
        let stage = if enabled.is_ngg {
            let (program, merged) = Merged::decode(written, enabled)?;
            Self {
                program,
                limits: merged.limits,
                last_vertex_vgpr: merged.last_vertex_vgpr,
                ngg: Some(Ngg::decode(written, enabled, merged)?),
                outputs,
            }
        } else {
            Self::decode_legacy(written, enabled, outputs)?
        };
        stage.program.kernel.validate()?;
        Ok(stage)
    }

    fn decode_legacy(written: Written, enabled: &Enabled, outputs: Outputs) -> Result<Self, Fault> {
        let bank = Bank {
            stage: match enabled.has_geometry {
                true => ShaderStage::GeometryCopy,
                false => enabled.vertex_shader(),
            },
            code: [reg::SPI_SHADER_PGM_LO_VS, reg::SPI_SHADER_PGM_HI_VS],
            rsrc: [reg::SPI_SHADER_PGM_RSRC1_VS, reg::SPI_SHADER_PGM_RSRC2_VS],
            user_data: reg::SPI_SHADER_USER_DATA_VS_0,
            fp16_overflow: 31,
        };
        let program = Program::decode(written, &bank, is_set(enabled.bits, 23))?;
        require(
            field(program.rsrc[1], 12, 8) == 0,
            "the simulator does not model transform feedback",
        )?;
        require(
            is_set(program.rsrc[1], 7) == (enabled.has_tessellation && !enabled.has_geometry),
            "a stage that evaluates patches needs `OC_LDS_EN`, and no other has it",
        )?;
        Ok(Self {
            ngg: None,
            limits: Limits {
                vertices: program.wave_size(),
                overshoots: false,
                primitives: usize::MAX,
                invocations: 1,
                separates_provoking_vertices: enabled.is_vertex_shader_alone()
                    && is_set(written.get(reg::VGT_PRIMITIVEID_EN)?, 0),
            },
            last_vertex_vgpr: field(program.rsrc[0], 25, 24),
            program,
            outputs,
        })
    }

    pub fn target(&self) -> Target {
        self.program.kernel.config.target
    }
}

impl Ngg {
    fn decode(written: Written, enabled: &Enabled, merged: Merged) -> Result<Self, Fault> {
        const ONE_COMPONENT: u32 = 1;
        let generation = written.generation();
        require(
            field(written.get(reg::SPI_SHADER_IDX_FORMAT)?, 3, 0) == ONE_COMPONENT,
            "`SPI_SHADER_IDX_FORMAT` must give a primitive one dword",
        )?;
        if let Some(shader) = merged.geometry {
            let amplification = field(written.get(reg::GE_NGG_SUBGRP_CNTL)?, 8, 0) as usize;
            let room = field(written.get(reg::GE_MAX_OUTPUT_PER_SUBGROUP)?, 10, 0) as usize;
            let threads = merged.limits.primitives * merged.limits.invocations;
            require(
                amplification >= shader.most_vertices && room >= threads * shader.most_vertices,
                "`GE_NGG_SUBGRP_CNTL` or `GE_MAX_OUTPUT_PER_SUBGROUP` has no room for what is emitted",
            )?;
        }
        let has_ring = generation >= Generation::Gfx11;
        let is_packed = generation == Generation::Gfx12 || enabled.is_passthrough();
        Ok(Self {
            allocates_itself: has_ring && is_packed && is_set(enabled.bits, 26),
            merged,
            ring: has_ring
                .then(|| AttributeRing::decode(written))
                .transpose()?,
        })
    }
}

impl AttributeRing {
    pub fn decode(written: Written) -> Result<Self, Fault> {
        const UNIT_BITS: u32 = 16;
        let units = field(written.get(reg::SPI_ATTRIBUTE_RING_SIZE)?, 7, 0) + 1;
        Ok(Self {
            address: u64::from(written.get(reg::SPI_ATTRIBUTE_RING_BASE)?) << UNIT_BITS,
            bytes: (units as usize) << UNIT_BITS,
        })
    }
}

impl Outputs {
    pub fn decode(written: Written) -> Result<Self, Fault> {
        const FOUR_COMPONENTS: u32 = 4;
        let of_vertices = |last: u32, has_none: bool| if has_none { 0 } else { last + 1 };
        let (of_vertices, of_primitives) = if written.generation() == Generation::Gfx12 {
            let config = written.get(reg::SPI_SHADER_GS_OUT_CONFIG_PS)?;
            let count = of_vertices(field(config, 4, 0), is_set(config, 10));
            (count, field(config, 9, 5))
        } else {
            let config = written.get(reg::SPI_VS_OUT_CONFIG)?;
            let can_have_none = written.generation() > Generation::Gfx9;
            let count = of_vertices(field(config, 5, 1), can_have_none && is_set(config, 7));
            let has_field = written.has_primitive_parameters();
            (count, if has_field { field(config, 12, 8) } else { 0 })
        };
        require(
            (of_vertices + of_primitives) as usize <= MAX_PARAMETERS,
            "the registers give a vertex and its primitive more parameters than there are",
        )?;

        // The vectors that are enabled take the position targets in order.
        let control = written.get(reg::PA_CL_VS_OUT_CNTL)?;
        let mut positions = 1;
        let [misc_vector, low_distances, high_distances] = [21, 22, 23].map(|bit| {
            let target = is_set(control, bit).then_some(positions);
            positions += usize::from(target.is_some());
            target
        });
        let formats = (0..positions).fold(0, |formats, _| formats << 4 | FOUR_COMPONENTS);
        require(
            written.get(reg::SPI_SHADER_POS_FORMAT)? == formats,
            "`SPI_SHADER_POS_FORMAT` does not have the vectors that `PA_CL_VS_OUT_CNTL` enables",
        )?;
        let distances = field(control, 7, 0) | field(control, 15, 8);
        require(
            (field(control, 19, 16) == 0 || misc_vector.is_some())
                && (distances & 0x0f == 0 || low_distances.is_some())
                && (distances & 0xf0 == 0 || high_distances.is_some()),
            "`PA_CL_VS_OUT_CNTL` uses a value of a vector that it does not enable",
        )?;
        Ok(Self {
            parameters: (of_vertices + of_primitives) as usize,
            has_primitive_parameters: of_primitives > 0,
            positions,
            misc_vector,
            distance_vectors: [low_distances, high_distances],
            has_point_size: is_set(control, 16),
            has_layer: is_set(control, 18),
            has_viewport: is_set(control, 19),
            clip_mask: field(control, 7, 0) as u8,
            cull_mask: field(control, 15, 8) as u8,
        })
    }
}
