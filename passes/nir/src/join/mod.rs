//! Joining: turns the shaders before the rasteriser into one shader for each hardware stage.
//!
//! ```text
//! vertex, control, evaluation, geometry    ->    vertex + control,  evaluation + geometry,  copy
//! ```
//!
//! It goes from the last shader to the first, so that an output which nothing reads takes along the
//! inputs that only it has needed.
//!
//! Requires: valid NIR of a pipeline's stages in order, whose inputs and outputs are not lowered.
//! Ensures:  each result can be lowered alone. Both shaders of tessellation have all its modes, and
//!           the same `patch_record`. No shader stores an output that the next does not read.

mod copies;
mod merge;

pub use merge::merged_header;

use crate::lower::legalize::geometry::{LEGACY_WAVE_SIZE, copy_shader};
use crate::lower::legalize::merged::{Indexed, Record};
use crate::lower::legalize::tessellation::levels_of;
use crate::optimize::inline_calls;
use crate::{Context, Options};
use shc_abi::{ShaderStage, TessellationModes, Varying};
use shc_nir::*;
use shc_support::Diagnostic;

impl Context {
    /// Joins the shaders of a pipeline but for its fragment shader. The error has the stage at fault.
    pub fn join_stages(
        &mut self,
        mut shaders: Vec<Shader>,
        options: &Options,
    ) -> Result<Vec<Shader>, (ShaderStage, Diagnostic)> {
        use ShaderStage::{Geometry, TessellationControl, TessellationEvaluation};
        self.restart();
        let blaming = |stage: ShaderStage| move |error: Diagnostic| (stage, error);
        for shader in &mut shaders {
            inline_calls(shader).map_err(blaming(shader.info.shader_stage))?;
            if options.optimize {
                copies::forward_copied_inputs(&mut shader.main);
            }
        }
        let mut joined = Vec::new();
        while let Some(mut later) = shaders.pop() {
            let stage = later.info.shader_stage;
            if matches!(stage, TessellationControl | Geometry)
                && let Some(mut first) = shaders.pop()
            {
                let first_stage = first.info.shader_stage;
                self.connect(&mut first, &mut later)
                    .map_err(blaming(stage))?;
                if first_stage == TessellationEvaluation
                    && let Some(control) = shaders.last_mut()
                {
                    self.connect(control, &mut first)
                        .map_err(blaming(first_stage))?;
                }
                later = merge::merge(first, later).map_err(blaming(stage))?;
                if stage == Geometry {
                    joined.extend(
                        self.prepare_geometry(&mut later, options)
                            .map_err(blaming(stage))?,
                    );
                }
            } else if stage == TessellationEvaluation
                && let Some(control) = shaders.last_mut()
            {
                self.connect(control, &mut later).map_err(blaming(stage))?;
            }
            joined.push(later);
        }
        joined.reverse();
        Ok(joined)
    }

    /// Gives the copy shader, if the legacy stage is needed. That has only wide waves, which a shader
    /// gets whatever was asked for, unless it could tell.
    fn prepare_geometry(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<Option<Shader>, Diagnostic> {
        let mut wide = *options;
        wide.config.wave_size = LEGACY_WAVE_SIZE;
        self.replay.live.compute(&shader.main);
        let copy = copy_shader(shader, &self.replay.live, &wide)?;
        let function = &shader.main;
        if copy.is_some()
            && !function
                .values()
                .any(|value| sees_its_wave(function[value].op))
        {
            shader.info.wave_size = Some(LEGACY_WAVE_SIZE);
        }
        Ok(copy)
    }

    /// Leaves a shader only the outputs that the next one reads.
    fn connect(&mut self, writer: &mut Shader, reader: &mut Shader) -> Result<(), Diagnostic> {
        let mut read = self.slots_read(reader, [Op::LoadPerVertexInput, Op::LoadPatchInput]);
        if writer.info.shader_stage == ShaderStage::TessellationControl {
            let modes = share_modes(writer.info.tessellation, reader.info.tessellation)
                .map_err(|cause| Diagnostic::at(reader.info.source as usize, cause))?;
            let record = Record::from_iter(read.iter().copied());
            for info in [&mut writer.info, &mut reader.info] {
                info.tessellation = modes;
                info.patch_record = Some(record.slots().to_vec());
            }
            read.extend(modes.domain.into_iter().flat_map(levels_of));
            read.extend(self.slots_read(writer, [Op::LoadPerVertexOutput, Op::LoadPatchOutput]));
        } else {
            name_cull_distances(writer);
        }
        let read = Record::from_iter(read);
        writer.main.drop_effects(|function, value| {
            match (function[value].op, function[value].attrs) {
                (Op::StoreOutput, Attrs::Io(io)) => !read.has(io.slot()),
                (Op::StorePerVertexOutput | Op::StorePatchOutput, _) => {
                    Indexed::of(function, value)
                        .is_some_and(|store| !store.slots().any(|slot| read.has(slot)))
                }
                _ => false,
            }
        });
        Ok(())
    }

    /// All that the live ones of these ops can reach.
    fn slots_read(&mut self, shader: &Shader, ops: [Op; 2]) -> Vec<IoSlot> {
        let function = &shader.main;
        let live = &mut self.replay.live;
        live.compute(function);
        let is_read = |&value: &Value| ops.contains(&function[value].op) && live.is_live(value);
        let reads = function.values().filter(is_read);
        let reads = reads.filter_map(|value| Indexed::of(function, value));
        reads.flat_map(Indexed::slots).collect()
    }
}

fn sees_its_wave(op: Op) -> bool {
    use Op::*;
    let is_mask = matches!(
        op,
        LoadSubgroupEqMask
            | LoadSubgroupGeMask
            | LoadSubgroupGtMask
            | LoadSubgroupLeMask
            | LoadSubgroupLtMask
    );
    let is_of_lanes = matches!(
        op,
        LoadSubgroupInvocation | LoadSubgroupSize | InverseBallot | MbcntAmd
    );
    is_mask || is_of_lanes || op.is(Properties::CONVERGENT) && op != Barrier
}

/// GLSL declares most modes in the evaluation shader, and HLSL in the control shader.
fn share_modes(
    control: TessellationModes,
    evaluation: TessellationModes,
) -> Result<TessellationModes, String> {
    let modes = TessellationModes {
        domain: evaluation.domain.or(control.domain),
        spacing: evaluation.spacing.or(control.spacing),
        winding: evaluation.winding.or(control.winding),
        point_mode: evaluation.point_mode || control.point_mode,
        output_points: control.output_points.or(evaluation.output_points),
    };
    let lacking = match (modes.domain, modes.output_points) {
        (None, _) => "a domain: `Triangles`, `Quads` or `Isolines`",
        (_, None) => "the points of a patch, as `OutputVertices`",
        _ => return Ok(modes),
    };
    Err(format!("neither shader of tessellation declares {lacking}"))
}

/// A `store_output` has the cull distances after those that clip, and the next shader has them in
/// an array of their own.
fn name_cull_distances(shader: &mut Shader) {
    let first = Io::new(Location::CullDistances(0), 0, TexelKind::Float);
    for inst in shader.main.insts.iter_mut() {
        if let (Op::StoreOutput, Attrs::Io(io)) = (inst.op, &mut inst.attrs)
            && let Location::Varying(Varying::Distances(vector)) = io.location
            && let Some(index) = (4 * vector + io.component).checked_sub(shader.info.clip_distances)
        {
            *io = first.after(index.into()).expect("one of eight");
        }
    }
}
