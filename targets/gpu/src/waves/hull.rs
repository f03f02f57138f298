//! The hull stage, which merges a vertex shader with a tessellation control shader.
//!
//! A group has whole patches. The first half has a lane for each of their input points, and the
//! second one for each output point. The group leaves its levels in the factor ring for the
//! tessellator, and all else in its block of the off-chip ring for the evaluation shader.

use shc_abi::{MAX_PATCH_POINTS, NGG_GROUP_LANES, ShaderStage};
use shc_isa::{Generation, Target};
use shc_sim::{Fault, FaultKind, Launcher, Message, MessageKind, NewWave, POISON, Tables};

use super::enabled::Enabled;
use super::program::{Bank, LDS_UNIT, Program};
use super::registers::{self as reg, Written, require};
use super::vertex::{Vgprs, set_merged_sgprs, share_of};
use super::{Packing, Waves, rule};
use crate::draw::{Domain, Spacing, Tessellated, Tessellator, WholePrimitive};
use crate::rsrc::{field, is_set};

const BANK: Bank = Bank {
    stage: ShaderStage::TessellationControl,
    code: [reg::SPI_SHADER_PGM_LO_LS, reg::SPI_SHADER_PGM_HI_LS],
    rsrc: [reg::SPI_SHADER_PGM_RSRC1_HS, reg::SPI_SHADER_PGM_RSRC2_HS],
    user_data: reg::SPI_SHADER_USER_DATA_HS_0,
    fp16_overflow: 30,
};

pub struct HullStage {
    pub program: Program,
    pub input_points: usize,
    output_points: usize,
    /// In a group.
    pub most_patches: usize,
    pub tessellator: Tessellator,
    first_sgprs: [u32; 2],
    factor_ring: u64,
    factor_bytes: usize,
    offchip_blocks: usize,
    offchip_block_bytes: usize,
}

impl HullStage {
    pub fn decode(written: Written, enabled: &Enabled) -> Result<Self, Fault> {
        let generation = written.generation();
        let mut program = Program::decode(written, &BANK, is_set(enabled.bits, 21))?;
        let config = written.get(reg::VGT_LS_HS_CONFIG)?;
        let input_points = match generation {
            Generation::Gfx12 => field(written.get(reg::VGT_PRIMITIVE_TYPE)?, 11, 6),
            _ => field(config, 13, 8),
        };
        let [output_points, most_patches] = [field(config, 19, 14), field(config, 7, 0)];
        let most_points = input_points.max(output_points);
        require(
            input_points.min(output_points).min(most_patches) > 0
                && most_points <= MAX_PATCH_POINTS.into(),
            "a group needs a patch, and a patch from 1 to 32 points on either side",
        )?;
        let [rsrc1, rsrc2] = program.rsrc;
        let kernel = &mut program.kernel;
        let lanes = most_patches * most_points;
        kernel.at_most(lanes, NGG_GROUP_LANES, "lanes in a group of patches")?;
        kernel.workgroup_size[0] = lanes.next_multiple_of(kernel.config.wave_size);
        kernel.wgp_mode = generation > Generation::Gfx9 && is_set(rsrc1, 26);
        kernel.shared_bytes = LDS_UNIT
            * match generation {
                Generation::Gfx9 => field(rsrc2, 24, 16),
                _ => field(rsrc2, 26, 18),
            };
        kernel.validate()?;

        // gfx1030 has widened the count of blocks by a bit.
        let offchip = written.get(reg::VGT_HS_OFFCHIP_PARAM)?;
        let count_bits = if written.has_primitive_parameters() {
            10
        } else {
            9
        };
        let first_sgpr = |index| written.find(reg::SPI_SHADER_PGM_LO_HS, index);
        Ok(Self {
            program,
            input_points: input_points as usize,
            output_points: output_points as usize,
            most_patches: most_patches as usize,
            tessellator: tessellator_of(written.get(reg::VGT_TF_PARAM)?)?,
            first_sgprs: [0, 1].map(|index| first_sgpr(index).unwrap_or(POISON)),
            factor_ring: written.address([reg::VGT_TF_MEMORY_BASE, reg::VGT_TF_MEMORY_BASE_HI])?,
            factor_bytes: 4 * field(written.get(reg::VGT_TF_RING_SIZE)?, 16, 0) as usize,
            offchip_blocks: field(offchip, count_bits - 1, 0) as usize + 1,
            offchip_block_bytes: (32 << 10) >> field(offchip, count_bits + 1, count_bits),
        })
    }

    fn target(&self) -> Target {
        self.program.kernel.config.target
    }
}

fn tessellator_of(parameters: u32) -> Result<Tessellator, Fault> {
    use Tessellated::*;
    let domains = [Domain::Isolines, Domain::Triangles, Domain::Quads];
    // Vulkan has no spacing by powers of two.
    let spacings = [
        Some(Spacing::Equal),
        None,
        Some(Spacing::FractionalOdd),
        Some(Spacing::FractionalEven),
    ];
    let outputs = [Points, Lines, Clockwise, CounterClockwise];
    let decoded = || {
        Some(Tessellator {
            domain: *domains.get(field(parameters, 1, 0) as usize)?,
            spacing: (*spacings.get(field(parameters, 4, 2) as usize)?)?,
            output: *outputs.get(field(parameters, 7, 5) as usize)?,
        })
    };
    let fits = |it: &Tessellator| {
        it.output == Points || (it.output == Lines) == (it.domain == Domain::Isolines)
    };
    (decoded().filter(fits)).ok_or_else(|| Fault::launch("`VGT_TF_PARAM` names no tessellator"))
}

/// The outer and the inner levels of a patch.
pub type Levels = ([f32; 4], [f32; 2]);

/// What a group has left for the stages after it.
pub struct Shaded {
    /// For each patch in turn.
    pub levels: Vec<Levels>,
    pub offchip_offset: u32,
}

impl Waves<'_, HullStage> {
    /// Runs one group, of some patches from the front of `rest`. Its block of the off-chip ring
    /// stays as it is only until the next.
    pub fn shade(&mut self, rest: &[WholePrimitive]) -> Result<Shaded, Fault> {
        let stage = self.stage;
        let mut packing = Packing::new(self.options, u64::from(self.groups) | 1 << 32);
        let patches = &rest[..packing.up_to(stage.most_patches).min(rest.len())];
        let [outer, inner] = stage.tessellator.domain.levels();
        let factor_bytes = (4 * (outer + inner) * patches.len()).next_multiple_of(8);
        let mut launch = HullLaunch {
            stage,
            patches,
            factor_offset: self.reserve_factors(factor_bytes, &mut packing)?,
            offchip_offset: self.reserve_block(&mut packing)?,
            common_level: None,
        };
        self.run_alone(&mut launch)?;
        let levels = match launch.common_level {
            Some(level) => vec![([level; 4], [level; 2]); patches.len()],
            None => launch.read_levels(self.tables),
        };
        Ok(Shaded {
            levels,
            offchip_offset: launch.offchip_offset,
        })
    }

    /// The place is never the ring's start, so that code which forgets the offset goes astray.
    fn reserve_factors(&self, bytes: usize, packing: &mut Packing) -> Result<u32, Fault> {
        let too_small = || Fault::launch("the factor ring has no room for a group");
        let places = self.stage.factor_bytes.saturating_sub(bytes) / 8;
        if places == 0 {
            return Err(too_small());
        }
        let offset = 8 * packing.up_to(places);
        let address = self.stage.factor_ring + offset as u64;
        self.tables.poison(address, bytes).ok_or_else(too_small)?;
        Ok(offset as u32)
    }

    /// No register has the address of the off-chip ring. It follows the factor ring.
    fn reserve_block(&self, packing: &mut Packing) -> Result<u32, Fault> {
        let stage = self.stage;
        let offset = (packing.up_to(stage.offchip_blocks) - 1) * stage.offchip_block_bytes;
        let address = stage.factor_ring + (stage.factor_bytes + offset) as u64;
        // Where a driver has put it elsewhere, a block keeps what an earlier group has left.
        _ = self.tables.poison(address, stage.offchip_block_bytes);
        Ok(offset as u32)
    }
}

/// The hardware around one group.
struct HullLaunch<'a> {
    stage: &'a HullStage,
    patches: &'a [WholePrimitive],
    factor_offset: u32,
    offchip_offset: u32,
    /// What a message has made every level of every patch.
    common_level: Option<f32>,
}

impl HullLaunch<'_> {
    fn read_levels(&self, tables: &Tables) -> Vec<Levels> {
        let domain = self.stage.tessellator.domain;
        let [outer, inner] = domain.levels();
        let address = self.stage.factor_ring + u64::from(self.factor_offset);
        let words = tables.read(address, (outer + inner) * self.patches.len());
        let words = words.expect("the group's place is reserved");
        let levels_of = |words: &[u32]| {
            let level = |at: usize| words.get(at).map_or(1.0, |&word| f32::from_bits(word));
            let mut levels = ([0, 1, 2, 3].map(level), [outer, outer + 1].map(level));
            if domain == Domain::Isolines {
                levels.0.swap(0, 1);
            }
            levels
        };
        words.chunks(outer + inner).map(levels_of).collect()
    }

    /// The patch and the point of each lane of the group, if a patch has so many points.
    fn lanes(&self, points: usize) -> Vec<(usize, usize)> {
        let lanes = 0..self.patches.len() * points;
        lanes.map(|lane| (lane / points, lane % points)).collect()
    }
}

impl Launcher for HullLaunch<'_> {
    fn waves(&self) -> Option<u32> {
        let stage = self.stage;
        let lanes = self.patches.len() * stage.input_points.max(stage.output_points);
        Some(lanes.div_ceil(stage.program.wave_size()) as u32)
    }

    fn initialize(&mut self, wave: &mut NewWave, _: [u32; 3]) -> Result<(), FaultKind> {
        let HullLaunch { stage, patches, .. } = *self;
        let program = &stage.program;
        let generation = stage.target().generation();
        let lanes = [stage.input_points, stage.output_points].map(|points| self.lanes(points));
        let [inputs, outputs] = lanes
            .each_ref()
            .map(|all| share_of(all, program, wave.index));

        let wave_info = inputs.len() as u32 | (outputs.len() as u32) << 8 | POISON << 16;
        let system = [self.offchip_offset, wave_info, self.factor_offset];
        let wave_id = (generation >= Generation::Gfx11).then_some(wave.index | POISON << 5);
        set_merged_sgprs(program, stage.first_sgprs, system, wave_id, wave);

        let mut vgprs = Vgprs::new(wave, outputs, 0, 1);
        vgprs.fill(0, |&(patch, _)| patches[patch].id)?;
        vgprs.fill(1, |&(patch, point)| {
            (patch | point << 8) as u32 | POISON << 13
        })?;

        // gfx900 leaves no room for the second half's VGPRs in a wave that has none of its lanes.
        let is_moved = generation == Generation::Gfx9 && outputs.is_empty();
        let last = field(program.rsrc[0], 29, 28);
        let mut vgprs = Vgprs::new(wave, inputs, if is_moved { 0 } else { 2 }, last);
        vgprs.fill(0, |&(patch, point)| patches[patch].indices[point])?;
        if generation <= Generation::Gfx10 {
            vgprs.fill(1, |&(patch, point)| {
                (patch * stage.input_points + point) as u32
            })?;
        }
        let instance_id = match generation {
            Generation::Gfx9 => 2,
            Generation::Gfx10 | Generation::Gfx11 => 3,
            Generation::Gfx12 => 1,
        };
        vgprs.fill(instance_id, |&(patch, _)| patches[patch].instance)
    }

    fn message(&mut self, message: Message) -> Result<(), FaultKind> {
        rule(message.kind == MessageKind::TessFactor, || {
            "the hull stage sends no message of the geometry stage".into()
        })?;
        rule(self.common_level.is_none() && message.m0 <= 1, || {
            "a group sends `HS_TESSFACTOR` at most once, with 0 or 1 in m0".into()
        })?;
        self.common_level = Some(message.m0 as f32);
        Ok(())
    }
}
