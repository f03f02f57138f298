//! Starts a kernel on the simulator, doing the work of the HSA runtime and of the command
//! processor.

mod arguments;

use shc_abi::{MAX_WORKGROUP_SIZE, ShaderRegisters};
use shc_hsa::{CodeObject, Descriptor, Kernel, USER_SGPRS};
use shc_isa::{Config, Generation};
use shc_sim::{CODE_BASE, Fault, Memory, Options, SCRATCH_BASE};
use shc_support::Diagnostic;

use crate::compute::DispatchRegisters;
use crate::gpu::{Gpu, Report};
pub use arguments::Argument;
use arguments::Segment;

/// The scratch that a lane is given for a stack whose depth the compiler could not bound.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;
const QUEUE_BYTES: u32 = 256;

/// What a host program asks of an HSA runtime: a grid, and the arguments.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    /// The workgroups along x, y and z.
    pub groups: [u32; 3],
    /// The invocations of a workgroup along each axis.
    pub group_size: [u32; 3],
    /// The id of the first workgroup. The kernel sees a grid that ends with the last one that runs.
    pub first_group: [u32; 3],
    /// LDS for a workgroup, after the kernel's own.
    pub lds_bytes: u32,
    /// Without the hidden ones and the sizes of a shader's buffers, which the launch adds.
    pub arguments: Vec<Argument>,
}

impl Launch {
    /// A whole grid, with no arguments yet.
    pub fn new(groups: [u32; 3], group_size: [u32; 3]) -> Self {
        Self {
            groups,
            group_size,
            ..Self::default()
        }
    }

    /// In workgroups.
    fn grid(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.first_group[axis].saturating_add(self.groups[axis]))
    }

    fn dimensions(&self) -> u32 {
        (1..3)
            .rfind(|&axis| self.grid()[axis] > 1 || self.group_size[axis] > 1)
            .map_or(1, |axis| axis as u32 + 1)
    }

    /// An `hsa_kernel_dispatch_packet_t`.
    fn packet(&self, scratch_bytes: u32, lds_bytes: u32, kernarg_address: u64) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let [x, y, z] = self.group_size;
        let mut packet = [0; 16];
        packet[..3].copy_from_slice(&[KERNEL_DISPATCH | self.dimensions() << 16, x | y << 16, z]);
        packet[3..6].copy_from_slice(
            &[0, 1, 2].map(|axis| self.grid()[axis].wrapping_mul(self.group_size[axis])),
        );
        packet[6..8].copy_from_slice(&[scratch_bytes, lds_bytes]);
        packet[10..12].copy_from_slice(&[kernarg_address as u32, (kernarg_address >> 32) as u32]);
        packet.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// Refuses a launch that the kernel's descriptor or metadata rules out.
fn check(kernel: &Kernel, launch: &Launch) -> Result<(), String> {
    kernel
        .descriptor()
        .validate()
        .map_err(|fault| fault.message)?;
    let Some(signature) = kernel.signature() else {
        return Ok(());
    };
    let invocations = launch.group_size.into_iter().fold(1, u32::saturating_mul);
    match (signature.group_size, signature.most_invocations) {
        (Some(size @ [x, y, z]), _) if size != launch.group_size => Err(format!(
            "the kernel requires a workgroup size of {x},{y},{z}"
        )),
        (_, Some(most)) if invocations > most => Err(format!(
            "the kernel allows {most} invocations in a workgroup, not {invocations}"
        )),
        _ => Ok(()),
    }
}

/// Runs one of an object's kernels to its end. The place of a fault is an address in the object.
pub fn launch(
    object: &CodeObject,
    kernel: &Kernel,
    memory: &mut Memory,
    launch: &Launch,
    options: &Options,
) -> Result<Report, Fault> {
    let image = object.image().map_err(Fault::launch)?;
    check(kernel, launch).map_err(Fault::launch)?;
    let segment = Segment::new(kernel, launch).map_err(Fault::launch)?;
    let scratch_bytes = scratch_bytes(kernel.descriptor());
    let shader = shader_registers(
        kernel.descriptor(),
        launch.group_size,
        scratch_bytes,
        segment.lds_bytes,
    );
    let shader = shader.map_err(|fault| Fault::launch(fault.message))?;
    let mut registers = DispatchRegisters::new(shader, launch.first_group, launch.groups)?;
    registers.program = (CODE_BASE + kernel.start() as u64) >> 8;

    let kernarg = memory.upload(&segment.bytes)?;
    let packet = memory.upload(&launch.packet(scratch_bytes, segment.lds_bytes, kernarg))?;
    let queue = memory.allocate(QUEUE_BYTES)?;
    let others = [
        packet,
        queue,
        kernarg,
        0,
        SCRATCH_BASE,
        scratch_bytes.into(),
    ]
    .map(u128::from);
    let values = [scratch_descriptor(kernel.config())]
        .into_iter()
        .chain(others);
    let enabled = USER_SGPRS
        .into_iter()
        .zip(values)
        .filter(|&((name, _), _)| kernel.descriptor().get(name) != 0);
    let user = enabled.flat_map(|((_, dwords), value)| {
        (0..dwords).map(move |dword| (value >> (32 * dword)) as u32)
    });
    let [first, count] = ["offset", "length"].map(|it| {
        kernel
            .descriptor()
            .get(&format!("user_sgpr_kernarg_preload_{it}"))
    });
    let preloaded = segment
        .bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .skip(first as usize)
        .take(count as usize);

    for (register, value) in registers.user_data.iter_mut().zip(user.chain(preloaded)) {
        *register = value;
    }
    let report = Gpu::new(object.target(), memory, image).dispatch(&registers, options);
    [kernarg, packet, queue]
        .into_iter()
        .for_each(|address| memory.free(address));
    report
}

/// What the runtime gives a lane.
fn scratch_bytes(descriptor: &Descriptor) -> u32 {
    if descriptor.get(Descriptor::scratch_switch(descriptor.config().target)) == 0 {
        return 0;
    }
    let stack = if descriptor.get("uses_dynamic_stack") != 0 {
        DYNAMIC_STACK_BYTES
    } else {
        0
    };
    descriptor
        .get("private_segment_fixed_size")
        .saturating_add(stack)
}

/// What the command processor writes: the descriptor's registers, and the sizes of the packet.
fn shader_registers(
    descriptor: &Descriptor,
    group_size: [u32; 3],
    scratch_bytes: u32,
    lds_bytes: u32,
) -> Result<ShaderRegisters, Diagnostic> {
    const LDS_SIZE: u32 = 0x1ff << 15;
    /// HSA does not promise to leave it off, so a kernel must be right with it on.
    const ORDERED_APPEND_ENBL: u32 = 1 << 3;
    let config = descriptor.config();
    let invocations = group_size.into_iter().fold(1, u32::saturating_mul);
    config.at_most(
        invocations,
        MAX_WORKGROUP_SIZE,
        "invocations in a workgroup",
    )?;
    config.at_most(lds_bytes, config.info().lds_bytes, "bytes of LDS")?;
    config.at_most(
        scratch_bytes,
        config.max_scratch_bytes(),
        "bytes of scratch for a lane",
    )?;
    let [rsrc1, rsrc2, rsrc3] = descriptor.rsrc();
    Ok(ShaderRegisters {
        rsrc: [
            rsrc1,
            rsrc2 & !LDS_SIZE | config.lds_size_field(lds_bytes),
            rsrc3,
        ],
        num_threads: group_size,
        tmpring_size: config.tmpring_size(scratch_bytes),
        dispatch_initiator: config.dispatch_initiator() | ORDERED_APPEND_ENBL,
    })
}

/// A swizzled buffer of the greatest size, in which a lane's number is its index.
fn scratch_descriptor(config: Config) -> u128 {
    let format = if config.target.generation() == Generation::Gfx9 {
        0
    } else {
        config.info().buffer_word3
    };
    let word3 = format | 1 << 23 | (config.wave_size.ilog2() - 3) << 21;
    u128::from(word3) << 96 | u128::from(u32::MAX) << 64 | u128::from(SCRATCH_BASE | 1 << 63)
}
