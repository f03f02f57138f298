//! Phis: their register file, and the sources that each predecessor leaves for them.

use crate::Selection;
use crate::values::dwords;
use shc_machine::{Class, File, Operand, Pseudo};
use shc_nir::{BlockId, Kind, Marker, Op, Properties, Type, Value};

impl Selection<'_> {
    fn source_index(&self, phi: Value, slot: usize) -> usize {
        self.nir[phi].args.start as usize + slot
    }

    /// A phi of one value only closes a construct. It is that value, unless lanes bring it at different times.
    fn is_alias(&self, phi: Value, block: BlockId) -> bool {
        let (args, before) = (
            self.nir.args(phi),
            self.nir.blocks[BlockId(block.0 - 1)].next,
        );
        let arrive_together =
            matches!(before, Marker::Close(construct) if !self.uniformity.splits_lanes(construct));
        (arrive_together || self.is_uniform(phi)) && args.iter().all(|&arg| arg == args[0])
    }

    /// A uniform phi stays in VGPRs if its inputs are made there, rather than go to and fro.
    fn class_of_phi(&self, phi: Value) -> Class {
        let ty = self.nir[phi].ty;
        let is_made_in_vgprs = |&arg: &Value| {
            let (op, operand) = (self.nir[arg].op, self.state.values[arg].operand);
            let is_float = op.info().result.kind == Kind::Float
                && (!self.config.info().scalar_floats || op == Op::Ffma);
            operand.is_vector() || (operand.is_off() && (is_float || op.is(Properties::IN_SHARED)))
        };
        match self.is_uniform(phi) {
            true if ty == Type::BOOL => Class::S1,
            false if ty == Type::BOOL => self.mask_class(),
            true if !self.nir.args(phi).iter().any(is_made_in_vgprs) => Class::scalar(dwords(ty)),
            _ if ty.total_bits() <= 16 => Class::V_HALF,
            _ => Class::vector(dwords(ty)),
        }
    }

    /// Puts each source in its phi's file, under the exec of the lanes that take the edge.
    pub fn give_phi_sources(&mut self, from: BlockId, to: BlockId) {
        let slot = self.cfg.phi_slot(from);
        for &phi in self.nir.phis(to) {
            let (index, arg) = (self.source_index(phi, slot), self.nir.args(phi)[slot]);
            if self.state.phi_sources.len() <= index {
                self.state.phi_sources.resize(2 * index + 1, Operand::OFF);
            }
            if self.state.phi_sources[index].is_off() {
                self.state.phi_sources[index] = if self.is_alias(phi, to) {
                    self.get(arg)
                } else {
                    self.phi_source(phi, arg)
                };
            }
        }
    }

    fn phi_source(&mut self, phi: Value, arg: Value) -> Operand {
        if self.state.values[phi].operand.is_off() {
            self.state.values[phi].operand = self.program.new_temp(self.class_of_phi(phi));
        }
        let class = self.class_of(phi);
        let source = match class.file {
            // Even an undefined flag must be 0 or 1, for `true | undefined` to be 1.
            File::Scalar if self.nir[phi].ty == Type::BOOL => self.flag(arg),
            _ if self.nir[arg].op == Op::Undef => return Operand::undefined(class.dwords()),
            File::Mask => self.mask(arg),
            File::Scalar => {
                let operand = self.get(arg);
                self.as_scalar(operand)
            }
            _ => self.get(arg),
        };
        let is_ready = source.bits().is_some()
            || (self.program.is_whole(source)
                && source.is_vector() == (class.file == File::Vector));
        if is_ready {
            source
        } else {
            self.copy(class, source)
        }
    }

    fn class_of(&self, phi: Value) -> Class {
        self.program.temps[self.state.values[phi]
            .operand
            .temp()
            .expect("a phi has a temp")]
    }

    /// An empty else arm stays free of copies, and so can vanish, if its sources are in registers before the branch.
    pub fn give_phi_sources_early(&mut self, first_else: BlockId, join: BlockId) {
        let arm = self.nir.blocks[first_else];
        if first_else.0 + 1 != join.0 || arm.insts.len > 0 || arm.jump.is_some() {
            return;
        }
        self.give_phi_sources(first_else, join);
        for &phi in self.nir.phis(join) {
            let index = self.source_index(phi, self.cfg.phi_slot(first_else));
            let source = self.state.phi_sources[index];
            if source.bits().is_some()
                && !self.is_alias(phi, join)
                && self.class_of(phi).file != File::Mask
            {
                self.state.phi_sources[index] = self.copy(self.class_of(phi), source);
            }
        }
    }

    pub fn emit_phis(&mut self, block: BlockId) {
        let sources = std::mem::take(&mut self.state.phi_sources);
        for &phi in self.nir.phis(block) {
            let (first, def) = (self.source_index(phi, 0), self.state.values[phi].operand);
            if self.is_alias(phi, block) {
                self.state.values[phi].operand = sources[first];
                continue;
            }

            let is_header = self
                .cfg
                .preds(block)
                .last()
                .is_some_and(|&last| last >= block);
            let per_lane =
                def.is_vector() || (def.file() == Some(File::Mask) && self.joins_waiting_lanes());
            let op = if per_lane {
                Pseudo::Phi
            } else {
                Pseudo::LinearPhi
            };
            match is_header {
                true => self.push(op, &[def], &[sources[first], Operand::OFF]),
                false => self.push(
                    op,
                    &[def],
                    &sources[first..first + self.nir.args(phi).len()],
                ),
            };
        }
        self.state.phi_sources = sources;
    }

    fn joins_waiting_lanes(&self) -> bool {
        self.block.is_some_and(|block| {
            self.program.blocks[block]
                .kind
                .contains(shc_machine::BlockKind::MERGE)
        })
    }

    pub fn complete_loop_phis(&mut self, header: BlockId) {
        for &phi in self.nir.phis(header) {
            if let Some(temp) = self.state.values[phi]
                .operand
                .temp()
                .filter(|_| !self.is_alias(phi, header))
            {
                let source = self.state.phi_sources[self.source_index(phi, 1)];
                self.program.operands_mut(self.state.definitions[temp]).1[1] = source;
            }
        }
    }
}
