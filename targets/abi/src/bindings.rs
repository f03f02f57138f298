//! Bindings: what a shader declares, and where a convention puts their descriptors.

/// The size of a buffer's descriptor.
pub const DESCRIPTOR_BYTES: u32 = 16;
/// Descriptor sets are numbered below this.
pub const MAX_SETS: u32 = 32;

/// A binding of `count` buffer descriptors.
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
    /// The `count` of a shader's run-time array, whose length only a layout can give.
    pub const UNSIZED: u32 = 0;
}

/// Where the descriptors of one binding come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingLayout {
    /// The number of its descriptor set.
    pub set: u32,
    /// Its number in that set.
    pub binding: u32,
    /// The length of its array, or 1.
    pub count: u32,
    /// How a shader gets one of the descriptors.
    pub kind: DescriptorKind,
    /// Bytes from the start of the set to the first descriptor.
    pub offset: u32,
    /// Bytes from one descriptor to the next.
    pub stride: u32,
}

/// How a shader gets a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    /// It loads it from the set, whose address is an argument.
    Stored,
    /// It builds it from the buffer's address and size, which are [`Kernargs`](crate::Kernargs).
    /// The set is then in no memory, and an offset only says which buffer is meant.
    Built,
}
