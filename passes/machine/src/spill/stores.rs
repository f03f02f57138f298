//! Stores each value that is read from its slot, once, right after its definition; and drops the
//! memory phis.
//!
//! A value that is in its slot already is not stored again. That is so for a phi in registers if
//! all its sources are in that same slot: the value then arrives both ways at once.

use super::walk::{Backing, Spilled, slot_access};
use shc_machine::{Bank, BlockId, InstId, Program, Pseudo, Temp};

pub fn insert(program: &mut Program, spilled: &mut Spilled) {
    for block in program.blocks.ids() {
        require_sources_of_memory_phis(program, spilled, block);
    }
    // Inner loops come first, since their stores may let an outer loop do without its own.
    for header in program
        .blocks
        .ids()
        .rev()
        .filter(|&block| program.latch(block).is_some())
    {
        store_before_loop(program, spilled, header);
    }
    let mut insts = Vec::new();
    for block in program.blocks.ids() {
        insts.clear();
        insert_in_block(program, spilled, block, &mut insts);
        program.set_insts(block, &insts);
    }
}

/// The phis of the bank, each with its result.
fn phis(program: &Program, bank: Bank, block: BlockId) -> impl Iterator<Item = (InstId, Temp)> {
    program
        .phis(block)
        .iter()
        .filter_map(move |&phi| Some((phi, program.defs(phi)[0].temp_in(bank)?)))
}

/// An edge has no code for a source that shares its memory phi's slot. So that source must be in
/// the slot.
fn require_sources_of_memory_phis(program: &Program, spilled: &mut Spilled, block: BlockId) {
    for (phi, result) in phis(program, spilled.bank, block) {
        if spilled.is_memory_phi(result) {
            for source in program.srcs(phi).iter().filter_map(|src| src.temp()) {
                if spilled.slots.of(source) == spilled.slots.of(result) {
                    spilled.require_in_slot(source);
                }
            }
        }
    }
}

/// If each trip leaves a loop's phi in its slot anyway, one store before the loop replaces one on
/// each trip. This only asks for the initial value to be stored: with both sources in the slot, the
/// phi then [arrives in it](arrives_in_slot), and its own store is left out.
fn store_before_loop(program: &Program, spilled: &mut Spilled, header: BlockId) {
    for (phi, result) in phis(program, spilled.bank, header) {
        let &[initial, carried] = program.srcs(phi) else {
            continue;
        };
        let comes_round_in_slot = carried
            .temp()
            .is_some_and(|temp| spilled.backing[temp] != Backing::None);
        if spilled.backing[result] == Backing::Stored
            && comes_round_in_slot
            && spilled.slots.is_shared_with_sources(program, phi)
            && let Some(initial) = initial.temp()
        {
            spilled.require_in_slot(initial);
        }
    }
}

/// Whether each source of the phi is in the phi's slot when it arrives.
fn arrives_in_slot(program: &Program, spilled: &Spilled, phi: InstId) -> bool {
    let is_backed = |temp| spilled.backing[temp] != Backing::None;
    spilled.slots.is_shared_with_sources(program, phi)
        && program
            .srcs(phi)
            .iter()
            .all(|src| src.temp().is_some_and(is_backed))
}

fn insert_in_block(
    program: &mut Program,
    spilled: &Spilled,
    block: BlockId,
    insts: &mut Vec<InstId>,
) {
    let mut due: Vec<Temp> = Vec::new();
    // A store of a VGPR writes only the active lanes, so it waits until exec holds the block's.
    let mut has_lanes = spilled.bank == Bank::Sgpr;
    for index in 0..program.block_insts(block).len() {
        let inst = program.block_insts(block)[index];
        let op = program.op(inst);
        // A launch argument's slot may be in scratch memory, which must be set up first. At most a
        // marker stands between the two, so no reload can come before the store.
        let is_prologue = op.is_phi() || op == Pseudo::LogicalStart || op == Pseudo::InitScratch;
        if has_lanes && !is_prologue {
            insts.extend(
                due.drain(..)
                    .map(|temp| slot_access(program, Pseudo::Spill, temp, spilled.slots.of(temp))),
            );
        }
        has_lanes |= op == Pseudo::LogicalStart;

        let results = program
            .defs(inst)
            .iter()
            .filter_map(|def| def.temp_in(spilled.bank));
        if op.is_phi() && results.clone().any(|temp| spilled.is_memory_phi(temp)) {
            continue;
        }
        let stored = results.filter(|&temp| spilled.backing[temp] == Backing::Stored);
        let first_defined = stored.filter(|&temp| spilled.definitions[temp] == Some(inst));
        due.extend(
            first_defined.filter(|_| !(op.is_phi() && arrives_in_slot(program, spilled, inst))),
        );
        insts.push(inst);
    }
}
