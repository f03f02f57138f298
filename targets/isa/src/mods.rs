//! Everything about an instruction that is neither its op nor an operand.

use crate::TexelMods;

/// In the bit masks, bit n stands for source n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mods {
    /// A memory offset in bytes; the two element offsets of a two-address DS op, as `offset0 |
    /// offset1 << 8`; the 16-bit field of SOPK and SOPP, sign-extended for ops that read it as
    /// signed; a branch's distance in dwords from the next instruction; an MFMA's `cbsz | abid <<
    /// 3 | blgp << 7`; or an [`Export`](crate::Export) or [`Interpolation`](crate::Interpolation).
    pub imm: i32,
    /// In packed ops, for the low half. Integer dot and WMMA ops take a source as signed when its
    /// bit is set.
    pub neg: u8,
    /// Also for `v_fma_mix`, whose encoding keeps it where other packed ops have `neg_hi`.
    pub abs: u8,
    /// Takes the high half of a 16-bit source, in every encoding; `OP_SEL_DEF` does so for the
    /// result. In packed ops it picks the half for the low result. `v_permlane16_b32` has `fi` in
    /// bit 0 and `bound_ctrl` in bit 1.
    pub op_sel: u8,
    /// In packed ops, the half for the high result; `Mods::of` sets it. In `v_fma_mix`, the sources
    /// that are f16.
    pub op_sel_hi: u8,
    /// In packed ops, negates a source for the high half.
    pub neg_hi: u8,
    /// Clamps a float result to 0..=1, and makes an integer one saturate.
    pub clamp: bool,
    /// Scales a float result, before any clamp.
    pub omod: Omod,
    /// DPP or SDWA, if it has either.
    pub variant: Variant,
    /// A buffer instruction's address has an offset, after the index if there are both.
    pub offen: bool,
    /// A buffer instruction's address has an index.
    pub idxen: bool,
    /// How a memory access uses the caches.
    pub cache: Cache,
    /// Those of image and typed buffer instructions.
    pub texel: TexelMods,
}

impl Mods {
    /// The bit of `op_sel` that puts a 16-bit result into the high half.
    pub const OP_SEL_DEF: u8 = 8;
}

/// The scale on a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    /// The result as it is.
    #[default]
    None,
    /// Twice the result.
    Mul2,
    /// Four times the result.
    Mul4,
    /// Half the result.
    Div2,
}

/// The extra word of a VALU instruction that takes its first source from another lane, or works on
/// parts of dwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Variant {
    /// There is no extra word.
    #[default]
    Plain,
    /// A fixed pattern, mostly within rows of 16 lanes.
    Dpp16(Dpp16),
    /// Any permutation within each eight lanes.
    Dpp8(Dpp8),
    /// Bytes or words of the operands.
    Sdwa(Sdwa),
}

impl Variant {
    /// Whether it is either kind of DPP.
    pub const fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp16(_) | Self::Dpp8(_))
    }
}

/// Data-parallel primitives: a source comes from another lane, by one of a few patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp16 {
    /// The pattern.
    pub control: DppControl,
    /// The rows of 16 lanes that are written.
    pub row_mask: u8,
    /// The groups of 4 lanes in each row that are written.
    pub bank_mask: u8,
    /// A lane without a source reads 0, instead of staying unwritten.
    pub bound_ctrl: bool,
    /// An inactive lane can be a source.
    pub fetch_inactive: bool,
}

impl Dpp16 {
    /// Writes every lane that has a source.
    pub const fn new(control: DppControl) -> Self {
        Self {
            control,
            row_mask: 0xf,
            bank_mask: 0xf,
            bound_ctrl: false,
            fetch_inactive: false,
        }
    }
}

/// Where a lane finds its source. Left is towards lane 0: with `RowShl(1)`, lane 0 reads lane 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Two bits for each lane of a quad, lane 0 lowest.
    QuadPerm(u8),
    /// From so many lanes further on in the row of 16.
    RowShl(u8),
    /// From so many lanes further back in the row.
    RowShr(u8),
    /// As `RowShr`, wrapping round the row.
    RowRor(u8),
    /// From the next lane of the wave.
    WaveShl,
    /// As `WaveShl`, wrapping round the wave.
    WaveRol,
    /// From the previous lane of the wave.
    WaveShr,
    /// As `WaveShr`, wrapping round the wave.
    WaveRor,
    /// Lane n of a row reads lane 15 - n.
    RowMirror,
    /// Lane n of every eight reads lane 7 - n.
    RowHalfMirror,
    /// Each row reads the last lane of the row before it.
    RowBcast15,
    /// The upper 32 lanes read lane 31.
    RowBcast31,
    /// gfx942 calls it `row_newbcast`.
    RowShare(u8),
    /// Lane n of a row reads lane n xor this.
    RowXmask(u8),
}

impl DppControl {
    /// Lane n of every quad reads lane `lanes[n]` of it.
    pub const fn quad_perm(lanes: [u8; 4]) -> Self {
        Self::QuadPerm(lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6)
    }
}

/// The DPP in which each of eight lanes names its own source among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    selectors: [u8; 3],
    /// An inactive lane can be a source.
    pub fetch_inactive: bool,
}

impl Dpp8 {
    /// Lane n of every eight reads lane `lanes[n]` of them.
    pub fn new(lanes: [u8; 8], fetch_inactive: bool) -> Self {
        Self::from_bits(
            lanes
                .iter()
                .rev()
                .fold(0, |bits, &lane| bits << 3 | u32::from(lane & 7)),
            fetch_inactive,
        )
    }

    /// The lane that each of the eight reads.
    pub fn lanes(self) -> [u8; 8] {
        std::array::from_fn(|lane| (self.bits() >> (3 * lane) & 7) as u8)
    }

    pub(crate) fn from_bits(bits: u32, fetch_inactive: bool) -> Self {
        let [selectors @ .., _] = bits.to_le_bytes();
        Self {
            selectors,
            fetch_inactive,
        }
    }

    pub(crate) fn bits(self) -> u32 {
        let [low, middle, high] = self.selectors;
        u32::from_le_bytes([low, middle, high, 0])
    }
}

/// The default works on whole dwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    /// The part of its register that the result goes to.
    pub dst_sel: Select,
    /// What becomes of the rest of that register.
    pub dst_unused: Unused,
    /// The part of each source that is read.
    pub src_sel: [Select; 2],
    /// A bit for each source that is sign-extended.
    pub sext: u8,
}

/// The part of a dword that SDWA works on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    /// Bits 7:0.
    Byte0,
    /// Bits 15:8.
    Byte1,
    /// Bits 23:16.
    Byte2,
    /// Bits 31:24.
    Byte3,
    /// Bits 15:0.
    Word0,
    /// Bits 31:16.
    Word1,
    /// All 32 bits.
    #[default]
    Dword,
}

impl Select {
    /// In the order of their codes.
    pub const ALL: [Self; 7] = [
        Self::Byte0,
        Self::Byte1,
        Self::Byte2,
        Self::Byte3,
        Self::Word0,
        Self::Word1,
        Self::Dword,
    ];

    /// The first bit and the number of bits.
    pub const fn field(self) -> (u32, u32) {
        match self {
            Self::Dword => (0, 32),
            Self::Word0 => (0, 16),
            Self::Word1 => (16, 16),
            _ => (8 * self as u32, 8),
        }
    }
}

/// What becomes of the bits of the result's register that SDWA does not select.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    /// They are cleared.
    #[default]
    Pad,
    /// Those above the result take its sign, and those below are cleared.
    SignExtend,
    /// They keep their value.
    Preserve,
}

impl Unused {
    /// In the order of their codes.
    pub const ALL: [Self; 3] = [Self::Pad, Self::SignExtend, Self::Preserve];
}

bitflags::bitflags! {
    /// Cache control. The bit that asks an atomic for its old value is not kept here: it follows
    /// from the result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Cache: u8 {
        /// Globally coherent: the access passes the first cache by.
        const GLC = 1;
        /// System-level coherent: the data is not expected to be used again.
        const SLC = 2;
        /// Device-level coherent: a load passes the cache of the shader array by as well.
        const DLC = 4;
        /// gfx942 has `SC0`, `NT` and `SC1`.
        const SC0 = 1;
        /// Non-temporal: the data is not expected to be used again.
        const NT = 2;
        /// Coherent across the device; with `SC0`, across the system.
        const SC1 = 32;
        /// gfx1200 has a temporal hint, a number in these three bits, and a scope, which is the CU
        /// by default.
        const HINT = 7;
        /// Coherent across the shader engine.
        const SCOPE_SE = 8;
        /// Coherent across the device.
        const SCOPE_DEV = 16;
        /// Coherent with the host too.
        const SCOPE_SYS = 24;
    }
}
