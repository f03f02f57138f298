//! The layouts of descriptor sets and pipelines.
//!
//! A set holds its buffer descriptors in binding order without gaps, as the compiler expects. An
//! inline uniform block is one such descriptor, and images and samplers take no room.

use crate::abi;
use crate::capabilities::limits::{MAX_DESCRIPTORS, MAX_INLINE_BLOCK_BYTES};
use crate::handle::Handle;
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
            Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => {
                Some(Self::DynamicBuffer)
            }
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
        if self.kind == Kind::InlineBlock {
            1
        } else {
            self.count
        }
    }
}

pub struct SetLayout {
    /// In order of their numbers.
    pub bindings: Vec<Binding>,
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

impl SetLayout {
    pub unsafe fn new(info: &vk::DescriptorSetLayoutCreateInfo) -> Self {
        let variable = variable_index(info);
        let mut bindings = Vec::new();
        for (index, given) in abi::array(info.p_bindings, info.binding_count)
            .iter()
            .enumerate()
        {
            if let Some(kind) =
                Kind::of(given.descriptor_type).filter(|_| given.descriptor_count > 0)
            {
                let is_variable = variable == Some(index);
                bindings.push(Binding {
                    number: given.binding,
                    kind,
                    count: given.descriptor_count,
                    is_variable,
                });
            }
        }
        bindings.sort_by_key(|binding| binding.number);
        Self { bindings }
    }

    pub fn is_supported(&self) -> bool {
        let is_too_large = |binding: &Binding| {
            binding.kind == Kind::InlineBlock && binding.count > MAX_INLINE_BLOCK_BYTES
        };
        self.bindings
            .iter()
            .map(|binding| u64::from(binding.descriptors()))
            .sum::<u64>()
            <= MAX_DESCRIPTORS.into()
            && !self.bindings.iter().any(is_too_large)
    }

    /// The greatest count of a variable binding of this type, which for an inline block is in
    /// bytes. It is 0 if there is no such binding, or the layout is not supported.
    pub fn max_variable_count(&self, variable: Option<Type>) -> u32 {
        let fixed = self
            .bindings
            .iter()
            .filter(|binding| !binding.is_variable)
            .map(Binding::descriptors);
        let room = fixed.fold(MAX_DESCRIPTORS, u32::saturating_sub);
        match variable {
            Some(_) if !self.is_supported() => 0,
            Some(Type::INLINE_UNIFORM_BLOCK) if room > 0 => MAX_INLINE_BLOCK_BYTES,
            Some(_) => room,
            None => 0,
        }
    }
}

/// In the form that the compiler takes.
pub struct PipelineLayout {
    pub bindings: Vec<shc::Binding>,
}

impl Handle for vk::DescriptorSetLayout {
    type Body = SetLayout;
}

impl Handle for vk::PipelineLayout {
    type Body = PipelineLayout;
}
