//! The host's side of fences, events and semaphores.

use crate::abi::{self, status};
use crate::handle::{Handle, create};
use crate::objects::sync::{Flag, Semaphore};
use ash::vk;

pub unsafe extern "system" fn create_fence(
    _: vk::Device,
    info: *const vk::FenceCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Fence,
) -> vk::Result {
    let is_signalled = (*info).flags.contains(vk::FenceCreateFlags::SIGNALED);
    create(out, Flag::new(is_signalled))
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
    create(out, Flag::new(false))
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
    let semaphore = match timeline {
        Some(timeline) => Semaphore::timeline(timeline.initial_value),
        None => Semaphore::binary(),
    };
    create(out, semaphore)
}

pub unsafe extern "system" fn semaphore_value(
    device: vk::Device,
    semaphore: vk::Semaphore,
    out: *mut u64,
) -> vk::Result {
    *out = semaphore.get().value();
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
    let states = || goals().map(|(semaphore, &goal)| semaphore.get().value() >= goal);
    status(device.get().gpu.wait_for(timeout, || {
        is_met(!flags.contains(vk::SemaphoreWaitFlags::ANY), states())
    }))
}
