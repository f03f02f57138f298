//! `shc completions`: prints the script that completes shc's commands and options in a shell.

use crate::io::{self, Outcome};
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use shc_isa::Target;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Outcome {
    // `--target` has a parser of its own, so clap does not know its values.
    let with_targets = |arg: Arg| match arg.get_id().as_str() {
        "target" => arg.value_parser(PossibleValuesParser::new(Target::names())),
        _ => arg,
    };
    let complete = |command: Command| command.mut_args(with_targets);
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut complete(crate::command()).mut_subcommands(complete),
        "shc",
        &mut script,
    );
    io::print(script)
}
