//! Drops a scalar compare whose result scc still holds.
//!
//! The selector repeats a compare for each of its users, since it cannot know what will survive
//! between them:
//!
//! ```text
//! %c:scc = s_cmp_lt %x, %y
//! %low = s_cselect %a, %b, %c
//! %d:scc = s_cmp_lt %x, %y              dropped
//! %high = s_cselect %e, %f, %d          now reads %c
//! ```

use shc_machine::{File, InstFlags, InstId, Operand, Program};

/// The scheduler moves a compare and its users as one, so they must stay within so many
/// instructions.
const REACH: usize = 6;

/// The instruction that last set scc.
#[derive(Clone, Copy)]
struct Setter {
    inst: InstId,
    /// In the block's new list.
    index: usize,
}

/// What scc holds, as a block is swept.
#[derive(Default)]
pub struct Condition(Option<Setter>);

/// scc is always the last of the sources or of the results.
fn ends_in_scc(operands: &[Operand]) -> bool {
    operands
        .last()
        .is_some_and(|last| last.file() == Some(File::Scc))
}

impl Condition {
    /// If the instruction reads scc, points it at the compare that survived.
    #[inline]
    pub fn redirect_reader(&self, program: &mut Program, inst: InstId) {
        if let Some(setter) = self.0.filter(|_| ends_in_scc(program.srcs(inst))) {
            let scc = *program.defs(setter.inst).last().expect("scc");
            *program.operands_mut(inst).1.last_mut().expect("scc") = scc;
        }
    }

    /// Whether the instruction must stay, at this index of the new list.
    #[inline]
    pub fn keeps(&mut self, program: &Program, inst: InstId, index: usize) -> bool {
        let (defs, srcs) = program.operands(inst);
        if !ends_in_scc(defs) {
            // Turning the helper lanes off around it will overwrite scc.
            if program.insts[inst].flags.contains(InstFlags::EXACT) {
                self.0 = None;
            }
            return true;
        }
        let is_same = |setter: Setter| {
            index - setter.index <= REACH
                && program.op(setter.inst) == program.op(inst)
                && program.srcs(setter.inst) == srcs
        };
        let sets_only_scc = defs.len() == 1;
        if sets_only_scc && self.0.is_some_and(is_same) {
            return false;
        }
        self.0 = Some(Setter { inst, index });
        true
    }
}
