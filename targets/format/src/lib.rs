//! Formats. The hardware knows an [`Encoding`], which says how bits become up to four channels,
//! and a [`Swizzle`], which puts those in order. Each of Vulkan's formats is such a pair.
//!
//! The compiler reads these tables to fetch attributes and export colours, and the simulated GPU to
//! read and write texels.

mod channel;
mod encoding;
mod swizzle;
mod vertex;
mod vulkan;

pub use channel::half_to_float;
pub use encoding::{Encoding, Numeric, Packing};
pub use swizzle::{Select, Swizzle};
pub use vertex::{VertexFormat, VertexLayout};
pub use vulkan::{Aspect, Format};

use shc_isa::Generation;

/// Four channels as a shader has them: the bits of 32-bit floats, or integers.
pub type Texel = [u32; 4];

/// Why an image cannot be made, or a descriptor cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(pub String);

impl std::fmt::Display for Unsupported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

/// All that stands between a texel's bits and a shader's four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    /// How the bits become the stored channels.
    pub encoding: Encoding,
    /// Which of those each of the shader's channels is.
    pub swizzle: Swizzle,
}

impl TexelFormat {
    /// The format in word 3 of a buffer's descriptor. A null descriptor has none.
    pub fn of_buffer(generation: Generation, word3: u32) -> Result<Option<Self>, Unsupported> {
        let number = match generation {
            Generation::Gfx9 if word3 >> 15 & 0xf == 0 => 0,
            Generation::Gfx9 => word3 >> 15 & 0xf | (word3 >> 12 & 7) << 4,
            Generation::Gfx10 => word3 >> 12 & 0x7f,
            Generation::Gfx11 | Generation::Gfx12 => word3 >> 12 & 0x3f,
        };
        if number == 0 {
            return Ok(None);
        }
        Ok(Some(Self {
            encoding: Self::of_instruction(generation, number)?.encoding,
            swizzle: Swizzle::from_bits(word3)?,
        }))
    }

    /// The format that a `tbuffer` instruction names. On gfx9 `number` has the data format in
    /// bits 3:0 and the number format in bits 6:4. Channels that it lacks read as 0, 0, 0 and 1.
    pub fn of_instruction(generation: Generation, number: u32) -> Result<Self, Unsupported> {
        let as_for_images = match generation {
            Generation::Gfx9 => number & 0xf | number >> 4 << 6,
            _ => number,
        };
        let encoding = Encoding::from_number(generation, as_for_images)
            .filter(|encoding| encoding.suits_buffers())
            .ok_or_else(|| Unsupported(format!("buffer format {number} is not supported")))?;
        let swizzle = Swizzle::first(encoding.packing.channels());
        Ok(Self { encoding, swizzle })
    }

    /// The size of a texel, or of a compressed block.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.encoding.packing.bytes()
    }

    /// Whether a shader sees integers, and not floats.
    #[inline]
    pub fn is_integer(self) -> bool {
        self.encoding.numeric.is_integer()
    }

    /// What a shader reads from a texel's bits. A compressed block reads as zeros here.
    #[inline]
    pub fn unpack(self, bits: u128) -> Texel {
        self.arrange(self.encoding.unpack(bits))
    }

    /// The bits that a shader's store writes. It undoes the swizzle. A compressed format gives 0.
    #[inline]
    pub fn pack(self, texel: Texel) -> u128 {
        self.encoding.pack(self.swizzle.undo(texel))
    }

    /// What a read out of range gives: zero, but where the swizzle has the constant 1.
    pub fn absent(self) -> Texel {
        self.arrange([0; 4])
    }

    /// Puts stored channels in the shader's order.
    #[inline]
    pub fn arrange(self, stored: Texel) -> Texel {
        self.swizzle.apply(stored, self.encoding.numeric.one())
    }
}
