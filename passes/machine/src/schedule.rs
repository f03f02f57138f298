//! Orders each block so that loads start early, and no instruction waits for a result while another could run.
//!
//! A list scheduler with a clock. At each step it takes a load, or something that a load waits for, if one is ready;
//! else the oldest instruction whose sources have arrived; else the one that waits least. An instruction that overtakes
//! others makes its results live across them, so it may do so only where the register pressure stays within the budget.
//!
//! Requires: liveness is current.
//! Ensures:  so it stays. Instructions stay inside their logical part, where exec does not change, and memory order
//!           is kept.
//! Cost:     each step looks at a bounded number of instructions, and none overtakes more than a load's latency.

use crate::{Demand, Limits, Liveness};
use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use shc_isa::{Access, Flags, Space, Timing};
use shc_machine::{
    Bank, BlockId, File, Graph, InstFlags, InstId, Op, Ordering, Program, Pseudo, Temp,
};
use shc_support::IdVec;
use std::ops::Range;

/// How far ahead any instruction is looked for, and how many of the next loads and their feeders are.
const WINDOW: usize = 16;
const URGENT_WINDOW: usize = 16;
/// The reach of a load from memory.
const FAR_REACH: u32 = 400;
/// A wait of this many slots is worth a longer search for other work.
const LONG_WAIT: u32 = 40;
/// The registers beyond the program's demand that are spent on hiding the latency of arithmetic.
const ROOM_FOR_ARITHMETIC: i32 = 8;
/// Left free below the budget, so that the allocator seldom has to move anything to fit a tuple.
const ROOM_FOR_TUPLES: [u32; 2] = [8, 2];
/// The same among the long tuples of matrices, which leave longer gaps.
const ROOM_FOR_MATRICES: [u32; 2] = [8, 12];
/// The wait states between a vector instruction and an MFMA that reads its result.
const BEFORE_MFMA: u8 = 2;
const NONE: u32 = u32::MAX;

// What accesses must keep their order in.
const BUFFERS: usize = 0;
const SHARED: usize = 1;
const SCRATCH: usize = 2;
const LINEAR_VGPRS: usize = 3;
const SPACES: usize = 4;

/// SGPRs and VGPRs. Nothing that needs more AGPRs overtakes.
type Pressure = [i32; 2];

fn pressure(demand: Demand) -> Pressure {
    [demand[Bank::Sgpr] as i32, demand[Bank::Vgpr] as i32]
}

/// The pressure up to which an instruction may overtake others, by what it gains.
#[derive(Clone, Copy)]
struct Caps {
    arithmetic: Pressure,
    near_loads: Pressure,
    far_loads: Pressure,
}

/// Instructions that move as one: a producer of scc with its consumers, or else a single instruction.
#[derive(Clone)]
struct Unit {
    insts: Range<usize>,
    /// In issue slots.
    latency: u32,
    /// How many units it may overtake for the sake of a load: itself, or one that waits for it. 0 if there is none.
    reach: u32,
    /// Whether it leads to a load that another load waits for. Those are the longest chains, so they start first.
    leads_chain: bool,
    /// While the unit before this one is still to go, pressure there keeps it from overtaking.
    held_back_until: usize,
    /// The slots that it waits for any source, beyond that one's latency.
    extra_wait: u8,
    done: bool,
    unmet: u32,
    ready_at: u32,
    /// The head of its chain in `Region::edges`.
    dependents: u32,
    /// The pressure at its place in the old order, with everything that has overtaken it.
    pressure: Pressure,
}

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    carries_data: bool,
    next: u32,
}

#[derive(Clone, Copy)]
struct TempState {
    block: BlockId,
    producer: u32,
    unscheduled_uses: u32,
}

#[derive(Default)]
pub struct Scheduler {
    arena: Bump,
    temps: IdVec<Temp, TempState>,
    order: Vec<InstId>,
    changed: Vec<BlockId>,
}

impl Scheduler {
    pub fn run(&mut self, program: &mut Program, liveness: &mut Liveness, limits: Limits) {
        self.changed.clear();
        self.temps.refill(
            program.temps.len(),
            TempState {
                block: BlockId(NONE),
                producer: NONE,
                unscheduled_uses: 0,
            },
        );
        let demand = pressure(liveness.demand);
        let room = if program.has_matrices {
            ROOM_FOR_MATRICES
        } else {
            ROOM_FOR_TUPLES
        };
        let cap = |budget| {
            let budget = pressure(budget);
            [0, 1].map(|side| {
                demand[side]
                    .min(budget[side])
                    .max(budget[side] - room[side] as i32)
            })
        };
        let near_loads = cap(limits.at_no_cost(program, liveness.demand));
        let arithmetic =
            [0, 1].map(|side| near_loads[side].min(demand[side] + ROOM_FOR_ARITHMETIC));
        let caps = Caps {
            arithmetic,
            near_loads,
            far_loads: cap(limits.for_loads(program, liveness.demand)),
        };
        let overlaps_arithmetic = program.config.info().overlaps_arithmetic || program.has_matrices;
        for block in program.blocks.ids() {
            let insts = program.block_insts(block);
            // Less than the markers, the branch and three instructions leaves no choice worth making.
            if insts.len() < 6
                || !(overlaps_arithmetic || insts.iter().any(|&inst| timing(program, inst).1 > 0))
            {
                continue;
            }
            let Some(marker) = insts
                .iter()
                .position(|&inst| program.op(inst) == Pseudo::LogicalStart)
            else {
                continue;
            };
            let (start, end) = (marker + 1, program.edge_position(insts, Graph::Logical));
            self.arena.reset();
            let (units, edges) = (
                BumpVec::with_capacity_in(end - start, &self.arena),
                BumpVec::new_in(&self.arena),
            );
            let mut region = Region {
                program,
                block,
                insts,
                temps: &mut self.temps,
                units,
                edges,
                searched: 0,
            };
            region.form_units(liveness, start..end);
            region.find_dependencies(&self.arena);
            self.order.clear();
            self.order.extend(&insts[..start]);
            region.schedule(caps, &mut self.order, &self.arena);
            self.order.extend(&insts[self.order.len()..]);
            drop(region);
            self.changed.extend((self.order != insts).then_some(block));
            program.set_insts(block, &self.order);
        }
        liveness.update(program, self.changed.iter().copied());
    }
}

/// The issue slots until the result can be used; and of a load, how many instructions it is worth overtaking.
fn timing(program: &Program, inst: InstId) -> (u32, u32) {
    let info = match program.op(inst).hardware() {
        Some(op) if !program.defs(inst).is_empty() => op.info(),
        _ => return (0, 0),
    };
    let in_wave32 = match info.timing {
        Timing::Vmem => return (320, FAR_REACH),
        Timing::Smem => return (30, 100),
        Timing::Lds => return (20, 40),
        // What anything but an MFMA that adds to the result must wait.
        Timing::Mfma { passes, .. } => return (u32::from(passes) + 3, 0),
        // gfx9 finishes one instruction of a wave before it starts the next.
        _ if !program.config.info().overlaps_arithmetic => 0,
        Timing::Salu => return (1, 0),
        Timing::SaluFloat => return (3, 0),
        Timing::Valu | Timing::Valu64 => 4,
        Timing::QuarterRate | Timing::ScalarTrans => 6,
        _ => 9,
    };
    // A wave64 issues each vector instruction twice.
    (in_wave32 * 32 / program.config.wave_size, 0)
}

/// How an instruction keeps its place among the accesses to a space.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It may rise past a write, but no later write or barrier overtakes it: an in-place kernel
    /// overwrites its read-only input through another binding, once it has read it.
    EarlyRead,
    Read,
    Write,
}

/// The spaces in which the instruction keeps its place, and how.
fn ordered_in(program: &Program, inst: InstId) -> (Range<usize>, Role) {
    let one = |space| space..space + 1;
    let (defs, srcs) = program.operands(inst);
    if defs
        .iter()
        .chain(srcs)
        .any(|operand| operand.linear_index().is_some())
    {
        return (one(LINEAR_VGPRS), Role::Write);
    }
    let ordering = program.insts[inst].ordering();
    match program.op(inst) {
        Op::Pseudo(Pseudo::Fence(_)) => (0..SPACES, Role::Write),
        Op::Hardware(op) => match op.info().memory {
            Some(memory) => {
                let space = match memory.space {
                    Space::Lds => SHARED,
                    Space::Scratch => SCRATCH,
                    _ => BUFFERS,
                };
                let role = match (memory.access, ordering) {
                    (Access::Load, Ordering::Free) => Role::EarlyRead,
                    (Access::Load, _) if ordering != Ordering::Strict => Role::Read,
                    _ => Role::Write,
                };
                (one(space), role)
            }
            None if op.is(Flags::SIDE_EFFECTS) => (0..SPACES, Role::Write),
            None => (0..0, Role::Read),
        },
        _ => (0..0, Role::Read),
    }
}

struct Region<'a> {
    program: &'a Program,
    block: BlockId,
    insts: &'a [InstId],
    temps: &'a mut IdVec<Temp, TempState>,
    units: BumpVec<'a, Unit>,
    edges: BumpVec<'a, Edge>,
    /// How far ahead work has been sought for a long wait.
    searched: usize,
}

impl Region<'_> {
    /// A condition for the block's branch is still live at the end, so it joins no unit and stays where it is.
    fn form_units(&mut self, liveness: &Liveness, range: Range<usize>) {
        let (mut start, mut scc_is_live, mut slowest, mut most) =
            (range.start, false, (0, 0), Pressure::default());
        for at in range {
            let inst = self.insts[at];
            let (defs, srcs) = self.program.operands(inst);
            for scc in [srcs.last(), defs.last()]
                .into_iter()
                .flatten()
                .filter(|last| last.file() == Some(File::Scc))
            {
                scc_is_live = !scc.dies();
            }
            slowest = slowest.max(timing(self.program, inst));
            most = higher(most, pressure(liveness.inst_demand[inst]));
            if !scc_is_live {
                let (insts, (latency, reach)) = (start..at + 1, slowest);
                let is_mfma = self.program.has_matrices
                    && self
                        .program
                        .op(inst)
                        .hardware()
                        .is_some_and(|op| op.is(Flags::MFMA));
                let extra_wait = if is_mfma { BEFORE_MFMA } else { 0 };
                self.units.push(Unit {
                    insts,
                    latency,
                    reach,
                    leads_chain: false,
                    held_back_until: 0,
                    extra_wait,
                    done: false,
                    unmet: 0,
                    ready_at: 0,
                    dependents: NONE,
                    pressure: most,
                });
                (start, slowest, most) = (at + 1, (0, 0), Pressure::default());
            }
        }
    }

    fn depend(&mut self, earlier: u32, later: u32, carries_data: bool) {
        if earlier != NONE && earlier != later {
            let next = std::mem::replace(
                &mut self.units[earlier as usize].dependents,
                self.edges.len() as u32,
            );
            self.edges.push(Edge {
                to: later,
                carries_data,
                next,
            });
            self.units[later as usize].unmet += 1;
        }
    }

    fn find_dependencies(&mut self, arena: &Bump) {
        let mut last_write = [NONE; SPACES];
        let mut reads_since: [_; SPACES] = std::array::from_fn(|_| BumpVec::new_in(arena));
        let block = self.block;
        for unit in 0..self.units.len() as u32 {
            for &inst in &self.insts[self.units[unit as usize].insts.clone()] {
                let (defs, srcs) = self.program.operands(inst);
                for (temp, _) in srcs.iter().filter_map(|src| src.allocatable()) {
                    let state = &mut self.temps[temp];
                    if state.block != block {
                        *state = TempState {
                            block,
                            producer: NONE,
                            unscheduled_uses: 0,
                        };
                    }
                    state.unscheduled_uses += 1;
                    let producer = state.producer;
                    self.depend(producer, unit, true);
                }
                for (temp, _) in defs.iter().filter_map(|def| def.allocatable()) {
                    self.temps[temp] = TempState {
                        block,
                        producer: unit,
                        unscheduled_uses: 0,
                    };
                }
                let (spaces, role) = ordered_in(self.program, inst);
                for space in spaces {
                    if role != Role::EarlyRead {
                        self.depend(last_write[space], unit, false);
                    }
                    if role == Role::Write {
                        reads_since[space]
                            .drain(..)
                            .for_each(|read| self.depend(read, unit, false));
                        last_write[space] = unit;
                    } else {
                        reads_since[space].push(unit);
                    }
                }
            }
        }
        for index in (0..self.units.len()).rev() {
            let (mut reach, mut leads_chain, mut next) = (0, false, self.units[index].dependents);
            while let Some(edge) = self.edges.get(next as usize) {
                if edge.carries_data {
                    let dependent = &self.units[edge.to as usize];
                    (reach, leads_chain) = (
                        reach.max(dependent.reach),
                        leads_chain || dependent.leads_chain,
                    );
                }
                next = edge.next;
            }
            let unit = &mut self.units[index];
            (unit.leads_chain, unit.reach) = (
                leads_chain || (unit.reach > 0 && reach > 0),
                unit.reach.max(reach),
            );
        }
    }

    fn schedule(&mut self, caps: Caps, order: &mut Vec<InstId>, arena: &Bump) {
        let (mut oldest, mut clock) = (0, 0);
        // The oldest is last.
        let mut urgent = BumpVec::from_iter_in(
            (0..self.units.len())
                .rev()
                .filter(|&unit| self.units[unit].reach > 0),
            arena,
        );
        while oldest < self.units.len() {
            let (chosen, growth) = self.choose(oldest, &urgent, clock, caps);
            if self.units[chosen].reach > 0 {
                urgent.remove(
                    urgent
                        .iter()
                        .rposition(|&unit| unit == chosen)
                        .expect("an urgent unit"),
                );
            }
            for overtaken in &mut self.units[oldest..chosen] {
                overtaken.pressure = [0, 1].map(|side| overtaken.pressure[side] + growth[side]);
            }
            let unit = &mut self.units[chosen];
            unit.done = true;
            clock = clock.max(unit.ready_at) + unit.insts.len() as u32;
            let (mut next, arrives) = (unit.dependents, clock + unit.latency);
            for &inst in &self.insts[unit.insts.clone()] {
                order.push(inst);
                for (temp, _) in self
                    .program
                    .srcs(inst)
                    .iter()
                    .filter_map(|src| src.allocatable())
                {
                    self.temps[temp].unscheduled_uses -= 1;
                }
            }
            while let Some(edge) = self.edges.get(next as usize) {
                let dependent = &mut self.units[edge.to as usize];
                dependent.unmet -= 1;
                let ready_at = if edge.carries_data {
                    arrives + u32::from(dependent.extra_wait)
                } else {
                    0
                };
                dependent.ready_at = dependent.ready_at.max(ready_at);
                next = edge.next;
            }
            oldest += self.units[oldest..]
                .iter()
                .take_while(|unit| unit.done)
                .count();
        }
    }

    /// The next unit, and what its going now adds to the pressure of those that it overtakes.
    fn choose(
        &mut self,
        oldest: usize,
        urgent: &[usize],
        clock: u32,
        caps: Caps,
    ) -> (usize, Pressure) {
        // What waits least, should nothing be ready.
        let mut soonest = (self.units[oldest].ready_at, oldest, Pressure::default());
        let urgent = urgent.iter().rev().take(URGENT_WINDOW).copied();
        let leader = urgent
            .clone()
            .find(|&index| self.units[index].leads_chain && self.units[index].unmet == 0);
        for index in leader
            .into_iter()
            .chain(urgent)
            .chain(oldest..self.units.len().min(oldest + WINDOW))
        {
            let unit = &self.units[index];
            let is_near = index - oldest < WINDOW.max(unit.reach as usize);
            let is_better = unit.ready_at <= clock || unit.ready_at < soonest.0;
            if unit.done || unit.unmet > 0 || !is_near || !is_better {
                continue;
            }
            let ready_at = unit.ready_at;
            let cap = match unit.reach {
                0 => caps.arithmetic,
                FAR_REACH => caps.far_loads,
                _ => caps.near_loads,
            };
            match self.try_to_overtake(index, oldest, cap) {
                Some(growth) if ready_at <= clock => return (index, growth),
                Some(growth) => soonest = (ready_at, index, growth),
                None => {}
            }
        }
        if soonest.0 > clock + LONG_WAIT {
            // The search never goes back, which keeps it linear.
            for index in self.searched.max(oldest + WINDOW)
                ..self.units.len().min(oldest + FAR_REACH as usize / 2)
            {
                let unit = &self.units[index];
                self.searched = index + 1;
                if !unit.done
                    && unit.unmet == 0
                    && unit.ready_at < clock + LONG_WAIT / 2
                    && let Some(growth) = self.try_to_overtake(index, oldest, caps.near_loads)
                {
                    return (index, growth);
                }
            }
        }
        (soonest.1, soonest.2)
    }

    fn try_to_overtake(&mut self, index: usize, oldest: usize, cap: Pressure) -> Option<Pressure> {
        if index == oldest {
            return Some(Pressure::default());
        }
        let unit = Some(&self.units[index]).filter(|unit| unit.held_back_until <= oldest)?;
        let growth = self.growth(unit)?;
        let is_full = |other: &Unit| {
            !other.done
                && (0..2)
                    .any(|side| growth[side] > 0 && other.pressure[side] + growth[side] > cap[side])
        };
        let Some(full) = self.units[oldest..index].iter().rposition(is_full) else {
            return Some(growth);
        };
        self.units[index].held_back_until = oldest + full + 1;
        None
    }

    fn growth(&self, unit: &Unit) -> Option<Pressure> {
        let mut growth = [0; Bank::ALL.len()];
        for &inst in &self.insts[unit.insts.clone()] {
            let (defs, srcs) = self.program.operands(inst);
            let frees_sources = !self.program.insts[inst]
                .flags
                .contains(InstFlags::EARLY_CLOBBER);
            let mut add = |(temp, bank): (Temp, Bank), sign| {
                growth[bank as usize] += sign * self.program.footprint(temp) as i32
            };
            defs.iter()
                .filter_map(|def| def.allocatable())
                .for_each(|def| add(def, 1));
            let ending = srcs
                .iter()
                .filter(|src| frees_sources && src.dies())
                .filter_map(|src| src.allocatable());
            ending
                .filter(|&(temp, _)| self.temps[temp].unscheduled_uses == 1)
                .for_each(|src| add(src, -1));
        }
        let [sgprs, vgprs, agprs] = growth;
        (agprs <= 0).then_some([sgprs, vgprs])
    }
}

fn higher(a: Pressure, b: Pressure) -> Pressure {
    [a[0].max(b[0]), a[1].max(b[1])]
}
