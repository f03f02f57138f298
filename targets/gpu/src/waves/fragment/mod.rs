//! Runs a fragment shader: packs quads into waves, and gives back what each pixel has exported.

mod exports;
mod inputs;
mod order;
mod parameters;
mod registers;

use shc_isa::Reg;
use shc_sim::{ComputeUnit, Exported, Fault, FaultKind, Launcher, NewWave, Options, Shader, Tally};

use super::Packing;
use super::vertex::Shape;
use crate::draw::{Quad, Rasterised, ShadedQuad};
use exports::Exports;
use order::VertexOrder;
pub use registers::FragmentStage;

/// A fragment stage that is ready to run.
pub struct FragmentWaves<'a> {
    pub stage: &'a FragmentStage,
    pub shader: Shader<'a>,
    pub options: &'a Options,
}

impl FragmentWaves<'_> {
    pub fn shade(
        &self,
        shape: Shape,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<Tally, Fault> {
        let mut tally = Tally::default();
        let Some(first) = rasterised.quads.first() else {
            return Ok(tally);
        };
        // It depends on the quads alone, so that the threads make no difference.
        let [x, y] = first.corner.map(u64::from);
        let salt = u64::from(first.facet) << 32 | y << 16 | x;
        let mut packing = Packing::new(self.options, salt);
        let mut unit = ComputeUnit::new(&self.shader, self.options);
        let mut workgroup = unit.workgroup();
        let mut launch = WaveLaunch {
            stage: self.stage,
            quads: *rasterised,
            order: VertexOrder {
                shape,
                rotates: self.stage.loads_provoking_vertex,
            },
            lds_offset: 0,
            exports: Exports::new(self.stage),
        };
        let mut rest = rasterised.quads;
        while !rest.is_empty() {
            let count = packing.up_to(self.stage.program.wave_size() / 4);
            let quads;
            (quads, rest) = rest.split_at(count.min(rest.len()));
            launch.quads.quads = quads;
            launch.lds_offset = parameters::OFFSET_UNIT * packing.up_to(parameters::OFFSETS) as u32;
            tally.add(workgroup.run(&mut launch, self.id_of(quads), 0)?);
            for (quad, shaded) in quads.iter().zip(&launch.exports.quads) {
                output(quad, shaded);
            }
        }
        Ok(tally)
    }

    /// A wave goes by one of its pixels: the one that is to be traced, or else its first.
    fn id_of(&self, quads: &[Quad]) -> [u32; 3] {
        let pixels = quads.iter().flat_map(|quad| {
            let [left, top] = quad.corner.map(u32::from);
            let live = (0..4).filter(|index| quad.live_pixels() >> index & 1 != 0);
            live.map(move |index| [left + index % 2, top + index / 2, 1])
        });
        let traced = self.options.trace.as_ref().map(|trace| trace.group);
        let traced = traced.filter(|&id| pixels.clone().any(|pixel| pixel == id));
        traced.or(pixels.clone().next()).unwrap_or_default()
    }
}

/// The hardware around one wave.
struct WaveLaunch<'a> {
    stage: &'a FragmentStage,
    /// Only the wave's own.
    quads: Rasterised<'a>,
    order: VertexOrder,
    lds_offset: u32,
    exports: Exports<'a>,
}

impl WaveLaunch<'_> {
    /// Two bits for each quad, which say how its triangle is rotated.
    fn rotations(&self) -> u32 {
        self.quads.quads.iter().rev().fold(0, |later, quad| {
            let primitive = self.quads.facets[quad.facet as usize].primitive;
            later << 2 | self.order.rotation(primitive)
        })
    }
}

impl Launcher for WaveLaunch<'_> {
    fn initialize(&mut self, wave: &mut NewWave, _: [u32; 3]) -> Result<(), FaultKind> {
        const LACKS_CENTROIDS: u32 = 31;
        let stage = self.stage;
        let quads = self.quads.quads.iter().rev();
        let live = quads.fold(0, |live, quad| live << 4 | u64::from(quad.live_pixels()));
        self.exports.start(live);
        wave.set_scalar_pair(Reg::EXEC, live);
        wave.set_helpers(!live);

        let prim_mask = parameters::fill(
            &stage.attributes,
            &self.quads,
            self.order,
            self.lds_offset,
            wave,
        )? | u32::from(inputs::lacks_centroids(stage, &self.quads))
            << LACKS_CENTROIDS;
        let own = [prim_mask, self.rotations()];
        let count = 1 + usize::from(stage.loads_provoking_vertex);
        stage.program.set_sgprs(wave, &own[..count]);
        inputs::fill(stage, &self.quads, self.order, wave)
    }

    fn export(&mut self, exported: &Exported) -> Result<(), FaultKind> {
        self.exports.take(exported)
    }

    fn finish(&mut self, _: u32) -> Result<(), FaultKind> {
        self.exports.finish()
    }
}
