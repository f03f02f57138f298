//! One machine instruction.

use crate::Pseudo;
use shc_isa::{self as isa, Mods};
use shc_support::{List, id};

id!(pub InstId, "i");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Hardware(isa::Op),
    Pseudo(Pseudo),
}

impl From<isa::Op> for Op {
    fn from(op: isa::Op) -> Self {
        Self::Hardware(op)
    }
}

impl From<Pseudo> for Op {
    fn from(op: Pseudo) -> Self {
        Self::Pseudo(op)
    }
}

impl PartialEq<Pseudo> for Op {
    #[inline]
    fn eq(&self, other: &Pseudo) -> bool {
        *self == Self::Pseudo(*other)
    }
}

impl PartialEq<isa::Op> for Op {
    #[inline]
    fn eq(&self, other: &isa::Op) -> bool {
        *self == Self::Hardware(*other)
    }
}

impl Op {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware(op) => op.name(),
            Self::Pseudo(op) => op.name(),
        }
    }

    #[inline]
    pub fn hardware(self) -> Option<isa::Op> {
        match self {
            Self::Hardware(op) => Some(op),
            Self::Pseudo(_) => None,
        }
    }

    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Self::Pseudo(Pseudo::Phi | Pseudo::LinearPhi))
    }

    #[inline]
    pub fn is_branch(self) -> bool {
        matches!(
            self,
            Self::Pseudo(Pseudo::Branch | Pseudo::BranchIfZero | Pseudo::BranchIfNonZero)
        )
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u8 {
        /// A definition is written while sources are still needed, so they share no register.
        const EARLY_CLOBBER = 1;
        /// The one definition takes the register of the last source, which dies here and which the hardware reads
        /// through its destination field.
        const TIED = 1 << 1;
        /// Of the structure ops: lanes can jump out past the end of the construct, so fewer may rejoin than entered.
        const LOSES_LANES = 1 << 2;
        /// Of an if: its then arm always jumps away.
        const ONE_SIDED = 1 << 3;
        /// Of a matrix op: its result takes the registers of its addend, or shares none with any source. Liveness
        /// analysis makes it `TIED` where the addend dies, and `EARLY_CLOBBER` elsewhere.
        const ACCUMULATES = 1 << 4;
    }
}

/// What a memory instruction may change places with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    /// A load passes other loads, and any access passes those of other address spaces.
    #[default]
    Normal,
    /// A load of memory that nothing has written yet: it rises past anything, but sinks past no store.
    Free,
    /// It passes nothing in its address space, and is never dropped.
    Strict,
}

/// Hardware instructions list their operands as the op table does. An scc that is written or read comes last.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// The definitions, then the sources.
    pub operands: List,
    pub def_count: u16,
    pub flags: InstFlags,
    pub ordering: Ordering,
    pub mods: Mods,
}

const _: () = assert!(size_of::<Inst>() <= 40);
