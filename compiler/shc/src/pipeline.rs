//! What each pass of the table runs, and the memory that the passes keep between compiles.

use crate::pass::{Analyses, Form, Pass};
use crate::{ArgKind, Assumption, Diagnostic, Error, Options, Shader, ShaderStage, registers};
use shc_isa::ScratchSetup;
use shc_machine::{Phase, Program};
use shc_machine_passes::emit::text::{self, Words};
use shc_machine_passes::emit::{
    self, Code, Hints, Image, Output, Relax, Sequence, VgprRelease, Waits,
};
use shc_machine_passes::*;
use shc_nir::{Cfg, ConstructId, Value};
use shc_nir_passes::{Caller, Lcssa, MatrixPhis, analysis::Divergence};
use shc_select::{Selector, Uniformity};
use std::fmt::Display;

/// The memory of all passes. Keep one for each thread: later compiles use it again.
#[derive(Default)]
pub struct Compiler {
    pub(crate) shader: Shader,
    pub(crate) parser: shc_nir::Parser,
    pub(crate) reader: shc_spirv::Reader,
    pub(crate) middle: shc_nir_passes::Context,
    pub(crate) assumptions: Vec<Assumption>,
    cfg: Cfg,
    lcssa: Lcssa,
    matrix_phis: MatrixPhis,
    pub(crate) divergence: Divergence,

    pub(crate) program: Program,
    pub(crate) selector: Selector,
    exec: ExecLowering,
    dead_code: DeadCode,
    pub(crate) liveness: Liveness,
    /// Which of `cfg`, `divergence` and `liveness` describe the program as it is.
    pub(crate) analysed: Analyses,
    reorder: Reorder,
    allocator: Allocator,
    pub(crate) expansion: Expansion,
    branches: Branches,
    peephole: Peephole,

    pub(crate) code: Code,
    pub(crate) sequence: Sequence,
    waits: Waits,
    hints: Hints,
    pub(crate) image: Image,
    pub(crate) relax: Relax,
    pub(crate) output: Output,
}

impl Compiler {
    /// Runs a pass, with the analyses that its row asks for.
    pub(crate) fn run(&mut self, pass: Pass, options: &Options) -> Result<(), Error> {
        if !pass.is_group() {
            self.analyse(pass.row().needs - self.analysed);
            self.transform(pass, options)?;
            self.analysed &= pass.row().keeps;
        }
        self.note_done(pass);
        Ok(())
    }

    fn analyse(&mut self, missing: Analyses) {
        if missing.contains(Analyses::CFG) {
            self.cfg.compute(&self.shader.main);
        }
        if missing.contains(Analyses::DIVERGENCE) {
            self.divergence.compute(&self.shader.main, &self.cfg);
        }
        if missing.contains(Analyses::LIVENESS) {
            self.liveness.compute(&mut self.program);
        }
        self.analysed |= missing;
    }

    /// The pipeline: an arm for each row of the table.
    fn transform(&mut self, pass: Pass, options: &Options) -> Result<(), Error> {
        let shader = &mut self.shader;
        let program = &mut self.program;
        let liveness = &mut self.liveness;
        let code = &mut self.code;
        let sequence = &mut self.sequence;
        let image = &mut self.image;
        let limits = |program: &Program| Limits::new(program, options.max_sgprs, options.max_vgprs);
        match pass {
            Pass::Inline => self.middle.inline(shader, &for_nir(options))?,
            Pass::Restructure => self.middle.restructure(shader, &for_nir(options))?,
            Pass::MergeAccesses => self.middle.merge_accesses(shader, &for_nir(options))?,
            Pass::PackHalves => self.middle.pack_halves(shader, &for_nir(options))?,
            Pass::UniformAtomics => self.middle.uniform_atomics(shader, &for_nir(options))?,
            Pass::Legalize => self.middle.legalize(shader, &for_nir(options))?,
            Pass::CodeMotion => self.middle.code_motion(shader, &for_nir(options))?,
            Pass::Lcssa => self.lcssa.run(&mut shader.main, &self.cfg)?,
            Pass::MatrixPhis => self.matrix_phis.run(&mut shader.main, &self.cfg),
            Pass::Select => self.select(options)?,
            Pass::Exec => self.exec.run(program)?,
            Pass::DeadCode => self.dead_code.run(program),
            Pass::Accumulators => place_accumulators(program, liveness, limits(program)),
            Pass::Reorder => self.reorder.run(program, liveness, limits(program)),
            Pass::Spill => {
                spill(program, liveness, limits(program))?;
                check_scratch(program)?;
            }
            Pass::Allocate => self.allocate(limits(&self.program), options)?,
            Pass::Expand => self.expansion.run(program)?,
            Pass::Branches => self.branches.run(program),
            Pass::Peephole => self.peephole.run(program),
            Pass::Linearize => emit::linearize(program, code),
            Pass::Vopd => emit::vopd(code),
            Pass::Waits => self.waits.run(code, vgpr_release(options), sequence),
            Pass::Hints => self.hints.run(code, sequence),
            Pass::Encode => emit::encode(code, sequence, image),
            Pass::Relax => self.relax.run(image, branch_range(options))?,
            Pass::Fixups => emit::fixups(image, &program.constant_data, &mut self.output),
            // The input is read by now, and linked if it is part of a pipeline.
            Pass::Read | Pass::Link => {}
            // All that it does is to need its analysis.
            Pass::Uniformity => {}
            Pass::Optimize | Pass::Lower | Pass::Divergence | Pass::Schedule | Pass::Emit => {
                unreachable!("a group has no work of its own")
            }
        }
        Ok(())
    }

    /// The readers and the NIR passes are done with their memory. That of a huge shader is given
    /// back, so that it does not add to the machine passes', nor stay with a driver for good.
    fn release_huge_buffers(&mut self) {
        const MOST_KEPT_INSTRUCTIONS: usize = 100_000;
        if self.shader.main.insts.len() > MOST_KEPT_INSTRUCTIONS {
            self.parser = Default::default();
            self.reader = Default::default();
            self.middle = Default::default();
        }
    }

    fn select(&mut self, options: &Options) -> Result<(), Error> {
        self.release_huge_buffers();
        self.selector.run(
            &self.shader,
            &self.cfg,
            &Analysed(&self.divergence),
            options.config,
            &mut self.program,
        )?;
        self.program.float_mode = registers::float_mode(&self.shader.info)?;
        self.program.kernargs.clone_from(&self.shader.info.kernargs);
        Ok(())
    }

    fn allocate(&mut self, limits: Limits, options: &Options) -> Result<(), Error> {
        let program = &mut self.program;
        let liveness = &mut self.liveness;
        // The spiller does nothing if it has run, and lets the allocator be tried on its own.
        spill(program, liveness, limits)?;
        self.allocator.always_compact = options.always_compact;
        self.allocator.run(
            program,
            liveness,
            limits.for_allocation(program, liveness.demand),
            limits.for_temps(program),
        )?;
        Ok(())
    }

    pub(crate) fn note_done(&mut self, pass: Pass) {
        match pass {
            Pass::Read => {}
            _ if pass < Pass::Select => self.shader.info.after_pass = Some(pass.name().into()),
            // The passes of `emit` only read the program.
            _ if pass > Pass::Peephole => {}
            _ => self.program.phase = Phase::named(pass.name()).unwrap_or(self.program.phase),
        }
    }

    /// The stage of the shader that has come as far as this pass.
    pub(crate) fn shader_stage(&self, done: Pass) -> ShaderStage {
        if done < Pass::Select {
            self.shader.info.shader_stage
        } else {
            self.program.interface.shader_stage()
        }
    }

    /// The program as this pass has left it.
    pub(crate) fn display(&self, pass: Pass) -> impl Display {
        std::fmt::from_fn(move |f| {
            let program = &self.program;
            let mut write = |code: &Code, words| text::write(code, program, pass.name(), words, f);
            match pass.form() {
                Form::Finished => shc_isa::disassemble(self.output.code(), program.config).fmt(f),
                Form::Relaxed => write(&self.image.to_code(), Words::Hidden),
                Form::Encoded => write(&self.image.to_code(), Words::Shown),
                Form::Waited => write(&self.sequence.to_code(&self.code), Words::Hidden),
                Form::Linear => write(&self.code, Words::Hidden),
                form if form >= Form::Structured => program.fmt(f),
                _ if self.analysed.contains(Analyses::DIVERGENCE) => {
                    let is_divergent = |value| self.divergence.is_divergent(value);
                    self.shader.with_divergence(is_divergent).fmt(f)
                }
                _ => match self.middle.with_plans_carried_out(&self.shader) {
                    Some(shader) => shader.fmt(f),
                    None => self.shader.fmt(f),
                },
            }
        })
    }
}

pub(crate) fn for_nir(options: &Options) -> shc_nir_passes::Options<'_> {
    shc_nir_passes::Options {
        config: options.config,
        layout: options.layout.as_deref(),
        convention: &options.convention,
        caller: match (options.hsa, options.kernarg_preload) {
            (false, _) => Caller::Vulkan,
            (true, false) => Caller::Hsa,
            (true, true) => Caller::HsaPreloading,
        },
        optimize: options.optimize && !Pass::Optimize.is_named_in(&options.skip),
        state: &options.state,
    }
}

/// Like the hints, the early release changes only the timing, and is left out with them.
fn vgpr_release(options: &Options) -> VgprRelease {
    if Pass::Hints.is_named_in(&options.skip) {
        VgprRelease::AtEnd
    } else {
        VgprRelease::Early
    }
}

fn branch_range(options: &Options) -> u32 {
    options.branch_range.unwrap_or(emit::FULL_BRANCH_RANGE)
}

fn check_scratch(program: &Program) -> Result<(), Diagnostic> {
    let (bytes, has) = (program.resources.scratch_bytes, |kind| {
        program.args.iter().any(|arg| arg.kind == kind)
    });
    let limit = program.config.max_scratch_bytes();
    if bytes > limit {
        return Err(Diagnostic::new(format!(
            "a lane needs {bytes} bytes of scratch memory; the limit is {limit}"
        )));
    }
    let has_base = program.config.info().scratch_setup == ScratchSetup::Preset
        || ((has(program.stage.scratch_base())
            || has(ArgKind::FlatScratchInit)
            || program
                .linkage
                .contains(shc_abi::Linkage::RELOCATED_SCRATCH))
            && has(ArgKind::ScratchOffset));
    if bytes > 0 && !has_base {
        return Err(Diagnostic::new(
            "the shader needs scratch memory, but its `args` lack `scratch` or `scratch_offset`; a convention must fix `scratch`, leave two user SGPRs for it, or relocate it",
        ));
    }
    Ok(())
}

/// Selection does not depend on the NIR passes, so it takes their analysis through a trait.
struct Analysed<'a>(&'a Divergence);

impl Uniformity for Analysed<'_> {
    fn is_divergent(&self, value: Value) -> bool {
        self.0.is_divergent(value)
    }

    fn splits_lanes(&self, construct: ConstructId) -> bool {
        self.0.splits_lanes(construct)
    }

    fn loses_lanes(&self, construct: ConstructId) -> bool {
        self.0.loses_lanes(construct)
    }
}
