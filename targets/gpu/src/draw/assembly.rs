//! The input assembler: reads a draw's indices, and groups them into primitives.

use shc_sim::{Fault, Memory};
use shc_texture::TexelMemory;

use super::command::{Draw, Indices};
use super::stages::AssembledPrimitive;
use super::state::{ProvokingVertex, Topology};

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
        let mut primitives = Vec::new();
        while primitives.len() < most && self.instance < self.draw.vertices.instances {
            if self.vertices_read == self.draw.vertices.count {
                self.next_instance();
                continue;
            }
            match self.read_vertex()? {
                Some(vertex) => self.strip.push(vertex),
                None => self.strip = Strip::default(),
            }
            let provoking = state.rasterization.provoking_vertex;
            if let Some(indices) = self.strip.completed(state.topology, provoking) {
                primitives.push(AssembledPrimitive {
                    indices,
                    instance: self.instance,
                    id: self.primitives_made,
                });
                self.primitives_made += 1;
            }
        }
        Ok(primitives)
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

    /// The number of the next vertex, or nothing for the index that restarts.
    fn read_vertex(&mut self) -> Result<Option<u32>, Fault> {
        let place = self.vertices_read;
        self.vertices_read += 1;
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
    /// The latest, and then those before it.
    recent: [u32; 6],
}

impl Strip {
    fn push(&mut self, vertex: u32) {
        if self.length == 0 {
            self.first = vertex;
        }
        self.length += 1;
        self.recent.copy_within(..5, 1);
        self.recent[0] = vertex;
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
        };
        let further = self.length.checked_sub(first)?;
        if further % step != 0 {
            return None;
        }
        // Every other triangle of a strip is turned over, so that all wind alike.
        let is_turned = further / step % 2 == 1;
        let back = self.recent;
        // With the corners comes the place among them of the one that is drawn last.
        let (mut corners, last) = match topology {
            PointList => ([back[0]; 3], 0),
            LineList | LineStrip => ([back[1], back[0], 0], 1),
            LineListWithAdjacency | LineStripWithAdjacency => ([back[2], back[1], 0], 1),
            TriangleStrip if is_turned => ([back[2], back[0], back[1]], 1),
            TriangleList | TriangleStrip => ([back[2], back[1], back[0]], 2),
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
