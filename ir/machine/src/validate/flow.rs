//! The shape of blocks, of the two graphs and of loops.

use super::{Verdict, Violation, require};
use crate::{BlockId, Graph, InstId, Op, Program, Pseudo};
use shc_isa::{self as isa, Reg};
use shc_support::{Dominance, IdVec};

const GRAPHS: [Graph; 2] = [Graph::Logical, Graph::Linear];

/// What the other rules ask about graphs that have been found sound.
pub struct Graphs {
    dominance: [Dominance<BlockId>; 2],
    /// The header of the innermost loop around each block, or the first block outside all loops.
    loop_starts: IdVec<BlockId, BlockId>,
}

impl Graphs {
    pub fn check(program: &Program) -> Result<Self, Violation> {
        let mut loop_starts = IdVec::default();
        let mut loops = Vec::new();
        for block in program.blocks.ids() {
            check_ending(program, block)
                .and_then(|()| check_parts(program, block))
                .and_then(|()| {
                    GRAPHS
                        .into_iter()
                        .try_for_each(|graph| check_edges(program, block, graph))
                })
                .and_then(|()| check_nesting(program, block, &mut loops))
                .map_err(|rule| Violation::new(block, None, rule))?;
            loop_starts.push(
                loops
                    .last()
                    .map_or(BlockId(0), |innermost| innermost.header),
            );
        }
        let tree = |graph| Dominance::of(program.blocks.len(), |block| program.preds(block, graph));
        Ok(Self {
            dominance: GRAPHS.map(tree),
            loop_starts,
        })
    }

    pub fn dominates(&mut self, graph: Graph, dominator: BlockId, block: BlockId) -> bool {
        self.dominance[graph as usize].holds(dominator, block)
    }

    /// Whether a loop around `later` starts after `earlier`, so that it can run again without it.
    pub fn enters_loop(&self, earlier: BlockId, later: BlockId) -> bool {
        self.loop_starts[later] > earlier
    }
}

/// Once pseudo-ops are expanded, only the linear graph counts, and edges may be critical.
pub fn check_expanded(program: &Program, block: BlockId) -> Verdict {
    check_ending(program, block)?;
    let preds = program.preds(block, Graph::Linear);
    require(
        block == BlockId(0) || preds.first().is_none_or(|&first| first < block),
        "only later blocks lead to it",
    )?;
    let has_code = |&succ: &BlockId| !program.block_insts(succ).is_empty();
    require(
        program.succs(block, Graph::Linear).iter().all(has_code),
        "it branches to an empty block",
    )
}

fn check_ending(program: &Program, block: BlockId) -> Verdict {
    let (&last, body) = program
        .block_insts(block)
        .split_last()
        .ok_or("it is empty: blocks are numbered without gaps")?;
    let targets = match (program.op(last), program.srcs(last)) {
        (op, []) if op == isa::Op::s_endpgm => 0,
        (Op::Pseudo(Pseudo::Branch), []) => 1,
        (Op::Pseudo(Pseudo::BranchIfZero | Pseudo::BranchIfNonZero), [condition]) => {
            require(
                matches!(condition.reg(), Some(Reg::SCC | Reg::EXEC | Reg::VCC)),
                "a branch tests scc, exec or vcc",
            )?;
            2
        }
        _ => return Err("it does not end in a branch with the right sources".into()),
    };
    require(
        targets == program.succs(block, Graph::Linear).len(),
        "its branch does not match its successors",
    )?;
    let jumps = isa::Flags::BRANCH | isa::Flags::INDIRECT_JUMP | isa::Flags::ENDS_PROGRAM;
    let leaves = |&inst: &InstId| {
        let op = program.op(inst);
        op.is_branch() || op.hardware().is_some_and(|op| op.is(jumps))
    };
    require(!body.iter().any(leaves), "it has a branch in the middle")
}

/// Phis come first, and a block has a logical part exactly if lanes can be in it.
fn check_parts(program: &Program, block: BlockId) -> Verdict {
    let after_phis = &program.block_insts(block)[program.phis(block).len()..];
    let ops = || after_phis.iter().map(|&inst| program.op(inst));
    require(!ops().any(Op::is_phi), "it has a phi in the middle")?;

    let has_lanes = block == BlockId(0) || !program.preds(block, Graph::Logical).is_empty();
    let markers = ops().filter(|&op| op == Pseudo::LogicalStart || op == Pseudo::LogicalEnd);
    let wanted = [Pseudo::LogicalStart, Pseudo::LogicalEnd];
    require(
        markers.eq(wanted.into_iter().filter(|_| has_lanes)),
        "it must have one logical part if lanes can reach it, and else none",
    )?;
    require(
        has_lanes || program.succs(block, Graph::Logical).is_empty(),
        "lanes leave it that never came",
    )
}

fn check_edges(program: &Program, block: BlockId, graph: Graph) -> Verdict {
    let preds = program.preds(block, graph);
    match *preds {
        [] => require(
            block == BlockId(0) || graph == Graph::Logical,
            "nothing reaches it",
        )?,
        [.., last] if last < block => {}
        _ => require(
            matches!(*preds, [entry, latch] if entry < block && program.latch(block) == Some(latch)),
            "a loop has one entry and one back edge",
        )?,
    }
    let phis = || {
        let of_both_graphs = program.phis(block).iter();
        of_both_graphs.filter(|&&phi| program.op(phi) == graph.phi())
    };
    // The copies for an edge go at the end of its first block, which must then have no other.
    let may_get_copies = preds.len() > 1 || phis().next().is_some();
    let has_one_succ = |&pred: &BlockId| program.succs(pred, graph).len() == 1;
    require(
        !may_get_copies || preds.iter().all(has_one_succ),
        "an edge into it is critical",
    )?;
    require(
        phis().all(|&phi| program.srcs(phi).len() == preds.len()),
        "a phi does not match its predecessors",
    )
}

struct Loop {
    header: BlockId,
    latch: BlockId,
}

/// Liveness and the spiller take a loop to be the blocks from its header to its latch. So loops
/// must nest, and have no second way in. `open` holds those around the block before this one.
fn check_nesting(program: &Program, block: BlockId, open: &mut Vec<Loop>) -> Verdict {
    while open.pop_if(|innermost| innermost.latch < block).is_some() {}
    let latch = program.latch(block);
    if let Some(around) = open.last() {
        let mut preds = GRAPHS
            .into_iter()
            .flat_map(|graph| program.preds(block, graph));
        require(
            preds.all(|&pred| pred >= around.header),
            "it is in a loop, and reached from outside that",
        )?;
        require(
            latch.is_none_or(|latch| latch <= around.latch),
            "its loop overlaps another",
        )?;
    }
    open.extend(latch.map(|latch| Loop {
        header: block,
        latch,
    }));
    Ok(())
}
