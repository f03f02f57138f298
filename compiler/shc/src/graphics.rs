//! A graphics pipeline: its stages compiled together, and the registers of a draw.

use crate::drive::Runner;
use crate::pass::{Analyses, Pass};
use crate::pipeline::for_nir;
use crate::{Assumption, Binary, Compiler, Diagnostic, Error, Input, Options};
use crate::{RegisterWrite, Shader, ShaderStage, UnmatchedInputs};
use shc_abi::Interface;
use std::borrow::Cow;
use std::fmt::{self, Display};

/// One shader of a pipeline, and how to compile it.
#[derive(Clone, Copy, Debug)]
pub struct StageInput<'a> {
    /// The shader.
    pub input: Input<'a>,
    /// The stages must agree on the target and the [`state`](Options::state). The rest, such as the
    /// entry point and the wave size, is each stage's own.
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
    /// Puts together a vertex shader and perhaps a fragment shader that were each compiled alone.
    /// An input for which the vertex shader has no output is an error that names the location.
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
        let shader = |stage| self.stage(stage).map(Binary::graphics_shader);
        let fragment = shader(ShaderStage::Fragment);
        shader(ShaderStage::Vertex).map_or_else(Vec::new, |vertex| {
            shc_abi::pipeline_writes(&vertex, fragment.as_ref())
        })
    }
}

/// Takes them in the order in which they run.
fn check_stages(stages: impl Iterator<Item = ShaderStage>) -> Result<(), Diagnostic> {
    ShaderStage::check_pipeline(&Vec::from_iter(stages)).map_err(Diagnostic::new)
}

/// A stage whose compile has stopped to wait for the other.
struct Waiting {
    /// Its place among the inputs.
    index: usize,
    stage: ShaderStage,
    progress: Progress,
}

enum Progress {
    /// NIR that is optimised, and whose inputs and outputs are not lowered.
    Linkable(Box<Shader>, Vec<Assumption>),
    /// It came too far for linking, and has been compiled alone.
    Compiled(Box<Binary>),
}

impl Waiting {
    fn shader(&mut self) -> Option<&mut Shader> {
        match &mut self.progress {
            Progress::Linkable(shader, _) => Some(shader),
            Progress::Compiled(_) => None,
        }
    }
}

fn blaming<E: Into<Error>>(input: usize) -> impl Fn(E) -> PipelineError {
    move |error| PipelineError {
        input,
        error: error.into(),
    }
}

impl Compiler {
    /// Compiles a vertex shader and perhaps a fragment shader, in any order, as one pipeline.
    /// Linking drops the outputs that nothing reads, propagates constant and duplicate ones, and
    /// packs the rest, so the binaries are of use only together.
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

    pub(crate) fn drive_pipeline(
        &mut self,
        stages: &[StageInput],
        run: Runner,
    ) -> Result<Pipeline, PipelineError> {
        let mut waiting = Vec::new();
        for (index, &stage) in stages.iter().enumerate() {
            check_agreement(stages[0].options, stage.options).map_err(blaming(index))?;
            waiting.push(
                self.begin_stage(index, stage, run)
                    .map_err(blaming(index))?,
            );
        }
        waiting.sort_by_key(|stage| stage.stage);
        let last = waiting.last().map_or(0, |stage| stage.index);
        check_stages(waiting.iter().map(|stage| stage.stage)).map_err(blaming(last))?;

        let options = stages[last].options;
        let mut shaders: Vec<_> = waiting.iter_mut().filter_map(Waiting::shader).collect();
        let uses_views = shaders
            .iter()
            .any(|shader| shc_nir_passes::reads_view_index(shader));
        if let [vertex, fragment] = &mut shaders[..] {
            shc_nir_passes::share_bindings(vertex, fragment, &for_nir(options))
                .map_err(blaming(last))?;
        }
        let is_linked = shaders.len() == stages.len()
            && !stages
                .iter()
                .any(|stage| Pass::Link.is_named_in(&stage.options.skip));
        if let [vertex, rest @ ..] = &mut shaders[..]
            && is_linked
        {
            let fragment = rest.first_mut().map(|shader| &mut **shader);
            self.middle
                .link(vertex, fragment, &for_nir(options))
                .map_err(blaming(last))?;
        }

        let mut binaries = Vec::new();
        for Waiting {
            index, progress, ..
        } in waiting
        {
            let mut options = Cow::Borrowed(stages[index].options);
            // The vertex shader sends each view to its layer, whichever stage asks for views.
            if uses_views && options.state.multiview.is_none() {
                options.to_mut().state.multiview = Some(true);
            }
            let stage = StageInput {
                options: &options,
                ..stages[index]
            };
            binaries.push(
                self.finish_stage(progress, stage, run)
                    .map_err(blaming(index))?,
            );
        }
        Pipeline::checked(binaries, options.state.unmatched_inputs).map_err(blaming(last))
    }

    /// Does `link` and nothing else to the shaders of a text, if they are a pipeline.
    pub(crate) fn parse_and_link(
        &mut self,
        text: &str,
        options: &Options,
    ) -> Result<Vec<Shader>, Diagnostic> {
        let mut shaders = self.parser.parse(text)?;
        if shaders.len() > 1 {
            shaders.sort_by_key(|shader| shader.info.shader_stage);
            check_stages(shaders.iter().map(|shader| shader.info.shader_stage))?;
        }
        if let [vertex, fragment] = &mut shaders[..] {
            self.middle
                .link(vertex, Some(fragment), &for_nir(options))?;
        }
        Ok(shaders)
    }

    fn begin_stage(
        &mut self,
        index: usize,
        stage: StageInput,
        run: Runner,
    ) -> Result<Waiting, Error> {
        let StageInput { input, options } = stage;
        let done = self.begin(input, options, run)?;
        let shader_stage = self.shader_stage(done);
        let progress = if done < Pass::Link
            && self.shader.info.args.is_none()
            && !self.shader.info.is_from_driver
        {
            self.run_until(done, Pass::Optimize, input, options, run)?;
            let shader = Box::new(std::mem::take(&mut self.shader));
            Progress::Linkable(shader, std::mem::take(&mut self.assumptions))
        } else {
            self.run_until(done, Pass::Emit, input, options, run)?;
            Progress::Compiled(Box::new(self.binary()?.permitted_by(options)?))
        };
        Ok(Waiting {
            index,
            stage: shader_stage,
            progress,
        })
    }

    fn finish_stage(
        &mut self,
        progress: Progress,
        stage: StageInput,
        run: Runner,
    ) -> Result<Binary, Error> {
        let StageInput { input, options } = stage;
        match progress {
            Progress::Compiled(binary) => Ok(*binary),
            Progress::Linkable(shader, assumptions) => {
                self.shader = *shader;
                self.assumptions = assumptions;
                self.analysed = Analyses::empty();
                self.middle.restart();
                self.run_until(Pass::Optimize, Pass::Emit, input, options, run)?;
                self.binary()?.permitted_by(options)
            }
        }
    }
}

fn check_agreement(first: &Options, other: &Options) -> Result<(), Diagnostic> {
    if first.config.target != other.config.target || first.state != other.state {
        return Err(Diagnostic::new(
            "the stages of a pipeline must have the same target and the same state",
        ));
    }
    Ok(())
}
