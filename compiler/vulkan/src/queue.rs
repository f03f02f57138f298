//! A queue is a thread, since a submission may wait for what the host does only after it has submitted.

use crate::abi::{self, Result, status};
use crate::commands::CommandBuffer;
use crate::execute::execute;
use crate::gpu::Gpu;
use crate::object::{Handle, Shared};
use crate::sync::{Flag, Semaphore};
use ash::vk;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

enum Step {
    Wait(Shared<Semaphore>, u64),
    Execute(Shared<CommandBuffer>),
    Signal(Shared<Semaphore>, u64),
    Fence(Shared<Flag>),
    Stop,
}

pub struct Queue {
    gpu: Arc<Gpu>,
    steps: mpsc::Sender<Step>,
    unfinished: Arc<AtomicU64>,
    thread: Option<JoinHandle<()>>,
}

fn work(gpu: &Gpu, steps: mpsc::Receiver<Step>, unfinished: &AtomicU64) {
    for step in steps {
        match step {
            Step::Stop => return,
            _ if gpu.check().is_err() => {}
            // It fails only if the device is lost, which the next step sees.
            Step::Wait(semaphore, value) => semaphore.wait(gpu, value).unwrap_or(()),
            Step::Execute(commands) => {
                match catch_unwind(AssertUnwindSafe(|| execute(gpu, &commands))) {
                    Ok(Ok(_)) => {}
                    Ok(Err(fault)) => gpu.lose(fault.to_string()),
                    Err(_) => gpu.lose("the queue panicked, which is a bug in shc".into()),
                }
            }
            Step::Signal(semaphore, value) => semaphore.signal(gpu, value),
            Step::Fence(fence) => fence.set(gpu, true),
        }
        gpu.signal(|| _ = unfinished.fetch_sub(1, SeqCst));
    }
}

impl Queue {
    pub fn start(gpu: &Arc<Gpu>) -> Result<Self> {
        let ((steps, receiver), unfinished) = (mpsc::channel(), Arc::<AtomicU64>::default());
        let theirs = (gpu.clone(), unfinished.clone());
        let thread = thread::Builder::new()
            .name("shc queue".into())
            .spawn(move || work(&theirs.0, receiver, &theirs.1));
        let thread = Some(thread.map_err(|_| vk::Result::ERROR_INITIALIZATION_FAILED)?);
        Ok(Self {
            gpu: gpu.clone(),
            steps,
            unfinished,
            thread,
        })
    }

    pub fn wait_idle(&self) -> Result {
        self.gpu.wait(|| self.unfinished.load(SeqCst) == 0)
    }

    unsafe fn submit(&self, steps: impl Iterator<Item = Step>, fence: vk::Fence) -> Result {
        self.gpu.check()?;
        for step in steps.chain(fence.optional().map(|_| Step::Fence(fence.share()))) {
            self.unfinished.fetch_add(1, SeqCst);
            self.steps
                .send(step)
                .map_err(|_| vk::Result::ERROR_DEVICE_LOST)?;
        }
        Ok(())
    }
}

impl Drop for Queue {
    /// The loader may unload the library next, so the thread must be gone.
    fn drop(&mut self) {
        let _ = self.steps.send(Step::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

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
