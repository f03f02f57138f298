//! Finds the instructions and the blocks in bare machine code, by following its branches.

use super::flow::{Flow, Join};
use super::survey::Survey;
use crate::{Config, Flags, Inst, Item, Op, decode};
use shc_support::Diagnostic;

/// Where an instruction is and where it leads, in words.
#[derive(Clone, Copy)]
struct Place {
    start: u32,
    end: u32,
    jumps_to: Option<u32>,
    falls_through: bool,
    /// The callee is taken to leave nothing under way, as LLVM's calling convention has it.
    calls: bool,
}

/// An analysis that [`Program::walk`] runs until it settles.
pub(super) trait Walker {
    type State: Join;

    fn step(&mut self, state: &mut Self::State, index: u32);

    /// Goes one way at a branch that has been stepped over.
    fn turn(&mut self, state: &mut Self::State, index: u32, taken: bool);
}

pub(super) struct Program<'a> {
    words: &'a [u32],
    pub survey: Survey,
    places: Vec<Place>,
    /// By word: the instruction that starts there.
    index_at: Vec<Option<u32>>,
    /// Where the blocks start, in order.
    leaders: Vec<u32>,
    /// The leaders that nothing found before them leads to.
    entries: Vec<u32>,
}

impl<'a> Program<'a> {
    /// Code starts at 0 and at any of `known` (in words) that is not reached from there. Without
    /// those, it also starts wherever unreached words decode cleanly up to an `s_endpgm`, which
    /// finds more kernels and passes over data.
    pub fn new(words: &'a [u32], config: Config, known: &[u32]) -> Result<Self, Diagnostic> {
        let mut survey = Survey::default();
        survey.reset(config);
        let index_at = vec![None; words.len()];
        let mut program = Self {
            words,
            survey,
            places: Vec::new(),
            index_at,
            leaders: Vec::new(),
            entries: Vec::new(),
        };
        for &start in known {
            program.enter(start)?;
        }
        if known.is_empty() {
            program.enter(0)?;
            program.enter_other_kernels()?;
        }
        program.leaders.sort_unstable();
        program.leaders.dedup();
        Ok(program)
    }

    fn enter_other_kernels(&mut self) -> Result<(), Diagnostic> {
        let (mut at, mut run) = (0, Vec::new());
        while at < self.words.len() {
            if let Some(index) = self.index_at[at] {
                at = self.places[index as usize].end as usize;
                run.clear();
            } else if let Ok((item, size)) = decode(&self.words[at..], self.survey.config()) {
                run.push(at as u32);
                at += size;
                match item.insts()[0].op {
                    Op::s_endpgm => run.drain(..).try_for_each(|start| self.enter(start))?,
                    Op::s_code_end => run.clear(),
                    _ => {}
                }
            } else {
                at += 1;
                run.clear();
            }
        }
        Ok(())
    }

    fn enter(&mut self, entry: u32) -> Result<(), Diagnostic> {
        if self.index_at.get(entry as usize) != Some(&None) {
            return Ok(());
        }
        self.entries.push(entry);
        let mut due = vec![entry];
        while let Some(mut at) = due.pop() {
            self.leaders.push(at);
            while self.index_at.get(at as usize) == Some(&None) {
                let place = self.add(at)?;
                due.extend(place.jumps_to);
                at = place.end;
                if !place.falls_through {
                    break;
                }
                if self.index_at.get(at as usize).is_some_and(Option::is_some) {
                    self.leaders.push(at);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, start: u32) -> Result<Place, Diagnostic> {
        let offset = 4 * start as usize;
        let (item, size) = decode(&self.words[start as usize..], self.survey.config())
            .map_err(|error| Diagnostic::at(offset, error.to_string()))?;
        let inst = &item.insts()[0];
        let end = start + size as u32;
        let leaves = inst
            .op
            .is(Flags::BRANCH | Flags::INDIRECT_JUMP | Flags::ENDS_PROGRAM);
        let calls = leaves && !inst.defs[0].is_none();
        let target = end
            .checked_add_signed(inst.mods.imm)
            .filter(|&target| target as usize <= self.words.len());
        if inst.op.is(Flags::BRANCH) && target.is_none() {
            return Err(Diagnostic::at(offset, "this branch leaves the code"));
        }
        let place = Place {
            start,
            end,
            jumps_to: target.filter(|&target| {
                inst.op.is(Flags::BRANCH) && (target as usize) < self.words.len()
            }),
            falls_through: !leaves || calls || inst.op.is(Flags::CONDITIONAL),
            calls,
        };
        self.index_at[start as usize] = Some(self.survey.push(item.insts()));
        self.places.push(place);
        Ok(place)
    }

    pub fn indices(&self) -> std::ops::Range<u32> {
        0..self.places.len() as u32
    }

    /// In bytes.
    pub fn offset(&self, index: u32) -> usize {
        4 * self.places[index as usize].start as usize
    }

    /// The instructions that lie after one in the code, as far as they are reached.
    pub fn after(&self, index: u32) -> impl Iterator<Item = u32> {
        let next = |&index: &u32| {
            *self
                .index_at
                .get(self.places[index as usize].end as usize)?
        };
        std::iter::successors(next(&index), next)
    }

    /// The byte offset that a branch leads to, if it leads back.
    pub fn loop_top(&self, index: u32) -> Option<usize> {
        let place = self.places[index as usize];
        place
            .jumps_to
            .filter(|&target| target <= place.start)
            .map(|target| 4 * target as usize)
    }

    pub fn item(&self, index: u32) -> Item {
        decode(&self.words[self.offset(index) / 4..], self.survey.config())
            .expect("it was decoded before")
            .0
    }

    /// The instruction, or the first half of a VOPD.
    pub fn inst(&self, index: u32) -> Inst {
        self.item(index).insts()[0]
    }

    /// Every entry starts in the state `fresh`.
    pub fn walk<W: Walker>(&self, walker: &mut W, fresh: &W::State) {
        let block_at = |start: u32| {
            self.leaders
                .binary_search(&start)
                .expect("it was made a leader")
        };
        let mut flow = Flow::default();
        flow.reset(self.leaders.len(), None);
        self.entries
            .iter()
            .for_each(|&entry| flow.reach(block_at(entry), fresh));
        let (mut state, mut taken) = (W::State::default(), W::State::default());
        while let Some(block) = flow.take(&mut state) {
            let (mut at, mut next_block) = (self.leaders[block], block + 1);
            while let Some(&Some(index)) = self.index_at.get(at as usize) {
                let place = self.places[index as usize];
                walker.step(&mut state, index);
                if let Some(target) = place.jumps_to {
                    taken.clone_from(&state);
                    walker.turn(&mut taken, index, true);
                    flow.reach(block_at(target), &taken);
                    walker.turn(&mut state, index, false);
                }
                if place.calls {
                    state.clone_from(fresh);
                }
                if !place.falls_through {
                    break;
                }
                at = place.end;
                // A branch may lead into the middle of an instruction.
                next_block += self.leaders[next_block..]
                    .iter()
                    .take_while(|&&leader| leader < at)
                    .count();
                if self.leaders.get(next_block) == Some(&at) {
                    flow.reach(next_block, &state);
                    break;
                }
            }
        }
    }
}
