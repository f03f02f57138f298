//! A draw from end to end: checks its state, and takes its primitives through each step.

use shc_sim::{Fault, Memory};
use shc_texture::{Aspect, Image};

use super::assembly::Assembler;
use super::blend::ColourTarget;
use super::command::{Draw, DrawReport};
use super::coverage::{Bounds, sample_positions};
use super::depth_stencil::Tests;
use super::framebuffer::Attachment;
use super::setup::Batch;
use super::sink::ROUND;
use super::stages::{COLOUR_TARGETS, Controls, Stages};
use super::state::{DrawState, Rect, Topology};
use super::surface::Surface;
use super::tile::{draw_tile, tiles_under};
use super::viewport::Window;
use crate::threads::{map_on_threads, thread_count};

/// The primitives that one thread shades and sets up together.
const BATCH: usize = 1024;
/// For fewer pixels than this, a thread for each tile would cost more than it saves.
const PIXELS_FOR_THREADS: usize = 4096;

impl Draw<'_> {
    /// Draws with these stages, on so many threads, or with 0 on one for each core. Their number
    /// changes no pixel. The report leaves out what the stages executed, which only they know.
    pub fn run(
        &self,
        memory: &Memory,
        stages: &dyn Stages,
        threads: usize,
    ) -> Result<DrawReport, Fault> {
        if self.state.topology == Topology::PatchList {
            return Err(Fault::launch("only tessellation stages can draw patches"));
        }
        let corners = self.state.topology.corners();
        let mut assembler = Assembler::new(self, memory);
        self.run_from(memory, stages, threads, |sink| {
            while let primitives = assembler.take(ROUND)?
                && !primitives.is_empty()
            {
                sink.report.primitives += primitives.len() as u64;
                let batches: Vec<_> = primitives.chunks(BATCH).collect();
                let batches = map_on_threads(&batches, threads, |primitives| {
                    Ok(sink.set_up(stages.shade_vertices(corners, primitives)?))
                })?;
                for batch in batches {
                    sink.report.vertex_invocations += batch.geometry.vertices.len() as u64;
                    sink.add_batch(batch)?;
                }
            }
            Ok(())
        })
    }
}

/// When the depth unit tests and counts a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestOrder {
    /// Before the fragment shader, which then does not run for a pixel that fails.
    Early,
    /// After it.
    Late,
}

impl TestOrder {
    fn of(controls: &Controls, state: &DrawState) -> Self {
        let changes_outcome = controls.kills
            || controls.exports_depth
            || controls.exports_stencil
            || controls.exports_sample_mask
            || state.multisample.alpha_to_coverage;
        let must_run_first =
            changes_outcome || controls.runs_when_hidden || controls.asks_for_late_tests;
        match controls.has_fragment_shader && must_run_first && !controls.forces_early_tests {
            true => Self::Late,
            false => Self::Early,
        }
    }
}

/// The state of a draw, checked and in the form that each step needs.
pub struct Pipeline<'a> {
    pub state: &'a DrawState,
    pub stages: &'a dyn Stages,
    pub controls: &'a Controls,
    /// By the index of the viewport. There is at least one.
    pub windows: Vec<Window>,
    /// Those that every attachment has.
    pub layers: u32,
    pub sample_positions: &'static [[f32; 2]],
    /// The samples that can be covered.
    pub sample_mask: u8,
    pub test_order: TestOrder,
    pub tests: Tests<'a>,
    /// Those to which something is written.
    pub colours: Vec<ColourTarget<'a>>,
}

impl<'a> Pipeline<'a> {
    pub fn new(draw: &Draw<'a>, memory: &'a Memory, stages: &'a dyn Stages) -> Result<Self, Fault> {
        let Draw {
            state, framebuffer, ..
        } = *draw;
        let controls = stages.controls();
        let samples = state.multisample.samples;
        let sample_positions = sample_positions(samples).ok_or_else(|| {
            Fault::launch(format!("a pixel has 1, 2, 4 or 8 samples, not {samples}"))
        })?;
        if framebuffer.colours.len() > COLOUR_TARGETS {
            return Err(Fault::launch(format!(
                "a draw has at most {COLOUR_TARGETS} colour attachments"
            )));
        }

        let mut room = [Image::MAX_SIDE, Image::MAX_SIDE, framebuffer.layers];
        let mut open = |attachment: &Option<Attachment>, aspect| {
            let Some(attachment) = attachment else {
                return Ok(None);
            };
            let surface = Surface::new(memory, attachment, aspect, samples)?;
            room = [0, 1, 2].map(|axis| room[axis].min(surface.extent()[axis]));
            Ok::<_, Fault>(Some(surface))
        };
        let tests = Tests {
            state: &state.depth_stencil,
            depth: open(&framebuffer.depth, Aspect::Depth)?,
            stencil: open(&framebuffer.stencil, Aspect::Stencil)?,
        };
        let mut colours = Vec::new();
        for (location, attachment) in framebuffer.colours.iter().enumerate() {
            if let Some(surface) = open(attachment, Aspect::Colour)? {
                let exported = controls.colour_masks[location];
                colours.extend(ColourTarget::new(surface, location, exported, state));
            }
        }
        let [width, height, layers] = room;
        let drawable = Bounds::of(Rect::new([width, height]));
        Ok(Self {
            state,
            stages,
            controls,
            windows: windows(state, drawable.intersection(Bounds::of(framebuffer.area)))?,
            layers,
            sample_positions,
            sample_mask: (state.multisample.sample_mask & ((1 << samples) - 1)) as u8,
            test_order: TestOrder::of(controls, state),
            tests,
            colours,
        })
    }

    /// Draws batches, tile by tile, and gives what each tile has counted.
    pub fn rasterise(&self, batches: &[Batch], threads: usize) -> Result<Vec<DrawReport>, Fault> {
        let threads = thread_count(threads);
        let tiles = tiles_under(batches);
        let pixels: usize = tiles.iter().map(|tile| tile.pixels).sum();
        let is_small = pixels < PIXELS_FOR_THREADS;
        map_on_threads(&tiles, if is_small { 1 } else { threads }, |tile| {
            // A tile that has much of the draw shades its waves on as large a share of the threads.
            let own_threads = match is_small {
                true => threads,
                false => threads.saturating_mul(tile.pixels).div_ceil(pixels),
            };
            let mut report = DrawReport::default();
            for batch in batches {
                draw_tile(self, batch, tile.bounds, own_threads, &mut report)?;
            }
            Ok(report)
        })
    }
}

fn windows(state: &DrawState, drawable: Bounds) -> Result<Vec<Window>, Fault> {
    let viewports = state.viewports.len();
    let scissors = state.scissors.len();
    if viewports == 0 || scissors < viewports {
        return Err(Fault::launch(format!(
            "a draw needs a viewport and a scissor for each, and has {viewports} and {scissors}"
        )));
    }
    let pairs = state.viewports.iter().zip(&state.scissors);
    pairs
        .map(|(viewport, &scissor)| Window::new(viewport, scissor, drawable, &state.rasterization))
        .collect()
}
