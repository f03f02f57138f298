//! What a lowered graphics shader exchanges with the fixed-function hardware around it.
//!
//! Lowering decides these facts, and they travel with the shader to its binary, where they become
//! register values. Its arguments say the rest.

mod merged;
mod merged_text;
mod mesh;
mod text;

pub use merged::*;
pub use mesh::*;

use crate::{MAX_COLOR_TARGETS, ShaderStage, Stage, Varying, VaryingSet};

/// The most parameters that a vertex shader exports, and the most inputs of a fragment shader.
pub const MAX_PARAMETERS: usize = 32;
/// The most lanes of an NGG group, and so its most vertices and primitives.
pub const NGG_GROUP_LANES: u32 = 256;

/// The `interface:` line of a dump.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interface {
    /// That of a compute shader, or of a shader that is not lowered yet.
    #[default]
    None,
    /// That of the stage that exports vertices, whichever shader makes them.
    Vertex(VertexInterface),
    /// That of the hull stage.
    Control(ControlInterface),
    /// That of the legacy geometry stage, which a copy shader follows.
    Geometry(GeometryInterface),
    /// That of a task shader, which is started as a compute shader is.
    Task,
    /// That of a fragment shader.
    Fragment(FragmentInterface),
}

impl Interface {
    /// The hardware stage that a graphics shader runs as.
    #[doc(hidden)]
    pub fn stage(&self) -> Option<Stage> {
        match self {
            Self::None | Self::Task => None,
            _ if let Some(mesh) = self.mesh() => Some(mesh.stage()),
            Self::Vertex(vertex) if vertex.launch == VertexLaunch::Legacy => Some(Stage::Vertex),
            Self::Vertex(_) => Some(Stage::Ngg {
                lanes: NGG_GROUP_LANES,
            }),
            Self::Control(control) => Some(Stage::Hull {
                lanes: control.lanes(),
            }),
            Self::Geometry(geometry) => Some(Stage::Geometry {
                lanes: geometry.legacy_lanes(),
            }),
            Self::Fragment(_) => Some(Stage::Fragment),
        }
    }

    /// The stage that a lowered shader was written for; of two that are merged, the later.
    pub fn shader_stage(&self) -> ShaderStage {
        match self {
            Self::None => ShaderStage::Compute,
            Self::Vertex(vertex) => match vertex.producer {
                Producer::Vertex => ShaderStage::Vertex,
                Producer::Evaluation(_) => ShaderStage::TessellationEvaluation,
                Producer::Geometry(_) => ShaderStage::Geometry,
                Producer::Copy => ShaderStage::GeometryCopy,
                Producer::Mesh(_) => ShaderStage::Mesh,
            },
            Self::Control(_) => ShaderStage::TessellationControl,
            Self::Geometry(_) => ShaderStage::Geometry,
            Self::Task => ShaderStage::Task,
            Self::Fragment(_) => ShaderStage::Fragment,
        }
    }

    /// That of the stage that exports vertices, if it is one.
    pub fn vertex(&self) -> Option<&VertexInterface> {
        match self {
            Self::Vertex(vertex) => Some(vertex),
            _ => None,
        }
    }

    /// That of a fragment shader, if it is one.
    pub fn fragment(&self) -> Option<&FragmentInterface> {
        match self {
            Self::Fragment(fragment) => Some(fragment),
            _ => None,
        }
    }
}

/// How the last stage before the rasteriser is started, and what it exports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexInterface {
    /// The shader that makes the vertices.
    pub producer: Producer,
    /// The hardware stage, and its mode.
    pub launch: VertexLaunch,
    /// What each parameter holds, in order.
    pub parameters: Vec<Varying>,
    /// So many of the last of those are exported by the lane of a primitive, for all of it. RADV
    /// passes the primitive id so from gfx1030 on.
    pub primitive_parameters: u8,
    /// The outputs that it declares and never writes. A fragment shader may read them all the same.
    pub unwritten: VaryingSet,
    /// What the vector after the position holds. If nothing, it is not exported.
    pub built_ins: VertexBuiltIns,
    /// A bit for each of the eight exported distances that is a clip distance.
    pub clip_mask: u8,
    /// The same for the cull distances.
    pub cull_mask: u8,
    /// A bit for each descriptor that the shader reads from the table of vertex buffers.
    pub vertex_buffers: u32,
}

impl VertexInterface {
    /// The parameters that each vertex has, and those that each primitive has.
    pub fn split_parameters(&self) -> (&[Varying], &[Varying]) {
        let of_primitives = usize::from(self.primitive_parameters);
        (self.parameters).split_at(self.parameters.len().saturating_sub(of_primitives))
    }

    /// Whether the first and the second four distances are exported.
    pub fn distance_vectors(&self) -> [bool; 2] {
        let distances = self.clip_mask | self.cull_mask;
        [distances & 0x0f != 0, distances & 0xf0 != 0]
    }

    /// The vectors that go to the position targets.
    pub fn positions(&self) -> u32 {
        let [low, high] = self.distance_vectors().map(u32::from);
        1 + u32::from(!self.built_ins.is_empty()) + low + high
    }
}

/// The hardware stage of a vertex shader, and its mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VertexLaunch {
    /// The vertex stage: each wave is alone, and the hardware assembles the primitives.
    #[default]
    Legacy,
    /// A group of the geometry stage, which exports its primitives as well as its vertices.
    Ngg,
    /// The same, where each primitive arrives in the form in which it is exported.
    NggPassthrough,
}

bitflags::bitflags! {
    /// What a vertex shader tells the rasteriser besides the position and the distances.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VertexBuiltIns: u8 {
        /// The size of a point.
        const POINT_SIZE = 1;
        /// The layer of the attachments.
        const LAYER = 1 << 1;
        /// The viewport index.
        const VIEWPORT = 1 << 2;
    }
}

/// What a fragment shader reads of the vertices, and what it exports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentInterface {
    /// The attributes that the interpolation instructions number, in order.
    pub inputs: Vec<FragmentInput>,
    /// How each attachment's colour is exported. The export targets count only those that are.
    /// With two sources, the second has the place of attachment 1.
    pub colors: [ExportFormat; MAX_COLOR_TARGETS],
    /// How the depth, the stencil reference, the sample mask and the alpha for coverage are.
    pub depth: ExportFormat,
    /// What else the depth and stencil tests must know.
    pub effects: FragmentEffects,
}

/// One attribute of a fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FragmentInput {
    /// Where its values come from.
    pub varying: Varying,
    /// How the hardware prepares them.
    pub interpolation: Interpolation,
}

/// How the hardware prepares an attribute from the parameters of a primitive's vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Interpolation {
    /// As the value at vertex 0, and the differences to the other two.
    Smooth,
    /// The same, for two 16-bit floats in each component.
    Smooth16,
    /// As the bits of the provoking vertex.
    Flat,
    /// As the bits of all three vertices.
    PerVertex,
}

/// What the VGPRs of a colour or a depth export hold. The numbers are the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExportFormat {
    /// There is no export.
    #[default]
    None = 0,
    /// Red, in 32 bits.
    R32 = 1,
    /// Red and green.
    Rg32 = 2,
    /// Red and alpha.
    Ra32 = 3,
    /// Four 16-bit floats, in two VGPRs.
    Float16 = 4,
    /// Four unsigned fractions of 16 bits.
    Unorm16 = 5,
    /// Four signed ones.
    Snorm16 = 6,
    /// Four unsigned integers of 16 bits.
    Uint16 = 7,
    /// Four signed ones.
    Sint16 = 8,
    /// Four channels of 32 bits.
    Rgba32 = 9,
}

impl ExportFormat {
    /// The channels that an export gives, from bit 0 for red.
    pub fn channels(self) -> u8 {
        match self {
            Self::None => 0,
            Self::R32 => 0b0001,
            Self::Rg32 => 0b0011,
            Self::Ra32 => 0b1001,
            _ => 0b1111,
        }
    }
}

bitflags::bitflags! {
    /// What a fragment shader does that bears on when it runs, and on the tests around it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FragmentEffects: u16 {
        /// It exports a depth.
        const WRITES_DEPTH = 1;
        /// It exports a stencil reference.
        const WRITES_STENCIL = 1 << 1;
        /// It exports a sample mask.
        const WRITES_SAMPLE_MASK = 1 << 2;
        /// It exports the alpha for coverage together with the depth.
        const WRITES_COVERAGE_ALPHA = 1 << 3;
        /// It may demote or terminate a fragment.
        const KILLS = 1 << 4;
        /// It has stores or atomics, so it must run for a fragment that fails the tests.
        const WRITES_MEMORY = 1 << 5;
        /// The tests come before it.
        const EARLY_TESTS = 1 << 6;
        /// Its input coverage is what those tests leave.
        const POST_DEPTH_COVERAGE = 1 << 7;
        /// It runs for each sample.
        const PER_SAMPLE = 1 << 8;
        /// It exports two colours for the first attachment.
        const DUAL_SOURCE = 1 << 9;
    }
}
