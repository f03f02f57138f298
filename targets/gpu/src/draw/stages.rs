//! What passes between the fixed-function parts of the GPU and the shader stages.

use std::ops::Range;

use shc_sim::Fault;

/// The most colour attachments.
pub const COLOUR_TARGETS: usize = 8;

/// The vertex and the fragment shader of a draw, which its threads share.
pub trait Stages: Sync {
    /// What the fixed-function parts must know of them.
    fn controls(&self) -> &Controls;

    /// Shades the vertices of primitives that each have 1, 2 or 3 `corners`.
    fn shade_vertices(
        &self,
        corners: usize,
        primitives: &[AssembledPrimitive],
    ) -> Result<Geometry, Fault>;

    /// Shades quads, and gives each of them to `output`, in their order.
    fn shade_quads(
        &self,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<(), Fault>;

    /// The same, with leave to use up to so many threads. `output` is still called on the caller's.
    fn shade_quads_on(
        &self,
        _threads: usize,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<(), Fault> {
        self.shade_quads(rasterised, output)
    }
}

/// What the registers of the stages tell the fixed-function parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// A bit for each of [`Vertex::distances`] that clips.
    pub clip_mask: u8,
    /// A bit for each that culls.
    pub cull_mask: u8,
    /// If not, [`Stages::shade_quads`] is never called.
    pub has_fragment_shader: bool,
    /// The depth and stencil tests and their writes come before the shader, whatever it does.
    pub forces_early_tests: bool,
    /// They come after it, unless they are forced early.
    pub asks_for_late_tests: bool,
    /// The coverage that the shader is given is what those tests have left.
    pub sees_tested_coverage: bool,
    /// The shader has stores, and so runs for pixels that fail tests which are not forced early.
    pub runs_when_hidden: bool,
    /// The shader may end with fewer pixels than it was given.
    pub kills: bool,
    /// The shader runs for each sample, and not for each pixel.
    pub shades_each_sample: bool,
    /// [`Fragment::depth`] has a value.
    pub exports_depth: bool,
    /// [`Fragment::stencil`] has a value.
    pub exports_stencil: bool,
    /// [`Fragment::sample_mask`] has a value.
    pub exports_sample_mask: bool,
    /// For each attachment, a bit for each channel that the shader exports. With dual-source
    /// blending, the second colour counts as attachment 1.
    pub colour_masks: [u8; COLOUR_TARGETS],
}

/// A point, a line or a triangle from the input assembler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AssembledPrimitive {
    /// The numbers of its vertices, the provoking one first. They come from the index buffer, or
    /// count from 0: the shader adds the base vertex.
    pub indices: [u32; 3],
    /// Counted from 0: the shader adds the first instance.
    pub instance: u32,
    /// Its number within its instance.
    pub id: u32,
}

/// What a vertex shader has exported for the fixed-function parts. A field is absent unless the
/// registers say that it is to be used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vertex {
    /// In clip space.
    pub position: [f32; 4],
    /// In pixels.
    pub point_size: Option<f32>,
    /// The layer of the attachments to draw to.
    pub layer: Option<u32>,
    /// The index of the viewport.
    pub viewport: Option<u32>,
    /// The clip and cull distances.
    pub distances: [f32; 8],
}

/// The vertices and primitives that a vertex shader has exported.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    /// A vertex that several primitives share may be here more than once.
    pub vertices: Vec<Vertex>,
    /// Indices into `vertices`, the provoking one first, in the order of drawing. A point or a line
    /// repeats its last.
    pub primitives: Vec<[u32; 3]>,
    /// Those of the first vertex, then those of the next.
    pub parameters: Vec<[u32; 4]>,
    /// How many each vertex has.
    pub parameters_per_vertex: usize,
    /// As many again for each primitive in turn, or none if the stage exports none for primitives.
    pub primitive_parameters: Vec<[u32; 4]>,
    /// One for each primitive, or none if the stage exports none for primitives.
    pub destinations: Vec<Destination>,
    /// 1 for points, 2 for lines and 3 for triangles.
    pub corners: usize,
}

/// Where a whole primitive is drawn. What is absent comes from its provoking vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    /// The layer of the attachments.
    pub layer: Option<u32>,
    /// The index of the viewport.
    pub viewport: Option<u32>,
}

impl Geometry {
    /// What a vertex has exported for the fragment shader, by the number of the parameter.
    pub fn parameters_of(&self, vertex: u32) -> &[[u32; 4]] {
        &self.parameters[self.place_of(vertex)]
    }

    pub(crate) fn place_of(&self, vertex: u32) -> Range<usize> {
        let first = vertex as usize * self.parameters_per_vertex;
        first..first + self.parameters_per_vertex
    }
}

/// A value that is linear in the framebuffer's coordinates, where the centre of the first pixel is
/// (0.5, 0.5).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plane {
    /// The value at (0, 0).
    pub origin: f64,
    /// What a step of one pixel along x adds.
    pub along_x: f64,
    /// The same along y.
    pub along_y: f64,
}

impl Plane {
    /// The value at a point.
    #[inline]
    pub fn at(&self, [x, y]: [f64; 2]) -> f64 {
        self.origin + self.along_x * x + self.along_y * y
    }
}

/// A primitive, or a piece that clipping has left of one, as the rasteriser has set it up.
///
/// The barycentrics i and j weigh the second and the third vertex of the whole primitive, whatever
/// was clipped. Along a line j is 0. Across a point they are its sprite's coordinates s and t.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Facet {
    /// An index into [`Geometry::primitives`].
    pub primitive: u32,
    /// Points and lines always are.
    pub is_front_facing: bool,
    /// The layer that it is drawn to.
    pub layer: u32,
    /// i/w and j/w, with perspective.
    pub perspective: [Plane; 2],
    /// 1/w.
    pub reciprocal_w: Plane,
    /// i and j without perspective.
    pub linear: [Plane; 2],
    /// The depth, with its bias.
    pub depth: Plane,
}

/// Two by two pixels of one facet: top left, top right, bottom left, bottom right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quad {
    /// The x and y of the top left pixel.
    pub corner: [u16; 2],
    /// An index into [`Rasterised::facets`].
    pub facet: u32,
    /// For each pixel, a bit for each sample that is covered.
    pub coverage: [u8; 4],
    /// The sample to shade, if each is shaded by itself. `coverage` still has those of the whole
    /// pixel, and a pixel that lacks this one is a helper.
    pub sample: Option<u8>,
}

impl Quad {
    /// A bit for each pixel that is no helper. The rasteriser leaves out a quad that has none.
    #[inline]
    pub fn live_pixels(&self) -> u8 {
        let shaded = self.sample.map_or(u8::MAX, |sample| 1 << sample);
        (0..4).fold(0, |live, pixel| {
            live | u8::from(self.coverage[pixel] & shaded != 0) << pixel
        })
    }
}

/// A batch of quads to shade, and what they refer to.
#[derive(Clone, Copy, Debug)]
pub struct Rasterised<'a> {
    /// It has the parameters of the facets' primitives.
    pub geometry: &'a Geometry,
    /// Those that the quads name, and any others.
    pub facets: &'a [Facet],
    /// In the order of drawing.
    pub quads: &'a [Quad],
    /// Where each sample lies in its pixel, from 0 to 1.
    pub sample_positions: &'a [[f32; 2]],
}

/// What a fragment shader has exported for one pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fragment {
    /// By attachment. Whatever the format of the export, each channel has 32 bits here: a float,
    /// or an integer that is extended by its sign or by zeros. What was not exported is poison.
    pub colours: [[u32; 4]; COLOUR_TARGETS],
    /// It takes the place of the facet's.
    pub depth: Option<f32>,
    /// It takes the place of the stencil test's reference.
    pub stencil: Option<u8>,
    /// The samples to keep.
    pub sample_mask: Option<u32>,
    /// The alpha for alpha-to-coverage, if it is not that of the first colour.
    pub coverage_alpha: Option<f32>,
}

/// What has become of a quad.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShadedQuad {
    /// A bit for each pixel that was no helper and was not killed.
    pub survivors: u8,
    /// Only those of the survivors mean anything.
    pub fragments: [Fragment; 4],
}
