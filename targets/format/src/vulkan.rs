//! The table of Vulkan's formats.

use crate::{Encoding, Numeric, Packing, Select, Swizzle, Texel, TexelFormat};

macro_rules! formats {
    ($($name:ident = $number:literal: $packing:ident $numeric:ident $swizzle:literal;)*) => {
        /// A format, by Vulkan's name and number.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Format {
            $(#[doc = concat!("`VK_FORMAT_", stringify!($name), "`.")] $name = $number,)*
        }

        impl Format {
            /// Every format, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Vulkan's name, without `VK_FORMAT_`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            /// The format with this number in `VkFormat`.
            pub const fn from_vulkan(number: i32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// What the hardware makes of it. With depth and stencil, this is the depth's plane.
            pub const fn texel_format(self) -> TexelFormat {
                match self {
                    $(Self::$name => TexelFormat {
                        encoding: Encoding {
                            packing: Packing::$packing,
                            numeric: Numeric::$numeric,
                        },
                        swizzle: const { Swizzle::spelled($swizzle) },
                    },)*
                }
            }
        }
    };
}

// A 64-bit channel is two of the hardware's. Its swizzle ends in 1 and 0, which are the halves of
// a 64-bit alpha of 1.
formats! {
    R4G4B4A4_UNORM_PACK16 = 2: X4Y4Z4W4 Unorm "wzyx";
    B4G4R4A4_UNORM_PACK16 = 3: X4Y4Z4W4 Unorm "yzwx";
    R5G6B5_UNORM_PACK16 = 4: X5Y6Z5 Unorm "zyx1";
    B5G6R5_UNORM_PACK16 = 5: X5Y6Z5 Unorm "xyz1";
    R5G5B5A1_UNORM_PACK16 = 6: X1Y5Z5W5 Unorm "wzyx";
    B5G5R5A1_UNORM_PACK16 = 7: X1Y5Z5W5 Unorm "yzwx";
    A1R5G5B5_UNORM_PACK16 = 8: X5Y5Z5W1 Unorm "zyxw";
    R8_UNORM = 9: X8 Unorm "x001";
    R8_SNORM = 10: X8 Snorm "x001";
    R8_USCALED = 11: X8 Uscaled "x001";
    R8_SSCALED = 12: X8 Sscaled "x001";
    R8_UINT = 13: X8 Uint "x001";
    R8_SINT = 14: X8 Sint "x001";
    R8_SRGB = 15: X8 Srgb "x001";
    R8G8_UNORM = 16: X8Y8 Unorm "xy01";
    R8G8_SNORM = 17: X8Y8 Snorm "xy01";
    R8G8_USCALED = 18: X8Y8 Uscaled "xy01";
    R8G8_SSCALED = 19: X8Y8 Sscaled "xy01";
    R8G8_UINT = 20: X8Y8 Uint "xy01";
    R8G8_SINT = 21: X8Y8 Sint "xy01";
    R8G8_SRGB = 22: X8Y8 Srgb "xy01";
    R8G8B8A8_UNORM = 37: X8Y8Z8W8 Unorm "xyzw";
    R8G8B8A8_SNORM = 38: X8Y8Z8W8 Snorm "xyzw";
    R8G8B8A8_USCALED = 39: X8Y8Z8W8 Uscaled "xyzw";
    R8G8B8A8_SSCALED = 40: X8Y8Z8W8 Sscaled "xyzw";
    R8G8B8A8_UINT = 41: X8Y8Z8W8 Uint "xyzw";
    R8G8B8A8_SINT = 42: X8Y8Z8W8 Sint "xyzw";
    R8G8B8A8_SRGB = 43: X8Y8Z8W8 Srgb "xyzw";
    B8G8R8A8_UNORM = 44: X8Y8Z8W8 Unorm "zyxw";
    B8G8R8A8_SNORM = 45: X8Y8Z8W8 Snorm "zyxw";
    B8G8R8A8_USCALED = 46: X8Y8Z8W8 Uscaled "zyxw";
    B8G8R8A8_SSCALED = 47: X8Y8Z8W8 Sscaled "zyxw";
    B8G8R8A8_UINT = 48: X8Y8Z8W8 Uint "zyxw";
    B8G8R8A8_SINT = 49: X8Y8Z8W8 Sint "zyxw";
    B8G8R8A8_SRGB = 50: X8Y8Z8W8 Srgb "zyxw";
    A8B8G8R8_UNORM_PACK32 = 51: X8Y8Z8W8 Unorm "xyzw";
    A8B8G8R8_SNORM_PACK32 = 52: X8Y8Z8W8 Snorm "xyzw";
    A8B8G8R8_USCALED_PACK32 = 53: X8Y8Z8W8 Uscaled "xyzw";
    A8B8G8R8_SSCALED_PACK32 = 54: X8Y8Z8W8 Sscaled "xyzw";
    A8B8G8R8_UINT_PACK32 = 55: X8Y8Z8W8 Uint "xyzw";
    A8B8G8R8_SINT_PACK32 = 56: X8Y8Z8W8 Sint "xyzw";
    A8B8G8R8_SRGB_PACK32 = 57: X8Y8Z8W8 Srgb "xyzw";
    A2R10G10B10_UNORM_PACK32 = 58: X10Y10Z10W2 Unorm "zyxw";
    A2R10G10B10_SNORM_PACK32 = 59: X10Y10Z10W2 Snorm "zyxw";
    A2R10G10B10_USCALED_PACK32 = 60: X10Y10Z10W2 Uscaled "zyxw";
    A2R10G10B10_SSCALED_PACK32 = 61: X10Y10Z10W2 Sscaled "zyxw";
    A2R10G10B10_UINT_PACK32 = 62: X10Y10Z10W2 Uint "zyxw";
    A2R10G10B10_SINT_PACK32 = 63: X10Y10Z10W2 Sint "zyxw";
    A2B10G10R10_UNORM_PACK32 = 64: X10Y10Z10W2 Unorm "xyzw";
    A2B10G10R10_SNORM_PACK32 = 65: X10Y10Z10W2 Snorm "xyzw";
    A2B10G10R10_USCALED_PACK32 = 66: X10Y10Z10W2 Uscaled "xyzw";
    A2B10G10R10_SSCALED_PACK32 = 67: X10Y10Z10W2 Sscaled "xyzw";
    A2B10G10R10_UINT_PACK32 = 68: X10Y10Z10W2 Uint "xyzw";
    A2B10G10R10_SINT_PACK32 = 69: X10Y10Z10W2 Sint "xyzw";
    R16_UNORM = 70: X16 Unorm "x001";
    R16_SNORM = 71: X16 Snorm "x001";
    R16_USCALED = 72: X16 Uscaled "x001";
    R16_SSCALED = 73: X16 Sscaled "x001";
    R16_UINT = 74: X16 Uint "x001";
    R16_SINT = 75: X16 Sint "x001";
    R16_SFLOAT = 76: X16 Float "x001";
    R16G16_UNORM = 77: X16Y16 Unorm "xy01";
    R16G16_SNORM = 78: X16Y16 Snorm "xy01";
    R16G16_USCALED = 79: X16Y16 Uscaled "xy01";
    R16G16_SSCALED = 80: X16Y16 Sscaled "xy01";
    R16G16_UINT = 81: X16Y16 Uint "xy01";
    R16G16_SINT = 82: X16Y16 Sint "xy01";
    R16G16_SFLOAT = 83: X16Y16 Float "xy01";
    R16G16B16A16_UNORM = 91: X16Y16Z16W16 Unorm "xyzw";
    R16G16B16A16_SNORM = 92: X16Y16Z16W16 Snorm "xyzw";
    R16G16B16A16_USCALED = 93: X16Y16Z16W16 Uscaled "xyzw";
    R16G16B16A16_SSCALED = 94: X16Y16Z16W16 Sscaled "xyzw";
    R16G16B16A16_UINT = 95: X16Y16Z16W16 Uint "xyzw";
    R16G16B16A16_SINT = 96: X16Y16Z16W16 Sint "xyzw";
    R16G16B16A16_SFLOAT = 97: X16Y16Z16W16 Float "xyzw";
    R32_UINT = 98: X32 Uint "x001";
    R32_SINT = 99: X32 Sint "x001";
    R32_SFLOAT = 100: X32 Float "x001";
    R32G32_UINT = 101: X32Y32 Uint "xy01";
    R32G32_SINT = 102: X32Y32 Sint "xy01";
    R32G32_SFLOAT = 103: X32Y32 Float "xy01";
    R32G32B32_UINT = 104: X32Y32Z32 Uint "xyz1";
    R32G32B32_SINT = 105: X32Y32Z32 Sint "xyz1";
    R32G32B32_SFLOAT = 106: X32Y32Z32 Float "xyz1";
    R32G32B32A32_UINT = 107: X32Y32Z32W32 Uint "xyzw";
    R32G32B32A32_SINT = 108: X32Y32Z32W32 Sint "xyzw";
    R32G32B32A32_SFLOAT = 109: X32Y32Z32W32 Float "xyzw";
    R64_UINT = 110: X32Y32 Uint "xy10";
    R64_SINT = 111: X32Y32 Sint "xy10";
    B10G11R11_UFLOAT_PACK32 = 122: X11Y11Z10 Float "xyz1";
    E5B9G9R9_UFLOAT_PACK32 = 123: X9Y9Z9E5 Float "xyz1";
    D16_UNORM = 124: X16 Unorm "x001";
    X8_D24_UNORM_PACK32 = 125: X24 Unorm "x001";
    D32_SFLOAT = 126: X32 Float "x001";
    S8_UINT = 127: X8 Uint "x001";
    D16_UNORM_S8_UINT = 128: X16 Unorm "x001";
    D24_UNORM_S8_UINT = 129: X24 Unorm "x001";
    D32_SFLOAT_S8_UINT = 130: X32 Float "x001";
    BC1_RGB_UNORM_BLOCK = 131: Bc1 Unorm "xyz1";
    BC1_RGB_SRGB_BLOCK = 132: Bc1 Srgb "xyz1";
    BC1_RGBA_UNORM_BLOCK = 133: Bc1 Unorm "xyzw";
    BC1_RGBA_SRGB_BLOCK = 134: Bc1 Srgb "xyzw";
    BC2_UNORM_BLOCK = 135: Bc2 Unorm "xyzw";
    BC2_SRGB_BLOCK = 136: Bc2 Srgb "xyzw";
    BC3_UNORM_BLOCK = 137: Bc3 Unorm "xyzw";
    BC3_SRGB_BLOCK = 138: Bc3 Srgb "xyzw";
    BC4_UNORM_BLOCK = 139: Bc4 Unorm "x001";
    BC4_SNORM_BLOCK = 140: Bc4 Snorm "x001";
    BC5_UNORM_BLOCK = 141: Bc5 Unorm "xy01";
    BC5_SNORM_BLOCK = 142: Bc5 Snorm "xy01";
    BC6H_UFLOAT_BLOCK = 143: Bc6 Unorm "xyz1";
    BC6H_SFLOAT_BLOCK = 144: Bc6 Snorm "xyz1";
    BC7_UNORM_BLOCK = 145: Bc7 Unorm "xyzw";
    BC7_SRGB_BLOCK = 146: Bc7 Srgb "xyzw";
    A4R4G4B4_UNORM_PACK16 = 1000340000: X4Y4Z4W4 Unorm "zyxw";
    A4B4G4R4_UNORM_PACK16 = 1000340001: X4Y4Z4W4 Unorm "xyzw";
    A1B5G5R5_UNORM_PACK16 = 1000470000: X5Y5Z5W1 Unorm "xyzw";
    A8_UNORM = 1000470001: X8 Unorm "000x";
}

/// A part of an image that has a plane of memory to itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aspect {
    /// All of a colour image.
    #[default]
    Colour,
    /// The depth values.
    Depth,
    /// The stencil values.
    Stencil,
}

impl Format {
    /// The format with this name, in any case of letters, with or without `VK_FORMAT_`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase();
        let name = name.strip_prefix("VK_FORMAT_").unwrap_or(&name);
        Self::ALL.iter().copied().find(|it| it.name() == name)
    }

    /// Its number in `VkFormat`.
    pub const fn to_vulkan(self) -> i32 {
        self as i32
    }

    /// The planes of an image, in their order in memory.
    pub const fn aspects(self) -> &'static [Aspect] {
        match self {
            Self::D16_UNORM | Self::X8_D24_UNORM_PACK32 | Self::D32_SFLOAT => &[Aspect::Depth],
            Self::S8_UINT => &[Aspect::Stencil],
            Self::D16_UNORM_S8_UINT | Self::D24_UNORM_S8_UINT | Self::D32_SFLOAT_S8_UINT => {
                &[Aspect::Depth, Aspect::Stencil]
            }
            _ => &[Aspect::Colour],
        }
    }

    /// The format of one plane, which is also that of its texels in a copy to or from a buffer.
    pub const fn plane(self, aspect: Aspect) -> Self {
        match (self, aspect) {
            (_, Aspect::Stencil) => Self::S8_UINT,
            (Self::D16_UNORM_S8_UINT, _) => Self::D16_UNORM,
            (Self::D24_UNORM_S8_UINT, _) => Self::X8_D24_UNORM_PACK32,
            (Self::D32_SFLOAT_S8_UINT, _) => Self::D32_SFLOAT,
            _ => self,
        }
    }

    /// What the bits of its channels mean.
    pub const fn numeric(self) -> Numeric {
        self.texel_format().encoding.numeric
    }

    /// The size of a texel or a compressed block, in the first plane.
    pub const fn bytes(self) -> u32 {
        self.packing().bytes()
    }

    /// The texels along each side of a block: 4 if it is compressed, or else 1.
    pub const fn block_side(self) -> u32 {
        self.packing().block_side()
    }

    /// How many of red, green, blue and alpha it has. Depth or stencil is one.
    pub fn channels(self) -> usize {
        let selects = self.texel_format().swizzle.0.into_iter();
        let stored = selects.filter(|select| !matches!(select, Select::Zero | Select::One));
        stored.count() / if self.is_64_bit() { 2 } else { 1 }
    }

    /// Whether it holds neither depth nor stencil.
    pub fn is_colour(self) -> bool {
        self.aspects() == [Aspect::Colour]
    }

    /// Whether it packs blocks of 4 by 4 texels.
    pub const fn is_compressed(self) -> bool {
        self.packing().is_compressed()
    }

    /// Whether a shader sees integers, which cannot be filtered.
    pub fn is_integer(self) -> bool {
        self.numeric().is_integer()
    }

    /// Whether its one channel has 64 bits. A [`Texel`] has them in its first two words.
    pub const fn is_64_bit(self) -> bool {
        matches!(self, Self::R64_UINT | Self::R64_SINT)
    }

    /// Whether a texel buffer can have it.
    pub fn suits_buffers(self) -> bool {
        self.is_colour() && self.texel_format().encoding.suits_buffers()
    }

    /// Whether the chips can store to an image that has it.
    pub fn suits_storage(self) -> bool {
        use Numeric::{Srgb, Sscaled, Uscaled};
        self.is_colour()
            && !self.is_compressed()
            && !matches!(self.numeric(), Srgb | Uscaled | Sscaled)
            && !matches!(self.packing(), Packing::X32Y32Z32 | Packing::X9Y9Z9E5)
    }

    /// The red, green, blue and alpha of a texel's bits.
    pub fn unpack(self, bits: u128) -> Texel {
        self.texel_format().unpack(bits)
    }

    /// The bits of a texel with this red, green, blue and alpha.
    pub fn pack(self, texel: Texel) -> u128 {
        self.texel_format().pack(texel)
    }

    const fn packing(self) -> Packing {
        self.texel_format().encoding.packing
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
