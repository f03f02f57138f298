//! The stages of a graphics pipeline, compiled together.

use crate::*;
use shc::{Options, Pipeline, StageInput};
use std::sync::OnceLock;

/// One shader of a pipeline, as `shc_compile` takes it.
#[repr(C)]
pub struct ShcStageSource {
    /// What `source` is written in.
    pub language: ShcLanguage,
    /// The shader.
    pub source: *const c_void,
    /// Its bytes.
    pub size: usize,
    /// The stages must agree on the target and the state. The rest is each stage's own.
    pub options: *const ShcOptions,
}

/// The compiled shaders of a draw. Later releases add fields at the end.
#[repr(C)]
pub struct ShcPipeline {
    /// `sizeof(ShcPipeline)` in the library. A caller with a newer header must read no field past
    /// it.
    pub size: usize,
    /// A binary for each hardware stage, in the order in which they run. Their `registers` together
    /// are all that a draw must write for the shaders. They last as long as the pipeline.
    pub stages: *const *const ShcBinary,
    /// The entries of `stages`.
    pub stage_count: usize,
}

/// The caller has a pointer to the first field, which points into the others.
#[repr(C)]
struct Owner {
    view: ShcPipeline,
    pipeline: Pipeline,
    stages: Vec<*mut ShcBinary>,
    bytes: OnceLock<Vec<u8>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        for &stage in &self.stages {
            unsafe { shc_binary_destroy(stage) };
        }
    }
}

fn share_pipeline(pipeline: Pipeline) -> *mut ShcPipeline {
    let registers = pipeline.registers();
    let share = |binary: &shc::Binary| {
        let own = registers
            .iter()
            .filter(|write| write.stage == binary.stage());
        share_with_registers(binary.clone(), &own.cloned().collect::<Vec<_>>())
    };
    let stages: Vec<_> = pipeline.stages.iter().map(share).collect();
    let view = ShcPipeline {
        size: size_of::<ShcPipeline>(),
        stages: stages.as_ptr().cast(),
        stage_count: stages.len(),
    };
    let bytes = OnceLock::new();
    Box::into_raw(Box::new(Owner {
        view,
        pipeline,
        stages,
        bytes,
    }))
    .cast()
}

/// # Safety
/// As for `shc_compile_pipeline`.
unsafe fn read_stages<'a>(
    stages: *const ShcStageSource,
    count: usize,
) -> Result<Vec<(Source<'a>, Options)>, Failure> {
    let read = |stage: &ShcStageSource| {
        let source = unsafe { Source::new(stage.language, stage.source, stage.size) }?;
        Ok((source, unsafe { read_options(stage.options) }?))
    };
    if count == 0 {
        return Err(Failure::argument("a pipeline has no stages"));
    }
    unsafe { array(stages, count, "stages") }?
        .iter()
        .map(read)
        .collect()
}

fn inputs<'a>(stages: &'a [(Source, Options)]) -> Vec<StageInput<'a>> {
    let input = |(source, options): &'a (Source, Options)| StageInput {
        input: source.input(),
        options,
    };
    stages.iter().map(input).collect()
}

/// Compiles and links a vertex shader and perhaps a fragment shader, in any order. On failure
/// `*pipeline` is null, and the message starts with "stage N: ", where N indexes `stages`.
///
/// # Safety
/// Each pointer, here and in `stages`, must be null or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_compile_pipeline(
    compiler: *mut ShcCompiler,
    stages: *const ShcStageSource,
    count: usize,
    pipeline: *mut *mut ShcPipeline,
) -> ShcStatus {
    let compile = |compiler: &mut Compiler| {
        let stages = unsafe { read_stages(stages, count) }?;
        let compiled = compiler.compile_pipeline(&inputs(&stages));
        compiled.map(share_pipeline).map_err(|fault| {
            let Failure(status, cause) = stages[fault.input].0.failure(fault.error);
            Failure(status, format!("stage {}: {cause}", fault.input))
        })
    };
    unsafe { ShcCompiler::make(compiler, pipeline, "pipeline", compile) }
}

/// Puts together stages that `shc_compile` has compiled alone, and copies them. An input for which
/// the vertex shader has no output is an error that names the location.
///
/// # Safety
/// Each pointer must be null or valid. `binaries` must hold `count` that this library gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_pipeline_create(
    compiler: *mut ShcCompiler,
    binaries: *const *const ShcBinary,
    count: usize,
    pipeline: *mut *mut ShcPipeline,
) -> ShcStatus {
    let create = |_: &mut Compiler| {
        let given = unsafe { array(binaries, count, "binaries") }?;
        let stages: Option<_> = given
            .iter()
            .map(|&it| unsafe { binary_of(it) }.cloned())
            .collect();
        let stages = stages.ok_or_else(|| Failure::argument("one of `binaries` is null"))?;
        let joined = Pipeline::new(stages).map(share_pipeline);
        joined.map_err(|fault| Failure(SHC_ERROR_INPUT, fault.to_string()))
    };
    unsafe { ShcCompiler::make(compiler, pipeline, "pipeline", create) }
}

/// As `shc_cache_key`, for `shc_compile_pipeline`.
///
/// # Safety
/// As for that function. `key` must be null, or valid for 16 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_pipeline_cache_key(
    compiler: *mut ShcCompiler,
    stages: *const ShcStageSource,
    count: usize,
    key: *mut u8,
) -> ShcStatus {
    let hash = || {
        let stages = unsafe { read_stages(stages, count) }?;
        Ok(shc::pipeline_cache_key(&inputs(&stages)))
    };
    unsafe { ShcCompiler::write_key(compiler, key, hash) }
}

/// As `shc_binary_bytes`, for a whole pipeline.
///
/// # Safety
/// `pipeline` must be null, or a pointer that this library gave. `size` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_pipeline_bytes(
    pipeline: *const ShcPipeline,
    size: *mut usize,
) -> *const u8 {
    let owner = unsafe { pipeline.cast::<Owner>().as_ref() };
    let bytes = owner.map(|owner| owner.bytes.get_or_init(|| owner.pipeline.to_bytes()));
    unsafe { share_bytes(bytes, size) }
}

/// As `shc_binary_from_bytes`, for what `shc_pipeline_bytes` has written.
///
/// # Safety
/// Each pointer must be null, or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_pipeline_from_bytes(
    bytes: *const c_void,
    size: usize,
    pipeline: *mut *mut ShcPipeline,
) -> ShcStatus {
    unsafe {
        open_bytes(bytes, size, pipeline, |bytes| {
            Pipeline::from_bytes(bytes).map(share_pipeline)
        })
    }
}

/// Frees a pipeline, with its stages.
///
/// # Safety
/// `pipeline` must be null, or a pointer that this library gave and that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_pipeline_destroy(pipeline: *mut ShcPipeline) {
    if !pipeline.is_null() {
        drop(unsafe { Box::from_raw(pipeline.cast::<Owner>()) });
    }
}
