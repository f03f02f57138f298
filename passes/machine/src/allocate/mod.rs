//! Register allocation on SSA form.
//!
//! Blocks are coloured in layout order, in which a dominator comes first, and each bank along its own graph. A temp
//! need not stay where it was defined: when a tuple does not fit, others move aside. The first edge into a block
//! decides where its live temps and phis lie, and every later edge gets a parallel copy that puts them there. So
//! nothing is renamed, and splitting a live range needs no new phis.
//!
//! Requires: liveness is current, and its demand plus [`slack`] is within the limits.
//! Ensures:  every operand has a register; a phi and its sources share one.

mod affinity;
mod check;
mod file;
mod room;

pub use check::check_allocation;

use crate::liveness::{Demand, Liveness};
use affinity::Affinities;
use file::{RegisterFile, RegisterSet};
use shc_isa::Unit;
use shc_isa::{Config, Reg};
use shc_machine::{
    Bank, BlockId, Class, File, InstFlags, InstId, Op, Operand, Program, Pseudo, Temp,
};
use shc_support::{Diagnostic, IdVec};

/// The registers beyond the demand that alignment can waste even when everything is packed.
pub fn slack(bank: Bank, config: Config) -> u32 {
    u32::from(bank == Bank::Sgpr || Class::V2.alignment(config) > 1)
}

#[derive(Default)]
pub struct Allocator {
    /// Makes every tuple take the rarest path, on which all live temps are packed afresh. For tests.
    pub always_compact: bool,
    file: RegisterFile,
    affinities: Affinities,
    /// The pairs of SGPRs that the vector unit has read so far, where the chip then makes a write to them wait.
    read_by_valu: RegisterSet,
    /// The VGPR that the latest instruction that could be half of a VOPD pair wrote.
    last_dual_result: u16,
    /// Where each block expects its live temps, from the first edge into it until the last.
    entries: IdVec<BlockId, Option<Vec<(Temp, u16)>>>,
    /// The memory of entries that are done with.
    spare_entries: Vec<Vec<(Temp, u16)>>,
    insts: Vec<InstId>,
    /// The temps that must move before the instruction at hand, each with its old register.
    moved: Vec<(Temp, u16)>,
    copy_defs: Vec<Operand>,
    copy_srcs: Vec<Operand>,
    pieces: Vec<room::Piece>,
}

/// The allocation of one bank.
struct Colouring<'a> {
    state: &'a mut Allocator,
    program: &'a mut Program,
    liveness: &'a Liveness,
    bank: Bank,
    /// Registers below this are used freely. It rises only when they cannot be made to do.
    bound: u16,
    limit: u16,
}

impl Allocator {
    /// Registers up to `budget` cost no occupancy, and are taken sooner than a temp is moved.
    pub fn run(
        &mut self,
        program: &mut Program,
        liveness: &Liveness,
        budget: Demand,
        limits: Demand,
    ) -> Result<(), Diagnostic> {
        self.affinities.find(program);
        for bank in Bank::ALL
            .into_iter()
            .filter(|&bank| liveness.demand[bank] > 0)
        {
            let wanted = budget[bank].max(liveness.demand[bank]);
            let (bound, limit) = (wanted.min(limits[bank]) as u16, limits[bank] as u16);
            self.file.reset(program.temps.len());
            self.affinities.forget_reservations();
            (self.read_by_valu, self.last_dual_result) = (RegisterSet::default(), 0);
            self.entries.refill(program.blocks.len(), None);
            self.entries[BlockId(0)] = Some(self.spare_entries.pop().unwrap_or_default());
            let mut colouring = Colouring {
                state: self,
                program,
                liveness,
                bank,
                bound,
                limit,
            };
            for block in colouring.program.blocks.ids() {
                if colouring.state.entries[block].is_some() {
                    colouring.colour_block(block)?;
                }
            }
            program.resources.registers[bank] = self.file.high_water().into();
        }
        Ok(())
    }
}

impl Colouring<'_> {
    fn class(&self, temp: Temp) -> Class {
        self.program.temps[temp]
    }

    /// The operand with the register that its part of the temp is in now.
    #[inline]
    fn located(&self, operand: Operand, temp: Temp) -> Operand {
        operand.at(self
            .bank
            .reg(self.state.file.register(temp) + u16::from(operand.first())))
    }

    fn colour_block(&mut self, block: BlockId) -> Result<(), Diagnostic> {
        self.state.file.clear();
        for &(temp, register) in self.state.entries[block].iter().flatten() {
            self.state
                .file
                .put(temp, self.program.temps[temp], register);
        }
        if self.program.latch(block).is_none() {
            self.forget_entry(block);
        }
        self.state.insts.clear();
        for at in 0..self.program.block_insts(block).len() {
            let inst = self.program.block_insts(block)[at];
            if !self.program.op(inst).is_phi() {
                self.colour_inst(inst);
                self.program.check_size()?;
            } else if let def = self.program.defs(inst)[0]
                && let Some(temp) = def.temp_in(self.bank).filter(|_| !def.dies())
            {
                self.state.file.put(temp, self.class(temp), number(def));
            }
            self.state.insts.push(inst);
        }
        let graph = self.bank.graph();
        for index in 0..self.program.succs(block, graph).len() {
            self.cross_edge(block, self.program.succs(block, graph)[index]);
        }
        if self.state.insts.len() > self.program.block_insts(block).len() {
            self.program.set_insts(block, &self.state.insts);
        }
        Ok(())
    }

    fn colour_inst(&mut self, inst: InstId) {
        let bank = self.bank;
        let (defs, srcs) = self.program.operands(inst);
        if !defs
            .iter()
            .chain(srcs)
            .any(|operand| operand.temp_in(bank).is_some())
        {
            return;
        }
        self.locate_sources(inst);
        let (defs, srcs) = self.program.operands(inst);
        // Sources that die are off the file from here on. Their registers are in `dying`.
        let mut dying = RegisterSet::default();
        for temp in srcs
            .iter()
            .filter(|src| src.dies())
            .filter_map(|src| src.temp_in(bank))
        {
            dying.insert(self.state.file.register(temp), self.class(temp).dwords());
            self.state.file.take(temp, self.class(temp));
        }
        let info = self.program.op(inst).hardware().map(|op| op.info());
        if bank == Bank::Sgpr
            && self.program.config.info().tracks_valu_sgpr_reads
            && (info.is_some_and(|info| info.unit() == Unit::Valu)
                || (info.is_none() && defs.first().is_some_and(|def| def.is_vector())))
        {
            for src in srcs.iter().filter(|src| src.temp_in(bank).is_some()) {
                self.state
                    .read_by_valu
                    .insert(number(*src) & !1, src.dwords().next_multiple_of(2));
            }
        }
        if defs.iter().all(|def| def.temp_in(bank).is_none()) {
            return;
        }
        for index in 0..defs.len() {
            let def = self.program.defs(inst)[index];
            let Some(temp) = def.temp_in(bank) else {
                continue;
            };
            let compact =
                self.state.always_compact && def.dwords() > 1 && !self.is_prescribed(inst);
            match self.choose(inst, index, dying).filter(|_| !compact) {
                Some(register) => self.state.file.put(temp, self.class(temp), register),
                None if !compact && self.make_room(inst, temp, dying) => {}
                None => {
                    self.compact(inst);
                    break;
                }
            }
        }
        if !self.state.moved.is_empty() {
            self.emit_moves();
            self.locate_sources(inst);
        }
        for index in 0..self.program.defs(inst).len() {
            let def = self.program.defs(inst)[index];
            let Some(temp) = def.temp_in(bank) else {
                continue;
            };
            self.program.operands_mut(inst).0[index] = self.located(def, temp);
            self.state
                .affinities
                .settle(temp, self.state.file.register(temp));
            if info.is_some_and(|info| info.vopd.is_some()) {
                self.state.last_dual_result = self.state.file.register(temp);
            }
            if def.dies() {
                self.state.file.take(temp, self.class(temp));
            }
        }
    }

    #[inline]
    fn locate_sources(&mut self, inst: InstId) {
        for src in self.program.operands_mut(inst).1 {
            if let Some(temp) = src.temp_in(self.bank) {
                *src = src.at(self
                    .bank
                    .reg(self.state.file.register(temp) + u16::from(src.first())));
            }
        }
    }

    fn is_prescribed(&self, inst: InstId) -> bool {
        self.program.op(inst) == Pseudo::StartProgram
            || self.program.insts[inst].flags.contains(InstFlags::TIED)
    }

    /// A register for a definition that is free as things lie.
    fn choose(&self, inst: InstId, index: usize, dying: RegisterSet) -> Option<u16> {
        let (defs, srcs) = self.program.operands(inst);
        let (def, flags) = (defs[index], self.program.insts[inst].flags);
        if self.is_prescribed(inst) {
            return Some(number(*srcs.last().unwrap_or(&def)));
        }
        let temp = def.temp()?;
        let mut taken = self.state.file.taken();
        if flags.contains(InstFlags::EARLY_CLOBBER) {
            taken |= dying;
        }
        let in_bank = |src: &Operand| src.temp_in(self.bank).map(|_| number(*src));
        let fits = |&register: &u16| self.fits(temp, register, taken);
        // The register that turns a copy into nothing.
        let in_place = match self.program.op(inst) {
            Op::Pseudo(Pseudo::ParallelCopy) => in_bank(&srcs[index]).filter(fits),
            Op::Pseudo(Pseudo::SplitVector) => {
                let offset: u8 = defs[..index].iter().map(|earlier| earlier.dwords()).sum();
                in_bank(&srcs[0])
                    .map(|base| base + u16::from(offset))
                    .filter(fits)
            }
            Op::Pseudo(Pseudo::CreateVector) => {
                let offsets = srcs.iter().scan(0, |offset, src| {
                    Some(std::mem::replace(offset, *offset + src.dwords()))
                });
                srcs.iter()
                    .zip(offsets)
                    .filter_map(|(src, offset)| in_bank(src)?.checked_sub(offset.into()))
                    .find(fits)
            }
            _ => None,
        };
        // The short encodings of compares, selects and carries can only name vcc.
        let wants_vcc = def.file() == Some(File::Mask)
            && !self.liveness.crosses_blocks(temp)
            && self.program.op(inst).hardware().is_some_and(|op| {
                op.info().unit() == Unit::Valu || self.state.affinities.selects(temp)
            });
        let vcc = Some(Reg::VCC.0).filter(|vcc| wants_vcc && fits(vcc));
        let vcc = vcc.filter(|&vcc| {
            self.state.read_by_valu.is_clear(vcc, 1) || !self.state.affinities.selects(temp)
        });
        in_place
            .or_else(|| self.state.affinities.wish(temp).filter(fits))
            .or(vcc)
            .or_else(|| self.least_hindered(inst, temp, taken))
            .or_else(|| self.first_fit(temp, taken))
    }

    /// A register that spares the instruction a wait, or lets it issue with its neighbour.
    fn least_hindered(&self, inst: InstId, temp: Temp, taken: RegisterSet) -> Option<u16> {
        let (config, affinities) = (self.program.config, &self.state.affinities);
        let info = self.program.op(inst).hardware().map(|op| op.info());
        if self.bank == Bank::Sgpr {
            if !config.info().tracks_valu_sgpr_reads {
                return None;
            }
            // What the vector unit reads goes to the upper registers, and so leaves the lower ones free of waits.
            let mut unwanted = taken;
            if affinities.feeds_valu(temp) {
                unwanted.insert(0, (self.bound / 4).min(20) as u8 & !1);
            }
            if info.is_none_or(|info| info.unit() != Unit::Smem) {
                unwanted |= self.state.read_by_valu;
            }
            return self.first_fit(temp, unwanted);
        }
        if !(config.info().vopd && config.wave_size == 32 && info?.vopd.is_some())
            || affinities.root(temp).0 != temp
        {
            return None;
        }
        // The halves of a pair write one even and one odd register.
        let unwanted = taken
            | affinities.reserved()
            | RegisterSet::with_parity_of(self.state.last_dual_result);
        unwanted.find_clear(self.class(temp), config, self.bound)
    }

    fn fits(&self, temp: Temp, register: u16, taken: RegisterSet) -> bool {
        let class = self.class(temp);
        let end = register + u16::from(class.dwords());
        let in_range = end <= self.bound || (class.file == File::Mask && register == Reg::VCC.0);
        in_range
            && register & u16::from(class.alignment(self.program.config) - 1) == 0
            && taken.is_clear(register, class.dwords())
    }

    /// The lowest free registers. If it costs none beyond those needed anyway, they leave room for the tuple that the
    /// temp will be part of, and avoid what other tuples and phis hope for.
    fn first_fit(&self, temp: Temp, taken: RegisterSet) -> Option<u16> {
        let (class, config, affinities) = (
            self.class(temp),
            self.program.config,
            &self.state.affinities,
        );
        let needed_anyway =
            (self.liveness.demand[self.bank] as u16).max(self.state.file.high_water());
        let thrifty = if self.bank == Bank::Sgpr {
            self.bound
        } else {
            needed_anyway.min(self.bound)
        };
        let unwanted = taken | affinities.reserved();
        let (root, offset) = affinities.root(temp);
        let in_tuple = (self.class(root).dwords() > class.dwords())
            .then(|| unwanted.find_clear(self.class(root), config, self.bound))
            .flatten()
            .map(|base| base + u16::from(offset))
            .filter(|&register| self.fits(temp, register, taken));
        in_tuple
            .or_else(|| unwanted.find_clear(class, config, thrifty))
            .or_else(|| taken.find_clear(class, config, self.bound))
    }

    fn emit_moves(&mut self) {
        for index in 0..self.state.moved.len() {
            let (temp, from) = self.state.moved[index];
            let operand = self.program.operand(temp);
            self.add_copy(self.located(operand, temp), operand.at(self.bank.reg(from)));
        }
        self.state.moved.clear();
        self.flush_copies(self.state.insts.len());
    }

    fn add_copy(&mut self, to: Operand, from: Operand) {
        if to.reg() != from.reg() {
            self.state.copy_defs.push(to.dying(false));
            self.state.copy_srcs.push(from.dying(false));
        }
    }

    fn flush_copies(&mut self, position: usize) {
        if !self.state.copy_defs.is_empty() {
            let copy = self.program.new_inst(
                Pseudo::ParallelCopy,
                &self.state.copy_defs,
                &self.state.copy_srcs,
            );
            self.state.insts.insert(position, copy);
            self.state.copy_defs.clear();
            self.state.copy_srcs.clear();
        }
    }

    /// Brings the live temps and the phi sources to where the successor expects them.
    fn cross_edge(&mut self, block: BlockId, succ: BlockId) {
        let (bank, graph) = (self.bank, self.bank.graph());
        let slot = self.program.phi_slot(succ, block, graph);
        let entry = match self.state.entries[succ].take() {
            Some(entry) => entry,
            None => self.lay_out_entry(succ, slot),
        };
        for &(temp, register) in &entry {
            if register != self.state.file.register(temp) {
                let operand = self.program.operand(temp);
                self.add_copy(operand.at(bank.reg(register)), self.located(operand, temp));
            }
        }
        self.state.entries[succ] = Some(entry);
        if succ <= block {
            self.forget_entry(succ);
        }
        for at in 0..self.program.phis(succ).len() {
            let phi = self.program.block_insts(succ)[at];
            let def = self.program.defs(phi)[0];
            let Some(register) = def.temp_in(bank).and(def.reg()) else {
                continue;
            };
            let source = self.program.srcs(phi)[slot];
            if let Some(temp) = source.temp() {
                self.add_copy(source.at(register), self.located(source, temp));
                self.program.operands_mut(phi).1[slot] = source.at(register);
            } else if !source.is_undefined() {
                let constant = self
                    .program
                    .new_temp(self.class(def.temp().expect("a temp")))
                    .at(register);
                self.add_copy(constant, source);
                self.program.operands_mut(phi).1[slot] = constant;
            }
        }
        if !self.state.copy_defs.is_empty() {
            self.flush_copies(self.program.edge_position(&self.state.insts, graph));
        }
    }

    fn forget_entry(&mut self, block: BlockId) {
        if let Some(mut entry) = self.state.entries[block].take() {
            entry.clear();
            self.state.spare_entries.push(entry);
        }
    }

    /// On the first edge into a block: its live temps stay where they are, and its phis take their sources' registers.
    fn lay_out_entry(&mut self, block: BlockId, slot: usize) -> Vec<(Temp, u16)> {
        let bank = self.bank;
        let mut entry = self.state.spare_entries.pop().unwrap_or_default();
        let mut taken = RegisterSet::default();
        self.liveness.for_each_live_in(block, bank, |temp| {
            let register = self.state.file.register(temp);
            entry.push((temp, register));
            taken.insert(register, self.class(temp).dwords());
        });
        for only_in_place in [true, false] {
            for at in 0..self.program.phis(block).len() {
                let phi = self.program.block_insts(block)[at];
                let def = self.program.defs(phi)[0];
                let Some(temp) = def.temp_in(bank).filter(|_| def.reg().is_none()) else {
                    continue;
                };
                let source = self.program.srcs(phi)[slot];
                let wish = match only_in_place {
                    true => source.temp().map(|source| self.state.file.register(source)),
                    false => self.state.affinities.wish(temp),
                };
                let register = match wish.filter(|&register| self.fits(temp, register, taken)) {
                    Some(register) => register,
                    None if only_in_place => continue,
                    None => match self.first_fit(temp, taken) {
                        Some(register) => register,
                        None => {
                            self.compact_entry(block, &mut entry);
                            return entry;
                        }
                    },
                };
                taken.insert(register, def.dwords());
                self.place_phi(phi, register);
            }
        }
        entry
    }

    fn place_phi(&mut self, phi: InstId, register: u16) {
        let def = &mut self.program.operands_mut(phi).0[0];
        *def = def.at(self.bank.reg(register));
        let temp = def.temp().expect("a phi defines a temp");
        self.state.file.note_use(self.class(temp), register);
        self.state.affinities.settle(temp, register);
    }
}

/// The number of an operand's register in its bank.
fn number(operand: Operand) -> u16 {
    operand.reg().expect("an operand with a register").0 % 256
}
