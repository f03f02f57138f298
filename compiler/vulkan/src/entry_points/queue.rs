//! Turns a submission into the steps that a queue takes.

use crate::abi::{self, status};
use crate::execution::queue::Step;
use crate::handle::Handle;
use ash::vk;
use std::ffi::c_void;

/// The steps of a batch whose semaphores have their values in its chain.
pub unsafe fn between_semaphores(
    chain: *const c_void,
    waits: &'static [vk::Semaphore],
    work: impl IntoIterator<Item = Step>,
    signals: &'static [vk::Semaphore],
) -> impl Iterator<Item = Step> {
    let timeline = abi::find::<vk::TimelineSemaphoreSubmitInfo>(chain)
        .copied()
        .unwrap_or_default();
    // The values may be left out if every semaphore is binary.
    let with_values = |semaphores: &'static [vk::Semaphore], values: &'static [u64]| {
        semaphores
            .iter()
            .map(|semaphore| semaphore.share())
            .zip(values.iter().copied().chain(std::iter::repeat(0)))
    };
    let wait_values = abi::array(
        timeline.p_wait_semaphore_values,
        timeline.wait_semaphore_value_count,
    );
    let signal_values = abi::array(
        timeline.p_signal_semaphore_values,
        timeline.signal_semaphore_value_count,
    );
    let waits = with_values(waits, wait_values);
    let signals = with_values(signals, signal_values);
    (waits.map(|(semaphore, value)| Step::Wait(semaphore, value)))
        .chain(work)
        .chain(signals.map(|(semaphore, value)| Step::Signal(semaphore, value)))
}

pub unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let steps = abi::array(batches, count).iter().flat_map(|batch| {
        let buffers = abi::array(batch.p_command_buffers, batch.command_buffer_count);
        between_semaphores(
            batch.p_next,
            abi::array(batch.p_wait_semaphores, batch.wait_semaphore_count),
            buffers.iter().map(|it| Step::Execute(it.share())),
            abi::array(batch.p_signal_semaphores, batch.signal_semaphore_count),
        )
    });
    status(queue.get().submit(steps, fence))
}

pub unsafe extern "system" fn submit2(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    let steps = abi::array(batches, count).iter().flat_map(|batch| {
        let waits = abi::array(
            batch.p_wait_semaphore_infos,
            batch.wait_semaphore_info_count,
        );
        let buffers = abi::array(
            batch.p_command_buffer_infos,
            batch.command_buffer_info_count,
        );
        let signals = abi::array(
            batch.p_signal_semaphore_infos,
            batch.signal_semaphore_info_count,
        );
        (waits
            .iter()
            .map(|wait| Step::Wait(wait.semaphore.share(), wait.value)))
        .chain(
            buffers
                .iter()
                .map(|buffer| Step::Execute(buffer.command_buffer.share())),
        )
        .chain(
            signals
                .iter()
                .map(|signal| Step::Signal(signal.semaphore.share(), signal.value)),
        )
    });
    status(queue.get().submit(steps, fence))
}

pub unsafe extern "system" fn wait_idle(queue: vk::Queue) -> vk::Result {
    status(queue.get().wait_idle())
}
