//! What stops a launch, and where.

use std::fmt;

use shc_abi::ShaderStage;

/// Why a launch was refused, or stopped before its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Absent if no wave was at fault.
    pub site: Option<Box<Site>>,
}

/// The instruction and the wave at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The instruction's byte offset in the code.
    pub offset: u32,
    /// The instruction as assembly, or nothing if it could not be decoded.
    pub instruction: String,
    /// The stage that the wave runs.
    pub stage: ShaderStage,
    /// The id of the wave's workgroup. A group of vertices has its number in x, and a fragment
    /// wave has one of its pixels in x and y, and 1 in z.
    pub group: [u32; 3],
    /// The wave's index in its workgroup.
    pub wave: u32,
}

/// The kind of memory that an access goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The device's allocations, the code and the launch's tables.
    Global,
    /// The local data share, which the waves of a workgroup have in common.
    Lds,
    /// The memory that each lane has to itself.
    Scratch,
}

/// The cause of a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The kernel or its launch is one that the hardware would not take.
    Launch(String),
    /// The bytes are no instruction, or execution has left the code.
    Decode(String),
    /// An instruction or a form of it that the simulator does not model.
    Unsupported(String),
    /// The descriptor of an image, a sampler or a typed buffer holds what no driver writes, or what
    /// the simulator does not model.
    Descriptor(String),
    /// A register was used before the wait for the load that writes it.
    Unwaited {
        /// Its name, such as `v3`.
        register: String,
        /// The byte offset of the load in the code.
        load: u32,
    },
    /// A VGPR or exec was written before the wait for an export that reads it.
    Overwritten {
        /// Its name, such as `v3`.
        register: String,
        /// The byte offset of the export in the code.
        export: u32,
    },
    /// The exports or the messages of a wave break the rules of its stage, or go against its
    /// registers.
    Export(String),
    /// A helper lane has a store or an atomic outside scratch.
    HelperStore {
        /// The first such lane.
        lane: u32,
    },
    /// A register is beyond the count that the kernel declares.
    UndeclaredRegister {
        /// Its name, such as `v3`.
        register: String,
        /// How many registers of its kind the kernel has.
        declared: u32,
    },
    /// Lanes `lane` and `lane + 32` write at once to the storage that they share.
    SharedVgprConflict {
        /// Its name, such as `v3`.
        register: String,
        /// The lower of the two lanes.
        lane: u32,
    },
    /// A factor of a gfx1100 WMMA differs between this lane and the one of the first 16 that it
    /// must repeat.
    UnequalCopies {
        /// Its name, such as `v3`.
        register: String,
        /// The first lane that differs.
        lane: u32,
    },
    /// An access is outside every allocation, or outside the declared LDS or scratch.
    OutOfRange {
        /// The memory that the address is in.
        space: Space,
        /// The first byte of the access.
        address: u64,
        /// Its size.
        bytes: usize,
    },
    /// An access would not reach the bytes at its address.
    Misaligned {
        /// The memory that the address is in.
        space: Space,
        /// The first byte of the access.
        address: u64,
        /// What the address must be a multiple of.
        alignment: u32,
    },
    /// The wave waits at a barrier that can never complete.
    Deadlock,
    /// The wave has executed this many instructions.
    StepLimit(u64),
    /// The code executed `s_trap`.
    Trap,
}

impl Fault {
    /// A refusal to start any wave.
    pub fn launch(cause: impl Into<String>) -> Self {
        FaultKind::Launch(cause.into()).into()
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self { kind, site: None }
    }
}

impl From<shc_texture::Unsupported> for FaultKind {
    fn from(cause: shc_texture::Unsupported) -> Self {
        Self::Descriptor(cause.0)
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global memory",
            Self::Lds => "LDS",
            Self::Scratch => "scratch",
        })
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launch(cause) => write!(f, "cannot launch: {cause}"),
            Self::Decode(cause) => write!(f, "cannot decode: {cause}"),
            Self::Unsupported(what) => write!(f, "the simulator does not model {what}"),
            Self::Descriptor(cause) => write!(f, "cannot use the descriptor: {cause}"),
            Self::Unwaited { register, load } => {
                write!(
                    f,
                    "{register} is used before the wait for the load at byte {load:#x}"
                )
            }
            Self::Overwritten { register, export } => {
                write!(
                    f,
                    "{register} is written before the wait for the export at byte {export:#x}"
                )
            }
            Self::Export(cause) => f.write_str(cause),
            Self::HelperStore { lane } => {
                write!(f, "lane {lane} is a helper, and writes to memory")
            }
            Self::UndeclaredRegister { register, declared } => {
                write!(
                    f,
                    "{register} is beyond the {declared} registers that the kernel declares"
                )
            }
            Self::SharedVgprConflict { register, lane } => {
                write!(
                    f,
                    "lanes {lane} and {} both write to the shared {register}",
                    lane + 32
                )
            }
            Self::UnequalCopies { register, lane } => {
                write!(
                    f,
                    "lane {lane} of the factor in {register} must repeat lane {}",
                    lane % 16
                )
            }
            Self::OutOfRange {
                space,
                address,
                bytes,
            } => {
                write!(
                    f,
                    "an access of {bytes} bytes at {address:#x} is out of range in {space}"
                )
            }
            Self::Misaligned {
                space,
                address,
                alignment,
            } => {
                write!(
                    f,
                    "address {address:#x} in {space} must be a multiple of {alignment}"
                )
            }
            Self::Deadlock => f.write_str("the barrier can never complete"),
            Self::StepLimit(limit) => {
                write!(f, "the wave has not ended after {limit} instructions")
            }
            Self::Trap => f.write_str("the code trapped"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        let Some(site) = &self.site else {
            return Ok(());
        };
        if !site.instruction.is_empty() {
            write!(f, ": `{}`", site.instruction)?;
        }
        let wave = wave_name(site.stage, site.group, site.wave);
        write!(f, " at byte {:#x}, in {wave}", site.offset)
    }
}

/// Such as "wave 1 of workgroup (2, 0, 0)".
pub(crate) fn wave_name(stage: ShaderStage, [x, y, z]: [u32; 3], wave: u32) -> String {
    match stage {
        ShaderStage::Vertex => format!("wave {wave} of vertex group {x}"),
        ShaderStage::Fragment => format!("the fragment wave of pixel ({x}, {y})"),
        _ => format!("wave {wave} of workgroup ({x}, {y}, {z})"),
    }
}

impl std::error::Error for Fault {}
