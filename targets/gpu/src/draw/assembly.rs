//! The input assembler: reads a draw's indices, and groups them into primitives.

use shc_sim::{Fault, Memory};
use shc_texture::TexelMemory;

use super::command::{Draw, Indices};
use super::stages::AssembledPrimitive;
use super::state::{ProvokingVertex, Topology};

const MAX_PATCH_POINTS: usize = shc_abi::MAX_PATCH_POINTS as usize;

/// A patch, or a primitive with its adjacent vertices.
#[derive(Clone, Copy)]
pub struct WholePrimitive {
    /// It starts with the numbers of the vertices, in the order in which a shader sees them.
    pub indices: [u32; MAX_PATCH_POINTS],
    pub instance: u32,
    /// Its number within its instance.
    pub id: u32,
}

/// Goes through the vertices of each instance in turn.
pub struct Assembler<'a> {
    draw: &'a Draw<'a>,
    memory: &'a Memory,
    instance: u32,
    /// How many of the instance's vertices have been read.
    vertices_read: u32,
    /// How many primitives those have made.
    primitives_made: u32,
    strip: Strip,
}

impl<'a> Assembler<'a> {
    pub fn new(draw: &'a Draw<'a>, memory: &'a Memory) -> Self {
        Self {
            draw,
            memory,
            instance: 0,
            vertices_read: 0,
            primitives_made: 0,
            strip: Strip::default(),
        }
    }

    /// The next primitives, up to `most`. There are none once the draw has ended.
    pub fn take(&mut self, most: usize) -> Result<Vec<AssembledPrimitive>, Fault> {
        let state = self.draw.state;
        let provoking = state.rasterization.provoking_vertex;
        self.take_with(most, |assembler| {
            let indices = assembler.strip.completed(state.topology, provoking);
            Ok(indices.map(|indices| AssembledPrimitive {
                indices,
                instance: assembler.instance,
                id: assembler.primitives_made,
            }))
        })
    }

    /// The same for patches of so many points.
    pub fn take_patches(
        &mut self,
        points: usize,
        most: usize,
    ) -> Result<Vec<WholePrimitive>, Fault> {
        self.take_with(most, |assembler| {
            let length = assembler.strip.length;
            let is_complete = length > 0 && length.is_multiple_of(points as u32);
            Ok(is_complete.then(|| assembler.whole(&assembler.strip.latest(points)[..points])))
        })
    }

    /// The same for the input of a geometry shader.
    pub fn take_with_adjacency(&mut self, most: usize) -> Result<Vec<WholePrimitive>, Fault> {
        let state = self.draw.state;
        let provoking = state.rasterization.provoking_vertex;
        let count = state.topology.corners_with_adjacency();
        self.take_with(most, |assembler| {
            let Some(mut corners) = assembler.strip.completed(state.topology, provoking) else {
                return Ok(None);
            };
            Ok(Some(match state.topology {
                Topology::TriangleStripWithAdjacency => {
                    assembler.whole(&assembler.triangle_of_strip(provoking)?)
                }
                _ if count > 3 => assembler.whole(&assembler.strip.latest(count)[..count]),
                _ => {
                    if provoking == ProvokingVertex::Last {
                        corners[..count].rotate_left(1);
                    }
                    assembler.whole(&corners[..count])
                }
            }))
        })
    }

    /// `completed` gives the primitive that the latest vertex completes.
    fn take_with<T>(
        &mut self,
        most: usize,
        completed: impl Fn(&Self) -> Result<Option<T>, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut primitives = Vec::new();
        while primitives.len() < most && self.instance < self.draw.vertices.instances {
            if self.vertices_read == self.draw.vertices.count {
                self.next_instance();
                continue;
            }
            match self.vertex_at(self.vertices_read)? {
                Some(vertex) => self.strip.push(vertex),
                None => self.strip = Strip::default(),
            }
            self.vertices_read += 1;
            if let Some(primitive) = completed(self)? {
                primitives.push(primitive);
                self.primitives_made += 1;
            }
        }
        Ok(primitives)
    }

    fn whole(&self, indices: &[u32]) -> WholePrimitive {
        let mut primitive = WholePrimitive {
            indices: [0; MAX_PATCH_POINTS],
            instance: self.instance,
            id: self.primitives_made,
        };
        primitive.indices[..indices.len()].copy_from_slice(indices);
        primitive
    }

    /// The latest triangle of a strip with adjacency. Each corner is followed by the vertex beyond
    /// the edge to the next. Beyond two edges lie the corners of the strip's own triangles.
    fn triangle_of_strip(&self, provoking: ProvokingVertex) -> Result<[u32; 6], Fault> {
        let strip = &self.strip;
        let [first, outside, second, beside, third, last] =
            [5, 4, 3, 2, 1, 0].map(|it| strip.back(it));
        let behind = if strip.length > 6 {
            strip.back(7)
        } else {
            outside
        };
        let coming = |ahead| match self.vertices_read.checked_add(ahead) {
            Some(place) if place < self.draw.vertices.count => self.vertex_at(place),
            _ => Ok(None),
        };
        let ahead = coming(1)?.and(coming(0)?).unwrap_or(last);
        let is_turned = (strip.length / 2).is_multiple_of(2);
        Ok(match (is_turned, provoking) {
            (false, _) => [first, behind, second, ahead, third, beside],
            (true, ProvokingVertex::First) => [first, beside, third, ahead, second, behind],
            (true, ProvokingVertex::Last) => [second, behind, first, beside, third, ahead],
        })
    }

    fn next_instance(&mut self) {
        self.instance = match self.primitives_made {
            // Every instance has the same indices, so no other would make a primitive.
            0 => self.draw.vertices.instances,
            _ => self.instance + 1,
        };
        self.vertices_read = 0;
        self.primitives_made = 0;
        self.strip = Strip::default();
    }

    /// The number of a vertex, or nothing for the index that restarts.
    fn vertex_at(&self, place: u32) -> Result<Option<u32>, Fault> {
        let Some(indices) = self.draw.vertices.indices else {
            return Ok(Some(place));
        };
        let index = indices.read(self.memory, place)?;
        let all_ones = u32::MAX >> (32 - 8 * indices.kind as u32);
        let restarts = self.draw.state.primitive_restart && index == all_ones;
        Ok((!restarts).then_some(index))
    }
}

impl Indices {
    fn read(&self, memory: &Memory, place: u32) -> Result<u32, Fault> {
        let size = self.kind as u64;
        let offset = u64::from(place) * size;
        if offset + size > self.bytes {
            return Ok(0);
        }
        Ok(memory.load(self.address.wrapping_add(offset), size as usize)? as u32)
    }
}

/// The vertices since the instance began, or since the last restart.
#[derive(Default)]
struct Strip {
    length: u32,
    first: u32,
    /// The latest, each at its place in the strip modulo their number.
    recent: [u32; MAX_PATCH_POINTS],
}

impl Strip {
    fn push(&mut self, vertex: u32) {
        if self.length == 0 {
            self.first = vertex;
        }
        self.recent[self.length as usize % MAX_PATCH_POINTS] = vertex;
        self.length += 1;
    }

    /// The vertex that came so many before the latest.
    fn back(&self, steps: usize) -> u32 {
        self.recent[(self.length as usize).wrapping_sub(1 + steps) % MAX_PATCH_POINTS]
    }

    /// It starts with so many of the latest, in their order.
    fn latest(&self, count: usize) -> [u32; MAX_PATCH_POINTS] {
        std::array::from_fn(|place| self.back(count.saturating_sub(1 + place)))
    }

    /// The primitive that the latest vertex completes, with its provoking vertex first. A point or
    /// a line repeats its last.
    fn completed(&self, topology: Topology, provoking: ProvokingVertex) -> Option<[u32; 3]> {
        use Topology::*;
        // The vertices that the first primitive takes, and those that each further one adds.
        let (first, step) = match topology {
            PointList => (1, 1),
            LineList => (2, 2),
            LineStrip => (2, 1),
            TriangleList => (3, 3),
            TriangleStrip | TriangleFan => (3, 1),
            LineListWithAdjacency => (4, 4),
            LineStripWithAdjacency => (4, 1),
            TriangleListWithAdjacency => (6, 6),
            TriangleStripWithAdjacency => (6, 2),
            PatchList => return None,
        };
        let further = self.length.checked_sub(first)?;
        if further % step != 0 {
            return None;
        }
        // Every other triangle of a strip is turned over, so that all wind alike.
        let is_turned = further / step % 2 == 1;
        let back = [0, 1, 2, 3, 4, 5].map(|steps| self.back(steps));
        // With the corners comes the place among them of the one that is drawn last.
        let (mut corners, last) = match topology {
            PointList => ([back[0]; 3], 0),
            LineList | LineStrip => ([back[1], back[0], 0], 1),
            LineListWithAdjacency | LineStripWithAdjacency => ([back[2], back[1], 0], 1),
            TriangleStrip if is_turned => ([back[2], back[0], back[1]], 1),
            TriangleList | TriangleStrip | PatchList => ([back[2], back[1], back[0]], 2),
            TriangleFan => ([back[1], back[0], self.first], 1),
            TriangleStripWithAdjacency if is_turned => ([back[5], back[1], back[3]], 1),
            TriangleListWithAdjacency | TriangleStripWithAdjacency => {
                ([back[5], back[3], back[1]], 2)
            }
        };
        let count = topology.corners();
        if provoking == ProvokingVertex::Last {
            corners[..count].rotate_left(last);
        }
        corners[2] = corners[count - 1];
        Some(corners)
    }
}
