//! Compute pipelines.

use crate::abi::Result;
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::cache::Cache;
use crate::objects::descriptors::bytes_of;
use crate::objects::pipeline::{Code, ComputePipeline, Pipeline, Work};
use crate::pipeline::compile::{Origin, flags, obtain, refuse};
use crate::pipeline::stage;
use ash::vk;
use shc_gpu::VulkanKernel;

pub unsafe fn build(
    device: &Device,
    cache: Option<&Cache>,
    info: &vk::ComputePipelineCreateInfo,
) -> Result<(Pipeline, Origin)> {
    let recipe = stage::recipe(device, info.layout, info.p_next, &[info.stage])?;
    let compiled = obtain(&device.gpu, cache, flags(info.p_next, info.flags), &recipe)?;
    let Code::Compute(binary) = &*compiled.code else {
        return Err(refuse("its code is not a compute shader's"));
    };
    let kernel = VulkanKernel {
        target: binary.config.target,
        code: bytes_of(&binary.words),
        data_start: binary.data_start * size_of::<u32>(),
        relocations: binary.relocations.clone(),
        args: binary.args.clone(),
        registers: binary.shader_registers(),
        convention: compiled.options.convention,
    };
    let layout = info.layout.share();
    let pipeline = Pipeline {
        code: compiled.code,
        listings: compiled.listings,
        work: Work::Compute(Box::new(ComputePipeline {
            kernel,
            layout,
            captured: compiled.captured,
        })),
    };
    Ok((pipeline, compiled.origin))
}
