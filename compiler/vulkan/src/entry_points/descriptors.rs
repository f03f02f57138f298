//! Allocates descriptor sets, and updates them.

use crate::abi::{self, Result, status};
use crate::handle::{Child, Handle, create};
use crate::objects::descriptors::{Pool, Set, Template};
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
    device: vk::Device,
    info: *const vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> vk::Result {
    let layouts = abi::array((*info).p_set_layouts, (*info).descriptor_set_count);
    let counts = abi::find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>((*info).p_next);
    let counts = counts.map_or(&[][..], |counts| {
        abi::array(counts.p_descriptor_counts, counts.descriptor_set_count)
    });
    let make = |index: usize| {
        Set::new(
            &device.get().gpu,
            layouts[index].get(),
            counts.get(index).copied().unwrap_or(0),
        )
    };
    let made: Result<Vec<Set>> = (0..layouts.len()).map(make).collect();
    out.write_bytes(0, layouts.len());
    status(made.map(|sets| {
        for (index, set) in sets
            .into_iter()
            .map(Child::<vk::DescriptorSet>::new)
            .enumerate()
        {
            out.add(index).write(set.handle());
            (*info)
                .descriptor_pool
                .get()
                .sets
                .lock()
                .unwrap()
                .insert(set);
        }
    }))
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
    _: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    for write in abi::array(writes, write_count) {
        let entry = vk::DescriptorUpdateTemplateEntry {
            dst_binding: write.dst_binding,
            dst_array_element: write.dst_array_element,
            descriptor_count: write.descriptor_count,
            descriptor_type: write.descriptor_type,
            offset: 0,
            stride: size_of::<vk::DescriptorBufferInfo>(),
        };
        let inline = abi::find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next)
            .filter(|_| write.descriptor_type == vk::DescriptorType::INLINE_UNIFORM_BLOCK);
        write.dst_set.get().write(
            &entry,
            inline.map_or(write.p_buffer_info.cast(), |block| block.p_data),
        );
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
    create(
        out,
        Template(
            abi::array(
                (*info).p_descriptor_update_entries,
                (*info).descriptor_update_entry_count,
            )
            .to_vec(),
        ),
    )
}

pub unsafe extern "system" fn update_with_template(
    _: vk::Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) {
    template
        .get()
        .0
        .iter()
        .for_each(|entry| set.get().write(entry, data));
}
