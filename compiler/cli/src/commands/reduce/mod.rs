//! `shc reduce`: shrinks a shader, or the shaders of a script, while a command still fails on it.

mod judge;

use super::compile::SpirvArgs;
use crate::io::{self, Outcome};
use crate::source::{Content, Source};
use crate::target::TargetArgs;
use indicatif::{ProgressBar, ProgressFinish};
use judge::{Judge, Test};
use shc::{Config, Diagnostic};
use shc_amber::{Engine, Script};
use shc_nir::Shader;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A shader in any language that shc compiles, or a script (.amber) with NIR shaders
    input: PathBuf,
    /// Write here after every step, so that an interrupted search leaves its best [default:
    /// standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take this shader of NIR text that holds several, counting from 1
    #[arg(long, value_name = "N")]
    shader: Option<NonZeroUsize>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    spirv: SpirvArgs,
}

/// The file that is being shrunk.
struct Subject {
    extension: &'static str,
    shaders: Vec<Shader>,
    /// The text before each shader, and that after the last.
    surroundings: Vec<String>,
    /// For a script whose expectations follow its shaders: where to interpret it, and for how many
    /// steps at most.
    reference: Option<(Config, u64)>,
}

impl Subject {
    fn of_shader(source: &Source, args: &Args) -> Outcome<Self> {
        let shader = match source.content() {
            Content::Text(text) => {
                shc::parse_nir(text).and_then(|shaders| choose(shaders, args.shader))
            }
            Content::Spirv(module) => {
                let config = args.target.config(None, None)?;
                let options = shc_spirv::Options {
                    entry: args.spirv.entry.as_deref(),
                    stage: None,
                    specialization: &args.spirv.spec,
                    wave_size: config.wave_size,
                    robust_buffer_access: args.spirv.robust_buffer_access,
                    simplify: false,
                    matrix_layout: shc_nir_passes::matrix_layout(config.target),
                    instance_layout: shc::has_ray_queries(config.target).then(Default::default),
                };
                shc_spirv::Reader::default().read(module, &options)
            }
        };
        let mut shader = shader.map_err(|fault| source.failure(fault))?;
        shader.info.wave_size = shader.info.wave_size.or(args.target.wave);
        Ok(Self {
            extension: "nir",
            shaders: vec![shader],
            surroundings: vec![String::new(); 2],
            reference: None,
        })
    }

    fn of_script(source: &Source, text: &str, args: &Args) -> Outcome<Self> {
        let script = Script::parse(text).map_err(|fault| source.failure(fault))?;
        let mut shaders = Vec::new();
        let mut surroundings = Vec::new();
        let mut copied = 0;
        for place in script.nir_shaders() {
            let shader =
                shc_nir::parse(&text[place.clone()]).and_then(|shaders| choose(shaders, None));
            shaders.push(shader.map_err(|fault| source.failure(fault.within(place.start)))?);
            surroundings.push(text[copied..place.start].into());
            copied = place.end;
        }
        surroundings.push(text[copied..].into());
        if shaders.is_empty() {
            return Err(source.failure(Diagnostic::new(
                "only NIR shaders can be shrunk in a script, and this has none",
            )));
        }

        let own = script.own_config();
        let config = args
            .target
            .config(own.map(|own| own.target), own.map(|own| own.wave_size))?;
        let mut options = shc_amber::Options::default();
        options.engine = Engine::Interpreter;
        let report = script.run(config, &options);
        let steps = 4 * report.executed + 1000;
        let is_sound = report.passed() && shc_amber::restate(text, config, steps).is_some();
        if !is_sound {
            io::warn(&format!(
                "{}: warning: the script fails on the interpreter, or expects an unspecified value, so its expectations stay as they are",
                source.name()
            ));
        }
        Ok(Self {
            extension: "amber",
            shaders,
            surroundings,
            reference: is_sound.then_some((config, steps)),
        })
    }

    /// None if the interpreter finds no one right result.
    fn text(&self) -> Option<String> {
        let shaders = self
            .shaders
            .iter()
            .map(Shader::to_string)
            .chain([String::new()]);
        let text: String = self
            .surroundings
            .iter()
            .zip(shaders)
            .map(|(before, it)| format!("{before}{it}"))
            .collect();
        match self.reference {
            Some((config, steps)) => shc_amber::restate(&text, config, steps),
            None => Some(text),
        }
    }

    fn instruction_count(&self) -> usize {
        self.shaders.iter().map(Shader::instruction_count).sum()
    }
}

fn choose(mut shaders: Vec<Shader>, wanted: Option<NonZeroUsize>) -> Result<Shader, Diagnostic> {
    match (wanted.map(usize::from), shaders.len()) {
        (None, 1) => Ok(shaders.swap_remove(0)),
        (None, count) => Err(Diagnostic::new(format!(
            "there are {count} shaders; choose one with `--shader N`"
        ))),
        (Some(number), count) if number <= count => Ok(shaders.swap_remove(number - 1)),
        (Some(number), count) => Err(Diagnostic::new(format!(
            "there is no shader {number}, only {count}"
        ))),
    }
}

pub fn run(args: Args) -> Outcome {
    if let Some(output) = &args.output {
        for input in args.spirv.state.iter().chain([&args.input]) {
            io::require_apart(input, output)?;
        }
    }
    let source = Source::read(&args.input)?;
    let is_script = args
        .input
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("amber"));
    let mut subject = match source.content() {
        Content::Text(text) if is_script || Script::parse(text).is_ok() => {
            Subject::of_script(&source, text, &args)?
        }
        _ => Subject::of_shader(&source, &args)?,
    };
    let unprintable = || {
        source.failure(Diagnostic::new(
            "a bug in shc: the script changes its meaning when printed",
        ))
    };
    let mut best = subject.text().ok_or_else(unprintable)?;
    let before = subject.instruction_count();
    let mut judge = Judge::new(
        &args.test,
        subject.extension,
        &best,
        &format!("the NIR of {}", source.name()),
    )?;
    let file = args.output.as_ref().filter(|&path| *path != *"-");
    let save = |text: &str| file.map_or(Ok(()), |path| io::write(path, text.as_bytes()));
    save(&best)?;

    let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let mut size = before;
    for index in 0..subject.shaders.len() {
        let smallest = shc_nir::reduce(
            subject.shaders[index].clone(),
            |candidate| -> Outcome<bool> {
                progress.set_message(format!("{size} instructions after {} runs", judge.runs));
                subject.shaders[index] = candidate.clone();
                let Some(text) = subject.text() else {
                    return Ok(false);
                };
                let fails = judge.still_fails(&text)?;
                if fails {
                    save(&text)?;
                    best = text;
                    size = subject.instruction_count();
                }
                Ok(fails)
            },
        )?;
        subject.shaders[index] = smallest;
    }
    drop(progress);

    io::warn(&format!(
        "{before} instructions became {size}, in {} runs of the command",
        judge.runs
    ));
    if size == 0 {
        io::warn(
            "warning: the command fails on an empty shader too; `--matching TEXT` tells one failure from another",
        );
    }
    if file.is_some() {
        Ok(())
    } else {
        io::print(best)
    }
}
