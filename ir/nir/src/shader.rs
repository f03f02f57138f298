//! A compute shader: its code, and what a launch must know of it.

use crate::Function;
use shc_abi::{Arg, Binding, Stage};
use shc_support::HashMap;

/// The deepest nest of ifs, loops and scopes that a reader accepts.
pub const MAX_NESTING: usize = 1023;
/// The deepest chain of calls.
pub const MAX_CALL_DEPTH: usize = 1024;
/// The most instructions in a function, after inlining and unrolling.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;
/// The most operands in a function. Phis make this a limit of its own: each has an operand for every edge.
pub const MAX_OPERANDS: usize = 4 * MAX_INSTRUCTIONS;
/// The most invocations in a workgroup.
pub const MAX_INVOCATIONS: u32 = 1024;
/// The most bytes of shared memory for a workgroup.
pub const MAX_SHARED_SIZE: u32 = 64 << 10;
/// The most bytes of scratch memory for an invocation, or of one register array.
pub const MAX_SCRATCH_SIZE: u32 = 1 << 20;
/// The most descriptors in one binding.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Shader {
    pub info: Info,
    pub main: Function,
    /// The functions that `call` names by index. Inlining leaves none.
    pub callees: Vec<Function>,
    pub source_map: SourceMap,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Info {
    pub name: Option<String>,
    /// The `target:` line, which only a back end can interpret.
    pub target: Option<std::borrow::Cow<'static, str>>,
    pub wave_size: Option<u32>,
    /// The `after_pass:` line of a dump, from which a compile goes on.
    pub after_pass: Option<std::borrow::Cow<'static, str>>,
    /// The `args:` line, which `load_scalar_arg_amd` and `load_vector_arg_amd` index.
    pub args: Option<Vec<Arg>>,
    /// Whether a driver has lowered it for one chip and wave size, whether or not the header says which.
    pub is_from_driver: bool,
    pub workgroup_size: [u32; 3],
    /// Bytes of shared memory for a workgroup.
    pub shared_size: u32,
    /// Bytes of scratch memory for an invocation.
    pub scratch_size: u32,
    /// Bytes of push constants that the shader declares; 0 if its input does not say.
    pub push_size: u32,
    pub constant_data: Vec<u8>,
    /// The buffers that the shader declares or uses, sorted. They are its layout unless the caller gives one.
    pub bindings: Vec<Binding>,
    /// The float modes of 16-, 32- and 64-bit arithmetic.
    pub float_modes: [FloatMode; 3],
    /// The byte offset in the input at which the shader starts.
    pub source: u32,
}

impl Info {
    /// The stage with its facts, which passes ask about waves and groups.
    #[inline]
    pub fn stage(&self) -> Stage {
        Stage::compute(self.workgroup_size)
    }

    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    pub fn float_mode(&self, bits: u8) -> FloatMode {
        self.float_modes[usize::from(bits / 32)]
    }

    /// Whether denormals survive. Where the shader leaves it open, 32-bit ones are flushed and the others kept;
    /// the hardware has one switch for 16 and 64 bits.
    pub fn keeps_denormals(&self, bits: u8) -> bool {
        let asked = |bits| self.float_mode(bits).denormals;
        if bits == 32 {
            return asked(32) == Denormals::Preserve;
        }
        let both = [asked(16), asked(64)];
        both.contains(&Denormals::Preserve) || !both.contains(&Denormals::Flush)
    }
}

/// What the shader asks of all float arithmetic of one width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub denormals: Denormals,
    pub rounding: Rounding,
    /// The `PRESERVE_` flags that hold for every instruction, besides its own.
    pub preserve: crate::Flags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    #[default]
    Any,
    Preserve,
    Flush,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// Compiled as nearest-even.
    #[default]
    Any,
    NearestEven,
    TowardZero,
}

/// Names and lines of the source that a binary input was made from, by the `source` offset of an instruction.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub files: Vec<String>,
    /// Sorted by offset. Each entry holds until the next.
    pub lines: Vec<SourceLine>,
    pub names: HashMap<u32, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub offset: u32,
    pub file: u32,
    /// From 1; 0 where the input has no line.
    pub line: u32,
    pub column: u32,
}
