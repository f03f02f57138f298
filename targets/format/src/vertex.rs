//! The formats of vertex attributes. There are more than of images, since a shader can fetch in
//! several loads what the hardware has no format for: three narrow channels, or channels of 64
//! bits.

use std::fmt;

use shc_isa::Generation;

use crate::{Format, Numeric, Packing, Select, Swizzle};

/// A format that a vertex attribute can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexFormat {
    number: i32,
    /// Where its channels lie.
    pub layout: VertexLayout,
    /// What their bits mean.
    pub numeric: Numeric,
    /// Whether blue is stored first and red third.
    pub is_bgr: bool,
}

/// How the bytes of an attribute are cut into channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexLayout {
    /// Channels of one size, side by side. Each can be loaded alone.
    Array {
        /// The size of each: 1, 2, 4 or 8.
        channel_bytes: u32,
        /// How many there are.
        channels: u32,
    },
    /// Channels that share a dword.
    Packed(Packing),
}

/// The formats that no image has. A row is a run of numbers: the first, the channels' names in
/// their order in memory, the bytes of each, and what they mean at each number in turn.
const RUNS: &[(i32, &str, u32, &[Numeric])] = {
    use Numeric::*;
    const BYTES: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
    const HALVES: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
    const WIDE: &[Numeric] = &[Uint, Sint, Float];
    &[
        (23, "RGB", 1, BYTES),
        (30, "BGR", 1, BYTES),
        (84, "RGB", 2, HALVES),
        (110, "R", 8, WIDE),
        (113, "RG", 8, WIDE),
        (116, "RGB", 8, WIDE),
        (119, "RGBA", 8, WIDE),
    ]
};

/// The names of the channels, their size and their meaning, for a number within [`RUNS`].
fn in_runs(number: i32) -> Option<(&'static str, u32, Numeric)> {
    RUNS.iter().find_map(|&(first, names, bytes, run)| {
        let place = usize::try_from(number.checked_sub(first)?).ok()?;
        Some((names, bytes, *run.get(place)?))
    })
}

impl VertexFormat {
    /// The format with this number in `VkFormat`, if an attribute can have it.
    pub fn from_vulkan(number: i32) -> Option<Self> {
        if let Some((names, channel_bytes, numeric)) = in_runs(number) {
            return Some(Self {
                number,
                layout: VertexLayout::Array {
                    channel_bytes,
                    channels: names.len() as u32,
                },
                numeric,
                is_bgr: names.starts_with('B'),
            });
        }
        let format = Format::from_vulkan(number)?;
        if !format.suits_buffers() || format == Format::A8_UNORM {
            return None;
        }
        let texel = format.texel_format();
        let packing = texel.encoding.packing;
        let layout = match packing.bits()[0] {
            bits @ (8 | 16 | 32) => VertexLayout::Array {
                channel_bytes: bits / 8,
                channels: packing.channels() as u32,
            },
            _ => VertexLayout::Packed(packing),
        };
        let Swizzle([red, ..]) = texel.swizzle;
        Some(Self {
            number,
            layout,
            numeric: texel.encoding.numeric,
            is_bgr: red == Select::Z,
        })
    }

    /// The format of so many channels of 1, 2 or 4 bytes, from red on, if there is one.
    pub fn array(channel_bytes: u32, channels: u32, numeric: Numeric) -> Option<Self> {
        // For one to four channels, the number that the unsigned integers have.
        let unsigned = match channel_bytes {
            1 => [13, 20, 27, 41],
            2 => [74, 81, 88, 95],
            4 => [98, 101, 104, 107],
            _ => return None,
        };
        let unsigned = unsigned.get((channels as usize).checked_sub(1)?)?;
        let step = (numeric as i32).min(6) - Numeric::Uint as i32;
        let layout = VertexLayout::Array {
            channel_bytes,
            channels,
        };
        Self::from_vulkan(unsigned + step).filter(|it| (it.layout, it.numeric) == (layout, numeric))
    }

    /// Every format, in the order of their numbers.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=Format::B10G11R11_UFLOAT_PACK32.to_vulkan()).filter_map(Self::from_vulkan)
    }

    /// The format with this name, in any case of letters, with or without `VK_FORMAT_`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase();
        let name = name.strip_prefix("VK_FORMAT_").unwrap_or(&name);
        Self::all().find(|format| format.to_string() == name)
    }

    /// Its number in `VkFormat`.
    pub const fn to_vulkan(self) -> i32 {
        self.number
    }

    /// What a `tbuffer` instruction names it by, if the hardware has it. The channels then arrive
    /// in their order in memory.
    pub fn instruction_number(self, generation: Generation) -> Option<u8> {
        let encoding = Format::from_vulkan(self.number)?.texel_format().encoding;
        let number = encoding.number(generation)?;
        let number = match generation {
            // The number format lies two bits lower than in an image's descriptor.
            Generation::Gfx9 => number & 0xf | number >> 6 << 4,
            _ => number,
        };
        u8::try_from(number).ok()
    }

    /// How many of red, green, blue and alpha it has.
    pub const fn channels(self) -> u32 {
        match self.layout {
            VertexLayout::Array { channels, .. } => channels,
            VertexLayout::Packed(packing) => packing.channels() as u32,
        }
    }

    /// The size of an attribute.
    pub const fn bytes(self) -> u32 {
        match self.layout {
            VertexLayout::Array {
                channel_bytes,
                channels,
            } => channel_bytes * channels,
            VertexLayout::Packed(packing) => packing.bytes(),
        }
    }

    /// What Vulkan requires an attribute's address to be a multiple of: the size of a channel, or
    /// of the whole if its name ends in `PACK32`.
    pub fn alignment(self) -> u32 {
        let is_packed = |format: Format| format.name().ends_with("PACK32");
        match self.layout {
            VertexLayout::Array { channel_bytes, .. }
                if !Format::from_vulkan(self.number).is_some_and(is_packed) =>
            {
                channel_bytes
            }
            _ => self.bytes(),
        }
    }
}

impl fmt::Display for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((names, bytes, numeric)) = in_runs(self.number) else {
            return Format::from_vulkan(self.number).ok_or(fmt::Error)?.fmt(f);
        };
        for name in names.chars() {
            write!(f, "{name}{}", 8 * bytes)?;
        }
        match numeric {
            Numeric::Float => f.write_str("_SFLOAT"),
            _ => write!(f, "_{}", format!("{numeric:?}").to_uppercase()),
        }
    }
}
