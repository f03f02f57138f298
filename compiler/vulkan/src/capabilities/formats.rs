//! What formats are good for: to be written to, and never read. `SHC_CLAIM_GRAPHICS` claims more.

use super::limits::{MAX_ALLOCATION_BYTES, MAX_IMAGE_LAYERS, MAX_IMAGE_SIDE};
use crate::abi;
use crate::object::Handle;
use ash::vk::{self, Format, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use std::ffi::c_void;

/// With optimal tiling. The other tiling would show an image's contents to the host.
unsafe fn features(device: vk::PhysicalDevice, format: Format) -> Features {
    let claims = if (Format::R4G4_UNORM_PACK8..=Format::E5B9G9R9_UFLOAT_PACK32).contains(&format) {
        Features::STORAGE_IMAGE | Features::COLOR_ATTACHMENT | Features::COLOR_ATTACHMENT_BLEND
    } else if (Format::D16_UNORM..=Format::D32_SFLOAT_S8_UINT).contains(&format) {
        Features::DEPTH_STENCIL_ATTACHMENT
    } else {
        return Features::empty();
    };
    match device.get().claims_graphics {
        true => Features::TRANSFER_DST | Features::TRANSFER_SRC | Features::SAMPLED_IMAGE | claims,
        false => Features::TRANSFER_DST,
    }
}

pub unsafe extern "system" fn get(
    device: vk::PhysicalDevice,
    format: Format,
    out: *mut vk::FormatProperties,
) {
    out.write(vk::FormatProperties::default().optimal_tiling_features(features(device, format)));
}

pub unsafe extern "system" fn get2(
    device: vk::PhysicalDevice,
    format: Format,
    out: *mut vk::FormatProperties2,
) {
    get(device, format, &raw mut (*out).format_properties);
    if let Some(wide) = abi::find_mut::<vk::FormatProperties3>((*out).p_next) {
        let features = vk::FormatFeatureFlags2::from_raw(features(device, format).as_raw().into());
        abi::fill(
            wide,
            vk::FormatProperties3::default().optimal_tiling_features(features),
        );
    }
}

pub unsafe extern "system" fn of_image(
    device: vk::PhysicalDevice,
    format: Format,
    kind: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    _: vk::ImageCreateFlags,
    out: *mut vk::ImageFormatProperties,
) -> vk::Result {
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
        out.write(vk::ImageFormatProperties::default());
        return vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
    }
    let side = |least: vk::ImageType| if kind >= least { MAX_IMAGE_SIDE } else { 1 };
    let (height, depth) = (side(vk::ImageType::TYPE_2D), side(vk::ImageType::TYPE_3D));
    out.write(vk::ImageFormatProperties {
        max_extent: vk::Extent3D {
            width: MAX_IMAGE_SIDE,
            height,
            depth,
        },
        max_mip_levels: MAX_IMAGE_SIDE.ilog2() + 1,
        max_array_layers: if depth > 1 { 1 } else { MAX_IMAGE_LAYERS },
        sample_counts: vk::SampleCountFlags::TYPE_1,
        max_resource_size: MAX_ALLOCATION_BYTES,
    });
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn of_image2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceImageFormatInfo2,
    out: *mut vk::ImageFormatProperties2,
) -> vk::Result {
    let vk::PhysicalDeviceImageFormatInfo2 {
        format,
        ty,
        tiling,
        usage,
        flags,
        ..
    } = *info;
    of_image(
        device,
        format,
        ty,
        tiling,
        usage,
        flags,
        &raw mut (*out).image_format_properties,
    )
}

pub unsafe extern "system" fn sparse(
    _: vk::PhysicalDevice,
    _: Format,
    _: vk::ImageType,
    _: vk::SampleCountFlags,
    _: Usage,
    _: vk::ImageTiling,
    count: *mut u32,
    _: *mut vk::SparseImageFormatProperties,
) {
    *count = 0;
}

/// Answers any query for a list of sparse properties.
pub unsafe extern "system" fn no_sparse(_: *const c_void, _: *const c_void, count: *mut u32) {
    *count = 0;
}
