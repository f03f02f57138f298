//! Register numbers, which are the same on every target.

/// A 32-bit register. Scalar ones have their gfx10 source numbers; the codec translates for the
/// other generations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    /// The lane mask that short compares and carries imply; in wave64, its low half.
    pub const VCC: Self = Self(106);
    /// Its high half.
    pub const VCC_HI: Self = Self(107);
    /// The first of the trap handler's 16 registers.
    pub const TTMP0: Self = Self(108);
    /// The index or parameter of some LDS, message and relative ops.
    pub const M0: Self = Self(124);
    /// Reads as zero at any width, and drops what is written.
    pub const NULL: Self = Self(125);
    /// The mask of active lanes; in wave64, its low half.
    pub const EXEC: Self = Self(126);
    /// Its high half.
    pub const EXEC_HI: Self = Self(127);
    /// Only on gfx9, as is `XNACK_MASK`.
    pub const FLAT_SCRATCH: Self = Self(220);
    /// The high half of the scratch base.
    pub const FLAT_SCRATCH_HI: Self = Self(221);
    /// The lanes whose access must be replayed after a page fault.
    pub const XNACK_MASK: Self = Self(222);
    /// Its high half.
    pub const XNACK_MASK_HI: Self = Self(223);
    /// The apertures of flat addresses. Each is one number at either width.
    pub const SHARED_BASE: Self = Self(235);
    /// The last flat address of the LDS.
    pub const SHARED_LIMIT: Self = Self(236);
    /// The first flat address of scratch.
    pub const PRIVATE_BASE: Self = Self(237);
    /// The last flat address of scratch.
    pub const PRIVATE_LIMIT: Self = Self(238);
    /// Reads as 1 if vcc is zero.
    pub const VCCZ: Self = Self(251);
    /// Reads as 1 if exec is zero.
    pub const EXECZ: Self = Self(252);
    /// The scalar condition code, of one bit.
    pub const SCC: Self = Self(253);
    /// v0.
    pub const VGPR0: Self = Self(256);
    /// a0.
    pub const AGPR0: Self = Self(512);
    /// Every register's number is below this.
    pub const COUNT: usize = 768;

    /// The SGPR with this number.
    pub const fn sgpr(n: u32) -> Self {
        Self(n as u16)
    }

    /// The trap handler's register with this number.
    pub const fn ttmp(n: u32) -> Self {
        Self::TTMP0.offset(n)
    }

    /// The VGPR with this number.
    pub const fn vgpr(n: u32) -> Self {
        Self::VGPR0.offset(n)
    }

    /// The AGPR with this number.
    pub const fn agpr(n: u32) -> Self {
        Self::AGPR0.offset(n)
    }

    /// The register `n` places further on.
    pub const fn offset(self, n: u32) -> Self {
        Self(self.0 + n as u16)
    }

    /// One of s0 to s105.
    pub const fn is_sgpr(self) -> bool {
        self.0 < Self::VCC.0
    }

    /// One of ttmp0 to ttmp15.
    pub const fn is_ttmp(self) -> bool {
        self.0 >= Self::TTMP0.0 && self.0 < Self::M0.0
    }

    /// An SGPR or a special register.
    pub const fn is_scalar(self) -> bool {
        self.0 < Self::VGPR0.0
    }

    /// One of v0 to v255.
    pub const fn is_vgpr(self) -> bool {
        self.is_vector() && !self.is_agpr()
    }

    /// An accumulation register.
    pub const fn is_agpr(self) -> bool {
        self.0 >= Self::AGPR0.0
    }

    /// A VGPR or an AGPR.
    pub const fn is_vector(self) -> bool {
        !self.is_scalar()
    }

    /// Whether it stands for a value of any width, rather than for storage that the next register
    /// continues.
    pub const fn is_widthless(self) -> bool {
        self.0 == Self::NULL.0 || (self.0 >= Self::SHARED_BASE.0 && self.is_scalar())
    }

    /// The number within its file: 5 for s5, v5 and a5.
    pub const fn number(self) -> u32 {
        self.0 as u32 % 256
    }

    /// Its place in a table of `COUNT` entries.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}
