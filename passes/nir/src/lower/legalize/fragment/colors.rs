//! How a colour is exported: in the narrowest format that its attachment loses nothing by.
//!
//! | The attachment's channels | Export |
//! |---|---|
//! | Up to 11 bits, or 16-bit floats | Four 16-bit floats |
//! | Integers of up to 16 bits | Four 16-bit integers, clamped to the attachment's range |
//! | 16-bit fractions | Four of those, but with blending as for 32 bits |
//! | 32 bits | Red, red and green, red and alpha, or all four |

use crate::lower::legalize::graphics::{Channels, Outputs};
use shc_abi::{Blending, ColorTarget, ExportFormat, GraphicsState};
use shc_format::{Format, Numeric};
use shc_isa::Generation;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

const ALPHA: u8 = 1 << 3;

/// The colour attachments of a pipeline.
pub struct Colors<'a> {
    state: &'a GraphicsState,
    has_two_sources: bool,
}

/// How the colour for one attachment is exported.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub format: ExportFormat,
    /// A bit for each channel that anything reads.
    channels: u8,
    /// The attachment's bits of red, green, blue and alpha, or 0 for one that it lacks.
    bits: [u32; 4],
}

impl<'a> Colors<'a> {
    pub fn new(state: &'a GraphicsState, has_two_sources: bool) -> Self {
        Self {
            state,
            has_two_sources,
        }
    }

    /// The attachments that the state lists.
    pub fn stated(&self) -> impl Iterator<Item = ColorTarget> {
        self.state.colors.iter().flatten().copied()
    }

    /// The attachment for an output whose values are of this kind.
    pub fn target(&self, attachment: usize, kind: TexelKind) -> ColorTarget {
        let implied = match kind {
            TexelKind::Float => Format::R8G8B8A8_UNORM,
            TexelKind::Int => Format::R32G32B32A32_SINT,
            _ => Format::R32G32B32A32_UINT,
        };
        match &self.state.colors {
            Some(stated) => stated
                .get(attachment)
                .copied()
                .unwrap_or(ColorTarget::new(0)),
            None => ColorTarget::new(implied.to_vulkan() as u32),
        }
    }

    pub fn layout(&self, attachment: usize, target: ColorTarget) -> Result<Layout, String> {
        let mut layout = Layout::default();
        let mut numeric = Numeric::Float;
        if target.format != 0 {
            let texel = attachment_format(attachment, target.format)?.texel_format();
            let stored = texel.encoding.packing.bits();
            layout.bits =
                (texel.swizzle.0).map(|select| select.channel().map_or(0, |it| stored[it]));
            numeric = texel.encoding.numeric;
        }
        let present = (0..4).filter(|&channel| layout.bits[channel] != 0);
        let present: u8 = present.map(|channel| 1 << channel).sum();
        layout.channels = present & target.write_mask;
        let blends_by_alpha = target.blending == Blending::WithSourceAlpha || self.has_two_sources;
        if layout.channels != 0 && blends_by_alpha
            || attachment == 0 && self.state.alpha_to_coverage
        {
            layout.channels |= ALPHA;
        }

        let widest = layout.bits.into_iter().max().unwrap_or(0);
        let blends = target.blending != Blending::Off || self.has_two_sources;
        layout.format = match (numeric, widest) {
            _ if layout.channels == 0 => ExportFormat::None,
            (Numeric::Uint, 1..=16) => ExportFormat::Uint16,
            (Numeric::Sint, 1..=16) => ExportFormat::Sint16,
            // The hardware cannot blend these two.
            (Numeric::Unorm, 16) if !blends => ExportFormat::Unorm16,
            (Numeric::Snorm, 16) if !blends => ExportFormat::Snorm16,
            (Numeric::Float, 16) | (_, 1..16) => ExportFormat::Float16,
            _ => [ExportFormat::R32, ExportFormat::Rg32, ExportFormat::Ra32]
                .into_iter()
                .find(|format| (present | layout.channels) & !format.channels() == 0)
                .unwrap_or(ExportFormat::Rgba32),
        };
        Ok(layout)
    }
}

fn attachment_format(attachment: usize, number: u32) -> Result<Format, String> {
    let format = Format::from_vulkan(number as i32);
    let is_scaled =
        |format: Format| matches!(format.numeric(), Numeric::Uscaled | Numeric::Sscaled);
    format
        .filter(|&it| it.is_colour() && !it.is_compressed() && !it.is_64_bit() && !is_scaled(it))
        .ok_or_else(|| {
            let name = format.map_or(number.to_string(), |format| format.to_string());
            format!("colour attachment {attachment} has format {name}, which is not supported for attachments")
        })
}

/// Whether an export has its channels in the halves of two VGPRs.
pub fn is_packed(format: ExportFormat) -> bool {
    use ExportFormat::*;
    matches!(format, Float16 | Unorm16 | Snorm16 | Uint16 | Sint16)
}

/// Puts the four dwords of a 32-bit format where the chip wants them.
pub fn arranged(generation: Generation, format: ExportFormat, channels: Channels) -> Channels {
    let [red, _, _, alpha] = channels;
    match format {
        ExportFormat::Ra32 if generation >= Generation::Gfx10 => [red, alpha, None, None],
        _ => channels,
    }
}

impl Layout {
    /// The dwords of the export, from the values that the shader has stored.
    pub fn encode(
        &self,
        s: &mut Simplifier,
        generation: Generation,
        stores: &[(Io, Value)],
    ) -> Channels {
        let has_halves = self.format == ExportFormat::Float16
            && stores.iter().all(|&(_, value)| s.ty(value).bits == 16);
        let mut channels = Channels::default();
        for &(io, value) in stores
            .iter()
            .filter(|(io, _)| self.channels >> io.component & 1 != 0)
        {
            let channel = usize::from(io.component);
            channels[channel] = Some(match has_halves {
                true => value,
                false => {
                    let value = Outputs::widened(s, io.kind, value);
                    self.clamped(s, self.bits[channel], value)
                }
            });
        }
        if !is_packed(self.format) {
            return arranged(generation, self.format, channels);
        }
        let [red, green, blue, alpha] = channels;
        [
            self.pack(s, [red, green]),
            self.pack(s, [blue, alpha]),
            None,
            None,
        ]
    }

    /// The hardware keeps only the low bits of an integer that is too wide for its attachment.
    fn clamped(&self, s: &mut Simplifier, bits: u32, value: Value) -> Value {
        match (self.format, bits) {
            (ExportFormat::Uint16, 1..16) => build!(s, (Umin value {(1u32 << bits) - 1})),
            (ExportFormat::Sint16, 1..16) => {
                let most = (1u32 << (bits - 1)) - 1;
                build!(s, (Imin (Imax value {!most}) most))
            }
            _ => value,
        }
    }

    fn pack(&self, s: &mut Simplifier, pair: [Option<Value>; 2]) -> Option<Value> {
        let bits = s.ty(pair[0].or(pair[1])?).bits;
        let pair = pair.map(|half| half.unwrap_or_else(|| s.constant(bits, 0)));
        let mut of_vector = |op| {
            let vector = s.vector(&pair);
            s.alu(op, &[vector])
        };
        Some(match self.format {
            ExportFormat::Uint16 => of_vector(Op::PackUint2x16),
            ExportFormat::Sint16 => of_vector(Op::PackSint2x16),
            ExportFormat::Unorm16 => s.inst(Op::PackUnormColorAmd, Type::B32, &pair, Attrs::None),
            ExportFormat::Snorm16 => s.inst(Op::PackSnormColorAmd, Type::B32, &pair, Attrs::None),
            _ if bits == 16 => s.alu(Op::Pack32_2x16Split, &pair),
            _ => s.alu(Op::PackHalf2x16RtzSplit, &pair),
        })
    }
}
