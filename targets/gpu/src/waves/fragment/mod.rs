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
use crate::threads::{INSTRUCTIONS_ALONE, in_order, share_out};
use exports::Exports;
use order::VertexOrder;
pub use registers::FragmentStage;

/// A fragment stage that is ready to run.
pub struct FragmentWaves<'a> {
    pub stage: &'a FragmentStage,
    pub shader: Shader<'a>,
    pub options: &'a Options,
}

/// The quads of one wave, and where its parameters lie.
struct PackedWave<'a> {
    quads: &'a [Quad],
    lds_offset: u32,
}

/// Some waves, and what their quads refer to.
struct Waves<'a> {
    packed: Vec<PackedWave<'a>>,
    rasterised: &'a Rasterised<'a>,
    shape: Shape,
}

impl FragmentWaves<'_> {
    pub fn shade(
        &self,
        shape: Shape,
        rasterised: &Rasterised,
        threads: usize,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<Tally, Fault> {
        let waves = Waves {
            packed: self.pack(rasterised.quads),
            rasterised,
            shape,
        };
        let mut quads = rasterised.quads.iter();
        let mut give = |shaded: &[ShadedQuad]| {
            for (shaded, quad) in shaded.iter().zip(&mut quads) {
                output(quad, shaded);
            }
        };
        let mut numbers = 0..waves.packed.len() as u64;
        let alone = match threads {
            1 => u64::MAX,
            _ => INSTRUCTIONS_ALONE,
        };
        let mut total = self.run(&waves, &mut numbers, alone, &mut |_, shaded| give(shaded))?;

        // Waves on threads end in any order, so their pixels wait until all have.
        let shares = share_out(numbers, threads, |numbers| {
            let mut kept = Vec::new();
            let mut keep = |number, shaded: &[ShadedQuad]| kept.push((number, shaded.to_vec()));
            Ok((self.run(&waves, numbers, u64::MAX, &mut keep)?, kept))
        })?;
        let (tallies, kept): (Vec<_>, _) = shares.into_iter().unzip();
        tallies.into_iter().for_each(|tally| total.add(tally));
        in_order(kept).for_each(|shaded| give(&shaded));
        Ok(total)
    }

    /// It depends on the quads alone, so that the threads make no difference.
    fn pack<'q>(&self, mut rest: &'q [Quad]) -> Vec<PackedWave<'q>> {
        let first = rest.first().copied().unwrap_or_default();
        let [x, y] = first.corner.map(u64::from);
        let salt = u64::from(first.facet) << 32 | y << 16 | x;
        let mut packing = Packing::new(self.options, salt);
        let mut waves = Vec::new();
        while !rest.is_empty() {
            let count = packing.up_to(self.stage.program.wave_size() / 4);
            let quads;
            (quads, rest) = rest.split_at(count.min(rest.len()));
            let lds_offset = parameters::OFFSET_UNIT * packing.up_to(parameters::OFFSETS) as u32;
            waves.push(PackedWave { quads, lds_offset });
        }
        waves
    }

    /// Takes waves until none is left, or until it has run `enough` instructions.
    fn run(
        &self,
        waves: &Waves,
        numbers: &mut dyn Iterator<Item = u64>,
        enough: u64,
        output: &mut dyn FnMut(u64, &[ShadedQuad]),
    ) -> Result<Tally, Fault> {
        let mut unit = ComputeUnit::new(&self.shader, self.options);
        let mut workgroup = unit.workgroup();
        let mut launch = WaveLaunch {
            stage: self.stage,
            quads: *waves.rasterised,
            order: VertexOrder {
                shape: waves.shape,
                rotates: self.stage.loads_provoking_vertex,
            },
            lds_offset: 0,
            exports: Exports::new(self.stage),
        };
        let mut tally = Tally::default();
        while tally.executed < enough
            && let Some(number) = numbers.next()
        {
            let PackedWave { quads, lds_offset } = waves.packed[number as usize];
            launch.quads.quads = quads;
            launch.lds_offset = lds_offset;
            tally.add(workgroup.run(&mut launch, self.id_of(quads), 0)?);
            output(number, &launch.exports.quads[..quads.len()]);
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
