//! A draw with all its state, as the simulator or another device gets it. Buffers and images are
//! named by their index among the script's.

use shc_abi::{Blending, ColorTarget, GraphicsState, Primitive, VertexAttribute};
use shc_gpu::draw::{AttachmentBlend, BlendFactor, DrawState, IndexKind, PolygonMode, Topology};
use shc_texture::Image;

/// All of a `RUN` that draws, but for its shaders and their descriptors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Drawing {
    /// The fixed-function state.
    pub state: DrawState,
    /// Whether the fragment shader runs for each sample, even if it does not ask for that.
    pub sample_shading: bool,
    /// The vertices of a patch, if it draws those.
    pub patch_points: u32,
    /// Whether a shader decides what is rasterised, and not the topology.
    pub makes_primitives: bool,
    /// The workgroups of a draw of mesh tasks, which has no vertices.
    pub grid: Option<[u32; 3]>,
    /// What it renders to.
    pub targets: Targets,
    /// In order of location. Each has a binding to itself, which is its place in this list.
    pub inputs: Vec<VertexInput>,
    /// The index buffer, if the draw is indexed.
    pub indices: Option<IndexBuffer>,
    /// The first vertex, or what is added to each index.
    pub first_vertex: u32,
    /// The vertices or indices of each instance.
    pub count: u32,
    /// The first instance.
    pub first_instance: u32,
    /// How many instances there are.
    pub instances: u32,
}

/// A pipeline's framebuffer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Targets {
    /// The width and the height.
    pub extent: [u32; 2],
    /// The layers that every attachment has.
    pub layers: u32,
    /// A bit for each view, or 0 without multiview.
    pub view_mask: u32,
    /// By location.
    pub colours: Vec<Option<Target>>,
    /// By location too: where each colour's samples are averaged to, after the draw.
    pub resolves: Vec<Option<Target>>,
    /// It has depth, stencil or both.
    pub depth_stencil: Option<Target>,
}

impl Targets {
    /// The attachments that are drawn to and cleared.
    pub fn drawn(&self) -> impl Iterator<Item = &Target> {
        self.colours.iter().flatten().chain(&self.depth_stencil)
    }

    /// Those, and the ones that are resolved to.
    pub fn all(&self) -> impl Iterator<Item = &Target> {
        self.drawn().chain(self.resolves.iter().flatten())
    }
}

/// One level of an image, as an attachment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Target {
    /// Which of the script's buffers holds it.
    pub index: usize,
    /// Its shape.
    pub image: Image,
    /// The level.
    pub level: u32,
}

/// One attribute, with its buffer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VertexInput {
    /// What the vertex shader must know of it.
    pub attribute: VertexAttribute,
    /// The bytes from one vertex to the next.
    pub stride: u32,
    pub(crate) source: VertexSource,
}

#[derive(Clone, Debug)]
pub(crate) enum VertexSource {
    Buffer(usize),
    /// The corners of `DRAW_RECT` or `DRAW_GRID`.
    Corners(Vec<u8>),
}

impl VertexInput {
    /// The bytes of its buffer, given those of all the script's.
    pub fn bytes<'a>(&'a self, contents: &'a [Vec<u8>]) -> &'a [u8] {
        match &self.source {
            VertexSource::Buffer(index) => &contents[*index],
            VertexSource::Corners(bytes) => bytes,
        }
    }
}

/// A buffer of indices.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndexBuffer {
    /// Which of the script's buffers it is.
    pub index: usize,
    /// The size of each index.
    pub kind: IndexKind,
}

impl Drawing {
    /// The part of the state that the shaders' code depends on.
    pub fn graphics_state(&self) -> GraphicsState {
        let blend_at = |location: usize| self.state.blend.attachments[location];
        let colour = |(location, target): (usize, &Option<Target>)| {
            let format = target.map_or(0, |target| target.image.format.to_vulkan());
            let mut colour = ColorTarget::new(format as u32);
            colour.write_mask = blend_at(location).write_mask;
            colour.blending = blending_of(blend_at(location));
            colour
        };
        let mut state = GraphicsState::new();
        state.attributes = Some(self.inputs.iter().map(|it| it.attribute).collect());
        let assembled = match self.state.topology.corners() {
            1 => Primitive::Points,
            2 => Primitive::Lines,
            _ => Primitive::Triangles,
        };
        state.topology = Some(assembled);
        state.primitive = Some(match (assembled, self.state.rasterization.polygon_mode) {
            (Primitive::Triangles, PolygonMode::Point) => Primitive::Points,
            (Primitive::Triangles, PolygonMode::Line) => Primitive::Lines,
            _ => assembled,
        });
        if self.makes_primitives {
            (state.topology, state.primitive) = (None, None);
        }
        if self.state.topology == Topology::PatchList {
            state.patch_control_points = Some(self.patch_points);
        }
        state.multiview = Some(self.targets.view_mask != 0);
        state.samples = self.state.multisample.samples;
        state.sample_shading = self.sample_shading;
        state.alpha_to_coverage = self.state.multisample.alpha_to_coverage;
        let colours = self.targets.colours.iter().enumerate();
        state.colors = Some(colours.map(colour).collect());
        let first = self.state.blend.attachments.first();
        state.dual_source = Some(first.is_some_and(|&blend| reads_second_source(blend)));
        state
    }
}

fn blending_of(blend: AttachmentBlend) -> Blending {
    use BlendFactor::*;
    let Some(equations) = blend.equations else {
        return Blending::Off;
    };
    let reads_alpha = |factor| {
        matches!(
            factor,
            SourceAlpha
                | OneMinusSourceAlpha
                | SourceAlphaSaturate
                | Source1Alpha
                | OneMinusSource1Alpha
        )
    };
    if reads_alpha(equations.colour.source) || reads_alpha(equations.colour.destination) {
        Blending::WithSourceAlpha
    } else {
        Blending::On
    }
}

fn reads_second_source(blend: AttachmentBlend) -> bool {
    use BlendFactor::*;
    let equations = blend.equations.iter().flat_map(|it| [it.colour, it.alpha]);
    let mut factors = equations.flat_map(|it| [it.source, it.destination]);
    factors.any(|factor| {
        matches!(
            factor,
            Source1Colour | OneMinusSource1Colour | Source1Alpha | OneMinusSource1Alpha
        )
    })
}
