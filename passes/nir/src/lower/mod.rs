//! The group `lower`: from any valid NIR to what instruction selection takes for one target.
//!
//! The first three passes only plan. A sweep over the function costs more than all three plans, so
//! `legalize` carries them out in its own. To show what one of them does, or to run it alone,
//! [`Context::with_plans_carried_out`] makes a sweep that does nothing else.
//!
//! What the group ensures is in `contract.rs`.

mod code_motion;
mod contract;
pub(crate) mod legalize;
mod merge_accesses;
mod pack_halves;
mod plans;
mod uniform_atomics;

pub use contract::check_lowered;
pub use legalize::{has_dot_product, has_rays, matrix_layout};

use crate::{Context, Options};
use shc_nir::Shader;
use shc_support::Diagnostic;

#[derive(Default)]
pub struct Buffers {
    plans: plans::Plans,
    runs: merge_accesses::Runs,
    launch: legalize::Launch,
    images: legalize::Images,
    code_motion: code_motion::CodeMotion,
}

impl Buffers {
    pub fn restart(&mut self) {
        self.launch.close();
    }
}

impl Context {
    /// Runs the whole group on valid NIR. The result passes [`check_lowered`].
    pub fn lower(&mut self, shader: &mut Shader, options: &Options) -> Result<(), Diagnostic> {
        self.restart();
        self.merge_accesses(shader, options)?;
        self.pack_halves(shader, options)?;
        self.uniform_atomics(shader, options)?;
        self.legalize(shader, options)?;
        self.code_motion(shader, options)
    }
}
