//! A script as it was read. Every `at` is a byte offset in its text.

use crate::format::Format;
use crate::tools::SourceLanguage;
use shc_abi::Binding;
use shc_support::Diagnostic;
use std::ops::Range;
use std::sync::OnceLock;

/// An AmberScript test of compute pipelines and buffers.
#[derive(Debug, Default)]
pub struct Script<'a> {
    pub(crate) shaders: Vec<Shader<'a>>,
    pub(crate) buffers: Vec<Buffer<'a>>,
    pub(crate) pipelines: Vec<Pipeline<'a>>,
    pub(crate) steps: Vec<Step>,
    /// Whether the script asks for the feature `robustBufferAccess`.
    pub(crate) robust: bool,
    /// Where it asks for cooperative matrices, which only some targets have.
    pub(crate) needs_matrices: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Nir,
    MachineCode,
    SpirvHex,
    Source(SourceLanguage),
}

#[derive(Debug)]
pub struct Shader<'a> {
    pub name: &'a str,
    pub at: usize,
    pub language: Language,
    pub environment: &'a str,
    pub text: &'a str,
    pub text_at: usize,
    /// Made on first use, so that one call of an outside tool serves every configuration.
    pub module: OnceLock<Result<Vec<u8>, Diagnostic>>,
}

#[derive(Debug)]
pub struct Buffer<'a> {
    pub name: &'a str,
    pub format: Format,
    pub data: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Pipeline<'a> {
    pub at: usize,
    pub shader: usize,
    pub entry: Option<&'a str>,
    /// Specialization constants: id and bits.
    pub constants: Vec<(u32, u64)>,
    pub wave_size: Option<WaveSize>,
    /// Sorted by set and binding.
    pub binds: Vec<Bind>,
    pub push_constants: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveSize {
    Exactly(u32),
    Smallest,
}

#[derive(Clone, Debug)]
pub struct Bind {
    pub set: u32,
    pub binding: u32,
    /// A buffer, and the bytes of it that the descriptor covers.
    pub elements: Vec<(usize, Range<usize>)>,
}

impl Pipeline<'_> {
    pub fn layout(&self) -> Vec<Binding> {
        let entry = |bind: &Bind| Binding {
            set: bind.set,
            binding: bind.binding,
            count: bind.elements.len() as u32,
        };
        self.binds.iter().map(entry).collect()
    }
}

/// A `REPEAT` block, or one command.
#[derive(Debug)]
pub struct Step {
    pub times: u32,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub enum Command {
    Run {
        at: usize,
        pipeline: usize,
        groups: [u32; 3],
    },
    Copy {
        from: usize,
        to: usize,
    },
    Expect {
        buffer: usize,
        check: Check,
    },
}

#[derive(Debug)]
pub enum Check {
    /// Each value has its place in the text. The tolerances are taken in turn.
    Values {
        offset: usize,
        comparator: Comparator,
        tolerances: Vec<Tolerance>,
        values: Vec<(usize, u64)>,
    },
    SameAs {
        at: usize,
        other: usize,
    },
    RootMeanSquare {
        at: usize,
        other: usize,
        limit: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    Absolute(f64),
    Percent(f64),
}
