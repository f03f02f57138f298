//! Where a shader that makes one vertex in each lane has its inputs from.

use super::attributes::Attributes;
use crate::Options;
use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::geometry::Copying;
use crate::lower::legalize::graphics::Needs;
use crate::lower::legalize::tessellation::Evaluation;
use shc_abi::ShaderStage;
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub enum Inputs {
    /// A vertex shader fetches them from vertex buffers.
    Attributes(Box<Attributes>),
    /// An evaluation shader loads them from the off-chip ring.
    Patch(Evaluation),
    /// A copy shader loads them from the ring of emitted vertices.
    Emitted(Copying),
}

impl Inputs {
    /// For the first shader, if two are merged.
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let info = &shader.info;
        Ok(match info.merged_with.unwrap_or(info.shader_stage) {
            ShaderStage::TessellationEvaluation => Self::Patch(Evaluation::plan(info)?),
            ShaderStage::GeometryCopy => Self::Emitted(Copying::plan(shader)),
            _ => Self::Attributes(Box::new(Attributes::plan(shader, live, options, needs)?)),
        })
    }

    /// Makes what comes before the shader's own code.
    pub fn begin(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        config: Config,
    ) -> Result<(), Diagnostic> {
        match self {
            Self::Attributes(attributes) => attributes.fetch(s, launch, config),
            Self::Patch(_) => {
                Evaluation::begin(s, launch);
                Ok(())
            }
            Self::Emitted(_) => Ok(()),
        }
    }

    /// The new form of an op that reads an input. None for any other.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        match (self, op, attrs) {
            (Self::Attributes(attributes), Op::LoadInput, Attrs::Io(io)) => {
                Ok(Some(attributes.component(s, io, ty)))
            }
            (Self::Emitted(copying), Op::LoadInput, Attrs::Io(io)) => {
                copying.input(s, launch, io, ty).map(Some)
            }
            (Self::Patch(evaluation), ..) => evaluation.rewrite(s, launch, old, value, args),
            _ => Ok(None),
        }
    }
}
