//! Compiles source programs, runs them on the simulator and compares their buffers with the host's.

use super::glsl::glsl;
use super::script::script;
use super::tree::Program;
use super::{Recipe, shrink};
use crate::Setup;
use crate::case::{contents_of, to_words};
use crate::convention::Layout;
use crate::harness::{as_comment, catching_panics, only_option};
use std::process::Command;
use std::{fmt, fs, io};

/// Enough programs for one call of [`check`]: glslang takes as long to start as to compile a dozen.
pub const BATCH: usize = 40;

/// Many times what a wave of any program executes, and soon reached by a loop that never ends.
const STEP_LIMIT: u64 = 3_000_000;

/// A source program that shc got wrong or refused.
/// A GLSL program that went wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What generates the program again, as it was before shrinking.
    pub recipe: Recipe,
    /// How it was compiled.
    pub setup: Setup,
    /// The first wrong word, the error or the panic.
    pub cause: String,
    program: Program,
}

impl Failure {
    /// A script that shows the failure to `shc run`.
    pub fn script(&self) -> String {
        format!(
            "#!amber\n{}\n{}",
            as_comment(self),
            script(&self.program, None)
        )
    }

    /// Deletes the statements without which the program still fails.
    pub fn shrink(mut self) -> Self {
        self.program = shrink::shrink(self.program, |smaller| {
            let Ok(modules) = to_spirv(&[smaller]) else {
                return false;
            };
            run(smaller, &modules[0], self.setup, self.recipe.seed)
                .map_err(|cause| self.cause = cause)
                .is_err()
        });
        self
    }
}

/// The cause, and the command that fails again.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recipe {
            seed,
            size,
            features,
        } = self.recipe;
        let options = self.setup.options() + &only_option(features);
        write!(
            f,
            "{}\nshc-random --source --count 1 --seed {seed} --size {size} {options}",
            self.cause
        )
    }
}

/// Checks each program in its setups, and gives its first failure. An error is glslang's.
pub fn check(batch: &[(Recipe, Vec<Setup>)]) -> io::Result<Vec<Result<(), Box<Failure>>>> {
    let programs: Vec<_> = batch.iter().map(|(recipe, _)| recipe.generate()).collect();
    let modules = to_spirv(&programs.iter().collect::<Vec<_>>())?;
    let outcomes = batch.iter().zip(programs).zip(modules).map(
        |((&(recipe, ref setups), program), module)| {
            setups.iter().try_for_each(|&setup| {
                run(&program, &module, setup, recipe.seed).map_err(|cause| {
                    Box::new(Failure {
                        recipe,
                        setup,
                        cause,
                        program: program.clone(),
                    })
                })
            })
        },
    );
    Ok(outcomes.collect())
}

fn run(program: &Program, module: &[u32], setup: Setup, seed: u64) -> Result<(), String> {
    let text = script(program, Some(module));
    let mut options = setup.script_options(seed);
    options.simulator.step_limit = STEP_LIMIT;
    let layout = Layout::Open {
        blocks: Vec::new(),
        is_drawn: false,
    };
    catching_panics(|| {
        let report = setup.run_script(&text, options, seed, layout)?;
        contents_of(report).map(drop).map_err(|fault| fault.message)
    })
}

/// `glslc` is glslang too, but unlike `glslangValidator` it makes many modules in one process.
fn to_spirv(programs: &[&Program]) -> io::Result<Vec<Vec<u32>>> {
    let folder = tempfile::tempdir()?;
    let names: Vec<_> = (0..programs.len())
        .map(|index| format!("{index}.comp"))
        .collect();
    for (name, program) in names.iter().zip(programs) {
        fs::write(folder.path().join(name), glsl(program))?;
    }
    let mut command = Command::new("glslc");
    command
        .args(["-c", "-w", "--target-env=vulkan1.2"])
        .args(&names)
        .current_dir(folder.path());
    let done = command
        .output()
        .map_err(|error| io::Error::other(format!("cannot run glslc: {error}")))?;
    if !done.status.success() {
        return Err(io::Error::other(format!(
            "glslc: {}",
            String::from_utf8_lossy(&done.stderr)
        )));
    }
    names
        .iter()
        .map(|name| {
            Ok(to_words(&fs::read(
                folder.path().join(format!("{name}.spv")),
            )?))
        })
        .collect()
}
