//! The passes, in order.

use crate::pass::Pass;
use crate::{
    ArgKind, Assumption, Binary, Diagnostic, Error, Input, Options, Shader, Statistics, registers,
};
use shc_isa::ScratchSetup;
use shc_machine::{Bank, Program};
use shc_machine_passes::finish::{self, Code, Finisher, Output};
use shc_machine_passes::*;
use shc_nir::{Cfg, ConstructId, Value};
use shc_nir_passes::{Lcssa, MatrixPhis, analysis::Divergence};
use shc_select::{Selector, Uniformity};
use std::fmt::Display;

/// The memory of all passes. Keep one for each thread: later compiles use it again.
#[derive(Default)]
pub struct Compiler {
    pub(crate) shader: Shader,
    pub(crate) parser: shc_nir::Parser,
    pub(crate) reader: shc_spirv::Reader,
    middle: shc_nir_passes::Context,
    pub(crate) kernargs: Option<crate::Kernargs>,
    pub(crate) assumptions: Vec<Assumption>,
    cfg: Cfg,
    lcssa: Lcssa,
    matrix_phis: MatrixPhis,
    pub(crate) divergence: Divergence,

    pub(crate) program: Program,
    pub(crate) selector: Selector,
    exec: ExecLowering,
    dead_code: DeadCode,
    pub(crate) liveness: Liveness,
    /// Whether `liveness` describes `program` as it is.
    pub(crate) has_liveness: bool,
    scheduler: Scheduler,
    allocator: Allocator,
    pub(crate) expansion: Lowering,
    branches: BranchCleaner,
    peephole: Peephole,

    pub(crate) code: Code,
    finisher: Finisher,
    pub(crate) output: Output,
}

impl Compiler {
    pub fn new() -> Self {
        Self::default()
    }

    /// The same input and options always give the same bytes.
    pub fn compile(&mut self, input: Input, options: &Options) -> Result<Binary, Error> {
        self.compile_observed(input, options, &mut |_, _| {})
    }

    /// Calls `observer` after each of [`PASSES`](crate::PASSES) that runs, with its name and the program as it left it.
    /// That text can be edited, and compiled on from there.
    pub fn compile_observed(
        &mut self,
        input: Input,
        options: &Options,
        observer: &mut dyn FnMut(&'static str, &dyn Display),
    ) -> Result<Binary, Error> {
        self.drive(input, options, &mut |compiler, pass| {
            compiler.run(pass, options)?;
            observer(pass.name(), &compiler.display(pass));
            Ok(())
        })?;
        self.binary()?.permitted_by(options)
    }

    /// Runs only these passes, and gives the program's text. No pass that a later one needs may be missing.
    pub fn run_passes(
        &mut self,
        input: Input,
        options: &Options,
        passes: &[&str],
    ) -> Result<String, Error> {
        let mut done = self.read(input, options)?;
        for name in passes {
            let pass = Pass::named(name)?;
            pass.may_follow(done)?;
            self.step(pass, input, options, &mut |compiler, pass| {
                compiler.run(pass, options)
            })?;
            done = pass;
        }
        Ok(self.display(done).to_string())
    }

    /// What the last compile, or the last run of passes, has assumed of its input.
    pub fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    /// Takes the input through the passes that it has still to go through.
    pub(crate) fn drive(
        &mut self,
        input: Input,
        options: &Options,
        run: Runner,
    ) -> Result<(), Error> {
        options
            .skip
            .iter()
            .try_for_each(|name| Pass::named(name)?.may_be_skipped())?;
        let done = self.read(input, options)?;
        let is_wanted = |pass: &Pass| {
            (*pass == Pass::Read && done < Pass::Select || *pass > done)
                && !options.skip.iter().any(|name| name == pass.name())
        };
        Pass::ALL
            .into_iter()
            .filter(is_wanted)
            .try_for_each(|pass| self.step(pass, input, options, run))
    }

    pub(crate) fn run(&mut self, pass: Pass, options: &Options) -> Result<(), Error> {
        let (shader, program, config) = (&mut self.shader, &mut self.program, options.config);
        let for_nir = shc_nir_passes::Options {
            config,
            layout: options.layout.as_deref(),
            optimize: options.optimize && !options.skip.iter().any(|name| name == "optimize"),
        };
        let limits = |program: &Program| Limits::new(program, options.max_sgprs, options.max_vgprs);
        let keeps_liveness = matches!(pass, Pass::Schedule | Pass::Spill | Pass::Allocate);
        if keeps_liveness && !self.has_liveness {
            self.liveness.compute(program);
        }
        self.has_liveness = keeps_liveness;
        let liveness = &mut self.liveness;
        match pass {
            Pass::Read => {}
            Pass::Optimize => self.middle.optimize(shader, &for_nir)?,
            Pass::Lower => {
                self.middle.lower(shader, &for_nir)?;
                if options.hsa {
                    self.kernargs = Some(self.middle.adopt_hsa(
                        shader,
                        &for_nir,
                        options.kernarg_preload,
                    )?);
                }
            }
            Pass::Divergence => {
                self.cfg.compute(&shader.main);
                self.lcssa.run(&mut shader.main, &self.cfg)?;
                self.matrix_phis.run(&mut shader.main, &self.cfg);
                self.divergence.compute(&shader.main, &self.cfg);
            }
            Pass::Select => {
                self.selector.run(
                    shader,
                    &self.cfg,
                    &Analysed(&self.divergence),
                    config,
                    program,
                )?;
                program.float_mode = registers::float_mode(&shader.info)? as u8;
            }
            Pass::Exec => self.exec.run(program)?,
            Pass::DeadCode => self.dead_code.run(program),
            Pass::Schedule => {
                place_accumulators(program, liveness, limits(program));
                self.scheduler.run(program, liveness, limits(program))
            }
            Pass::Spill => {
                spill(program, liveness, limits(program)).and_then(|()| check_scratch(program))?
            }
            Pass::Allocate => {
                // The spiller does nothing if it has run, and lets the allocator be tried on its own.
                let limits = limits(program);
                spill(program, liveness, limits)?;
                self.allocator.always_compact = options.always_compact;
                self.allocator.run(
                    program,
                    liveness,
                    limits.at_no_cost(program, liveness.demand),
                    limits.for_temps(program),
                )?;
            }
            Pass::Expand => self.expansion.run(program)?,
            Pass::Branches => self.branches.run(program),
            Pass::Peephole => self.peephole.run(program),
            Pass::Emit => {
                emit(program, &mut self.code);
                pair_instructions(&mut self.code, program.config);
                let mut finishing = finish::Options::default();
                finishing.branch_range = finishing
                    .branch_range
                    .min(options.branch_range.unwrap_or(u32::MAX));
                self.finisher
                    .run(&self.code, program.config, &finishing, &mut self.output);
            }
        }
        self.note_done(pass);
        Ok(())
    }

    pub(crate) fn note_done(&mut self, pass: Pass) {
        match pass {
            Pass::Read => {}
            _ if pass < Pass::Select => self.shader.info.after_pass = Some(pass.name().into()),
            _ => self.program.after_pass = pass.name().into(),
        }
    }

    fn display(&self, pass: Pass) -> impl Display {
        std::fmt::from_fn(move |f| match pass {
            Pass::Divergence => self
                .shader
                .with_divergence(|value| self.divergence.is_divergent(value))
                .fmt(f),
            Pass::Emit => f.write_str(&shc_isa::disassemble(
                self.output.code(),
                self.program.config,
            )),
            _ if pass < Pass::Select => self.shader.fmt(f),
            _ => self.program.fmt(f),
        })
    }

    pub(crate) fn binary(&self) -> Result<Binary, Error> {
        let Program {
            config,
            resources,
            ref args,
            workgroup_size,
            ..
        } = self.program;
        let Usage {
            sgprs,
            vgprs,
            agprs,
            waves,
        } = Usage::of(&self.program);
        let statistics = Statistics {
            instructions: self.output.instructions,
            code_size: 4 * self.output.code_words as u32,
            sgprs,
            vgprs,
            agprs,
            shared_vgprs: resources.shared_vgprs,
            spilled_sgprs: resources.spilled[Bank::Sgpr],
            spilled_vgprs: resources.spilled[Bank::Vgpr],
            lds: resources.lds_bytes,
            scratch: resources.scratch_bytes,
            waves,
        };
        let registers = registers::encode(&self.program, &statistics)?;
        Ok(Binary {
            config,
            words: self.output.words.clone(),
            data_start: self.output.data_start,
            args: args.clone(),
            bindings: self.program.bindings.clone(),
            kernargs: self.kernargs.clone(),
            workgroup_size,
            rsrc: registers.rsrc,
            tmpring_size: registers.tmpring_size,
            dispatch_initiator: registers.dispatch_initiator,
            statistics,
            assumptions: self.assumptions.clone(),
        })
    }
}

/// Does one pass.
pub(crate) type Runner<'a> = &'a mut dyn FnMut(&mut Compiler, Pass) -> Result<(), Error>;

fn check_scratch(program: &Program) -> Result<(), Diagnostic> {
    let (bytes, has) = (program.resources.scratch_bytes, |kind| {
        program.args.iter().any(|arg| arg.kind == kind)
    });
    let limit = program.config.max_scratch_bytes();
    if bytes > limit {
        return Err(Diagnostic::new(format!(
            "a lane needs {bytes} bytes of scratch memory; the limit is {limit}"
        )));
    }
    let has_base = program.config.info().scratch_setup == ScratchSetup::Preset
        || ((has(ArgKind::Scratch) || has(ArgKind::FlatScratchInit))
            && has(ArgKind::ScratchOffset));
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
