//! Cuts each group of accesses into runs, each of which lies in one stretch of memory.

use super::{Member, Merging};
use crate::lower::legalize::pieces::Bytes;
use shc_nir::*;
use shc_support::List;

/// Loading one dword that nothing needs is cheaper than a second load.
const MOST_SKIPPED_BYTES: i32 = 4;

/// The members of a group that one access, or a few side by side, can serve.
#[derive(Clone, Copy)]
pub struct Run {
    pub members: List,
    pub wanted: Bytes,
    /// The constant of its address, and the alignment of that address.
    pub start: i32,
    pub memory: Memory,
    /// For the two elements of a `shared2` op: how many elements the second lies after the first.
    pub distance: Option<u32>,
    /// The member that comes last in the program.
    pub last: Value,
}

impl Merging {
    /// The members must be sorted by group, and then by address.
    pub(super) fn cut_into_runs(&mut self, function: &Function) {
        for index in 0..self.members.len() {
            let member = self.members[index];
            let Inst {
                op,
                attrs: Attrs::Memory(memory),
                ..
            } = function[member.value]
            else {
                continue;
            };
            let continues_group = index > 0 && self.members[index - 1].group == member.group;
            let extended = self
                .runs
                .last()
                .filter(|_| continues_group)
                .and_then(|run| run.place_for(op, &member));
            let at = extended.unwrap_or_else(|| {
                self.pair_last_runs(function);
                let members = List {
                    start: index as u32,
                    len: 0,
                };
                self.runs.push(Run {
                    members,
                    wanted: 0,
                    start: member.start,
                    memory,
                    distance: None,
                    last: member.value,
                });
                0
            });
            let link = self.runs.len() - 1;
            let run = &mut self.runs[link];
            self.members[index].at = at;
            self.members[index].link = link as u32;
            self.member_of[member.value] = index as u32;
            run.members.len += 1;
            run.wanted |= member.wanted << at;
            // The best alignment that any member claims holds for the whole run.
            if memory.align_log2 > run.memory.align_log2 {
                let align_offset = (u32::from(memory.align_offset).wrapping_sub(at)
                    % (1 << memory.align_log2)) as u8;
                run.memory = Memory {
                    align_offset,
                    ..memory
                };
            }
            if member.rank > self.members[self.member_of[run.last] as usize].rank {
                run.last = member.value;
            }
        }
        self.pair_last_runs(function);
    }

    /// Shared memory moves two elements of 4 or 8 bytes in one instruction, even if they lie apart.
    fn pair_last_runs(&mut self, function: &Function) {
        let [.., first, second] = self.runs[..] else {
            return;
        };
        let [a, b] =
            [first.last, second.last].map(|value| self.members[self.member_of[value] as usize]);
        let size = first.wanted.trailing_ones();
        let is_element = |run: &Run| {
            run.distance.is_none()
                && run.wanted == (1 << size) - 1
                && run.memory.alignment() >= size
        };
        if a.group != b.group
            || !matches!(size, 4 | 8)
            || !is_element(&first)
            || !is_element(&second)
        {
            return;
        }
        let bytes = (second.start - first.start) as u32;
        let distance = bytes / size;
        // The instruction has 8-bit offsets, which count elements or strides of 64 elements.
        let fits = distance < 256 || distance.is_multiple_of(64) && distance < 256 * 64;
        if !function[a.value].op.is(Properties::IN_SHARED) || !bytes.is_multiple_of(size) || !fits {
            return;
        }
        self.runs.pop();
        let link = self.runs.len() - 1;
        for member in &mut self.members[second.members.range()] {
            member.at += size;
            member.link = link as u32;
        }
        self.runs[link] = Run {
            members: List {
                len: first.members.len + second.members.len,
                ..first.members
            },
            wanted: first.wanted | second.wanted << size,
            distance: Some(distance),
            last: if a.rank > b.rank { a.value } else { b.value },
            ..first
        };
    }
}

impl Run {
    /// Where a later member of the group would lie in this run, if it belongs there.
    fn place_for(&self, op: Op, member: &Member) -> Option<u32> {
        let at = member.start - self.start;
        let end = (Bytes::BITS - self.wanted.leading_zeros()) as i32;
        let (most_skipped, most_bytes) = match op {
            // A store waits for all the data of its run, so that is no more than one instruction
            // takes.
            _ if op.is(Properties::WRITES) => (0, 16),
            Op::LoadShared => (0, Bytes::BITS as i32),
            _ => (MOST_SKIPPED_BYTES, Bytes::BITS as i32),
        };
        (at <= end + most_skipped && at + member.size <= most_bytes).then_some(at as u32)
    }
}
