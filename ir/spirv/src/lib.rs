//! Reads a SPIR-V compute, vertex or fragment shader into NIR.
//!
//! The module's declarations are read first, with their specialization. A survey then finds how the
//! functions use their variables, and each function's blocks are arranged into a tree. One sweep
//! down that tree inlines the calls, splits values into scalars, turns variables into SSA values
//! and skips the branches that constants rule out.
//!
//! Whatever the input, the result is valid NIR or a [`Diagnostic`].

mod arithmetic;
mod atomics;
mod binary;
mod composites;
mod constants;
mod control;
mod cooperative;
mod declarations;
mod decorations;
mod derivatives;
mod elementary;
mod entry;
mod formula;
mod globals;
mod glsl;
mod ids;
mod images;
mod instructions;
mod integers;
mod interface;
mod kills;
mod locals;
mod matrices;
mod memory;
mod mesh;
mod options;
mod pointers;
mod primitives;
mod rays;
mod source_map;
mod stretches;
mod structure;
mod subgroups;
mod survey;
mod translator;
mod types;
mod values;

pub use binary::is_spirv;
pub use entry::entry_stages;
pub use options::{Options, SpecValue, Specialization};
use shc_nir::Shader;
use shc_support::Diagnostic;

/// Reads modules, and keeps its memory from one to the next.
#[derive(Default)]
pub struct Reader {
    words: Vec<u32>,
    translator: translator::Translator,
}

impl Reader {
    /// Whether `OpName` and `OpLine` go into the shader's source map, as they do at first. Names
    /// cost allocations.
    pub fn keep_source_map(&mut self, keep: bool) {
        self.translator.sources.is_dropped = !keep;
    }

    /// A diagnostic's offset is that of the instruction at fault, in bytes.
    pub fn read(&mut self, bytes: &[u8], options: &Options) -> Result<Shader, Diagnostic> {
        let mut shader = Shader::default();
        self.read_into(bytes, options, &mut shader)?;
        Ok(shader)
    }

    /// Reads into the memory of an earlier shader, which an error leaves as it was.
    pub fn read_into(
        &mut self,
        bytes: &[u8],
        options: &Options,
        shader: &mut Shader,
    ) -> Result<(), Diagnostic> {
        if ![32, 64].contains(&options.wave_size) {
            return Err(Diagnostic::new(format!(
                "the wave size must be 32 or 64, not {}",
                options.wave_size
            )));
        }
        binary::decode(bytes, &mut self.words)?;
        let outcome = self.translator.translate(&self.words, options, shader);
        outcome.map_err(|fault| binary::locate(&self.words, self.translator.at, fault))
    }
}
