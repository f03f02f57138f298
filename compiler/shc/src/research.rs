//! Your own passes in the pipeline. The feature `research` turns this on.
//!
//! It lays the compiler's insides open, and so changes with them: unlike the rest of the crate, it promises nothing
//! from one release to the next.

use crate::pass::Pass;
use crate::{Binary, Compiler, Error, Input, Options};

pub use shc_isa as isa;
pub use shc_machine as machine;
pub use shc_machine_passes::{Limits, Liveness};

/// What a hook has done about the pass that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The built-in pass is to run, after whatever the hook did to the program.
    Continue,
    /// The hook did its work.
    Replaced,
}

impl Compiler {
    /// Calls `hook` before each pass from `exec` to `peephole`. What it leaves is always checked, and a broken rule is
    /// an [`Error::Internal`].
    pub fn compile_with(
        &mut self,
        input: Input,
        options: &Options,
        hook: &mut dyn FnMut(&'static str, &mut machine::Program) -> Action,
    ) -> Result<Binary, Error> {
        self.drive(input, options, &mut |compiler, pass| {
            if pass <= Pass::Select || pass == Pass::Emit {
                return compiler.run(pass, options);
            }
            let action = hook(pass.name(), &mut compiler.program);
            let done = if action == Action::Replaced { pass } else { Pass::ALL[pass as usize - 1] };
            let adopted = compiler.adopt_machine(done);
            adopted
                .map_err(|broken| Error::Internal { pass: pass.name(), cause: broken.describe(&compiler.program) })?;
            if action == Action::Replaced { Ok(()) } else { compiler.run(pass, options) }
        })?;
        Ok(self.binary())
    }
}
