//! shc's optimiser, lowering and divergence analysis.

#[warn(missing_docs)]
pub mod analysis;
mod hsa;
mod inline;
#[warn(missing_docs)]
mod lcssa;
mod lower;
#[warn(missing_docs)]
mod matrix_phis;
mod optimize;
mod registers;
mod replay;
#[cfg(test)]
mod tests;

pub use lcssa::Lcssa;
pub use lower::{check_lowered, matrix_layout};
pub use matrix_phis::MatrixPhis;

use shc_abi::Binding;
use shc_isa::Config;
use shc_nir::Shader;
use shc_support::Diagnostic;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub config: Config,
    /// Where descriptors lie in their sets. Without one, the shader's own bindings are the layout.
    pub layout: Option<&'a [Binding]>,
    /// Whether to make optional rewrites.
    pub optimize: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            config: Config::default(),
            layout: None,
            optimize: true,
        }
    }
}

/// The memory of the passes, which one shader after another can use.
#[derive(Default)]
pub struct Context {
    replay: replay::Replay,
    registers: registers::Registers,
    optimizing: optimize::Buffers,
    lowering: lower::Buffers,
}

/// Whether `op` is a packed dot product that the target does in one instruction.
pub fn has_dot_product(target: shc_isa::Target, op: shc_nir::Op) -> bool {
    lower::alu::Dot::of(op).is_some_and(|dot| dot.exists_on(target))
}

impl Context {
    /// Improves valid NIR, and leaves it alone unless [`Options::optimize`] is set.
    pub fn optimize(&mut self, shader: &mut Shader, options: &Options) -> Result<(), Diagnostic> {
        if !options.optimize {
            return Ok(());
        }
        shader.info.wave_size = Some(options.config.wave_size);
        inline::inline_calls(shader)?;
        optimize::optimize(self, shader)
    }

    /// Turns valid NIR into the part of NIR that instruction selection takes, as [`check_lowered`] defines it.
    pub fn lower(&mut self, shader: &mut Shader, options: &Options) -> Result<(), Diagnostic> {
        shader.info.wave_size = Some(options.config.wave_size);
        inline::inline_calls(shader)?;
        lower::lower(self, shader, options)
    }
}
