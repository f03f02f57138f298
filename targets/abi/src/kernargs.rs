//! Where a shader that is compiled for HSA finds what Vulkan would bind.

use crate::Binding;

/// The kernarg segment of a shader: the 64-bit address of each buffer, the push constants, the 32-bit size of each
/// buffer, and then HSA's hidden workgroup counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernargs {
    /// In order of set and binding. Each element of an array is a buffer.
    pub bindings: Vec<Binding>,
    /// A multiple of 4.
    pub push_bytes: u32,
    /// Whether the workgroup counts are there.
    pub has_grid: bool,
}

impl Kernargs {
    /// The segment's alignment, of which its size is a multiple too.
    pub const ALIGNMENT: u32 = 16;

    pub fn buffers(&self) -> u32 {
        self.buffers_before(u32::MAX)
    }

    /// The number of a set's first buffer.
    pub fn buffers_before(&self, set: u32) -> u32 {
        let earlier = self.bindings.iter().filter(|binding| binding.set < set);
        earlier
            .map(|binding| binding.count)
            .fold(0, u32::saturating_add)
    }

    pub fn address_offset(&self, buffer: u32) -> u32 {
        8 * buffer
    }

    pub fn push_offset(&self) -> u32 {
        self.address_offset(self.buffers())
    }

    pub fn size_offset(&self, buffer: u32) -> u32 {
        self.push_offset() + self.push_bytes + 4 * buffer
    }

    /// The end of the arguments that are not hidden.
    pub fn explicit_bytes(&self) -> u32 {
        self.size_offset(self.buffers())
    }

    pub fn grid_offset(&self) -> u32 {
        self.explicit_bytes().next_multiple_of(8)
    }

    pub fn bytes(&self) -> u32 {
        (self.grid_offset() + if self.has_grid { 12 } else { 0 }).next_multiple_of(Self::ALIGNMENT)
    }
}
