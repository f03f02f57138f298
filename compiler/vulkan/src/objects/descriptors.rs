//! Descriptor pools and sets. A set holds the bytes that a shader loads, and a dispatch reads them
//! when it executes.

use crate::handle::{Child, Handle, Shared};
use crate::objects::layouts::{Binding, SetLayout};
use ash::vk;
use shc::DescriptorKind as Kind;
use shc_corpus::layout::BINDING_ALIGNMENT;
use std::collections::HashSet;
use std::sync::Mutex;

/// It never runs out, which Vulkan allows.
#[derive(Default)]
pub struct Pool {
    pub sets: Mutex<HashSet<Child<vk::DescriptorSet>>>,
}

/// The two arrays in which a set's descriptors lie.
#[derive(Clone, Copy)]
pub enum Area {
    Stored,
    Dynamic,
}

/// New bytes for a part of a set.
pub struct Patch {
    pub area: Area,
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Area {
    fn of(binding: &Binding) -> Self {
        match binding.place.kind {
            Kind::DynamicBuffer => Self::Dynamic,
            _ => Self::Stored,
        }
    }
}

impl Patch {
    /// Overwrites an element, as far as the application can: an immutable sampler stays.
    pub fn of_element(binding: &Binding, element: u32, mut bytes: Vec<u8>) -> Self {
        if !binding.immutable_samplers.is_empty() {
            bytes.truncate(binding.place.sampler_offset as usize);
        }
        Self {
            area: Area::of(binding),
            offset: binding.offset_of(element),
            bytes,
        }
    }
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The descriptors of a set. One that was never written is null.
pub struct Contents {
    pub stored: Vec<u8>,
    /// Without their dynamic offsets.
    pub dynamic: Vec<u8>,
}

impl Contents {
    pub fn new(layout: &SetLayout, variable_count: u32) -> Self {
        let end = |binding: &Binding| match Area::of(binding) {
            Area::Dynamic => 0,
            Area::Stored if binding.given.is_run_time_array() => {
                binding.offset_of(variable_count.min(binding.place.count))
            }
            Area::Stored => binding.offset_of(binding.place.count),
        };
        let stored_bytes = layout.bindings.iter().map(end).max().unwrap_or(0);
        let mut contents = Self {
            stored: vec![0; stored_bytes.next_multiple_of(BINDING_ALIGNMENT as usize)],
            dynamic: vec![0; layout.dynamic_bytes as usize],
        };
        for binding in &layout.bindings {
            for (sampler, element) in binding.immutable_samplers.iter().zip(0..) {
                contents.apply(&Patch {
                    area: Area::Stored,
                    offset: binding.offset_of(element) + binding.place.sampler_offset as usize,
                    bytes: bytes_of(&sampler.0),
                });
            }
        }
        contents
    }

    /// None past the end of a variable binding.
    fn part(&mut self, area: Area, offset: usize, bytes: usize) -> Option<&mut [u8]> {
        let all = match area {
            Area::Stored => &mut self.stored,
            Area::Dynamic => &mut self.dynamic,
        };
        all.get_mut(offset..offset + bytes)
    }

    pub fn apply(&mut self, patch: &Patch) {
        if let Some(part) = self.part(patch.area, patch.offset, patch.bytes.len()) {
            part.copy_from_slice(&patch.bytes);
        }
    }
}

pub struct Set {
    pub layout: Shared<SetLayout>,
    pub contents: Mutex<Contents>,
}

impl Set {
    pub fn new(layout: Shared<SetLayout>, variable_count: u32) -> Self {
        Self {
            contents: Mutex::new(Contents::new(&layout, variable_count)),
            layout,
        }
    }

    /// How many dynamic offsets it is bound with.
    pub fn dynamic_offsets(&self) -> usize {
        (self.layout.dynamic_bytes / Kind::DynamicBuffer.bytes()) as usize
    }

    pub fn apply(&self, patches: &[Patch]) {
        let mut contents = self.contents.lock().unwrap();
        patches.iter().for_each(|patch| contents.apply(patch));
    }

    /// Carries out a copy from `source`, which may be this set too.
    pub fn copy_from(&self, source: &Self, copy: &vk::CopyDescriptorSet) {
        let from = (source.layout).elements(copy.src_binding, copy.src_array_element);
        let to = (self.layout).elements(copy.dst_binding, copy.dst_array_element);
        let pairs = from.zip(to).take(copy.descriptor_count as usize);
        let patch = |((from, from_element), (to, to_element)): ((&Binding, u32), _)| {
            let mut contents = source.contents.lock().unwrap();
            let offset = from.offset_of(from_element);
            let bytes = contents.part(Area::of(from), offset, from.place.stride as usize)?;
            Some(Patch::of_element(to, to_element, bytes.to_vec()))
        };
        self.apply(&pairs.filter_map(patch).collect::<Vec<_>>());
    }
}

impl Handle for vk::DescriptorPool {
    type Body = Pool;
}

impl Handle for vk::DescriptorSet {
    type Body = Set;
}
