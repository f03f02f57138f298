//! Gathers primitives and their vertices into a group.
//!
//! A group of the legacy vertex stage is one wave, whose primitives the shader never sees.

use crate::draw::{AssembledPrimitive, WholePrimitive};
use crate::waves::Packing;

/// A vertex is shared only with primitives that come this few vertices after it.
const REUSE_DEPTH: usize = 32;
/// Those of a triangle with its adjacent vertices.
pub const MOST_CORNERS: usize = 6;

/// What the lane of a vertex is told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// One of the input assembler. A copy shader's index is a place in the ring that it reads.
    Fetched { index: u32, instance: u32 },
    /// One of the tessellator.
    Evaluated {
        /// The bits of u and v.
        coordinates: [u32; 2],
        /// The patch's place in the group that its control shader ran in.
        place: u32,
        patch_id: u32,
    },
}

/// A primitive that waits for its group.
#[derive(Clone, Copy)]
pub struct Arriving {
    /// In the order in which a shader sees them. The primitive has only the first few.
    pub sources: [Source; MOST_CORNERS],
    pub id: u32,
    /// That of the geometry shader, for each of which the primitive arrives again.
    pub invocation: u32,
}

impl Arriving {
    pub fn new(id: u32, source: impl FnMut(usize) -> Source) -> Self {
        Self {
            sources: std::array::from_fn(source),
            id,
            invocation: 0,
        }
    }

    pub fn for_each_of(&self, invocations: u32) -> impl Iterator<Item = Self> {
        (0..invocations).map(|invocation| {
            let mut again = *self;
            again.invocation = invocation;
            again
        })
    }

    pub fn assembled(primitive: &AssembledPrimitive, shape: Shape) -> Self {
        Self::new(primitive.id, |corner| Source::Fetched {
            index: primitive.indices[(corner + shape.corners - shape.provoking) % shape.corners],
            instance: primitive.instance,
        })
    }

    pub fn whole(primitive: &WholePrimitive) -> Self {
        Self::new(primitive.id, |corner| Source::Fetched {
            index: primitive.indices[corner],
            instance: primitive.instance,
        })
    }
}

#[derive(Clone, Copy)]
pub struct InputVertex {
    pub source: Source,
    /// The id of the primitive that it was added to provoke.
    pub primitive_id: Option<u32>,
}

/// What the lane of a primitive is told.
#[derive(Clone, Copy)]
pub struct InputPrimitive {
    /// Places in the group. The corners that the primitive lacks are 0.
    pub vertices: [u32; MOST_CORNERS],
    pub id: u32,
    pub invocation: u32,
}

/// What the primitives of a draw have in common.
#[derive(Clone, Copy)]
pub struct Shape {
    pub corners: usize,
    /// The corner at which the shader finds the provoking vertex.
    pub provoking: usize,
}

impl Shape {
    /// From the shader's order to the rasteriser's, where a point or a line repeats its last vertex.
    pub fn provoking_first(self, vertices: [u32; 3]) -> [u32; 3] {
        let last = self.corners - 1;
        [0, 1, 2].map(|corner| vertices[(last.min(corner) + self.provoking) % self.corners])
    }
}

/// What a stage's registers say of the size of its groups.
#[derive(Clone, Copy)]
pub struct Limits {
    pub vertices: usize,
    /// The chip looks at that limit only after it has added a whole primitive.
    pub overshoots: bool,
    pub primitives: usize,
    /// The invocations for one primitive that stay together.
    pub invocations: usize,
    /// No two primitives have the same provoking vertex, so that it can carry their ids.
    pub separates_provoking_vertices: bool,
}

impl Limits {
    pub fn most_vertices(&self, corners: usize) -> usize {
        self.vertices + if self.overshoots { corners - 1 } else { 0 }
    }
}

#[derive(Default)]
pub struct Group {
    pub vertices: Vec<InputVertex>,
    /// Each invocation of a geometry shader has one.
    pub primitives: Vec<InputPrimitive>,
    /// The vertices of each of those.
    pub corners: usize,
    /// The bytes before its part of the attribute ring.
    pub ring_offset: usize,
    /// The bytes before its patches in the off-chip ring, if it has patches.
    pub offchip_offset: Option<u32>,
}

impl Group {
    /// Takes some primitives from the front of `rest`, at least one.
    pub fn gather(
        &mut self,
        limits: &Limits,
        shape: Shape,
        rest: &mut &[Arriving],
        packing: &mut Packing,
    ) {
        let most_vertices = packing.up_to(limits.most_vertices(shape.corners));
        let most_vertices = most_vertices.max(shape.corners);
        self.corners = shape.corners;
        self.vertices.clear();
        self.primitives.clear();
        while let Some(invocations) = rest.get(..limits.invocations)
            && self.primitives.len() / limits.invocations < limits.primitives
        {
            let before = self.vertices.len();
            let primitive = &invocations[0];
            let mut vertices = [0; MOST_CORNERS];
            for (corner, place) in vertices[..shape.corners].iter_mut().enumerate() {
                let carries_id = corner == shape.provoking && limits.separates_provoking_vertices;
                let vertex = InputVertex {
                    source: primitive.sources[corner],
                    primitive_id: carries_id.then_some(primitive.id),
                };
                *place = self.place_of(vertex, packing) as u32;
            }
            if self.vertices.len() > most_vertices {
                return self.vertices.truncate(before);
            }
            (self.primitives).extend(invocations.iter().map(|it| InputPrimitive {
                vertices,
                id: it.id,
                invocation: it.invocation,
            }));
            *rest = &rest[limits.invocations..];
        }
    }

    fn place_of(&mut self, vertex: InputVertex, packing: &mut Packing) -> usize {
        let count = self.vertices.len();
        let is_same = |&place: &usize| self.vertices[place].source == vertex.source;
        match (count.saturating_sub(REUSE_DEPTH)..count).rfind(is_same) {
            Some(place) if vertex.primitive_id.is_none() && !packing.strays() => place,
            _ => {
                self.vertices.push(vertex);
                count
            }
        }
    }
}
