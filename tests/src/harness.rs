//! Checks one stage of the compiler on a random program, and shrinks the program if it fails.

use crate::case::{Buffer, Case, Contents, Place, contents_of, interpret_script};
use crate::convention::{Layout, random_convention};
use crate::{Features, Recipe};
use shc::{BindingLayout, DescriptorKind};
use shc_abi::{ShaderStage, Varying};
use shc_amber::Engine;
use shc_isa::Config;
use shc_nir::{Attrs, Location, Shader};
use shc_support::Diagnostic;
use std::cell::RefCell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The longest address has 11 dwords and the longest result 5, and some VGPRs are reserved.
const VGPRS_FOR_ANY_SAMPLE: u32 = 24;

/// How far a program is taken before its result is compared with the interpreter's for the
/// original.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    /// Printed, parsed again and interpreted.
    Text,
    /// Optimised and interpreted.
    Optimized,
    /// Lowered for the target and interpreted.
    Lowered,
    /// Compiled, with every validator on, and run on the simulator.
    Compiled,
}

/// How a random program is compiled.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// How far it is taken.
    pub stage: Stage,
    /// The chip and the wave size.
    pub config: Config,
    /// Whether the NIR optimiser runs.
    pub optimize: bool,
    /// A limit on VGPRs, to force spills.
    pub max_vgprs: Option<u32>,
    /// The same for SGPRs.
    pub max_sgprs: Option<u32>,
    /// Whether every compiled program gets a random convention. Otherwise one in four does.
    pub conventions: bool,
}

impl Setup {
    /// With the optimiser, and no register limits.
    pub fn new(stage: Stage, config: Config) -> Self {
        Self {
            stage,
            config,
            optimize: true,
            max_vgprs: None,
            max_sgprs: None,
            conventions: false,
        }
    }

    /// Whether a failure is the right refusal of a limit that one instruction alone exceeds.
    fn has_no_room_for_one_op(&self, case: &Case, cause: &str) -> bool {
        let main = &case.shader.main;
        let functions = case.shader.callees.iter().chain([main]);
        let mut insts = functions.flat_map(|function| function.insts.iter());
        // Only gradients make an address that long. It may be refused where it is put together.
        let is_refused = |op| cause.contains(&format!("is too low for `{op}"));
        let has_long_address = insts.any(|inst| inst.op == shc_nir::Op::Txd)
            && (is_refused("image_sample") || is_refused("p_create_vector"));
        // A fragment shader may start with as many barycentrics and system values.
        let has_many_inputs = case.drawing.is_some() && is_refused("p_startpgm");
        (has_long_address || has_many_inputs)
            && self
                .max_vgprs
                .is_some_and(|limit| limit < VGPRS_FOR_ANY_SAMPLE)
    }

    /// The options of `shc-random` for this setup.
    pub(crate) fn options(&self) -> String {
        let mut options = format!(
            "--target {} --wave {}",
            self.config.target, self.config.wave_size
        );
        options.extend((!self.optimize).then_some(" --no-optimize"));
        options.extend(self.conventions.then_some(" --conventions"));
        options.extend(self.max_vgprs.map(|limit| format!(" --max-vgprs {limit}")));
        options.extend(self.max_sgprs.map(|limit| format!(" --max-sgprs {limit}")));
        options
    }

    /// How the program of this seed is compiled and run.
    pub(crate) fn script_options(&self, seed: u64) -> shc_amber::Options {
        let mut options = shc_amber::Options::default();
        options.optimize = self.optimize;
        options.max_vgprs = self.max_vgprs;
        options.max_sgprs = self.max_sgprs;
        // The rare paths of the allocator and of branch layout get their share of the programs.
        options.always_compact = seed % 8 == 3;
        options.branch_range = (seed % 8 == 5).then_some(40);
        // One program in eight goes without one of the optional passes.
        let is_optional = |pass: &&shc::PassInfo| pass.is_optional && pass.name != "optimize";
        let optional: Vec<_> = shc::PASSES.iter().filter(is_optional).collect();
        if seed % 8 == 6 {
            let turn = (seed / 8) as usize % optional.len();
            options.skip.push(optional[turn].name.into());
        }
        // That pass cuts up tuples. Without it, one instruction may read more SGPRs than the limit.
        options
            .skip
            .retain(|pass| pass != "dead-code" || self.max_sgprs.is_none());
        options.simulator.interleave = Some(seed);
        options.simulator.inexact_transcendentals = true;
        options.simulator.threads = 1;
        options
    }

    /// Runs a script, for one program in four under a random convention.
    pub(crate) fn run_script(
        &self,
        text: &str,
        mut options: shc_amber::Options,
        seed: u64,
        layout: Layout,
    ) -> Result<shc_amber::Report, String> {
        let script =
            shc_amber::Script::parse(text).map_err(|fault| fault.render("script", text))?;
        if self.conventions || fastrand::Rng::with_seed(!seed).u8(..4) == 0 {
            options.convention = random_convention(seed, self.config, &script.bindings(), layout);
        }
        Ok(script.run(self.config, &options))
    }
}

/// A NIR program that went right.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passed {
    /// Whether it is a fragment shader whose code has spilled VGPRs.
    pub has_spilled: bool,
}

/// A NIR program that went wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What generates the program again.
    pub recipe: Recipe,
    /// How it was compiled.
    pub setup: Setup,
    /// The first wrong word, the error or the panic.
    pub cause: String,
}

impl Failure {
    /// A script that shows the failure to `shc run`, with the interpreter's results as its
    /// expectations.
    pub fn script(&self) -> String {
        let (case, wave_size) = (
            self.recipe.generate(self.setup.config),
            self.setup.config.wave_size,
        );
        let comment = as_comment(self);
        let expected = case.interpret(&case.shader, wave_size).ok();
        format!(
            "#!amber\n{comment}\n{}",
            case.script(wave_size, expected.as_ref())
        )
    }
}

/// The cause, and the command that fails again.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recipe {
            seed,
            size,
            features,
            shader_stage,
        } = self.recipe;
        let stage = format!("{:?}", self.setup.stage).to_lowercase();
        let mut options = self.setup.options() + &only_option(features);
        options.extend((shader_stage == ShaderStage::Fragment).then_some(" --fragment"));
        write!(
            f,
            "{}\nshc-random --count 1 --seed {seed} --size {size} --stage {stage} {options}",
            self.cause
        )
    }
}

/// The text as comment lines of a script.
pub(crate) fn as_comment(text: &impl fmt::Display) -> String {
    text.to_string()
        .lines()
        .map(|line| format!("# {line}\n"))
        .collect()
}

/// The option of `shc-random` that allows just these features, with a space before it.
pub(crate) fn only_option(features: impl bitflags::Flags) -> String {
    let names: Vec<_> = features
        .iter_names()
        .map(|(name, _)| name.to_lowercase())
        .collect();
    if features.is_all() {
        String::new()
    } else {
        format!(" --only={}", names.join(","))
    }
}

thread_local! {
    /// Set while a check runs: where it has panicked, if it has.
    static PANIC_PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// From now on, a panic during a check is not printed, and its place becomes part of the failure.
pub fn record_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANIC_PLACE.with_borrow_mut(|place| match (place, panic.location()) {
            (Some(place), Some(location)) => *place = format!(" at {location}"),
            _ => print(panic),
        })
    }));
}

/// A panic in the compiler is a failure like any other.
pub(crate) fn catching_panics<T>(check: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    PANIC_PLACE.set(Some(String::new()));
    let outcome = catch_unwind(AssertUnwindSafe(check));
    let place = PANIC_PLACE.take().unwrap_or_default();
    outcome.unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(format!("panic{place}: {}", text.unwrap_or_default()))
    })
}

/// Takes a NIR program to the setup's stage, and compares its results with the original's.
pub fn check(mut recipe: Recipe, setup: Setup) -> Result<Passed, Failure> {
    // The interpreter takes images only before they are lowered.
    if setup.stage == Stage::Lowered {
        recipe.features -= Features::IMAGES | Features::TEXEL_BUFFERS;
    }
    let case = recipe.generate(setup.config);
    catching_panics(|| agree(&case, setup, recipe.seed)).map_err(|cause| Failure {
        recipe,
        setup,
        cause,
    })
}

/// Looks for a smaller program of the same seed that also fails: with fewer statements, and fewer
/// features.
pub fn shrink(mut failure: Failure) -> Failure {
    let smallest = |failure: &Failure, features, sizes: u32| {
        let sizes = std::iter::successors(Some(0), |size| Some(size + 1 + size / 8))
            .take_while(|&size| size < sizes);
        sizes.chain([failure.recipe.size]).find_map(|size| {
            check(
                Recipe {
                    size,
                    features,
                    ..failure.recipe
                },
                failure.setup,
            )
            .err()
        })
    };
    let used = failure.recipe.used_features();
    failure = smallest(&failure, used, failure.recipe.size).unwrap_or(failure);
    for feature in used.iter() {
        failure = smallest(
            &failure,
            failure.recipe.features - feature,
            failure.recipe.size,
        )
        .unwrap_or(failure);
    }
    failure
}

fn agree(case: &Case, setup: Setup, seed: u64) -> Result<Passed, String> {
    if case.drawing.is_some() {
        return draws_agree(case, setup, seed);
    }
    let wave_size = setup.config.wave_size;
    let original =
        shc_nir::validate(&case.shader).and_then(|()| case.interpret(&case.shader, wave_size));
    let expected = original.map_err(generator_fault)?;
    let found = match setup.stage {
        Stage::Compiled => {
            let text = case.script(wave_size, Some(&expected)).to_string();
            return compiled_agrees(case, &text, setup, seed, &expected);
        }
        Stage::Text => case.interpret(&reread(&case.shader)?, wave_size),
        Stage::Optimized | Stage::Lowered => {
            transform(&case.shader, setup).and_then(|shader| case.interpret(&shader, wave_size))
        }
    };
    case.compare(&found.map_err(|fault| fault.message)?, &expected)?;
    Ok(Passed::default())
}

fn generator_fault(fault: Diagnostic) -> String {
    format!("the generator is at fault: {fault}")
}

/// Only a script can draw, so the original too is printed and read again.
fn draws_agree(case: &Case, setup: Setup, seed: u64) -> Result<Passed, String> {
    let config = setup.config;
    let text = case.script(config.wave_size, None).to_string();
    let expected = interpret_script(&text, config, Engine::Interpreter).map_err(generator_fault)?;
    let found = match setup.stage {
        Stage::Compiled => return compiled_agrees(case, &text, setup, seed, &expected),
        Stage::Text => case.interpret(&reread(&case.shader)?, config.wave_size),
        Stage::Optimized => interpret_script(&text, config, Engine::InterpreterOptimized),
        Stage::Lowered => interpret_script(&text, config, Engine::InterpreterLowered),
    };
    case.compare(&found.map_err(|fault| fault.message)?, &expected)?;
    Ok(Passed::default())
}

fn compiled_agrees(
    case: &Case,
    text: &str,
    setup: Setup,
    seed: u64,
    expected: &Contents,
) -> Result<Passed, String> {
    let (found, passed) = match simulate(case, text, setup, seed) {
        Err(cause) if setup.has_no_room_for_one_op(case, &cause) => {
            let max_vgprs = Some(VGPRS_FOR_ANY_SAMPLE);
            simulate(case, text, Setup { max_vgprs, ..setup }, seed)?
        }
        outcome => outcome?,
    };
    case.compare(&found, expected).map(|()| passed)
}

/// Reading may add what the text implies, but the second reading must change nothing more.
fn reread(shader: &Shader) -> Result<Shader, String> {
    let read = |text: &str| {
        shc_nir::parse(text)
            .map(|mut shaders| shaders.remove(0))
            .map_err(|fault| fault.render("text", text))
    };
    let once = read(&shader.to_string())?;
    let text = once.to_string();
    if read(&text)?.to_string() == text {
        Ok(once)
    } else {
        Err("the text changes each time that it is read".into())
    }
}

fn transform(shader: &Shader, setup: Setup) -> Result<Shader, Diagnostic> {
    let mut shader = shader.clone();
    let options = shc_nir_passes::Options {
        config: setup.config,
        optimize: setup.optimize,
        ..Default::default()
    };
    let mut context = shc_nir_passes::Context::default();
    context.optimize(&mut shader, &options)?;
    shc_nir::validate(&shader)?;
    if setup.stage == Stage::Lowered {
        context.lower(&mut shader, &options)?;
        shc_nir::validate(&shader)?;
        shc_nir_passes::check_lowered(&shader, setup.config)?;
    }
    Ok(shader)
}

fn reads_primitive_id(shader: &Shader) -> bool {
    let id = Location::Varying(Varying::PrimitiveId);
    let functions = shader.callees.iter().chain([&shader.main]);
    let mut insts = functions.flat_map(|function| function.insts.iter());
    insts.any(|inst| matches!(inst.attrs, Attrs::Io(io) if io.location == id))
}

/// By way of a script, so that what fails here also fails when it is written out.
fn simulate(
    case: &Case,
    text: &str,
    setup: Setup,
    seed: u64,
) -> Result<(Contents, Passed), String> {
    let as_block = |buffer: &Buffer| {
        let Place::Uniform { set, binding } = buffer.place else {
            return None;
        };
        let bytes = 4 * buffer.words.len() as u32;
        Some(BindingLayout::new(
            set,
            binding,
            DescriptorKind::InlineUniformBlock,
            bytes,
        ))
    };
    let layout = match case.shader.info.args {
        Some(_) => Layout::BuiltIn,
        None => Layout::Open {
            blocks: case.buffers.iter().filter_map(as_block).collect(),
            is_drawn: case.drawing.is_some(),
        },
    };
    let mut options = setup.script_options(seed);
    // Only linking tells a vertex shader to pass the primitive id on.
    if reads_primitive_id(&case.shader) {
        options.skip.retain(|pass| pass != "link");
    }
    let report = setup.run_script(text, options, seed, layout)?;
    let has_spilled = report.spilling.contains(&ShaderStage::Fragment);
    let contents = contents_of(report).map_err(|fault| fault.message)?;
    Ok((contents, Passed { has_spilled }))
}
