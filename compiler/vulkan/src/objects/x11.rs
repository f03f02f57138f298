//! A window of an X server, reached through the application's own connection.
//!
//! The X libraries are loaded when a window is first named, so the driver itself needs none. Every
//! request is checked, which keeps its errors out of the application's queue of events.

use ash::vk;
use std::error::Error;
use std::ffi::c_void;
use std::sync::Arc;
use x11rb::connection::Connection as _;
use x11rb::image::{BitsPerPixel, ColorComponent, Image, ImageOrder, PixelLayout, ScanlinePad};
use x11rb::protocol::xproto::{ConnectionExt as _, CreateGCAux, Gcontext, Visualid};
use x11rb::xcb_ffi::XCBConnection;

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// How a window holds its pixels.
#[derive(Clone, Copy, PartialEq)]
pub enum Visual {
    Opaque(PixelLayout),
    /// Blue, green, red and alpha, of a byte each. A compositor takes them as premultiplied.
    Translucent,
}

/// Blue, green and red in the first three bytes of four.
fn bgr() -> Result<PixelLayout> {
    let byte_at = |shift| ColorComponent::new(8, shift);
    Ok(PixelLayout::new(byte_at(16)?, byte_at(8)?, byte_at(0)?))
}

pub struct Server(XCBConnection);

impl Server {
    /// The connection stays the application's, and must outlive this.
    pub unsafe fn of_xcb(connection: *mut vk::xcb_connection_t) -> Result<Self> {
        x11rb::xcb_ffi::load_libxcb()?;
        let should_close = false;
        let connection = XCBConnection::from_raw_xcb_connection(connection, should_close)?;
        Ok(Self(connection))
    }

    /// Xlib is built on xcb, and lends its connection.
    pub unsafe fn of_xlib(display: *mut vk::Display) -> Result<Self> {
        type GetConnection = unsafe extern "C" fn(*mut vk::Display) -> *mut c_void;
        let library = libloading::Library::new("libX11-xcb.so.1")?;
        let connection_of = library.get::<GetConnection>(b"XGetXCBConnection")?;
        Self::of_xcb(connection_of(display))
    }

    /// None if the driver cannot show a picture in it, as when it has a palette.
    pub fn visual(&self, id: Visualid) -> Option<Visual> {
        let screens = self.0.setup().roots.iter();
        let mut depths = screens.flat_map(|screen| &screen.allowed_depths);
        let (depth, visual) = depths.find_map(|depth| {
            let visual = depth.visuals.iter().find(|it| it.visual_id == id)?;
            Some((depth.depth, *visual))
        })?;
        let layout = PixelLayout::from_visual_type(visual).ok()?;
        if depth == layout.depth() {
            Some(Visual::Opaque(layout))
        } else {
            (depth == 32 && layout == bgr().ok()?).then_some(Visual::Translucent)
        }
    }
}

/// Each method fails if the window or the server is gone.
pub struct Window {
    pub server: Server,
    pub id: u32,
}

impl Window {
    pub fn size(&self) -> Result<vk::Extent2D> {
        let geometry = self.server.0.get_geometry(self.id)?.reply()?;
        Ok(vk::Extent2D {
            width: geometry.width.into(),
            height: geometry.height.into(),
        })
    }

    pub fn visual(&self) -> Result<Option<Visual>> {
        let attributes = self.server.0.get_window_attributes(self.id)?.reply()?;
        Ok(self.server.visual(attributes.visual))
    }
}

/// What it takes to put pictures in a window.
pub struct Canvas {
    window: Arc<Window>,
    pub visual: Visual,
    context: Gcontext,
}

impl Canvas {
    pub fn new(window: &Arc<Window>, visual: Visual) -> Result<Self> {
        let connection = &window.server.0;
        let context = connection.generate_id()?;
        (connection.create_gc(context, window.id, &CreateGCAux::new())?).check()?;
        Ok(Self {
            window: window.clone(),
            visual,
            context,
        })
    }

    /// Returns once the server has the picture, which is rows of BGRA without padding.
    pub fn show(&self, size: vk::Extent2D, bgra: Vec<u8>) -> Result {
        let connection = &self.window.server.0;
        let depth = match self.visual {
            Visual::Opaque(_) => 24,
            Visual::Translucent => 32,
        };
        let image = Image::new(
            size.width.try_into()?,
            size.height.try_into()?,
            ScanlinePad::Pad32,
            depth,
            BitsPerPixel::B32,
            ImageOrder::LsbFirst,
            bgra.into(),
        )?;
        let image = match self.visual {
            Visual::Opaque(layout) => image.reencode(bgr()?, layout, connection.setup())?,
            Visual::Translucent => image.native(connection.setup())?,
        };
        // A large picture goes in strips, each within the server's limit for a request.
        let strips = image.put(connection, self.window.id, self.context, 0, 0)?;
        let answers = Vec::from_iter(strips.into_iter().map(|strip| strip.check()));
        Ok(answers.into_iter().collect::<std::result::Result<_, _>>()?)
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        if let Ok(request) = self.window.server.0.free_gc(self.context) {
            request.ignore_error();
        }
    }
}
