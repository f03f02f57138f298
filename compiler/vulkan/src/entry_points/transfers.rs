//! Records the commands that copy, blit, clear and resolve images.
//!
//! Most have two forms, whose regions differ only in a header. The second calls the first.

use crate::abi;
use crate::entry_points::commands;
use crate::handle::Handle;
use crate::objects::commands::Command;
use crate::objects::images::{aspects, within};
use crate::objects::rendering::clear_value;
use crate::objects::samplers;
use crate::objects::transfers::{Region, Transfer};
use ash::vk;
use shc_texture::transfer::BufferRows;
use shc_texture::{Aspect, ImageKind, Texel};

unsafe fn record(commands: vk::CommandBuffer, transfer: Transfer) {
    commands::record(commands, Command::Transfer(Box::new(transfer)));
}

/// The box between two corners, in each plane that `layers` names.
unsafe fn between(
    image: vk::Image,
    layers: vk::ImageSubresourceLayers,
    corners: [vk::Offset3D; 2],
) -> impl Iterator<Item = Region> {
    let image = image.get().described();
    let [mut start, mut end] = corners.map(|at| [at.x, at.y, at.z].map(i32::cast_unsigned));
    if image.kind != ImageKind::D3 {
        let range = within(layers.base_array_layer, layers.layer_count, image.layers);
        start[2] = range.start;
        end[2] = range.end;
    }
    aspects(layers.aspect_mask).map(move |aspect| Region {
        image,
        aspect,
        level: layers.mip_level,
        start,
        end,
    })
}

/// The same, from a corner and a size.
unsafe fn regions(
    image: vk::Image,
    layers: vk::ImageSubresourceLayers,
    start: vk::Offset3D,
    extent: vk::Extent3D,
) -> impl Iterator<Item = Region> {
    let end = vk::Offset3D {
        x: start.x.saturating_add_unsigned(extent.width),
        y: start.y.saturating_add_unsigned(extent.height),
        z: start.z.saturating_add_unsigned(extent.depth),
    };
    between(image, layers, [start, end])
}

/// The two sides of a copy between a buffer and an image.
unsafe fn sides(
    buffer: vk::Buffer,
    image: vk::Image,
    copy: &vk::BufferImageCopy,
) -> impl Iterator<Item = (BufferRows, Region)> {
    let rows = BufferRows {
        address: buffer.get().address(copy.buffer_offset),
        row_length: copy.buffer_row_length,
        image_height: copy.buffer_image_height,
    };
    let layers = copy.image_subresource;
    regions(image, layers, copy.image_offset, copy.image_extent).map(move |region| (rows, region))
}

pub unsafe extern "system" fn buffer_to_image(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    image: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    copies: *const vk::BufferImageCopy,
) {
    for copy in abi::array(copies, count) {
        for (rows, region) in sides(buffer, image, copy) {
            record(commands, Transfer::BufferToImage(rows, region));
        }
    }
}

pub unsafe extern "system" fn image_to_buffer(
    commands: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    buffer: vk::Buffer,
    count: u32,
    copies: *const vk::BufferImageCopy,
) {
    for copy in abi::array(copies, count) {
        for (rows, region) in sides(buffer, image, copy) {
            record(commands, Transfer::ImageToBuffer(region, rows));
        }
    }
}

pub unsafe extern "system" fn copy(
    commands: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    copies: *const vk::ImageCopy,
) {
    for it in abi::array(copies, count) {
        let from = regions(source, it.src_subresource, it.src_offset, it.extent);
        let to = regions(destination, it.dst_subresource, it.dst_offset, it.extent);
        from.zip(to)
            .for_each(|(from, to)| record(commands, Transfer::Copy(from, to)));
    }
}

pub unsafe extern "system" fn resolve(
    commands: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    resolves: *const vk::ImageResolve,
) {
    for it in abi::array(resolves, count) {
        let from = regions(source, it.src_subresource, it.src_offset, it.extent);
        let to = regions(destination, it.dst_subresource, it.dst_offset, it.extent);
        from.zip(to)
            .for_each(|(from, to)| record(commands, Transfer::Resolve(from, to)));
    }
}

pub unsafe extern "system" fn blit(
    commands: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    blits: *const vk::ImageBlit,
    filter: vk::Filter,
) {
    let filter = samplers::filter(filter);
    for it in abi::array(blits, count) {
        let from = between(source, it.src_subresource, it.src_offsets);
        let to = between(destination, it.dst_subresource, it.dst_offsets);
        from.zip(to)
            .for_each(|(from, to)| record(commands, Transfer::Blit(from, to, filter)));
    }
}

unsafe fn clear(
    commands: vk::CommandBuffer,
    image: vk::Image,
    ranges: &[vk::ImageSubresourceRange],
    value_of: impl Fn(Aspect) -> Texel,
) {
    let all_levels = image.get().described().levels;
    // A transfer leaves out what lies beyond the level.
    let everything = vk::Extent3D {
        width: u32::MAX,
        height: u32::MAX,
        depth: u32::MAX,
    };
    for range in ranges {
        for mip_level in within(range.base_mip_level, range.level_count, all_levels) {
            let layers = vk::ImageSubresourceLayers {
                aspect_mask: range.aspect_mask,
                mip_level,
                base_array_layer: range.base_array_layer,
                layer_count: range.layer_count,
            };
            for region in regions(image, layers, vk::Offset3D::default(), everything) {
                record(commands, Transfer::Clear(value_of(region.aspect), region));
            }
        }
    }
}

pub unsafe extern "system" fn clear_colour(
    commands: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    colour: *const vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    let ranges = abi::array(ranges, count);
    clear(commands, image, ranges, |_| (*colour).uint32);
}

pub unsafe extern "system" fn clear_depth_stencil(
    commands: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    value: *const vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    let value = vk::ClearValue {
        depth_stencil: *value,
    };
    let value_of = |aspect| clear_value(&value, aspect);
    clear(commands, image, abi::array(ranges, count), value_of);
}

/// The second form of a command. It gives the first the arguments before `;`, one region with these
/// fields at a time, and the arguments after.
macro_rules! second_form {
    ($name:ident($info:ident) = $first:ident($($before:ident),*; $region:ident $fields:tt $(; $after:ident)?)) => {
        pub unsafe extern "system" fn $name(commands: vk::CommandBuffer, info: *const vk::$info) {
            let info = &*info;
            for given in abi::array(info.p_regions, info.region_count) {
                let region = second_form!(@region given $region $fields);
                $first(commands, $(info.$before,)* 1, &region $(, info.$after)?);
            }
        }
    };
    (@region $given:ident $region:ident { $($field:ident),* }) => {
        vk::$region { $($field: $given.$field),* }
    };
}

second_form!(buffer_to_image2(CopyBufferToImageInfo2) = buffer_to_image(
    src_buffer, dst_image, dst_image_layout;
    BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height,
        image_subresource, image_offset, image_extent
    }
));
second_form!(image_to_buffer2(CopyImageToBufferInfo2) = image_to_buffer(
    src_image, src_image_layout, dst_buffer;
    BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height,
        image_subresource, image_offset, image_extent
    }
));
second_form!(copy2(CopyImageInfo2) = copy(
    src_image, src_image_layout, dst_image, dst_image_layout;
    ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent }
));
second_form!(resolve2(ResolveImageInfo2) = resolve(
    src_image, src_image_layout, dst_image, dst_image_layout;
    ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent }
));
second_form!(blit2(BlitImageInfo2) = blit(
    src_image, src_image_layout, dst_image, dst_image_layout;
    ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets };
    filter
));
