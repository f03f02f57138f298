//! The last stage: from hardware instructions in their final order to the words that a driver uploads.
//!
//! Nothing is reordered here. Each pass only adds instructions, and none adds one that could undo the work of an
//! earlier pass.

mod branches;
mod code;
mod emit;
mod hints;
mod listing;
mod waits;

pub use code::{Code, Options, Output};
pub use shc_isa::hazards::{Traffic, wait_for};

use shc_isa::Config;

/// The buffers of the last stage, kept between shaders.
#[derive(Default)]
pub struct Finisher {
    listing: listing::Listing,
    waits: waits::Waits,
    hints: hints::Hints,
    image: emit::Image,
    branches: branches::Branches,
}

impl Finisher {
    /// Panics if an instruction cannot be encoded on the target, which is a fault of an earlier pass.
    pub fn run(&mut self, code: &Code, config: Config, options: &Options, output: &mut Output) {
        self.run_timed(code, config, options, output, &mut |_| {});
    }

    /// As `run`, and calls `done` with the name of each pass as it ends.
    pub fn run_timed(
        &mut self,
        code: &Code,
        config: Config,
        options: &Options,
        output: &mut Output,
        done: &mut dyn FnMut(&'static str),
    ) {
        self.listing.survey(code, config);
        self.waits.insert(&mut self.listing, code, options);
        done("waits-and-hazards");
        self.hints.insert(&self.listing, code, &self.waits, options);
        done("hints");
        self.image.encode(&self.listing, code, &self.hints);
        done("encode");
        self.branches
            .resolve(&mut self.image, config, options.branch_range);
        self.image.finish(code, config, output);
        done("branches");
    }
}
