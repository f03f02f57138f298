//! A queue is a thread, since a submission may wait for what the host does only after it has
//! submitted.

use crate::abi::Result;
use crate::execution::execute::execute;
use crate::handle::{Handle, Shared};
use crate::objects::commands::CommandBuffer;
use crate::objects::gpu::Gpu;
use crate::objects::sparse::{Rebind, rebind};
use crate::objects::sync::{Flag, Semaphore};
use ash::vk;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

/// A part of a submission.
pub enum Step {
    Wait(Shared<Semaphore>, u64),
    Execute(Shared<CommandBuffer>),
    Rebind(Vec<Rebind>),
    Signal(Shared<Semaphore>, u64),
    Fence(Shared<Flag>),
    Stop,
}

pub struct Queue {
    pub gpu: Arc<Gpu>,
    steps: mpsc::Sender<Step>,
    unfinished: Arc<AtomicU64>,
    thread: Option<JoinHandle<()>>,
}

/// Loses the device if a step fails or panics.
fn guarded<T, E: ToString>(gpu: &Gpu, step: impl FnOnce() -> std::result::Result<T, E>) {
    match catch_unwind(AssertUnwindSafe(step)) {
        Ok(Ok(_)) => {}
        Ok(Err(fault)) => gpu.lose(fault.to_string()),
        Err(_) => gpu.lose("the queue panicked, which is a bug in shc".into()),
    }
}

fn work(gpu: &Gpu, steps: mpsc::Receiver<Step>, unfinished: &AtomicU64) {
    for step in steps {
        match step {
            Step::Stop => return,
            _ if gpu.check().is_err() => {}
            // It fails only if the device is lost, which the next step sees.
            Step::Wait(semaphore, value) => semaphore.wait(gpu, value).unwrap_or(()),
            Step::Execute(commands) => guarded(gpu, || execute(gpu, &commands)),
            Step::Rebind(batch) => guarded(gpu, || rebind(gpu, &batch)),
            Step::Signal(semaphore, value) => semaphore.signal(gpu, value),
            Step::Fence(fence) => fence.set(gpu, true),
        }
        gpu.signal(|| _ = unfinished.fetch_sub(1, SeqCst));
    }
}

impl Queue {
    pub fn start(gpu: &Arc<Gpu>) -> Result<Self> {
        let (steps, receiver) = mpsc::channel();
        let unfinished = Arc::<AtomicU64>::default();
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

    pub unsafe fn submit(&self, steps: impl Iterator<Item = Step>, fence: vk::Fence) -> Result {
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

impl Handle for vk::Queue {
    type Body = Queue;
}
