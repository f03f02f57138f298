//! Checks the rules of the machine IR, from selection until pseudo-ops are lowered.

use crate::*;
use shc_base::IdVec;
use shc_isa::{self as isa, Flags, Implicit, Place, Unit};

type Verdict = Result<(), String>;

fn require(holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.into()) }
}

/// A failure is a fault of the compiler, and names the block and the instruction.
pub fn validate(program: &Program) -> Verdict {
    let dominators = [Graph::Logical, Graph::Linear].map(|graph| Dominators::of(program, graph));
    // Where each temp is first defined. Later definitions only bring the same value back.
    let mut homes: IdVec<Temp, Option<(BlockId, usize)>> = IdVec::filled(program.temps.len(), None);
    let mut redefined = IdVec::filled(program.temps.len(), false);
    for block in program.blocks.ids() {
        for (at, &inst) in program.block_insts(block).iter().enumerate() {
            for temp in program.defs(inst).iter().filter_map(|def| def.temp()) {
                let restores = matches!(
                    program.op(inst),
                    Op::Pseudo(Pseudo::Reload | Pseudo::ParallelCopy | Pseudo::CreateVector)
                );
                redefined[temp] |= homes[temp].is_some() || program.op(inst) == Pseudo::Reload;
                require(homes[temp].is_none() || restores, &format!("{block}: {temp} is defined twice"))?;
                homes[temp].get_or_insert((block, at));
            }
        }
    }
    for block in program.blocks.ids() {
        check_block(program, block).map_err(|rule| format!("{block}: {rule}"))?;
        let (mut scc, mut is_logical) = (None, false);
        for (at, &inst) in program.block_insts(block).iter().enumerate() {
            let (op, (defs, srcs)) = (program.op(inst), program.operands(inst));
            let mut check = || {
                for (index, src) in srcs.iter().enumerate() {
                    let Some(temp) = src.temp() else { continue };
                    require(
                        src.first() + src.dwords() <= program.temps[temp].dwords(),
                        "a source is larger than its temp",
                    )?;
                    let Some((_, bank)) = src.allocatable() else {
                        require(scc == Some(temp), "scc has been overwritten")?;
                        continue;
                    };
                    let (home, defined_at) = homes[temp].ok_or("a source is never defined")?;
                    let (user, used_at) = match op {
                        Op::Pseudo(Pseudo::Phi) => (program.preds(block, Graph::Logical)[index], usize::MAX),
                        Op::Pseudo(Pseudo::LinearPhi) => (program.preds(block, Graph::Linear)[index], usize::MAX),
                        _ => (block, at),
                    };
                    let dominates = if home == user {
                        defined_at < used_at
                    } else {
                        dominators[bank.graph() as usize].holds(home, user)
                    };
                    require(dominates || redefined[temp], "a definition does not dominate its use")?;
                }
                let per_lane = !op.is_phi()
                    && op != Pseudo::StartProgram
                    && defs.iter().chain(srcs).any(|operand| operand.is_vector());
                require(is_logical || !per_lane, "vector registers are used outside the logical part")?;
                require(!is_logical || !defs.iter().any(|def| def.is_exec()), "exec is written in the logical part")?;
                scc = defs.iter().find(|def| def.file() == Some(File::Scc)).map_or(scc, |def| def.temp());
                is_logical = (is_logical || op == Pseudo::LogicalStart) && op != Pseudo::LogicalEnd;
                match op {
                    Op::Hardware(op) => check_hardware(program, op, defs, srcs),
                    Op::Pseudo(op) => check_pseudo(program, op, defs, srcs),
                }
            };
            check().map_err(|rule| format!("{block}: `{}`: {rule}", program.display_inst(inst)))?;
        }
    }
    Ok(())
}

fn check_block(program: &Program, block: BlockId) -> Verdict {
    let (&last, body) = program.block_insts(block).split_last().ok_or("it is empty")?;
    let targets = match program.op(last) {
        op if op == isa::Op::s_endpgm => 0,
        op if op.is_branch() => 1 + program.srcs(last).len(),
        _ => return Err("it does not end in a branch".into()),
    };
    require(targets == program.succs(block, Graph::Linear).len(), "its branch does not match its successors")?;
    let phis = program.phis(block);
    let misplaced = |&inst: &InstId| program.op(inst).is_phi() || program.op(inst).is_branch();
    require(!body[phis.len()..].iter().any(misplaced), "it has a phi or a branch in the middle")?;
    for graph in [Graph::Logical, Graph::Linear] {
        let preds = program.preds(block, graph);
        let mut phis = phis.iter().filter(|&&phi| program.op(phi) == graph.phi()).peekable();
        let needs_edges = preds.len() > 1 || phis.peek().is_some();
        require(
            !needs_edges || preds.iter().all(|&pred| program.succs(pred, graph).len() == 1),
            "an edge into it is critical",
        )?;
        require(phis.all(|&phi| program.srcs(phi).len() == preds.len()), "a phi does not match its predecessors")?;
    }
    Ok(())
}

fn check_pseudo(program: &Program, op: Pseudo, defs: &[Operand], srcs: &[Operand]) -> Verdict {
    let total = |operands: &[Operand]| operands.iter().map(|operand| u32::from(operand.dwords())).sum::<u32>();
    match op {
        Pseudo::Phi | Pseudo::LinearPhi => {
            let def = defs[0];
            // Until exec is lowered, a lane mask may join on the logical graph.
            require(
                def.is_vector() == (op == Pseudo::Phi) || def.file() == Some(File::Mask),
                "the phi is on the wrong graph",
            )?;
            let matches =
                |&src: &Operand| src.temp().is_none() || (program.is_whole(src) && src.is_vector() == def.is_vector());
            require(srcs.iter().all(|src| src.dwords() == def.dwords() && matches(src)), "a source has another type")
        }
        Pseudo::ParallelCopy | Pseudo::CreateVector | Pseudo::SplitVector => {
            require(total(defs) == total(srcs), "the sizes differ")?;
            require(defs[0].is_vector() || !srcs.iter().any(|src| src.is_vector()), "a vector is copied to a scalar")
        }
        _ => Ok(()),
    }
}

fn check_hardware(program: &Program, op: isa::Op, defs: &[Operand], srcs: &[Operand]) -> Verdict {
    let (info, config) = (op.info(), program.config);
    require(op.exists_on(config.target), "the target lacks the op")?;
    let has_scc = |operands: &[Operand]| operands.last().is_some_and(|last| last.file() == Some(File::Scc));
    require(has_scc(defs) == info.writes.contains(Implicit::SCC), "its definitions and the op table disagree on scc")?;
    require(has_scc(srcs) == info.reads.contains(Implicit::SCC), "its sources and the op table disagree on scc")?;
    for (operand, slot) in
        defs.iter().zip(info.defs).chain(srcs.iter().zip(info.srcs)).filter(|(operand, _)| !operand.is_off())
    {
        let allowed = match slot.place {
            Place::Unused => false,
            Place::Sgpr => operand.is_scalar(),
            Place::Scalar => !operand.is_vector(),
            Place::Vgpr | Place::Agpr | Place::Vector => operand.is_vector(),
            Place::Literal => operand.bits().is_some(),
            Place::Any | Place::Accumulator => true,
        };
        require(allowed && !operand.is_undefined(), "an operand is in the wrong place")?;
        let dwords = if slot.ty == isa::Type::Mask { config.mask_dwords() } else { slot.dwords };
        let swaps = info.memory.is_some_and(|memory| memory.access == isa::Access::Atomic(isa::Atomic::CompareSwap));
        require(dwords == 0 || operand.dwords() == dwords || swaps, "an operand has the wrong size")?;
    }
    let mut on_bus: smallvec::SmallVec<[_; 4]> = Default::default();
    for (src, slot) in srcs.iter().zip(info.srcs) {
        let is_literal = src.bits().is_some_and(|bits| !slot.ty.in_wave(config.wave_size).is_inline(bits));
        if (src.is_scalar() || is_literal) && !on_bus.contains(&src.dying(false)) {
            on_bus.push(src.dying(false));
        }
    }
    require(on_bus.iter().filter(|src| src.bits().is_some()).count() <= 1, "it has two literals")?;
    let bus = if op.is(Flags::NARROW_BUS) { 1 } else { config.info().constant_bus as usize };
    require(info.unit() != Unit::Valu || on_bus.len() <= bus, "it reads too many scalars")
}

/// A dominator tree, numbered so that a subtree is an interval.
struct Dominators(IdVec<BlockId, (u32, u32)>);

impl Dominators {
    fn of(program: &Program, graph: Graph) -> Self {
        let mut parents: IdVec<BlockId, BlockId> = IdVec::default();
        for block in program.blocks.ids() {
            let forward = program.preds(block, graph).iter().copied().filter(|&pred| pred < block);
            let meet = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    (a, b) = (parents[a.max(b)], a.min(b));
                }
                a
            };
            parents.push(forward.reduce(meet).unwrap_or_default());
        }
        let mut sizes = IdVec::filled(parents.len(), 1);
        for block in program.blocks.ids().skip(1).rev() {
            sizes[parents[block]] += sizes[block];
        }
        // While children are handed their intervals, an end is the next free number.
        let mut intervals = IdVec::filled(parents.len(), (0, 1));
        for block in program.blocks.ids().skip(1) {
            let start = intervals[parents[block]].1;
            intervals[parents[block]].1 += sizes[block];
            intervals[block] = (start, start + 1);
        }
        Self(intervals)
    }

    fn holds(&self, dominator: BlockId, block: BlockId) -> bool {
        (self.0[dominator].0..self.0[dominator].1).contains(&self.0[block].0)
    }
}
