//! Creates the layouts of descriptor sets and pipelines.

use crate::abi;
use crate::handle::{Handle, create};
use crate::objects::layouts::{PipelineLayout, SetLayout, variable_type};
use ash::vk;
use shc_corpus::recipe::PushRange;

pub unsafe extern "system" fn create_set_layout(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    let layout = SetLayout::new(&*info);
    if layout.is_supported() {
        create(out, layout)
    } else {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
    }
}

pub unsafe extern "system" fn set_layout_support(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    out: *mut vk::DescriptorSetLayoutSupport,
) {
    let layout = SetLayout::new(&*info);
    (*out).supported = layout.is_supported().into();
    if let Some(variable) =
        abi::find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport>((*out).p_next)
    {
        variable.max_variable_descriptor_count = layout.max_variable_count(variable_type(&*info));
    }
}

pub unsafe extern "system" fn create_pipeline_layout(
    _: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::PipelineLayout,
) -> vk::Result {
    let sets = abi::array((*info).p_set_layouts, (*info).set_layout_count)
        .iter()
        .map(|layout| layout.optional().map(|_| layout.share()))
        .collect();
    let ranges = abi::array(
        (*info).p_push_constant_ranges,
        (*info).push_constant_range_count,
    );
    let push_constants = Vec::from_iter(ranges.iter().map(|range| PushRange {
        stages: range.stage_flags.as_raw(),
        offset: range.offset,
        size: range.size,
    }));
    create(
        out,
        PipelineLayout {
            sets,
            push_constants,
        },
    )
}
