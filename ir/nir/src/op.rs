//! The op table: the one place that names each op and gives its operands, result and properties.

use crate::Type;

/// How an op reads or writes the bits of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// As an integer, signed or not.
    Int,
    /// As a float of its size.
    Float,
    /// As true or false.
    Bool,
    /// Only moved.
    Any,
}

/// The type of an operand or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// What its bits mean to the op.
    pub kind: Kind,
    /// 0: any size. The unsized slots of an op agree, but for a conversion's result.
    pub bits: u8,
    /// 0: any number. Such slots of an op agree; an ALU op then works on each component alone.
    pub components: u8,
}

const fn slot(kind: Kind, bits: u8, components: u8) -> Slot {
    Slot {
        kind,
        bits,
        components,
    }
}

const I: Slot = slot(Kind::Int, 0, 0);
const F: Slot = slot(Kind::Float, 0, 0);
const A: Slot = slot(Kind::Any, 0, 0);
const B: Slot = slot(Kind::Bool, 1, 0);
const I8: Slot = slot(Kind::Int, 8, 0);
const I16: Slot = slot(Kind::Int, 16, 0);
const I32: Slot = slot(Kind::Int, 32, 0);
const I64: Slot = slot(Kind::Int, 64, 0);
const F16: Slot = slot(Kind::Float, 16, 0);
const F32: Slot = slot(Kind::Float, 32, 0);
const FLAG: Slot = slot(Kind::Bool, 1, 1);
const SCALAR: Slot = slot(Kind::Any, 0, 1);
const WORD: Slot = slot(Kind::Int, 32, 1);
const WORD3: Slot = slot(Kind::Int, 32, 3);
const ADDRESS: Slot = slot(Kind::Int, 64, 1);
const WORD4: Slot = slot(Kind::Any, 32, 4);
const BARYCENTRICS: Slot = slot(Kind::Float, 32, 2);
/// A buffer: 32x4 for its descriptor, or 32 for a handle from `vulkan_resource_index`. It agrees
/// with no other slot.
pub const BUFFER: Slot = slot(Kind::Any, 32, u8::MAX);
/// One bit for each lane, as 32, 64 or 32x4. It agrees with no other slot.
pub const LANES: Slot = slot(Kind::Any, u8::MAX, u8::MAX);
/// The result of an op that has none.
pub const VOID: Slot = slot(Kind::Any, u8::MAX, 0);

const fn ints(bits: u8, components: u8) -> Slot {
    slot(Kind::Int, bits, components)
}

const fn floats(bits: u8, components: u8) -> Slot {
    slot(Kind::Float, bits, components)
}

bitflags::bitflags! {
    /// What passes need to know of an op, beyond its types.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u32 {
        /// Printed as `@name (operands) (attributes)`.
        const INTRINSIC = 1;
        /// The first two operands can change places.
        const COMMUTATIVE = 1 << 1;
        /// The name ends in the size of the result, as in `u2f32`.
        const CONVERSION = 1 << 2;
        /// Any number of operands.
        const VARIADIC = 1 << 3;
        /// It reads memory.
        const READS = 1 << 4;
        /// It writes memory.
        const WRITES = 1 << 5;
        /// Must run even if its result is unused.
        const EFFECT = 1 << 6;
        /// The result depends on which lanes are active.
        const CONVERGENT = 1 << 7;
        /// The result is the same in all active lanes, whatever the operands.
        const UNIFORM = 1 << 8;
        /// The result can differ between lanes, whatever the operands.
        const DIVERGENT = 1 << 9;
        /// The address space, which holds storage images too: a texel buffer may be a storage
        /// buffer as well. An op that reads and has none reads memory that nothing writes.
        const IN_BUFFERS = 1 << 10;
        /// The address space is the workgroup's shared memory.
        const IN_SHARED = 1 << 11;
        /// The address space is the invocation's scratch memory.
        const IN_SCRATCH = 1 << 12;
        /// The address space is the variables of `decl_reg`.
        const IN_REGISTERS = 1 << 13;
        /// Its integer operands may also be booleans.
        const LOGICAL = 1 << 14;
        /// It has `Attrs::Image`, and `ImageOperands` in place of slots.
        const IMAGE = 1 << 15;
        /// It takes differences within a quad, so a compute shader needs a derivative group.
        const DERIVATIVE = 1 << 16;
        /// It can make helpers of lanes or stop them, and so changes the lanes within a block.
        const KILLS = 1 << 17;
        /// A shader with workgroups has it. An op with no `OF_` property is in every stage.
        const OF_WORKGROUPS = 1 << 18;
        /// A vertex shader has it.
        const OF_VERTICES = 1 << 19;
        /// A fragment shader has it.
        const OF_FRAGMENTS = 1 << 20;
        /// A tessellation control shader has it.
        const OF_CONTROL = 1 << 21;
        /// A tessellation evaluation shader has it.
        const OF_EVALUATION = 1 << 22;
        /// A geometry shader has it.
        const OF_GEOMETRY = 1 << 23;
        /// A task shader has it.
        const OF_TASKS = 1 << 24;
        /// A mesh shader has it.
        const OF_MESHES = 1 << 25;
        /// Every stage before the rasteriser has it.
        const BEFORE_RASTERISER = Self::OF_VERTICES.bits()
            | Self::OF_CONTROL.bits()
            | Self::OF_EVALUATION.bits()
            | Self::OF_GEOMETRY.bits()
            | Self::OF_TASKS.bits()
            | Self::OF_MESHES.bits();
        /// Every graphics stage has it.
        const GRAPHICS = Self::BEFORE_RASTERISER.bits() | Self::OF_FRAGMENTS.bits();
    }
}

/// One row of the op table.
#[derive(Debug)]
pub struct OpInfo {
    /// As text spells it, without the `@` of an intrinsic or the size of a conversion.
    pub name: &'static str,
    /// Empty for a variadic op and for an image op.
    pub operands: &'static [Slot],
    /// [`VOID`] if there is none.
    pub result: Slot,
    /// What else holds of the op.
    pub properties: Properties,
}

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal ($($operand:expr),*) -> $result:expr $(, $property:ident)*;)*) => {
        /// What an instruction does. Each op has the meaning of its namesake in Mesa's NIR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $name, "` in text.")] $(#[$doc])* $op,)*
        }

        static TABLE: &[OpInfo] = &[$(OpInfo {
            name: $name,
            operands: &[$($operand),*],
            result: $result,
            properties: Properties::empty()$(.union(Properties::$property))*,
        },)*];

        impl Op {
            /// Every op, in the order of the table.
            pub const ALL: &[Op] = &[$(Op::$op,)*];
        }
    };
}

impl Op {
    /// The op's row of the table.
    #[inline]
    #[doc(hidden)]
    pub fn info(self) -> &'static OpInfo {
        &TABLE[self as usize]
    }

    /// As text spells it, without the `@` of an intrinsic or the size of a conversion.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether the op has any of these properties.
    #[inline]
    #[doc(hidden)]
    pub fn is(self, properties: Properties) -> bool {
        self.info().properties.intersects(properties)
    }

    /// Whether it is arithmetic, whose result depends on its operands alone.
    #[inline]
    pub fn is_alu(self) -> bool {
        !self.is(Properties::INTRINSIC)
            && !matches!(self, Op::Const | Op::Undef | Op::Phi | Op::Call)
    }

    /// The type that an ALU op other than a conversion, a `vec` or a `mov` gives for these
    /// operands.
    pub fn result_type(self, operands: impl IntoIterator<Item = Type>) -> Type {
        let info = self.info();
        let mut ty = Type::vector(info.result.bits, info.result.components);
        for (slot, operand) in info.operands.iter().zip(operands) {
            if ty.bits == 0 && slot.bits == 0 {
                ty.bits = operand.bits;
            }
            if ty.components == 0 && slot.components == 0 {
                ty.components = operand.components;
            }
        }
        ty
    }
}

ops! {
    /// A scalar, with `Attrs::Constant`.
    Const "load_const" () -> SCALAR;
    Undef "undefined" () -> SCALAR;
    Phi "phi" () -> A, VARIADIC;
    /// With `Attrs::Swizzle`: any components of the operand. Other ops take whole values, so `%1.y`
    /// is one of these.
    Mov "mov" (A) -> A;
    Vec "vec" () -> A, VARIADIC;
    /// With `Attrs::Index`. A callee gives results through the registers that it is passed.
    Call "call" () -> VOID, VARIADIC, EFFECT;

    Iadd "iadd" (I, I) -> I, COMMUTATIVE;
    Imul "imul" (I, I) -> I, COMMUTATIVE;
    Iand "iand" (I, I) -> I, COMMUTATIVE, LOGICAL;
    Ior "ior" (I, I) -> I, COMMUTATIVE, LOGICAL;
    Ixor "ixor" (I, I) -> I, COMMUTATIVE, LOGICAL;
    Imin "imin" (I, I) -> I, COMMUTATIVE;
    Imax "imax" (I, I) -> I, COMMUTATIVE;
    Umin "umin" (I, I) -> I, COMMUTATIVE;
    Umax "umax" (I, I) -> I, COMMUTATIVE;
    ImulHigh "imul_high" (I, I) -> I, COMMUTATIVE;
    UmulHigh "umul_high" (I, I) -> I, COMMUTATIVE;
    IaddSat "iadd_sat" (I, I) -> I, COMMUTATIVE;
    UaddSat "uadd_sat" (I, I) -> I, COMMUTATIVE;
    UaddCarry "uadd_carry" (I, I) -> I, COMMUTATIVE;
    Ihadd "ihadd" (I, I) -> I, COMMUTATIVE;
    Uhadd "uhadd" (I, I) -> I, COMMUTATIVE;
    Irhadd "irhadd" (I, I) -> I, COMMUTATIVE;
    Urhadd "urhadd" (I, I) -> I, COMMUTATIVE;
    Isub "isub" (I, I) -> I;
    IsubSat "isub_sat" (I, I) -> I;
    UsubSat "usub_sat" (I, I) -> I;
    UsubBorrow "usub_borrow" (I, I) -> I;
    UabsIsub "uabs_isub" (I, I) -> I;
    UabsUsub "uabs_usub" (I, I) -> I;
    Ineg "ineg" (I) -> I;
    Iabs "iabs" (I) -> I;
    Isign "isign" (I) -> I;
    Inot "inot" (I) -> I, LOGICAL;
    BitfieldReverse "bitfield_reverse" (I) -> I;
    /// Division by zero gives an unspecified value. `irem` has the sign of the dividend and `imod`
    /// that of the divisor.
    Idiv "idiv" (I, I) -> I;
    Udiv "udiv" (I, I) -> I;
    Irem "irem" (I, I) -> I;
    Imod "imod" (I, I) -> I;
    Umod "umod" (I, I) -> I;
    /// The low 24 bits of each operand, extended.
    Imul24 "imul24" (I32, I32) -> I32, COMMUTATIVE;
    Umul24 "umul24" (I32, I32) -> I32, COMMUTATIVE;
    Imul2x32_64 "imul_2x32_64" (I32, I32) -> I64, COMMUTATIVE;
    Umul2x32_64 "umul_2x32_64" (I32, I32) -> I64, COMMUTATIVE;
    /// The count is taken modulo the size.
    Ishl "ishl" (I, I32) -> I;
    Ishr "ishr" (I, I32) -> I;
    Ushr "ushr" (I, I32) -> I;
    Urol "urol" (I, I32) -> I;
    Uror "uror" (I, I32) -> I;
    /// `(value, offset, bits)`, both modulo 32.
    Ubfe "ubfe" (I32, I32, I32) -> I32;
    Ibfe "ibfe" (I32, I32, I32) -> I32;
    /// `(value, offset, bits)`, where `bits` may be 32.
    UbitfieldExtract "ubitfield_extract" (I32, I32, I32) -> I32;
    IbitfieldExtract "ibitfield_extract" (I32, I32, I32) -> I32;
    /// `(base, insert, offset, bits)`
    BitfieldInsert "bitfield_insert" (I32, I32, I32, I32) -> I32;
    /// `(bits, offset)`: that many ones, shifted; both modulo 32.
    Bfm "bfm" (I32, I32) -> I32;
    /// `(mask, insert, base)`
    BitfieldSelect "bitfield_select" (I, I, I) -> I;
    /// `(high, low, count)`: the low word of the pair, shifted right.
    Shfr "shfr" (I32, I32, I32) -> I32;
    BitCount "bit_count" (I) -> I32;
    /// The finds give -1 where there is no such bit. The `_rev` ones count from the top.
    FindLsb "find_lsb" (I) -> I32;
    UfindMsb "ufind_msb" (I) -> I32;
    IfindMsb "ifind_msb" (I) -> I32;
    UfindMsbRev "ufind_msb_rev" (I) -> I32;
    IfindMsbRev "ifind_msb_rev" (I) -> I32;
    Uclz "uclz" (I32) -> I32;
    /// `(value, index)`. The index is a constant.
    ExtractU8 "extract_u8" (I, I) -> I;
    ExtractI8 "extract_i8" (I, I) -> I;
    ExtractU16 "extract_u16" (I, I) -> I;
    ExtractI16 "extract_i16" (I, I) -> I;
    InsertU8 "insert_u8" (I, I) -> I;
    InsertU16 "insert_u16" (I, I) -> I;
    /// `(a, b, accumulator)`
    Sdot4x8Iadd "sdot_4x8_iadd" (I32, I32, I32) -> I32;
    Udot4x8Uadd "udot_4x8_uadd" (I32, I32, I32) -> I32;
    Sudot4x8Iadd "sudot_4x8_iadd" (I32, I32, I32) -> I32;
    Sdot4x8IaddSat "sdot_4x8_iadd_sat" (I32, I32, I32) -> I32;
    Udot4x8UaddSat "udot_4x8_uadd_sat" (I32, I32, I32) -> I32;
    Sudot4x8IaddSat "sudot_4x8_iadd_sat" (I32, I32, I32) -> I32;
    Sdot2x16Iadd "sdot_2x16_iadd" (I32, I32, I32) -> I32;
    Udot2x16Uadd "udot_2x16_uadd" (I32, I32, I32) -> I32;
    Sdot2x16IaddSat "sdot_2x16_iadd_sat" (I32, I32, I32) -> I32;
    Udot2x16UaddSat "udot_2x16_uadd_sat" (I32, I32, I32) -> I32;
    Msad4x8 "msad_4x8" (I32, I32, I32) -> I32;

    Ieq "ieq" (I, I) -> B, COMMUTATIVE, LOGICAL;
    Ine "ine" (I, I) -> B, COMMUTATIVE, LOGICAL;
    Ilt "ilt" (I, I) -> B;
    Ige "ige" (I, I) -> B;
    Ult "ult" (I, I) -> B;
    Uge "uge" (I, I) -> B;
    /// `(value, bit)`, modulo the size.
    Bitz "bitz" (I, I32) -> B;
    Bitnz "bitnz" (I, I32) -> B;
    /// A `u` at the end: also true if either operand is a NaN.
    Feq "feq" (F, F) -> B, COMMUTATIVE;
    Fneu "fneu" (F, F) -> B, COMMUTATIVE;
    Fequ "fequ" (F, F) -> B, COMMUTATIVE;
    Fneo "fneo" (F, F) -> B, COMMUTATIVE;
    Ford "ford" (F, F) -> B, COMMUTATIVE;
    Funord "funord" (F, F) -> B, COMMUTATIVE;
    Flt "flt" (F, F) -> B;
    Fge "fge" (F, F) -> B;
    Fltu "fltu" (F, F) -> B;
    Fgeu "fgeu" (F, F) -> B;
    Bcsel "bcsel" (B, A, A) -> A;

    Fadd "fadd" (F, F) -> F, COMMUTATIVE;
    Fmul "fmul" (F, F) -> F, COMMUTATIVE;
    /// A NaN loses to a number, and -0 is below +0.
    Fmin "fmin" (F, F) -> F, COMMUTATIVE;
    Fmax "fmax" (F, F) -> F, COMMUTATIVE;
    Fsub "fsub" (F, F) -> F;
    Fdiv "fdiv" (F, F) -> F;
    Fmod "fmod" (F, F) -> F;
    Frem "frem" (F, F) -> F;
    Fpow "fpow" (F, F) -> F;
    Ffma "ffma" (F, F, F) -> F, COMMUTATIVE;
    Flrp "flrp" (F, F, F) -> F;
    /// Zero times anything is +0.
    Fmulz "fmulz" (F32, F32) -> F32, COMMUTATIVE;
    Ffmaz "ffmaz" (F32, F32, F32) -> F32, COMMUTATIVE;
    Fneg "fneg" (F) -> F;
    Fabs "fabs" (F) -> F;
    Fsat "fsat" (F) -> F;
    Fsign "fsign" (F) -> F;
    Ffloor "ffloor" (F) -> F;
    Fceil "fceil" (F) -> F;
    Ftrunc "ftrunc" (F) -> F;
    FroundEven "fround_even" (F) -> F;
    Ffract "ffract" (F) -> F;
    Frcp "frcp" (F) -> F;
    Frsq "frsq" (F) -> F;
    Fsqrt "fsqrt" (F) -> F;
    Fexp2 "fexp2" (F) -> F;
    Flog2 "flog2" (F) -> F;
    Fsin "fsin" (F) -> F;
    Fcos "fcos" (F) -> F;
    /// The angle is in turns.
    FsinAmd "fsin_amd" (F) -> F;
    FcosAmd "fcos_amd" (F) -> F;
    Ldexp "ldexp" (F, I32) -> F;
    FrexpSig "frexp_sig" (F) -> F;
    FrexpExp "frexp_exp" (F) -> I32;
    Fquantize2f16 "fquantize2f16" (F32) -> F32;

    I2i "i2i" (I) -> I, CONVERSION;
    U2u "u2u" (I) -> I, CONVERSION;
    I2f "i2f" (I) -> F, CONVERSION;
    U2f "u2f" (I) -> F, CONVERSION;
    /// Toward zero. Out of range the result is unspecified.
    F2i "f2i" (F) -> I, CONVERSION;
    F2u "f2u" (F) -> I, CONVERSION;
    F2f "f2f" (F) -> F, CONVERSION;
    F2f16Rtne "f2f16_rtne" (F) -> F16;
    F2f16Rtz "f2f16_rtz" (F) -> F16;
    B2i "b2i" (B) -> I, CONVERSION;
    B2f "b2f" (B) -> F, CONVERSION;
    I2b1 "i2b1" (I) -> B;
    F2b1 "f2b1" (F) -> B;

    Pack64_2x32Split "pack_64_2x32_split" (I32, I32) -> I64;
    Pack32_2x16Split "pack_32_2x16_split" (I16, I16) -> I32;
    Pack32_4x8Split "pack_32_4x8_split" (I8, I8, I8, I8) -> I32;
    Unpack64_2x32SplitX "unpack_64_2x32_split_x" (I64) -> I32;
    Unpack64_2x32SplitY "unpack_64_2x32_split_y" (I64) -> I32;
    Unpack32_2x16SplitX "unpack_32_2x16_split_x" (I32) -> I16;
    Unpack32_2x16SplitY "unpack_32_2x16_split_y" (I32) -> I16;
    Pack64_2x32 "pack_64_2x32" (ints(32, 2)) -> ADDRESS;
    Pack64_4x16 "pack_64_4x16" (ints(16, 4)) -> ADDRESS;
    Pack32_2x16 "pack_32_2x16" (ints(16, 2)) -> WORD;
    Pack32_4x8 "pack_32_4x8" (ints(8, 4)) -> WORD;
    Unpack64_2x32 "unpack_64_2x32" (ADDRESS) -> ints(32, 2);
    Unpack64_4x16 "unpack_64_4x16" (ADDRESS) -> ints(16, 4);
    Unpack32_2x16 "unpack_32_2x16" (WORD) -> ints(16, 2);
    Unpack32_4x8 "unpack_32_4x8" (WORD) -> ints(8, 4);
    PackHalf2x16Split "pack_half_2x16_split" (F32, F32) -> I32;
    PackHalf2x16RtzSplit "pack_half_2x16_rtz_split" (F32, F32) -> I32;
    UnpackHalf2x16SplitX "unpack_half_2x16_split_x" (I32) -> F32;
    UnpackHalf2x16SplitY "unpack_half_2x16_split_y" (I32) -> F32;
    PackHalf2x16 "pack_half_2x16" (floats(32, 2)) -> WORD;
    PackUnorm2x16 "pack_unorm_2x16" (floats(32, 2)) -> WORD;
    PackSnorm2x16 "pack_snorm_2x16" (floats(32, 2)) -> WORD;
    PackUnorm4x8 "pack_unorm_4x8" (floats(32, 4)) -> WORD;
    PackSnorm4x8 "pack_snorm_4x8" (floats(32, 4)) -> WORD;
    /// Each component is clamped to 16 bits.
    PackUint2x16 "pack_uint_2x16" (ints(32, 2)) -> WORD;
    PackSint2x16 "pack_sint_2x16" (ints(32, 2)) -> WORD;
    UnpackHalf2x16 "unpack_half_2x16" (WORD) -> floats(32, 2);
    UnpackUnorm2x16 "unpack_unorm_2x16" (WORD) -> floats(32, 2);
    UnpackSnorm2x16 "unpack_snorm_2x16" (WORD) -> floats(32, 2);
    UnpackUnorm4x8 "unpack_unorm_4x8" (WORD) -> floats(32, 4);
    UnpackSnorm4x8 "unpack_snorm_4x8" (WORD) -> floats(32, 4);
    /// Of a direction: t and s on the face that it points at, twice its major coordinate, and the
    /// number of that face. Ties go to z, and then to y.
    CubeAmd "cube_amd" (floats(32, 3)) -> floats(32, 4);

    LoadLocalInvocationId "load_local_invocation_id" () -> WORD3, INTRINSIC, DIVERGENT, OF_WORKGROUPS;
    LoadGlobalInvocationId "load_global_invocation_id" () -> WORD3, INTRINSIC, DIVERGENT, OF_WORKGROUPS;
    LoadLocalInvocationIndex "load_local_invocation_index" () -> WORD, INTRINSIC, DIVERGENT, OF_WORKGROUPS;
    LoadSubgroupInvocation "load_subgroup_invocation" () -> WORD, INTRINSIC, DIVERGENT;
    LoadWorkgroupId "load_workgroup_id" () -> WORD3, INTRINSIC, OF_WORKGROUPS;
    LoadNumWorkgroups "load_num_workgroups" () -> WORD3, INTRINSIC, OF_WORKGROUPS;
    LoadWorkgroupSize "load_workgroup_size" () -> WORD3, INTRINSIC, OF_WORKGROUPS;
    LoadSubgroupId "load_subgroup_id" () -> WORD, INTRINSIC, OF_WORKGROUPS;
    LoadNumSubgroups "load_num_subgroups" () -> WORD, INTRINSIC, OF_WORKGROUPS;
    LoadSubgroupSize "load_subgroup_size" () -> WORD, INTRINSIC;
    LoadSubgroupEqMask "load_subgroup_eq_mask" () -> LANES, INTRINSIC, DIVERGENT;
    LoadSubgroupGeMask "load_subgroup_ge_mask" () -> LANES, INTRINSIC, DIVERGENT;
    LoadSubgroupGtMask "load_subgroup_gt_mask" () -> LANES, INTRINSIC, DIVERGENT;
    LoadSubgroupLeMask "load_subgroup_le_mask" () -> LANES, INTRINSIC, DIVERGENT;
    LoadSubgroupLtMask "load_subgroup_lt_mask" () -> LANES, INTRINSIC, DIVERGENT;
    LoadScalarArgAmd "load_scalar_arg_amd" () -> I32, INTRINSIC;
    LoadVectorArgAmd "load_vector_arg_amd" () -> I32, INTRINSIC, DIVERGENT;
    LoadParam "load_param" () -> A, INTRINSIC;

    /// `(element)`: a handle, which phis and selects may carry.
    VulkanResourceIndex "vulkan_resource_index" (WORD) -> WORD, INTRINSIC;
    /// `(handle, elements)`: the handle that is so many elements further on in its array of
    /// buffers.
    VulkanResourceReindex "vulkan_resource_reindex" (WORD, WORD) -> WORD, INTRINSIC;
    GetSsboSize "get_ssbo_size" (BUFFER) -> WORD, INTRINSIC;
    /// `(buffer, offset)`. Past the end of a buffer, a dword reads as 0 and is not written.
    LoadUbo "load_ubo" (BUFFER, WORD) -> A, INTRINSIC, READS;
    LoadSsbo "load_ssbo" (BUFFER, WORD) -> A, INTRINSIC, READS, IN_BUFFERS;
    StoreSsbo "store_ssbo" (A, BUFFER, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_BUFFERS;
    SsboAtomic "ssbo_atomic" (BUFFER, WORD, SCALAR) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    /// `(buffer, offset, expected, new)`
    SsboAtomicSwap "ssbo_atomic_swap" (BUFFER, WORD, SCALAR, SCALAR) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    LoadPushConstant "load_push_constant" (WORD) -> A, INTRINSIC, READS;
    LoadConstant "load_constant" (WORD) -> A, INTRINSIC, READS;
    LoadSmemAmd "load_smem_amd" (ADDRESS, WORD) -> I32, INTRINSIC, READS;
    LoadGlobal "load_global" (ADDRESS) -> A, INTRINSIC, READS, IN_BUFFERS;
    StoreGlobal "store_global" (A, ADDRESS) -> VOID, INTRINSIC, WRITES, EFFECT, IN_BUFFERS;
    GlobalAtomic "global_atomic" (ADDRESS, SCALAR) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    GlobalAtomicSwap "global_atomic_swap" (ADDRESS, SCALAR, SCALAR) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    /// The `global_amd` ops end in an unsigned offset, which is added to the address.
    LoadGlobalAmd "load_global_amd" (ADDRESS, WORD) -> A, INTRINSIC, READS, IN_BUFFERS;
    StoreGlobalAmd "store_global_amd" (A, ADDRESS, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_BUFFERS;
    GlobalAtomicAmd "global_atomic_amd" (ADDRESS, SCALAR, WORD) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    GlobalAtomicSwapAmd "global_atomic_swap_amd" (ADDRESS, SCALAR, SCALAR, WORD) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    LoadShared "load_shared" (WORD) -> A, INTRINSIC, READS, IN_SHARED;
    StoreShared "store_shared" (A, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_SHARED;
    SharedAtomic "shared_atomic" (WORD, SCALAR) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_SHARED;
    SharedAtomicSwap "shared_atomic_swap" (WORD, SCALAR, SCALAR) -> SCALAR, INTRINSIC, READS, WRITES, EFFECT, DIVERGENT, IN_SHARED;
    LoadShared2Amd "load_shared2_amd" (WORD) -> ints(0, 2), INTRINSIC, READS, IN_SHARED;
    StoreShared2Amd "store_shared2_amd" (ints(0, 2), WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_SHARED;
    /// Adds or subtracts the number of active lanes at `base`, and gives the old value.
    SharedAppendAmd "shared_append_amd" () -> WORD, INTRINSIC, READS, WRITES, EFFECT, CONVERGENT, UNIFORM, IN_SHARED;
    SharedConsumeAmd "shared_consume_amd" () -> WORD, INTRINSIC, READS, WRITES, EFFECT, CONVERGENT, UNIFORM, IN_SHARED;
    LoadScratch "load_scratch" (WORD) -> A, INTRINSIC, READS, DIVERGENT, IN_SCRATCH;
    StoreScratch "store_scratch" (A, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_SCRATCH;
    Barrier "barrier" () -> VOID, INTRINSIC, EFFECT, CONVERGENT;
    /// A variable, or an array of them. The indirect ops add an element index to `base`.
    DeclReg "decl_reg" () -> WORD, INTRINSIC, IN_REGISTERS;
    LoadReg "load_reg" (WORD) -> A, INTRINSIC, READS, IN_REGISTERS;
    StoreReg "store_reg" (A, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_REGISTERS;
    LoadRegIndirect "load_reg_indirect" (WORD, WORD) -> A, INTRINSIC, READS, IN_REGISTERS;
    StoreRegIndirect "store_reg_indirect" (A, WORD, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_REGISTERS;

    Ballot "ballot" (FLAG) -> LANES, INTRINSIC, CONVERGENT, UNIFORM;
    InverseBallot "inverse_ballot" (LANES) -> FLAG, INTRINSIC, DIVERGENT;
    Elect "elect" () -> FLAG, INTRINSIC, CONVERGENT, DIVERGENT;
    FirstInvocation "first_invocation" () -> WORD, INTRINSIC, CONVERGENT, UNIFORM;
    LastInvocation "last_invocation" () -> WORD, INTRINSIC, CONVERGENT, UNIFORM;
    VoteAny "vote_any" (FLAG) -> FLAG, INTRINSIC, CONVERGENT, UNIFORM;
    VoteAll "vote_all" (FLAG) -> FLAG, INTRINSIC, CONVERGENT, UNIFORM;
    VoteIeq "vote_ieq" (I) -> FLAG, INTRINSIC, CONVERGENT, UNIFORM, LOGICAL;
    VoteFeq "vote_feq" (F) -> FLAG, INTRINSIC, CONVERGENT, UNIFORM;
    ReadFirstInvocation "read_first_invocation" (A) -> A, INTRINSIC, CONVERGENT, UNIFORM;
    AsUniform "as_uniform" (A) -> A, INTRINSIC, CONVERGENT, UNIFORM;
    /// `(value, lane)`. The lane is the same in all active lanes.
    ReadInvocation "read_invocation" (A, WORD) -> A, INTRINSIC, CONVERGENT, UNIFORM;
    /// Reading a lane that is inactive or out of range gives an unspecified value.
    Shuffle "shuffle" (A, WORD) -> A, INTRINSIC, CONVERGENT;
    ShuffleXor "shuffle_xor" (A, WORD) -> A, INTRINSIC, CONVERGENT;
    ShuffleUp "shuffle_up" (A, WORD) -> A, INTRINSIC, CONVERGENT;
    ShuffleDown "shuffle_down" (A, WORD) -> A, INTRINSIC, CONVERGENT;
    Rotate "rotate" (A, WORD) -> A, INTRINSIC, CONVERGENT;
    QuadBroadcast "quad_broadcast" (A, WORD) -> A, INTRINSIC, CONVERGENT;
    QuadSwapHorizontal "quad_swap_horizontal" (A) -> A, INTRINSIC, CONVERGENT;
    QuadSwapVertical "quad_swap_vertical" (A) -> A, INTRINSIC, CONVERGENT;
    QuadSwapDiagonal "quad_swap_diagonal" (A) -> A, INTRINSIC, CONVERGENT;
    QuadVoteAny "quad_vote_any" (FLAG) -> FLAG, INTRINSIC, CONVERGENT;
    QuadVoteAll "quad_vote_all" (FLAG) -> FLAG, INTRINSIC, CONVERGENT;
    Reduce "reduce" (A) -> A, INTRINSIC, CONVERGENT;
    InclusiveScan "inclusive_scan" (A) -> A, INTRINSIC, CONVERGENT, DIVERGENT;
    ExclusiveScan "exclusive_scan" (A) -> A, INTRINSIC, CONVERGENT, DIVERGENT;
    /// `(mask, addend)`: the bits of the mask below this lane, counted.
    MbcntAmd "mbcnt_amd" (LANES, WORD) -> WORD, INTRINSIC, DIVERGENT;
    MaskedSwizzleAmd "masked_swizzle_amd" (A) -> A, INTRINSIC, CONVERGENT, DIVERGENT;
    QuadSwizzleAmd "quad_swizzle_amd" (A) -> A, INTRINSIC, CONVERGENT, DIVERGENT;
    Dpp16ShiftAmd "dpp16_shift_amd" (A) -> A, INTRINSIC, CONVERGENT, DIVERGENT;
    /// `(value, selectors of lanes 0 to 7, of lanes 8 to 15)`, within each row of 16.
    LanePermute16Amd "lane_permute_16_amd" (WORD, WORD, WORD) -> WORD, INTRINSIC, CONVERGENT, DIVERGENT;
    /// `(value, value for one lane, that lane)`
    WriteInvocationAmd "write_invocation_amd" (A, A, WORD) -> A, INTRINSIC, DIVERGENT;
    /// `(a, b, c)`: `a * b + c`, of matrices that a whole wave holds. Its attributes say which
    /// types it takes.
    CmatMuladdAmd "cmat_muladd_amd" (A, A, A) -> A, INTRINSIC, CONVERGENT, DIVERGENT;

    /// The change of a value across a quad. A coarse one is that along the quad's first row or
    /// column, and a fine one that along the lane's own. The plain ones are coarse.
    Ddx "ddx" (F) -> F, INTRINSIC, CONVERGENT, DERIVATIVE;
    Ddy "ddy" (F) -> F, INTRINSIC, CONVERGENT, DERIVATIVE;
    DdxCoarse "ddx_coarse" (F) -> F, INTRINSIC, CONVERGENT, DERIVATIVE;
    DdyCoarse "ddy_coarse" (F) -> F, INTRINSIC, CONVERGENT, DERIVATIVE;
    DdxFine "ddx_fine" (F) -> F, INTRINSIC, CONVERGENT, DERIVATIVE;
    DdyFine "ddy_fine" (F) -> F, INTRINSIC, CONVERGENT, DERIVATIVE;

    /// Samples at the level that the derivatives of `coord` ask for. Like the next four it takes
    /// `sampler` and `coord`, and may take `comparator` and `offset`. It may take `min_lod`.
    /// The result is the first one to four channels, or with `comparator` one.
    Tex "tex" () -> A, INTRINSIC, IMAGE, READS, CONVERGENT, DERIVATIVE;
    /// As `tex`, with `bias`.
    Txb "txb" () -> A, INTRINSIC, IMAGE, READS, CONVERGENT, DERIVATIVE;
    /// Samples at `lod`.
    Txl "txl" () -> A, INTRINSIC, IMAGE, READS;
    /// Samples at the level that `ddx` and `ddy` ask for. It may take `min_lod`.
    Txd "txd" () -> A, INTRINSIC, IMAGE, READS;
    /// One channel of the four texels that a linear filter would blend in the first level:
    /// anticlockwise from the lower left.
    Tg4 "tg4" () -> A, INTRINSIC, IMAGE, READS;
    /// Of `sampler` and a `coord` without its layer: the level that `tex` would read, and the level
    /// of detail before any clamp.
    Lod "lod" () -> A, INTRINSIC, IMAGE, READS, CONVERGENT, DERIVATIVE;
    /// The texel at `coord` of a sampled image or a uniform texel buffer. It may take `lod` and
    /// `offset`.
    Txf "txf" () -> A, INTRINSIC, IMAGE, READS;
    /// One `sample` of the texel at `coord`. It may take `offset`.
    TxfMs "txf_ms" () -> A, INTRINSIC, IMAGE, READS;
    /// The size of level `lod` along each axis, and then the number of layers, or of cubes.
    Txs "txs" () -> A, INTRINSIC, IMAGE, READS;
    QueryLevels "query_levels" () -> A, INTRINSIC, IMAGE, READS;
    TextureSamples "texture_samples" () -> A, INTRINSIC, IMAGE, READS;
    /// From a mask image: for each sample at `coord`, four bits that say where it is kept. If word
    /// 1 of the descriptor is 0, each is in its own place: 0x76543210.
    FragmentMaskFetchAmd "fragment_mask_fetch_amd" () -> A, INTRINSIC, IMAGE, READS;
    /// As `txf_ms`, where `sample` is such a place.
    FragmentFetchAmd "fragment_fetch_amd" () -> A, INTRINSIC, IMAGE, READS;
    /// The texel at `coord` of a storage image or a storage texel buffer. Like the next three it
    /// takes `sample` if the image is multisampled. It may take `lod`.
    BindlessImageLoad "bindless_image_load" () -> A, INTRINSIC, IMAGE, READS, IN_BUFFERS;
    /// Writes `data`, unless the texel lies outside. It may take `lod`.
    BindlessImageStore "bindless_image_store" () -> VOID, INTRINSIC, IMAGE, WRITES, EFFECT, IN_BUFFERS;
    BindlessImageAtomic "bindless_image_atomic" () -> SCALAR, INTRINSIC, IMAGE, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    /// It takes `expected` as well as `data`.
    BindlessImageAtomicSwap "bindless_image_atomic_swap" () -> SCALAR, INTRINSIC, IMAGE, READS, WRITES, EFFECT, DIVERGENT, IN_BUFFERS;
    /// As `txs`, of a storage image.
    BindlessImageSize "bindless_image_size" () -> A, INTRINSIC, IMAGE, READS;
    BindlessImageSamples "bindless_image_samples" () -> A, INTRINSIC, IMAGE, READS;

    /// `(handle)`: the address of the acceleration structure, or 0 for a null one.
    LoadAccelerationStructure "load_acceleration_structure" (WORD) -> ADDRESS, INTRINSIC;
    /// `(descriptor, node's pointer, extent, origin, direction, inverse direction)`. A box gives the
    /// ids of the children that the ray hits, nearest first, and then -1. A triangle gives the
    /// distance, a denominator, and two barycentrics; the others are still to be divided by that.
    Bvh64IntersectRayAmd "bvh64_intersect_ray_amd" (WORD4, ints(32, 2), floats(32, 1), floats(32, 3), floats(32, 3), floats(32, 3)) -> WORD4, INTRINSIC, READS, DIVERGENT;

    /// A vertex's attribute, or a fragment's flat input. A wave may hold several primitives, so
    /// that too differs between lanes. Like the next three it has `Attrs::Io`.
    LoadInput "load_input" () -> SCALAR, INTRINSIC, DIVERGENT, GRAPHICS;
    /// `(barycentrics)`
    LoadInterpolatedInput "load_interpolated_input" (BARYCENTRICS) -> floats(0, 1), INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// `(vertex)`: the value at vertex 0, 1 or 2 of the primitive.
    LoadInputVertex "load_input_vertex" (WORD) -> SCALAR, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// It stands at the top level of the entry point. Of two to one place the later counts. In a
    /// geometry shader it stands anywhere, and is for the next `emit_vertex`.
    StoreOutput "store_output" (SCALAR) -> VOID, INTRINSIC, EFFECT, GRAPHICS;
    /// The weights i and j of vertices 1 and 2, at the pixel's centre. Like the next four it has
    /// `Attrs::Barycentric`, and is right under any control flow.
    LoadBarycentricPixel "load_barycentric_pixel" () -> BARYCENTRICS, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// At a point of the pixel that the primitive covers.
    LoadBarycentricCentroid "load_barycentric_centroid" () -> BARYCENTRICS, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// At the sample that is being shaded.
    LoadBarycentricSample "load_barycentric_sample" () -> BARYCENTRICS, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// `(sample)`
    LoadBarycentricAtSample "load_barycentric_at_sample" (WORD) -> BARYCENTRICS, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// `(offset)`, in pixels from the centre.
    LoadBarycentricAtOffset "load_barycentric_at_offset" (floats(32, 2)) -> BARYCENTRICS, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// `(barycentrics)`: the weights of all three vertices, in Vulkan's order.
    LoadBarycentricCoord "load_barycentric_coord" (BARYCENTRICS) -> floats(32, 3), INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// Vulkan's vertex index less `load_first_vertex`.
    LoadVertexIdZeroBase "load_vertex_id_zero_base" () -> WORD, INTRINSIC, DIVERGENT, OF_VERTICES;
    /// The draw's first vertex, or the vertex offset of an indexed one.
    LoadFirstVertex "load_first_vertex" () -> WORD, INTRINSIC, OF_VERTICES;
    /// Vulkan's instance index less `load_base_instance`.
    LoadInstanceId "load_instance_id" () -> WORD, INTRINSIC, DIVERGENT, OF_VERTICES;
    LoadBaseInstance "load_base_instance" () -> WORD, INTRINSIC, OF_VERTICES;
    LoadDrawId "load_draw_id" () -> WORD, INTRINSIC, OF_VERTICES, OF_TASKS, OF_MESHES;
    LoadViewIndex "load_view_index" () -> WORD, INTRINSIC, GRAPHICS;
    /// x and y in pixels, the depth, and 1/w.
    LoadFragCoord "load_frag_coord" () -> floats(32, 4), INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    LoadFrontFace "load_front_face" () -> FLAG, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    LoadSampleId "load_sample_id" () -> WORD, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// Within the pixel, from 0 to 1.
    LoadSamplePos "load_sample_pos" () -> floats(32, 2), INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    LoadSampleMaskIn "load_sample_mask_in" () -> WORD, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// The layer of the attachments, which is the view where there are several.
    LoadLayerId "load_layer_id" () -> WORD, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// The size of the fragment, with Vulkan's bits: 1 for two pixels high, and 4 for two wide.
    LoadFragShadingRate "load_frag_shading_rate" () -> WORD, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// Whether the lane is a helper by now: from the start, or since a `demote`.
    IsHelperInvocation "is_helper_invocation" () -> FLAG, INTRINSIC, CONVERGENT, DIVERGENT, OF_FRAGMENTS;
    /// Makes the lane a helper, which goes on computing but neither stores nor exports.
    Demote "demote" () -> VOID, INTRINSIC, EFFECT, KILLS, OF_FRAGMENTS;
    DemoteIf "demote_if" (FLAG) -> VOID, INTRINSIC, EFFECT, KILLS, OF_FRAGMENTS;
    /// Stops the lane. It is no jump: code may follow it, which the lane does not run.
    Terminate "terminate" () -> VOID, INTRINSIC, EFFECT, KILLS, OF_FRAGMENTS;
    TerminateIf "terminate_if" (FLAG) -> VOID, INTRINSIC, EFFECT, KILLS, OF_FRAGMENTS;

    /// `(vertex, offset)`: what the stage before has put out for a vertex of the patch or the
    /// primitive. Like the next five it has `Attrs::Io`. The offset counts components from the one
    /// that is named, four to a location.
    LoadPerVertexInput "load_per_vertex_input" (WORD, WORD) -> SCALAR, INTRINSIC, DIVERGENT, OF_CONTROL, OF_EVALUATION, OF_GEOMETRY;
    /// `(offset)`: what the control shader has put out for the whole patch, such as a level.
    LoadPatchInput "load_patch_input" (WORD) -> SCALAR, INTRINSIC, DIVERGENT, OF_EVALUATION;
    /// `(vertex, offset)`. Outputs are memory that a patch's invocations share, and a barrier of
    /// shared memory orders. As an effect a load stays in its place among the stores.
    LoadPerVertexOutput "load_per_vertex_output" (WORD, WORD) -> SCALAR, INTRINSIC, EFFECT, DIVERGENT, OF_CONTROL;
    /// `(offset)`
    LoadPatchOutput "load_patch_output" (WORD) -> SCALAR, INTRINSIC, EFFECT, DIVERGENT, OF_CONTROL;
    /// `(data, vertex, offset)`. It stands anywhere.
    StorePerVertexOutput "store_per_vertex_output" (SCALAR, WORD, WORD) -> VOID, INTRINSIC, EFFECT, OF_CONTROL, OF_MESHES;
    /// `(data, offset)`
    StorePatchOutput "store_patch_output" (SCALAR, WORD) -> VOID, INTRINSIC, EFFECT, OF_CONTROL;
    /// The point of the patch that a control shader makes, or which of a geometry shader's
    /// invocations for one primitive this is.
    LoadInvocationId "load_invocation_id" () -> WORD, INTRINSIC, DIVERGENT, OF_CONTROL, OF_GEOMETRY;
    /// The number of the input patch or primitive within its instance of the draw.
    LoadPrimitiveId "load_primitive_id" () -> WORD, INTRINSIC, DIVERGENT, OF_CONTROL, OF_EVALUATION, OF_GEOMETRY;
    /// The vertices of the input patch.
    LoadPatchVerticesIn "load_patch_vertices_in" () -> WORD, INTRINSIC, OF_CONTROL, OF_EVALUATION;
    /// u, v and w. In a square domain w is 0.
    LoadTessCoord "load_tess_coord" () -> floats(32, 3), INTRINSIC, DIVERGENT, OF_EVALUATION;
    /// Adds a vertex to the strip, with what has been stored since the last one.
    EmitVertex "emit_vertex" () -> VOID, INTRINSIC, EFFECT, OF_GEOMETRY;
    /// Ends the strip.
    EndPrimitive "end_primitive" () -> VOID, INTRINSIC, EFFECT, OF_GEOMETRY;
    /// Whether the lane runs the next of two merged shaders. Each lies in an if on this.
    RunsShader "runs_shader" () -> FLAG, INTRINSIC, EFFECT, DIVERGENT, OF_CONTROL, OF_GEOMETRY;
    /// The first instruction in such an if.
    BeginShader "begin_shader" () -> VOID, INTRINSIC, EFFECT, OF_CONTROL, OF_GEOMETRY;
    /// The last.
    EndShader "end_shader" () -> VOID, INTRINSIC, EFFECT, OF_CONTROL, OF_GEOMETRY;

    /// `(data, primitive, offset)`, as `store_per_vertex_output`.
    StorePerPrimitiveOutput "store_per_primitive_output" (SCALAR, WORD, WORD) -> VOID, INTRINSIC, EFFECT, OF_MESHES;
    /// `(vertices, primitives)`: how many the workgroup puts out. The first invocation's count, and
    /// without this op there are none.
    SetVertexAndPrimitiveCount "set_vertex_and_primitive_count" (WORD, WORD) -> VOID, INTRINSIC, EFFECT, OF_MESHES;
    /// `(offset)`, in what the task has stored. Like the next it has `Attrs::Memory`. No shader
    /// both writes and reads a payload, so neither op is ordered with other accesses.
    LoadTaskPayload "load_task_payload" (WORD) -> A, INTRINSIC, OF_MESHES;
    /// `(data, offset)`
    StoreTaskPayload "store_task_payload" (A, WORD) -> VOID, INTRINSIC, EFFECT, OF_TASKS;
    /// `(grid)`: starts the mesh workgroups that the first invocation asks for. Every invocation
    /// runs it once, at the top level of the entry point and after all its stores to the payload.
    LaunchMeshWorkgroups "launch_mesh_workgroups" (WORD3) -> VOID, INTRINSIC, EFFECT, CONVERGENT, OF_TASKS;

    /// `(low, high)`: two channels of a colour as 16-bit fractions, clamped and rounded as the
    /// hardware does it.
    PackUnormColorAmd "pack_unorm_color_amd" (floats(32, 1), floats(32, 1)) -> WORD, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    PackSnormColorAmd "pack_snorm_color_amd" (floats(32, 1), floats(32, 1)) -> WORD, INTRINSIC, DIVERGENT, OF_FRAGMENTS;
    /// With `Attrs::Export`.
    ExportAmd "export_amd" (WORD4) -> VOID, INTRINSIC, EFFECT, GRAPHICS;
    /// `(data, row)`: a mesh shader's export from gfx1100 on. Lane n of row r has the vertex or
    /// the primitive with the number r times the wave's size, plus n.
    ExportRowAmd "export_row_amd" (WORD4, WORD) -> VOID, INTRINSIC, EFFECT, OF_MESHES;
    /// A pixel's two colours from gfx1100 on, where neighbouring lanes must first exchange them.
    ExportDualSrcBlendAmd "export_dual_src_blend_amd" (WORD4, WORD4) -> VOID, INTRINSIC, EFFECT, CONVERGENT, OF_FRAGMENTS;
    /// `(m0)`, with the message in `Attrs::Index`.
    SendmsgAmd "sendmsg_amd" (WORD) -> VOID, INTRINSIC, EFFECT, CONVERGENT, BEFORE_RASTERISER;
    /// `(counts)`: whether the lane's number is below the seven bits from bit `Attrs::Index` up.
    IsSubgroupInvocationLtAmd "is_subgroup_invocation_lt_amd" (WORD) -> FLAG, INTRINSIC, DIVERGENT, BEFORE_RASTERISER;
    /// `(descriptor, lane's offset, wave's offset, index)`, in a vertex buffer, or with
    /// `COHERENT` in a ring that an earlier stage has written.
    LoadBufferAmd "load_buffer_amd" (WORD4, WORD, WORD, WORD) -> A, INTRINSIC, READS, DIVERGENT, BEFORE_RASTERISER;
    /// The same with `Attrs::Typed`, which converts the channels.
    LoadTypedBufferAmd "load_typed_buffer_amd" (WORD4, WORD, WORD, WORD) -> A, INTRINSIC, READS, DIVERGENT, OF_VERTICES;
    /// `(data, descriptor, lane's offset, wave's offset, index)`, in a ring. With `VOLATILE` it is
    /// for the fixed-function hardware to read.
    StoreBufferAmd "store_buffer_amd" (A, WORD4, WORD, WORD, WORD) -> VOID, INTRINSIC, WRITES, EFFECT, IN_BUFFERS, BEFORE_RASTERISER;
    /// `(addend, address, m0)`: adds to a counter in the global data share, as RADV does for
    /// queries. `Attrs::Index` is added to the address. Nothing may read the result.
    GdsAtomicAddAmd "gds_atomic_add_amd" (WORD, WORD, WORD) -> WORD, INTRINSIC, EFFECT, DIVERGENT, BEFORE_RASTERISER;
    /// A copy of coordinates that a sample under divergence finds in the idle lanes of its quad
    /// too. `Attrs::Index` is the bytes of the address that come before them.
    StrictWqmCoordAmd "strict_wqm_coord_amd" (F32) -> F32, INTRINSIC, CONVERGENT, DIVERGENT, OF_FRAGMENTS;
}
