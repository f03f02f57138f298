//! Spilling: brings the register pressure under the limits, by keeping some values in memory for a
//! while.
//!
//! The idea is Belady's rule for caches, as Braun and Hack apply it to SSA form ("Register Spilling
//! and Live-Range Splitting for SSA-Form Programs", 2009). Walk the program, and track the values
//! that are in registers. When one more is needed and there is no room, *evict* the one whose next
//! use is furthest away. When an evicted value is needed again, *reload* it. With room for two:
//!
//! ```text
//! before                    after                        in registers
//! %a = load                 %a = load                    a
//!                           p_spill %a slot:0
//! %b = load                 %b = load                    a b
//! %c = load                 %c = load                    b c      %a is needed last, so it goes
//! %d = add %b, %c           %d = add %b, %c              d
//!                           %a = p_reload slot:0         a d
//! %e = add %a, %d           %e = add %a, %d              e
//! ```
//!
//! Two choices keep this simple. As a rule, a value that is ever reloaded is stored once, right
//! after its definition. Its *slot* in memory is then valid wherever the value is live, so an
//! eviction needs no code. (A constant needs no slot, and a phi may arrive in its slot.) And a
//! reload defines the same temp again, so nothing is renamed and no phi is added; the allocator
//! takes such a program as it is.
//!
//! Each register bank is spilled alone, along the graph on which its values live. For VGPRs that is
//! the *logical* graph, the path of one lane; their code goes in a block's *logical part*, where
//! exec holds the lanes that are in the block. For SGPRs it is the *linear* graph, the path of the
//! whole wave.
//!
//! A VGPR has a dword for each lane, so one VGPR can keep 32 or 64 spilled SGPRs. Those VGPRs are
//! set aside above all others, and are called *linear* because they belong to the wave. SGPRs
//! therefore go first: what they take leaves fewer VGPRs for the rest. The steps for a bank are:
//!
//! | File            | Step                                                                     |
//! |-----------------|--------------------------------------------------------------------------|
//! | `rematerialise` | Computes compares and descriptors again near their uses (SGPRs only)     |
//! | `layout`        | Numbers the instructions, and finds the loops and each temp's uses       |
//! | `coalesce`      | Lets a phi share a slot with its sources, so that it costs nothing there |
//! | `next_use`      | Says how far away each value's next use is                               |
//! | `walk`          | Applies Belady's rule to each block, and inserts the reloads             |
//! | `stores`        | Inserts the stores that those reloads turned out to need                 |
//! | `slots`         | Gives each slot its place: a VGPR's lane, an AGPR or scratch memory      |
//!
//! The walk has three parts of its own. `resident` is the set of values in registers, `edges`
//! decides that set where blocks meet, and `memory_phis` copies between the slots of phis that got
//! no register. Only now is it known whether the shader has scratch memory, so `unused_scratch` comes
//! last, and takes its arguments from one that has none.
//!
//! Requires: liveness is current. A bank that needs spilling is in SSA form.
//! Ensures:  liveness is current, and the demand in each bank leaves the allocator the slack that
//!           it needs.
//! Cost:     instructions, plus blocks times registers. Values that stay in memory cost nothing
//!           meanwhile.

mod coalesce;
mod edges;
mod layout;
mod memory_phis;
mod next_use;
mod rematerialise;
mod resident;
mod slots;
mod stores;
mod unused_scratch;
mod walk;

use crate::{Limits, Liveness};
use coalesce::Slots;
use layout::{Layout, Uses};
use next_use::NextUses;
use shc_machine::{Bank, Program};
use shc_support::Diagnostic;
use walk::{Failure, Spilled, Walk};

/// Spills what does not fit. It fails if a limit is too low for one instruction, or for the launch
/// arguments.
pub fn spill(
    program: &mut Program,
    liveness: &mut Liveness,
    limits: Limits,
) -> Result<(), Diagnostic> {
    check_arguments(program, limits)?;
    fit_into_registers(program, liveness, limits)?;
    unused_scratch::drop_unused_scratch(program, liveness);
    Ok(())
}

fn fit_into_registers(
    program: &mut Program,
    liveness: &mut Liveness,
    limits: Limits,
) -> Result<(), Diagnostic> {
    let fits = |program: &Program, liveness: &Liveness, bank| {
        liveness.demand[bank] <= limits.room(program, bank)
    };
    let all_fit = |program: &Program, liveness: &Liveness| {
        fits(program, liveness, Bank::Sgpr) && fits(program, liveness, Bank::Vgpr)
    };
    if !fits(program, liveness, Bank::Agpr) {
        return Err(too_low(
            program,
            limits,
            Bank::Agpr,
            "the program, and AGPRs are never spilled",
        ));
    }
    if !fits(program, liveness, Bank::Sgpr) {
        let layout = Layout::of(program, liveness, Bank::Sgpr)?;
        rematerialise::shorten_live_ranges(
            program,
            liveness,
            &layout,
            limits.room(program, Bank::Sgpr),
        );
    }
    if all_fit(program, liveness) {
        return Ok(());
    }

    // Nothing can be spilled to make room for the code that spills, so its SGPRs are set aside
    // beforehand: one for the address of slots in scratch memory, and perhaps more to keep exec
    // while an SGPR goes there. Each is given back if no slot turns out to need it.
    let scratch_before = program.resources.scratch_bytes;
    let had_spill_address = std::mem::replace(&mut program.resources.spill_address, true);
    if !fits(program, liveness, Bank::Sgpr) {
        let lane_vgprs = slots::vgprs_for_lanes(program, liveness, limits);
        program.resources.spill_exec = slots::may_run_out_of_lanes(program, liveness, lane_vgprs);
        let spilled = spill_bank(program, liveness, limits, Bank::Sgpr)?;
        slots::place_sgpr_slots(program, &spilled, lane_vgprs);
    }
    if !fits(program, liveness, Bank::Vgpr) {
        let spilled = spill_bank(program, liveness, limits, Bank::Vgpr)?;
        let spare_agprs = limits
            .room(program, Bank::Agpr)
            .saturating_sub(liveness.demand[Bank::Agpr]);
        slots::place_vgpr_slots(program, &spilled, spare_agprs);
    }
    program.resources.spill_address =
        had_spill_address || program.resources.scratch_bytes > scratch_before;
    liveness.compute(program);
    Ok(())
}

/// Inserts the stores and reloads of one bank. This leaves the liveness of the other banks as it
/// was.
fn spill_bank(
    program: &mut Program,
    liveness: &Liveness,
    limits: Limits,
    bank: Bank,
) -> Result<Spilled, Diagnostic> {
    let layout = Layout::of(program, liveness, bank)?;
    let slots = Slots::coalesce(
        program,
        liveness,
        &layout,
        &Uses::of_temps(program, &layout),
        bank,
    );
    let next_uses = NextUses::of(program, &layout, &slots, bank);
    let limit = limits.room(program, bank);
    let walked = Walk::new(program, liveness, &layout, &next_uses, slots, bank, limit).run();
    let mut spilled = walked.map_err(|failure| match failure {
        Failure::NoRoomFor(what) => too_low(program, limits, bank, &what),
        Failure::TooLarge(refusal) => refusal,
    })?;
    stores::insert(program, &mut spilled);
    Ok(spilled)
}

/// The hardware puts these in place before any code can move them.
fn check_arguments(program: &Program, limits: Limits) -> Result<(), Diagnostic> {
    for arg in &program.args {
        let bank = if arg.in_vgprs { Bank::Vgpr } else { Bank::Sgpr };
        if u32::from(arg.end()) > limits.0[bank] {
            return Err(too_low(
                program,
                limits,
                bank,
                &format!("the launch argument `{arg}`"),
            ));
        }
    }
    Ok(())
}

fn too_low(program: &Program, limits: Limits, bank: Bank, what: &str) -> Diagnostic {
    let limit = limits.0[bank];
    let note = match limit - limits.room(program, bank) {
        0 => String::new(),
        reserved => format!(", of which {reserved} are reserved,"),
    };
    Diagnostic::new(format!(
        "a limit of {limit} {}s{note} is too low for {what}",
        bank.name()
    ))
}
