//! Takes up a compile from a dump inside `emit`, which lists hardware instructions.

use crate::checks::counted_registers;
use crate::pass::{Form, Pass};
use crate::{Assumption, Compiler, Config, Diagnostic};
use shc_isa::Operand;
use shc_machine::Bank;
use shc_machine_passes::emit::{self, Code, Line};

/// The pass that a listing says it comes from, or `None` if the text is no listing.
pub(crate) fn listed_after(text: &str) -> Option<Pass> {
    let pass = Pass::named(&emit::text::stated_pass(text)?).ok()?;
    (Form::Linear..Form::Finished)
        .contains(&pass.form())
        .then_some(pass)
}

impl Compiler {
    /// Gives the last pass that is done, or `None` if the text is machine IR.
    pub(crate) fn read_listing(
        &mut self,
        text: &str,
        config: Config,
    ) -> Result<Option<Pass>, Diagnostic> {
        let Some(done) = listed_after(text) else {
            return Ok(None);
        };
        let places = emit::text::read(text, config, &mut self.code, &mut self.program)?;
        self.settle_register_counts(&places)?;
        self.assumptions = Assumption::about_program(&self.program)?;

        // One text stands for all forms, so the later ones are built from it again.
        if done.form() >= Form::Waited {
            self.sequence.adopt(&self.code);
        }
        if done.form() >= Form::Encoded {
            emit::encode(&self.code, &self.sequence, &mut self.image);
        }
        if done.form() >= Form::Relaxed {
            // This adds nothing, unless an edit has moved a branch away from its target.
            self.relax.run(&mut self.image, emit::FULL_BRANCH_RANGE)?;
        }
        Ok(Some(done))
    }

    /// Counts the registers if the text does not, and refuses a line that goes past the counts.
    fn settle_register_counts(&mut self, places: &[usize]) -> Result<(), Diagnostic> {
        let code = &self.code;
        let counts = &mut self.program.resources.registers;
        if *counts == Default::default() {
            for (bank, end) in code.lines.iter().flat_map(|line| register_ends(code, line)) {
                counts[bank] = counts[bank].max(end);
            }
        }
        let counted = counted_registers(&self.program);
        for (line, &at) in code.lines.iter().zip(places) {
            let mut ends = register_ends(code, line).into_iter();
            if let Some((bank, _)) = ends.find(|&(bank, end)| end > counted[bank as usize]) {
                let cause = format!("it uses more {}s than the program counts", bank.name());
                return Err(Diagnostic::at(at, cause));
            }
        }
        Ok(())
    }
}

/// For each operand in general registers: its bank, and the number after its last register.
fn register_ends(code: &Code, line: &Line) -> Vec<(Bank, u32)> {
    let end = |operand: &Operand| {
        let reg = operand
            .as_reg()
            .filter(|reg| reg.is_sgpr() || reg.is_vector())?;
        let bank = Bank::ALL[reg.index() / 256];
        Some((bank, reg.number() + u32::from(operand.dwords())))
    };
    let item = code.item(line);
    let insts = item.insts().iter();
    let operands = insts.flat_map(|inst| inst.defs.iter().chain(&inst.srcs));
    operands.filter_map(end).collect()
}
