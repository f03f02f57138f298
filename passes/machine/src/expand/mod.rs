//! Expands pseudo-ops into hardware instructions.
//!
//! Requires: registers are allocated.
//! Ensures:  only hardware instructions, fences, constant addresses and each block's branch remain, and every operand
//!           is a fixed register or a constant. No expansion changes scc unless its pseudo-op defines it.

mod copies;
mod lanes;
mod memory;
mod reduce;

use crate::Usage;
use arrayvec::ArrayVec;
use copies::Sequencer;
use memory::Direction;
use shc_isa::{Implicit, Op as Hw, Reg, Type};
use shc_machine::{Bank, Inst, InstId, Op, Operand, Program, Pseudo, SpillSlot};
use shc_support::Diagnostic;

const M0: Operand = Operand::fixed(Reg::M0, 1);
const SCC: Operand = Operand::fixed(Reg::SCC, 1);

#[derive(Default)]
pub struct Expansion {
    sequencer: Sequencer,
    insts: Vec<InstId>,
    /// The instructions that were made for each instruction that needed any.
    origins: Vec<(InstId, std::ops::Range<u32>)>,
}

/// Where the instructions of the block at hand go.
struct Writer<'a> {
    program: &'a mut Program,
    insts: &'a mut Vec<InstId>,
    /// The linear VGPRs are the last of the private ones.
    first_linear: u32,
    /// What the spill address register is known to hold.
    spill_address: Option<i32>,
    /// What it holds all through the program, if it never changes.
    lasting_spill_address: Option<i32>,
}

impl Writer<'_> {
    fn emit(&mut self, op: Hw, defs: &[Operand], srcs: &[Operand]) -> &mut Inst {
        let inst = self.program.new_inst(op, defs, srcs);
        self.insts.push(inst);
        &mut self.program.insts[inst]
    }

    fn exec(&self) -> Operand {
        Operand::exec(self.program.config)
    }

    /// A move of one or two SGPRs, or of any number of VGPRs that do not overlap their source.
    fn mov(&mut self, to: Operand, from: Operand) {
        if to.is_vector() {
            (0..to.dwords()).for_each(|dword| self.mov_vector(to.dword(dword), from.dword(dword)));
        } else {
            self.emit(
                if to.dwords() == 1 {
                    Hw::s_mov_b32
                } else {
                    Hw::s_mov_b64
                },
                &[to],
                &[from],
            );
        }
    }

    fn mov_vector(&mut self, to: Operand, mut from: Operand) {
        let op = match [to, from].map(|operand| operand.reg().is_some_and(Reg::is_agpr)) {
            [false, false] => Hw::v_mov_b32,
            [false, true] => Hw::v_accvgpr_read_b32,
            [true, true] => Hw::v_accvgpr_mov_b32,
            [true, false] => Hw::v_accvgpr_write_b32,
        };
        // That one has no room for a literal.
        if op == Hw::v_accvgpr_write_b32
            && from.bits().is_some_and(|bits| !Type::B32.is_inline(bits))
        {
            self.mov(M0, std::mem::replace(&mut from, M0));
        }
        self.emit(op, &[to], &[from]);
    }

    /// One of the AGPRs above those that hold temps.
    fn spare_agpr(&self, index: u32) -> Reg {
        Reg::agpr(self.program.resources.registers[Bank::Agpr] + index)
    }

    /// Turns every lane on.
    fn enter_whole_wave(&mut self, saved: Operand) {
        let op = if saved.dwords() == 1 {
            Hw::s_or_saveexec_b32
        } else {
            Hw::s_or_saveexec_b64
        };
        self.emit(
            op,
            &[saved, self.exec(), SCC],
            &[Operand::lanes(true, self.program.config)],
        );
    }

    fn linear_vgpr(&self, index: u32, dwords: u8) -> Operand {
        Operand::fixed(Reg::vgpr(self.first_linear + index), dwords)
    }

    /// Shared VGPRs are numbered from the end of the private ones that the hardware sets aside.
    fn shared_vgpr(&self) -> Operand {
        let private = self.first_linear + self.program.resources.linear_vgprs;
        Operand::fixed(Reg::vgpr(self.program.config.round_vgprs(private)), 1)
    }

    fn fix_operands(&mut self, inst: InstId) {
        let (defs, srcs) = self.program.operands_mut(inst);
        for operand in defs.iter_mut().chain(srcs) {
            let reg = operand
                .linear_index()
                .map(|index| Reg::vgpr(self.first_linear + index))
                .or(operand.reg());
            *operand = reg.map_or(*operand, |reg| {
                Operand::fixed(reg, operand.dwords()).dying(operand.dies())
            });
        }
    }
}

impl Expansion {
    pub fn run(&mut self, program: &mut Program) -> Result<(), Diagnostic> {
        let first_linear = Usage::of(program).vgprs - program.resources.linear_vgprs;
        self.origins.clear();
        let mut lasting_spill_address = None;
        for block in program.blocks.ids() {
            self.insts.clear();
            let mut writer = Writer {
                program,
                insts: &mut self.insts,
                first_linear,
                spill_address: lasting_spill_address,
                lasting_spill_address,
            };
            for at in writer.program.phis(block).len()..writer.program.block_insts(block).len() {
                let inst = writer.program.block_insts(block)[at];
                let first = writer.program.insts.next_id().0;
                writer.fix_operands(inst);
                match writer.program.op(inst) {
                    Op::Pseudo(op) => expand(&mut writer, &mut self.sequencer, inst, op),
                    Op::Hardware(op) => {
                        // m0 is the scratch register of copies, so it is set where it is read.
                        if op.info().reads.contains(Implicit::M0) {
                            writer.mov(M0, Operand::ZERO);
                        }
                        writer.insts.push(inst);
                    }
                }
                let made = first..writer.program.insts.next_id().0;
                if !made.is_empty() {
                    self.origins.push((inst, made));
                    writer.program.check_size()?;
                }
            }
            lasting_spill_address = writer.lasting_spill_address;
            program.set_insts(block, &self.insts);
        }
        Ok(())
    }

    /// The instructions that the last run made, each with the one that it was made for.
    pub fn origins(&self) -> impl Iterator<Item = (InstId, InstId)> {
        self.origins
            .iter()
            .flat_map(|(origin, made)| made.clone().map(|inst| (InstId(inst), *origin)))
    }
}

fn expand(writer: &mut Writer, sequencer: &mut Sequencer, inst: InstId, op: Pseudo) {
    use Pseudo::*;
    let (defs, srcs) = writer.program.operands(inst);
    match op {
        StartProgram | LogicalStart | LogicalEnd => return,
        Branch | BranchIfZero | BranchIfNonZero | Fence(_) | ConstantAddress => {
            return writer.insts.push(inst);
        }
        ParallelCopy | CreateVector | SplitVector => {
            sequencer.plan(defs, srcs);
            return sequencer.write(writer);
        }
        _ => {}
    }
    let (defs, srcs): (ArrayVec<_, 8>, ArrayVec<_, 3>) = (
        defs.iter().copied().collect(),
        srcs.iter().copied().collect(),
    );

    match op {
        SwapHalfWaves => writer.swap_half_waves(defs[0], srcs[0], defs.get(1).copied()),
        PermuteWholeWave => writer.permute_whole_wave(defs[0], srcs[0], srcs[1], defs[1]),
        Reduce(reduction) => reduce::expand(writer, reduction, &defs, srcs[0]),
        Spill(SpillSlot::Placed(place)) => writer.access_slot(srcs[0], place, Direction::Store),
        Reload(SpillSlot::Placed(place)) => writer.access_slot(defs[0], place, Direction::Load),
        InitScratch => writer.init_scratch([srcs[0], srcs[1]], srcs[2]),
        _ => unreachable!("{} outlived the pass that removes it", op.name()),
    }
}
