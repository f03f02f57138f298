//! The ops that no chip has, and what they carry.
//!
//! `table` holds the facts about each op, and `operands` names the operands of the wide ones.

mod operands;
mod table;

pub use operands::{
    DualSourceOperands, InitScratchOperands, PermuteWholeWaveOperands, ReduceOperands, SavedExec,
    SwapHalfWavesOperands,
};
pub use table::{OperandNames, PseudoInfo};

use crate::SpillSlot;
use shc_support::id;

/// An op that stands for hardware instructions which cannot be chosen yet, or for none at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pseudo {
    /// Defines the launch arguments, in the registers where the wave finds them.
    StartProgram,
    /// Has one source for each logical predecessor.
    Phi,
    /// Has one source for each linear predecessor.
    LinearPhi,
    /// Reads all sources, then writes each to its definition. The allocator moves a temp by
    /// copying it to itself.
    ParallelCopy,
    /// Joins its sources into a tuple.
    CreateVector,
    /// Cuts a tuple into its definitions.
    SplitVector,
    /// Starts the block's logical part, in which exec holds the lanes that are in the block.
    LogicalStart,
    /// Ends the block's logical part.
    LogicalEnd,
    /// Goes to the only linear successor.
    Branch,
    /// Goes to the second linear successor if the source is 0, and else to the first.
    BranchIfZero,
    /// Goes to the second linear successor unless the source is 0, and else to the first.
    BranchIfNonZero,

    /// Opens a divergent if: leaves active the lanes that are in the source.
    If(Construct),
    /// Activates the lanes that `If` left out.
    Else(Construct),
    /// Activates the lanes that came to the end of either arm. A [`Shape::OneSided`] if has none.
    EndIf(Construct),
    /// Opens a loop or a scope that lanes leave at different times.
    Enter(Construct),
    /// Sends the active lanes to wait at the construct's `Rejoin`.
    Exit(Construct),
    /// Activates the lanes that wait for the end of a loop or a scope.
    Rejoin(Construct),

    /// Starts whole-quad mode: activates every lane of each quad that has a live one.
    WholeQuads,
    /// Ends whole-quad mode for good: leaves active only the live lanes.
    ExactLanes,
    /// Makes helpers of the lanes in the source, which has no inactive one. If that leaves no live
    /// lane, the wave ends.
    Demote,
    /// Deactivates the lanes in the source for good. Each construct around it loses lanes.
    Terminate,
    /// Gives the mask of the helper lanes.
    HelperLanes,
    /// Ends a fragment shader's wave, with an export of no pixel, if its source is 0. That is scc
    /// or exec.
    QuitIfZero,
    /// Exports two colours for dual-source blending, from gfx11 on. See [`DualSourceOperands`].
    ExportDualSource,

    /// Gives each lane the value of the lane 32 away, active or not. See
    /// [`SwapHalfWavesOperands`].
    SwapHalfWaves,
    /// `ds_bpermute_b32` with every lane on, so that it can read what `SwapHalfWaves` put in an
    /// idle lane. See [`PermuteWholeWaveOperands`].
    PermuteWholeWave,
    /// A reduction or a scan across lanes. See [`ReduceOperands`].
    Reduce(Reduction),

    /// Stores its source in the slot.
    Spill(SpillSlot),
    /// Defines a temp again, with what the slot holds.
    Reload(SpillSlot),
    /// Gives the address of the constant data.
    ConstantAddress,
    /// Gives a dword that the driver patches into the code.
    Relocation(shc_abi::Symbol),
    /// Points the hardware at this wave's scratch memory. See [`InitScratchOperands`].
    InitScratch,
    /// Keeps memory accesses on their side, and waits for these kinds to finish.
    Fence(Pending),
}

impl Pseudo {
    /// The construct of a structure op: of one that marks divergent control flow.
    #[inline]
    pub fn construct(mut self) -> Option<Construct> {
        self.construct_mut().copied()
    }

    #[inline]
    pub(crate) fn construct_mut(&mut self) -> Option<&mut Construct> {
        match self {
            Self::If(construct)
            | Self::Else(construct)
            | Self::EndIf(construct)
            | Self::Enter(construct)
            | Self::Exit(construct)
            | Self::Rejoin(construct) => Some(construct),
            _ => None,
        }
    }
}

id!(
    /// Ties together the structure ops of one if, loop or scope.
    pub ConstructId, ""
);

/// An if, a loop or a scope that splits the lanes of a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Construct {
    /// The same in all its structure ops.
    pub id: ConstructId,
    /// Also the same in all of them.
    pub shape: Shape,
}

/// Which of the lanes that enter a construct come out at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// All of them.
    #[default]
    KeepsLanes,
    /// Perhaps fewer, since lanes can jump to the end of a construct further out.
    LosesLanes,
    /// Of an if: none from its then arm, which always jumps away, as in `if (c) break;`.
    OneSided,
}

impl Shape {
    /// Whether fewer lanes may come out than went in.
    #[inline]
    pub fn loses_lanes(self) -> bool {
        self != Self::KeepsLanes
    }
}

bitflags::bitflags! {
    /// Kinds of memory access that can be under way.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Pending: u8 {
        /// Loads from buffers and global memory.
        const LOADS = 1;
        /// Stores to buffers and global memory.
        const STORES = 1 << 1;
        /// Any access to shared memory.
        const SHARED = 1 << 2;
    }
}

/// What a reduction or a scan computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// How two values become one.
    pub combiner: Combiner,
    /// The size of a value: 32 or 64, or for floats also 16.
    pub bits: u8,
    /// Whose values are combined.
    pub span: Span,
}

/// The lanes that a lane's result is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// Its aligned group of this size. For the whole wave the result is scalar.
    Cluster(u8),
    /// Itself and all lanes below it.
    Inclusive,
    /// All lanes below it.
    Exclusive,
}

/// An associative operation, under the name that NIR gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combiner {
    /// The wrapping sum.
    Iadd,
    /// The wrapping product.
    Imul,
    /// The signed minimum.
    Imin,
    /// The signed maximum.
    Imax,
    /// The unsigned minimum.
    Umin,
    /// The unsigned maximum.
    Umax,
    /// Bitwise and.
    Iand,
    /// Bitwise or.
    Ior,
    /// Bitwise exclusive or.
    Ixor,
    /// The sum of floats.
    Fadd,
    /// The product of floats.
    Fmul,
    /// The least float.
    Fmin,
    /// The greatest float.
    Fmax,
}

impl Combiner {
    /// Every combiner.
    pub const ALL: [Self; 13] = {
        use Combiner::*;
        [
            Iadd, Imul, Imin, Imax, Umin, Umax, Iand, Ior, Ixor, Fadd, Fmul, Fmin, Fmax,
        ]
    };

    /// Whether it works on floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Fadd | Self::Fmul | Self::Fmin | Self::Fmax)
    }
}
