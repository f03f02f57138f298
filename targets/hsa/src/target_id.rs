//! The chip that a code object is for, as text such as `gfx942:xnack-` and as the flags of the ELF
//! header.

use shc_isa::{Features, Target};
use shc_support::Diagnostic;
use std::fmt;

/// What code assumes of a feature that can be switched. The numbers are those of the ELF header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Absent,
    Any,
    Off,
    On,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetId {
    pub target: Target,
    pub xnack: Feature,
    pub sramecc: Feature,
}

impl TargetId {
    /// For code that assumes nothing.
    pub fn new(target: Target) -> Self {
        let any_if = |exists| {
            if exists {
                Feature::Any
            } else {
                Feature::Absent
            }
        };
        Self {
            target,
            xnack: any_if(target.info().has(Features::XNACK)),
            sramecc: any_if(target.info().has(Features::SRAM_ECC)),
        }
    }

    /// Takes over each `:xnack+` and the like in the text.
    pub fn with_features(mut self, text: &str) -> Self {
        for (name, feature) in [("xnack", &mut self.xnack), ("sramecc", &mut self.sramecc)] {
            for (sign, setting) in [('-', Feature::Off), ('+', Feature::On)] {
                if *feature != Feature::Absent && text.contains(&format!(":{name}{sign}")) {
                    *feature = setting;
                }
            }
        }
        self
    }

    pub fn flags(self) -> u32 {
        u32::from(self.target.info().elf_machine)
            | (self.xnack as u32) << 8
            | (self.sramecc as u32) << 10
    }

    pub fn from_flags(flags: u32) -> Result<Self, Diagnostic> {
        let is_named = |target: &&Target| target.info().elf_machine == flags as u8;
        let Some(&target) = Target::ALL.iter().find(is_named) else {
            let known = Target::names().collect::<Vec<_>>().join(", ");
            let cause = format!(
                "the code object is for another target (machine {:#x}) than {known}",
                flags & 0xff
            );
            return Err(Diagnostic::new(cause));
        };
        let feature = |bit: u32| {
            [Feature::Absent, Feature::Any, Feature::Off, Feature::On][(flags >> bit & 3) as usize]
        };
        Ok(Self {
            target,
            xnack: feature(8),
            sramecc: feature(10),
        })
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "amdgcn-amd-amdhsa--{}", self.target)?;
        [("sramecc", self.sramecc), ("xnack", self.xnack)]
            .into_iter()
            .try_for_each(|(name, feature)| match feature {
                Feature::Off => write!(f, ":{name}-"),
                Feature::On => write!(f, ":{name}+"),
                Feature::Absent | Feature::Any => Ok(()),
            })
    }
}
