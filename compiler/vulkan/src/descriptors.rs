//! Descriptor pools and sets, and their updates. A dispatch reads its sets when it executes.

use crate::abi::{self, Result, status};
use crate::gpu::Gpu;
use crate::layouts::{Binding, Kind, SetLayout};
use crate::memory::{DeviceMemory, Span};
use crate::object::{Child, Handle, create};
use ash::vk;
use std::collections::HashSet;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

/// It never runs out, which Vulkan allows.
#[derive(Default)]
pub struct Pool {
    sets: Mutex<HashSet<Child<vk::DescriptorSet>>>,
}

pub struct Set {
    gpu: Arc<Gpu>,
    /// Each with the index of its first descriptor.
    bindings: Vec<(Binding, usize)>,
    descriptors: Mutex<Vec<Span>>,
    _inline_blocks: Vec<DeviceMemory>,
}

impl Set {
    fn new(gpu: &Arc<Gpu>, layout: &SetLayout, variable_count: u32) -> Result<Self> {
        let (mut bindings, mut descriptors, mut inline_blocks) =
            (Vec::new(), Vec::new(), Vec::new());
        for &binding in &layout.bindings {
            let count = if binding.is_variable {
                variable_count.min(binding.count)
            } else {
                binding.count
            };
            bindings.push((Binding { count, ..binding }, descriptors.len()));
            if binding.kind == Kind::InlineBlock {
                let block = DeviceMemory::new(gpu, 0, count.into())
                    .map_err(|_| vk::Result::ERROR_OUT_OF_POOL_MEMORY)?;
                descriptors.push(Span {
                    address: block.address,
                    bytes: count.into(),
                });
                inline_blocks.push(block);
            } else {
                descriptors.resize(descriptors.len() + count as usize, Span::default());
            }
        }
        Ok(Self {
            gpu: gpu.clone(),
            bindings,
            descriptors: Mutex::new(descriptors),
            _inline_blocks: inline_blocks,
        })
    }

    pub fn dynamic_offsets(&self) -> usize {
        let dynamic = self
            .bindings
            .iter()
            .filter(|(binding, _)| binding.kind == Kind::DynamicBuffer);
        dynamic.map(|(binding, _)| binding.count as usize).sum()
    }

    /// Lists every descriptor for a dispatch.
    pub fn resolve(&self, set: u32, dynamic_offsets: &[u32], out: &mut Vec<shc_gpu::BoundBuffer>) {
        let (descriptors, mut offsets) = (
            self.descriptors.lock().unwrap(),
            dynamic_offsets.iter().copied(),
        );
        for &(binding, first) in &self.bindings {
            for span in &descriptors[first..][..binding.descriptors() as usize] {
                let offset = if binding.kind == Kind::DynamicBuffer {
                    offsets.next().unwrap_or(0)
                } else {
                    0
                };
                let (address, bytes) = (span.address + u64::from(offset), span.bytes as u32);
                out.push(shc_gpu::BoundBuffer {
                    set,
                    binding: binding.number,
                    address,
                    bytes,
                });
            }
        }
    }

    /// The elements from one on, as a descriptor's index and an element of its binding. An update that is longer
    /// than its binding goes on in the next. The elements of an inline block are its bytes.
    fn elements(&self, number: u32, element: u32) -> impl Iterator<Item = (usize, u32)> {
        let onward = self
            .bindings
            .iter()
            .skip_while(move |(binding, _)| binding.number < number);
        let mut skipped = element;
        onward.flat_map(move |&(binding, first)| {
            let start = skipped.min(binding.count);
            skipped -= start;
            let step = usize::from(binding.kind != Kind::InlineBlock);
            (start..binding.count).map(move |element| (first + step * element as usize, element))
        })
    }

    fn kind_of(&self, number: u32) -> Option<Kind> {
        self.bindings
            .iter()
            .find(|(binding, _)| binding.number == number)
            .map(|(binding, _)| binding.kind)
    }

    fn write_buffers(&self, number: u32, element: u32, spans: impl IntoIterator<Item = Span>) {
        let mut descriptors = self.descriptors.lock().unwrap();
        self.elements(number, element)
            .zip(spans)
            .for_each(|((index, _), span)| descriptors[index] = span);
    }

    fn read_buffers(&self, number: u32, element: u32, count: u32) -> Vec<Span> {
        let descriptors = self.descriptors.lock().unwrap();
        self.elements(number, element)
            .take(count as usize)
            .map(|(index, _)| descriptors[index])
            .collect()
    }

    fn inline_addresses(&self, number: u32, element: u32) -> impl Iterator<Item = u64> {
        let descriptors = self.descriptors.lock().unwrap().clone();
        self.elements(number, element)
            .map(move |(index, byte)| descriptors[index].address + u64::from(byte))
    }

    fn write_inline(&self, number: u32, element: u32, data: &[u8]) {
        for (address, &byte) in self.inline_addresses(number, element).zip(data) {
            self.gpu
                .memory()
                .write(address, &[byte])
                .expect("the set owns its blocks");
        }
    }

    fn read_inline(&self, number: u32, element: u32, count: u32) -> Vec<u8> {
        let read = |address| {
            self.gpu
                .memory()
                .read(address, 1)
                .expect("the set owns its blocks")
        };
        self.inline_addresses(number, element)
            .take(count as usize)
            .flat_map(read)
            .collect()
    }

    /// `entry` says where in `data` the update lies.
    unsafe fn write(&self, entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) {
        let (number, element, count) = (
            entry.dst_binding,
            entry.dst_array_element,
            entry.descriptor_count as usize,
        );
        let span = |index: usize| {
            let info = data
                .byte_add(entry.offset + index * entry.stride)
                .cast::<vk::DescriptorBufferInfo>();
            let vk::DescriptorBufferInfo {
                buffer,
                offset,
                range,
            } = info.read_unaligned();
            buffer
                .optional()
                .map(|buffer| buffer.span(offset, range))
                .unwrap_or_default()
        };
        match Kind::of(entry.descriptor_type) {
            Some(Kind::InlineBlock) => self.write_inline(
                number,
                element,
                abi::bytes(data.byte_add(entry.offset), count),
            ),
            Some(_) => self.write_buffers(number, element, (0..count).map(span)),
            None => {}
        }
    }
}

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
        let (from, number, element) =
            (copy.src_set.get(), copy.src_binding, copy.src_array_element);
        let (to, count) = (copy.dst_set.get(), copy.descriptor_count);
        match from.kind_of(number) {
            Some(Kind::InlineBlock) => {
                to.write_inline(
                    copy.dst_binding,
                    copy.dst_array_element,
                    &from.read_inline(number, element, count),
                );
            }
            Some(_) => to.write_buffers(
                copy.dst_binding,
                copy.dst_array_element,
                from.read_buffers(number, element, count),
            ),
            None => {}
        }
    }
}

pub struct Template(Vec<vk::DescriptorUpdateTemplateEntry>);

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
