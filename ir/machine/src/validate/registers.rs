//! The registers that the allocator does not manage: scc, m0, exec, the linear VGPRs and the mask
//! of the live lanes.
//!
//! No pass carries scc or m0 from one block to the next, or saves them. So each is read only after
//! its block has written it, and before anything else does.

use super::{Part, Verdict, require};
use crate::{File, InstFlags, InstId, Op, Operand, Program, Pseudo, Temp};
use shc_isa::{ExecNeed, Reg};

/// What they hold at some point of a block.
pub struct FixedRegisters {
    scc: Option<Temp>,
    is_m0_written: bool,
    part: Part,
}

impl FixedRegisters {
    pub fn at_start_of_block() -> Self {
        Self {
            scc: None,
            is_m0_written: false,
            part: Part::Top,
        }
    }

    pub fn part(&self) -> Part {
        self.part
    }

    /// Checks the instruction, and steps past it.
    pub fn check(&mut self, program: &Program, inst: InstId) -> Verdict {
        let op = program.op(inst);
        let (defs, srcs) = program.operands(inst);
        defs.iter()
            .chain(srcs)
            .try_for_each(|&operand| check_named(program, operand))?;
        self.step_scc(op, defs, srcs)?;
        if program.insts[inst].flags.contains(InstFlags::EXACT) {
            self.scc = None;
        }
        self.step_m0(op, defs, srcs)?;
        self.step_exec(op, defs, srcs)
    }

    fn step_scc(&mut self, op: Op, defs: &[Operand], srcs: &[Operand]) -> Verdict {
        let is_scc = |operand: &&Operand| operand.file() == Some(File::Scc);
        require(
            srcs.iter().filter(is_scc).all(|src| src.temp() == self.scc),
            "scc has been overwritten",
        )?;
        if let Some(def) = defs.iter().find(is_scc) {
            self.scc = def.temp();
        } else if op.awaits_exec_pass() {
            // It becomes scalar instructions that set scc.
            self.scc = None;
        }
        Ok(())
    }

    fn step_m0(&mut self, op: Op, defs: &[Operand], srcs: &[Operand]) -> Verdict {
        require(
            self.is_m0_written || !srcs.iter().any(|src| src.is_m0()),
            "m0 is read before its block writes it",
        )?;
        if let Some(index) = defs.iter().position(|def| def.is_m0()) {
            require(index == 0, "m0 can only be the first definition")?;
            self.is_m0_written = true;
        }
        // The expansions of these pass values through m0.
        let brings_own_m0 = op.hardware().is_some_and(shc_isa::Op::names_attribute)
            && !srcs.iter().any(|src| src.is_m0());
        self.is_m0_written &= op != Pseudo::InitScratch && !brings_own_m0;
        Ok(())
    }

    /// Only in the logical part does exec hold the block's lanes, so only there may it matter.
    fn step_exec(&mut self, op: Op, defs: &[Operand], srcs: &[Operand]) -> Verdict {
        if self.part == Part::Logical {
            let changes_lanes = matches!(
                op,
                Op::Pseudo(Pseudo::WholeQuads | Pseudo::ExactLanes | Pseudo::Terminate)
            );
            require(
                !changes_lanes && !defs.iter().any(|def| def.is_exec()),
                "exec is written in the logical part",
            )?;
        } else if !op.is_phi() && op != Pseudo::StartProgram {
            require(
                !defs.iter().chain(srcs).any(|operand| operand.is_vector()),
                "vector registers are used outside the logical part",
            )?;
            require(
                op.exec_need() == ExecNeed::Any,
                "it needs the block's lanes, but is outside the logical part",
            )?;
        }
        match op {
            Op::Pseudo(Pseudo::LogicalStart) => self.part = Part::Logical,
            Op::Pseudo(Pseudo::LogicalEnd) => self.part = Part::Bottom,
            _ => {}
        }
        Ok(())
    }
}

/// An operand that names a register by itself must stay clear of those that temps get.
fn check_named(program: &Program, operand: Operand) -> Verdict {
    let dwords = u32::from(operand.dwords());
    if let Some(index) = operand.linear_index() {
        return require(
            index + dwords <= program.resources.linear_vgprs,
            "`linear_vgprs` is too low",
        );
    }
    if operand.is_live_mask() {
        return require(
            program.resources.helper_masks > 0,
            "`helper_masks` is too low",
        );
    }
    let Some(reg) = operand.reg() else {
        return Ok(());
    };
    // Liveness follows scc as a temp, and would miss a plain one.
    require(
        (reg == Reg::SCC) == (operand.file() == Some(File::Scc)),
        "scc holds a temp of its own class",
    )?;
    let is_special = !reg.is_sgpr() && reg.offset(dwords - 1).is_scalar();
    require(
        !operand.is_fixed() || is_special,
        "an ordinary register must hold a temp",
    )
}
