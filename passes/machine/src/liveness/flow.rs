//! Solves the liveness equations for whole blocks.
//!
//! One backward sweep would do if there were no loops, since every edge but a back edge leads to a
//! later block. That sweep already finds all that is live into an outermost loop: a path to a use
//! gains nothing by going round. So each loop, from the outside in, hands its header's set to its
//! latch, and the change spreads backward.

use super::sets::{Set, Sets};
use super::{Tally, weight};
use shc_machine::{Bank, BlockId, Graph, Program, Temp};
use shc_support::{Id, IdVec};
use std::collections::BinaryHeap;
use std::ops::Range;

const GRAPHS: [Graph; 2] = [Graph::Logical, Graph::Linear];
const NOWHERE: BlockId = BlockId(u32::MAX);

/// What a block does to a temp, as seen from outside.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It reads the value that the temp has on entry: an *upward-exposed use*.
    Reads,
    Defines,
}

#[derive(Clone, Copy)]
struct Mention {
    temp: Temp,
    role: Role,
}

/// A temp that crosses blocks. Only these are members of sets; most temps live and die within one
/// block.
#[derive(Clone, Copy)]
struct Member {
    temp: Temp,
    bank: Bank,
}

#[derive(Clone, Copy)]
struct TempFacts {
    /// The last block that has a mention of it.
    mentioned_in: BlockId,
    member: Option<u32>,
}

#[derive(Clone, Default)]
struct BlockFacts {
    mentions: Range<usize>,
    /// By graph.
    live_in: [Set; 2],
    live_out: [Set; 2],
}

#[derive(Default)]
pub struct BlockLiveness {
    sets: Sets,
    temps: IdVec<Temp, TempFacts>,
    members: Vec<Member>,
    blocks: IdVec<BlockId, BlockFacts>,
    /// In order of block and of instruction, so a block's read of a temp comes before its
    /// definitions of it.
    mentions: Vec<Mention>,
    /// The blocks whose successors have gained temps. The latest comes out first.
    stale: BinaryHeap<BlockId>,
}

impl BlockLiveness {
    pub fn solve(&mut self, program: &Program) {
        self.collect_mentions(program);
        self.number_members(program);
        for graph in GRAPHS {
            for block in program.blocks.ids().rev() {
                self.apply_equations(program, block, graph);
            }
            for latch in program
                .blocks
                .ids()
                .filter_map(|header| program.latch(header))
            {
                self.spread_from(program, latch, graph);
            }
        }
    }

    fn collect_mentions(&mut self, program: &Program) {
        let unmentioned = TempFacts {
            mentioned_in: NOWHERE,
            member: None,
        };
        self.temps.refill(program.temps.len(), unmentioned);
        self.blocks.clear();
        self.mentions.clear();
        for block in program.blocks.ids() {
            let first = self.mentions.len();
            for &inst in program.block_insts(block) {
                let (defs, srcs) = program.operands(inst);
                if !program.op(inst).is_phi() {
                    srcs.iter()
                        .filter_map(|src| src.allocatable())
                        .for_each(|(temp, _)| self.note_read(temp, block));
                }
                for (temp, _) in defs.iter().filter_map(|def| def.allocatable()) {
                    self.temps[temp].mentioned_in = block;
                    self.mentions.push(Mention {
                        temp,
                        role: Role::Defines,
                    });
                }
            }
            for graph in GRAPHS {
                phi_sources(program, block, graph).for_each(|temp| self.note_read(temp, block));
            }
            self.blocks.push(BlockFacts {
                mentions: first..self.mentions.len(),
                ..BlockFacts::default()
            });
        }
    }

    #[inline]
    fn note_read(&mut self, temp: Temp, block: BlockId) {
        let facts = &mut self.temps[temp];
        if facts.mentioned_in != block {
            facts.mentioned_in = block;
            // The number comes once all members are known.
            facts.member = Some(0);
            self.mentions.push(Mention {
                temp,
                role: Role::Reads,
            });
        }
    }

    /// Numbers the temps that cross blocks, and drops the mentions of all others.
    fn number_members(&mut self, program: &Program) {
        self.members.clear();
        for (index, facts) in self.temps.iter_mut().enumerate() {
            if let Some(number) = &mut facts.member {
                let temp = Temp::new(index);
                let bank = program.temps[temp]
                    .file
                    .bank()
                    .expect("scc stays in its block");
                *number = self.members.len() as u32;
                self.members.push(Member { temp, bank });
            }
        }
        self.sets.reset(
            self.members
                .iter()
                .map(|member| weight(program, member.temp)),
        );

        let mut kept = 0;
        for block in self.blocks.iter_mut() {
            let first = kept;
            for index in block.mentions.clone() {
                self.mentions[kept] = self.mentions[index];
                kept += usize::from(self.temps[self.mentions[index].temp].member.is_some());
            }
            block.mentions = first..kept;
        }
    }

    fn apply_equations(&mut self, program: &Program, block: BlockId, graph: Graph) {
        let mut live = Set::EMPTY;
        for &succ in program.succs(block, graph) {
            live = self
                .sets
                .union(live, self.blocks[succ].live_in[graph as usize]);
            self.sets.freeze();
        }
        self.blocks[block].live_out[graph as usize] = live;
        for &Mention { temp, role } in self.mentions[self.blocks[block].mentions.clone()]
            .iter()
            .rev()
        {
            let member = self.temps[temp].member.expect("only members are mentioned");
            if self.members[member as usize].bank.graph() == graph {
                live = match role {
                    Role::Defines => self.sets.without(live, member),
                    Role::Reads => self.sets.with(live, member),
                };
            }
        }
        self.sets.freeze();
        self.blocks[block].live_in[graph as usize] = live;
    }

    /// Carries what a loop's header needs from its latch up through its body. Inner loops get their
    /// turn later.
    fn spread_from(&mut self, program: &Program, latch: BlockId, graph: Graph) {
        self.stale.push(latch);
        while let Some(block) = self.stale.pop() {
            if self.stale.peek() == Some(&block) {
                continue;
            }
            // Sets only grow, so one that weighs the same is the same.
            let tally = |this: &Self| this.sets.tally(this.blocks[block].live_in[graph as usize]);
            let before = tally(self);
            self.apply_equations(program, block, graph);
            if tally(self) != before {
                self.stale.extend(
                    program
                        .preds(block, graph)
                        .iter()
                        .filter(|&&pred| pred < block),
                );
            }
        }
    }

    #[inline]
    pub fn crosses_blocks(&self, temp: Temp) -> bool {
        self.member(temp).is_some()
    }

    /// A temp that is newer than the analysis is no member.
    #[inline]
    fn member(&self, temp: Temp) -> Option<u32> {
        self.temps.get(temp.index())?.member
    }

    #[inline]
    fn is_among(&self, temp: Temp, by_graph: [Set; 2]) -> bool {
        self.member(temp).is_some_and(|member| {
            let graph = self.members[member as usize].bank.graph();
            self.sets.contains(by_graph[graph as usize], member)
        })
    }

    #[inline]
    pub fn is_live_in(&self, block: BlockId, temp: Temp) -> bool {
        self.is_among(temp, self.blocks[block].live_in)
    }

    #[inline]
    pub fn is_live_out(&self, block: BlockId, temp: Temp) -> bool {
        self.is_among(temp, self.blocks[block].live_out)
    }

    #[inline]
    pub fn for_each_live_in(&self, block: BlockId, bank: Bank, mut visit: impl FnMut(Temp)) {
        self.sets.for_each(
            self.blocks[block].live_in[bank.graph() as usize],
            |member| {
                let member = self.members[member as usize];
                if member.bank == bank {
                    visit(member.temp);
                }
            },
        );
    }

    pub fn live_in_tally(&self, block: BlockId) -> Tally {
        self.blocks[block]
            .live_in
            .iter()
            .map(|&set| self.sets.tally(set))
            .sum()
    }

    pub fn live_out_tally(&self, block: BlockId) -> Tally {
        self.blocks[block]
            .live_out
            .iter()
            .map(|&set| self.sets.tally(set))
            .sum()
    }

    /// The temps that the block reads or defines, and that are live after it.
    pub fn mentioned_and_live_out(&self, block: BlockId) -> impl Iterator<Item = Temp> {
        let mentioned = self.mentions[self.blocks[block].mentions.clone()]
            .iter()
            .map(|mention| mention.temp);
        mentioned.filter(move |&temp| self.is_live_out(block, temp))
    }
}

/// The temps that the block gives to its successor's phis on one graph.
fn phi_sources(program: &Program, block: BlockId, graph: Graph) -> impl Iterator<Item = Temp> {
    program
        .outgoing_phis(block, graph)
        .filter_map(|(phi, slot)| program.srcs(phi)[slot].temp())
}
