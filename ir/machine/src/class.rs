//! The types of machine values.

use crate::Graph;
use shc_isa::{Config, Reg};
use std::fmt;
use std::ops::{Index, IndexMut};

/// The kind of register that a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    /// One value for the wave. A uniform boolean is an `s1` that holds 0 or 1.
    Scalar,
    /// A boolean for each lane, in scalar registers. The bits of inactive lanes are unspecified.
    Mask,
    /// The scalar condition bit: only a short link from a producer to its readers in the same
    /// block.
    Scc,
    /// A value for each lane, in VGPRs.
    Vector,
    /// A value for each lane, in the AGPRs that matrix ops can also use.
    Accumulator,
}

impl File {
    /// Where the allocator finds room for such a value. There is only one scc, so it has no bank.
    #[inline]
    pub fn bank(self) -> Option<Bank> {
        match self {
            Self::Scalar | Self::Mask => Some(Bank::Sgpr),
            Self::Vector => Some(Bank::Vgpr),
            Self::Accumulator => Some(Bank::Agpr),
            Self::Scc => None,
        }
    }
}

/// The type of a temp: its register file and its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    /// Where it is kept.
    pub file: File,
    /// The size in 16-bit halves, up to 64. A lone half still takes a whole register, with garbage
    /// above it.
    pub halves: u8,
}

impl Class {
    /// One SGPR.
    pub const S1: Self = Self::scalar(1);
    /// A pair of SGPRs.
    pub const S2: Self = Self::scalar(2);
    /// One VGPR.
    pub const V1: Self = Self::vector(1);
    /// A pair of VGPRs.
    pub const V2: Self = Self::vector(2);
    /// The low half of a VGPR.
    pub const V_HALF: Self = Self {
        file: File::Vector,
        halves: 1,
    };
    /// The scalar condition bit.
    pub const SCC: Self = Self::new(File::Scc, 1);

    /// A tuple of whole registers.
    pub const fn new(file: File, dwords: u8) -> Self {
        Self {
            file,
            halves: 2 * dwords,
        }
    }

    /// A tuple of SGPRs.
    pub const fn scalar(dwords: u8) -> Self {
        Self::new(File::Scalar, dwords)
    }

    /// A tuple of VGPRs.
    pub const fn vector(dwords: u8) -> Self {
        Self::new(File::Vector, dwords)
    }

    /// A lane mask, which has a bit for each lane of the wave.
    pub fn mask(config: Config) -> Self {
        Self::new(File::Mask, config.mask_dwords())
    }

    /// The registers that it takes.
    #[inline]
    pub const fn dwords(self) -> u8 {
        self.halves.div_ceil(2)
    }

    /// What the number of the first register must be a multiple of.
    #[inline]
    pub fn alignment(self, config: Config) -> u8 {
        match (self.file.bank(), self.dwords()) {
            (_, 1) => 1,
            (Some(Bank::Sgpr), 2) => 2,
            (Some(Bank::Sgpr), _) => 4,
            _ => config.info().vgpr_alignment as u8,
        }
    }

    /// The registers that it counts for in register pressure: its size, with the padding that
    /// alignment can waste.
    #[inline]
    pub fn footprint(self, config: Config) -> u32 {
        match self.dwords() {
            1 => 1,
            dwords => u32::from((dwords - 1) | (self.alignment(config) - 1)) + 1,
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = self.file.bank().unwrap_or(Bank::Sgpr).letter();
        match self.halves {
            halves if halves % 2 == 1 => write!(f, "{letter}{}b", 2 * halves),
            halves => write!(f, "{letter}{}", halves / 2),
        }
    }
}

/// A register file that is allocated on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// The scalar registers.
    Sgpr,
    /// The vector registers.
    Vgpr,
    /// The accumulation registers of chips that have MFMA.
    Agpr,
}

impl Bank {
    /// Every bank.
    pub const ALL: [Self; 3] = [Self::Sgpr, Self::Vgpr, Self::Agpr];

    /// The graph on which its values live and dominate.
    #[inline]
    pub fn graph(self) -> Graph {
        if self == Self::Sgpr {
            Graph::Linear
        } else {
            Graph::Logical
        }
    }

    /// The register of this number in the bank.
    #[inline]
    pub fn reg(self, number: u16) -> Reg {
        Reg(256 * self as u16 + number)
    }

    /// What its registers and classes start with in text.
    pub fn letter(self) -> char {
        ['s', 'v', 'a'][self as usize]
    }

    /// What messages call one of its registers.
    pub fn name(self) -> &'static str {
        ["SGPR", "VGPR", "AGPR"][self as usize]
    }
}

/// One value for each bank, which a [`Bank`] indexes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerBank<T>(pub [T; 3]);

impl<T> Index<Bank> for PerBank<T> {
    type Output = T;

    #[inline]
    fn index(&self, bank: Bank) -> &T {
        &self.0[bank as usize]
    }
}

impl<T> IndexMut<Bank> for PerBank<T> {
    #[inline]
    fn index_mut(&mut self, bank: Bank) -> &mut T {
        &mut self.0[bank as usize]
    }
}
