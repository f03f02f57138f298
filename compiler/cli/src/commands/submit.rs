//! `shc submit`: runs a dispatch that a driver has written down, on the simulated GPU.

use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_gpu::Submission;
use shc_support::Diagnostic;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The code, memory and register writes of one dispatch; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: Args) -> Outcome {
    let bytes = io::read(&args.input)?;
    let text = io::text(&bytes);
    let refuse = |fault: Diagnostic| Failure::Input(fault.render(&io::name(&args.input), &text));
    let submission = Submission::parse(&text).map_err(refuse)?;
    let target = args.target.config(submission.target, None)?.target;
    let words = submission
        .run(target, &shc_gpu::Options::default())
        .map_err(refuse)?;
    io::print(format!("{words} words are as expected\n"))
}
