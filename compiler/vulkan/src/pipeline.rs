//! Compute pipelines: where the driver calls the compiler. A pipeline is wholly compiled when it is
//! created.

use crate::abi::{self, Result};
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::cache::{self, Cache};
use crate::objects::executable::Executable;
use crate::objects::pipeline::{Listings, Module, Pipeline};
use ash::vk::{self, PipelineCreateFlags as Flags};
use shc::{Compiler, Config, Input, Options, SpecValue, Specialization};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

fn refuse(cause: impl std::fmt::Display) -> vk::Result {
    abi::report(format_args!("cannot create the pipeline: {cause}"));
    vk::Result::ERROR_UNKNOWN
}

unsafe fn specialization(info: &vk::SpecializationInfo) -> Result<Vec<Specialization>> {
    let data = abi::bytes(info.p_data, info.data_size);
    let constant = |entry: &vk::SpecializationMapEntry| {
        let id = entry.constant_id;
        let bytes = data
            .get(entry.offset as usize..)
            .and_then(|rest| rest.get(..entry.size));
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
    let stage = &info.stage;
    let settings = device.gpu.settings;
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

/// Where the code of a pipeline came from.
#[derive(Clone, Copy)]
pub enum Origin {
    Compiler,
    Cache,
}

pub unsafe fn build(
    device: &Device,
    cache: Option<&Cache>,
    info: &vk::ComputePipelineCreateInfo,
) -> Result<(Pipeline, Origin)> {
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
            Origin::Cache,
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
        Origin::Compiler,
    ))
}
