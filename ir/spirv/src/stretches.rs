//! Cuts long else-if chains and long switches into stretches, so that their SSA form is linear in
//! their length.
//!
//! Say that each of N arms changes a variable of its own. In an else-if chain, the join of every
//! `if` needs a phi for each variable below it. After a switch, each of the N phis has N sources.
//! Either way that is N² operands. So after some arms the constructs are closed, and the lanes that
//! have taken no arm yet go on under a flag:
//!
//! ```text
//! if a { A } else {                     waiting = 0
//!   if b { B } else {                   if a { A } else {
//!     if c { C } else {                   if b { B } else { waiting = 1 } }
//!       if d { D } } } }                if waiting == 1 {
//!                                         if c { C } else {
//!                                           if d { D } } }
//! ```
//!
//! Each arm and each condition is run by the same lanes as before, and a phi now spans one stretch.
//! The nesting stays shallow too, so the wave keeps few masks of waiting lanes.

use crate::binary::{Result, operands_at};
use crate::ids::Definition;
use crate::structure::Action;
use crate::translator::Translator;
use shc_nir::simplify::Variable;
use shc_nir::{BlockId, ConstructId, Op, Type};
use shc_support::HashMap;

/// The arms of a stretch.
pub const STRETCH_ARMS: u32 = 16;

/// The variable that counts the stretches which a lane has come through without taking any arm. A
/// boolean would cost a merge of lane masks at every join, and would have to be cleared for each
/// stretch.
#[derive(Clone, Copy)]
pub struct Waiting {
    variable: Variable,
    /// The stretches that have ended.
    count: u64,
}

/// An open `if` whose else arm is being read.
struct Link {
    /// The step that opened it.
    opening: u32,
    /// A later `if` continues the chain if nothing happens between its end and this step.
    tail: u32,
    /// How many links of the chain, up to this one, have a then arm that reaches the join.
    joining_arms: u32,
    stretch: Option<Stretch>,
    /// The `if waiting` in its else arm.
    guard: Option<ConstructId>,
}

#[derive(Clone, Copy)]
struct Stretch {
    waiting: Waiting,
    /// The link in whose else arm the stretches lie, one after the other.
    holder: usize,
    /// Where this stretch starts, in the output and in the module.
    first_block: BlockId,
    first_word: u32,
}

#[derive(Default)]
pub struct Chains {
    links: Vec<Link>,
    /// For each word that is an operand of an instruction, the last place at which it is. Only a
    /// cut fills it.
    last_mentions: HashMap<u32, u32>,
}

impl Chains {
    pub fn clear(&mut self) {
        self.links.clear();
        self.last_mentions.clear();
    }
}

impl Translator {
    pub fn declare_waiting(&mut self) -> Waiting {
        let waiting = Waiting {
            variable: self.nir.declare(Type::B32),
            count: 0,
        };
        self.write_count(waiting);
        waiting
    }

    /// Marks the lanes that are active at the end of a stretch, which have taken none of its arms.
    pub fn mark_waiting(&mut self, waiting: &mut Waiting) {
        waiting.count += 1;
        self.write_count(*waiting);
    }

    fn write_count(&mut self, waiting: Waiting) {
        let count = self.nir.constant(32, waiting.count);
        self.nir.write(waiting.variable, count);
    }

    /// Ends the `if` around the last stretch, and begins the one around the next.
    pub fn next_guard(
        &mut self,
        waiting: Waiting,
        last: Option<ConstructId>,
    ) -> Result<ConstructId> {
        self.end_guard(last);
        let passed = self.nir.read(waiting.variable);
        let is_waiting = self.with_constant(Op::Ieq, passed, waiting.count);
        self.begin(|nir| nir.begin_if(is_waiting))
    }

    /// Ends an `if` that has no else arm.
    pub fn end_guard(&mut self, guard: Option<ConstructId>) {
        if let Some(guard) = guard {
            self.begin_else(guard);
            self.end(guard);
        }
    }

    /// Notes that the else arm of the `if` at this step has just begun, and ends a stretch there if
    /// one is due.
    pub fn extend_chain(&mut self, words: &[u32], opening: u32, construct: ConstructId) -> Result {
        let Action::If { otherwise, end, .. } = self.structure.steps[opening as usize].action
        else {
            unreachable!("an else belongs to an if")
        };
        let mut link = Link {
            opening,
            tail: end,
            joining_arms: 0,
            stretch: None,
            guard: None,
        };
        if let Some(outer) = self
            .control
            .chains
            .links
            .last()
            .filter(|outer| self.is_idle(end + 1, outer.tail))
        {
            link.joining_arms = outer.joining_arms;
            link.stretch = outer.stretch;
        }
        link.joining_arms += u32::from(self.control.has_edge_out_of(construct));
        let index = self.control.chains.links.len();
        let (joining_arms, stretch) = (link.joining_arms, link.stretch);
        self.control.chains.links.push(link);

        // Once an earlier arm reaches the end of the chain, nothing that a stretch defines can be
        // used after it.
        let Action::Block(block) = self.structure.steps[otherwise as usize + 1].action else {
            return Ok(());
        };
        let first_word = self.survey.blocks[block as usize].body_start;
        let (waiting, holder) = match stretch {
            None if joining_arms >= STRETCH_ARMS => (self.declare_waiting(), index),
            Some(mut stretch) if index - stretch.holder >= STRETCH_ARMS as usize => {
                if self.is_used_later(words, stretch, first_word)? {
                    self.control.chains.links[index].stretch = None;
                    self.control.chains.links[index].joining_arms = 0;
                    return Ok(());
                }
                self.mark_waiting(&mut stretch.waiting);
                self.end_stretch(stretch, end)?;
                (stretch.waiting, stretch.holder)
            }
            _ => return Ok(()),
        };
        let first_block = self.nir.current_block();
        self.control.chains.links[holder].stretch = Some(Stretch {
            waiting,
            holder,
            first_block,
            first_word,
        });
        Ok(())
    }

    /// Closes the stretch's links early. Their own closing steps, from `tail` on, will then do
    /// nothing.
    fn end_stretch(&mut self, stretch: Stretch, tail: u32) -> Result {
        while self.control.chains.links.len() > stretch.holder + 1 {
            let link = self
                .control
                .chains
                .links
                .pop()
                .expect("a link of the stretch");
            let construct = self.control.forget_construct(link.opening);
            self.end(construct);
        }
        let last_guard = self.control.chains.links[stretch.holder].guard;
        let guard = self.next_guard(stretch.waiting, last_guard)?;
        let holder = &mut self.control.chains.links[stretch.holder];
        holder.guard = Some(guard);
        holder.tail = tail;
        Ok(())
    }

    /// Comes before the end of the construct that this step opened.
    pub fn end_link(&mut self, opening: u32) {
        if let Some(link) = self
            .control
            .chains
            .links
            .pop_if(|link| link.opening == opening)
        {
            self.end_guard(link.guard);
        }
    }

    /// Whether the steps from `first` up to `end` add nothing to the output.
    fn is_idle(&self, first: u32, end: u32) -> bool {
        let is_idle = |step: u32| match self.structure.steps[step as usize].action {
            Action::End { opening } => !self.control.has_construct(opening),
            Action::Block(block) => {
                let block = self.survey.blocks[block as usize];
                block.phis.len == 0 && block.body_start == block.terminator
            }
            _ => false,
        };
        first <= end && (first..end).all(is_idle)
    }

    fn find_last_mentions(&mut self, words: &[u32]) -> Result {
        let mut mention = |word: u32, at: u32| {
            let last = self.control.chains.last_mentions.entry(word).or_default();
            *last = at.max(*last);
        };
        let mut at = self.survey.functions[0].at;
        while let Some(&first) = words.get(at as usize) {
            let operands = operands_at(words, at)?;
            if first & 0xffff != spirv::Op::Line as u32 {
                operands.iter().for_each(|&word| mention(word, at));
            }
            at += 1 + operands.len() as u32;
        }
        // A phi reads its value at the end of the predecessor, which may stand after the phi.
        for input in &self.survey.phi_inputs {
            if let Definition::Block(from) = self.ids.get(input.from_label).definition {
                mention(input.value, self.survey.blocks[from as usize].terminator);
            }
        }
        Ok(())
    }

    /// Whether a value that the stretch has defined may be used from this word on. A literal that
    /// looks like its id counts too, which at worst prevents a cut.
    fn is_used_later(&mut self, words: &[u32], stretch: Stretch, from: u32) -> Result<bool> {
        if self.control.chains.last_mentions.is_empty() {
            self.find_last_mentions(words)?;
        }
        let Some(span) = words.get(stretch.first_word as usize..from as usize) else {
            return Ok(true);
        };
        let is_mentioned_later = |id| {
            self.control
                .chains
                .last_mentions
                .get(id)
                .is_some_and(|&last| last >= from)
        };
        Ok(span
            .iter()
            .any(|id| self.ids.get(*id).block >= stretch.first_block && is_mentioned_later(id)))
    }
}
