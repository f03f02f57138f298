//! A draw as the fixed-function hardware gets it, and what it reports.

use super::framebuffer::Framebuffer;
use super::state::DrawState;
use crate::gpu::Report;

/// All of a draw but its shaders and what they read.
#[derive(Clone, Copy, Debug)]
pub struct Draw<'a> {
    /// The fixed-function state.
    pub state: &'a DrawState,
    /// What it renders to.
    pub framebuffer: &'a Framebuffer,
    /// What it draws.
    pub vertices: Vertices,
}

/// The vertices of a draw. The hardware counts vertices and instances from 0, and the shader adds
/// the first vertex, or the vertex offset, and the first instance from its user SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vertices {
    /// How many vertices, or indices, each instance has.
    pub count: u32,
    /// How many instances there are.
    pub instances: u32,
    /// Where the vertices' numbers lie, if they are not in order.
    pub indices: Option<Indices>,
}

impl Vertices {
    /// One instance of so many vertices, in order.
    pub fn new(count: u32) -> Self {
        Self {
            count,
            instances: 1,
            indices: None,
        }
    }
}

/// Part of an index buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    /// The address of the draw's first index.
    pub address: u64,
    /// The bytes from there to the buffer's end. An index past it reads as 0.
    pub bytes: u64,
    /// The size of each.
    pub kind: IndexKind,
}

/// The size of an index. Its number is its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    /// 8 bits.
    U8 = 1,
    /// 16 bits.
    U16 = 2,
    /// 32 bits.
    U32 = 4,
}

/// What a draw did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawReport {
    /// The samples that passed every test, which is what an occlusion query counts.
    pub samples_passed: u64,
    /// The primitives or patches that the input assembler made.
    pub primitives: u64,
    /// The primitives that left the last stage before the rasteriser.
    pub made_primitives: u64,
    /// Those of them that left clipping.
    pub clipped_primitives: u64,
    /// The vertices that were shaded.
    pub vertex_invocations: u64,
    /// The patches that a tessellation control shader has run for.
    pub control_patches: u64,
    /// The vertices that a tessellation evaluation shader has run for.
    pub evaluation_invocations: u64,
    /// The invocations of a geometry shader.
    pub geometry_invocations: u64,
    /// The primitives that those have emitted.
    pub geometry_primitives: u64,
    /// The pixels or samples that were shaded, but for helpers.
    pub fragment_invocations: u64,
    /// What the waves of all stages before the rasteriser did.
    pub vertex: Report,
    /// What the fragment waves did.
    pub fragment: Report,
}

impl DrawReport {
    /// Counts another draw too.
    pub fn add(&mut self, other: DrawReport) {
        self.samples_passed += other.samples_passed;
        self.primitives += other.primitives;
        self.made_primitives += other.made_primitives;
        self.clipped_primitives += other.clipped_primitives;
        self.vertex_invocations += other.vertex_invocations;
        self.control_patches += other.control_patches;
        self.evaluation_invocations += other.evaluation_invocations;
        self.geometry_invocations += other.geometry_invocations;
        self.geometry_primitives += other.geometry_primitives;
        self.fragment_invocations += other.fragment_invocations;
        for (sum, stage) in [
            (&mut self.vertex, other.vertex),
            (&mut self.fragment, other.fragment),
        ] {
            sum.executed += stage.executed;
            sum.cycles = sum_of([sum.cycles, stage.cycles]);
            sum.ops.extend(stage.ops);
        }
    }

    /// The instructions of both stages.
    pub fn executed(&self) -> u64 {
        self.vertex.executed + self.fragment.executed
    }

    /// The modelled cycles of both stages, one after the other, if `Options::timing` is on.
    pub fn cycles(&self) -> Option<u64> {
        sum_of([self.vertex.cycles, self.fragment.cycles])
    }
}

fn sum_of(cycles: [Option<u64>; 2]) -> Option<u64> {
    cycles.into_iter().flatten().reduce(u64::saturating_add)
}
