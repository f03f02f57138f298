//! Fences, events and semaphores. Each is a number that changes through [`Gpu::signal`].

use crate::abi::{self, Result, status};
use crate::gpu::Gpu;
use crate::object::{Handle, create};
use ash::vk;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// A fence or an event.
pub struct Flag(AtomicBool);

impl Flag {
    pub fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub fn set(&self, gpu: &Gpu, value: bool) {
        gpu.signal(|| self.0.store(value, SeqCst));
    }

    fn status(&self, gpu: &Gpu, set: vk::Result, clear: vk::Result) -> vk::Result {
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

pub unsafe extern "system" fn create_fence(
    _: vk::Device,
    info: *const vk::FenceCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Fence,
) -> vk::Result {
    create(
        out,
        Flag(
            (*info)
                .flags
                .contains(vk::FenceCreateFlags::SIGNALED)
                .into(),
        ),
    )
}

pub unsafe extern "system" fn reset_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
) -> vk::Result {
    abi::array(fences, count)
        .iter()
        .for_each(|fence| fence.get().set(&device.get().gpu, false));
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn fence_status(device: vk::Device, fence: vk::Fence) -> vk::Result {
    fence.get().status(
        &device.get().gpu,
        vk::Result::SUCCESS,
        vk::Result::NOT_READY,
    )
}

pub unsafe extern "system" fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    wait_all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    let states = || {
        abi::array(fences, count)
            .iter()
            .map(|fence| fence.get().is_set())
    };
    status(
        device
            .get()
            .gpu
            .wait_for(timeout, || is_met(wait_all != vk::FALSE, states())),
    )
}

fn is_met(needs_all: bool, mut states: impl Iterator<Item = bool>) -> bool {
    if needs_all {
        states.all(|state| state)
    } else {
        states.any(|state| state)
    }
}

pub unsafe extern "system" fn create_event(
    _: vk::Device,
    _: *const vk::EventCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Event,
) -> vk::Result {
    create(out, Flag(false.into()))
}

pub unsafe extern "system" fn event_status(device: vk::Device, event: vk::Event) -> vk::Result {
    event.get().status(
        &device.get().gpu,
        vk::Result::EVENT_SET,
        vk::Result::EVENT_RESET,
    )
}

pub unsafe extern "system" fn set_event<const VALUE: bool>(
    device: vk::Device,
    event: vk::Event,
) -> vk::Result {
    event.get().set(&device.get().gpu, VALUE);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn create_semaphore(
    _: vk::Device,
    info: *const vk::SemaphoreCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Semaphore,
) -> vk::Result {
    let timeline = abi::find::<vk::SemaphoreTypeCreateInfo>((*info).p_next)
        .filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    let value = timeline.map_or(0, |timeline| timeline.initial_value).into();
    create(
        out,
        Semaphore {
            is_timeline: timeline.is_some(),
            value,
        },
    )
}

pub unsafe extern "system" fn semaphore_value(
    device: vk::Device,
    semaphore: vk::Semaphore,
    out: *mut u64,
) -> vk::Result {
    *out = semaphore.get().value.load(SeqCst);
    status(device.get().gpu.check())
}

pub unsafe extern "system" fn signal_semaphore(
    device: vk::Device,
    info: *const vk::SemaphoreSignalInfo,
) -> vk::Result {
    (*info)
        .semaphore
        .get()
        .signal(&device.get().gpu, (*info).value);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn wait_for_semaphores(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    let vk::SemaphoreWaitInfo {
        flags,
        semaphore_count: count,
        p_semaphores,
        p_values,
        ..
    } = *info;
    let goals = || {
        abi::array(p_semaphores, count)
            .iter()
            .zip(abi::array(p_values, count))
    };
    let states = || goals().map(|(semaphore, &goal)| semaphore.get().value.load(SeqCst) >= goal);
    status(device.get().gpu.wait_for(timeout, || {
        is_met(!flags.contains(vk::SemaphoreWaitFlags::ANY), states())
    }))
}
