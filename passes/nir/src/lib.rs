//! The passes on NIR, from what a reader gives to what instruction selection takes.
//!
//! | Folder | Holds |
//! |---|---|
//! | `optimize/` | The group `optimize`: `inline` and `restructure` |
//! | `link/` | `link`, which takes the stages of a pipeline |
//! | `join/` | The end of `link`, which makes hardware stages of tessellation and geometry shaders |
//! | `lower/` | The group `lower`, from `merge-accesses` to `code-motion` |
//! | `analysis/` | Liveness, costs and divergence, which change nothing |
//! | `replay/` | The sweep that copies a function through the simplifier, which most passes use |
//!
//! Each pass of the two groups is a method of [`Context`], in the file that has its name.

pub mod analysis;
mod join;
mod lcssa;
mod link;
mod lower;
mod matrix_phis;
mod optimize;
mod replay;
#[cfg(test)]
mod tests;

pub use lcssa::Lcssa;
pub use link::{are_halves, check_neighbours, is_half, join_halves};
pub use link::{reads_view_index, share_bindings};
pub use lower::{check_lowered, has_dot_product, has_rays, matrix_layout};
pub use matrix_phis::MatrixPhis;

use shc_abi::{Binding, Convention, GraphicsState};
use shc_isa::Config;

/// What the passes compile for.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The chip and the wave size.
    pub config: Config,
    /// The pipeline's bindings. Without them, the shader's own bindings are the layout.
    pub layout: Option<&'a [Binding]>,
    /// The driver's own convention, which has passed its check. Its bindings overrule `layout`.
    pub convention: &'a Convention,
    /// What the code of a vertex or a fragment shader depends on. It has passed its check.
    pub state: &'a GraphicsState,
    /// What launches the shader. With the layout and the shader's header, it decides the
    /// [`Abi`](shc_abi::Abi).
    pub caller: Caller,
    /// Whether to make optional rewrites.
    pub optimize: bool,
}

/// What launches a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// A Vulkan driver.
    Vulkan,
    /// An HSA runtime.
    Hsa,
    /// An HSA runtime that also puts the first kernel arguments into SGPRs.
    HsaPreloading,
}

impl Default for Options<'_> {
    fn default() -> Self {
        static USUAL: Convention = Convention::new();
        static STATE: GraphicsState = GraphicsState::new();
        Self {
            config: Config::default(),
            layout: None,
            convention: &USUAL,
            state: &STATE,
            caller: Caller::Vulkan,
            optimize: true,
        }
    }
}

/// The memory of the passes, which one shader after another can use.
///
/// A pass leaves facts here for the next. So whoever runs single passes must call
/// [`Context::restart`] whenever anything else has changed the shader.
#[derive(Default)]
pub struct Context {
    known: Known,
    replay: replay::Replay,
    registers: replay::Registers,
    restructuring: optimize::Buffers,
    lowering: lower::Buffers,
}

/// What the last pass has left in the context that is true of the shader as it now is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Known {
    #[default]
    Nothing,
    /// Its liveness, and the plans that the next sweep is to carry out for this configuration.
    Plans(Config),
    /// Its liveness, and the simplifier's facts about its values.
    Swept,
}

impl Context {
    /// Forgets the last shader.
    pub fn restart(&mut self) {
        self.known = Known::Nothing;
        self.lowering.restart();
    }
}
