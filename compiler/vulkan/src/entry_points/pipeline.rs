//! Creates shader modules and compute pipelines.

use crate::abi;
use crate::handle::{Handle, create};
use crate::objects::pipeline::Module;
use crate::pipeline::{Origin, build, flags};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};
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
                if flags(info).contains(Flags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    outcome
}
