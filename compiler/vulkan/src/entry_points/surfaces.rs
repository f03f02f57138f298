//! Creates surfaces, and answers what can be presented on them.

use crate::abi::{self, Result, enumerate, enumerate_with, status};
use crate::capabilities::presentation::{self, FORMATS, MODES};
use crate::handle::{self, Handle, create};
use crate::objects::surface::Surface;
use crate::objects::x11::{self, Server, Window};
use ash::vk::{self, Handle as _};
use std::sync::Arc;

unsafe fn create_x11(server: x11::Result<Server>, id: u32, out: *mut vk::SurfaceKHR) -> vk::Result {
    match server {
        Ok(server) => create(out, Surface::X11(Arc::new(Window { server, id }))),
        Err(cause) => {
            abi::report(format_args!("cannot create the surface: {cause}"));
            vk::Result::ERROR_UNKNOWN
        }
    }
}

pub unsafe extern "system" fn create_xcb(
    _: vk::Instance,
    info: *const vk::XcbSurfaceCreateInfoKHR,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::SurfaceKHR,
) -> vk::Result {
    create_x11(Server::of_xcb((*info).connection), (*info).window, out)
}

pub unsafe extern "system" fn create_xlib(
    _: vk::Instance,
    info: *const vk::XlibSurfaceCreateInfoKHR,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::SurfaceKHR,
) -> vk::Result {
    // Xlib keeps the protocol's ids of 32 bits in a `long`.
    create_x11(Server::of_xlib((*info).dpy), (*info).window as u32, out)
}

pub unsafe extern "system" fn create_headless(
    _: vk::Instance,
    _: *const vk::HeadlessSurfaceCreateInfoEXT,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::SurfaceKHR,
) -> vk::Result {
    create(out, Surface::Headless)
}

pub unsafe extern "system" fn destroy(
    _: vk::Instance,
    surface: vk::SurfaceKHR,
    _: *const vk::AllocationCallbacks,
) {
    surface.release();
}

unsafe fn supports_visual(
    device: vk::PhysicalDevice,
    server: x11::Result<Server>,
    visual: u32,
) -> vk::Bool32 {
    let is_known = server.is_ok_and(|server| server.visual(visual).is_some());
    (is_known && presentation::is_offered(device.get())).into()
}

pub unsafe extern "system" fn supports_xcb(
    device: vk::PhysicalDevice,
    _family: u32,
    connection: *mut vk::xcb_connection_t,
    visual: vk::xcb_visualid_t,
) -> vk::Bool32 {
    supports_visual(device, Server::of_xcb(connection), visual)
}

pub unsafe extern "system" fn supports_xlib(
    device: vk::PhysicalDevice,
    _family: u32,
    display: *mut vk::Display,
    visual: vk::VisualID,
) -> vk::Bool32 {
    supports_visual(device, Server::of_xlib(display), visual)
}

/// Beside another driver, the loader also offers kinds of surface that only that one has, such as
/// Wayland's. It then hands this driver a structure of its own.
unsafe fn ours<'a>(surface: vk::SurfaceKHR) -> Result<&'a Surface> {
    match handle::was_created_here(surface.as_raw()) {
        true => Ok(surface.get()),
        false => Err(vk::Result::ERROR_SURFACE_LOST_KHR),
    }
}

/// Every family of queues presents.
pub unsafe extern "system" fn supports(
    device: vk::PhysicalDevice,
    _family: u32,
    surface: vk::SurfaceKHR,
    out: *mut vk::Bool32,
) -> vk::Result {
    let takes_pictures = ours(surface).map_or(Ok(false), Surface::takes_pictures);
    let is_offered = presentation::is_offered(device.get());
    out.write((takes_pictures == Ok(true) && is_offered).into());
    status(takes_pictures.map(drop))
}

pub unsafe extern "system" fn capabilities(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: *mut vk::SurfaceCapabilitiesKHR,
) -> vk::Result {
    status(ours(surface).and_then(|surface| {
        let found = presentation::capabilities(surface.size()?, surface.alpha_modes()?);
        out.write(found);
        Ok(())
    }))
}

pub unsafe extern "system" fn capabilities2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceSurfaceInfo2KHR,
    out: *mut vk::SurfaceCapabilities2KHR,
) -> vk::Result {
    let plain = &raw mut (*out).surface_capabilities;
    let result = capabilities(device, (*info).surface, plain);
    if result != vk::Result::SUCCESS {
        return result;
    }
    let chain = (*out).p_next;
    if let Some(protected) = abi::find_mut::<vk::SurfaceProtectedCapabilitiesKHR>(chain) {
        protected.supports_protected = vk::FALSE;
    }
    if let Some(scaling) = abi::find_mut::<vk::SurfacePresentScalingCapabilitiesEXT>(chain) {
        let none = vk::SurfacePresentScalingCapabilitiesEXT::default()
            .min_scaled_image_extent((*plain).min_image_extent)
            .max_scaled_image_extent((*plain).max_image_extent);
        abi::fill(scaling, none);
    }
    if let Some(compatible) = abi::find_mut::<vk::SurfacePresentModeCompatibilityEXT>(chain) {
        // A list that is cut short must still have the mode that was asked about.
        let asked = abi::find::<vk::SurfacePresentModeEXT>((*info).p_next);
        let mut modes = MODES;
        modes.sort_by_key(|&mode| asked.is_none_or(|asked| asked.present_mode != mode));
        let count = &raw mut compatible.present_mode_count;
        let _ = enumerate(modes, count, compatible.p_present_modes);
    }
    vk::Result::SUCCESS
}

fn surface_formats() -> [vk::SurfaceFormatKHR; FORMATS.len()] {
    FORMATS.map(|format| vk::SurfaceFormatKHR {
        format,
        color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
    })
}

pub unsafe extern "system" fn formats(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> vk::Result {
    enumerate(surface_formats(), count, out)
}

pub unsafe extern "system" fn formats2(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceSurfaceInfo2KHR,
    count: *mut u32,
    out: *mut vk::SurfaceFormat2KHR,
) -> vk::Result {
    enumerate_with(surface_formats(), count, out, |place, format| {
        (*place).surface_format = format
    })
}

pub unsafe extern "system" fn modes(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::PresentModeKHR,
) -> vk::Result {
    enumerate(MODES, count, out)
}

/// The one device of the group presents on the whole surface.
pub unsafe extern "system" fn rectangles(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::Rect2D,
) -> vk::Result {
    let whole = ours(surface).and_then(Surface::size).map(|size| {
        let extent = presentation::capabilities(size, Default::default()).current_extent;
        vk::Rect2D::default().extent(extent)
    });
    enumerate(whole.ok(), count, out)
}

pub unsafe extern "system" fn group_capabilities(
    _: vk::Device,
    out: *mut vk::DeviceGroupPresentCapabilitiesKHR,
) -> vk::Result {
    let mut local = vk::DeviceGroupPresentCapabilitiesKHR::default()
        .modes(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    local.present_mask[0] = 1;
    abi::fill(out, local);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn group_modes(
    _: vk::Device,
    _: vk::SurfaceKHR,
    out: *mut vk::DeviceGroupPresentModeFlagsKHR,
) -> vk::Result {
    out.write(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    vk::Result::SUCCESS
}
