//! The group `optimize`: what improves NIR for any target.
//!
//! Folding, algebraic rules and value numbering are no passes. The simplifier does them to each
//! instruction that a sweep makes. The optimisations that want the final instructions, such as code
//! motion, belong to the group `lower`.

mod inline;
mod restructure;

pub use inline::inline_calls;
pub use restructure::Buffers;

use crate::{Context, Options};
use shc_nir::Shader;
use shc_support::Diagnostic;

impl Context {
    /// Runs the whole group on valid NIR. It does nothing unless [`Options::optimize`] is set.
    pub fn optimize(&mut self, shader: &mut Shader, options: &Options) -> Result<(), Diagnostic> {
        self.restart();
        self.inline(shader, options)?;
        self.restructure(shader, options)
    }
}
