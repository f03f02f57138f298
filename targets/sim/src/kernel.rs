//! What the registers of a dispatch give each wave and workgroup, how to simulate it, and what comes back.

use std::collections::BTreeSet;

use shc_abi::MAX_WORKGROUP_SIZE;
use shc_isa::{Config, Generation, Op, Resources, Target};

use crate::address::CODE_BASE;
use crate::fault::Fault;
use crate::float::Mode;
use crate::launch::{DispatchRegisters, field, is_set};
use crate::trace::Trace;

/// The resources and modes of a dispatch, as a chip reads them from its registers. So each is whole granules.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub config: Config,
    /// The byte of the code at which a wave starts.
    pub entry: u32,
    pub workgroup_size: [u32; 3],
    /// LDS for a workgroup.
    pub shared_bytes: u32,
    /// Scratch for a lane.
    pub scratch_bytes: u32,
    pub vgprs: u32,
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
    /// One that has every register, for timing code that is not run.
    pub fn with_all_registers(config: Config, workgroup_size: [u32; 3]) -> Self {
        Self {
            config,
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

    /// Refuses what the hardware could not start.
    pub fn decode(target: Target, registers: &DispatchRegisters) -> Result<Self, Fault> {
        const LDS_UNIT: u32 = 512;
        let chip = target.info();
        let [rsrc1, rsrc2, rsrc3] = registers.shader.rsrc;
        let wave_size = if is_set(registers.shader.dispatch_initiator, 15) {
            32
        } else {
            64
        };
        let config =
            Config::new(target, wave_size).map_err(|refusal| Fault::launch(refusal.message))?;
        if is_set(rsrc1, 26) {
            return Err(Fault::launch(
                "the simulator does not model `fp16_overflow`",
            ));
        }
        let entry = (registers.program << 8)
            .checked_sub(CODE_BASE)
            .and_then(|entry| entry.try_into().ok());
        let entry = entry
            .ok_or_else(|| Fault::launch("`COMPUTE_PGM_LO` and `HI` do not point into the code"))?;

        // VGPRs and AGPRs are counted together, and RSRC3 says where the AGPRs start.
        let both_files = (field(rsrc1, 5, 0) + 1) * chip.descriptor_vgpr_granule * 64 / wave_size;
        let vgprs = if chip.agprs > 0 {
            both_files.min(4 * (field(rsrc3, 5, 0) + 1))
        } else {
            both_files
        };
        let counts_shared_vgprs = matches!(chip.generation, Generation::Gfx10 | Generation::Gfx11);
        let has_scratch = is_set(rsrc2, 0);
        let scratch_granules = field(
            registers.shader.tmpring_size,
            11 + config.scratch_size_bits(),
            12,
        );
        let dx10_clamp = if is_set(rsrc1, 21) {
            Mode::DX10_CLAMP
        } else {
            0
        };
        let ieee_mode = if is_set(rsrc1, 23) { Mode::IEEE } else { 0 };
        let kernel = Self {
            config,
            entry,
            workgroup_size: registers
                .shader
                .num_threads
                .map(|count| field(count, 15, 0)),
            shared_bytes: field(rsrc2, 23, 15) * LDS_UNIT,
            scratch_bytes: if has_scratch {
                scratch_granules * chip.scratch_granule / wave_size
            } else {
                0
            },
            vgprs,
            agprs: (both_files - vgprs).min(chip.agprs),
            shared_vgprs: if counts_shared_vgprs {
                8 * field(rsrc3, 3, 0)
            } else {
                0
            },
            sgprs: chip
                .sgpr_file
                .map(|(_, granule)| (8 * (field(rsrc1, 9, 6) + 1)).next_multiple_of(granule)),
            mode: field(rsrc1, 19, 12) | dx10_clamp | ieee_mode,
            wgp_mode: is_set(rsrc1, 29),
        };
        kernel.validate()?;
        if kernel.scratch_bytes > 0 && field(registers.shader.tmpring_size, 11, 0) < kernel.waves()
        {
            return Err(Fault::launch(
                "`COMPUTE_TMPRING_SIZE` has scratch for fewer waves than a workgroup has",
            ));
        }
        Ok(kernel)
    }

    pub fn invocations(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    pub fn waves(&self) -> u32 {
        self.config.waves_per_workgroup(self.invocations())
    }

    /// The workgroups that a compute unit holds at once.
    pub fn resident_workgroups(&self) -> u32 {
        let chip = self.config.info();
        let waves_per_simd = self.config.occupancy(&Resources {
            vgprs: self.vgprs,
            agprs: self.agprs,
            shared_vgprs: self.shared_vgprs,
            sgprs: self.sgprs.map_or(0, |sgprs| sgprs - chip.reserved_sgprs),
            lds_bytes: self.shared_bytes,
            workgroup_size: self.invocations(),
        });
        // The waves of a SIMD are rounded up, which would hide a limit that LDS sets.
        let by_lds = chip.lds_bytes / self.shared_bytes.max(1).next_multiple_of(chip.lds_granule);
        (waves_per_simd * chip.simds_per_cu / self.waves()).min(by_lds)
    }

    pub fn first_shared_vgpr(&self) -> u32 {
        self.config.round_vgprs(self.vgprs)
    }

    pub fn at_most(&self, count: u32, most: u32, what: &str) -> Result<(), Fault> {
        self.config
            .at_most(count, most, what)
            .map_err(|refusal| Fault::launch(refusal.message))
    }

    fn validate(&self) -> Result<(), Fault> {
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
            let (size, vgprs) = (self.invocations(), self.vgprs);
            return Err(Fault::launch(format!(
                "{size} invocations of {vgprs} VGPRs do not fit a compute unit"
            )));
        }
        Ok(())
    }
}

/// How to simulate. No option but `inexact_transcendentals` changes what a sound program computes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The instructions after which a wave counts as running away.
    pub step_limit: u64,
    /// A seed for shuffling the workgroups, and for switching between the waves of each every few instructions.
    pub interleave: Option<u64>,
    /// Makes transcendental instructions as wrong as the hardware may be: by up to 1 ulp in f32.
    pub inexact_transcendentals: bool,
    /// Threads that run workgroups. With 1, they run in order on the caller's; 0 means one for each core.
    pub threads: usize,
    /// Runs the timing model.
    pub timing: bool,
    pub trace: Option<Trace>,
    /// Faults on LDS past this many bytes, to find an overrun that stays within the last granule.
    pub lds_limit: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            step_limit: 50_000_000,
            interleave: None,
            inexact_transcendentals: false,
            threads: 1,
            timing: false,
            trace: None,
            lds_limit: None,
        }
    }
}

/// What a launch did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Instructions, summed over the waves. Waits and hints count, and a VOPD pair is one.
    pub executed: u64,
    /// The cycles that the timing model gives the launch on one compute unit, if `Options::timing` is on.
    pub cycles: Option<u64>,
    /// Every op that some wave executed.
    pub ops: BTreeSet<Op>,
}
