//! Gives spilled values their places: lanes of linear VGPRs for SGPRs; spare AGPRs, then scratch, for VGPRs.
//!
//! A slot is busy from its first store to its last reload in layout order, and to the end of any loop that it enters
//! alive. One linear scan then shares the places out.

use shc_base::HashMap;
use shc_machine::{Bank, InstId, Program, Pseudo};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A block, and an index into it.
type Position = (u32, usize);

struct Interval {
    start: Position,
    end: Position,
    dwords: u8,
    /// In dwords.
    place: u32,
}

pub fn assign(program: &mut Program, bank: Bank, spare_agprs: u32) {
    let (mut intervals, accesses) = find_intervals(program, bank);
    let mut busy: BinaryHeap<Reverse<(Position, u8, u32)>> = BinaryHeap::new();
    let mut free: [Vec<u32>; 33] = std::array::from_fn(|_| Vec::new());
    let (mut size, in_agprs) = (0, if bank == Bank::Vgpr { spare_agprs } else { 0 });
    for interval in &mut intervals {
        while let Some(&Reverse((_, dwords, place))) = busy.peek().filter(|Reverse((end, ..))| *end < interval.start) {
            free[usize::from(dwords)].push(place);
            busy.pop();
        }
        let fresh = if size + u32::from(interval.dwords) <= in_agprs { size } else { size.max(in_agprs) };
        interval.place = free[usize::from(interval.dwords)].pop().unwrap_or(fresh);
        size = size.max(interval.place + u32::from(interval.dwords));
        busy.push(Reverse((interval.end, interval.dwords, interval.place)));
    }

    let (resources, lanes) = (&mut program.resources, program.config.wave_size);
    resources.spilled[bank] = intervals.iter().map(|interval| u32::from(interval.dwords)).sum();
    let (first, step) = if bank == Bank::Sgpr {
        let first = resources.linear_vgprs * lanes;
        resources.linear_vgprs += size.div_ceil(lanes);
        (first, 1)
    } else {
        let first = resources.scratch_bytes.next_multiple_of(4);
        resources.spill_agprs = size.min(in_agprs);
        if size > in_agprs {
            resources.scratch_bytes = first + 4 * (size - in_agprs);
        }
        (first, 4)
    };
    for (inst, interval) in accesses {
        // The slots in AGPRs count down from -1.
        let place = intervals[interval].place;
        program.insts[inst].mods.imm = place.checked_sub(in_agprs).map_or(!place, |place| first + step * place) as i32;
    }
}

/// The intervals in order of their start, and each access with its interval.
fn find_intervals(program: &Program, bank: Bank) -> (Vec<Interval>, Vec<(InstId, usize)>) {
    let (mut intervals, mut accesses, mut by_slot) = (Vec::new(), Vec::new(), HashMap::default());
    // The header and the latch of the loops around the block, outermost first.
    let mut loops: Vec<(u32, u32)> = Vec::new();
    for block in program.blocks.ids() {
        loops.truncate(loops.partition_point(|&(_, latch)| latch >= block.0));
        loops.extend(program.latch(block).map(|latch| (block.0, latch.0)));
        for (at, &inst) in program.block_insts(block).iter().enumerate() {
            let (defs, srcs) = program.operands(inst);
            let is_access = program.op(inst) == Pseudo::Spill || program.op(inst) == Pseudo::Reload;
            let Some(value) = defs.iter().chain(srcs).next().filter(|value| is_access && value.temp_in(bank).is_some())
            else {
                continue;
            };
            let here = (block.0, at);
            let index = *by_slot.entry(program.insts[inst].mods.imm).or_insert_with(|| {
                intervals.push(Interval { start: here, end: here, dwords: value.dwords(), place: 0 });
                intervals.len() - 1
            });
            let interval = &mut intervals[index];
            let entered = loops.get(loops.partition_point(|&(header, _)| header <= interval.start.0));
            interval.end = interval.end.max(entered.map_or(here, |&(_, latch)| (latch, usize::MAX)));
            accesses.push((inst, index));
        }
    }
    (intervals, accesses)
}
