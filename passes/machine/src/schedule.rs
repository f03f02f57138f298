//! Orders each block so that loads start early and their results are needed late.
//!
//! A list scheduler with a clock. At each step it takes a load, or something that a load waits for, if one is ready;
//! else the oldest instruction whose sources have arrived. An instruction that overtakes others makes its results
//! live across them, so it may do so only where the register pressure stays within the budget.
//!
//! Requires: liveness is current.
//! Ensures:  instructions stay inside their logical part, where exec does not change, and memory order is kept.
//! Cost:     each step looks at most `WINDOW` instructions ahead.

use crate::{Demand, Liveness};
use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use shc_base::IdVec;
use shc_isa::{Access, Flags, Space};
use shc_machine::{Bank, BlockId, File, InstFlags, InstId, Op, Ordering, Program, Pseudo, Temp};
use std::ops::Range;

const WINDOW: usize = 64;
/// Left free below the budget, so that the allocator seldom has to move anything to fit a tuple.
const ROOM_FOR_TUPLES: [u32; 2] = [8, 2];
const NONE: u32 = u32::MAX;

// What accesses must keep their order in.
const BUFFERS: usize = 0;
const SHARED: usize = 1;
const SCRATCH: usize = 2;
const LINEAR_VGPRS: usize = 3;
const SPACES: usize = 4;

/// Scalar and vector registers.
type Pressure = [i32; 2];

fn pressure(demand: Demand) -> Pressure {
    [demand[Bank::Sgpr] as i32, (demand[Bank::Vgpr] + demand[Bank::Agpr]) as i32]
}

/// Instructions that move as one: a producer of scc with its consumers, or else a single instruction.
#[derive(Clone)]
struct Unit {
    insts: Range<usize>,
    /// In issue slots; 0 unless it loads.
    latency: u32,
    /// It loads, or a load waits for it.
    urgent: bool,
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
}

impl Scheduler {
    /// Gives whether anything moved, which makes liveness stale.
    pub fn run(&mut self, program: &mut Program, liveness: &Liveness, budget: Demand) -> bool {
        let mut moved = false;
        self.temps.refill(program.temps.len(), TempState { block: BlockId(NONE), producer: NONE, unscheduled_uses: 0 });
        let (budget, demand) = (pressure(budget), pressure(liveness.demand));
        // Only loads are worth more registers than the program needs anyway.
        let for_others = [0, 1].map(|side| demand[side].min(budget[side]));
        let for_loads = [0, 1].map(|side| for_others[side].max(budget[side] - ROOM_FOR_TUPLES[side] as i32));
        for block in program.blocks.ids() {
            let insts = program.block_insts(block);
            if !insts.iter().any(|&inst| load_latency(program, inst) > 0) {
                continue;
            }
            let find =
                |marker: Pseudo| insts.iter().position(|&inst| program.op(inst) == marker).expect("a logical part");
            let (start, end) = (find(Pseudo::LogicalStart) + 1, find(Pseudo::LogicalEnd));
            self.arena.reset();
            let (units, edges) = (BumpVec::with_capacity_in(end - start, &self.arena), BumpVec::new_in(&self.arena));
            let mut region = Region { program, block, insts, temps: &mut self.temps, units, edges };
            region.form_units(liveness, start..end);
            region.find_dependencies(&self.arena);
            self.order.clear();
            self.order.extend(&insts[..start]);
            region.schedule([for_others, for_loads], &mut self.order);
            self.order.extend(&insts[self.order.len()..]);
            drop(region);
            moved |= self.order != insts;
            program.set_insts(block, &self.order);
        }
        moved
    }
}

fn load_latency(program: &Program, inst: InstId) -> u32 {
    let Some(info) = program.op(inst).hardware().map(|op| op.info()) else { return 0 };
    match info.unit() {
        _ if program.defs(inst).is_empty() => 0,
        shc_isa::Unit::Vmem => 200,
        shc_isa::Unit::Smem => 30,
        shc_isa::Unit::Lds => 20,
        shc_isa::Unit::Salu | shc_isa::Unit::Valu => 0,
    }
}

/// The spaces in which the instruction keeps its place, and whether it does so even among loads.
fn ordered_in(program: &Program, inst: InstId) -> (Range<usize>, bool) {
    let one = |space| space..space + 1;
    let (defs, srcs) = program.operands(inst);
    if defs.iter().chain(srcs).any(|operand| operand.linear_index().is_some()) {
        return (one(LINEAR_VGPRS), true);
    }
    let ordering = program.insts[inst].ordering;
    match program.op(inst) {
        Op::Pseudo(Pseudo::Fence(_)) => (0..SPACES, true),
        Op::Hardware(op) if ordering != Ordering::Free => match op.info().memory {
            Some(memory) => {
                let space = match memory.space {
                    Space::Lds => SHARED,
                    Space::Scratch => SCRATCH,
                    _ => BUFFERS,
                };
                (one(space), memory.access != Access::Load || ordering == Ordering::Strict)
            }
            None if op.is(Flags::SIDE_EFFECTS) => (0..SPACES, true),
            None => (0..0, false),
        },
        _ => (0..0, false),
    }
}

struct Region<'a> {
    program: &'a Program,
    block: BlockId,
    insts: &'a [InstId],
    temps: &'a mut IdVec<Temp, TempState>,
    units: BumpVec<'a, Unit>,
    edges: BumpVec<'a, Edge>,
}

impl Region<'_> {
    /// A condition for the block's branch is still live at the end, so it joins no unit and stays where it is.
    fn form_units(&mut self, liveness: &Liveness, range: Range<usize>) {
        let (mut start, mut scc_is_live, mut latency, mut most) = (range.start, false, 0, Pressure::default());
        for at in range {
            let inst = self.insts[at];
            let (defs, srcs) = self.program.operands(inst);
            for scc in [srcs.last(), defs.last()].into_iter().flatten().filter(|last| last.file() == Some(File::Scc)) {
                scc_is_live = !scc.dies();
            }
            latency = latency.max(load_latency(self.program, inst));
            most = higher(most, pressure(liveness.inst_demand[inst]));
            if !scc_is_live {
                let (insts, urgent) = (start..at + 1, latency > 0);
                let unit = Unit {
                    insts,
                    latency,
                    urgent,
                    done: false,
                    unmet: 0,
                    ready_at: 0,
                    dependents: NONE,
                    pressure: most,
                };
                self.units.push(unit);
                (start, latency, most) = (at + 1, 0, Pressure::default());
            }
        }
    }

    fn depend(&mut self, earlier: u32, later: u32, carries_data: bool) {
        if earlier != NONE && earlier != later {
            let next = std::mem::replace(&mut self.units[earlier as usize].dependents, self.edges.len() as u32);
            self.edges.push(Edge { to: later, carries_data, next });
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
                        *state = TempState { block, producer: NONE, unscheduled_uses: 0 };
                    }
                    state.unscheduled_uses += 1;
                    let producer = state.producer;
                    self.depend(producer, unit, true);
                }
                for (temp, _) in defs.iter().filter_map(|def| def.allocatable()) {
                    self.temps[temp] = TempState { block, producer: unit, unscheduled_uses: 0 };
                }
                let (spaces, writes) = ordered_in(self.program, inst);
                for space in spaces {
                    self.depend(last_write[space], unit, false);
                    if writes {
                        reads_since[space].drain(..).for_each(|read| self.depend(read, unit, false));
                        last_write[space] = unit;
                    } else {
                        reads_since[space].push(unit);
                    }
                }
            }
        }
        for unit in (0..self.units.len()).rev() {
            let mut next = self.units[unit].dependents;
            while let Some(edge) = self.edges.get(next as usize) {
                self.units[unit].urgent |= edge.carries_data && self.units[edge.to as usize].urgent;
                next = edge.next;
            }
        }
    }

    fn schedule(&mut self, caps: [Pressure; 2], order: &mut Vec<InstId>) {
        let (mut oldest, mut clock) = (0, 0);
        while oldest < self.units.len() {
            let (chosen, growth) = self.choose(oldest, clock, caps);
            for overtaken in &mut self.units[oldest..chosen] {
                overtaken.pressure = [0, 1].map(|side| overtaken.pressure[side] + growth[side]);
            }
            let unit = &mut self.units[chosen];
            unit.done = true;
            clock = clock.max(unit.ready_at) + unit.insts.len() as u32;
            let (mut next, arrives) = (unit.dependents, clock + unit.latency);
            for &inst in &self.insts[unit.insts.clone()] {
                order.push(inst);
                for (temp, _) in self.program.srcs(inst).iter().filter_map(|src| src.allocatable()) {
                    self.temps[temp].unscheduled_uses -= 1;
                }
            }
            while let Some(edge) = self.edges.get(next as usize) {
                let dependent = &mut self.units[edge.to as usize];
                dependent.unmet -= 1;
                dependent.ready_at = dependent.ready_at.max(if edge.carries_data { arrives } else { 0 });
                next = edge.next;
            }
            oldest += self.units[oldest..].iter().take_while(|unit| unit.done).count();
        }
    }

    /// The next unit, and what its going now adds to the pressure of those that it overtakes.
    fn choose(&self, oldest: usize, clock: u32, caps: [Pressure; 2]) -> (usize, Pressure) {
        let (mut filler, mut overtaken) = (None, Pressure::default());
        let window = self.units.iter().enumerate().skip(oldest).take(WINDOW);
        for (index, unit) in window.filter(|(_, unit)| !unit.done) {
            if unit.unmet == 0 && unit.ready_at <= clock && (unit.urgent || filler.is_none()) {
                let growth = if index == oldest { Pressure::default() } else { self.growth(unit) };
                let cap = caps[usize::from(unit.urgent)];
                if (0..2).all(|side| growth[side] <= 0 || overtaken[side] + growth[side] <= cap[side]) {
                    if unit.urgent {
                        return (index, growth);
                    }
                    filler = Some((index, growth));
                }
            }
            overtaken = higher(overtaken, unit.pressure);
        }
        filler.unwrap_or((oldest, Pressure::default()))
    }

    fn growth(&self, unit: &Unit) -> Pressure {
        let mut growth = Pressure::default();
        for &inst in &self.insts[unit.insts.clone()] {
            let (defs, srcs) = self.program.operands(inst);
            let frees_sources = !self.program.insts[inst].flags.contains(InstFlags::EARLY_CLOBBER);
            let mut add = |(temp, bank), sign| {
                growth[usize::from(bank != Bank::Sgpr)] += sign * self.program.footprint(temp) as i32
            };
            defs.iter().filter_map(|def| def.allocatable()).for_each(|def| add(def, 1));
            let ending = srcs.iter().filter(|src| frees_sources && src.dies()).filter_map(|src| src.allocatable());
            ending.filter(|&(temp, _)| self.temps[temp].unscheduled_uses == 1).for_each(|src| add(src, -1));
        }
        growth
    }
}

fn higher(a: Pressure, b: Pressure) -> Pressure {
    [a[0].max(b[0]), a[1].max(b[1])]
}
