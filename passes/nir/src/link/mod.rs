//! Linking: makes the last stage before the rasteriser export only what the fragment shader needs,
//! in few parameters. These files call that stage the vertex shader, whichever it is.
//!
//! Each parameter costs the vertex shader an export, and every fragment wave room in LDS.
//!
//! ```text
//! vertex:    0.xy = u, v    1.x = 1.0    2.x = u    3.x = w    4.x = fog(..)
//! fragment:  reads 0.xy, 1.x, 2.x and 3.x
//!
//! vertex:    0.xyz = u, v, w
//! fragment:  reads 0.xy, 1.0, 0.x and 0.z
//! ```
//!
//! Requires: valid NIR of both stages, whose inputs and outputs are not lowered.
//! Ensures:  valid NIR that draws the same. The vertex shader writes a location only if the
//!           fragment shader reads it, and no two of those hold one value or a constant. What only
//!           a dropped output needed is dead, so the next sweep leaves it out.

mod bindings;
mod driver_nir;
mod matching;
mod outputs;
mod packing;

use crate::optimize::inline_calls;
use crate::replay::{Mode, Pass, Plain};
use crate::{Context, Options};
pub use bindings::{add_bindings, share_bindings};
pub use driver_nir::{are_halves, is_half, join_halves, lacking_partner};
pub use matching::check_neighbours;
use outputs::{Outputs, Source};
use packing::Packing;
use shc_abi::{GraphicsState, UnmatchedInputs};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

impl Context {
    /// Links the stages of a pipeline. The error is an input that does not match its output, and
    /// its offset is one of the fragment shader's.
    pub fn link(
        &mut self,
        vertex: &mut Shader,
        fragment: Option<&mut Shader>,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        self.restart();
        inline_calls(vertex)?;
        // Lowering refuses a store under control flow, and names it.
        let Some(outputs) = Outputs::of(vertex) else {
            return Ok(());
        };
        let packing = match fragment {
            Some(fragment) => self.link_fragment(fragment, &outputs, options)?,
            None => Packing::default(),
        };
        packing.rewrite_outputs(vertex);
        self.restart();
        Ok(())
    }

    fn link_fragment(
        &mut self,
        shader: &mut Shader,
        outputs: &Outputs,
        options: &Options,
    ) -> Result<Packing, Diagnostic> {
        inline_calls(shader)?;
        drop_stores(&mut shader.main, |location| {
            is_unattached(location, options.state)
        });
        self.replay.live.compute(&shader.main);

        let mut has_constants = false;
        for read in shader
            .main
            .values()
            .filter(|&value| self.replay.live.is_live(value))
        {
            let read = &shader.main[read];
            if options.state.unmatched_inputs == UnmatchedInputs::Refused {
                matching::check(read, &shader.info, outputs)?;
            }
            has_constants |= matches!(
                outputs.source_of(read, &shader.info),
                Some(Source::Constant(_))
            );
        }
        // A constant may decide a branch, and so leave further inputs unread.
        if has_constants {
            let mode = if options.optimize {
                Mode::Simplifying
            } else {
                Mode::Verbatim
            };
            self.replay.set_mode(mode);
            self.replay.s.expansion = None;
            self.replay.run(shader, &mut Propagation { outputs })?;
            self.restructure(shader, options)?;
            self.replay.live.compute(&shader.main);
        }
        Packing::renumber_inputs(shader, &self.replay.live, outputs)
    }
}

/// Whether a shader depends on the view that is drawn.
pub fn reads_view_index(shader: &Shader) -> bool {
    let mut functions = shader.callees.iter().chain([&shader.main]);
    functions.any(|function| {
        function
            .values()
            .any(|value| function[value].op == Op::LoadViewIndex)
    })
}

/// Whether it is a colour that reaches no attachment.
fn is_unattached(location: Location, state: &GraphicsState) -> bool {
    match (location, &state.colors) {
        (Location::Color(0), _) if state.alpha_to_coverage => false,
        (Location::Color(number), Some(colors)) => {
            let target = colors.get(usize::from(number));
            target.is_none_or(|target| target.format == 0 || target.write_mask == 0)
        }
        _ => false,
    }
}

/// The place that an instruction writes, if it is a store to an output.
fn stored(inst: &Inst) -> Option<Io> {
    match (inst.op, inst.attrs) {
        (Op::StoreOutput, Attrs::Io(io)) => Some(io),
        _ => None,
    }
}

fn drop_stores(function: &mut Function, is_dropped: impl Fn(Location) -> bool) {
    function.drop_effects(|function, value| {
        stored(&function[value]).is_some_and(|io| is_dropped(io.location))
    });
}

/// The sweep that puts constants in the place of the inputs that hold them.
struct Propagation<'a> {
    outputs: &'a Outputs,
}

impl Pass for Propagation<'_> {
    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        match self.outputs.source_of(&old[value], s.info()) {
            Some(Source::Constant(bits)) => Ok(s.constant(old[value].ty.bits, bits)),
            _ => Plain.rewrite(s, old, value, args),
        }
    }
}
