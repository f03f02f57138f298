//! The chips, and what each can do.
//!
//! A chip is one record in `chips.rs`, and nothing else names it. Passes read the record's fields.
//! The op table, the codec and the hazard rules go by its family and its features.

mod chips;
mod counters;
mod features;
mod info;

pub use chips::Target;
pub use counters::{Counter, Counters};
pub use features::Features;
pub(crate) use info::Chips;
pub use info::{AcrossHalves, Coherence, Generation, ScratchSetup, TargetInfo, WaveIndex};

use shc_support::Diagnostic;
use std::fmt;
use std::str::FromStr;

impl Target {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// LLVM's name for the chip, such as `gfx1030`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// The names of all chips, in the order of [`Target::ALL`].
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        Self::ALL.iter().map(|target| target.name())
    }

    /// The chip's record. It is for the compiler's own crates, and changes in any release.
    #[doc(hidden)]
    #[inline]
    pub const fn info(self) -> &'static TargetInfo {
        &chips::RECORDS[self as usize]
    }

    /// The chip's family of encodings. It is as unstable as the record.
    #[doc(hidden)]
    #[inline]
    pub fn generation(self) -> Generation {
        self.info().generation
    }
}

impl Default for Target {
    /// gfx1010.
    fn default() -> Self {
        Self::Gfx1010
    }
}

impl FromStr for Target {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        Self::ALL
            .iter()
            .copied()
            .find(|target| target.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let known: Vec<_> = Self::names().collect();
                Diagnostic::new(format!(
                    "unknown target `{name}` (the targets are {})",
                    known.join(", ")
                ))
                .suggesting(&name.to_ascii_lowercase(), known)
            })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.info().name)
    }
}

/// A target with one of its wave sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    /// The chip.
    pub target: Target,
    /// The lanes of a wave: 32 or 64.
    pub wave_size: u32,
}

impl Config {
    /// The ten standard configurations, which `--all-targets` and the tests run: six unlike chips,
    /// each in all of its wave sizes. The set is fixed; [`Target::ALL`] is the list that grows.
    pub const ALL: [Self; 10] = {
        const fn config(target: Target, wave_size: u32) -> Config {
            Config { target, wave_size }
        }
        [
            config(Target::Gfx900, 64),
            config(Target::Gfx942, 64),
            config(Target::Gfx1010, 32),
            config(Target::Gfx1010, 64),
            config(Target::Gfx1030, 32),
            config(Target::Gfx1030, 64),
            config(Target::Gfx1100, 32),
            config(Target::Gfx1100, 64),
            config(Target::Gfx1200, 32),
            config(Target::Gfx1200, 64),
        ]
    };

    /// Refuses a wave size that the chip lacks.
    pub fn new(target: Target, wave_size: u32) -> Result<Self, Diagnostic> {
        match wave_size {
            32 if !target.info().wave32 => Err(Diagnostic::new(format!(
                "{target} has no wave32; its waves have 64 lanes"
            ))),
            32 | 64 => Ok(Self { target, wave_size }),
            _ => Err(Diagnostic::new(format!(
                "a wave has 32 or 64 lanes, not {wave_size}"
            ))),
        }
    }

    /// The record of the chip. It is for the compiler's own crates, and changes in any release.
    #[doc(hidden)]
    #[inline]
    pub fn info(self) -> &'static TargetInfo {
        self.target.info()
    }

    /// The SGPRs that a lane mask takes.
    #[inline]
    #[doc(hidden)]
    pub fn mask_dwords(self) -> u8 {
        (self.wave_size / 32) as u8
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            target: Target::default(),
            wave_size: 64,
        }
    }
}

/// Such as `gfx1010-64`.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.target, self.wave_size)
    }
}
