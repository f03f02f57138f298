//! The layouts of descriptor sets and pipelines, which are this driver's convention.
//!
//! A set holds its descriptors and inline uniform blocks in the order of their bindings, each
//! binding aligned to 16 bytes. The sampler of a combined descriptor follows its image. Dynamic
//! buffers lie apart, in one array for all the sets of a pipeline.

use crate::abi;
use crate::capabilities::limits::{MAX_DESCRIPTORS, MAX_INLINE_BLOCK_BYTES};
use crate::handle::{Handle, Shared};
use crate::objects::samplers::Sampler;
use ash::vk::{self, DescriptorType as Type};
use shc::{BindingLayout, DescriptorKind as Kind};

pub const BINDING_ALIGNMENT: u32 = 16;

/// None for a type that the driver does not offer.
pub fn kind_of(ty: Type) -> Option<Kind> {
    Some(match ty {
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Kind::Buffer,
        Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => Kind::DynamicBuffer,
        Type::INLINE_UNIFORM_BLOCK => Kind::InlineUniformBlock,
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Kind::TexelBuffer,
        Type::SAMPLED_IMAGE | Type::INPUT_ATTACHMENT => Kind::SampledImage,
        Type::STORAGE_IMAGE => Kind::StorageImage,
        Type::SAMPLER => Kind::Sampler,
        Type::COMBINED_IMAGE_SAMPLER => Kind::CombinedImageSampler,
        _ => return None,
    })
}

#[derive(PartialEq, Eq)]
pub struct Binding {
    /// As if its set were set 0, and so had the first dynamic buffers.
    pub place: BindingLayout,
    /// Whether each set has a count of its own, up to that of `place`.
    pub is_variable: bool,
    /// One for each element, or none.
    pub immutable_samplers: Vec<Sampler>,
}

impl Binding {
    /// How many descriptors it counts as, against the limit of a set. An inline block counts by
    /// its size, so that the limit bounds the size of a set.
    fn weight(&self) -> u32 {
        match self.place.kind {
            Kind::InlineUniformBlock => self.place.count.div_ceil(BINDING_ALIGNMENT),
            _ => self.place.count,
        }
    }

    /// Whether a set may hold fewer descriptors than `place` says, so that no shader may load one
    /// before it needs it. An inline block always takes its greatest size.
    pub fn is_run_time_array(&self) -> bool {
        self.is_variable && self.place.kind != Kind::InlineUniformBlock
    }

    /// The offset of an element, or of the end of that many.
    pub fn offset_of(&self, element: u32) -> usize {
        self.place.offset as usize + element as usize * self.place.stride as usize
    }
}

#[derive(PartialEq, Eq)]
pub struct SetLayout {
    /// In order of their numbers.
    pub bindings: Vec<Binding>,
    /// The size of the descriptors of its dynamic buffers.
    pub dynamic_bytes: u32,
}

/// The place among `p_bindings` of the one binding whose count may vary.
unsafe fn variable_index(info: &vk::DescriptorSetLayoutCreateInfo) -> Option<usize> {
    let flags = abi::find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next)?;
    let flags = abi::array(flags.p_binding_flags, flags.binding_count);
    flags
        .iter()
        .position(|flags| flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT))
}

pub unsafe fn variable_type(info: &vk::DescriptorSetLayoutCreateInfo) -> Option<Type> {
    Some(
        abi::array(info.p_bindings, info.binding_count)
            .get(variable_index(info)?)?
            .descriptor_type,
    )
}

/// The pointer means nothing in a binding without samplers.
unsafe fn immutable_samplers(given: &vk::DescriptorSetLayoutBinding) -> Vec<Sampler> {
    let has_samplers = matches!(
        given.descriptor_type,
        Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER
    );
    if !has_samplers || given.p_immutable_samplers.is_null() {
        return Vec::new();
    }
    let samplers = abi::array(given.p_immutable_samplers, given.descriptor_count);
    samplers
        .iter()
        .map(|sampler| sampler.get().descriptor)
        .collect()
}

impl SetLayout {
    pub unsafe fn new(info: &vk::DescriptorSetLayoutCreateInfo) -> Self {
        let variable = variable_index(info);
        let binding = |(index, given): (usize, &vk::DescriptorSetLayoutBinding)| {
            let kind = kind_of(given.descriptor_type).filter(|_| given.descriptor_count > 0)?;
            Some(Binding {
                place: BindingLayout::new(0, given.binding, kind, given.descriptor_count),
                is_variable: variable == Some(index),
                immutable_samplers: immutable_samplers(given),
            })
        };
        let given = abi::array(info.p_bindings, info.binding_count);
        let mut bindings: Vec<_> = given.iter().enumerate().filter_map(binding).collect();
        bindings.sort_by_key(|binding| binding.place.binding);

        let mut stored_bytes = 0;
        let mut dynamic_bytes = 0;
        for Binding { place, .. } in &mut bindings {
            let end: &mut u32 = match place.kind {
                Kind::DynamicBuffer => &mut dynamic_bytes,
                _ => &mut stored_bytes,
            };
            place.offset = *end;
            // It saturates only in a layout that is not supported.
            *end = (place.count.saturating_mul(place.stride))
                .saturating_add(*end + (BINDING_ALIGNMENT - 1))
                & !(BINDING_ALIGNMENT - 1);
        }
        Self {
            bindings,
            dynamic_bytes,
        }
    }

    pub fn is_supported(&self) -> bool {
        let is_too_large = |Binding { place, .. }: &Binding| {
            place.kind == Kind::InlineUniformBlock && place.count > MAX_INLINE_BLOCK_BYTES
        };
        let weights = self.bindings.iter().map(Binding::weight);
        weights.fold(0, u32::saturating_add) <= MAX_DESCRIPTORS
            && !self.bindings.iter().any(is_too_large)
    }

    /// The greatest count of a variable binding of this type, which for an inline block is in
    /// bytes. It is 0 if there is no such binding, or the layout is not supported.
    pub fn max_variable_count(&self, variable: Option<Type>) -> u32 {
        let fixed = self
            .bindings
            .iter()
            .filter(|binding| !binding.is_variable)
            .map(Binding::weight);
        let room = fixed.fold(MAX_DESCRIPTORS, u32::saturating_sub);
        match variable {
            Some(_) if !self.is_supported() => 0,
            Some(Type::INLINE_UNIFORM_BLOCK) => {
                MAX_INLINE_BLOCK_BYTES.min(room * BINDING_ALIGNMENT)
            }
            Some(_) => room,
            None => 0,
        }
    }

    /// The elements from one on, each with its binding. An update that is longer than its binding
    /// goes on in the next. The elements of an inline block are its bytes.
    pub fn elements(&self, number: u32, first: u32) -> impl Iterator<Item = (&Binding, u32)> {
        let before = self
            .bindings
            .partition_point(|binding| binding.place.binding < number);
        let mut skipped = first;
        self.bindings[before..].iter().flat_map(move |binding| {
            let start = skipped.min(binding.place.count);
            skipped -= start;
            (start..binding.place.count).map(move |element| (binding, element))
        })
    }
}

pub struct PipelineLayout {
    /// A set may be left out.
    pub sets: Vec<Option<Shared<SetLayout>>>,
}

impl PipelineLayout {
    /// Each set that is there, with its number.
    pub fn sets(&self) -> impl Iterator<Item = (usize, &SetLayout)> {
        let sets = self.sets.iter().enumerate();
        sets.filter_map(|(number, layout)| Some((number, &***layout.as_ref()?)))
    }

    /// Where each binding lies, as the compiler is told.
    pub fn bindings(&self) -> Vec<BindingLayout> {
        let mut bindings = Vec::new();
        let mut earlier_dynamic_bytes = 0;
        for (number, layout) in self.sets() {
            for binding in &layout.bindings {
                let mut place = binding.place;
                if binding.is_run_time_array() {
                    place.count = shc::Binding::UNSIZED;
                }
                place.set = number as u32;
                if place.kind == Kind::DynamicBuffer {
                    place.offset += earlier_dynamic_bytes;
                }
                bindings.push(place);
            }
            earlier_dynamic_bytes += layout.dynamic_bytes;
        }
        bindings
    }
}

impl Handle for vk::DescriptorSetLayout {
    type Body = SetLayout;
}

impl Handle for vk::PipelineLayout {
    type Body = PipelineLayout;
}
