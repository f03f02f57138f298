//! The pages of sparse resources, and their shape in an image.

use ash::vk;
use shc_texture::{Aspect, Format, Image, ImageKind};

pub const PAGE_BYTES: u64 = 1 << 16;

/// An image that is partly resident cannot have both depth and stencil.
pub fn only_plane(format: Format) -> Aspect {
    format.aspects()[0]
}

/// Vulkan's standard shape of a page, in texels or compressed blocks: as near to a square or a
/// cube as powers of two come, and widest along x.
pub fn page_shape(format: Format, kind: ImageKind) -> [u32; 3] {
    let bits = PAGE_BYTES.ilog2() - format.bytes().ilog2();
    let bits = match kind {
        ImageKind::D1 | ImageKind::D2 => [bits.div_ceil(2), bits / 2, 0],
        ImageKind::D3 => [bits.div_ceil(3), (bits + 1) / 3, bits / 3],
    };
    bits.map(|bits| 1 << bits)
}

/// Even the smallest level has pages of its own, so there is no mip tail.
pub fn image_requirements(image: &Image) -> vk::SparseImageMemoryRequirements {
    vk::SparseImageMemoryRequirements::default()
        .format_properties(format_properties(image.format, image.kind))
        .image_mip_tail_first_lod(image.levels)
}

pub fn format_properties(format: Format, kind: ImageKind) -> vk::SparseImageFormatProperties {
    let [columns, rows, depth] = page_shape(format, kind);
    vk::SparseImageFormatProperties::default()
        .aspect_mask(match only_plane(format) {
            Aspect::Colour => vk::ImageAspectFlags::COLOR,
            Aspect::Depth => vk::ImageAspectFlags::DEPTH,
            Aspect::Stencil => vk::ImageAspectFlags::STENCIL,
        })
        .image_granularity(vk::Extent3D {
            width: columns * format.block_side(),
            height: rows * format.block_side(),
            depth,
        })
}

/// Only memory that the host cannot map will do, since a resource works on a copy of it.
pub fn requirements(pages: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements {
        size: pages.saturating_mul(PAGE_BYTES),
        alignment: PAGE_BYTES,
        memory_type_bits: 1,
    }
}
