//! Loops and scopes that lanes leave at different times.
//!
//! A lane that breaks is turned off, and the wave goes round until no lane is left. Only then does
//! it leave the loop. Here is `loop { if (c) break; body }`:
//!
//! ```text
//!       selected                         lowered
//! BB0:  p_enter                          %entered = exec
//! BB1:  %c = ...                         %c = ...
//!       p_if %c  one_sided               %waiting = exec & ~%c;  exec = exec & %c
//!       to BB3 if exec is 0
//! BB2:  p_exit;  to BB4                  exec = 0
//! BB3:  to BB4
//! BB4:  p_else                           exec = %waiting
//!       to BB6 unless exec is 0
//! BB5:  to BB7
//! BB6:  body;  to BB1
//! BB7:  p_rejoin                         exec = %entered
//! ```
//!
//! A lane that breaks goes from BB2 straight to BB7, on the logical graph. The wave cannot follow
//! it, because other lanes wait in BB4. It goes there, and reaches BB7 through BB5 once none is
//! left. If four lanes enter, and lane 0 breaks on the first trip and the rest on the second:
//!
//! ```text
//!            exec in BB1    in BB2    after p_else
//! trip 1     1111           0001      1110            the body runs
//! trip 2     1110           1110      0000            the wave leaves, and BB7 restores 1111
//! ```
//!
//! Nothing records who broke: this loop keeps its lanes, so in the end it is all who entered.
//!
//! A loop that loses lanes, say to a `break` of an outer loop, cannot reason so. It *gathers* the
//! lanes that leave by its own exits: `%gathered` is 0 at `p_enter`, each `p_exit` adds exec to it,
//! and `p_rejoin` makes it the new exec. Several blocks assign that mask, so `mask_variables` puts
//! it into SSA form. Here lanes 0 to 2 are in an inner loop, which lane 1 leaves for good:
//!
//! ```text
//!                                          exec afterwards    %gathered    the outer loop saved
//! p_enter of the inner loop                0111               0000         0111
//! lane 0 breaks the inner loop             0110               0001
//! lane 1 breaks the outer loop             0100               0001
//! lane 2 breaks the inner loop             0000               0101
//! p_rejoin of the inner loop               0101                            lane 1 stays off
//! p_rejoin of the outer loop               0111                            lane 1 is back
//! ```
//!
//! There is no op for `continue`. It is a jump to the end of a scope around the loop's body.

use super::mask_variables::Assignment;
use super::{BlockLowering, KnownExec, OpenConstruct};
use shc_machine::{BlockId, Construct, Operand, Shape};

/// A block whose lanes jump to the end of a loop or a scope.
#[derive(Clone, Copy)]
pub struct Exit {
    block: BlockId,
    /// The exit of the same construct that comes before it in the layout.
    earlier: Option<usize>,
}

impl BlockLowering<'_> {
    /// Opens a loop or a scope. The same lanes stay on.
    pub(super) fn lower_enter(&mut self, construct: Construct) {
        let mask = match construct.shape {
            Shape::KeepsLanes => self.save_exec(),
            Shape::LosesLanes | Shape::OneSided => self.start_gathering(),
        };
        self.open(construct, mask);
    }

    /// Turns off the active lanes, which all jump to the end of the construct.
    pub(super) fn lower_exit(&mut self, construct: Construct) {
        // The ifs around the jump take what is left in exec for the lanes that finished their arm.
        self.set_exec(self.no_lanes());
        // If they must be gathered, that code goes in this block, before exec is cleared. It is
        // written later, once the `p_rejoin` has shown that all exits are known.
        let last_exit = &mut self.pass.constructs[construct.id].last_exit;
        let earlier = last_exit.replace(self.pass.exits.len());
        self.pass.exits.push(Exit {
            block: self.block,
            earlier,
        });
    }

    /// Turns on the lanes that wait for the end of the construct.
    pub(super) fn lower_rejoin(&mut self, construct: Construct) {
        match construct.shape {
            Shape::KeepsLanes => self.restore_exec(construct),
            Shape::LosesLanes | Shape::OneSided => self.wake_gathered_lanes(construct),
        }
        self.lower_mask_phis(construct);
    }

    /// `entered = exec`, unless there is such a copy already. It gives `entered`.
    fn save_exec(&mut self) -> Operand {
        self.known_copy_of_exec().unwrap_or_else(|| {
            let entered = self.new_mask();
            self.copy(entered, self.exec());
            self.known = KnownExec::SameAs(entered);
            entered
        })
    }

    /// `gathered = 0`, which gives `gathered`.
    fn start_gathering(&mut self) -> Operand {
        let gathered = self.new_mask();
        self.copy(gathered, self.no_lanes());
        gathered
    }

    /// `exec = gathered`, and back in each exit `gathered = gathered | exec`.
    fn wake_gathered_lanes(&mut self, construct: Construct) {
        let OpenConstruct {
            entry,
            mask: initial,
            last_exit,
        } = self.pass.constructs[construct.id];
        let exits = &self.pass.exits;
        let all_lanes = Operand::lanes(true, self.program.config);
        // An assignment changes only the active lanes' bits, so assigning all ones adds them.
        let latest_first = std::iter::successors(last_exit, |&exit| exits[exit].earlier);
        let assignments = latest_first.map(|exit| Assignment {
            block: exits[exit].block,
            value: all_lanes,
        });
        let variables = &mut self.pass.variables;
        let gathered = variables.value_of(self.program, initial, assignments, entry..=self.block);
        self.set_exec(gathered);
    }

    fn no_lanes(&self) -> Operand {
        Operand::lanes(false, self.program.config)
    }
}
