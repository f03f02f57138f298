//! Pairs vector instructions of a wave32 for VOPD, the encoding that issues two as one.
//!
//! From gfx11 on, a SIMD has a second set of ALUs, which a wave32 reaches only through VOPD (see
//! "Dual Issue VALU" in AMD's RDNA3 instruction set manual). The halves must be independent, write
//! one even and one odd VGPR, and read their sources from different register banks.
//!
//! The scheduler has put independent instructions near each other, and the allocator has given
//! neighbours results of opposite parity. So a greedy search will do: each instruction looks a
//! little way ahead, and takes the first partner that can move up to it.
//!
//! ```text
//! v_add_f32 v0, v4, v5              v_dual_add_f32 v0, v4, v5 :: v_dual_mul_f32 v1, v7, v6
//! s_mov_b32 s0, 0            =>     s_mov_b32 s0, 0
//! v_mul_f32 v1, v7, v6
//! ```
//!
//! Requires: the code has no waits for the results of loads yet.
//! Ensures:  only a partner moves, within its block and past nothing that it depends on. Code that
//!           has a pair already is left as it is.
//! Cost:     each instruction looks at fewer than `WINDOW` others.

use super::{Code, Line};
use bitvec::BitArr;
use shc_isa::hazards::is_safe_pair;
use shc_isa::{Config, Flags, Inst, Item, Mods, Reg, Unit, can_pair};

/// How many instructions are searched for a pair, the first half included.
const WINDOW: usize = 12;

type Registers = BitArr!(for Reg::COUNT, in u64);

struct Partner {
    /// How many lines after the first instruction it stands.
    distance: usize,
    /// The two instructions, in the order and with the sources that VOPD needs.
    halves: [Inst; 2],
}

/// Pairs what it can, where the configuration has VOPD.
pub fn vopd(code: &mut Code) {
    let config = code.config;
    if !config.info().vopd || config.wave_size != 32 || code.has_pairs() {
        return;
    }
    // A pair takes one line, so the lines close up as they are passed.
    let mut kept = 0;
    for block in 0..code.block_starts.len() {
        let lines = code.block(block);
        let end = lines.end as usize;
        let mut at = lines.start as usize;
        code.block_starts[block] = kept as u32;
        while at < end {
            let window = &mut code.lines[at..end.min(at + WINDOW)];
            if let Some(Partner { distance, halves }) = find_partner(window, config) {
                // What lay between the two moves down over the partner.
                window.copy_within(1..distance, 2);
                code.lines[kept] = code.line_for(Item::Dual(halves));
                at += 2;
            } else {
                code.lines[kept] = code.lines[at];
                at += 1;
            }
            kept += 1;
        }
    }
    code.lines.truncate(kept);
}

/// VOPD has few ops, and no room for modifiers.
fn is_candidate(inst: &Inst) -> bool {
    inst.op.info().vopd.is_some() && inst.mods == Mods::default()
}

/// Whether nothing may move up past it. A memory access matters only through its registers.
fn is_barrier(inst: &Inst) -> bool {
    let info = inst.op.info();
    info.is(Flags::SIDE_EFFECTS | Flags::BRANCH) && !matches!(info.unit(), Unit::Lds | Unit::Vmem)
}

/// The nearest partner for the window's first instruction.
fn find_partner(window: &[Line], config: Config) -> Option<Partner> {
    let first = Some(&window[0].inst).filter(|first| is_candidate(first))?;
    let last = window.iter().rposition(|line| is_candidate(&line.inst))?;
    // The registers of all that a partner would pass. The first one's sources are not among them,
    // since both halves read before either writes; `is_safe_pair` knows the exceptions.
    let mut written = Registers::ZERO;
    let mut read = Registers::ZERO;
    first.for_each_write(config, |reg, _| written.set(reg.index(), true));
    for (distance, Line { inst, .. }) in window[..=last].iter().enumerate().skip(1) {
        if is_candidate(inst) {
            let result = inst.defs[0].as_reg()?.index();
            let mut can_move = !written[result] && !read[result];
            inst.for_each_read(config, |reg, _| can_move &= !written[reg.index()]);
            if can_move && let Some(halves) = as_halves(first, inst, config) {
                return Some(Partner { distance, halves });
            }
        } else if is_barrier(inst) {
            return None;
        }
        inst.for_each_read(config, |reg, dwords| {
            read[reg.index()..][..dwords.into()].fill(true)
        });
        inst.for_each_write(config, |reg, dwords| {
            written[reg.index()..][..dwords.into()].fill(true)
        });
        // Whatever follows runs for other lanes than the first instruction does.
        if written[Reg::EXEC.index()] {
            return None;
        }
    }
    None
}

/// Finds a way to write two independent instructions as one VOPD.
fn as_halves(first: &Inst, second: &Inst, config: Config) -> Option<[Inst; 2]> {
    let parity = |inst: &Inst| inst.defs[0].as_reg().map(|reg| reg.0 % 2);
    if parity(first)? == parity(second)? {
        return None;
    }
    // Sources in the same position must lie in different banks, which an exchange may bring about.
    let forms = [
        Some((*first, *second)),
        commuted(first).map(|first| (first, *second)),
        commuted(second).map(|second| (*first, second)),
    ];
    // Some ops exist only as the second half, so both orders are tried.
    forms
        .into_iter()
        .flatten()
        .flat_map(|(a, b)| [[a, b], [b, a]])
        .find(|[x, y]| is_safe_pair(x, y, config.target) && can_pair(x, y, config))
}

/// The same operation with its first two sources exchanged. The second must be a VGPR.
fn commuted(inst: &Inst) -> Option<Inst> {
    let op = inst.op.info().commuted?;
    (op.info().vopd.is_some() && inst.srcs[0].is_vector()).then(|| {
        let mut commuted = Inst { op, ..*inst };
        commuted.srcs.swap(0, 1);
        commuted
    })
}
