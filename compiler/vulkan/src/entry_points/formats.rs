//! The queries of what a format is good for.

use crate::abi;
use crate::capabilities::formats::{features, image_limits};
use crate::handle::Handle;
use ash::vk::{self, Format, ImageUsageFlags as Usage};
use std::ffi::c_void;

pub unsafe extern "system" fn get(
    device: vk::PhysicalDevice,
    format: Format,
    out: *mut vk::FormatProperties,
) {
    out.write(
        vk::FormatProperties::default().optimal_tiling_features(features(device.get(), format)),
    );
}

pub unsafe extern "system" fn get2(
    device: vk::PhysicalDevice,
    format: Format,
    out: *mut vk::FormatProperties2,
) {
    get(device, format, &raw mut (*out).format_properties);
    if let Some(wide) = abi::find_mut::<vk::FormatProperties3>((*out).p_next) {
        let features =
            vk::FormatFeatureFlags2::from_raw(features(device.get(), format).as_raw().into());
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
    let limits = image_limits(device.get(), format, kind, tiling, usage);
    out.write(limits.unwrap_or_default());
    match limits {
        Some(_) => vk::Result::SUCCESS,
        None => vk::Result::ERROR_FORMAT_NOT_SUPPORTED,
    }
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
