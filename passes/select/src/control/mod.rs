//! Derives both control-flow graphs from NIR's tree of ifs, loops and scopes.
//!
//! A lane takes one arm of an if. The wave, whose lanes may disagree, takes both, each with some
//! lanes switched off. So a program has two graphs over the same blocks, as it has in ACO:
//!
//! - The *logical* graph is the path of a lane. VGPRs are live along it.
//! - The *linear* graph is the path of the wave. SGPRs are live along it, and branches follow it.
//!
//! A uniform construct is the same on both. A divergent if is a diamond for a lane, and two
//! diamonds in a row for the wave:
//!
//! ```text
//!     logical             linear
//!      branch             branch      p_if: leaves on the lanes whose condition holds
//!      /    \             /    \
//!   then    else       then    skip
//!      \    /             \    /
//!      merge              invert      p_else: switches to the other lanes
//!                         /    \
//!                      else    skip
//!                         \    /
//!                         merge       p_endif: switches both sets on again
//! ```
//!
//! Each arm has a *guard*: a branch that skips it if no lane is left on. The empty skip block is
//! there so that no edge is critical, and each has a place of its own for copies. The structure ops
//! on the right only say what is meant; the pass `exec` turns them into writes of the exec mask.
//!
//! A jump parts the two graphs further. The lanes that take it go logically to its target. The wave
//! cannot follow them, for other lanes may be waiting nearer by. It goes to the nearest *waiting
//! join*: the next else or end of the innermost construct that splits lanes. If it finds no lane
//! there either, a guard sends it on to the next. For `loop { if (c) break; rest }`:
//!
//! ```text
//!     logical             linear
//!      header <--.        header <-----.
//!      /    \    |        /    \       |
//!   break   rest-'     break   skip    |     p_exit: these lanes wait for the loop's end
//!     |                   \    /       |
//!     |                   invert       |     p_else: the lanes that stay
//!     |                   /    \       |
//!     |                 skip   rest ---'     the wave leaves only when no lane stays
//!     |                  |
//!    exit               exit                 p_rejoin: all that left are on again
//! ```
//!
//! The sweep meets constructs as markers between NIR's blocks, and keeps a stack of those that are
//! open. A join's block does not exist until its construct closes, so each entry lists the blocks
//! that are to lead there, for each graph.
//!
//! | File      | Job                                                            |
//! |-----------|----------------------------------------------------------------|
//! | this one  | Follows jumps and markers, and opens and closes each construct |
//! | `blocks`  | Opens and closes blocks, and makes guards and joins            |
//! | `phis`    | Chooses each phi's register file, and gathers its sources      |
//! | `helpers` | Places whole-quad mode, and selects demote and terminate       |

mod blocks;
mod helpers;
mod phis;

pub use helpers::Helpers;

use crate::Selection;
use crate::alu::Condition;
use shc_isa::Op::s_endpgm;
use shc_machine::{BlockId, BlockKind, Construct, Graph, Pseudo, Shape};
use shc_nir::{self as nir, ConstructId, ConstructKind, Jump, Marker, Value};
use smallvec::SmallVec;

/// Blocks that lead to a join which is not made yet.
type Arrivals = SmallVec<[BlockId; 4]>;

/// A construct that the sweep has entered and not yet left.
pub struct OpenConstruct {
    id: ConstructId,
    /// Whether lanes may be waiting at its next join. If so, `waiting_joins` lists it.
    splits_lanes: bool,
    shape: Shape,
    /// The block that branches to an if's arms, or a loop's header.
    head: BlockId,
    /// In a divergent if, the block whose guard skips the arm at hand.
    guard: BlockId,
    /// The blocks from which lanes go to its end.
    logical_arrivals: Arrivals,
    /// The blocks from which the wave goes to its next join.
    linear_arrivals: Arrivals,
}

impl OpenConstruct {
    /// How its structure ops name it.
    fn tag(&self) -> Construct {
        Construct {
            id: shc_machine::ConstructId(self.id.0),
            shape: self.shape,
        }
    }
}

impl Selection<'_> {
    /// Follows the jump and the marker at the end of the NIR block.
    pub fn leave_nir_block(&mut self) {
        let block = self.nir.blocks[self.nir_block];
        match block.jump {
            Some(Jump::Break(target)) => {
                // Constructs are numbered as they open, so the stack is sorted.
                let open = &self.state.open_constructs;
                let depth = open.binary_search_by_key(&target, |construct| construct.id);
                self.go_to_end_of(depth.expect("a jump names a construct around it"));
            }
            Some(Jump::Continue(_)) => unreachable!("lowering leaves no continue"),
            None => {}
        }
        match block.next {
            Marker::Open(id) => self.open_construct(id),
            Marker::Else(_) => self.switch_arms(),
            Marker::Close(_) => self.close_construct(),
            Marker::End if self.block.is_some() => {
                self.mark(Pseudo::LogicalEnd);
                self.close_block(s_endpgm, &[]);
            }
            Marker::End => {}
        }
    }

    /// Takes the active lanes to the block after the construct at this depth of the stack.
    fn go_to_end_of(&mut self, depth: usize) {
        let open = &self.state.open_constructs[depth];
        let construct = self.nir.constructs[open.id];
        let splits_lanes = open.splits_lanes;
        let tag = open.tag();

        self.give_phi_sources(self.nir_block, construct.after);
        self.mark(Pseudo::LogicalEnd);
        // Lanes come to the end of an if only from the ends of its arms, where no op need say so.
        if splits_lanes && !matches!(construct.kind, ConstructKind::If { .. }) {
            self.mark(Pseudo::Exit(tag));
        }
        let block = self.close_block(Pseudo::Branch, &[]);

        let open = &mut self.state.open_constructs[depth];
        open.logical_arrivals.push(block);
        if splits_lanes {
            self.go_to_waiting_join(block);
        } else {
            // All lanes go together, so the wave goes with them.
            open.linear_arrivals.push(block);
        }
    }

    fn open_construct(&mut self, id: ConstructId) {
        self.prepare_helpers_for(id);
        let head = self.block.expect("a construct is reachable");
        let open = OpenConstruct {
            id,
            splits_lanes: self.uniformity.splits_lanes(id),
            shape: self.shape_of(id),
            head,
            guard: head,
            logical_arrivals: Arrivals::new(),
            linear_arrivals: Arrivals::new(),
        };
        match self.nir.constructs[id].kind {
            ConstructKind::If {
                condition,
                first_else,
            } => self.open_if(open, condition, first_else),
            ConstructKind::Scope => self.open_scope(open),
            ConstructKind::Loop => self.open_loop(open),
        }
    }

    fn shape_of(&self, id: ConstructId) -> Shape {
        if !self.uniformity.loses_lanes(id) && !self.state.helpers.stops_lanes_in(id) {
            return Shape::KeepsLanes;
        }
        if let ConstructKind::If { first_else, .. } = self.nir.constructs[id].kind {
            let end_of_then = &self.nir.blocks[nir::BlockId(first_else.0 - 1)];
            if end_of_then.jump.is_some() || !end_of_then.reachable {
                return Shape::OneSided;
            }
        }
        Shape::LosesLanes
    }

    fn push_construct(&mut self, open: OpenConstruct) {
        if open.splits_lanes {
            let depth = self.state.open_constructs.len();
            self.state.waiting_joins.push(depth);
        }
        self.state.open_constructs.push(open);
    }

    fn open_if(&mut self, open: OpenConstruct, condition: Value, first_else: nir::BlockId) {
        let head = open.head;
        // This comes before the condition, since it may overwrite scc.
        self.give_phi_sources_early(first_else, self.nir.constructs[open.id].after);
        if open.splits_lanes {
            let mask = self.as_mask(condition);
            self.mark(Pseudo::LogicalEnd);
            self.push(Pseudo::If(open.tag()), &[], &[mask]);
            self.program.blocks[head].kind |= BlockKind::BRANCH;
            self.close_with_guard();
        } else {
            // The branch is taken to reach the else arm.
            let (branch, scc) = match self.as_condition(condition) {
                Condition::SccSet(scc) => (Pseudo::BranchIfZero, scc),
                Condition::SccClear(scc) => (Pseudo::BranchIfNonZero, scc),
            };
            self.mark(Pseudo::LogicalEnd);
            self.close_block(branch, &[scc]);
        }
        self.push_construct(open);
        self.open_successor(head);
    }

    fn open_scope(&mut self, open: OpenConstruct) {
        if !open.splits_lanes {
            // It only names the target of uniform jumps, so the block at hand goes on.
            return self.push_construct(open);
        }
        let before = self.close_before(&open);
        self.push_construct(open);
        self.open_successor(before);
    }

    fn open_loop(&mut self, mut open: OpenConstruct) {
        let nir_header = self.nir.constructs[open.id].first;
        self.give_phi_sources(self.nir_block, nir_header);
        let preheader = self.close_before(&open);

        let mut kind = BlockKind::LOOP_HEADER;
        if open.splits_lanes || open.shape.loses_lanes() {
            kind |= BlockKind::DRAINING;
        }
        // The header is inside the loop, so that must be on the stack when the header is opened.
        open.head = self.program.blocks.next_id();
        self.push_construct(open);
        let header = self.open_block(kind);
        self.add_edge_to_both_graphs(preheader, header);
        self.emit_phis(nir_header);
        self.mark(Pseudo::LogicalStart);
    }

    /// Closes the block before a loop or a scope.
    fn close_before(&mut self, open: &OpenConstruct) -> BlockId {
        self.mark(Pseudo::LogicalEnd);
        if open.splits_lanes {
            self.mark(Pseudo::Enter(open.tag()));
        }
        self.close_block(Pseudo::Branch, &[])
    }

    /// Ends the then arm of the innermost construct, and starts its else arm.
    fn switch_arms(&mut self) {
        let depth = self.state.open_constructs.len() - 1;
        if self.block.is_some() {
            self.go_to_end_of(depth);
        }
        let open = &self.state.open_constructs[depth];
        let head = open.head;
        let tag = open.tag();
        if !open.splits_lanes {
            return self.open_successor(head);
        }

        self.add_skip(head);
        let arrivals = std::mem::take(&mut self.state.open_constructs[depth].linear_arrivals);
        self.open_join(&arrivals, BlockKind::INVERT);
        self.mark(Pseudo::Else(tag));
        if tag.shape == Shape::OneSided {
            // No lane of the then arm waits at the end, so from here on the if is as good as
            // uniform. That saves a merge for each `if (c) break;`.
            self.state.waiting_joins.pop();
            self.state.open_constructs[depth].splits_lanes = false;
            return self.continue_if_any_lane(head);
        }
        let invert = self.close_with_guard();
        self.state.open_constructs[depth].guard = invert;
        // Lanes come to the else arm from the branch, but the wave comes by way of the then arm.
        let else_arm = self.open_block(BlockKind::empty());
        self.program.add_edge(head, else_arm, Graph::Logical);
        self.program.add_edge(invert, else_arm, Graph::Linear);
        self.mark(Pseudo::LogicalStart);
    }

    fn close_construct(&mut self) {
        let open = self.close_body();
        let construct = self.nir.constructs[open.id];
        // If the wave never gets here, neither does a lane, and no block is open from now on.
        if open.linear_arrivals.is_empty() {
            return;
        }
        let mut kind = BlockKind::empty();
        kind.set(BlockKind::MERGE, open.splits_lanes);
        kind.set(BlockKind::LOOP_EXIT, construct.kind == ConstructKind::Loop);
        let join = self.open_join(&open.linear_arrivals, kind);
        if open.logical_arrivals.is_empty() {
            // Only a skip leads here, for both arms loop for ever.
            self.close_block(s_endpgm, &[]);
            return;
        }
        for &block in &open.logical_arrivals {
            self.program.add_edge(block, join, Graph::Logical);
        }

        self.emit_phis(construct.after);
        if open.splits_lanes {
            self.mark(match construct.kind {
                ConstructKind::If { .. } => Pseudo::EndIf(open.tag()),
                ConstructKind::Loop | ConstructKind::Scope => Pseudo::Rejoin(open.tag()),
            });
        }
        self.mark(Pseudo::LogicalStart);
        if open.splits_lanes && open.shape.loses_lanes() {
            // Every lane may have jumped further out, and code must not run with none.
            self.mark(Pseudo::LogicalEnd);
            self.continue_if_any_lane(join);
        }
    }

    /// Ends the body or the last arm of the innermost construct, and takes that off the stack.
    fn close_body(&mut self) -> OpenConstruct {
        let depth = self.state.open_constructs.len() - 1;
        let OpenConstruct {
            id,
            splits_lanes,
            head,
            guard,
            ..
        } = self.state.open_constructs[depth];
        let construct = self.nir.constructs[id];
        if self.block.is_some() {
            match construct.kind {
                ConstructKind::Loop => self.add_back_edge(head, construct.first),
                ConstructKind::If { .. } | ConstructKind::Scope => self.go_to_end_of(depth),
            }
        }
        if splits_lanes {
            if let ConstructKind::If { .. } = construct.kind {
                self.add_skip(guard);
            }
            self.state.waiting_joins.pop();
        }
        self.state.open_constructs.pop().expect("an open construct")
    }

    /// The back edge needs no test: a block runs only with an active lane, which then goes round.
    fn add_back_edge(&mut self, header: BlockId, nir_header: nir::BlockId) {
        self.give_phi_sources(self.nir_block, nir_header);
        self.complete_loop_phis(nir_header);
        self.mark(Pseudo::LogicalEnd);
        let latch = self.close_block(Pseudo::Branch, &[]);
        self.add_edge_to_both_graphs(latch, header);
    }
}
