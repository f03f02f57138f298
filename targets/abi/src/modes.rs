//! What tessellation and geometry shaders declare of the primitives that they take and make.

use crate::Primitive;

/// The most points of a patch, before or after its control shader.
pub const MAX_PATCH_POINTS: u8 = 32;
/// The most vertices that one invocation of a geometry shader emits.
pub const MAX_EMITTED_VERTICES: u16 = 256;
/// The most invocations of a geometry shader for one primitive.
pub const MAX_GEOMETRY_INVOCATIONS: u8 = 32;

/// How patches are divided. Either of the two shaders may declare each of these, and linking gives
/// both all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TessellationModes {
    /// The shape of a patch.
    pub domain: Option<Domain>,
    /// How a level becomes segments.
    pub spacing: Option<Spacing>,
    /// The order of a triangle's vertices. In an [`Interface`](crate::Interface) it is for an
    /// origin at the upper left, whatever the state's is.
    pub winding: Option<Winding>,
    /// Each vertex is drawn as a point.
    pub point_mode: bool,
    /// The points of a patch after the control shader, and so its invocations.
    pub output_points: Option<u8>,
}

impl TessellationModes {
    /// What the tessellator makes.
    pub fn primitive(self) -> Primitive {
        match self.domain {
            _ if self.point_mode => Primitive::Points,
            Some(Domain::Isolines) => Primitive::Lines,
            _ => Primitive::Triangles,
        }
    }
}

/// The shape of a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// A triangle, which is divided into triangles.
    Triangles,
    /// A square, which is divided into triangles.
    Quads,
    /// A square, across which lines are drawn.
    Isolines,
}

impl Domain {
    /// How many outer and how many inner levels the tessellator reads.
    pub fn levels(self) -> [u8; 2] {
        match self {
            Self::Triangles => [3, 1],
            Self::Quads => [4, 2],
            Self::Isolines => [2, 0],
        }
    }
}

/// How a tessellation level becomes segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// It is rounded up, and the segments are equally long.
    Equal,
    /// It is rounded up to an odd number, and two segments are shorter.
    FractionalOdd,
    /// The same, to an even number.
    FractionalEven,
}

/// The order of a triangle's vertices in the domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winding {
    /// `VertexOrderCw`
    Clockwise,
    /// `VertexOrderCcw`
    Anticlockwise,
}

/// What a geometry shader takes and emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GeometryModes {
    /// What each invocation reads.
    pub input: InputPrimitive,
    /// What it emits: points, or strips of these.
    pub output: Primitive,
    /// The most vertices that it emits. Any further ones are dropped.
    pub max_vertices: u16,
    /// The invocations for each input primitive.
    pub invocations: u8,
}

impl Default for GeometryModes {
    fn default() -> Self {
        Self {
            input: InputPrimitive::Points,
            output: Primitive::Points,
            max_vertices: 0,
            invocations: 1,
        }
    }
}

/// What a geometry shader reads. The number is that of its vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputPrimitive {
    /// One point.
    Points = 1,
    /// The ends of a line.
    Lines = 2,
    /// The corners of a triangle.
    Triangles = 3,
    /// A line, between the vertices before and after it.
    LinesAdjacency = 4,
    /// Each corner of a triangle, followed by the vertex across the edge that starts there.
    TrianglesAdjacency = 6,
}

impl Primitive {
    /// How many vertices one has.
    pub fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}
