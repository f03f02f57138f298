//! The lowering of vertex and fragment shaders, judged by what their waves export. Each test hands
//! the stages vertices or quads of its own, with no rasteriser between them.

mod attributes;
mod bindings;
mod fragments;
mod outputs;
mod vertices;

use shc::{Compiler, Config, GraphicsState, Input, Options, Pipeline, Target};
use shc_gpu::draw::{AssembledPrimitive, Facet, Fragment, Geometry, Plane, Quad, Rasterised};
use shc_gpu::draw::{Attachment, Draw, DrawState, Framebuffer, Vertices};
use shc_gpu::{DrawBindings, Memory, VertexBuffer};
use shc_texture::{Aspect, Format, Image, ImageKind};

/// One configuration of each chip that draws, in both wave sizes between them.
fn chips() -> [Config; 5] {
    use Target::*;
    [
        (Gfx900, 64),
        (Gfx1010, 32),
        (Gfx1030, 64),
        (Gfx1100, 32),
        (Gfx1200, 64),
    ]
    .map(|(target, wave_size)| Config::new(target, wave_size).unwrap())
}

/// The text of a shader, to which instructions are added one by one.
struct Text {
    header: String,
    body: String,
    values: u32,
}

impl Text {
    fn new(stage: &str) -> Self {
        Self {
            header: format!("shader: MESA_SHADER_{stage}\n"),
            body: String::new(),
            values: 0,
        }
    }

    /// Gives the name of the result.
    fn value(&mut self, ty: &str, instruction: &str) -> String {
        let name = format!("%{}", self.values);
        self.values += 1;
        self.body += &format!("{ty} {name} = {instruction}\n");
        name
    }

    fn constant(&mut self, bits: u32) -> String {
        self.value("32", &format!("load_const ({bits:#010x})"))
    }

    /// `ty` is such as `float16`.
    fn load(&mut self, location: &str, component: usize, ty: &str) -> String {
        let place = format!("component={component}, dest_type={ty}, io location={location}");
        self.value(&ty[ty.len() - 2..], &format!("@load_input ({place})"))
    }

    fn store(&mut self, location: &str, component: usize, ty: &str, value: &str) {
        let place = format!("component={component}, src_type={ty}, io location={location}");
        self.body += &format!("@store_output ({value}) ({place})\n");
    }

    fn finish(&self) -> String {
        format!("{}impl main {{\nblock b0:\n{}}}\n", self.header, self.body)
    }
}

/// A pipeline, and what it is run with.
struct Trial {
    options: Options,
    memory: Memory,
    bindings: DrawBindings,
}

impl Trial {
    fn new(config: Config, state: GraphicsState) -> Self {
        let mut options = crate::options(config);
        options.state = state;
        Self {
            options,
            memory: Memory::new(),
            bindings: DrawBindings::default(),
        }
    }

    /// Adds an entry to the table of vertex buffers. Its address is `skew` past an aligned one.
    fn add_buffer(&mut self, bytes: &[u8], stride: u32, skew: usize) {
        let start = self
            .memory
            .upload(&[&vec![0; skew], bytes].concat())
            .unwrap();
        self.bindings.vertex_buffers.push(VertexBuffer {
            address: start + skew as u64,
            bytes: bytes.len() as u32,
            stride,
        });
    }

    /// Each stage is compiled alone, so that linking takes nothing away.
    fn compile(&self, stages: &[&Text]) -> Result<Pipeline, String> {
        let mut compiler = Compiler::new();
        let compiled = stages.iter().map(|stage| {
            let text = stage.finish();
            let binary = compiler.compile(Input::NirText(&text), &self.options);
            binary.map_err(|error| shc::Diagnostic::from(error).render("shader", &text))
        });
        Pipeline::new(compiled.collect::<Result<_, _>>()?).map_err(|error| error.to_string())
    }

    fn refusal(&self, stage: &Text) -> String {
        self.compile(&[stage]).unwrap_err()
    }

    fn run<T>(
        &self,
        pipeline: &Pipeline,
        run: impl FnOnce(&dyn shc_gpu::draw::Stages) -> Result<T, shc_gpu::Fault>,
    ) -> T {
        let pipeline = shc_amber::pipeline_of(pipeline, &self.options.convention);
        shc_gpu::with_stages(
            &self.memory,
            &pipeline,
            &self.bindings,
            &Default::default(),
            run,
        )
        .unwrap_or_else(|fault| panic!("{}: {fault}", self.options.config))
    }

    /// Runs a vertex shader on primitives that each have so many corners.
    fn shade(&self, vertex: &Text, corners: usize, primitives: &[AssembledPrimitive]) -> Geometry {
        let pipeline = self
            .compile(&[vertex])
            .unwrap_or_else(|error| panic!("{error}"));
        self.run(&pipeline, |stages| {
            stages.shade_vertices(corners, primitives)
        })
    }

    /// Runs a fragment shader on one quad of `facet`. Location 0 has `values` at every vertex.
    fn shade_quad(
        &self,
        fragment: &Text,
        values: [u32; 4],
        facet: Facet,
        quad: Quad,
    ) -> [Fragment; 4] {
        let mut vertex = Text::new("VERTEX");
        for (component, bits) in values.into_iter().enumerate() {
            let value = vertex.constant(bits);
            vertex.store("VARYING_SLOT_VAR0", component, "uint32", &value);
        }
        self.shade_quad_after(&vertex, fragment, facet, quad)
    }

    /// The same, with the inputs that a vertex shader gives.
    fn shade_quad_after(
        &self,
        vertex: &Text,
        fragment: &Text,
        facet: Facet,
        quad: Quad,
    ) -> [Fragment; 4] {
        let pipeline = self
            .compile(&[vertex, fragment])
            .unwrap_or_else(|error| panic!("{error}"));
        self.run(&pipeline, |stages| {
            let triangle = AssembledPrimitive {
                indices: [0, 1, 2],
                ..Default::default()
            };
            let rasterised = Rasterised {
                geometry: &stages.shade_vertices(3, &[triangle])?,
                facets: &[facet],
                quads: &[quad],
                sample_positions: shc_gpu::draw::sample_positions(self.options.state.samples)
                    .unwrap(),
            };
            let mut fragments = [Fragment::default(); 4];
            stages.shade_quads(&rasterised, &mut |_, shaded| fragments = shaded.fragments)?;
            Ok(fragments)
        })
    }

    /// Draws so many vertices into a row of four pixels, of a dword each.
    fn draw_row(
        &mut self,
        vertex: &Text,
        fragment: &Text,
        state: &DrawState,
        count: u32,
    ) -> Vec<u32> {
        let generation = self.options.config.target.generation();
        let mut image = Image::new(generation, ImageKind::D2, Format::R32_UINT, [4, 1, 1]);
        image.address = self.memory.allocate(image.size() as u32).unwrap();
        let mut framebuffer = Framebuffer::new([4, 1]);
        framebuffer.colours = vec![Some(Attachment::new(image, Aspect::Colour))];
        let draw = Draw {
            state,
            framebuffer: &framebuffer,
            vertices: Vertices::new(count),
        };
        let pipeline = self.compile(&[vertex, fragment]).unwrap();
        let pipeline = shc_amber::pipeline_of(&pipeline, &self.options.convention);
        shc_gpu::draw(
            &self.memory,
            &pipeline,
            &self.bindings,
            &draw,
            &Default::default(),
        )
        .unwrap();
        crate::words(&self.memory.read(image.address, 16).unwrap())
    }
}

/// A point for each pair of a vertex and an instance.
fn points(ids: impl IntoIterator<Item = (u32, u32)>) -> Vec<AssembledPrimitive> {
    let point = |((vertex, instance), id)| AssembledPrimitive {
        indices: [vertex; 3],
        instance,
        id,
    };
    ids.into_iter().zip(0..).map(point).collect()
}

/// The parameters of a primitive's first vertex.
fn parameters(geometry: &Geometry, primitive: usize) -> &[[u32; 4]] {
    geometry.parameters_of(geometry.primitives[primitive][0])
}

/// A facet with perspective, across which i grows along x and j along y.
fn facet() -> Facet {
    let plane = |origin, along_x, along_y| Plane {
        origin,
        along_x,
        along_y,
    };
    Facet {
        is_front_facing: true,
        perspective: [plane(0.1, 0.05, 0.0), plane(0.2, 0.01, 0.07)],
        reciprocal_w: plane(1.0, 0.25, 0.125),
        linear: [plane(0.125, 0.0625, 0.0), plane(0.25, 0.0, 0.03125)],
        depth: plane(0.5, 0.0, 0.0),
        ..Facet::default()
    }
}

/// The top left quad, wholly covered if a pixel has one sample.
fn quad() -> Quad {
    Quad {
        coverage: [1; 4],
        ..Quad::default()
    }
}
