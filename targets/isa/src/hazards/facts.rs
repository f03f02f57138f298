//! What the rules need to know of an instruction: its kinds, and the roles that its registers play.

use super::counters::Wait;
use crate::{Counter, Op, Operand, Reg};

bitflags::bitflags! {
    /// The classes of instruction that rules name. An instruction is in several.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u64 {
        /// Any instruction of the vector ALU.
        const VALU = 1;
        /// Branches, waits and the other SOPP ops too.
        const SALU = 1 << 1;
        /// Any scalar memory instruction.
        const SMEM = 1 << 2;
        /// Any instruction of the LDS, also one that only exchanges lanes.
        const DS = 1 << 3;
        /// A vector access by descriptor, of a buffer or an image.
        const BUFFER = 1 << 4;
        /// Scratch too.
        const GLOBAL = 1 << 5;
        /// A vector access whose address decides the memory.
        const FLAT = 1 << 6;
        /// Any vector memory instruction.
        const VMEM = Self::BUFFER.bits() | Self::GLOBAL.bits() | Self::FLAT.bits();
        /// Any instruction of the three memory units.
        const MEMORY = Self::VMEM.bits() | Self::DS.bits() | Self::SMEM.bits();
        /// Every instruction.
        const ANY = Self::MEMORY.bits() | Self::VALU.bits() | Self::SALU.bits()
            | Self::EXPORT.bits() | Self::DIRECT_LOAD.bits();

        /// Any VALU instruction but `v_nop`.
        const WORKING_VALU = 1 << 7;
        /// A transcendental.
        const TRANS = 1 << 8;
        /// Has either kind of DPP.
        const DPP = 1 << 9;
        /// A vector comparison.
        const COMPARE = 1 << 10;
        /// `v_readlane`, `v_readfirstlane` or `v_writelane`.
        const LANE_ACCESS = 1 << 11;
        /// The first two of those.
        const LANE_READ = 1 << 12;
        /// One of the `v_permlane` ops.
        const PERMLANE = 1 << 13;
        /// Reads vcc without naming it.
        const DIV_FMAS = 1 << 14;
        /// Writes a byte, a word by SDWA, or the high half.
        const PARTIAL_WRITE = 1 << 15;
        /// A dot product.
        const DOT = 1 << 16;
        /// A matrix product of RDNA.
        const WMMA = 1 << 17;
        /// A matrix product of CDNA.
        const MFMA = 1 << 18;
        /// An MFMA whose factors are 32-bit floats.
        const F32_MFMA = 1 << 19;
        /// An MFMA of two passes, the fewest.
        const TWO_PASS_MFMA = 1 << 20;
        /// A VALU instruction that reads a scalar register other than exec.
        const VALU_READING_SCALAR = 1 << 21;
        /// A VALU instruction that writes a scalar register.
        const VALU_WRITING_SCALAR = 1 << 22;
        /// Has a lane mask as its second result.
        const CARRY_OUT = 1 << 23;

        /// A SALU instruction that is neither SOPP nor a wait.
        const WORKING_SALU = 1 << 24;
        /// A SALU instruction with a result, if only scc.
        const SALU_WITH_RESULT = 1 << 25;
        /// A SALU instruction that touches an SGPR.
        const SALU_USING_SGPR = 1 << 26;
        /// A SALU instruction that touches vcc.
        const SALU_USING_VCC = 1 << 27;
        /// A SALU instruction that writes exec.
        const SALU_WRITING_EXEC = 1 << 28;
        /// A branch or a jump.
        const BRANCH = 1 << 29;
        /// A conditional branch that tests something else than exec.
        const BRANCH_ON_SCC_OR_VCC = 1 << 30;
        /// `s_nop`.
        const NOP = 1 << 31;
        /// An `s_setreg` of the mode bit that skips vector instructions.
        const SETS_VSKIP = 1 << 32;
        /// `s_denorm_mode`.
        const SETS_DENORM_MODE = 1 << 33;
        /// The message that gives the VGPRs back.
        const FREES_VGPRS = 1 << 34;
        /// Reads m0 before a SALU write of it has landed.
        const EARLY_M0_READER = 1 << 35;

        /// A memory instruction with a result.
        const LOAD = 1 << 36;
        /// One that sends data.
        const STORE = 1 << 37;
        /// An atomic on floats.
        const FLOAT_ATOMIC = 1 << 38;
        /// A buffer access with a register for its scalar offset.
        const SCALAR_OFFSET = 1 << 39;
        /// Its result overlaps one of its sources.
        const OVERWRITES_SOURCE = 1 << 40;

        /// Waits for counters of memory operations.
        const COUNTER_WAIT = 1 << 41;
        /// Waits until the counter of loads is zero.
        const DRAINS_LOADS = 1 << 42;
        /// Waits until the counter of stores is zero.
        const DRAINS_STORES = 1 << 43;
        /// Waits until the counter of the LDS is zero.
        const DRAINS_LDS = 1 << 44;
        /// An `s_waitcnt` with every field at zero.
        const WAITCNT_ZERO = 1 << 45;
        /// An `s_waitcnt_depctr` that waits for all VALU writes of VGPRs.
        const VA_VDST = 1 << 46;
        /// The same for VALU writes of SGPRs.
        const VA_SDST = 1 << 47;
        /// The same for VALU writes of vcc.
        const VA_VCC = 1 << 48;
        /// The same for the source reads of vector memory instructions.
        const VM_VSRC = 1 << 49;
        /// The same for SALU writes of SGPRs.
        const SA_SDST = 1 << 50;

        /// Writes a scalar register, and is no `v_readlane` or `v_readfirstlane`.
        const VALU_WRITING_MASK = 1 << 51;

        /// An image instruction whose address is scattered, and so takes more words.
        const SCATTERED = 1 << 52;
        /// One of those that has four words or more.
        const LONG_SCATTERED = 1 << 53;
        /// A buffer access whose immediate offset has bit 1 or bit 2.
        const ODD_BUFFER_OFFSET = 1 << 54;
        /// `v_writelane`.
        const LANE_WRITE = 1 << 55;
        /// Its result comes from the sampler.
        const SAMPLE = 1 << 56;
        /// It tests a ray.
        const RAY = 1 << 57;

        /// Any export.
        const EXPORT = 1 << 58;
        /// An export of a position.
        const POSITION_EXPORT = 1 << 59;
        /// An export of a parameter or a primitive.
        const PARAMETER_EXPORT = 1 << 60;
        /// `lds_param_load` or `lds_direct_load`.
        const DIRECT_LOAD = 1 << 61;
        /// Waits for a counter before it does its own work.
        const WAITS_FIRST = 1 << 62;
    }

    /// What an instruction does with a register.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Roles: u32 {
        /// Reads a scalar register other than the next three.
        const READS_SGPR = 1;
        /// Reads vcc.
        const READS_VCC = 1 << 1;
        /// Reads m0.
        const READS_M0 = 1 << 2;
        /// Reads exec as a value.
        const READS_EXEC = 1 << 3;
        /// A VGPR or an AGPR.
        const READS_VECTOR = 1 << 4;
        /// Reads any scalar register.
        const READS_SCALAR = 0xf;
        /// Reads any register.
        const READS = 0x1f;

        /// Writes a scalar register other than the next three.
        const WRITES_SGPR = 1 << 5;
        /// Writes vcc.
        const WRITES_VCC = 1 << 6;
        /// Writes m0.
        const WRITES_M0 = 1 << 7;
        /// Writes exec.
        const WRITES_EXEC = 1 << 8;
        /// Writes a VGPR or an AGPR.
        const WRITES_VECTOR = 1 << 9;
        /// Writes any scalar register.
        const WRITES_SCALAR = 0xf << 5;
        /// Writes any register.
        const WRITES = 0x1f << 5;

        /// exec, as a memory instruction or a branch reads it without naming it.
        const OBEYS_EXEC = 1 << 10;
        /// A source that a VALU instruction reads as a bit for each lane.
        const LANE_MASK = 1 << 11;
        /// The source that picks the lane of `v_readlane` or `v_writelane`.
        const LANE_NUMBER = 1 << 12;
        /// The source that DPP takes from another lane.
        const DPP_SOURCE = 1 << 13;
        /// A destination of which some lanes or bits survive.
        const OLD_VALUE = 1 << 14;
        /// A or B of a matrix or dot product, or a sparse index.
        const FACTOR = 1 << 15;
        /// C of a matrix or dot product.
        const ADDEND = 1 << 16;
        /// Data of more than 64 bits on its way to memory.
        const WIDE_DATA = 1 << 17;
        /// The hardware register that `s_setreg` writes.
        const SETS_HWREG = 1 << 18;
        /// The hardware register that `s_getreg` reads.
        const GETS_HWREG = 1 << 19;
        /// Memory that the instruction changes, as `Span::LDS` and the like.
        const CHANGES_MEMORY = 1 << 20;
        /// Memory that must have settled before the instruction.
        const AWAITS_MEMORY = 1 << 21;
        /// A scalar result that the instruction names, unlike the exec of `s_and_saveexec`.
        const NAMED_SCALAR_RESULT = 1 << 22;
        /// Every instruction has this role, and none of its registers.
        const ITSELF = 1 << 23;
        /// An export has read it only once its counter says so.
        const READ_LATE = 1 << 24;
    }
}

/// A run of registers, by the numbers of [`Reg`]. Numbers beyond those stand for other things that
/// are waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first register.
    pub start: u16,
    /// The register after the last.
    pub end: u16,
}

impl Span {
    const VECTOR_END: u16 = Reg::COUNT as u16;
    pub(super) const LDS: Self = Self::new(Self::VECTOR_END, 1);
    pub(super) const SCRATCH: Self = Self::new(Self::VECTOR_END + 1, 1);
    pub(super) const FIRST_HWREG: u16 = Self::VECTOR_END + 2;

    pub(super) const fn new(start: u16, count: u8) -> Self {
        Self {
            start,
            end: start + count as u16,
        }
    }

    /// Whether they have a register in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    #[inline]
    pub(super) fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub(super) fn shared_with(self, other: Self) -> Self {
        Self {
            start: self.start.max(other.start),
            end: self.end.min(other.end),
        }
    }

    pub(super) fn is_vector(self) -> bool {
        (Reg::VGPR0.0..Self::VECTOR_END).contains(&self.start)
    }

    /// All the registers of its kind.
    pub(super) fn whole_file(self) -> Self {
        match self.start {
            _ if self.is_vector() => Self {
                start: Reg::VGPR0.0,
                end: Self::VECTOR_END,
            },
            Self::VECTOR_END.. => self,
            _ => Self {
                start: 0,
                end: Reg::VGPR0.0,
            },
        }
    }

    /// A bit for each of its registers up to exec.
    #[inline]
    pub(super) fn scalar_bits(self) -> u128 {
        let below = |end: u16| 1u128.checked_shl(end.into()).unwrap_or(0).wrapping_sub(1);
        below(self.end) & !below(self.start)
    }

    /// A bit for each of its registers, modulo 64. Spans that overlap share a bit.
    #[inline]
    pub(super) fn footprint(self) -> u64 {
        let count = self.end - self.start;
        if count < 64 {
            ((1u64 << count) - 1).rotate_left(self.start.into())
        } else {
            u64::MAX
        }
    }

    /// As in assembly, if these are registers.
    pub(super) fn name(self) -> Option<String> {
        (self.start < self.end && self.end <= Self::VECTOR_END)
            .then(|| Operand::reg(Reg(self.start), (self.end - self.start) as u8).to_string())
    }
}

/// Registers that an instruction touches.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// Which they are.
    pub span: Span,
    /// What it does with them.
    pub roles: Roles,
}

/// All that the rules ask about one instruction, or one VOPD pair.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// The classes that it is in.
    pub kinds: Kinds,
    /// Those of all its uses.
    pub roles: Roles,
    /// That of all its uses.
    pub(super) footprint: u64,
    /// For a VOPD pair, that of the first half.
    pub op: Op,
    /// What it waits for.
    pub wait: Wait,
    /// The wait states that it gives.
    pub(super) states: u8,
    /// Of an MFMA.
    pub(super) passes: u8,
    /// How many VALU instructions may be unfinished when a direct load starts.
    pub(super) unfinished_valu: u8,
    /// The counter that it raises. A flat access raises that of the LDS as well.
    pub(super) counter: Option<Counter>,
    /// It may end before an earlier operation on that counter, or not be counted at all.
    pub(super) unordered: bool,
    pub(super) use_count: u8,
    pub(super) first_use: u32,
}
