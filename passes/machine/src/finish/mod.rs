//! The passes over hardware instructions: waits, hazards, hints and layout.

mod code;

pub use code::{Code, Options, Output};
pub use shc_isa::hazards::{Traffic, wait_for};

use shc_isa::Config;

/// The buffers of the last stage, kept between shaders.
#[derive(Default)]
pub struct Finisher {}

impl Finisher {
    pub fn run(&mut self, code: &Code, config: Config, options: &Options, output: &mut Output) {
        self.run_timed(code, config, options, output, &mut |_| {});
    }

    /// Calls `done` with the name of each pass as it ends.
    pub fn run_timed(&mut self, _: &Code, _: Config, _: &Options, _: &mut Output, _: &mut dyn FnMut(&'static str)) {
        unimplemented!("there is no encoder")
    }
}
