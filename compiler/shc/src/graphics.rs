//! A graphics pipeline: its binaries, and the registers of a draw. `linking.rs` compiles one.

use crate::{Binary, Compiler, Diagnostic, Error, Input, Options};
use crate::{RegisterWrite, ShaderStage, UnmatchedInputs};
use shc_abi::Interface;
use std::fmt::{self, Display};

/// One shader of a pipeline, and how to compile it.
#[derive(Clone, Copy, Debug)]
pub struct StageInput<'a> {
    /// The shader.
    pub input: Input<'a>,
    /// The stages must agree on the target and the [`state`](Options::state). The rest, such as the
    /// entry point and the wave size, is each stage's own. Two shaders that share a hardware stage
    /// must have one wave size, and are lowered with the options of the later.
    pub options: &'a Options,
}

/// The compiled shaders of a draw.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pipeline {
    /// A binary for each hardware stage, in the order in which they run.
    pub stages: Vec<Binary>,
}

/// Why a pipeline gave no code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineError {
    /// The index of the input at fault. Where two do not match, it is that of the later stage.
    pub input: usize,
    /// The fault. An offset counts bytes of that input.
    pub error: Error,
}

impl Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for PipelineError {}

impl From<PipelineError> for Error {
    fn from(fault: PipelineError) -> Self {
        fault.error
    }
}

impl Pipeline {
    /// Puts together hardware stages that were compiled apart. A fragment input for which there is
    /// no output is an error that names the location.
    pub fn new(stages: Vec<Binary>) -> Result<Self, Error> {
        Self::checked(stages, UnmatchedInputs::Refused)
    }

    pub(crate) fn checked(
        mut stages: Vec<Binary>,
        unmatched: UnmatchedInputs,
    ) -> Result<Self, Error> {
        stages.sort_by_key(Binary::stage);
        check_stages(stages.iter().flat_map(Binary::stages))?;
        if stages
            .iter()
            .any(|it| it.config.target != stages[0].config.target)
        {
            return Err(Diagnostic::new("the stages are for different chips").into());
        }
        let has = |is_wanted: fn(&Binary) -> bool| stages.iter().any(is_wanted);
        if has(|it| matches!(it.interface, Interface::Geometry(_)))
            != has(|it| it.stage() == ShaderStage::GeometryCopy)
        {
            let cause =
                "a geometry shader has a copy shader if it runs in the legacy stage, and only then";
            return Err(Diagnostic::new(cause).into());
        }
        if let [.., last, fragment] = &stages[..]
            && let (Interface::Vertex(vertex), Interface::Fragment(fragment)) =
                (&last.interface, &fragment.interface)
        {
            shc_abi::check_interfaces(vertex, fragment, unmatched).map_err(Diagnostic::new)?;
        }
        Ok(Self { stages })
    }

    /// The binary that holds a stage, if the pipeline has it. Two stages may share one.
    pub fn stage(&self, stage: ShaderStage) -> Option<&Binary> {
        (self.stages.iter()).find(|binary| binary.stages().any(|own| own == stage))
    }

    /// Every register that a draw must write for the shaders. The fixed-function state is the
    /// driver's own.
    pub fn registers(&self) -> Vec<RegisterWrite> {
        // A task shader has the registers of a dispatch.
        let is_task = |binary: &&Binary| binary.stage() == ShaderStage::Task;
        let (tasks, others): (Vec<_>, Vec<_>) = self.stages.iter().partition(is_task);
        let mut shaders: Vec<_> = others.into_iter().map(Binary::graphics_shader).collect();
        let fragment = shaders.pop_if(|last| last.interface.fragment().is_some());
        let of_tasks = tasks.into_iter().flat_map(Binary::registers);
        of_tasks
            .chain(shc_abi::pipeline_writes(&shaders, fragment.as_ref()))
            .collect()
    }
}

/// Takes them in the order in which they run.
pub(crate) fn check_stages(stages: impl Iterator<Item = ShaderStage>) -> Result<(), Diagnostic> {
    ShaderStage::check_pipeline(&Vec::from_iter(stages)).map_err(Diagnostic::new)
}

impl Compiler {
    /// Compiles the shaders of a draw, in any order, as one pipeline.
    /// Linking drops the outputs that nothing reads, propagates constant and duplicate ones, and
    /// packs the rest, so the binaries are of use only together. Two shaders that share a
    /// hardware stage give one binary, and a geometry shader may give a copy shader as well.
    pub fn compile_pipeline(&mut self, stages: &[StageInput]) -> Result<Pipeline, PipelineError> {
        self.compile_pipeline_traced(stages, &mut |_, _, _| {})
    }

    /// Calls `observer` as [`compile_traced`](Self::compile_traced) does, and with the stage. Every
    /// stage comes as far as `link` before any goes on.
    pub fn compile_pipeline_traced(
        &mut self,
        stages: &[StageInput],
        observer: &mut dyn FnMut(ShaderStage, &'static str, &dyn Display),
    ) -> Result<Pipeline, PipelineError> {
        self.drive_pipeline(stages, &mut |compiler, pass, options| {
            compiler.run(pass, options)?;
            observer(
                compiler.shader_stage(pass),
                pass.name(),
                &compiler.display(pass),
            );
            Ok(())
        })
    }
}
