//! The colour unit: blending, logic ops and write masks.

use std::array::from_fn;

use shc_texture::{Numeric, Texel, TexelFormat};

use super::stages::Fragment;
use super::state::{BlendEquation, BlendEquations, BlendFactor, BlendOp, DrawState, LogicOp};
use super::surface::{Pixel, Surface, samples_in};

const ALPHA: usize = 3;

/// A colour attachment, and how a draw writes to it.
pub struct ColourTarget<'a> {
    surface: Surface<'a>,
    location: usize,
    /// The bits of a sample that the write mask protects.
    kept_bits: u128,
    sets_alpha_to_one: bool,
    combination: Combination,
}

/// How the shader's colour and the attachment's become one.
enum Combination {
    Replace,
    Logic(LogicOp),
    Blend(Blender),
}

impl<'a> ColourTarget<'a> {
    /// `exported` has a bit for each channel that the shader gives. There is no target if no
    /// channel would be written.
    pub fn new(
        surface: Surface<'a>,
        location: usize,
        exported: u8,
        state: &DrawState,
    ) -> Option<Self> {
        let format = surface.format;
        let numeric = format.encoding.numeric;
        let blend = state.blend.attachments.get(location);
        let blend = blend.copied().unwrap_or_default();
        let written_bits = bits_of_channels(format, blend.write_mask & exported);
        let combination = match (state.blend.logic_op, blend.equations) {
            (Some(_), _) if matches!(numeric, Numeric::Float | Numeric::Srgb) => {
                Combination::Replace
            }
            (Some(op), _) => Combination::Logic(op),
            (None, Some(equations)) if !format.is_integer() => Combination::Blend(Blender {
                equations,
                constant: state.blend.constants,
                least: match numeric {
                    Numeric::Unorm | Numeric::Srgb => Some(0.0),
                    Numeric::Snorm => Some(-1.0),
                    _ => None,
                },
            }),
            (None, _) => Combination::Replace,
        };
        (written_bits != 0).then_some(Self {
            surface,
            location,
            kept_bits: bits_of_channels(format, 0xf) & !written_bits,
            sets_alpha_to_one: state.multisample.alpha_to_one && !format.is_integer(),
            combination,
        })
    }

    /// Writes a fragment to those samples of a pixel that are in the mask.
    #[inline]
    pub fn write(&self, pixel: Pixel, samples: u8, fragment: &Fragment) {
        let format = self.surface.format;
        let source = self.colour(fragment, self.location);
        if matches!(self.combination, Combination::Replace) && self.kept_bits == 0 {
            let bits = format.pack(source);
            return samples_in(samples).for_each(|it| self.surface.sample(pixel, it).store(bits));
        }
        for sample in samples_in(samples) {
            let sample = self.surface.sample(pixel, sample);
            let stored = sample.load();
            let combined = match &self.combination {
                Combination::Replace => format.pack(source),
                Combination::Logic(op) => op.apply(format.pack(source), stored),
                Combination::Blend(blender) => {
                    let second = self.colour(fragment, 1);
                    format.pack(blender.blend(source, second, format.unpack(stored)))
                }
            };
            sample.store(combined & !self.kept_bits | stored & self.kept_bits);
        }
    }

    #[inline]
    fn colour(&self, fragment: &Fragment, location: usize) -> Texel {
        let mut colour = fragment.colours[location];
        if self.sets_alpha_to_one {
            colour[ALPHA] = 1f32.to_bits();
        }
        colour
    }
}

/// The bits of a texel that hold those of red, green, blue and alpha that are in the mask.
fn bits_of_channels(format: TexelFormat, mask: u8) -> u128 {
    let is_chosen = format
        .swizzle
        .undo(from_fn(|channel| u32::from(mask >> channel & 1)));
    let widths = format.encoding.packing.bits().iter().enumerate();
    widths.rev().fold(0, |above, (stored, &width)| {
        above << width | (u128::from(is_chosen[stored]) * ((1 << width) - 1))
    })
}

impl LogicOp {
    /// The bits of an op's number are its truth table.
    fn apply(self, source: u128, destination: u128) -> u128 {
        let cases = [
            source & destination,
            source & !destination,
            !source & destination,
            !source & !destination,
        ];
        let chosen = (0..4).filter(|case| self as u8 >> case & 1 != 0);
        chosen.fold(0, |bits, case| bits | cases[case])
    }
}

type Colour = [f32; 4];

struct Blender {
    equations: BlendEquations,
    constant: Colour,
    /// With a normalised format, colours and factors are clamped between this and 1.
    least: Option<f32>,
}

/// The colours that a factor can be taken from.
struct Inputs {
    source: Colour,
    second_source: Colour,
    destination: Colour,
    constant: Colour,
}

impl Blender {
    fn blend(&self, source: Texel, second_source: Texel, destination: Texel) -> Texel {
        let read = |texel: Texel| texel.map(|bits| self.clamp(f32::from_bits(bits)));
        let inputs = Inputs {
            source: read(source),
            second_source: read(second_source),
            destination: destination.map(f32::from_bits),
            constant: self.constant.map(|value| self.clamp(value)),
        };
        from_fn(|channel| {
            let equation = match channel {
                ALPHA => &self.equations.alpha,
                _ => &self.equations.colour,
            };
            self.solve(equation, &inputs, channel).to_bits()
        })
    }

    #[inline]
    fn clamp(&self, value: f32) -> f32 {
        self.least.map_or(value, |least| value.max(least).min(1.0))
    }

    #[inline]
    fn solve(&self, equation: &BlendEquation, inputs: &Inputs, channel: usize) -> f32 {
        let source = inputs.source[channel];
        let destination = inputs.destination[channel];
        let product = |value: f32, factor: BlendFactor| match factor {
            // The term is left out, even if the value is infinite.
            BlendFactor::Zero => 0.0,
            _ => value * self.clamp(inputs.factor(factor, channel)),
        };
        let source_term = product(source, equation.source);
        let destination_term = product(destination, equation.destination);
        match equation.op {
            BlendOp::Add => source_term + destination_term,
            BlendOp::Subtract => source_term - destination_term,
            BlendOp::ReverseSubtract => destination_term - source_term,
            BlendOp::Min => source.min(destination),
            BlendOp::Max => source.max(destination),
        }
    }
}

impl Inputs {
    #[inline]
    fn factor(&self, factor: BlendFactor, channel: usize) -> f32 {
        use BlendFactor::*;
        match factor {
            Zero => 0.0,
            One => 1.0,
            SourceColour => self.source[channel],
            OneMinusSourceColour => 1.0 - self.source[channel],
            DestinationColour => self.destination[channel],
            OneMinusDestinationColour => 1.0 - self.destination[channel],
            SourceAlpha => self.source[ALPHA],
            OneMinusSourceAlpha => 1.0 - self.source[ALPHA],
            DestinationAlpha => self.destination[ALPHA],
            OneMinusDestinationAlpha => 1.0 - self.destination[ALPHA],
            ConstantColour => self.constant[channel],
            OneMinusConstantColour => 1.0 - self.constant[channel],
            ConstantAlpha => self.constant[ALPHA],
            OneMinusConstantAlpha => 1.0 - self.constant[ALPHA],
            SourceAlphaSaturate if channel == ALPHA => 1.0,
            SourceAlphaSaturate => self.source[ALPHA].min(1.0 - self.destination[ALPHA]),
            Source1Colour => self.second_source[channel],
            OneMinusSource1Colour => 1.0 - self.second_source[channel],
            Source1Alpha => self.second_source[ALPHA],
            OneMinusSource1Alpha => 1.0 - self.second_source[ALPHA],
        }
    }
}
