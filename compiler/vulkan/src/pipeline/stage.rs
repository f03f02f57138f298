//! What the compiler is given for one stage of a pipeline.

use crate::abi::{self, Result};
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::pipeline::Module;
use crate::pipeline::compile::refuse;
use ash::vk::{self, PipelineShaderStageCreateInfo as Stage, ShaderStageFlags as Stages};
use shc::{Config, Convention, Input, Options, Robustness, ShaderStage};
use shc::{SpecValue, Specialization};
use std::ffi::c_void;

pub fn kind(stage: &Stage) -> Result<ShaderStage> {
    let name = match stage.stage {
        Stages::COMPUTE => return Ok(ShaderStage::Compute),
        Stages::VERTEX => return Ok(ShaderStage::Vertex),
        Stages::FRAGMENT => return Ok(ShaderStage::Fragment),
        Stages::TESSELLATION_CONTROL | Stages::TESSELLATION_EVALUATION => "tessellation",
        Stages::GEOMETRY => "geometry",
        Stages::TASK_EXT => "task",
        Stages::MESH_EXT => "mesh",
        _ => "ray tracing",
    };
    abi::report(format_args!("{name} shaders are not supported"));
    Err(vk::Result::ERROR_FEATURE_NOT_PRESENT)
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

/// The compiler has one level for all the buffers of a pipeline, so it gets the strictest. Images
/// are always robust.
unsafe fn robustness(device: &Device, pipeline_chain: *const c_void, stage: &Stage) -> Robustness {
    use vk::PipelineRobustnessBufferBehaviorEXT as Behaviour;
    let level = |behaviour| match behaviour {
        Behaviour::DISABLED => Robustness::None,
        Behaviour::ROBUST_BUFFER_ACCESS => Robustness::BufferAccess,
        Behaviour::ROBUST_BUFFER_ACCESS_2 => Robustness::BufferAccess2,
        _ => device.robustness,
    };
    let own = [stage.p_next, pipeline_chain]
        .into_iter()
        .find_map(|chain| abi::find::<vk::PipelineRobustnessCreateInfoEXT>(chain));
    own.map_or(device.robustness, |own| {
        let buffers = level(own.storage_buffers).max(level(own.uniform_buffers));
        match stage.stage {
            Stages::VERTEX => buffers.max(level(own.vertex_inputs)),
            _ => buffers,
        }
    })
}

/// The driver says where its descriptors lie. It lets the compiler choose the user SGPRs, and
/// fills those that the binary lists.
pub unsafe fn convention(
    device: &Device,
    layout: vk::PipelineLayout,
    pipeline_chain: *const c_void,
    stages: &[Stage],
) -> Convention {
    let levels = stages
        .iter()
        .map(|stage| robustness(device, pipeline_chain, stage));
    let mut convention = Convention::new();
    convention.bindings = Some(layout.get().bindings());
    convention.dynamic_buffers = shc::DynamicBuffers::InOwnTable;
    convention.robustness = levels.max().unwrap_or(device.robustness);
    convention.null_descriptors = device.null_descriptors;
    convention
}

pub unsafe fn options(device: &Device, stage: &Stage, convention: Convention) -> Result<Options> {
    let settings = device.gpu.settings;
    let required = abi::find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next);
    let wave_size = required.map_or(settings.config.wave_size, |required| {
        required.required_subgroup_size
    });
    let mut options = Options::new(Config::new(settings.config.target, wave_size).map_err(refuse)?);
    options.convention = convention;
    options.stage = Some(kind(stage)?);
    options.entry = Some(abi::text(stage.p_name).into_owned());
    options.validate = settings.validates;
    if let Some(constants) = stage.p_specialization_info.as_ref() {
        options.specialization = specialization(constants)?;
    }
    Ok(options)
}

/// The SPIR-V of a stage, which may be in its chain in place of a module.
pub unsafe fn input<'a>(stage: &Stage) -> Result<Input<'a>> {
    if let Some(Module(code)) = stage.module.optional() {
        return Ok(Input::Spirv(code));
    }
    let chained = abi::find::<vk::ShaderModuleCreateInfo>(stage.p_next)
        .ok_or_else(|| refuse("it has no shader module"))?;
    Ok(Input::Spirv(abi::bytes(
        chained.p_code.cast(),
        chained.code_size,
    )))
}
