//! The `shc` command.

mod batch;
mod colour;
mod commands;
mod convention;
mod help;
mod io;
mod json;
mod listing;
mod source;
mod state;
mod statistics;
mod stored;
mod target;
mod trace;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;

/// A shader compiler for AMD GPUs
#[derive(Parser)]
#[command(
    name = "shc",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: commands::compile::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run Amber scripts on the simulator
    Run(commands::run::Args),
    /// Assemble a listing in LLVM's syntax
    As(commands::assemble::Args),
    /// Disassemble machine code
    Disasm(commands::disassemble::Args),
    /// Report missing waits and hazards in assembly or machine code
    Check(commands::check::Args),
    /// Run an HSA kernel on the simulator
    Launch(commands::launch::Args),
    /// Run a dispatch that a driver has written down, on the simulator
    Submit(commands::submit::Args),
    /// Run chosen passes alone on NIR or machine IR, and print the result
    Opt(commands::opt::Args),
    /// Tell what limits a shader's occupancy, what spills, what its loops cost and why a value is
    /// divergent
    Explain(commands::explain::Args),
    /// Rank the pipelines of a capture by their share of the modelled cycles
    Profile(commands::profile::Args),
    /// Compare two captures, or the figures of two runs of `shc --json` or `shc run --json`
    Compare(commands::compare::Args),
    /// Shrink a shader or a script while a command still fails on it
    Reduce(commands::reduce::Args),
    /// Print a shell's completion script
    Completions(commands::completions::Args),
}

fn command() -> clap::Command {
    help::with_examples(Cli::command())
}

/// Every command has `--target` and `--wave`, so they may also stand before its name.
fn bring_subcommand_forward(command: &clap::Command, words: &mut [OsString]) {
    let mut at = 0;
    while let Some(word) = words.get(at).and_then(|word| word.to_str()) {
        match word
            .split_once('=')
            .map_or((word, 2), |(option, _)| (option, 1))
        {
            ("--target" | "--wave", length) => at += length,
            _ if command.find_subcommand(word).is_some() => return words[..=at].rotate_right(1),
            _ => return,
        }
    }
}

fn main() -> ExitCode {
    let command = command();
    let mut words = std::env::args_os().collect::<Vec<_>>();
    bring_subcommand_forward(&command, words.get_mut(1..).unwrap_or_default());
    if let Some(Err(failure)) = words
        .get(1)
        .map(|word| help::refuse_mistyped(&command, &word.to_string_lossy()))
    {
        return failure.report();
    }
    let cli = Cli::from_arg_matches(&command.get_matches_from(words))
        .unwrap_or_else(|error| error.exit());
    batch::record_panics();
    let outcome = match cli.command {
        None => commands::compile::run(cli.compile),
        Some(Command::Run(args)) => commands::run::run(args),
        Some(Command::As(args)) => commands::assemble::run(args),
        Some(Command::Disasm(args)) => commands::disassemble::run(args),
        Some(Command::Check(args)) => commands::check::run(args),
        Some(Command::Launch(args)) => commands::launch::run(args),
        Some(Command::Submit(args)) => commands::submit::run(args),
        Some(Command::Opt(args)) => commands::opt::run(args),
        Some(Command::Explain(args)) => commands::explain::run(args),
        Some(Command::Profile(args)) => commands::profile::run(args),
        Some(Command::Compare(args)) => commands::compare::run(args),
        Some(Command::Reduce(args)) => commands::reduce::run(args),
        Some(Command::Completions(args)) => commands::completions::run(args),
    };
    outcome.map_or_else(io::Failure::report, |()| ExitCode::SUCCESS)
}
