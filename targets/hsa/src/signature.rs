//! What the metadata says of how a kernel is called.

use std::fmt;

use crate::quoted;

/// The end of the name of a parameter that holds the size of the buffer with the rest of that name.
pub const SIZE_SUFFIX: &str = ".bytes";

/// The parameters of a kernel, and the workgroups that it can run in.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// In the order of the metadata, with the hidden ones.
    pub parameters: Vec<Parameter>,
    /// The only workgroup size that the kernel is right for, if it requires one.
    pub group_size: Option<[u32; 3]>,
    /// The most invocations in a workgroup.
    pub most_invocations: Option<u32>,
}

/// A place in the kernarg segment, and what belongs there.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Empty if it has none.
    pub name: String,
    /// What it holds.
    pub kind: ParameterKind,
    /// Its first byte in the segment.
    pub offset: u32,
    /// Its size in the segment.
    pub bytes: u32,
    /// The alignment of the LDS that it points to.
    pub alignment: u32,
}

impl Parameter {
    pub(crate) fn new(
        name: impl Into<String>,
        kind: ParameterKind,
        offset: u32,
        bytes: u32,
    ) -> Self {
        Self {
            name: name.into(),
            kind,
            offset,
            bytes,
            alignment: 16,
        }
    }

    /// The byte of the segment after its last.
    pub fn end(&self) -> u32 {
        self.offset + self.bytes
    }

    /// The name of the buffer whose size it holds, if it is such a parameter of shc's.
    pub fn buffer_measured(&self) -> Option<&str> {
        self.name.strip_suffix(SIZE_SUFFIX)
    }

    /// Whether a launch fills it in, and not its caller.
    pub fn is_implied(&self) -> bool {
        matches!(self.kind, ParameterKind::Hidden(_)) || self.buffer_measured().is_some()
    }

    /// Its name, made fit for a message, if it has one.
    pub fn quoted_name(&self) -> Option<String> {
        (!self.name.is_empty()).then(|| quoted(&self.name))
    }
}

/// A parameter's `.value_kind`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// The address of global memory.
    Buffer,
    /// A number or a struct.
    Value,
    /// The address of LDS that the launch adds.
    Lds,
    /// What the runtime provides, by its whole name, such as `hidden_block_count_x`.
    Hidden(String),
    /// An image, a sampler or anything else, by its name.
    Other(String),
}

impl ParameterKind {
    pub(crate) fn named(name: &str) -> Self {
        let known = [Self::Buffer, Self::Value, Self::Lds];
        match known.into_iter().find(|kind| kind.name() == name) {
            Some(kind) => kind,
            None if name.starts_with("hidden_") => Self::Hidden(name.into()),
            None => Self::Other(name.into()),
        }
    }

    /// How the metadata spells it.
    pub fn name(&self) -> &str {
        match self {
            Self::Buffer => "global_buffer",
            Self::Value => "by_value",
            Self::Lds => "dynamic_shared_pointer",
            Self::Hidden(name) | Self::Other(name) => name,
        }
    }
}

/// Its name, made fit for a message.
impl fmt::Display for ParameterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(self.name()))
    }
}
