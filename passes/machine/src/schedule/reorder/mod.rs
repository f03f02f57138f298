//! Instruction scheduling: orders each block so that loads start early, and nothing waits while
//! other work could run.
//!
//! A wave issues its instructions in order, and stalls at the first whose source has not arrived. A
//! load from memory takes hundreds of cycles, so it pays to start several before the first is
//! needed:
//!
//! ```text
//! before: two waits, one after the other         after: the waits overlap
//! %a = buffer_load %x                            %a = buffer_load %x
//! %b = v_mul %a, %a                              %c = buffer_load %y
//! %c = buffer_load %y                            %b = v_mul %a, %a
//! %d = v_add %b, %c                              %d = v_add %b, %c
//! ```
//!
//! The price is registers: `%c` is now live for longer. More registers for each wave mean fewer
//! waves on a SIMD, and other waves are the other way to hide a wait. So an instruction may
//! *overtake* earlier ones only while the pressure stays within a cap that costs little or no
//! occupancy. The caps never pass the register limits, and so scheduling cannot cause a spill.
//!
//! The method is list scheduling (Gibbons and Muchnick, 1986), with the pressure tracked as Goodman
//! and Hsu do (1988).
//!
//! | File      | Job                                                                   |
//! |-----------|-----------------------------------------------------------------------|
//! | `latency` | How long each result takes, and how far a load is worth moving        |
//! | `graph`   | The dependence graph of a block: what must stay after what            |
//! | `clauses` | Finds the loads from one image that should go together                |
//! | `list`    | Picks the instructions in their new order, with a clock               |
//!
//! Requires: SSA form, and current liveness.
//! Ensures:  liveness is current. Instructions stay inside their block's logical part, where exec
//!           does not change. Accesses that may touch the same memory keep their order.
//! Cost:     each step looks at a bounded number of instructions, and none overtakes more than a
//!           load's reach.

mod clauses;
mod graph;
mod latency;
mod list;

use crate::{Demand, Limits, Liveness};
use bumpalo::Bump;
use graph::{DependenceGraph, TempState};
use latency::Latency;
use list::ListScheduler;
use shc_abi::Stage;
use shc_machine::{Bank, BlockId, Graph, InstId, Program, Pseudo, Temp};
use shc_support::IdVec;
use std::ops::{Add, Range};

/// A block with less than its two markers, its branch and three instructions leaves no choice worth
/// making.
const FEWEST_INSTRUCTIONS: usize = 6;
/// The registers beyond the program's demand that are spent on hiding the latency of arithmetic.
const ROOM_FOR_ARITHMETIC: Pressure = Pressure { sgprs: 8, vgprs: 8 };
/// Left free below the budget, so that the allocator seldom has to move anything to fit a tuple.
const ROOM_FOR_TUPLES: Pressure = Pressure { sgprs: 8, vgprs: 2 };
/// The same among the long tuples of matrices, which leave longer gaps.
const ROOM_FOR_MATRICES: Pressure = Pressure {
    sgprs: 8,
    vgprs: 12,
};
/// Among many samples, one more is left free for each so many.
const VGPRS_FOR_EACH_GAP: i32 = 12;

/// Registers in use, or a change in them. AGPRs are left out, since nothing that needs more of them
/// overtakes.
#[derive(Clone, Copy, Default)]
struct Pressure {
    sgprs: i32,
    vgprs: i32,
}

impl Pressure {
    fn of(demand: Demand) -> Self {
        Self {
            sgprs: demand[Bank::Sgpr] as i32,
            vgprs: demand[Bank::Vgpr] as i32,
        }
    }

    /// Combines two pressures bank by bank.
    #[inline]
    fn zip(self, other: Self, combine: impl Fn(i32, i32) -> i32) -> Self {
        Self {
            sgprs: combine(self.sgprs, other.sgprs),
            vgprs: combine(self.vgprs, other.vgprs),
        }
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, i32::add)
    }
}

/// The pressure up to which an instruction may overtake others. The more it gains, the more it may
/// spend.
#[derive(Clone, Copy)]
struct Caps {
    arithmetic: Pressure,
    /// Scalar loads and loads from shared memory may use the registers that cost no occupancy.
    near_loads: Pressure,
    /// Loads from memory may cost the last few steps of occupancy too.
    far_loads: Pressure,
}

impl Caps {
    fn of(program: &Program, demand: Demand, limits: Limits) -> Self {
        let needed = Pressure::of(demand);
        let room = if program.has_matrices {
            ROOM_FOR_MATRICES
        } else {
            ROOM_FOR_TUPLES
        };
        let within = |budget: Demand| {
            let budget = Pressure::of(budget);
            let leaving_room = budget.zip(room, |budget, room| budget - room);
            // What the program needs somewhere anyway is free everywhere.
            let mut cap = needed.zip(budget, i32::min).zip(leaving_room, i32::max);
            // But texels come in tuples of any length, which a full file has no gaps for.
            if program.has_images {
                cap.vgprs = leaving_room.vgprs;
                // A fragment shader's samples fill the file with tuples, and its gaps grow with it.
                if program.stage == Stage::Fragment {
                    cap.vgprs -= budget.vgprs / VGPRS_FOR_EACH_GAP;
                }
            }
            cap
        };
        let near_loads = within(limits.at_no_cost(program, demand));
        Self {
            arithmetic: near_loads.zip(needed + ROOM_FOR_ARITHMETIC, i32::min),
            near_loads,
            far_loads: within(limits.for_loads(program, demand)),
        }
    }
}

/// The pass, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Reorder {
    /// Holds the graph of one block at a time.
    arena: Bump,
    temps: IdVec<Temp, TempState>,
    order: Vec<InstId>,
    changed: Vec<BlockId>,
}

impl Reorder {
    /// Schedules every block.
    pub fn run(&mut self, program: &mut Program, liveness: &mut Liveness, limits: Limits) {
        self.changed.clear();
        self.temps.refill(program.temps.len(), TempState::UNSEEN);
        let caps = Caps::of(program, liveness.demand, limits);
        for block in program.blocks.ids() {
            let Some(region) = region_worth_scheduling(program, block) else {
                continue;
            };
            let insts = program.block_insts(block);
            self.order.clear();
            self.order.extend(&insts[..region.start]);
            self.arena.reset();
            let graph = DependenceGraph::new(
                program,
                liveness,
                block,
                region,
                &mut self.temps,
                &self.arena,
            );
            ListScheduler::new(graph, caps, &self.arena).append_to(&mut self.order);
            self.order.extend(&insts[self.order.len()..]);
            if self.order != insts {
                self.changed.push(block);
                program.set_insts(block, &self.order);
            }
        }
        liveness.update(program, self.changed.iter().copied());
    }
}

/// The block's logical part, as indices into its list. What lies outside sets up exec, and must
/// stay in place.
fn region_worth_scheduling(program: &Program, block: BlockId) -> Option<Range<usize>> {
    let insts = program.block_insts(block);
    if insts.len() < FEWEST_INSTRUCTIONS {
        return None;
    }
    // A chip that finishes each instruction of a wave before the next has only loads to hide.
    let overlaps_arithmetic = program.config.info().overlaps_arithmetic || program.has_matrices;
    if !overlaps_arithmetic
        && !insts
            .iter()
            .any(|&inst| Latency::of(program, inst).is_load())
    {
        return None;
    }
    let start = insts
        .iter()
        .position(|&inst| program.op(inst) == Pseudo::LogicalStart)?;
    Some(start + 1..program.edge_position(insts, Graph::Logical))
}
