//! Allocates descriptor sets, and updates them.

use crate::abi;
use crate::handle::{Child, Handle, create};
use crate::objects::descriptors::{Pool, Set};
use crate::objects::updates::{self, Template};
use ash::vk;
use std::ffi::c_void;

pub unsafe extern "system" fn create_pool(
    _: vk::Device,
    _: *const vk::DescriptorPoolCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::DescriptorPool,
) -> vk::Result {
    create(out, Pool::default())
}

pub unsafe extern "system" fn reset_pool(
    _: vk::Device,
    pool: vk::DescriptorPool,
    _: vk::DescriptorPoolResetFlags,
) -> vk::Result {
    pool.get().sets.lock().unwrap().clear();
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn allocate(
    _: vk::Device,
    info: *const vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> vk::Result {
    let layouts = abi::array((*info).p_set_layouts, (*info).descriptor_set_count);
    let counts = abi::find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>((*info).p_next);
    let counts = counts.map_or(&[][..], |counts| {
        abi::array(counts.p_descriptor_counts, counts.descriptor_set_count)
    });
    let mut pool = (*info).descriptor_pool.get().sets.lock().unwrap();
    for (index, layout) in layouts.iter().enumerate() {
        let variable_count = counts.get(index).copied().unwrap_or(0);
        let set = Child::<vk::DescriptorSet>::new(Set::new(layout.share(), variable_count));
        out.add(index).write(set.handle());
        pool.insert(set);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn free(
    _: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> vk::Result {
    for set in abi::array(sets, count) {
        pool.get().sets.lock().unwrap().remove(set);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn update(
    device: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    let target = device.get().gpu.settings.config.target;
    for write in abi::array(writes, write_count) {
        let set = write.dst_set.get();
        set.apply(&updates::of_write(target, &set.layout, write));
    }
    for copy in abi::array(copies, copy_count) {
        copy.dst_set.get().copy_from(copy.src_set.get(), copy);
    }
}

pub unsafe extern "system" fn create_template(
    _: vk::Device,
    info: *const vk::DescriptorUpdateTemplateCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::DescriptorUpdateTemplate,
) -> vk::Result {
    let info = &*info;
    let entries = abi::array(
        info.p_descriptor_update_entries,
        info.descriptor_update_entry_count,
    );
    let template = Template {
        entries: entries.to_vec(),
        bind_point: info.pipeline_bind_point,
    };
    create(out, template)
}

pub unsafe extern "system" fn update_with_template(
    device: vk::Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) {
    let target = device.get().gpu.settings.config.target;
    let set = set.get();
    set.apply(&template.get().patches(target, &set.layout, data));
}
