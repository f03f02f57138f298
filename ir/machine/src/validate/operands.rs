//! What each op may take and give.

use super::{Verdict, require};
use crate::*;
use shc_isa::{self as isa, Flags, Implicit, Place, Unit};

pub fn check_pseudo(program: &Program, op: Pseudo, defs: &[Operand], srcs: &[Operand]) -> Verdict {
    require(
        op.info().defs.allows(defs.len()) && op.info().srcs.allows(srcs.len()),
        "it has the wrong number of operands",
    )?;
    require(
        matches!(op, Pseudo::Reduce(_)) || !defs.iter().chain(srcs).any(|operand| operand.is_off()),
        "an operand is off",
    )?;
    let total = |operands: &[Operand]| {
        operands
            .iter()
            .map(|operand| u32::from(operand.dwords()))
            .sum::<u32>()
    };
    match op {
        Pseudo::Phi | Pseudo::LinearPhi => {
            let def = defs[0];
            require(
                def.allocatable().is_some()
                    && !srcs
                        .iter()
                        .any(|src| src.is_fixed() || src.file() == Some(File::Scc)),
                "a phi joins temps and constants",
            )?;
            // Until exec is lowered, a lane mask may join on the logical graph.
            require(
                def.is_vector() == (op == Pseudo::Phi) || def.file() == Some(File::Mask),
                "the phi is on the wrong graph",
            )?;
            let matches = |&src: &Operand| {
                src.temp().is_none()
                    || (program.is_whole(src) && src.is_vector() == def.is_vector())
            };
            require(
                srcs.iter()
                    .all(|src| src.dwords() == def.dwords() && matches(src)),
                "a source has another type",
            )
        }
        Pseudo::ParallelCopy | Pseudo::CreateVector | Pseudo::SplitVector => {
            let pairs_up = op != Pseudo::ParallelCopy
                || defs
                    .iter()
                    .map(|def| def.dwords())
                    .eq(srcs.iter().map(|src| src.dwords()));
            require(total(defs) == total(srcs) && pairs_up, "the sizes differ")?;
            require(
                !defs
                    .iter()
                    .chain(srcs)
                    .any(|operand| operand.reg() == Some(isa::Reg::SCC)),
                "scc cannot be copied",
            )?;
            require(
                defs[0].is_vector() || !srcs.iter().any(|src| src.is_vector()),
                "a vector is copied to a scalar",
            )
        }
        Pseudo::StartProgram => require(
            defs.iter()
                .all(|def| def.allocatable().is_some() && def.dwords() == 1 && def.reg().is_some()),
            "an argument is one register, which it names",
        ),
        Pseudo::ConstantAddress => require(
            defs[0].is_scalar() && defs[0].dwords() == 2,
            "the address takes two SGPRs",
        ),
        _ => Ok(()),
    }
}

pub fn check_hardware(
    program: &Program,
    op: isa::Op,
    defs: &[Operand],
    srcs: &[Operand],
) -> Verdict {
    let (info, config) = (op.info(), program.config);
    require(op.exists_on(config.target), "the target lacks the op")?;
    // A memory op may do without its result and its last sources. The rest may have scc, exec or a tied source besides.
    let fits = |count: usize, listed: usize, more| {
        count <= listed + more
            && (count >= listed || info.memory.is_some() || op.is(Flags::CACHE_CONTROL))
    };
    require(
        fits(defs.len(), info.defs.len(), 2) && fits(srcs.len(), info.srcs.len(), 1),
        "it has the wrong number of operands",
    )?;
    let has_scc = |operands: &[Operand]| {
        operands
            .last()
            .is_some_and(|last| last.file() == Some(File::Scc))
    };
    require(
        has_scc(defs) == info.writes.contains(Implicit::SCC),
        "its definitions and the op table disagree on scc",
    )?;
    require(
        has_scc(srcs) == info.reads.contains(Implicit::SCC),
        "its sources and the op table disagree on scc",
    )?;
    for (operand, slot) in defs
        .iter()
        .zip(info.defs)
        .chain(srcs.iter().zip(info.srcs))
        .filter(|(operand, _)| !operand.is_off())
    {
        let allowed = match slot.place {
            Place::Unused => false,
            Place::Sgpr => operand.is_scalar(),
            Place::Scalar => !operand.is_vector(),
            Place::Vgpr | Place::Agpr | Place::Vector => operand.is_vector(),
            Place::Literal => operand.bits().is_some(),
            Place::Any | Place::Accumulator => true,
        };
        let in_agprs = operand.file() == Some(File::Accumulator);
        let allowed = allowed
            && (!in_agprs
                || matches!(slot.place, Place::Agpr | Place::Vector | Place::Accumulator));
        require(
            allowed && !operand.is_undefined(),
            "an operand is in the wrong place",
        )?;
        let dwords = if slot.ty == isa::Type::Mask {
            config.mask_dwords()
        } else {
            slot.dwords
        };
        let swaps = info
            .memory
            .is_some_and(|memory| memory.access == isa::Access::Atomic(isa::Atomic::CompareSwap));
        let fills = slot.place == Place::Accumulator && operand.bits().is_some();
        require(
            dwords == 0 || operand.dwords() == dwords || swaps || fills,
            "an operand has the wrong size",
        )?;
    }
    let mut on_bus: smallvec::SmallVec<[_; 4]> = Default::default();
    for (src, slot) in srcs.iter().zip(info.srcs) {
        let is_literal = src
            .bits()
            .is_some_and(|bits| !slot.ty.in_wave(config.wave_size).is_inline(bits));
        if (src.is_scalar() || is_literal) && !on_bus.contains(&src.dying(false)) {
            on_bus.push(src.dying(false));
        }
    }
    require(
        on_bus.iter().filter(|src| src.bits().is_some()).count() <= 1,
        "it has two literals",
    )?;
    let bus = if op.is(Flags::NARROW_BUS) {
        1
    } else {
        config.info().constant_bus as usize
    };
    require(
        info.unit() != Unit::Valu || on_bus.len() <= bus,
        "it reads too many scalars",
    )
}
