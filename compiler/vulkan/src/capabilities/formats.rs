//! What formats are good for: to be written to, and never read. `SHC_CLAIM_GRAPHICS` claims more.

use crate::capabilities::limits::{MAX_ALLOCATION_BYTES, MAX_IMAGE_LAYERS, MAX_IMAGE_SIDE};
use crate::settings::Settings;
use ash::vk::{self, Format, FormatFeatureFlags as Features, ImageUsageFlags as Usage};

/// With optimal tiling. The other tiling would show an image's contents to the host.
pub fn features(device: &Settings, format: Format) -> Features {
    let claims = if (Format::R4G4_UNORM_PACK8..=Format::E5B9G9R9_UFLOAT_PACK32).contains(&format) {
        Features::STORAGE_IMAGE | Features::COLOR_ATTACHMENT | Features::COLOR_ATTACHMENT_BLEND
    } else if (Format::D16_UNORM..=Format::D32_SFLOAT_S8_UINT).contains(&format) {
        Features::DEPTH_STENCIL_ATTACHMENT
    } else {
        return Features::empty();
    };
    match device.claims_graphics {
        true => Features::TRANSFER_DST | Features::TRANSFER_SRC | Features::SAMPLED_IMAGE | claims,
        false => Features::TRANSFER_DST,
    }
}

/// The limits of such an image, if one can be created.
pub fn image_limits(
    device: &Settings,
    format: Format,
    kind: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
) -> Option<vk::ImageFormatProperties> {
    const NEEDS: [(Usage, Features); 6] = [
        (Usage::TRANSFER_SRC, Features::TRANSFER_SRC),
        (Usage::TRANSFER_DST, Features::TRANSFER_DST),
        (Usage::SAMPLED, Features::SAMPLED_IMAGE),
        (Usage::STORAGE, Features::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
        (
            Usage::DEPTH_STENCIL_ATTACHMENT,
            Features::DEPTH_STENCIL_ATTACHMENT,
        ),
    ];
    let features = features(device, format);
    let lacks =
        |&(used, needed): &(Usage, Features)| usage.contains(used) && !features.contains(needed);
    if tiling != vk::ImageTiling::OPTIMAL || features.is_empty() || NEEDS.iter().any(lacks) {
        return None;
    }
    let side = |least: vk::ImageType| if kind >= least { MAX_IMAGE_SIDE } else { 1 };
    let height = side(vk::ImageType::TYPE_2D);
    let depth = side(vk::ImageType::TYPE_3D);
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D {
            width: MAX_IMAGE_SIDE,
            height,
            depth,
        },
        max_mip_levels: MAX_IMAGE_SIDE.ilog2() + 1,
        max_array_layers: if depth > 1 { 1 } else { MAX_IMAGE_LAYERS },
        sample_counts: vk::SampleCountFlags::TYPE_1,
        max_resource_size: MAX_ALLOCATION_BYTES,
    })
}
