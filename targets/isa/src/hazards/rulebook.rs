//! The rules that are in force for one program, and which of them an instruction has a bearing on.

use super::facts::{Facts, Kinds, Roles};
use super::rule::{Past, Rule};
use super::survey::Survey;

/// Sets of rules, with a bit for each by its number.
#[derive(Clone, Copy, Default)]
pub(super) struct Bearing {
    /// The instruction may be their first ...
    pub opens: u64,
    /// ... or their last.
    pub breaks: u64,
    pub closes: u64,
    /// It may close their windows, or bring them nearer to that, or to their next stage.
    pub moves: u64,
}

#[derive(Default)]
pub(super) struct Rulebook {
    rules: Vec<&'static Rule>,
    /// All that some rule asks about.
    asked: (Kinds, Roles),
    /// A direct-mapped cache. Few instructions of a program differ in what is asked.
    bearings: Vec<((Kinds, Roles), Bearing)>,
    pub notes_masks: bool,
    pub notes_pairs: bool,
}

const CACHE_BITS: u32 = 7;

impl Rulebook {
    /// Picks the wanted rules of the target. One whose instructions the program lacks costs nothing
    /// afterwards.
    pub fn select(&mut self, survey: &Survey, possible: Kinds, wanted: impl Fn(&Rule) -> bool) {
        let occurs = |kinds: Kinds| kinds.is_empty() || kinds.intersects(survey.kinds() | possible);
        let fits = |rule: &&Rule| {
            rule.applies_to(survey.config())
                && wanted(rule)
                && [rule.first.kinds, rule.across, rule.then.kinds]
                    .into_iter()
                    .all(occurs)
        };
        self.rules.clear();
        self.rules.extend(super::rules::all().filter(fits));
        assert!(self.rules.len() <= u64::BITS as usize);
        self.notes_pairs = self.rules.iter().any(|rule| rule.past == Past::PairRead);
        self.notes_masks =
            !self.notes_pairs && self.rules.iter().any(|rule| rule.past != Past::Anything);

        // With `ITSELF` in every key, none equals that of an empty entry.
        self.asked = (Kinds::empty(), Roles::ITSELF | Roles::WRITES_VECTOR);
        for rule in &self.rules {
            self.asked.0 |= rule.first.kinds
                | rule.first.unless
                | rule.then.kinds
                | rule.then.unless
                | rule.movers();
            self.asked.1 |= rule.first.roles | rule.then.roles;
        }
        self.bearings.clear();
        self.bearings.resize(1 << CACHE_BITS, Default::default());
    }

    #[inline]
    pub fn rule(&self, number: u8) -> &'static Rule {
        self.rules[usize::from(number)]
    }

    #[inline]
    pub fn bearing(&mut self, facts: &Facts) -> Bearing {
        let key = (facts.kinds & self.asked.0, facts.roles & self.asked.1);
        let hash =
            (key.0.bits() ^ u64::from(key.1.bits()) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let entry = &mut self.bearings[(hash >> (u64::BITS - CACHE_BITS)) as usize];
        if entry.0 != key {
            *entry = (key, Bearing::of(facts, &self.rules));
        }
        entry.1
    }
}

impl Bearing {
    #[cold]
    fn of(facts: &Facts, rules: &[&Rule]) -> Self {
        let mut bearing = Self::default();
        for (number, rule) in rules.iter().enumerate() {
            let may_write_second =
                rule.second_write.is_some() && facts.roles.contains(Roles::WRITES_VECTOR);
            bearing.opens |= u64::from(rule.first.matches(facts)) << number;
            bearing.breaks |= u64::from(rule.then.matches(facts)) << number;
            bearing.closes |= u64::from(facts.kinds.intersects(rule.closed_by)) << number;
            bearing.moves |=
                u64::from(facts.kinds.intersects(rule.movers()) || may_write_second) << number;
        }
        bearing
    }
}
