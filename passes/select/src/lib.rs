//! Instruction selection: NIR to machine IR, in one sweep.
//!
//! Each value is emitted where it is defined. A rule that fuses an operand's instruction into its user emits both
//! again as one, and leaves the first to dead-code removal. A value in scalar registers is uniform; a uniform value
//! may still be in a VGPR, and its first lane is read where a scalar is needed.
//!
//! Requires: lowered NIR whose constructs are closed, and its divergence.
//! Ensures:  valid machine IR with both graphs; divergent control flow is marked by structure ops, and every logical
//!           part is entered with at least one active lane.

mod barrier;
mod booleans;
mod control;
mod emit;
mod floats;
mod fusions;
mod integers;
mod launch;
mod matrix;
mod memory;
mod mixed;
mod moves;
mod parts;
mod phis;
mod scalar_floats;
mod subgroup;
mod values;

use shc_isa::Config;
use shc_machine::{BlockId, InstId, Operand, Program, Temp};
use shc_nir::{self as nir, Cfg, Function, Info, Kind, Op, Properties, Shader, Value};
use shc_support::{Diagnostic, IdVec};
use std::ops::Range;

/// What selection needs to know of divergence.
pub trait Uniformity {
    fn is_divergent(&self, value: Value) -> bool;
    /// Whether some lanes can wait at the construct's end or else arm while others run.
    fn splits_lanes(&self, construct: nir::ConstructId) -> bool;
    /// Whether some lanes can jump out past the construct's end while others stay.
    fn loses_lanes(&self, construct: nir::ConstructId) -> bool;
}

/// The buffers of selection, kept between shaders.
#[derive(Default)]
pub struct Selector {
    values: IdVec<Value, values::Selected>,
    definitions: IdVec<Temp, InstId>,
    /// Parallel to the operands of NIR's phis.
    phi_sources: Vec<Operand>,
    frames: Vec<control::Frame>,
    /// The frames at whose next join lanes may be waiting, innermost last.
    rejoins: Vec<usize>,
    args: Vec<Operand>,
    copies: Vec<emit::Copy>,
    insts: Vec<InstId>,
    /// The instructions that were made for each value in turn.
    origins: Vec<(Value, Range<u32>)>,
}

struct Selection<'a> {
    state: &'a mut Selector,
    info: &'a Info,
    nir: &'a Function,
    cfg: &'a Cfg,
    uniformity: &'a dyn Uniformity,
    program: &'a mut Program,
    config: Config,
    nir_block: nir::BlockId,
    /// The block being written; none where nothing reaches.
    block: Option<BlockId>,
    /// Instructions are numbered as they are made, so those from this one on are in the block.
    block_start: InstId,
    /// An op that was asked for although the target lacks it.
    missing: Option<shc_isa::Op>,
}

impl Selector {
    pub fn run(
        &mut self,
        shader: &Shader,
        cfg: &Cfg,
        uniformity: &dyn Uniformity,
        config: Config,
        program: &mut Program,
    ) -> Result<(), Diagnostic> {
        program.reset(config);
        self.definitions.clear();
        self.phi_sources.clear();
        self.frames.clear();
        self.rejoins.clear();
        self.origins.clear();
        let (info, nir, nir_block) = (&shader.info, &shader.main, nir::BlockId(0));
        let mut selection = Selection {
            state: self,
            info,
            nir,
            cfg,
            uniformity,
            program,
            config,
            nir_block,
            block: None,
            block_start: InstId(0),
            missing: None,
        };
        selection.count_uses();
        selection.start_program();
        for block in nir.blocks.ids() {
            selection.nir_block = block;
            for &value in &nir.block_insts(block)[nir.phis(block).len()..] {
                let first = selection.program.insts.next_id().0;
                selection.select(value)?;
                selection.program.check_size()?;
                selection
                    .state
                    .origins
                    .push((value, first..selection.program.insts.next_id().0));
            }
            selection.leave_nir_block();
            selection.program.check_size()?;
        }
        for graph in [shc_machine::Graph::Logical, shc_machine::Graph::Linear] {
            program.link_preds(graph);
        }
        Ok(())
    }

    /// The instructions that the last run made for values, each with its value. Those of control flow have none.
    pub fn origins(&self) -> impl Iterator<Item = (InstId, Value)> {
        self.origins
            .iter()
            .flat_map(|(value, made)| made.clone().map(|inst| (InstId(inst), *value)))
    }

    /// What the last run turned a value into.
    pub fn operand(&self, value: Value) -> Operand {
        self.values[value].operand
    }
}

impl Selection<'_> {
    fn select(&mut self, value: Value) -> Result<(), Diagnostic> {
        let (inst, info) = (&self.nir[value], self.nir[value].op.info());
        let result = match inst.op {
            Op::Barrier => self.barrier(value),
            Op::CmatMuladdAmd => self.matrix_product(value),
            _ if inst.op.is(Properties::READS | Properties::WRITES) => self.memory(value),
            _ if inst.op.is(Properties::INTRINSIC) => {
                self.launch_value(value).or_else(|| self.subgroup(value))
            }
            _ if inst.ty == nir::Type::BOOL => self.boolean(value),
            _ if info
                .operands
                .first()
                .is_some_and(|slot| slot.kind == Kind::Float) =>
            {
                self.float(value)
            }
            _ => self
                .integer(value)
                .or_else(|| self.movement(value))
                .or_else(|| self.float(value)),
        };
        let refusal = |cause: String| {
            Diagnostic::at(
                inst.source as usize,
                format!("`{}` {cause}", inst.op.name()),
            )
        };
        if let Some(op) = self.missing {
            return Err(refusal(format!(
                "needs `{op}`, which {} lacks",
                self.config.target
            )));
        }
        let operand = result.ok_or_else(|| {
            refusal(format!(
                "is not supported at {}x{} bits",
                inst.ty.bits, inst.ty.components
            ))
        })?;
        self.define(value, operand);
        Ok(())
    }
}
