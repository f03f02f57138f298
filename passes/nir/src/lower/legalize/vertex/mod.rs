//! Lowers a vertex shader: it fetches its own attributes, and exports its own results.
//!
//! ```text
//! %x = @load_input (location 0, x)       %v = @load_buffer_amd (%descriptor, 0, 0, %index)
//! ...                                    ...
//! @store_output (%x) (position, x)       @export_amd (vec4 %v.x, ...) (position, done)
//! @store_output (%u) (location 3, x)     @export_amd (vec4 %u, ...) (parameter 0)
//! ```
//!
//! In the legacy stage that is all. `ngg.rs` has what an NGG group must do around it.

mod attributes;
mod decode;
mod exports;
mod loads;
mod ngg;

pub use exports::distance_masks;
pub use loads::{is_legal_typed_load, legal_loads};
pub use ngg::{PARAMETER_BYTES, STRIDE_SHIFT};

use super::Launch;
use super::graphics::{Effects, Needs, Outputs};
use crate::Options;
use crate::analysis::Liveness;
use attributes::Attributes;
use ngg::Group;
use shc_abi::{ArgKind, GraphicsState, Stage, Varying, VaryingSet, VertexInterface, VertexLaunch};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub struct Vertex<'a> {
    config: Config,
    state: &'a GraphicsState,
    attributes: Attributes,
    /// None in the legacy stage.
    group: Option<Group>,
    /// Without it, the next stage may read anything.
    read_by_next: Option<VaryingSet>,
    /// A bit for each of the distances that clip, and for each that culls.
    distance_masks: [u8; 2],
    passes_primitive_id: bool,
    is_multiview: bool,
    writes_memory: bool,
    pub interface: VertexInterface,
}

impl<'a> Vertex<'a> {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options<'a>,
        effects: Effects,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let state = options.state;
        let read_by_next = shader.info.read_by_next;
        let reads_view = needs.user_args.contains(&ArgKind::ViewIndex);
        let is_multiview = state.multiview.unwrap_or(reads_view);
        if is_multiview {
            needs.add(ArgKind::ViewIndex);
        }
        let passes_primitive_id = state.passes_primitive_id
            || read_by_next.is_some_and(|read| read.contains(Varying::PrimitiveId));
        let declared =
            (shader.info.outputs.iter()).map(|output| Varying::Location(output.location));
        let launch = match needs.stage {
            Stage::Vertex => VertexLaunch::Legacy,
            _ if passes_primitive_id => VertexLaunch::Ngg,
            _ => VertexLaunch::NggPassthrough,
        };
        Ok(Self {
            config: options.config,
            state,
            attributes: Attributes::plan(shader, live, options, needs)?,
            group: None,
            read_by_next,
            distance_masks: distance_masks(&shader.info),
            passes_primitive_id,
            is_multiview,
            writes_memory: effects.writes_memory,
            interface: VertexInterface {
                launch,
                vertex_buffers: needs.vertex_buffers,
                unwritten: declared.collect(),
                ..VertexInterface::default()
            },
        })
    }

    /// Opens the code for the lanes that have a vertex, and fetches its attributes.
    pub fn begin(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        let mode = self.interface.launch;
        if mode != VertexLaunch::Legacy {
            self.group = Some(Group::begin(s, launch, self.config, self.state, mode)?);
        }
        self.attributes.fetch(s, launch, self.config)
    }

    /// The new form of a `load_input`.
    pub fn input(&self, s: &mut Simplifier, io: Io, ty: Type) -> Value {
        self.attributes.component(s, io, ty)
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
        let exports = self.gather(s, launch, outputs)?;
        match &self.group {
            Some(group) => group.end(s, launch, exports)?,
            None => exports.export_all(s),
        }
        Ok(())
    }

    /// The bytes of LDS that a group needs.
    pub fn shared_size(&self) -> u32 {
        self.group.as_ref().map_or(0, Group::shared_size)
    }
}
