//! Makes the loads and stores that [`Merging`] has put into runs.

use super::{Merging, Run};
use crate::lower::legalize::memory::{MemoryOp, Site};
use crate::lower::legalize::pieces::Pieces;
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

#[derive(Default)]
pub struct Runs {
    /// For each member of a run of stores, its data.
    stored: Vec<Value>,
    /// For each byte of each run of loads, the load that starts there. A run's slots begin at
    /// `first_slots`.
    made: Vec<Option<Value>>,
    first_slots: Vec<usize>,
}

fn length(run: &Run) -> usize {
    run.wanted
        .checked_ilog2()
        .map_or(0, |last| last as usize + 1)
}

impl Runs {
    /// Starts on the runs that have just been planned.
    pub fn restart(&mut self, merging: &Merging) {
        self.stored
            .resize(merging.members().len(), Value::default());
        self.made.clear();
        self.first_slots.clear();
        for run in merging.runs() {
            self.first_slots.push(self.made.len());
            self.made.resize(self.made.len() + length(run), None);
        }
    }

    /// The new form of an old access, if it is in a run.
    pub fn access(
        &mut self,
        s: &mut Simplifier,
        config: Config,
        merging: &Merging,
        old: Value,
        new: MemoryOp,
    ) -> Option<Value> {
        let MemoryOp {
            op,
            ty,
            args,
            memory: own,
        } = new;
        let (member_index, run_index) = merging.find(old)?;
        let members = merging.members();
        let run = &merging.runs()[run_index];
        let member = &members[member_index];
        let base = own.base.wrapping_add(run.start - member.start);
        let memory = Memory {
            base,
            access: own.access,
            ..run.memory
        };
        let pair = |distance| (Type::vector(4 * length(run) as u8, 2), distance);
        if op.is(Properties::READS) {
            let site = Site::new(s, config, op, args, memory);
            let made = &mut self.made[self.first_slots[run_index]..][..length(run)];
            let mut pieces = Pieces::default();
            match run.distance.map(pair) {
                Some((pair, distance)) => {
                    let loaded =
                        *made[0].get_or_insert_with(|| site.spread_pair(s, None, pair, distance));
                    pieces.push(s, loaded);
                }
                None => pieces = site.load(s, run.wanted, member.wanted << member.at, made),
            }
            return Some(pieces.take_some(s, member.at, ty, member.wanted));
        }
        // A store only leaves its data here, and the last of the run stores it all.
        self.stored[member_index] = args[0];
        if old != run.last {
            return Some(args[0]);
        }
        let mut pieces = Pieces::default();
        run.members
            .range()
            .for_each(|index| pieces.push_at(s, members[index].at, self.stored[index]));
        let site = Site::new(s, config, op, args, memory);
        Some(match run.distance.map(pair) {
            Some((pair, distance)) => {
                let data = pieces.take(s, 0, pair);
                site.spread_pair(s, Some(data), pair, distance)
            }
            None => site.store(s, &pieces, run.wanted),
        })
    }
}
