//! Graphics pipelines, render passes and draws, which are all refused.

use crate::abi;
use crate::entry_points::commands::record;
use crate::objects::commands::Command;
use ash::vk;

pub unsafe extern "system" fn refuse_object() -> vk::Result {
    abi::report("graphics pipelines, render passes and Y'CbCr conversions are not supported");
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
