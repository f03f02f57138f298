//! Descriptor pools and sets, and their updates. A dispatch reads its sets when it executes.

use crate::abi::{self, Result};
use crate::handle::{Child, Handle};
use crate::objects::gpu::Gpu;
use crate::objects::layouts::{Binding, Kind, SetLayout};
use crate::objects::memory::{DeviceMemory, Span};
use ash::vk;
use std::collections::HashSet;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

/// It never runs out, which Vulkan allows.
#[derive(Default)]
pub struct Pool {
    pub sets: Mutex<HashSet<Child<vk::DescriptorSet>>>,
}

pub struct Set {
    gpu: Arc<Gpu>,
    /// Each with the index of its first descriptor.
    bindings: Vec<(Binding, usize)>,
    descriptors: Mutex<Vec<Span>>,
    _inline_blocks: Vec<DeviceMemory>,
}

impl Set {
    pub fn new(gpu: &Arc<Gpu>, layout: &SetLayout, variable_count: u32) -> Result<Self> {
        let mut bindings = Vec::new();
        let mut descriptors = Vec::new();
        let mut inline_blocks = Vec::new();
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
        let descriptors = self.descriptors.lock().unwrap();
        let mut offsets = dynamic_offsets.iter().copied();
        for &(binding, first) in &self.bindings {
            for span in &descriptors[first..][..binding.descriptors() as usize] {
                let offset = if binding.kind == Kind::DynamicBuffer {
                    offsets.next().unwrap_or(0)
                } else {
                    0
                };
                let address = span.address + u64::from(offset);
                let bytes = span.bytes as u32;
                out.push(shc_gpu::BoundBuffer {
                    set,
                    binding: binding.number,
                    address,
                    bytes,
                });
            }
        }
    }

    /// The elements from one on, as a descriptor's index and an element of its binding. An update
    /// that is longer than its binding goes on in the next. The elements of an inline block are its
    /// bytes.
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

    /// Carries out a copy from `source` into this set.
    pub fn copy_from(&self, source: &Self, copy: &vk::CopyDescriptorSet) {
        let count = copy.descriptor_count;
        match source.kind_of(copy.src_binding) {
            Some(Kind::InlineBlock) => {
                let bytes = source.read_inline(copy.src_binding, copy.src_array_element, count);
                self.write_inline(copy.dst_binding, copy.dst_array_element, &bytes);
            }
            Some(_) => {
                let spans = source.read_buffers(copy.src_binding, copy.src_array_element, count);
                self.write_buffers(copy.dst_binding, copy.dst_array_element, spans);
            }
            None => {}
        }
    }

    /// `entry` says where in `data` the update lies.
    pub unsafe fn write(&self, entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) {
        let number = entry.dst_binding;
        let element = entry.dst_array_element;
        let count = entry.descriptor_count as usize;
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

pub struct Template(pub Vec<vk::DescriptorUpdateTemplateEntry>);

impl Handle for vk::DescriptorPool {
    type Body = Pool;
}

impl Handle for vk::DescriptorSet {
    type Body = Set;
}

impl Handle for vk::DescriptorUpdateTemplate {
    type Body = Template;
}
