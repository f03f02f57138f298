//! Belady's rule, instruction by instruction: reload the sources, make room for the results, and go
//! on.
//!
//! Blocks are walked in layout order, so all predecessors of a block but a loop's latch come before
//! it.

use super::coalesce::{Slot, Slots};
use super::layout::{Layout, Position};
use super::next_use::{Distance, NextUses};
use super::resident::Resident;
use crate::Liveness;
use shc_machine::{Bank, BlockId, InstFlags, InstId, Operand, Program, Pseudo, SpillSlot, Temp};
use shc_support::{Diagnostic, IdVec};
use smallvec::SmallVec;

/// How a temp comes to be in its slot.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Backing {
    /// It does not, since nothing so far has had to read it from there.
    #[default]
    None,
    /// It starts in registers, and must be in its slot too from its definition on.
    Stored,
    /// It is a *memory phi*: one that gets no register. Each predecessor leaves the value in the
    /// phi's slot.
    MemoryPhi,
}

/// What the walk has decided, for the steps after it.
pub struct Spilled {
    pub bank: Bank,
    pub slots: Slots,
    pub backing: IdVec<Temp, Backing>,
    /// The instruction that first defines each temp. Later ones only bring the value back.
    pub definitions: IdVec<Temp, Option<InstId>>,
    /// The slot of each memory phi, with the phi's block.
    pub memory_phis: Vec<(Slot, BlockId)>,
}

impl Spilled {
    /// Asks for the temp to be in its slot wherever it is live.
    pub fn require_in_slot(&mut self, temp: Temp) {
        if self.backing[temp] == Backing::None {
            self.backing[temp] = Backing::Stored;
        }
    }

    /// Extends the tables by the program's newest temp, which gets a slot of its own.
    pub fn add_temp(&mut self, definition: InstId) {
        self.slots.add();
        self.backing.push(Backing::None);
        self.definitions.push(Some(definition));
    }

    pub fn is_memory_phi(&self, temp: Temp) -> bool {
        self.backing[temp] == Backing::MemoryPhi
    }
}

/// Every value in registers is pinned, so none can make way.
pub struct NoRoom;

pub enum Failure {
    /// The limit is too low for this.
    NoRoomFor(String),
    TooLarge(Diagnostic),
}

/// The walk over one bank. `edges` and `memory_phis` add the parts for the ends of blocks.
pub struct Walk<'a> {
    pub program: &'a mut Program,
    pub liveness: &'a Liveness,
    pub layout: &'a Layout,
    next_uses: &'a NextUses,
    pub bank: Bank,
    /// The most registers that the resident values may take.
    pub limit: u32,
    pub spilled: Spilled,
    pub resident: Resident,
    /// The live temps that each block expects in registers, once an edge has led to it. Its phis
    /// are not listed.
    pub expected: IdVec<BlockId, Option<Vec<Temp>>>,
    /// Whether each phi that an edge has reached shares its slot with all its sources.
    pub shares_slot_with_sources: IdVec<Temp, bool>,
    /// Where the walk stands.
    pub block: BlockId,
    pub position: Position,
    /// The block's new list of instructions, so far.
    pub insts: Vec<InstId>,
}

impl<'a> Walk<'a> {
    pub fn new(
        program: &'a mut Program,
        liveness: &'a Liveness,
        layout: &'a Layout,
        next_uses: &'a NextUses,
        slots: Slots,
        bank: Bank,
        limit: u32,
    ) -> Self {
        let backing = IdVec::filled(program.temps.len(), Backing::None);
        let shares_slot_with_sources = IdVec::filled(program.temps.len(), false);
        let mut definitions = IdVec::default();
        definitions.extend(
            layout
                .definitions
                .iter()
                .map(|definition| definition.map(|it| it.inst)),
        );
        let mut expected = IdVec::filled(program.blocks.len(), None);
        expected[BlockId(0)] = Some(Vec::new());
        Self {
            program,
            liveness,
            layout,
            next_uses,
            bank,
            limit,
            spilled: Spilled {
                bank,
                slots,
                backing,
                definitions,
                memory_phis: Vec::new(),
            },
            resident: Resident::default(),
            expected,
            shares_slot_with_sources,
            block: BlockId(0),
            position: 0,
            insts: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<Spilled, Failure> {
        for block in self.program.blocks.ids() {
            // No edge leads to a block that is not on this bank's graph.
            if self.expected[block].is_some() {
                self.walk_block(block).map_err(Failure::NoRoomFor)?;
                self.program.check_size().map_err(Failure::TooLarge)?;
            }
        }
        Ok(self.spilled)
    }

    /// The error names what did not fit.
    fn walk_block(&mut self, block: BlockId) -> Result<(), String> {
        let graph = self.bank.graph();
        self.block = block;
        self.enter_block();
        let phis = self.program.phis(block).len();
        // What follows this index reads no temp of the bank: for SGPRs it is the branch, which
        // tests scc or exec, and for VGPRs it lies outside the logical part.
        let edge = self
            .program
            .edge_position(self.program.block_insts(block), graph);
        self.insts.clear();
        self.insts.extend(self.program.phis(block));
        for index in phis..edge {
            let inst = self.program.block_insts(block)[index];
            self.position = self.layout.positions(block).start + index as Position;
            self.step(inst)
                .map_err(|NoRoom| format!("`{}`", self.program.op(inst).name()))?;
            self.insts.push(inst);
        }
        self.position = self.layout.end_of(block);
        for index in 0..self.program.succs(block, graph).len() {
            self.cross_edge(self.program.succs(block, graph)[index])
                .map_err(|NoRoom| "a phi")?;
        }
        self.insts.extend(&self.program.block_insts(block)[edge..]);
        self.program.set_insts(block, &self.insts);
        Ok(())
    }

    /// Makes the instruction fit. The order follows the hardware: sources are read, and then
    /// results are written.
    fn step(&mut self, inst: InstId) -> Result<(), NoRoom> {
        let (defs, srcs) = self.program.operands(inst);
        let in_bank = |operands: &[Operand]| -> SmallVec<[(Temp, Operand); 4]> {
            operands
                .iter()
                .filter_map(|&operand| Some((operand.temp_in(self.bank)?, operand)))
                .collect()
        };
        let results = in_bank(defs);
        let sources = in_bank(srcs);
        let written = results
            .iter()
            .map(|&(temp, _)| self.program.footprint(temp))
            .sum();

        self.bring_into_registers(sources.iter().map(|&(temp, _)| temp))?;
        if self.program.insts[inst]
            .flags
            .contains(InstFlags::EARLY_CLOBBER)
        {
            self.make_room(written)?;
        }
        // From here on a result may take a source's registers, even if that source must then be
        // reloaded.
        for (temp, source) in sources {
            self.unpin(temp);
            if source.dies() {
                self.resident.remove(temp);
            }
        }
        self.make_room(written)?;
        for (temp, _) in results.into_iter().filter(|(_, result)| !result.dies()) {
            self.resident.insert(temp, self.program.footprint(temp));
        }
        Ok(())
    }

    /// Reloads those of the temps that are not resident, and leaves them all pinned.
    pub fn bring_into_registers(
        &mut self,
        temps: impl Iterator<Item = Temp> + Clone,
    ) -> Result<(), NoRoom> {
        // Pinning comes first, so that the reload of one cannot evict another.
        temps.clone().for_each(|temp| self.pin(temp));
        for temp in temps {
            if !self.resident.contains(temp) {
                self.make_room(self.program.footprint(temp))?;
                self.reload(temp);
                self.pin(temp);
            }
        }
        Ok(())
    }

    fn pin(&mut self, temp: Temp) {
        if let Some(entry) = self.resident.get_mut(temp) {
            entry.is_pinned = true;
        }
    }

    pub fn unpin(&mut self, temp: Temp) {
        if let Some(entry) = self.resident.get_mut(temp) {
            entry.is_pinned = false;
        }
    }

    /// Evicts values until so many registers are free.
    pub fn make_room(&mut self, registers: u32) -> Result<(), NoRoom> {
        while self.resident.pressure() + registers > self.limit {
            let victim = self.choose_victim().ok_or(NoRoom)?;
            self.resident.remove(victim);
        }
        Ok(())
    }

    /// Belady's rule: the value whose next use is furthest away.
    fn choose_victim(&mut self) -> Option<Temp> {
        let now = Distance::from(self.position);
        let mut furthest: Option<(Distance, Temp)> = None;
        for entry in self
            .resident
            .entries_mut()
            .iter_mut()
            .filter(|entry| !entry.is_pinned)
        {
            if entry.next_use <= now {
                let slots = &self.spilled.slots;
                let mut distance = self.next_uses.distance(
                    entry.temp,
                    self.block,
                    self.position,
                    self.layout,
                    slots,
                );
                // A constant comes back without a memory access, so it counts as further away than
                // it is.
                if constant_definition(self.program, &self.spilled, entry.temp).is_some() {
                    distance += CONSTANT_BONUS;
                }
                entry.next_use = now + distance;
            }
            furthest = furthest.max(Some((entry.next_use, entry.temp)));
        }
        furthest.map(|(_, temp)| temp)
    }

    /// The distance from the top of a block to the temp's next use.
    pub fn distance_at_top(&self, temp: Temp, block: BlockId) -> Distance {
        let top = self.layout.positions(block).start;
        self.next_uses
            .distance(temp, block, top, self.layout, &self.spilled.slots)
    }

    /// Defines the temp again: from its slot or, if it is a constant, by repeating its move. That
    /// needs no sources, and so no planning like that of `rematerialise`.
    fn reload(&mut self, temp: Temp) {
        let result = [self.program.operand(temp)];
        let inst = if let Some(original) = constant_definition(self.program, &self.spilled, temp) {
            let constants: SmallVec<[Operand; 4]> = self.program.srcs(original).into();
            self.program
                .new_inst(self.program.op(original), &result, &constants)
        } else {
            self.spilled.require_in_slot(temp);
            slot_access(
                self.program,
                Pseudo::Reload,
                temp,
                self.spilled.slots.of(temp),
            )
        };
        self.insts.push(inst);
        self.resident.insert(temp, self.program.footprint(temp));
    }
}

/// What a store and a load are taken to cost, in instructions of distance.
const CONSTANT_BONUS: Distance = 256;

/// The instruction that defines the temp, if that only puts constants in its registers.
fn constant_definition(program: &Program, spilled: &Spilled, temp: Temp) -> Option<InstId> {
    spilled.definitions[temp].filter(|&inst| {
        let (defs, srcs) = program.operands(inst);
        let is_move =
            program.op(inst) == Pseudo::ParallelCopy || program.op(inst) == Pseudo::CreateVector;
        is_move && defs.len() == 1 && srcs.iter().all(|src| src.bits().is_some())
    })
}

/// A `p_spill` or a `p_reload` of the temp. It holds the slot's name until the slot has a place.
pub fn slot_access(
    program: &mut Program,
    access: fn(SpillSlot) -> Pseudo,
    temp: Temp,
    Slot(name): Slot,
) -> InstId {
    let value = [program.operand(temp)];
    match access(SpillSlot::Named(name)) {
        op @ Pseudo::Reload(_) => program.new_inst(op, &value, &[]),
        op => program.new_inst(op, &[], &value),
    }
}
