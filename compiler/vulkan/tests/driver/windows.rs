//! What a swapchain puts in the windows of an X server.

use crate::presenter::{BGRA, Presenter, extent, plan};
use crate::screen::Screen;
use ash::khr;
use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha};
use pretty_assertions::assert_eq;
use std::ffi::{CString, c_char};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, VisualClass};

const SIZE: [u16; 2] = [3, 2];
const PIXELS: [u32; 6] = [
    0x8000_00ff,
    0x8000_ff00,
    0x80ff_0000,
    0x0012_3456,
    0x40ff_ffff,
    0xff00_0000,
];
const COLOUR: u32 = 0x00ff_ffff;
const LOST: vk::Result = vk::Result::ERROR_SURFACE_LOST_KHR;

unsafe fn xcb(it: &Presenter) -> khr::xcb_surface::Instance {
    khr::xcb_surface::Instance::new(&it.host.entry, &it.host.instance)
}

unsafe fn surface_of(it: &Presenter, screen: &Screen, window: u32) -> vk::SurfaceKHR {
    let info = vk::XcbSurfaceCreateInfoKHR::default()
        .connection(screen.connection.get_raw_xcb_connection())
        .window(window);
    xcb(it).create_xcb_surface(&info, None).unwrap()
}

/// The bits of `mask` in each pixel.
fn pixels(screen: &Screen, window: u32, size: [u16; 2], mask: u32) -> Vec<u32> {
    let bytes = screen.bytes(window, [0, 0], size);
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_le_bytes(word) & mask).collect()
}

#[test]
#[ignore = "needs Xvfb"]
fn each_format_and_kind_of_alpha_reaches_the_window() {
    unsafe {
        let it = Presenter::new();
        let screen = Screen::new([64, 64], 24);
        let shown = |depth, format, alpha, mask| {
            let window = screen.window(SIZE, depth);
            let surface = surface_of(&it, &screen, window);
            let found =
                (it.surfaces).get_physical_device_surface_capabilities(it.host.physical, surface);
            let modes = found.unwrap().supported_composite_alpha;
            assert_eq!(modes.contains(Alpha::PRE_MULTIPLIED), depth == 32);
            let chain = it.create(
                plan(surface, SIZE)
                    .image_format(format)
                    .composite_alpha(alpha),
            );
            assert_eq!(it.show(chain, SIZE, &PIXELS), Ok(false));
            pixels(&screen, window, SIZE, mask)
        };
        let colours = PIXELS.map(|pixel| pixel & COLOUR);
        let swapped = [0xff_0000, 0xff00, 0xff, 0x56_3412, 0xff_ffff, 0];
        for (format, expected) in [
            (BGRA, colours),
            (vk::Format::B8G8R8A8_SRGB, colours),
            (vk::Format::R8G8B8A8_UNORM, swapped),
            (vk::Format::R8G8B8A8_SRGB, swapped),
        ] {
            assert_eq!(
                shown(24, format, Alpha::OPAQUE, COLOUR),
                expected,
                "{format:?}"
            );
        }
        assert_eq!(shown(32, BGRA, Alpha::PRE_MULTIPLIED, !0), PIXELS);
        assert_eq!(
            shown(32, BGRA, Alpha::OPAQUE, !0),
            PIXELS.map(|pixel| pixel | !COLOUR)
        );
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_screen_of_16_bits_gets_them_and_one_with_a_palette_is_not_supported() {
    unsafe {
        let it = Presenter::new();
        let screen = Screen::new([64, 64], 16);
        let window = screen.window(SIZE, 16);
        let chain = it.create(plan(surface_of(&it, &screen, window), SIZE));
        it.show(chain, SIZE, &PIXELS).unwrap();
        let primaries = [0x001f_u16, 0x07e0, 0xf800].map(u16::to_le_bytes);
        assert_eq!(
            screen.bytes(window, [0, 0], [3, 1])[..6],
            *primaries.as_flattened()
        );

        let supports = |screen: &Screen, visual| {
            let connection = &mut *screen.connection.get_raw_xcb_connection();
            xcb(&it).get_physical_device_xcb_presentation_support(
                it.host.physical,
                0,
                connection,
                visual,
            )
        };
        assert!(supports(
            &screen,
            screen.visual(16, VisualClass::TRUE_COLOR)
        ));
        let old = Screen::new([64, 64], 8);
        assert!(!supports(&old, old.visual(8, VisualClass::PSEUDO_COLOR)));
        let root = surface_of(&it, &old, old.root());
        let supported =
            (it.surfaces).get_physical_device_surface_support(it.host.physical, 0, root);
        assert_eq!(supported, Ok(false));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_picture_that_is_too_large_for_one_request_arrives_whole() {
    unsafe {
        let it = Presenter::new();
        let size = [2501, 1801];
        let screen = Screen::new(size, 24);
        let numbers = Vec::from_iter(0..2501 * 1801);
        assert!(size_of_val(&*numbers) > screen.connection.maximum_request_bytes());
        let window = screen.window(size, 24);
        let chain = it.create(plan(surface_of(&it, &screen, window), size));
        it.show(chain, size, &numbers).unwrap();
        assert!(pixels(&screen, window, size, COLOUR) == numbers);
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn each_swapchain_of_a_present_tells_what_became_of_its_window() {
    unsafe {
        let it = Presenter::new();
        let mut screen = Screen::new([64, 64], 24);
        let windows = [(); 3].map(|()| screen.window(SIZE, 24));
        let surfaces = windows.map(|window| surface_of(&it, &screen, window));
        let chains = surfaces.map(|surface| it.create(plan(surface, SIZE)));
        let indices = chains.map(|chain| it.acquire(chain, 0).unwrap().0);
        let [resized, destroyed, _] = windows;
        let wider = ConfigureWindowAux::new().width(5);
        screen.connection.configure_window(resized, &wider).unwrap();
        screen.connection.destroy_window(destroyed).unwrap();

        let mut results = [vk::Result::ERROR_UNKNOWN; 3];
        let present = vk::PresentInfoKHR::default()
            .swapchains(&chains)
            .image_indices(&indices)
            .results(&mut results);
        assert_eq!(
            it.swapchains.queue_present(it.host.queues[0], &present),
            Err(LOST)
        );
        assert_eq!(
            results,
            [vk::Result::SUBOPTIMAL_KHR, LOST, vk::Result::SUCCESS]
        );
        let acquired = chains.map(|chain| it.acquire(chain, 0));
        assert_eq!(acquired, [Ok((1, true)), Err(LOST), Ok((1, false))]);
        let size_of = |surface| {
            let found =
                (it.surfaces).get_physical_device_surface_capabilities(it.host.physical, surface);
            found.map(|found| found.current_extent)
        };
        assert_eq!(
            surfaces.map(size_of),
            [Ok(extent([5, 2])), Err(LOST), Ok(extent(SIZE))]
        );
        assert_eq!(
            it.swapchains
                .create_swapchain(&plan(surfaces[1], SIZE), None),
            Err(LOST)
        );
        let fitting = it.create(plan(surfaces[0], [5, 2]).old_swapchain(chains[0]));
        assert_eq!(it.show(fitting, [5, 2], &[0; 10]), Ok(false));
        let error = screen.connection.poll_for_event().unwrap();
        assert!(error.is_none(), "the application is left with {error:?}");

        screen.stop();
        assert_eq!(it.acquire(chains[2], 0), Err(LOST));
        it.swapchains.destroy_swapchain(chains[2], None);
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn xlib_lends_its_connection() {
    unsafe {
        let it = Presenter::new();
        let screen = Screen::new([64, 64], 24);
        let window = screen.window(SIZE, 24);
        let xlib = libloading::Library::new("libX11.so.6").unwrap();
        type Open = unsafe extern "C" fn(*const c_char) -> *mut vk::Display;
        let name = CString::new(&*screen.name).unwrap();
        let display = xlib.get::<Open>(b"XOpenDisplay").unwrap()(name.as_ptr());
        let surfaces = khr::xlib_surface::Instance::new(&it.host.entry, &it.host.instance);
        let visual = screen.visual(24, VisualClass::TRUE_COLOR);
        assert!(surfaces.get_physical_device_xlib_presentation_support(
            it.host.physical,
            0,
            display,
            visual
        ));
        let info = vk::XlibSurfaceCreateInfoKHR::default()
            .dpy(display)
            .window(window.into());
        let surface = surfaces.create_xlib_surface(&info, None).unwrap();
        it.show(it.create(plan(surface, SIZE)), SIZE, &PIXELS)
            .unwrap();
        assert_eq!(
            pixels(&screen, window, SIZE, COLOUR),
            PIXELS.map(|pixel| pixel & COLOUR)
        );
    }
}
