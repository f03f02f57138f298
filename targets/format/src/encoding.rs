//! The hardware's formats, and their numbers in each family of chips.

use std::sync::LazyLock;

use shc_isa::Generation;

use crate::{Texel, channel};

/// What the bits of a channel mean. Its number is that of gfx9's number format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    /// A fraction from 0 to 1. BC6 has this number for its unsigned floats.
    Unorm = 0,
    /// A fraction from -1 to 1. BC6 has this number for its signed floats.
    Snorm = 1,
    /// An unsigned integer, read as a float.
    Uscaled = 2,
    /// A signed integer, read as a float.
    Sscaled = 3,
    /// An unsigned integer.
    Uint = 4,
    /// A signed integer.
    Sint = 5,
    /// A float. Those of under 16 bits have no sign.
    Float = 7,
    /// A fraction on the sRGB curve. The fourth channel is a plain fraction.
    Srgb = 9,
}

impl Numeric {
    /// Whether a shader sees integers, and not floats.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Uint | Self::Sint)
    }

    /// The bits of 1, as a shader sees it.
    #[inline]
    pub fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }
}

macro_rules! packings {
    ($($name:ident = $gfx9:literal: $bytes:literal, $bits:expr;)*) => {
        /// How a texel's bits are cut into channels. Names run from the low bits up, which is the
        /// reverse of AMD's order. Its number is that of gfx9's data format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Packing {
            $(#[doc = concat!("Takes ", $bytes, " bytes.")] $name = $gfx9,)*
        }

        impl Packing {
            /// The size of a texel, or of a compressed block.
            #[inline]
            pub const fn bytes(self) -> u32 {
                match self { $(Self::$name => $bytes,)* }
            }

            /// The bits of each channel. For a compressed format it is their precision.
            #[inline]
            pub const fn bits(self) -> &'static [u32] {
                match self { $(Self::$name => &$bits,)* }
            }
        }
    };
}

packings! {
    X8 = 1: 1, [8];
    X16 = 2: 2, [16];
    X8Y8 = 3: 2, [8, 8];
    X32 = 4: 4, [32];
    X16Y16 = 5: 4, [16, 16];
    X11Y11Z10 = 6: 4, [11, 11, 10];
    X10Y11Z11 = 7: 4, [10, 11, 11];
    X2Y10Z10W10 = 8: 4, [2, 10, 10, 10];
    X10Y10Z10W2 = 9: 4, [10, 10, 10, 2];
    X8Y8Z8W8 = 10: 4, [8, 8, 8, 8];
    X32Y32 = 11: 8, [32, 32];
    X16Y16Z16W16 = 12: 8, [16, 16, 16, 16];
    X32Y32Z32 = 13: 12, [32, 32, 32];
    X32Y32Z32W32 = 14: 16, [32, 32, 32, 32];
    X5Y6Z5 = 16: 2, [5, 6, 5];
    X5Y5Z5W1 = 17: 2, [5, 5, 5, 1];
    X1Y5Z5W5 = 18: 2, [1, 5, 5, 5];
    X4Y4Z4W4 = 19: 2, [4, 4, 4, 4];
    X24 = 20: 4, [24];
    X9Y9Z9E5 = 34: 4, [9, 9, 9];
    Bc1 = 35: 8, [5, 6, 5, 1];
    Bc2 = 36: 16, [5, 6, 5, 4];
    Bc3 = 37: 16, [5, 6, 5, 8];
    Bc4 = 38: 8, [8];
    Bc5 = 39: 16, [8, 8];
    Bc6 = 40: 16, [16, 16, 16];
    Bc7 = 41: 16, [8, 8, 8, 8];
}

impl Packing {
    /// How many channels it stores.
    pub const fn channels(self) -> usize {
        self.bits().len()
    }

    /// Whether it packs blocks of 4 by 4 texels.
    #[inline]
    pub const fn is_compressed(self) -> bool {
        self as u8 >= Self::Bc1 as u8
    }

    /// The texels along each side of a block: 4 if it is compressed, or else 1.
    #[inline]
    pub const fn block_side(self) -> u32 {
        if self.is_compressed() { 4 } else { 1 }
    }
}

/// A format of the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// Where the channels lie.
    pub packing: Packing,
    /// What their bits mean.
    pub numeric: Numeric,
}

/// From gfx10 on a format has one number. A row is a run of them: the packing, what its channels
/// mean at each number in turn, and the first number on gfx10 and on later chips.
const RUNS: &[(Packing, &[Numeric], u32, u32)] = {
    use Numeric::*;
    use Packing::*;
    const NARROW: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
    const HALVES: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
    const DWORDS: &[Numeric] = &[Uint, Sint, Float];
    &[
        (X8, NARROW, 1, 1),
        (X16, HALVES, 7, 7),
        (X8Y8, NARROW, 14, 14),
        (X32, DWORDS, 20, 20),
        (X16Y16, HALVES, 23, 23),
        (X11Y11Z10, &[Float], 36, 30),
        (X10Y11Z11, &[Float], 43, 31),
        (X2Y10Z10W10, &[Unorm, Snorm], 44, 32),
        (X2Y10Z10W10, &[Uint, Sint], 48, 34),
        (X10Y10Z10W2, NARROW, 50, 36),
        (X8Y8Z8W8, NARROW, 56, 42),
        (X32Y32, DWORDS, 62, 48),
        (X16Y16Z16W16, HALVES, 65, 51),
        (X32Y32Z32, DWORDS, 72, 58),
        (X32Y32Z32W32, DWORDS, 75, 61),
        (X8, &[Srgb], 128, 64),
        (X8Y8, &[Srgb], 129, 65),
        (X8Y8Z8W8, &[Srgb], 130, 66),
        (X9Y9Z9E5, &[Float], 132, 67),
        (X5Y6Z5, &[Unorm], 133, 68),
        (X5Y5Z5W1, &[Unorm], 134, 69),
        (X1Y5Z5W5, &[Unorm], 135, 70),
        (X4Y4Z4W4, &[Unorm], 136, 71),
        (X24, &[Unorm], 141, 76),
        (Bc1, &[Unorm, Srgb], 169, 109),
        (Bc2, &[Unorm, Srgb], 171, 111),
        (Bc3, &[Unorm, Srgb], 173, 113),
        (Bc4, &[Unorm, Snorm], 175, 115),
        (Bc5, &[Unorm, Snorm], 177, 117),
        (Bc6, &[Unorm, Snorm], 179, 119),
        (Bc7, &[Unorm, Srgb], 181, 121),
    ]
};

/// Calls a method of an encoding. For each of the commonest that is a copy of its code in which the
/// widths and the kind of number are constants, and which so runs several times as fast.
macro_rules! specialised {
    ($encoding:ident.$method:ident($argument:ident)) => {
        specialised!($encoding.$method($argument):
            X8Y8Z8W8 Unorm, X8Y8Z8W8 Srgb, X16Y16Z16W16 Float, X32Y32Z32W32 Float, X32 Float,
            X8 Unorm, X8Y8 Unorm, X16 Unorm, X16 Float, X16Y16 Float, X11Y11Z10 Float,
            X10Y10Z10W2 Unorm)
    };
    ($encoding:ident.$method:ident($argument:ident): $($packing:ident $numeric:ident),*) => {
        match ($encoding.packing, $encoding.numeric) {
            $((Packing::$packing, Numeric::$numeric) => Encoding {
                packing: Packing::$packing,
                numeric: Numeric::$numeric,
            }
            .$method($argument),)*
            _ => $encoding.$method($argument),
        }
    };
}

impl Encoding {
    /// Every encoding, with its number in an image descriptor.
    fn numbered(generation: Generation) -> impl Iterator<Item = (Self, u32)> {
        RUNS.iter().flat_map(move |&(packing, run, gfx10, later)| {
            run.iter().zip(0..).map(move |(&numeric, place)| {
                let number = match generation {
                    Generation::Gfx9 => packing as u32 | (numeric as u32) << 6,
                    Generation::Gfx10 => gfx10 + place,
                    Generation::Gfx11 | Generation::Gfx12 => later + place,
                };
                (Self { packing, numeric }, number)
            })
        })
    }

    /// The encoding that an image descriptor means by a number. On gfx9 that has the data format
    /// in bits 5:0 and the number format above them.
    pub fn from_number(generation: Generation, number: u32) -> Option<Self> {
        // Every image instruction asks, so the search is made once.
        const NUMBERS: usize = 1 << 10;
        static TABLES: LazyLock<[[Option<Encoding>; NUMBERS]; 3]> = LazyLock::new(|| {
            [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11].map(|generation| {
                let mut table = [None; NUMBERS];
                for (encoding, number) in Encoding::numbered(generation) {
                    table[number as usize] = Some(encoding);
                }
                table
            })
        });
        let [gfx9, gfx10, later] = &*TABLES;
        let table = match generation {
            Generation::Gfx9 => gfx9,
            Generation::Gfx10 => gfx10,
            Generation::Gfx11 | Generation::Gfx12 => later,
        };
        *table.get(number as usize)?
    }

    /// Its number in an image descriptor, if the hardware has it.
    pub fn number(self, generation: Generation) -> Option<u32> {
        let found = Self::numbered(generation).find(|entry| entry.0 == self);
        found.map(|entry| entry.1)
    }

    /// Whether a buffer can have it, and not only an image.
    pub fn suits_buffers(self) -> bool {
        self.packing as u8 <= Packing::X32Y32Z32W32 as u8 && self.numeric != Numeric::Srgb
    }

    /// The stored channels of a texel, and 0 for those that it lacks. Only the texture unit
    /// decompresses: a block gets 0.
    pub fn unpack(self, bits: u128) -> Texel {
        specialised!(self.unpack_channels(bits))
    }

    /// Unpacks the four texels that a linear filter blends.
    pub fn unpack_four(self, bits: &[u128; 4]) -> [Texel; 4] {
        specialised!(self.unpack_each(bits))
    }

    #[inline(always)]
    fn unpack_each(self, bits: &[u128; 4]) -> [Texel; 4] {
        let mut texels = [[0; 4]; 4];
        for (texel, &bits) in texels.iter_mut().zip(bits) {
            *texel = self.unpack_channels(bits);
        }
        texels
    }

    #[inline(always)]
    fn unpack_channels(self, bits: u128) -> Texel {
        if self.packing.is_compressed() {
            return [0; 4];
        }
        if self.packing == Packing::X9Y9Z9E5 {
            return channel::unpack_shared_exponent(bits as u32);
        }
        let mut texel = [0; 4];
        let mut rest = bits;
        for (index, &width) in self.packing.bits().iter().enumerate() {
            let field = rest as u32 & channel::mask(width);
            texel[index] = channel::unpack(self.numeric_of(index), width, field);
            rest >>= width;
        }
        texel
    }

    /// The bits of a texel with these stored channels. Nothing compresses: a block gets 0.
    pub fn pack(self, texel: Texel) -> u128 {
        specialised!(self.pack_channels(texel))
    }

    #[inline(always)]
    fn pack_channels(self, texel: Texel) -> u128 {
        if self.packing.is_compressed() {
            return 0;
        }
        if self.packing == Packing::X9Y9Z9E5 {
            return channel::pack_shared_exponent(texel).into();
        }
        let mut bits = 0;
        for (index, &width) in self.packing.bits().iter().enumerate().rev() {
            let field = channel::pack(self.numeric_of(index), width, texel[index]);
            bits = bits << width | u128::from(field);
        }
        bits
    }

    /// What a shader reads from the bits of a channel that has this width.
    #[inline]
    pub fn unpack_channel(self, channel: usize, width: u32, field: u32) -> u32 {
        channel::unpack(self.numeric_of(channel), width, field)
    }

    #[inline]
    fn numeric_of(self, channel: usize) -> Numeric {
        match self.numeric {
            Numeric::Srgb if channel == 3 => Numeric::Unorm,
            numeric => numeric,
        }
    }
}
