//! The level of detail: from derivatives or a number to the levels that a sample reads.

use shc_isa::Dim;

use super::{Lookup, Texture, cube};
use crate::{Filter, Sampler};

/// Fractions of a level, as of a texel, have 8 bits.
pub const STEPS: f32 = 256.0;
/// Derivatives of zero give this, and not minus infinity.
const LEAST_LOD: f32 = -128.0;

/// How much the coordinates change from one pixel to the next. Those of a cube are on its face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gradients {
    /// To the right.
    pub dx: [f32; 3],
    /// Downwards.
    pub dy: [f32; 3],
}

/// Where a lookup's level of detail comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Lod {
    /// It is 0. A gather then reads the view's first level, whatever the sampler says.
    #[default]
    Zero,
    /// The shader gives it.
    Explicit(f32),
    /// It follows from derivatives, which the shader gives or [`Texture::gradients_in_quad`] finds.
    Gradients(Gradients),
}

/// What a lookup reads.
pub struct Footprint {
    /// Before any clamp, and with the biases.
    pub raw_lod: f32,
    /// From the view's first level. A fraction blends two.
    pub level: f32,
    /// Within a level.
    pub filter: Filter,
    /// Anisotropy averages so many points, spread over `axis`.
    pub points: u32,
    pub axis: [f32; 3],
}

impl Texture {
    /// The derivatives of an implicit LOD, from the coordinates of a quad's top left, top right
    /// and bottom left lanes. All four lanes share them.
    pub fn gradients_in_quad(&self, [origin, right, below]: [[f32; 3]; 3]) -> Gradients {
        let towards = |other: [f32; 3]| match self.image.dim {
            Dim::Cube => {
                let [s, t] = cube::projected(other, cube::layer_and_face(origin[2]).1);
                [s - origin[0], t - origin[1], 0.0]
            }
            _ => std::array::from_fn(|axis| other[axis] - origin[axis]),
        };
        Gradients {
            dx: towards(right),
            dy: towards(below),
        }
    }

    /// What `image_get_lod` gives: the level that a sample would read, and the LOD before clamps.
    pub fn query_lod(&self, sampler: &Sampler, gradients: Gradients) -> [f32; 2] {
        if self.is_null() {
            return [0.0; 2];
        }
        let lookup = Lookup {
            lod: Lod::Gradients(gradients),
            ..Lookup::default()
        };
        let footprint = self.footprint(sampler, &lookup);
        [footprint.level, footprint.raw_lod]
    }

    /// The view has a level.
    pub(super) fn footprint(&self, sampler: &Sampler, lookup: &Lookup) -> Footprint {
        let state = &sampler.state;
        let mut points = 1;
        let mut axis = [0.0; 3];
        let unbiased = match lookup.lod {
            Lod::Zero => 0.0,
            Lod::Explicit(lod) => lod,
            Lod::Gradients(Gradients { dx, dy }) => {
                let across = self.length_in_texels(sampler, dx);
                let down = self.length_in_texels(sampler, dy);
                let longer = across.max(down);
                // Points are not set closer than a texel.
                let ratio = (longer / across.min(down).max(1.0))
                    .max(1.0)
                    .min(state.max_anisotropy as f32);
                points = ratio.ceil() as u32;
                axis = if across >= down { dx } else { dy };
                (longer / ratio).log2().max(LEAST_LOD)
            }
        };
        let raw_lod = ((unbiased + state.lod_bias + lookup.bias) * STEPS).round() / STEPS;
        // Unlike `clamp`, `max` and `min` take a NaN, and bounds in the wrong order.
        let least = state.min_lod.max(lookup.min_lod);
        let view_least = self.image.min_lod - self.image.first_level as f32;
        let lod = raw_lod.max(least).min(state.max_lod).max(view_least);
        let level = lod.max(0.0).min((self.levels - 1) as f32);
        let is_integer = self.image.format.is_integer();
        Footprint {
            raw_lod,
            level: match state.mip_filter {
                _ if sampler.ignores_levels || state.is_unnormalised => 0.0,
                Filter::Linear if !is_integer => level,
                _ => nearest_level(level),
            },
            filter: match lod {
                _ if is_integer => Filter::Nearest,
                ..=0.0 => state.mag_filter,
                _ => state.min_filter,
            },
            points: if is_integer { 1 } else { points },
            axis,
        }
    }

    fn length_in_texels(&self, sampler: &Sampler, step: [f32; 3]) -> f32 {
        let extent = match sampler.state.is_unnormalised {
            true => [1; 3],
            false => self.level(0).extent,
        };
        let axes = 0..usize::from(self.image.dim.axes());
        let squares = axes.map(|axis| (f64::from(step[axis]) * f64::from(extent[axis])).powi(2));
        squares.sum::<f64>().sqrt() as f32
    }
}

/// Half way between two levels, the larger is nearest.
pub fn nearest_level(level: f32) -> f32 {
    (level + 0.5).ceil() - 1.0
}
