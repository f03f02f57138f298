//! Branch relaxation: makes every branch one that the hardware can take.
//!
//! A branch holds a distance of 16 bits, in dwords. The usual long form computes the target in a
//! pair of SGPRs, but none may be free by now. So a far branch goes by way of `s_branch` *hops*,
//! which need no register. They stand in *islands*, as linkers place them for ARM and PowerPC: at
//! regular cuts in the code, with one hop for each target that is reached across the cut.
//!
//! ```text
//!      s_cbranch_scc0 far               s_cbranch_scc0 hop
//!      ...                              ...
//!                              =>       s_branch over       code that falls in passes the island
//!                                  hop: s_branch far
//!      ...                        over: ...
//! far:                             far:
//! ```
//!
//! One chip also gets a branch of exactly 0x3f dwords wrong. An `s_nop` after it makes that 0x40.
//!
//! Requires: waits, hazard fixes and hints are in place.
//! Ensures:  each distance is within the range, and none is the faulty one. No hazard is new.
//! Cost:     one look at each branch if all reach; else about linear in the code and the hops.

use super::encode::{Image, Jump, put};
use shc_isa::hazards::{FAULTY_BRANCH_DISTANCE, wait_before_new_branch};
use shc_isa::{Flags, Inst, Op, decode};
use shc_support::Diagnostic;

/// The farthest that the hardware's branches lead, in dwords.
pub const FULL_BRANCH_RANGE: u32 = i16::MAX as u32;

/// A shorter range would leave no room for code between the islands.
const LEAST_RANGE: u32 = 32;

/// The pass `relax`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Relax {
    insertions: Insertions,
}

impl Relax {
    /// Brings every branch within `range` dwords. Tests shrink that, to get hops in small programs;
    /// it grows again where the hops need more room.
    pub fn run(&mut self, image: &mut Image, range: u32) -> Result<(), Diagnostic> {
        let mut range = range.clamp(LEAST_RANGE, FULL_BRANCH_RANGE);
        self.avoid_faulty_distance(image);
        while !all_reach(image, range) {
            // The islands take room themselves. If they leave too little, they move closer.
            for spacing in [range / 2, range / 4, range / 16] {
                let mut attempt = image.clone();
                self.add_hops(&mut attempt, spacing);
                self.avoid_faulty_distance(&mut attempt);
                if all_reach(&attempt, range) {
                    *image = attempt;
                    return Ok(());
                }
            }
            if range == FULL_BRANCH_RANGE {
                return Err(Diagnostic::new(
                    "more far branches cross one point than an island of hops can serve",
                ));
            }
            range = (2 * range).min(FULL_BRANCH_RANGE);
        }
        Ok(())
    }

    fn avoid_faulty_distance(&mut self, image: &mut Image) {
        if !image.config.info().branch_offset_bug {
            return;
        }
        self.insertions.clear();
        let Insertions { places, words, .. } = &mut self.insertions;
        // An `s_nop` also lengthens the earlier branches across it, so the last branch goes first.
        for jump in image.jumps.iter().rev() {
            if !(0..=FAULTY_BRANCH_DISTANCE).contains(&jump.distance()) {
                continue;
            }
            let nearest_first = places.iter().rev();
            let crossed = nearest_first
                .take_while(|nop| nop.before <= jump.to)
                .count();
            if jump.distance() + crossed as i32 == FAULTY_BRANCH_DISTANCE {
                let before = jump.at + 1;
                places.push(Place { before, end: 0 });
            }
        }
        if places.is_empty() {
            return;
        }
        places.reverse();
        for place in places {
            put(&Inst::immediate(Op::s_nop, 0), image.config, words);
            place.end = words.len() as u32;
        }
        self.insertions.apply(image);
    }

    /// Leads each far branch through islands that lie about `spacing` words apart.
    fn add_hops(&mut self, image: &mut Image, spacing: u32) {
        let is_far = |jump: &Jump| jump.distance().unsigned_abs() > spacing + spacing / 2;
        let mut far: Vec<Jump> = image.jumps.iter().copied().filter(is_far).collect();
        image.jumps.retain(|jump| !is_far(jump));

        let mut islands = Islands::at_cuts(image, spacing);
        islands.assign_targets(&mut far);
        // These are in the positions that the words will have once the islands are in.
        let mut new_jumps = self.build_islands(&mut islands, image);
        for (number, island) in islands.0.iter().enumerate() {
            for (at, &target) in (island.first_hop..).zip(&island.targets) {
                let to = islands.next_stop(number..number + 1, target, &self.insertions);
                new_jumps.push(Jump { at, to });
            }
        }
        for jump in far {
            let passed = islands.count_before(jump.at);
            new_jumps.push(Jump {
                at: self.insertions.moved(jump.at),
                to: islands.next_stop(passed..passed, jump.to, &self.insertions),
            });
        }

        self.insertions.apply(image);
        image.jumps.extend(new_jumps);
        image.jumps.sort_unstable_by_key(|jump| jump.at);
    }

    /// Encodes each island that has a target, and returns the jumps that lead over islands.
    fn build_islands(&mut self, islands: &mut Islands, image: &Image) -> Vec<Jump> {
        let config = image.config;
        let branch = Inst::immediate(Op::s_branch, 0);
        let mut jumps_over = Vec::new();
        self.insertions.clear();
        let Insertions { places, words, .. } = &mut self.insertions;
        for island in &mut islands.0 {
            if island.targets.is_empty() {
                continue;
            }
            if island.is_fallen_into {
                // A path that had no branch gets one here, which is part of a hazard on gfx10.
                wait_before_new_branch(config).for_each(|wait| put(&wait, config, words));
                let at = island.cut + words.len() as u32;
                let to = at + 1 + island.targets.len() as u32;
                jumps_over.push(Jump { at, to });
                put(&branch, config, words);
            }
            island.first_hop = island.cut + words.len() as u32;
            for _ in &island.targets {
                put(&branch, config, words);
            }
            places.push(Place {
                before: island.cut,
                end: words.len() as u32,
            });
        }
        jumps_over
    }
}

fn all_reach(image: &Image, range: u32) -> bool {
    let mut jumps = image.jumps.iter();
    jumps.all(|jump| jump.distance().unsigned_abs() <= range)
}

struct Island {
    /// The old position of the word that it goes before.
    cut: u32,
    /// Whether the instruction before it goes on to the next.
    is_fallen_into: bool,
    /// The old positions that its hops lead towards, in rising order.
    targets: Vec<u32>,
    /// The new position of the hop for the first target.
    first_hop: u32,
}

/// In order of position.
struct Islands(Vec<Island>);

impl Islands {
    /// Empty islands about `spacing` words apart. None splits a clause, or parts a hint from the
    /// instruction after it.
    fn at_cuts(image: &Image, spacing: u32) -> Self {
        let mut islands = Vec::new();
        let mut at = 0;
        let mut last_cut = 0;
        // How many of the next instructions belong to a hint.
        let mut bound = 0;
        while at < image.words.len() {
            let decoded = decode(&image.words[at..], image.config);
            let (item, size) = decoded.expect("it has just been encoded");
            let inst = &item.insts()[0];
            at += size;
            bound = match inst.op {
                Op::s_clause => inst.mods.imm + 1,
                op if op.is(Flags::HINT) => 1,
                _ => bound - 1,
            };
            if bound <= 0 && at - last_cut >= spacing as usize {
                islands.push(Island {
                    cut: at as u32,
                    is_fallen_into: !matches!(inst.op, Op::s_branch | Op::s_endpgm),
                    targets: Vec::new(),
                    first_hop: 0,
                });
                last_cut = at;
            }
        }
        Self(islands)
    }

    /// How many islands lie before the word at this old position.
    fn count_before(&self, position: u32) -> usize {
        self.0.partition_point(|island| island.cut <= position)
    }

    /// Lists each target in every island that some branch crosses on its way there.
    fn assign_targets(&mut self, far: &mut [Jump]) {
        // The sort is stable, so the branches to one target stay in order of position.
        far.sort_by_key(|jump| jump.to);
        for same_target in far.chunk_by(|a, b| a.to == b.to) {
            let target = same_target[0].to;
            let lowest = same_target[0].at.min(target);
            let highest = same_target[same_target.len() - 1].at.max(target);
            let crossed = self.count_before(lowest)..self.count_before(highest);
            for island in &mut self.0[crossed] {
                island.targets.push(target);
            }
        }
    }

    /// The new position of the next hop towards `target`, or of the target if no island is between.
    /// The branch lies after the islands below `from.start`, and before those from `from.end` on.
    fn next_stop(&self, from: std::ops::Range<usize>, target: u32, insertions: &Insertions) -> u32 {
        let island = match self.count_before(target) {
            goal if goal > from.end => &self.0[from.end],
            goal if goal < from.start => &self.0[from.start - 1],
            _ => return insertions.moved(target),
        };
        island.first_hop + island.targets.partition_point(|&to| to < target) as u32
    }
}

/// A run of inserted words.
#[derive(Clone, Copy)]
struct Place {
    /// The old position of the word that it goes before.
    before: u32,
    /// Where it ends in `Insertions::words`, which is also how far it moves what follows.
    end: u32,
}

/// Instructions of one word each that are to be inserted, all in one sweep.
#[derive(Default)]
struct Insertions {
    /// In order of position.
    places: Vec<Place>,
    words: Vec<u32>,
    merged: Vec<u32>,
}

impl Insertions {
    fn clear(&mut self) {
        self.places.clear();
        self.words.clear();
    }

    /// The new position of an old word.
    fn moved(&self, position: u32) -> u32 {
        let passed = self
            .places
            .partition_point(|place| place.before <= position);
        position + self.places[..passed].last().map_or(0, |place| place.end)
    }

    fn apply(&mut self, image: &mut Image) {
        self.merged.clear();
        let mut old = 0;
        let mut new = 0;
        for place in &self.places {
            self.merged.extend(&image.words[old..place.before as usize]);
            self.merged.extend(&self.words[new..place.end as usize]);
            old = place.before as usize;
            new = place.end as usize;
        }
        self.merged.extend(&image.words[old..]);
        std::mem::swap(&mut self.merged, &mut image.words);

        image.instructions += self.words.len() as u32;
        for jump in &mut image.jumps {
            jump.at = self.moved(jump.at);
            jump.to = self.moved(jump.to);
        }
        for relocation in &mut image.relocations {
            relocation.word = self.moved(relocation.word);
        }
        for address in &mut image.data_addresses {
            address.getpc = self.moved(address.getpc);
            address.literal = self.moved(address.literal);
        }
    }
}
