//! The shader stages of a draw: reads their registers, starts their waves, and takes their
//! exports. As a chip does, it knows nothing of the code but what the registers say.

mod chain;
mod emitting;
mod enabled;
mod fragment;
mod hull;
mod mesh;
mod program;
mod registers;
mod running;
mod vertex;

use std::sync::{Mutex, MutexGuard, PoisonError};

use shc_isa::Op;
use shc_sim::{Exported, Fault, FaultKind, Options, POISON, Shader, Tally};

use crate::draw::{AssembledPrimitive, Controls, Draw, DrawReport, Geometry, ProvokingVertex};
use crate::draw::{DrawState, Quad, Rasterised, ShadedQuad, Stages};
use crate::gpu::{Gpu, Report};
use chain::{Chain, ChainStages, shape_of};
use fragment::{FragmentStage, FragmentWaves};
pub(crate) use mesh::ORDERED_IDS;
pub use mesh::Tasks;
use registers::Written;
use running::Waves;
use vertex::{Arriving, Outputs, Shape};

impl Gpu<'_> {
    /// Runs a draw to its end, after these writes to registers, each a byte address and a value.
    pub fn draw(
        &self,
        writes: &[(u32, u32)],
        draw: &Draw,
        options: &Options,
    ) -> Result<DrawReport, Fault> {
        self.with_stages(writes, draw.state, options, |stages| {
            let makes_primitives = stages.chain()?.makes_primitives();
            let mut report = match makes_primitives {
                false => draw.run(self.memory, stages, options.threads)?,
                true => draw.run_from(self.memory, stages, options.threads, |sink| {
                    let mut chain = stages.chain()?;
                    chain.run(draw, self.memory, sink)?;
                    chain.count_invocations(&mut sink.report);
                    Ok(())
                })?,
            };
            stages.fill_in(&mut report, options);
            Ok(report)
        })
    }

    /// Hands the stages that these writes describe to `run`.
    pub(crate) fn with_stages<T>(
        &self,
        writes: &[(u32, u32)],
        state: &DrawState,
        options: &Options,
        run: impl FnOnce(&LoadedStages) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let target = self.target;
        if !Op::exp.exists_on(target) {
            return Err(Fault::launch(format!("{target} has no graphics stage")));
        }
        let written = Written { target, writes };
        let ChainStages {
            hull,
            emitting,
            last,
        } = &ChainStages::decode(written)?;
        let fragment = FragmentStage::decode(written, &state.blend)?;
        let hull = (hull.as_ref()).map(|it| Waves::load(self, it, &it.program.kernel, options));
        let emitting =
            (emitting.as_ref()).map(|it| Waves::load(self, it, &it.program.kernel, options));
        let chain = Chain {
            hull: hull.transpose()?,
            emitting: emitting.transpose()?,
            last: Waves::load(self, last, &last.program.kernel, options)?,
        };
        run(&LoadedStages::new(
            self,
            Some(chain),
            &last.outputs,
            fragment.as_ref(),
            state,
            options,
        )?)
    }
}

pub(crate) struct LoadedStages<'a> {
    controls: Controls,
    provoking_vertex: ProvokingVertex,
    /// One group runs at a time, since all have the same rings. A draw of meshes has none.
    chain: Option<Mutex<Chain<'a>>>,
    fragment: Option<FragmentWaves<'a>>,
    fragment_tally: Mutex<Tally>,
}

impl<'a> LoadedStages<'a> {
    fn new(
        gpu: &'a Gpu,
        chain: Option<Chain<'a>>,
        outputs: &Outputs,
        fragment: Option<&'a FragmentStage>,
        state: &DrawState,
        options: &'a Options,
    ) -> Result<Self, Fault> {
        let load = |kernel| Shader::load(kernel, gpu.code, gpu.memory, &gpu.tables, options);
        let fragment_waves = fragment.map(|stage| {
            load(&stage.program.kernel).map(|shader| FragmentWaves {
                stage,
                shader,
                options,
            })
        });
        let fragment_controls = fragment.map(|stage| stage.controls.clone());
        Ok(Self {
            controls: Controls {
                clip_mask: outputs.clip_mask,
                cull_mask: outputs.cull_mask,
                ..fragment_controls.unwrap_or_default()
            },
            provoking_vertex: state.rasterization.provoking_vertex,
            chain: chain.map(Mutex::new),
            fragment: fragment_waves.transpose()?,
            fragment_tally: Mutex::default(),
        })
    }

    fn chain(&self) -> Result<MutexGuard<'_, Chain<'a>>, Fault> {
        let missing = || Fault::launch("a draw of meshes has no vertex shader");
        self.chain.as_ref().map(lock).ok_or_else(missing)
    }

    fn shape(&self, corners: usize) -> Shape {
        shape_of(corners, self.provoking_vertex)
    }

    /// Adds what the waves have done.
    fn fill_in(&self, report: &mut DrawReport, options: &Options) {
        if let Ok(chain) = self.chain() {
            (chain.hull.iter()).for_each(|hull| hull.add_to(&mut report.vertex));
            (chain.emitting.iter()).for_each(|emitting| emitting.add_to(&mut report.vertex));
            chain.last.add_to(&mut report.vertex);
        }
        if let Some(fragment) = &self.fragment {
            let tally = lock(&self.fragment_tally);
            report.fragment = Report {
                executed: tally.executed,
                cycles: (options.timing).then(|| tally.cycles(&fragment.stage.typical_kernel())),
                ops: fragment.shader.ops().collect(),
            };
        }
    }
}

impl Stages for LoadedStages<'_> {
    fn controls(&self) -> &Controls {
        &self.controls
    }

    fn shade_vertices(
        &self,
        corners: usize,
        primitives: &[AssembledPrimitive],
    ) -> Result<Geometry, Fault> {
        let mut chain = self.chain()?;
        if chain.makes_primitives() {
            return Err(Fault::launch("the stages make primitives of their own"));
        }
        let shape = self.shape(corners);
        let arriving = primitives.iter().map(|it| Arriving::assembled(it, shape));
        let mut geometry = chain.last.geometry(corners);
        (chain.last).shade([shape; 2], None, &Vec::from_iter(arriving), &mut geometry)?;
        Ok(geometry)
    }

    fn shade_quads(
        &self,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<(), Fault> {
        self.shade_quads_on(1, rasterised, output)
    }

    fn shade_quads_on(
        &self,
        threads: usize,
        rasterised: &Rasterised,
        output: &mut dyn FnMut(&Quad, &ShadedQuad),
    ) -> Result<(), Fault> {
        let missing = || Fault::launch("the draw has no fragment shader");
        let fragment = self.fragment.as_ref().ok_or_else(missing)?;
        let shape = self.shape(rasterised.geometry.corners);
        let tally = fragment.shade(shape, rasterised, threads, output)?;
        lock(&self.fragment_tally).add(tally);
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The choices that a chip has in filling its waves. Without a seed it fills them as far as it can.
struct Packing(Option<fastrand::Rng>);

impl Packing {
    fn new(options: &Options, salt: u64) -> Self {
        let seed = options.interleave.map(|seed| seed ^ salt.rotate_left(13));
        Self(seed.map(fastrand::Rng::with_seed))
    }

    /// A number from 1 to `most`, which is often `most`.
    fn up_to(&mut self, most: usize) -> usize {
        match &mut self.0 {
            Some(random) => most.min(random.usize(1..=most + most / 2)),
            None => most,
        }
    }

    /// Now and then, whether to miss a chance of saving work.
    fn strays(&mut self) -> bool {
        self.0.as_mut().is_some_and(|random| random.u8(..4) == 0)
    }
}

/// Faults unless the exports keep a rule.
fn rule(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), FaultKind> {
    if holds {
        Ok(())
    } else {
        Err(FaultKind::Export(otherwise()))
    }
}

/// What a lane exports. A source that is not enabled gives poison.
#[inline]
fn channels_of(exported: &Exported, lane: usize) -> [u32; 4] {
    (exported.sources).map(|source| source.map_or(POISON, |vgpr| vgpr[lane]))
}
