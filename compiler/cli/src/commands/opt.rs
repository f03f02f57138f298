//! `shc opt`: runs chosen passes alone, and prints the program.

use super::compile::{Tuning, pass_names};
use crate::batch::guarded;
use crate::io::{self, Outcome};
use crate::source::Source;
use crate::target::TargetArgs;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NIR or machine IR text, or SPIR-V; `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "list")]
    input: Option<PathBuf>,
    /// The passes to run, in this order. With none, the program is only checked and printed
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = pass_names(|_| true))]
    passes: Vec<String>,
    /// Name the passes
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    tuning: Tuning,
    /// Has no effect: every pass is checked here
    #[arg(long, help_heading = "Compiler")]
    validate: bool,
}

pub fn run(args: Args) -> Outcome {
    let Some(path) = args.input.filter(|_| !args.list) else {
        return io::print(list());
    };
    let source = Source::read(&path)?;
    let mut options = args.tuning.options()?;
    let passes: Vec<&str> = args.passes.iter().map(String::as_str).collect();
    let mut shaders = source.shaders(args.target, None)?;
    // That pass takes all the shaders of a text at once.
    let is_pipeline = passes.first() == Some(&"link") && shaders.len() > 1;
    shaders.truncate(if is_pipeline { 1 } else { shaders.len() });
    shaders.iter().try_for_each(|shader| {
        let input = if is_pipeline {
            shc::Input::NirText(source.text())
        } else {
            shader.input()
        };
        options.config = shader.config;
        options.validate = true;
        let mut compiler = shc::Compiler::new();
        let text = guarded(|| compiler.run_passes(input, &options, &passes));
        let text = text
            .and_then(|outcome| Ok(outcome?))
            .map_err(|fault| source.failure(fault))?;
        compiler
            .assumptions()
            .iter()
            .for_each(|assumption| io::warn(&source.warning(assumption)));
        io::print(text)
    })
}

/// A line for each pass. The members of a group are indented below it.
fn list() -> String {
    let line = |indent: &str, pass: &shc::PassInfo| {
        let name = format!("{indent}{}", pass.name);
        let note = if pass.is_optional { " (optional)" } else { "" };
        format!("{name:20}{}{note}\n", pass.summary)
    };
    let mut text = String::new();
    for pass in shc::PASSES {
        text += &line("", pass);
        text.extend(pass.members.iter().map(|member| line("  ", member)));
    }
    text
}
