//! Takes the exports of a mesh group, and holds them to the rules of its stage.
//!
//! A vertex or a primitive has its place in a *row*, which is as wide as a wave. On gfx1030 a wave
//! exports the row of its own index. Later chips take the row from m0.

use shc_isa::{ExportTarget, Generation};
use shc_sim::{AllocationRequest, Exported, FaultKind, POISON, lanes_of, low_bits};

use super::registers::{FastLaunch, MeshStage};
use crate::draw::{Destination, Geometry};
use crate::rsrc::{field, is_set};
use crate::waves::vertex::{POSITION_TARGETS, Shape, index_bits};
use crate::waves::{channels_of, rule};

/// What has been exported of one row.
#[derive(Clone, Copy, Default)]
struct Row {
    position_lanes: [u64; POSITION_TARGETS],
    primitive_lanes: u64,
    /// A bit for each parameter.
    parameters: u32,
    has_ended_positions: bool,
}

#[derive(Clone, Copy)]
struct Counts {
    vertices: usize,
    primitives: usize,
}

/// The data is by the number of the vertex or the primitive.
pub struct Exports<'a> {
    stage: &'a MeshStage,
    allocated: Option<Counts>,
    rows: Vec<Row>,
    positions: Vec<[[u32; 4]; POSITION_TARGETS]>,
    primitives: Vec<[u32; 2]>,
    pub parameters: Vec<[u32; 4]>,
}

impl<'a> Exports<'a> {
    pub fn new(stage: &'a MeshStage) -> Self {
        let places = stage.rows() * stage.program.wave_size();
        Self {
            stage,
            allocated: None,
            rows: vec![Row::default(); stage.rows()],
            positions: vec![Default::default(); places],
            primitives: vec![[0; 2]; places],
            parameters: vec![[POISON; 4]; places * stage.outputs.parameters],
        }
    }

    /// Forgets the last group.
    pub fn start(&mut self) {
        self.allocated = None;
        self.rows.fill(Row::default());
        self.parameters.fill([POISON; 4]);
    }

    pub fn allocate(&mut self, request: AllocationRequest) -> Result<(), FaultKind> {
        rule(self.allocated.is_none() && request.wave == 0, || {
            "`GS_ALLOC_REQ` is sent once, by the first wave of a group".into()
        })?;
        let vertices = field(request.counts, 11, 0) as usize;
        let primitives = (request.counts >> 12) as usize;
        let stage = self.stage;
        rule(
            vertices <= stage.most_vertices && primitives <= stage.most_primitives,
            || {
                format!(
                    "the registers leave no room for {vertices} vertices and {primitives} primitives"
                )
            },
        )?;
        rule((vertices == 0) == (primitives == 0), || {
            format!("a group of {vertices} vertices and {primitives} primitives hangs the chip")
        })?;
        self.allocated = Some(Counts {
            vertices,
            primitives,
        });
        Ok(())
    }

    fn row_of(&self, exported: &Exported) -> Result<usize, FaultKind> {
        let row = match self.stage.launch {
            FastLaunch::FromPoints => Some(exported.wave),
            FastLaunch::Grid { .. } => exported.row,
        };
        let row = row.ok_or_else(|| FaultKind::Export("the export lacks `row_en`".into()))?;
        rule((row as usize) < self.rows.len(), || {
            format!("the group has no room for a row {row}")
        })?;
        Ok(row as usize)
    }

    pub fn take(&mut self, exported: &Exported) -> Result<(), FaultKind> {
        let Exported { export, exec, .. } = *exported;
        if exec == 0 {
            return Ok(());
        }
        // The exports of the other waves stall until the first has sent the message.
        rule(self.allocated.is_some() || exported.wave > 0, || {
            "an export comes before `GS_ALLOC_REQ`".into()
        })?;
        rule(!export.compressed, || {
            "the exports of a mesh shader are never compressed".into()
        })?;
        let number = self.row_of(exported)?;
        let first = number * self.stage.program.wave_size();
        let vectors = lanes_of(exec).map(|lane| (first + lane, channels_of(exported, lane)));
        let row = &mut self.rows[number];
        let outputs = &self.stage.outputs;
        let once = |is_first| rule(is_first, || "the target is exported twice".into());
        match export.target {
            ExportTarget::Position(index) if usize::from(index) < outputs.positions => {
                let index = usize::from(index);
                once(row.position_lanes[index] == 0)?;
                rule(!row.has_ended_positions, || {
                    "a position is exported after the one that has `done`".into()
                })?;
                row.position_lanes[index] = exec;
                row.has_ended_positions = export.done;
                vectors.for_each(|(place, vector)| self.positions[place][index] = vector);
            }
            ExportTarget::Parameter(index) if usize::from(index) < outputs.parameters => {
                once(row.parameters >> index & 1 == 0)?;
                rule(!export.done, || "a parameter never has `done`".into())?;
                row.parameters |= 1 << index;
                for (place, vector) in vectors {
                    self.parameters[place * outputs.parameters + usize::from(index)] = vector;
                }
            }
            ExportTarget::Primitive => {
                once(row.primitive_lanes == 0)?;
                rule(export.done, || "a primitive's export lacks `done`".into())?;
                rule(
                    exported.sources[1].is_some() == self.stage.has_destinations,
                    || "a primitive's dwords are not those of `SPI_SHADER_IDX_FORMAT`".into(),
                )?;
                row.primitive_lanes = exec;
                vectors.for_each(|(place, [x, y, ..])| self.primitives[place] = [x, y]);
            }
            _ => rule(false, || {
                "the registers give the stage no such target".into()
            })?,
        }
        Ok(())
    }

    pub fn finish_wave(&self, wave: u32) -> Result<(), FaultKind> {
        rule(self.allocated.is_some() || wave > 0, || {
            "the first wave of the group has not sent `GS_ALLOC_REQ`".into()
        })
    }

    /// Each vertex and primitive that was allocated must have been exported, and no other.
    fn check_rows(&self, counts: Counts) -> Result<(), FaultKind> {
        let width = self.stage.program.wave_size();
        for (number, row) in self.rows.iter().enumerate() {
            let check = |what: &str, lanes: u64, count: usize| {
                let due = low_bits(count.saturating_sub(number * width).min(width) as u32);
                rule(lanes == due, || {
                    format!(
                        "row {number} of a mesh group has {what} from the lanes {lanes:#x}, \
                         and not from {due:#x}"
                    )
                })
            };
            for &lanes in &row.position_lanes[..self.stage.outputs.positions] {
                check("positions", lanes, counts.vertices)?;
            }
            check("primitives", row.primitive_lanes, counts.primitives)?;
            rule(
                row.has_ended_positions || row.position_lanes[0] == 0,
                || "the last position's export lacks `done`".into(),
            )?;
        }
        Ok(())
    }

    /// Adds the group, whose waves have all ended, to `geometry`.
    pub fn finish(&self, shape: Shape, geometry: &mut Geometry) -> Result<(), FaultKind> {
        const IS_NULL: u32 = 31;
        let counts = self.allocated.expect("the first wave has ended");
        self.check_rows(counts)?;
        let outputs = &self.stage.outputs;
        let generation = self.stage.generation();
        let first_vertex = geometry.vertices.len() as u32;
        let positions = self.positions[..counts.vertices].iter();
        (geometry.vertices).extend(positions.map(|it| outputs.vertex_of(it, generation)));
        (geometry.parameters).extend(&self.parameters[..counts.vertices * outputs.parameters]);

        let bits = index_bits(generation);
        let primitives = self.primitives[..counts.primitives].iter().enumerate();
        for (place, &[word, second]) in primitives.filter(|(_, it)| !is_set(it[0], IS_NULL)) {
            let index = |corner| field(word, (corner + 1) * bits - 2, corner * bits);
            let vertices = shape.provoking_first([0, 1, 2].map(index));
            let count = counts.vertices as u32;
            rule(vertices.iter().all(|&vertex| vertex < count), || {
                format!("a primitive has the vertices {vertices:?}, in a group of {count}")
            })?;
            (geometry.primitives).push(vertices.map(|vertex| first_vertex + vertex));
            if outputs.has_primitive_parameters {
                let own = &self.parameters[place * outputs.parameters..][..outputs.parameters];
                geometry.primitive_parameters.extend(own);
            }
            if self.stage.has_destinations {
                geometry.destinations.push(Destination {
                    layer: Some(match generation {
                        Generation::Gfx10 => field(second, 19, 17),
                        _ => field(second, 12, 0),
                    }),
                    viewport: Some(field(second, 23, 20)),
                });
            }
        }
        Ok(())
    }
}
