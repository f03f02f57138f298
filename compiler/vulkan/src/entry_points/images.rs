//! Creates images, views and samplers, none of which has contents.

use crate::capabilities::memory::{requirements, write_requirements};
use crate::entry_points::commands::record;
use crate::handle;
use crate::objects::commands::Command;
use crate::objects::images::Dummy;
use ash::vk;
use std::ffi::c_void;

/// What an image asks for, since an allocation cannot be empty.
const IMAGE_BYTES: u64 = 256;

/// The handles of all four kinds are alike.
pub unsafe extern "system" fn create(
    _: vk::Device,
    _: *const c_void,
    _: *const c_void,
    out: *mut vk::Image,
) -> vk::Result {
    handle::create(out, Dummy)
}

pub unsafe extern "system" fn image_requirements(
    _: vk::Device,
    _: vk::Image,
    out: *mut vk::MemoryRequirements,
) {
    out.write(requirements(IMAGE_BYTES));
}

pub unsafe extern "system" fn image_requirements2(
    _: vk::Device,
    _: *const c_void,
    out: *mut vk::MemoryRequirements2,
) {
    write_requirements(IMAGE_BYTES, out);
}

pub unsafe extern "system" fn subresource_layout(
    _: vk::Device,
    _: vk::Image,
    _: *const vk::ImageSubresource,
    out: *mut vk::SubresourceLayout,
) {
    out.write(vk::SubresourceLayout::default());
}

pub unsafe extern "system" fn refuse_reading(commands: vk::CommandBuffer) {
    record(
        commands,
        Command::Refuse("images are not supported: one cannot be copied into a buffer"),
    );
}
