//! The passes, in order.

use crate::{ArgKind, Binary, Diagnostic, Error, Input, Options, Shader, Statistics, registers};
use shc_isa::{ScratchSetup, hazards};
use shc_machine::{Bank, Program};
use shc_machine_passes::finish::{self, Code, Finisher, Output};
use shc_machine_passes::*;
use shc_nir::{Cfg, ConstructId, Function, Value};
use shc_nir_passes::backend::{Closer, Divergence};
use shc_select::{Selector, Uniformity};
use std::fmt::Display;

/// The names that [`Compiler::compile_observed`] reports, in order.
pub const PASSES: &[&str] = &[
    "read",
    "optimize",
    "lower",
    "divergence",
    "select",
    "exec",
    "dead-code",
    "schedule",
    "spill",
    "allocate",
    "expand",
    "branches",
    "peephole",
    "emit",
];

/// The most scratch memory that a lane can have.
const MAX_SCRATCH_BYTES: u32 = 128 << 10;

/// The memory of all passes. Keep one for each thread: later compiles use it again.
#[derive(Default)]
pub struct Compiler {
    shader: Shader,
    parser: shc_nir::Parser,
    reader: shc_spirv::Reader,
    middle: shc_nir_passes::Context,
    cfg: Cfg,
    closer: Closer,
    divergence: Divergence,

    program: Program,
    selector: Selector,
    exec: ExecLowering,
    dead_code: DeadCode,
    liveness: Liveness,
    scheduler: Scheduler,
    spiller: Spiller,
    allocator: Allocator,
    expansion: Lowering,
    branches: BranchCleaner,
    peephole: Peephole,

    code: Code,
    finisher: Finisher,
    output: Output,
}

/// Reports the end of each pass, and checks what it made if the options ask for that.
struct Watch<'a> {
    observer: &'a mut dyn FnMut(&'static str, &dyn Display),
    validates: bool,
}

impl Watch<'_> {
    fn after(
        &mut self,
        pass: &'static str,
        made: &dyn Display,
        check: impl FnOnce() -> Result<(), String>,
    ) -> Result<(), Error> {
        (self.observer)(pass, made);
        if self.validates { check().map_err(|cause| Error::Internal { pass, cause }) } else { Ok(()) }
    }

    fn nir(&mut self, pass: &'static str, shader: &Shader) -> Result<(), Error> {
        self.after(pass, shader, || shc_nir::validate(shader).map_err(|fault| fault.message))
    }

    fn machine(&mut self, pass: &'static str, program: &Program) -> Result<(), Error> {
        self.after(pass, program, || shc_machine::validate(program))
    }
}

impl Compiler {
    pub fn new() -> Self {
        Self::default()
    }

    /// The same input and options always give the same bytes.
    pub fn compile(&mut self, input: Input, options: &Options) -> Result<Binary, Error> {
        self.compile_observed(input, options, &mut |_, _| {})
    }

    /// Calls `observer` after each of [`PASSES`], with its name and the program as it left it.
    pub fn compile_observed(
        &mut self,
        input: Input,
        options: &Options,
        observer: &mut dyn FnMut(&'static str, &dyn Display),
    ) -> Result<Binary, Error> {
        crate::Config::new(options.config.target, options.config.wave_size)?;
        let mut watch = Watch { observer, validates: options.validate };
        self.read(input, options)?;
        watch.nir("read", &self.shader)?;
        let float_mode = registers::float_mode(&self.shader.info)?;
        self.transform_nir(options, &mut watch)?;
        self.select_and_allocate(options, &mut watch)?;
        self.emit(options, &mut watch)?;
        Ok(self.binary(float_mode))
    }

    fn read(&mut self, input: Input, options: &Options) -> Result<(), Diagnostic> {
        match input {
            Input::Nir(shader) => copy_shader(&mut self.shader, shader),
            Input::NirText(text) => {
                let mut shaders = self.parser.parse(text)?;
                if let Some(second) = shaders.get(1) {
                    return Err(Diagnostic::at(
                        second.info.source as usize,
                        "this is a second shader, where one is expected",
                    ));
                }
                self.shader = shaders.swap_remove(0);
            }
            Input::Spirv(module) => {
                let reading = shc_spirv::Options {
                    entry: options.entry.as_deref(),
                    specialization: &options.specialization,
                    wave_size: options.config.wave_size,
                    robust_buffer_access: options.robust_buffer_access,
                    simplify: options.optimize,
                };
                self.reader.read_into(module, &reading, &mut self.shader)?;
            }
        }
        Ok(())
    }

    fn transform_nir(&mut self, options: &Options, watch: &mut Watch) -> Result<(), Error> {
        let (shader, config) = (&mut self.shader, options.config);
        let options = shc_nir_passes::Options { config, layout: options.layout.as_deref(), optimize: options.optimize };
        self.middle.optimize(shader, &options)?;
        watch.nir("optimize", shader)?;
        self.middle.lower(shader, &options)?;
        watch.after("lower", shader, || {
            shc_nir::validate(shader)
                .and_then(|()| shc_nir_passes::check_lowered(shader, config))
                .map_err(|fault| fault.message)
        })?;
        self.cfg.compute(&shader.main);
        self.closer.run(&mut shader.main, &self.cfg);
        self.divergence.compute(&shader.main, &self.cfg);
        let marked = shader.with_divergence(|value| self.divergence.is_divergent(value));
        watch.after("divergence", &marked, || shc_nir::validate(shader).map_err(|fault| fault.message))
    }

    fn select_and_allocate(&mut self, options: &Options, watch: &mut Watch) -> Result<(), Error> {
        let (program, liveness) = (&mut self.program, &mut self.liveness);
        self.selector.run(&self.shader, &self.cfg, &Analysed(&self.divergence), options.config, program)?;
        watch.machine("select", program)?;
        self.exec.run(program);
        watch.machine("exec", program)?;
        self.dead_code.run(program);
        watch.machine("dead-code", program)?;

        let limits = Limits::new(program, options.max_sgprs, options.max_vgprs);
        liveness.compute(program);
        self.scheduler.run(program, liveness, limits);
        watch.machine("schedule", program)?;
        self.spiller.run(program, liveness, limits)?;
        check_scratch(program)?;
        watch.machine("spill", program)?;
        self.allocator.always_compact = options.always_compact;
        self.allocator.run(program, liveness, limits.at_no_cost(program, liveness.demand), limits.for_temps(program));
        watch.after("allocate", program, || shc_machine::validate(program).and_then(|()| check_allocation(program)))
    }

    fn emit(&mut self, options: &Options, watch: &mut Watch) -> Result<(), Error> {
        let (program, config) = (&mut self.program, options.config);
        self.expansion.run(program);
        (watch.observer)("expand", program);
        self.branches.run(program);
        (watch.observer)("branches", program);
        self.peephole.run(program);
        (watch.observer)("peephole", program);

        self.code.clear();
        emit(program, &mut self.code);
        pair_instructions(&mut self.code, config);
        self.code.constant_data.extend(&self.shader.info.constant_data);
        let mut finishing = finish::Options::default();
        finishing.branch_range =
            options.branch_range.map_or(finishing.branch_range, |range| range.min(finishing.branch_range));
        self.finisher.run(&self.code, config, &finishing, &mut self.output);
        let code = self.output.code();
        watch.after("emit", &std::fmt::from_fn(|f| f.write_str(&shc_isa::disassemble(code, config))), || {
            let findings =
                hazards::check(code, config, &hazards::CheckOptions::strictest()).map_err(|fault| fault.message)?;
            findings.first().map_or(Ok(()), |finding| Err(finding.render(|byte| format!("byte {byte:#x}"))))
        })
    }

    fn binary(&self, float_mode: u32) -> Binary {
        let Program { config, resources, ref args, .. } = self.program;
        let (info, Usage { sgprs, vgprs, waves }) = (&self.shader.info, Usage::of(&self.program));
        let statistics = Statistics {
            instructions: self.output.instructions,
            code_size: 4 * self.output.code_words as u32,
            sgprs,
            vgprs,
            shared_vgprs: resources.shared_vgprs,
            spilled_sgprs: resources.spilled[Bank::Sgpr],
            spilled_vgprs: resources.spilled[Bank::Vgpr],
            lds: resources.lds_bytes,
            scratch: resources.scratch_bytes,
            waves,
        };
        Binary {
            config,
            words: self.output.words.clone(),
            data_start: self.output.data_start,
            args: args.clone(),
            bindings: info.bindings.clone(),
            workgroup_size: info.workgroup_size,
            rsrc: [
                registers::rsrc1(config, &statistics, float_mode),
                registers::rsrc2(config, &statistics, args, info.workgroup_size),
                registers::rsrc3(config, &statistics),
            ],
            statistics,
        }
    }
}

/// A derived `clone_from` would give up the memory of the tables.
fn copy_shader(to: &mut Shader, from: &Shader) {
    (to.info, to.callees, to.source_map) = (from.info.clone(), from.callees.clone(), from.source_map.clone());
    let (to, Function { insts, operands, order, blocks, constructs, is_simplified }) = (&mut to.main, &from.main);
    to.insts.clone_from(insts);
    to.operands.clone_from(operands);
    to.order.clone_from(order);
    to.blocks.clone_from(blocks);
    to.constructs.clone_from(constructs);
    to.is_simplified = *is_simplified;
}

fn check_scratch(program: &Program) -> Result<(), Diagnostic> {
    let (bytes, has) = (program.resources.scratch_bytes, |kind| program.args.iter().any(|arg| arg.kind == kind));
    if bytes > MAX_SCRATCH_BYTES {
        return Err(Diagnostic::new(format!(
            "a lane needs {bytes} bytes of scratch memory; the limit is {MAX_SCRATCH_BYTES}"
        )));
    }
    let has_base = program.config.info().scratch_setup == ScratchSetup::Preset
        || (has(ArgKind::Scratch) && has(ArgKind::ScratchOffset));
    if bytes > 0 && !has_base {
        return Err(Diagnostic::new(
            "the shader needs scratch memory, but its `args` lack `scratch` or `scratch_offset`",
        ));
    }
    Ok(())
}

/// Selection does not depend on the NIR passes, so it takes their analysis through a trait.
struct Analysed<'a>(&'a Divergence);

impl Uniformity for Analysed<'_> {
    fn is_divergent(&self, value: Value) -> bool {
        self.0.is_divergent(value)
    }

    fn splits_lanes(&self, construct: ConstructId) -> bool {
        self.0.splits_lanes(construct)
    }

    fn loses_lanes(&self, construct: ConstructId) -> bool {
        self.0.loses_lanes(construct)
    }
}
