//! The options that choose a target, which every command has.

use crate::io::{Failure, Outcome};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use shc_isa::{Config, Target};

#[derive(clap::Args, Clone, Copy, Default)]
#[group(skip)]
pub struct TargetArgs {
    /// gfx900, gfx942, gfx1010, gfx1030, gfx1031, gfx1100 or gfx1200 [default: the input's, else
    /// gfx1010]
    #[arg(long, value_name = "TARGET")]
    pub target: Option<Target>,
    /// Lanes in a wave [default: the input's, else 64]
    #[arg(long, value_name = "LANES", value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|lanes| lanes.parse::<u32>()))]
    pub wave: Option<u32>,
}

impl TargetArgs {
    /// The options, or else what the input says of itself, or else the defaults.
    pub fn config(self, target: Option<Target>, wave_size: Option<u32>) -> Outcome<Config> {
        let target = self.target.or(target).unwrap_or_default();
        let wave_size = self.wave.or(wave_size.filter(|_| target.info().wave32));
        Config::new(target, wave_size.unwrap_or(64)).map_err(|error| Failure::Usage(error.message))
    }
}
