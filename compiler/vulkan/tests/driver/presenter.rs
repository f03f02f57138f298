//! A device that presents, and swapchains on it.

use crate::host::Host;
use crate::picture::{GENERAL, first_layer};
use ash::prelude::VkResult;
use ash::{khr, vk};

pub const BGRA: vk::Format = vk::Format::B8G8R8A8_UNORM;

pub struct Presenter {
    pub host: Host,
    pub surfaces: khr::surface::Instance,
    pub swapchains: khr::swapchain::Device,
}

pub fn extent([width, height]: [u16; 2]) -> vk::Extent2D {
    vk::Extent2D {
        width: width.into(),
        height: height.into(),
    }
}

/// A swapchain of two opaque images.
pub fn plan(surface: vk::SurfaceKHR, size: [u16; 2]) -> vk::SwapchainCreateInfoKHR<'static> {
    vk::SwapchainCreateInfoKHR::default()
        .surface(surface)
        .min_image_count(2)
        .image_format(BGRA)
        .image_extent(extent(size))
        .image_array_layers(1)
        .image_usage(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST)
        .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
        .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
        .present_mode(vk::PresentModeKHR::FIFO)
}

impl Presenter {
    pub unsafe fn new() -> Self {
        let host = Host::new();
        Self {
            surfaces: khr::surface::Instance::new(&host.entry, &host.instance),
            swapchains: khr::swapchain::Device::new(&host.instance, &host.device),
            host,
        }
    }

    pub unsafe fn headless(&self) -> vk::SurfaceKHR {
        ash::ext::headless_surface::Instance::new(&self.host.entry, &self.host.instance)
            .create_headless_surface(&Default::default(), None)
            .unwrap()
    }

    pub unsafe fn create(&self, plan: vk::SwapchainCreateInfoKHR) -> vk::SwapchainKHR {
        self.swapchains.create_swapchain(&plan, None).unwrap()
    }

    pub unsafe fn fence(&self) -> vk::Fence {
        (self.host.device.create_fence(&Default::default(), None)).unwrap()
    }

    /// The image's number, and whether the swapchain is suboptimal.
    pub unsafe fn acquire(&self, chain: vk::SwapchainKHR, timeout: u64) -> VkResult<(u32, bool)> {
        let fence = self.fence();
        let acquired =
            (self.swapchains).acquire_next_image(chain, timeout, Default::default(), fence);
        let is_signalled = self.host.device.get_fence_status(fence);
        assert_eq!(is_signalled, Ok(acquired.is_ok()));
        acquired
    }

    /// Copies pixels to the next image on one queue, and presents it on the other. Gives whether
    /// the swapchain is suboptimal.
    pub unsafe fn show(
        &self,
        chain: vk::SwapchainKHR,
        size: [u16; 2],
        pixels: &[u32],
    ) -> VkResult<bool> {
        let Host { device, queues, .. } = &self.host;
        let [acquired, drawn] =
            [(); 2].map(|()| [device.create_semaphore(&Default::default(), None).unwrap()]);
        let next = vk::AcquireNextImageInfoKHR::default()
            .swapchain(chain)
            .semaphore(acquired[0])
            .device_mask(1);
        let (index, _) = self.swapchains.acquire_next_image2(&next)?;
        let image = self.swapchains.get_swapchain_images(chain)?[index as usize];
        let whole = [vk::BufferImageCopy::default()
            .image_subresource(first_layer())
            .image_extent(extent(size).into())];
        let from = self.host.buffer(pixels).handle;
        let copy =
            |commands| device.cmd_copy_buffer_to_image(commands, from, image, GENERAL, &whole);
        let commands = [self.host.record(vk::CommandBufferLevel::PRIMARY, copy)];
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(&acquired)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER])
            .command_buffers(&commands)
            .signal_semaphores(&drawn);
        device.queue_submit(queues[0], &[batch], vk::Fence::null())?;
        let chains = [chain];
        let indices = [index];
        let present = vk::PresentInfoKHR::default()
            .wait_semaphores(&drawn)
            .swapchains(&chains)
            .image_indices(&indices);
        self.swapchains.queue_present(queues[1], &present)
    }
}
