//! Gives slots their places. Each bank has a near place, which is cheap but small, and then scratch
//! memory.
//!
//! | Bank | Near                       | In scratch memory                         |
//! |------|----------------------------|-------------------------------------------|
//! | SGPR | One lane of a linear VGPR  | One lane's dword, by way of a linear VGPR |
//! | VGPR | An AGPR that no temp needs | One dword of each lane                    |
//!
//! A slot is busy from its first access to its last in layout order. If it is busy before a loop
//! and is accessed inside, the next trip may need it, so it is busy to that loop's end. One linear
//! scan over these intervals shares the places out. A value that is stored in a loop and read after
//! it needs no more: the wave's last trip stores an SGPR, and a VGPR's store touches only the lanes
//! that are active, so later trips cannot harm a lane that has left.
//!
//! Only the vector unit reaches scratch memory, where each dword has a copy for every lane. An SGPR
//! takes one lane of one dword, so its place counts lanes. `expand` stores it like this:
//!
//! ```text
//! saved = exec;  exec = 1 << lane          the other lanes of that dword are other slots
//! v_writelane carrier, sgpr, lane          the carrier is the last linear VGPR
//! scratch_store carrier, dword
//! exec = saved
//! ```

use super::coalesce::Slot;
use super::walk::Spilled;
use crate::{Limits, Liveness};
use shc_isa::ScratchSetup;
use shc_machine::{Bank, BlockId, InstId, Op, Operand, Program, Pseudo, SlotPlace, SpillSlot};
use shc_support::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The dwords of the widest temp.
const MOST_DWORDS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    block: BlockId,
    index: usize,
}

impl Point {
    fn end_of(block: BlockId) -> Self {
        Self {
            block,
            index: usize::MAX,
        }
    }
}

struct Interval {
    start: Point,
    end: Point,
    dwords: u8,
    accesses: Vec<InstId>,
    /// In dwords. The near places come first, and those in scratch memory after them.
    place: u32,
}

/// How many VGPRs may hold spilled SGPRs: those that no temp needs, or a quarter of all if that is
/// more. The widest instruction must still fit in the rest.
pub fn vgprs_for_lanes(program: &Program, liveness: &Liveness, limits: Limits) -> u32 {
    let available = limits.room(program, Bank::Vgpr);
    let registers = |operands: &[Operand]| -> u32 {
        operands
            .iter()
            .filter_map(|operand| operand.temp_in(Bank::Vgpr))
            .map(|temp| program.footprint(temp))
            .sum()
    };
    let insts = program
        .blocks
        .ids()
        .flat_map(|block| &program.block_insts(block)[program.phis(block).len()..]);
    let widest = insts
        .map(|&inst| registers(program.defs(inst)) + registers(program.srcs(inst)))
        .max()
        .unwrap_or(0);
    let unneeded = available.saturating_sub(liveness.demand[Bank::Vgpr]);
    let share = (available / 4).min(available.saturating_sub(widest));
    let alignment = program.config.info().vgpr_alignment;
    (unneeded.max(share) / alignment * alignment).max(1)
}

/// Whether to prepare for SGPR slots in scratch memory. Slots stay busy for longer than their
/// values are live, so the test leaves a wide margin. If it says no, the lanes take as many VGPRs
/// as they need, and too low a limit of those is refused.
pub fn may_run_out_of_lanes(program: &Program, liveness: &Liveness, lane_vgprs: u32) -> bool {
    const MARGIN: u32 = 4;
    let ops = program
        .block_insts(BlockId(0))
        .iter()
        .map(|&inst| program.op(inst));
    let mut after_start =
        ops.filter(|&op| op != Pseudo::StartProgram && op != Pseudo::LogicalStart);
    let sets_up_scratch = after_start
        .next()
        .is_some_and(|first| first == Pseudo::InitScratch);
    let has_scratch =
        sets_up_scratch || program.config.info().scratch_setup == ScratchSetup::Preset;
    has_scratch && MARGIN * liveness.demand[Bank::Sgpr] > lane_vgprs * program.config.wave_size
}

pub fn place_sgpr_slots(program: &mut Program, spilled: &Spilled, lane_vgprs: u32) {
    let lanes = program.config.wave_size;
    let mut intervals = find_intervals(program, spilled);
    let mut near = share_places(&mut intervals, u32::MAX);
    let mut size = near;
    // If the lanes suffice after all, the SGPRs that were set aside for exec are given back.
    program.resources.spill_exec &= size > lane_vgprs * lanes;
    if program.resources.spill_exec {
        // The last of the VGPRs is the way to and from scratch memory.
        near = (lane_vgprs - 1) * lanes;
        size = share_places(&mut intervals, near);
    }

    let resources = &mut program.resources;
    let first_lane = resources.linear_vgprs * lanes;
    resources.linear_vgprs += near.div_ceil(lanes) + u32::from(resources.spill_exec);
    let first_byte = reserve_scratch(program, size.saturating_sub(near).div_ceil(lanes));
    write_places(program, Bank::Sgpr, &intervals, |place| {
        match place.checked_sub(near) {
            None => SlotPlace::Lane(first_lane + place),
            Some(far) => SlotPlace::ScratchLane(first_byte / 4 * lanes + far),
        }
    });
}

pub fn place_vgpr_slots(program: &mut Program, spilled: &Spilled, spare_agprs: u32) {
    let mut intervals = find_intervals(program, spilled);
    let size = share_places(&mut intervals, spare_agprs);
    program.resources.spill_agprs = size.min(spare_agprs);
    let first_byte = reserve_scratch(program, size.saturating_sub(spare_agprs));
    write_places(program, Bank::Vgpr, &intervals, |place| {
        match place.checked_sub(spare_agprs) {
            None => SlotPlace::Agpr(place),
            Some(far) => SlotPlace::Scratch(first_byte + 4 * far),
        }
    });
}

/// Adds so many dwords to each lane's scratch memory, and gives the offset of the first.
fn reserve_scratch(program: &mut Program, dwords: u32) -> u32 {
    let first_byte = program.resources.scratch_bytes.next_multiple_of(4);
    if dwords > 0 {
        program.resources.scratch_bytes = first_byte + 4 * dwords;
    }
    first_byte
}

fn write_places(
    program: &mut Program,
    bank: Bank,
    intervals: &[Interval],
    locate: impl Fn(u32) -> SlotPlace,
) {
    program.resources.spilled[bank] = intervals
        .iter()
        .map(|interval| u32::from(interval.dwords))
        .sum();
    for interval in intervals {
        for &inst in &interval.accesses {
            if let Op::Pseudo(Pseudo::Spill(slot) | Pseudo::Reload(slot)) =
                &mut program.insts[inst].op
            {
                *slot = SpillSlot::Placed(locate(interval.place));
            }
        }
    }
}

/// The linear scan. A place is used again only by a slot of the same size, and no slot straddles
/// the end of the `near` places. Gives the dwords that are needed in all.
fn share_places(intervals: &mut [Interval], near: u32) -> u32 {
    let mut busy: BinaryHeap<Reverse<(Point, usize)>> = BinaryHeap::new();
    let mut free_by_size: [BinaryHeap<Reverse<u32>>; MOST_DWORDS + 1] =
        std::array::from_fn(|_| BinaryHeap::new());
    let mut size = 0;
    for index in 0..intervals.len() {
        let Interval {
            start, end, dwords, ..
        } = intervals[index];
        while let Some(&Reverse((_, ended))) = busy.peek().filter(|Reverse((end, _))| *end < start)
        {
            free_by_size[usize::from(intervals[ended].dwords)]
                .push(Reverse(intervals[ended].place));
            busy.pop();
        }
        let place = match free_by_size[usize::from(dwords)].pop() {
            Some(Reverse(lowest)) => lowest,
            None if size + u32::from(dwords) <= near => size,
            None => size.max(near),
        };
        size = size.max(place + u32::from(dwords));
        intervals[index].place = place;
        busy.push(Reverse((end, index)));
    }
    size
}

/// In order of their starts.
fn find_intervals(program: &Program, spilled: &Spilled) -> Vec<Interval> {
    // A memory phi's slot is busy before its block even if no edge has stored to it, as its source
    // may be undefined.
    let mut first_phi: HashMap<Slot, Point> = HashMap::default();
    for &(slot, block) in &spilled.memory_phis {
        first_phi
            .entry(slot)
            .or_insert(Point::end_of(BlockId(block.0 - 1)));
    }
    struct OpenLoop {
        header: BlockId,
        latch: BlockId,
    }
    // The outermost comes first.
    let mut loops: Vec<OpenLoop> = Vec::new();
    let mut intervals: Vec<Interval> = Vec::new();
    let mut by_slot: HashMap<Slot, usize> = HashMap::default();
    for block in program.blocks.ids() {
        loops.truncate(loops.partition_point(|open| open.latch >= block));
        loops.extend(program.latch(block).map(|latch| OpenLoop {
            header: block,
            latch,
        }));
        for (index, &inst) in program.block_insts(block).iter().enumerate() {
            let Some((slot, value)) = named_access(program, inst)
                .filter(|(_, value)| value.temp_in(spilled.bank).is_some())
            else {
                continue;
            };

            let here = Point { block, index };
            let number = *by_slot.entry(slot).or_insert_with(|| {
                let start = first_phi.get(&slot).map_or(here, |&phi| phi.min(here));
                intervals.push(Interval {
                    start,
                    end: here,
                    dwords: value.dwords(),
                    accesses: Vec::new(),
                    place: 0,
                });
                intervals.len() - 1
            });
            let interval = &mut intervals[number];
            let entered_while_busy =
                loops.get(loops.partition_point(|open| open.header <= interval.start.block));
            interval.end = interval
                .end
                .max(entered_while_busy.map_or(here, |open| Point::end_of(open.latch)));
            interval.accesses.push(inst);
        }
    }
    intervals.sort_by_key(|interval| interval.start);
    intervals
}

/// A slot that has no place yet, with what a `p_spill` stores in it or a `p_reload` defines.
fn named_access(program: &Program, inst: InstId) -> Option<(Slot, Operand)> {
    match (program.op(inst), program.operands(inst)) {
        (Op::Pseudo(Pseudo::Spill(SpillSlot::Named(name))), (_, &[value]))
        | (Op::Pseudo(Pseudo::Reload(SpillSlot::Named(name))), (&[value], _)) => {
            Some((Slot(name), value))
        }
        _ => None,
    }
}
