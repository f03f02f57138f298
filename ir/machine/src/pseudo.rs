//! The ops that no chip has.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pseudo {
    /// Defines the launch arguments, in the registers where the wave finds them.
    StartProgram,
    /// One source for each logical predecessor.
    Phi,
    /// One source for each linear predecessor.
    LinearPhi,
    /// Reads all sources, then writes each to its definition. The allocator moves a temp by copying it to itself.
    ParallelCopy,
    CreateVector,
    SplitVector,
    /// Between these two, exec holds the lanes that are in the block.
    LogicalStart,
    LogicalEnd,
    Branch,
    /// To the second linear successor if the source, scc or exec, is 0; else to the first.
    BranchIfZero,
    BranchIfNonZero,

    // The structure of divergent control flow, which becomes writes to exec. `imm` names the construct.
    /// Leaves active the lanes in the source.
    If,
    /// Activates the lanes that `If` left out.
    Else,
    /// An if whose then arm always jumps away has none: the else lanes simply go on.
    EndIf,
    /// Opens a loop or scope that lanes leave at different times.
    Enter,
    /// The active lanes go to wait at the construct's `Rejoin`.
    Exit,
    Rejoin,

    /// Gives each lane the value of the lane 32 away, active or not.
    SwapHalfWaves,
    /// `ds_bpermute_b32` with every lane on, so that it can read what `SwapHalfWaves` put in an idle lane.
    PermuteWholeWave,
    /// Definitions: the result, two vector temporaries, the saved exec, a scalar temporary, a carry, and scc.
    Reduce(Reduction),

    /// Stores the source in slot `imm`.
    Spill,
    Reload,
    /// The address of the constant data.
    ConstantAddress,
    /// Points the hardware at this wave's scratch memory. Sources: the halves of its base, and the wave's offset.
    InitScratch,
    /// Keeps memory accesses on their side, and waits for these kinds to finish.
    Fence(Pending),
}

impl Pseudo {
    /// One op of each name. A reduction is a 32-bit sum over the wave.
    pub fn all(wave_size: u8) -> impl Iterator<Item = Self> {
        use Pseudo::*;
        let sums = [Span::Cluster(wave_size), Span::Inclusive, Span::Exclusive].map(|span| {
            Reduce(Reduction {
                combiner: Combiner::Iadd,
                bits: 32,
                span,
            })
        });
        let moves = [
            StartProgram,
            Phi,
            LinearPhi,
            ParallelCopy,
            CreateVector,
            SplitVector,
            SwapHalfWaves,
            PermuteWholeWave,
        ];
        let flow = [
            LogicalStart,
            LogicalEnd,
            Branch,
            BranchIfZero,
            BranchIfNonZero,
            If,
            Else,
            EndIf,
            Enter,
            Exit,
            Rejoin,
        ];
        moves.into_iter().chain(flow).chain(sums).chain([
            Spill,
            Reload,
            ConstantAddress,
            InitScratch,
            Fence(Pending::empty()),
        ])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::StartProgram => "p_startpgm",
            Self::Phi => "p_phi",
            Self::LinearPhi => "p_linear_phi",
            Self::ParallelCopy => "p_parallelcopy",
            Self::CreateVector => "p_create_vector",
            Self::SplitVector => "p_split_vector",
            Self::LogicalStart => "p_logical_start",
            Self::LogicalEnd => "p_logical_end",
            Self::Branch => "p_branch",
            Self::BranchIfZero => "p_cbranch_z",
            Self::BranchIfNonZero => "p_cbranch_nz",
            Self::If => "p_if",
            Self::Else => "p_else",
            Self::EndIf => "p_endif",
            Self::Enter => "p_enter",
            Self::Exit => "p_exit",
            Self::Rejoin => "p_rejoin",
            Self::SwapHalfWaves => "p_swap_half_waves",
            Self::PermuteWholeWave => "p_bpermute_whole_wave",
            Self::Reduce(Reduction {
                span: Span::Cluster(_),
                ..
            }) => "p_reduce",
            Self::Reduce(Reduction {
                span: Span::Inclusive,
                ..
            }) => "p_inclusive_scan",
            Self::Reduce(Reduction {
                span: Span::Exclusive,
                ..
            }) => "p_exclusive_scan",
            Self::Spill => "p_spill",
            Self::Reload => "p_reload",
            Self::ConstantAddress => "p_constant_address",
            Self::InitScratch => "p_init_scratch",
            Self::Fence(_) => "p_fence",
        }
    }

    /// Whether it marks the structure of divergent control flow.
    pub fn is_structure(self) -> bool {
        matches!(
            self,
            Self::If | Self::Else | Self::EndIf | Self::Enter | Self::Exit | Self::Rejoin
        )
    }

    /// Whether it does nothing but define values, and can go if they are unused.
    pub fn is_pure(self) -> bool {
        use Pseudo::*;
        let moves = matches!(
            self,
            Phi | LinearPhi | ParallelCopy | CreateVector | SplitVector | Reload
        );
        moves || matches!(self, SwapHalfWaves | Reduce(_) | ConstantAddress)
    }
}

bitflags::bitflags! {
    /// Kinds of memory access that can be under way.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Pending: u8 {
        const LOADS = 1;
        const STORES = 1 << 1;
        const SHARED = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    pub combiner: Combiner,
    pub bits: u8,
    pub span: Span,
}

/// The lanes that a lane's result is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// Its aligned group of this size. For the whole wave the result is scalar.
    Cluster(u8),
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combiner {
    Iadd,
    Imul,
    Imin,
    Imax,
    Umin,
    Umax,
    Iand,
    Ior,
    Ixor,
    Fadd,
    Fmul,
    Fmin,
    Fmax,
}

impl Combiner {
    pub const ALL: [Self; 13] = {
        use Combiner::*;
        [
            Iadd, Imul, Imin, Imax, Umin, Umax, Iand, Ior, Ixor, Fadd, Fmul, Fmin, Fmax,
        ]
    };
}
