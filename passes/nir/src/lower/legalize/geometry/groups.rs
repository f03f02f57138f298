//! Chooses the hardware stage of a geometry shader, and the size of its groups.
//!
//! A group is as large as its lanes and the budget of LDS allow. LDS has a record for each input
//! vertex and then, in an NGG group, a slot for each vertex that may be emitted.

use crate::Options;
use crate::lower::legalize::merged::{LDS_BUDGET, Table};
use crate::lower::legalize::tessellation::tessellator;
use shc_abi::{GeometryInterface, NGG_GROUP_LANES, ShaderStage, Stage};
use shc_isa::{Config, Features, Generation};
use shc_nir::{Info, MAX_SHARED_SIZE};

/// The most dwords that one invocation emits. The legacy stage has them as the stride of a
/// descriptor, which holds 14 bits of bytes. They also fit LDS, so all chips have one limit.
const MOST_EMITTED_DWORDS: u32 = 4095;
/// The most input vertices of a group, and its most invocations in an NGG group.
const MOST_INPUTS: u32 = 128;
/// The legacy stage has only waves of this size, and a group has invocations for one.
pub const LEGACY_WAVE_SIZE: u32 = 64;

pub struct Groups {
    pub interface: GeometryInterface,
    /// None in the legacy stage.
    pub slots: Option<Slots>,
    pub lds_bytes: u32,
}

/// Where an NGG group collects its vertices. The sizes are in dwords.
#[derive(Clone, Copy)]
pub struct Slots {
    pub start: u32,
    /// A slot has the record of a vertex, and then the length of its strip.
    pub record: u32,
    pub stride: u32,
    /// How many an invocation has.
    pub of_invocation: u32,
    pub in_group: u32,
}

/// What one input primitive takes.
#[derive(Clone, Copy)]
struct Demand {
    corners: u32,
    /// The dwords of each corner's record.
    stride: u32,
    slots: u32,
    slot_stride: u32,
}

impl Demand {
    fn vertices(self, primitives: u32) -> u32 {
        MOST_INPUTS.min(primitives * self.corners)
    }

    fn input_dwords(self, primitives: u32) -> u32 {
        (self.vertices(primitives) * self.stride).next_multiple_of(4)
    }

    fn lds_bytes(self, primitives: u32) -> u32 {
        4 * (self.input_dwords(primitives) + primitives * self.slots * self.slot_stride)
    }

    /// The most primitives, up to `most`, that stay within the budget. There is always one.
    fn primitives(self, most: u32) -> u32 {
        let fits = |&primitives: &u32| self.lds_bytes(primitives) <= LDS_BUDGET;
        (1..=most).rfind(fits).unwrap_or(1)
    }
}

/// The chips of gfx10 must be told that an NGG group has room for so many vertices, even if its
/// primitives cannot have them.
fn least_vertices(config: Config, corners: u32) -> u32 {
    match config.info().generation {
        _ if config.info().has(Features::FIRST_NGG) => 23 + corners,
        Generation::Gfx10 => 29,
        _ => 3,
    }
}

impl Groups {
    /// `input_stride` and `record` are the dwords of an input vertex in LDS and of an emitted one.
    pub fn choose(
        info: &Info,
        options: &Options,
        input_stride: u32,
        record: u32,
    ) -> Result<Self, String> {
        let config = options.config;
        let mut modes = info.geometry;
        // The hardware would start no lanes for a shader that emits nothing.
        modes.max_vertices = modes.max_vertices.max(1);
        let vertices = u32::from(modes.max_vertices);
        let invocations = u32::from(modes.invocations);
        if vertices * record > MOST_EMITTED_DWORDS {
            return Err(format!(
                "the geometry shader emits {vertices} vertices of {record} components; the limit is {MOST_EMITTED_DWORDS} components in all"
            ));
        }
        let is_tessellated = info.merged_with == Some(ShaderStage::TessellationEvaluation);
        let mut interface = GeometryInterface {
            modes,
            tessellation: is_tessellated.then(|| tessellator(info, options.state)),
            ..GeometryInterface::default()
        };
        let mut demand = Demand {
            corners: modes.input as u32,
            stride: input_stride,
            slots: invocations * vertices,
            slot_stride: Table::lds_stride(record + 1),
        };
        let is_split = demand.slots > NGG_GROUP_LANES || demand.lds_bytes(1) > MAX_SHARED_SIZE;

        // gfx10 can hang if it gives each invocation a group of its own after tessellation.
        let is_legacy = match config.info().generation {
            Generation::Gfx9 => true,
            Generation::Gfx10 => is_split && is_tessellated,
            Generation::Gfx11 | Generation::Gfx12 => false,
        };
        if is_legacy {
            if config.wave_size != LEGACY_WAVE_SIZE {
                return Err(format!(
                    "after tessellation, {} runs {invocations} invocations that each emit {vertices} vertices only in waves of {LEGACY_WAVE_SIZE}, and these shaders depend on a smaller subgroup",
                    config.target.name()
                ));
            }
            demand.slots = 0;
            let primitives = demand.primitives(LEGACY_WAVE_SIZE / invocations);
            interface.group_primitives = primitives as u16;
            interface.group_vertices = demand.vertices(primitives) as u16;
            interface.vertex_dwords = record as u16;
            return Ok(Self {
                interface,
                slots: None,
                lds_bytes: demand.lds_bytes(primitives),
            });
        }

        let most = if is_split {
            // The hardware splits a primitive's invocations if it is told of too many vertices.
            let too_many = NGG_GROUP_LANES / invocations + 1;
            interface.modes.max_vertices = vertices.max(too_many) as u16;
            demand.slots = vertices;
            1
        } else {
            (NGG_GROUP_LANES / demand.slots).min(MOST_INPUTS / invocations)
        };
        let primitives = demand.primitives(most);
        let least = least_vertices(config, demand.corners);
        interface.group_primitives = primitives as u16;
        interface.group_vertices = demand.vertices(primitives).max(least) as u16;
        let slots = Slots {
            start: demand.input_dwords(primitives),
            record,
            stride: demand.slot_stride,
            of_invocation: vertices,
            in_group: primitives * demand.slots,
        };
        Ok(Self {
            interface,
            slots: Some(slots),
            lds_bytes: demand.lds_bytes(primitives),
        })
    }

    pub fn is_legacy(&self) -> bool {
        self.slots.is_none()
    }

    pub fn stage(&self) -> Stage {
        match self.slots {
            None => Stage::Geometry {
                lanes: self.interface.legacy_lanes(),
            },
            Some(_) => Stage::Ngg {
                lanes: NGG_GROUP_LANES,
            },
        }
    }
}
