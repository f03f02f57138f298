//! The `shc` command.

mod batch;
mod commands;
mod io;
mod source;
mod statistics;
mod target;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// A shader compiler for AMD GPUs
#[derive(Parser)]
#[command(name = "shc", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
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
    /// Run chosen passes alone on NIR or machine IR, and print the result
    Opt(commands::opt::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    batch::record_panics();
    let outcome = match cli.command {
        None => commands::compile::run(cli.compile),
        Some(Command::Run(args)) => commands::run::run(args),
        Some(Command::As(args)) => commands::assemble::run(args),
        Some(Command::Disasm(args)) => commands::disassemble::run(args),
        Some(Command::Check(args)) => commands::check::run(args),
        Some(Command::Launch(args)) => commands::launch::run(args),
        Some(Command::Opt(args)) => commands::opt::run(args),
    };
    outcome.map_or_else(io::Failure::report, |()| ExitCode::SUCCESS)
}
