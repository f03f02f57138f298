//! How far a program has come through the machine passes.

use std::fmt;

/// The last pass that ran on a program. Later phases compare as greater.
///
/// The phase says which rules the program obeys: see [`Phase::form`], and the phases of each
/// pseudo-op in [`PseudoInfo`](crate::PseudoInfo).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Instructions are selected, and structure ops mark divergent control flow.
    #[default]
    Select,
    /// Writes to exec have replaced the structure ops.
    Exec,
    /// Unused instructions are gone.
    DeadCode,
    /// The sums of matrix ops have their register file.
    Accumulators,
    /// Each block is in its final order.
    Reorder,
    /// The group of the last two passes has ended.
    Schedule,
    /// Register pressure is within the limits. A temp may now have several definitions.
    Spill,
    /// Every temp has its registers.
    Allocate,
    /// Hardware instructions have replaced the pseudo-ops, and registers the temps.
    Expand,
    /// Needless branches are gone, and the logical graph with them.
    Branches,
    /// The small rewrites that need registers are made.
    Peephole,
}

/// The four shapes that a program goes through. Most passes leave the form as they found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Temps, and structure ops.
    Structured,
    /// Temps, and writes to exec.
    Ssa,
    /// Temps that have registers.
    Allocated,
    /// Registers alone.
    Expanded,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: [Self; 11] = [
        Self::Select,
        Self::Exec,
        Self::DeadCode,
        Self::Accumulators,
        Self::Reorder,
        Self::Schedule,
        Self::Spill,
        Self::Allocate,
        Self::Expand,
        Self::Branches,
        Self::Peephole,
    ];

    /// The name of the pass, as `after_pass:` gives it in the text.
    pub fn name(self) -> &'static str {
        match self {
            Self::Select => "select",
            Self::Exec => "exec",
            Self::DeadCode => "dead-code",
            Self::Accumulators => "accumulators",
            Self::Reorder => "reorder",
            Self::Schedule => "schedule",
            Self::Spill => "spill",
            Self::Allocate => "allocate",
            Self::Expand => "expand",
            Self::Branches => "branches",
            Self::Peephole => "peephole",
        }
    }

    /// The phase that the pass of this name leaves, if it works on machine IR.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phase| phase.name() == name)
    }

    /// The shape that a program has in this phase.
    pub fn form(self) -> Form {
        match self {
            Self::Select => Form::Structured,
            Self::Exec
            | Self::DeadCode
            | Self::Accumulators
            | Self::Reorder
            | Self::Schedule
            | Self::Spill => Form::Ssa,
            Self::Allocate => Form::Allocated,
            Self::Expand | Self::Branches | Self::Peephole => Form::Expanded,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
