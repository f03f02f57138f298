//! What the registers say of the stage that runs a vertex shader.

use shc_abi::{MAX_PARAMETERS, NGG_GROUP_LANES, ShaderStage};
use shc_isa::{Generation, Target};
use shc_sim::{Fault, POISON};

use crate::rsrc::{field, is_set};
use crate::waves::program::{Bank, Program};
use crate::waves::registers::{self as reg, Written, require};

const LEGACY: Bank = Bank {
    stage: ShaderStage::Vertex,
    code: [reg::SPI_SHADER_PGM_LO_VS, reg::SPI_SHADER_PGM_HI_VS],
    rsrc: [reg::SPI_SHADER_PGM_RSRC1_VS, reg::SPI_SHADER_PGM_RSRC2_VS],
    user_data: reg::SPI_SHADER_USER_DATA_VS_0,
    fp16_overflow: 31,
};

/// NGG is a merged stage, with the code of its first half and the resources of its second.
const NGG: Bank = Bank {
    stage: ShaderStage::Vertex,
    code: [reg::SPI_SHADER_PGM_LO_ES, reg::SPI_SHADER_PGM_HI_ES],
    rsrc: [reg::SPI_SHADER_PGM_RSRC1_GS, reg::SPI_SHADER_PGM_RSRC2_GS],
    user_data: reg::SPI_SHADER_USER_DATA_GS_0,
    fp16_overflow: 31,
};

pub struct VertexStage {
    pub program: Program,
    /// Absent for the legacy stage.
    pub ngg: Option<Ngg>,
    /// The last of a vertex's VGPRs that is filled, counted from its id.
    pub last_vertex_vgpr: u32,
    /// No two primitives have the same provoking vertex, so that it can carry their ids.
    pub separates_provoking_vertices: bool,
    pub outputs: Outputs,
}

/// What only an NGG stage has.
pub struct Ngg {
    pub most_vertices: usize,
    pub most_primitives: usize,
    pub indices: Indices,
    /// The hardware allocates the group's exports, and the shader sends no message.
    pub allocates_itself: bool,
    /// The last of a primitive's VGPRs that is filled.
    pub last_primitive_vgpr: u32,
    pub first_sgprs: [u32; 2],
    pub ring: Option<AttributeRing>,
}

/// The form in which a lane is told the vertices of its primitive.
#[derive(Clone, Copy)]
pub enum Indices {
    /// That of the primitive's export.
    Packed,
    /// 16 bits each, multiplied by this.
    Halves { scale: u32 },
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
    pub fn decode(written: Written) -> Result<Self, Fault> {
        /// `LS_EN`, `HS_EN`, `GS_EN`, `VS_EN` and `GS_FAST_LAUNCH`.
        const OTHER_STAGES: u32 = 0b111 | 0b111 << 5 | 0b11 << 19;
        let generation = written.generation();
        let stages = written.get(reg::VGT_SHADER_STAGES_EN)?;
        require(
            stages & OTHER_STAGES == 0,
            "the simulator does not model tessellation, geometry or mesh stages",
        )?;
        let is_ngg = generation == Generation::Gfx12 || is_set(stages, 13);
        let has_stage = match generation {
            Generation::Gfx9 => !is_ngg,
            Generation::Gfx10 => true,
            _ => is_ngg,
        };
        require(
            has_stage,
            "`VGT_SHADER_STAGES_EN` asks for a vertex stage that the chip lacks",
        )?;
        let primitive_id = written.get(reg::VGT_PRIMITIVEID_EN)?;
        let outputs = Outputs::decode(written)?;
        let stage = if is_ngg {
            let mut program = Program::decode(written, &NGG, is_set(stages, 22))?;
            Self {
                ngg: Some(Ngg::decode(written, stages, &mut program)?),
                last_vertex_vgpr: field(program.rsrc[1], 17, 16),
                separates_provoking_vertices: is_set(primitive_id, 2),
                program,
                outputs,
            }
        } else {
            let program = Program::decode(written, &LEGACY, is_set(stages, 23))?;
            require(
                field(program.rsrc[1], 12, 7) == 0,
                "the simulator does not model transform feedback",
            )?;
            Self {
                ngg: None,
                last_vertex_vgpr: field(program.rsrc[0], 25, 24),
                separates_provoking_vertices: is_set(primitive_id, 0),
                program,
                outputs,
            }
        };
        stage.program.kernel.validate()?;
        Ok(stage)
    }

    pub fn target(&self) -> Target {
        self.program.kernel.config.target
    }
}

impl Ngg {
    /// It also gives the program the size and the LDS of a group.
    fn decode(written: Written, stages: u32, program: &mut Program) -> Result<Self, Fault> {
        const LDS_UNIT: u32 = 512;
        const REAL_ES_STAGE: u32 = 2;
        const ONE_COMPONENT: u32 = 1;
        let generation = written.generation();
        let [rsrc1, rsrc2] = program.rsrc;
        require(
            generation == Generation::Gfx12 || field(stages, 4, 3) == REAL_ES_STAGE,
            "`VGT_SHADER_STAGES_EN` has `PRIMGEN_EN` without `ES_EN`",
        )?;
        require(
            field(written.get(reg::SPI_SHADER_IDX_FORMAT)?, 3, 0) == ONE_COMPONENT,
            "`SPI_SHADER_IDX_FORMAT` must give a primitive one dword",
        )?;
        let [vertices, primitives] = if generation == Generation::Gfx10 {
            let limits = written.get(reg::VGT_GS_ONCHIP_CNTL)?;
            // gfx1010 looks at the limit only after it has added a whole triangle.
            let excess = if written.target == Target::Gfx1010 {
                2
            } else {
                0
            };
            [field(limits, 10, 0) + excess, field(limits, 21, 11)]
        } else {
            let limits = written.get(reg::GE_CNTL)?;
            [field(limits, 17, 9), field(limits, 8, 0)]
        };
        require(
            vertices >= 3 && primitives > 0,
            "an NGG group has no room for a triangle",
        )?;
        let lanes = vertices.max(primitives);
        let kernel = &mut program.kernel;
        kernel.at_most(lanes, NGG_GROUP_LANES, "lanes in an NGG group")?;
        kernel.workgroup_size[0] = lanes.next_multiple_of(kernel.config.wave_size);
        kernel.shared_bytes = field(rsrc2, 26, 19) * LDS_UNIT;
        kernel.wgp_mode = is_set(rsrc1, 27);

        let is_packed = generation == Generation::Gfx12 || is_set(stages, 25);
        let indices = match generation {
            _ if is_packed => Indices::Packed,
            Generation::Gfx10 => Indices::Halves {
                scale: field(written.get(reg::VGT_ESGS_RING_ITEMSIZE)?, 14, 0),
            },
            _ => Indices::Halves { scale: 1 },
        };
        let first_sgpr = |index| written.find(reg::SPI_SHADER_PGM_LO_GS, index);
        let has_ring = generation >= Generation::Gfx11;
        Ok(Self {
            most_vertices: vertices as usize,
            most_primitives: primitives as usize,
            indices,
            allocates_itself: has_ring && is_packed && is_set(stages, 26),
            last_primitive_vgpr: field(rsrc1, 30, 29),
            first_sgprs: [0, 1].map(|index| first_sgpr(index).unwrap_or(POISON)),
            ring: has_ring
                .then(|| AttributeRing::decode(written))
                .transpose()?,
        })
    }
}

impl AttributeRing {
    fn decode(written: Written) -> Result<Self, Fault> {
        const UNIT_BITS: u32 = 16;
        let units = field(written.get(reg::SPI_ATTRIBUTE_RING_SIZE)?, 7, 0) + 1;
        Ok(Self {
            address: u64::from(written.get(reg::SPI_ATTRIBUTE_RING_BASE)?) << UNIT_BITS,
            bytes: (units as usize) << UNIT_BITS,
        })
    }
}

impl Outputs {
    fn decode(written: Written) -> Result<Self, Fault> {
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
