//! Turns a submission into the steps that a queue takes.

use crate::abi::{self, status};
use crate::execution::queue::Step;
use crate::handle::Handle;
use ash::vk;

pub unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let steps = abi::array(batches, count).iter().flat_map(|batch| {
        let timeline = abi::find::<vk::TimelineSemaphoreSubmitInfo>(batch.p_next)
            .copied()
            .unwrap_or_default();
        // The values may be left out if every semaphore is binary.
        let with_values = |semaphores: &'static [vk::Semaphore], values: &'static [u64]| {
            semaphores
                .iter()
                .map(|semaphore| semaphore.share())
                .zip(values.iter().copied().chain(std::iter::repeat(0)))
        };
        let waits = with_values(
            abi::array(batch.p_wait_semaphores, batch.wait_semaphore_count),
            abi::array(
                timeline.p_wait_semaphore_values,
                timeline.wait_semaphore_value_count,
            ),
        );
        let signals = with_values(
            abi::array(batch.p_signal_semaphores, batch.signal_semaphore_count),
            abi::array(
                timeline.p_signal_semaphore_values,
                timeline.signal_semaphore_value_count,
            ),
        );
        let buffers = abi::array(batch.p_command_buffers, batch.command_buffer_count);
        (waits.map(|(semaphore, value)| Step::Wait(semaphore, value)))
            .chain(
                buffers
                    .iter()
                    .map(|commands| Step::Execute(commands.share())),
            )
            .chain(signals.map(|(semaphore, value)| Step::Signal(semaphore, value)))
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
