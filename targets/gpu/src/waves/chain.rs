//! Takes the vertices of a draw through the stages before the rasteriser.
//!
//! Each group's results go all the way down before the next group of its stage starts, since that
//! may be given the same part of a ring.

use shc_sim::{Fault, Memory};

use super::Waves;
use super::emitting::EmittingStage;
use super::enabled::Enabled;
use super::hull::HullStage;
use super::registers::{Written, require};
use super::vertex::{Arriving, GeometryShader, Shape, Source, VertexStage, output_corners};
use crate::draw::{Assembler, Draw, DrawReport, Geometry, ProvokingVertex, Sink, Topology};

/// The primitives or patches that are assembled at a time.
const ASSEMBLED: usize = 1024;
/// About so many vertices are shaded before they go to the rasteriser.
const BATCH: usize = 4096;

/// The hardware stages before the rasteriser, as the registers describe them.
pub struct ChainStages {
    pub hull: Option<HullStage>,
    pub emitting: Option<EmittingStage>,
    /// The one that exports.
    pub last: VertexStage,
}

impl ChainStages {
    pub fn decode(written: Written) -> Result<Self, Fault> {
        let enabled = &Enabled::decode(written)?;
        let hull = enabled
            .has_tessellation
            .then(|| HullStage::decode(written, enabled));
        let hull = hull.transpose()?;
        if let Some(hull) = &hull
            && enabled.is_ngg
            && !enabled.has_geometry
        {
            require(
                output_corners(written)? == hull.tessellator.output.corners(),
                "`VGT_GS_OUT_PRIM_TYPE` is not what the tessellator makes",
            )?;
        }
        let is_emitting = enabled.has_geometry && !enabled.is_ngg;
        let emitting = is_emitting.then(|| EmittingStage::decode(written, enabled));
        Ok(Self {
            hull,
            emitting: emitting.transpose()?,
            last: VertexStage::decode(written, enabled)?,
        })
    }
}

/// Those stages, ready to run.
pub struct Chain<'a> {
    pub hull: Option<Waves<'a, HullStage>>,
    pub emitting: Option<Waves<'a, EmittingStage>>,
    pub last: Waves<'a, VertexStage>,
}

impl Chain<'_> {
    fn geometry_shader(&self) -> Option<GeometryShader> {
        let of_ngg = || self.last.stage.ngg.as_ref()?.merged.geometry;
        (self.emitting.as_ref().map(|it| it.stage.shader)).or_else(of_ngg)
    }

    /// If not, the primitives are those of the input assembler.
    pub fn makes_primitives(&self) -> bool {
        self.hull.is_some() || self.geometry_shader().is_some()
    }

    /// Gives the sink all primitives of a draw whose stages make them.
    pub fn run(&mut self, draw: &Draw, memory: &Memory, sink: &mut Sink) -> Result<(), Fault> {
        let topology = draw.state.topology;
        require(
            (topology == Topology::PatchList) == self.hull.is_some(),
            "only tessellation stages can draw patches, and they draw nothing else",
        )?;
        let shader = self.geometry_shader();
        let input = match &self.hull {
            Some(hull) => hull.stage.tessellator.output.corners(),
            None => topology.corners_with_adjacency(),
        };
        let output = shader.map_or(input, |shader| shader.corners);
        let provoking = draw.state.rasterization.provoking_vertex;
        let mut tail = Tail {
            emitting: self.emitting.as_mut(),
            geometry: self.last.geometry(output),
            last: &mut self.last,
            shader,
            shapes: [input, output].map(|corners| shape_of(corners, provoking)),
            sink,
        };
        let mut assembler = Assembler::new(draw, memory);
        match &mut self.hull {
            Some(hull) => tessellate(hull, &mut assembler, &mut tail)?,
            None => {
                while let primitives = assembler.take_with_adjacency(ASSEMBLED)?
                    && !primitives.is_empty()
                {
                    tail.sink.report.primitives += primitives.len() as u64;
                    tail.take(
                        &Vec::from_iter(primitives.iter().map(Arriving::whole)),
                        None,
                    )?;
                }
            }
        }
        tail.flush()
    }

    /// Counts the invocations of a draw whose stages have made its primitives.
    pub fn count_invocations(&self, report: &mut DrawReport) {
        let [vertices, primitives] = match &self.emitting {
            Some(emitting) => emitting.lanes,
            None => self.last.lanes,
        };
        match &self.hull {
            Some(hull) => {
                report.control_patches = report.primitives;
                report.vertex_invocations = report.primitives * hull.stage.input_points as u64;
                report.evaluation_invocations = vertices;
            }
            None => report.vertex_invocations = vertices,
        }
        if self.geometry_shader().is_some() {
            report.geometry_invocations = primitives;
            report.geometry_primitives = report.made_primitives;
        }
    }
}

pub fn shape_of(corners: usize, provoking: ProvokingVertex) -> Shape {
    let provoking = match provoking {
        ProvokingVertex::First => 0,
        ProvokingVertex::Last => corners - 1,
    };
    Shape { corners, provoking }
}

fn tessellate(
    hull: &mut Waves<HullStage>,
    assembler: &mut Assembler,
    tail: &mut Tail,
) -> Result<(), Fault> {
    let stage = hull.stage;
    let mut arriving = Vec::new();
    while let patches = assembler.take_patches(stage.input_points, ASSEMBLED)?
        && !patches.is_empty()
    {
        tail.sink.report.primitives += patches.len() as u64;
        let mut rest = &patches[..];
        while !rest.is_empty() {
            let shaded = hull.shade(rest)?;
            let offset = Some(shaded.offchip_offset);
            for ((place, patch), &(outer, inner)) in (0..).zip(rest).zip(&shaded.levels) {
                let mesh = stage.tessellator.subdivide(outer, inner);
                arriving.extend(mesh.primitives.iter().map(|corners| {
                    Arriving::new(patch.id, |corner| Source::Evaluated {
                        coordinates: mesh.vertices[corners[corner % 3] as usize].map(f32::to_bits),
                        place,
                        patch_id: patch.id,
                    })
                }));
                if arriving.len() >= BATCH {
                    tail.take(&std::mem::take(&mut arriving), offset)?;
                }
            }
            tail.take(&std::mem::take(&mut arriving), offset)?;
            rest = &rest[shaded.levels.len()..];
        }
    }
    Ok(())
}

/// The stages after the tessellator, or after the input assembler if there is none.
struct Tail<'t, 'a, 's> {
    emitting: Option<&'t mut Waves<'a, EmittingStage>>,
    last: &'t mut Waves<'a, VertexStage>,
    shader: Option<GeometryShader>,
    /// Of the primitives that come in, and of those that go out.
    shapes: [Shape; 2],
    /// What has not gone to the sink yet.
    geometry: Geometry,
    sink: &'t mut Sink<'s>,
}

impl Tail<'_, '_, '_> {
    fn take(&mut self, primitives: &[Arriving], offchip_offset: Option<u32>) -> Result<(), Fault> {
        let (invocations, vertices) =
            (self.shader).map_or((1, 1), |it| (it.invocations, it.most_vertices));
        let at_a_time = (4 * BATCH).div_ceil(invocations as usize * vertices.max(1));
        for primitives in primitives.chunks(at_a_time) {
            let repeated = primitives.iter().flat_map(|it| it.for_each_of(invocations));
            let primitives: Vec<_> = repeated.collect();
            let mut rest = &primitives[..];
            let geometry = &mut self.geometry;
            match &mut self.emitting {
                None => (self.last).shade(self.shapes, offchip_offset, rest, geometry)?,
                Some(emitting) => {
                    while !rest.is_empty() {
                        let emitted = emitting.shade(self.shapes, offchip_offset, &mut rest)?;
                        (self.last).shade([self.shapes[1]; 2], None, &emitted, geometry)?;
                    }
                }
            }
            if self.geometry.vertices.len() >= BATCH {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Fault> {
        let empty = self.last.geometry(self.geometry.corners);
        self.sink.add(std::mem::replace(&mut self.geometry, empty))
    }
}
