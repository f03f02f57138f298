//! Operands, their types, and the constants that cost no extra word.

use crate::Reg;

/// What an instruction reads or writes in one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Unused, or `off`.
    #[default]
    None,
    /// A register, or a tuple of adjacent ones.
    Reg {
        /// The first.
        reg: Reg,
        /// How many there are.
        dwords: u8,
    },
    /// The bits as the instruction sees them at the operand's width, before any modifier.
    Const(u64),
    /// VGPRs that need not be adjacent, as the address of an image instruction may be.
    List(VgprList),
}

// A list fits where a constant does, so that no instruction pays for the long ones.
const _: () = assert!(size_of::<Operand>() == 16);

/// The VGPRs of an operand that names each of its dwords by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VgprList {
    len: u8,
    /// Those past `len` are 0, so that equal lists compare equal.
    numbers: [u8; Self::CAPACITY],
}

impl VgprList {
    /// The longest image address: one VGPR, and four in each of gfx10's three further words.
    pub const CAPACITY: usize = 13;

    /// `None` unless these are VGPRs, at least one and at most [`Self::CAPACITY`].
    pub fn new(regs: &[Reg]) -> Option<Self> {
        if !(1..=Self::CAPACITY).contains(&regs.len()) || !regs.iter().all(|reg| reg.is_vgpr()) {
            return None;
        }
        Some(Self {
            len: regs.len() as u8,
            numbers: std::array::from_fn(|at| regs.get(at).map_or(0, |reg| reg.number() as u8)),
        })
    }

    /// The registers, in the order of the operand's dwords.
    pub fn regs(self) -> impl Iterator<Item = Reg> {
        let numbers = self.numbers.into_iter().take(self.len.into());
        numbers.map(|number| Reg::vgpr(number.into()))
    }
}

impl Operand {
    /// The tuple of `dwords` registers that starts at `reg`.
    pub const fn reg(reg: Reg, dwords: u8) -> Self {
        Self::Reg { reg, dwords }
    }

    /// The one SGPR with this number.
    pub const fn sgpr(n: u32) -> Self {
        Self::reg(Reg::sgpr(n), 1)
    }

    /// The one VGPR with this number.
    pub const fn vgpr(n: u32) -> Self {
        Self::reg(Reg::vgpr(n), 1)
    }

    /// The VGPRs as one operand: a tuple if they are adjacent, and otherwise a list. `None` if
    /// they make no [`VgprList`].
    pub fn gathered(regs: &[Reg]) -> Option<Self> {
        let list = VgprList::new(regs)?;
        let is_adjacent = regs.windows(2).all(|pair| pair[0].offset(1) == pair[1]);
        Some(if is_adjacent {
            Self::reg(regs[0], list.len)
        } else {
            Self::List(list)
        })
    }

    /// The register of each dword, of a tuple or a list.
    pub fn regs(self) -> impl Iterator<Item = Reg> {
        (0..self.dwords()).map(move |dword| match self {
            Self::List(list) => Reg::vgpr(list.numbers[usize::from(dword)].into()),
            _ => self.as_reg().unwrap_or_default().offset(dword.into()),
        })
    }

    /// The first of its adjacent registers. A list has none.
    pub const fn as_reg(self) -> Option<Reg> {
        if let Self::Reg { reg, .. } = self {
            Some(reg)
        } else {
            None
        }
    }

    /// The bits, if it is a constant.
    pub const fn as_const(self) -> Option<u64> {
        if let Self::Const(bits) = self {
            Some(bits)
        } else {
            None
        }
    }

    /// Whether it is unused or `off`.
    pub const fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    /// In VGPRs or AGPRs.
    pub const fn is_vector(self) -> bool {
        match self {
            Self::Reg { reg, .. } => reg.is_vector(),
            Self::List(_) => true,
            Self::None | Self::Const(_) => false,
        }
    }

    /// The registers that it takes.
    pub const fn dwords(self) -> u8 {
        match self {
            Self::Reg { dwords, .. } => dwords,
            Self::List(list) => list.len,
            Self::None | Self::Const(_) => 0,
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::reg(reg, 1)
    }
}

/// How an instruction reads an operand's bits, which decides what a constant means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A 16-bit integer.
    B16,
    /// A half-precision float.
    F16,
    /// Also each dword of a tuple that is only moved.
    B32,
    /// A single-precision float.
    F32,
    /// A literal is zero-extended.
    B64,
    /// A literal is sign-extended.
    I64,
    /// A literal is the high half.
    F64,
    /// Two 16-bit integers.
    PackedB16,
    /// Two half-precision floats.
    PackedF16,
    /// Two floats that are each the high half of an f32.
    PackedBf16,
    /// Two floats in a pair of registers. A constant is the low one.
    PackedF32,
    /// A bit for each lane: one SGPR in wave32 and two in wave64.
    Mask,
}

/// The source numbers of the inline constants.
const ZERO: u16 = 128;
const MINUS_ONE: u16 = 193;
const FIRST_FLOAT: u16 = 240;

// 0.5, 1, 2 and 4 with both signs, then 1/2π.
const HALVES: [u64; 9] = [
    0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118,
];
const BRAIN_FLOATS: [u64; 9] = [
    0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22,
];
const SINGLES: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const DOUBLES: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

impl Type {
    /// The width of a constant. A mask counts as wave64's; see `in_wave`.
    pub const fn bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 => 16,
            Self::B64 | Self::I64 | Self::F64 | Self::Mask => 64,
            _ => 32,
        }
    }

    /// The same type, with a mask as the integer that it is in waves of this size.
    pub const fn in_wave(self, wave_size: u32) -> Self {
        match self {
            Self::Mask if wave_size == 32 => Self::B32,
            Self::Mask => Self::B64,
            _ => self,
        }
    }

    /// Whether it is a float, or a pair of them.
    pub const fn is_float(self) -> bool {
        matches!(
            self,
            Self::F16
                | Self::F32
                | Self::F64
                | Self::PackedF16
                | Self::PackedBf16
                | Self::PackedF32
        )
    }

    /// Whether these bits are a constant that the operand's own field can hold.
    #[inline]
    pub fn is_inline(self, bits: u64) -> bool {
        self.inline_code(bits).is_some()
    }

    /// Whether these bits can be had from the 32-bit word after the instruction.
    #[inline]
    pub fn fits_literal(self, bits: u64) -> bool {
        self.literal_value(self.literal_word(bits)) == bits
    }

    /// 16-bit integer instructions get the 32-bit floats.
    fn inline_floats(self) -> &'static [u64; 9] {
        match self {
            Self::F16 | Self::PackedF16 => &HALVES,
            Self::PackedBf16 => &BRAIN_FLOATS,
            _ if self.bits() == 64 => &DOUBLES,
            _ => &SINGLES,
        }
    }

    #[inline]
    pub(crate) fn inline_code(self, bits: u64) -> Option<u16> {
        let integer = match self.bits() {
            16 if bits <= 0xffff => i64::from(bits as i16),
            16 | 32 if bits <= 0xffff_ffff => i64::from(bits as i32),
            _ => bits as i64,
        };
        match integer {
            0..=64 => Some(ZERO + integer as u16),
            -16..=-1 => Some(MINUS_ONE + !integer as u16),
            _ => self
                .inline_floats()
                .iter()
                .position(|&float| float == bits)
                .map(|at| FIRST_FLOAT + at as u16),
        }
    }

    pub(crate) fn inline_value(self, code: u16) -> Option<u64> {
        match code {
            ZERO..MINUS_ONE => Some(u64::from(code - ZERO)),
            MINUS_ONE..=208 => {
                Some(!u64::from(code - MINUS_ONE) & (u64::MAX >> (64 - self.bits())))
            }
            _ => self
                .inline_floats()
                .get(usize::from(code.checked_sub(FIRST_FLOAT)?))
                .copied(),
        }
    }

    pub(crate) fn literal_word(self, bits: u64) -> u32 {
        (if self == Self::F64 { bits >> 32 } else { bits }) as u32
    }

    pub(crate) fn literal_value(self, word: u32) -> u64 {
        match self {
            Self::F64 => u64::from(word) << 32,
            Self::I64 => i64::from(word as i32) as u64,
            _ => u64::from(word),
        }
    }
}
