//! Runs the stage that exports vertices, as the legacy vertex stage or in NGG groups. Its shader is
//! a vertex, an evaluation, a geometry or a copy shader.

mod exports;
mod group;
mod inputs;
mod merged;
mod registers;

use shc_sim::{
    AllocationRequest, ComputeUnit, Exported, Fault, FaultKind, Launcher, NewWave, Tables,
};

use super::running::count;
use super::{Packing, Waves};
use crate::draw::Geometry;
use exports::Exports;
pub use exports::POSITION_TARGETS;
pub use group::{Arriving, Group, Shape, Source};
pub use inputs::{MergedSgprs, RING_OFFSET_UNIT, Vgprs, index_bits, set_merged_sgprs, share_of};
pub use merged::{GeometryShader, Merged, bank_of, output_corners};
pub use registers::{AttributeRing, Outputs, VertexStage};

/// The attribute ring keeps one parameter of so many vertices together.
const RING_INTERLEAVE: usize = 32;

impl Waves<'_, VertexStage> {
    /// One that is empty, for the stage's primitives of so many corners.
    pub fn geometry(&self, corners: usize) -> Geometry {
        Geometry {
            parameters_per_vertex: self.stage.outputs.parameters,
            corners,
            ..Geometry::default()
        }
    }

    /// Adds to `geometry` what the stage makes of these primitives. Only a geometry shader's output
    /// has another shape than its input.
    pub fn shade(
        &mut self,
        [input, output]: [Shape; 2],
        offchip_offset: Option<u32>,
        mut primitives: &[Arriving],
        geometry: &mut Geometry,
    ) -> Result<(), Fault> {
        let stage = self.stage;
        let mut unit = ComputeUnit::new(&self.shader, self.options);
        let mut workgroup = unit.workgroup();
        let mut launch = GroupLaunch {
            stage,
            group: Group {
                offchip_offset,
                ..Group::default()
            },
            exports: Exports::new(stage),
        };
        let mut packing = Packing::new(self.options, self.groups.into());
        let ring = stage.ngg.as_ref().and_then(|ngg| ngg.ring);
        while !primitives.is_empty() {
            (launch.group).gather(&stage.limits, input, &mut primitives, &mut packing);
            count(&mut self.lanes, &launch.group)?;
            launch.exports.start(&launch.group);
            if let Some(ring) = ring {
                launch.group.ring_offset =
                    ring.reserve(self.tables, &launch.exports.parameters, &mut packing)?;
            }
            let id = [self.groups, 0, 0];
            let done = workgroup.run(&mut launch, id, self.groups.into())?;
            if let Some(ring) = ring {
                let parameters = &mut launch.exports.parameters;
                ring.read(
                    self.tables,
                    launch.group.ring_offset,
                    stage.outputs.parameters,
                    parameters,
                );
            }
            (launch.exports).finish(&launch.group, output, geometry)?;
            self.tally.add(done);
            self.groups = self.groups.wrapping_add(1);
        }
        Ok(())
    }
}

impl AttributeRing {
    /// Finds a place for the parameters of a group, and gives its offset. That is never 0, so that
    /// code which forgets the offset goes astray.
    pub(super) fn reserve(
        self,
        tables: &Tables,
        parameters: &[[u32; 4]],
        packing: &mut Packing,
    ) -> Result<usize, Fault> {
        let bytes = size_of_val(parameters);
        let places = self.bytes.saturating_sub(bytes) / RING_OFFSET_UNIT;
        let too_small = || Fault::launch("the attribute ring has no room for a group");
        if places == 0 {
            return Err(too_small());
        }
        let offset = RING_OFFSET_UNIT * packing.up_to(places);
        tables
            .poison(self.address + offset as u64, bytes)
            .ok_or_else(too_small)?;
        Ok(offset)
    }

    /// Fetches them from there. Each vertex has `count`.
    pub fn read(self, tables: &Tables, offset: usize, count: usize, parameters: &mut [[u32; 4]]) {
        let words = tables.read(self.address + offset as u64, 4 * parameters.len());
        let words = words.expect("the group's place is reserved");
        for (place, &vector) in words.as_chunks().0.iter().enumerate() {
            let row = place / RING_INTERLEAVE;
            let vertex = row / count * RING_INTERLEAVE + place % RING_INTERLEAVE;
            parameters[vertex * count + row % count] = vector;
        }
    }
}

/// The hardware around one group.
struct GroupLaunch<'a> {
    stage: &'a VertexStage,
    group: Group,
    exports: Exports<'a>,
}

impl Launcher for GroupLaunch<'_> {
    fn waves(&self) -> Option<u32> {
        Some(self.group.waves(self.stage) as u32)
    }

    fn initialize(&mut self, wave: &mut NewWave, _: [u32; 3]) -> Result<(), FaultKind> {
        self.group.initialize(self.stage, wave)
    }

    fn export(&mut self, exported: &Exported) -> Result<(), FaultKind> {
        self.exports.take(exported)
    }

    fn allocate(&mut self, request: AllocationRequest) -> Result<(), FaultKind> {
        self.exports.allocate(request)
    }

    fn finish(&mut self, wave: u32) -> Result<(), FaultKind> {
        self.exports.finish_wave(wave)
    }
}
