//! The queries of what a format is good for.

use crate::abi;
use crate::capabilities::formats::{buffer_features, image_features, image_limits};
use crate::handle::Handle;
use ash::vk::{self, Format, ImageUsageFlags as Usage};

unsafe fn features(device: vk::PhysicalDevice, format: Format) -> vk::FormatProperties3<'static> {
    let with = |tiling| image_features(device.get(), format, tiling);
    vk::FormatProperties3::default()
        .linear_tiling_features(with(vk::ImageTiling::LINEAR))
        .optimal_tiling_features(with(vk::ImageTiling::OPTIMAL))
        .buffer_features(buffer_features(device.get(), format))
}

pub unsafe extern "system" fn get(
    device: vk::PhysicalDevice,
    format: Format,
    out: *mut vk::FormatProperties,
) {
    // The older flags are the low 31 bits of the newer.
    let older = |features: vk::FormatFeatureFlags2| {
        vk::FormatFeatureFlags::from_raw(features.as_raw() as u32 & 0x7fff_ffff)
    };
    let all = features(device, format);
    out.write(vk::FormatProperties {
        linear_tiling_features: older(all.linear_tiling_features),
        optimal_tiling_features: older(all.optimal_tiling_features),
        buffer_features: older(all.buffer_features),
    });
}

pub unsafe extern "system" fn get2(
    device: vk::PhysicalDevice,
    format: Format,
    out: *mut vk::FormatProperties2,
) {
    get(device, format, &raw mut (*out).format_properties);
    if let Some(wide) = abi::find_mut::<vk::FormatProperties3>((*out).p_next) {
        abi::fill(wide, features(device, format));
    }
}

unsafe fn answer(
    limits: Option<vk::ImageFormatProperties>,
    out: *mut vk::ImageFormatProperties,
) -> vk::Result {
    out.write(limits.unwrap_or_default());
    match limits {
        Some(_) => vk::Result::SUCCESS,
        None => vk::Result::ERROR_FORMAT_NOT_SUPPORTED,
    }
}

pub unsafe extern "system" fn of_image(
    device: vk::PhysicalDevice,
    format: Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    flags: vk::ImageCreateFlags,
    out: *mut vk::ImageFormatProperties,
) -> vk::Result {
    let info = vk::PhysicalDeviceImageFormatInfo2 {
        format,
        ty,
        tiling,
        usage,
        flags,
        ..Default::default()
    };
    answer(image_limits(device.get(), &info), out)
}

pub unsafe extern "system" fn of_image2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceImageFormatInfo2,
    out: *mut vk::ImageFormatProperties2,
) -> vk::Result {
    let is_external = abi::find::<vk::PhysicalDeviceExternalImageFormatInfo>((*info).p_next)
        .is_some_and(|external| !external.handle_type.is_empty());
    let limits = image_limits(device.get(), &*info).filter(|_| !is_external);
    answer(limits, &raw mut (*out).image_format_properties)
}
