use crate::io::{Failure, Outcome};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Outcome {
    Err(Failure::Usage("this build cannot compile".into()))
}
