//! Records the commands that give a dispatch or a draw its descriptors and push constants.
//!
//! Each has a second form in `VK_KHR_maintenance6`, which names stages in place of a bind point.

use crate::abi;
use crate::entry_points::commands::record;
use crate::handle::Handle;
use crate::objects::commands::{BindPoint, Command};
use crate::objects::descriptors::Patch;
use crate::objects::layouts::SetLayout;
use crate::objects::updates;
use ash::vk::{self, PipelineBindPoint as Point};
use shc::Target;
use std::ffi::c_void;

/// The bind points that have any of these stages.
fn points_of(stages: vk::ShaderStageFlags) -> impl Iterator<Item = Point> {
    [
        (vk::ShaderStageFlags::COMPUTE, Point::COMPUTE),
        (vk::ShaderStageFlags::ALL_GRAPHICS, Point::GRAPHICS),
    ]
    .into_iter()
    .filter_map(move |(own, point)| stages.intersects(own).then_some(point))
}

fn bind_point(point: Point) -> BindPoint {
    match point {
        Point::COMPUTE => BindPoint::Compute,
        _ => BindPoint::Graphics,
    }
}

pub unsafe extern "system" fn bind_sets(
    commands: vk::CommandBuffer,
    point: Point,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    let mut offsets = abi::array(offsets, offset_count).iter().copied();
    for (set, index) in abi::array(sets, count).iter().zip(first..) {
        if let Some(contents) = set.optional() {
            let command = Command::BindSet {
                point: bind_point(point),
                index,
                set: set.share(),
                dynamic_offsets: offsets.by_ref().take(contents.dynamic_offsets()).collect(),
            };
            record(commands, command);
        }
    }
}

pub unsafe extern "system" fn bind_sets2(
    commands: vk::CommandBuffer,
    info: *const vk::BindDescriptorSetsInfoKHR,
) {
    let info = &*info;
    for point in points_of(info.stage_flags) {
        bind_sets(
            commands,
            point,
            info.layout,
            info.first_set,
            info.descriptor_set_count,
            info.p_descriptor_sets,
            info.dynamic_offset_count,
            info.p_dynamic_offsets,
        );
    }
}

/// The descriptors are made now, since the application's data does not last.
unsafe fn push(
    commands: vk::CommandBuffer,
    point: Point,
    layout: vk::PipelineLayout,
    index: u32,
    patches: impl FnOnce(Target, &SetLayout) -> Vec<Patch>,
) {
    if let Some(Some(layout)) = layout.get().sets.get(index as usize) {
        let command = Command::PushSet {
            point: bind_point(point),
            index,
            layout: layout.clone(),
            patches: patches(commands.get().target, layout),
        };
        record(commands, command);
    }
}

pub unsafe extern "system" fn push_set(
    commands: vk::CommandBuffer,
    point: Point,
    layout: vk::PipelineLayout,
    index: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) {
    push(commands, point, layout, index, |target, layout| {
        let patches = |write| updates::of_write(target, layout, write);
        abi::array(writes, count).iter().flat_map(patches).collect()
    });
}

pub unsafe extern "system" fn push_set2(
    commands: vk::CommandBuffer,
    info: *const vk::PushDescriptorSetInfoKHR,
) {
    let info = &*info;
    for point in points_of(info.stage_flags) {
        push_set(
            commands,
            point,
            info.layout,
            info.set,
            info.descriptor_write_count,
            info.p_descriptor_writes,
        );
    }
}

pub unsafe extern "system" fn push_template(
    commands: vk::CommandBuffer,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    index: u32,
    data: *const c_void,
) {
    let template = template.get();
    let patches = |target, layout: &SetLayout| template.patches(target, layout, data);
    push(commands, template.bind_point, layout, index, patches);
}

pub unsafe extern "system" fn push_template2(
    commands: vk::CommandBuffer,
    info: *const vk::PushDescriptorSetWithTemplateInfoKHR,
) {
    let info = &*info;
    let template = info.descriptor_update_template;
    push_template(commands, template, info.layout, info.set, info.p_data);
}

pub unsafe extern "system" fn push_constants(
    commands: vk::CommandBuffer,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    data: *const c_void,
) {
    for point in points_of(stages).map(bind_point) {
        let data = abi::bytes(data, size as usize).to_vec();
        record(
            commands,
            Command::Push {
                point,
                offset,
                data,
            },
        );
    }
}

pub unsafe extern "system" fn push_constants2(
    commands: vk::CommandBuffer,
    info: *const vk::PushConstantsInfoKHR,
) {
    let info = &*info;
    push_constants(
        commands,
        info.layout,
        info.stage_flags,
        info.offset,
        info.size,
        info.p_values,
    );
}
