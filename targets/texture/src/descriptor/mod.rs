//! The descriptors of images and texel buffers.

mod fields;
mod view;

pub(crate) use fields::{BorderOrder, ImageDescriptor, Pitches};
pub use view::{Usage, View, ViewKind};

use shc_isa::Generation;

use crate::{Format, TexelFormat};

/// The descriptor of a texel buffer of so many bytes. A format that does not
/// [suit buffers](Format::suits_buffers) gives the null descriptor.
pub fn texel_buffer_descriptor(
    generation: Generation,
    format: Format,
    address: u64,
    bytes: u64,
) -> [u32; 4] {
    let TexelFormat { encoding, swizzle } = format.texel_format();
    let Some(number) = encoding
        .number(generation)
        .filter(|_| format.suits_buffers())
    else {
        return [0; 4];
    };
    // From gfx10 on the range check is mode 0: the index, and the offset against the stride.
    let format_bits = match generation {
        Generation::Gfx9 => (encoding.numeric as u32) << 12 | (encoding.packing as u32) << 15,
        // gfx10 wants its "resource level" bit in every descriptor.
        Generation::Gfx10 => number << 12 | 1 << 24,
        Generation::Gfx11 | Generation::Gfx12 => number << 12,
    };
    let stride = format.bytes();
    [
        address as u32,
        (address >> 32) as u32 & 0xffff | stride << 16,
        u32::try_from(bytes / u64::from(stride)).unwrap_or(u32::MAX),
        swizzle.bits() | format_bits,
    ]
}
