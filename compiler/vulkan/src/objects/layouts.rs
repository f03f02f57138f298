//! The layouts of descriptor sets and pipelines. [`shc_corpus::layout`] says where their bindings
//! lie, so that a captured pipeline compiles to the same code.

use crate::abi;
use crate::capabilities::limits::{MAX_DESCRIPTORS, MAX_INLINE_BLOCK_BYTES};
use crate::handle::{Handle, Shared};
use crate::objects::samplers::Sampler;
use ash::vk::{self, DescriptorType as Type};
use shc::{BindingLayout, DescriptorKind as Kind};
use shc_corpus::layout::{BINDING_ALIGNMENT, SetPlaces};
use shc_corpus::recipe;
use std::collections::BTreeMap;

/// None for a type that the driver does not offer.
pub fn kind_of(ty: Type) -> Option<Kind> {
    shc_corpus::layout::kind_of(ty.as_raw().cast_unsigned()).filter(|&kind| kind != Kind::Mutable)
}

#[derive(PartialEq, Eq)]
pub struct Binding {
    /// As if its set were set 0, and so had the first dynamic buffers.
    pub place: BindingLayout,
    pub given: recipe::Binding,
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
        let mut described = Vec::new();
        let mut samplers = BTreeMap::new();
        let all = abi::array(info.p_bindings, info.binding_count).iter();
        for (index, given) in all.enumerate() {
            if kind_of(given.descriptor_type).is_some() {
                samplers.insert(given.binding, immutable_samplers(given));
                described.push(recipe::Binding {
                    binding: given.binding,
                    descriptor_type: given.descriptor_type.as_raw().cast_unsigned(),
                    count: given.descriptor_count,
                    variable: variable == Some(index),
                });
            }
        }
        let places = SetPlaces::new(&described);
        let binding = |(given, place): (recipe::Binding, _)| Binding {
            place,
            given,
            immutable_samplers: samplers.remove(&given.binding).unwrap_or_default(),
        };
        Self {
            bindings: places.bindings.into_iter().map(binding).collect(),
            dynamic_bytes: places.dynamic_bytes,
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
            .filter(|binding| !binding.given.variable)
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
    pub push_constants: Vec<recipe::PushRange>,
}

impl PipelineLayout {
    /// Each set that is there, with its number.
    pub fn sets(&self) -> impl Iterator<Item = (usize, &SetLayout)> {
        let sets = self.sets.iter().enumerate();
        sets.filter_map(|(number, layout)| Some((number, &***layout.as_ref()?)))
    }

    /// As plain data.
    pub fn described(&self) -> recipe::Layout {
        let bindings = |set: &Option<Shared<SetLayout>>| {
            let all = set.iter().flat_map(|set| &set.bindings);
            all.map(|binding| binding.given).collect()
        };
        recipe::Layout {
            sets: self.sets.iter().map(bindings).collect(),
            push_constants: self.push_constants.clone(),
        }
    }
}

impl Handle for vk::DescriptorSetLayout {
    type Body = SetLayout;
}

impl Handle for vk::PipelineLayout {
    type Body = PipelineLayout;
}
