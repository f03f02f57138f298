//! The constant operands of an instruction.

use super::{ShcLocationKind, ShcOp, ShcTexelKind, location_of, op_of, texel_kind_of, type_of};
use crate::sized::{chosen, copy_known_fields, known_flags};
use crate::{Failure, KINDS, ShcDescriptorKind};
use shc::nir::{Access, AtomicOp, AttrKind, Attrs, Barrier, Memory, Op, Product, Scope};
use shc::nir::{Io, Weighting};

/// Other invocations must see the access, so it passes by caches that they do not share.
pub const SHC_ACCESS_COHERENT: u32 = 1;
/// The access is made exactly as written.
pub const SHC_ACCESS_VOLATILE: u32 = 2;
/// No other binding reaches the same memory.
pub const SHC_ACCESS_RESTRICT: u32 = 4;
/// The shader does not write through this binding.
pub const SHC_ACCESS_READ_ONLY: u32 = 8;
/// It does not read through it.
pub const SHC_ACCESS_WRITE_ONLY: u32 = 16;
/// Nothing writes the memory during the dispatch, so the load may move anywhere.
pub const SHC_ACCESS_REORDERABLE: u32 = 32;
/// The lanes of a wave may name different descriptors.
pub const SHC_ACCESS_NON_UNIFORM: u32 = 64;
/// The data is unlikely to be used again.
pub const SHC_ACCESS_NON_TEMPORAL: u32 = 128;

/// What an atomic does: 0 for any other op, or one of the `SHC_ATOMIC_` constants.
pub type ShcAtomic = u32;
/// Adds integers.
pub const SHC_ATOMIC_IADD: ShcAtomic = 1;
/// Keeps the signed minimum.
pub const SHC_ATOMIC_IMIN: ShcAtomic = 2;
/// Keeps the unsigned minimum.
pub const SHC_ATOMIC_UMIN: ShcAtomic = 3;
/// Keeps the signed maximum.
pub const SHC_ATOMIC_IMAX: ShcAtomic = 4;
/// Keeps the unsigned maximum.
pub const SHC_ATOMIC_UMAX: ShcAtomic = 5;
/// ANDs the bits.
pub const SHC_ATOMIC_IAND: ShcAtomic = 6;
/// ORs them.
pub const SHC_ATOMIC_IOR: ShcAtomic = 7;
/// XORs them.
pub const SHC_ATOMIC_IXOR: ShcAtomic = 8;
/// Stores the operand.
pub const SHC_ATOMIC_EXCHANGE: ShcAtomic = 9;
/// Stores it if the old value is the expected one. The `_swap` ops have this.
pub const SHC_ATOMIC_COMPARE_EXCHANGE: ShcAtomic = 10;
/// Adds floats.
pub const SHC_ATOMIC_FADD: ShcAtomic = 11;
/// Keeps the lesser float.
pub const SHC_ATOMIC_FMIN: ShcAtomic = 12;
/// Keeps the greater float.
pub const SHC_ATOMIC_FMAX: ShcAtomic = 13;
/// Counts up, and from the operand back to 0.
pub const SHC_ATOMIC_INCREMENT_WRAP: ShcAtomic = 14;
/// Counts down, and from 0 back to the operand.
pub const SHC_ATOMIC_DECREMENT_WRAP: ShcAtomic = 15;

/// The invocations that a barrier concerns: 0 for none, or one of the `SHC_SCOPE_` constants.
pub type ShcScope = u32;
/// This one alone.
pub const SHC_SCOPE_INVOCATION: ShcScope = 1;
/// Those of the wave.
pub const SHC_SCOPE_SUBGROUP: ShcScope = 2;
/// Those of the workgroup.
pub const SHC_SCOPE_WORKGROUP: ShcScope = 3;
/// Those of the queue family.
pub const SHC_SCOPE_QUEUE_FAMILY: ShcScope = 4;
/// All.
pub const SHC_SCOPE_DEVICE: ShcScope = 5;

/// Of a barrier: later accesses see what others have released.
pub const SHC_ATTRIBUTE_ACQUIRE: u32 = 1;
/// Of a barrier: earlier accesses are done before others acquire.
pub const SHC_ATTRIBUTE_RELEASE: u32 = 2;
/// Of a barrier: it orders shared memory.
pub const SHC_ATTRIBUTE_SHARED: u32 = 4;
/// Of a barrier: it orders buffers, images and global memory.
pub const SHC_ATTRIBUTE_BUFFERS: u32 = 8;
/// Of a swizzle: an inactive lane may be read.
pub const SHC_ATTRIBUTE_FETCH_INACTIVE: u32 = 16;
/// Of a `shared2` op: an offset counts 64 elements.
pub const SHC_ATTRIBUTE_STRIDE_64: u32 = 32;
/// Of a matrix product: the first factor is signed.
pub const SHC_ATTRIBUTE_SIGNED_A: u32 = 64;
/// Of a matrix product: the second factor is signed.
pub const SHC_ATTRIBUTE_SIGNED_B: u32 = 128;
/// Of a matrix product: an integer sum saturates.
pub const SHC_ATTRIBUTE_SATURATES: u32 = 256;
/// Of a matrix product: NIR text's `in_order`.
pub const SHC_ATTRIBUTE_IN_ORDER: u32 = 512;
/// Of an input or an output: a 16-bit value lies in the upper half of its component.
pub const SHC_ATTRIBUTE_HIGH_HALF: u32 = 1024;
/// Of barycentrics: they are linear on the screen, without perspective.
pub const SHC_ATTRIBUTE_NO_PERSPECTIVE: u32 = 2048;

/// The constant operands of an instruction. Each op reads only its own, and zero is the default of
/// all. It grows as `ShcOptions` does.
#[repr(C)]
#[derive(Default)]
pub struct ShcAttributes {
    /// `sizeof(ShcAttributes)`.
    pub size: usize,
    /// Any of the `SHC_ATTRIBUTE_` constants.
    pub flags: u32,
    /// Bytes that an access adds to its offset; the index of an argument; or the pattern of a
    /// swizzle, as `ds_swizzle_b32` takes it.
    pub base: i32,
    /// Of an access: the address is `align_offset` past a multiple of this power of two. The
    /// default is 1.
    pub align_mul: u32,
    /// See `align_mul`.
    pub align_offset: u32,
    /// Of a store: a bit for each component that is written. The default is all.
    pub write_mask: u32,
    /// Of an access: any of the `SHC_ACCESS_` constants.
    pub access: u32,
    /// Of an atomic.
    pub atomic: ShcAtomic,
    /// Of `vulkan_resource_index`: the descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// What is wanted there: a buffer, a texel buffer, a sampled or storage image, or a sampler.
    pub kind: ShcDescriptorKind,
    /// Of a barrier: who waits for whom.
    pub execution_scope: ShcScope,
    /// Among whom it orders memory.
    pub memory_scope: ShcScope,
    /// Of a reduction or a scan: the op that combines lanes.
    pub reduction: ShcOp,
    /// Of `reduce` and `rotate`. The default is the whole wave.
    pub cluster_size: u32,
    /// Of an argument: the most that it can hold. The default is any value.
    pub upper_bound: u32,
    /// Of `decl_reg`: the bits of a component. Of a matrix product: those of the factors.
    pub bits: u32,
    /// Of a matrix product: the bits of the sum.
    pub sum_bits: u32,
    /// Of `decl_reg`: the components of an element.
    pub components: u32,
    /// Of `decl_reg`: the length of the array. The default is no array.
    pub length: u32,
    /// Of a `shared2` op: the offset of each component, in elements.
    pub pair_offsets: [u16; 2],
    /// Of an input or an output, which is one scalar of 16 or 32 bits: what kind it is.
    pub location_kind: ShcLocationKind,
    /// Its number, for a kind that has one.
    pub location: u32,
    /// Which of the location's four components it is.
    pub component: u32,
    /// What its bits mean.
    pub value_kind: ShcTexelKind,
    /// Of an op that ends in an offset: how many components that can reach. The default is 1.
    pub reach: usize,
}

pub(super) fn narrow<T: TryFrom<u32>>(number: u32, field: &str) -> Result<T, Failure> {
    T::try_from(number).map_err(|_| Failure::argument(format_args!("`{field}` cannot be {number}")))
}

pub(super) fn access_of(bits: u32) -> Result<Access, Failure> {
    narrow(bits, "access").map(Access::from_bits_retain)
}

pub(super) fn atomic_of(atomic: ShcAtomic) -> Result<Option<AtomicOp>, Failure> {
    use AtomicOp::*;
    let ops = [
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
        IncrementWrap,
        DecrementWrap,
    ];
    atomic
        .checked_sub(1)
        .map(|index| chosen(&ops, index, "atomic"))
        .transpose()
}

fn scope_of(scope: ShcScope, field: &str) -> Result<Scope, Failure> {
    use Scope::*;
    chosen(
        &[None, Invocation, Subgroup, Workgroup, QueueFamily, Device],
        scope,
        field,
    )
}

impl ShcAttributes {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn memory(&self) -> Result<Memory, Failure> {
        let align_mul = self.align_mul.max(1);
        if !align_mul.is_power_of_two() || self.align_offset >= align_mul {
            return Err(Failure::argument(
                "`align_mul` must be a power of two, above `align_offset`",
            ));
        }
        let aligned = Memory::aligned(align_mul);
        Ok(Memory {
            base: self.base,
            write_mask: match self.write_mask {
                0 => aligned.write_mask,
                mask => narrow(mask, "write_mask")?,
            },
            align_offset: (self.align_offset % (1 << aligned.align_log2)) as u8,
            access: access_of(self.access)?,
            atomic: atomic_of(self.atomic)?,
            ..aligned
        })
    }

    fn barrier(&self) -> Result<Barrier, Failure> {
        Ok(Barrier {
            execution: scope_of(self.execution_scope, "execution_scope")?,
            memory: scope_of(self.memory_scope, "memory_scope")?,
            acquire: self.has(SHC_ATTRIBUTE_ACQUIRE),
            release: self.has(SHC_ATTRIBUTE_RELEASE),
            shared: self.has(SHC_ATTRIBUTE_SHARED),
            buffers: self.has(SHC_ATTRIBUTE_BUFFERS),
        })
    }

    fn io(&self) -> Result<Io, Failure> {
        let location = location_of(self.location_kind, narrow(self.location, "location")?)?;
        let component = narrow(self.component, "component")?;
        Ok(Io {
            high_half: self.has(SHC_ATTRIBUTE_HIGH_HALF),
            reach: narrow(self.reach.clamp(1, u32::MAX as usize) as u32, "reach")?,
            ..Io::new(
                location,
                component,
                texel_kind_of(self.value_kind, "value_kind")?,
            )
        })
    }

    fn product(&self) -> Result<Product, Failure> {
        Ok(Product {
            factor_bits: narrow(self.bits, "bits")?,
            sum_bits: narrow(self.sum_bits, "sum_bits")?,
            signed: [
                self.has(SHC_ATTRIBUTE_SIGNED_A),
                self.has(SHC_ATTRIBUTE_SIGNED_B),
            ],
            saturates: self.has(SHC_ATTRIBUTE_SATURATES),
            in_order: self.has(SHC_ATTRIBUTE_IN_ORDER),
        })
    }
}

/// # Safety
/// `given` must be null, or valid for its size.
pub(super) unsafe fn read(op: Op, given: *const ShcAttributes) -> Result<Attrs, Failure> {
    let given = match given.is_null() {
        true => ShcAttributes::default(),
        false => unsafe { copy_known_fields(given, "ShcAttributes") }?,
    };
    known_flags(given.flags, 2 * SHC_ATTRIBUTE_NO_PERSPECTIVE - 1)?;
    let [first, second] = given
        .pair_offsets
        .map(|offset| narrow(offset.into(), "pair_offsets"));
    Ok(match op.attr_kind() {
        AttrKind::None if op != Op::Undef => Attrs::None,
        AttrKind::Memory => Attrs::Memory(given.memory()?),
        AttrKind::Barrier => Attrs::Barrier(given.barrier()?),
        AttrKind::Product => Attrs::Product(given.product()?),
        AttrKind::Io => Attrs::Io(given.io()?),
        AttrKind::Barycentric if given.has(SHC_ATTRIBUTE_NO_PERSPECTIVE) => {
            Attrs::Barycentric(Weighting::Linear)
        }
        AttrKind::Barycentric => Attrs::Barycentric(Weighting::Perspective),
        AttrKind::Resource => {
            Attrs::resource(given.set, given.binding, chosen(KINDS, given.kind, "kind")?)
        }
        AttrKind::Index if op == Op::Rotate => Attrs::Index(given.cluster_size),
        AttrKind::Pair => Attrs::Pair {
            offsets: [first?, second?],
            stride64: given.has(SHC_ATTRIBUTE_STRIDE_64),
        },
        AttrKind::Reduce => Attrs::Reduce {
            op: op_of(given.reduction)?,
            cluster_size: narrow(given.cluster_size, "cluster_size")?,
        },
        AttrKind::Arg => Attrs::Arg {
            index: given.base as u32,
            upper_bound: given.upper_bound,
        },
        AttrKind::Lanes => Attrs::Lanes {
            pattern: given.base,
            fetch_inactive: given.has(SHC_ATTRIBUTE_FETCH_INACTIVE),
        },
        AttrKind::Register => Attrs::Register {
            ty: type_of(given.bits, given.components.max(1))?,
            length: given.length,
        },
        _ => {
            return Err(Failure::argument(format_args!(
                "`shc_shader_instruction` cannot make `{}`",
                op.name()
            )));
        }
    })
}
