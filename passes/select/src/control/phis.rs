//! Phis: their register file, and the source that each predecessor leaves for them.
//!
//! A phi is selected in two steps. At the end of each predecessor its source is brought into the
//! phi's file, under the exec mask of the lanes that take that edge. The first to do so chooses the
//! file, and makes the phi's temp. Then the join emits the phi from what was left for it. A loop's
//! header comes before its second predecessor, so that source is filled in afterwards.
//!
//! A phi of VGPRs follows the logical graph (`p_phi`): each lane gets the value from its own path.
//! One of SGPRs follows the linear graph (`p_linear_phi`). A lane mask is in SGPRs, but has a bit
//! for each lane. Where lanes meet it gets a `p_phi`, which `exec` turns into merges of those bits.

use crate::Selection;
use crate::values::dwords;
use shc_machine::{BlockKind, Class, File, Operand, Pseudo};
use shc_nir::{BlockId, Kind, Marker, Op, Properties, Type, Value};

/// Lowering leaves a loop's header two predecessors: the block before the loop, and then this one.
const BACK_EDGE: usize = 1;

impl Selection<'_> {
    /// Where in `phi_sources` a phi has its source for the predecessor with this index.
    fn source_index(&self, phi: Value, edge: usize) -> usize {
        self.nir[phi].args.start as usize + edge
    }

    /// Whether a phi needs no instruction, as is so for most that `lcssa` makes. One that has the
    /// same operand on every edge is that operand, unless lanes bring it at different times.
    fn is_trivial(&self, phi: Value, block: BlockId) -> bool {
        let arrive_together = match self.nir.blocks[BlockId(block.0 - 1)].next {
            Marker::Close(construct) => !self.uniformity.splits_lanes(construct),
            _ => false,
        };
        let args = self.nir.args(phi);
        (arrive_together || self.is_uniform(phi)) && args.iter().all(|&arg| arg == args[0])
    }

    fn choose_class(&self, phi: Value) -> Class {
        let ty = self.nir[phi].ty;
        let is_uniform = self.is_uniform(phi);
        if ty == Type::BOOL {
            return if is_uniform {
                Class::S1
            } else {
                self.mask_class()
            };
        }
        // A uniform phi stays in VGPRs if an operand is made there, rather than go to and fro.
        let args = self.nir.args(phi);
        if is_uniform && !args.iter().any(|&arg| self.is_made_in_vgprs(arg)) {
            Class::scalar(dwords(ty))
        } else if ty.total_bits() <= 16 {
            Class::V_HALF
        } else {
            Class::vector(dwords(ty))
        }
    }

    /// For a value that the sweep has not come to, this is a guess. A wrong one costs only a copy.
    fn is_made_in_vgprs(&self, value: Value) -> bool {
        let operand = self.selected(value).operand;
        if !operand.is_off() {
            return operand.is_vector();
        }
        let op = self.nir[value].op;
        let has_scalar_form = self.config.info().scalar_floats && op != Op::Ffma;
        let is_vector_float = op.info().result.kind == Kind::Float && !has_scalar_form;
        is_vector_float || op.is(Properties::IN_SHARED)
    }

    /// The class of a phi's temp, which is made the first time that this is asked.
    fn phi_class(&mut self, phi: Value) -> Class {
        if let Some(temp) = self.selected(phi).operand.temp() {
            return self.program.temps[temp];
        }
        let class = self.choose_class(phi);
        self.state.values[phi].operand = self.program.new_temp(class);
        class
    }

    /// Leaves a source for each phi of `to`, on the edge from `from`.
    pub(super) fn give_phi_sources(&mut self, from: BlockId, to: BlockId) {
        let edge = self.cfg.phi_slot(from);
        for &phi in self.nir.phis(to) {
            let index = self.source_index(phi, edge);
            if self.state.phi_sources.len() <= index {
                self.state.phi_sources.resize(2 * index + 1, Operand::OFF);
            }
            let was_given_early = !self.state.phi_sources[index].is_off();
            if was_given_early {
                continue;
            }
            let arg = self.nir.args(phi)[edge];
            self.state.phi_sources[index] = if self.is_trivial(phi, to) {
                self.operand(arg)
            } else {
                self.phi_source(phi, arg)
            };
        }
    }

    /// A phi's operand as a constant, or as a whole temp in the phi's bank.
    fn phi_source(&mut self, phi: Value, arg: Value) -> Operand {
        let class = self.phi_class(phi);
        let source = match class.file {
            // Even an undefined flag must be 0 or 1, for `true | undefined` to be 1.
            File::Scalar if self.nir[phi].ty == Type::BOOL => self.as_flag(arg),
            _ if self.nir[arg].op == Op::Undef => return Operand::undefined(class.dwords()),
            File::Mask => self.as_mask(arg),
            File::Scalar => {
                let operand = self.operand(arg);
                self.as_scalar(operand)
            }
            _ => self.operand(arg),
        };
        let is_in_bank = source.is_vector() == (class.file == File::Vector);
        if source.bits().is_some() || (is_in_bank && self.program.is_whole(source)) {
            source
        } else {
            self.copy(class, source)
        }
    }

    /// If an else arm is empty, gives its phi sources before the branch. The arm then needs no
    /// copies and can vanish, which leaves one branch in place of two.
    pub(super) fn give_phi_sources_early(&mut self, first_else: BlockId, join: BlockId) {
        let arm = self.nir.blocks[first_else];
        let is_one_block = first_else.0 + 1 == join.0;
        if !is_one_block || arm.insts.len > 0 || arm.jump.is_some() {
            return;
        }
        self.give_phi_sources(first_else, join);
        // A constant would be put in its register on the edge, which is in the arm after all.
        for &phi in self.nir.phis(join) {
            let index = self.source_index(phi, self.cfg.phi_slot(first_else));
            let source = self.state.phi_sources[index];
            if source.bits().is_none() || self.is_trivial(phi, join) {
                continue;
            }
            // `exec` makes better use of a constant mask than of a copy of it.
            let class = self.phi_class(phi);
            if class.file != File::Mask {
                self.state.phi_sources[index] = self.copy(class, source);
            }
        }
    }

    /// Emits the phis of a NIR block at the start of the open block.
    pub(super) fn emit_phis(&mut self, block: BlockId) {
        let sources = std::mem::take(&mut self.state.phi_sources);
        let has_back_edge = self.cfg.preds(block).last() >= Some(&block);
        let lanes_meet = self.open_block_is(BlockKind::MERGE);
        for &phi in self.nir.phis(block) {
            let first = self.source_index(phi, 0);
            if self.is_trivial(phi, block) {
                self.state.values[phi].operand = sources[first];
                continue;
            }
            let result = self.selected(phi).operand;
            let op = match result.file() {
                Some(File::Vector) => Pseudo::Phi,
                Some(File::Mask) if lanes_meet => Pseudo::Phi,
                _ => Pseudo::LinearPhi,
            };
            if has_back_edge {
                self.push(op, &[result], &[sources[first], Operand::OFF]);
            } else {
                let count = self.nir.args(phi).len();
                self.push(op, &[result], &sources[first..first + count]);
            }
        }
        self.state.phi_sources = sources;
    }

    /// Fills in the sources that the phis of a loop's header get by the back edge.
    pub(super) fn complete_loop_phis(&mut self, header: BlockId) {
        for &phi in self.nir.phis(header) {
            if let Some(temp) = self.selected(phi).operand.temp()
                && !self.is_trivial(phi, header)
            {
                let source = self.state.phi_sources[self.source_index(phi, BACK_EDGE)];
                let (_, srcs) = self.program.operands_mut(self.state.definitions[temp]);
                srcs[BACK_EDGE] = source;
            }
        }
    }
}
