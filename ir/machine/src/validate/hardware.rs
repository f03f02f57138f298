//! What a hardware instruction may take and give, as the op table says.

use super::{Verdict, image, require};
use crate::{File, InstFlags, InstId, Operand, Program};
use shc_isa::{self as isa, Config, Flags, Implicit, OperandInfo, Place, Reg, Unit};
use smallvec::SmallVec;

pub fn check(program: &Program, inst: InstId, op: isa::Op) -> Verdict {
    let config = program.config;
    let info = op.info();
    let (defs, srcs) = program.operands(inst);
    require(op.exists_on(config.target), "the target lacks the op")?;
    if info.memory.is_some() {
        image::check_modifiers(program, inst, op)?;
    }
    if let Some(image) = info.image {
        image::check_operands(program, inst, op, image)?;
        check_implied(op, defs, srcs)?;
        return check_constraints(program, inst, op);
    }
    check_counts(op, defs, srcs)?;
    check_implied(op, defs, srcs)?;
    let listed = defs.iter().zip(info.defs).chain(srcs.iter().zip(info.srcs));
    for (&operand, slot) in listed {
        check_listed(op, operand, slot, config)?;
    }
    check_constant_bus(op, srcs, config)?;
    check_constraints(program, inst, op)
}

/// The encoder takes only the operands that the table lists, so it must be given no others that
/// matter.
pub fn check_counts(op: isa::Op, defs: &[Operand], srcs: &[Operand]) -> Verdict {
    /// exec and scc.
    const IMPLIED_DEFS: usize = 2;
    let info = op.info();
    // One of scc, m0, exec and a tied source. An interpolation can have both m0 and a tied one.
    let implied_srcs = 1 + usize::from(op.names_attribute());
    // A memory op may do without its result and its last sources.
    let may_omit = info.memory.is_some() || op.is(Flags::CACHE_CONTROL);
    let fits = |count: usize, listed: usize, implied: usize| {
        count <= listed + implied && (count >= listed || may_omit)
    };
    require(
        fits(defs.len(), info.defs.len(), IMPLIED_DEFS)
            && fits(srcs.len(), info.srcs.len(), implied_srcs),
        "it has the wrong number of operands",
    )
}

/// The passes know of an access to scc or m0 only through an operand.
fn check_implied(op: isa::Op, defs: &[Operand], srcs: &[Operand]) -> Verdict {
    let info = op.info();
    let is_scc = |operand: &Operand| operand.file() == Some(File::Scc);
    let agrees = |operands: &[Operand], implicit: Implicit| {
        let wanted = implicit
            .contains(Implicit::SCC)
            .then(|| operands.len().wrapping_sub(1));
        operands.iter().position(is_scc) == wanted
    };
    require(
        agrees(defs, info.writes),
        "its definitions and the op table disagree on scc",
    )?;
    require(
        agrees(srcs, info.reads),
        "its sources and the op table disagree on scc",
    )?;
    // In place of m0 an interpolation may name the temp that m0 is to hold.
    let stands_for_m0 = |&src: &Operand| {
        let is_sgpr = src.file() == Some(File::Scalar) && src.dwords() == 1;
        src == Operand::M0 || (op.names_attribute() && is_sgpr)
    };
    require(
        !info.reads.contains(Implicit::M0) || srcs.get(info.srcs.len()).is_some_and(stands_for_m0),
        "it reads m0, which must be its last source",
    )?;
    let mut implied_defs = defs.iter().skip(info.defs.len());
    require(
        implied_defs
            .all(|def| def.is_off() || matches!(def.reg(), Some(Reg::SCC | Reg::EXEC | Reg::VCC))),
        "it has more results than the op gives",
    )
}

fn check_listed(op: isa::Op, operand: Operand, slot: &OperandInfo, config: Config) -> Verdict {
    if operand.is_off() {
        return Ok(());
    }
    let is_allowed = match slot.place {
        _ if operand.is_undefined() => false,
        Place::Agpr | Place::Vector => operand.is_vector(),
        Place::Accumulator => true,
        _ if operand.file() == Some(File::Accumulator) => false,
        Place::Unused => false,
        Place::Sgpr => operand.is_scalar(),
        Place::Scalar => !operand.is_vector(),
        Place::Vgpr => operand.is_vector(),
        Place::Literal => operand.bits().is_some(),
        Place::Any => true,
    };
    require(is_allowed, "an operand is in the wrong place")?;

    let dwords = match slot.ty {
        isa::Type::Mask => config.mask_dwords(),
        _ => slot.dwords,
    };
    // A compare-and-swap may define all of its data, though it returns only into the first half.
    let compare_swap = isa::Access::Atomic(isa::Atomic::CompareSwap);
    let swaps = op
        .info()
        .memory
        .is_some_and(|memory| memory.access == compare_swap);
    // One constant stands for every element of a matrix.
    let fills = slot.place == Place::Accumulator && operand.bits().is_some();
    // The table has no size where the target or the addressing decides it.
    require(
        dwords == 0 || operand.dwords() == dwords || swaps || fills,
        "an operand has the wrong size",
    )
}

/// SGPRs and literals reach the vector ALU over a bus that carries only one or two.
fn check_constant_bus(op: isa::Op, srcs: &[Operand], config: Config) -> Verdict {
    let mut on_bus: SmallVec<[Operand; 4]> = SmallVec::new();
    for (src, slot) in srcs.iter().zip(op.info().srcs) {
        let ty = slot.ty.in_wave(config.wave_size);
        let is_literal = src.bits().is_some_and(|bits| !ty.is_inline(bits));
        let value = src.dying(false);
        if (src.is_scalar() || is_literal) && !on_bus.contains(&value) {
            on_bus.push(value);
        }
    }
    let literals = on_bus.iter().filter(|src| src.bits().is_some());
    require(literals.count() <= 1, "it has two literals")?;
    let width = if op.is(Flags::NARROW_BUS) {
        1
    } else {
        config.info().constant_bus as usize
    };
    require(
        op.info().unit() != Unit::Valu || on_bus.len() <= width,
        "it reads too many scalars",
    )
}

/// What the allocator needs in order to honour the instruction's flags.
fn check_constraints(program: &Program, inst: InstId, op: isa::Op) -> Verdict {
    let flags = program.insts[inst].flags;
    let (defs, srcs) = program.operands(inst);
    let is_matrix = op.is(Flags::WMMA | Flags::MFMA);
    require(
        is_matrix || !flags.contains(InstFlags::ACCUMULATES),
        "only a matrix op accumulates",
    )?;
    if is_matrix {
        let (&[result], &[_, _, addend]) = (defs, srcs) else {
            return Err("a matrix op has one result and three sources".into());
        };
        let is_alike = addend.file() == result.file() && addend.dwords() == result.dwords();
        require(
            result.temp().is_some() && (is_alike || addend.bits().is_some()),
            "the result of a matrix op is a temp, and its addend is a constant or like that",
        )?;
    }
    require(
        op != isa::Op::v_interp_p2_f32 || (flags.contains(InstFlags::TIED) && srcs.len() == 3),
        "it adds to its result, so it has a `tied` source after m0",
    )?;
    if flags.contains(InstFlags::TIED) {
        let is_alike = |(def, &src): (&Operand, &Operand)| {
            def.allocatable().is_some()
                && def.file() == src.file()
                && def.dwords() == src.dwords()
                && program.is_whole(src)
        };
        require(
            defs.first().zip(srcs.last()).is_some_and(is_alike),
            "a tied source is like its definition",
        )?;
        require(
            defs[1..].iter().all(|def| def.allocatable().is_none()),
            "a tied instruction has one result",
        )?;
    }
    Ok(())
}
