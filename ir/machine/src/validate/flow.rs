//! The shape of blocks and of the two graphs.

use super::{Verdict, require};
use crate::*;
use shc_isa as isa;

/// Also holds once pseudo-ops are expanded.
pub fn check_ending(program: &Program, block: BlockId) -> Verdict {
    let (&last, body) = program
        .block_insts(block)
        .split_last()
        .ok_or("it is empty: blocks are numbered without gaps")?;
    let targets = match (program.op(last), program.srcs(last)) {
        (op, []) if op == isa::Op::s_endpgm => 0,
        (Op::Pseudo(Pseudo::Branch), []) => 1,
        (Op::Pseudo(Pseudo::BranchIfZero | Pseudo::BranchIfNonZero), [condition]) => {
            require(
                matches!(
                    condition.reg(),
                    Some(isa::Reg::SCC | isa::Reg::EXEC | isa::Reg::VCC)
                ),
                "a branch tests scc, exec or vcc",
            )?;
            2
        }
        _ => return Err("it does not end in a branch with the right sources"),
    };
    require(
        targets == program.succs(block, Graph::Linear).len(),
        "its branch does not match its successors",
    )?;
    let jumps = isa::Flags::BRANCH | isa::Flags::INDIRECT_JUMP | isa::Flags::ENDS_PROGRAM;
    let leaves = |&inst: &InstId| {
        program.op(inst).is_branch() || program.op(inst).hardware().is_some_and(|op| op.is(jumps))
    };
    require(!body.iter().any(leaves), "it has a branch in the middle")
}

pub fn check_block(program: &Program, block: BlockId) -> Verdict {
    check_ending(program, block)?;
    let (insts, phis) = (program.block_insts(block), program.phis(block));
    require(
        !insts[phis.len()..]
            .iter()
            .any(|&inst| program.op(inst).is_phi()),
        "it has a phi in the middle",
    )?;
    let markers = insts
        .iter()
        .map(|&inst| program.op(inst))
        .filter(|&op| op == Pseudo::LogicalStart || op == Pseudo::LogicalEnd);
    let has_lanes = block == BlockId(0) || !program.preds(block, Graph::Logical).is_empty();
    let wanted = [Pseudo::LogicalStart, Pseudo::LogicalEnd]
        .into_iter()
        .filter(|_| has_lanes);
    require(
        markers.eq(wanted),
        "it must have one logical part if lanes can reach it, and else none",
    )?;
    require(
        has_lanes || program.succs(block, Graph::Logical).is_empty(),
        "lanes leave it that never came",
    )?;

    for graph in [Graph::Logical, Graph::Linear] {
        let preds = program.preds(block, graph);
        match preds.iter().position(|&pred| pred >= block) {
            Some(back) => require(
                (back, preds.len()) == (1, 2) && program.latch(block) == Some(preds[1]),
                "a loop has one entry and one back edge",
            )?,
            None => require(
                !preds.is_empty() || block == BlockId(0) || graph == Graph::Logical,
                "nothing reaches it",
            )?,
        }
        let mut phis = phis
            .iter()
            .filter(|&&phi| program.op(phi) == graph.phi())
            .peekable();
        let needs_edges = preds.len() > 1 || phis.peek().is_some();
        require(
            !needs_edges
                || preds
                    .iter()
                    .all(|&pred| program.succs(pred, graph).len() == 1),
            "an edge into it is critical",
        )?;
        require(
            phis.all(|&phi| program.srcs(phi).len() == preds.len()),
            "a phi does not match its predecessors",
        )?;
    }
    Ok(())
}
