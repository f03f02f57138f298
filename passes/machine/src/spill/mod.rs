//! Brings register pressure under the limits, after Braun and Hack: when registers run out, the value whose next use
//! is furthest away gives its up.
//!
//! SGPRs go first, into lanes of linear VGPRs, along the linear graph; then VGPRs, into spare AGPRs or
//! scratch, along the logical one. A value that is ever reloaded is stored once, right after its definition, so giving
//! up a register costs nothing. A reload defines the same temp again; a constant is made again instead.
//!
//! Requires: liveness is current.
//! Ensures:  so it is afterwards, and the demand leaves the allocator the slack that it needs.

mod distances;
mod edges;
mod slots;

use crate::allocate::slack;
use crate::{Limits, Liveness};
use distances::{Distances, NEVER};
use shc_base::{Diagnostic, IdVec};
use shc_machine::{Bank, BlockId, InstFlags, InstId, Operand, Program, Pseudo, Temp};

#[derive(Clone, Copy, Default)]
struct Value {
    in_register: bool,
    next_use: u32,
    /// The instruction that can make it again from nothing.
    recipe: Option<InstId>,
    /// It must be stored after its definition.
    stored: bool,
    /// It is a phi that lives in its slot, which each predecessor writes.
    memory_phi: bool,
    /// The memory phi whose slot it is stored in, if not in its own.
    lodges_with: Option<Temp>,
    /// The block and position of its definition, and of its latest use.
    defined: (BlockId, usize),
    used: (BlockId, usize),
    /// On the edge at hand: the phis that have still to read it, and its index if it is a phi there.
    readers: u32,
    phi_index: Option<u32>,
}

#[derive(Default)]
pub struct Spiller {
    distances: Distances,
    values: IdVec<Temp, Value>,
    /// The temps in registers, and the registers that they take.
    held: Vec<Temp>,
    pressure: u32,
    /// Whether each block expects a live temp in a register, parallel to the live-in lists.
    expected: Vec<bool>,
    entered: IdVec<BlockId, bool>,
    insts: Vec<InstId>,
}

/// The spilling of one bank.
struct Pass<'a> {
    state: &'a mut Spiller,
    program: &'a mut Program,
    liveness: &'a Liveness,
    bank: Bank,
    limit: u32,
}

/// There is no value left that could give up its register.
struct NoRoom;

impl Spiller {
    pub fn run(&mut self, program: &mut Program, liveness: &mut Liveness, limits: Limits) -> Result<(), Diagnostic> {
        let room =
            |program: &Program, bank| limits.for_temps(program)[bank].saturating_sub(slack(bank, program.config));
        let too_low = |program: &Program, bank: Bank, cause: String| {
            let reserved = limits.0[bank] - room(program, bank);
            let note = if reserved > 0 { format!(", of which {reserved} are reserved,") } else { String::new() };
            Diagnostic::new(format!("a limit of {} {}s{note} is too low for {cause}", limits.0[bank], bank.name()))
        };
        for arg in &program.args {
            let bank = if arg.in_vgprs { Bank::Vgpr } else { Bank::Sgpr };
            if u32::from(arg.end()) > limits.0[bank] {
                return Err(too_low(program, bank, format!("the launch argument `{arg}`")));
            }
        }
        let banks = [Bank::Sgpr, Bank::Vgpr];
        if banks.iter().all(|&bank| liveness.demand[bank] <= room(program, bank)) {
            return Ok(());
        }
        let scratch_before = program.resources.scratch_bytes;
        program.resources.spill_address = true;
        for bank in banks {
            let limit = room(program, bank);
            if liveness.demand[bank] > limit {
                let outcome = Pass { state: self, program, liveness, bank, limit }.run();
                outcome.map_err(|cause| too_low(program, bank, cause))?;
                let in_use = liveness.demand[Bank::Agpr] + slack(Bank::Agpr, program.config);
                slots::assign(program, bank, limits.for_temps(program)[Bank::Agpr].saturating_sub(in_use));
            }
        }
        program.resources.spill_address = program.resources.scratch_bytes > scratch_before;
        liveness.compute(program);
        Ok(())
    }
}

impl Pass<'_> {
    /// The error names what did not fit.
    fn run(&mut self) -> Result<(), String> {
        let state = &mut *self.state;
        state.distances.compute(self.program, self.liveness, self.bank);
        state.values.refill(self.program.temps.len(), Value::default());
        state.held.clear();
        state.expected.clear();
        state.expected.resize(self.liveness.live_in_total(), false);
        state.entered.refill(self.program.blocks.len(), false);
        state.entered[BlockId(0)] = true;
        for block in self.program.blocks.ids() {
            if self.state.entered[block] {
                self.walk(block)?;
            }
        }
        self.store_after_definitions();
        Ok(())
    }

    fn walk(&mut self, block: BlockId) -> Result<(), String> {
        let (bank, graph) = (self.bank, self.bank.graph());
        self.state.distances.scan(self.program, self.liveness, block, bank);
        self.release_where(|_| true);
        for (&temp, at) in self.liveness.live_in(block, bank).iter().zip(self.liveness.live_in_range(block, bank)) {
            if self.state.expected[at] {
                self.hold(temp, self.state.distances.on_entry(at));
            }
        }
        self.state.insts.clear();
        let end = self.program.edge_position(self.program.block_insts(block), graph);
        for at in 0..end {
            let inst = self.program.block_insts(block)[at];
            if !self.program.op(inst).is_phi() {
                self.step(inst, (block, at)).map_err(|NoRoom| format!("`{}`", self.program.op(inst).name()))?;
            } else if let Some(temp) = self.program.defs(inst)[0].temp_in(bank)
                && !self.state.values[temp].memory_phi
            {
                self.hold(temp, self.state.distances.of_phi(temp));
            }
            self.state.insts.push(inst);
        }
        for index in 0..self.program.succs(block, graph).len() {
            self.cross_edge(block, self.program.succs(block, graph)[index]).map_err(|NoRoom| "a phi")?;
        }
        self.state.insts.extend(&self.program.block_insts(block)[end..]);
        self.program.set_insts(block, &self.state.insts);
        Ok(())
    }

    fn step(&mut self, inst: InstId, position: (BlockId, usize)) -> Result<(), NoRoom> {
        let bank = self.bank;
        let source = |pass: &Self, index: usize| pass.program.srcs(inst)[index].temp_in(bank);
        let sources = self.program.srcs(inst).len();
        for index in 0..sources {
            if let Some(temp) = source(self, index) {
                (self.state.values[temp].next_use, self.state.values[temp].used) = (0, position);
            }
        }
        for index in 0..sources {
            source(self, index).map_or(Ok(()), |temp| self.fetch(temp))?;
        }
        let defs = self.program.defs(inst).iter().filter_map(|def| def.temp_in(bank));
        let written = defs.map(|temp| self.program.footprint(temp)).sum();
        if self.program.insts[inst].flags.contains(InstFlags::EARLY_CLOBBER) {
            self.make_room(written)?;
        }
        for index in 0..sources {
            if let Some(temp) = source(self, index) {
                self.state.values[temp].next_use = self.state.distances.next();
            }
        }
        self.release_where(|value| value.next_use == NEVER);
        self.make_room(written)?;
        let (op, (defs, srcs)) = (self.program.op(inst), self.program.operands(inst));
        let from_nothing =
            (op == Pseudo::ParallelCopy || op == Pseudo::CreateVector) && srcs.iter().all(|src| src.bits().is_some());
        for index in 0..defs.len() {
            if let Some(temp) = self.program.defs(inst)[index].temp_in(bank) {
                let next_use = self.state.distances.next();
                self.hold(temp, next_use);
                (self.state.values[temp].recipe, self.state.values[temp].defined) =
                    (from_nothing.then_some(inst), position);
            }
        }
        Ok(())
    }

    fn hold(&mut self, temp: Temp, next_use: u32) {
        (self.state.values[temp].in_register, self.state.values[temp].next_use) = (true, next_use);
        self.state.held.push(temp);
        self.state.pressure += self.program.footprint(temp);
    }

    fn release_where(&mut self, goes: impl Fn(&Value) -> bool) {
        let Spiller { held, values, pressure, .. } = &mut *self.state;
        *pressure = 0;
        held.retain(|&temp| {
            values[temp].in_register = !goes(&values[temp]);
            *pressure += if values[temp].in_register { self.program.footprint(temp) } else { 0 };
            values[temp].in_register
        });
    }

    /// A next use of 0 pins a value. Constants go sooner than their distance says, as they come back for free.
    fn make_room(&mut self, registers: u32) -> Result<(), NoRoom> {
        let Spiller { held, values, pressure, .. } = &mut *self.state;
        while *pressure + registers > self.limit {
            let reluctance =
                |&at: &usize| u64::from(values[held[at]].next_use) << u8::from(values[held[at]].recipe.is_some());
            let furthest = (0..held.len()).max_by_key(reluctance).filter(|at| reluctance(at) > 0).ok_or(NoRoom)?;
            let temp = held.swap_remove(furthest);
            values[temp].in_register = false;
            *pressure -= self.program.footprint(temp);
        }
        Ok(())
    }

    /// Brings a temp into a register, and pins it.
    fn fetch(&mut self, temp: Temp) -> Result<(), NoRoom> {
        let value = self.state.values[temp];
        if value.in_register {
            self.state.values[temp].next_use = 0;
            return Ok(());
        }
        self.make_room(self.program.footprint(temp))?;
        self.hold(temp, 0);
        let def = [self.program.operand(temp)];
        let inst = match value.recipe {
            Some(recipe) => {
                let constants: smallvec::SmallVec<[Operand; 4]> = self.program.srcs(recipe).into();
                self.program.new_inst(self.program.op(recipe), &def, &constants)
            }
            None => {
                self.state.values[temp].stored = !value.memory_phi;
                self.access(Pseudo::Reload, &def, &[], temp)
            }
        };
        self.state.insts.push(inst);
        Ok(())
    }

    /// Until slots are assigned, a spill or a reload names the temp whose slot it means.
    fn access(&mut self, op: Pseudo, defs: &[Operand], srcs: &[Operand], slot: Temp) -> InstId {
        let inst = self.program.new_inst(op, defs, srcs);
        self.program.insts[inst].mods.imm = slot.0 as i32;
        inst
    }

    /// Also drops the memory phis, and points reloads at the slots that their temps ended up in.
    fn store_after_definitions(&mut self) {
        let mut due = Vec::new();
        for block in self.program.blocks.ids() {
            self.state.insts.clear();
            // A vector store needs the block's lanes in exec.
            let mut can_store = self.bank == Bank::Sgpr;
            for at in 0..self.program.block_insts(block).len() {
                let inst = self.program.block_insts(block)[at];
                let op = self.program.op(inst);
                if can_store && !op.is_phi() {
                    for temp in due.drain(..) {
                        let slot = self.state.values[temp].lodges_with.unwrap_or(temp);
                        let store = self.access(Pseudo::Spill, &[], &[self.program.operand(temp)], slot);
                        self.state.insts.push(store);
                    }
                }
                can_store |= op == Pseudo::LogicalStart;
                let values = &self.state.values;
                let mut defs = self.program.defs(inst).iter().filter_map(|def| def.temp_in(self.bank));
                if op == Pseudo::Reload {
                    if let Some(host) = defs.next().and_then(|temp| values[temp].lodges_with) {
                        self.program.insts[inst].mods.imm = host.0 as i32;
                    }
                } else if op.is_phi() && defs.clone().any(|temp| values[temp].memory_phi) {
                    continue;
                } else {
                    due.extend(defs.filter(|&temp| values[temp].stored));
                }
                self.state.insts.push(inst);
            }
            self.program.set_insts(block, &self.state.insts);
        }
    }
}
