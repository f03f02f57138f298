//! The compiles of one file or one pipeline, and all that is shown of them.

use super::{Args, Emit, Unit};
use crate::batch::guarded;
use crate::io::{Failure, Outcome};
use crate::source::Source;
use crate::statistics;
use crate::stored::{Loaded, Stored};
use shc::{
    Binary, Compiler, Config, Diagnostic, Input, Options, RegisterWrite, ShaderStage, StageInput,
};
use shc_corpus::capture::bytes_of;
use shc_corpus::recipe::Open;
use shc_hsa::CodeObject;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What one unit gives. It is held back, so that units can be compiled in any order.
#[derive(Default)]
pub struct Compiled {
    pub printed: String,
    pub warnings: Vec<String>,
    /// For each shader, what goes to the output file once all has gone well.
    pub outputs: Vec<Vec<u8>>,
    /// How many have been shown.
    pub shaders: usize,
    /// Whether it is a stored pipeline for some of whose state a default was assumed.
    pub has_open_state: bool,
}

pub struct Job<'a> {
    args: &'a Args,
    compiler: &'a mut Compiler,
    options: &'a Options,
    /// Its place among the units.
    index: usize,
    /// When the last pass ended.
    clock: Instant,
    pub compiled: Compiled,
}

/// What the passes on one shader have shown.
#[derive(Default)]
struct Observed {
    dumps: String,
    times: Vec<(&'static str, Duration)>,
}

impl Observed {
    fn note(
        &mut self,
        args: &Args,
        clock: &mut Instant,
        pass: &'static str,
        program: &dyn Display,
    ) {
        self.times.push((pass, clock.elapsed()));
        if let Some(title) = args.dump_title(pass) {
            writeln!(self.dumps, "{title}{program}").expect("a dump can be formatted");
        }
        *clock = Instant::now();
    }
}

/// One shader of a source.
#[derive(Clone)]
struct Shader<'a> {
    source: &'a Source,
    input: Input<'a>,
    options: Options,
    /// Its place in the source, from 1.
    number: usize,
    /// The stored pipeline of which it is a stage, and the configuration that this is compiled for.
    stored: Option<(&'a Loaded<'a>, Config)>,
}

impl Shader<'_> {
    /// Why its code must not be launched: what the compiler assumed, and what it was told to.
    fn assumptions(&self, binary: &Binary) -> Vec<String> {
        let open = self.stored.iter().flat_map(|(it, _)| it.recipe.open());
        let own = binary.assumptions.iter().map(ToString::to_string);
        own.chain(open.map(Open::assumption)).collect()
    }

    /// The path, and the name of a stored pipeline.
    fn title(&self) -> String {
        match self.stored.and_then(|(loaded, _)| loaded.name.as_ref()) {
            Some(name) => format!("{} ({name})", self.source.name()),
            None => self.source.name().into(),
        }
    }
}

/// A module that is a pipeline by itself stands for its entry point of each stage.
fn with_each_entry_point(shaders: Vec<Shader>) -> Outcome<Vec<Shader>> {
    let [
        whole @ Shader {
            input: Input::Spirv(module),
            ..
        },
    ] = &shaders[..]
    else {
        return Ok(shaders);
    };
    let mut stages = shc_spirv::entry_stages(module);
    stages.sort();
    stages.dedup();
    stages.retain(|&stage| stage != Some(ShaderStage::Compute));
    if stages.len() < 2 || whole.options.stage.is_some() {
        return Ok(shaders);
    }
    if stages.contains(&None) {
        let cause = "the module has an entry point of a stage that is not supported";
        return Err(whole.source.failure(Diagnostic::new(cause)));
    }
    let of_stage = |stage| {
        let mut shader = whole.clone();
        shader.options.stage = stage;
        shader
    };
    Ok(stages.into_iter().map(of_stage).collect())
}

/// What a shader has become.
struct Product<'a> {
    binary: &'a Binary,
    registers: Vec<RegisterWrite>,
    times: Vec<(&'static str, Duration)>,
    /// Its place among the shaders of its unit, from 1.
    number: usize,
}

impl<'a> Job<'a> {
    pub fn new(
        args: &'a Args,
        compiler: &'a mut Compiler,
        options: &'a Options,
        index: usize,
    ) -> Self {
        Self {
            args,
            compiler,
            options,
            index,
            clock: Instant::now(),
            compiled: Compiled::default(),
        }
    }

    pub fn compile(&mut self, unit: &Unit) -> Outcome {
        match unit {
            Unit::Files {
                paths,
                is_pipeline: true,
            } => self.with_shaders(paths, None, |job, shaders| {
                job.compile_pipeline(&with_each_entry_point(shaders)?)
            }),
            Unit::Files { paths, .. } => {
                self.with_shaders(paths, self.args.shader, |job, shaders| {
                    shaders.iter().try_for_each(|it| job.compile_alone(it))
                })
            }
            Unit::Stored(stored) => self.compile_stored(stored),
        }
    }

    /// Calls `work` with the shaders of these files, or only with the `wanted` one of each.
    fn with_shaders(
        &mut self,
        paths: &[PathBuf],
        wanted: Option<NonZeroUsize>,
        work: impl FnOnce(&mut Self, Vec<Shader>) -> Outcome,
    ) -> Outcome {
        let sources = paths.iter().map(|path| Source::read(path));
        let sources = sources.collect::<Outcome<Vec<_>>>()?;
        self.clock = Instant::now();
        let parsed = sources
            .iter()
            .map(|source| source.shaders(self.args.target, wanted));
        let parsed = parsed.collect::<Outcome<Vec<_>>>()?;

        let mut shaders = Vec::new();
        for (source, parsed) in sources.iter().zip(&parsed) {
            for parsed in parsed {
                let mut options = self.options.clone();
                options.config = parsed.config;
                shaders.push(Shader {
                    source,
                    input: parsed.input(),
                    options,
                    number: parsed.number,
                    stored: None,
                });
            }
        }
        work(self, shaders)
    }

    fn compile_stored(&mut self, stored: &Stored) -> Outcome {
        let Some(loaded) = stored.load()? else {
            return Ok(());
        };
        let recipe = &loaded.recipe;
        let path = stored.path();
        let refuse = |cause| Failure::of_file(&path, cause);
        let own = stored.config();
        let mut base = self.options.clone();
        base.config =
            (self.args.target).config(own.map(|it| it.target), own.map(|it| it.wave_size))?;
        let options = recipe.options(&base).map_err(refuse)?;
        if let Some(open) = recipe.open().next() {
            self.compiled.has_open_state = true;
            if self.args.emit() == Some(Emit::Bin) {
                return Err(refuse(format!(
                    "the code cannot be launched: {}",
                    open.assumption()
                )));
            }
        }

        let of_name = loaded.name.as_ref().map(|name| format!(" of `{name}`"));
        let sources = Vec::from_iter(recipe.stages.iter().map(|stage| {
            let within = format!(
                "the {} shader{}",
                stage.kind,
                of_name.as_deref().unwrap_or("")
            );
            Source::of_stage(&path, within)
        }));
        let stages = recipe.stages.iter().zip(&sources).zip(options).zip(1..);
        let mut shaders =
            Vec::from_iter(stages.map(|(((stage, source), options), number)| Shader {
                source,
                input: Input::Spirv(&stage.module),
                options,
                number,
                stored: Some((&loaded, base.config)),
            }));
        self.clock = Instant::now();
        if recipe.is_linked() {
            if self.args.dump_cfg {
                return Err(refuse("`--dump-cfg` does not go with linked stages".into()));
            }
            return self.compile_pipeline(&shaders);
        }
        if let Some(number) = self.args.shader {
            let count = shaders.len();
            shaders.retain(|shader| shader.number == number.get());
            if shaders.is_empty() {
                return Err(refuse(format!("there is no stage {number}, only {count}")));
            }
        }
        shaders.iter().try_for_each(|it| self.compile_alone(it))
    }

    /// A panic may leave the passes in any state, so the compiler is then replaced.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Diagnostic> {
        guarded(|| work(self)).inspect_err(|_| *self.compiler = Compiler::new())
    }

    fn compile_alone(&mut self, shader: &Shader) -> Outcome {
        let mut observed = Observed::default();
        let compiled = self.guarded(|job| {
            let mut observer = |pass, program: &dyn Display| {
                observed.note(job.args, &mut job.clock, pass, program)
            };
            job.compiler
                .compile_traced(shader.input, &shader.options, &mut observer)
        });
        self.compiled.printed += &observed.dumps;
        let binary = compiled.and_then(|outcome| Ok(outcome?));
        let binary = &binary.map_err(|fault| shader.source.failure(fault))?;
        let registers = binary.registers();
        self.show(
            shader,
            Product {
                binary,
                registers,
                times: observed.times,
                number: shader.number,
            },
        )
    }

    fn compile_pipeline(&mut self, shaders: &[Shader]) -> Outcome {
        let stages = shaders.iter().map(|shader| StageInput {
            input: shader.input,
            options: &shader.options,
        });
        let stages: Vec<_> = stages.collect();
        let mut observed = BTreeMap::<ShaderStage, Observed>::new();
        // The inputs are read in order, which tells the stage of each.
        let mut stages_as_given = Vec::new();
        let compiled = self.guarded(|job| {
            job.compiler
                .compile_pipeline_traced(&stages, &mut |stage, pass, program| {
                    stages_as_given.extend((!observed.contains_key(&stage)).then_some(stage));
                    let observed = observed.entry(stage).or_default();
                    observed.note(job.args, &mut job.clock, pass, program);
                })
        });
        let compiled = match compiled {
            Ok(Ok(pipeline)) => Ok(pipeline),
            Ok(Err(fault)) => Err(shaders[fault.input].source.failure(fault.error.into())),
            Err(panic) => Err(shaders[0].source.failure(panic)),
        };
        let pipeline = compiled.inspect_err(|_| {
            self.compiled
                .printed
                .extend(observed.values().map(|observed| &*observed.dumps));
        })?;
        if let Some(number) = self
            .args
            .shader
            .filter(|number| number.get() > pipeline.stages.len())
        {
            let cause = format!("there is no stage {number}, only {}", pipeline.stages.len());
            return Err(shaders[0].source.failure(Diagnostic::new(cause)));
        }

        let all_registers = pipeline.registers();
        for (number, binary) in (1..).zip(&pipeline.stages) {
            if self
                .args
                .shader
                .is_some_and(|wanted| wanted.get() != number)
            {
                continue;
            }
            let stage = binary.stage();
            // A copy shader that the compiler has made goes with its geometry shader.
            let given = (0..stages_as_given.len()).filter(|&index| stages_as_given[index] <= stage);
            let given = given.filter(|&index| index < shaders.len());
            let given = given.max_by_key(|&index| stages_as_given[index]);
            let mut times = Vec::new();
            for part in binary.stages().filter_map(|stage| observed.remove(&stage)) {
                self.compiled.printed += &part.dumps;
                times.extend(part.times);
            }
            let registers = all_registers
                .iter()
                .filter(|write| write.stage == stage)
                .cloned()
                .collect();
            self.show(
                &shaders[given.unwrap_or(0)],
                Product {
                    binary,
                    registers,
                    times,
                    number,
                },
            )?;
        }
        Ok(())
    }

    fn warn(&mut self, shader: &Shader, product: &Product) {
        let source = shader.source;
        let warnings = &mut self.compiled.warnings;
        let assumptions = product.binary.assumptions.iter();
        warnings.extend(assumptions.map(|assumption| source.warning(assumption)));
        let idle = |option| {
            format!(
                "{}: warning: `{option}` has no effect on this input",
                source.name()
            )
        };
        let options = self.args.idle_options(shader.input, &product.times);
        warnings.extend(options.into_iter().map(idle));
        warnings.extend(
            self.args
                .time_passes
                .then(|| statistics::times(&product.times)),
        );
    }

    fn show(&mut self, shader: &Shader, product: Product) -> Outcome {
        let args = self.args;
        let source = shader.source;
        let binary = product.binary;
        let refuse = |fault| source.failure(fault);
        if args.emit() == Some(Emit::Bin) {
            binary.check_words().map_err(|fault| refuse(fault.into()))?;
        }
        if let Some((loaded, config)) = shader.stored.filter(|_| args.verify) {
            (loaded.stored.verify(config, binary)).map_err(|it| refuse(Diagnostic::new(it)))?;
        }
        self.warn(shader, &product);
        self.compiled.shaders += 1;

        let Compiled {
            printed, outputs, ..
        } = &mut self.compiled;
        // The listings of one command have different labels, so that they assemble as one file.
        let labels = match (self.index, product.number) {
            (0, 1) => "BB".into(),
            (index, number) => format!("BB{}_{number}_", index + 1),
        };
        printed.extend(
            args.dump_asm
                .then(|| listing(shader, binary, &labels, true)),
        );
        if args.dump_cfg {
            let graphs = shc_explain::graphviz(shader.input, &shader.options);
            *printed += &graphs.map_err(|fault| refuse(fault.into()))?;
        }
        if args.json {
            let mut object =
                statistics::json(source.name(), shader.number, binary, &product.registers);
            if let Some((loaded, _)) = shader.stored {
                object["pipeline"] = loaded.stored.id().to_string().into();
                object["name"] = loaded.name.clone().into();
                object["assumptions"] = shader.assumptions(binary).into();
            }
            *printed += &format!("{object}\n");
        } else if args.stats {
            *printed += &statistics::text(&shader.title(), shader.number, binary);
        }
        let object = || binary.code_object(&args.kernel_name);
        let text = || match shader.options.hsa {
            true => {
                Ok(CodeObject::read(&object()?)?.listing(&shc_isa::Listing::new(binary.config)))
            }
            false => Ok(listing(shader, binary, &labels, false)),
        };
        match args.emit() {
            None => {}
            Some(Emit::Asm) if args.output.is_none() => *printed += &text().map_err(refuse)?,
            Some(Emit::Asm) => outputs.push(text().map_err(refuse)?.into()),
            Some(Emit::Code) => outputs.push(bytes_of(binary.code())),
            Some(Emit::Bin) => outputs.push(bytes_of(&binary.words)),
            Some(Emit::Hsaco) => outputs.push(object().map_err(refuse)?),
        }
        self.clock = Instant::now();
        Ok(())
    }
}

fn listing(shader: &Shader, binary: &Binary, labels: &str, encodings: bool) -> String {
    let mut listing = shc_isa::Listing::new(binary.config);
    listing.encodings = encodings;
    listing.label_prefix = labels;
    let mut text = format!(
        "; target: {}\n; wave_size: {}\n",
        binary.config.target, binary.config.wave_size
    );
    if binary.stage() != ShaderStage::Compute {
        text += &format!("; stage: {}\n", binary.stage().name());
    }
    if shader.stored.is_some() {
        text += &format!(
            "; pipeline: {}\n",
            shader.title().replace(char::is_control, " ")
        );
    }
    for assumption in shader.assumptions(binary) {
        text += &format!("; Not for launching: {assumption}.\n");
    }
    text += &listing.print(binary.code());
    for relocation in &binary.relocations {
        let byte = 4 * relocation.word;
        text += &format!(
            "; A driver writes `{}` at byte {byte}.\n",
            relocation.symbol.name()
        );
    }
    if binary.data_start < binary.words.len() {
        text += &format!(
            "; Constant data starts at byte {} of `--emit bin`.\n",
            4 * binary.data_start
        );
    }
    text
}
