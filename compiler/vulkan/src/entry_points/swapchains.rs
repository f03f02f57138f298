//! Creates swapchains, and acquires and presents their images.

use crate::abi::{self, enumerate, status};
use crate::execution::queue::Step;
use crate::handle::{Handle, create};
use crate::objects::swapchain::Swapchain;
use ash::vk;

pub unsafe extern "system" fn create_swapchain(
    device: vk::Device,
    info: *const vk::SwapchainCreateInfoKHR,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::SwapchainKHR,
) -> vk::Result {
    Swapchain::new(&device.get().gpu, &*info).map_or_else(|error| error, |made| create(out, made))
}

pub unsafe extern "system" fn images(
    _: vk::Device,
    swapchain: vk::SwapchainKHR,
    count: *mut u32,
    out: *mut vk::Image,
) -> vk::Result {
    let slots = swapchain.get().slots.iter();
    enumerate(slots.map(|slot| slot.image.handle()), count, out)
}

pub unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    out: *mut u32,
) -> vk::Result {
    let (index, fit) = match swapchain.get().acquire(timeout) {
        Ok(acquired) => acquired,
        Err(error) => return error,
    };
    let gpu = &device.get().gpu;
    if let Some(semaphore) = semaphore.optional() {
        semaphore.signal(gpu, 0);
    }
    if let Some(fence) = fence.optional() {
        fence.set(gpu, true);
    }
    out.write(index);
    fit
}

pub unsafe extern "system" fn acquire2(
    device: vk::Device,
    info: *const vk::AcquireNextImageInfoKHR,
    out: *mut u32,
) -> vk::Result {
    let vk::AcquireNextImageInfoKHR {
        swapchain,
        timeout,
        semaphore,
        fence,
        ..
    } = *info;
    acquire(device, swapchain, timeout, semaphore, fence, out)
}

pub unsafe extern "system" fn release(
    _: vk::Device,
    info: *const vk::ReleaseSwapchainImagesInfoEXT,
) -> vk::Result {
    for &index in abi::array((*info).p_image_indices, (*info).image_index_count) {
        (*info).swapchain.get().release(index);
    }
    vk::Result::SUCCESS
}

/// What a present can give, in the order in which Vulkan lets one swapchain's result stand for all.
const WORST_FIRST: [vk::Result; 4] = [
    vk::Result::ERROR_DEVICE_LOST,
    vk::Result::ERROR_SURFACE_LOST_KHR,
    vk::Result::ERROR_OUT_OF_DATE_KHR,
    vk::Result::SUBOPTIMAL_KHR,
];

/// The calling thread waits for the queue and then talks to the X server. So each result is that
/// of this very present, and no thread of the driver takes events from the application's
/// connection. The wait is finite, since all that a present depends on must have been submitted.
pub unsafe extern "system" fn present(
    queue: vk::Queue,
    info: *const vk::PresentInfoKHR,
) -> vk::Result {
    let info = &*info;
    let queue = queue.get();
    let waits = abi::array(info.p_wait_semaphores, info.wait_semaphore_count).iter();
    let waits = waits.map(|semaphore| Step::Wait(semaphore.share(), 0));
    let drawn = (queue.submit(waits, vk::Fence::null())).and_then(|()| queue.wait_idle());

    let ids = abi::find::<vk::PresentIdKHR>(info.p_next).filter(|it| !it.p_present_ids.is_null());
    let ids = ids.map_or(&[][..], |it| {
        abi::array(it.p_present_ids, it.swapchain_count)
    });
    let swapchains = abi::array(info.p_swapchains, info.swapchain_count);
    let indices = abi::array(info.p_image_indices, info.swapchain_count);
    let results = Vec::from_iter(swapchains.iter().enumerate().map(|(number, swapchain)| {
        let present_id = ids.get(number).copied().unwrap_or(0);
        let shown = drawn.and_then(|()| swapchain.get().present(indices[number], present_id));
        shown.unwrap_or_else(|error| error)
    }));

    if let Some(given) = abi::find::<vk::SwapchainPresentFenceInfoEXT>(info.p_next) {
        let fences = abi::array(given.p_fences, given.swapchain_count).iter();
        for fence in fences.filter_map(|fence| fence.optional()) {
            fence.set(&queue.gpu, true);
        }
    }
    if !info.p_results.is_null() {
        info.p_results.copy_from(results.as_ptr(), results.len());
    }
    let worst = WORST_FIRST.into_iter().find(|it| results.contains(it));
    worst.unwrap_or(vk::Result::SUCCESS)
}

pub unsafe extern "system" fn wait_for_present(
    _: vk::Device,
    swapchain: vk::SwapchainKHR,
    present_id: u64,
    timeout: u64,
) -> vk::Result {
    status(swapchain.get().wait_for_present(present_id, timeout))
}
