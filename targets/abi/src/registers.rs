//! The registers through which a driver tells the hardware how to start the waves of a compute
//! shader.
//!
//! This side encodes them. The simulator decodes them with code of its own, so that a mistake here
//! shows there.

use crate::{Arg, ArgKind, MAX_USER_SGPRS};
use shc_isa::{Config, Generation, WorkgroupMode};
use shc_support::Diagnostic;

/// What the code of a shader needs of its launch.
#[derive(Clone, Debug)]
pub struct Requirements {
    /// The chip and the wave size.
    pub config: Config,
    /// What a wave expects in its registers.
    pub args: Vec<Arg>,
    /// Invocations along each axis.
    pub workgroup_size: [u32; 3],
    /// Without vcc and the other reserved ones.
    pub sgprs: u32,
    /// Without the shared ones.
    pub vgprs: u32,
    /// Accumulator registers.
    pub agprs: u32,
    /// Numbered from `vgprs` rounded up to the allocation granule.
    pub shared_vgprs: u32,
    /// LDS for a workgroup.
    pub shared_bytes: u32,
    /// Scratch for a lane.
    pub scratch_bytes: u32,
    /// The rounding and denormal modes: bits 19:12 of RSRC1.
    pub float_mode: u8,
    /// Where the waves of a workgroup may run.
    pub mode: WorkgroupMode,
}

/// The register values that follow from a shader alone, and so are the same in all its dispatches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShaderRegisters {
    /// `COMPUTE_PGM_RSRC1`, `2` and `3`.
    pub rsrc: [u32; 3],
    /// `COMPUTE_NUM_THREAD_X`, `Y` and `Z`.
    pub num_threads: [u32; 3],
    /// `COMPUTE_TMPRING_SIZE`. The driver adds `WAVES`, bits 11:0: the waves for which it has
    /// scratch memory.
    pub tmpring_size: u32,
    /// `COMPUTE_DISPATCH_INITIATOR`.
    pub dispatch_initiator: u32,
}

impl Requirements {
    /// One invocation with every SGPR and VGPR, and no arguments, LDS or scratch. Only f32
    /// denormals are flushed.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            args: Vec::new(),
            workgroup_size: [1; 3],
            sgprs: config.info().sgprs,
            vgprs: config.info().vgprs,
            agprs: 0,
            shared_vgprs: 0,
            shared_bytes: 0,
            scratch_bytes: 0,
            float_mode: 0xc0,
            mode: WorkgroupMode::Cu,
        }
    }

    /// Refuses a count that its field cannot hold. Whether `args` can be delivered is for
    /// [`check_args`] to say.
    pub fn encode(&self) -> Result<ShaderRegisters, Diagnostic> {
        self.check_counts()?;
        Ok(ShaderRegisters {
            rsrc: [self.rsrc1(), self.rsrc2(), self.rsrc3()],
            num_threads: self.workgroup_size,
            tmpring_size: self.config.tmpring_size(self.scratch_bytes),
            dispatch_initiator: self.config.dispatch_initiator(),
        })
    }

    pub(crate) fn check_counts(&self) -> Result<(), Diagnostic> {
        let config = Config::new(self.config.target, self.config.wave_size)?;
        let chip = config.info();
        check_mode(config, self.mode).map_err(Diagnostic::new)?;
        config.at_most(self.sgprs, chip.sgprs, "SGPRs")?;
        config.at_most(self.vgprs, chip.vgprs, "VGPRs")?;
        config.at_most(self.agprs, chip.agprs, "AGPRs")?;
        config.at_most(
            self.shared_vgprs,
            config.max_shared_vgprs(self.vgprs),
            "shared VGPRs",
        )?;
        config.at_most(self.shared_bytes, chip.lds_bytes, "bytes of LDS")?;
        config.at_most(
            self.scratch_bytes,
            config.max_scratch_bytes(),
            "bytes of scratch for a lane",
        )?;
        let invocations = self.workgroup_size.into_iter().fold(1, u32::saturating_mul);
        config.at_most(
            invocations,
            MAX_WORKGROUP_SIZE,
            "invocations in a workgroup",
        )
    }

    fn rsrc1(&self) -> u32 {
        const WGP_MODE: u32 = 1 << 29;
        const ORDERED_MEMORY: u32 = 1 << 30;
        let ordering = match self.config.info().generation {
            Generation::Gfx9 => 0,
            _ => ORDERED_MEMORY,
        };
        let mode = match self.mode {
            WorkgroupMode::Cu => 0,
            WorkgroupMode::Wgp => WGP_MODE,
        };
        self.rsrc1_of_any_stage() | ordering | mode
    }

    /// The registers and the float mode.
    pub(crate) fn rsrc1_of_any_stage(&self) -> u32 {
        const DX10_CLAMP: u32 = 1 << 21;
        let chip = self.config.info();
        let both_files = if self.agprs > 0 {
            self.first_agpr() + self.agprs
        } else {
            self.vgprs
        };
        // Shared VGPRs are numbered from the end of what is set aside, so that is what must be
        // declared.
        let declared = self
            .config
            .round_vgprs(both_files)
            .min(chip.vgprs + chip.agprs);
        let vgprs = (declared - 1) / (chip.descriptor_vgpr_granule * 64 / self.config.wave_size);
        let by_generation = match chip.generation {
            Generation::Gfx9 => ((self.sgprs + chip.reserved_sgprs - 1) / 8) << 6 | DX10_CLAMP,
            Generation::Gfx10 | Generation::Gfx11 => DX10_CLAMP,
            Generation::Gfx12 => 0,
        };
        vgprs | u32::from(self.float_mode) << 12 | by_generation
    }

    fn rsrc2(&self) -> u32 {
        let has = |kind| self.args.iter().any(|arg| arg.kind == kind);
        let group_ids =
            (0..3).filter(|&axis| has(ArgKind::Group(axis)) || self.config.info().ids_in_ttmp);
        let has_local_id = |&axis: &u8| {
            has(ArgKind::Local(axis))
                || (has(ArgKind::LocalPacked) && self.workgroup_size[usize::from(axis)] > 1)
        };
        u32::from(self.scratch_bytes > 0)
            | (user_sgprs(&self.args) % 32) << 1
            | group_ids.fold(0, |bits, axis| bits | 1 << axis) << 7
            | u32::from(has(ArgKind::GroupInfo)) << 10
            | u32::from((0..3).rfind(has_local_id).unwrap_or(0)) << 11
            | self.config.lds_size_field(self.shared_bytes)
    }

    fn rsrc3(&self) -> u32 {
        if self.config.info().agprs > 0 {
            self.first_agpr() / 4 - 1
        } else {
            self.shared_vgprs.div_ceil(8)
        }
    }

    /// AGPRs follow the VGPRs in one file.
    fn first_agpr(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }
}

/// Refuses a mode that the chip lacks.
pub fn check_mode(config: Config, mode: WorkgroupMode) -> Result<(), String> {
    if mode == WorkgroupMode::Wgp && !config.info().has_wgps() {
        return Err(format!("{} has no WGP mode", config.target));
    }
    Ok(())
}

/// The most invocations in a workgroup.
pub const MAX_WORKGROUP_SIZE: u32 = 1024;

/// What the hardware writes after the user SGPRs, in its order. It leaves out those that are not
/// enabled.
const SYSTEM_SGPRS: [ArgKind; 5] = [
    ArgKind::Group(0),
    ArgKind::Group(1),
    ArgKind::Group(2),
    ArgKind::GroupInfo,
    ArgKind::ScratchOffset,
];

/// The count reaches up to the first system SGPR, even if the last registers before that hold
/// nothing.
fn user_sgprs(args: &[Arg]) -> u32 {
    let sgprs = || args.iter().filter(|arg| !arg.in_vgprs);
    let first_system = sgprs()
        .filter(|arg| !arg.kind.is_user())
        .map(|arg| arg.register)
        .min();
    first_system
        .or(sgprs().map(|arg| arg.end()).max())
        .unwrap_or(0)
        .into()
}

/// The arguments that a wave is given for NIR that lists these. They differ where NIR has each
/// local id in a VGPR of its own, as RADV's has for gfx942, and the chip packs them: the code must
/// then take them apart.
pub fn delivered_args(config: Config, args: &[Arg]) -> Vec<Arg> {
    let is_separate_id = |arg: &Arg| arg.kind == ArgKind::Local(arg.register);
    let vgprs = || args.iter().filter(|arg| arg.in_vgprs);
    if config.info().packed_local_ids
        && vgprs().all(is_separate_id)
        && vgprs().any(|arg| arg.register > 0)
    {
        args.iter()
            .copied()
            .filter(|arg| !arg.in_vgprs)
            .chain([Arg::new(ArgKind::LocalPacked, 0)])
            .collect()
    } else {
        args.to_vec()
    }
}

/// Whether some setting of the registers makes the chip put each argument where `args` has it. The
/// error is why not.
pub fn check_args(config: Config, args: &[Arg], workgroup_size: [u32; 3]) -> Result<(), String> {
    let is_sound = |arg: &Arg| {
        let has_axis = !matches!(arg.kind, ArgKind::Group(3..) | ArgKind::Local(3..));
        arg.kind.is_named()
            && has_axis
            && arg.register < 64
            && arg.dwords <= 64
            && arg.check_shape().is_ok()
    };
    if let Some(index) = args.iter().position(|arg| !is_sound(arg)) {
        return Err(format!("what argument {index} holds is not known"));
    }
    check_sgprs(config, args)?;
    args.iter()
        .try_for_each(|&arg| check_local_id(config, arg, workgroup_size))
}

fn check_sgprs(config: Config, args: &[Arg]) -> Result<(), String> {
    let count = user_sgprs(args);
    for arg in args.iter().filter(|arg| arg.kind.is_user()) {
        if u32::from(arg.end()) > MAX_USER_SGPRS {
            return Err(format!("`{arg}` lies past the {MAX_USER_SGPRS} user SGPRs"));
        }
        if u32::from(arg.end()) > count {
            return Err(format!(
                "`{arg}` is a user SGPR, and so must come before those that the hardware writes"
            ));
        }
    }
    let mut next = count.min(MAX_USER_SGPRS);
    for kind in SYSTEM_SGPRS {
        let mut listed = args.iter().filter(|arg| arg.kind == kind).peekable();
        let Some(&first) = listed.peek() else {
            continue;
        };
        if matches!(kind, ArgKind::Group(_)) && config.info().ids_in_ttmp {
            return Err(format!(
                "`{first}` is not in an SGPR: workgroup ids arrive in trap registers"
            ));
        }
        if let Some(arg) = listed.find(|arg| u32::from(arg.register) != next) {
            return Err(format!("`{arg}` would arrive in s{next}"));
        }
        next += 1;
    }
    Ok(())
}

fn check_local_id(config: Config, arg: Arg, [_, height, depth]: [u32; 3]) -> Result<(), String> {
    let is_packed = config.info().packed_local_ids;
    // The id along x alone is the same number, packed or not.
    let register = match arg.kind {
        ArgKind::Local(1..) if is_packed => {
            return Err(format!("`{arg}` has no VGPR: the ids arrive packed in v0"));
        }
        ArgKind::LocalPacked if !is_packed && (height > 1 || depth > 1) => {
            return Err(format!(
                "`{arg}` is not packed: each id arrives in a VGPR of its own"
            ));
        }
        ArgKind::Local(axis) => axis,
        ArgKind::LocalPacked => 0,
        _ => return Ok(()),
    };
    if arg.register == register {
        Ok(())
    } else {
        Err(format!("`{arg}` would arrive in v{register}"))
    }
}
