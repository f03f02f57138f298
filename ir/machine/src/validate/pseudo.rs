//! When a pseudo-op may stand, and what it may take and give.

use super::{Verdict, require};
use crate::{
    Bank, Combiner, DualSourceOperands, File, Form, InitScratchOperands, InstFlags, InstId,
    Operand, PermuteWholeWaveOperands, Program, Pseudo, ReduceOperands, Reduction, SavedExec,
    SlotPlace, Span, SpillSlot, SwapHalfWavesOperands,
};
use shc_isa::{AcrossHalves, ExportTarget, Reg};

const WRONG_COUNT: &str = "it has the wrong number of operands";

pub fn check(program: &Program, inst: InstId, op: Pseudo) -> Verdict {
    let (defs, srcs) = program.operands(inst);
    let info = op.info();
    if !info.phases.contains(&program.phase) {
        return Err(format!(
            "`{}` cannot stand after the pass `{}`",
            op.name(),
            program.phase
        )
        .into());
    }
    if !info.defs.allows(defs.len()) || !info.srcs.allows(srcs.len()) {
        return Err(format!(
            "{WRONG_COUNT}: it defines {} and reads {}",
            info.defs, info.srcs
        )
        .into());
    }
    let is_any_off = defs.iter().chain(srcs).any(|operand| operand.is_off());
    require(
        !is_any_off || matches!(op, Pseudo::Reduce(_) | Pseudo::ExportDualSource),
        "an operand is off",
    )?;
    require(
        !program.insts[inst]
            .flags
            .intersects(InstFlags::TIED | InstFlags::ACCUMULATES),
        "a pseudo-op has no tied source",
    )?;

    match op {
        Pseudo::StartProgram => check_arguments(defs),
        Pseudo::Phi | Pseudo::LinearPhi => check_phi(program, op, defs[0], srcs),
        Pseudo::ParallelCopy | Pseudo::CreateVector | Pseudo::SplitVector => {
            check_copy(op, defs, srcs)
        }
        Pseudo::If(_) | Pseudo::Demote | Pseudo::Terminate => require(
            is_mask(program, srcs[0])
                || (srcs[0].bits().is_some() && srcs[0].dwords() == program.config.mask_dwords()),
            "the condition is a lane mask",
        ),
        Pseudo::HelperLanes => require(is_mask(program, defs[0]), "it defines a lane mask"),
        Pseudo::QuitIfZero => require(
            is_scc(srcs[0]) || srcs[0] == Operand::exec(program.config),
            "it tests scc or exec",
        ),
        Pseudo::ExportDualSource => check_dual_source(
            program,
            inst,
            DualSourceOperands::read(defs, srcs).ok_or(WRONG_COUNT)?,
        ),
        Pseudo::SwapHalfWaves => check_swap(
            program,
            SwapHalfWavesOperands::read(defs, srcs).ok_or(WRONG_COUNT)?,
        ),
        Pseudo::PermuteWholeWave => check_permute(
            program,
            PermuteWholeWaveOperands::read(defs, srcs).ok_or(WRONG_COUNT)?,
        ),
        Pseudo::Reduce(reduction) => check_reduce(
            program,
            reduction,
            ReduceOperands::read(defs, srcs).ok_or(WRONG_COUNT)?,
        ),
        Pseudo::Spill(slot) => check_slot(program, slot, srcs[0]),
        Pseudo::Reload(slot) => check_slot(program, slot, defs[0]),
        Pseudo::ConstantAddress => require(
            is_sgprs(defs[0], 2) && is_scc(defs[1]),
            "the address takes two SGPRs, and overwrites scc",
        ),
        Pseudo::Relocation(_) => require(is_sgprs(defs[0], 1), "it defines one SGPR"),
        Pseudo::InitScratch => {
            check_init_scratch(InitScratchOperands::read(defs, srcs).ok_or(WRONG_COUNT)?)
        }
        _ => Ok(()),
    }
}

fn is_scc(operand: Operand) -> bool {
    operand.reg() == Some(Reg::SCC)
}

fn is_sgprs(operand: Operand, dwords: u8) -> bool {
    operand.is_scalar() && !is_scc(operand) && operand.dwords() == dwords
}

fn is_vgprs(operand: Operand, dwords: u8) -> bool {
    operand.is_vector() && operand.file() != Some(File::Accumulator) && operand.dwords() == dwords
}

fn is_mask(program: &Program, operand: Operand) -> bool {
    is_sgprs(operand, program.config.mask_dwords())
}

fn bank_of(operand: Operand) -> Option<Bank> {
    operand.file()?.bank()
}

fn check_arguments(defs: &[Operand]) -> Verdict {
    let mut is_taken = [false; Reg::COUNT];
    for &def in defs {
        let is_own_bank = |reg: &Reg| match bank_of(def) {
            Some(Bank::Sgpr) => reg.is_sgpr(),
            Some(Bank::Vgpr) => reg.is_vgpr(),
            _ => false,
        };
        let reg = def
            .reg()
            .filter(|reg| is_own_bank(reg) && def.dwords() == 1);
        let reg = reg.ok_or("an argument is one register, which it names")?;
        require(
            !std::mem::replace(&mut is_taken[reg.index()], true),
            "two arguments share a register",
        )?;
    }
    Ok(())
}

fn check_phi(program: &Program, op: Pseudo, def: Operand, srcs: &[Operand]) -> Verdict {
    let is_value =
        |src: &Operand| src.allocatable().is_some() || src.bits().is_some() || src.is_undefined();
    let bank = bank_of(def).filter(|_| srcs.iter().all(is_value));
    let bank = bank.ok_or("a phi joins temps and constants")?;
    // Until exec is lowered, a lane mask may join on the logical graph.
    let awaits_lowering =
        def.file() == Some(File::Mask) && program.phase.form() == Form::Structured;
    require(
        op == bank.graph().phi() || awaits_lowering,
        "the phi is on the wrong graph",
    )?;
    let is_alike = |&src: &Operand| {
        let is_whole_in_bank = program.is_whole(src) && bank_of(src) == Some(bank);
        src.dwords() == def.dwords() && (src.temp().is_none() || is_whole_in_bank)
    };
    require(srcs.iter().all(is_alike), "a source has another type")
}

fn check_copy(op: Pseudo, defs: &[Operand], srcs: &[Operand]) -> Verdict {
    /// For each dword, whether it is in a vector register.
    fn dwords(operands: &[Operand]) -> impl Iterator<Item = bool> {
        operands
            .iter()
            .flat_map(|operand| std::iter::repeat_n(operand.is_vector(), operand.dwords().into()))
    }
    let size = |operand: &Operand| operand.dwords();
    let pairs_up = op != Pseudo::ParallelCopy || defs.iter().map(size).eq(srcs.iter().map(size));
    require(
        pairs_up && dwords(defs).count() == dwords(srcs).count(),
        "the sizes differ",
    )?;
    require(
        !defs.iter().chain(srcs).copied().any(is_scc),
        "scc cannot be copied",
    )?;
    require(
        dwords(defs)
            .zip(dwords(srcs))
            .all(|(to_vector, from_vector)| to_vector || !from_vector),
        "a vector is copied to a scalar",
    )?;
    // Copy lowering needs each register to be written once, which for temps the allocator ensures.
    require(
        defs.len() == 1 || defs.iter().all(|def| def.temp().is_some()),
        "a copy to a register that holds no temp has one definition",
    )
}

fn check_saved_exec(program: &Program, saved: SavedExec) -> Verdict {
    require(
        is_mask(program, saved.mask) && is_scc(saved.scc),
        "saving exec defines a lane mask and scc",
    )
}

fn check_dual_source(program: &Program, inst: InstId, export: DualSourceOperands) -> Verdict {
    require(
        ExportTarget::DualSource(0).exists_on(program.config.target),
        "the chip has no such export target",
    )?;
    let [first, second] = export.colors;
    let is_pair = |(a, b): (Operand, Operand)| {
        (a.is_off() && b.is_off()) || (is_vgprs(a, 1) && is_vgprs(b, 1))
    };
    require(
        first.into_iter().zip(second).all(is_pair),
        "a channel is a VGPR in both colours, or `off` in both",
    )?;
    let channels = export.channels().count() as u8;
    require(
        export.swapped.iter().all(|&it| is_vgprs(it, channels)) && is_mask(program, export.lanes),
        "a temporary has the wrong class",
    )?;
    require(
        program.insts[inst].flags.contains(InstFlags::EARLY_CLOBBER),
        "it writes its temporaries while it needs its sources, so it must be `early_clobber`",
    )?;
    check_saved_exec(program, export.saved)
}

fn check_swap(program: &Program, swap: SwapHalfWavesOperands) -> Verdict {
    let has_way_across = match program.config.info().across_halves {
        AcrossHalves::Direct => false,
        AcrossHalves::SharedVgprs => program.resources.shared_vgprs > 0,
        AcrossHalves::Permlane64 => program.config.wave_size == 64,
    };
    require(
        has_way_across,
        "it needs a wave64 with `v_permlane64_b32` or `shared_vgprs`",
    )?;
    require(
        is_vgprs(swap.result, 1) && is_vgprs(swap.source, 1),
        "it moves one VGPR",
    )?;
    swap.saved
        .map_or(Ok(()), |saved| check_saved_exec(program, saved))
}

fn check_permute(program: &Program, permute: PermuteWholeWaveOperands) -> Verdict {
    let vgprs = [permute.result, permute.address, permute.data];
    require(
        vgprs.into_iter().all(|operand| is_vgprs(operand, 1)),
        "its result and its sources are one VGPR each",
    )?;
    check_saved_exec(program, permute.saved)
}

fn check_reduce(program: &Program, reduction: Reduction, operands: ReduceOperands) -> Verdict {
    let Reduction {
        combiner,
        bits,
        span,
    } = reduction;
    let wave_size = program.config.wave_size as u8;
    let is_bitwise = matches!(combiner, Combiner::Iand | Combiner::Ior | Combiner::Ixor);
    require(
        bits >= 32 || combiner.is_float() || is_bitwise,
        "arithmetic on integers has 32 or 64 bits",
    )?;
    require(
        !matches!(span, Span::Cluster(size) if size > wave_size),
        "the cluster is larger than the wave",
    )?;

    let dwords = bits.div_ceil(32);
    let has_result = if span == Span::Cluster(wave_size) {
        is_sgprs(operands.result, dwords)
    } else {
        is_vgprs(operands.result, dwords)
    };
    require(
        has_result,
        "the result has the value's size, in SGPRs for the whole wave and else in VGPRs",
    )?;
    let moved_dwords = dwords + u8::from(bits == 64 && combiner == Combiner::Imul);
    require(
        is_vgprs(operands.source, dwords)
            && is_vgprs(operands.total, dwords)
            && is_vgprs(operands.moved, moved_dwords)
            && is_sgprs(operands.scalar, dwords)
            && is_scc(operands.scc),
        "the source or a temporary has the wrong class",
    )?;
    let mut masks = operands.saved_exec.into_iter().chain(operands.carry);
    require(
        masks.all(|mask| is_mask(program, mask)),
        "the saved exec and the carry are lane masks",
    )?;
    require(
        bits < 64 || operands.carry.is_some(),
        "64 bits need a carry",
    )
}

fn check_slot(program: &Program, slot: SpillSlot, value: Operand) -> Verdict {
    let SpillSlot::Placed(place) = slot else {
        return Err("its slot has no place".into());
    };
    let resources = &program.resources;
    let lanes = program.config.wave_size;
    let dwords = u32::from(value.dwords());
    let ends_by = |first: u32, size: u32, room: u32| first.saturating_add(size) <= room;
    let is_reserved = match (bank_of(value), place) {
        (Some(Bank::Sgpr), SlotPlace::Lane(first)) => {
            ends_by(first, dwords, resources.linear_vgprs * lanes)
        }
        (Some(Bank::Sgpr), SlotPlace::ScratchLane(first)) => {
            let has_way = resources.spill_exec && resources.linear_vgprs > 0;
            has_way
                && ends_by(
                    first,
                    dwords,
                    (resources.scratch_bytes / 4).saturating_mul(lanes),
                )
        }
        (Some(Bank::Vgpr), SlotPlace::Agpr(first)) => ends_by(first, dwords, resources.spill_agprs),
        (Some(Bank::Vgpr), SlotPlace::Scratch(offset)) => {
            ends_by(offset, 4 * dwords, resources.scratch_bytes)
        }
        _ => return Err("a slot holds a temp in SGPRs or VGPRs, and is of that bank".into()),
    };
    require(is_reserved, "its slot is outside what the program reserves")
}

fn check_init_scratch(operands: InitScratchOperands) -> Verdict {
    let is_dword = |src: Operand| is_sgprs(src, 1) || (src.bits().is_some() && src.dwords() == 1);
    require(
        is_scc(operands.scc) && operands.srcs().into_iter().all(is_dword),
        "it adds scalar dwords, and overwrites scc",
    )
}
