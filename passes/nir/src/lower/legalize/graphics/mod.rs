//! What the lowering of the graphics stages shares, and the choice between them.
//!
//! A shader comes at one of two levels. One that names its inputs and outputs by location goes
//! through the folder of its stage. One that a driver has lowered keeps its exports, and
//! `driver_nir.rs` reads its [`Interface`] off them.

mod driver_nir;
mod outputs;
mod rings;

pub use outputs::{Channels, Outputs, as_parameter, export, mask_of, vector_of};
pub use rings::is_one_ring_access;

use super::Launch;
use super::fragment::Fragment;
use super::geometry::Geometry;
use super::mesh::{Mesh, Task};
use super::tessellation::Hull;
use super::vertex::{self, Vertex};
use crate::analysis::Liveness;
use crate::{Caller, Options};
use arrayvec::ArrayVec;
use shc_abi::{ArgKind, GraphicsState, Interface, NGG_GROUP_LANES, ShaderStage, Stage};
use shc_isa::{Config, Features, Generation};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The plan for a graphics shader.
pub struct Graphics<'a> {
    config: Config,
    state: &'a GraphicsState,
    pub needs: Needs,
    work: Work<'a>,
    outputs: Outputs,
}

/// What a shader needs of its launch, which must be known before user SGPRs are shared out.
#[derive(Clone, Default)]
pub struct Needs {
    pub stage: Stage,
    /// The user SGPRs that only graphics stages have. None repeats.
    pub user_args: ArrayVec<ArgKind, 5>,
    /// A bit for each descriptor that is read from the table of vertex buffers.
    pub vertex_buffers: u32,
}

impl Needs {
    pub fn add(&mut self, kind: ArgKind) {
        if !self.user_args.contains(&kind) {
            self.user_args.push(kind);
        }
    }
}

enum Work<'a> {
    Vertex(Box<Vertex<'a>>),
    Hull(Box<Hull>),
    Geometry(Box<Geometry<'a>>),
    Task(Task),
    Mesh(Box<Mesh>),
    Fragment(Fragment<'a>),
    /// The shader is lowered already, and has this interface.
    Done(Interface),
}

/// What a shader does besides computing its outputs.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub kills: bool,
    pub writes_memory: bool,
}

impl<'a> Graphics<'a> {
    /// None for a compute shader.
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options<'a>,
    ) -> Result<Option<Self>, Diagnostic> {
        let info = &shader.info;
        if info.shader_stage == ShaderStage::Compute {
            return Ok(None);
        }
        let refusal = |cause: String| Diagnostic::at(info.source as usize, cause);
        check_target(info.shader_stage, options).map_err(refusal)?;

        let function = &shader.main;
        let mut needs = Needs::default();
        let mut effects = Effects::default();
        let mut first_export = None;
        let mut first_output = None;
        for value in function.values().filter(|&value| live.is_live(value)) {
            let op = function[value].op;
            effects.kills |= op.is(Properties::KILLS);
            effects.writes_memory |= op.is(Properties::WRITES) && op.is(Properties::IN_BUFFERS);
            match op {
                Op::LoadFirstVertex => needs.add(ArgKind::BaseVertex),
                Op::LoadBaseInstance => needs.add(ArgKind::StartInstance),
                Op::LoadDrawId => needs.add(ArgKind::DrawId),
                Op::LoadViewIndex if options.state.multiview != Some(false) => {
                    needs.add(ArgKind::ViewIndex);
                }
                Op::ExportAmd | Op::ExportRowAmd | Op::ExportDualSrcBlendAmd => {
                    first_export = first_export.or(Some(value))
                }
                Op::StoreOutput | Op::StorePerVertexOutput | Op::StorePerPrimitiveOutput => {
                    first_output = first_output.or(Some(value))
                }
                _ => {}
            }
        }

        let has_interface = info.interface != Interface::None;
        // A dump of a driver's two shaders no longer has their hashes, and need not export.
        let is_drivers_pair = info.merged_with.is_some() && info.args.is_some();
        let work = match first_output {
            _ if let Some(cause) = crate::link::lacking_partner(shader) => {
                return Err(refusal(cause));
            }
            Some(store) if has_interface || first_export.is_some() => {
                return Err(Diagnostic::at(
                    function[store].source as usize,
                    "a shader that has exports or an `interface:` line is lowered, and cannot store an output",
                ));
            }
            None if has_interface => Work::Done(info.interface.clone()),
            None if info.is_from_driver || first_export.is_some() || is_drivers_pair => {
                let interface = driver_nir::interface_of(shader, live, options, effects);
                Work::Done(interface.map_err(refusal)?)
            }
            _ if info.shader_stage == ShaderStage::Task => {
                needs.stage = info.stage();
                Work::Task(Task::plan(options.config, &mut needs))
            }
            _ if info.shader_stage == ShaderStage::Mesh => Work::Mesh(Box::new(Mesh::plan(
                shader, live, options, effects, &mut needs,
            )?)),
            _ if info.shader_stage == ShaderStage::TessellationControl => Work::Hull(Box::new(
                Hull::plan(shader, live, options, effects, &mut needs)?,
            )),
            _ if info.shader_stage == ShaderStage::Geometry => Work::Geometry(Box::new(
                Geometry::plan(shader, live, options, effects, &mut needs)?,
            )),
            _ if info.shader_stage != ShaderStage::Fragment => {
                needs.stage = vertex_stage(info, options.config);
                let vertex = Vertex::plan(shader, live, options, effects, &mut needs)?;
                Work::Vertex(Box::new(vertex))
            }
            _ => {
                needs.stage = Stage::Fragment;
                Work::Fragment(Fragment::plan(shader, live, options, effects)?)
            }
        };
        if let Work::Done(interface) = &work {
            needs.stage = interface.stage().unwrap_or(info.stage());
        }
        check_stage(needs.stage, options.config).map_err(refusal)?;
        Ok(Some(Self {
            config: options.config,
            state: options.state,
            needs,
            work,
            outputs: Outputs::default(),
        }))
    }

    /// Makes what comes before the shader's own code.
    pub fn begin(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        match &mut self.work {
            Work::Vertex(vertex) => vertex.begin(s, launch),
            Work::Mesh(mesh) => mesh.begin(s, launch),
            Work::Fragment(fragment) => fragment.begin(s, launch),
            Work::Hull(_) | Work::Geometry(_) | Work::Task(_) | Work::Done(_) => Ok(()),
        }
    }

    /// The new form of an op that a task or a mesh shader lowers in its own way.
    #[inline]
    pub fn rewrite_in_workgroup(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        match &mut self.work {
            Work::Task(task) => task.rewrite(s, launch, &old[value], args),
            Work::Mesh(mesh) => mesh.rewrite(s, launch, old, value, args),
            _ => Ok(None),
        }
    }

    /// The new form of an op by which a stage before the rasteriser takes or passes on its vertices.
    pub fn rewrite_between_stages(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        match &mut self.work {
            Work::Vertex(vertex) => vertex.inputs.rewrite(s, launch, old, value, args),
            Work::Hull(hull) => hull.rewrite(s, launch, old, value, args),
            Work::Geometry(geometry) => geometry.rewrite(s, launch, old, value, args),
            _ => Ok(None),
        }
    }

    /// The new form of an op that only graphics stages have.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Inst,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let &Inst { op, ty, attrs, .. } = old;
        match (op, attrs, &mut self.work) {
            (Op::StoreOutput, Attrs::Io(io), _) => {
                self.outputs.store(io, args[0]);
                Ok(args[0])
            }
            (Op::LoadViewIndex, ..) if self.state.multiview == Some(false) => Ok(s.constant(32, 0)),
            (Op::LoadViewIndex, ..) => launch.argument(s, ArgKind::ViewIndex),
            (Op::LoadFirstVertex, ..) => launch.argument(s, ArgKind::BaseVertex),
            (Op::LoadBaseInstance, ..) => launch.argument(s, ArgKind::StartInstance),
            (Op::LoadDrawId, ..) => launch.argument(s, ArgKind::DrawId),
            (Op::LoadVertexIdZeroBase, ..) => launch.argument(s, ArgKind::VertexId),
            (Op::LoadInstanceId, ..) => launch.argument(s, ArgKind::InstanceId),
            (Op::LoadBufferAmd | Op::StoreBufferAmd, Attrs::Memory(memory), _)
                if op == Op::StoreBufferAmd || memory.access.contains(Access::COHERENT) =>
            {
                rings::legal_access(s, old, memory, args)
            }
            (Op::LoadBufferAmd | Op::LoadTypedBufferAmd, ..) => {
                vertex::legal_loads(s, self.config, old, args)
            }
            (.., Work::Fragment(fragment)) => fragment.rewrite(s, launch, old, args),
            _ if is_lowered(op, s.info().shader_stage) => Ok(s.inst(op, ty, args, attrs)),
            _ => Err(Diagnostic::at(
                s.source as usize,
                format!(
                    "`{}` is not supported in a shader that a driver has lowered",
                    op.name()
                ),
            )),
        }
    }

    /// Makes the exports, and decides the interface.
    pub fn end(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        self.outputs.settle(s);
        match &mut self.work {
            Work::Vertex(vertex) => vertex.end(s, launch, &self.outputs),
            Work::Hull(hull) => {
                hull.end(s);
                Ok(())
            }
            Work::Geometry(geometry) => geometry.end(s, launch),
            Work::Mesh(mesh) => mesh.end(s, launch),
            Work::Fragment(fragment) => fragment.end(s, &self.outputs),
            Work::Task(_) | Work::Done(_) => Ok(()),
        }
    }

    /// Writes into the header what the sweep has decided.
    pub fn finish(self, info: &mut Info) {
        info.interface = match self.work {
            Work::Vertex(vertex) => {
                info.shared_size = vertex.shared_size();
                Interface::Vertex(vertex.exporter.interface)
            }
            Work::Hull(hull) => {
                info.shared_size = hull.shared_size();
                Interface::Control(hull.interface)
            }
            Work::Geometry(geometry) => return geometry.finish(info),
            Work::Fragment(fragment) => Interface::Fragment(fragment.interface),
            Work::Task(_) => Interface::Task,
            Work::Mesh(mesh) => {
                info.shared_size = mesh.shared_size();
                Interface::Vertex(mesh.interface)
            }
            Work::Done(interface) => interface,
        };
    }
}

/// Whether selection takes an op that only graphics stages have.
pub fn is_lowered(op: Op, stage: ShaderStage) -> bool {
    use Op::*;
    match op {
        LoadInput => stage == ShaderStage::Fragment,
        LoadInterpolatedInput | LoadInputVertex | IsHelperInvocation | StrictWqmCoordAmd => true,
        ExportAmd | ExportDualSrcBlendAmd | SendmsgAmd | IsSubgroupInvocationLtAmd => true,
        LoadBufferAmd | LoadTypedBufferAmd | StoreBufferAmd => true,
        PackUnormColorAmd | PackSnormColorAmd | GdsAtomicAddAmd | ExportRowAmd => true,
        _ => op.is(Properties::KILLS),
    }
}

fn check_target(stage: ShaderStage, options: &Options) -> Result<(), String> {
    let target = options.config.target;
    if !target.info().has(Features::GRAPHICS) {
        return Err(format!(
            "{stage} shaders are not supported on {}, which has no graphics stage",
            target.name()
        ));
    }
    if matches!(stage, ShaderStage::Task | ShaderStage::Mesh)
        && !target.info().has_rdna2_rasteriser()
    {
        return Err(format!(
            "{stage} shaders are not supported on {}; they came with gfx1030",
            target.name()
        ));
    }
    if options.caller != Caller::Vulkan {
        return Err(format!(
            "HSA launches only compute shaders, and no {stage} shader"
        ));
    }
    Ok(())
}

/// NGG wherever the chip has it, unless an `args:` line is that of the legacy stage.
fn vertex_stage(info: &Info, config: Config) -> Stage {
    let listed = Stage::of_args(info.args.as_deref().unwrap_or_default());
    match listed {
        Stage::Vertex => Stage::Vertex,
        _ if info.shader_stage == ShaderStage::GeometryCopy => Stage::Vertex,
        _ if config.info().generation == Generation::Gfx9 => Stage::Vertex,
        _ => Stage::Ngg {
            lanes: NGG_GROUP_LANES,
        },
    }
}

fn check_stage(stage: Stage, config: Config) -> Result<(), String> {
    let lacking = match (stage, config.info().generation) {
        (Stage::Ngg { .. }, Generation::Gfx9) => "NGG",
        (Stage::Vertex, Generation::Gfx11 | Generation::Gfx12) => "legacy vertex",
        (Stage::Geometry { .. }, Generation::Gfx11 | Generation::Gfx12) => "legacy geometry",
        _ => return Ok(()),
    };
    Err(format!(
        "this shader is for the {lacking} stage, which {} does not have",
        config.target.name()
    ))
}
