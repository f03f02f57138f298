//! The VGPRs that a fragment wave starts with. Helpers get them too.

use shc_isa::Reg;
use shc_sim::{FaultKind, NewWave, POISON, low_bits};

use super::order::{Corners, VertexOrder};
use super::registers::FragmentStage;
use crate::draw::{Facet, Quad, Rasterised};

/// Where in its pixel a value is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Sample,
    Centre,
    /// The centre of a pixel that is wholly covered, and otherwise a covered sample.
    Centroid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Perspective(Place),
    PullModel,
    Linear(Place),
    LineStipple,
    /// x, y, z or w.
    Position(usize),
    Facing,
    Ancillary,
    Coverage,
    Pixel,
}

impl Input {
    /// In the order of the bits of `SPI_PS_INPUT_ENA`.
    pub const BY_BIT: [Self; 16] = [
        Self::Perspective(Place::Sample),
        Self::Perspective(Place::Centre),
        Self::Perspective(Place::Centroid),
        Self::PullModel,
        Self::Linear(Place::Sample),
        Self::Linear(Place::Centre),
        Self::Linear(Place::Centroid),
        Self::LineStipple,
        Self::Position(0),
        Self::Position(1),
        Self::Position(2),
        Self::Position(3),
        Self::Facing,
        Self::Ancillary,
        Self::Coverage,
        Self::Pixel,
    ];

    pub fn vgprs(self) -> u32 {
        match self {
            Self::Perspective(_) | Self::Linear(_) => 2,
            Self::PullModel => 3,
            _ => 1,
        }
    }

    /// For barycentrics at the centroid, those at the centre.
    fn at_centre(self) -> Option<Self> {
        match self {
            Self::Perspective(Place::Centroid) => Some(Self::Perspective(Place::Centre)),
            Self::Linear(Place::Centroid) => Some(Self::Linear(Place::Centre)),
            _ => None,
        }
    }
}

/// One lane of a wave.
struct Pixel<'a> {
    facet: &'a Facet,
    /// The facet's vertices, as the wave has them.
    corners: Corners,
    quad: &'a Quad,
    /// Its place in the quad.
    index: usize,
    sample_positions: &'a [[f32; 2]],
}

impl Pixel<'_> {
    fn coordinates(&self) -> [u32; 2] {
        let [left, top] = self.quad.corner.map(u32::from);
        [left + self.index as u32 % 2, top + self.index as u32 / 2]
    }

    /// In the framebuffer's coordinates.
    fn point(&self, place: Place) -> [f64; 2] {
        let coverage = self.quad.coverage[self.index];
        let is_partly_covered = coverage != 0 && coverage != all_samples(self.sample_positions);
        let sample = match place {
            Place::Sample => self.quad.sample.map(usize::from),
            Place::Centre => None,
            Place::Centroid => is_partly_covered.then(|| coverage.trailing_zeros() as usize),
        };
        let [right, down] = sample.map_or([0.5; 2], |sample| self.sample_positions[sample]);
        let [x, y] = self.coordinates().map(f64::from);
        [x + f64::from(right), y + f64::from(down)]
    }

    /// The wave's i and j, from those of the facet and the sum of all three weights.
    fn weights(&self, [i, j]: [f64; 2], sum: f64) -> [f64; 2] {
        let [_, second, third] = self.corners;
        [second, third].map(|corner| [sum - i - j, i, j][corner])
    }

    /// The VGPRs of an input, of which it may have fewer than three.
    #[inline]
    fn value_of(&self, input: Input, stage: &FragmentStage) -> [u32; 3] {
        /// The bits that are neither the shading rate, the sample nor the layer.
        const REST_OF_ANCILLARY: u32 = 0xc000_f0c3;
        let facet = self.facet;
        let float = |value: f64| (value as f32).to_bits();
        let word = match input {
            Input::Perspective(place) => {
                let point = self.point(place);
                let reciprocal_w = facet.reciprocal_w.at(point);
                let weights = facet
                    .perspective
                    .map(|plane| plane.at(point) / reciprocal_w);
                let [i, j] = self.weights(weights, 1.0);
                return [float(i), float(j), 0];
            }
            Input::Linear(place) => {
                let point = self.point(place);
                let [i, j] = self.weights(facet.linear.map(|plane| plane.at(point)), 1.0);
                return [float(i), float(j), 0];
            }
            Input::PullModel => {
                let point = self.point(Place::Centre);
                let reciprocal_w = facet.reciprocal_w.at(point);
                let weights = facet.perspective.map(|plane| plane.at(point));
                let [i, j] = self.weights(weights, reciprocal_w);
                return [i, j, reciprocal_w].map(float);
            }
            Input::LineStipple => POISON,
            Input::Position(axis) => {
                let point = self.point(stage.position_place);
                float(match axis {
                    0 | 1 => point[axis],
                    2 => facet.depth.at(point),
                    _ => facet.reciprocal_w.at(point).recip(),
                })
            }
            Input::Facing if stage.has_integer_facing => facet.is_front_facing.into(),
            Input::Facing => float(if facet.is_front_facing { 1.0 } else { -1.0 }),
            Input::Ancillary => {
                let sample = u32::from(self.quad.sample.unwrap_or(0));
                POISON & REST_OF_ANCILLARY | sample << 8 | facet.layer << 16
            }
            Input::Coverage => self.quad.coverage[self.index].into(),
            Input::Pixel => {
                let [x, y] = self.coordinates();
                x | y << 16
            }
        };
        [word, 0, 0]
    }
}

fn all_samples(sample_positions: &[[f32; 2]]) -> u8 {
    low_bits(sample_positions.len() as u32) as u8
}

/// Whether the chip saves itself the centroids of a wave with these quads.
pub fn lacks_centroids(stage: &FragmentStage, quads: &Rasterised) -> bool {
    let covered = [all_samples(quads.sample_positions); 4];
    stage.skips_centroids && quads.quads.iter().all(|quad| quad.coverage == covered)
}

/// Fills the VGPRs of a wave with these quads.
pub fn fill(
    stage: &FragmentStage,
    quads: &Rasterised,
    order: VertexOrder,
    wave: &mut NewWave,
) -> Result<(), FaultKind> {
    let lanes = low_bits(4 * quads.quads.len() as u32);
    let is_enabled = |input| stage.inputs.iter().any(|it| it.0 == input);
    let mut values = [[0; 3]; 64];
    for &(input, first_vgpr) in &stage.inputs {
        if input.at_centre().is_some_and(is_enabled) && lacks_centroids(stage, quads) {
            continue;
        }
        for (quad, values) in quads.quads.iter().zip(values.as_chunks_mut::<4>().0) {
            let facet = &quads.facets[quad.facet as usize];
            let corners = order.of_rasteriser(facet.primitive);
            for (index, value) in values.iter_mut().enumerate() {
                let pixel = Pixel {
                    facet,
                    corners,
                    quad,
                    index,
                    sample_positions: quads.sample_positions,
                };
                *value = pixel.value_of(input, stage);
            }
        }
        for dword in 0..input.vgprs() {
            let vgpr = Reg::vgpr(first_vgpr + dword);
            wave.set_lanes(vgpr, lanes, |lane| values[lane][dword as usize])?;
        }
    }
    Ok(())
}
