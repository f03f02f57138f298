//! Derives both control-flow graphs from NIR's tree.
//!
//! A uniform construct is the same on both. In a divergent one the wave visits every part in turn:
//!
//! ```text
//!      logical             linear
//!       branch             branch
//!       /    \             /    \
//!    then    else       then    skip
//!       \    /             \    /
//!       merge              invert
//!                          /    \
//!                       else    skip
//!                          \    /
//!                          merge
//! ```
//!
//! Lanes that jump go logically to their target. The wave, left with no lanes, goes to the nearest place where others
//! may be waiting, and on from there if none were.

use crate::Selection;
use shc_machine::{BlockId, BlockKind, Construct, Graph, Operand, Pseudo, Shape};
use shc_nir::{self as nir, ConstructId, ConstructKind, Jump, Marker, Value};
use smallvec::SmallVec;

/// An open construct.
pub struct Frame {
    id: ConstructId,
    splits_lanes: bool,
    shape: Shape,
    /// The block that branches to the arms, or the loop's header.
    head: BlockId,
    /// The block whose guard skips the arm at hand.
    guard: BlockId,
    /// The blocks that go on to the construct's end, on the logical graph; and to its next join, on the linear one.
    arrivals: [SmallVec<[BlockId; 4]>; 2],
}

const BOTH: [Graph; 2] = [Graph::Logical, Graph::Linear];

impl Selection<'_> {
    pub fn open_block(&mut self, mut kind: BlockKind) -> BlockId {
        kind.set(BlockKind::TOP_LEVEL, self.state.rejoins.is_empty());
        let block = self.program.blocks.push(Default::default());
        self.program.blocks[block].kind = kind;
        self.state.insts.clear();
        self.state.copies.clear();
        (self.block, self.block_start) = (Some(block), self.program.insts.next_id());
        block
    }

    /// Whether every lane of the wave is active here.
    pub fn has_all_lanes(&self) -> bool {
        let kind = self.block.map(|block| self.program.blocks[block].kind);
        self.program.has_full_waves()
            && kind.is_some_and(|kind| kind.contains(BlockKind::TOP_LEVEL))
    }

    fn close_block(&mut self, last: impl Into<shc_machine::Op>, srcs: &[Operand]) -> BlockId {
        self.push(last, &[], srcs);
        let block = self.block.take().expect("an open block");
        self.program.set_insts(block, &self.state.insts);
        block
    }

    pub fn mark(&mut self, op: Pseudo) {
        self.push(op, &[], &[]);
    }

    fn mark_structure(
        &mut self,
        op: fn(Construct) -> Pseudo,
        id: ConstructId,
        shape: Shape,
        srcs: &[Operand],
    ) {
        let id = shc_machine::ConstructId(id.0);
        self.push(op(Construct { id, shape }), &[], srcs);
    }

    /// Starts a block that lanes come to from `logical`, and the wave from `linear`.
    fn open_arm(&mut self, logical: BlockId, linear: BlockId) {
        let arm = self.open_block(BlockKind::empty());
        self.program.add_edge(logical, arm, Graph::Logical);
        self.program.add_edge(linear, arm, Graph::Linear);
        self.mark(Pseudo::LogicalStart);
    }

    fn close_with_guard(&mut self) -> BlockId {
        self.close_block(Pseudo::BranchIfZero, &[Operand::exec(self.config)])
    }

    /// The second way out of a guard, to the nearest join where lanes may wait. It keeps that edge from being critical.
    fn add_skip(&mut self, guard: BlockId) {
        let skip = self.open_block(BlockKind::empty());
        self.program.add_edge(guard, skip, Graph::Linear);
        self.close_block(Pseudo::Branch, &[]);
        self.go_to_nearest_rejoin(skip);
    }

    fn go_to_nearest_rejoin(&mut self, block: BlockId) {
        let nearest = *self.state.rejoins.last().expect("lanes wait somewhere");
        self.state.frames[nearest].arrivals[Graph::Linear as usize].push(block);
    }

    /// Ends the block so that the wave goes on only if it has lanes, which come from `logical`.
    fn continue_if_any_lane(&mut self, logical: BlockId) {
        let guard = self.close_with_guard();
        self.program
            .add_edge(guard, BlockId(guard.0 + 2), Graph::Linear);
        self.add_skip(guard);
        let rest = self.open_block(BlockKind::empty());
        self.program.add_edge(logical, rest, Graph::Logical);
        self.mark(Pseudo::LogicalStart);
    }

    /// Follows the jump and the marker at the end of the NIR block.
    pub fn leave_nir_block(&mut self) {
        let block = self.nir.blocks[self.nir_block];
        if let Some(Jump::Break(target) | Jump::Continue(target)) = block.jump {
            debug_assert_eq!(
                block.jump,
                Some(Jump::Break(target)),
                "lowering leaves no continue"
            );
            self.go_to_end_of(
                self.state
                    .frames
                    .binary_search_by_key(&target, |frame| frame.id)
                    .expect("an open construct"),
            );
        }
        match block.next {
            Marker::Open(id) => self.open_construct(id),
            Marker::Else(_) => self.switch_arms(),
            Marker::Close(_) => self.close_construct(),
            Marker::End if self.block.is_some() => {
                self.mark(Pseudo::LogicalEnd);
                self.close_block(shc_isa::Op::s_endpgm, &[]);
            }
            Marker::End => {}
        }
    }

    /// Takes the active lanes to the block after a construct.
    fn go_to_end_of(&mut self, depth: usize) {
        let Frame {
            id,
            splits_lanes,
            shape,
            ..
        } = self.state.frames[depth];
        self.give_phi_sources(self.nir_block, self.nir.constructs[id].after);
        self.mark(Pseudo::LogicalEnd);
        if splits_lanes && !matches!(self.nir.constructs[id].kind, ConstructKind::If { .. }) {
            self.mark_structure(Pseudo::Exit, id, shape, &[]);
        }
        let block = self.close_block(Pseudo::Branch, &[]);
        self.state.frames[depth].arrivals[Graph::Logical as usize].push(block);
        if splits_lanes {
            self.go_to_nearest_rejoin(block);
        } else {
            self.state.frames[depth].arrivals[Graph::Linear as usize].push(block);
        }
    }

    fn open_construct(&mut self, id: ConstructId) {
        let (construct, head) = (
            self.nir.constructs[id],
            self.block.expect("a construct is reachable"),
        );
        let (splits_lanes, loses_lanes) = (
            self.uniformity.splits_lanes(id),
            self.uniformity.loses_lanes(id),
        );
        let shape = if loses_lanes {
            Shape::LosesLanes
        } else {
            Shape::KeepsLanes
        };
        let mut frame = Frame {
            id,
            splits_lanes,
            shape,
            head,
            guard: head,
            arrivals: Default::default(),
        };
        match construct.kind {
            ConstructKind::If {
                condition,
                first_else,
            } => self.branch(&mut frame, condition, first_else),
            ConstructKind::Scope if !splits_lanes => return self.state.frames.push(frame),
            kind => {
                if kind == ConstructKind::Loop {
                    self.give_phi_sources(self.nir_block, construct.first);
                }
                self.mark(Pseudo::LogicalEnd);
                if splits_lanes {
                    self.mark_structure(Pseudo::Enter, id, shape, &[]);
                }
                self.close_block(Pseudo::Branch, &[]);
            }
        }
        self.state
            .rejoins
            .extend(splits_lanes.then_some(self.state.frames.len()));
        if construct.kind != ConstructKind::Loop {
            self.state.frames.push(frame);
            return self.open_arm(head, head);
        }
        self.state.frames.push(Frame {
            head: self.program.blocks.next_id(),
            ..frame
        });
        let draining = if splits_lanes || loses_lanes {
            BlockKind::DRAINING
        } else {
            BlockKind::empty()
        };
        let header = self.open_block(BlockKind::LOOP_HEADER | draining);
        BOTH.into_iter()
            .for_each(|graph| self.program.add_edge(head, header, graph));
        self.emit_phis(construct.first);
        self.mark(Pseudo::LogicalStart);
    }

    fn branch(&mut self, frame: &mut Frame, condition: Value, first_else: nir::BlockId) {
        self.give_phi_sources_early(first_else, self.nir.constructs[frame.id].after);
        if !frame.splits_lanes {
            let (scc, inverted) = self.scc(condition);
            self.mark(Pseudo::LogicalEnd);
            self.close_block(
                if inverted {
                    Pseudo::BranchIfNonZero
                } else {
                    Pseudo::BranchIfZero
                },
                &[scc],
            );
            return;
        }
        let then_end = self.nir.blocks[nir::BlockId(first_else.0 - 1)];
        if frame.shape.loses_lanes() && (then_end.jump.is_some() || !then_end.reachable) {
            frame.shape = Shape::OneSided;
        }
        let mask = self.mask(condition);
        self.mark(Pseudo::LogicalEnd);
        self.mark_structure(Pseudo::If, frame.id, frame.shape, &[mask]);
        self.program.blocks[frame.head].kind |= BlockKind::BRANCH;
        self.close_with_guard();
    }

    /// Opens the block that the frame's linear arrivals lead to, if there are any.
    fn open_join(&mut self, arrivals: &[BlockId], kind: BlockKind) -> Option<BlockId> {
        let join = (!arrivals.is_empty()).then(|| self.open_block(kind))?;
        arrivals
            .iter()
            .for_each(|&block| self.program.add_edge(block, join, Graph::Linear));
        Some(join)
    }

    fn switch_arms(&mut self) {
        let depth = self.state.frames.len() - 1;
        if self.block.is_some() {
            self.go_to_end_of(depth);
        }
        let Frame {
            id,
            splits_lanes,
            shape,
            head,
            ..
        } = self.state.frames[depth];
        if !splits_lanes {
            return self.open_arm(head, head);
        }
        self.add_skip(head);
        let arrivals =
            std::mem::take(&mut self.state.frames[depth].arrivals[Graph::Linear as usize]);
        self.open_join(&arrivals, BlockKind::INVERT);
        self.mark_structure(Pseudo::Else, id, shape, &[]);
        if shape == Shape::OneSided {
            // No lanes wait at the end, so from here on the if is as good as uniform.
            self.state.rejoins.pop();
            self.state.frames[depth].splits_lanes = false;
            return self.continue_if_any_lane(head);
        }
        let invert = self.close_with_guard();
        self.state.frames[depth].guard = invert;
        self.open_arm(head, invert);
    }

    fn close_construct(&mut self) {
        let depth = self.state.frames.len() - 1;
        let Frame {
            id,
            splits_lanes,
            shape,
            head,
            guard,
            ..
        } = self.state.frames[depth];
        let construct = self.nir.constructs[id];
        let is_if = matches!(construct.kind, ConstructKind::If { .. });
        let mut kind = if splits_lanes {
            BlockKind::MERGE
        } else {
            BlockKind::empty()
        };
        if construct.kind == ConstructKind::Loop {
            self.close_loop(head, construct.first);
            kind |= BlockKind::LOOP_EXIT;
        } else if self.block.is_some() {
            self.go_to_end_of(depth);
        }
        if splits_lanes {
            if is_if {
                self.add_skip(guard);
            }
            self.state.rejoins.pop();
        }
        let [logical, linear] = self.state.frames.pop().expect("an open construct").arrivals;
        let Some(join) = self.open_join(&linear, kind) else {
            return;
        };
        if logical.is_empty() {
            // Both arms loop for ever.
            self.close_block(shc_isa::Op::s_endpgm, &[]);
            return;
        }
        logical
            .iter()
            .for_each(|&block| self.program.add_edge(block, join, Graph::Logical));
        self.emit_phis(construct.after);
        if splits_lanes {
            self.mark_structure(
                if is_if { Pseudo::EndIf } else { Pseudo::Rejoin },
                id,
                shape,
                &[],
            );
        }
        self.mark(Pseudo::LogicalStart);
        if splits_lanes && shape.loses_lanes() {
            self.mark(Pseudo::LogicalEnd);
            self.continue_if_any_lane(join);
        }
    }

    fn close_loop(&mut self, header: BlockId, nir_header: nir::BlockId) {
        if self.block.is_some() {
            self.give_phi_sources(self.nir_block, nir_header);
            self.complete_loop_phis(nir_header);
            self.mark(Pseudo::LogicalEnd);
            let latch = self.close_block(Pseudo::Branch, &[]);
            BOTH.into_iter()
                .for_each(|graph| self.program.add_edge(latch, header, graph));
        }
    }
}
