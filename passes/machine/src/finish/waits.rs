//! Inserts counter waits and hazard fixes, each as late and as weak as `shc_isa::hazards` allows.
//!
//! Requires: the only waits are those that order memory.
//! Ensures:  no path lacks a wait or a fix; waits with nothing to wait for and unreachable code are gone.
//! Cost:     code outside loops is walked once, a loop usually twice, and no block much more than `PATIENCE` times.

use super::code::{Code, Options};
use super::listing::Listing;
use shc_isa::hazards::{DEALLOC_VGPRS, Flow, Kinds, Model, State, Wait};
use shc_isa::{Flags, Inst, Op};
use std::ops::Range;

/// How often a block's state may change before the worst is assumed of it.
const PATIENCE: u8 = 12;

/// A wait also does the waiting for this many ALU instructions after the one that needs it. That gives up at most a
/// few cycles of overlap, and each wait that is saved would have taken a cycle to issue.
const LOOKAHEAD: usize = 3;

#[derive(Default)]
pub(super) struct Waits {
    model: Model,
    flow: Flow<State>,
    state: State,
    /// The instructions of every walk of a block; `blocks` has the last of each.
    order: Vec<u32>,
    blocks: Vec<Range<u32>>,
    frees_vgprs: bool,
}

impl Waits {
    pub fn insert(&mut self, listing: &mut Listing, code: &Code, options: &Options) {
        let config = listing.survey.config();
        // Giving the registers back early lets another wave start only if it is registers that keep it out.
        self.frees_vgprs = options.hints
            && config.info().frees_vgprs_early
            && listing.survey.vgprs() > config.register_budget(config.info().max_waves).vgprs;
        self.model.prepare(&listing.survey);
        self.order.clear();
        self.blocks.clear();
        self.blocks.resize(listing.block_count(), 0..0);
        self.flow.reset(listing.block_count(), Some(PATIENCE));
        self.flow.reach(0, &State::default());
        while let Some(block) = self.flow.take(&mut self.state) {
            let start = self.order.len() as u32;
            self.walk(listing, code, block);
            self.blocks[block] = start..self.order.len() as u32;
        }
    }

    /// The instructions of a block, as indices into the listing.
    pub fn block(&self, block: usize) -> &[u32] {
        &self.order[self.blocks[block].start as usize..self.blocks[block].end as usize]
    }

    fn walk(&mut self, listing: &mut Listing, code: &Code, block: usize) {
        let given = listing.block(block);
        let mut asked = Wait::NONE;
        for index in given.clone() {
            let facts = *listing.survey.facts(index);
            if facts.kinds.contains(Kinds::COUNTER_WAIT) {
                asked = asked.and(self.state.useful(facts.wait));
                continue;
            }
            let wait = std::mem::replace(&mut asked, Wait::NONE)
                .and(self.state.wait_before(&listing.survey, &facts));
            if wait != Wait::NONE {
                self.wait(listing, wait.and(self.due_soon(listing, index..given.end)));
            }
            while let Some(fix) = self.model.fix_before(&self.state, &listing.survey, &facts) {
                self.add(listing, fix);
            }
            if facts.op == Op::s_endpgm {
                return self.end(listing, index);
            }
            self.emit(listing, index);
            if facts.kinds.contains(Kinds::BRANCH) {
                assert!(facts.op.is(Flags::BRANCH), "{} leads to no block", facts.op);
                self.flow
                    .reach(listing.insts(code, index)[0].mods.imm as usize, &self.state);
                if !facts.op.is(Flags::CONDITIONAL) {
                    return;
                }
            }
        }
        self.wait(listing, asked);
        if block + 1 < listing.block_count() {
            self.flow.reach(block + 1, &self.state);
        }
    }

    /// What the few instructions after the first of `rest` will wait for. No memory access or branch is held up.
    fn due_soon(&self, listing: &Listing, rest: Range<u32>) -> Wait {
        let survey = &listing.survey;
        let is_alu = |index: &u32| {
            !survey
                .facts(*index)
                .kinds
                .intersects(Kinds::MEMORY | Kinds::BRANCH)
        };
        let soon = (rest.start..rest.end - 1)
            .take(LOOKAHEAD)
            .take_while(is_alu)
            .map(|index| survey.facts(index + 1));
        soon.fold(Wait::NONE, |wait, facts| {
            wait.and(self.state.wait_before(survey, facts))
                .and(self.state.useful(facts.wait))
        })
    }

    fn end(&mut self, listing: &mut Listing, endpgm: u32) {
        if self.frees_vgprs && self.state.only_stores_remain() {
            self.add(listing, Inst::immediate(Op::s_nop, 0));
            self.add(listing, Inst::immediate(Op::s_sendmsg, DEALLOC_VGPRS));
        }
        self.order.push(endpgm);
    }

    fn wait(&mut self, listing: &mut Listing, wait: Wait) {
        for inst in wait.insts(listing.survey.config().target) {
            self.add(listing, inst);
        }
    }

    fn add(&mut self, listing: &mut Listing, inst: Inst) {
        let index = listing.add(inst);
        self.emit(listing, index);
    }

    #[inline]
    fn emit(&mut self, listing: &Listing, index: u32) {
        self.order.push(index);
        self.model.step(&mut self.state, &listing.survey, index);
    }
}
