//! Carries out the commands of graphics. The simulated GPU draws, and the host clears and resolves.

use crate::capabilities::limits::MAX_VERTEX_BINDINGS;
use crate::execution::bindings::Bindings;
use crate::objects::capture;
use crate::objects::drawing::{Drawing, Draws, Grids, Indirect, Numbering, Parameters};
use crate::objects::fixed_state::{FixedState, rect};
use crate::objects::gpu::Gpu;
use crate::objects::images::aspects;
use crate::objects::memory::Span;
use crate::objects::pipeline::{GraphicsPipeline, VertexSource};
use crate::objects::query::{Counter, Counts};
use crate::objects::rendering::{Rendering, clear_value};
use ash::vk;
use shc::ShaderStage;
use shc_corpus::capture::Event;
use shc_gpu::draw::{Draw, DrawReport, DrawState, IndexKind, Indices, Vertices};
use shc_gpu::{DrawBindings, Fault, Memory, VertexBuffer};
use shc_texture::Aspect;
use std::borrow::Cow;
use std::ops::Range;

/// The error is why the device is lost.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The state of graphics in one command buffer.
pub struct Graphics<'a> {
    gpu: &'a Gpu,
    pub pipeline: Option<&'a GraphicsPipeline>,
    pub bindings: Bindings<'a>,
    /// The application's label for this part of its work.
    pub label: Option<&'a str>,
    /// The subpass that is open, and those that follow it.
    subpasses: &'a [Rendering],
    dynamic: FixedState,
    vertex_buffers: [Span; MAX_VERTEX_BINDINGS],
    index_buffer: Option<(Span, IndexKind)>,
}

/// The layers of the views in a mask, or without multiview the given ones.
fn layers_of(view_mask: u32, layers: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let views = (0..u32::BITS).filter(move |view| view_mask >> view & 1 != 0);
    (views.map(|view| view..view + 1)).chain((view_mask == 0).then_some(layers))
}

pub fn read_words<const N: usize>(
    memory: &Memory,
    address: u64,
) -> std::result::Result<[u32; N], Fault> {
    let bytes = memory.read(address, N * size_of::<u32>())?;
    let words = bytes.as_chunks().0;
    Ok(std::array::from_fn(|index| {
        u32::from_le_bytes(words[index])
    }))
}

fn read_parameters(memory: &Memory, numbering: Numbering, address: u64) -> Result<Parameters> {
    let [count, instances, first_index, vertex_offset, first_instance] = match numbering {
        Numbering::Indexed => read_words(memory, address)?,
        Numbering::InOrder => {
            let [count, instances, first_vertex, first_instance] = read_words(memory, address)?;
            [count, instances, 0, first_vertex, first_instance]
        }
    };
    Ok(Parameters {
        count,
        instances,
        first_index,
        vertex_offset: vertex_offset.cast_signed(),
        first_instance,
    })
}

fn parameters_of<'d>(
    memory: &Memory,
    numbering: Numbering,
    draws: &'d Draws,
) -> Result<Cow<'d, [Parameters]>> {
    match *draws {
        Draws::Direct(ref all) => Ok(all.into()),
        Draws::Indirect(ref indirect) => addresses_of(memory, indirect)?
            .map(|address| read_parameters(memory, numbering, address))
            .collect(),
    }
}

/// That of each draw's parameters.
fn addresses_of(memory: &Memory, indirect: &Indirect) -> Result<impl Iterator<Item = u64> + use<>> {
    let Indirect {
        address,
        stride,
        max_count,
        count_address,
    } = *indirect;
    let [count] = count_address.map_or(Ok([max_count]), |at| read_words(memory, at))?;
    Ok((0..u64::from(count.min(max_count))).map(move |index| address + index * u64::from(stride)))
}

fn grids_of(memory: &Memory, grids: &Grids) -> Result<Vec<[u32; 3]>> {
    match grids {
        Grids::Direct(grid) => Ok(vec![*grid]),
        Grids::Indirect(indirect) => addresses_of(memory, indirect)?
            .map(|address| Ok(read_words(memory, address)?))
            .collect(),
    }
}

fn count(counts: &mut Counts, draw: &Draw, views: u32, report: &DrawReport) {
    let vertices = [draw.vertices.count, draw.vertices.instances, views];
    counts.add(Counter::Vertices, vertices.map(u64::from).iter().product());
    counts.add(Counter::Primitives, report.primitives);
    counts.add(Counter::VertexInvocations, report.vertex_invocations);
    counts.add(Counter::ControlPatches, report.control_patches);
    counts.add(
        Counter::EvaluationInvocations,
        report.evaluation_invocations,
    );
    counts.add(Counter::GeometryInvocations, report.geometry_invocations);
    counts.add(Counter::GeometryPrimitives, report.geometry_primitives);
    count_rasterised(counts, draw, report);
}

fn count_rasterised(counts: &mut Counts, draw: &Draw, report: &DrawReport) {
    if !draw.state.rasterization.discard {
        counts.add(Counter::RasterizedPrimitives, report.made_primitives);
    }
    counts.add(Counter::ClippedPrimitives, report.clipped_primitives);
    counts.add(Counter::FragmentInvocations, report.fragment_invocations);
    counts.add(Counter::SamplesPassed, report.samples_passed);
}

impl<'a> Graphics<'a> {
    /// A secondary command buffer may start within a subpass.
    pub fn new(gpu: &'a Gpu, subpass: Option<&'a Rendering>) -> Self {
        Self {
            gpu,
            pipeline: None,
            bindings: Bindings::default(),
            label: None,
            subpasses: subpass.map_or(&[], std::slice::from_ref),
            dynamic: FixedState::default(),
            vertex_buffers: Default::default(),
            index_buffer: None,
        }
    }

    pub fn subpass(&self) -> Option<&'a Rendering> {
        self.subpasses.first()
    }

    pub fn run(&mut self, command: &'a Drawing, counts: &mut Counts) -> Result {
        match *command {
            Drawing::Begin(ref subpasses) => self.enter(subpasses)?,
            Drawing::Advance => {
                let (ended, rest) = (self.subpasses.split_first()).ok_or("no subpass has begun")?;
                self.resolve(ended)?;
                self.enter(rest)?;
            }
            Drawing::Set(ref change) => change(&mut self.dynamic),
            Drawing::BindVertices { binding, span } => {
                let place = self.vertex_buffers.get_mut(binding as usize);
                *place.ok_or("a vertex binding is past the limit")? = span;
            }
            Drawing::BindIndices(span, kind) => self.index_buffer = Some((span, kind)),
            Drawing::Draw(numbering, ref draws) => self.draw(numbering, draws, counts)?,
            Drawing::DrawMeshes(ref grids) => self.draw_meshes(grids, counts)?,
            Drawing::Clear(ref attachments, ref rects) => {
                for attachment in attachments {
                    self.clear(attachment, rects)?;
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, subpasses: &'a [Rendering]) -> Result {
        self.subpasses = subpasses;
        let Some(subpass) = self.subpass() else {
            return Ok(());
        };
        let framebuffer = &subpass.framebuffer;
        let memory = self.gpu.memory();
        for clear in &subpass.clears {
            for layers in layers_of(clear.view_mask, 0..framebuffer.layers) {
                (clear.attachment).clear(&memory, framebuffer.area, layers, clear.value)?;
            }
        }
        Ok(())
    }

    fn resolve(&self, subpass: &Rendering) -> Result {
        let area = subpass.framebuffer.area;
        let memory = self.gpu.memory();
        for resolve in &subpass.resolves {
            for layers in layers_of(subpass.view_mask, 0..subpass.framebuffer.layers) {
                (resolve.from).resolve(&memory, &resolve.to, area, layers, resolve.mode)?;
            }
        }
        Ok(())
    }

    fn clear(&self, given: &vk::ClearAttachment, rects: &[vk::ClearRect]) -> Result {
        let subpass = self.subpass().ok_or("a clear lies outside any subpass")?;
        let framebuffer = &subpass.framebuffer;
        let memory = self.gpu.memory();
        for aspect in aspects(given.aspect_mask) {
            let attachment = match aspect {
                Aspect::Colour => framebuffer.colours.get(given.color_attachment as usize),
                Aspect::Depth => Some(&framebuffer.depth),
                Aspect::Stencil => Some(&framebuffer.stencil),
            };
            let Some(Some(attachment)) = attachment else {
                continue;
            };
            let value = clear_value(&given.clear_value, aspect);
            for part in rects {
                let own = part.base_array_layer..part.base_array_layer + part.layer_count;
                for layers in layers_of(subpass.view_mask, own) {
                    attachment.clear(&memory, rect(part.rect), layers, value)?;
                }
            }
        }
        Ok(())
    }

    fn vertex_buffer(&self, source: &VertexSource, state: &FixedState) -> VertexBuffer {
        let span = self.vertex_buffers[source.binding];
        let stride = state.strides[source.binding];
        // Without a stride, the hardware checks the bytes of each access.
        let overhang = if stride == 0 { 0 } else { source.overhang };
        VertexBuffer {
            address: span.address,
            bytes: (span.bytes as u32).saturating_sub(overhang),
            stride,
        }
    }

    fn indices_from(&self, first: u32) -> Result<Indices> {
        let (span, kind) = self.index_buffer.ok_or("a draw has no index buffer")?;
        let skipped = span.bytes.min(u64::from(first) * kind as u64);
        Ok(Indices {
            address: span.address + skipped,
            bytes: span.bytes - skipped,
            kind,
        })
    }

    fn record(&self, pipeline: &GraphicsPipeline, draw: &Draw, report: &DrawReport) {
        let Some((capture, id)) = self.gpu.capture().zip(pipeline.captured) else {
            return;
        };
        let first = match pipeline.shaders.has_stage(ShaderStage::Mesh) {
            true => ShaderStage::Mesh,
            false => ShaderStage::Vertex,
        };
        let vertex = capture::work(first, report.vertex_invocations, &report.vertex);
        let mut stages = pipeline.shaders.stages.iter();
        let fragment = stages.find(|it| it.0 == ShaderStage::Fragment).map(|_| {
            capture::work(
                ShaderStage::Fragment,
                report.fragment_invocations,
                &report.fragment,
            )
        });
        capture.note(&Event::Draw {
            pipeline: id,
            label: self.label.map(String::from),
            vertices: draw.vertices.count,
            instances: draw.vertices.instances,
            stages: [vertex].into_iter().chain(fragment).collect(),
        });
    }

    /// What all the draws of a command share.
    fn prepare(&self) -> Result<(&GraphicsPipeline, &Rendering, DrawBindings, DrawState)> {
        let pipeline = self.pipeline.ok_or("a draw has no pipeline")?;
        let subpass = self.subpass().ok_or("a draw lies outside any subpass")?;
        let mut state = pipeline.fixed.clone();
        for &dynamic in &pipeline.dynamic {
            state.take(dynamic, &self.dynamic);
        }
        let mut bindings = DrawBindings::default();
        bindings.resources = self.bindings.resources(&pipeline.layout, &pipeline.args)?;
        let sources = pipeline.vertex_sources.iter();
        bindings.vertex_buffers = sources.map(|it| self.vertex_buffer(it, &state)).collect();
        bindings.view_mask = subpass.view_mask;
        Ok((pipeline, subpass, bindings, state.into_draw_state()?))
    }

    fn draw_meshes(&self, grids: &Grids, counts: &mut Counts) -> Result {
        let (pipeline, subpass, mut bindings, state) = self.prepare()?;
        if !pipeline.shaders.has_stage(ShaderStage::Mesh) {
            return Err("a draw of mesh tasks has no mesh shader".into());
        }
        let draw = Draw {
            state: &state,
            framebuffer: &subpass.framebuffer,
            vertices: Vertices {
                count: 0,
                instances: 1,
                indices: None,
            },
        };
        let memory = self.gpu.memory();
        for (grid, draw_id) in grids_of(&memory, grids)?.into_iter().zip(0..) {
            if grid.contains(&0) {
                continue;
            }
            bindings.resources.groups = grid;
            bindings.draw_id = draw_id;
            let options = self.gpu.options(counts.get(Counter::ClippedPrimitives));
            let report = shc_gpu::draw(&memory, &pipeline.shaders, &bindings, &draw, &options)?;
            self.record(pipeline, &draw, &report);
            count_rasterised(counts, &draw, &report);
        }
        Ok(())
    }

    fn draw(&self, numbering: Numbering, draws: &Draws, counts: &mut Counts) -> Result {
        let (pipeline, subpass, mut bindings, state) = self.prepare()?;

        let memory = self.gpu.memory();
        for (parameters, draw_id) in parameters_of(&memory, numbering, draws)?.iter().zip(0..) {
            if parameters.count == 0 || parameters.instances == 0 {
                continue;
            }
            bindings.base_vertex = parameters.vertex_offset.cast_unsigned();
            bindings.first_instance = parameters.first_instance;
            bindings.draw_id = draw_id;
            let draw = Draw {
                state: &state,
                framebuffer: &subpass.framebuffer,
                vertices: Vertices {
                    count: parameters.count,
                    instances: parameters.instances,
                    indices: match numbering {
                        Numbering::InOrder => None,
                        Numbering::Indexed => Some(self.indices_from(parameters.first_index)?),
                    },
                },
            };
            let options = self.gpu.options(counts.get(Counter::Vertices));
            let report = shc_gpu::draw(&memory, &pipeline.shaders, &bindings, &draw, &options)?;
            self.record(pipeline, &draw, &report);
            count(
                counts,
                &draw,
                subpass.view_mask.count_ones().max(1),
                &report,
            );
        }
        Ok(())
    }
}
