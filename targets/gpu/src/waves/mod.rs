//! The vertex and fragment stages of a draw: reads their registers, starts their waves, and takes
//! their exports. As a chip does, it knows nothing of the code but what the registers say.

mod fragment;
mod program;
mod registers;
mod vertex;

use std::sync::{Mutex, MutexGuard, PoisonError};

use shc_isa::Op;
use shc_sim::{Exported, Fault, FaultKind, Kernel, Options, POISON, Shader, Tally};

use crate::draw::{AssembledPrimitive, Controls, Draw, DrawReport, Geometry, ProvokingVertex};
use crate::draw::{DrawState, Quad, Rasterised, ShadedQuad, Stages};
use crate::gpu::{Gpu, Report};
use fragment::{FragmentStage, FragmentWaves};
use registers::Written;
use vertex::{Shape, VertexStage, VertexWaves};

impl Gpu<'_> {
    /// Runs a draw to its end, after these writes to registers, each a byte address and a value.
    pub fn draw(
        &self,
        writes: &[(u32, u32)],
        draw: &Draw,
        options: &Options,
    ) -> Result<DrawReport, Fault> {
        self.with_stages(writes, draw.state, options, |stages| {
            let mut report = draw.run(self.memory, stages, options.threads)?;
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
        let vertex = &VertexStage::decode(written)?;
        let fragment = FragmentStage::decode(written, &state.blend)?;
        let load = |kernel| Shader::load(kernel, self.code, self.memory, &self.tables, options);
        let vertex_shader = load(&vertex.program.kernel)?;
        let fragment_waves = fragment.as_ref().map(|stage| {
            load(&stage.program.kernel).map(|shader| FragmentWaves {
                stage,
                shader,
                options,
            })
        });
        let fragment_controls = fragment.as_ref().map(|stage| stage.controls.clone());
        run(&LoadedStages {
            controls: Controls {
                clip_mask: vertex.outputs.clip_mask,
                cull_mask: vertex.outputs.cull_mask,
                ..fragment_controls.unwrap_or_default()
            },
            provoking_vertex: state.rasterization.provoking_vertex,
            vertex: Mutex::new(VertexWaves {
                stage: vertex,
                shader: &vertex_shader,
                tables: &self.tables,
                options,
                tally: Tally::default(),
                groups: 0,
            }),
            fragment: fragment_waves.transpose()?,
            fragment_tally: Mutex::default(),
        })
    }
}

pub(crate) struct LoadedStages<'a> {
    controls: Controls,
    provoking_vertex: ProvokingVertex,
    /// One group runs at a time, since all have the same attribute ring.
    vertex: Mutex<VertexWaves<'a>>,
    fragment: Option<FragmentWaves<'a>>,
    fragment_tally: Mutex<Tally>,
}

impl LoadedStages<'_> {
    fn shape(&self, corners: usize) -> Shape {
        let provoking = match self.provoking_vertex {
            ProvokingVertex::First => 0,
            ProvokingVertex::Last => corners - 1,
        };
        Shape { corners, provoking }
    }

    /// Adds what the waves have done.
    fn fill_in(&self, report: &mut DrawReport, options: &Options) {
        let report_of = |tally: Tally, shader: &Shader, kernel: &Kernel| Report {
            executed: tally.executed,
            cycles: options.timing.then(|| tally.cycles(kernel)),
            ops: shader.ops().collect(),
        };
        let vertex = lock(&self.vertex);
        report.vertex = report_of(vertex.tally, vertex.shader, &vertex.stage.program.kernel);
        if let Some(fragment) = &self.fragment {
            let kernel = fragment.stage.typical_kernel();
            report.fragment = report_of(*lock(&self.fragment_tally), &fragment.shader, &kernel);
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
        lock(&self.vertex).shade(self.shape(corners), primitives)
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
