//! Swapchains, on a surface that needs no display.

use crate::picture::{GENERAL, first_layer, shape};
use crate::presenter::{BGRA, Presenter, extent, plan};
use ash::{ext, khr, vk};
use pretty_assertions::assert_eq;

const SIZE: [u16; 2] = [4, 2];

#[test]
fn a_headless_surface_leaves_the_size_to_the_swapchain() {
    unsafe {
        let it = Presenter::new();
        let physical = it.host.physical;
        let surface = it.headless();
        let supports =
            |surface| (it.surfaces).get_physical_device_surface_support(physical, 1, surface);
        assert_eq!(supports(surface), Ok(true));
        // What the loader makes for a Wayland surface: the platform's number, and two pointers.
        let foreign = [1usize, 0, 0];
        let foreign = vk::Handle::from_raw(foreign.as_ptr() as u64);
        assert_eq!(supports(foreign), Ok(false));

        let mut mode = vk::SurfacePresentModeEXT::default().present_mode(vk::PresentModeKHR::FIFO);
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface);
        let mut room = [vk::PresentModeKHR::MAILBOX];
        let mut compatible =
            vk::SurfacePresentModeCompatibilityEXT::default().present_modes(&mut room);
        let mut found = vk::SurfaceCapabilities2KHR::default().push_next(&mut compatible);
        khr::get_surface_capabilities2::Instance::new(&it.host.entry, &it.host.instance)
            .get_physical_device_surface_capabilities2(
                physical,
                &info.push_next(&mut mode),
                &mut found,
            )
            .unwrap();
        assert_eq!(found.surface_capabilities.current_extent.width, u32::MAX);
        assert_eq!(found.surface_capabilities.min_image_extent, extent([1, 1]));
        assert_eq!(room, [vk::PresentModeKHR::FIFO]);

        let unshown = plan(surface, SIZE).image_format(vk::Format::R32_UINT);
        let made = it.swapchains.create_swapchain(&unshown, None);
        assert_eq!(made, Err(vk::Result::ERROR_INITIALIZATION_FAILED));
    }
}

#[test]
fn an_image_is_acquired_again_only_after_it_is_given_back() {
    unsafe {
        let it = Presenter::new();
        let chain = it.create(plan(it.headless(), SIZE));
        assert_eq!(it.acquire(chain, 0), Ok((0, false)));
        assert_eq!(it.show(chain, SIZE, &[0; 8]), Ok(false));
        assert_eq!(it.acquire(chain, u64::MAX), Ok((1, false)));
        assert_eq!(it.acquire(chain, 0), Err(vk::Result::NOT_READY));
        assert_eq!(it.acquire(chain, 1000), Err(vk::Result::TIMEOUT));
        let unused = vk::ReleaseSwapchainImagesInfoEXT::default().swapchain(chain);
        ext::swapchain_maintenance1::Device::new(&it.host.instance, &it.host.device)
            .release_swapchain_images(&unused.image_indices(&[0]))
            .unwrap();
        assert_eq!(it.acquire(chain, 0), Ok((0, false)));
    }
}

#[test]
fn a_retired_swapchain_presents_only_what_was_acquired() {
    unsafe {
        let it = Presenter::new();
        let surface = it.headless();
        let old = it.create(plan(surface, SIZE));
        let indices = [it.acquire(old, 0).unwrap().0];
        let new = it.create(plan(surface, [2, 2]).old_swapchain(old));
        assert_eq!(it.acquire(old, 0), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));

        let chains = [old];
        let fences = [it.fence()];
        let mut finished = vk::SwapchainPresentFenceInfoEXT::default().fences(&fences);
        let mut ids = vk::PresentIdKHR::default().present_ids(&[7]);
        let present = vk::PresentInfoKHR::default()
            .swapchains(&chains)
            .image_indices(&indices)
            .push_next(&mut finished)
            .push_next(&mut ids);
        assert_eq!(
            it.swapchains.queue_present(it.host.queues[0], &present),
            Ok(false)
        );
        assert_eq!(it.host.device.get_fence_status(fences[0]), Ok(true));
        let waits = khr::present_wait::Device::new(&it.host.instance, &it.host.device);
        assert_eq!(waits.wait_for_present(old, 7, 0), Ok(()));
        assert_eq!(waits.wait_for_present(new, 7, 0), Err(vk::Result::TIMEOUT));

        it.swapchains.destroy_swapchain(old, None);
        assert_eq!(it.show(new, [2, 2], &[0; 4]), Ok(false));
    }
}

#[test]
fn an_image_that_is_bound_to_a_swapchain_has_its_pixels() {
    unsafe {
        let it = Presenter::new();
        let device = &it.host.device;
        let chain = it.create(plan(it.headless(), SIZE));
        let pixels = [1, 2, 3, 4, 5, 6, 7, 8];
        it.show(chain, SIZE, &[9; 8]).unwrap();
        it.show(chain, SIZE, &pixels).unwrap();

        let mut of_chain = vk::ImageSwapchainCreateInfoKHR::default().swapchain(chain);
        let alias = device
            .create_image(&shape(BGRA, [4, 2]).push_next(&mut of_chain), None)
            .unwrap();
        let mut second = vk::BindImageMemorySwapchainInfoKHR::default()
            .swapchain(chain)
            .image_index(1);
        let bind = vk::BindImageMemoryInfo::default().image(alias);
        device
            .bind_image_memory2(&[bind.push_next(&mut second)])
            .unwrap();
        let whole = [vk::BufferImageCopy::default()
            .image_subresource(first_layer())
            .image_extent(extent(SIZE).into())];
        let out = it.host.out.handle;
        let copy =
            |commands| device.cmd_copy_image_to_buffer(commands, alias, GENERAL, out, &whole);
        assert_eq!(it.host.run(copy).unwrap(), pixels);
    }
}
