//! The constant operands of an instruction, which NIR prints as `(name=value, ...)`.

use crate::{Op, Properties};

/// Sixty-four bits that need only the alignment of thirty-two, which keeps an instruction small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits([u32; 2]);

impl Bits {
    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self([bits as u32, (bits >> 32) as u32])
    }

    #[inline]
    pub const fn get(self) -> u64 {
        self.0[0] as u64 | (self.0[1] as u64) << 32
    }
}

/// For each component of the result, the component of the operand that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(Bits);

impl Swizzle {
    pub fn new(components: impl IntoIterator<Item = u8>) -> Self {
        Self(Bits::new(
            components
                .into_iter()
                .zip(0..16)
                .map(|(from, to)| u64::from(from) << (4 * to))
                .sum(),
        ))
    }

    #[inline]
    pub fn get(self, component: u8) -> u8 {
        (self.0.get() >> (4 * component)) as u8 & 15
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attrs {
    None,
    Constant(Bits),
    Swizzle(Swizzle),
    Memory(Memory),
    /// Of the `shared2` ops: two offsets in elements, or in 64 elements with `stride64`.
    Pair {
        offsets: [u8; 2],
        stride64: bool,
    },
    Barrier(Barrier),
    /// Of reductions and scans. A cluster size of 0 is the whole subgroup.
    Reduce {
        op: Op,
        cluster_size: u8,
    },
    Resource {
        set: u32,
        binding: u32,
    },
    /// An index into the launch arguments, and the most that the argument can hold (0: unknown).
    Arg {
        index: u32,
        upper_bound: u32,
    },
    /// Of the `swizzle_amd` ops and `dpp16_shift_amd`: the pattern as `ds_swizzle_b32` takes it, or the shift.
    Lanes {
        pattern: i32,
        fetch_inactive: bool,
    },
    /// The cluster size of `rotate` (0: the whole subgroup), a parameter's index or a callee's.
    Index(u32),
    /// Of `decl_reg`: the type of an element, and the length of the array (0: not an array).
    Register {
        ty: crate::Type,
        length: u32,
    },
    Product(crate::Product),
}

/// Which of the [`Attrs`] an op has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AttrKind {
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
}

impl Attrs {
    pub(crate) fn kind(self) -> AttrKind {
        match self {
            Self::None => AttrKind::None,
            Self::Constant(_) => AttrKind::Constant,
            Self::Swizzle(_) => AttrKind::Swizzle,
            Self::Memory(_) => AttrKind::Memory,
            Self::Pair { .. } => AttrKind::Pair,
            Self::Barrier(_) => AttrKind::Barrier,
            Self::Reduce { .. } => AttrKind::Reduce,
            Self::Resource { .. } => AttrKind::Resource,
            Self::Arg { .. } => AttrKind::Arg,
            Self::Lanes { .. } => AttrKind::Lanes,
            Self::Index(_) => AttrKind::Index,
            Self::Register { .. } => AttrKind::Register,
            Self::Product(_) => AttrKind::Product,
        }
    }
}

impl Op {
    pub(crate) fn attr_kind(self) -> AttrKind {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Added to the offset operand.
    pub base: i32,
    /// The components that a store writes.
    pub write_mask: u16,
    /// The address, `base` included, is `align_offset` past a multiple of 2 to this power, which is at most 8.
    pub align_log2: u8,
    pub align_offset: u8,
    pub access: Access,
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
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u8 {
        /// Other workgroups' writes must be seen, and this one's be seen by them.
        const COHERENT = 1;
        const VOLATILE = 1 << 1;
        /// No other binding reaches this memory.
        const RESTRICT = 1 << 2;
        /// The shader does not write through this binding.
        const READ_ONLY = 1 << 3;
        const WRITE_ONLY = 1 << 4;
        /// Nothing writes this memory during the dispatch, so a load may move, merge or use the scalar cache.
        const REORDERABLE = 1 << 5;
        /// The descriptor may differ between lanes.
        const NON_UNIFORM = 1 << 6;
        const NON_TEMPORAL = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Iadd,
    Imin,
    Umin,
    Imax,
    Umax,
    Iand,
    Ior,
    Ixor,
    Exchange,
    CompareExchange,
    Fadd,
    Fmin,
    Fmax,
    /// `old >= data ? 0 : old + 1`
    IncrementWrap,
    /// `old == 0 || old > data ? data : old - 1`
    DecrementWrap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barrier {
    /// The invocations that wait for each other.
    pub execution: Scope,
    /// The invocations between which memory is ordered.
    pub memory: Scope,
    pub acquire: bool,
    pub release: bool,
    pub shared: bool,
    /// Storage buffers and global addresses.
    pub buffers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    None,
    Invocation,
    Subgroup,
    Workgroup,
    QueueFamily,
    Device,
}
