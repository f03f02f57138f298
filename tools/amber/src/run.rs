//! Carries out a script's commands in one configuration.

use crate::clear::{ClearValues, clear};
use crate::device::Action;
use crate::draw::{DrawRun, GraphicsProgram};
use crate::expect::verify;
use crate::program::{Program, Run};
use crate::script::{Attached, Check, Command, Pipeline, Script, WaveSize};
use crate::tools::is_too_new_for_glslang;
use shc_gpu::{Descriptor, bindings_of};
use shc_isa::{Config, Features, Op};
use shc_support::{Diagnostic, HashMap};
use shc_texture::Image;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

/// A script stops after this many failed expectations.
const MAX_FAILURES: usize = 3;

/// Decides an `EXPECT` from the contents of all buffers, and the index of the one that it names.
pub type Judge<'a> = &'a mut dyn FnMut(&[Vec<u8>], usize, &Check) -> Result<(), Diagnostic>;

/// Carries out a `RUN`, given its place and the index of its pipeline.
type Runner<'a> = &'a mut dyn FnMut(usize, usize, Action, &mut Report) -> Result<(), Diagnostic>;

/// How shaders are compiled and run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What executes the shaders.
    pub engine: Engine,
    /// The convention by which shaders are compiled and launched. Unless it lists the bindings,
    /// they are those of the pipeline.
    pub convention: shc::Convention,
    /// Whether the compiler optimises.
    pub optimize: bool,
    /// The passes to leave out.
    pub skip: Vec<String>,
    /// The most VGPRs that a shader may use before it spills.
    pub max_vgprs: Option<u32>,
    /// The same for SGPRs.
    pub max_sgprs: Option<u32>,
    /// For tests: the farthest that one branch may jump, in dwords.
    pub branch_range: Option<u32>,
    /// For tests: the allocator packs all registers afresh for every tuple.
    pub always_compact: bool,
    /// How machine code is simulated.
    pub simulator: shc_gpu::Options,
    /// Every dispatch on the interpreter starts from this.
    pub(crate) interpreter: shc_nir::Dispatch,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::Simulator,
            convention: shc::Convention::new(),
            optimize: true,
            skip: Vec::new(),
            max_vgprs: None,
            max_sgprs: None,
            branch_range: None,
            always_compact: false,
            simulator: Default::default(),
            interpreter: Default::default(),
        }
    }
}

/// What executes the shaders. Comparing engines tells which part of the compiler is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Their machine code runs on the simulator.
    Simulator,
    /// The same, from an HSA code object.
    CodeObject {
        /// Whether the first arguments arrive in SGPRs, on a target that can do that.
        preload: bool,
    },
    /// Their NIR runs on the reference interpreter, as it was read.
    Interpreter,
    /// The same, after the optimiser.
    InterpreterOptimized,
    /// The same, after the optimiser and lowering: as the back end receives it.
    InterpreterLowered,
}

/// What became of a script.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The first expectations that failed, and the fault that stopped the script, if one did.
    pub failures: Vec<Diagnostic>,
    /// Why the script was not run: it requires something that the target, shc or glslang lacks.
    pub skipped: Option<Diagnostic>,
    /// Instructions, summed over all waves of all runs.
    pub executed: u64,
    /// The timing model's cycles, summed over all runs; 0 unless the simulator's `timing` is on.
    pub cycles: u64,
    /// Every machine op that was executed.
    pub ops: BTreeSet<Op>,
    /// The graphics stages in which a compiled shader has spilled VGPRs.
    pub spilling: BTreeSet<shc_abi::ShaderStage>,
    /// The final contents of the buffers and images, in the order of their declarations.
    pub buffers: Vec<Vec<u8>>,
}

impl Report {
    /// Whether the script ran, and met every expectation.
    pub fn passed(&self) -> bool {
        self.failures.is_empty() && self.skipped.is_none()
    }
}

impl Pipeline<'_> {
    /// The configuration of each stage. A required subgroup size overrides that of `base`.
    fn configs(&self, base: Config) -> Result<Vec<Config>, Diagnostic> {
        let config = |attached: &Attached| {
            let wave_size = match self.wave_sizes[attached.stage as usize] {
                None => base.wave_size,
                Some(WaveSize::Exactly(size)) => size,
                Some(WaveSize::Smallest) if base.info().wave32 => 32,
                Some(WaveSize::Smallest) => 64,
            };
            Config::new(base.target, wave_size).map_err(|error| error.within(self.at))
        };
        self.stages.iter().map(config).collect()
    }
}

impl Script<'_> {
    /// The bindings of the first pipeline, for a convention to place.
    pub fn bindings(&self) -> Vec<shc::BindingLayout> {
        let bindings = self
            .pipelines
            .iter()
            .take(1)
            .flat_map(|pipeline| bindings_of(&pipeline.descriptors));
        let unplaced = |elements: &[Descriptor]| {
            let first = &elements[0];
            shc::BindingLayout::new(first.set, first.binding, first.kind, elements.len() as u32)
        };
        bindings.map(unplaced).collect()
    }

    /// The configuration that a shader's launch header names, if one does.
    pub fn own_config(&self) -> Option<Config> {
        self.shaders.iter().find_map(|shader| shader.own_config())
    }

    /// Why it is skipped on every target: it needs an extension or a format that none has.
    pub fn lacks(&self) -> Option<&Diagnostic> {
        self.lacks.as_ref()
    }

    /// Runs the script from its initial buffers. A shader is compiled when its pipeline first runs.
    pub fn run(&self, config: Config, options: &Options) -> Report {
        self.run_checking(config, options, &mut |contents, buffer, check| {
            verify(self, contents, buffer, check)
        })
    }

    pub(crate) fn run_checking(&self, config: Config, options: &Options, judge: Judge) -> Report {
        let configs = match self
            .check_engine(options.engine)
            .and_then(|()| self.configs(config))
        {
            Ok(configs) => configs,
            Err(reason) => return self.skipped(reason),
        };
        let target = config.target;
        let mut programs: Vec<Option<Program>> = self.pipelines.iter().map(|_| None).collect();
        // A draw's topology and vertex data are part of what its shaders are compiled for.
        let mut graphics_programs = HashMap::default();
        self.report_of(judge, &mut |at, index, action, report| {
            let pipeline = &self.pipelines[index];
            let configs = &configs[index];
            match action {
                Action::Dispatch(groups) => {
                    let program = match &mut programs[index] {
                        Some(program) => program,
                        empty => empty.insert(Program::build(self, pipeline, configs[0], options)?),
                    };
                    let run = Run {
                        at,
                        pipeline,
                        source: &self.shaders[pipeline.stages[0].shader],
                        groups,
                        target,
                    };
                    run.dispatch(program, options, report)
                }
                Action::Draw(drawing) => {
                    let program = match graphics_programs.entry((index, drawing.graphics_state())) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(empty) => {
                            let (_, state) = empty.key();
                            let new =
                                GraphicsProgram::build(self, pipeline, state, configs, options);
                            empty.insert(new?)
                        }
                    };
                    let run = DrawRun {
                        script: self,
                        at,
                        pipeline,
                        drawing,
                        target,
                    };
                    run.draw(program, options, report)
                }
            }
        })
    }

    /// The configurations of each pipeline, or why the target cannot run the script.
    fn configs(&self, config: Config) -> Result<Vec<Vec<Config>>, Diagnostic> {
        if let Some(reason) = &self.lacks {
            return Err(reason.clone());
        }
        let target = config.target;
        let lacks = |at, what: &str| Err(Diagnostic::at(at, format!("{target} has no {what}")));
        if let Some(at) = self.needs_matrices
            && !shc::has_matrix_instructions(target)
        {
            return lacks(at, "matrix instructions");
        }
        if let Some(at) = self.needs_rays
            && !shc::has_ray_queries(target)
        {
            return lacks(at, "ray instructions");
        }
        if let Some(at) = self.needs_graphics
            && !target.info().has(Features::GRAPHICS)
        {
            return lacks(at, "graphics stages");
        }
        let has_meshes = |it: &&Pipeline| it.graphics.iter().any(|it| it.has_meshes);
        if let Some(pipeline) = self.pipelines.iter().find(has_meshes)
            && !target.info().has_rdna2_rasteriser()
        {
            return lacks(pipeline.at, "mesh shaders");
        }
        if let Some(at) = self.needs_images
            && !target.info().has(Features::IMAGES)
        {
            return lacks(at, "image instructions");
        }
        if let Some(at) = self.too_many_samples {
            return lacks(
                at,
                &format!("images of over {} samples", Image::MAX_SAMPLES),
            );
        }
        self.pipelines.iter().map(|it| it.configs(config)).collect()
    }

    /// Why the engine cannot run the script, if it passes only buffers and the script binds more.
    fn check_engine(&self, engine: Engine) -> Result<(), Diagnostic> {
        let makes_primitives = |it: &&Pipeline| it.graphics.iter().any(|it| it.makes_primitives);
        if let Some(pipeline) = self.pipelines.iter().find(makes_primitives)
            && matches!(engine, Engine::Interpreter | Engine::InterpreterOptimized)
        {
            let cause = "the interpreter draws only with vertex and fragment shaders";
            return Err(Diagnostic::at(pipeline.at, cause));
        }
        let name = match engine {
            Engine::CodeObject { .. } => "an HSA launch",
            Engine::InterpreterLowered => "the interpreter of lowered NIR",
            _ => return Ok(()),
        };
        if let Some(at) = self.needs_graphics {
            return Err(Diagnostic::at(at, format!("{name} cannot draw")));
        }
        for pipeline in &self.pipelines {
            let mut kinds = pipeline
                .descriptors
                .iter()
                .map(|descriptor| descriptor.kind);
            if let Some(kind) = kinds.find(|&kind| kind != shc::DescriptorKind::Buffer) {
                return Err(Diagnostic::at(
                    pipeline.at,
                    format!("{name} takes only buffers, and no `{kind}`"),
                ));
            }
        }
        Ok(())
    }

    fn initial_report(&self) -> Report {
        Report {
            buffers: self.buffers.iter().map(|it| it.data.clone()).collect(),
            ..Report::default()
        }
    }

    pub(crate) fn skipped(&self, reason: Diagnostic) -> Report {
        Report {
            skipped: Some(reason),
            ..self.initial_report()
        }
    }

    pub(crate) fn report_of(&self, judge: Judge, runner: Runner) -> Report {
        let mut report = self.initial_report();
        match self.carry_out(judge, runner, &mut report) {
            Err(cause) if is_too_new_for_glslang(&cause) && report.failures.is_empty() => {
                report.skipped = Some(cause)
            }
            stopped => report.failures.extend(stopped.err()),
        }
        report
    }

    fn carry_out(
        &self,
        judge: Judge,
        runner: Runner,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let mut clear_values = vec![ClearValues::default(); self.pipelines.len()];
        for command in self
            .steps
            .iter()
            .flat_map(|step| (0..step.times).flat_map(|_| &step.commands))
        {
            match *command {
                Command::Run {
                    at,
                    pipeline,
                    groups,
                } => runner(at, pipeline, Action::Dispatch(groups), report)?,
                Command::Draw {
                    at,
                    pipeline,
                    ref drawing,
                } => runner(at, pipeline, Action::Draw(drawing), report)?,
                Command::SetClearValue { pipeline, value } => clear_values[pipeline].set(value),
                Command::Clear { pipeline } => {
                    if let Some(graphics) = &self.pipelines[pipeline].graphics {
                        clear(
                            &graphics.targets,
                            &clear_values[pipeline],
                            &mut report.buffers,
                        );
                    }
                }
                Command::Copy { from, to } => report.buffers[to] = report.buffers[from].clone(),
                Command::Expect { buffer, ref check } => {
                    report
                        .failures
                        .extend(judge(&report.buffers, buffer, check).err());
                    if report.failures.len() == MAX_FAILURES {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
