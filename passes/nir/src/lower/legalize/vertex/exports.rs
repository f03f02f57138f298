//! What a vertex gives: up to four vectors for the rasteriser, and parameters for the fragment
//! shader.

use super::Vertex;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Channels, Outputs, export, mask_of};
use arrayvec::ArrayVec;
use shc_abi::{ArgKind, MAX_PARAMETERS, Primitive, Varying, VertexBuiltIns};
use shc_isa::Features;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The viewport index shares a dword with the layer.
const VIEWPORT_SHIFT: u32 = 16;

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

impl Vertex<'_> {
    /// Puts the outputs into vectors, and notes in the interface what each holds.
    pub(super) fn gather(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        outputs: &Outputs,
    ) -> Result<Exports, Diagnostic> {
        let mut position = outputs.dwords(s, Location::Position);
        for (channel, default) in position.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
            channel.get_or_insert_with(|| s.float(32, default));
        }
        let built_ins = self.built_ins(s, launch, outputs)?;
        let distances = [0, 1].map(|index| self.distances(s, outputs, index));
        let vectors = [position, built_ins].into_iter().chain(distances);
        let parameters = self.parameters(s, launch, outputs)?;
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
        launch: &mut Launch,
        outputs: &Outputs,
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
        if self.passes_primitive_id {
            let id = match &self.group {
                Some(group) => group.primitive_id(s),
                None => launch.argument(s, ArgKind::PrimitiveId)?,
            };
            self.interface.parameters.push(Varying::PrimitiveId);
            parameters.push([Some(id), None, None, None]);
        }
        if parameters.len() > MAX_PARAMETERS {
            return Err(Diagnostic::at(
                s.source as usize,
                format!(
                    "the vertex shader passes {} vectors on, built-in ones included; the limit is {MAX_PARAMETERS}",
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
            let release = Barrier {
                memory: Scope::Device,
                release: true,
                buffers: true,
                ..Barrier::default()
            };
            s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(release));
        }
        for (index, &position) in self.positions.iter().enumerate() {
            let mut flags = ExportFlags::empty();
            flags.set(self.first_flags, index == 0);
            flags.set(ExportFlags::DONE, index + 1 == self.positions.len());
            export(s, Export::POSITION + index as u8, position, flags);
        }
    }
}
