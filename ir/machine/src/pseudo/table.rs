//! The one table of pseudo-ops. The text, the validator and the passes all read it.

use super::{Combiner, Construct, Pending, Pseudo, Reduction, Span};
use crate::{Phase, SlotPlace, SpillSlot};
use OperandNames::{AnyNumber, Exactly, OneOrMore, Optionally};
use shc_isa::ExecNeed::{self, Any, Exact};
use std::fmt;
use std::ops::RangeInclusive;

/// A row of the table.
#[derive(Clone, Debug)]
pub struct PseudoInfo {
    /// As the text spells it. A scan has a name of its own: see [`Pseudo::name`].
    pub name: &'static str,
    /// What it defines.
    pub defs: OperandNames,
    /// What it reads.
    pub srcs: OperandNames,
    /// Whether it does nothing but define values, and so can go if they are unused.
    pub is_pure: bool,
    /// The lanes that must be on when it starts. One that needs more turns them on itself.
    pub exec_need: ExecNeed,
    /// The phases in which a program may hold it.
    pub phases: RangeInclusive<Phase>,
}

/// The definitions or the sources of a pseudo-op.
#[derive(Clone, Copy, Debug)]
pub enum OperandNames {
    /// These, in this order.
    Exactly(&'static [&'static str]),
    /// The first list, and then all or none of the second.
    Optionally(&'static [&'static str], &'static [&'static str]),
    /// At least one of this kind.
    OneOrMore(&'static str),
    /// Any number of this kind.
    AnyNumber(&'static str),
}

impl OperandNames {
    /// Whether an instruction may have so many.
    pub fn allows(self, count: usize) -> bool {
        match self {
            Exactly(names) => count == names.len(),
            Optionally(names, more) => count == names.len() || count == names.len() + more.len(),
            OneOrMore(_) => count > 0,
            AnyNumber(_) => true,
        }
    }
}

impl fmt::Display for OperandNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Exactly([]) => f.write_str("nothing"),
            Exactly(names) => f.write_str(&names.join(", ")),
            Optionally(names, more) => write!(f, "{}[, {}]", names.join(", "), more.join(", ")),
            OneOrMore(name) => write!(f, "{name}, ..."),
            AnyNumber(name) => write!(f, "[{name}, ...]"),
        }
    }
}

const NONE: OperandNames = Exactly(&[]);

const PURE: bool = true;
const STAYS: bool = false;

const UNTIL_EXEC: RangeInclusive<Phase> = Phase::Select..=Phase::Select;
const UNTIL_EXPAND: RangeInclusive<Phase> = Phase::Select..=Phase::Allocate;
const ONCE_SPILLED: RangeInclusive<Phase> = Phase::Spill..=Phase::Allocate;
const ALWAYS: RangeInclusive<Phase> = Phase::Select..=Phase::Peephole;

// The payloads that the text's modifiers start from.
const CONSTRUCT: Construct = Construct {
    id: super::ConstructId(0),
    shape: super::Shape::KeepsLanes,
};
const SLOT: SpillSlot = SpillSlot::Placed(SlotPlace::Lane(0));
const fn sum(span: Span) -> Reduction {
    Reduction {
        combiner: Combiner::Iadd,
        bits: 32,
        span,
    }
}

macro_rules! pseudo_ops {
    ($(
        $op:ident $(($blank:expr))? $name:literal
        $defs:expr, $srcs:expr, $pure:expr, $need:expr, $phases:expr;
    )*) => {
        impl Pseudo {
            /// Its row of the table.
            #[inline]
            pub fn info(self) -> &'static PseudoInfo {
                match self {
                    $(Self::$op { .. } => const {
                        &PseudoInfo {
                            name: $name,
                            defs: $defs,
                            srcs: $srcs,
                            is_pure: $pure,
                            exec_need: $need,
                            phases: $phases,
                        }
                    },)*
                }
            }
        }

        const ONE_OF_EACH_ROW: &[Pseudo] = &[$(Pseudo::$op $(($blank))?),*];
    };
}

// The op and its name; then its definitions, sources, purity, exec need and phases.
pseudo_ops! {
    StartProgram "p_startpgm"
        AnyNumber("argument"), NONE, STAYS, Any, UNTIL_EXPAND;
    Phi "p_phi"
        Exactly(&["result"]), OneOrMore("value"), PURE, Any, UNTIL_EXPAND;
    LinearPhi "p_linear_phi"
        Exactly(&["result"]), OneOrMore("value"), PURE, Any, UNTIL_EXPAND;
    ParallelCopy "p_parallelcopy"
        OneOrMore("copy"), OneOrMore("value"), PURE, Any, UNTIL_EXPAND;
    CreateVector "p_create_vector"
        Exactly(&["tuple"]), OneOrMore("part"), PURE, Any, UNTIL_EXPAND;
    SplitVector "p_split_vector"
        OneOrMore("part"), Exactly(&["tuple"]), PURE, Any, UNTIL_EXPAND;
    LogicalStart "p_logical_start"
        NONE, NONE, STAYS, Any, UNTIL_EXPAND;
    LogicalEnd "p_logical_end"
        NONE, NONE, STAYS, Any, UNTIL_EXPAND;
    Branch "p_branch"
        NONE, NONE, STAYS, Any, ALWAYS;
    BranchIfZero "p_cbranch_z"
        NONE, Exactly(&["condition"]), STAYS, Any, ALWAYS;
    BranchIfNonZero "p_cbranch_nz"
        NONE, Exactly(&["condition"]), STAYS, Any, ALWAYS;

    If(CONSTRUCT) "p_if"
        NONE, Exactly(&["condition"]), STAYS, Any, UNTIL_EXEC;
    Else(CONSTRUCT) "p_else"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;
    EndIf(CONSTRUCT) "p_endif"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;
    Enter(CONSTRUCT) "p_enter"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;
    Exit(CONSTRUCT) "p_exit"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;
    Rejoin(CONSTRUCT) "p_rejoin"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;

    WholeQuads "p_whole_quads"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;
    ExactLanes "p_exact_lanes"
        NONE, NONE, STAYS, Any, UNTIL_EXEC;
    Demote "p_demote"
        NONE, Exactly(&["lanes"]), STAYS, Exact, UNTIL_EXEC;
    Terminate "p_terminate"
        NONE, Exactly(&["lanes"]), STAYS, Any, UNTIL_EXEC;
    HelperLanes "p_helper_lanes"
        Exactly(&["lanes"]), NONE, PURE, Any, UNTIL_EXEC;
    QuitIfZero "p_quit_if_zero"
        NONE, Exactly(&["condition"]), STAYS, Any, ALWAYS;
    ExportDualSource "p_export_dual_source"
        Exactly(&["even pixels", "odd pixels", "saved exec", "lanes", "scc"]),
        Exactly(&["r0", "g0", "b0", "a0", "r1", "g1", "b1", "a1"]), STAYS, Exact, UNTIL_EXPAND;

    SwapHalfWaves "p_swap_half_waves"
        Optionally(&["result"], &["saved exec", "scc"]), Exactly(&["value"]),
        PURE, Exact, UNTIL_EXPAND;
    PermuteWholeWave "p_bpermute_whole_wave"
        Exactly(&["result", "saved exec", "scc"]), Exactly(&["address", "data"]),
        STAYS, Exact, UNTIL_EXPAND;
    Reduce(sum(Span::Cluster(64))) "p_reduce"
        Exactly(&["result", "total", "moved", "saved exec", "scalar", "carry", "scc"]),
        Exactly(&["value"]), PURE, Exact, UNTIL_EXPAND;

    Spill(SLOT) "p_spill"
        NONE, Exactly(&["value"]), STAYS, Any, ONCE_SPILLED;
    Reload(SLOT) "p_reload"
        Exactly(&["value"]), NONE, PURE, Any, ONCE_SPILLED;
    ConstantAddress "p_constant_address"
        Exactly(&["address", "scc"]), NONE, PURE, Any, ALWAYS;
    Relocation(shc_abi::Symbol::ConstantDataLow) "p_relocation"
        Exactly(&["dword"]), NONE, PURE, Any, ALWAYS;
    InitScratch "p_init_scratch"
        Exactly(&["scc"]), Exactly(&["base low", "base high", "wave offset"]),
        STAYS, Any, UNTIL_EXPAND;
    Fence(Pending::empty()) "p_fence"
        NONE, NONE, STAYS, Any, ALWAYS;
}

impl Pseudo {
    /// As the text spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reduce(reduction) if reduction.span == Span::Inclusive => "p_inclusive_scan",
            Self::Reduce(reduction) if reduction.span == Span::Exclusive => "p_exclusive_scan",
            _ => self.info().name,
        }
    }

    /// One op of each name, as it is without modifiers. A reduction is a 32-bit sum over the wave.
    pub(crate) fn all(wave_size: u8) -> impl Iterator<Item = Self> {
        let spans = [Span::Cluster(wave_size), Span::Inclusive, Span::Exclusive];
        let others = ONE_OF_EACH_ROW.iter().copied();
        others
            .filter(|op| !matches!(op, Self::Reduce(_)))
            .chain(spans.map(sum).map(Self::Reduce))
    }
}
