//! Compute pipelines: where the driver calls the compiler. A pipeline is wholly compiled when it is
//! created.

use crate::abi::{self, Result};
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::cache::Cache;
use crate::objects::pipeline::{Listings, Module, Pipeline, kernel_of};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use shc::{Binary, Compiler, Config, Convention, Input, Options, Robustness};
use shc::{SpecValue, Specialization};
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

/// The compiler has one level for all buffers, so it gets the stricter of the two. Images are
/// always robust.
unsafe fn robustness(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Robustness {
    use vk::PipelineRobustnessBufferBehaviorEXT as Behaviour;
    let level = |behaviour| match behaviour {
        Behaviour::DISABLED => Robustness::None,
        Behaviour::ROBUST_BUFFER_ACCESS => Robustness::BufferAccess,
        Behaviour::ROBUST_BUFFER_ACCESS_2 => Robustness::BufferAccess2,
        _ => device.robustness,
    };
    let own = [info.stage.p_next, info.p_next]
        .into_iter()
        .find_map(|chain| abi::find::<vk::PipelineRobustnessCreateInfoEXT>(chain));
    own.map_or(device.robustness, |own| {
        level(own.storage_buffers).max(level(own.uniform_buffers))
    })
}

/// The driver says where its descriptors lie. It lets the compiler choose the user SGPRs, and
/// fills those that the binary lists.
unsafe fn convention(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Convention {
    let mut convention = Convention::new();
    convention.bindings = Some(info.layout.get().bindings());
    convention.dynamic_buffers = shc::DynamicBuffers::InOwnTable;
    convention.robustness = robustness(device, info);
    convention.null_descriptors = device.null_descriptors;
    convention
}

unsafe fn options(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Result<Options> {
    let stage = &info.stage;
    let settings = device.gpu.settings;
    let required = abi::find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next);
    let wave_size = required.map_or(settings.config.wave_size, |required| {
        required.required_subgroup_size
    });
    let mut options = Options::new(Config::new(settings.config.target, wave_size).map_err(refuse)?);
    options.convention = convention(device, info);
    options.entry = Some(abi::text(stage.p_name).into_owned());
    options.validate = settings.validates;
    if let Some(constants) = stage.p_specialization_info.as_ref() {
        options.specialization = specialization(constants)?;
    }
    Ok(options)
}

fn compile(module: &[u8], options: &Options, listings: Option<&mut Listings>) -> Result<Binary> {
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
    compiled.map_err(refuse)
}

/// Where the code of a pipeline came from.
#[derive(Clone, Copy)]
pub enum Origin {
    Compiler,
    Cache,
}

/// The wider flags of `VK_KHR_maintenance5` replace the older ones.
pub unsafe fn flags(info: &vk::ComputePipelineCreateInfo) -> Flags {
    let wider = abi::find::<vk::PipelineCreateFlags2CreateInfoKHR>(info.p_next);
    wider.map_or(Flags::from_raw(info.flags.as_raw().into()), |it| it.flags)
}

/// The SPIR-V of a stage, which may be in its chain in place of a module.
unsafe fn code<'a>(stage: &vk::PipelineShaderStageCreateInfo) -> Result<&'a [u8]> {
    if let Some(Module(code)) = stage.module.optional() {
        return Ok(code);
    }
    let chained = abi::find::<vk::ShaderModuleCreateInfo>(stage.p_next)
        .ok_or_else(|| refuse("it has no shader module"))?;
    Ok(abi::bytes(chained.p_code.cast(), chained.code_size))
}

pub unsafe fn build(
    device: &Device,
    cache: Option<&Cache>,
    info: &vk::ComputePipelineCreateInfo,
) -> Result<(Pipeline, Origin)> {
    let module = code(&info.stage)?;
    let options = options(device, info)?;
    let flags = flags(info);
    let mut listings = flags
        .contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS)
        .then(Listings::default);
    let place = cache.map(|cache| (cache, shc::cache_key(Input::Spirv(module), &options)));
    let cached = place
        .filter(|_| listings.is_none())
        .and_then(|(cache, key)| cache.find(key));
    let (binary, origin) = match cached {
        Some(binary) => (binary, Origin::Cache),
        None if flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        None => {
            let binary = Arc::new(compile(module, &options, listings.as_mut())?);
            if let Some((cache, key)) = place {
                cache.insert(key, binary.clone());
            }
            (binary, Origin::Compiler)
        }
    };
    let pipeline = Pipeline {
        kernel: kernel_of(&binary, options.convention),
        binary,
        layout: info.layout.share(),
        listings,
    };
    Ok((pipeline, origin))
}
