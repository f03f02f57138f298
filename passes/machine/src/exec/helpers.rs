//! Helper lanes: whole-quad mode, demote and terminate. docs/helper-lanes.md has the reasons.
//!
//! A fragment shader's wave starts with only its *live* lanes on, which are those that cover a
//! pixel. Derivatives need the rest of each quad as *helpers*. Selection has marked the one stretch
//! of the program in which they run, from its start to a place outside all constructs. Here is a
//! wave of two quads, with lane 0 on the right:
//!
//! ```text
//!                                                                 exec         live
//!                                                                 0010 0111
//! p_whole_quads       live = exec;  exec = s_wqm exec             1111 1111    0010 0111
//! p_demote 0010 0001  live = live & ~lanes;  quit if that is 0    1111 1111    0000 0110
//! buffer_store        it is marked `exact`                        0000 0110    only meanwhile
//! p_whole_quads       exec = s_wqm live                           0000 1111    a dead quad stops
//! p_exact_lanes       exec = live                                 0000 0110
//! ```
//!
//! Ifs and loops treat a helper as any other lane, and a demote changes only `live`. So the other
//! files of this pass need not know of helpers at all. `live` has SGPRs of its own, as exec has,
//! and so needs no phis.
//!
//! A terminate turns lanes off. That is a jump to the end of the program, and like any jump it
//! touches no other mask: the constructs around it lose lanes, so none of them wakes these again.

use super::masks::MaskOp;
use super::{BlockLowering, KnownExec};
use shc_isa::Op::exp;
use shc_machine::{InstFlags, InstId, Op, Operand, Program, Pseudo};
use shc_support::Diagnostic;

/// Which lanes may be on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Only live ones.
    #[default]
    Exact,
    /// Helpers too, in a program that never has to tell them apart. It even exports with them on,
    /// since the hardware drops a pixel that the primitive does not cover.
    IgnoresHelpers,
    /// Helpers too, and `live` says which lanes are not.
    TracksHelpers,
}

impl BlockLowering<'_> {
    /// Replaces an op that awaits this pass and is no structure op.
    #[cold]
    pub(super) fn lower_helper_op(&mut self, inst: InstId) -> Result<(), Diagnostic> {
        let live = Operand::live(self.program.config);
        let op = self.program.op(inst);
        match (op, self.pass.mode) {
            (Op::Pseudo(Pseudo::Terminate), _) => {
                let lanes = self.program.srcs(inst)[0];
                // If exec was only just set from a mask, that write is then dead.
                let active = self.known_copy_of_exec().unwrap_or(self.exec());
                self.compute_exec(MaskOp::AndNot(active, lanes));
            }
            (Op::Pseudo(Pseudo::WholeQuads), Mode::TracksHelpers) => {
                self.compute_exec(MaskOp::WholeQuads(live))
            }
            (Op::Pseudo(Pseudo::WholeQuads), Mode::Exact | Mode::IgnoresHelpers) => {
                self.start_helpers()
            }
            (Op::Pseudo(Pseudo::ExactLanes), Mode::TracksHelpers) => {
                self.set_exec(live);
                // Nothing writes it from here on.
                self.known = KnownExec::SameAs(live);
                self.pass.mode = Mode::Exact;
            }
            (Op::Pseudo(Pseudo::Demote), Mode::TracksHelpers) => {
                self.demote(self.program.srcs(inst)[0])
            }
            (Op::Pseudo(Pseudo::HelperLanes), Mode::TracksHelpers) => {
                self.compute(self.program.defs(inst)[0], MaskOp::Not(live))
            }
            _ => {
                return Err(Diagnostic::new(format!(
                    "{}: `{}` stands outside whole-quad mode",
                    self.block,
                    op.name()
                )));
            }
        }
        Ok(())
    }

    fn start_helpers(&mut self) {
        if tells_helpers_apart(self.program) {
            let masks = &mut self.program.resources.helper_masks;
            *masks = (*masks).max(1);
            self.copy(Operand::live(self.program.config), self.exec());
            self.pass.mode = Mode::TracksHelpers;
        } else {
            self.pass.mode = Mode::IgnoresHelpers;
        }
        self.compute_exec(MaskOp::WholeQuads(self.exec()));
    }

    fn demote(&mut self, lanes: Operand) {
        let live = Operand::live(self.program.config);
        let remove = MaskOp::AndNot(live, lanes).build(self.program, live);
        let any_lives = self.program.defs(remove)[1];
        let quit = self.program.new_inst(Pseudo::QuitIfZero, &[], &[any_lives]);
        self.pass.insts.extend([remove, quit]);
    }

    /// Marks a store, an atomic or an export, for `expand` to turn the helpers off around it. That
    /// is after allocation, so every copy, spill and reload runs with the helpers on, and keeps
    /// their values. Nor does any scalar code meet an exec that this has made empty.
    pub(super) fn keep_from_helpers(&mut self, inst: InstId) {
        if self.program.op(inst).excludes_helpers() {
            self.program.insts[inst].flags |= InstFlags::EXACT;
            self.program.resources.helper_masks = 2;
        }
    }
}

fn tells_helpers_apart(program: &Program) -> bool {
    program.insts.iter().any(|inst| match inst.op {
        Op::Pseudo(op) => matches!(
            op,
            Pseudo::ExactLanes | Pseudo::Demote | Pseudo::HelperLanes
        ),
        Op::Hardware(op) => op != exp && inst.op.excludes_helpers(),
    })
}
