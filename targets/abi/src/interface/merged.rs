//! The facts of the hardware stages that hold a tessellation or a geometry shader.

use super::Interface;
use crate::{GeometryModes, ShaderStage, TessellationModes};

/// The shader whose outputs a [`VertexInterface`](super::VertexInterface) describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Producer {
    /// A vertex shader.
    #[default]
    Vertex,
    /// A tessellation evaluation shader.
    Evaluation(TessellationModes),
    /// A geometry shader in an NGG group, which also runs the shader before it.
    Geometry(GeometryInterface),
    /// The copy shader of the legacy geometry stage.
    Copy,
    /// A mesh shader.
    Mesh(super::MeshInterface),
}

/// How the hull stage is started, which runs a vertex shader and then a control shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ControlInterface {
    /// The vertices of a patch.
    pub input_points: u8,
    /// The invocations of the control shader for a patch.
    pub output_points: u8,
    /// The most patches of a group. The layouts of LDS and of the off-chip ring depend on it.
    pub patches: u8,
    /// A bit for each descriptor that is read from the table of vertex buffers.
    pub vertex_buffers: u32,
}

impl ControlInterface {
    /// The most lanes of a group.
    pub fn lanes(&self) -> u32 {
        u32::from(self.patches) * u32::from(self.input_points.max(self.output_points))
    }
}

/// How a group is started that runs a vertex or an evaluation shader, and then a geometry shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GeometryInterface {
    /// What the geometry shader declares.
    pub modes: GeometryModes,
    /// Present if the first shader is an evaluation shader.
    pub tessellation: Option<TessellationModes>,
    /// The most input vertices of a group.
    pub group_vertices: u16,
    /// Its most input primitives.
    pub group_primitives: u16,
    /// In the legacy stage, the dwords that an emitted vertex has in the ring.
    pub vertex_dwords: u16,
    /// In the legacy stage, a bit for each descriptor that is read from the table of vertex buffers.
    pub vertex_buffers: u32,
}

impl GeometryInterface {
    /// Whether an NGG group has only one invocation, as all those of a primitive could emit more
    /// vertices than it has lanes.
    pub fn has_group_for_each_invocation(&self) -> bool {
        let emitted = u32::from(self.modes.max_vertices) * u32::from(self.modes.invocations);
        emitted > super::NGG_GROUP_LANES
    }

    /// The most lanes of a group of the legacy stage.
    pub fn legacy_lanes(&self) -> u32 {
        let invocations = u32::from(self.group_primitives) * u32::from(self.modes.invocations);
        invocations.max(self.group_vertices.into())
    }
}

impl Interface {
    /// That of the hull stage, if it is one.
    pub fn control(&self) -> Option<&ControlInterface> {
        match self {
            Self::Control(control) => Some(control),
            _ => None,
        }
    }

    /// That of the geometry shader, if the stage has one, as NGG or not.
    pub fn geometry(&self) -> Option<&GeometryInterface> {
        match (self, self.vertex().map(|vertex| &vertex.producer)) {
            (Self::Geometry(geometry), _) | (_, Some(Producer::Geometry(geometry))) => {
                Some(geometry)
            }
            _ => None,
        }
    }

    /// What the tessellator does, if the stage has an evaluation shader.
    pub fn tessellation(&self) -> Option<TessellationModes> {
        match self.vertex().map(|vertex| vertex.producer) {
            Some(Producer::Evaluation(modes)) => Some(modes),
            _ => self.geometry()?.tessellation,
        }
    }

    /// The stage of the shader that runs first in the same waves, if there are two.
    pub fn merged_with(&self) -> Option<ShaderStage> {
        match (self.control(), self.geometry(), self.tessellation()) {
            (None, None, _) => None,
            (.., None) => Some(ShaderStage::Vertex),
            (.., Some(_)) => Some(ShaderStage::TessellationEvaluation),
        }
    }

    /// A bit for each descriptor that the stage reads from the table of vertex buffers.
    pub fn vertex_buffers(&self) -> u32 {
        match self {
            Self::Vertex(vertex) => vertex.vertex_buffers,
            Self::Control(control) => control.vertex_buffers,
            Self::Geometry(geometry) => geometry.vertex_buffers,
            _ => 0,
        }
    }
}
