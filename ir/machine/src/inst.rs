//! One machine instruction.

use crate::{AluModifiers, MemoryModifiers, Modifiers, Ordering, Phase, Pseudo};
use shc_isa::{self as isa, ExecNeed};
use shc_support::{List, id};
use std::mem::discriminant;

id!(
    /// An instruction of a [`Program`](crate::Program). Its block's list gives its place.
    pub InstId, "i"
);

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// An op of the chip.
    Hardware(isa::Op),
    /// An op that a later pass replaces.
    Pseudo(Pseudo),
}

impl From<isa::Op> for Op {
    #[inline]
    fn from(op: isa::Op) -> Self {
        Self::Hardware(op)
    }
}

impl From<Pseudo> for Op {
    #[inline]
    fn from(op: Pseudo) -> Self {
        Self::Pseudo(op)
    }
}

impl PartialEq<Pseudo> for Op {
    #[inline(always)]
    fn eq(&self, other: &Pseudo) -> bool {
        // Passes ask this of every instruction, and the tags alone nearly always settle it.
        matches!(self, Self::Pseudo(op) if discriminant(op) == discriminant(other) && op == other)
    }
}

impl PartialEq<isa::Op> for Op {
    #[inline]
    fn eq(&self, other: &isa::Op) -> bool {
        self.hardware() == Some(*other)
    }
}

impl Op {
    /// As the text spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware(op) => op.name(),
            Self::Pseudo(op) => op.name(),
        }
    }

    /// The chip's op, unless this is a pseudo-op.
    #[inline]
    pub fn hardware(self) -> Option<isa::Op> {
        match self {
            Self::Hardware(op) => Some(op),
            Self::Pseudo(_) => None,
        }
    }

    /// Whether it is a phi of either graph.
    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Self::Pseudo(Pseudo::Phi | Pseudo::LinearPhi))
    }

    /// Whether it ends a block that has successors.
    #[inline]
    pub fn is_branch(self) -> bool {
        matches!(
            self,
            Self::Pseudo(Pseudo::Branch | Pseudo::BranchIfZero | Pseudo::BranchIfNonZero)
        )
    }

    /// The lanes that must be on when it runs.
    #[inline]
    pub fn exec_need(self) -> ExecNeed {
        match self {
            Self::Hardware(op) => op.info().exec_need,
            Self::Pseudo(op) => op.info().exec_need,
        }
    }

    /// Whether the pass `exec` replaces it, by scalar instructions that overwrite scc.
    #[inline]
    pub fn awaits_exec_pass(self) -> bool {
        matches!(self, Self::Pseudo(op) if *op.info().phases.end() == Phase::Select)
    }

    /// Whether others can see what it does for a lane, so that no helper lane may run it: a store,
    /// an atomic or an export.
    #[inline]
    pub fn excludes_helpers(self) -> bool {
        match self {
            Self::Hardware(op) => op.info().exec_need == ExecNeed::Exact,
            Self::Pseudo(op) => op == Pseudo::ExportDualSource,
        }
    }

    /// Whether it is a spill or a reload.
    #[inline]
    pub fn accesses_slot(self) -> bool {
        matches!(self, Self::Pseudo(Pseudo::Spill(_) | Pseudo::Reload(_)))
    }
}

bitflags::bitflags! {
    /// What an instruction asks of the register allocator, and of `expand`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u8 {
        /// A definition is written while sources are still needed, so they share no register.
        const EARLY_CLOBBER = 1;
        /// The one definition takes the register of the last source, which dies here and which
        /// the hardware reads through its destination field.
        const TIED = 1 << 1;
        /// Of a matrix op: its result takes the registers of its addend, or shares none with any
        /// source. Liveness analysis makes it `TIED` where the addend dies, and `EARLY_CLOBBER`
        /// elsewhere.
        const ACCUMULATES = 1 << 2;
        /// Helper lanes are on around it, and must be off while it runs. That overwrites scc.
        const EXACT = 1 << 3;
    }
}

/// An op with its operands and modifiers.
///
/// A hardware instruction lists its operands as the op table does. After those come the ones that
/// its encoding implies: exec, m0, a tied source, and last of all scc.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The definitions, then the sources, in the program's pool. There may be any number.
    pub operands: List,
    /// How many of the operands are definitions.
    pub def_count: u16,
    /// Its constraints on registers.
    pub flags: InstFlags,
    /// In the format of the op.
    pub modifiers: Modifiers,
    /// What the scheduler may move it past, if it accesses memory. The hardware never sees this.
    pub ordering: Ordering,
}

const _: () = assert!(size_of::<Inst>() <= 40);

impl Inst {
    /// The modifiers of a vector ALU instruction. Any other has the ones that change nothing.
    #[inline]
    pub fn alu(&self) -> AluModifiers {
        match self.modifiers {
            Modifiers::Alu(alu) => alu,
            _ => AluModifiers::default(),
        }
    }

    /// The modifiers of a vector ALU instruction. It panics for any other.
    #[inline]
    pub fn alu_mut(&mut self) -> &mut AluModifiers {
        match &mut self.modifiers {
            Modifiers::Alu(alu) => alu,
            _ => panic!("{} is no op of the vector ALU", self.op.name()),
        }
    }

    /// The modifiers of a memory instruction. Any other has the ones that change nothing.
    #[inline]
    pub fn memory(&self) -> MemoryModifiers {
        match self.modifiers {
            Modifiers::Memory(memory) => memory,
            _ => MemoryModifiers::default(),
        }
    }

    /// The modifiers of a memory instruction. It panics for any other.
    #[inline]
    pub fn memory_mut(&mut self) -> &mut MemoryModifiers {
        match &mut self.modifiers {
            Modifiers::Memory(memory) => memory,
            _ => panic!("{} is no memory op", self.op.name()),
        }
    }

    /// The modifiers as the encoder takes them.
    #[inline]
    pub fn mods(&self) -> isa::Mods {
        self.modifiers.to_encoding()
    }

    /// Replaces the modifiers of a hardware instruction.
    #[inline]
    pub fn set_mods(&mut self, mods: isa::Mods) {
        let op = self.op.hardware().expect("a hardware op");
        self.modifiers = Modifiers::from_encoding(op, mods);
        debug_assert_eq!(self.mods(), mods, "{} lacks a modifier", op.name());
    }
}
