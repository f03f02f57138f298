//! Your own passes in the pipeline. The feature `research` turns this on.
//!
//! It lays the compiler's insides open, and so changes with them: unlike the rest of the crate, it
//! promises nothing from one release to the next.

use crate::pass::Pass;
use crate::{Binary, Compiler, Error, Input, Options};

pub use shc_isa as isa;
pub use shc_machine as machine;
pub use shc_machine_passes::emit::Code;
pub use shc_machine_passes::{Expansion, Limits, Liveness};
pub use shc_nir as nir;
pub use shc_nir_passes::{Lcssa, analysis::Divergence};
pub use shc_select::Selector;

/// The compiler's state between two passes. A part means nothing until its pass has run.
#[derive(Clone, Copy)]
pub struct Insides<'a> {
    /// The NIR, as the last pass on it left it.
    pub shader: &'a nir::Shader,
    /// What selection knows of where each NIR value went.
    pub selector: &'a Selector,
    /// The machine IR.
    pub program: &'a machine::Program,
    /// What `expand` knows of the instructions that it made.
    pub expansion: &'a Expansion,
    /// What `vopd` leaves: the hardware instructions before waits, hazard fixes and hints.
    pub code: &'a Code,
}

/// Whether the input is a dump from inside `emit`. Its [`Insides::program`] then has the facts of
/// the launch, but neither its blocks nor its instructions.
pub fn is_listing(input: Input) -> bool {
    matches!(input, Input::MachineText(text) if crate::listing::listed_after(text).is_some())
}

/// What a hook has done about the pass that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The built-in pass is to run, after whatever the hook did to the program.
    Continue,
    /// The hook did its work.
    Replaced,
}

impl Compiler {
    /// Calls `inspector` after each of [`PASSES`](crate::PASSES) that runs, with its name.
    /// Assumptions are always allowed.
    pub fn compile_inspected(
        &mut self,
        input: Input,
        options: &Options,
        inspector: &mut dyn FnMut(&'static str, Insides),
    ) -> Result<Binary, Error> {
        self.drive(input, options, &mut |compiler, pass, options| {
            compiler.run(pass, options)?;
            if pass != pass.outermost() {
                return Ok(());
            }
            inspector(pass.name(), compiler.insides());
            Ok(())
        })?;
        self.binary()
    }

    fn insides(&self) -> Insides<'_> {
        Insides {
            shader: &self.shader,
            selector: &self.selector,
            program: &self.program,
            expansion: &self.expansion,
            code: &self.code,
        }
    }

    /// Calls `hook` before each of [`PASSES`](crate::PASSES) from `exec` to `peephole`; a group is
    /// hooked and replaced as a whole. What the hook leaves is always checked, and a broken rule is
    /// an [`Error::Internal`].
    pub fn compile_with(
        &mut self,
        input: Input,
        options: &Options,
        hook: &mut dyn FnMut(&'static str, &mut machine::Program) -> Action,
    ) -> Result<Binary, Error> {
        let mut hooked = Pass::Read;
        let mut action = Action::Continue;
        self.drive(input, options, &mut |compiler, pass, options| {
            let step = pass.outermost();
            if !(Pass::Exec..=Pass::Peephole).contains(&step) {
                return compiler.run(pass, options);
            }
            // A group whose members have all run before this compile is not offered again.
            if step != hooked && !pass.is_group() {
                hooked = step;
                action = hook(step.name(), &mut compiler.program);
                let done = match action {
                    Action::Replaced => step,
                    Action::Continue => Pass::ALL[pass as usize - 1],
                };
                let adopted = compiler.adopt_machine(done);
                adopted.map_err(|broken| Error::Internal {
                    pass: step.name(),
                    cause: broken.describe(&compiler.program),
                })?;
            }
            match action {
                Action::Replaced => Ok(()),
                Action::Continue => compiler.run(pass, options),
            }
        })?;
        self.binary()?.permitted_by(options)
    }
}
