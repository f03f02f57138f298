//! All that happens to the pixels of one tile: the rasteriser makes quads of each piece, and those
//! are tested, shaded and written. No other tile has these pixels, so their order is the draw's.

use std::array::from_fn;
use std::ops::Range;

use shc_sim::Fault;

use super::command::DrawReport;
use super::coverage::{Bounds, MAX_SAMPLES, PIXEL};
use super::depth_stencil::Candidate;
use super::pipeline::{Pipeline, TestOrder};
use super::setup::{Batch, Piece};
use super::stages::{Fragment, Quad, Rasterised, ShadedQuad};
use super::surface::{Pixel, samples_in};

/// The side of a tile in pixels. The last wave of each tile is partly empty, which speaks for a
/// large one; a small picture must still have a tile for each thread.
const TILE_SIDE: i64 = 64;
/// So many quads wait at most before they are shaded.
const MOST_WAITING: usize = 2048;

/// A bit for each sample, for each pixel of a quad.
type Coverage = [u8; 4];

/// A tile in which something may be drawn.
pub struct BusyTile {
    pub bounds: Bounds,
    /// The sum of the pieces' bounding boxes in it, as a guess at its work. It is not 0.
    pub pixels: usize,
}

/// The tiles that some piece reaches, row by row.
pub fn tiles_under(batches: &[Batch]) -> Vec<BusyTile> {
    let all = batches.iter().map(|batch| batch.bounds);
    let all = all.fold(Bounds::NOTHING, Bounds::union);
    let indices = |bounds: Bounds, axis: usize| {
        bounds.start[axis] / TILE_SIDE..(bounds.end[axis] + TILE_SIDE - 1) / TILE_SIDE
    };
    let [columns, rows] = [0, 1].map(|axis| indices(all, axis));
    let mut tiles = Vec::new();
    for row in rows.clone() {
        tiles.extend(columns.clone().map(|column| BusyTile {
            bounds: Bounds {
                start: [column, row].map(|index| index * TILE_SIDE),
                end: [column, row].map(|index| (index + 1) * TILE_SIDE),
            },
            pixels: 0,
        }));
    }
    for piece in batches.iter().flat_map(|batch| &batch.pieces) {
        for row in indices(piece.bounds, 1) {
            let before = (row - rows.start) * (columns.end - columns.start);
            for column in indices(piece.bounds, 0) {
                let tile = &mut tiles[(before + column - columns.start) as usize];
                tile.pixels += piece.bounds.intersection(tile.bounds).pixels();
            }
        }
    }
    tiles.retain(|tile| tile.pixels > 0);
    tiles
}

/// The drawing of one batch in one tile.
struct Tile<'a> {
    pipeline: &'a Pipeline<'a>,
    batch: &'a Batch,
    /// The quads that wait to be shaded.
    quads: Vec<Quad>,
    /// For each, the samples that it may write. They are fewer than it covers if some have failed
    /// an early test, or if it shades one alone.
    writable: Vec<Coverage>,
    /// Those on which its quads may be shaded.
    threads: usize,
    report: &'a mut DrawReport,
}

/// Draws the part of a batch that lies within `bounds`, and counts its fragments in `report`.
pub fn draw_tile(
    pipeline: &Pipeline,
    batch: &Batch,
    bounds: Bounds,
    threads: usize,
    report: &mut DrawReport,
) -> Result<(), Fault> {
    if batch.bounds.intersection(bounds).is_empty() {
        return Ok(());
    }
    let mut tile = Tile {
        pipeline,
        batch,
        quads: Vec::new(),
        writable: Vec::new(),
        threads,
        report,
    };
    for piece in &batch.pieces {
        let part = piece.bounds.intersection(bounds);
        if part.is_empty() {
            continue;
        }
        for top in (part.start[1] & !1..part.end[1]).step_by(2) {
            tile.rasterise(piece, part, top);
        }
        if tile.quads.len() >= MOST_WAITING {
            tile.shade()?;
        }
    }
    tile.shade()
}

impl Tile<'_> {
    /// Makes the quads of a piece in the two rows from `top` on.
    fn rasterise(&mut self, piece: &Piece, part: Bounds, top: i64) {
        let pipeline = self.pipeline;
        // For each of the rows, the columns in which each sample is covered.
        let mut runs: [[Range<i64>; MAX_SAMPLES]; 2] = Default::default();
        let mut all = Bounds::NOTHING.along(0);
        for (row, runs) in (top..).zip(&mut runs) {
            if !part.along(1).contains(&row) {
                continue;
            }
            for sample in samples_in(pipeline.sample_mask) {
                let position = pipeline.sample_positions[sample as usize];
                let offset = position.map(|at| (at * PIXEL as f32) as i64);
                let run = piece.shape.run(row, part.along(0), offset);
                if !run.is_empty() {
                    all = all.start.min(run.start)..all.end.max(run.end);
                    runs[sample as usize] = run;
                }
            }
        }
        let samples = pipeline.sample_positions.len();
        for left in (all.start & !1..all.end).step_by(2) {
            let coverage: Coverage = from_fn(|place| {
                let column = left + place as i64 % 2;
                let of_samples = runs[place / 2][..samples].iter().rev();
                of_samples.fold(0, |mask, run| mask << 1 | u8::from(run.contains(&column)))
            });
            if coverage != [0; 4] {
                self.add_quad(Quad {
                    corner: [left as u16, top as u16],
                    facet: piece.facet,
                    coverage,
                    sample: None,
                });
            }
        }
    }

    /// Makes the early tests, and has what is left of a quad wait for the shader.
    fn add_quad(&mut self, quad: Quad) {
        let passed = match self.pipeline.test_order {
            TestOrder::Early => self.test(&quad, quad.coverage, None),
            TestOrder::Late => quad.coverage,
        };
        let controls = self.pipeline.controls;
        if !controls.has_fragment_shader {
            return;
        }
        if !controls.shades_each_sample {
            return self.enqueue(quad, passed);
        }
        for sample in samples_in(self.pipeline.sample_mask) {
            let quad = Quad {
                sample: Some(sample as u8),
                ..quad
            };
            self.enqueue(quad, passed.map(|samples| samples & 1 << sample));
        }
    }

    #[inline]
    fn enqueue(&mut self, mut quad: Quad, writable: Coverage) {
        // A pixel with nothing to write is a helper. Any other sees its coverage before the tests.
        quad.coverage = from_fn(|place| match writable[place] {
            0 => 0,
            tested if self.pipeline.controls.sees_tested_coverage => tested,
            _ => quad.coverage[place],
        });
        if writable != [0; 4] {
            self.report.fragment_invocations += u64::from(quad.live_pixels().count_ones());
            self.quads.push(quad);
            self.writable.push(writable);
        }
    }

    /// Shades and writes the quads that wait.
    fn shade(&mut self) -> Result<(), Fault> {
        if self.quads.is_empty() {
            return Ok(());
        }
        let quads = std::mem::take(&mut self.quads);
        let mut writable = std::mem::take(&mut self.writable).into_iter();
        let rasterised = Rasterised {
            geometry: &self.batch.geometry,
            facets: &self.batch.facets,
            quads: &quads,
            sample_positions: self.pipeline.sample_positions,
        };
        let stages = self.pipeline.stages;
        stages.shade_quads_on(self.threads, &rasterised, &mut |quad, shaded| {
            let writable = writable.next().expect("each quad is given back once");
            self.write(quad, writable, shaded);
        })
    }

    /// Makes the late tests of a shaded quad, and writes its colours.
    fn write(&mut self, quad: &Quad, writable: Coverage, shaded: &ShadedQuad) {
        let fragments = &shaded.fragments;
        let mut written = from_fn(|place| match shaded.survivors >> place & 1 {
            0 => 0,
            _ => writable[place] & self.samples_kept_by(&fragments[place]),
        });
        if self.pipeline.test_order == TestOrder::Late {
            written = self.test(quad, written, Some(fragments));
        }
        let pixels = self.pixels_of(quad);
        for target in &self.pipeline.colours {
            for place in (0..4).filter(|&place| written[place] != 0) {
                target.write(pixels[place], written[place], &fragments[place]);
            }
        }
    }

    /// The samples that the shader's mask and its alpha leave.
    #[inline]
    fn samples_kept_by(&self, fragment: &Fragment) -> u8 {
        let pipeline = self.pipeline;
        let mask = fragment.sample_mask.map_or(u8::MAX, |mask| mask as u8);
        if !pipeline.state.multisample.alpha_to_coverage {
            return mask;
        }
        let has_alpha = pipeline.controls.colour_masks[0] & 8 != 0;
        let first_alpha = has_alpha.then(|| f32::from_bits(fragment.colours[0][3]));
        let alpha = fragment.coverage_alpha.or(first_alpha).unwrap_or(1.0);
        let share = (alpha.clamp(0.0, 1.0) * pipeline.sample_positions.len() as f32).round();
        mask & ((1 << share as u32) - 1) as u8
    }

    /// Tests samples of a quad, counts those that pass, and gives them.
    fn test(&mut self, quad: &Quad, samples: Coverage, shaded: Option<&[Fragment; 4]>) -> Coverage {
        let tests = &self.pipeline.tests;
        let mut passed = samples;
        if tests.are_on() {
            let facet = &self.batch.facets[quad.facet as usize];
            let [least, greatest] = self.batch.depth_ranges[quad.facet as usize];
            for (place, pixel @ [column, row, _]) in self.pixels_of(quad).into_iter().enumerate() {
                let fragment = shaded.map(|fragments| &fragments[place]);
                for sample in samples_in(samples[place]) {
                    let [x, y] = self.pipeline.sample_positions[sample as usize];
                    let at = [
                        f64::from(column) + f64::from(x),
                        f64::from(row) + f64::from(y),
                    ];
                    let exported = fragment.and_then(|fragment| fragment.depth);
                    let depth = exported.unwrap_or_else(|| facet.depth.at(at) as f32);
                    let candidate = Candidate {
                        pixel,
                        sample,
                        is_front_facing: facet.is_front_facing,
                        depth: depth.max(least).min(greatest),
                        stencil_reference: fragment.and_then(|fragment| fragment.stencil),
                    };
                    if !tests.pass(&candidate) {
                        passed[place] &= !(1 << sample);
                    }
                }
            }
        }
        self.report.samples_passed += u64::from(u32::from_ne_bytes(passed).count_ones());
        passed
    }

    #[inline]
    fn pixels_of(&self, quad: &Quad) -> [Pixel; 4] {
        let [left, top] = quad.corner.map(u32::from);
        let layer = self.batch.facets[quad.facet as usize].layer;
        from_fn(|place| [left + place as u32 % 2, top + place as u32 / 2, layer])
    }
}
