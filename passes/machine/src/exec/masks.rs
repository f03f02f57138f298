//! Scalar instructions on lane masks, in the width of the wave.

use shc_isa::{Op as Hw, Reg};
use shc_machine::{Class, InstId, Operand, Program};

/// A bitwise operation on lane masks.
#[derive(Clone, Copy)]
pub enum MaskOp {
    /// The lanes that are in both.
    And(Operand, Operand),
    /// The lanes of the first that are not in the second.
    AndNot(Operand, Operand),
    /// The lanes that are in either.
    Or(Operand, Operand),
    /// The lanes that are not in it.
    Not(Operand),
    /// All four lanes of each quad that has one in it.
    WholeQuads(Operand),
}

impl MaskOp {
    /// Makes the instruction, which is in no block yet.
    pub fn build(self, program: &mut Program, result: Operand) -> InstId {
        let ([in_wave32, in_wave64], sources): (_, &[Operand]) = match self {
            Self::And(a, b) => ([Hw::s_and_b32, Hw::s_and_b64], &[a, b]),
            Self::AndNot(a, b) => ([Hw::s_andn2_b32, Hw::s_andn2_b64], &[a, b]),
            Self::Or(a, b) => ([Hw::s_or_b32, Hw::s_or_b64], &[a, b]),
            Self::Not(mask) => ([Hw::s_not_b32, Hw::s_not_b64], &[mask]),
            Self::WholeQuads(mask) => ([Hw::s_wqm_b32, Hw::s_wqm_b64], &[mask]),
        };
        let op = match program.config.wave_size {
            32 => in_wave32,
            _ => in_wave64,
        };
        let scc = unused_scc(program);
        program.new_inst(op, &[result, scc], sources)
    }
}

/// Makes the one instruction that does `saved = exec; exec = exec & condition`.
pub fn and_save_exec(program: &mut Program, saved: Operand, condition: Operand) -> InstId {
    let op = match program.config.wave_size {
        32 => Hw::s_and_saveexec_b32,
        _ => Hw::s_and_saveexec_b64,
    };
    let exec = Operand::exec(program.config);
    let scc = unused_scc(program);
    program.new_inst(op, &[saved, exec, scc], &[condition])
}

/// Each of these ops also sets scc, to whether its result has a lane. The IR must show that the old
/// scc is lost.
fn unused_scc(program: &mut Program) -> Operand {
    program.new_temp(Class::SCC).at(Reg::SCC)
}
