//! What each wave and workgroup of a shader is given.

use shc_abi::{MAX_WORKGROUP_SIZE, ShaderStage};
use shc_isa::{Config, Resources};

use crate::fault::Fault;
use crate::float::Mode;

/// The resources and modes of a shader, as a chip reads them from its registers, and so in whole
/// granules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The chip and the wave size.
    pub config: Config,
    /// What a fault calls its waves.
    pub stage: ShaderStage,
    /// The bytes of other stages that lie before its code. Offsets in the code count from there.
    pub origin: u32,
    /// The byte of the code at which a wave starts.
    pub entry: u32,
    /// The invocations along x, y and z.
    pub workgroup_size: [u32; 3],
    /// LDS for a workgroup.
    pub shared_bytes: u32,
    /// Scratch for a lane.
    pub scratch_bytes: u32,
    /// The VGPRs of a wave, without the shared ones.
    pub vgprs: u32,
    /// The accumulation registers of a wave.
    pub agprs: u32,
    /// Numbered from `vgprs` rounded up to the allocation granule.
    pub shared_vgprs: u32,
    /// With the reserved ones. If absent, every wave has all that it can name.
    pub sgprs: Option<u32>,
    /// The first value of the `MODE` register.
    pub mode: u32,
    /// The waves of a workgroup may be spread over both compute units of a WGP.
    pub wgp_mode: bool,
}

impl Kernel {
    /// The bit of [`Kernel::mode`] that makes the clamp modifier turn a NaN into zero.
    pub const DX10_CLAMP: u32 = Mode::DX10_CLAMP;
    /// The bit of [`Kernel::mode`] that makes minimum and maximum heed signalling NaNs.
    pub const IEEE_MODE: u32 = Mode::IEEE;

    /// One that has every register, for timing code that is not run.
    pub(crate) fn with_all_registers(config: Config, workgroup_size: [u32; 3]) -> Self {
        Self {
            config,
            stage: ShaderStage::Compute,
            origin: 0,
            entry: 0,
            workgroup_size,
            shared_bytes: 0,
            scratch_bytes: 0,
            vgprs: config.info().vgprs,
            agprs: config.info().agprs,
            shared_vgprs: 0,
            sgprs: None,
            mode: 0,
            wgp_mode: false,
        }
    }

    /// The invocations of a workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    /// The waves of a workgroup.
    pub fn waves(&self) -> u32 {
        self.config.waves_per_workgroup(self.invocations())
    }

    /// The workgroups that a compute unit holds at once.
    pub(crate) fn resident_workgroups(&self) -> u32 {
        let chip = self.config.info();
        let waves_per_simd = self.config.occupancy(&Resources {
            vgprs: self.vgprs,
            agprs: self.agprs,
            shared_vgprs: self.shared_vgprs,
            sgprs: self.sgprs.map_or(0, |sgprs| sgprs - chip.reserved_sgprs),
            lds_bytes: self.shared_bytes,
            workgroup_size: self.invocations(),
            mode: self.workgroup_mode(),
        });
        // The waves of a SIMD are rounded up, which would hide a limit that LDS sets.
        let units = self.workgroup_mode().compute_units();
        let by_lds =
            units * chip.lds_bytes / self.shared_bytes.max(1).next_multiple_of(chip.lds_granule);
        let on_all_units = (waves_per_simd * units * chip.simds_per_cu / self.waves()).min(by_lds);
        // The timing model has one compute unit, which takes its share of a WGP's workgroups.
        on_all_units.div_ceil(units)
    }

    fn workgroup_mode(&self) -> shc_isa::WorkgroupMode {
        match self.wgp_mode && self.config.info().has_wgps() {
            true => shc_isa::WorkgroupMode::Wgp,
            false => shc_isa::WorkgroupMode::Cu,
        }
    }

    pub(crate) fn first_shared_vgpr(&self) -> u32 {
        self.config.round_vgprs(self.vgprs)
    }

    /// Refuses a launch that needs more of `what` than the chip has.
    pub fn at_most(&self, count: u32, most: u32, what: &str) -> Result<(), Fault> {
        self.config
            .at_most(count, most, what)
            .map_err(|refusal| Fault::launch(refusal.message))
    }

    /// Refuses what a compute unit could not hold.
    pub fn validate(&self) -> Result<(), Fault> {
        let chip = self.config.info();
        self.at_most(
            self.invocations(),
            MAX_WORKGROUP_SIZE,
            "invocations in a workgroup",
        )?;
        self.at_most(self.shared_bytes, chip.lds_bytes, "bytes of LDS")?;
        self.at_most(
            self.scratch_bytes,
            self.config.max_scratch_bytes(),
            "bytes of scratch for a lane",
        )?;
        self.at_most(self.vgprs, chip.vgprs, "VGPRs")?;
        self.at_most(
            self.shared_vgprs,
            self.config.max_shared_vgprs(self.vgprs),
            "shared VGPRs",
        )?;
        if self.invocations() == 0 {
            return Err(Fault::launch("the workgroup is empty"));
        }
        if self.resident_workgroups() == 0 {
            let size = self.invocations();
            let vgprs = self.vgprs;
            return Err(Fault::launch(format!(
                "{size} invocations of {vgprs} VGPRs do not fit a compute unit"
            )));
        }
        Ok(())
    }
}
