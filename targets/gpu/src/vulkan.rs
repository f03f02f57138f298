//! A Vulkan driver's part in a dispatch: it puts the tables in memory as its convention says,
//! patches the code, and writes the registers that the shader lists.

use shc_abi::DescriptorKind;
use shc_abi::{AddressSize, Arg, ArgKind, Convention, DynamicBuffers, MAX_PUSH_BYTES, MAX_SETS};
use shc_abi::{Relocation, Requirements, ShaderRegisters, Supplied, Symbol, check_args};
use shc_isa::Target;
use shc_sim::{CODE_BASE, Fault, Memory, Options, SCRATCH_BASE};
use shc_support::Diagnostic;

use crate::compute::{DispatchRegisters, MOST_SCRATCH_WAVES};
use crate::gpu::{Gpu, Report};
use crate::tables::{BoundBuffer, BoundDescriptor, DescriptorTables, to_words};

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
    others: Vec<BoundDescriptor>,
    /// Those beyond its end read as zero.
    pub push_constants: Vec<u8>,
    /// The dwords of each argument of the driver's own.
    pub own_args: Vec<(ArgKind, Vec<u32>)>,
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

/// The driver, while it sets up one dispatch.
struct Setup<'a> {
    gpu: Gpu<'a>,
    convention: &'a Convention,
    state: &'a Dispatch,
    tables: DescriptorTables,
}

impl Setup<'_> {
    /// Puts a table in memory, and gives so many dwords of its address.
    fn upload(&mut self, words: &[u32], dwords: u8) -> Result<Vec<u32>, Fault> {
        Ok(match dwords {
            1 => vec![
                self.gpu
                    .add_near_table(self.convention.address_high, words)?,
            ],
            _ => halves(self.gpu.add_far_table(words)?).to_vec(),
        })
    }

    fn upload_set(&mut self, set: usize, dwords: u8) -> Result<Vec<u32>, Fault> {
        let words = self.tables.sets.get(set).cloned().unwrap_or_default();
        self.upload(&words, dwords)
    }

    fn push_table(&self) -> Vec<u32> {
        match self.convention.dynamic_buffers {
            DynamicBuffers::AfterPushConstants { offset } if !self.tables.dynamic.is_empty() => {
                let mut words = to_words(&self.state.push_constants, offset);
                words.extend(&self.tables.dynamic);
                words
            }
            _ => to_words(&self.state.push_constants, MAX_PUSH_BYTES),
        }
    }

    fn value_of(&mut self, arg: &Arg) -> Result<Vec<u32>, Fault> {
        /// The scratch base is passed as the first words of a descriptor.
        const SWIZZLE_ENABLE: u64 = 1 << 63;
        let state = self.state;
        match arg.kind {
            ArgKind::Scratch => Ok(halves(SCRATCH_BASE | SWIZZLE_ENABLE).to_vec()),
            ArgKind::Set(set) => self.upload_set(set.into(), arg.dwords),
            ArgKind::SetTable => {
                let size = if arg.dwords == 2 {
                    AddressSize::Bits64
                } else {
                    self.convention.address_size
                };
                let mut addresses = Vec::new();
                for set in 0..MAX_SETS as usize {
                    addresses.extend(self.upload_set(set, size.dwords())?);
                }
                self.upload(&addresses, arg.dwords)
            }
            ArgKind::DynamicAddress => self.upload(&self.tables.dynamic.clone(), arg.dwords),
            ArgKind::PushAddress => self.upload(&self.push_table(), arg.dwords),
            ArgKind::Push(byte) => {
                let rest = state.push_constants.get(byte.into()..).unwrap_or_default();
                Ok(to_words(rest, 4))
            }
            ArgKind::Grid => Ok(state.groups.to_vec()),
            ArgKind::GridAddress => self.upload(&state.groups, 2),
            kind => {
                let own = state
                    .own_args
                    .iter()
                    .find(|(own, dwords)| *own == kind && dwords.len() == arg.dwords.into());
                let missing = || Fault::launch(format!("a Vulkan driver has no value for `{arg}`"));
                own.map(|(_, dwords)| dwords.clone()).ok_or_else(missing)
            }
        }
    }
}

fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

/// The code with its relocations filled in. Constant data that is relocated moves away from it, so
/// that code which still looks beside itself goes astray.
fn patched(kernel: &VulkanKernel, gpu: &mut Gpu) -> Result<Vec<u8>, Fault> {
    let mut code = kernel.code.clone();
    let mut data_address = 0;
    if kernel
        .relocations
        .iter()
        .any(|it| it.symbol == Symbol::ConstantDataLow)
    {
        let data = code.split_off(kernel.data_start.min(code.len()));
        data_address = gpu.add_far_table(&to_words(&data, data.len() as u32))?;
    }
    for &Relocation { word, symbol } in &kernel.relocations {
        let value = match symbol {
            Symbol::ScratchLow => halves(SCRATCH_BASE)[0],
            Symbol::ScratchHigh => halves(SCRATCH_BASE)[1],
            Symbol::ConstantDataLow => halves(data_address)[0],
            Symbol::ConstantDataHigh => halves(data_address)[1],
            _ => {
                return Err(Fault::launch(format!(
                    "a Vulkan driver has no value for `{}`",
                    symbol.name()
                )));
            }
        };
        let place = code.as_chunks_mut().0.get_mut(word as usize);
        *place.ok_or_else(|| Fault::launch("a relocation lies past the code"))? =
            value.to_le_bytes();
    }
    Ok(code)
}

/// Runs a Vulkan compute shader to its end.
pub fn dispatch(
    memory: &Memory,
    kernel: &VulkanKernel,
    state: &Dispatch,
    options: &Options,
) -> Result<Report, Fault> {
    if state.push_constants.len() > MAX_PUSH_BYTES as usize {
        return Err(Fault::launch(format!(
            "there are more than {MAX_PUSH_BYTES} bytes of push constants"
        )));
    }
    let mut tables = state.tables.clone();
    let buffers = state
        .buffers
        .iter()
        .map(|buffer| BoundDescriptor::of_buffer(kernel.target, buffer));
    let bound = buffers.chain(state.others.iter().cloned()).collect();
    tables.write_all(memory, &kernel.convention, bound)?;
    let mut gpu = Gpu::new(kernel.target, memory, &kernel.code);
    let code;
    if !kernel.relocations.is_empty() {
        code = patched(kernel, &mut gpu)?;
        gpu.code = &code;
    }
    let mut setup = Setup {
        gpu,
        convention: &kernel.convention,
        state,
        tables,
    };
    let mut values = Vec::new();
    for arg in kernel.args.iter().filter(|arg| arg.kind.is_user()) {
        values.push((arg.kind, setup.value_of(arg)?));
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
