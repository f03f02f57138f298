//! The code with what `waits` and `hints` add to it.
//!
//! An instruction is large, and `waits` lays a loop out more than once. So the lines stay where
//! they are, and a sequence orders their indices.

use super::{Code, Line, Link};
use shc_isa::hazards::Survey;
use shc_isa::{Inst, Op};
use std::ops::Range;

/// A place in the order of issue.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// A line of the code, or past their count, an added one. The survey has the same indices.
    Line(u32),
    /// `s_clause` or `s_delay_alu` with its immediate. No rule asks about these.
    Hint(Op, u16),
}

/// The order in which the lines of a [`Code`] and those added to it are issued.
#[derive(Default)]
pub struct Sequence {
    /// What each line reads, writes and counts as.
    pub(super) survey: Survey,
    added: Vec<Line>,
    /// A slot that lies in no block is left over from an earlier try.
    pub(super) slots: Vec<Slot>,
    pub(super) blocks: Vec<Range<u32>>,
    pub(super) has_hints: bool,
}

impl Sequence {
    /// Surveys the code, and leaves every block empty.
    pub(super) fn reset(&mut self, code: &Code) {
        self.survey.reset(code.config);
        for line in &code.lines {
            match line.link {
                Link::Dual(_) => self.survey.push(code.item(line).insts()),
                _ => self.survey.push(std::slice::from_ref(&line.inst)),
            };
        }
        self.added.clear();
        self.slots.clear();
        self.blocks.clear();
        self.blocks.resize(code.block_starts.len(), 0..0);
        self.has_hints = false;
    }

    /// Takes code as it stands, such as that of a dump which has its waits already.
    pub fn adopt(&mut self, code: &Code) {
        self.reset(code);
        for (index, Line { inst, .. }) in (0..).zip(&code.lines) {
            let is_hint = matches!(inst.op, Op::s_clause | Op::s_delay_alu);
            self.has_hints |= is_hint;
            self.slots.push(if is_hint {
                Slot::Hint(inst.op, inst.mods.imm as u16)
            } else {
                Slot::Line(index)
            });
        }
        for (block, slots) in self.blocks.iter_mut().enumerate() {
            *slots = code.block(block);
        }
    }

    /// Gives a new instruction its index. It has no slot yet.
    pub(super) fn add(&mut self, inst: Inst) -> u32 {
        self.added.push(inst.into());
        self.survey.push(&[inst])
    }

    #[inline]
    pub(super) fn line<'a>(&'a self, code: &'a Code, index: u32) -> &'a Line {
        let index = index as usize;
        let given = code.lines.get(index);
        given.unwrap_or_else(|| &self.added[index - code.lines.len()])
    }

    pub(super) fn block(&self, block: usize) -> &[Slot] {
        let Range { start, end } = self.blocks[block];
        &self.slots[start as usize..end as usize]
    }

    /// The same instructions as plain code, for a dump.
    pub fn to_code(&self, code: &Code) -> Code {
        let mut plain = code.clone();
        plain.lines.clear();
        plain.block_starts.clear();
        for block in 0..self.blocks.len() {
            plain.start_block();
            for &slot in self.block(block) {
                match slot {
                    Slot::Line(index) => plain.push(*self.line(code, index)),
                    Slot::Hint(op, immediate) => plain.push(Inst::immediate(op, immediate.into())),
                }
            }
        }
        plain
    }
}
