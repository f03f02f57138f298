//! What the registers of a dispatch say of its grid, and of the first values of its waves.

use std::ops::Range;

use shc_abi::MAX_USER_SGPRS;
use shc_isa::{Reg, ScratchSetup, WaveIndex};
use shc_sim::{Fault, FaultKind, Kernel, Launcher, NewWave};

use super::registers::DispatchRegisters;
use crate::rsrc::{field, is_set};

/// Along y and z, whose ids gfx12 keeps in 16 bits each.
const MAX_GROUPS: u32 = 1 << 16;

/// The grid of a dispatch, and what its waves find in their registers.
pub struct Launch {
    groups: [Range<u32>; 3],
    user_sgprs: Vec<u32>,
    has_group_id: [bool; 3],
    has_group_info: bool,
    has_scratch: bool,
    /// How many axes of the local id are written.
    local_axes: usize,
    scratch_base: u64,
    /// Whether the group info counts the waves of the whole dispatch, and not those of the
    /// workgroup.
    has_ordered_append: bool,
}

impl Launch {
    pub fn decode(kernel: &Kernel, registers: &DispatchRegisters) -> Result<Self, Fault> {
        let initiator = registers.shader.dispatch_initiator;
        if !is_set(initiator, 0) {
            return Err(Fault::launch(
                "the dispatch initiator lacks `COMPUTE_SHADER_EN`",
            ));
        }
        for (bit, name) in [(1, "PARTIAL_TG_EN"), (5, "USE_THREAD_DIMENSIONS")] {
            if is_set(initiator, bit) {
                return Err(Fault::launch(format!(
                    "the simulator does not model `{name}`"
                )));
            }
        }
        let forces_start_at_zero = is_set(initiator, 2);
        let start = if forces_start_at_zero {
            [0; 3]
        } else {
            registers.start
        };
        if registers.dim[1].max(registers.dim[2]) > MAX_GROUPS {
            return Err(Fault::launch(format!(
                "workgroup ids must be below {MAX_GROUPS} along y and z"
            )));
        }

        let rsrc2 = registers.shader.rsrc[1];
        let user_count = field(rsrc2, 5, 1);
        kernel.at_most(user_count, MAX_USER_SGPRS, "user SGPRs")?;
        Ok(Self {
            groups: [0, 1, 2].map(|axis| start[axis]..registers.dim[axis]),
            user_sgprs: registers.user_data[..user_count as usize].to_vec(),
            has_group_id: [7, 8, 9].map(|bit| is_set(rsrc2, bit)),
            has_group_info: is_set(rsrc2, 10),
            has_scratch: is_set(rsrc2, 0),
            local_axes: field(rsrc2, 12, 11).min(2) as usize + 1,
            scratch_base: registers.scratch_base << 8,
            has_ordered_append: is_set(initiator, 3),
        })
    }

    /// The workgroups in all.
    pub fn count(&self) -> u64 {
        self.extent().iter().product()
    }

    fn extent(&self) -> [u64; 3] {
        self.groups
            .each_ref()
            .map(|ids| ids.end.saturating_sub(ids.start).into())
    }

    /// Workgroups are numbered with x changing fastest.
    pub fn id_of(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.extent();
        let place = [
            number % width,
            number / width % height,
            number / width / height,
        ];
        [0, 1, 2].map(|axis| self.groups[axis].start + place[axis] as u32)
    }

    /// The `TG_SIZE` SGPR, as each chip's manual lays it out.
    fn group_info(&self, kernel: &Kernel, group: [u32; 3], index: u32) -> u32 {
        // With ordered append on, a chip counts the waves that it has started. Any other count
        // serves to show code that takes the term for the wave's index.
        let earlier_groups = if self.has_ordered_append {
            group.into_iter().fold(1, u32::wrapping_add)
        } else {
            0
        };
        let ordered_term = field(
            earlier_groups
                .wrapping_mul(kernel.waves())
                .wrapping_add(index),
            10,
            0,
        ) << 6;
        let first_wave = u32::from(index == 0) << 31;
        let wave_id = index << 20;
        kernel.waves()
            | match kernel.config.info().wave_index {
                WaveIndex::OrderedAppend => first_wave | ordered_term,
                WaveIndex::Disputed => first_wave | wave_id,
                WaveIndex::GroupInfo => first_wave | wave_id | ordered_term,
                WaveIndex::Ttmp => ordered_term,
            }
    }
}

impl Launcher for &Launch {
    fn initialize(&mut self, wave: &mut NewWave, group: [u32; 3]) -> Result<(), FaultKind> {
        let NewWave { kernel, index, .. } = *wave;
        let chip = kernel.config.info();
        let first = index * kernel.config.wave_size;
        let lanes = (kernel.invocations() - first).min(kernel.config.wave_size);
        let exec = u64::MAX >> (64 - lanes);
        wave.set_scalar_pair(Reg::EXEC, exec);

        let scratch_offset = wave.scratch_offset();
        let presets_scratch = chip.scratch_setup == ScratchSetup::Preset;
        if self.has_scratch && presets_scratch {
            wave.set_scalar_pair(
                Reg::FLAT_SCRATCH,
                self.scratch_base.wrapping_add(scratch_offset),
            );
        }
        let ids = [0, 1, 2].map(|axis| self.has_group_id[axis].then_some(group[axis]));
        if chip.ids_in_ttmp {
            set_trap_registers(wave, ids, index);
        }
        let sgprs = (self.user_sgprs.iter().copied())
            .chain(ids.into_iter().flatten().filter(|_| !chip.ids_in_ttmp))
            .chain(
                self.has_group_info
                    .then(|| self.group_info(kernel, group, index)),
            )
            .chain((self.has_scratch && !presets_scratch).then_some(scratch_offset as u32));
        for (number, value) in (0..).zip(sgprs) {
            wave.set_scalar(Reg::sgpr(number), value);
        }

        let [width, height, _] = kernel.workgroup_size;
        let local_id = |lane: usize| {
            let invocation = first + lane as u32;
            [
                invocation % width,
                invocation / width % height,
                invocation / width / height,
            ]
        };
        if chip.packed_local_ids {
            let packed = |lane| {
                local_id(lane)[..self.local_axes]
                    .iter()
                    .rfold(0, |ids, id| ids << 10 | id)
            };
            return wave.set_lanes(Reg::vgpr(0), exec, packed);
        }
        (0..self.local_axes).try_for_each(|axis| {
            wave.set_lanes(Reg::vgpr(axis as u32), exec, |lane| local_id(lane)[axis])
        })
    }
}

/// gfx12 has the enabled workgroup ids and the wave's index there.
fn set_trap_registers(wave: &mut NewWave, [x, y, z]: [Option<u32>; 3], index: u32) {
    if let Some(x) = x {
        wave.set_scalar(Reg::ttmp(9), x);
    }
    if y.is_some() || z.is_some() {
        wave.set_scalar(Reg::ttmp(7), y.unwrap_or(0) | z.unwrap_or(0) << 16);
    }
    wave.set_scalar(Reg::ttmp(8), index << 25);
}
