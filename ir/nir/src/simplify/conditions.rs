//! What the ifs on the way to a block have decided: a condition holds in its then arm, and fails in
//! its else arm. If only one arm reaches the join, that goes on being so after the if.

use super::Simplifier;
use crate::*;

/// How far a condition is followed into the terms that it is made of.
const MOST_DEPTH: u8 = 2;

impl Function {
    /// Whether `later`, which does not come before `block`, lies in the arm or body that holds
    /// `block`.
    #[inline]
    pub fn encloses(&self, block: BlockId, later: BlockId) -> bool {
        self.blocks[block]
            .parent
            .is_none_or(|parent| match self.constructs[parent] {
                Construct {
                    kind: ConstructKind::If { first_else, .. },
                    ..
                } if block < first_else => later < first_else,
                construct => later < construct.after,
            })
    }
}

impl Simplifier {
    /// The value that a boolean has in every lane that gets here, if an if has decided it.
    #[inline]
    pub fn decided(&self, condition: Value) -> Option<bool> {
        let &(holds, from) = self.decisions.get(&condition)?;
        self.function()
            .encloses(from, self.current_block())
            .then_some(holds)
    }

    /// Records which arm of an if leads to the current block.
    pub(super) fn note_arm(&mut self, id: ConstructId, holds: bool) {
        if let (ConstructKind::If { condition, .. }, false) =
            (self.function().constructs[id].kind, self.verbatim)
        {
            self.decide(condition, holds, MOST_DEPTH);
        }
    }

    pub(super) fn note_join(&mut self, id: ConstructId) {
        let function = self.function();
        if let Construct {
            kind: ConstructKind::If { first_else, .. },
            after,
            ..
        } = function.constructs[id]
        {
            let ends = [first_else, after].map(|next| &function.blocks[BlockId(next.0 - 1)]);
            let [then, otherwise] = ends.map(|end| end.reachable && end.jump.is_none());
            if then != otherwise {
                self.note_arm(id, then);
            }
        }
    }

    fn decide(&mut self, condition: Value, holds: bool, depth: u8) {
        if self.decided(condition).is_some() || self.function().is_floating(condition) {
            return;
        }
        self.decisions
            .insert(condition, (holds, self.current_block()));
        match (
            self.function()[condition].op,
            holds,
            self.function().args(condition),
        ) {
            _ if depth == 0 => {}
            (Op::Inot, _, &[term]) => self.decide(term, !holds, depth - 1),
            (Op::Iand, true, &[a, b]) | (Op::Ior, false, &[a, b]) => {
                self.decide(a, holds, depth - 1);
                self.decide(b, holds, depth - 1);
            }
            _ => {}
        }
    }
}
