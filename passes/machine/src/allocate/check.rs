//! Checks an allocation by running the program on symbols: each register holds a dword of a temp, or nothing known.
//!
//! It uses neither liveness nor anything else of the allocator's. Each bank is followed along its own graph, round
//! loops until nothing changes, and where paths join only what they agree on is kept.

use shc_machine::{Bank, BlockId, InstFlags, InstId, Operand, Program, Pseudo, Temp, Violation};

type Symbol = Option<(Temp, u8)>;

pub fn check_allocation(program: &Program) -> Result<(), Violation> {
    for bank in Bank::ALL {
        let mut entries: Vec<Option<Vec<Symbol>>> = vec![None; program.blocks.len()];
        // vcc lies above the SGPRs that are counted.
        let size = if bank == Bank::Sgpr {
            108
        } else {
            program.resources.registers[bank] as usize
        };
        entries[0] = Some(vec![None; size]);
        let mut work = std::collections::BTreeSet::from([BlockId(0)]);
        while let Some(block) = work.pop_first() {
            let mut checker = Checker {
                program,
                bank,
                registers: entries[block.0 as usize].clone().unwrap_or_default(),
            };
            let fault = |inst, cause| Violation::new(block, Some(inst), cause);
            for &inst in program.block_insts(block) {
                checker.execute(inst).map_err(|cause| fault(inst, cause))?;
            }
            for &succ in program.succs(block, bank.graph()) {
                let slot = program.phi_slot(succ, block, bank.graph());
                for &phi in program.phis(succ) {
                    checker.feed(phi, slot).map_err(|cause| fault(phi, cause))?;
                }
                if meet(&mut entries[succ.0 as usize], &checker.registers) {
                    work.insert(succ);
                }
            }
        }
    }
    Ok(())
}

/// Gives whether the entry changed.
fn meet(entry: &mut Option<Vec<Symbol>>, arriving: &[Symbol]) -> bool {
    let mut changed = entry.is_none();
    for (held, arrives) in entry
        .get_or_insert_with(|| arriving.to_vec())
        .iter_mut()
        .zip(arriving)
    {
        changed |= held != arrives && held.take().is_some();
    }
    changed
}

struct Checker<'a> {
    program: &'a Program,
    bank: Bank,
    registers: Vec<Symbol>,
}

impl Checker<'_> {
    /// The registers of an operand of this bank, each with the symbol that belongs in it.
    fn places(
        &self,
        operand: Operand,
    ) -> Result<impl Iterator<Item = (usize, Symbol)> + use<>, String> {
        let (mut first, mut count) = (0, 0);
        if let Some(temp) = operand.temp_in(self.bank) {
            let reg = operand.reg().ok_or(format!("{temp} has no register"))?;
            (first, count) = (
                usize::from(reg.0.wrapping_sub(self.bank.reg(0).0)),
                operand.dwords(),
            );
            if first + usize::from(count) > self.registers.len() {
                return Err(format!(
                    "{temp} is outside the {}s that are counted",
                    self.bank.name()
                ));
            }
            let alignment = self.program.temps[temp].alignment(self.program.config);
            if first.wrapping_sub(operand.first().into()) % usize::from(alignment) != 0 {
                return Err(format!("{temp} is not aligned"));
            }
        }
        Ok((0..count).map(move |dword| {
            (
                first + usize::from(dword),
                operand.temp().map(|temp| (temp, operand.first() + dword)),
            )
        }))
    }

    fn read(&self, source: Operand) -> Result<(), String> {
        match self
            .places(source)?
            .find(|&(register, symbol)| self.registers[register] != symbol)
        {
            Some((register, _)) => {
                let held = self.registers[register]
                    .map_or("nothing known".into(), |(temp, _)| temp.to_string());
                Err(format!("{}{register} holds {held}", self.bank.letter()))
            }
            None => Ok(()),
        }
    }

    fn feed(&self, phi: InstId, slot: usize) -> Result<(), String> {
        let def = self.program.defs(phi)[0];
        if def.temp_in(self.bank).is_none() {
            return Ok(());
        }
        let source = self.program.srcs(phi)[slot];
        if !source.is_undefined() && source.reg() != def.reg() {
            return Err("a source is not in the phi's register".into());
        }
        self.read(source)
    }

    fn execute(&mut self, inst: InstId) -> Result<(), String> {
        let (defs, srcs) = self.program.operands(inst);
        let (op, flags) = (self.program.op(inst), self.program.insts[inst].flags);
        let read_all = |checker: &Self| {
            srcs.iter()
                .filter(|_| !op.is_phi())
                .try_for_each(|&src| checker.read(src))
        };
        read_all(self)?;
        if flags.contains(InstFlags::TIED) && defs[0].reg() != srcs.last().and_then(|src| src.reg())
        {
            return Err("the definition is not in its tied source's register".into());
        }
        for (index, &def) in defs.iter().enumerate() {
            // A new trip's value makes copies of the last trip's stale. A move keeps the value, and so its copies.
            let moves = op == Pseudo::ParallelCopy && srcs[index].temp() == def.temp();
            if let Some(temp) = def.temp_in(self.bank).filter(|_| !moves) {
                self.registers
                    .iter_mut()
                    .filter(|held| held.is_some_and(|held| held.0 == temp))
                    .for_each(|held| *held = None);
            }
            for (register, symbol) in self.places(def)? {
                self.registers[register] = symbol;
            }
        }
        defs.iter()
            .try_for_each(|&def| self.read(def))
            .map_err(|cause| format!("definitions overlap: {cause}"))?;
        if flags.contains(InstFlags::EARLY_CLOBBER) {
            read_all(self).map_err(|cause| format!("a source is overwritten early: {cause}"))?;
        }
        Ok(())
    }
}
