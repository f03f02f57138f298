//! Moves the accumulators of MFMAs into AGPRs when the VGPRs do not suffice.
//!
//! An MFMA works on either file, but its addend and its result must share one, and so must a phi
//! and its sources. The temps that are bound together in this way are a *chain*, which changes file
//! as a whole. Loads and stores reach AGPRs directly; anything else goes through a copy. VGPRs stay
//! the default, since both files draw on one budget and a value in an AGPR is never cheaper.
//!
//! Requires: SSA form, and current liveness.
//! Ensures:  the program is still in SSA form, liveness is current, and the demand for AGPRs is
//!           within its limit.
//! Cost:     nothing without matrices; a liveness analysis for each halving if not all chains fit.

use crate::{Limits, Liveness};
use shc_isa::{Access, Flags, Place};
use shc_machine::{Bank, Class, File, InstFlags, InstId, Op, Operand, Program, Pseudo, Temp};
use shc_support::{IdVec, UnionFind};
use std::cmp::Reverse;

/// Moves as many chains as fit, those in the deepest loops first.
pub fn place_accumulators(program: &mut Program, liveness: &mut Liveness, limits: Limits) {
    let agprs = limits.room(program, Bank::Agpr);
    let vgprs_suffice = liveness.demand[Bank::Vgpr] <= limits.room(program, Bank::Vgpr);
    if !program.has_matrices || agprs == 0 || vgprs_suffice {
        return;
    }
    let chains = find_chains(program);
    // A binary search, which tries them all first.
    let mut known_to_fit = 0;
    let mut too_many = chains.len() + 1;
    let mut count = chains.len();
    while known_to_fit + 1 < too_many {
        move_first(program, &chains, count);
        liveness.compute(program);
        if liveness.demand[Bank::Agpr] <= agprs {
            known_to_fit = count;
        } else {
            too_many = count;
        }
        count = known_to_fit.midpoint(too_many);
    }
    move_first(program, &chains, known_to_fit);
    copy_for_other_instructions(program);
    liveness.compute(program);
}

fn is_mfma(program: &Program, inst: InstId) -> bool {
    program
        .op(inst)
        .hardware()
        .is_some_and(|op| op.is(Flags::MFMA))
}

/// Whether an operand may be in AGPRs. The definitions are counted first, then the sources.
fn takes_agprs(program: &Program, inst: InstId, position: usize) -> bool {
    let info = match program.op(inst) {
        Op::Pseudo(op) => {
            return matches!(
                op,
                Pseudo::Phi | Pseudo::ParallelCopy | Pseudo::CreateVector | Pseudo::SplitVector
            );
        }
        Op::Hardware(op) => op.info(),
    };
    // An access with two operands of data has one bit for the file of both.
    let data = info
        .defs
        .iter()
        .chain(info.srcs)
        .enumerate()
        .filter(|(_, slot)| slot.place == Place::Vector);
    let is_plain = info
        .memory
        .is_some_and(|memory| matches!(memory.access, Access::Load | Access::Store))
        && !program.insts[inst].flags.contains(InstFlags::TIED);
    is_mfma(program, inst) || is_plain && data.map(|(at, _)| at).eq([position])
}

fn bind(chains: &mut UnionFind<Temp>, a: Operand, b: Operand) {
    if let (Some(a), Some(b)) = (a.temp_in(Bank::Vgpr), b.temp_in(Bank::Vgpr)) {
        chains.join(a, b);
    }
}

/// The temps of each chain. Those in the deepest loops come first, as they would be the dearest to
/// spill.
fn find_chains(program: &Program) -> Vec<Vec<Temp>> {
    let insts = || {
        program
            .blocks
            .ids()
            .flat_map(|block| program.block_insts(block))
            .copied()
    };
    // The parts of an accumulator on their way from a load or to a store belong to it.
    let mut only_moved = IdVec::filled(program.temps.len(), true);
    for inst in insts() {
        let (defs, srcs) = program.operands(inst);
        let only_moves = !program.op(inst).is_phi() && !is_mfma(program, inst);
        for (position, temp) in defs
            .iter()
            .chain(srcs)
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.temp()?)))
        {
            only_moved[temp] &= only_moves && takes_agprs(program, inst, position);
        }
    }
    let is_part = |operand: &&Operand| operand.temp().is_some_and(|temp| only_moved[temp]);
    let mut chains = UnionFind::new(program.temps.len());
    for inst in insts() {
        let (defs, srcs) = program.operands(inst);
        match program.op(inst) {
            Op::Pseudo(Pseudo::Phi) => srcs.iter().for_each(|&src| bind(&mut chains, src, defs[0])),
            Op::Pseudo(Pseudo::CreateVector) => srcs
                .iter()
                .filter(is_part)
                .for_each(|&src| bind(&mut chains, src, defs[0])),
            Op::Pseudo(Pseudo::SplitVector) => defs
                .iter()
                .filter(is_part)
                .for_each(|&def| bind(&mut chains, def, srcs[0])),
            _ if is_mfma(program, inst) => bind(&mut chains, srcs[2], defs[0]),
            _ => {}
        }
    }
    let mut depths: IdVec<Temp, Option<u32>> = IdVec::filled(program.temps.len(), None);
    for (block, depth) in program.blocks.ids().zip(program.loop_depths()) {
        for &inst in program
            .block_insts(block)
            .iter()
            .filter(|&&inst| is_mfma(program, inst))
        {
            let root = chains.root(program.defs(inst)[0].temp().expect("a result"));
            depths[root] = depths[root].max(Some(depth));
        }
    }
    let member = |temp| {
        let root = chains.root(temp);
        Some((Reverse(depths[root]?), root, temp))
    };
    let mut members: Vec<_> = program.temps.ids().filter_map(member).collect();
    members.sort_unstable();
    members
        .chunk_by(|a, b| a.1 == b.1)
        .map(|chain| chain.iter().map(|&(.., temp)| temp).collect())
        .collect()
}

/// Puts the first `count` chains in AGPRs, and the others in VGPRs.
fn move_first(program: &mut Program, chains: &[Vec<Temp>], count: usize) {
    for (index, chain) in chains.iter().enumerate() {
        let file = if index < count {
            File::Accumulator
        } else {
            File::Vector
        };
        chain
            .iter()
            .for_each(|&temp| program.temps[temp].file = file);
    }
    let classes = program.temps.clone();
    for inst in program.insts.ids() {
        let (defs, srcs) = program.operands_mut(inst);
        for operand in defs.iter_mut().chain(srcs) {
            if let Some(temp) = operand
                .temp()
                .filter(|&temp| operand.file() != Some(classes[temp].file))
            {
                *operand =
                    Operand::whole(temp, classes[temp]).part(operand.first(), operand.dwords());
            }
        }
    }
}

/// An instruction that cannot reach AGPRs gets a VGPR in their place, and a copy before or after
/// it.
fn copy_for_other_instructions(program: &mut Program) {
    let mut insts = Vec::new();
    let mut after = Vec::new();
    for block in program.blocks.ids() {
        insts.clear();
        for at in 0..program.block_insts(block).len() {
            let inst = program.block_insts(block)[at];
            let defs = program.defs(inst).len();
            let srcs = program.srcs(inst).len();
            for position in 0..defs + srcs {
                let operand = *operand_at(program, inst, position);
                if operand.file() != Some(File::Accumulator) || takes_agprs(program, inst, position)
                {
                    continue;
                }
                let copy = program.new_temp(Class::vector(operand.dwords()));
                *operand_at(program, inst, position) = copy;
                match position < defs {
                    true => after.push(program.new_inst(Pseudo::ParallelCopy, &[operand], &[copy])),
                    false => {
                        insts.push(program.new_inst(Pseudo::ParallelCopy, &[copy], &[operand]))
                    }
                }
            }
            insts.push(inst);
            insts.append(&mut after);
        }
        program.set_insts(block, &insts);
    }
}

fn operand_at(program: &mut Program, inst: InstId, position: usize) -> &mut Operand {
    let (defs, srcs) = program.operands_mut(inst);
    defs.iter_mut()
        .chain(srcs)
        .nth(position)
        .expect("an operand")
}
