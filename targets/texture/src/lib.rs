//! Images as AMD GPUs keep and read them. The crate knows no instruction and no Vulkan object.
//!
//! It has two sides, and only descriptors and memory pass between them:
//!
//! - What a driver does. An [`Image`] of some [`Format`] has a layout in memory and gives the
//!   descriptor of a [`View`]; a [`SamplerState`] and [`texel_buffer_descriptor`] give the other
//!   two kinds. [`transfer`] copies, blits, clears and resolves.
//! - What the chip does. A [`Texture`] and a [`Sampler`] are decoded from descriptors, and fetch,
//!   store and filter texels in a [`TexelMemory`].

mod descriptor;
mod format;
mod image;
mod layout;
mod memory;
mod sampler;
pub mod transfer;
mod unit;

pub use descriptor::{Usage, View, ViewKind, texel_buffer_descriptor};
pub use format::{Aspect, Encoding, Format, Numeric, Packing, Select, Swizzle, TexelFormat};
pub use image::{Image, ImageKind, Subresource};
pub use memory::TexelMemory;
pub use sampler::{AddressMode, Border, Compare, Filter, Reduction, Sampler, SamplerState};
pub use unit::{Fetched, Gradients, Lod, Lookup, Position, Texture};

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
