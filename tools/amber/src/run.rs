//! Carries out a script's commands in one configuration.

use crate::expect::verify;
use crate::program::{Program, Run};
use crate::script::{Check, Command, Pipeline, Script, WaveSize};
use shc_isa::{Config, Op};
use shc_support::Diagnostic;
use std::collections::BTreeSet;

/// A script stops after this many failed expectations.
const MAX_FAILURES: usize = 3;

/// Decides an `EXPECT` from the contents of all buffers, and the index of the one that it names.
type Judge<'a> = &'a mut dyn FnMut(&[Vec<u8>], usize, &Check) -> Result<(), Diagnostic>;

/// How shaders are compiled and run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What executes the shaders.
    pub engine: Engine,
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
    /// Why the script was not run: it requires a wave size that the target lacks.
    pub skipped: Option<Diagnostic>,
    /// Instructions, summed over all waves of all runs.
    pub executed: u64,
    /// The timing model's cycles, summed over all runs; 0 unless the simulator's `timing` is on.
    pub cycles: u64,
    /// Every machine op that was executed.
    pub ops: BTreeSet<Op>,
    /// The final contents of the buffers, in the order of their declarations.
    pub buffers: Vec<Vec<u8>>,
}

impl Report {
    /// Whether the script ran, and met every expectation.
    pub fn passed(&self) -> bool {
        self.failures.is_empty() && self.skipped.is_none()
    }
}

impl Pipeline<'_> {
    /// A required subgroup size overrides the configuration's.
    fn config(&self, base: Config) -> Result<Config, Diagnostic> {
        let wave_size = match self.wave_size {
            None => base.wave_size,
            Some(WaveSize::Exactly(size)) => size,
            Some(WaveSize::Smallest) if base.info().wave32 => 32,
            Some(WaveSize::Smallest) => 64,
        };
        Config::new(base.target, wave_size).map_err(|error| error.within(self.at))
    }
}

impl Script<'_> {
    /// The configuration that a shader's launch header names, if one does.
    pub fn own_config(&self) -> Option<Config> {
        self.shaders.iter().find_map(|shader| shader.own_config())
    }

    /// Runs the script from its initial buffers. A shader is compiled when its pipeline first runs.
    pub fn run(&self, config: Config, options: &Options) -> Report {
        self.run_checking(config, options, &mut |contents, buffer, check| {
            verify(self, contents, buffer, check)
        })
    }

    pub(crate) fn run_checking(&self, config: Config, options: &Options, judge: Judge) -> Report {
        let buffers = self
            .buffers
            .iter()
            .map(|buffer| buffer.data.clone())
            .collect();
        let mut report = Report {
            buffers,
            ..Report::default()
        };
        if let Some(at) = self
            .needs_matrices
            .filter(|_| !shc::has_matrix_instructions(config.target))
        {
            report.skipped = Some(Diagnostic::at(
                at,
                format!("{} has no matrix instructions", config.target),
            ));
            return report;
        }
        match self
            .pipelines
            .iter()
            .map(|pipeline| pipeline.config(config))
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(configs) => {
                let stopped = self.carry_out(&configs, options, judge, &mut report);
                report.failures.extend(stopped.err());
            }
            Err(reason) => report.skipped = Some(reason),
        }
        report
    }

    fn carry_out(
        &self,
        configs: &[Config],
        options: &Options,
        judge: Judge,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let mut programs: Vec<Option<Program>> = self.pipelines.iter().map(|_| None).collect();
        for command in self
            .steps
            .iter()
            .flat_map(|step| (0..step.times).flat_map(|_| &step.commands))
        {
            match *command {
                Command::Run {
                    at,
                    pipeline: index,
                    groups,
                } => {
                    let pipeline = &self.pipelines[index];
                    let program = match &mut programs[index] {
                        Some(program) => program,
                        empty => {
                            empty.insert(Program::build(self, pipeline, configs[index], options)?)
                        }
                    };
                    let run = Run {
                        at,
                        pipeline,
                        source: &self.shaders[pipeline.shader],
                        groups,
                    };
                    run.dispatch(program, options, report)?;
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
