//! Gathers primitives and their vertices into a group, and gives its waves their first values.
//!
//! A group of the legacy stage is one wave, whose primitives the shader never sees.

use shc_abi::FIRST_NGG_USER_SGPR;
use shc_isa::{Generation, Reg};
use shc_sim::{FaultKind, NewWave, POISON, low_bits};

use super::registers::{Indices, Ngg, VertexStage};
use crate::draw::AssembledPrimitive;
use crate::waves::Packing;

/// A vertex is shared only with primitives that come this few vertices after it.
const REUSE_DEPTH: usize = 32;
/// A group's offset in the attribute ring is counted in these.
pub const RING_OFFSET_UNIT: usize = 512;

#[derive(Clone, Copy)]
struct InputVertex {
    index: u32,
    instance: u32,
    /// The id of the primitive that it was added to provoke.
    primitive_id: Option<u32>,
}

/// The vertices of a primitive, by their places in the group.
#[derive(Clone, Copy)]
pub struct InputPrimitive {
    pub vertices: [u32; 3],
    id: u32,
}

/// What the primitives of a draw have in common.
#[derive(Clone, Copy)]
pub struct Shape {
    pub corners: usize,
    /// The corner at which the shader finds the provoking vertex.
    pub provoking: usize,
}

impl Shape {
    /// The vertices as the shader sees them, from a list that starts with the provoking one. The
    /// corners that the primitive lacks are 0.
    fn rotated(self, vertices: [u32; 3]) -> [u32; 3] {
        let mut rotated = [0; 3];
        for corner in 0..self.corners {
            rotated[(corner + self.provoking) % self.corners] = vertices[corner];
        }
        rotated
    }

    /// The way back, after which a point or a line repeats its last vertex.
    pub fn provoking_first(self, vertices: [u32; 3]) -> [u32; 3] {
        let last = self.corners - 1;
        [0, 1, 2].map(|corner| vertices[(last.min(corner) + self.provoking) % self.corners])
    }
}

#[derive(Default)]
pub struct Group {
    vertices: Vec<InputVertex>,
    pub primitives: Vec<InputPrimitive>,
    /// In bytes.
    pub ring_offset: usize,
}

impl Group {
    /// Takes some primitives from the front of `rest`, at least one.
    pub fn gather(
        &mut self,
        stage: &VertexStage,
        shape: Shape,
        rest: &mut &[AssembledPrimitive],
        packing: &mut Packing,
    ) {
        let (most_vertices, most_primitives) = match &stage.ngg {
            Some(ngg) => (ngg.most_vertices, ngg.most_primitives),
            None => (stage.program.wave_size(), usize::MAX),
        };
        let most_vertices = packing.up_to(most_vertices).max(shape.corners);
        self.vertices.clear();
        self.primitives.clear();
        while let Some(primitive) = rest.first()
            && self.primitives.len() < most_primitives
        {
            let before = self.vertices.len();
            let mut vertices = [0; 3];
            for (corner, place) in vertices[..shape.corners].iter_mut().enumerate() {
                let carries_id = corner == 0 && stage.separates_provoking_vertices;
                let vertex = InputVertex {
                    index: primitive.indices[corner],
                    instance: primitive.instance,
                    primitive_id: carries_id.then_some(primitive.id),
                };
                *place = self.place_of(vertex, packing) as u32;
            }
            if self.vertices.len() > most_vertices {
                return self.vertices.truncate(before);
            }
            self.primitives.push(InputPrimitive {
                vertices: shape.rotated(vertices),
                id: primitive.id,
            });
            *rest = &rest[1..];
        }
    }

    fn place_of(&mut self, vertex: InputVertex, packing: &mut Packing) -> usize {
        let count = self.vertices.len();
        let is_same = |&place: &usize| {
            let known = self.vertices[place];
            (known.index, known.instance) == (vertex.index, vertex.instance)
        };
        match (count.saturating_sub(REUSE_DEPTH)..count).rfind(is_same) {
            Some(place) if vertex.primitive_id.is_none() && !packing.strays() => place,
            _ => {
                self.vertices.push(vertex);
                count
            }
        }
    }

    pub fn vertex_count(&self) -> usize {
        self.vertices.len()
    }

    pub fn waves(&self, stage: &VertexStage) -> usize {
        let lanes = self.vertices.len().max(self.primitives.len());
        let waves = lanes.div_ceil(stage.program.wave_size());
        if stage.ngg.is_some() { waves } else { 1 }
    }

    pub fn initialize(&self, stage: &VertexStage, wave: &mut NewWave) -> Result<(), FaultKind> {
        match &stage.ngg {
            Some(ngg) => self.initialize_ngg(stage, ngg, wave),
            None => self.initialize_legacy(stage, wave),
        }
    }

    fn initialize_legacy(&self, stage: &VertexStage, wave: &mut NewWave) -> Result<(), FaultKind> {
        const PRIMITIVE_ID: u32 = 2;
        let is_gfx9 = stage.target().generation() == Generation::Gfx9;
        let instance_id = if is_gfx9 { 1 } else { 3 };
        wave.set_scalar_pair(Reg::EXEC, low_bits(self.vertices.len() as u32));
        stage.program.set_sgprs(wave, &[]);
        let mut vgprs = Vgprs::new(wave, &self.vertices, 0, stage.last_vertex_vgpr);
        vgprs.fill(0, |vertex| vertex.index)?;
        vgprs.fill(instance_id, |vertex| vertex.instance)?;
        vgprs.fill(PRIMITIVE_ID, |vertex| vertex.primitive_id.unwrap_or(POISON))
    }

    fn initialize_ngg(
        &self,
        stage: &VertexStage,
        ngg: &Ngg,
        wave: &mut NewWave,
    ) -> Result<(), FaultKind> {
        let wave_size = stage.program.wave_size();
        let index = wave.index;
        let vertices = self.vertices.chunks(wave_size).nth(index as usize);
        let vertices = vertices.unwrap_or_default();
        let primitives = self.primitives.chunks(wave_size).nth(index as usize);
        let primitives = primitives.unwrap_or_default();

        // The other fields of these SGPRs count waves and groups, for the stages that need order.
        let group_info = POISON & 0xfff
            | (self.vertices.len() as u32) << 12
            | (self.primitives.len() as u32) << 22;
        let wave_info = vertices.len() as u32
            | (primitives.len() as u32) << 8
            | POISON & 0xff << 16
            | index << 24
            | (self.waves(stage) as u32) << 28;
        let ring_offset = POISON & !0x7fff | (self.ring_offset / RING_OFFSET_UNIT) as u32;
        let scratch_offset = stage.program.set_up_scratch(wave);
        let offset = ngg.ring.map(|_| ring_offset).or(scratch_offset);
        let [s0, s1] = ngg.first_sgprs;
        let system = [
            s0,
            s1,
            group_info,
            wave_info,
            POISON,
            offset.unwrap_or(POISON),
        ];
        let user = (FIRST_NGG_USER_SGPR.into()..).zip(&stage.program.user_sgprs);
        for (number, &value) in (0..).zip(&system).chain(user) {
            wave.set_scalar(Reg::sgpr(number), value);
        }

        let generation = stage.target().generation();
        let is_gfx12 = generation == Generation::Gfx12;
        let mut vgprs = Vgprs::new(wave, primitives, 0, ngg.last_primitive_vgpr);
        match ngg.indices {
            Indices::Packed => vgprs.fill(0, |primitive| {
                let vertices = primitive.vertices.into_iter().rev();
                vertices.fold(0, |packed, vertex| {
                    packed << index_bits(generation) | vertex
                })
            })?,
            Indices::Halves { scale } => {
                let half =
                    |it: &InputPrimitive, corner: usize| (it.vertices[corner] * scale) & 0xffff;
                vgprs.fill(0, |primitive| half(primitive, 0) | half(primitive, 1) << 16)?;
                vgprs.fill(1, |primitive| half(primitive, 2) | POISON << 16)?;
            }
        }
        vgprs.fill(if is_gfx12 { 1 } else { 2 }, |primitive| primitive.id)?;
        if !is_gfx12 {
            // The invocation of a geometry shader, and the edge flags.
            vgprs.fill(3, |_| 0)?;
        }

        let first = if is_gfx12 { 3 } else { 5 };
        let mut vgprs = Vgprs::new(wave, vertices, first, stage.last_vertex_vgpr);
        vgprs.fill(0, |vertex| vertex.index)?;
        vgprs.fill(if is_gfx12 { 1 } else { 3 }, |vertex| vertex.instance)
    }
}

/// The distance between the vertex indices in a primitive's dword. The last bit of each is a flag.
pub fn index_bits(generation: Generation) -> u32 {
    if generation == Generation::Gfx12 {
        9
    } else {
        10
    }
}

/// The VGPRs that tell each lane of one item, a vertex or a primitive.
struct Vgprs<'a, 'w, T> {
    wave: &'a mut NewWave<'w>,
    items: &'a [T],
    first: u32,
    /// The chip fills none past this, which counts from `first`.
    last: u32,
}

impl<'a, 'w, T> Vgprs<'a, 'w, T> {
    fn new(wave: &'a mut NewWave<'w>, items: &'a [T], first: u32, last: u32) -> Self {
        Self {
            wave,
            items,
            first,
            last,
        }
    }

    fn fill(&mut self, index: u32, value: impl Fn(&T) -> u32) -> Result<(), FaultKind> {
        if index > self.last {
            return Ok(());
        }
        let lanes = low_bits(self.items.len() as u32);
        let vgpr = Reg::vgpr(self.first + index);
        (self.wave).set_lanes(vgpr, lanes, |lane| value(&self.items[lane]))
    }
}
