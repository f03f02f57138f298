//! The columns of the op table.

use crate::{Generation, Image, Op, Type, Typed};

/// Everything about an op that is the same on all targets. The rest is in the methods of [`Op`].
#[derive(Clone, Copy, Debug)]
pub struct OpInfo {
    /// The kind of encoding, which also decides the unit and the order of a memory op's sources.
    pub format: Format,
    /// The results that it names.
    pub defs: &'static [OperandInfo],
    /// The sources that it names.
    pub srcs: &'static [OperandInfo],
    /// What passes must know of its behaviour.
    pub flags: Flags,
    /// The modifiers that it takes on at least one target.
    pub modifiers: Modifiers,
    /// Registers that are read without being named. Vector ops read exec unless they have
    /// `IGNORES_EXEC`.
    pub reads: Implicit,
    /// Registers that are written without being named.
    pub writes: Implicit,
    /// Which lanes must be active when it runs.
    pub exec_need: ExecNeed,
    /// What `Mods::imm` means, for a scalar op.
    pub immediate: Immediate,
    /// Its class in the cost model.
    pub timing: Timing,
    /// The op that gives the same result with the first two sources exchanged.
    pub commuted: Option<Op>,
    /// What it tests, if it is a comparison.
    pub compare: Option<Compare>,
    /// The form whose last source is its destination: `v_fmac_f32` for `v_fma_f32`.
    pub accumulating: Option<Op>,
    /// The form whose second source is a literal: `v_fmamk_f32`.
    pub literal_factor: Option<Op>,
    /// The form whose third source is a literal: `v_fmaak_f32`.
    pub literal_addend: Option<Op>,
    /// The SOPK form, for a constant of 16 bits: `s_movk_i32` for `s_mov_b32`.
    pub short_immediate: Option<Op>,
    /// The opcode as half of a VOPD pair. Those from 16 on can only be the second half.
    pub vopd: Option<u8>,
    /// What it accesses, if it is a load, a store or an atomic.
    pub memory: Option<Memory>,
    /// What it does and takes, if it is an image op.
    pub image: Option<Image>,
    /// What it moves, if it is a buffer op that converts from or to a format.
    pub typed: Option<Typed>,
    /// By family; empty where the mnemonic is the op's name.
    pub(crate) mnemonics: [&'static str; Generation::COUNT],
}

impl OpInfo {
    /// Whether it has any of these flags.
    #[inline]
    pub const fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The part of the chip that runs it.
    #[inline]
    pub const fn unit(&self) -> Unit {
        match self.format {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => Unit::Salu,
            Format::Smem => Unit::Smem,
            Format::Vop | Format::Vop3p | Format::Interp | Format::Vinterp => Unit::Valu,
            Format::Ds | Format::LdsDirect => Unit::Lds,
            Format::Export => Unit::Export,
            Format::Buffer | Format::Image | Format::Flat | Format::Global | Format::Scratch => {
                Unit::Vmem
            }
        }
    }
}

/// Which lanes an op needs in exec. The choices differ only where some lanes are in the wave but
/// not in the invocation: a fragment shader's helper lanes, or lanes that a branch has turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExecNeed {
    /// Extra lanes do no harm, as they change only their own registers and scratch memory.
    Any,
    /// The live lanes and no others, since other invocations can see what it does.
    Exact,
    /// All four lanes of each quad that has a live lane, since it takes derivatives across them.
    WholeQuad,
    /// Every lane of the wave, since its operands are spread over all of them.
    WholeWave,
}

/// The kind of encoding. Memory ops have their result in `defs[0]`, and their sources in fixed
/// places, with `Operand::None` for those that are `off` or unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Scalar, with one source.
    Sop1,
    /// Scalar, with two sources.
    Sop2,
    /// Scalar, with one register and a 16-bit immediate.
    Sopk,
    /// A scalar comparison, into scc.
    Sopc,
    /// Program control, with only an immediate.
    Sopp,
    /// `[base or descriptor, scalar offset]`
    Smem,
    /// VOP3, and on some targets VOP1, VOP2 or VOPC as well.
    Vop,
    /// Packed, mixed-precision, dot and matrix ops.
    Vop3p,
    /// `[address, data0, data1]`
    Ds,
    /// `[vector address, descriptor, scalar offset, data]`. An atomic's result starts at its data's
    /// register.
    Buffer,
    /// `[address, descriptor, sampler, data]`. The address is a tuple or an `Operand::List`. An
    /// atomic's result starts at its data's register.
    Image,
    /// `[vector address, None, data]`
    Flat,
    /// `[vector address, scalar base, data]`. With a base, the vector address is one dword.
    Global,
    /// `[vector address, scalar address, data]`
    Scratch,
    /// `[x, y, z, w]`, with an [`Export`](crate::Export) for its immediate.
    Export,
    /// Interpolation from the LDS, in VOP3 or VINTRP: `[i or j, addend]`. This and the next two
    /// have an [`Interpolation`](crate::Interpolation) for their immediate.
    Interp,
    /// Interpolation from the lanes of a quad: `[coefficients, i or j, addend]`.
    Vinterp,
    /// A load from the LDS at a place that m0 gives, which counts as an export does.
    LdsDirect,
}

impl Format {
    /// How many there are.
    pub(crate) const COUNT: usize = Self::LdsDirect as usize + 1;

    /// Whether only the graphics stages have it.
    #[inline]
    pub const fn is_graphics(self) -> bool {
        matches!(
            self,
            Self::Export | Self::Interp | Self::Vinterp | Self::LdsDirect
        )
    }
}

/// The part of a compute unit that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Branches, waits and the other SOPP ops too.
    Salu,
    /// Scalar memory, which goes through a cache of its own.
    Smem,
    /// The vector ALU.
    Valu,
    /// The local data share, which is the workgroup's memory.
    Lds,
    /// Vector memory: buffer, image, flat, global and scratch accesses.
    Vmem,
    /// The path to the rasteriser and the attachments.
    Export,
}

/// What a row asks of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandInfo {
    /// Where it may be.
    pub place: Place,
    /// How its bits are read.
    pub ty: Type,
    /// 0 where the wave size, the target or the addressing decides: see `Inst::def_dwords` and
    /// `Inst::src_dwords`.
    pub dwords: u8,
}

impl OperandInfo {
    /// Whether it is 16 bits that may lie in either half of a VGPR.
    pub const fn is_half(&self) -> bool {
        matches!(self.ty, Type::B16 | Type::F16)
            && matches!(self.place, Place::Vgpr | Place::Vector | Place::Any)
    }
}

/// What an operand may be in the op's most general encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A gap in a memory op's fixed order.
    Unused,
    /// A scalar register.
    Sgpr,
    /// A scalar register or a constant.
    Scalar,
    /// A VGPR and nothing else.
    Vgpr,
    /// An accumulation register.
    Agpr,
    /// A VGPR or, where the target has them, an AGPR: memory data and the matrices of an MFMA.
    Vector,
    /// The addend of a matrix op: in the file of the result, or an inline constant.
    Accumulator,
    /// A VGPR, a scalar register or a constant.
    Any,
    /// A constant that always takes the literal word.
    Literal,
}

bitflags::bitflags! {
    /// Facts about an op that passes and rules ask for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// Jumps by `imm`.
        const BRANCH = 1;
        /// A branch that may fall through.
        const CONDITIONAL = 1 << 1;
        /// Jumps to an address in registers.
        const INDIRECT_JUMP = 1 << 2;
        /// Nothing after it runs.
        const ENDS_PROGRAM = 1 << 3;
        /// Must stay even if no result is used: stores, atomics, control flow, waits, barriers,
        /// mode changes.
        const SIDE_EFFECTS = 1 << 4;
        /// Running it with an empty exec changes nothing but its results, and cannot fault.
        const SAFE_WITHOUT_LANES = 1 << 5;
        /// Acts the same whatever exec holds, unless it names exec: scalar ops, `v_readlane` and
        /// `v_writelane`.
        const IGNORES_EXEC = 1 << 6;
        /// The old value of `defs[0]` is an input. See also `Inst::reads_def`.
        const READS_DEF = 1 << 7;
        /// `srcs[0]` is written too: `v_swap_b32`.
        const SWAPS = 1 << 8;
        /// rcp, rsq, sqrt, exp, log, sin and cos, at any width.
        const TRANS = 1 << 9;
        /// A dot product of packed values.
        const DOT = 1 << 10;
        /// A matrix product of RDNA.
        const WMMA = 1 << 11;
        /// A matrix product of CDNA.
        const MFMA = 1 << 12;
        /// One of the `v_permlane` ops.
        const PERMLANE = 1 << 13;
        /// `v_readlane`, `v_readfirstlane` and `v_writelane`.
        const LANE_ACCESS = 1 << 14;
        /// A lane's result depends on other lanes, or on which are active.
        const CROSS_LANE = 1 << 15;
        /// A 16-bit result leaves the other half of its register alone on gfx9 too; see
        /// `Op::keeps_other_half`.
        const KEEPS_HALF_ON_GFX9 = 1 << 16;
        /// Has no VOP3 encoding.
        const SHORT_ONLY = 1 << 17;
        /// Reads at most one SGPR or literal on every target: the 64-bit shifts.
        const NARROW_BUS = 1 << 18;
        /// Waits for a counter.
        const WAIT = 1 << 19;
        /// Changes only the timing: `s_nop`, `s_clause`, `s_delay_alu` and the like.
        const HINT = 1 << 20;
        /// Signals or waits for the workgroup's barrier.
        const BARRIER = 1 << 21;
        /// Invalidates or writes back a cache.
        const CACHE_CONTROL = 1 << 22;
        /// `v_fma_mix` and `v_mad_mix`: `op_sel_hi` says which sources are f16.
        const MIX = 1 << 23;
        /// Works on two halves at once.
        const PACKED = 1 << 24;
        /// Indexes registers by m0, so that it touches others than it names.
        const RELATIVE = 1 << 25;
        /// From gfx11 on, a wave64 issues it once and not twice, unless it has DPP.
        const SINGLE_ISSUE = 1 << 26;
        /// Its first source is the second of the operation: `v_subrev_u32`, `v_lshlrev_b32`.
        const REVERSED = 1 << 27;
        /// Sends a message.
        const MESSAGE = 1 << 28;
        /// Only the graphics stages have it.
        const GRAPHICS = 1 << 29;
    }

    /// What a VALU op takes on at least one target; `Op::modifiers` narrows it to a target.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        /// `neg` and `neg_hi`.
        const NEG = 1;
        /// The absolute value of a source.
        const ABS = 2;
        /// Clamping or saturating the result.
        const CLAMP = 4;
        /// Scaling the result.
        const OMOD = 8;
        /// Picking the half of a register.
        const OP_SEL = 16;
        /// Taking a source from another lane.
        const DPP = 32;
        /// Working on bytes and words.
        const SDWA = 64;
    }

    /// The registers that an op can touch without naming them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Implicit: u8 {
        /// The scalar condition code.
        const SCC = 1;
        /// The mask of active lanes.
        const EXEC = 2;
        /// The vector condition code, a lane mask.
        const VCC = 4;
        /// The scalar register m0.
        const M0 = 8;
    }
}

/// What the 16-bit field of a SOPK or SOPP op means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// The op has no such field, or ignores it.
    None,
    /// A number that is sign-extended.
    Signed,
    /// A number that is zero-extended.
    Unsigned,
    /// A distance in dwords from the next instruction.
    Branch,
    /// See [`Waitcnt`](crate::fields::Waitcnt).
    Waitcnt,
    /// See [`Depctr`](crate::fields::Depctr).
    Depctr,
    /// See [`DelayAlu`](crate::fields::DelayAlu).
    DelayAlu,
    /// See [`Hwreg`](crate::fields::Hwreg).
    Hwreg,
    /// The number of a message.
    Message,
}

/// The classes of the cost model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timing {
    /// Vector arithmetic at the full rate.
    Valu,
    /// 64-bit shifts and `v_mad_u64_u32`.
    Valu64,
    /// 32-bit multiplies.
    QuarterRate,
    /// Transcendentals of 16 and 32 bits.
    Trans,
    /// gfx12's transcendentals with a scalar result.
    ScalarTrans,
    /// Conversions to and from doubles.
    DoubleConvert,
    /// The sum of two doubles.
    DoubleAdd,
    /// Other arithmetic on doubles.
    Double,
    /// Reciprocals and roots of doubles.
    DoubleTrans,
    /// With 16-bit, 8-bit and 4-bit inputs.
    Wmma16,
    /// A WMMA with 8-bit factors.
    Wmma8,
    /// A WMMA with 4-bit factors.
    Wmma4,
    /// A matrix product of CDNA.
    Mfma {
        /// How long it runs, in passes of four cycles.
        passes: u8,
        /// The factors are 32-bit floats, which have other hazards than narrow ones.
        f32_inputs: bool,
    },
    /// Scalar integer arithmetic.
    Salu,
    /// Scalar float arithmetic.
    SaluFloat,
    /// Scalar loads.
    Smem,
    /// LDS accesses, and the lane exchanges that use its crossbar.
    Lds,
    /// Vector memory accesses.
    Vmem,
    /// Exports.
    Export,
    /// Messages too.
    Branch,
    /// Waits, `s_delay_alu` and barriers, which use no unit.
    Wait,
}

/// A scalar or vector comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compare {
    /// The outcomes for which it is true.
    pub condition: Condition,
    /// The width is that of the first source.
    pub domain: Domain,
    /// The op with the opposite result, for NaNs too.
    pub inverse: Option<Op>,
    /// The `v_cmpx` form of a `v_cmp`.
    pub to_exec: Option<Op>,
}

/// How a comparison reads its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// As floats, which are unordered if either is a NaN.
    Float,
    /// As two's complement integers.
    Signed,
    /// As unsigned integers.
    Unsigned,
}

/// But for `Class`, the number is the set of outcomes that pass: 1 less, 2 equal, 4 greater, 8
/// unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Never true.
    False,
    /// `a < b`
    Lt,
    /// `a == b`
    Eq,
    /// `a <= b`
    Le,
    /// `a > b`
    Gt,
    /// Less or greater, which is how integers differ.
    Lg,
    /// `a >= b`
    Ge,
    /// Neither is a NaN.
    Ordered,
    /// At least one is a NaN.
    Unordered,
    /// `!(a >= b)`, and so true for a NaN, as are the five that follow.
    Nge,
    /// `!(a < b || a > b)`
    Nlg,
    /// `!(a > b)`
    Ngt,
    /// `!(a <= b)`
    Nle,
    /// `!(a == b)`
    Neq,
    /// `!(a < b)`
    Nlt,
    /// Always true.
    True,
    /// `a` is in one of the classes of floats for which `b` has a bit.
    Class,
}

/// What a load, a store or an atomic does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The memory that it reaches, and by what kind of address.
    pub space: Space,
    /// Whether it reads, writes or does both.
    pub access: Access,
    /// What a lane moves, at each of the addresses. For a compare-and-swap, the size of one value.
    /// It is 0 where a format decides.
    pub bytes: u8,
    /// A load of less than its register or half extends the sign.
    pub signed: bool,
    /// The half of the register that a d16 op loads or stores.
    pub d16: Option<Half>,
    /// For a two-address DS op, the bytes in a unit of its offsets; otherwise 0.
    pub pair_stride: u16,
}

/// A memory, together with the way of addressing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Global memory through the scalar cache, by address.
    Scalar,
    /// The same, by descriptor.
    ScalarBuffer,
    /// The workgroup's memory, by a 32-bit offset.
    Lds,
    /// Global memory by descriptor, with a check of its range.
    Buffer,
    /// Global memory by the descriptor of an image, and coordinates.
    Image,
    /// Global memory by a 64-bit address.
    Global,
    /// The lane's private memory.
    Scratch,
    /// Global memory, the LDS or scratch, as the address's aperture decides.
    Flat,
}

/// The direction of a memory op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Memory to registers.
    Load,
    /// Registers to memory.
    Store,
    /// It returns the old value if the instruction has a result.
    Atomic(Atomic),
}

/// One of the two 16-bit halves of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// Bits 15:0.
    Low,
    /// Bits 31:16.
    High,
}

/// In a vector-memory compare-and-swap the data is the new value, then the one to compare with. DS
/// has the one to compare with in `data0` before gfx11, and in `data1` from then on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    /// `data`
    Swap,
    /// The new value if `old` equals the one to compare with, else `old`.
    CompareSwap,
    /// `old + data`, wrapping.
    Add,
    /// `old - data`, wrapping.
    Sub,
    /// `data - old`
    ReverseSub,
    /// `old - data`, or 0 if that would wrap.
    ClampedSub,
    /// `old - data`, or `old` if that would wrap.
    ConditionalSub,
    /// The lesser of `old` and `data`, as signed integers.
    SignedMin,
    /// The lesser, as unsigned integers.
    UnsignedMin,
    /// The greater, as signed integers.
    SignedMax,
    /// The greater, as unsigned integers.
    UnsignedMax,
    /// `old & data`
    And,
    /// `old | data`
    Or,
    /// `old ^ data`
    Xor,
    /// `old & !data0 | data1`
    MaskedOr,
    /// `if old >= data { 0 } else { old + 1 }`
    Increment,
    /// `if old == 0 || old > data { data } else { old - 1 }`
    Decrement,
    /// `old + data`, as floats.
    FloatAdd,
    /// The lesser, as floats.
    FloatMin,
    /// The greater, as floats.
    FloatMax,
    /// A compare-and-swap that compares as floats, so that the two zeros are equal.
    FloatCompareSwap,
    /// A sum in each half, as f16.
    PackedF16Add,
    /// A sum in each half, as bf16.
    PackedBf16Add,
}
