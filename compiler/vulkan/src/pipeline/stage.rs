//! Reads what both kinds of pipeline have: stages and a layout.

use crate::abi::{self, Result};
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::pipeline::Module;
use crate::pipeline::compile::refuse;
use ash::vk::{self, PipelineShaderStageCreateInfo as StageInfo};
use shc_corpus::Recipe;
use shc_corpus::recipe::{Behaviours, Constant, Stage, StageKind};
use std::ffi::c_void;

pub fn kind(stage: &StageInfo) -> Result<StageKind> {
    let kind = StageKind::from_vulkan(stage.stage.as_raw());
    let supported = kind.and_then(|kind| kind.supported().and(Ok(kind)));
    supported.map_err(|cause| {
        abi::report(cause);
        vk::Result::ERROR_FEATURE_NOT_PRESENT
    })
}

unsafe fn specialization(info: &vk::SpecializationInfo) -> Result<Vec<Constant>> {
    let data = abi::bytes(info.p_data, info.data_size);
    let constant = |entry: &vk::SpecializationMapEntry| {
        Constant::read(entry.constant_id, entry.offset as usize, entry.size, data).map_err(refuse)
    };
    let entries = abi::array(info.p_map_entries, info.map_entry_count);
    entries.iter().map(constant).collect()
}

/// The stage's own, or else the pipeline's.
unsafe fn behaviours(stage: &StageInfo, pipeline_chain: *const c_void) -> Behaviours {
    let own = [stage.p_next, pipeline_chain]
        .into_iter()
        .find_map(|chain| abi::find::<vk::PipelineRobustnessCreateInfoEXT>(chain));
    own.map_or_else(Behaviours::default, |own| Behaviours {
        storage_buffers: own.storage_buffers.as_raw().cast_unsigned(),
        uniform_buffers: own.uniform_buffers.as_raw().cast_unsigned(),
        vertex_inputs: own.vertex_inputs.as_raw().cast_unsigned(),
    })
}

/// The SPIR-V of a stage, which may be in its chain in place of a module.
unsafe fn module<'a>(stage: &StageInfo) -> Result<&'a [u8]> {
    if let Some(Module(code)) = stage.module.optional() {
        return Ok(code);
    }
    let chained = abi::find::<vk::ShaderModuleCreateInfo>(stage.p_next)
        .ok_or_else(|| refuse("it has no shader module"))?;
    Ok(abi::bytes(chained.p_code.cast(), chained.code_size))
}

/// A pipeline without its graphics state.
pub unsafe fn recipe<'a>(
    device: &Device,
    layout: vk::PipelineLayout,
    pipeline_chain: *const c_void,
    stages: &[StageInfo],
) -> Result<Recipe<&'a [u8]>> {
    let stage = |given: &StageInfo| {
        let kind = kind(given)?;
        let required =
            abi::find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(given.p_next);
        let constants = given.p_specialization_info.as_ref();
        Ok(Stage {
            kind,
            module: module(given)?,
            entry: abi::text(given.p_name).into_owned(),
            specialization: constants.map_or(Ok(Vec::new()), |it| specialization(it))?,
            subgroup_size: required.map(|it| it.required_subgroup_size),
            robustness: behaviours(given, pipeline_chain).level(kind, device.robustness),
        })
    };
    Ok(Recipe {
        stages: stages.iter().map(stage).collect::<Result<_>>()?,
        layout: layout.get().described(),
        null_descriptors: device.null_descriptors,
        graphics: None,
    })
}
