//! Acceleration structures, and the work that is asked on them. The same work serves a command
//! buffer and the host: only what its addresses mean differs.

use crate::handle::{Handle, Shared};
use crate::objects::buffers::Buffer;
use crate::objects::memory::Span;
use ash::vk;
use shc_rays::Level;

/// A part of a buffer. What the structure holds is all in that memory.
pub struct Structure {
    pub buffer: Shared<Buffer>,
    pub offset: u64,
    pub bytes: u64,
}

impl Structure {
    /// The buffer may get its memory after the structure is created.
    pub fn span(&self) -> Span {
        self.buffer.span(self.offset, self.bytes)
    }
}

impl Handle for vk::AccelerationStructureKHR {
    type Body = Structure;
}

/// Nothing is ever deferred, so it has no state.
impl Handle for vk::DeferredOperationKHR {
    type Body = ();
}

pub enum Work {
    /// An update is a build too.
    Build {
        level: Level,
        inputs: Vec<Input>,
        to: Span,
    },
    /// A structure is built compact, so a clone and a compacted copy are the same.
    Copy {
        from: u64,
        to: Span,
    },
    Serialize {
        from: u64,
        to: u64,
    },
    Deserialize {
        from: u64,
        to: Span,
    },
}

/// One geometry of a build.
pub struct Input {
    pub source: Source,
    pub range: Range,
    pub is_opaque: bool,
}

pub enum Source {
    Triangles(Triangles),
    Boxes { address: u64, stride: u64 },
    Instances { address: u64 },
    PointersToInstances { address: u64 },
}

pub struct Triangles {
    pub format: vk::Format,
    pub vertices: u64,
    pub stride: u64,
    pub index_type: vk::IndexType,
    pub indices: u64,
    /// 0 if there is none.
    pub transform: u64,
}

/// Which primitives of a source are taken.
#[derive(Clone, Copy)]
pub enum Range {
    Given(vk::AccelerationStructureBuildRangeInfoKHR),
    Indirect { address: u64 },
}
