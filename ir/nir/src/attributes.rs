//! The constant operands of an instruction, which NIR prints as `(name=value, ...)`.

use crate::{Op, Properties};
use shc_abi::{BindingKind, DescriptorKind};

/// Sixty-four bits that need only the alignment of thirty-two, which keeps an instruction small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits([u32; 2]);

impl Bits {
    /// Splits the bits into two dwords.
    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self([bits as u32, (bits >> 32) as u32])
    }

    /// Joins the two dwords again.
    #[inline]
    pub const fn get(self) -> u64 {
        self.0[0] as u64 | (self.0[1] as u64) << 32
    }
}

/// For each component of the result, the component of the operand that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(Bits);

impl Swizzle {
    /// From the operand's component for each of the result's in turn: `[1, 0]` is `.yx`.
    pub fn new(components: impl IntoIterator<Item = u8>) -> Self {
        Self(Bits::new(
            components
                .into_iter()
                .zip(0..16)
                .map(|(from, to)| u64::from(from) << (4 * to))
                .sum(),
        ))
    }

    /// The component of the operand that this component of the result takes.
    #[inline]
    pub fn get(self, component: u8) -> u8 {
        (self.0.get() >> (4 * component)) as u8 & 15
    }
}

/// The constant operands of an instruction. The op decides which variant it must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attrs {
    /// Of most ALU ops, and of intrinsics that have no constant operand.
    None,
    /// Of `load_const`: its bits, zero-extended.
    Constant(Bits),
    /// Of `mov`.
    Swizzle(Swizzle),
    /// Of loads, stores and atomics.
    Memory(Memory),
    /// Of the `shared2` ops: two offsets in elements, or in 64 elements with `stride64`.
    Pair {
        /// From the address, for the first and the second component.
        offsets: [u8; 2],
        /// Whether an offset counts 64 elements.
        stride64: bool,
    },
    /// Of `barrier`.
    Barrier(Barrier),
    /// Of reductions and scans. A cluster size of 0 is the whole subgroup.
    Reduce {
        /// One of [`Op::REDUCTIONS`].
        op: Op,
        /// The neighbouring lanes that are combined.
        cluster_size: u8,
    },
    /// Of a `vulkan_resource_index` that names a buffer.
    Resource {
        /// The descriptor set.
        set: u32,
        /// The binding's number in that set.
        binding: u32,
    },
    /// Of a `vulkan_resource_index` that names anything but a buffer.
    Opaque {
        /// The descriptor set.
        set: u8,
        /// The binding's number in that set.
        binding: u32,
        /// The descriptor that is wanted there: of a combined image sampler, one or the other.
        kind: DescriptorKind,
    },
    /// An index into the launch arguments, and the most that the argument can hold (0: unknown).
    Arg {
        /// The argument's place in the `args:` line, from 0.
        index: u32,
        /// The greatest value that it can hold, or 0.
        upper_bound: u32,
    },
    /// Of the `swizzle_amd` ops and `dpp16_shift_amd`: the pattern as `ds_swizzle_b32` takes it, or
    /// the shift.
    Lanes {
        /// Which lane each lane reads.
        pattern: i32,
        /// Whether an inactive lane may be read.
        fetch_inactive: bool,
    },
    /// The cluster size of `rotate` (0: the whole subgroup), a parameter's index or a callee's, or
    /// the `base` of a graphics op that has no other attribute.
    Index(u32),
    /// Of `decl_reg`: the type of an element, and the length of the array (0: not an array).
    Register {
        /// The type of one element.
        ty: crate::Type,
        /// The number of elements, or 0.
        length: u32,
    },
    /// Of `cmat_muladd_amd`.
    Product(crate::Product),
    /// Of the ops that sample, read, write or measure an image. [`crate::Builder::image`] makes it.
    Image(crate::Image),
    /// Of the ops that load an input or store an output.
    Io(crate::Io),
    /// Of the ops that give the barycentrics i and j.
    Barycentric(crate::Weighting),
    /// Of the exports.
    Export(crate::Export),
    /// Of `load_typed_buffer_amd`.
    Typed(crate::Typed),
}

/// Which of the [`Attrs`] an op has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum AttrKind {
    None,
    Constant,
    Swizzle,
    Memory,
    Pair,
    Barrier,
    Reduce,
    Resource,
    Arg,
    Lanes,
    Index,
    Register,
    Product,
    Image,
    Io,
    Barycentric,
    Export,
    Typed,
}

impl Attrs {
    /// Those of a `vulkan_resource_index` of any kind.
    pub fn resource(set: u32, binding: u32, kind: DescriptorKind) -> Self {
        match kind {
            DescriptorKind::Buffer => Self::Resource { set, binding },
            // The validator refuses a set as high as that.
            kind => Self::Opaque {
                set: set.try_into().unwrap_or(u8::MAX),
                binding,
                kind,
            },
        }
    }

    /// What a `vulkan_resource_index` of any kind names.
    #[inline]
    pub fn as_resource(self) -> Option<BindingKind> {
        let (set, binding, kind) = match self {
            Self::Resource { set, binding } => (set, binding, DescriptorKind::Buffer),
            Self::Opaque { set, binding, kind } => (set.into(), binding, kind),
            _ => return None,
        };
        Some(BindingKind { set, binding, kind })
    }

    pub(crate) fn kind(self) -> AttrKind {
        match self {
            Self::None => AttrKind::None,
            Self::Constant(_) => AttrKind::Constant,
            Self::Swizzle(_) => AttrKind::Swizzle,
            Self::Memory(_) => AttrKind::Memory,
            Self::Pair { .. } => AttrKind::Pair,
            Self::Barrier(_) => AttrKind::Barrier,
            Self::Reduce { .. } => AttrKind::Reduce,
            Self::Resource { .. } | Self::Opaque { .. } => AttrKind::Resource,
            Self::Arg { .. } => AttrKind::Arg,
            Self::Lanes { .. } => AttrKind::Lanes,
            Self::Index(_) => AttrKind::Index,
            Self::Register { .. } => AttrKind::Register,
            Self::Product(_) => AttrKind::Product,
            Self::Image(_) => AttrKind::Image,
            Self::Io(_) => AttrKind::Io,
            Self::Barycentric(_) => AttrKind::Barycentric,
            Self::Export(_) => AttrKind::Export,
            Self::Typed(_) => AttrKind::Typed,
        }
    }

    /// The qualifiers of an access to memory or to an image. Other ops have none.
    #[inline]
    #[doc(hidden)]
    pub fn access(self) -> Access {
        match self {
            Self::Memory(memory) => memory.access,
            Self::Image(image) => image.access,
            _ => Access::empty(),
        }
    }
}

impl Op {
    #[doc(hidden)]
    pub fn attr_kind(self) -> AttrKind {
        match self {
            Op::Const => AttrKind::Constant,
            Op::Mov => AttrKind::Swizzle,
            Op::LoadShared2Amd | Op::StoreShared2Amd => AttrKind::Pair,
            Op::Barrier => AttrKind::Barrier,
            Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => AttrKind::Reduce,
            Op::VulkanResourceIndex => AttrKind::Resource,
            Op::LoadScalarArgAmd | Op::LoadVectorArgAmd => AttrKind::Arg,
            Op::MaskedSwizzleAmd | Op::QuadSwizzleAmd | Op::Dpp16ShiftAmd => AttrKind::Lanes,
            Op::Call | Op::LoadParam | Op::Rotate => AttrKind::Index,
            Op::DeclReg => AttrKind::Register,
            Op::CmatMuladdAmd => AttrKind::Product,
            Op::LoadInput | Op::LoadInterpolatedInput | Op::LoadInputVertex | Op::StoreOutput => {
                AttrKind::Io
            }
            _ if self.indexes_location() => AttrKind::Io,
            Op::LoadBarycentricPixel
            | Op::LoadBarycentricCentroid
            | Op::LoadBarycentricSample
            | Op::LoadBarycentricAtSample
            | Op::LoadBarycentricAtOffset => AttrKind::Barycentric,
            Op::ExportAmd | Op::ExportRowAmd | Op::ExportDualSrcBlendAmd => AttrKind::Export,
            Op::LoadTaskPayload | Op::StoreTaskPayload => AttrKind::Memory,
            Op::SendmsgAmd | Op::IsSubgroupInvocationLtAmd | Op::StrictWqmCoordAmd => {
                AttrKind::Index
            }
            Op::GdsAtomicAddAmd => AttrKind::Index,
            Op::LoadTypedBufferAmd => AttrKind::Typed,
            Op::Bvh64IntersectRayAmd => AttrKind::None,
            _ if self.is(Properties::IMAGE) => AttrKind::Image,
            _ if self.is(Properties::READS | Properties::WRITES) => AttrKind::Memory,
            _ => AttrKind::None,
        }
    }

    /// Whether the op has an [`AtomicOp`].
    pub fn is_atomic(self) -> bool {
        self.is(Properties::READS)
            && self.is(Properties::WRITES)
            && !self.is(Properties::CONVERGENT)
    }

    /// Whether an atomic op takes an expected value before the new one.
    pub fn is_atomic_swap(self) -> bool {
        matches!(
            self,
            Op::SsboAtomicSwap
                | Op::SharedAtomicSwap
                | Op::GlobalAtomicSwap
                | Op::GlobalAtomicSwapAmd
                | Op::BindlessImageAtomicSwap
        )
    }

    /// The ops that a reduction or a scan can combine lanes with.
    pub const REDUCTIONS: [Op; 13] = {
        use Op::*;
        [
            Iadd, Imul, Imin, Imax, Umin, Umax, Iand, Ior, Ixor, Fadd, Fmul, Fmin, Fmax,
        ]
    };
}

/// The bit of a `ds_swizzle_b32` pattern that makes its low byte four lane selectors within a quad.
pub const QUAD_PATTERN: i32 = 0x8000;

/// How a load, a store or an atomic reaches memory.
///
/// End a literal with `..Memory::aligned(n)`, since later releases add fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Added to the offset operand.
    pub base: i32,
    /// The components that a store writes.
    pub write_mask: u16,
    /// The address, `base` included, is `align_offset` past a multiple of 2 to this power, which is
    /// at most 8.
    pub align_log2: u8,
    /// The bytes by which the address lies past such a multiple.
    pub align_offset: u8,
    /// What is known of the memory, and what is asked of the caches.
    pub access: Access,
    /// What an atomic does. Loads and stores have none.
    pub atomic: Option<AtomicOp>,
}

impl Memory {
    /// A plain access whose address is a multiple of `alignment`. A store writes every component.
    pub fn aligned(alignment: u32) -> Self {
        let align_log2 = alignment.trailing_zeros().min(8) as u8;
        Self {
            base: 0,
            write_mask: u16::MAX,
            align_log2,
            align_offset: 0,
            access: Access::empty(),
            atomic: None,
        }
    }

    /// The largest power of two that is known to divide the address.
    pub fn alignment(self) -> u32 {
        1 << u32::from(self.align_offset)
            .trailing_zeros()
            .min(self.align_log2.into())
    }
}

bitflags::bitflags! {
    /// The qualifiers of a memory access.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u8 {
        /// Other workgroups' writes must be seen, and this one's be seen by them.
        const COHERENT = 1;
        /// Each access is carried out as it is written.
        const VOLATILE = 1 << 1;
        /// No other binding reaches this memory.
        const RESTRICT = 1 << 2;
        /// The shader does not write through this binding.
        const READ_ONLY = 1 << 3;
        /// The shader does not read through this binding.
        const WRITE_ONLY = 1 << 4;
        /// Nothing writes this memory during the dispatch, so a load may move, merge or use the
        /// scalar cache.
        const REORDERABLE = 1 << 5;
        /// The descriptor may differ between lanes.
        const NON_UNIFORM = 1 << 6;
        /// A hint that the data will not be used again soon.
        const NON_TEMPORAL = 1 << 7;
    }
}

/// What an atomic leaves in memory, from the `old` value there and its `data` operand. Its result
/// is always `old`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOp {
    /// `old + data`, wrapping.
    Iadd,
    /// The lesser, as signed integers.
    Imin,
    /// The lesser, as unsigned integers.
    Umin,
    /// The greater, as signed integers.
    Imax,
    /// The greater, as unsigned integers.
    Umax,
    /// `old & data`
    Iand,
    /// The bitwise or.
    Ior,
    /// `old ^ data`
    Ixor,
    /// `data`
    Exchange,
    /// `old == expected ? data : old`, for the `_swap` ops.
    CompareExchange,
    /// The sum, as floats.
    Fadd,
    /// The lesser, as floats.
    Fmin,
    /// The greater, as floats.
    Fmax,
    /// `old >= data ? 0 : old + 1`
    IncrementWrap,
    /// `old == 0 || old > data ? data : old - 1`
    DecrementWrap,
}

/// What a `barrier` waits for and orders. The default does nothing.
///
/// End a literal with `..Default::default()`, since later releases add fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Barrier {
    /// The invocations that wait for each other.
    pub execution: Scope,
    /// The invocations between which memory is ordered.
    pub memory: Scope,
    /// Later accesses see what the others have released.
    pub acquire: bool,
    /// Earlier accesses are complete before it.
    pub release: bool,
    /// Whether it orders shared memory.
    pub shared: bool,
    /// Storage buffers, global addresses, storage images and texel buffers.
    pub buffers: bool,
}

/// A set of invocations. Each holds the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// No invocation.
    #[default]
    None,
    /// This invocation alone.
    Invocation,
    /// The lanes of this wave.
    Subgroup,
    /// The waves of this workgroup.
    Workgroup,
    /// All that runs on queues of this family.
    QueueFamily,
    /// All that runs on the GPU.
    Device,
}
