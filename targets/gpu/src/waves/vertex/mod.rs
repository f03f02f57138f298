//! Runs a vertex shader, as the legacy stage or in NGG groups.

mod exports;
mod group;
mod registers;

use shc_sim::{AllocationRequest, ComputeUnit, Exported, Fault, FaultKind, Launcher, NewWave};
use shc_sim::{Options, Shader, Tables, Tally};

use super::Packing;
use crate::draw::{AssembledPrimitive, Geometry};
use exports::Exports;
pub use group::Shape;
use group::{Group, RING_OFFSET_UNIT};
use registers::AttributeRing;
pub use registers::VertexStage;

/// The attribute ring keeps one parameter of so many vertices together.
const RING_INTERLEAVE: usize = 32;

/// A vertex stage that is ready to run.
pub struct VertexWaves<'a> {
    pub stage: &'a VertexStage,
    pub shader: &'a Shader<'a>,
    pub tables: &'a Tables,
    pub options: &'a Options,
    /// What the draw's groups have done so far.
    pub tally: Tally,
    pub groups: u32,
}

impl VertexWaves<'_> {
    pub fn shade(
        &mut self,
        shape: Shape,
        mut primitives: &[AssembledPrimitive],
    ) -> Result<Geometry, Fault> {
        let stage = self.stage;
        let mut geometry = Geometry {
            parameters_per_vertex: stage.outputs.parameters,
            corners: shape.corners,
            ..Geometry::default()
        };
        let mut unit = ComputeUnit::new(self.shader, self.options);
        let mut workgroup = unit.workgroup();
        let mut launch = GroupLaunch {
            stage,
            group: Group::default(),
            exports: Exports::new(stage),
        };
        let mut packing = Packing::new(self.options, self.groups.into());
        let ring = stage.ngg.as_ref().and_then(|ngg| ngg.ring);
        while !primitives.is_empty() {
            (launch.group).gather(stage, shape, &mut primitives, &mut packing);
            launch.exports.start(&launch.group);
            let in_ring = ring.map(|ring| self.reserve(ring, &mut launch, &mut packing));
            let in_ring = in_ring.transpose()?;
            let id = [self.groups, 0, 0];
            let done = workgroup.run(&mut launch, id, self.groups.into())?;
            if let Some(address) = in_ring {
                self.read_ring(address, &mut launch.exports.parameters);
            }
            (launch.exports).finish(&launch.group, shape, &mut geometry)?;
            self.tally.add(done);
            self.groups = self.groups.wrapping_add(1);
        }
        Ok(geometry)
    }

    /// Finds a place in the ring for the parameters of a group, and gives its address. That is
    /// never the ring's own, so that code which forgets the offset goes astray.
    fn reserve(
        &self,
        ring: AttributeRing,
        launch: &mut GroupLaunch,
        packing: &mut Packing,
    ) -> Result<u64, Fault> {
        let bytes = size_of_val(&launch.exports.parameters[..]);
        let places = ring.bytes.saturating_sub(bytes) / RING_OFFSET_UNIT;
        let too_small = || Fault::launch("the attribute ring has no room for a group");
        if places == 0 {
            return Err(too_small());
        }
        launch.group.ring_offset = RING_OFFSET_UNIT * packing.up_to(places);
        let address = ring.address + launch.group.ring_offset as u64;
        self.tables.poison(address, bytes).ok_or_else(too_small)?;
        Ok(address)
    }

    fn read_ring(&self, address: u64, parameters: &mut [[u32; 4]]) {
        let count = self.stage.outputs.parameters;
        let words = self.tables.read(address, 4 * parameters.len());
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
