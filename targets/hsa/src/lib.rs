//! HSA code objects: the ELF files in which ROCm keeps kernels, each with a descriptor and
//! metadata.
//!
//! [`CompiledShader::code_object`] and [`from_assembly`] write one. [`CodeObject::read`] reads one,
//! ours or LLVM's. The crate knows neither the compiler nor the simulator.

mod assembly;
mod compiled;
mod descriptor;
mod legacy;
mod listing;
mod metadata;
mod read;
mod signature;
mod target_id;
mod write;
mod yaml;

pub use assembly::{declares_kernels, declares_wgp_mode, from_assembly};
pub use compiled::CompiledShader;
pub use descriptor::{Descriptor, USER_SGPRS};
pub use metadata::MAX_SEGMENT_BYTES;
pub use signature::{Parameter, ParameterKind, Signature};

use shc_isa::{Config, Target};
use shc_support::Diagnostic;
use std::ops::Range;

/// A kernel's entry is aligned to this. So is the code past the part that a launch with preloaded
/// arguments skips.
const ENTRY_ALIGNMENT: usize = 256;

/// A code object as a loader has placed it in memory. Addresses count from the start of that
/// memory.
#[derive(Clone, Debug)]
pub struct CodeObject {
    id: target_id::TargetId,
    version: u8,
    image: Vec<u8>,
    text: Range<usize>,
    /// By address.
    functions: Vec<Function>,
    kernels: Vec<Kernel>,
    metadata: Option<rmpv::Value>,
    /// Why the image cannot run, if a relocation could not be applied.
    unlinked: Option<String>,
}

#[derive(Clone, Debug)]
struct Function {
    name: String,
    /// Empty if the symbol has no size.
    code: Range<usize>,
}

/// A function of a code object that has a descriptor, and so can be launched.
#[derive(Clone, Debug)]
pub struct Kernel {
    name: String,
    entry: usize,
    descriptor: Descriptor,
    /// Absent if the metadata does not describe the kernel.
    signature: Option<Signature>,
}

impl Kernel {
    /// That of its descriptor's symbol, without `.kd`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The chip and the wave size that it is for.
    pub fn config(&self) -> Config {
        self.descriptor.config()
    }

    /// Whether a workgroup may span both compute units of a WGP.
    pub fn wgp_mode(&self) -> bool {
        self.descriptor.get("workgroup_processor_mode") != 0
    }

    /// What tells the hardware how to start its waves.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Its parameters, if the metadata describes them.
    pub fn signature(&self) -> Option<&Signature> {
        self.signature.as_ref()
    }

    /// The bytes of push constants that it takes, if shc compiled it from a shader that has any.
    pub fn push_constant_bytes(&self) -> Option<u32> {
        Some(
            self.signature
                .as_ref()?
                .parameters
                .iter()
                .find(|parameter| parameter.name == "push_constants")?
                .bytes,
        )
    }

    /// The address at which its waves start.
    pub fn start(&self) -> usize {
        self.entry
            + if self.descriptor.get("user_sgpr_kernarg_preload_length") > 0 {
                ENTRY_ALIGNMENT
            } else {
                0
            }
    }
}

impl CodeObject {
    /// The chip that the ELF header names.
    pub fn target(&self) -> Target {
        self.id.target
    }

    /// Whether it is for a chip on which page faults replay memory instructions, and for no other.
    pub fn requires_xnack(&self) -> bool {
        self.id.xnack == target_id::Feature::On
    }

    /// In the order of their addresses.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel of this name, or else the only one.
    pub fn kernel(&self, name: Option<&str>) -> Result<&Kernel, Diagnostic> {
        let names = || {
            self.kernels
                .iter()
                .take(20)
                .map(|kernel| quoted(&kernel.name))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match (name, &self.kernels[..]) {
            (_, []) => Err(Diagnostic::new("the code object has no kernel descriptor")),
            (None, [only]) => Ok(only),
            (None, _) => Err(Diagnostic::new(format!(
                "one of these kernels must be named: {}",
                names()
            ))),
            (Some(name), all) => all
                .iter()
                .find(|kernel| kernel.name == name)
                .ok_or_else(|| {
                    Diagnostic::new(format!(
                        "there is no kernel {}, only {}",
                        quoted(name),
                        names()
                    ))
                }),
        }
    }

    /// What a loader puts in memory, or why it cannot run: a relocation could not be applied.
    pub fn image(&self) -> Result<&[u8], &str> {
        match &self.unlinked {
            Some(cause) => Err(cause),
            None => Ok(&self.image),
        }
    }

    /// The address of the first word of [`CodeObject::code`].
    pub fn code_address(&self) -> usize {
        self.text.start
    }

    /// The executable sections.
    pub fn code(&self) -> Vec<u32> {
        words(&self.image[self.text.clone()])
    }

    /// The byte offsets in [`CodeObject::code`] at which waves of this size may start a kernel or a
    /// function.
    pub fn entries(&self, wave_size: u32) -> Vec<usize> {
        let kernels = self
            .kernels
            .iter()
            .filter(|kernel| kernel.config().wave_size == wave_size);
        let functions = self.functions.iter().map(|function| function.code.start);
        let functions = functions.filter(|&start| {
            self.wave_size_at(start)
                .is_none_or(|size| size == wave_size)
        });
        let mut entries: Vec<_> = kernels
            .map(Kernel::start)
            .chain(functions)
            .map(|at| at - self.text.start)
            .collect();
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    /// Only kernels declare a wave size, so a function is taken to have that of the kernel after
    /// it, or of the last.
    fn wave_size_at(&self, address: usize) -> Option<u32> {
        let next = self.kernels.get(
            self.kernels
                .partition_point(|kernel| kernel.entry < address),
        );
        Some(next.or(self.kernels.last())?.config().wave_size)
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

/// A name from the input, made fit for a message.
fn quoted(name: &str) -> String {
    format!("`{:.100}`", name.escape_debug().to_string())
}
