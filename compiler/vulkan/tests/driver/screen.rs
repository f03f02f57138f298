//! An X server of the test's own, and windows on it.

use std::ffi::CString;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ColormapAlloc, ConnectionExt, CreateWindowAux, ImageFormat, VisualClass, WindowClass,
};
use x11rb::xcb_ffi::XCBConnection;

pub struct Screen {
    server: Child,
    /// The value for `DISPLAY`.
    pub name: String,
    pub connection: XCBConnection,
}

impl Screen {
    pub fn new([width, height]: [u16; 2], depth: u8) -> Self {
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0"])
            .arg(format!("{width}x{height}x{depth}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb is installed");
        // It prints the number of a free display once it is ready.
        let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
        let name = format!(":{}", lines.next().expect("Xvfb starts").unwrap());
        let (connection, _) = XCBConnection::connect(Some(&CString::new(&*name).unwrap())).unwrap();
        Self {
            server,
            name,
            connection,
        }
    }

    pub fn root(&self) -> u32 {
        self.connection.setup().roots[0].root
    }

    pub fn visual(&self, depth: u8, class: VisualClass) -> u32 {
        let depths = self.connection.setup().roots[0].allowed_depths.iter();
        let mut visuals = depths
            .filter(|it| it.depth == depth)
            .flat_map(|it| &it.visuals);
        visuals.find(|it| it.class == class).unwrap().visual_id
    }

    /// In the upper left corner. It has no background, so it keeps whatever was last drawn there.
    pub fn window(&self, [width, height]: [u16; 2], depth: u8) -> u32 {
        let x = &self.connection;
        let [window, colours] = [(); 2].map(|()| x.generate_id().unwrap());
        let visual = self.visual(depth, VisualClass::TRUE_COLOR);
        (x.create_colormap(ColormapAlloc::NONE, colours, self.root(), visual)).unwrap();
        let more = CreateWindowAux::new().colormap(colours).border_pixel(0);
        let class = WindowClass::INPUT_OUTPUT;
        let root = self.root();
        (x.create_window(
            depth, window, root, 0, 0, width, height, 0, class, visual, &more,
        ))
        .unwrap();
        x.map_window(window).unwrap().check().unwrap();
        window
    }

    /// The bytes that the server holds for a part of a window.
    pub fn bytes(&self, window: u32, [left, top]: [i16; 2], [width, height]: [u16; 2]) -> Vec<u8> {
        let format = ImageFormat::Z_PIXMAP;
        let image = (self.connection).get_image(format, window, left, top, width, height, !0);
        image.unwrap().reply().unwrap().data
    }

    pub fn stop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.stop();
    }
}
