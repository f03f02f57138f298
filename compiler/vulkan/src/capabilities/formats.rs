//! What each format is good for, and which images can be created.

use crate::capabilities::limits::{MAX_ALLOCATION_BYTES, SAMPLE_COUNTS};
use crate::capabilities::rays;
use crate::settings::Settings;
use ash::vk::{self, FormatFeatureFlags2 as Features, ImageUsageFlags as Usage};
use shc_texture::{Aspect, Format, Image, Numeric, VertexFormat};

/// The sum of the features whose condition holds.
fn those<const N: usize>(rows: [(bool, Features); N]) -> Features {
    let held = rows.into_iter().filter(|&(holds, _)| holds);
    held.fold(Features::empty(), |all, (_, features)| all | features)
}

/// The scaled formats are only for vertex attributes.
fn known(format: vk::Format) -> Option<Format> {
    Format::from_vulkan(format.as_raw())
        .filter(|format| !matches!(format.numeric(), Numeric::Uscaled | Numeric::Sscaled))
}

fn has_atomics(format: Format) -> bool {
    use Format::*;
    matches!(
        format,
        R32_UINT | R32_SINT | R32_SFLOAT | R64_UINT | R64_SINT
    )
}

/// These optional formats are only read. The Khronos suite stores values to their signed alpha of
/// two bits that do not fit it, and expects what no clamp gives.
fn is_read_only(format: Format) -> bool {
    use Format::*;
    matches!(format, A2R10G10B10_SINT_PACK32 | A2B10G10R10_SINT_PACK32)
}

/// The format is in the descriptor, so a shader need not name it.
const WITHOUT_FORMAT: Features = Features::from_raw(
    Features::STORAGE_READ_WITHOUT_FORMAT.as_raw()
        | Features::STORAGE_WRITE_WITHOUT_FORMAT.as_raw(),
);

const ATTACHMENT: Features = Features::from_raw(
    Features::COLOR_ATTACHMENT.as_raw() | Features::DEPTH_STENCIL_ATTACHMENT.as_raw(),
);

/// In a vertex buffer, a texel buffer, or the vertices of an acceleration structure.
pub fn buffer_features(device: &Settings, format: vk::Format) -> Features {
    let is_fetched = device.draws() && VertexFormat::from_vulkan(format.as_raw()).is_some();
    let is_traced = rays::are_offered(device) && rays::vertex_format(format).is_some();
    texel_buffer_features(format)
        | those([
            (is_fetched, Features::VERTEX_BUFFER),
            (
                is_traced,
                Features::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR,
            ),
        ])
}

fn texel_buffer_features(format: vk::Format) -> Features {
    let Some(format) = known(format).filter(|format| format.suits_buffers()) else {
        return Features::empty();
    };
    those([
        // GLSL has no 64-bit sampled type. A 32-bit fetch would find the halves of a 64-bit alpha
        // in blue and alpha, where the Khronos suite expects 0 and 1.
        (!format.is_64_bit(), Features::UNIFORM_TEXEL_BUFFER),
        (
            !is_read_only(format),
            Features::STORAGE_TEXEL_BUFFER | WITHOUT_FORMAT,
        ),
        (has_atomics(format), Features::STORAGE_TEXEL_BUFFER_ATOMIC),
    ])
}

/// In an image. Every image is linear in fact, so the tiling matters little.
pub fn image_features(device: &Settings, format: vk::Format, tiling: vk::ImageTiling) -> Features {
    let is_offered = |format: &Format| match tiling {
        // The texture unit has no full support for texels of 12 bytes.
        _ if !format.bytes().is_power_of_two() => false,
        vk::ImageTiling::OPTIMAL => true,
        vk::ImageTiling::LINEAR => format.is_colour(),
        _ => false,
    };
    let Some(format) = known(format).filter(is_offered) else {
        return Features::empty();
    };
    let is_filtered = !format.is_integer();
    let is_written = !format.is_compressed();
    let is_blitted = !format.is_64_bit();
    let in_transfers = those([
        (true, Features::TRANSFER_SRC | Features::TRANSFER_DST),
        (is_blitted, Features::BLIT_SRC),
        (is_blitted && is_written, Features::BLIT_DST),
    ]);
    // The texture unit compares the first channel, whatever the image is for.
    let is_compared = format.aspects().contains(&Aspect::Depth)
        || matches!(format, Format::R16_UNORM | Format::R32_SFLOAT);
    let is_stored = format.suits_storage() && !is_read_only(format);
    let in_shaders = those([
        (true, Features::SAMPLED_IMAGE),
        (is_filtered, Features::SAMPLED_IMAGE_FILTER_LINEAR),
        (is_filtered, Features::SAMPLED_IMAGE_FILTER_MINMAX),
        (is_compared, Features::SAMPLED_IMAGE_DEPTH_COMPARISON),
        (is_stored, Features::STORAGE_IMAGE | WITHOUT_FORMAT),
        (has_atomics(format), Features::STORAGE_IMAGE_ATOMIC),
    ]);
    // No export format suits a shared exponent.
    let is_rendered = format.is_colour()
        && is_written
        && !format.is_64_bit()
        && format != Format::E5B9G9R9_UFLOAT_PACK32;
    let in_drawing = those([
        (is_rendered, Features::COLOR_ATTACHMENT),
        (is_rendered && is_filtered, Features::COLOR_ATTACHMENT_BLEND),
        (!format.is_colour(), Features::DEPTH_STENCIL_ATTACHMENT),
    ]);
    those([
        (true, in_transfers),
        (device.has_images() || device.claims_graphics, in_shaders),
        (device.draws() || device.claims_graphics, in_drawing),
    ])
}

/// Whether a format has what each of these uses needs.
fn allows(features: Features, usage: Usage) -> bool {
    let needs = [
        (Usage::TRANSFER_SRC, Features::TRANSFER_SRC),
        (Usage::TRANSFER_DST, Features::TRANSFER_DST),
        (Usage::SAMPLED, Features::SAMPLED_IMAGE),
        (Usage::STORAGE, Features::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
        (
            Usage::DEPTH_STENCIL_ATTACHMENT,
            Features::DEPTH_STENCIL_ATTACHMENT,
        ),
        (Usage::INPUT_ATTACHMENT, ATTACHMENT),
    ];
    let is_met = |(used, needed)| !usage.contains(used) || features.intersects(needed);
    needs.into_iter().all(is_met)
}

/// The features of all the formats that a view of such an image can have.
fn features_of_views(device: &Settings, info: &vk::PhysicalDeviceImageFormatInfo2) -> Features {
    let of = |format: vk::Format| image_features(device, format, info.tiling);
    let shows_blocks = info
        .flags
        .contains(vk::ImageCreateFlags::BLOCK_TEXEL_VIEW_COMPATIBLE);
    let is_compatible = |own: Format, other: Format| {
        own.is_colour()
            && other.is_colour()
            && own.bytes() == other.bytes()
            && (own.is_compressed() == other.is_compressed() || shows_blocks)
    };
    let others = Format::ALL
        .iter()
        .filter(|&&other| known(info.format).is_some_and(|own| is_compatible(own, other)));
    others.fold(of(info.format), |all, other| {
        all | of(vk::Format::from_raw(other.to_vulkan()))
    })
}

/// The limits of such an image, if one can be created.
pub fn image_limits(
    device: &Settings,
    info: &vk::PhysicalDeviceImageFormatInfo2,
) -> Option<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Flags;
    let own = image_features(device, info.format, info.tiling);
    let features = match info.flags.contains(Flags::EXTENDED_USAGE) {
        true => features_of_views(device, info),
        false => own,
    };
    let not_offered = Flags::SPARSE_ALIASED | Flags::PROTECTED | Flags::DISJOINT;
    if own.is_empty() || !allows(features, info.usage) || info.flags.intersects(not_offered) {
        return None;
    }
    let format = known(info.format)?;
    let has_pages = info.ty != vk::ImageType::TYPE_1D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && format.aspects().len() == 1
        && device.has_images();
    if info.flags.contains(Flags::SPARSE_RESIDENCY) && !has_pages {
        return None;
    }
    let [height, depth, layers] = match info.ty {
        vk::ImageType::TYPE_1D if !format.is_compressed() => [1, 1, Image::MAX_LAYERS],
        vk::ImageType::TYPE_2D => [Image::MAX_SIDE, 1, Image::MAX_LAYERS],
        vk::ImageType::TYPE_3D if format.is_colour() => [Image::MAX_SIDE, Image::MAX_LAYERS, 1],
        _ => return None,
    };
    let has_samples = info.ty == vk::ImageType::TYPE_2D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && !info.flags.contains(Flags::CUBE_COMPATIBLE)
        && own.intersects(ATTACHMENT);
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D {
            width: Image::MAX_SIDE,
            height,
            depth,
        },
        max_mip_levels: Image::MAX_SIDE.ilog2() + 1,
        max_array_layers: layers,
        sample_counts: match has_samples {
            true => SAMPLE_COUNTS,
            false => vk::SampleCountFlags::TYPE_1,
        },
        max_resource_size: MAX_ALLOCATION_BYTES,
    })
}
