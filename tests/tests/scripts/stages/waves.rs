//! Runs the two stages of a pipeline on seeded primitives and quads, and notes what they export.
//!
//! The quads do not follow from the positions, which for seeded matrices are anywhere. They have
//! the parameters of the primitives, and planes and coverage of their own.

use super::radv::{Dump, Stage};
use super::slots::Slot;
use crate::declarations::{Field, Kind};
use crate::graphics::case::{Code, ROUND_TOWARD_ZERO, State};
use crate::graphics::inputs::{Contents, Interface, Precision};
use fastrand::Rng;
use shc_abi::{Convention, ShaderStage, Varying, VertexInterface, pipeline_writes};
use shc_gpu::draw::{AssembledPrimitive, Facet, Fragment, Geometry, Plane, Quad, Rasterised};
use shc_gpu::{DrawBindings, Fault, Memory, Options, Placement, VertexBuffer, VulkanPipeline};
use std::collections::BTreeMap;
use std::ops::Range;

/// Their vertices fill more than a wave of 32 lanes, and their quads more than one of 64.
const PRIMITIVES: usize = 16;
const QUADS: usize = 24;
/// Those of the vertex buffer. The indices stay below it, with the base vertex added.
const VERTICES: usize = 48;
const BASE_VERTEX: u32 = 2;
/// RADV's `fragment_state` for triangles and one sample.
const FRAGMENT_STATE: u32 = 2 << 22 | 1;

/// One number of each vertex.
#[derive(Clone, Copy, Debug)]
enum OfVertex {
    Position(usize),
    PointSize,
    Layer,
    Distance(usize),
    Parameter(usize, usize),
}

/// One number of each pixel.
#[derive(Clone, Copy, Debug)]
enum OfPixel {
    Colour(usize, usize),
    Depth,
    Survives,
}

/// What is compared of a pipeline, and where in the state it lies.
pub struct Layout {
    corners: usize,
    pub instances: u32,
    /// A float that tilts the planes. It is among the inputs, so that a nudge moves them too.
    steepness: usize,
    vertex_buffer: usize,
    stride: u32,
    of_vertices: Vec<OfVertex>,
    of_pixels: Vec<OfPixel>,
    pub vertex_exports: Range<usize>,
    pub pixel_exports: Range<usize>,
}

impl Layout {
    /// Adds the vertex buffer and the exports to `interface`. A channel that the fragment shader
    /// does not read, or does not declare, may hold anything.
    pub fn new(
        interface: &mut Interface,
        attributes: &BTreeMap<u32, Slot>,
        vertex: &VertexInterface,
        fragment: &Dump,
        colours: &BTreeMap<u32, Slot>,
    ) -> Self {
        let kinds = attributes.values().flat_map(|slot| {
            let kind = if slot.is_float {
                Kind::Float
            } else {
                Kind::Count
            };
            std::iter::repeat_n(kind, slot.components)
        });
        let kinds: Vec<_> = kinds.collect();
        let field = |(index, kind)| Field {
            offset: 4 * index,
            bytes: 4,
            kind,
        };
        let fields = kinds.repeat(VERTICES).into_iter().enumerate().map(field);
        let steepness = interface.add(Contents::Fields(vec![field((0, Kind::Float))]));
        let vertex_buffer = interface.add(Contents::Fields(fields.collect()));

        let mut read: Vec<_> = (fragment.input_loads())
            .filter_map(|load| {
                let is_source = |&it: &Varying| it == load.input.varying;
                Some((
                    vertex.parameters.iter().position(is_source)?,
                    load.component,
                ))
            })
            .collect();
        read.sort_unstable();
        read.dedup();
        let of_vertices: Vec<_> = ((0..4).map(OfVertex::Position))
            .chain([OfVertex::PointSize, OfVertex::Layer])
            .chain((0..vertex.clip_mask.count_ones() as usize).map(OfVertex::Distance))
            .chain(read.into_iter().map(|it| OfVertex::Parameter(it.0, it.1)))
            .collect();
        let mut add = |name, count, precision| {
            let exports = Contents::Exports {
                name,
                count,
                precision,
            };
            interface.add(exports);
        };
        for channel in &of_vertices {
            add(format!("{channel:?}"), 3 * PRIMITIVES, Precision::Single);
        }

        let mut of_pixels = vec![
            (OfPixel::Survives, Precision::Exact),
            (OfPixel::Depth, Precision::Single),
        ];
        for (&location, slot) in colours {
            let precision = if slot.is_float {
                Precision::Half
            } else {
                Precision::Exact
            };
            let channel = |channel| (OfPixel::Colour(location as usize, channel), precision);
            of_pixels.extend((0..slot.components).map(channel));
        }
        for &(channel, precision) in &of_pixels {
            add(format!("{channel:?}"), 4 * QUADS, precision);
        }

        let first_of_pixels = vertex_buffer + 1 + of_vertices.len();
        let has_sprites =
            (fragment.input_loads()).any(|it| it.input.varying == Varying::PointCoord);
        Self {
            corners: if has_sprites { 1 } else { 3 },
            instances: 2,
            steepness,
            vertex_buffer,
            stride: 4 * kinds.len() as u32,
            vertex_exports: vertex_buffer + 1..first_of_pixels,
            pixel_exports: first_of_pixels..first_of_pixels + of_pixels.len(),
            of_vertices,
            of_pixels: of_pixels.into_iter().map(|it| it.0).collect(),
        }
    }

    pub fn draws_points(&self) -> bool {
        self.corners == 1
    }
}

/// Two stages, and the seed of their waves.
#[derive(Clone)]
pub struct Draw<'a> {
    pub layout: &'a Layout,
    pub vertex: Stage,
    pub fragment: Stage,
    pub convention: &'a Convention,
    /// Whether its parameters are numbered as RADV's are, and so can be compared.
    pub has_radv_parameters: bool,
    pub has_own_halves: bool,
    pub seed: u64,
}

impl Code for Draw<'_> {
    fn run(
        &self,
        interface: &Interface,
        mut state: State,
        mut options: Options,
    ) -> Result<State, Fault> {
        let layout = self.layout;
        let pipeline = VulkanPipeline {
            target: self.vertex.config.target,
            stages: vec![
                (ShaderStage::Vertex, self.vertex.code.clone()),
                (ShaderStage::Fragment, self.fragment.code.clone()),
            ],
            registers: pipeline_writes(&[self.vertex.shader()], Some(&self.fragment.shader())),
            convention: self.convention.clone(),
        };
        let mut memory = Memory::new();
        let mut bindings = DrawBindings::default();
        let resources = &mut bindings.resources;
        resources.push_constants = state.last().unwrap().clone();
        resources.own_args = vec![("fragment_state".parse().unwrap(), vec![FRAGMENT_STATE])];
        let descriptors = &interface.descriptors;
        let placement =
            Placement::new(&mut memory, pipeline.target, descriptors, &state, resources)?;
        let vertices = &state[layout.vertex_buffer][..VERTICES * layout.stride as usize];
        bindings.vertex_buffers = vec![VertexBuffer {
            address: memory.upload(vertices)?,
            bytes: vertices.len() as u32,
            stride: layout.stride,
        }];
        bindings.base_vertex = BASE_VERTEX * (self.seed % 2) as u32;
        bindings.first_instance = (self.seed % 2) as u32;
        bindings.view_mask = 1 << (self.seed % 2);
        options.interleave = (self.seed % 2 == 1).then_some(self.seed);

        let mut rng = Rng::with_seed(self.seed);
        let steepness = f32::from_le_bytes(state[layout.steepness].as_chunks().0[0]);
        let mut pixels = Vec::new();
        let geometry = shc_gpu::with_stages(&memory, &pipeline, &bindings, &options, |stages| {
            let geometry =
                stages.shade_vertices(layout.corners, &primitives(&mut rng, layout.instances))?;
            let (facets, quads) = quads(&mut rng, steepness.into());
            let rasterised = Rasterised {
                geometry: &geometry,
                facets: &facets,
                quads: &quads,
                sample_positions: &[[0.5; 2]],
            };
            stages.shade_quads(&rasterised, &mut |_, shaded| {
                let survivor =
                    |at: usize| (shaded.survivors >> at & 1 != 0).then(|| shaded.fragments[at]);
                pixels.extend((0..4).map(survivor));
            })?;
            Ok(geometry)
        })?;
        placement.read_back(&memory, &mut state)?;

        for (index, &channel) in layout.vertex_exports.clone().zip(&layout.of_vertices) {
            let is_compared =
                self.has_radv_parameters || !matches!(channel, OfVertex::Parameter(..));
            let vertices = geometry.primitives.iter().flatten().filter(|_| is_compared);
            let words = vertices.map(|&vertex| channel.of(&geometry, vertex));
            state[index] = words.flat_map(u32::to_le_bytes).collect();
        }
        for (index, &channel) in layout.pixel_exports.clone().zip(&layout.of_pixels) {
            let words = pixels
                .iter()
                .map(|pixel| pixel.map_or(0, |it| channel.of(&it)));
            state[index] = words.flat_map(u32::to_le_bytes).collect();
        }
        Ok(state)
    }

    fn rounding_toward_zero(&self) -> Self {
        let mut draw = self.clone();
        draw.vertex.rsrc[0] |= ROUND_TOWARD_ZERO;
        draw.fragment.rsrc[0] |= ROUND_TOWARD_ZERO;
        draw
    }

    fn has_own_halves(&self) -> bool {
        self.has_own_halves
    }
}

impl OfVertex {
    fn of(self, geometry: &Geometry, index: u32) -> u32 {
        let vertex = geometry.vertices[index as usize];
        match self {
            Self::Position(axis) => vertex.position[axis].to_bits(),
            // Only a point has a size.
            Self::PointSize if geometry.corners > 1 => 0,
            Self::PointSize => vertex.point_size.map_or(0, f32::to_bits),
            Self::Layer => vertex.layer.unwrap_or(0),
            Self::Distance(index) => vertex.distances[index].to_bits(),
            Self::Parameter(parameter, channel) => {
                geometry.parameters_of(index)[parameter][channel]
            }
        }
    }
}

impl OfPixel {
    fn of(self, fragment: &Fragment) -> u32 {
        match self {
            Self::Colour(attachment, channel) => fragment.colours[attachment][channel],
            Self::Depth => fragment.depth.map_or(0, f32::to_bits),
            Self::Survives => 1,
        }
    }
}

/// The first few have the small indices by which shaders look up the corners of a rectangle.
fn primitives(rng: &mut Rng, instances: u32) -> Vec<AssembledPrimitive> {
    let each = PRIMITIVES as u32 / instances;
    let mut primitive = |number: u32| {
        let end = if number < 8 {
            4
        } else {
            VERTICES as u32 - BASE_VERTEX
        };
        AssembledPrimitive {
            indices: [(); 3].map(|()| rng.u32(..end)),
            instance: number / each,
            id: number % each,
        }
    };
    (0..PRIMITIVES as u32).map(&mut primitive).collect()
}

/// One or two quads of each primitive. They lie within the smallest image, which shaders fetch from
/// by their coordinates.
fn quads(rng: &mut Rng, steepness: f64) -> (Vec<Facet>, Vec<Quad>) {
    let mut facets = Vec::new();
    let mut quads = Vec::new();
    for primitive in 0..PRIMITIVES as u32 {
        let corner = [2 * rng.u16(..7), 2 * rng.u16(..8)];
        // The steeper planes reach the smaller levels of an image.
        let steepness = [0.002, 0.02, 0.1][rng.usize(..3)] * steepness.cos();
        let mut plane = |least: f64, most: f64| {
            let [along_x, along_y] = [(); 2].map(|()| steepness * (2.0 * rng.f64() - 1.0));
            let [x, y] = corner.map(|it| f64::from(it) + 1.0);
            let value = least + (most - least) * rng.f64();
            Plane {
                origin: value - along_x * x - along_y * y,
                along_x,
                along_y,
            }
        };
        facets.push(Facet {
            primitive,
            perspective: [plane(0.1, 0.45), plane(0.1, 0.45)],
            reciprocal_w: plane(0.9, 1.5),
            linear: [plane(0.1, 0.45), plane(0.1, 0.45)],
            depth: plane(0.4, 0.6),
            is_front_facing: rng.bool(),
            layer: 0,
        });
        for step in 0..=primitive as u16 % 2 {
            let covered = rng.u8(1..20).min(0xf);
            quads.push(Quad {
                corner: [corner[0] + 2 * step, corner[1]],
                facet: primitive,
                coverage: [0, 1, 2, 3].map(|pixel| covered >> pixel & 1),
                sample: None,
            });
        }
    }
    assert_eq!(quads.len(), QUADS);
    (facets, quads)
}
