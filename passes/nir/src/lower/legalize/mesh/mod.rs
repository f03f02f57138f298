//! Lowers a mesh shader. Any invocation may write any vertex or primitive, but the hardware takes
//! vertex n and primitive n from lane n of the group. So the outputs wait until the shader has
//! ended, and are exported after it:
//!
//! ```text
//! if lane < invocations {
//!     shader                             // each store goes to its output's home
//! }
//! barrier
//! if first wave { allocate }
//! if lane < vertices { positions; parameters }
//! if lane < primitives { indices, layer and viewport; parameters }
//! ```
//!
//! gfx1030 has a lane for each vertex and primitive, so some waves may only export. Later chips
//! have only the shader's waves, which export row after row, and the parameters go straight to the
//! attribute ring.
//!
//! | File | Job |
//! |---|---|
//! | `layout.rs` | Which outputs there are, and the home of each |
//! | `stores.rs` | The way of a value to its home, and back |
//! | `group.rs` | The ids of an invocation, and the barriers of waves that have none |
//! | `exports.rs` | What follows the shader |
//! | `task.rs` | The task shader, and the payload |
//! | `driver_nir.rs` | The interface of a mesh shader that RADV has lowered |

mod driver_nir;
mod exports;
mod group;
mod layout;
mod stores;
mod task;

pub use driver_nir::interface_of;
pub use task::Task;

use super::Launch;
use super::graphics::{Effects, Needs};
use crate::Options;
use crate::analysis::Liveness;
use group::Group;
use layout::Layout;
use shc_abi::{ArgKind, Interface, MeshInterface, Producer, Varying};
use shc_abi::{VertexInterface, VertexLaunch};
use shc_isa::{Config, Generation};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use stores::Stores;

pub struct Mesh {
    config: Config,
    shape: MeshInterface,
    layout: Layout,
    stores: Stores,
    /// There is none before the sweep.
    group: Option<Group>,
    reads: group::Reads,
    is_multiview: bool,
    writes_memory: bool,
    pub interface: VertexInterface,
}

/// How a mesh shader with this header is started.
fn shape_of(info: &Info, config: Config) -> MeshInterface {
    MeshInterface::new(info.mesh, info.workgroup_size, config)
}

impl Mesh {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options,
        effects: Effects,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let info = &shader.info;
        let config = options.config;
        if info.args.is_some() {
            let cause =
                "a mesh shader with an `args:` line must be lowered, and have an `interface:` line";
            return Err(Diagnostic::at(info.source as usize, cause));
        }
        let reads_view = needs.user_args.contains(&ArgKind::ViewIndex);
        let is_multiview = options.state.multiview.unwrap_or(reads_view);
        if is_multiview {
            needs.add(ArgKind::ViewIndex);
        }
        let reads = group::Reads::of(&shader.main, live, config, needs);
        let mut shape = shape_of(info, config);
        let layout = Layout::plan(shader, live, config, shape, is_multiview)?;
        shape.has_destinations = is_multiview || layout.has_destinations();
        shape.uses_scratch_ring = layout.uses_scratch_ring();

        let declared = (info.outputs.iter()).map(|output| Varying::Location(output.location));
        let mut interface = VertexInterface {
            producer: Producer::Mesh(shape),
            launch: VertexLaunch::Ngg,
            // No primitive has an id unless the shader gives it one.
            unwritten: declared.chain([Varying::PrimitiveId]).collect(),
            ..VertexInterface::default()
        };
        layout.describe(info, &mut interface);
        needs.stage = shape.stage();
        Ok(Self {
            config,
            shape,
            stores: Stores::plan(shader, live, &layout),
            layout,
            group: None,
            reads,
            is_multiview,
            writes_memory: effects.writes_memory,
            interface,
        })
    }

    /// Opens the code for the lanes that have an invocation.
    pub fn begin(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        // From here on the waves are those of the hardware's group, and not of the workgroup.
        s.set_interface(Interface::Vertex(self.interface.clone()));
        self.stores.begin(s, &self.layout);
        let words = self.layout.group_words;
        let group = Group::begin(s, launch, self.config, self.shape, self.reads, words)?;
        self.group = Some(group);
        Ok(())
    }

    /// None for an op that is lowered as in any other stage.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        let group = self.group.as_ref().expect("the sweep has begun");
        Ok(Some(match (op, attrs) {
            (Op::StorePerVertexOutput | Op::StorePerPrimitiveOutput, _) => {
                (self.stores).store(s, launch, &self.layout, old, value, args)?;
                args[0]
            }
            (Op::SetVertexAndPrimitiveCount, _) => group.set_counts(s, args),
            (Op::Barrier, Attrs::Barrier(mut barrier)) => {
                // To the shader its outputs are shared memory, wherever their homes are.
                barrier.buffers |= barrier.shared && self.layout.uses_rings();
                group.barrier(s, barrier)
            }
            (Op::LoadTaskPayload, Attrs::Memory(memory)) => {
                task::load_payload(s, launch, self.config, ty, args[0], memory)?
            }
            _ => return Ok(group.system_value(s, op)),
        }))
    }

    pub fn end(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        let group = self.group.as_ref().expect("the sweep has begun");
        let has_parameters = !self.interface.parameters.is_empty();
        let memory = group::Handover {
            // gfx11 starts pixels at the last position, whether or not their parameters are in
            // memory. Without parameters any chip may.
            awaits_stores: match has_parameters {
                true => self.config.info().generation == Generation::Gfx11,
                false => self.writes_memory,
            },
            through_ring: self.shape.uses_scratch_ring,
        };
        match group.end(s, memory) {
            Some(counts) => self.export(s, launch, group, counts),
            None => Ok(()),
        }
    }

    /// The bytes of LDS that a group needs.
    pub fn shared_size(&self) -> u32 {
        self.layout.shared_size
    }
}
