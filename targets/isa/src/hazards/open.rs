//! The hazard windows that are open at a point of the program: the one machine that runs every
//! rule.

use super::facts::{Facts, Kinds, Roles, Span};
use super::flow::Join;
use super::rule::{BlindSpot, Link, Past, Rule};
use super::rulebook::{Bearing, Rulebook};
use super::survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    /// The first instruction's index; after a join, one of them.
    pub origin: u32,
    /// Its registers; empty if the rule does not care.
    pub span: Span,
    /// What else the last instruction is compared with: the whole tuple, the op, or the second
    /// register written.
    detail: Span,
    /// An index into the rules in force.
    pub rule: u8,
    stage: Stage,
    /// It has passed its rule's blind spot. Only the checker sets it.
    pub excused: bool,
    /// What is left of the rule's counts.
    pub left: [u8; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    BeforeAcross,
    BeforeSecondWrite,
    Armed,
}

#[derive(Debug, Default)]
pub(super) struct Open {
    windows: Vec<Window>,
    /// A bit for each rule that has a window.
    rules: u64,
    /// The SGPRs that a VALU instruction has read. On gfx1100 only lane masks, as ACO and as LLVM
    /// remember them.
    read: [u128; 2],
}

impl Clone for Open {
    fn clone(&self) -> Self {
        Self {
            windows: self.windows.clone(),
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.windows.clone_from(&source.windows);
        (self.rules, self.read) = (source.rules, source.read);
    }
}

fn op_as_detail(facts: &Facts) -> Span {
    Span {
        start: facts.op as u16,
        end: 0,
    }
}

impl Open {
    #[inline]
    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    /// A quick test before `broken_by`.
    #[inline]
    pub fn may_be_broken(&self, bearing: Bearing) -> bool {
        self.rules & bearing.breaks != 0
    }

    /// The windows that this instruction must not come in.
    #[inline]
    pub fn broken_by(
        &self,
        book: &Rulebook,
        survey: &Survey,
        facts: &Facts,
        bearing: Bearing,
    ) -> impl Iterator<Item = &Window> {
        self.windows.iter().filter(move |window| {
            if window.stage != Stage::Armed || bearing.breaks >> window.rule & 1 == 0 {
                return false;
            }
            let rule = book.rule(window.rule);
            let touches = |span: Span| {
                survey
                    .spans(facts, rule.then.roles)
                    .any(|own| own.overlaps(span))
            };
            match rule.link {
                Link::Unrelated => true,
                Link::Overlap => {
                    touches(window.span) && (rule.second_write.is_none() || touches(window.detail))
                }
                Link::SeparateOperands => {
                    let has_both =
                        |own: Span| own.overlaps(window.span) && own.overlaps(window.detail);
                    touches(window.span)
                        && touches(window.detail)
                        && !survey.spans(facts, rule.then.roles).any(has_both)
                }
                Link::Unfinished => {
                    let followers = rule.counts[0].1 - window.left[0];
                    touches(window.span) && facts.unfinished_valu > followers
                }
                Link::OtherOp => touches(window.span) && op_as_detail(facts) != window.detail,
                Link::PartOverlap => survey
                    .spans(facts, rule.then.roles)
                    .any(|own| own.overlaps(window.span) && own != window.detail),
            }
        })
    }

    pub fn excuse(&mut self, book: &Rulebook, spot: BlindSpot, passes: impl Fn(&Window) -> bool) {
        for window in &mut self.windows {
            window.excused |= book.rule(window.rule).blind_spot == Some(spot) && passes(window);
        }
    }

    pub fn close(&mut self, rule: u8) {
        self.windows.retain(|window| window.rule != rule);
        self.rules &= !(1 << rule);
    }

    #[inline]
    pub fn step(&mut self, book: &Rulebook, survey: &Survey, index: u32, bearing: Bearing) {
        let facts = survey.facts(index);
        if self.rules & bearing.moves != 0 {
            self.advance(book, survey, facts, bearing);
        }
        if facts.kinds.contains(Kinds::VALU_READING_SCALAR) {
            if book.notes_pairs {
                let pairs = |span: Span| Span {
                    start: span.start & !1,
                    end: span.end.next_multiple_of(2),
                };
                let reads = survey.spans(facts, Roles::READS_SGPR | Roles::READS_VCC);
                self.read[0] |= reads.fold(0, |bits, span| bits | pairs(span).scalar_bits());
            } else {
                self.read[0] = 0;
            }
        }
        let mut opens = bearing.opens;
        while opens != 0 {
            let number = opens.trailing_zeros() as u8;
            self.open(number, book.rule(number), survey, index);
            opens &= opens - 1;
        }
        if book.notes_masks
            && facts
                .roles
                .intersects(Roles::WRITES_SCALAR | Roles::LANE_MASK)
        {
            let bits = |roles| {
                survey
                    .spans(facts, roles)
                    .fold(0, |bits, span| bits | span.scalar_bits())
            };
            let masks = bits(Roles::LANE_MASK);
            self.read = [
                self.read[0] | masks,
                self.read[1] & !bits(Roles::WRITES_SCALAR) | masks,
            ];
        }
    }

    /// Moves the open windows past an instruction.
    fn advance(&mut self, book: &Rulebook, survey: &Survey, facts: &Facts, bearing: Bearing) {
        if self.rules & bearing.closes != 0 {
            self.rules &= !bearing.closes;
            self.windows
                .retain(|window| bearing.closes >> window.rule & 1 == 0);
        }
        if self.rules & bearing.moves == 0 {
            return;
        }
        let (count, mut kept) = (self.windows.len(), 0);
        for at in 0..count {
            let mut window = self.windows[at];
            let rule = book.rule(window.rule);
            if facts.kinds.intersects(rule.replaced_by)
                && survey
                    .spans(facts, rule.first.roles)
                    .any(|own| own.covers(window.span))
            {
                continue;
            }
            if let Some(reach) = rule.second_write {
                let written = survey
                    .spans(facts, Roles::WRITES_VECTOR)
                    .next()
                    .unwrap_or_default();
                if written.covers(window.span)
                    || (window.stage == Stage::Armed && written.covers(window.detail))
                {
                    continue;
                }
                if window.stage == Stage::BeforeSecondWrite && written.is_vector() {
                    self.windows.push(Window {
                        stage: Stage::Armed,
                        detail: written,
                        left: [reach, 1],
                        ..window
                    });
                }
            }
            if window.stage == Stage::BeforeAcross && facts.kinds.intersects(rule.across) {
                window.stage = if rule.second_write.is_some() {
                    Stage::BeforeSecondWrite
                } else {
                    Stage::Armed
                };
            }
            for (left, (kinds, _)) in window.left.iter_mut().zip(rule.counts) {
                *left = left.saturating_sub(if facts.kinds.intersects(kinds) {
                    facts.states
                } else {
                    0
                });
            }
            self.windows[kept] = window;
            kept += usize::from(window.left[0] != 0 && window.left[1] != 0);
        }
        if self.windows.len() == count {
            self.windows.truncate(kept);
        } else {
            self.windows.drain(kept..count);
        }
        self.rules = self
            .windows
            .iter()
            .fold(0, |rules, window| rules | 1 << window.rule);
    }

    fn open(&mut self, number: u8, rule: &Rule, survey: &Survey, origin: u32) {
        let facts = survey.facts(origin);
        let first_count = rule.beyond_passes.map_or(rule.counts[0].1, |more| {
            facts.passes.saturating_add_signed(more)
        });
        let mut window = Window {
            origin,
            span: Span::default(),
            detail: Span::default(),
            rule: number,
            excused: false,
            stage: if rule.across.is_empty() {
                Stage::Armed
            } else {
                Stage::BeforeAcross
            },
            left: [first_count, rule.counts[1].1],
        };
        if rule.link == Link::Unrelated {
            self.add(window);
            return;
        }
        for span in survey.spans(facts, rule.first.roles) {
            let read = match rule.past {
                Past::Anything => None,
                Past::PairRead => Some(self.read[0]),
                Past::MaskReadForBoth => Some(self.read[0] & self.read[1]),
                Past::MaskReadForEither => Some(self.read[0] | self.read[1]),
            };
            if read.is_some_and(|read| read & span.scalar_bits() == 0) {
                continue;
            }
            window.span = span;
            window.detail = match rule.link {
                Link::PartOverlap => span,
                Link::OtherOp => op_as_detail(facts),
                _ => Span::default(),
            };
            self.add(window);
        }
    }

    /// Says whether it was news.
    #[inline]
    fn add(&mut self, new: Window) -> bool {
        let includes = |wide: &Window, narrow: &Window| {
            wide.span.covers(narrow.span)
                && wide.left[0] >= narrow.left[0]
                && wide.left[1] >= narrow.left[1]
        };
        for old in &mut self.windows {
            if (old.rule, old.stage, old.detail, old.excused)
                == (new.rule, new.stage, new.detail, new.excused)
            {
                if includes(old, &new) {
                    return false;
                }
                if includes(&new, old) {
                    *old = new;
                    return true;
                }
            }
        }
        self.windows.push(new);
        self.rules |= 1 << new.rule;
        true
    }
}

impl Join for Open {
    fn join(&mut self, other: &Self) -> bool {
        let read = [self.read[0] | other.read[0], self.read[1] | other.read[1]];
        let changed = std::mem::replace(&mut self.read, read) != read;
        other
            .windows
            .iter()
            .fold(changed, |changed, window| self.add(*window) | changed)
    }

    /// Windows on vector registers close within a few instructions, so only the scalar ones can
    /// pile up.
    fn widen(&mut self) {
        self.read = [u128::MAX; 2];
        for window in self
            .windows
            .iter_mut()
            .filter(|window| !window.span.is_vector())
        {
            window.span = window.span.whole_file();
        }
    }
}
