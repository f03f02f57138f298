//! Instruction selection: turns NIR into machine IR, in one sweep.
//!
//! # The sweep
//!
//! Blocks are visited in program order, and each value is *selected* where it is defined. A rule
//! for its op appends instructions, and returns the operand that holds the result. Later rules
//! look that operand up. It may be a constant, or part of an older value, so many ops cost nothing.
//!
//! # Register files
//!
//! A wave has a scalar unit with SGPRs, which hold one value for all lanes, and a vector unit with
//! VGPRs, which hold one for each. A divergent value must be in VGPRs. A uniform one is better in
//! SGPRs, but stays in a VGPR if only the vector unit has its op. So the rule is one-way: *what is
//! in SGPRs is uniform*. Where a scalar is needed, `v_readfirstlane_b32` fetches it from a VGPR.
//! A value of 8 or 16 bits has a whole register, and the bits above it may be garbage.
//!
//! # Booleans
//!
//! A boolean has one of three forms, and is converted where a user needs another:
//!
//! | Form      | Held in                           | Used for                                   |
//! |-----------|-----------------------------------|--------------------------------------------|
//! | Lane mask | A bit for each lane, in SGPRs     | Whatever the vector unit compares or picks |
//! | Flag      | 0 or 1 in an SGPR                 | A uniform boolean that is kept             |
//! | scc       | The scalar unit's condition bit   | The step from a test to its one consumer   |
//!
//! # Fusing
//!
//! One instruction often does the work of two ops. This is tree tiling by maximal munch, as in
//! Appel's "Modern Compiler Implementation", but run forward: when the sweep reaches the outer op
//! the inner one has been emitted already. The rule reads the inner op's operands and emits the
//! fused instruction, and `dead-code` later drops what is left unused. Nothing is ever undone.
//!
//! # Legalising operands
//!
//! An instruction cannot read every operand from everywhere: the scalar unit reads no VGPR, and a
//! vector instruction reads only one or two SGPRs or literals. Rules ignore this. They name an op
//! and its sources, and the builder swaps or copies sources until the instruction can be encoded.
//!
//! # An example
//!
//! `%id` is divergent, and `%n` and `%m` are uniform:
//!
//! ```text
//! NIR                       machine IR
//! %a = imul %n, %m          %a:s1 = s_mul_i32 %n, %m           uniform, so on the scalar unit
//! %b = ishl %id, 2          %b:v1 = v_lshlrev_b32 2, %id       left for dead-code removal
//! %c = iadd %b, %a          %c:v1 = v_lshl_add_u32 %id, 2, %a  fused with the shift
//! %t = ult %c, %n           %t:mask = v_cmp_gt_u32 %n, %c      swapped: the SGPR must come first
//! %d = bcsel %t, %c, 0      %d:v1 = v_cndmask_b32 0, %c, %t
//! ```
//!
//! # The modules
//!
//! | Module     | Job                                                                       |
//! |------------|---------------------------------------------------------------------------|
//! | `values`   | What each NIR value has become, and whether a rule may fuse it            |
//! | `builder`  | Appends instructions, moves values between files, and legalises operands  |
//! | `alu`      | Arithmetic, booleans, conversions, packing and matrix products            |
//! | `memory`   | Loads, stores, atomics and barriers                                       |
//! | `image`    | Samples, and accesses to images and texel buffers                         |
//! | `subgroup` | Ops across the lanes of a wave                                            |
//! | `io`       | The values that a wave is launched with, interpolation and exports        |
//! | `control`  | Both control-flow graphs, phis, and where helper lanes run                |
//!
//! Requires: lowered NIR in LCSSA form, with its CFG and its divergence.
//! Ensures:  valid machine IR in SSA form, with both graphs. Pseudo-ops mark the divergent
//!           control flow and whole-quad mode, and nothing writes exec yet. The logical part of a
//!           block is entered only with an active lane. Some instructions may be unused.
//! Cost:     one scan to count uses, one more in a fragment shader, and one sweep. No rule searches
//!           further than a fixed depth.

mod alu;
mod builder;
mod control;
mod image;
mod io;
mod memory;
mod subgroup;
mod values;

use shc_isa::Config;
use shc_machine::{BlockId, Graph, InstId, Operand, Program, Temp};
use shc_nir::{self as nir, Cfg, Function, Info, Op, Properties, Shader, Value};
use shc_support::{Diagnostic, IdVec};
use std::ops::Range;

/// What selection needs to know of divergence.
pub trait Uniformity {
    /// Whether two active lanes can hold different values.
    fn is_divergent(&self, value: Value) -> bool;
    /// Whether some lanes can wait at the construct's end or else arm while others run.
    fn splits_lanes(&self, construct: nir::ConstructId) -> bool;
    /// Whether some lanes can jump out past the construct's end while others stay.
    fn loses_lanes(&self, construct: nir::ConstructId) -> bool;
}

/// The pass `select`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Selector {
    values: IdVec<Value, values::Selected>,
    /// The instruction that defines each temp.
    definitions: IdVec<Temp, InstId>,
    /// What each predecessor has left for each phi, at the index of that operand in NIR's pool.
    phi_sources: Vec<Operand>,
    /// The constructs around the place that the sweep has reached, innermost last.
    open_constructs: Vec<control::OpenConstruct>,
    /// The indices of those at whose next join lanes may be waiting, innermost last.
    waiting_joins: Vec<usize>,
    /// A temp for each dword of the launch arguments.
    launch_dwords: Vec<Operand>,
    /// The values that the open block has brought into another class.
    conversions: Vec<builder::Conversion>,
    /// The instructions of the open block.
    block_insts: Vec<InstId>,
    /// The exports that are to follow those.
    held_exports: Vec<InstId>,
    helpers: control::Helpers,
    strict_coordinates: image::StrictCoordinates,
    origins: Vec<Origin>,
}

/// The instructions that were made for a value, by their ids.
struct Origin {
    value: Value,
    insts: Range<u32>,
}

/// One run of the pass. Each module adds its rules as methods.
///
/// A rule returns `None` if it does not apply. If none does, the op is refused by name.
struct Selection<'a> {
    state: &'a mut Selector,
    info: &'a Info,
    nir: &'a Function,
    cfg: &'a Cfg,
    uniformity: &'a dyn Uniformity,
    program: &'a mut Program,
    config: Config,
    /// The block being read.
    nir_block: nir::BlockId,
    /// The index in it of the value at hand, or its length once the sweep is at its end.
    nir_index: usize,
    /// Counts the stretches of code in which exec stays the same. Each NIR block starts one.
    stretch: u32,
    /// The block being written. There is none after a jump, where nothing reaches.
    block: Option<BlockId>,
    /// Instructions are numbered as they are made, so those from this one on are in `block`.
    block_start: InstId,
    /// The first op that a rule has emitted although the target lacks it.
    missing_op: Option<shc_isa::Op>,
}

impl Selector {
    /// Replaces `program` with the shader's machine IR. Fails, with the op's name and place, if the
    /// target has no instructions for an op; or if the program outgrows its limits.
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
        self.open_constructs.clear();
        self.waiting_joins.clear();
        self.held_exports.clear();
        self.strict_coordinates = Default::default();
        self.origins.clear();
        let mut selection = Selection {
            state: self,
            info: &shader.info,
            nir: &shader.main,
            cfg,
            uniformity,
            program,
            config,
            nir_block: nir::BlockId(0),
            nir_index: 0,
            stretch: 0,
            block: None,
            block_start: InstId(0),
            missing_op: None,
        };
        selection.count_uses();
        selection.plan_helpers();
        selection.start_program();
        for block in shader.main.blocks.ids() {
            selection.select_block(block)?;
        }
        program.link_preds(Graph::Logical);
        program.link_preds(Graph::Linear);
        Ok(())
    }

    /// The instructions that the last run made for values, each with its value. Those of control
    /// flow have none.
    pub fn origins(&self) -> impl Iterator<Item = (InstId, Value)> {
        self.origins.iter().flat_map(|origin| {
            let insts = origin.insts.clone();
            insts.map(|inst| (InstId(inst), origin.value))
        })
    }

    /// What the last run turned a value into.
    pub fn operand(&self, value: Value) -> Operand {
        self.values[value].operand
    }
}

impl Selection<'_> {
    fn select_block(&mut self, block: nir::BlockId) -> Result<(), Diagnostic> {
        self.nir_block = block;
        // The phis were emitted when the sweep came to the join that starts this block.
        let phi_count = self.nir.phis(block).len();
        self.stretch += 1;
        self.nir_index = phi_count;
        for &value in &self.nir.block_insts(block)[phi_count..] {
            let first = self.program.insts.next_id().0;
            self.select_value(value)?;
            self.program.check_size()?;
            let insts = first..self.program.insts.next_id().0;
            self.state.origins.push(Origin { value, insts });
            self.nir_index += 1;
        }
        self.release_exports();
        self.leave_nir_block();
        self.program.check_size()
    }

    fn select_value(&mut self, value: Value) -> Result<(), Diagnostic> {
        let inst = &self.nir[value];
        if inst.op.is(Properties::EFFECT) && inst.op != Op::ExportAmd {
            self.release_exports();
        }
        self.end_helpers_before(inst.op);
        let result = match inst.op {
            Op::Barrier => self.barrier(value),
            Op::CmatMuladdAmd => self.matrix_product(value),
            Op::Bvh64IntersectRayAmd => self.intersect_ray(value),
            op if op.is(Properties::GRAPHICS) => self.graphics(value),
            op if op.is(Properties::IMAGE) => self.image_access(value),
            op if op.is(Properties::READS | Properties::WRITES) => self.memory_access(value),
            op if op.is(Properties::INTRINSIC) => {
                self.launch_value(value).or_else(|| self.subgroup(value))
            }
            _ => self.alu(value),
        };
        let cause = match (self.missing_op, result) {
            (None, Some(operand)) => {
                self.define(value, operand);
                return Ok(());
            }
            (Some(op), _) => format!("needs `{op}`, which {} lacks", self.config.target),
            (None, None) => {
                let nir::Type { bits, components } = inst.ty;
                format!("is not supported at {bits}x{components} bits")
            }
        };
        let message = format!("`{}` {cause}", inst.op.name());
        Err(Diagnostic::at(inst.source as usize, message))
    }

    /// An op that only graphics stages have.
    fn graphics(&mut self, value: Value) -> Option<Operand> {
        match self.nir[value].op {
            Op::LoadInput | Op::LoadInputVertex | Op::LoadInterpolatedInput => self.input(value),
            Op::PackUnormColorAmd | Op::PackSnormColorAmd => Some(self.pack_fractions(value)),
            Op::ExportAmd | Op::ExportRowAmd => self.export(value),
            Op::ExportDualSrcBlendAmd => self.export_dual_source(value),
            Op::SendmsgAmd => self.message(value),
            Op::IsSubgroupInvocationLtAmd => self.lanes_below_count(value),
            Op::LoadBufferAmd | Op::LoadTypedBufferAmd => self.indexed_load(value),
            Op::StoreBufferAmd => self.indexed_store(value),
            Op::GdsAtomicAddAmd => self.global_counter(value),
            Op::StrictWqmCoordAmd => self.strict_coordinates(value),
            Op::IsHelperInvocation => Some(self.helper_lanes()),
            op if op.is(Properties::KILLS) => Some(self.kill(value)),
            _ => None,
        }
    }
}
