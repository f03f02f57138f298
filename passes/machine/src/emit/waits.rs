//! Inserts waits for memory and fixes for hazards, each as late and as weak as is safe.
//!
//! # Counters
//!
//! The hardware does not track which registers a load has yet to write. It only counts a wave's
//! unfinished memory operations, in a few counters: vector loads, vector stores, LDS accesses and
//! scalar loads, of which older chips merge some. `s_waitcnt vmcnt(N)` stalls the wave until at
//! most N are left in that counter. Without it, a use simply reads the register's old value.
//!
//! The operations of one counter mostly return in order. So a load has ended once the count is down
//! to the number of those issued after it, and these later ones can stay under way:
//!
//! ```text
//! global_load_dword v1, ...     unfinished: v1
//! global_load_dword v2, ...     unfinished: v1, with one after it, and v2
//! s_waitcnt vmcnt(1)            inserted: at most one is left, and that can only be v2
//! v_add_f32 v3, v1, v1
//! ```
//!
//! Scalar loads return in any order. While one is counted, only a count of 0 proves anything.
//!
//! # Hazards
//!
//! Some pairs of instructions go wrong if they come too close, because the hardware lacks an
//! interlock between them. The first of such a pair opens a window. The second may issue only once
//! enough instructions have passed, or a fix such as `s_nop` has closed the window.
//!
//! `shc_isa::hazards` has the counters of each chip and the table of hazards, which `shc check`
//! reads too. Its [`State`] holds the unfinished operations and the open windows at one point of a
//! program. This pass decides where the waits and fixes go.
//!
//! From gfx11 on, interpolations and parameter loads have fields that wait. Those are filled in
//! first, so that they seldom need an instruction before them.
//!
//! # Branches and loops
//!
//! The state at a block's start must cover every path to it, so this is a forward data-flow
//! problem, solved with a worklist (Kildall, "A Unified Approach to Global Program Optimization",
//! 1973). Where paths join, an operation is unfinished if it is on any of them, with the fewest
//! operations after it that any has.
//!
//! ```text
//! loop: v_add_f32 v3, v3, v1        first walk: nothing is unfinished, so no wait
//!       global_load_dword v1, ...
//!       global_load_dword v2, ...
//!       s_cbranch_scc1 loop         brings "v1, with one after it" to the top
//! ```
//!
//! The top's state has grown, so the block is walked again, and gets `vmcnt(1)` before the sum.
//! The back edge then brings nothing new. Each walk lays its block out afresh, and the last stands.
//!
//! # Why waits and hazards are one pass
//!
//! Each changes what the other needs. A wait is an instruction, so it counts towards closing a
//! window, and some waits close one outright. The other way round, the fix for gfx10's hazard of
//! LDS and vector memory across a branch is a wait for all stores, after which a fence has none to
//! wait for. Two passes in either order would add needless instructions, and walk each loop twice
//! as often.
//!
//! Requires: the only waits in the code are those of fences.
//! Ensures:  no path lacks a wait or a fix. Waits with nothing to wait for are gone, and so is code
//!           that no path reaches.
//! Cost:     code outside loops is walked once, a loop usually twice, and no block much more than
//!           `PATIENCE` times.

use super::sequence::Slot;
use super::{Code, Link, Sequence};
use shc_isa::hazards::{DEALLOC_VGPRS, Facts, Flow, Kinds, Model, State, Wait};
use shc_isa::{Flags, Inst, Op};
use std::ops::Range;

/// How often a block's state may grow before the worst is assumed of it. Counts only fall, so the
/// walks would end anyway, but a deep nest of loops could take many.
const PATIENCE: u8 = 12;

/// A wait also does the waiting for this many instructions after the one that needs it. That gives
/// up a few cycles of overlap at most, and each wait that is saved would have taken one to issue.
const LOOKAHEAD: usize = 3;

/// When a wave gives its VGPRs back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VgprRelease {
    /// When it has ended, which is not before its last store has.
    #[default]
    AtEnd,
    /// While it waits for its last stores, if the chip can and another wave gains from it.
    Early,
}

/// The pass `waits`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Waits {
    /// The hazard rules that bear on this code.
    model: Model,
    /// The state at the start of each block, and the worklist.
    flow: Flow<State>,
    /// The state at the instruction that the walk has come to.
    state: State,
    release: VgprRelease,
}

impl Waits {
    /// Replaces `sequence` with the code's lines and all that must stand between them.
    pub fn run(&mut self, code: &Code, release: VgprRelease, sequence: &mut Sequence) {
        sequence.reset(code);
        self.model.prepare(&sequence.survey);
        self.release = match release {
            VgprRelease::Early if gains_from_early_release(sequence) => VgprRelease::Early,
            _ => VgprRelease::AtEnd,
        };

        // A wave starts with nothing under way. A block that is never reached stays empty.
        self.flow.reset(sequence.blocks.len(), Some(PATIENCE));
        self.flow.reach(0, &State::default());
        while let Some(block) = self.flow.take(&mut self.state) {
            let start = sequence.slots.len() as u32;
            self.walk(code, block, sequence);
            sequence.blocks[block] = start..sequence.slots.len() as u32;
        }
    }

    /// Lays one block out from the state at its start, and hands the state on to its successors.
    fn walk(&mut self, code: &Code, block: usize, sequence: &mut Sequence) {
        let lines = code.block(block);
        // A fence's wait is held back, to share an instruction with that of the next line.
        let mut fence = Wait::NONE;
        for place in lines.clone() {
            let mut index = place;
            let mut facts = *sequence.survey.facts(index);
            if facts.op.has_own_waits() {
                let inst = code.lines[index as usize].inst;
                let survey = &sequence.survey;
                index = sequence.add(self.model.with_own_waits(&self.state, survey, &facts, inst));
                facts = *sequence.survey.facts(index);
            }
            if facts.kinds.contains(Kinds::COUNTER_WAIT) {
                fence = fence.and(self.state.useful(facts.wait));
                continue;
            }

            // The wait comes before the fixes, since it may make one of them needless.
            let wait = fence.and(self.state.wait_before(&sequence.survey, &facts));
            fence = Wait::NONE;
            if wait != Wait::NONE {
                let soon = self.due_soon(place..lines.end, sequence);
                self.insert_wait(wait.and(soon), sequence);
            }
            self.fix_hazards(&facts, sequence);

            if facts.op == Op::s_endpgm {
                return self.end_program(index, sequence);
            }
            self.issue(index, sequence);
            if facts.kinds.contains(Kinds::BRANCH) {
                let Link::Branch(target) = code.lines[index as usize].link else {
                    panic!("{} leads to no block", facts.op);
                };
                self.flow.reach(target.0 as usize, &self.state);
                if !facts.op.is(Flags::CONDITIONAL) {
                    return;
                }
            }
        }
        // The next block may have other predecessors, which are not to pay for this fence.
        self.insert_wait(fence, sequence);
        if block + 1 < sequence.blocks.len() {
            self.flow.reach(block + 1, &self.state);
        }
    }

    /// What the few lines after the first of `rest` will wait for.
    fn due_soon(&self, rest: Range<u32>, sequence: &Sequence) -> Wait {
        let survey = &sequence.survey;
        let mut wait = Wait::NONE;
        for index in (rest.start + 1..rest.end).take(LOOKAHEAD) {
            // An access should start as early as it can, and a branch may lead away from the use.
            let held_up = survey.facts(index - 1);
            if held_up.kinds.intersects(Kinds::MEMORY | Kinds::BRANCH) {
                break;
            }
            let facts = survey.facts(index);
            if facts.op.has_own_waits() {
                break;
            }
            wait = wait.and(self.state.wait_before(survey, facts));
            wait = wait.and(self.state.useful(facts.wait));
        }
        wait
    }

    /// One wait can take several instructions, on a chip that has one for each counter.
    fn insert_wait(&mut self, wait: Wait, sequence: &mut Sequence) {
        for inst in wait.insts(sequence.survey.config().target) {
            self.insert(inst, sequence);
        }
    }

    /// Asks again after each fix, since one often closes other windows as well.
    #[inline]
    fn fix_hazards(&mut self, next: &Facts, sequence: &mut Sequence) {
        while let Some(fix) = self.model.fix_before(&self.state, &sequence.survey, next) {
            self.insert(fix, sequence);
        }
    }

    fn end_program(&mut self, endpgm: u32, sequence: &mut Sequence) {
        // The release takes the scratch memory too, so no load or scratch store may be under way.
        if self.release == VgprRelease::Early && self.state.only_stores_remain() {
            // The message is a hazard unless an `s_nop` comes before it.
            self.insert(Inst::immediate(Op::s_nop, 0), sequence);
            self.insert(Inst::immediate(Op::s_sendmsg, DEALLOC_VGPRS), sequence);
        }
        sequence.slots.push(Slot::Line(endpgm));
    }

    fn insert(&mut self, inst: Inst, sequence: &mut Sequence) {
        let index = sequence.add(inst);
        self.issue(index, sequence);
    }

    /// Gives a line the next slot, and steps the state over it.
    #[inline]
    fn issue(&mut self, index: u32, sequence: &mut Sequence) {
        sequence.slots.push(Slot::Line(index));
        self.model.step(&mut self.state, &sequence.survey, index);
    }
}

/// Free registers let another wave start only if it is registers that keep it out.
fn gains_from_early_release(sequence: &Sequence) -> bool {
    let config = sequence.survey.config();
    config.info().frees_vgprs_early
        && sequence.survey.vgprs() > config.register_budget(config.info().max_waves).vgprs
}
