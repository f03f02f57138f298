//! The way into the rasteriser, for primitives that the stages have shaded or made.

use shc_sim::{Fault, Memory};

use super::command::{Draw, DrawReport};
use super::pipeline::Pipeline;
use super::setup::Batch;
use super::stages::{Geometry, Stages};

/// The primitives that are set up before any of them is rasterised. It bounds a draw's memory.
pub(super) const ROUND: usize = 32 * 1024;

/// Takes primitives in the order of drawing, and rasterises them whenever enough have come.
pub struct Sink<'a> {
    /// Absent if the draw discards its primitives.
    pipeline: Option<Pipeline<'a>>,
    threads: usize,
    waiting: Vec<Batch>,
    /// The vertices or the primitives of those batches, whichever each has more of.
    waiting_items: usize,
    /// The sink counts from clipping on, and whoever makes the primitives counts the rest.
    pub report: DrawReport,
}

impl Draw<'_> {
    /// Draws what `make` gives to the sink. It does not read the draw's vertices or topology, and
    /// has the stages shade nothing but quads.
    pub fn run_from(
        &self,
        memory: &Memory,
        stages: &dyn Stages,
        threads: usize,
        make: impl FnOnce(&mut Sink) -> Result<(), Fault>,
    ) -> Result<DrawReport, Fault> {
        let pipeline = match self.state.rasterization.discard {
            true => None,
            false => Some(Pipeline::new(self, memory, stages)?),
        };
        let mut sink = Sink {
            pipeline,
            threads,
            waiting: Vec::new(),
            waiting_items: 0,
            report: DrawReport::default(),
        };
        make(&mut sink)?;
        sink.flush()?;
        Ok(sink.report)
    }
}

impl Sink<'_> {
    /// Draws these after all that came before. A batch has a cost of its own in every tile, so it
    /// should hold the primitives of many groups.
    pub fn add(&mut self, geometry: Geometry) -> Result<(), Fault> {
        let batch = self.set_up(geometry);
        self.add_batch(batch)
    }

    pub(super) fn set_up(&self, geometry: Geometry) -> Batch {
        match &self.pipeline {
            Some(pipeline) => Batch::set_up(pipeline, geometry),
            None => Batch::without_pieces(geometry),
        }
    }

    pub(super) fn add_batch(&mut self, batch: Batch) -> Result<(), Fault> {
        let geometry = &batch.geometry;
        self.report.made_primitives += geometry.primitives.len() as u64;
        self.report.clipped_primitives += batch.clipped_primitives;
        self.waiting_items += geometry.primitives.len().max(geometry.vertices.len());
        self.waiting.push(batch);
        match self.waiting_items {
            ..ROUND => Ok(()),
            _ => self.flush(),
        }
    }

    fn flush(&mut self) -> Result<(), Fault> {
        if let Some(pipeline) = &self.pipeline {
            for tile in pipeline.rasterise(&self.waiting, self.threads)? {
                self.report.add(tile);
            }
        }
        self.waiting.clear();
        self.waiting_items = 0;
        Ok(())
    }
}
