//! Gives the rasteriser the reference interpreter in place of the simulator's waves.

use crate::drawing::{Drawing, VertexInput};
use shc_abi::{InputRate, Varying};
use shc_gpu::Fault;
use shc_gpu::draw::{AssembledPrimitive, Controls, Facet, Fragment, Geometry, Quad, Rasterised};
use shc_gpu::draw::{ShadedQuad, Stages, Vertex};
use shc_nir::shading::{self, Vectors, Weights};
use shc_nir::{Attrs, Dispatch, Io, Location, Op, Properties, Shader, textures};
use shc_support::Diagnostic;
use shc_texture::VertexFormat;
use std::sync::Mutex;

/// One shader, with its wave size and all that is bound.
struct Stage<'a> {
    shader: &'a Shader,
    dispatch: Dispatch,
}

/// The stages of one draw.
pub struct Interpreter<'a> {
    vertex: Stage<'a>,
    fragment: Option<Stage<'a>>,
    drawing: &'a Drawing,
    controls: Controls,
    progress: Mutex<Progress>,
}

/// What a draw changes as it goes.
#[derive(Default)]
pub struct Progress {
    /// The script's buffers and images.
    pub contents: Vec<Vec<u8>>,
    /// The steps of both shaders.
    pub steps: u64,
    /// What has stopped the draw, with the index of the stage in whose text it lies.
    pub fault: Option<(usize, Diagnostic)>,
    /// The outputs of each vertex, and the id of its primitive. The rasteriser gets an index into
    /// these as the vertex's one parameter.
    vertices: Vec<(Vectors, u32)>,
}

impl Progress {
    fn note(
        &mut self,
        stage: usize,
        shaded: Result<shading::Shaded, Diagnostic>,
    ) -> Result<Vec<Option<Vectors>>, Fault> {
        let shaded = shaded.map_err(|fault| {
            self.fault = Some((stage, fault));
            Fault::launch("the interpreter has stopped")
        })?;
        self.steps += shaded.steps;
        Ok(shaded.outputs)
    }
}

impl<'a> Interpreter<'a> {
    /// Each of `shaders` has its wave size.
    pub fn new(
        shaders: &'a [(Shader, u32)],
        dispatch: &Dispatch,
        drawing: &'a Drawing,
        contents: Vec<Vec<u8>>,
    ) -> Self {
        let mut stages = shaders.iter().map(|&(ref shader, wave_size)| Stage {
            shader,
            dispatch: Dispatch {
                wave_size,
                ..dispatch.clone()
            },
        });
        let vertex = stages.next().expect("a vertex shader comes first");
        let fragment = stages.next();
        let info = &vertex.shader.info;
        let below = |count: u8| ((1u32 << count) - 1) as u8;
        let mut controls = fragment
            .as_ref()
            .map_or_else(Controls::default, |stage| fragment_controls(stage.shader));
        controls.shades_each_sample |= drawing.sample_shading;
        controls.clip_mask = below(info.clip_distances);
        controls.cull_mask = below(info.clip_distances + info.cull_distances) & !controls.clip_mask;
        Self {
            vertex,
            fragment,
            drawing,
            controls,
            progress: Mutex::new(Progress {
                contents,
                ..Progress::default()
            }),
        }
    }

    /// Makes the next draw that of another view.
    pub fn set_view(&mut self, view: u32) {
        for stage in self.fragment.iter_mut().chain([&mut self.vertex]) {
            stage.dispatch.view = view;
        }
    }

    pub fn finish(self) -> Progress {
        self.progress.into_inner().expect("no stage has panicked")
    }

    fn invocation(&self, index: u32, instance: u32, contents: &[Vec<u8>]) -> shading::Vertex {
        let Drawing {
            first_vertex,
            first_instance,
            ..
        } = *self.drawing;
        let fetch = |input: &VertexInput| {
            let element = match input.attribute.rate {
                InputRate::Vertex => first_vertex.wrapping_add(index),
                _ => first_instance + instance,
            };
            fetch(input, element, contents)
        };
        shading::Vertex {
            index,
            instance,
            first_vertex,
            first_instance,
            attributes: Vectors(self.drawing.inputs.iter().flat_map(fetch).collect()),
        }
    }
}

/// An attribute at its one or two locations. One that lies outside its buffer has only zeros.
fn fetch(input: &VertexInput, element: u32, contents: &[Vec<u8>]) -> Vec<(Location, [u32; 4])> {
    let attribute = input.attribute;
    let format = VertexFormat::from_vulkan(attribute.format as i32).expect("a vertex format");
    let start = element as usize * input.stride as usize + attribute.offset as usize;
    let mut bytes = [0; 32];
    if let Some(found) = input
        .bytes(contents)
        .get(start..start + format.bytes() as usize)
    {
        bytes[..found.len()].copy_from_slice(found);
    }
    let (halves, _) = bytes.as_chunks();
    let texels = halves.iter().map(|&half| u128::from_le_bytes(half));
    // Channels of 64 bits are not converted.
    let model = textures::Format::named(&format.to_string()).filter(|it| it.channel_bits(0) < 64);
    let words = |texel: u128| match model {
        Some(model) => model.read(texel).map(|channel| channel as u32),
        None => [0, 32, 64, 96].map(|shift| (texel >> shift) as u32),
    };
    let locations = (attribute.location as u8..).map(Location::Attribute);
    let count = format.bytes().div_ceil(16) as usize;
    locations.zip(texels.map(words)).take(count).collect()
}

fn fragment_controls(shader: &Shader) -> Controls {
    let modes = shader.info.fragment;
    let mut controls = Controls {
        has_fragment_shader: true,
        forces_early_tests: modes.early_tests,
        shades_each_sample: modes.sample_shading,
        ..Controls::default()
    };
    let functions = shader.callees.iter().chain([&shader.main]);
    for inst in functions.flat_map(|function| function.values().map(|value| &function[value])) {
        let op = inst.op;
        controls.kills |= op.is(Properties::KILLS);
        controls.runs_when_hidden |= op.is(Properties::WRITES) && op.is(Properties::IN_BUFFERS);
        controls.shades_each_sample |= matches!(
            op,
            Op::LoadSampleId | Op::LoadSamplePos | Op::LoadBarycentricSample
        );
        let Attrs::Io(Io { location, .. }) = inst.attrs else {
            continue;
        };
        controls.exports_depth |= location == Location::Depth;
        controls.exports_stencil |= location == Location::Stencil;
        controls.exports_sample_mask |= location == Location::SampleMask;
        if let Some(attachment) = attachment_of(location) {
            controls.colour_masks[attachment] = 0xf;
        }
    }
    controls
}

fn attachment_of(location: Location) -> Option<usize> {
    match location {
        Location::Color(attachment) => Some(attachment.into()),
        Location::SecondColor => Some(1),
        _ => None,
    }
}

fn vertex_of(outputs: &Vectors) -> Vertex {
    let floats = |location| {
        outputs
            .get(location)
            .unwrap_or_default()
            .map(f32::from_bits)
    };
    let word = |location| outputs.get(location).map(|vector| vector[0]);
    let distances = [0, 1].map(|half| floats(Location::Varying(Varying::Distances(half))));
    Vertex {
        position: floats(Location::Position),
        point_size: word(Location::PointSize).map(f32::from_bits),
        layer: word(Location::Varying(Varying::Layer)),
        viewport: word(Location::Varying(Varying::Viewport)),
        distances: std::array::from_fn(|index| distances[index / 4][index % 4]),
    }
}

fn fragment_of(outputs: &Vectors) -> Fragment {
    let word = |location| outputs.get(location).map(|vector| vector[0]);
    let mut fragment = Fragment {
        depth: word(Location::Depth).map(f32::from_bits),
        stencil: word(Location::Stencil).map(|reference| reference as u8),
        sample_mask: word(Location::SampleMask),
        ..Fragment::default()
    };
    for &(location, colour) in &outputs.0 {
        if let Some(attachment) = attachment_of(location) {
            fragment.colours[attachment] = colour;
        }
    }
    fragment
}

fn weights_at(facet: &Facet, point: [f64; 2]) -> Weights {
    let reciprocal_w = facet.reciprocal_w.at(point);
    Weights {
        perspective: facet
            .perspective
            .map(|plane| plane.at(point) / reciprocal_w),
        linear: facet.linear.map(|plane| plane.at(point)),
        depth: facet.depth.at(point),
        reciprocal_w,
    }
}

impl Stages for Interpreter<'_> {
    fn controls(&self) -> &Controls {
        &self.controls
    }

    /// No two primitives share a vertex.
    fn shade_vertices(
        &self,
        corners: usize,
        primitives: &[AssembledPrimitive],
    ) -> Result<Geometry, Fault> {
        let progress = &mut *self.progress.lock().expect("no stage has panicked");
        let mut invocations = Vec::new();
        for AssembledPrimitive {
            indices, instance, ..
        } in primitives
        {
            let invocation = |&index| self.invocation(index, *instance, &progress.contents);
            invocations.extend(indices[..corners].iter().map(invocation));
        }
        let Stage { shader, dispatch } = &self.vertex;
        let shaded =
            shading::shade_vertices(shader, dispatch, &invocations, &mut progress.contents);
        let mut geometry = Geometry {
            parameters_per_vertex: 1,
            corners,
            ..Geometry::default()
        };
        for (index, outputs) in progress.note(0, shaded)?.into_iter().flatten().enumerate() {
            let mut vertex = vertex_of(&outputs);
            if self.drawing.targets.view_mask != 0 {
                vertex.layer = Some(dispatch.view);
            }
            geometry.vertices.push(vertex);
            geometry
                .parameters
                .push([progress.vertices.len() as u32; 4]);
            progress
                .vertices
                .push((outputs, primitives[index / corners].id));
        }
        let firsts = (0..invocations.len()).step_by(corners);
        let primitive = |first| [0, 1, 2].map(|corner| (first + corner.min(corners - 1)) as u32);
        geometry.primitives = firsts.map(primitive).collect();
        Ok(geometry)
    }

    fn shade_quads(
        &self,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<(), Fault> {
        let Stage { shader, dispatch } = self.fragment.as_ref().expect("the controls say so");
        let progress = &mut *self.progress.lock().expect("no stage has panicked");
        let geometry = rasterised.geometry;
        let primitive_of = |quad: &Quad| {
            let facet = &rasterised.facets[quad.facet as usize];
            let vertices = geometry.primitives[facet.primitive as usize]
                .map(|vertex| &progress.vertices[geometry.parameters_of(vertex)[0][0] as usize]);
            shading::Primitive {
                vertices: vertices.map(|(outputs, _)| outputs),
                id: vertices[0].1,
                layer: facet.layer,
                is_front_facing: facet.is_front_facing,
                sample_positions: rasterised.sample_positions,
                weights: Box::new(move |point| weights_at(facet, point)),
            }
        };
        let primitives: Vec<_> = rasterised.quads.iter().map(primitive_of).collect();
        let quads = rasterised.quads.iter().zip(&primitives);
        let quads: Vec<_> = quads
            .map(|(quad, primitive)| shading::Quad {
                primitive,
                corner: quad.corner,
                coverage: quad.coverage,
                sample: quad.sample,
            })
            .collect();
        let shaded = shading::shade_quads(shader, dispatch, &quads, &mut progress.contents);
        drop(primitives);
        let outputs = progress.note(1, shaded)?;
        for (quad, pixels) in rasterised.quads.iter().zip(outputs.chunks(4)) {
            let mut shaded = ShadedQuad::default();
            for (pixel, outputs) in pixels.iter().enumerate() {
                shaded.survivors |= u8::from(outputs.is_some()) << pixel;
                shaded.fragments[pixel] = outputs.as_ref().map(fragment_of).unwrap_or_default();
            }
            output(quad, &shaded);
        }
        Ok(())
    }
}
