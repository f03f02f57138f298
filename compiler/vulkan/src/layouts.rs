//! The layouts of descriptor sets and pipelines.
//!
//! A set holds its buffer descriptors in binding order without gaps, as the compiler expects. An inline uniform block
//! is one such descriptor, and images and samplers take no room.

use crate::abi;
use crate::capabilities::limits::MAX_DESCRIPTORS;
use crate::object::{Handle, create};
use ash::vk::{self, DescriptorType as Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Buffer,
    DynamicBuffer,
    InlineBlock,
}

impl Kind {
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Some(Self::Buffer),
            Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => Some(Self::DynamicBuffer),
            Type::INLINE_UNIFORM_BLOCK => Some(Self::InlineBlock),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub number: u32,
    pub kind: Kind,
    /// Descriptors, or the bytes of an inline block.
    pub count: u32,
    /// Whether each set has a count of its own, up to `count`.
    pub is_variable: bool,
}

impl Binding {
    pub fn descriptors(&self) -> u32 {
        if self.kind == Kind::InlineBlock { 1 } else { self.count }
    }
}

pub struct SetLayout {
    /// In order of their numbers.
    pub bindings: Vec<Binding>,
}

impl SetLayout {
    unsafe fn new(info: &vk::DescriptorSetLayoutCreateInfo) -> Self {
        let flags = abi::find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
        let flags = flags.map_or(&[][..], |flags| abi::array(flags.p_binding_flags, flags.binding_count));
        let varies =
            |flags: &vk::DescriptorBindingFlags| flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT);
        let mut bindings = Vec::new();
        for (index, given) in abi::array(info.p_bindings, info.binding_count).iter().enumerate() {
            if let Some(kind) = Kind::of(given.descriptor_type).filter(|_| given.descriptor_count > 0) {
                let is_variable = flags.get(index).is_some_and(varies);
                bindings.push(Binding { number: given.binding, kind, count: given.descriptor_count, is_variable });
            }
        }
        bindings.sort_by_key(|binding| binding.number);
        Self { bindings }
    }

    fn is_supported(&self) -> bool {
        self.bindings.iter().map(|binding| u64::from(binding.descriptors())).sum::<u64>() <= MAX_DESCRIPTORS.into()
    }
}

pub unsafe extern "system" fn create_set_layout(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    let layout = SetLayout::new(&*info);
    if layout.is_supported() { create(out, layout) } else { vk::Result::ERROR_OUT_OF_DEVICE_MEMORY }
}

pub unsafe extern "system" fn set_layout_support(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    out: *mut vk::DescriptorSetLayoutSupport,
) {
    let layout = SetLayout::new(&*info);
    (*out).supported = layout.is_supported().into();
    if let Some(variable) = abi::find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport>((*out).p_next) {
        let fixed = layout.bindings.iter().filter(|binding| !binding.is_variable).map(Binding::descriptors);
        variable.max_variable_descriptor_count = fixed.fold(MAX_DESCRIPTORS, u32::saturating_sub);
    }
}

/// In the form that the compiler takes.
pub struct PipelineLayout {
    pub bindings: Vec<shc::Binding>,
}

pub unsafe extern "system" fn create_pipeline_layout(
    _: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::PipelineLayout,
) -> vk::Result {
    let mut bindings = Vec::new();
    for (layout, set) in abi::array((*info).p_set_layouts, (*info).set_layout_count).iter().zip(0..) {
        let given = layout.optional().into_iter().flat_map(|layout| &layout.bindings);
        bindings.extend(given.map(|binding| shc::Binding {
            set,
            binding: binding.number,
            count: binding.descriptors(),
        }));
    }
    create(out, PipelineLayout { bindings })
}
