//! The checks after each pass.

use crate::drive::Runner;
use crate::pass::{Analyses, Form, Pass};
use crate::{Compiler, Diagnostic, Error, Input, Options};
use shc_isa::{Reg, hazards};
use shc_machine::{Bank, Phase, Program, Violation};

use shc_machine_passes::emit::as_hardware;
use shc_machine_passes::{Usage, check_allocation};

impl Compiler {
    /// Runs a pass, and checks its result if the options ask for that.
    pub(crate) fn step(
        &mut self,
        pass: Pass,
        input: Input,
        options: &Options,
        run: Runner,
    ) -> Result<(), Error> {
        if pass.is_group() {
            // Its last member has been checked.
            return run(self, pass, options);
        }
        if (Pass::DeadCode..Pass::Spill).contains(&pass) && self.program.phase == Phase::Spill {
            // Only a list of passes leads here. These need SSA form, which a spill may have ended.
            self.note_done(pass);
            shc_machine::validate(&self.program).map_err(|_| {
                let name = pass.outermost().name();
                Diagnostic::new(format!(
                    "the pass `{name}` cannot run on a program that has been spilled"
                ))
            })?;
        }
        if !matches!(input, Input::MachineText(_)) {
            run(self, pass, options)?;
            return if options.validate {
                self.check(pass, options).map_err(|cause| Error::Internal {
                    pass: suspect(pass).name(),
                    cause,
                })
            } else {
                Ok(())
            };
        }
        // The validator has seen to it that the pass can run. But a text may still ask for what
        // only a later check can judge, such as an instruction that has no encoding.
        run(self, pass, options)?;
        let Err(cause) = self.check(pass, options) else {
            return Ok(());
        };
        Err(Diagnostic::new(format!(
            "the program does not get through `{}`: {cause}",
            suspect(pass).name()
        ))
        .into())
    }

    pub(crate) fn check(&self, pass: Pass, options: &Options) -> Result<(), String> {
        if pass < Pass::Select {
            let is_lowered = |()| {
                if pass.form() == Form::Lowered {
                    shc_nir_passes::check_lowered(&self.shader, options.config)
                } else {
                    Ok(())
                }
            };
            return shc_nir::validate(&self.shader)
                .and_then(is_lowered)
                .map_err(|fault| fault.message);
        }
        if pass.form() <= Form::Expanded {
            return check_machine(&self.program, pass)
                .map_err(|broken| broken.describe(&self.program));
        }
        // The checker reads finished words, and so judges all passes of `emit` at once.
        if pass.form() < Form::Finished {
            return Ok(());
        }
        let findings = hazards::check(
            self.output.code(),
            self.program.config,
            &hazards::CheckOptions {
                wgp_mode: self.program.linkage.contains(shc_abi::Linkage::WGP_MODE),
                ..hazards::CheckOptions::strictest()
            },
        );
        findings
            .map_err(|fault| fault.message)?
            .first()
            .map_or(Ok(()), |finding| {
                Err(finding.render(|byte| format!("byte {byte:#x}")))
            })
    }

    /// Takes over a machine program that something else has brought as far as this pass.
    pub(crate) fn adopt_machine(&mut self, done: Pass) -> Result<(), Violation> {
        self.analysed = Analyses::empty();
        if done == Pass::Allocate {
            shc_machine::validate(&self.program)?;
            self.liveness.adopt_allocation(&mut self.program);
        } else if done >= Pass::Expand && self.program.resources.registers == Default::default() {
            count_registers(&mut self.program);
        }
        self.note_done(done);
        check_machine(&self.program, done)
    }
}

/// What is at fault if the check after this pass fails.
fn suspect(pass: Pass) -> Pass {
    match pass.form() {
        Form::Finished => Pass::Emit,
        _ => pass,
    }
}

fn check_machine(program: &Program, pass: Pass) -> Result<(), Violation> {
    match pass {
        Pass::Allocate => shc_machine::validate(program).and_then(|()| check_allocation(program)),
        _ if pass < Pass::Allocate => shc_machine::validate(program),
        _ => shc_machine::validate_expanded(program).and_then(|()| check_encodings(program)),
    }
}

/// The last register of each operand, with its bank.
fn last_registers(
    program: &Program,
    inst: shc_machine::InstId,
) -> impl Iterator<Item = (Bank, u32)> {
    let (defs, srcs) = program.operands(inst);
    defs.iter().chain(srcs).filter_map(|operand| {
        let reg = operand
            .reg()
            .filter(|&reg: &Reg| reg.is_sgpr() || reg.is_vector())?;
        Some((
            Bank::ALL[reg.index() / 256],
            reg.number() + u32::from(operand.dwords()) - 1,
        ))
    })
}

fn count_registers(program: &mut Program) {
    let mut counts = program.resources.registers;
    for &inst in program
        .blocks
        .ids()
        .flat_map(|block| program.block_insts(block))
    {
        last_registers(program, inst)
            .for_each(|(bank, last)| counts[bank] = counts[bank].max(last + 1));
    }
    program.resources.registers = counts;
}

/// How many registers of each bank the program's instructions may name.
pub(crate) fn counted_registers(program: &Program) -> [u32; 3] {
    let used = Usage::of(program);
    // Shared VGPRs are numbered from the end of the private ones' allocation.
    let vgprs = match program.resources.shared_vgprs {
        0 => used.vgprs,
        shared => program.config.round_vgprs(used.vgprs) + shared,
    };
    [used.sgprs, vgprs, used.agprs]
}

fn check_encodings(program: &Program) -> Result<(), Violation> {
    let config = program.config;
    let counted = counted_registers(program);
    let mut words = Vec::new();
    for block in program.blocks.ids() {
        for &inst in program.block_insts(block) {
            let broken = |rule: String| Violation::new(block, Some(inst), rule);
            if let Some((bank, _)) =
                last_registers(program, inst).find(|&(bank, last)| last >= counted[bank as usize])
            {
                return Err(broken(format!(
                    "it uses more {}s than the program counts",
                    bank.name()
                )));
            }
            let Some(op) = program.op(inst).hardware() else {
                continue;
            };
            words.clear();
            shc_isa::encode(&as_hardware(program, inst, op), config, &mut words)
                .map_err(|fault| broken(fault.to_string()))?;
        }
    }
    Ok(())
}
