//! A driver's own convention: where it puts descriptors and arguments, and how it runs a shader.

use crate::bvh::InstanceLayout;
use crate::{ADDRESS_HIGH, Arg, BindingLayout};
use shc_isa::WorkgroupMode;

/// All that a driver decides about its shaders. Start from the default or from
/// [`Convention::radv`], and set the fields that differ.
///
/// A *table* is memory that the driver fills and a shader only reads: a descriptor set, the dynamic
/// buffers, the push constants, or the addresses of the sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Convention {
    /// Where each binding lies, in any order. By default they lie as RADV would put them.
    pub bindings: Option<Vec<BindingLayout>>,
    /// The table that holds the descriptors of dynamic buffers.
    pub dynamic_buffers: DynamicBuffers,
    /// How the address of a table is passed, in SGPRs and in the table of sets alike.
    pub address_size: AddressSize,
    /// The high half of every address that is passed as 32 bits.
    pub address_high: u32,
    /// The user SGPRs that the driver fixes. In NIR without an `args:` line,
    /// `load_scalar_arg_amd (base=N)` reads the Nth. `sN` is user-data register N in every stage,
    /// though an NGG stage has that in s(8 + N), and `scratch` is a graphics stage's `rings`,
    /// for which NGG has registers of its own.
    pub args: Vec<Arg>,
    /// What becomes of a user SGPR that the shader needs and `args` lacks.
    pub other_args: OtherArgs,
    /// How a wave learns where scratch memory is, on a chip where no register tells it.
    pub scratch: ScratchBase,
    /// How the code finds its constant data.
    pub constant_data: ConstantData,
    /// Where the waves of a workgroup may run.
    pub mode: WorkgroupMode,
    /// What an access outside its buffer must do.
    pub robustness: Robustness,
    /// Whether a descriptor may be all zeros. It then reads as zeros, and its sizes are 0.
    pub null_descriptors: bool,
    /// Where the fields of an instance lie in an acceleration structure.
    pub instances: InstanceLayout,
}

impl Convention {
    /// The default: RADV's layout and addresses, with registers only for what the shader reads.
    pub const fn new() -> Self {
        Self {
            bindings: None,
            dynamic_buffers: DynamicBuffers::InOwnTable,
            address_size: AddressSize::Bits32,
            address_high: ADDRESS_HIGH,
            args: Vec::new(),
            other_args: OtherArgs::Chosen,
            scratch: ScratchBase::WhenUsed,
            constant_data: ConstantData::AfterCode,
            mode: WorkgroupMode::Cu,
            robustness: Robustness::None,
            null_descriptors: false,
            instances: InstanceLayout::RADV,
        }
    }

    /// Where a binding lies, if `bindings` lists it.
    pub fn binding(&self, set: u32, binding: u32) -> Option<&BindingLayout> {
        let mut listed = self.bindings.iter().flatten();
        listed.find(|entry| (entry.set, entry.binding) == (set, binding))
    }
}

impl Default for Convention {
    fn default() -> Self {
        Self::new()
    }
}

/// The table that holds the descriptors of dynamic buffers, those of all sets together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DynamicBuffers {
    /// The one that [`ArgKind::DynamicAddress`](crate::ArgKind::DynamicAddress) points to.
    InOwnTable,
    /// That of the push constants.
    AfterPushConstants {
        /// Bytes from the first push constant to the dynamic buffers.
        offset: u32,
    },
}

/// How the address of a table is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSize {
    /// As its low half, so all tables lie within the 4 GiB of [`Convention::address_high`].
    Bits32,
    /// Whole, so a table may lie anywhere.
    Bits64,
}

impl AddressSize {
    /// The SGPRs that an address takes.
    pub fn dwords(self) -> u8 {
        match self {
            Self::Bits32 => 1,
            Self::Bits64 => 2,
        }
    }
}

/// What becomes of a user SGPR that the shader needs and the driver has not fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OtherArgs {
    /// The compiler puts it after the fixed ones, and the binary says where.
    Chosen,
    /// It is an error.
    Refused,
}

/// How a wave learns where scratch memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScratchBase {
    /// From the argument `scratch`, which only a shader that uses scratch memory has.
    WhenUsed,
    /// From that argument, which every shader has on every chip.
    Always,
    /// From two words of its code, which the driver patches.
    Relocated,
}

/// How the code finds its constant data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstantData {
    /// From its own address, so the two are uploaded as one.
    AfterCode,
    /// From words of the code that the driver patches, so the data may lie anywhere.
    Relocated,
}

/// What an access outside its buffer must do. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Robustness {
    /// Anything: the shader promises to make none.
    None,
    /// Vulkan's `robustBufferAccess`: it touches nothing outside the buffer, but may spoil the
    /// accesses beside it.
    BufferAccess,
    /// Vulkan's `robustBufferAccess2`: it reads 0 or is dropped, and no other access is affected.
    BufferAccess2,
}
