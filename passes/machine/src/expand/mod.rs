//! Expansion: replaces pseudo-ops by hardware instructions, and temps by their registers.
//!
//! A pseudo-op lets the earlier passes treat something as one step although the hardware needs
//! several, or none. Which instructions it takes often depends on the registers, so the choice
//! waits until now. A copy shows this best:
//!
//! ```text
//! before                                              after
//! %t:v[4-5] = p_create_vector %a:v[4], %b:v[5]        nothing: the parts lie in place
//! %t:v[4-5] = p_create_vector %a:v[4], %b:v[9]        v[5] = v_mov_b32 v[9]
//! %t:v[4-5] = p_create_vector %a:v[5], %b:v[4]        v[4] = v_swap_b32 v[5]
//! ```
//!
//! Phis simply go. The allocator gave a phi and its sources the same registers, with a parallel
//! copy in each predecessor where one was needed. So this pass also ends SSA form.
//!
//! | File          | Expands                                                           |
//! |---------------|-------------------------------------------------------------------|
//! | `copies`      | `p_parallelcopy`, `p_create_vector` and `p_split_vector`          |
//! | `reduce`      | Reductions and scans                                              |
//! | `half_waves`  | The ops that take a shuffle across the halves of a wave64         |
//! | `fragment`    | What a fragment shader needs of exec and m0, and dual sources     |
//! | `spill_slots` | `p_spill`, `p_reload` and the set-up of scratch memory            |
//! | `writer`      | Nothing: it has the moves and reserved registers that they share  |
//!
//! No more registers can be allocated now. An expansion that needs some has them among its
//! definitions, or uses ones that were reserved above all temps. A copy may also borrow m0, where
//! that is not live.
//!
//! Requires: every temp has its registers, and every spill slot its place.
//! Ensures:  only hardware instructions, fences, addresses, quits and each block's branch remain.
//!           Every operand is a register or a constant. No expansion destroys an scc or an m0 that
//!           is still to be read.
//! Cost:     the dwords of all operands.

mod copies;
mod fragment;
mod half_waves;
mod reduce;
mod spill_slots;
mod writer;

use crate::Usage;
use copies::Sequencer;
use fragment::FragmentState;
use shc_abi::Stage;
use shc_isa::Reg;
use shc_machine::{
    DualSourceOperands, InitScratchOperands, InstId, Op, Operand, PermuteWholeWaveOperands,
    Program, Pseudo, ReduceOperands, SpillSlot, SwapHalfWavesOperands,
};
use shc_support::Diagnostic;
use spill_slots::Direction;
use std::ops::Range;
use writer::Writer;

/// The pass, and the memory that it uses again for each program.
#[derive(Default)]
pub struct Expansion {
    sequencer: Sequencer,
    /// The new instructions of the block at hand.
    insts: Vec<InstId>,
    origins: Vec<Origin>,
    fragment: FragmentState,
}

/// An instruction, and the ids of those that were made for it.
struct Origin {
    old: InstId,
    made: Range<u32>,
}

impl Expansion {
    /// Fails if the program outgrows its size limit, or a copy has no register to borrow.
    pub fn run(&mut self, program: &mut Program) -> Result<(), Diagnostic> {
        self.origins.clear();
        let first_linear = Usage::of(program).vgprs - program.resources.linear_vgprs;
        let is_fragment = program.stage == Stage::Fragment;
        let mut writer = Writer::new(program, &mut self.insts, first_linear);
        for block in writer.program.blocks.ids() {
            writer.start_block(block);
            if is_fragment {
                self.fragment.start_block(&writer, block);
            }
            // Starting after the phis drops them.
            for at in writer.program.phis(block).len()..writer.program.block_insts(block).len() {
                let inst = writer.program.block_insts(block)[at];
                writer.at = at;
                let first = writer.program.insts.next_id().0;
                if is_fragment {
                    self.fragment.before(&mut writer, inst);
                }
                replace_temps(&mut writer, inst, first_linear);
                match writer.program.op(inst) {
                    Op::Pseudo(op) => expand(&mut writer, &mut self.sequencer, inst, op)?,
                    Op::Hardware(_) => writer.keep(inst),
                }
                if is_fragment {
                    self.fragment.after(&mut writer, inst);
                }
                let made = first..writer.program.insts.next_id().0;
                if !made.is_empty() {
                    self.origins.push(Origin { old: inst, made });
                    writer.program.check_size()?;
                }
                writer.note_write_to_m0(inst);
            }
            writer.finish_block();
        }
        Ok(())
    }

    /// The instructions that the last run made, each with the one that it was made for.
    pub fn origins(&self) -> impl Iterator<Item = (InstId, InstId)> {
        self.origins.iter().flat_map(|origin| {
            let made = origin.made.clone().map(InstId);
            made.map(|inst| (inst, origin.old))
        })
    }
}

/// Turns temps and reserved registers into plain ones. The marks of last reads stay, since later
/// passes have no liveness analysis to ask.
fn replace_temps(writer: &mut Writer, inst: InstId, first_linear: u32) {
    let live = writer.first_reserved_mask;
    let (defs, srcs) = writer.program.operands_mut(inst);
    for operand in defs.iter_mut().chain(srcs) {
        let reg = match operand.linear_index() {
            Some(index) => Some(Reg::vgpr(first_linear + index)),
            None if operand.is_live_mask() => Some(live),
            None => operand.reg(),
        };
        if let Some(reg) = reg {
            *operand = Operand::fixed(reg, operand.dwords()).dying(operand.dies());
        }
    }
}

fn expand(
    writer: &mut Writer,
    sequencer: &mut Sequencer,
    inst: InstId,
    op: Pseudo,
) -> Result<(), Diagnostic> {
    const CHECKED: &str = "the operands that the table of pseudo-ops lists";
    let (defs, srcs) = writer.program.operands(inst);
    match op {
        // These only told the earlier passes something.
        Pseudo::StartProgram | Pseudo::LogicalStart | Pseudo::LogicalEnd => {}
        // These depend on the final layout, or on the waits around them.
        Pseudo::Branch
        | Pseudo::BranchIfZero
        | Pseudo::BranchIfNonZero
        | Pseudo::QuitIfZero
        | Pseudo::Fence(_)
        | Pseudo::Relocation(_)
        | Pseudo::ConstantAddress => writer.keep(inst),
        Pseudo::ParallelCopy | Pseudo::CreateVector | Pseudo::SplitVector => {
            sequencer.plan(defs, srcs);
            return sequencer.write(writer);
        }
        Pseudo::ExportDualSource => {
            writer.export_dual_source(DualSourceOperands::read(defs, srcs).expect(CHECKED))
        }
        Pseudo::SwapHalfWaves => {
            writer.swap_half_waves(SwapHalfWavesOperands::read(defs, srcs).expect(CHECKED))
        }
        Pseudo::PermuteWholeWave => {
            writer.permute_whole_wave(PermuteWholeWaveOperands::read(defs, srcs).expect(CHECKED))
        }
        Pseudo::Reduce(reduction) => {
            let operands = ReduceOperands::read(defs, srcs).expect(CHECKED);
            reduce::expand(writer, reduction, operands)
        }
        Pseudo::Spill(SpillSlot::Placed(place)) => {
            writer.access_slot(srcs[0], place, Direction::Store)
        }
        Pseudo::Reload(SpillSlot::Placed(place)) => {
            writer.access_slot(defs[0], place, Direction::Load)
        }
        Pseudo::InitScratch => {
            writer.init_scratch(InitScratchOperands::read(defs, srcs).expect(CHECKED))
        }
        _ => unreachable!("{} outlived the pass that removes it", op.name()),
    }
    Ok(())
}
