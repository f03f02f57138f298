//! Divergent ifs.
//!
//! The examples have four lanes, of which lane 3 was idle before the if. Lane 0 is on the right.
//! The condition `%c` is 1011: its bit for the idle lane is garbage, as in any boolean. The
//! masks that this pass makes are different: their bits for idle lanes are always 0.
//!
//! An if that keeps its lanes saves those that enter:
//!
//! ```text
//!                                                     exec after
//!                                                     0111
//! p_if %c     %entered = exec;  exec = exec & %c      0011    lanes 0 and 1 run the then arm
//! p_else      exec = %entered & ~exec                 0100    lane 2 runs the else arm
//! p_endif     exec = %entered                         0111
//! ```
//!
//! Now let lane 1 break out of a loop from inside the then arm. The code above would go wrong
//! twice: `p_else` would take lane 1 for an else lane, and `p_endif` would wake it. So an if that
//! loses lanes records who waits instead:
//!
//! ```text
//! p_if %c     %waiting = exec & ~%c                           lane 2 waits for the else arm
//!             exec = exec & %c                        0011
//!   ...                                               0001    lane 1 has jumped away
//! p_else      %finished = exec;  exec = %waiting      0100    lane 0 waits for the end
//! p_endif     exec = exec | %finished                 0101
//! ```
//!
//! In a *one-sided* if, such as `if (c) break;`, all the then lanes jump away. None waits for the
//! end, so `p_else` is just `exec = %waiting`, and selection makes no `p_endif`. (Text may have
//! one, or give a loop this shape. It is then lowered like any construct that loses lanes.)

use super::masks::{MaskOp, and_save_exec};
use super::{BlockLowering, KnownExec};
use shc_machine::{Construct, Operand, Shape};

impl BlockLowering<'_> {
    /// Leaves on the lanes of the then arm.
    pub(super) fn lower_if(&mut self, construct: Construct, condition: Operand) {
        let mask = match (construct.shape, self.known_copy_of_exec()) {
            (Shape::KeepsLanes, None) => self.save_and_narrow_exec(condition),
            (Shape::KeepsLanes, Some(entered)) => {
                self.narrow_exec(condition);
                entered
            }
            (Shape::LosesLanes | Shape::OneSided, _) => {
                let waiting = self.set_else_lanes_aside(condition);
                self.narrow_exec(condition);
                waiting
            }
        };
        self.open(construct, mask);
    }

    /// Switches from the lanes of the then arm to those of the else arm.
    pub(super) fn lower_else(&mut self, construct: Construct) {
        match construct.shape {
            Shape::KeepsLanes => self.invert_exec(construct),
            Shape::LosesLanes => self.swap_with_waiting_lanes(construct),
            Shape::OneSided => self.set_exec(self.mask_of(construct)),
        }
    }

    /// Turns on the lanes that came to the end of either arm.
    pub(super) fn lower_end_if(&mut self, construct: Construct) {
        match construct.shape {
            Shape::KeepsLanes => self.restore_exec(construct),
            Shape::LosesLanes | Shape::OneSided => self.wake_waiting_lanes(construct),
        }
        self.lower_mask_phis(construct);
    }

    /// `entered = exec; exec = exec & condition`, which gives `entered`.
    fn save_and_narrow_exec(&mut self, condition: Operand) -> Operand {
        let entered = self.new_mask();
        let inst = and_save_exec(self.program, entered, condition);
        self.pass.insts.push(inst);
        self.known = KnownExec::Unknown;
        entered
    }

    /// `exec = exec & condition`
    fn narrow_exec(&mut self, condition: Operand) {
        if self.known == KnownExec::AllLanes {
            // With no idle lanes, the condition has no garbage bits to clear.
            self.set_exec(condition);
        } else {
            self.compute_exec(MaskOp::And(self.exec(), condition));
        }
    }

    /// `waiting = exec & ~condition`, which gives `waiting`.
    fn set_else_lanes_aside(&mut self, condition: Operand) -> Operand {
        let waiting = self.new_mask();
        self.compute(waiting, MaskOp::AndNot(self.exec(), condition));
        waiting
    }

    /// `exec = entered & ~exec`. No lane was lost, so exec still holds all the then lanes. That
    /// is also true if the wave skipped the arm, since it does so only when there are none.
    fn invert_exec(&mut self, construct: Construct) {
        let entered = self.mask_of(construct);
        self.compute_exec(MaskOp::AndNot(entered, self.exec()));
    }

    /// `finished = exec; exec = waiting`. From here on, it is the finished lanes that wait.
    fn swap_with_waiting_lanes(&mut self, construct: Construct) {
        let waiting = self.mask_of(construct);
        let finished = self.new_mask();
        self.copy(finished, self.exec());
        self.set_exec(waiting);
        self.pass.constructs[construct.id].mask = finished;
    }

    /// `exec = exec | waiting`
    fn wake_waiting_lanes(&mut self, construct: Construct) {
        let waiting = self.mask_of(construct);
        self.compute_exec(MaskOp::Or(self.exec(), waiting));
    }
}
