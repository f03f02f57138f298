//! The fixed-function half of a draw, with Rust functions for shaders. Each expected pixel follows
//! from Vulkan's rules.

mod assembly;
mod clipping;
mod colours;
mod coverage;
mod depth_stencil;
mod robustness;
mod tessellator;

use std::sync::Mutex;

use shc_gpu::draw::{
    AssembledPrimitive, Attachment, AttachmentBlend, BlendEquation, BlendEquations, BlendFactor,
    BlendOp, Controls, Draw, DrawReport, DrawState, Fragment, Framebuffer, Geometry, Quad,
    Rasterised, ShadedQuad, Stages, Topology, Vertex, Vertices,
};
use shc_gpu::{Fault, Memory};
use shc_isa::Generation;
use shc_texture::transfer::{self, Place};
use shc_texture::{Aspect, Format, Image, ImageKind, Texel};

/// What a fragment shader is given, at the centre of its pixel.
#[derive(Clone, Copy, Debug)]
struct Inputs {
    pixel: [u16; 2],
    primitive: u32,
    is_front_facing: bool,
    coverage: u8,
    sample: Option<u8>,
    perspective: [f32; 2],
    linear: [f32; 2],
    depth: f32,
}

/// It gives nothing for a pixel that it kills.
type FragmentShader = Box<dyn Fn(&Inputs) -> Option<Fragment> + Sync>;

/// Stages that look their vertices up in a table, and note all that they are given.
struct Shaders {
    controls: Controls,
    vertices: Vec<Vertex>,
    fragment: FragmentShader,
    primitives_seen: Mutex<Vec<AssembledPrimitive>>,
    fragments_seen: Mutex<Vec<Inputs>>,
}

impl Stages for Shaders {
    fn controls(&self) -> &Controls {
        &self.controls
    }

    fn shade_vertices(
        &self,
        corners: usize,
        primitives: &[AssembledPrimitive],
    ) -> Result<Geometry, Fault> {
        self.primitives_seen.lock().unwrap().extend(primitives);
        Ok(Geometry {
            vertices: self.vertices.clone(),
            primitives: primitives.iter().map(|it| it.indices).collect(),
            corners,
            ..Geometry::default()
        })
    }

    fn shade_quads(
        &self,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<(), Fault> {
        for quad in rasterised.quads {
            let facet = &rasterised.facets[quad.facet as usize];
            let mut shaded = ShadedQuad::default();
            for place in (0..4).filter(|place| quad.live_pixels() >> place & 1 != 0) {
                let pixel = [quad.corner[0] + place % 2, quad.corner[1] + place / 2];
                let centre = pixel.map(|at| f64::from(at) + 0.5);
                let w = 1.0 / facet.reciprocal_w.at(centre);
                let inputs = Inputs {
                    pixel,
                    primitive: facet.primitive,
                    is_front_facing: facet.is_front_facing,
                    coverage: quad.coverage[usize::from(place)],
                    sample: quad.sample,
                    perspective: facet.perspective.map(|it| (it.at(centre) * w) as f32),
                    linear: facet.linear.map(|it| it.at(centre) as f32),
                    depth: facet.depth.at(centre) as f32,
                };
                self.fragments_seen.lock().unwrap().push(inputs);
                if let Some(fragment) = (self.fragment)(&inputs) {
                    shaded.survivors |= 1 << place;
                    shaded.fragments[usize::from(place)] = fragment;
                }
            }
            output(quad, &shaded);
        }
        Ok(())
    }
}

fn floats(colour: [f32; 4]) -> Texel {
    colour.map(f32::to_bits)
}

fn coloured(colour: Texel) -> Fragment {
    let mut fragment = Fragment::default();
    fragment.colours[0] = colour;
    fragment
}

/// The same equation for colour and alpha.
fn blending(source: BlendFactor, destination: BlendFactor, op: BlendOp) -> AttachmentBlend {
    let equation = BlendEquation {
        source,
        destination,
        op,
    };
    AttachmentBlend {
        equations: Some(BlendEquations {
            colour: equation,
            alpha: equation,
        }),
        ..AttachmentBlend::default()
    }
}

/// A draw to come. At first each fragment adds 1 to its samples, in an attachment of floats.
struct Scene {
    extent: [u32; 2],
    memory: Memory,
    state: DrawState,
    framebuffer: Framebuffer,
    shaders: Shaders,
    /// If not, each vertex is drawn in turn.
    vertices: Option<Vertices>,
    threads: usize,
}

impl Scene {
    fn new(extent: [u32; 2]) -> Self {
        Self::with_samples(extent, 1)
    }

    fn with_samples(extent: [u32; 2], samples: u32) -> Self {
        let mut scene = Self {
            extent,
            memory: Memory::new(),
            state: DrawState::new(extent),
            framebuffer: Framebuffer::new(extent),
            shaders: Shaders {
                controls: Controls {
                    has_fragment_shader: true,
                    colour_masks: [0xf; 8],
                    ..Controls::default()
                },
                vertices: Vec::new(),
                fragment: Box::new(|_| Some(coloured(floats([1.0; 4])))),
                primitives_seen: Mutex::default(),
                fragments_seen: Mutex::default(),
            },
            vertices: None,
            threads: 1,
        };
        scene.state.multisample.samples = samples;
        scene.state.blend.attachments =
            vec![blending(BlendFactor::One, BlendFactor::One, BlendOp::Add)];
        let counts = scene.attachment(Format::R32_SFLOAT, Aspect::Colour, [0; 4]);
        scene.framebuffer.colours = vec![Some(counts)];
        scene
    }

    /// A new image that fits the framebuffer, cleared to a value.
    fn attachment(&mut self, format: Format, aspect: Aspect, value: Texel) -> Attachment {
        let [width, height] = self.extent;
        let mut image = Image::new(Generation::Gfx10, ImageKind::D2, format, [width, height, 1]);
        image.samples = self.state.multisample.samples;
        image.layers = self.framebuffer.layers;
        image.address = self.memory.allocate(image.size() as u32).unwrap();
        let attachment = Attachment::new(image, aspect);
        let area = self.framebuffer.area;
        (attachment.clear(&self.memory, area, 0..image.layers, value)).unwrap();
        attachment
    }

    /// Sets the vertices, by their places in pixels. Their depth is a half.
    fn place(&mut self, topology: Topology, places: &[[f32; 2]]) {
        self.state.topology = topology;
        let in_clip_space = |&place: &[f32; 2]| {
            let [x, y] = [0, 1].map(|axis| 2.0 * place[axis] / self.extent[axis] as f32 - 1.0);
            Vertex {
                position: [x, y, 0.5, 1.0],
                ..Vertex::default()
            }
        };
        self.shaders.vertices = places.iter().map(in_clip_space).collect();
    }

    /// Sets a triangle that covers everything. It runs with the clock, and so faces the back.
    fn cover(&mut self) {
        let [width, height] = self.extent.map(|size| 2.0 * size as f32);
        let places = [[0.0, 0.0], [width, 0.0], [0.0, height]];
        self.place(Topology::TriangleList, &places);
    }

    fn set_depths(&mut self, depths: [f32; 3]) {
        for (vertex, depth) in self.shaders.vertices.iter_mut().zip(depths) {
            vertex.position[2] = depth;
        }
    }

    fn try_draw(&self) -> Result<DrawReport, Fault> {
        self.shaders.primitives_seen.lock().unwrap().clear();
        self.shaders.fragments_seen.lock().unwrap().clear();
        let each = Vertices::new(self.shaders.vertices.len() as u32);
        let draw = Draw {
            state: &self.state,
            framebuffer: &self.framebuffer,
            vertices: self.vertices.unwrap_or(each),
        };
        draw.run(&self.memory, &self.shaders, self.threads)
    }

    fn draw(&self) -> DrawReport {
        self.try_draw().unwrap()
    }

    /// Draws, and gives what the fragment shader saw, row by row.
    fn fragments(&self) -> Vec<Inputs> {
        self.draw();
        let mut seen = self.shaders.fragments_seen.lock().unwrap().clone();
        seen.sort_by_key(|inputs| [inputs.pixel[1], inputs.pixel[0]]);
        seen
    }

    fn bytes(&self, attachment: Option<Attachment>) -> Vec<u8> {
        let Attachment { image, aspect, .. } = attachment.unwrap();
        let place = Place {
            aspect,
            ..Place::level(&image, 0)
        };
        transfer::download(&self.memory, place).unwrap()
    }

    fn values(&self, attachment: Option<Attachment>) -> Vec<f32> {
        let bytes = self.bytes(attachment);
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| f32::from_le_bytes(word)).collect()
    }

    /// Draws, and gives the count of each sample: a digit, or a dot for none. A space parts rows.
    fn picture(&self) -> String {
        self.draw();
        let counts = self.values(self.framebuffer.colours[0]);
        let digit = |&count: &f32| match count as u8 {
            0 => '.',
            count => char::from(b'0' + count),
        };
        let rows = counts.chunks((self.extent[0] * self.state.multisample.samples) as usize);
        let rows: Vec<String> = rows.map(|row| row.iter().map(digit).collect()).collect();
        rows.join(" ")
    }
}
