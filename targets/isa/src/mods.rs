//! Everything about an instruction that is neither its op nor an operand.

/// In the bit masks, bit n stands for source n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mods {
    /// A memory offset in bytes; the two element offsets of a two-address DS op, as `offset0 | offset1 << 8`; the
    /// 16-bit field of SOPK and SOPP, sign-extended for ops that read it as signed; a branch's distance in dwords
    /// from the next instruction; or an MFMA's `cbsz | abid << 3 | blgp << 7`.
    pub imm: i32,
    /// In packed ops, for the low half. Integer dot and WMMA ops take a source as signed when its bit is set.
    pub neg: u8,
    /// Also for `v_fma_mix`, whose encoding keeps it where other packed ops have `neg_hi`.
    pub abs: u8,
    /// Takes the high half of a 16-bit source, in every encoding; `OP_SEL_DEF` does so for the result. In packed ops
    /// it picks the half for the low result. `v_permlane16_b32` has `fi` in bit 0 and `bound_ctrl` in bit 1.
    pub op_sel: u8,
    /// In packed ops, the half for the high result; `Mods::of` sets it. In `v_fma_mix`, the sources that are f16.
    pub op_sel_hi: u8,
    pub neg_hi: u8,
    pub clamp: bool,
    pub omod: Omod,
    pub variant: Variant,
    /// A buffer instruction's address has an offset, after the index if there are both.
    pub offen: bool,
    pub idxen: bool,
    pub cache: Cache,
}

impl Mods {
    /// The bit of `op_sel` that puts a 16-bit result into the high half.
    pub const OP_SEL_DEF: u8 = 8;
}

/// The scale on a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

/// The extra word of a VALU instruction that takes its first source from another lane, or works on parts of dwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Variant {
    #[default]
    Plain,
    Dpp16(Dpp16),
    Dpp8(Dpp8),
    Sdwa(Sdwa),
}

impl Variant {
    pub const fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp16(_) | Self::Dpp8(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp16 {
    pub control: DppControl,
    /// The rows of 16 lanes that are written.
    pub row_mask: u8,
    /// The groups of 4 lanes in each row that are written.
    pub bank_mask: u8,
    /// A lane without a source reads 0, instead of staying unwritten.
    pub bound_ctrl: bool,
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
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    /// gfx942 calls it `row_newbcast`.
    RowShare(u8),
    RowXmask(u8),
}

impl DppControl {
    pub const fn quad_perm(lanes: [u8; 4]) -> Self {
        Self::QuadPerm(lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    selectors: [u8; 3],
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
    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub src_sel: [Select; 2],
    /// A bit for each source that is sign-extended.
    pub sext: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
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
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

impl Unused {
    pub const ALL: [Self; 3] = [Self::Pad, Self::SignExtend, Self::Preserve];
}

bitflags::bitflags! {
    /// Cache control. The bit that asks an atomic for its old value is not kept here: it follows from the result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Cache: u8 {
        const GLC = 1;
        const SLC = 2;
        const DLC = 4;
        /// gfx942 has `SC0`, `NT` and `SC1`.
        const SC0 = 1;
        const NT = 2;
        const SC1 = 32;
        /// gfx1200 has a temporal hint, a number in these three bits, and a scope, which is the CU by default.
        const HINT = 7;
        const SCOPE_SE = 8;
        const SCOPE_DEV = 16;
        const SCOPE_SYS = 24;
    }
}
