//! What remains of a convention once the inputs are lowered: the facts that later passes need, and
//! the words that a driver patches.

use crate::{ConstantData, Convention, ScratchBase};
use shc_isa::WorkgroupMode;
use std::fmt;
use std::str::FromStr;

bitflags::bitflags! {
    /// The `linkage:` line of a dump, such as `linkage: wgp_mode optional_scratch`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Linkage: u8 {
        /// A workgroup may span both compute units of a WGP.
        const WGP_MODE = 1;
        /// The arguments for scratch memory are to go if the shader turns out to use none.
        const OPTIONAL_SCRATCH = 1 << 1;
        /// The scratch base is patched into the code.
        const RELOCATED_SCRATCH = 1 << 2;
        /// The address of the constant data is patched into the code.
        const RELOCATED_DATA = 1 << 3;
        /// A driver's own layout or addresses are built into the code.
        const OWN_LAYOUT = 1 << 4;
    }
}

impl Linkage {
    /// Where the waves of a workgroup may run.
    pub fn mode(self) -> WorkgroupMode {
        if self.contains(Self::WGP_MODE) {
            WorkgroupMode::Wgp
        } else {
            WorkgroupMode::Cu
        }
    }
}

impl Convention {
    /// The facts that hold for any shader, lowered already or not.
    #[doc(hidden)]
    pub fn linkage(&self) -> Linkage {
        let mut linkage = Linkage::empty();
        linkage.set(Linkage::WGP_MODE, self.mode == WorkgroupMode::Wgp);
        linkage.set(
            Linkage::RELOCATED_SCRATCH,
            self.scratch == ScratchBase::Relocated,
        );
        linkage.set(
            Linkage::RELOCATED_DATA,
            self.constant_data == ConstantData::Relocated,
        );
        linkage
    }
}

impl fmt::Display for Linkage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self
            .iter_names()
            .map(|(name, _)| name.to_lowercase())
            .collect();
        f.write_str(&names.join(" "))
    }
}

impl FromStr for Linkage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let flag = |word: &str| {
            Self::from_name(&word.to_uppercase())
                .ok_or_else(|| format!("`{word}` is not among `{}`", Self::all()))
        };
        text.split_whitespace().map(flag).collect()
    }
}

/// Half of an address that only the driver knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// The low half of the address of all waves' scratch memory.
    ScratchLow,
    /// Its high half.
    ScratchHigh,
    /// The low half of the address of the constant data.
    ConstantDataLow,
    /// Its high half.
    ConstantDataHigh,
}

const SYMBOLS: [(Symbol, &str); 4] = [
    (Symbol::ScratchLow, "scratch_lo"),
    (Symbol::ScratchHigh, "scratch_hi"),
    (Symbol::ConstantDataLow, "constant_data_lo"),
    (Symbol::ConstantDataHigh, "constant_data_hi"),
];

impl Symbol {
    /// As dumps and JSON spell it.
    pub fn name(self) -> &'static str {
        SYMBOLS[self as usize].1
    }

    /// The symbol of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let found = SYMBOLS.iter().find(|row| row.1.eq_ignore_ascii_case(name));
        found.map(|row| row.0)
    }
}

/// A word of the code that the driver must overwrite before it uploads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relocation {
    /// Its index among the words.
    pub word: u32,
    /// What to write there.
    pub symbol: Symbol,
}
