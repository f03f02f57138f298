//! Compute pipelines: where the driver calls the compiler. A pipeline is wholly compiled when it is created.

use crate::abi::{self, Result};
use crate::cache::{self, Cache};
use crate::device::Device;
use crate::executable::Executable;
use crate::inspect::Listings;
use crate::object::{Handle, create};
use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};
use shc::{Compiler, Config, Input, Options, SpecValue, Specialization};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

pub struct Module(Vec<u8>);

pub struct Pipeline {
    pub executable: Arc<Executable>,
    /// Only if they were asked for.
    pub listings: Option<Listings>,
}

pub unsafe extern "system" fn create_module(
    _: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::ShaderModule,
) -> vk::Result {
    create(
        out,
        Module(abi::bytes((*info).p_code.cast(), (*info).code_size).to_vec()),
    )
}

fn refuse(cause: impl std::fmt::Display) -> vk::Result {
    abi::report(format_args!("cannot create the pipeline: {cause}"));
    vk::Result::ERROR_UNKNOWN
}

unsafe fn specialization(info: &vk::SpecializationInfo) -> Result<Vec<Specialization>> {
    let data = abi::bytes(info.p_data, info.data_size);
    let constant = |entry: &vk::SpecializationMapEntry| {
        let (id, bytes) = (
            entry.constant_id,
            data.get(entry.offset as usize..)
                .and_then(|rest| rest.get(..entry.size)),
        );
        let bytes = bytes.ok_or_else(|| {
            refuse(format_args!(
                "specialization constant {id} lies outside its data"
            ))
        })?;
        let bits = bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Ok(Specialization {
            id,
            value: SpecValue::Bits(bits),
        })
    };
    abi::array(info.p_map_entries, info.map_entry_count)
        .iter()
        .map(constant)
        .collect()
}

unsafe fn options(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Result<Options> {
    let (stage, settings) = (&info.stage, device.gpu.settings);
    let required = abi::find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next);
    let wave_size = required.map_or(settings.config.wave_size, |required| {
        required.required_subgroup_size
    });
    let mut options = Options::new(Config::new(settings.config.target, wave_size).map_err(refuse)?);
    options.layout = Some(info.layout.get().bindings.clone());
    options.entry = Some(abi::text(stage.p_name).into_owned());
    options.robust_buffer_access = device.robust_buffer_access;
    options.validate = settings.validates;
    if let Some(constants) = stage.p_specialization_info.as_ref() {
        options.specialization = specialization(constants)?;
    }
    Ok(options)
}

fn compile(
    module: &[u8],
    options: &Options,
    listings: Option<&mut Listings>,
) -> Result<Executable> {
    thread_local! {
        /// Only its memory outlasts a compile. One that panics is not put back.
        static COMPILER: Cell<Option<Box<Compiler>>> = const { Cell::new(None) };
    }
    let mut compiler = COMPILER
        .try_with(Cell::take)
        .ok()
        .flatten()
        .unwrap_or_default();
    let compiled = catch_unwind(AssertUnwindSafe(|| match listings {
        Some(listings) => {
            compiler.compile_observed(Input::Spirv(module), options, &mut |pass, ir| {
                listings.note(pass, ir)
            })
        }
        None => compiler.compile(Input::Spirv(module), options),
    }));
    let compiled = compiled.map_err(|_| refuse("the compiler panicked, which is a bug in shc"))?;
    let _ = COMPILER.try_with(|kept| kept.set(Some(compiler)));
    compiled.map(Executable::new).map_err(refuse)
}

/// Also says whether the pipeline came from the cache.
unsafe fn build(
    device: &Device,
    cache: Option<&Cache>,
    info: &vk::ComputePipelineCreateInfo,
) -> Result<(Pipeline, bool)> {
    let Module(module) = info
        .stage
        .module
        .optional()
        .ok_or_else(|| refuse("it has no shader module"))?;
    let options = options(device, info)?;
    let mut listings = info
        .flags
        .contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR)
        .then(Listings::default);
    let place = cache.map(|cache| (cache, cache::key(module, &options)));
    if let Some(executable) = place
        .filter(|_| listings.is_none())
        .and_then(|(cache, key)| cache.find(key))
    {
        return Ok((
            Pipeline {
                executable,
                listings,
            },
            true,
        ));
    }
    if info
        .flags
        .contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED)
    {
        return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
    }
    let executable = Arc::new(compile(module, &options, listings.as_mut())?);
    if let Some((cache, key)) = place {
        cache.insert(key, executable.clone());
    }
    Ok((
        Pipeline {
            executable,
            listings,
        },
        false,
    ))
}

unsafe fn give_feedback(
    wanted: &vk::PipelineCreationFeedbackCreateInfo,
    started: Instant,
    was_cached: bool,
) {
    let hit = if was_cached {
        Feedback::APPLICATION_PIPELINE_CACHE_HIT
    } else {
        Feedback::empty()
    };
    let feedback = vk::PipelineCreationFeedback {
        flags: Feedback::VALID | hit,
        duration: started.elapsed().as_nanos() as u64,
    };
    wanted.p_pipeline_creation_feedback.write(feedback);
    if wanted.pipeline_stage_creation_feedback_count > 0 {
        wanted.p_pipeline_stage_creation_feedbacks.write(feedback);
    }
}

pub unsafe extern "system" fn create_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Pipeline,
) -> vk::Result {
    out.write_bytes(0, count as usize);
    let mut outcome = vk::Result::SUCCESS;
    for (index, info) in abi::array(infos, count).iter().enumerate() {
        let feedback = abi::find::<vk::PipelineCreationFeedbackCreateInfo>(info.p_next)
            .map(|to| (to, Instant::now()));
        match build(device.get(), cache.optional(), info) {
            Ok((pipeline, was_cached)) => {
                out.add(index).write(vk::Pipeline::create(pipeline));
                feedback
                    .into_iter()
                    .for_each(|(wanted, started)| give_feedback(wanted, started, was_cached));
            }
            Err(failure) => {
                // An error outranks `PIPELINE_COMPILE_REQUIRED`, which is positive.
                outcome = if outcome.as_raw() < 0 {
                    outcome
                } else {
                    failure
                };
                if info.flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    outcome
}
