//! Takes the exports of a group, and holds them to the rules of its stage.

use shc_isa::{ExportTarget, Generation, Target};
use shc_sim::{AllocationRequest, Exported, FaultKind, POISON, lanes_of, low_bits};

use super::group::{Group, Shape};
use super::inputs::index_bits;
use super::registers::{Outputs, VertexStage};
use crate::draw::{Geometry, Vertex};
use crate::rsrc::{field, is_set};
use crate::waves::{channels_of, rule};

pub const POSITION_TARGETS: usize = 4;

/// What one wave has exported.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The lanes that have sent each position.
    position_lanes: [u64; POSITION_TARGETS],
    primitive_lanes: u64,
    /// A bit for each parameter.
    parameters: u32,
    has_ended_positions: bool,
}

#[derive(Clone, Copy)]
struct Allocation {
    vertices: usize,
    primitives: usize,
}

/// The data is by the lane's place in the group.
pub struct Exports<'a> {
    stage: &'a VertexStage,
    allocation: Option<Allocation>,
    waves: Vec<Progress>,
    positions: Vec<[[u32; 4]; POSITION_TARGETS]>,
    primitives: Vec<u32>,
    pub parameters: Vec<[u32; 4]>,
}

impl<'a> Exports<'a> {
    pub fn new(stage: &'a VertexStage) -> Self {
        Self {
            stage,
            allocation: None,
            waves: Vec::new(),
            positions: Vec::new(),
            primitives: Vec::new(),
            parameters: Vec::new(),
        }
    }

    /// Forgets the last group.
    pub fn start(&mut self, group: &Group) {
        let stage = self.stage;
        let needs_message = stage.ngg.as_ref().is_some_and(|ngg| !ngg.allocates_itself);
        let [vertices, primitives] = group.room(stage);
        self.allocation = (!needs_message).then_some(Allocation {
            vertices,
            primitives,
        });
        self.waves.clear();
        self.waves.resize(group.waves(stage), Progress::default());
        let lanes = self.lanes();
        self.positions.resize(lanes, Default::default());
        self.primitives.resize(lanes, 0);
        self.parameters.clear();
        (self.parameters).resize(lanes * stage.outputs.parameters, [POISON; 4]);
    }

    /// The lanes of all the group's waves.
    pub fn lanes(&self) -> usize {
        self.waves.len() * self.stage.program.wave_size()
    }

    pub fn allocate(&mut self, request: AllocationRequest) -> Result<(), FaultKind> {
        rule(self.allocation.is_none(), || {
            "`GS_ALLOC_REQ` is sent, but the group's exports are allocated already".into()
        })?;
        rule(request.wave == 0, || {
            "only the first wave of a group sends `GS_ALLOC_REQ`".into()
        })?;
        let vertices = field(request.counts, 11, 0) as usize;
        let primitives = (request.counts >> 12) as usize;
        let lanes = self.lanes();
        rule(vertices.max(primitives) <= lanes, || {
            format!("{lanes} lanes cannot export {vertices} vertices and {primitives} primitives")
        })?;
        if self.stage.target() == Target::Gfx1010 {
            rule(request.follows_barrier || self.waves.len() == 1, || {
                "on gfx1010 a barrier must come before `GS_ALLOC_REQ`".into()
            })?;
            rule(primitives > 0, || {
                "gfx1010 hangs on a group without primitives".into()
            })?;
        }
        self.allocation = Some(Allocation {
            vertices,
            primitives,
        });
        Ok(())
    }

    pub fn take(&mut self, exported: &Exported) -> Result<(), FaultKind> {
        let Exported { export, exec, .. } = *exported;
        if exec == 0 {
            return Ok(());
        }
        // The exports of the other waves stall until the first has sent the message.
        rule(self.allocation.is_some() || exported.wave > 0, || {
            "an export comes before `GS_ALLOC_REQ`".into()
        })?;
        rule(!export.compressed, || {
            "the exports of a vertex shader are never compressed".into()
        })?;
        let outputs = &self.stage.outputs;
        let progress = &mut self.waves[exported.wave as usize];
        let first_lane = exported.wave as usize * self.stage.program.wave_size();
        let once = |is_first| rule(is_first, || "the target is exported twice".into());
        match export.target {
            ExportTarget::Position(index) if usize::from(index) < outputs.positions => {
                let index = usize::from(index);
                once(progress.position_lanes[index] == 0)?;
                rule(!progress.has_ended_positions, || {
                    "a position is exported after the one that has `done`".into()
                })?;
                progress.position_lanes[index] = exec;
                progress.has_ended_positions = export.done;
                for lane in lanes_of(exec) {
                    self.positions[first_lane + lane][index] = channels_of(exported, lane);
                }
            }
            ExportTarget::Parameter(index) if usize::from(index) < outputs.parameters => {
                once(progress.parameters >> index & 1 == 0)?;
                rule(!export.done, || "a parameter never has `done`".into())?;
                progress.parameters |= 1 << index;
                for lane in lanes_of(exec) {
                    let place = (first_lane + lane) * outputs.parameters + usize::from(index);
                    self.parameters[place] = channels_of(exported, lane);
                }
            }
            ExportTarget::Primitive if self.stage.ngg.is_some() => {
                once(progress.primitive_lanes == 0)?;
                rule(export.done, || "a primitive's export lacks `done`".into())?;
                progress.primitive_lanes = exec;
                for lane in lanes_of(exec) {
                    self.primitives[first_lane + lane] = channels_of(exported, lane)[0];
                }
            }
            _ => rule(false, || {
                "the registers give the stage no such target".into()
            })?,
        }
        Ok(())
    }

    /// Checks what can be known when a wave ends.
    pub fn finish_wave(&self, wave: u32) -> Result<(), FaultKind> {
        rule(self.allocation.is_some() || wave > 0, || {
            "the first wave of the group has not sent `GS_ALLOC_REQ`".into()
        })?;
        let progress = &self.waves[wave as usize];
        let has_positions = progress.position_lanes != [0; POSITION_TARGETS];
        rule(progress.has_ended_positions || !has_positions, || {
            "the last position's export lacks `done`".into()
        })
    }

    /// Each vertex and primitive that was allocated must have been exported, and no other.
    fn check_lanes(&self, allocation: Allocation) -> Result<(), FaultKind> {
        let wave_size = self.stage.program.wave_size();
        for (wave, progress) in self.waves.iter().enumerate() {
            let check = |what: &str, lanes: u64, count: usize| {
                let due = low_bits(count.saturating_sub(wave * wave_size).min(wave_size) as u32);
                rule(lanes == due, || {
                    format!(
                        "wave {wave} of a vertex group exports {what} from the lanes {lanes:#x}, \
                         and not from {due:#x}"
                    )
                })
            };
            let positions = &progress.position_lanes[..self.stage.outputs.positions];
            for (name, &lanes) in ["pos0", "pos1", "pos2", "pos3"].iter().zip(positions) {
                check(name, lanes, allocation.vertices)?;
            }
            check(
                "primitives",
                progress.primitive_lanes,
                allocation.primitives,
            )?;
        }
        Ok(())
    }

    /// Adds the group, whose waves have all ended, to `geometry`.
    pub fn finish(
        &self,
        group: &Group,
        shape: Shape,
        geometry: &mut Geometry,
    ) -> Result<(), FaultKind> {
        let allocation = self.allocation.expect("the first wave has ended");
        self.check_lanes(allocation)?;
        let first_vertex = geometry.vertices.len() as u32;
        let vertices = self.positions[..allocation.vertices].iter();
        (geometry.vertices).extend(vertices.map(|vectors| {
            self.stage
                .outputs
                .vertex_of(vectors, self.stage.target().generation())
        }));
        let parameters = allocation.vertices * self.stage.outputs.parameters;
        geometry.parameters.extend(&self.parameters[..parameters]);

        let mut add = |vertices: [u32; 3]| {
            let vertices = shape.provoking_first(vertices);
            let count = allocation.vertices as u32;
            rule(vertices.iter().all(|&vertex| vertex < count), || {
                format!("a primitive has the vertices {vertices:?}, in a group of {count}")
            })?;
            (geometry.primitives).push(vertices.map(|vertex| first_vertex + vertex));
            Ok(())
        };
        if self.stage.ngg.is_none() {
            let mut primitives = group.primitives.iter();
            return primitives.try_for_each(|it| add([0, 1, 2].map(|corner| it.vertices[corner])));
        }
        const IS_NULL: u32 = 31;
        let bits = index_bits(self.stage.target().generation());
        let index = |word, corner| field(word, (corner + 1) * bits - 2, corner * bits);
        let outputs = &self.stage.outputs;
        let words = self.primitives[..allocation.primitives].iter().enumerate();
        for (lane, &word) in words.filter(|&(_, &word)| !is_set(word, IS_NULL)) {
            add([0, 1, 2].map(|corner| index(word, corner)))?;
            if outputs.has_primitive_parameters {
                let own = &self.parameters[lane * outputs.parameters..][..outputs.parameters];
                geometry.primitive_parameters.extend(own);
            }
        }
        Ok(())
    }
}

impl Outputs {
    pub fn vertex_of(
        &self,
        vectors: &[[u32; 4]; POSITION_TARGETS],
        generation: Generation,
    ) -> Vertex {
        let vector = |target: Option<usize>| target.map_or([0; 4], |target| vectors[target]);
        let [point_size, _, layer_and_viewport, _] = vector(self.misc_vector);
        let is_gfx9 = generation == Generation::Gfx9;
        let layer = field(layer_and_viewport, if is_gfx9 { 10 } else { 12 }, 0);
        let distances = self.distance_vectors.map(vector);
        Vertex {
            position: vectors[0].map(f32::from_bits),
            point_size: self.has_point_size.then_some(f32::from_bits(point_size)),
            layer: self.has_layer.then_some(layer),
            viewport: (self.has_viewport).then_some(field(layer_and_viewport, 19, 16)),
            distances: std::array::from_fn(|at| f32::from_bits(distances[at / 4][at % 4])),
        }
    }
}
