//! Takes the shaders of a pipeline through the passes together.
//!
//! Each is read and optimised alone, and then waits. `link` works on all of them, and leaves one
//! shader for each hardware stage. Each of those goes on alone again.

use crate::drive::Runner;
use crate::graphics::check_stages;
use crate::pass::{Analyses, Pass};
use crate::pipeline::for_nir;
use crate::read::with_halves_joined;
use crate::{Assumption, Binary, Compiler, Diagnostic, Error, Options};
use crate::{Pipeline, PipelineError, Shader, ShaderStage, StageInput, UnmatchedInputs};
use std::borrow::Cow;

/// A stage whose compile has stopped to wait for the others.
struct Waiting {
    /// Its place among the inputs; of two that are merged, that of the later.
    index: usize,
    stage: ShaderStage,
    /// The stage that runs first in the same waves.
    merged_with: Option<ShaderStage>,
    /// Whether it holds the code of another input as well.
    has_two_inputs: bool,
    assumptions: Vec<Assumption>,
    progress: Progress,
}

enum Progress {
    /// NIR that is optimised, and whose inputs and outputs are not lowered.
    Linkable(Box<Shader>),
    /// NIR that a driver has lowered. It has only been read.
    FromDriver(Box<Shader>),
    /// It came too far for linking, and has been compiled alone.
    Compiled(Box<Binary>),
}

impl Waiting {
    fn linkable(&mut self) -> Option<&mut Shader> {
        match &mut self.progress {
            Progress::Linkable(shader) => Some(shader),
            _ => None,
        }
    }

    fn stages(&self) -> impl Iterator<Item = ShaderStage> {
        self.merged_with.into_iter().chain([self.stage])
    }
}

/// A fault that linking has found, and the stage in whose input it lies.
type Fault = (ShaderStage, Diagnostic);

fn blaming<E: Into<Error>>(input: usize) -> impl Fn(E) -> PipelineError {
    move |error| PipelineError {
        input,
        error: error.into(),
    }
}

/// An offset in code that came from two inputs could be one of either.
fn without_place(mut error: Error) -> Error {
    if let Error::Input(diagnostic) = &mut error {
        diagnostic.offset = None;
    }
    error
}

fn check_agreement(first: &Options, other: &Options) -> Result<(), Diagnostic> {
    if first.config.target != other.config.target || first.state != other.state {
        return Err(Diagnostic::new(
            "the stages of a pipeline must have the same target and the same state",
        ));
    }
    Ok(())
}

/// Refuses two shaders that are to share waves of different sizes.
fn check_wave_sizes(waiting: &[Waiting], inputs: &[StageInput]) -> Result<(), PipelineError> {
    for (first, second) in waiting.iter().zip(&waiting[1..]) {
        let shares_waves = second.merged_with.is_none()
            && matches!(
                second.stage,
                ShaderStage::TessellationControl | ShaderStage::Geometry
            );
        let [one, other] = [first, second].map(|it| inputs[it.index].options.config.wave_size);
        if shares_waves && one != other {
            return Err(blaming(second.index)(Diagnostic::new(format!(
                "the {} shader and the {} shader share their waves, and so must have one wave size",
                first.stage, second.stage
            ))));
        }
    }
    Ok(())
}

/// Joins a driver's shaders that make one hardware stage, and tells its copy shader what it exports.
fn join_drivers_stages(waiting: Vec<Waiting>) -> Result<Vec<Waiting>, PipelineError> {
    let mut joined: Vec<Waiting> = Vec::new();
    for mut stage in waiting {
        if let Progress::FromDriver(shader) = &mut stage.progress
            && let Some(before) = joined.last_mut()
            && let Progress::FromDriver(earlier) = &mut before.progress
        {
            if shc_nir_passes::are_halves(earlier, shader) {
                let [first, second] = [earlier, &mut *shader].map(|it| std::mem::take(&mut **it));
                **shader = shc_nir_passes::join_halves(first, second)
                    .map_err(|fault| blaming(stage.index)(without_place(fault.into())))?;
                stage.merged_with = Some(before.stage);
                stage.has_two_inputs = true;
                joined.pop();
            } else if stage.stage == ShaderStage::GeometryCopy {
                let info = &mut shader.info;
                info.outputs_written
                    .clone_from(&earlier.info.outputs_written);
                info.clip_distances = earlier.info.clip_distances;
                info.cull_distances = earlier.info.cull_distances;
                stage
                    .assumptions
                    .retain(|it| *it != Assumption::UnknownOutputs);
            }
        }
        joined.push(stage);
    }
    Ok(joined)
}

impl Compiler {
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
        check_stages(waiting.iter().flat_map(Waiting::stages)).map_err(blaming(last))?;
        check_wave_sizes(&waiting, stages)?;
        let mut waiting = join_drivers_stages(waiting)?;

        // The last stage before the rasteriser sends each view to its layer, whichever asks for views.
        let mut shaders = waiting.iter_mut().filter_map(Waiting::linkable);
        let uses_views = shaders.any(|shader| shc_nir_passes::reads_view_index(shader));
        let mut shaders = waiting.iter_mut().filter_map(Waiting::linkable);
        let mesh = shaders.find(|shader| shader.info.shader_stage == ShaderStage::Mesh);
        let mesh_output = mesh.map(|shader| shader.info.mesh.output);
        let options_of = |index: usize| {
            let mut options = Cow::Borrowed(stages[index].options);
            if mesh_output.is_some() && options.state.primitive.is_none() {
                options.to_mut().state.primitive = mesh_output;
            }
            if uses_views && options.state.multiview.is_none() {
                options.to_mut().state.multiview = Some(true);
            }
            options
        };
        let inputs = Vec::from_iter(waiting.iter().map(|it| (it.stage, it.index)));
        let blame = |(stage, fault): Fault| {
            let input = inputs.iter().find(|input| input.0 == stage);
            blaming(input.map_or(last, |input| input.1))(fault)
        };

        let skips = |stage: &StageInput| Pass::Link.is_named_in(&stage.options.skip);
        let count = waiting.len();
        let mut shaders: Vec<_> = waiting.iter_mut().filter_map(Waiting::linkable).collect();
        let options = options_of(last);
        shc_nir_passes::share_bindings(&mut shaders, &for_nir(&options)).map_err(blaming(last))?;
        if shaders.len() == count && !stages.iter().any(skips) {
            self.link(&mut shaders, &options).map_err(blame)?;
        }
        let waiting = self
            .form_hardware_stages(waiting, options_of)
            .map_err(blame)?;

        let mut binaries = Vec::new();
        for stage in waiting {
            let index = stage.index;
            let has_two_inputs = stage.has_two_inputs;
            let mut options = options_of(index);
            // Joining may have chosen a hardware stage that has only one size of wave.
            if let Progress::Linkable(shader) = &stage.progress
                && let Some(wave_size) = shader.info.wave_size
                && wave_size != options.config.wave_size
            {
                options.to_mut().config.wave_size = wave_size;
            }
            let input = StageInput {
                options: &options,
                ..stages[index]
            };
            let binary = self.finish_stage(stage, input, run);
            let placed = |error| {
                if has_two_inputs {
                    without_place(error)
                } else {
                    error
                }
            };
            binaries.push(binary.map_err(placed).map_err(blaming(index))?);
        }
        Pipeline::checked(binaries, options.state.unmatched_inputs).map_err(blaming(last))
    }

    /// Checks each stage against the one before it, and links the last two. They are in order.
    fn link(&mut self, shaders: &mut [&mut Shader], options: &Options) -> Result<(), Fault> {
        if options.state.unmatched_inputs == UnmatchedInputs::Refused {
            for (earlier, later) in shaders.iter().zip(&shaders[1..]) {
                shc_nir_passes::check_neighbours(earlier, later)
                    .map_err(|fault| (later.info.shader_stage, fault))?;
            }
        }
        let (last, fragment) = match shaders {
            [.., last, fragment] if fragment.info.shader_stage == ShaderStage::Fragment => {
                (last, Some(&mut **fragment))
            }
            [.., last] => (last, None),
            [] => return Ok(()),
        };
        (self.middle.link(last, fragment, &for_nir(options)))
            .map_err(|fault| (ShaderStage::Fragment, fault))
    }

    /// Makes hardware stages of the shaders before the rasteriser, if tessellation or geometry is
    /// among them.
    fn join_stages(
        &mut self,
        shaders: Vec<Shader>,
        options: &Options,
    ) -> Result<Vec<Shader>, Fault> {
        self.middle.join_stages(shaders, &for_nir(options))
    }

    fn form_hardware_stages<'a>(
        &mut self,
        mut waiting: Vec<Waiting>,
        options_of: impl Fn(usize) -> Cow<'a, Options>,
    ) -> Result<Vec<Waiting>, Fault> {
        let count = waiting.partition_point(|it| it.stage <= ShaderStage::GeometryCopy);
        let (parts, _) = waiting.split_at_mut(count);
        let is_unjoined =
            |it: &Waiting| matches!(it.progress, Progress::Linkable(_)) && it.merged_with.is_none();
        let Some(options) = parts.last().map(|last| options_of(last.index)) else {
            return Ok(waiting);
        };
        if count < 2 || !parts.iter().all(is_unjoined) {
            return Ok(waiting);
        }
        let shaders = parts
            .iter_mut()
            .filter_map(Waiting::linkable)
            .map(std::mem::take);
        let joined = self.join_stages(shaders.collect(), &options)?;
        let of_shader = |shader: Shader| {
            let stage = shader.info.shader_stage;
            let merged_with = shader.info.merged_with;
            // A copy shader has no input of its own, and goes with the one before it.
            let own = parts
                .iter()
                .rfind(|it| it.stage <= stage)
                .unwrap_or(&parts[0]);
            let first = parts.iter().find(|it| Some(it.stage) == merged_with);
            let sources = first.into_iter().chain([own]);
            Waiting {
                index: own.index,
                stage,
                merged_with,
                has_two_inputs: first.is_some(),
                assumptions: sources.flat_map(|it| it.assumptions.clone()).collect(),
                progress: Progress::Linkable(Box::new(shader)),
            }
        };
        let formed: Vec<_> = joined.into_iter().map(of_shader).collect();
        waiting.splice(..count, formed);
        Ok(waiting)
    }

    /// Does `link` and nothing else to the shaders of a text, if they are a pipeline.
    pub(crate) fn parse_and_link(
        &mut self,
        text: &str,
        options: &Options,
    ) -> Result<Vec<Shader>, Diagnostic> {
        let mut shaders = with_halves_joined(self.parser.parse(text)?)?;
        if shaders.len() < 2 {
            return Ok(shaders);
        }
        shaders.sort_by_key(|shader| shader.info.shader_stage);
        check_stages(shaders.iter().map(|shader| shader.info.shader_stage))?;
        self.link(&mut Vec::from_iter(&mut shaders), options)
            .map_err(|fault| fault.1)?;
        let count = shaders.partition_point(|it| it.info.shader_stage <= ShaderStage::GeometryCopy);
        if count >= 2 {
            let joined = self.join_stages(shaders.drain(..count).collect(), options);
            shaders.splice(..0, joined.map_err(|fault| fault.1)?);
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
        let info = &self.shader.info;
        let mut merged_with = info.merged_with;
        let progress = if done == Pass::Read && info.is_from_driver {
            Progress::FromDriver(Box::new(std::mem::take(&mut self.shader)))
        } else if done < Pass::Link && info.args.is_none() && !info.is_from_driver {
            self.run_until(done, Pass::Optimize, input, options, run)?;
            Progress::Linkable(Box::new(std::mem::take(&mut self.shader)))
        } else {
            self.run_until(done, Pass::Emit, input, options, run)?;
            let binary = self.binary()?.permitted_by(options)?;
            merged_with = binary.interface.merged_with();
            Progress::Compiled(Box::new(binary))
        };
        Ok(Waiting {
            index,
            stage: shader_stage,
            merged_with,
            has_two_inputs: false,
            assumptions: std::mem::take(&mut self.assumptions),
            progress,
        })
    }

    fn finish_stage(
        &mut self,
        stage: Waiting,
        input: StageInput,
        run: Runner,
    ) -> Result<Binary, Error> {
        let StageInput { input, options } = input;
        let (shader, done) = match stage.progress {
            Progress::Compiled(binary) => return Ok(*binary),
            Progress::FromDriver(shader) => (shader, Pass::Read),
            Progress::Linkable(shader) => (shader, Pass::Optimize),
        };
        self.shader = *shader;
        self.assumptions = stage.assumptions;
        self.analysed = Analyses::empty();
        self.middle.restart();
        self.run_until(done, Pass::Emit, input, options, run)?;
        self.binary()?.permitted_by(options)
    }
}
