//! The LDS that a fragment wave starts with: for each attribute and each of the wave's primitives,
//! the coefficients P0, P10 and P20 of four channels.

use half::f16;
use shc_sim::{FaultKind, NewWave, POISON};

use super::order::VertexOrder;
use crate::draw::{Geometry, Rasterised};
use crate::rsrc::{field, is_set};

const ONE: u32 = 1f32.to_bits();
const BYTES_OF_ATTRIBUTE: u32 = 48;
/// The parameters start at a multiple of this, which is never 0, so that code which does not set m0
/// goes astray.
pub const OFFSET_UNIT: u32 = 128;
pub const OFFSETS: usize = 3;

/// The LDS for the parameters of a wave with so many primitives.
pub fn lds_bytes(attributes: usize, primitives: usize) -> u32 {
    OFFSET_UNIT * OFFSETS as u32 + BYTES_OF_ATTRIBUTE * (attributes * primitives) as u32
}

/// One `SPI_PS_INPUT_CNTL`.
#[derive(Clone, Copy)]
pub struct Attribute {
    source: Source,
    /// On a point it is the sprite's coordinates instead.
    is_sprite: bool,
}

#[derive(Clone, Copy)]
enum Source {
    Constant([u32; 4]),
    Parameter(usize, Form),
    /// A parameter that the whole primitive has.
    OfPrimitive(usize),
}

#[derive(Clone, Copy)]
enum Form {
    Smooth,
    /// Two 16-bit floats in each channel, of which only the valid ones are prepared.
    Halves {
        valid: [bool; 2],
    },
    Flat,
    /// The three vertices' own values.
    PerVertex {
        in_vulkan_order: bool,
    },
}

impl Attribute {
    pub fn decode(control: u32) -> Self {
        const DEFAULTS: [[u32; 4]; 4] = [[0; 4], [0, 0, 0, ONE], [ONE, ONE, ONE, 0], [ONE; 4]];
        let parameter = |form| Source::Parameter(field(control, 4, 0) as usize, form);
        let is_flat = is_set(control, 10);
        let source = match is_set(control, 5) {
            true if is_flat => parameter(Form::PerVertex {
                in_vulkan_order: is_set(control, 11),
            }),
            true => Source::Constant(DEFAULTS[field(control, 9, 8) as usize]),
            false if is_flat => parameter(Form::Flat),
            false if is_set(control, 19) => parameter(Form::Halves {
                valid: [24, 25].map(|bit| is_set(control, bit)),
            }),
            false => parameter(Form::Smooth),
        };
        Self {
            source,
            is_sprite: is_set(control, 17),
        }
    }

    pub fn of_primitive(control: u32) -> Self {
        if is_set(control, 5) {
            return Self::decode(control);
        }
        Self {
            source: Source::OfPrimitive(field(control, 4, 0) as usize),
            is_sprite: false,
        }
    }

    /// By channel.
    fn coefficients(
        self,
        geometry: &Geometry,
        order: VertexOrder,
        primitive: u32,
    ) -> [[u32; 3]; 4] {
        let (index, form) = match self.source {
            _ if self.is_sprite && geometry.corners == 1 => {
                return [[0, ONE, 0], [0, 0, ONE], [0; 3], [ONE, 0, 0]];
            }
            Source::Constant(vector) => return vector.map(|value| [value, 0, 0]),
            Source::OfPrimitive(index) => {
                let count = geometry.parameters_per_vertex;
                let mut lists = geometry.primitive_parameters.chunks(count.max(1));
                let vector = lists
                    .nth(primitive as usize)
                    .and_then(|list| list.get(index));
                return vector.unwrap_or(&[POISON; 4]).map(|value| [value, 0, 0]);
            }
            Source::Parameter(index, form) => (index, form),
        };
        let corners = match form {
            // The provoking vertex counts, wherever the rasteriser has put it.
            Form::Flat => [0; 3],
            Form::PerVertex {
                in_vulkan_order: true,
            } => order.of_vulkan(),
            _ => order.of_rasteriser(primitive),
        };
        let vectors = corners.map(|corner| {
            let vertex = geometry.primitives[primitive as usize][corner];
            let vector = geometry.parameters_of(vertex).get(index);
            vector.copied().unwrap_or([POISON; 4])
        });
        [0, 1, 2, 3].map(|channel| {
            let mut values = form.coefficients(vectors.map(|vector| vector[channel]));
            if !matches!(form, Form::PerVertex { .. }) {
                // An infinity less itself would not give this.
                values[geometry.corners..].fill(0);
            }
            values
        })
    }
}

impl Form {
    fn coefficients(self, [first, second, third]: [u32; 3]) -> [u32; 3] {
        match self {
            Self::Flat => [first, 0, 0],
            Self::PerVertex { .. } => [first, second, third],
            Self::Smooth => {
                let less_first = |word| (f32::from_bits(word) - f32::from_bits(first)).to_bits();
                [first, less_first(second), less_first(third)]
            }
            Self::Halves { valid } => {
                let less_first = |word: u32| {
                    let half = |word: u32, shift: u32| f16::from_bits((word >> shift) as u16);
                    let difference = |shift| (half(word, shift) - half(first, shift)).to_bits();
                    u32::from(difference(0)) | u32::from(difference(16)) << 16
                };
                let [low, high] = valid.map(|is_valid| 0xffff * u32::from(is_valid));
                let kept = low | high << 16;
                [first, less_first(second), less_first(third)].map(|it| it & kept | POISON & !kept)
            }
        }
    }
}

/// Writes the parameters of a wave with these quads from `offset` on. The result is what tells the
/// wave of them: the offset, and bit 15 + q for each later quad q that starts a primitive.
pub fn fill(
    attributes: &[Attribute],
    quads: &Rasterised,
    order: VertexOrder,
    offset: u32,
    wave: &mut NewWave,
) -> Result<u32, FaultKind> {
    let runs = || quads.quads.chunk_by(|a, b| a.facet == b.facet);
    let mut address = offset;
    for attribute in attributes {
        for run in runs() {
            let primitive = quads.facets[run[0].facet as usize].primitive;
            let coefficients = attribute.coefficients(quads.geometry, order, primitive);
            wave.set_lds(address, coefficients.as_flattened().as_chunks().0)?;
            address += BYTES_OF_ATTRIBUTE;
        }
    }
    let mut prim_mask = offset;
    for (quad, pair) in (1..).zip(quads.quads.windows(2)) {
        prim_mask |= u32::from(pair[0].facet != pair[1].facet) << (15 + quad);
    }
    Ok(prim_mask)
}
