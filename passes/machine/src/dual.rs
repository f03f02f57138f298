//! Pairs vector instructions of a wave32 for VOPD, which issues two as one.
//!
//! The scheduler has put independent instructions near each other, and the allocator has given neighbours results of
//! opposite parity. Here an instruction looks a little way ahead for a partner that can move up to it.
//!
//! Requires: hardware instructions without waits.
//! Ensures:  the same results. Only a partner moves, within its block and past nothing that it depends on.

use crate::finish::Code;
use bitvec::BitArr;
use shc_isa::hazards::is_safe_pair;
use shc_isa::{Config, Flags, Inst, Mods, Operand, Reg, Unit, can_pair};

const WINDOW: usize = 12;

type Registers = BitArr!(for Reg::COUNT, in u64);

pub fn pair_instructions(code: &mut Code, config: Config) {
    if !config.info().vopd || config.wave_size != 32 {
        return;
    }
    for (block, &start) in code.blocks.iter().enumerate() {
        let end = code
            .blocks
            .get(block + 1)
            .map_or(code.insts.len(), |&end| end as usize);
        let mut rest = &mut code.insts[start as usize..end];
        while rest.len() >= 2 {
            let found = find_partner(&rest[..rest.len().min(WINDOW)], config);
            if let Some((at, pair)) = found {
                rest[1..=at].rotate_right(1);
                rest[..2].copy_from_slice(&Code::pair(pair));
            }
            rest = &mut rest[1 + usize::from(found.is_some())..];
        }
    }
}

fn is_candidate(inst: &Inst) -> bool {
    inst.op.info().vopd.is_some() && inst.mods == Mods::default()
}

/// The place of a partner for the first instruction, and the two as halves.
fn find_partner(insts: &[Inst], config: Config) -> Option<(usize, [Inst; 2])> {
    let first = Some(&insts[0]).filter(|first| is_candidate(first))?;
    let last = insts.iter().rposition(is_candidate)?;
    // What a partner would pass. The first one's sources are not among it: `is_safe_pair` sees to them.
    let (mut written, mut read) = (Registers::ZERO, Registers::ZERO);
    first.for_each_write(config, |reg, _| written.set(reg.index(), true));
    for (at, inst) in insts[..=last].iter().enumerate().skip(1) {
        let info = inst.op.info();
        if is_candidate(inst) {
            let result = inst.defs[0].as_reg()?.index();
            let mut is_free = !written[result] && !read[result];
            inst.for_each_read(config, |reg, _| is_free &= !written[reg.index()]);
            if let Some(pair) = is_free.then(|| as_halves(first, inst, config)).flatten() {
                return Some((at, pair));
            }
        } else if info.is(Flags::SIDE_EFFECTS) && !matches!(info.unit(), Unit::Lds | Unit::Vmem) {
            return None;
        }
        inst.for_each_read(config, |reg, dwords| {
            read[reg.index()..][..dwords.into()].fill(true)
        });
        inst.for_each_write(config, |reg, dwords| {
            written[reg.index()..][..dwords.into()].fill(true)
        });
        if written[Reg::EXEC.index()] {
            return None;
        }
    }
    None
}

fn as_halves(first: &Inst, second: &Inst, config: Config) -> Option<[Inst; 2]> {
    if (first.defs[0].as_reg()?.0 ^ second.defs[0].as_reg()?.0) & 1 == 0 {
        return None;
    }
    // The first source may be anything, and the second only a VGPR of another bank than its neighbour's.
    let commuted = |inst: &Inst| {
        let op = inst
            .op
            .info()
            .commuted
            .filter(|op| op.info().vopd.is_some() && inst.srcs[0].is_vector())?;
        Some(Inst {
            op,
            srcs: [inst.srcs[1], inst.srcs[0], inst.srcs[2], Operand::None],
            ..*inst
        })
    };
    let forms = [
        Some((*first, *second)),
        commuted(first).map(|first| (first, *second)),
        commuted(second).map(|second| (*first, second)),
    ];
    forms
        .into_iter()
        .flatten()
        .flat_map(|(a, b)| [[a, b], [b, a]])
        .find(|[x, y]| is_safe_pair(x, y, config.target) && can_pair(x, y, config))
}
