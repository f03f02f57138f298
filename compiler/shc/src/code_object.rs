//! Writes a compiled shader as an HSA code object. It needs the feature `code-objects`.

use shc_hsa::CompiledShader;
use shc_support::Diagnostic;

use crate::Binary;

impl Binary {
    /// The code object of a shader that was compiled for HSA, as a kernel of this name.
    pub fn code_object(&self, name: &str) -> Result<Vec<u8>, Diagnostic> {
        let Some(kernargs) = &self.kernargs else {
            return Err(Diagnostic::new(
                "a code object needs a shader that was compiled for HSA from NIR or SPIR-V",
            ));
        };
        let shader = CompiledShader {
            config: self.config,
            words: &self.words,
            code_bytes: self.statistics.code_size,
            args: &self.args,
            kernargs,
            workgroup_size: self.workgroup_size,
            rsrc: self.rsrc,
            lds_bytes: self.statistics.lds,
            scratch_bytes: self.statistics.scratch,
        };
        shader.code_object(name)
    }
}
