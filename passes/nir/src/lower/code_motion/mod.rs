//! Global code motion: moves arithmetic to where it costs least. It *hoists* out of loops, *shares*
//! one copy between two branches, and *sinks* a value down to its first use.
//!
//! ```text
//! %s = imul %a, %b                  %r = frcp %d
//! loop {                            loop {
//!     %r = frcp %d                      ... %r ...
//!     ... %r ...                    }
//! }                                 if %c {
//! if %c { store %s }                    %s = imul %a, %b;  store %s
//!                                   }
//! ```
//!
//! As in Click's "Global Code Motion / Global Value Numbering" (1995), a forward pass finds how
//! early each value could stand, and a backward pass then places each one after its users. Unlike
//! there, a move upward must fit a budget: it keeps a register busy for longer, and on a GPU
//! registers decide how many waves run. The pass comes last, since legalisation makes much of what
//! is worth moving, such as a divisor's reciprocal.
//!
//! Requires: NIR that passes `check_lowered`.
//! Ensures:  NIR that passes `check_lowered`. What has moved can run in any lane, or is a load of
//!           a fixed descriptor, or one of constant memory from the top of a loop.
//! Cost:     linear, since a value crosses a bounded number of constructs.

mod place;
mod survey;

use crate::analysis::{Liveness, block_before};
use crate::replay::{Mode, Plain};
use crate::{Context, Known, Options};
use arrayvec::ArrayVec;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap, IdVec, Pool};

/// The two register files, as indices into each budget.
const SGPRS: usize = 0;
const VGPRS: usize = 1;
/// The registers that one loop may spend on values that are computed before it.
const LOOP_BUDGET: [u32; 2] = [16, 8];
/// A loop that carries many values is short of VGPRs already, and gives up one of its budget for so
/// many phis.
const PHIS_FOR_A_VGPR: usize = 4;
/// A compare or a vector instruction must save this many on each trip to leave a loop. One alone
/// often fuses.
const LEAST_SAVING: u8 = 2;
/// How many constructs a value may cross, which keeps the pass linear.
const MOST_LEVELS: usize = 16;

impl Context {
    /// Hoists, shares and sinks the values of lowered NIR, if [`Options::optimize`] is set.
    pub fn code_motion(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        if !options.optimize {
            return Ok(());
        }
        let replay = &mut self.replay;
        if std::mem::take(&mut self.known) != Known::Swept {
            // Only the simplifier that has made a function knows which of its values vary.
            replay.set_mode(Mode::Tidying);
            replay.s.expansion = None;
            replay.live.compute(&shader.main);
            replay.run(shader, &mut Plain)?;
            replay.tidy(shader)?;
        }
        let buffers = &mut self.lowering;
        buffers.code_motion.first_movable = std::mem::take(&mut buffers.launch.first_movable);
        if buffers
            .code_motion
            .run(&mut shader.main, &replay.live, &replay.s)
            == Outcome::MayBeUntidy
        {
            replay.tidy(shader)?;
            replay.remove_dead(&mut shader.main);
            // An if that has gone may have been the last reader of an argument.
            buffers.launch.assign_registers(shader)?;
        }
        Ok(())
    }
}

#[derive(PartialEq)]
enum Outcome {
    Tidy,
    /// A phi or a construct may have been left with nothing to do.
    MayBeUntidy,
}

/// Before an instruction, or at the end of a block.
#[derive(Clone, Copy)]
struct Position {
    block: BlockId,
    /// Counts the instructions and the ends of blocks through the whole function.
    index: u32,
}

const NOWHERE: Position = Position {
    block: BlockId(u32::MAX),
    index: u32::MAX,
};

/// What is known of where one value may go.
#[derive(Clone, Copy)]
struct Spot {
    /// Its block, or the earlier one from which it is shared.
    home: BlockId,
    /// No block before this one can hold the value, wherever its operands go.
    floor: BlockId,
    first_use: Position,
    last_use: BlockId,
    /// Without the uses of the copies that it replaces.
    last_own_use: BlockId,
    /// The value itself, or the earlier one that takes its place.
    equal: Value,
    /// The next value that has moved to the same position.
    next: Option<Value>,
    /// Its cost, with that of the operands that would leave its loop with it.
    saving: u8,
    stays: bool,
}

/// A value that is kept for another branch, as far as the block `until`.
struct Kept {
    value: Value,
    until: BlockId,
    registers: u32,
}

#[derive(Clone, Copy)]
struct BlockFacts {
    /// The index of the position at its end.
    end: u32,
    innermost_loop: Option<ConstructId>,
}

#[derive(Default)]
pub struct CodeMotion {
    /// The values before this one stay where they are.
    first_movable: Value,
    spots: IdVec<Value, Spot>,
    blocks: IdVec<BlockId, BlockFacts>,
    /// What each loop has left of [`LOOP_BUDGET`].
    budgets: IdVec<ConstructId, [u32; 2]>,
    /// The latest value that computes each expression.
    copies: HashMap<(Op, Type, Flags, [Value; 3], Attrs), Value>,
    /// The latest ones in each register file.
    kept: [ArrayVec<Kept, 24>; 2],
    /// The first value that has moved to each index.
    arrivals: Vec<Option<Value>>,
    order: Pool<Value>,
    cfg: Cfg,
}

/// The last block that encloses both.
fn common_block(function: &Function, first: BlockId, last: BlockId) -> Option<BlockId> {
    let outward = std::iter::successors(Some(first), |&block| {
        Some(block_before(function, function.blocks[block].parent?))
    });
    outward
        .take(MOST_LEVELS)
        .find(|&block| function.encloses(block, last))
}

/// The file and the number of a value's registers. The vector unit does float arithmetic even on
/// uniform values.
fn registers(function: &Function, s: &Simplifier, value: Value) -> (usize, u32) {
    let Inst { op, ty, .. } = function[value];
    match s.varies(value) {
        true if ty.bits == 1 => (SGPRS, 2),
        varies if varies || op.info().result.kind == Kind::Float => {
            (VGPRS, ty.total_bits().div_ceil(32))
        }
        _ => (SGPRS, ty.total_bits().div_ceil(32)),
    }
}

/// Repeating a scalar compare is no dearer than testing its saved result.
fn is_scalar_compare(function: &Function, s: &Simplifier, value: Value) -> bool {
    function[value].op.info().result.kind == Kind::Bool && !s.varies(value)
}

impl CodeMotion {
    /// `s` has made the function.
    fn run(&mut self, function: &mut Function, live: &Liveness, s: &Simplifier) -> Outcome {
        let spot = |equal| {
            let home = BlockId(0);
            Spot {
                home,
                floor: home,
                first_use: NOWHERE,
                last_use: home,
                last_own_use: home,
                equal,
                next: None,
                saving: 0,
                stays: false,
            }
        };
        self.spots.clear();
        self.spots.extend(function.insts.ids().map(spot));
        self.budgets.clear();
        self.budgets
            .extend(function.constructs.iter().map(|construct| {
                let carried = function.phis(construct.first).len() / PHIS_FOR_A_VGPR;
                [
                    LOOP_BUDGET[SGPRS],
                    LOOP_BUDGET[VGPRS].saturating_sub(carried as u32),
                ]
            }));
        self.survey(function, live, s);
        let has_changed_phi = self.note_uses_at_ends(function, live);
        let has_emptied = self.place(function, live, s);
        self.list(function);
        if has_changed_phi || has_emptied {
            Outcome::MayBeUntidy
        } else {
            Outcome::Tidy
        }
    }
}
