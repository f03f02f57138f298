//! The names that an application gives its objects and the parts of its work, which a capture keeps.
//!
//! The loader offers `VK_EXT_debug_utils` by itself, and passes a name on to any driver that has
//! the function.

use crate::abi;
use crate::entry_points::commands::record;
use crate::handle::Handle;
use crate::objects::commands::Command;
use crate::objects::pipeline::Work;
use ash::vk::{self, Handle as _};
use shc_corpus::Id;
use shc_corpus::capture::Event;

unsafe fn captured_id(object_type: vk::ObjectType, handle: u64) -> Option<Id> {
    match object_type {
        vk::ObjectType::PIPELINE => match &vk::Pipeline::from_raw(handle).optional()?.work {
            Work::Compute(pipeline) => pipeline.captured,
            Work::Graphics(pipeline) => pipeline.captured,
        },
        vk::ObjectType::SHADER_MODULE => {
            Some(Id::of(&vk::ShaderModule::from_raw(handle).optional()?.0))
        }
        _ => None,
    }
}

pub unsafe extern "system" fn set(
    device: vk::Device,
    info: *const vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    let info = &*info;
    if let Some(capture) = device.get().gpu.capture()
        && !info.object_name_as_c_str().unwrap_or_default().is_empty()
        && let Some(of) = captured_id(info.object_type, info.object_handle)
    {
        let name = abi::text(info.p_object_name).into_owned();
        capture.note(&Event::Name { of, name });
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn begin_label(
    commands: vk::CommandBuffer,
    label: *const vk::DebugUtilsLabelEXT,
) {
    let name = (*label).label_name_as_c_str().unwrap_or_default();
    record(commands, Command::BeginLabel(name.to_string_lossy().into()));
}

pub unsafe extern "system" fn end_label(commands: vk::CommandBuffer) {
    record(commands, Command::EndLabel);
}
