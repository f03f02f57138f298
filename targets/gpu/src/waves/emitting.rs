//! The legacy geometry stage, which emits its vertices into a ring.
//!
//! A shader stores each vertex, and tells the chip of it by a message. The chip keeps only where
//! each lane's strips end. It then starts a copy shader in the vertex stage, whose lanes each load
//! one vertex from the ring and export it.

use shc_abi::NGG_GROUP_LANES;
use shc_sim::{Fault, FaultKind, Launcher, Message, MessageKind, NewWave, POISON, lanes_of};

use super::enabled::Enabled;
use super::program::Program;
use super::registers::{self as reg, Written, require};
use super::running::count;
use super::vertex::{Arriving, GeometryShader, Group, Merged, MergedSgprs, Shape, Source};
use super::{Packing, Waves, rule};
use crate::rsrc::field;

/// The ring keeps one dword of so many lanes together.
const INTERLEAVE: usize = 16;
const WAVE_SIZE: usize = 64;
/// The ring's size and a wave's offset in it are multiples of this.
const RING_UNIT: usize = 256;

pub struct EmittingStage {
    pub program: Program,
    pub merged: Merged,
    pub shader: GeometryShader,
    /// All that one invocation has in the ring.
    dwords_of_lane: usize,
    ring_bytes: usize,
}

impl EmittingStage {
    pub fn decode(written: Written, enabled: &Enabled) -> Result<Self, Fault> {
        const HAS_GEOMETRY_SHADER: u32 = 3;
        let (program, merged) = Merged::decode(written, enabled)?;
        program.kernel.validate()?;
        require(
            program.wave_size() == WAVE_SIZE,
            "the legacy geometry stage has only waves of 64",
        )?;
        let shader = merged.geometry.expect("the stage is enabled");
        let mode = written.get(reg::VGT_GS_MODE)?;
        require(
            field(mode, 2, 0) == HAS_GEOMETRY_SHADER,
            "`VGT_GS_MODE` has no geometry shader",
        )?;
        require(
            shader.most_vertices <= 1024 >> field(mode, 5, 4),
            "`CUT_MODE` in `VGT_GS_MODE` has room for too few vertices",
        )?;
        let dwords_of_lane = field(written.get(reg::VGT_GSVS_RING_ITEMSIZE)?, 14, 0) as usize;
        let dwords_of_vertex = field(written.get(reg::VGT_GS_VERT_ITEMSIZE)?, 14, 0) as usize;
        require(
            dwords_of_vertex * shader.most_vertices <= dwords_of_lane,
            "`VGT_GSVS_RING_ITEMSIZE` has no room for an invocation's vertices",
        )?;
        Ok(Self {
            program,
            merged,
            shader,
            dwords_of_lane,
            ring_bytes: RING_UNIT * written.get(reg::VGT_GSVS_RING_SIZE)? as usize,
        })
    }

    fn bytes_of_wave(&self) -> usize {
        4 * WAVE_SIZE * self.dwords_of_lane
    }
}

impl Waves<'_, EmittingStage> {
    /// Runs one group, of some primitives from the front of `rest`, and gives those that it has
    /// emitted. Their vertices stay in the ring only until the next.
    pub fn shade(
        &mut self,
        [input, output]: [Shape; 2],
        offchip_offset: Option<u32>,
        rest: &mut &[Arriving],
    ) -> Result<Vec<Arriving>, Fault> {
        let stage = self.stage;
        let mut packing = Packing::new(self.options, u64::from(self.groups) | 2 << 32);
        let mut group = Group {
            offchip_offset,
            ..Group::default()
        };
        group.gather(&stage.merged.limits, input, rest, &mut packing);
        count(&mut self.lanes, &group)?;

        // The place is never the ring's start, so that code which forgets the offset goes astray.
        let waves = group.primitives.len().div_ceil(WAVE_SIZE);
        let places = (stage.ring_bytes).saturating_sub(waves * stage.bytes_of_wave()) / RING_UNIT;
        require(places > 0, "the geometry ring has no room for a group")?;
        let mut launch = EmittingLaunch {
            stage,
            ring_offset: RING_UNIT * packing.up_to(places),
            first_message_id: self.groups.wrapping_mul(5).wrapping_add(1),
            lanes: vec![Emitted::default(); group.primitives.len()],
            is_done: [false; NGG_GROUP_LANES as usize / WAVE_SIZE],
            group,
        };
        self.run_alone(&mut launch)?;
        Ok(launch.primitives(output))
    }
}

/// What one invocation has emitted.
#[derive(Clone, Default)]
struct Emitted {
    /// For each vertex, how many its strip has up to there.
    lengths: Vec<usize>,
    /// Those of the strip that is open.
    open: usize,
}

/// The hardware around one group.
struct EmittingLaunch<'a> {
    stage: &'a EmittingStage,
    group: Group,
    ring_offset: usize,
    first_message_id: u32,
    /// One for each invocation.
    lanes: Vec<Emitted>,
    /// For each wave, whether it has sent `GS_DONE`.
    is_done: [bool; NGG_GROUP_LANES as usize / WAVE_SIZE],
}

impl EmittingLaunch<'_> {
    fn message_id(&self, wave: u32) -> u32 {
        self.first_message_id.wrapping_add(wave) & 0xff
    }

    /// The dword of the ring at which a vertex starts.
    fn place_of(&self, lane: usize, vertex: usize) -> u32 {
        let row = lane / INTERLEAVE * self.stage.dwords_of_lane + vertex;
        (self.ring_offset / 4 + row * INTERLEAVE + lane % INTERLEAVE) as u32
    }

    fn primitives(&self, shape: Shape) -> Vec<Arriving> {
        let mut primitives = Vec::new();
        for (lane, emitted) in self.lanes.iter().enumerate() {
            let ends = emitted.lengths.iter().enumerate();
            for (last, length) in ends.filter(|&(_, &length)| length >= shape.corners) {
                // Every other triangle is turned over, around its provoking vertex.
                let order = match (shape.corners, length % 2, shape.provoking) {
                    (3, 0, 0) => [0, 2, 1],
                    (3, 0, _) => [1, 0, 2],
                    _ => [0, 1, 2],
                };
                let first = last + 1 - shape.corners;
                primitives.push(Arriving::new(POISON, |corner| Source::Fetched {
                    index: self.place_of(lane, first + order[corner % shape.corners]),
                    instance: POISON,
                }));
            }
        }
        primitives
    }
}

impl Launcher for EmittingLaunch<'_> {
    fn waves(&self) -> Option<u32> {
        Some(self.group.merged_waves(&self.stage.program, 0) as u32)
    }

    fn initialize(&mut self, wave: &mut NewWave, _: [u32; 3]) -> Result<(), FaultKind> {
        let stage = self.stage;
        let own = MergedSgprs {
            of_group: (self.ring_offset + wave.index as usize * stage.bytes_of_wave()) as u32,
            message_id: self.message_id(wave.index),
            waves: self.group.merged_waves(&stage.program, 0),
            attribute_offset: None,
        };
        (self.group).initialize_merged(&stage.program, &stage.merged, own, wave)
    }

    fn message(&mut self, message: Message) -> Result<(), FaultKind> {
        let wave = message.wave as usize;
        rule(message.m0 == self.message_id(message.wave), || {
            "m0 does not hold the id that the wave was given for its messages".into()
        })?;
        rule(!self.is_done[wave], || "a message follows `GS_DONE`".into())?;
        let MessageKind::Geometry { emits, cuts } = message.kind else {
            self.is_done[wave] = true;
            return rule(!message.has_stores_in_flight, || {
                "`GS_DONE` is sent before the stores to the ring are done".into()
            });
        };
        let most = self.stage.shader.most_vertices;
        for lane in lanes_of(message.exec) {
            let Some(emitted) = self.lanes.get_mut(wave * WAVE_SIZE + lane) else {
                return rule(false, || "a lane without a primitive emits or cuts".into());
            };
            if emits {
                rule(emitted.lengths.len() < most, || {
                    format!("an invocation emits more than its {most} vertices")
                })?;
                emitted.open += 1;
                emitted.lengths.push(emitted.open);
            }
            if cuts {
                emitted.open = 0;
            }
        }
        Ok(())
    }

    fn finish(&mut self, wave: u32) -> Result<(), FaultKind> {
        let has_invocations = wave as usize * WAVE_SIZE < self.lanes.len();
        rule(self.is_done[wave as usize] || !has_invocations, || {
            "a wave of a geometry shader ends without `GS_DONE`".into()
        })
    }
}
