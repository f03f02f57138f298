//! What the registers say of the fragment stage.

use shc_abi::{MAX_PARAMETERS, ShaderStage};
use shc_isa::Generation;
use shc_sim::{Fault, Kernel};

use super::exports::Format;
use super::inputs::{Input, Place};
use super::parameters::{self, Attribute};
use crate::draw::{Blend, BlendFactor, COLOUR_TARGETS, Controls};
use crate::rsrc::{field, is_set};
use crate::waves::program::{Bank, Program};
use crate::waves::registers::{self as reg, Written, require};

const BANK: Bank = Bank {
    stage: ShaderStage::Fragment,
    code: [reg::SPI_SHADER_PGM_LO_PS, reg::SPI_SHADER_PGM_HI_PS],
    rsrc: [reg::SPI_SHADER_PGM_RSRC1_PS, reg::SPI_SHADER_PGM_RSRC2_PS],
    user_data: reg::SPI_SHADER_USER_DATA_PS_0,
    fp16_overflow: 29,
};

pub struct FragmentStage {
    pub program: Program,
    /// Each input that is filled, with its first VGPR.
    pub inputs: Vec<(Input, u32)>,
    pub attributes: Vec<Attribute>,
    /// Where a fragment's x, y, z and w are taken.
    pub position_place: Place,
    /// The facing is 1 or 0, and not a float with a sign.
    pub has_integer_facing: bool,
    /// A wave whose pixels are all wholly covered gets no centroid beside the centre.
    pub skips_centroids: bool,
    pub loads_provoking_vertex: bool,
    /// By the number of the export target.
    pub colours: Vec<ColourTarget>,
    /// The first two colours must come through the targets for dual-source blending.
    pub needs_dual_targets: bool,
    pub depth_format: Option<Format>,
    /// All but the clip and cull masks.
    pub controls: Controls,
}

#[derive(Clone, Copy)]
pub struct ColourTarget {
    pub format: Format,
    /// Absent if the target is there only so that the wave can say which pixels survive.
    pub attachment: Option<usize>,
}

impl FragmentStage {
    /// Nothing, if the draw has no fragment shader.
    pub fn decode(written: Written, blend: &Blend) -> Result<Option<Self>, Fault> {
        if written.find(reg::SPI_SHADER_PGM_LO_PS, 0).is_none() {
            return Ok(None);
        }
        let generation = written.generation();
        let in_control = written.get(reg::SPI_PS_IN_CONTROL)?;
        let mut program = Program::decode(written, &BANK, is_set(in_control, 15))?;
        let attributes = decode_attributes(written, in_control)?;
        program.kernel.shared_bytes =
            parameters::lds_bytes(attributes.len(), program.wave_size() / 4);
        program.kernel.validate()?;

        let barycentrics = written.get(reg::SPI_BARYC_CNTL)?;
        let position_place = match field(barycentrics, 17, 16) {
            0 => Place::Centre,
            1 => Place::Centroid,
            _ => Place::Sample,
        };
        let iterates_samples = written.find(reg::PA_SC_MODE_CNTL_1, 0);
        let iterates_samples = iterates_samples.is_some_and(|mode| is_set(mode, 16));
        let depth_control = written.get(reg::DB_SHADER_CONTROL)?;
        require(
            !is_set(depth_control, 16),
            "the simulator does not model ordered fragment shaders",
        )?;
        let masks = written.get(reg::CB_SHADER_MASK)?;
        let controls = Controls {
            has_fragment_shader: true,
            exports_depth: is_set(depth_control, 0),
            exports_stencil: is_set(depth_control, 1),
            asks_for_late_tests: !is_set(depth_control, 4),
            kills: is_set(depth_control, 6),
            exports_sample_mask: is_set(depth_control, 8),
            runs_when_hidden: is_set(depth_control, 9),
            forces_early_tests: is_set(depth_control, 12),
            sees_tested_coverage: is_set(depth_control, 23),
            shades_each_sample: iterates_samples || position_place == Place::Sample,
            colour_masks: nibbles(masks).map(|mask| mask as u8),
            ..Controls::default()
        };
        let has_provoking_bit = written.has_primitive_parameters();
        let stage = Self {
            inputs: decode_inputs(written, &program.kernel)?,
            attributes,
            position_place,
            has_integer_facing: is_set(barycentrics, 24),
            skips_centroids: !is_set(in_control, 14),
            loads_provoking_vertex: has_provoking_bit && is_set(program.rsrc[0], 27),
            colours: decode_colours(written, &controls)?,
            needs_dual_targets: generation >= Generation::Gfx11 && reads_second_source(blend),
            depth_format: Format::decode(field(written.get(reg::SPI_SHADER_Z_FORMAT)?, 3, 0))?,
            controls,
            program,
        };
        stage.check_exports()?;
        Ok(Some(stage))
    }

    fn check_exports(&self) -> Result<(), Fault> {
        let controls = &self.controls;
        let used = u8::from(controls.exports_depth)
            | u8::from(controls.exports_stencil) << 1
            | u8::from(controls.exports_sample_mask) << 2;
        require(
            used & !self.depth_format.map_or(0, Format::channels) == 0,
            "`DB_SHADER_CONTROL` uses a channel that `SPI_SHADER_Z_FORMAT` lacks",
        )?;
        // Without room for an export, the chip never sees the exec mask of one.
        require(
            !controls.kills || self.has_targets(),
            "a fragment shader that kills needs a colour or a depth format",
        )
    }

    pub fn has_targets(&self) -> bool {
        !self.colours.is_empty() || self.depth_format.is_some()
    }

    /// The kernel as it counts for occupancy, where a wave has the parameters of one primitive.
    pub fn typical_kernel(&self) -> Kernel {
        Kernel {
            shared_bytes: parameters::lds_bytes(self.attributes.len(), 1),
            ..self.program.kernel.clone()
        }
    }
}

fn reads_second_source(blend: &Blend) -> bool {
    let equations = blend.attachments.first().and_then(|it| it.equations);
    let equations = equations.into_iter().flat_map(|it| [it.colour, it.alpha]);
    let mut factors = equations.flat_map(|it| [it.source, it.destination]);
    factors.any(|factor| factor as u32 >= BlendFactor::Source1Colour as u32)
}

fn nibbles(register: u32) -> [u32; COLOUR_TARGETS] {
    std::array::from_fn(|index| register >> (4 * index) & 0xf)
}

/// The bits of `SPI_PS_INPUT_ADDR` say where the inputs lie, and those of `ENA` which are filled.
fn decode_inputs(written: Written, kernel: &Kernel) -> Result<Vec<(Input, u32)>, Fault> {
    const PERSPECTIVE: u32 = 0x0f;
    const INTERPOLATED: u32 = 0xff;
    const W: u32 = 1 << 11;
    let enabled = field(written.get(reg::SPI_PS_INPUT_ENA)?, 15, 0);
    let placed = field(written.get(reg::SPI_PS_INPUT_ADDR)?, 15, 0);
    require(
        enabled & !placed == 0,
        "`SPI_PS_INPUT_ENA` has an input that `SPI_PS_INPUT_ADDR` lacks",
    )?;
    require(
        enabled & INTERPOLATED != 0 && (enabled & W == 0 || enabled & PERSPECTIVE != 0),
        "`SPI_PS_INPUT_ENA` needs some barycentrics, and with w perspective ones",
    )?;
    let mut inputs = Vec::new();
    let mut next_vgpr = 0;
    for (bit, input) in (0..).zip(Input::BY_BIT) {
        if is_set(enabled, bit) {
            inputs.push((input, next_vgpr));
            require(
                next_vgpr + input.vgprs() <= kernel.vgprs,
                "the fragment shader has fewer VGPRs than inputs",
            )?;
        }
        if is_set(placed, bit) {
            next_vgpr += input.vgprs();
        }
    }
    Ok(inputs)
}

fn decode_attributes(written: Written, in_control: u32) -> Result<Vec<Attribute>, Fault> {
    let generation = written.generation();
    let counted = match generation {
        Generation::Gfx12 => field(written.get(reg::SPI_SHADER_GS_OUT_CONFIG_PS)?, 16, 11),
        _ => field(in_control, 5, 0),
    };
    // gfx1030 counts the attributes of a primitive apart, and has them last. Later chips mark them.
    let counts_apart = generation == Generation::Gfx10 && written.has_primitive_parameters();
    let count = counted
        + if counts_apart {
            field(in_control, 13, 9)
        } else {
            0
        };
    require(
        count as usize <= MAX_PARAMETERS,
        "`NUM_INTERP` counts more attributes than there are registers for",
    )?;
    let attribute = |index| {
        let control = written.get_nth(reg::SPI_PS_INPUT_CNTL_0, index)?;
        let is_marked = generation >= Generation::Gfx11 && is_set(control, 12);
        Ok(if index >= counted || is_marked {
            Attribute::of_primitive(control)
        } else {
            Attribute::decode(control)
        })
    };
    (0..count).map(attribute).collect()
}

/// The nth export target goes to the nth attachment that has channels in `CB_SHADER_MASK`.
fn decode_colours(written: Written, controls: &Controls) -> Result<Vec<ColourTarget>, Fault> {
    let mut attachments = (0..COLOUR_TARGETS).filter(|&index| controls.colour_masks[index] != 0);
    let mut colours = Vec::new();
    let codes = nibbles(written.get(reg::SPI_SHADER_COL_FORMAT)?);
    for (index, code) in codes.into_iter().enumerate() {
        if let Some(format) = Format::decode(code)? {
            require(
                colours.len() == index,
                "`SPI_SHADER_COL_FORMAT` has a gap between its targets",
            )?;
            let attachment = attachments.next();
            colours.push(ColourTarget { format, attachment });
        }
    }
    require(
        attachments.next().is_none(),
        "`CB_SHADER_MASK` has more attachments than `SPI_SHADER_COL_FORMAT` has targets",
    )?;
    Ok(colours)
}
