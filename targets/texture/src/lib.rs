//! Images as AMD GPUs keep and read them. The crate knows no instruction and no Vulkan object.
//!
//! It has two sides, and only descriptors and memory pass between them:
//!
//! - What a driver does. An [`Image`] of some [`Format`] has a layout in memory and gives the
//!   descriptor of a [`View`]; a [`SamplerState`] and [`texel_buffer_descriptor`] give the other
//!   two kinds. [`transfer`] copies, blits, clears and resolves.
//! - What the chip does. A [`Texture`] and a [`Sampler`] are decoded from descriptors, and fetch,
//!   store and filter texels in a [`TexelMemory`].

mod compressed;
mod descriptor;
mod image;
mod layout;
mod memory;
mod sampler;
pub mod transfer;
mod unit;

pub use descriptor::{Usage, View, ViewKind, texel_buffer_descriptor};
pub use image::{Image, ImageKind, Subresource};
pub use memory::TexelMemory;
pub use sampler::{AddressMode, Border, Compare, Filter, Reduction, Sampler, SamplerState};
pub use shc_format::*;
pub use unit::{Fetched, Gradients, Lod, Lookup, Position, Sampling, Texture};
