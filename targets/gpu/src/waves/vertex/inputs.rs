//! The first values of the waves of a group.

use shc_abi::FIRST_NGG_USER_SGPR;
use shc_isa::{Generation, Reg};
use shc_sim::{FaultKind, NewWave, POISON, low_bits};

use super::group::{Group, InputPrimitive, InputVertex, MOST_CORNERS, Source};
use super::merged::{Indices, Merged};
use super::registers::{Ngg, VertexStage};
use crate::waves::program::Program;

/// A group's offset in the attribute ring is counted in these.
pub const RING_OFFSET_UNIT: usize = 512;

impl Group {
    /// The vertices and the primitives that a group has room to export. A geometry shader gets a
    /// lane for each that its invocations may emit.
    pub fn room(&self, stage: &VertexStage) -> [usize; 2] {
        let threads = self.primitives.len();
        match stage.ngg.as_ref().map(|ngg| ngg.merged.geometry) {
            None => [self.vertices.len(), 0],
            Some(None) => [self.vertices.len(), threads],
            Some(Some(shader)) => [threads * shader.most_vertices; 2],
        }
    }

    pub fn waves(&self, stage: &VertexStage) -> usize {
        match stage.ngg {
            Some(_) => self.merged_waves(&stage.program, self.room(stage)[0]),
            None => 1,
        }
    }

    /// The waves of a merged stage that has at least so many lanes.
    pub fn merged_waves(&self, program: &Program, lanes: usize) -> usize {
        let lanes = lanes.max(self.vertices.len()).max(self.primitives.len());
        lanes.div_ceil(program.wave_size())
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
        wave.set_scalar_pair(Reg::EXEC, low_bits(self.vertices.len() as u32));
        let mut vgprs = Vgprs::new(wave, &self.vertices, 0, stage.last_vertex_vgpr);
        vgprs.fill_vertices(if is_gfx9 { 1 } else { 3 })?;
        match self.offchip_offset {
            // The SGPR before it belongs to transform feedback.
            Some(offset) => stage.program.set_sgprs(wave, &[POISON, offset]),
            None => {
                vgprs.fill(PRIMITIVE_ID, |vertex| vertex.primitive_id.unwrap_or(POISON))?;
                stage.program.set_sgprs(wave, &[]);
            }
        }
        Ok(())
    }

    fn initialize_ngg(
        &self,
        stage: &VertexStage,
        ngg: &Ngg,
        wave: &mut NewWave,
    ) -> Result<(), FaultKind> {
        // The other fields of this SGPR count groups, for the stages that need order.
        let [vertices, primitives] = self.room(stage).map(|count| count as u32);
        let ring_offset = POISON & !0x7fff | (self.ring_offset / RING_OFFSET_UNIT) as u32;
        let own = MergedSgprs {
            of_group: POISON & 0xfff | vertices << 12 | primitives << 22,
            message_id: POISON & 0xff,
            waves: self.waves(stage),
            attribute_offset: ngg.ring.map(|_| ring_offset),
        };
        self.initialize_merged(&stage.program, &ngg.merged, own, wave)
    }

    /// For a wave of the geometry stage, whose lanes each have up to one vertex and one primitive.
    pub fn initialize_merged(
        &self,
        program: &Program,
        merged: &Merged,
        own: MergedSgprs,
        wave: &mut NewWave,
    ) -> Result<(), FaultKind> {
        let index = wave.index;
        let vertices = share_of(&self.vertices, program, index);
        let primitives = share_of(&self.primitives, program, index);
        let wave_info = vertices.len() as u32
            | (primitives.len() as u32) << 8
            | own.message_id << 16
            | index << 24
            | (own.waves as u32) << 28;
        let offchip_offset = self.offchip_offset.unwrap_or(POISON);
        let system = [own.of_group, wave_info, offchip_offset];
        set_merged_sgprs(
            program,
            merged.first_sgprs,
            system,
            own.attribute_offset,
            wave,
        );

        let generation = program.kernel.config.target.generation();
        // No count reaches v4. A triangle with its adjacent vertices fills all five.
        let last = match self.corners {
            MOST_CORNERS if generation < Generation::Gfx12 => 4,
            _ => merged.last_primitive_vgpr,
        };
        let mut vgprs = Vgprs::new(wave, primitives, 0, last);
        vgprs.fill_primitives(merged, generation)?;
        let (first, instance_id) = match generation {
            Generation::Gfx9 => (5, 1),
            Generation::Gfx10 | Generation::Gfx11 => (5, 3),
            Generation::Gfx12 => (3, 1),
        };
        Vgprs::new(wave, vertices, first, merged.last_vertex_vgpr).fill_vertices(instance_id)
    }
}

/// What NGG and the legacy geometry stage give a wave differently.
#[derive(Clone, Copy)]
pub struct MergedSgprs {
    /// The value of s2.
    pub of_group: u32,
    /// The byte that a wave's messages name it by.
    pub message_id: u32,
    pub waves: usize,
    pub attribute_offset: Option<u32>,
}

/// The items of a group that the lanes of one wave have.
pub fn share_of<'a, T>(items: &'a [T], program: &Program, wave: u32) -> &'a [T] {
    let share = items.chunks(program.wave_size()).nth(wave as usize);
    share.unwrap_or_default()
}

/// Writes the SGPRs of any merged stage. On a chip that needs no scratch offset, s5 is `sixth`.
pub fn set_merged_sgprs(
    program: &Program,
    [s0, s1]: [u32; 2],
    [s2, s3, s4]: [u32; 3],
    sixth: Option<u32>,
    wave: &mut NewWave,
) {
    let s5 = sixth.or(program.set_up_scratch(wave)).unwrap_or(POISON);
    let user = (FIRST_NGG_USER_SGPR.into()..).zip(&program.user_sgprs);
    for (number, &value) in (0..).zip(&[s0, s1, s2, s3, s4, s5]).chain(user) {
        wave.set_scalar(Reg::sgpr(number), value);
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
pub struct Vgprs<'a, 'w, T> {
    wave: &'a mut NewWave<'w>,
    items: &'a [T],
    first: u32,
    /// The chip fills none past this, which counts from `first`.
    last: u32,
}

impl<'a, 'w, T> Vgprs<'a, 'w, T> {
    pub fn new(wave: &'a mut NewWave<'w>, items: &'a [T], first: u32, last: u32) -> Self {
        Self {
            wave,
            items,
            first,
            last,
        }
    }

    pub fn fill(&mut self, index: u32, value: impl Fn(&T) -> u32) -> Result<(), FaultKind> {
        if index > self.last {
            return Ok(());
        }
        let lanes = low_bits(self.items.len() as u32);
        let vgpr = Reg::vgpr(self.first + index);
        (self.wave).set_lanes(vgpr, lanes, |lane| value(&self.items[lane]))
    }
}

impl Vgprs<'_, '_, InputVertex> {
    /// The instance of a fetched vertex goes to the VGPR `instance_id`.
    fn fill_vertices(&mut self, instance_id: u32) -> Result<(), FaultKind> {
        let places = match self.items.first().map(|vertex| vertex.source) {
            Some(Source::Evaluated { .. }) => &[0, 1, 2, 3][..],
            _ => &[0, instance_id],
        };
        places.iter().enumerate().try_for_each(|(value, &place)| {
            self.fill(place, |vertex| match vertex.source {
                Source::Fetched { index, instance } => [index, instance][value],
                Source::Evaluated {
                    coordinates: [u, v],
                    place,
                    patch_id,
                } => [u, v, place, patch_id][value],
            })
        })
    }
}

impl Vgprs<'_, '_, InputPrimitive> {
    fn fill_primitives(
        &mut self,
        merged: &Merged,
        generation: Generation,
    ) -> Result<(), FaultKind> {
        let packed = |primitive: &InputPrimitive, first: usize| {
            let vertices = primitive.vertices[first..first + 3].iter().rev();
            vertices.fold(0, |packed, vertex| {
                packed << index_bits(generation) | vertex
            })
        };
        if generation == Generation::Gfx12 {
            self.fill(0, |it| packed(it, 0) | it.invocation << 27)?;
            self.fill(1, |it| it.id)?;
            return match merged.geometry {
                Some(_) => self.fill(2, |it| packed(it, 3)),
                None => Ok(()),
            };
        }
        self.fill(2, |it| it.id)?;
        // Above the invocation are the edge flags.
        self.fill(3, |it| it.invocation)?;
        let Indices::Halves { scale } = merged.indices else {
            return self.fill(0, |it| packed(it, 0));
        };
        let half = |it: &InputPrimitive, corner: usize| (it.vertices[corner] * scale) & 0xffff;
        let pair = |it: &InputPrimitive, first| half(it, first) | half(it, first + 1) << 16;
        self.fill(0, |it| pair(it, 0))?;
        if merged.geometry.is_none() {
            return self.fill(1, |it| half(it, 2) | POISON << 16);
        }
        self.fill(1, |it| pair(it, 2))?;
        self.fill(4, |it| pair(it, 4))
    }
}
