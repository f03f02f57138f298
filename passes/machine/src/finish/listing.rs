//! Every instruction that the last stage handles, given or added, under one index.

use super::code::{Code, ISSUES_WITH_NEXT};
use shc_isa::hazards::Survey;
use shc_isa::{Config, Inst};
use std::ops::Range;

/// The given instructions come first, in order, with a VOPD pair as one.
#[derive(Default)]
pub(super) struct Listing {
    pub survey: Survey,
    /// Where each given instruction starts in `Code::insts`, and where the last one ends.
    given: Vec<u32>,
    added: Vec<Inst>,
    /// Where each block starts, and where the last one ends.
    block_starts: Vec<u32>,
}

impl Listing {
    pub fn survey(&mut self, code: &Code, config: Config) {
        self.survey.reset(config);
        self.given.clear();
        self.added.clear();
        self.block_starts.clear();
        let mut at = 0;
        for end in code
            .blocks
            .iter()
            .skip(1)
            .map(|&start| start as usize)
            .chain([code.insts.len()])
        {
            self.block_starts.push(self.given.len() as u32);
            while at < end {
                let inst = &code.insts[at];
                let halves = if inst.mods.imm == ISSUES_WITH_NEXT && inst.op.info().vopd.is_some() {
                    2
                } else {
                    1
                };
                self.survey.push(&code.insts[at..at + halves]);
                self.given.push(at as u32);
                at += halves;
            }
        }
        self.block_starts.push(self.given.len() as u32);
        self.given.push(at as u32);
    }

    pub fn block_count(&self) -> usize {
        self.block_starts.len() - 1
    }

    /// The given instructions of a block.
    pub fn block(&self, block: usize) -> Range<u32> {
        self.block_starts[block]..self.block_starts[block + 1]
    }

    pub fn add(&mut self, inst: Inst) -> u32 {
        self.added.push(inst);
        self.survey.push(&[inst])
    }

    /// One instruction, or the two halves of a VOPD.
    #[inline]
    pub fn insts<'a>(&'a self, code: &'a Code, index: u32) -> &'a [Inst] {
        let index = index as usize;
        match self.given.get(index + 1) {
            Some(&end) => &code.insts[self.given[index] as usize..end as usize],
            None => std::slice::from_ref(&self.added[index + 1 - self.given.len()]),
        }
    }
}
