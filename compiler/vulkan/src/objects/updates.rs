//! Makes descriptors of the handles in an update, whether it is a write, a template or a push.
//!
//! A null handle gives a descriptor of zeros, through which the hardware reads 0 and writes
//! nothing.

use crate::abi;
use crate::capabilities::limits::RANGE_GRANULE;
use crate::handle::Handle;
use crate::objects::descriptors::{Patch, bytes_of};
use crate::objects::layouts::{Binding, SetLayout, kind_of};
use ash::vk;
use shc::{DescriptorKind as Kind, Target};
use std::ffi::c_void;

unsafe fn buffer(target: Target, info: vk::DescriptorBufferInfo) -> [u32; 4] {
    let descriptor = info.buffer.optional().map(|buffer| {
        let span = buffer.span(info.offset, info.range);
        let bytes = span.bytes.next_multiple_of(RANGE_GRANULE) as u32;
        shc_gpu::buffer_descriptor(target, span.address, bytes)
    });
    descriptor.unwrap_or_default()
}

/// The bytes of one element. Of a `VkDescriptorImageInfo` only the handles that the binding takes
/// are valid.
unsafe fn descriptor(target: Target, binding: &Binding, given: *const c_void) -> Vec<u8> {
    let image_info = || given.cast::<vk::DescriptorImageInfo>().read_unaligned();
    let view = || image_info().image_view.optional();
    let sampled = || view().map(|view| view.sampled).unwrap_or_default();
    let sampler = || match binding.immutable_samplers.is_empty() {
        true => (image_info().sampler.optional()).map_or([0; 4], |it| it.descriptor.0),
        false => [0; 4],
    };
    match binding.place.kind {
        Kind::InlineUniformBlock => vec![given.cast::<u8>().read()],
        Kind::TexelBuffer => {
            let view = given.cast::<vk::BufferView>().read_unaligned();
            bytes_of(&view.optional().map_or([0; 4], |view| view.0))
        }
        Kind::AccelerationStructure => {
            let structure = given
                .cast::<vk::AccelerationStructureKHR>()
                .read_unaligned();
            let address = structure.optional().map_or(0, |it| it.span().address);
            address.to_le_bytes().into()
        }
        Kind::SampledImage => bytes_of(&sampled()),
        Kind::StorageImage => bytes_of(&view().map(|view| view.storage).unwrap_or_default()),
        Kind::Sampler => bytes_of(&sampler()),
        Kind::CombinedImageSampler => [bytes_of(&sampled()), bytes_of(&sampler())].concat(),
        _ => {
            let info = given.cast::<vk::DescriptorBufferInfo>().read_unaligned();
            bytes_of(&buffer(target, info))
        }
    }
}

/// `entry` says where in `data` the update lies.
unsafe fn of_entry(
    target: Target,
    layout: &SetLayout,
    entry: &vk::DescriptorUpdateTemplateEntry,
    data: *const c_void,
) -> Vec<Patch> {
    let kind = kind_of(entry.descriptor_type);
    let stride = match kind {
        Some(Kind::InlineUniformBlock) => 1,
        _ => entry.stride,
    };
    let patch = |((binding, element), index): ((&Binding, u32), usize)| {
        let given = data.byte_add(entry.offset + index * stride);
        Patch::of_element(binding, element, descriptor(target, binding, given))
    };
    layout
        .elements(entry.dst_binding, entry.dst_array_element)
        .take_while(|(binding, _)| Some(binding.place.kind) == kind)
        .zip(0..entry.descriptor_count as usize)
        .map(patch)
        .collect()
}

/// What a write does to a set with this layout.
pub unsafe fn of_write(
    target: Target,
    layout: &SetLayout,
    write: &vk::WriteDescriptorSet,
) -> Vec<Patch> {
    fn array<T>(first: *const T) -> (*const c_void, usize) {
        (first.cast(), size_of::<T>())
    }
    let (data, stride) = match kind_of(write.descriptor_type) {
        Some(Kind::Buffer | Kind::DynamicBuffer) => array(write.p_buffer_info),
        Some(Kind::TexelBuffer) => array(write.p_texel_buffer_view),
        Some(Kind::InlineUniformBlock) => {
            match abi::find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next) {
                Some(block) => (block.p_data, 1),
                None => return Vec::new(),
            }
        }
        Some(Kind::AccelerationStructure) => {
            match abi::find::<vk::WriteDescriptorSetAccelerationStructureKHR>(write.p_next) {
                Some(structures) => array(structures.p_acceleration_structures),
                None => return Vec::new(),
            }
        }
        _ => array(write.p_image_info),
    };
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding: write.dst_binding,
        dst_array_element: write.dst_array_element,
        descriptor_count: write.descriptor_count,
        descriptor_type: write.descriptor_type,
        offset: 0,
        stride,
    };
    of_entry(target, layout, &entry, data)
}

pub struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// It matters only if the template is pushed.
    pub bind_point: vk::PipelineBindPoint,
}

impl Template {
    /// What it does with this data to a set with this layout.
    pub unsafe fn patches(
        &self,
        target: Target,
        layout: &SetLayout,
        data: *const c_void,
    ) -> Vec<Patch> {
        let patches = |entry| of_entry(target, layout, entry, data);
        self.entries.iter().flat_map(patches).collect()
    }
}

impl Handle for vk::DescriptorUpdateTemplate {
    type Body = Template;
}
