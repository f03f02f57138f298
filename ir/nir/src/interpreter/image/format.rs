//! Texel formats. There is no table: Vulkan's name of a format says all that there is to know.

use crate::interpreter::integer::signed;
use crate::{TexelKind, Type};
use half::f16;

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Sfloat,
    /// A half without its sign and its last bits, or the fraction of a shared exponent.
    Ufloat,
    Srgb,
}

const NUMBERS: [(&str, Number); 9] = [
    ("UNORM", Number::Unorm),
    ("SNORM", Number::Snorm),
    ("USCALED", Number::Uscaled),
    ("SSCALED", Number::Sscaled),
    ("UINT", Number::Uint),
    ("SINT", Number::Sint),
    ("SFLOAT", Number::Sfloat),
    ("UFLOAT", Number::Ufloat),
    ("SRGB", Number::Srgb),
];

const ALPHA: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Field {
    shift: u8,
    bits: u8,
}

impl Field {
    fn mask(self) -> u64 {
        Type::scalar(self.bits).mask()
    }

    fn of(self, texel: u128) -> u64 {
        (texel >> self.shift) as u64 & self.mask()
    }
}

/// The layout of a texel of up to 16 bytes. Compressed formats and those with both depth and
/// stencil have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Red, green, blue and alpha. Depth or stencil is red.
    channels: [Option<Field>; 4],
    shared_exponent: Option<Field>,
    number: Number,
    bytes: u8,
}

impl Format {
    /// The format of such a name as `R8G8B8A8_UNORM` or `A2B10G10R10_UINT_PACK32`.
    pub fn named(name: &str) -> Option<Self> {
        let (name, is_packed) = match name.rsplit_once("_PACK") {
            Some((before, _)) => (before, true),
            None => (name, false),
        };
        let (fields, number) = name.rsplit_once('_')?;
        let mut format = Self {
            channels: [None; 4],
            shared_exponent: None,
            number: NUMBERS.iter().find(|row| row.0 == number)?.1,
            bytes: 0,
        };
        let fields = fields.replace('_', "");
        let letters = fields.matches(char::is_alphabetic);
        let sizes = fields.split(char::is_alphabetic).skip(1);
        let mut fields: Vec<_> = letters.zip(sizes).collect();
        // A packed format is named from its highest bits down.
        if is_packed {
            fields.reverse();
        }
        let mut shift = 0u8;
        for (letter, size) in fields {
            let bits = size.parse().ok().filter(|bits| (1..=64).contains(bits))?;
            let field = Some(Field { shift, bits });
            match letter {
                "D" | "S" => format.channels[0] = field,
                "E" => format.shared_exponent = field,
                "X" => {}
                _ => format.channels["RGBA".find(letter)?] = field,
            }
            shift = shift.checked_add(bits).filter(|&end| end <= 128)?;
        }
        format.bytes = shift / 8;
        let has_size = |field: &Field| match format.number {
            Number::Uint | Number::Sint => true,
            Number::Sfloat => matches!(field.bits, 16 | 32),
            _ => {
                (2..=24).contains(&field.bits) || format.number == Number::Unorm && field.bits == 1
            }
        };
        let is_whole = shift != 0 && shift.is_multiple_of(8);
        (is_whole && format.channels.iter().flatten().all(has_size)).then_some(format)
    }

    /// The size of a texel.
    pub fn bytes(self) -> usize {
        self.bytes.into()
    }

    /// What a shader reads it as.
    pub fn kind(self) -> TexelKind {
        match self.number {
            Number::Uint => TexelKind::Uint,
            Number::Sint => TexelKind::Int,
            _ => TexelKind::Float,
        }
    }

    /// The bits of red, green, blue or alpha; 0 if it has no such channel.
    pub fn channel_bits(self, channel: usize) -> u8 {
        self.channels[channel].map_or(0, |field| field.bits)
    }

    /// A number as a channel holds it once it is read: the bits of a 32-bit float, or an integer.
    pub(super) fn channel_of(self, number: f64) -> u64 {
        match self.kind() {
            TexelKind::Float => (number as f32).to_bits().into(),
            _ => number as i64 as u64,
        }
    }

    /// A colour cut to the channels that the format has. The others are 0, or 1 for alpha.
    pub(super) fn with_defaults(self, colour: [u64; 4]) -> [u64; 4] {
        std::array::from_fn(|index| match self.channels[index] {
            Some(_) => colour[index],
            None => self.channel_of(f64::from(u8::from(index == ALPHA))),
        })
    }

    /// Whether its values lie between 0 and 1.
    pub(super) fn is_unorm(self) -> bool {
        self.number == Number::Unorm
    }

    /// The four channels: each the bits of a 32-bit float, or an integer extended to 64 bits.
    pub fn read(self, texel: u128) -> [u64; 4] {
        let channel = |index: usize| {
            let Some(field) = self.channels[index] else {
                return 0;
            };
            let raw = field.of(texel);
            let most = field.mask() as f64;
            self.channel_of(match (self.number, self.shared_exponent) {
                (Number::Uint, _) => return raw,
                (Number::Sint, _) => return signed(field.bits, raw) as u64,
                (Number::Sfloat, _) if field.bits == 32 => return raw,
                (Number::Sfloat, _) => f16::from_bits(raw as u16).to_f64(),
                (Number::Ufloat, Some(exponent)) => {
                    raw as f64 * 2f64.powi(exponent.of(texel) as i32 - 15 - i32::from(field.bits))
                }
                (Number::Ufloat, None) => f16::from_bits((raw << 15 >> field.bits) as u16).to_f64(),
                (Number::Srgb, _) if index != ALPHA => from_srgb(raw as f64 / most),
                (Number::Unorm | Number::Srgb, _) => raw as f64 / most,
                (Number::Snorm, _) => {
                    (signed(field.bits, raw) as f64 / (most / 2.0).floor()).max(-1.0)
                }
                (Number::Uscaled, _) => raw as f64,
                (Number::Sscaled, _) => signed(field.bits, raw) as f64,
            })
        };
        self.with_defaults([0, 1, 2, 3].map(channel))
    }

    /// The texel for four such channels. An integer that does not fit is clamped. `None` for a
    /// format that no shader can write.
    pub fn write(self, colour: [u64; 4]) -> Option<u128> {
        let mut texel = 0;
        for (field, channel) in self.channels.iter().zip(colour) {
            let Some(field) = field else { continue };
            let most = field.mask();
            let float = f32::from_bits(channel as u32);
            let scaled = |least, scale: u64| {
                (f64::from(float).clamp(least, 1.0) * scale as f64).round_ties_even() as i64 as u64
            };
            let raw = match self.number {
                Number::Uint => channel.min(most),
                Number::Sint => {
                    (channel as i64).clamp(!(most / 2) as i64, (most / 2) as i64) as u64
                }
                Number::Sfloat if field.bits == 32 => channel,
                Number::Sfloat => f16::from_f32(float).to_bits().into(),
                Number::Ufloat if self.shared_exponent.is_none() => {
                    let positive = if float < 0.0 { 0.0 } else { float.abs() };
                    u64::from(f16::from_f32(positive).to_bits()) << field.bits >> 15
                }
                Number::Unorm => scaled(0.0, most),
                Number::Snorm => scaled(-1.0, most / 2),
                _ => return None,
            };
            texel |= u128::from(raw & most) << field.shift;
        }
        Some(texel)
    }
}

fn from_srgb(encoded: f64) -> f64 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        ((encoded + 0.055) / 1.055).powf(2.4)
    }
}
