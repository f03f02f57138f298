//! Gets the code of a pipeline, from the cache or from the compiler.

use crate::abi::{self, Result};
use crate::objects::cache::Cache;
use crate::objects::gpu::Gpu;
use crate::objects::pipeline::{Code, Listings};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use shc::{Compiler, Input, Options, ShaderStage, StageInput};
use shc_corpus::{Id, Recipe};
use std::cell::Cell;
use std::ffi::c_void;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub fn refuse(cause: impl Display) -> vk::Result {
    abi::report(format_args!("cannot create the pipeline: {cause}"));
    vk::Result::ERROR_UNKNOWN
}

/// Where the code of a pipeline came from.
#[derive(Clone, Copy)]
pub enum Origin {
    Compiler,
    Cache,
}

/// The wider flags of `VK_KHR_maintenance5`, in a pipeline's chain, replace the older ones.
pub unsafe fn flags(chain: *const c_void, older: vk::PipelineCreateFlags) -> Flags {
    let wider = abi::find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain);
    wider.map_or(Flags::from_raw(older.as_raw().into()), |it| it.flags)
}

fn run(
    compiler: &mut Compiler,
    stages: &[StageInput],
    mut listings: Option<&mut Listings>,
) -> Result<Code> {
    let mut note = |stage, pass: &'static str, program: &dyn Display| {
        if let Some(listings) = &mut listings {
            listings.note(stage, pass, program);
        }
    };
    match *stages {
        [StageInput { input, options }] if options.stage == Some(ShaderStage::Compute) => compiler
            .compile_traced(input, options, &mut |pass, program| {
                note(ShaderStage::Compute, pass, program)
            })
            .map(|binary| Code::Compute(Box::new(binary)))
            .map_err(refuse),
        _ => compiler
            .compile_pipeline_traced(stages, &mut note)
            .map(Code::Graphics)
            .map_err(|fault| {
                let stage = stages.get(fault.input).and_then(|it| it.options.stage);
                let name = stage.unwrap_or(ShaderStage::Vertex);
                refuse(format_args!("in the {name} shader: {fault}"))
            }),
    }
}

fn compile(stages: &[StageInput], listings: Option<&mut Listings>) -> Result<Code> {
    thread_local! {
        /// Only its memory outlasts a compile. One that panics is not put back.
        static COMPILER: Cell<Option<Box<Compiler>>> = const { Cell::new(None) };
    }
    let mut compiler = COMPILER
        .try_with(Cell::take)
        .ok()
        .flatten()
        .unwrap_or_default();
    let compiled = catch_unwind(AssertUnwindSafe(|| run(&mut compiler, stages, listings)));
    let compiled = compiled.map_err(|_| refuse("the compiler panicked, which is a bug in shc"))?;
    let _ = COMPILER.try_with(|kept| kept.set(Some(compiler)));
    compiled
}

pub struct Compiled {
    pub code: Arc<Code>,
    /// Only if they were asked for.
    pub listings: Option<Listings>,
    pub origin: Origin,
    /// Those of its first stage. The stages agree on the convention and the state.
    pub options: Options,
    /// Its name in the capture, if there is one.
    pub captured: Option<Id>,
}

/// The cache holds no listings, so a pipeline that wants them is always compiled.
pub fn obtain(
    gpu: &Gpu,
    cache: Option<&Cache>,
    flags: Flags,
    recipe: &Recipe<&[u8]>,
) -> Result<Compiled> {
    // This comes first, so that a capture also has the pipeline on which the compiler fails.
    let captured = gpu.capture().and_then(|capture| capture.pipeline(recipe));
    // The compiler chooses the user SGPRs, and the driver fills those that a binary lists.
    let mut base = Options::new(gpu.settings.config);
    base.validate = gpu.settings.validates;
    let mut options = recipe.options(&base).map_err(refuse)?;
    let stages = (recipe.stages.iter().zip(&options)).map(|(stage, options)| StageInput {
        input: Input::Spirv(stage.module),
        options,
    });
    let stages = &Vec::from_iter(stages);

    let mut listings = flags
        .contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS)
        .then(Listings::default);
    let place = cache.map(|cache| (cache, shc::pipeline_cache_key(stages)));
    let cached = place
        .filter(|_| listings.is_none())
        .and_then(|(cache, key)| cache.find(key));
    let (code, origin) = match cached {
        Some(code) => (code, Origin::Cache),
        None if flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        None => {
            let code = Arc::new(compile(stages, listings.as_mut())?);
            if let Some((cache, key)) = place {
                cache.insert(key, code.clone());
            }
            (code, Origin::Compiler)
        }
    };
    if let Some((capture, id)) = gpu.capture().zip(captured) {
        capture.code(id, code.executables());
    }
    Ok(Compiled {
        code,
        listings,
        origin,
        options: options.swap_remove(0),
        captured,
    })
}
