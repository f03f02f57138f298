//! How many waves a SIMD holds at once, and how many registers that leaves to each.

use crate::Config;

/// Where the waves of a workgroup may run. From gfx10 on, compute units come in pairs that share
/// their LDS, and such a pair is a *workgroup processor* (WGP).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum WorkgroupMode {
    /// On one compute unit, whose first-level cache they then share.
    #[default]
    Cu,
    /// On both of a WGP. A workgroup has twice the registers, but its waves may have two caches.
    Wgp,
}

impl WorkgroupMode {
    /// The compute units that a workgroup may spread over.
    pub fn compute_units(self) -> u32 {
        match self {
            Self::Cu => 1,
            Self::Wgp => 2,
        }
    }
}

/// What a shader takes of a compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// The VGPRs of a lane, before rounding to the granule.
    pub vgprs: u32,
    /// Its accumulation registers.
    pub agprs: u32,
    /// The VGPRs that the two halves of a wave64 share on gfx10.
    pub shared_vgprs: u32,
    /// Without vcc and the other reserved ones.
    pub sgprs: u32,
    /// The LDS of a workgroup.
    pub lds_bytes: u32,
    /// Invocations.
    pub workgroup_size: u32,
    /// Where its waves may run.
    pub mode: WorkgroupMode,
}

/// The most registers that a wave may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterBudget {
    /// Addressable VGPRs.
    pub vgprs: u32,
    /// VGPRs, AGPRs and half of the shared VGPRs together.
    pub vector_total: u32,
    /// Without vcc and the other reserved ones.
    pub sgprs: u32,
}

/// A compute unit has this many barriers, one for each workgroup of several waves.
const BARRIERS: u32 = 16;

// These serve the compiler's own crates, and are no part of the library's stable surface.
#[doc(hidden)]
#[doc(hidden)]
impl Config {
    /// The VGPRs of one SIMD.
    pub fn vgpr_file(self) -> u32 {
        self.info().vgpr_file * 64 / self.wave_size
    }

    /// VGPRs are set aside in multiples of this.
    pub fn vgpr_granule(self) -> u32 {
        self.info().vgpr_granule * 64 / self.wave_size
    }

    /// The VGPRs that the hardware sets aside for a wave that uses `vgprs`.
    pub fn round_vgprs(self, vgprs: u32) -> u32 {
        vgprs.max(1).next_multiple_of(self.vgpr_granule())
    }

    /// The waves that so many invocations fill; at least one.
    pub fn waves_per_workgroup(self, workgroup_size: u32) -> u32 {
        workgroup_size.div_ceil(self.wave_size).max(1)
    }

    /// Waves on one SIMD; 0 if not even one workgroup fits.
    pub fn occupancy(self, used: &Resources) -> u32 {
        let info = self.info();
        let private = if used.agprs > 0 {
            used.vgprs.next_multiple_of(4) + used.agprs
        } else {
            used.vgprs
        };
        let by_vgprs =
            self.vgpr_file() / (self.round_vgprs(private) + used.shared_vgprs.div_ceil(2));
        let by_sgprs = info.sgpr_file.map_or(u32::MAX, |(file, granule)| {
            file / (used.sgprs + info.reserved_sgprs).next_multiple_of(granule)
        });
        let waves = info.max_waves.min(by_vgprs).min(by_sgprs);

        let group_waves = self.waves_per_workgroup(used.workgroup_size);
        let units = used.mode.compute_units();
        let simds = units * info.simds_per_cu;
        let by_lds = (units * info.lds_bytes / info.lds_granule)
            .checked_div(used.lds_bytes.div_ceil(info.lds_granule));
        let by_barriers = if group_waves > 1 {
            units * BARRIERS
        } else {
            u32::MAX
        };
        let groups = (waves * simds / group_waves)
            .min(by_lds.unwrap_or(u32::MAX))
            .min(by_barriers);
        (groups * group_waves).div_ceil(simds)
    }

    /// The most registers with which `waves` waves still fit on a SIMD.
    pub fn register_budget(self, waves: u32) -> RegisterBudget {
        let info = self.info();
        let waves = waves.clamp(1, info.max_waves);
        let share = |file: u32, granule: u32| file / waves / granule * granule;
        let vector_total =
            share(self.vgpr_file(), self.vgpr_granule()).min(info.vgprs + info.agprs);
        let sgprs = info.sgpr_file.map_or(u32::MAX, |(file, granule)| {
            share(file, granule) - info.reserved_sgprs
        });
        RegisterBudget {
            vgprs: vector_total.min(info.vgprs),
            vector_total,
            sgprs: sgprs.min(info.sgprs),
        }
    }

    /// The waves on each SIMD that one workgroup needs in order to start at all.
    pub fn min_waves(self, workgroup_size: u32, mode: WorkgroupMode) -> u32 {
        self.waves_per_workgroup(workgroup_size)
            .div_ceil(mode.compute_units() * self.info().simds_per_cu)
    }
}
