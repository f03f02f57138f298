//! Lowers a vertex shader: it fetches its own attributes, and exports its own results.
//!
//! ```text
//! %x = @load_input (location 0, x)       %v = @load_buffer_amd (%descriptor, 0, 0, %index)
//! ...                                    ...
//! @store_output (%x) (position, x)       @export_amd (vec4 %v.x, ...) (position, done)
//! @store_output (%u) (location 3, x)     @export_amd (vec4 %u, ...) (parameter 0)
//! ```
//!
//! In the legacy stage that is all. `ngg.rs` has what an NGG group must do around it. An
//! evaluation shader and a copy shader differ only in their inputs, which `inputs.rs` chooses.

mod attributes;
mod decode;
mod exports;
mod inputs;
mod loads;
mod ngg;

pub use exports::{Exporter, await_stores, distance_masks};
pub use inputs::Inputs;
pub use loads::{is_legal_typed_load, legal_loads};
pub use ngg::{ALLOCATE, attribute_ring};
pub use ngg::{PARAMETER_BYTES, STRIDE_SHIFT};
pub use ngg::{allocate, end_if, export_both, lane_after_waves, lane_in_group, primitive_corner};

use super::Launch;
use super::graphics::{Effects, Needs, Outputs};
use super::tessellation::tessellator;
use crate::Options;
use crate::analysis::Liveness;
use ngg::Group;
use shc_abi::{ArgKind, GraphicsState, Producer, ShaderStage, Stage, VertexLaunch};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub struct Vertex<'a> {
    config: Config,
    state: &'a GraphicsState,
    pub inputs: Inputs,
    /// None in the legacy stage.
    group: Option<Group>,
    pub exporter: Exporter<'a>,
}

impl<'a> Vertex<'a> {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options<'a>,
        effects: Effects,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let info = &shader.info;
        let inputs = Inputs::plan(shader, live, options, needs)?;
        let mut exporter = Exporter::plan(info, options, effects, needs);
        let producer = match info.shader_stage {
            ShaderStage::TessellationEvaluation => {
                Producer::Evaluation(tessellator(info, options.state))
            }
            ShaderStage::GeometryCopy => Producer::Copy,
            _ => Producer::Vertex,
        };
        if producer != Producer::Vertex {
            needs.add(ArgKind::Rings);
        }
        exporter.interface.producer = producer;
        exporter.interface.launch = match needs.stage {
            Stage::Vertex => VertexLaunch::Legacy,
            _ if exporter.passes_primitive_id && producer == Producer::Vertex => VertexLaunch::Ngg,
            _ => VertexLaunch::NggPassthrough,
        };
        Ok(Self {
            config: options.config,
            state: options.state,
            inputs,
            group: None,
            exporter,
        })
    }

    /// Opens the code for the lanes that have a vertex, and fetches its attributes.
    pub fn begin(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        let mode = self.exporter.interface.launch;
        if mode != VertexLaunch::Legacy {
            self.group = Some(Group::begin(s, launch, self.config, self.state, mode)?);
        }
        self.inputs.begin(s, launch, self.config)
    }

    pub fn end(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        outputs: &Outputs,
    ) -> Result<(), Diagnostic> {
        if !s.is_reachable() {
            if self.group.is_some() {
                ngg::end_if(s);
            }
            return Ok(());
        }
        let primitive_id = self.primitive_id(s, launch)?;
        let exports = self.exporter.gather(s, launch, outputs, primitive_id)?;
        match &self.group {
            Some(group) => group.end(s, launch, exports)?,
            None => exports.export_all(s),
        }
        Ok(())
    }

    /// The id that the hardware gives, if that is to be passed on.
    fn primitive_id(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
    ) -> Result<Option<Value>, Diagnostic> {
        let id = match (self.exporter.interface.producer, &self.group) {
            _ if !self.exporter.passes_primitive_id => return Ok(None),
            (Producer::Vertex, Some(group)) => group.primitive_id(s, launch),
            (Producer::Vertex, None) => launch.argument(s, ArgKind::PrimitiveId),
            (Producer::Evaluation(_), _) => launch.argument(s, ArgKind::TessPatchId),
            _ => return Ok(None),
        };
        id.map(Some)
    }

    /// The bytes of LDS that a group needs.
    pub fn shared_size(&self) -> u32 {
        self.group.as_ref().map_or(0, Group::shared_size)
    }
}
