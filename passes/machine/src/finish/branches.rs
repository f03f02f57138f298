//! Makes every branch one that the hardware can take.
//!
//! A branch beyond its range goes by way of `s_branch` hops, which need no register. The hops stand in islands at
//! regular cuts in the code, one hop in an island for each target that is reached across it.
//!
//! Requires: waits, fixes and hints are in place.
//! Ensures:  each distance is within the range and none is the one that gfx1010 gets wrong; no hazard is new.
//! Cost:     linear in the code and the hops.

use super::emit::{Image, Jump, put};
use shc_isa::hazards::{FAULTY_BRANCH_DISTANCE, wait_before_new_branch};
use shc_isa::{Config, Flags, Inst, Op, decode};

const LEAST_RANGE: u32 = 32;
const FULL_RANGE: u32 = i16::MAX as u32;

#[derive(Default)]
pub(super) struct Branches {
    additions: Additions,
}

impl Branches {
    pub fn resolve(&mut self, image: &mut Image, config: Config, range: u32) {
        let mut range = range.clamp(LEAST_RANGE, FULL_RANGE);
        let fits = |image: &Image, range| {
            image
                .jumps
                .iter()
                .all(|jump| jump.distance().unsigned_abs() <= range)
        };
        self.avoid_faulty_distance(image, config);
        // The islands take room themselves. If they leave too little, they move closer together; and a range that
        // was shrunk until even that fails grows again.
        while !fits(image, range) {
            for spacing in [range / 2, range / 4, range / 16] {
                let mut attempt = image.clone();
                self.add_hops(&mut attempt, config, spacing);
                self.avoid_faulty_distance(&mut attempt, config);
                if fits(&attempt, range) {
                    return *image = attempt;
                }
            }
            assert!(
                range < FULL_RANGE,
                "more branches cross one point than an island of hops can serve"
            );
            range = (2 * range).min(FULL_RANGE);
        }
    }

    /// An `s_nop` after such a branch lengthens it and the earlier ones across it, so the last goes first.
    fn avoid_faulty_distance(&mut self, image: &mut Image, config: Config) {
        if !config.info().branch_offset_bug {
            return;
        }
        self.additions.clear();
        for jump in image
            .jumps
            .iter()
            .rev()
            .filter(|jump| (0..=FAULTY_BRANCH_DISTANCE).contains(&jump.distance()))
        {
            let crossed = self
                .additions
                .places
                .iter()
                .rev()
                .take_while(|(place, _)| *place <= jump.to)
                .count();
            if jump.distance() + crossed as i32 == FAULTY_BRANCH_DISTANCE {
                self.additions.places.push((jump.at + 1, 0));
            }
        }
        if !self.additions.places.is_empty() {
            self.additions.places.reverse();
            for (_, end) in &mut self.additions.places {
                put(
                    &Inst::immediate(Op::s_nop, 0),
                    config,
                    &mut self.additions.words,
                );
                *end = self.additions.words.len() as u32;
            }
            self.additions.apply(image);
        }
    }

    fn add_hops(&mut self, image: &mut Image, config: Config, spacing: u32) {
        let cuts = cuts(&image.words, config, spacing);
        // Code at a cut's position comes after its island.
        let segment = |position: u32| cuts.partition_point(|cut| cut.at <= position);
        let is_far = |jump: &Jump| jump.distance().unsigned_abs() > spacing + spacing / 2;

        // Each island lists the targets that it leads to, in order.
        let mut far: Vec<Jump> = image.jumps.iter().copied().filter(is_far).collect();
        far.sort_by_key(|jump| jump.to);
        let mut islands = vec![Vec::new(); cuts.len()];
        for same in far.chunk_by(|a, b| a.to == b.to) {
            let (first, last, target) = (same[0].at, same[same.len() - 1].at, same[0].to);
            islands[segment(first.min(target))..segment(last.max(target))]
                .iter_mut()
                .for_each(|to| to.push(target));
        }

        self.additions.clear();
        let mut first_hops = vec![0; cuts.len()];
        let mut new_jumps = Vec::new();
        for (number, (cut, targets)) in cuts
            .iter()
            .zip(&islands)
            .enumerate()
            .filter(|(_, (_, to))| !to.is_empty())
        {
            let (words, branch) = (&mut self.additions.words, Inst::immediate(Op::s_branch, 0));
            if cut.is_fallen_into {
                wait_before_new_branch(config).for_each(|wait| put(&wait, config, words));
                let at = cut.at + words.len() as u32;
                new_jumps.push(Jump {
                    at,
                    to: at + 1 + targets.len() as u32,
                });
                put(&branch, config, words);
            }
            first_hops[number] = cut.at + words.len() as u32;
            targets.iter().for_each(|_| put(&branch, config, words));
            self.additions.places.push((cut.at, words.len() as u32));
        }

        // The next stop from somewhere between the islands `before..after` on the way to a target.
        let next_stop = |before: usize, after: usize, target: u32| {
            let island = match segment(target) {
                goal if goal > after => after,
                goal if goal < before => before - 1,
                _ => return self.additions.moved(target),
            };
            first_hops[island] + islands[island].partition_point(|&to| to < target) as u32
        };
        for (island, targets) in islands.iter().enumerate() {
            let hops = (first_hops[island]..).zip(targets);
            new_jumps.extend(hops.map(|(at, &target)| Jump {
                at,
                to: next_stop(island, island + 1, target),
            }));
        }
        new_jumps.extend(
            image
                .jumps
                .iter()
                .filter(|jump| is_far(jump))
                .map(|jump| Jump {
                    at: self.additions.moved(jump.at),
                    to: next_stop(segment(jump.at), segment(jump.at), jump.to),
                }),
        );
        image.jumps.retain(|jump| !is_far(jump));
        self.additions.apply(image);
        image.jumps.extend(new_jumps);
        image.jumps.sort_unstable_by_key(|jump| jump.at);
    }
}

/// A place for an island.
struct Cut {
    at: u32,
    is_fallen_into: bool,
}

/// Places about `spacing` words apart that part no hint from the instruction after it, and split no clause.
fn cuts(words: &[u32], config: Config, spacing: u32) -> Vec<Cut> {
    let (mut cuts, mut at, mut last, mut bound) = (Vec::new(), 0, 0, 0);
    while at < words.len() {
        let (item, size) = decode(&words[at..], config).expect("it has just been encoded");
        let inst = &item.insts()[0];
        at += size;
        bound = match inst.op {
            Op::s_clause => inst.mods.imm + 1,
            op if op.is(Flags::HINT) => 1,
            _ => bound - 1,
        };
        if bound <= 0 && at - last >= spacing as usize {
            cuts.push(Cut {
                at: at as u32,
                is_fallen_into: !matches!(inst.op, Op::s_branch | Op::s_endpgm),
            });
            last = at;
        }
    }
    cuts
}

/// Instructions of one word each that are to be inserted.
#[derive(Default)]
struct Additions {
    /// In order: the position before which some go, and where those end in `words`.
    places: Vec<(u32, u32)>,
    words: Vec<u32>,
    merged: Vec<u32>,
}

impl Additions {
    fn clear(&mut self) {
        self.places.clear();
        self.words.clear();
    }

    /// Where an old word ends up.
    fn moved(&self, position: u32) -> u32 {
        let before = &self.places[..self.places.partition_point(|&(place, _)| place <= position)];
        position + before.last().map_or(0, |&(_, end)| end)
    }

    fn apply(&mut self, image: &mut Image) {
        self.merged.clear();
        let (mut old, mut new) = (0, 0);
        for &(place, end) in &self.places {
            self.merged.extend(&image.words[old..place as usize]);
            self.merged.extend(&self.words[new..end as usize]);
            (old, new) = (place as usize, end as usize);
        }
        self.merged.extend(&image.words[old..]);
        std::mem::swap(&mut self.merged, &mut image.words);
        image.instructions += self.words.len() as u32;
        for jump in &mut image.jumps {
            *jump = Jump {
                at: self.moved(jump.at),
                to: self.moved(jump.to),
            };
        }
        for address in &mut image.data_addresses {
            (address.getpc, address.literal) =
                (self.moved(address.getpc), self.moved(address.literal));
        }
    }
}
