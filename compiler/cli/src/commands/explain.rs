//! `shc explain`: tells why a shader compiled as it did, as text or as a page.

use super::compile::{SpirvArgs, Tuning};
use crate::batch::guarded;
use crate::io::{self, Failure, Outcome};
use crate::source::Source;
use crate::target::TargetArgs;
use shc::{Compiler, Options, StageInput};
use shc_explain::Explanation;
use std::path::PathBuf;

/// The rows of a table, unless all are asked for.
const ROWS: usize = 12;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NIR text, SPIR-V, GLSL (.comp, .vert, .frag) or SPIR-V assembly (.spvasm); `-` is standard
    /// input
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Link the files as one pipeline, and explain each hardware stage in terms of its linked NIR
    #[arg(long)]
    link: bool,
    /// Tell instead why a value is divergent: a variable's name, a `%id` of the input, or a line's
    /// number
    #[arg(long, value_name = "VALUE", conflicts_with_all = ["html", "all"])]
    why: Vec<String>,
    /// Write one page with source, NIR, machine IR and assembly side by side
    #[arg(long, conflicts_with = "all")]
    html: bool,
    /// List every live value, spill and loop
    #[arg(long)]
    all: bool,
    /// Write to this file
    #[arg(
        short,
        long,
        value_name = "FILE",
        default_value = "-",
        hide_default_value = true
    )]
    output: PathBuf,
    /// Explain only this shader of an input that holds several, counting from 1
    #[arg(long, value_name = "N")]
    shader: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    spirv: SpirvArgs,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(args: Args) -> Outcome {
    for input in &args.inputs {
        io::require_apart(input, &args.output)?;
    }
    args.spirv.require_apart(&args.tuning, &args.output)?;
    let mut options = args.spirv.options(&args.tuning)?;
    let source = match &args.inputs[..] {
        _ if args.link => args.linked(&options)?,
        [input] => Source::read_with_lines(input)?,
        _ => return Err(Failure::Usage("several files need `--link`".into())),
    };
    let mut answers = Vec::new();
    source.for_each_shader(args.target, args.shader, |input, config, number| {
        if !answers.is_empty() && (args.html || !args.why.is_empty()) {
            return Err(Failure::Usage(
                "the input holds several shaders: choose one with `--shader N`".into(),
            ));
        }
        options.config = config;
        let title = if number == 1 {
            source.name().into()
        } else {
            format!("{}, shader {number}", source.name())
        };
        let answer =
            guarded(|| args.answer(&Explanation::new(input, source.text(), &options)?, &title));
        answers.push(answer.flatten().map_err(|fault| source.failure(fault))?);
        Ok(())
    })?;
    io::write(&args.output, answers.join("\n").as_bytes())
}

impl Args {
    /// The NIR of each hardware stage, as the pass `link` leaves it.
    fn linked(&self, options: &Options) -> Outcome<Source> {
        let sources = self.inputs.iter().map(|path| Source::read(path));
        let sources = sources.collect::<Outcome<Vec<_>>>()?;
        let mut shaders = Vec::new();
        for source in &sources {
            for shader in source.shaders(self.target, None)? {
                let mut options = options.clone();
                options.config = shader.config;
                options.allow_assumptions = true;
                shaders.push((source, shader, options));
            }
        }
        let stages = Vec::from_iter(shaders.iter().map(|(_, shader, options)| StageInput {
            input: shader.input(),
            options,
        }));
        let mut text = String::new();
        let compiled = guarded(|| {
            Compiler::new().compile_pipeline_traced(&stages, &mut |_, pass, program| {
                text.extend((pass == "link").then(|| program.to_string()));
            })
        });
        compiled
            .map_err(|panic| sources[0].failure(panic))?
            .map_err(|fault| shaders[fault.input].0.failure(fault.error.into()))?;
        Ok(Source::of_dump(
            format!("{} (linked)", sources[0].name()),
            text,
        ))
    }

    fn answer(&self, explanation: &Explanation, title: &str) -> Result<String, shc::Diagnostic> {
        if self.html {
            return Ok(explanation.page(title));
        }
        if self.why.is_empty() {
            return Ok(explanation.report(title, if self.all { usize::MAX } else { ROWS }));
        }
        Ok(self
            .why
            .iter()
            .map(|wanted| explanation.why(wanted))
            .collect::<Result<Vec<_>, _>>()?
            .join("\n"))
    }
}
