//! The way into the simulator: load a shader, and run workgroups of it on a compute unit.

use shc_isa::Op;

use crate::access::{Spaces, scratch_bytes_per_wave, scratch_of_wave};
use crate::address::{AddressSpace, Tables};
use crate::fault::Fault;
use crate::kernel::Kernel;
use crate::memory::{Memory, Region};
use crate::options::Options;
use crate::program::Program;
use crate::workgroup::Workgroup;

const MAX_CODE_BYTES: usize = 256 << 20;

/// A shader's code, and the memory that its waves can reach. Compute units on several threads
/// share one, so that each instruction is decoded once.
pub struct Shader<'a> {
    kernel: &'a Kernel,
    program: Program<'a>,
    global: AddressSpace<'a>,
}

impl<'a> Shader<'a> {
    /// Places `code` at [`CODE_BASE`](crate::CODE_BASE). It is the instructions, followed by any
    /// constant data that `s_getpc_b64` reaches.
    pub fn load(
        kernel: &'a Kernel,
        code: &[u8],
        memory: &'a Memory,
        tables: &'a Tables,
        options: &Options,
    ) -> Result<Self, Fault> {
        if code.len() > MAX_CODE_BYTES {
            return Err(Fault::launch(format!(
                "there are more than {MAX_CODE_BYTES} bytes of code"
            )));
        }
        Ok(Self {
            kernel,
            program: Program::new(
                kernel,
                code.get(kernel.origin as usize..).unwrap_or_default(),
                options.decoded.as_ref(),
            ),
            global: AddressSpace::new(memory, tables, code),
        })
    }

    /// The ops that some wave has reached so far.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.program.ops()
    }
}

/// The LDS and scratch memory in which workgroups of a shader run, one at a time.
pub struct ComputeUnit<'a> {
    shader: &'a Shader<'a>,
    options: &'a Options,
    lds: Region,
    scratch: Region,
}

impl<'a> ComputeUnit<'a> {
    /// Allocates what one workgroup of the shader needs.
    pub fn new(shader: &'a Shader<'a>, options: &'a Options) -> Self {
        let kernel = shader.kernel;
        let lds_limit = options.lds_limit.unwrap_or(u32::MAX);
        let scratch_bytes = scratch_bytes_per_wave(kernel) * u64::from(kernel.waves());
        Self {
            shader,
            options,
            lds: Region::zeroed(0, kernel.shared_bytes.min(lds_limit) as usize),
            scratch: Region::zeroed(scratch_of_wave(kernel, 0), scratch_bytes as usize),
        }
    }

    /// The waves of a workgroup, which start anew for each [`Workgroup::run`].
    pub fn workgroup(&mut self) -> Workgroup<'_> {
        let spaces = Spaces {
            kernel: self.shader.kernel,
            global: &self.shader.global,
            lds: &self.lds,
            scratch: &self.scratch,
        };
        Workgroup::new(&self.shader.program, spaces, self.options)
    }
}
