//! Exec lowering: turns the structure of divergent control flow into writes to exec.
//!
//! The lanes of a wave share one program counter. When they disagree about a branch, the wave
//! runs *both* sides in turn, and the register `exec` says which lanes take part: a vector
//! instruction does nothing in a lane whose bit is 0. This is if-conversion (Allen, Kennedy,
//! Porterfield and Warren, "Conversion of Control Dependence to Data Dependence", 1983), with exec
//! as the predicate. A *lane mask* is any scalar value with a bit for each lane.
//!
//! # The two control-flow graphs
//!
//! A program therefore has two graphs over the same blocks. The *logical* graph is the path of one
//! lane, and the *linear* graph is the path of the wave. For a divergent if they are:
//!
//! ```text
//!    logical               linear
//!      BB0                   BB0        p_if
//!     /   \                 /   \
//!   BB1   BB4             BB1   BB2     BB1 is the then arm; BB2 skips it if it has no lanes
//!     \   /                 \   /
//!      BB6                   BB3        p_else
//!                           /   \
//!                         BB4   BB5     BB4 is the else arm; BB5 skips it if it has no lanes
//!                           \   /
//!                            BB6        p_endif
//! ```
//!
//! Selection has built both graphs and all their branches, and this pass changes neither. What is
//! missing is the masks. Selection left a *structure op* wherever exec must change, and each is
//! replaced here by a few scalar instructions. These stand before a block's `p_logical_start` or
//! after its `p_logical_end`, so that exec never changes inside the *logical part* between them.
//!
//! # Who remembers the idle lanes
//!
//! A *construct* is a divergent if, loop or scope. (A scope is a run of blocks that lanes can jump
//! to the end of, like a loop that runs once.) Each construct has one lane mask of its own, an
//! ordinary temp, and its [`Shape`] decides what that holds:
//!
//! - If it *keeps its lanes*, all that enter come out at its end. So exec is saved at the start and
//!   put back at the end, and what happens in between does not matter.
//! - If it *loses lanes*, some may jump to the end of a construct further out, as a `break` inside
//!   an if does. Putting back the old exec would wake those too. So the mask holds only the lanes
//!   that are known to be waiting, and the end wakes just these. A *one-sided* if is the special
//!   case in which the whole then arm jumps away.
//!
//! A jump thus never has to correct the masks of the constructs that it leaves. It touches at most
//! one mask, that of its target, however deep it is.
//!
//! Wherever exec may have become 0, selection has put a branch to the next place where lanes can be
//! waiting: after `p_if` and `p_else`, and after the end of each construct that loses lanes. So no
//! logical part runs without lanes.
//!
//! | File             | Lowers                                                               |
//! |------------------|----------------------------------------------------------------------|
//! | `ifs`            | `p_if`, `p_else` and `p_endif`, with a worked example                |
//! | `loops`          | `p_enter`, `p_exit` and `p_rejoin`, with a loop that has a break     |
//! | `helpers`        | Whole-quad mode, demote and terminate, in a fragment shader          |
//! | `mask_variables` | Phis of lane masks, and the masks that gather the lanes which jumped |
//!
//! Requires: the program is as selection leaves it. The blocks of a construct lie together, and the
//!           wave enters them only from the block that opens it. Lane masks join on the logical
//!           graph only where a construct ends. At a loop's header or a uniform join all lanes
//!           arrive by one edge, so selection has made a linear phi there.
//! Ensures:  no structure op remains, and every phi of lane masks is on the linear graph. In a
//!           logical part, exec holds exactly the lanes that are in that block. Where some may be
//!           helpers, each store, atomic and export is marked to leave those out.
//! Cost:     one sweep. Each mask phi or loop that loses lanes adds one over its construct.

mod helpers;
mod ifs;
mod loops;
mod mask_variables;
mod masks;

use helpers::Mode;
use mask_variables::MaskVariables;
use masks::MaskOp;
use shc_abi::EntryExec;
use shc_machine::{
    BlockId, BlockKind, Class, Construct, ConstructId, File, Graph, InstId, Op, Operand, Program,
    Pseudo, Shape,
};
use shc_support::{Diagnostic, Id, IdVec};

/// The pass, and the memory that it uses again for each program.
#[derive(Default)]
pub struct ExecLowering {
    constructs: IdVec<ConstructId, OpenConstruct>,
    exits: Vec<loops::Exit>,
    exec_at_end: IdVec<BlockId, KnownExec>,
    variables: MaskVariables,
    /// The mode at the place that the sweep has come to.
    mode: Mode,
    /// The new instructions of the block at hand.
    insts: Vec<InstId>,
}

/// What the later structure ops of a construct need to know.
#[derive(Clone, Copy)]
struct OpenConstruct {
    /// The block that opened it.
    entry: BlockId,
    /// The lanes that entered if it keeps its lanes, and else the lanes that are waiting.
    mask: Operand,
    /// The latest of its jumps in `ExecLowering::exits`, which leads to the earlier ones.
    last_exit: Option<usize>,
}

/// Another place that holds what exec does. Where there is one, saving exec costs nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KnownExec {
    Unknown,
    /// Every lane is on, so the place is the constant -1.
    AllLanes,
    /// Exec was saved in this temp or restored from it, and has not changed since.
    SameAs(Operand),
}

/// The lowering of one block.
struct BlockLowering<'a> {
    pass: &'a mut ExecLowering,
    program: &'a mut Program,
    block: BlockId,
    /// What holds after the instructions that have been written so far.
    known: KnownExec,
}

impl ExecLowering {
    /// Fails if the program outgrows its size limit, or has an op for helper lanes where there are
    /// none.
    pub fn run(&mut self, program: &mut Program) -> Result<(), Diagnostic> {
        self.constructs.clear();
        self.exits.clear();
        self.mode = Mode::Exact;
        self.exec_at_end.clear();
        self.variables.start(program);
        // In layout order, a construct is opened before anything else refers to it.
        for block in program.blocks.ids() {
            let known = self.exec_at_start(program, block);
            let lowering = BlockLowering {
                pass: self,
                program,
                block,
                known,
            };
            lowering.run()?;
        }
        self.variables.insert_code(program);
        Ok(())
    }

    /// What all the ways into a block agree on. Exec belongs to the wave, so those are linear.
    fn exec_at_start(&self, program: &Program, block: BlockId) -> KnownExec {
        let preds = program.preds(block, Graph::Linear).iter();
        let mut arriving = preds
            .filter(|&&pred| pred < block)
            .map(|&pred| self.exec_at_end[pred]);
        let Some(first) = arriving.next() else {
            return if program.has_full_waves() {
                KnownExec::AllLanes
            } else {
                KnownExec::Unknown
            };
        };
        let kind = program.blocks[block].kind;
        // Hand-written text need not mark its headers.
        let is_header = kind.contains(BlockKind::LOOP_HEADER) || program.latch(block).is_some();
        match first {
            _ if arriving.any(|other| other != first) => KnownExec::Unknown,
            // Lanes leave this loop at different times, so its back edge will bring fewer.
            _ if kind.contains(BlockKind::DRAINING) => KnownExec::Unknown,
            // Sparing one move is not worth keeping a mask in registers all through a loop.
            KnownExec::SameAs(_) if is_header => KnownExec::Unknown,
            known => known,
        }
    }
}

impl BlockLowering<'_> {
    fn run(mut self) -> Result<(), Diagnostic> {
        self.pass.insts.clear();
        for at in 0..self.program.block_insts(self.block).len() {
            let inst = self.program.block_insts(self.block)[at];
            match self.program.op(inst) {
                Op::Pseudo(Pseudo::If(construct)) => {
                    self.lower_if(construct, self.program.srcs(inst)[0])
                }
                Op::Pseudo(Pseudo::Else(construct)) => self.lower_else(construct),
                Op::Pseudo(Pseudo::EndIf(construct)) => self.lower_end_if(construct),
                Op::Pseudo(Pseudo::Enter(construct)) => self.lower_enter(construct),
                Op::Pseudo(Pseudo::Exit(construct)) => self.lower_exit(construct),
                Op::Pseudo(Pseudo::Rejoin(construct)) => self.lower_rejoin(construct),
                // The `p_endif` or `p_rejoin` below it will define its result.
                _ if is_mask_phi(self.program, inst) => {}
                Op::Pseudo(Pseudo::LogicalStart) if self.block == BlockId(0) => {
                    self.define_exec();
                    self.pass.insts.push(inst);
                }
                op if op.awaits_exec_pass() => self.lower_helper_op(inst)?,
                _ => {
                    if self.pass.mode == Mode::TracksHelpers {
                        self.keep_from_helpers(inst);
                    }
                    self.pass.insts.push(inst);
                }
            }
        }
        self.pass.exec_at_end.push(self.known);
        self.program.set_insts(self.block, &self.pass.insts);
        self.program.check_size()
    }

    /// The hardware starts an NGG wave with any exec. The shader tests for itself which lanes have
    /// a vertex or a primitive, so it wants them all.
    fn define_exec(&mut self) {
        let config = self.program.config;
        if self.program.stage.exec_at_entry(config.wave_size) == EntryExec::Undefined {
            self.copy(self.exec(), Operand::lanes(true, config));
        }
    }

    /// Notes that this block opens the construct, and the temp or constant that is its mask.
    fn open(&mut self, construct: Construct, mask: Operand) {
        let open = OpenConstruct {
            entry: self.block,
            mask,
            last_exit: None,
        };
        // Uniform constructs leave gaps among the ids, and what fills those is never read.
        let constructs = &mut self.pass.constructs;
        let count = constructs.len().max(construct.id.index() + 1);
        constructs.resize(count, open);
        constructs[construct.id] = open;
    }

    fn mask_of(&self, construct: Construct) -> Operand {
        self.pass.constructs[construct.id].mask
    }

    /// Ends a construct that keeps its lanes: `exec = entered`.
    fn restore_exec(&mut self, construct: Construct) {
        debug_assert_eq!(construct.shape, Shape::KeepsLanes);
        let entered = self.mask_of(construct);
        self.set_exec(entered);
        self.known = match entered.bits() {
            Some(_) => KnownExec::AllLanes,
            None => KnownExec::SameAs(entered),
        };
    }

    /// Replaces the mask phis of this block, where the construct ends.
    fn lower_mask_phis(&mut self, construct: Construct) {
        let entry = self.pass.constructs[construct.id].entry;
        // The block still has its old list of instructions, with the phis in it.
        for at in 0..self.program.phis(self.block).len() {
            let phi = self.program.block_insts(self.block)[at];
            // Phis times blocks can be huge. The caller reports a program that has grown too large.
            if is_mask_phi(self.program, phi) && self.program.check_size().is_ok() {
                let variables = &mut self.pass.variables;
                let merged = variables.value_of_phi(self.program, phi, entry..=self.block);
                self.copy(self.program.defs(phi)[0], merged);
            }
        }
    }

    /// A temp or a constant that holds what exec does, if there is one.
    fn known_copy_of_exec(&self) -> Option<Operand> {
        match self.known {
            KnownExec::Unknown => None,
            KnownExec::AllLanes => Some(Operand::lanes(true, self.program.config)),
            KnownExec::SameAs(mask) => Some(mask),
        }
    }

    fn exec(&self) -> Operand {
        Operand::exec(self.program.config)
    }

    fn new_mask(&mut self) -> Operand {
        self.program.new_temp(Class::mask(self.program.config))
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        let copy = self.program.new_inst(Pseudo::ParallelCopy, &[to], &[from]);
        self.pass.insts.push(copy);
    }

    fn compute(&mut self, result: Operand, op: MaskOp) {
        self.pass.insts.push(op.build(self.program, result));
    }

    fn set_exec(&mut self, mask: Operand) {
        self.copy(self.exec(), mask);
        self.known = KnownExec::Unknown;
    }

    fn compute_exec(&mut self, op: MaskOp) {
        self.compute(self.exec(), op);
        self.known = KnownExec::Unknown;
    }
}

/// Whether the instruction joins lane masks on the logical graph.
fn is_mask_phi(program: &Program, inst: InstId) -> bool {
    program.op(inst) == Pseudo::Phi && program.defs(inst)[0].file() == Some(File::Mask)
}
