//! shc's SPIR-V reader.

mod options;

pub use options::{Options, SpecValue, Specialization};
use shc_base::Diagnostic;
use shc_nir::Shader;

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes())
}

/// Reads modules, and keeps its memory from one to the next.
#[derive(Default)]
pub struct Reader {}

impl Reader {
    pub fn read(&mut self, bytes: &[u8], options: &Options) -> Result<Shader, Diagnostic> {
        let mut shader = Shader::default();
        self.read_into(bytes, options, &mut shader)?;
        Ok(shader)
    }

    /// Reads into the memory of an earlier shader.
    pub fn read_into(&mut self, _: &[u8], _: &Options, _: &mut Shader) -> Result<(), Diagnostic> {
        Err(Diagnostic::new("SPIR-V is not supported yet"))
    }
}
