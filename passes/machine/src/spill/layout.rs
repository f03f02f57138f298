//! The program as one numbered line of instructions, with its loops and the places where each temp
//! is defined and used.
//!
//! The numbers are those from before the spiller inserted anything.

use crate::Liveness;
use shc_machine::{Bank, BlockId, Graph, InstId, Op, Program, Pseudo, Temp};
use shc_support::{Diagnostic, Id, IdVec};
use std::ops::Range;

/// The number of an instruction, counted through all blocks in layout order.
pub type Position = u32;

pub struct Loop {
    /// From its header to the end of its latch. A loop's blocks lie together.
    pub positions: Range<Position>,
    /// The highest pressure inside it, in the bank at hand.
    pub demand: u32,
    /// 1 for an outermost loop.
    pub depth: u32,
    parent: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Definition {
    pub block: BlockId,
    pub position: Position,
    pub inst: InstId,
}

struct BlockPlace {
    positions: Range<Position>,
    innermost_loop: Option<usize>,
}

pub struct Layout {
    /// By position.
    pub insts: Vec<InstId>,
    /// Of each temp in the bank at hand.
    pub definitions: IdVec<Temp, Option<Definition>>,
    blocks: IdVec<BlockId, BlockPlace>,
    loops: Vec<Loop>,
}

impl Layout {
    /// Fails for a bank that is not in SSA form, as one that has been spilled before is not.
    pub fn of(program: &Program, liveness: &Liveness, bank: Bank) -> Result<Self, Diagnostic> {
        let definitions = IdVec::filled(program.temps.len(), None);
        let mut layout = Self {
            insts: Vec::new(),
            definitions,
            blocks: IdVec::default(),
            loops: Vec::new(),
        };
        for block in program.blocks.ids() {
            let start = layout.insts.len() as Position;
            layout.insts.extend(program.block_insts(block));
            layout.blocks.push(BlockPlace {
                positions: start..layout.insts.len() as Position,
                innermost_loop: None,
            });
            for (position, &inst) in (start..).zip(program.block_insts(block)) {
                for temp in program
                    .defs(inst)
                    .iter()
                    .filter_map(|def| def.temp_in(bank))
                {
                    let earlier = layout.definitions[temp].replace(Definition {
                        block,
                        position,
                        inst,
                    });
                    if earlier.is_some()
                        || matches!(program.op(inst), Op::Pseudo(Pseudo::Reload(_)))
                    {
                        let bank = bank.name();
                        return Err(Diagnostic::new(format!(
                            "the program needs fewer {bank}s, but has been spilled already: start from before `spill`"
                        )));
                    }
                }
            }
        }
        layout.find_loops(program, liveness, bank);
        Ok(layout)
    }

    fn find_loops(&mut self, program: &Program, liveness: &Liveness, bank: Bank) {
        let mut innermost: Option<usize> = None;
        for block in program.blocks.ids() {
            let start = self.blocks[block].positions.start;
            while let Some(ended) =
                innermost.filter(|&index| self.loops[index].positions.end <= start)
            {
                innermost = self.loops[ended].parent;
            }
            if let Some(latch) = program.latch(block) {
                let positions = start..self.blocks[latch].positions.end;
                let depth = innermost.map_or(0, |parent| self.loops[parent].depth) + 1;
                self.loops.push(Loop {
                    positions,
                    demand: 0,
                    depth,
                    parent: innermost,
                });
                innermost = Some(self.loops.len() - 1);
            }
            self.blocks[block].innermost_loop = innermost;
            if let Some(index) = innermost {
                self.loops[index].demand = self.loops[index]
                    .demand
                    .max(liveness.block_demand[block][bank]);
            }
        }
        for inner in (0..self.loops.len()).rev() {
            if let Some(outer) = self.loops[inner].parent {
                self.loops[outer].demand = self.loops[outer].demand.max(self.loops[inner].demand);
            }
        }
    }

    pub fn positions(&self, block: BlockId) -> Range<Position> {
        self.blocks[block].positions.clone()
    }

    /// The position of the block's branch, where the phis of its successor count as reading their
    /// sources.
    pub fn end_of(&self, block: BlockId) -> Position {
        self.blocks[block].positions.end - 1
    }

    pub fn block_at(&self, position: Position) -> BlockId {
        BlockId::new(
            self.blocks
                .partition_point(|block| block.positions.end <= position),
        )
    }

    /// From the inside out.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = &Loop> {
        let indices = std::iter::successors(self.blocks[block].innermost_loop, |&index| {
            self.loops[index].parent
        });
        indices.map(|index| &self.loops[index])
    }

    pub fn loop_depth(&self, block: BlockId) -> u32 {
        self.loops_around(block)
            .next()
            .map_or(0, |innermost| innermost.depth)
    }
}

/// One read of a temp.
pub struct Use {
    pub temp: Temp,
    /// The result of the phi that reads it, if a phi does.
    pub phi: Option<Temp>,
}

/// For each temp, a sorted list of positions.
pub struct Uses {
    starts: Vec<u32>,
    positions: Vec<Position>,
}

impl Uses {
    /// Where each temp is read.
    pub fn of_temps(program: &Program, layout: &Layout) -> Self {
        Self::filed_under(program, layout, |read| Some(read.temp))
    }

    /// Files the position of each read under the temp that `key` gives for it, if any.
    pub fn filed_under(
        program: &Program,
        layout: &Layout,
        key: impl Fn(Use) -> Option<Temp>,
    ) -> Self {
        let mut found: Vec<(Temp, Position)> = Vec::new();
        for block in program.blocks.ids() {
            let insts = layout.positions(block).zip(program.block_insts(block));
            for (position, &inst) in insts.skip(program.phis(block).len()) {
                let reads = program.srcs(inst).iter().filter_map(|src| {
                    Some(Use {
                        temp: src.temp()?,
                        phi: None,
                    })
                });
                found.extend(reads.filter_map(&key).map(|temp| (temp, position)));
            }
            for graph in [Graph::Logical, Graph::Linear] {
                let reads =
                    program
                        .outgoing_phis(block, graph)
                        .filter_map(|(phi, source_index)| {
                            Some(Use {
                                temp: program.srcs(phi)[source_index].temp()?,
                                phi: program.defs(phi)[0].temp(),
                            })
                        });
                found.extend(
                    reads
                        .filter_map(&key)
                        .map(|temp| (temp, layout.end_of(block))),
                );
            }
        }
        // A counting sort, filled from the back so that each list stays in order.
        let mut starts = vec![0; program.temps.len() + 1];
        found.iter().for_each(|(temp, _)| starts[temp.index()] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut positions = vec![0; found.len()];
        for (temp, position) in found.into_iter().rev() {
            starts[temp.index()] -= 1;
            positions[starts[temp.index()] as usize] = position;
        }
        Self { starts, positions }
    }

    /// The list is empty for a temp that is newer than this index.
    pub fn of(&self, temp: Temp) -> &[Position] {
        match self.starts.get(temp.index()..temp.index() + 2) {
            Some(&[start, end]) => &self.positions[start as usize..end as usize],
            _ => &[],
        }
    }

    /// Whether a temp that has been defined by this position is still needed after it.
    pub fn is_live_after(
        &self,
        temp: Temp,
        at: Position,
        layout: &Layout,
        liveness: &Liveness,
    ) -> bool {
        let block = layout.block_at(at);
        let uses = self.of(temp);
        let next = uses.get(uses.partition_point(|&position| position <= at));
        next.is_some_and(|&next| next <= layout.end_of(block)) || liveness.is_live_out(block, temp)
    }
}
