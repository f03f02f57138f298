//! Bindings: what a shader declares, and where a convention puts their descriptors.

use std::fmt;
use std::str::FromStr;

/// The size of a buffer's descriptor.
pub const DESCRIPTOR_BYTES: u32 = 16;
/// Descriptor sets are numbered below this.
pub const MAX_SETS: u32 = 32;
/// The most descriptors in one binding.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;

/// A binding of `count` descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// The number of its descriptor set.
    pub set: u32,
    /// Its number in that set.
    pub binding: u32,
    /// The length of its array, or 1.
    pub count: u32,
}

impl Binding {
    /// The `count` of a run-time array.
    pub const UNSIZED: u32 = 0;
}

/// What a binding holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DescriptorKind {
    /// A uniform or a storage buffer.
    #[default]
    Buffer,
    /// The same, but its descriptor changes whenever the set is bound, and so lies apart from it.
    DynamicBuffer,
    /// Uniform data in the set itself. The shader builds the descriptor.
    InlineUniformBlock,
    /// A buffer whose elements have a format, uniform or storage.
    TexelBuffer,
    /// An image that is only read, with a sampler or without.
    SampledImage,
    /// An image that can be written.
    StorageImage,
    /// How a sampled image is filtered and addressed.
    Sampler,
    /// A sampled image, and a sampler some way after it.
    CombinedImageSampler,
    /// The 64-bit address of an acceleration structure.
    AccelerationStructure,
    /// A buffer, a texel buffer or an image, whichever was last written to it.
    Mutable,
}

/// Each kind with its name and the bytes that the hardware reads of it.
const KINDS: [(DescriptorKind, &str, u32); 10] = [
    (DescriptorKind::Buffer, "buffer", 16),
    (DescriptorKind::DynamicBuffer, "dynamic_buffer", 16),
    (
        DescriptorKind::InlineUniformBlock,
        "inline_uniform_block",
        1,
    ),
    (DescriptorKind::TexelBuffer, "texel_buffer", 16),
    (DescriptorKind::SampledImage, "sampled_image", 32),
    (DescriptorKind::StorageImage, "storage_image", 32),
    (DescriptorKind::Sampler, "sampler", 16),
    (
        DescriptorKind::CombinedImageSampler,
        "combined_image_sampler",
        48,
    ),
    (
        DescriptorKind::AccelerationStructure,
        "acceleration_structure",
        8,
    ),
    (DescriptorKind::Mutable, "mutable", 32),
];

impl DescriptorKind {
    /// As text and JSON spell it.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    /// The size of one descriptor. The elements of an inline uniform block are its bytes.
    pub fn bytes(self) -> u32 {
        KINDS[self as usize].2
    }
}

impl fmt::Display for DescriptorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for DescriptorKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = KINDS.iter().find(|row| row.1.eq_ignore_ascii_case(text));
        known.map(|row| row.0).ok_or_else(|| {
            let names = KINDS.map(|row| row.1).join(", ");
            format!("`{text}` is no kind of descriptor; the kinds are {names}")
        })
    }
}

/// The kind that a shader declares for one of its bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BindingKind {
    /// The number of its descriptor set.
    pub set: u32,
    /// Its number in that set.
    pub binding: u32,
    /// What it holds.
    pub kind: DescriptorKind,
}

/// What a binding holds, by a sorted list of those that are not buffers.
pub fn kind_among(kinds: &[BindingKind], set: u32, binding: u32) -> DescriptorKind {
    let found = kinds.binary_search_by_key(&(set, binding), |entry| (entry.set, entry.binding));
    found.map_or(DescriptorKind::Buffer, |index| kinds[index].kind)
}

/// Where the descriptors of one binding lie. Start from [`BindingLayout::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BindingLayout {
    /// The number of its descriptor set.
    pub set: u32,
    /// Its number in that set.
    pub binding: u32,
    /// What it holds.
    pub kind: DescriptorKind,
    /// The length of its array, 1, or [`Binding::UNSIZED`] for a run-time array, which must lie
    /// last. For an inline uniform block it is the size in bytes.
    pub count: u32,
    /// Bytes to the first descriptor, from the start of the set or of the dynamic buffers.
    pub offset: u32,
    /// Bytes from one descriptor to the next.
    pub stride: u32,
    /// Bytes from the image of a combined image sampler to its sampler.
    pub sampler_offset: u32,
}

impl BindingLayout {
    /// A binding at offset 0 whose descriptors have no padding.
    pub fn new(set: u32, binding: u32, kind: DescriptorKind, count: u32) -> Self {
        let sampler_offset = match kind {
            DescriptorKind::CombinedImageSampler => DescriptorKind::SampledImage.bytes(),
            _ => 0,
        };
        Self {
            set,
            binding,
            kind,
            count,
            offset: 0,
            stride: kind.bytes(),
            sampler_offset,
        }
    }

    /// The same binding at this offset.
    pub fn at(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    /// The same binding with this stride.
    pub fn with_stride(self, stride: u32) -> Self {
        Self { stride, ..self }
    }

    /// Where in an element a shader finds a descriptor of the kind that it wants. None if the
    /// binding has no such descriptor.
    pub fn offset_of(&self, wanted: DescriptorKind) -> Option<u32> {
        use DescriptorKind::*;
        match (wanted, self.kind) {
            (Buffer, DynamicBuffer | InlineUniformBlock) => Some(0),
            (Buffer | TexelBuffer | SampledImage | StorageImage, Mutable) => Some(0),
            (SampledImage, CombinedImageSampler) => Some(0),
            (Sampler, CombinedImageSampler) => Some(self.sampler_offset),
            _ => (wanted == self.kind).then_some(0),
        }
    }

    /// The bytes of one element that are read.
    #[doc(hidden)]
    pub fn element_bytes(&self) -> u64 {
        match self.kind {
            DescriptorKind::CombinedImageSampler => {
                u64::from(self.sampler_offset) + u64::from(DescriptorKind::Sampler.bytes())
            }
            kind => kind.bytes().into(),
        }
    }

    /// The offset after its last byte. A run-time array counts as long as any can be.
    #[doc(hidden)]
    pub fn end(&self) -> u64 {
        let count = match self.count {
            Binding::UNSIZED => MAX_DESCRIPTORS,
            count => count,
        };
        let last = u64::from(self.offset) + u64::from(count - 1) * u64::from(self.stride);
        last + self.element_bytes()
    }
}
