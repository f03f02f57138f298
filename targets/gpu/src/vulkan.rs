//! A Vulkan driver's part in a dispatch: it builds the descriptor sets, push constants and grid
//! that a kernel's arguments point to, and writes the registers.

use shc_abi::{ADDRESS_HIGH, Arg, ArgKind, DescriptorKind, MAX_PUSH_BYTES};
use shc_abi::{Requirements, ShaderRegisters, check_args};
use shc_isa::Target;
use shc_sim::{Fault, Memory, Options, POISON, SCRATCH_BASE};
use shc_support::Diagnostic;

use crate::compute::DispatchRegisters;
use crate::gpu::{Gpu, Report};

/// What a driver keeps of a compiled shader.
#[derive(Clone, Debug)]
pub struct VulkanKernel {
    /// The chip that the code is for.
    pub target: Target,
    /// The instructions, followed by any constant data.
    pub code: Vec<u8>,
    /// They tell the driver what to write to the user data. Where the others arrive is up to
    /// `registers`.
    pub args: Vec<Arg>,
    /// What the driver writes unchanged.
    pub registers: ShaderRegisters,
}

impl VulkanKernel {
    /// For code that comes without register values. It is refused if no values give it what it
    /// requires.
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
            code,
            args: args.clone(),
            registers: requirements.encode()?,
        })
    }
}

/// A range of device memory behind one buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundBuffer {
    /// The descriptor set that holds it.
    pub set: u32,
    /// Its binding, which only orders the descriptors of the set.
    pub binding: u32,
    /// Where the range starts.
    pub address: u64,
    /// Its size. Past that a load gives 0 and a store is dropped.
    pub bytes: u32,
}

#[derive(Clone, Debug)]
struct BoundDescriptor {
    set: u32,
    binding: u32,
    kind: DescriptorKind,
    words: Vec<u32>,
}

/// The descriptor of a plain buffer.
pub(crate) fn buffer_descriptor(target: Target, address: u64, bytes: u32) -> [u32; 4] {
    let high = (address >> 32) as u32 & 0xffff;
    [address as u32, high, bytes, target.info().buffer_word3]
}

/// The state of a `vkCmdDispatchBase`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dispatch {
    /// The workgroups along x, y and z.
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
    /// Every descriptor of the layout. The elements of an array are entries with one binding, in
    /// their order.
    pub buffers: Vec<BoundBuffer>,
    /// The descriptors of other kinds.
    others: Vec<BoundDescriptor>,
    /// Those beyond its end read as zero.
    pub push_constants: Vec<u8>,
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

    /// A set's descriptors as RADV lays them out: images in one group and the rest in another. The
    /// group with the last binding comes second.
    fn descriptors(&self, set: u32, target: Target) -> Vec<u32> {
        use DescriptorKind::*;
        let plain = self.buffers.iter().map(|buffer| BoundDescriptor {
            set: buffer.set,
            binding: buffer.binding,
            kind: Buffer,
            words: buffer_descriptor(target, buffer.address, buffer.bytes).into(),
        });
        let mut all: Vec<_> = plain.chain(self.others.iter().cloned()).collect();
        all.retain(|it| it.set == set);
        let is_image = |it: &BoundDescriptor| it.words.len() > 4;
        let last = all.iter().max_by_key(|it| it.binding).map(is_image);
        all.sort_by_key(|it| (Some(is_image(it)) == last, it.binding));
        let mut table = Vec::new();
        for it in all {
            if is_image(&it) {
                table.resize(table.len().next_multiple_of(8), 0);
            }
            let (image, sampler) = it.words.split_at(it.words.len().min(8));
            // The gap is for the descriptor of a mask of samples, which our images do not have.
            let gap = match it.kind {
                SampledImage => 8,
                CombinedImageSampler => 12,
                _ => 0,
            };
            table.extend([image, &[0; 12][..gap], sampler].concat());
        }
        table
    }

    fn push_words(&self) -> Vec<u32> {
        let mut bytes = self.push_constants.clone();
        bytes.resize(MAX_PUSH_BYTES as usize, 0);
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    }
}

/// Runs a Vulkan compute shader to its end.
pub fn dispatch(
    memory: &Memory,
    kernel: &VulkanKernel,
    state: &Dispatch,
    options: &Options,
) -> Result<Report, Fault> {
    /// The scratch base is passed as the first words of a descriptor.
    const SWIZZLE_ENABLE: u32 = 1 << 31;
    if state.push_constants.len() > MAX_PUSH_BYTES as usize {
        return Err(Fault::launch(format!(
            "there are more than {MAX_PUSH_BYTES} bytes of push constants"
        )));
    }
    let push = state.push_words();
    let mut gpu = Gpu::new(kernel.target, memory, &kernel.code);
    let mut registers = DispatchRegisters::new(kernel.registers, state.base_group, state.groups)?;
    for arg in kernel.args.iter().filter(|arg| arg.kind.is_user()) {
        let values: &[u32] = match arg.kind {
            ArgKind::Scratch => &[
                SCRATCH_BASE as u32,
                (SCRATCH_BASE >> 32) as u32 | SWIZZLE_ENABLE,
            ],
            ArgKind::Set(set) => &[gpu.add_table(&state.descriptors(set.into(), kernel.target))],
            ArgKind::PushAddress => &[gpu.add_table(&push)],
            ArgKind::Push(byte) => &[push.get(usize::from(byte / 4)).copied().unwrap_or(POISON)],
            ArgKind::Grid => &state.groups,
            ArgKind::GridAddress => &[gpu.add_table(&state.groups), ADDRESS_HIGH],
            _ => {
                return Err(Fault::launch(format!(
                    "a Vulkan driver has no value for `{arg}`"
                )));
            }
        };
        let place = registers
            .user_data
            .get_mut(arg.register.into()..)
            .and_then(|rest| rest.get_mut(..values.len()));
        place
            .ok_or_else(|| Fault::launch(format!("`{arg}` lies past the user data")))?
            .copy_from_slice(values);
    }
    gpu.dispatch(&registers, options)
}
