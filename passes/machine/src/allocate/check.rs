//! Checks an allocation by running the program on symbols: each register holds one dword of a temp,
//! or nothing known.
//!
//! Every source must find its own symbol in the register that it names. Each bank is followed along
//! its own graph, round loops until nothing changes, and where paths join only what they agree on
//! is kept. The method is that of regalloc2's checker. It uses neither liveness nor anything else
//! of the allocator's, so it shares no mistake.

use shc_machine::{Bank, BlockId, InstFlags, InstId, Operand, Program, Pseudo, Temp, Violation};
use shc_support::IdVec;
use std::collections::BTreeSet;

/// The SGPRs up to the end of vcc, which lies above those that a program counts.
const SGPRS_WITH_VCC: usize = 108;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Symbol {
    temp: Temp,
    dword: u8,
}

/// What each register is known to hold.
type Registers = Vec<Option<Symbol>>;

/// Verifies that every operand of an allocated program finds its value in its registers.
pub fn check_allocation(program: &Program) -> Result<(), Violation> {
    Bank::ALL
        .into_iter()
        .try_for_each(|bank| check_bank(program, bank))
}

fn check_bank(program: &Program, bank: Bank) -> Result<(), Violation> {
    let graph = bank.graph();
    let size = match bank {
        Bank::Sgpr => SGPRS_WITH_VCC,
        Bank::Vgpr | Bank::Agpr => program.resources.registers[bank] as usize,
    };
    let mut entries: IdVec<BlockId, Option<Registers>> = IdVec::filled(program.blocks.len(), None);
    entries[BlockId(0)] = Some(vec![None; size]);
    // The earliest block goes first, so a loop settles before the code after it is seen.
    let mut due = BTreeSet::from([BlockId(0)]);
    while let Some(block) = due.pop_first() {
        // Only a join must remember its state. Any other block gets a whole new one from its
        // predecessor.
        let is_join = program.preds(block, graph).len() > 1;
        let registers = if is_join {
            entries[block].clone()
        } else {
            entries[block].take()
        };
        let mut checker = Checker {
            program,
            bank,
            registers: registers.expect("a block that was reached"),
        };
        let fault = |inst, cause| Violation::new(block, Some(inst), cause);
        for &inst in program.block_insts(block) {
            checker.execute(inst).map_err(|cause| fault(inst, cause))?;
        }
        for (phi, source_index) in program.outgoing_phis(block, graph) {
            checker
                .feed(phi, source_index)
                .map_err(|cause| fault(phi, cause))?;
        }
        for &succ in program.succs(block, graph) {
            if meet(&mut entries[succ], &checker.registers) {
                due.insert(succ);
            }
        }
    }
    Ok(())
}

/// Keeps of the entry only what the arriving state agrees with. Gives whether that changed it.
fn meet(entry: &mut Option<Registers>, arriving: &Registers) -> bool {
    let Some(entry) = entry else {
        *entry = Some(arriving.clone());
        return true;
    };
    let mut changed = false;
    for (held, arrives) in entry.iter_mut().zip(arriving) {
        if held.is_some() && held != arrives {
            *held = None;
            changed = true;
        }
    }
    changed
}

struct Checker<'a> {
    program: &'a Program,
    bank: Bank,
    registers: Registers,
}

impl Checker<'_> {
    fn execute(&mut self, inst: InstId) -> Result<(), String> {
        let (defs, srcs) = self.program.operands(inst);
        let op = self.program.op(inst);
        let flags = self.program.insts[inst].flags;
        // The sources of a phi are read on its edges.
        let srcs = if op.is_phi() { &[] } else { srcs };
        self.read_all(srcs)?;
        if flags.contains(InstFlags::TIED) && defs[0].reg() != srcs.last().and_then(|src| src.reg())
        {
            return Err("the definition is not in its tied source's register".into());
        }
        for (index, &def) in defs.iter().enumerate() {
            let Some(temp) = def.temp_in(self.bank) else {
                continue;
            };
            // On a new trip of a loop, copies of the temp's last value are stale. A move keeps the
            // value.
            let only_moves = op == Pseudo::ParallelCopy && srcs[index].temp() == Some(temp);
            if !only_moves {
                self.forget(temp);
            }
            for (register, symbol) in self.places(def, temp)? {
                self.registers[register] = Some(symbol);
            }
        }
        self.read_all(defs)
            .map_err(|cause| format!("definitions overlap: {cause}"))?;
        if flags.contains(InstFlags::EARLY_CLOBBER) {
            self.read_all(srcs)
                .map_err(|cause| format!("a source is overwritten early: {cause}"))?;
        }
        Ok(())
    }

    /// At the end of a predecessor, the phi's source must be in the phi's registers.
    fn feed(&self, phi: InstId, source_index: usize) -> Result<(), String> {
        let def = self.program.defs(phi)[0];
        let source = self.program.srcs(phi)[source_index];
        if def.temp_in(self.bank).is_none() || source.is_undefined() {
            return Ok(());
        }
        if source.reg() != def.reg() {
            return Err("a source is not in the phi's register".into());
        }
        self.read_all(&[source])
    }

    fn forget(&mut self, temp: Temp) {
        for held in &mut self.registers {
            held.take_if(|symbol| symbol.temp == temp);
        }
    }

    fn read_all(&self, operands: &[Operand]) -> Result<(), String> {
        for &operand in operands {
            let Some(temp) = operand.temp_in(self.bank) else {
                continue;
            };
            for (register, symbol) in self.places(operand, temp)? {
                let held = self.registers[register];
                if held != Some(symbol) {
                    let held = held.map_or("nothing known".into(), |other| other.temp.to_string());
                    return Err(format!("{}{register} holds {held}", self.bank.letter()));
                }
            }
        }
        Ok(())
    }

    /// The registers of an operand, each with the symbol that belongs in it.
    fn places(
        &self,
        operand: Operand,
        temp: Temp,
    ) -> Result<impl Iterator<Item = (usize, Symbol)> + use<>, String> {
        let reg = operand
            .reg()
            .ok_or_else(|| format!("{temp} has no register"))?;
        // A register of another bank wraps to a number that is too high.
        let first = usize::from(reg.0.wrapping_sub(self.bank.reg(0).0));
        if first + usize::from(operand.dwords()) > self.registers.len() {
            return Err(format!(
                "{temp} is outside the {}s that are counted",
                self.bank.name()
            ));
        }
        let start_of_temp = first.wrapping_sub(operand.first().into());
        let alignment = self.program.temps[temp].alignment(self.program.config);
        if !start_of_temp.is_multiple_of(alignment.into()) {
            return Err(format!("{temp} is not aligned"));
        }
        let dwords = operand.first()..operand.first() + operand.dwords();
        Ok((first..).zip(dwords.map(move |dword| Symbol { temp, dword })))
    }
}
