//! What a vertex gives: up to four vectors for the rasteriser, and parameters for the fragment
//! shader.

use crate::Options;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Channels, Effects, Needs, Outputs, export, mask_of};
use arrayvec::ArrayVec;
use shc_abi::{ArgKind, GraphicsState, MAX_PARAMETERS, Primitive};
use shc_abi::{Varying, VaryingSet, VertexBuiltIns, VertexInterface};
use shc_isa::{Config, Features};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The viewport index shares a dword with the layer.
const VIEWPORT_SHIFT: u32 = 16;

/// What the last shader before the rasteriser must know of those after it.
pub struct Exporter<'a> {
    config: Config,
    state: &'a GraphicsState,
    /// Without it, the next stage may read anything.
    read_by_next: Option<VaryingSet>,
    /// A bit for each of the distances that clip, and for each that culls.
    distance_masks: [u8; 2],
    pub passes_primitive_id: bool,
    is_multiview: bool,
    writes_memory: bool,
    pub interface: VertexInterface,
}

/// The values that are to be exported.
pub struct Exports {
    pub positions: ArrayVec<Channels, 4>,
    pub parameters: Vec<Channels>,
    /// Those of the first position's export.
    first_flags: ExportFlags,
    /// Whether the shader's stores must be complete before its last position goes out.
    pub awaits_stores: bool,
}

/// A bit for each of a shader's distances that clips, and the same for those that cull.
pub fn distance_masks(info: &Info) -> [u8; 2] {
    let below = |count: u8| !u8::MAX.unbounded_shl(count.into());
    let clip = below(info.clip_distances);
    let all = below(info.clip_distances.saturating_add(info.cull_distances));
    [clip, all & !clip]
}

/// Has the lane's stores to buffers and rings complete.
pub fn await_stores(s: &mut Simplifier) {
    let release = Barrier {
        memory: Scope::Device,
        release: true,
        buffers: true,
        ..Barrier::default()
    };
    s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(release));
}

impl<'a> Exporter<'a> {
    /// `needs` has those of the shader's inputs already.
    pub fn plan(info: &Info, options: &Options<'a>, effects: Effects, needs: &mut Needs) -> Self {
        let state = options.state;
        let reads_view = needs.user_args.contains(&ArgKind::ViewIndex);
        let is_multiview = state.multiview.unwrap_or(reads_view);
        if is_multiview {
            needs.add(ArgKind::ViewIndex);
        }
        let declared = (info.outputs.iter()).map(|output| Varying::Location(output.location));
        Self {
            config: options.config,
            state,
            read_by_next: info.read_by_next,
            distance_masks: distance_masks(info),
            passes_primitive_id: state.passes_primitive_id
                || (info.read_by_next).is_some_and(|read| read.contains(Varying::PrimitiveId)),
            is_multiview,
            writes_memory: effects.writes_memory,
            interface: VertexInterface {
                vertex_buffers: needs.vertex_buffers,
                unwritten: declared.collect(),
                ..VertexInterface::default()
            },
        }
    }

    /// Puts the outputs into vectors, and notes in the interface what each holds. A geometry shader
    /// has the primitive id among its outputs, and any other from the hardware.
    pub fn gather(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        outputs: &Outputs,
        primitive_id: Option<Value>,
    ) -> Result<Exports, Diagnostic> {
        let mut position = outputs.dwords(s, Location::Position);
        for (channel, default) in position.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
            channel.get_or_insert_with(|| s.float(32, default));
        }
        let built_ins = self.built_ins(s, launch, outputs)?;
        let distances = [0, 1].map(|index| self.distances(s, outputs, index));
        let vectors = [position, built_ins].into_iter().chain(distances);
        let parameters = self.parameters(s, outputs, primitive_id)?;
        Ok(Exports {
            positions: vectors.filter(|&vector| mask_of(vector) != 0).collect(),
            // Without this gfx1010 skips the export if no lane is active, and hangs.
            first_flags: match self.config.info().has(Features::FIRST_NGG) {
                true => ExportFlags::VALID_MASK,
                false => ExportFlags::empty(),
            },
            // With no parameter to wait for, pixels may start as soon as the positions are out.
            awaits_stores: self.writes_memory && parameters.is_empty(),
            parameters,
        })
    }

    /// The vector after the position: the point size in x, and the layer and the viewport in z.
    fn built_ins(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        outputs: &Outputs,
    ) -> Result<Channels, Diagnostic> {
        let may_be_points = matches!(self.state.primitive, None | Some(Primitive::Points));
        let size = (outputs.scalar(s, Location::PointSize)).filter(|_| may_be_points);
        let layer = match self.is_multiview {
            true => Some(launch.argument(s, ArgKind::ViewIndex)?),
            false => outputs.scalar(s, Location::Varying(Varying::Layer)),
        };
        let viewport = outputs.scalar(s, Location::Varying(Varying::Viewport));
        let built_ins = &mut self.interface.built_ins;
        built_ins.set(VertexBuiltIns::POINT_SIZE, size.is_some());
        built_ins.set(VertexBuiltIns::LAYER, layer.is_some());
        built_ins.set(VertexBuiltIns::VIEWPORT, viewport.is_some());

        let shifted = viewport.map(|viewport| build!(s, (Ishl viewport VIEWPORT_SHIFT)));
        let both = (shifted.into_iter().chain(layer)).reduce(|a, b| build!(s, (Ior a b)));
        Ok([size, None, both, None])
    }

    /// The first or the second four distances. One that is declared but never written is left out,
    /// as it would clip at random.
    fn distances(&mut self, s: &mut Simplifier, outputs: &Outputs, index: u8) -> Channels {
        let [clip, cull] = self.distance_masks;
        let mut channels = outputs.dwords(s, Location::Varying(Varying::Distances(index)));
        for (channel, distance) in channels.iter_mut().zip(4 * index..) {
            *channel = channel.filter(|_| (clip | cull) >> distance & 1 != 0);
        }
        let written = mask_of(channels) << (4 * index);
        self.interface.clip_mask |= clip & written;
        self.interface.cull_mask |= cull & written;
        channels
    }

    fn parameters(
        &mut self,
        s: &mut Simplifier,
        outputs: &Outputs,
        primitive_id: Option<Value>,
    ) -> Result<Vec<Channels>, Diagnostic> {
        let outputs = outputs.as_parameters(s.info());
        let mut parameters = Vec::new();
        for location in outputs.locations() {
            // A fragment has its layer from the rasteriser.
            if let Location::Varying(varying) = location
                && !matches!(varying, Varying::Layer | Varying::PrimitiveId)
                && self.read_by_next.is_none_or(|read| read.contains(varying))
            {
                self.interface.parameters.push(varying);
                self.interface.unwritten.remove(varying);
                parameters.push(outputs.dwords(s, location));
            }
        }
        let stored_id = outputs.scalar(s, Location::Varying(Varying::PrimitiveId));
        if self.passes_primitive_id || stored_id.is_some() && self.read_by_next.is_none() {
            let id = primitive_id
                .or(stored_id)
                .unwrap_or_else(|| s.constant(32, 0));
            self.interface.parameters.push(Varying::PrimitiveId);
            parameters.push([Some(id), None, None, None]);
        }
        if parameters.len() > MAX_PARAMETERS {
            return Err(Diagnostic::at(
                s.source as usize,
                format!(
                    "the {} shader passes {} vectors on, built-in ones included; the limit is {MAX_PARAMETERS}",
                    s.info().shader_stage,
                    parameters.len()
                ),
            ));
        }
        Ok(parameters)
    }
}

impl Exports {
    /// The positions go first, so that the rasteriser can start.
    pub fn export_all(&self, s: &mut Simplifier) {
        self.export_positions(s);
        for (&parameter, target) in self.parameters.iter().zip(Export::PARAMETER..) {
            export(s, target, parameter, ExportFlags::empty());
        }
    }

    pub fn export_positions(&self, s: &mut Simplifier) {
        if self.awaits_stores {
            await_stores(s);
        }
        for (index, &position) in self.positions.iter().enumerate() {
            let mut flags = ExportFlags::empty();
            flags.set(self.first_flags, index == 0);
            flags.set(ExportFlags::DONE, index + 1 == self.positions.len());
            export(s, Export::POSITION + index as u8, position, flags);
        }
    }
}
