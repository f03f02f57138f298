//! The shape of a hazard rule: a first instruction, a window that it opens, and an instruction that
//! must not come while that window is open.

use super::facts::{Facts, Kinds, Roles};
use crate::{Chips, Config};

/// How sure a finding is. ACO and LLVM are the two witnesses of what the hardware needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Both compilers avoid it.
    Error,
    /// Only one does.
    Warning,
    /// Only one does, and the other ships it in ordinary shaders.
    Pedantic,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    /// Shared by the readings of one hazard.
    pub name: &'static str,
    pub why: &'static str,
    pub chips: Chips,
    pub wave64_only: bool,
    pub xnack_only: bool,
    pub level: Level,
    /// Who holds this reading, unless both do.
    pub dispute: &'static str,
    pub blind_spot: Option<BlindSpot>,
    /// Code that obeys another row obeys this one too, so the compiler leaves it out.
    pub implied: bool,

    /// What must have happened to the first instruction's register at some earlier time.
    pub past: Past,
    pub first: Pattern,
    /// An instruction of these kinds has to come between the two.
    pub across: Kinds,
    /// After `across` a second vector register has to be written, which opens a window of this many
    /// instead, and the last instruction has to read both.
    pub second_write: Option<u8>,
    pub then: Pattern,
    pub link: Link,

    /// The window closes once so many instructions of these kinds have passed. `s_nop N` counts N +
    /// 1 times.
    pub counts: [(Kinds, u8); 2],
    /// The first count is relative to the passes of an MFMA: this many more, or fewer.
    pub beyond_passes: Option<i8>,
    pub closed_by: Kinds,
    /// A later instruction of these kinds that touches the registers takes the first one's place.
    pub replaced_by: Kinds,
    pub fix: Fix,
    /// For `Fix::Depctr`.
    pub field: Kinds,
}

/// An instruction of one of `kinds` and none of `unless`, and its registers in one of `roles`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pattern {
    pub kinds: Kinds,
    pub unless: Kinds,
    pub roles: Roles,
}

impl Pattern {
    pub const fn unless(self, unless: Kinds) -> Self {
        Self { unless, ..self }
    }

    #[inline]
    pub fn matches(&self, facts: &Facts) -> bool {
        facts.kinds.intersects(self.kinds)
            & !facts.kinds.intersects(self.unless)
            & facts.roles.intersects(self.roles)
    }
}

/// A shape of control flow in which one compiler misses a hazard that it knows. There it is only a
/// warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlindSpot {
    /// The window opened before a loop and went round it.
    Lap,
    /// The register is vcc, and a SALU instruction read it where another path brought a VALU write
    /// of it.
    MixedVcc,
}

impl BlindSpot {
    pub fn dispute(self) -> &'static str {
        match self {
            Self::Lap => "ACO does not look past the top of a loop twice; LLVM does",
            Self::MixedVcc => {
                "LLVM 22 forgets the write where another path has a VALU write of vcc; ACO does not"
            }
        }
    }
}

/// How the registers of the two instructions have to be related.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Unrelated,
    Overlap,
    /// They overlap without being the same tuple.
    PartOverlap,
    /// They overlap, and the ops differ.
    OtherOp,
    /// With `second_write`: the two registers are read, and no operand has both.
    SeparateOperands,
    /// They overlap, and the last instruction lets more VALU instructions be unfinished than have
    /// followed the first.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Past {
    Anything,
    /// A VALU instruction read it as a lane mask. ACO forgets that at the next VALU read of any
    /// SGPR, and LLVM when the register is overwritten; neither has yet ...
    MaskReadForBoth,
    /// ... or at most one has.
    MaskReadForEither,
    /// A VALU instruction read either half of its aligned pair.
    PairRead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fix {
    /// `s_waitcnt_depctr` with a field at zero.
    Depctr,
    /// `s_waitcnt_vscnt null, 0`
    StoreWait,
    /// `s_mov_b32 null, 0`
    ScalarMove,
    /// A `v_mov_b32` of the last instruction's first source onto itself.
    VectorMove,
    VectorNop,
    /// `s_nop`, for the wait states that are missing.
    Nops,
}

/// The methods spell a row of the table.
impl Rule {
    pub const fn new(
        name: &'static str,
        chips: Chips,
        first: Pattern,
        then: Pattern,
        why: &'static str,
    ) -> Self {
        let unrelated = first.roles.union(then.roles).contains(Roles::ITSELF);
        Self {
            name,
            why,
            chips,
            wave64_only: false,
            xnack_only: false,
            level: Level::Error,
            dispute: "",
            blind_spot: None,
            implied: false,
            past: Past::Anything,
            first,
            across: Kinds::empty(),
            second_write: None,
            then,
            link: if unrelated {
                Link::Unrelated
            } else {
                Link::Overlap
            },
            counts: [(Kinds::empty(), 1); 2],
            beyond_passes: None,
            closed_by: Kinds::empty(),
            replaced_by: Kinds::empty(),
            fix: Fix::Nops,
            field: Kinds::empty(),
        }
    }

    pub const fn on(self, chips: Chips) -> Self {
        Self { chips, ..self }
    }

    pub const fn first(self, first: Pattern) -> Self {
        Self { first, ..self }
    }

    pub const fn then(self, then: Pattern) -> Self {
        Self { then, ..self }
    }

    pub const fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    pub const fn within(self, count: u8, kinds: Kinds) -> Self {
        Self {
            counts: [(kinds, count), self.counts[0]],
            ..self
        }
    }

    pub const fn wait_states(self, count: u8) -> Self {
        self.within(count, Kinds::ANY)
    }

    pub const fn passes_plus(self, states: i8) -> Self {
        Self {
            beyond_passes: Some(states),
            ..self.wait_states(0)
        }
    }

    /// More kinds that close the window.
    pub const fn until(self, kinds: Kinds) -> Self {
        Self {
            closed_by: self.closed_by.union(kinds),
            ..self
        }
    }

    pub const fn fix(self, fix: Fix) -> Self {
        Self { fix, ..self }
    }

    pub const fn depctr(self, field: Kinds) -> Self {
        Self {
            field,
            ..self.fix(Fix::Depctr).until(field)
        }
    }

    pub const fn missed_at(self, blind_spot: BlindSpot) -> Self {
        Self {
            blind_spot: Some(blind_spot),
            ..self
        }
    }

    pub const fn implied(self) -> Self {
        Self {
            implied: true,
            ..self
        }
    }

    pub const fn disputed(self, level: Level, dispute: &'static str) -> Self {
        Self {
            level,
            dispute,
            ..self
        }
    }

    /// The kinds of instruction that change an open window.
    pub fn movers(&self) -> Kinds {
        self.closed_by | self.replaced_by | self.across | self.counts[0].0 | self.counts[1].0
    }

    pub fn applies_to(&self, config: Config) -> bool {
        (self.chips)(config.info()) && (config.wave_size == 64 || !self.wave64_only)
    }
}
