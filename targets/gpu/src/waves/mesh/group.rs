//! Gives the waves of a mesh group their first values.

use shc_abi::FIRST_NGG_USER_SGPR;
use shc_isa::Reg;
use shc_sim::{AllocationRequest, Exported, FaultKind, Launcher, NewWave, POISON, low_bits};

use super::exports::Exports;
use super::registers::{FastLaunch, MeshStage};
use crate::waves::vertex::RING_OFFSET_UNIT;

/// The hardware around one group.
pub struct GroupLaunch<'a> {
    pub stage: &'a MeshStage,
    /// The stage's, with what the command processor has written for the task.
    pub user_sgprs: Vec<u32>,
    /// The group's place in its grid, with x changing fastest.
    pub index: u32,
    /// The number that no other group in flight has.
    pub ordered_id: u32,
    /// In bytes.
    pub ring_offset: usize,
    pub exports: Exports<'a>,
}

impl<'a> GroupLaunch<'a> {
    pub fn new(stage: &'a MeshStage) -> Self {
        Self {
            stage,
            user_sgprs: stage.program.user_sgprs.clone(),
            index: 0,
            ordered_id: 0,
            ring_offset: 0,
            exports: Exports::new(stage),
        }
    }
}

impl Launcher for GroupLaunch<'_> {
    fn initialize(&mut self, wave: &mut NewWave, [x, y, z]: [u32; 3]) -> Result<(), FaultKind> {
        let stage = self.stage;
        let index = wave.index;
        // A group has no input vertices or primitives, so the fields that count them mean nothing.
        let group_info = match stage.numbers_groups {
            true => POISON & !0xfff | self.ordered_id,
            false => POISON,
        };
        let wave_info = POISON & 0xff_ffff | index << 24 | stage.program.kernel.waves() << 28;
        let scratch_offset = stage.program.set_up_scratch(wave);
        let [s4, s5] = match stage.launch {
            FastLaunch::FromPoints => [POISON, scratch_offset.unwrap_or(POISON)],
            FastLaunch::Grid { .. } => {
                let ring_offset = (self.ring_offset / RING_OFFSET_UNIT) as u32;
                [x | y << 16, ring_offset | z << 16]
            }
        };
        let [s0, s1] = stage.first_sgprs;
        let system = [s0, s1, group_info, wave_info, s4, s5];
        let user = (FIRST_NGG_USER_SGPR.into()..).zip(&self.user_sgprs);
        for (number, &value) in (0..).zip(&system).chain(user) {
            wave.set_scalar(Reg::sgpr(number), value);
        }

        let FastLaunch::Grid { workgroup_size, .. } = stage.launch else {
            // Only the first lane of the group has the point, whose vertex id is the index.
            return wave.set_lanes(Reg::vgpr(5), u64::from(index == 0), |_| self.index);
        };
        let [width, height, depth] = workgroup_size;
        let wave_size = stage.program.kernel.config.wave_size;
        let first = index * wave_size;
        let lanes = (width * height * depth).saturating_sub(first);
        wave.set_lanes(Reg::vgpr(0), low_bits(lanes.min(wave_size)), |lane| {
            let invocation = first + lane as u32;
            let row = invocation / width;
            (invocation % width) | (row % height) << 10 | (row / height) << 20
        })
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
