//! Creates shader modules and pipelines.

use crate::abi::{self, Result};
use crate::handle::{Handle, create};
use crate::objects::pipeline::{Module, Pipeline};
use crate::pipeline::compile::{Origin, flags};
use crate::pipeline::{compute, graphics};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};
use std::ffi::c_void;
use std::time::Instant;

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

unsafe fn give_feedback(
    wanted: &vk::PipelineCreationFeedbackCreateInfo,
    started: Instant,
    origin: Origin,
) {
    let hit = match origin {
        Origin::Cache => Feedback::APPLICATION_PIPELINE_CACHE_HIT,
        Origin::Compiler => Feedback::empty(),
    };
    let feedback = vk::PipelineCreationFeedback {
        flags: Feedback::VALID | hit,
        duration: started.elapsed().as_nanos() as u64,
    };
    wanted.p_pipeline_creation_feedback.write(feedback);
    // Stages are compiled together, so each is given the time of the whole.
    for stage in 0..wanted.pipeline_stage_creation_feedback_count as usize {
        (wanted.p_pipeline_stage_creation_feedbacks.add(stage)).write(feedback);
    }
}

/// `common` gives the chain and the flags, which both kinds of information have.
unsafe fn create_pipelines<Info>(
    infos: &[Info],
    common: impl Fn(&Info) -> (*const c_void, vk::PipelineCreateFlags),
    build: impl Fn(&Info) -> Result<(Pipeline, Origin)>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    out.write_bytes(0, infos.len());
    let mut outcome = vk::Result::SUCCESS;
    for (index, info) in infos.iter().enumerate() {
        let (chain, older_flags) = common(info);
        let feedback = abi::find::<vk::PipelineCreationFeedbackCreateInfo>(chain)
            .map(|to| (to, Instant::now()));
        match build(info) {
            Ok((pipeline, origin)) => {
                out.add(index).write(vk::Pipeline::create(pipeline));
                feedback
                    .into_iter()
                    .for_each(|(wanted, started)| give_feedback(wanted, started, origin));
            }
            Err(failure) => {
                // An error outranks `PIPELINE_COMPILE_REQUIRED`, which is positive.
                outcome = if outcome.as_raw() < 0 {
                    outcome
                } else {
                    failure
                };
                if flags(chain, older_flags).contains(Flags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    outcome
}

pub unsafe extern "system" fn create_compute_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Pipeline,
) -> vk::Result {
    create_pipelines(
        abi::array(infos, count),
        |info| (info.p_next, info.flags),
        |info| compute::build(device.get(), cache.optional(), info),
        out,
    )
}

pub unsafe extern "system" fn create_graphics_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Pipeline,
) -> vk::Result {
    create_pipelines(
        abi::array(infos, count),
        |info| (info.p_next, info.flags),
        |info| graphics::build(device.get(), cache.optional(), info),
        out,
    )
}
