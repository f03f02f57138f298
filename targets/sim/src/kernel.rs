//! What is launched, how, and what comes back.

use std::collections::BTreeSet;

use shc_base::launch::{Arg, ArgKind};
use shc_isa::{AcrossHalves, Config, Op, Resources};

use crate::fault::Fault;
use crate::trace::Trace;

const MAX_WORKGROUP_SIZE: u32 = 1024;
const MAX_SCRATCH_BYTES: u32 = 128 << 10;
const MAX_CODE_BYTES: usize = 256 << 20;

/// Machine code, and the state that a driver sets for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    pub config: Config,
    /// The instructions, followed by any constant data that `s_getpc_b64` reaches.
    pub code: Vec<u8>,
    /// The byte of `code` at which a wave starts.
    pub entry: u32,
    pub args: Vec<Arg>,
    pub workgroup_size: [u32; 3],
    /// LDS for a workgroup.
    pub shared_bytes: u32,
    /// Scratch for a lane.
    pub scratch_bytes: u32,
    pub vgprs: u32,
    pub agprs: u32,
    /// Numbered from `vgprs` rounded up to the allocation granule.
    pub shared_vgprs: u32,
    /// Without vcc. If absent, a wave may use all that it can name.
    pub sgprs: Option<u32>,
    /// Bits 19:12 of RSRC1: the rounding and denormal modes.
    pub float_mode: u8,
    /// Whether minimum and maximum answer a signalling NaN with a NaN. HSA sets it and Vulkan does not.
    pub ieee_mode: bool,
    /// Whether a clamp turns a NaN into zero.
    pub dx10_clamp: bool,
}

impl Kernel {
    /// One invocation with no arguments, LDS or scratch, and every VGPR. Only f32 denormals are flushed.
    pub fn new(config: Config, code: Vec<u8>) -> Self {
        Self {
            config,
            code,
            entry: 0,
            args: Vec::new(),
            workgroup_size: [1; 3],
            shared_bytes: 0,
            scratch_bytes: 0,
            vgprs: config.info().vgprs,
            agprs: 0,
            shared_vgprs: 0,
            sgprs: None,
            float_mode: 0xc0,
            ieee_mode: false,
            dx10_clamp: true,
        }
    }

    pub(crate) fn invocations(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    pub(crate) fn waves(&self) -> u32 {
        self.config.waves_per_workgroup(self.invocations())
    }

    /// The workgroups that a compute unit holds at once.
    pub(crate) fn resident_workgroups(&self) -> u32 {
        let chip = self.config.info();
        let waves_per_simd = self.config.occupancy(&Resources {
            vgprs: self.vgprs,
            agprs: self.agprs,
            shared_vgprs: self.shared_vgprs,
            sgprs: self.sgprs.unwrap_or(0),
            lds_bytes: self.shared_bytes,
            workgroup_size: self.invocations(),
        });
        // The waves of a SIMD are rounded up, which would hide a limit that LDS sets.
        let by_lds = chip.lds_bytes / self.shared_bytes.max(1).next_multiple_of(chip.lds_granule);
        (waves_per_simd * chip.simds_per_cu / self.waves()).min(by_lds)
    }

    pub(crate) fn first_shared_vgpr(&self) -> u32 {
        self.config.round_vgprs(self.vgprs)
    }

    /// Refuses what the hardware could not start.
    pub(crate) fn validate(&self) -> Result<(), Fault> {
        let config = Config::new(self.config.target, self.config.wave_size);
        let config = config.map_err(|refusal| Fault::launch(refusal.to_string()))?;
        let chip = config.info();
        let within = |count: usize, most: usize, what: &str| match count {
            _ if count <= most => Ok(()),
            _ => Err(Fault::launch(format!("{count} {what} are more than the {most} that {config} allows"))),
        };
        let at_most = |count: u32, most: u32, what| within(count as usize, most as usize, what);
        within(self.code.len(), MAX_CODE_BYTES, "bytes of code")?;
        at_most(self.invocations(), MAX_WORKGROUP_SIZE, "invocations in a workgroup")?;
        at_most(self.shared_bytes, chip.lds_bytes, "bytes of LDS")?;
        at_most(self.scratch_bytes, MAX_SCRATCH_BYTES, "bytes of scratch for a lane")?;
        at_most(self.sgprs.unwrap_or(0), chip.sgprs, "SGPRs")?;
        at_most(self.vgprs, chip.vgprs, "VGPRs")?;
        at_most(self.agprs, chip.agprs, "AGPRs")?;
        let can_share = chip.across_halves == AcrossHalves::SharedVgprs && config.wave_size == 64;
        let shareable = if can_share { chip.vgprs.saturating_sub(self.first_shared_vgpr()) } else { 0 };
        at_most(self.shared_vgprs, shareable, "shared VGPRs")?;

        if self.invocations() == 0 {
            return Err(Fault::launch("the workgroup is empty"));
        }
        if self.resident_workgroups() == 0 {
            let (size, vgprs) = (self.invocations(), self.vgprs);
            return Err(Fault::launch(format!("{size} invocations of {vgprs} VGPRs do not fit a compute unit")));
        }
        if !self.entry.is_multiple_of(4) {
            return Err(Fault::launch("the entry is not at a multiple of 4 bytes"));
        }
        let is_sound = |arg: &&Arg| {
            let has_axis = !matches!(arg.kind, ArgKind::Group(3..) | ArgKind::Local(3..));
            arg.kind != ArgKind::Unknown && has_axis && arg.register < 64 && **arg == Arg::new(arg.kind, arg.register)
        };
        match self.args.iter().position(|arg| !is_sound(&arg)) {
            Some(index) => Err(Fault::launch(format!("what argument {index} holds is not known"))),
            None => Ok(()),
        }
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
