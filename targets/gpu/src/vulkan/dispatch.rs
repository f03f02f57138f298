//! A Vulkan driver's part in a dispatch: it puts the tables in memory as its convention says,
//! patches the code, and writes the registers that the shader lists.

use shc_abi::{Arg, ArgKind, Convention, DescriptorKind};
use shc_abi::{Relocation, Requirements, ShaderRegisters, Supplied, check_args};
use shc_isa::Target;
use shc_sim::{CODE_BASE, Fault, Memory, Options, SCRATCH_BASE};
use shc_support::Diagnostic;

use super::setup::Setup;
use crate::compute::{DispatchRegisters, MOST_SCRATCH_WAVES};
use crate::gpu::{Gpu, Report};
use crate::tables::{BoundBuffer, BoundDescriptor, DescriptorTables};

/// What a driver keeps of a compiled shader.
#[derive(Clone, Debug)]
pub struct VulkanKernel {
    /// The chip that the code is for.
    pub target: Target,
    /// The instructions, followed by any constant data.
    pub code: Vec<u8>,
    /// The byte at which that data starts. It matters only to relocations.
    pub data_start: usize,
    /// The words of the code that the driver patches.
    pub relocations: Vec<Relocation>,
    /// They tell the driver what to write to the user data. Where the others arrive is up to
    /// `registers`.
    pub args: Vec<Arg>,
    /// What the driver writes unchanged.
    pub registers: ShaderRegisters,
    /// The one that the code was compiled by. It says where the tables and the buffers go.
    pub convention: Convention,
}

impl VulkanKernel {
    /// For code of the default convention that comes without register values. It is refused if no
    /// values give it what it requires.
    pub fn from_requirements(
        code: Vec<u8>,
        requirements: &Requirements,
    ) -> Result<Self, Diagnostic> {
        let Requirements {
            config,
            ref args,
            workgroup_size,
            ..
        } = *requirements;
        check_args(config, args, workgroup_size).map_err(|cause| {
            Diagnostic::new(format!(
                "{} cannot deliver the `args`: {cause}",
                config.target
            ))
        })?;
        Ok(Self {
            target: config.target,
            data_start: code.len(),
            code,
            relocations: Vec::new(),
            args: args.clone(),
            registers: requirements.encode()?,
            convention: Convention::new(),
        })
    }
}

/// The state of a `vkCmdDispatchBase`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dispatch {
    /// The workgroups along x, y and z.
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
    /// The descriptors that are written already.
    pub tables: DescriptorTables,
    /// Buffers whose descriptors are still to be written, where the kernel's convention puts them.
    /// If it lists no bindings, that is where RADV would. The elements of an array are entries with
    /// one binding, in their order.
    pub buffers: Vec<BoundBuffer>,
    /// The same for descriptors of other kinds.
    pub(super) others: Vec<BoundDescriptor>,
    /// Those beyond its end read as zero.
    pub push_constants: Vec<u8>,
    /// The dwords of each argument of the driver's own.
    pub own_args: Vec<(ArgKind, Vec<u32>)>,
    /// How a [`Placement`](crate::Placement) is to build acceleration structures.
    pub instance_layout: shc_abi::bvh::InstanceLayout,
}

impl Dispatch {
    /// A grid that starts at the id 0, with nothing bound yet.
    pub fn new(groups: [u32; 3]) -> Self {
        Self {
            groups,
            ..Self::default()
        }
    }

    /// Adds the next element of a binding. A combined image sampler has its image's words first.
    pub(crate) fn bind(&mut self, set: u32, binding: u32, kind: DescriptorKind, words: &[u32]) {
        let words = words.to_vec();
        self.others.push(BoundDescriptor {
            set,
            binding,
            kind,
            words,
        });
    }
}

/// Runs a Vulkan compute shader to its end.
pub fn dispatch(
    memory: &Memory,
    kernel: &VulkanKernel,
    state: &Dispatch,
    options: &Options,
) -> Result<Report, Fault> {
    let gpu = Gpu::new(kernel.target, memory, &kernel.code);
    let code;
    let mut setup = Setup::new(gpu, &kernel.convention, state)?;
    if !kernel.relocations.is_empty() {
        code = setup.patched(&kernel.code, kernel.data_start, &kernel.relocations)?;
        setup.gpu.code = &code;
    }
    let mut values = Vec::new();
    for arg in kernel.args.iter().filter(|arg| arg.kind.is_user()) {
        values.push((arg.kind, setup.value_of(arg.kind, arg.dwords)?));
    }

    let mut writes = Vec::new();
    for write in kernel.registers.writes(kernel.target, &kernel.args) {
        let supplied = match write.supplied {
            Supplied::Nothing => Some(0),
            Supplied::CodeLow => Some((CODE_BASE >> 8) as u32),
            Supplied::CodeHigh => Some((CODE_BASE >> 40) as u32),
            Supplied::ScratchWaves => Some(MOST_SCRATCH_WAVES),
            Supplied::ScratchLow => Some((SCRATCH_BASE >> 8) as u32),
            Supplied::ScratchHigh => Some((SCRATCH_BASE >> 40) as u32),
            Supplied::Argument { kind, dword } => {
                let found = values.iter().find(|(known, _)| *known == kind);
                found.and_then(|(_, dwords)| dwords.get(usize::from(dword)).copied())
            }
            Supplied::FirstGroup(axis) => Some(state.base_group[usize::from(axis)]),
            Supplied::EndGroup(axis) => {
                let end = state.base_group[usize::from(axis)]
                    .checked_add(state.groups[usize::from(axis)]);
                Some(end.ok_or_else(|| Fault::launch("workgroup ids must fit 32 bits"))?)
            }
            _ => None,
        };
        let missing =
            || Fault::launch(format!("a Vulkan driver has no value for `{}`", write.name));
        writes.push((write.address, write.bits | supplied.ok_or_else(missing)?));
    }
    let registers = DispatchRegisters::written(kernel.target, &writes)?;
    setup.gpu.dispatch(&registers, options)
}
