//! Fences, events and semaphores. Each is a number that changes through [`Gpu::signal`].

use crate::abi::Result;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use ash::vk;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// A fence or an event.
pub struct Flag(AtomicBool);

impl Flag {
    pub fn new(value: bool) -> Self {
        Self(value.into())
    }

    pub fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub fn set(&self, gpu: &Gpu, value: bool) {
        gpu.signal(|| self.0.store(value, SeqCst));
    }

    pub fn status(&self, gpu: &Gpu, set: vk::Result, clear: vk::Result) -> vk::Result {
        gpu.check()
            .err()
            .unwrap_or(if self.is_set() { set } else { clear })
    }
}

pub struct Semaphore {
    is_timeline: bool,
    value: AtomicU64,
}

impl Semaphore {
    pub fn binary() -> Self {
        Self {
            is_timeline: false,
            value: 0.into(),
        }
    }

    pub fn timeline(value: u64) -> Self {
        Self {
            is_timeline: true,
            value: value.into(),
        }
    }

    pub fn value(&self) -> u64 {
        self.value.load(SeqCst)
    }

    /// A binary semaphore ignores the value, here and in `wait`.
    pub fn signal(&self, gpu: &Gpu, value: u64) {
        gpu.signal(|| {
            self.value
                .store(if self.is_timeline { value } else { 1 }, SeqCst)
        });
    }

    pub fn wait(&self, gpu: &Gpu, value: u64) -> Result {
        gpu.wait(|| {
            if self.is_timeline {
                self.value.load(SeqCst) >= value
            } else {
                self.value.swap(0, SeqCst) == 1
            }
        })
    }
}

impl Handle for vk::Fence {
    type Body = Flag;
}

impl Handle for vk::Event {
    type Body = Flag;
}

impl Handle for vk::Semaphore {
    type Body = Semaphore;
}
