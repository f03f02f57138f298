//! `VGT_SHADER_STAGES_EN`: the hardware stages that a draw goes through before the rasteriser.
//!
//! | Shaders | Legacy | NGG |
//! |---|---|---|
//! | Vertex | VS | GS |
//! | With tessellation | LS-HS, VS | LS-HS, GS |
//! | With geometry | ES-GS, and a copy shader as VS | ES-GS |
//! | With both | LS-HS, ES-GS, VS | LS-HS, ES-GS |

use shc_abi::ShaderStage;
use shc_isa::Generation;
use shc_sim::Fault;

use super::registers::{self as reg, Written, require};
use crate::rsrc::{field, is_set};

pub struct Enabled {
    /// The register, which also has the wave sizes.
    pub bits: u32,
    pub has_tessellation: bool,
    pub has_geometry: bool,
    pub is_ngg: bool,
}

impl Enabled {
    pub fn decode(written: Written) -> Result<Self, Fault> {
        let generation = written.generation();
        let bits = written.get(reg::VGT_SHADER_STAGES_EN)?;
        let enabled = Self {
            bits,
            has_tessellation: is_set(bits, 2),
            has_geometry: is_set(bits, 5),
            is_ngg: generation == Generation::Gfx12 || is_set(bits, 13),
        };
        require(
            field(bits, 20, 19) == 0,
            "`VGT_SHADER_STAGES_EN` has a mesh stage, which takes no vertices",
        )?;
        let has_stage = match generation {
            Generation::Gfx9 => !enabled.is_ngg,
            Generation::Gfx10 => true,
            _ => enabled.is_ngg,
        };
        require(
            has_stage,
            "`VGT_SHADER_STAGES_EN` asks for a vertex stage that the chip lacks",
        )?;
        require(
            !(enabled.has_geometry && enabled.is_passthrough()),
            "`VGT_SHADER_STAGES_EN` passes primitives through a geometry shader",
        )?;
        if generation < Generation::Gfx12 {
            enabled.check_sources()?;
        }
        Ok(enabled)
    }

    /// Before gfx12 the register also says where each stage takes its vertices from.
    fn check_sources(&self) -> Result<(), Fault> {
        const FROM_TESSELLATOR: u32 = 1;
        const ES_FROM_ASSEMBLER: u32 = 2;
        const VS_FROM_RING: u32 = 2;
        let has_es = self.is_ngg || self.has_geometry;
        let es = match (has_es, self.has_tessellation) {
            (false, _) => 0,
            (true, true) => FROM_TESSELLATOR,
            (true, false) => ES_FROM_ASSEMBLER,
        };
        require(
            field(self.bits, 4, 3) == es,
            "`ES_EN` in `VGT_SHADER_STAGES_EN` does not fit `PRIMGEN_EN`, `HS_EN` and `GS_EN`",
        )?;
        let vs = match (self.is_ngg, self.has_geometry, self.has_tessellation) {
            (false, true, _) => VS_FROM_RING,
            (false, false, true) => FROM_TESSELLATOR,
            _ => 0,
        };
        require(
            field(self.bits, 7, 6) == vs && field(self.bits, 1, 0) == self.has_tessellation.into(),
            "`LS_EN` or `VS_EN` in `VGT_SHADER_STAGES_EN` does not fit the other stages",
        )
    }

    pub fn is_passthrough(&self) -> bool {
        self.is_ngg && is_set(self.bits, 25)
    }

    pub fn is_vertex_shader_alone(&self) -> bool {
        !self.has_tessellation && !self.has_geometry
    }

    /// The shader that has a lane for each vertex after any tessellator.
    pub fn vertex_shader(&self) -> ShaderStage {
        match self.has_tessellation {
            true => ShaderStage::TessellationEvaluation,
            false => ShaderStage::Vertex,
        }
    }
}
