//! Images, views and samplers, for applications that create one and never use it; and the refusal of graphics.
//!
//! An image has no contents. Nothing can tell: a shader that uses one is refused, the host cannot map its texels, and
//! a copy from one into a buffer loses the device. So a clear or a copy into one has nothing to do.

use crate::abi;
use crate::commands::{Command, record};
use crate::memory::{requirements, write_requirements};
use crate::object;
use ash::vk;
use std::ffi::c_void;

pub struct Dummy;

/// What an image asks for, since an allocation cannot be empty.
const IMAGE_BYTES: u64 = 256;

/// The handles of all four kinds are alike.
pub unsafe extern "system" fn create(
    _: vk::Device,
    _: *const c_void,
    _: *const c_void,
    out: *mut vk::Image,
) -> vk::Result {
    object::create(out, Dummy)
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

pub unsafe extern "system" fn succeed() -> vk::Result {
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn refuse_object() -> vk::Result {
    abi::report(
        "graphics pipelines, render passes, Y'CbCr conversions and sparse binding are not supported",
    );
    vk::Result::ERROR_FEATURE_NOT_PRESENT
}

/// The caller may destroy whatever it finds in `out`.
pub unsafe extern "system" fn refuse_pipelines(
    _: vk::Device,
    _: vk::PipelineCache,
    count: u32,
    _: *const vk::GraphicsPipelineCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Pipeline,
) -> vk::Result {
    out.write_bytes(0, count as usize);
    refuse_object()
}

pub unsafe extern "system" fn refuse_drawing(commands: vk::CommandBuffer) {
    record(commands, Command::Refuse("drawing is not supported"));
}

pub unsafe extern "system" fn refuse_reading(commands: vk::CommandBuffer) {
    record(
        commands,
        Command::Refuse("images are not supported: one cannot be copied into a buffer"),
    );
}
