//! Starts a kernel on the simulator, doing the work of the HSA runtime and of the command processor.

use crate::arguments::{Argument, Segment};
use crate::descriptor::{Descriptor, USER_SGPRS};
use crate::{CodeObject, Kernel, words};
use shc_base::launch::{Arg, ArgKind};
use shc_isa::{Config, Generation, ScratchSetup};
use shc_sim::{Fault, FaultKind, Memory, Options, Report, SCRATCH_BASE};

/// The scratch that a lane is given for a stack whose depth the compiler could not bound.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;
const QUEUE_BYTES: u32 = 256;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    /// The id of the first workgroup. The kernel sees a grid that ends with the last one that runs.
    pub first_group: [u32; 3],
    /// LDS for a workgroup, after the kernel's own.
    pub lds_bytes: u32,
    /// Without the hidden ones and the sizes of a shader's buffers, which the launch adds.
    pub arguments: Vec<Argument>,
}

impl Launch {
    pub fn new(groups: [u32; 3], group_size: [u32; 3]) -> Self {
        Self { groups, group_size, ..Self::default() }
    }

    /// In workgroups.
    pub(crate) fn grid(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.first_group[axis].saturating_add(self.groups[axis]))
    }

    pub(crate) fn dimensions(&self) -> u32 {
        (1..3).rfind(|&axis| self.grid()[axis] > 1 || self.group_size[axis] > 1).map_or(1, |axis| axis as u32 + 1)
    }

    /// An `hsa_kernel_dispatch_packet_t`.
    fn packet(&self, kernel: &shc_sim::Kernel, kernarg_address: u64) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let ([x, y, z], mut packet) = (self.group_size, [0; 16]);
        packet[..3].copy_from_slice(&[KERNEL_DISPATCH | self.dimensions() << 16, x | y << 16, z]);
        packet[3..6].copy_from_slice(&[0, 1, 2].map(|axis| self.grid()[axis].wrapping_mul(self.group_size[axis])));
        packet[6..8].copy_from_slice(&[kernel.scratch_bytes, kernel.shared_bytes]);
        packet[10..12].copy_from_slice(&[kernarg_address as u32, (kernarg_address >> 32) as u32]);
        packet.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

impl Kernel {
    /// The bytes of push constants that it takes, if shc compiled it from a shader that has any.
    pub fn push_constant_bytes(&self) -> Option<u32> {
        Some(self.signature.as_ref()?.parameters.iter().find(|parameter| parameter.name == "push_constants")?.bytes)
    }

    fn check(&self, launch: &Launch) -> Result<(), String> {
        self.descriptor.validate().map_err(|fault| fault.message)?;
        if self.descriptor.get("fp16_overflow") != 0 {
            return Err("the simulator does not model `fp16_overflow`".into());
        }
        let Some(signature) = &self.signature else { return Ok(()) };
        let invocations = launch.group_size.into_iter().fold(1, u32::saturating_mul);
        match (signature.group_size, signature.most_invocations) {
            (Some(size @ [x, y, z]), _) if size != launch.group_size => {
                Err(format!("the kernel requires a workgroup size of {x},{y},{z}"))
            }
            (_, Some(most)) if invocations > most => {
                Err(format!("the kernel allows {most} invocations in a workgroup, not {invocations}"))
            }
            _ => Ok(()),
        }
    }
}

impl CodeObject {
    /// Runs one of this object's kernels to its end. The place of a fault is an address in the object.
    pub fn launch(
        &self,
        kernel: &Kernel,
        memory: &mut Memory,
        launch: &Launch,
        options: &Options,
    ) -> Result<Report, Fault> {
        let refuse = |cause: String| Fault::from(FaultKind::Launch(cause));
        self.unlinked.clone().map_or_else(|| kernel.check(launch), Err).map_err(refuse)?;
        let segment = Segment::new(kernel, launch).map_err(refuse)?;
        let mut machine = machine_state(&kernel.descriptor, self.image.clone());
        (machine.entry, machine.workgroup_size) = (kernel.start() as u32, launch.group_size);
        machine.shared_bytes = segment.lds_bytes;

        let kernarg = memory.upload(&segment.bytes)?;
        let (packet, queue) = (memory.upload(&launch.packet(&machine, kernarg))?, memory.allocate(QUEUE_BYTES)?);
        let others = [packet, queue, kernarg, 0, SCRATCH_BASE, machine.scratch_bytes.into()].map(u128::from);
        let values = [scratch_descriptor(machine.config)].into_iter().chain(others);
        let enabled = USER_SGPRS.into_iter().zip(values).filter(|&((name, _), _)| kernel.descriptor.get(name) != 0);
        let user =
            enabled.flat_map(|((_, dwords), value)| (0..dwords).map(move |dword| (value >> (32 * dword)) as u32));
        let [first, count] =
            ["offset", "length"].map(|it| kernel.descriptor.get(&format!("user_sgpr_kernarg_preload_{it}")));
        let preloaded = words(&segment.bytes).into_iter().skip(first as usize).take(count as usize);

        let mut state = shc_sim::Launch::new(launch.groups);
        (state.base_group, state.sgprs) = (launch.first_group, (0..).zip(user.chain(preloaded)).collect());
        let report = shc_sim::launch(memory, &machine, &state, options);
        [kernarg, packet, queue].into_iter().for_each(|address| memory.free(address));
        report
    }
}

/// All that the descriptor alone decides.
fn machine_state(descriptor: &Descriptor, image: Vec<u8>) -> shc_sim::Kernel {
    let (config, has) = (descriptor.config(), |name: &str| descriptor.get(name) != 0);
    let (chip, has_scratch) = (config.info(), has(Descriptor::scratch_switch(config.target)));
    let mut kernel = shc_sim::Kernel::new(config, image);
    (kernel.vgprs, kernel.agprs) = descriptor.vector_registers();
    kernel.shared_vgprs = 8 * descriptor.get("shared_vgpr_count");
    kernel.sgprs = chip.sgpr_file.map(|(_, granule)| descriptor.sgprs().next_multiple_of(granule).min(chip.sgprs));
    (kernel.float_mode, kernel.ieee_mode, kernel.dx10_clamp) =
        (descriptor.float_mode(), has("ieee_mode"), has("dx10_clamp"));
    if has_scratch {
        let stack = if has("uses_dynamic_stack") { DYNAMIC_STACK_BYTES } else { 0 };
        kernel.scratch_bytes = descriptor.get("private_segment_fixed_size").saturating_add(stack);
    }

    let group_id = |axis: u8, name| (ArgKind::Group(axis), has(name) && !chip.ids_in_ttmp);
    let system = [
        group_id(0, "system_sgpr_workgroup_id_x"),
        group_id(1, "system_sgpr_workgroup_id_y"),
        group_id(2, "system_sgpr_workgroup_id_z"),
        (ArgKind::GroupInfo, has("system_sgpr_workgroup_info")),
        (ArgKind::ScratchOffset, has_scratch && chip.scratch_setup != ScratchSetup::Preset),
    ];
    let system = system.into_iter().filter(|&(_, is_on)| is_on).zip(descriptor.get("user_sgpr_count") as u8..);
    kernel.args = system.map(|((kind, _), register)| Arg::new(kind, register)).collect();
    if chip.packed_local_ids {
        kernel.args.push(Arg::new(ArgKind::LocalPacked, 0));
    } else {
        let last = descriptor.get("system_vgpr_workitem_id").min(2) as u8;
        kernel.args.extend((0..=last).map(|axis| Arg::new(ArgKind::Local(axis), axis)));
    }
    kernel
}

/// A swizzled buffer of the greatest size, in which a lane's number is its index.
fn scratch_descriptor(config: Config) -> u128 {
    let format = if config.target.generation() == Generation::Gfx9 { 0 } else { config.info().buffer_word3 };
    let word3 = format | 1 << 23 | (config.wave_size.ilog2() - 3) << 21;
    u128::from(word3) << 96 | u128::from(u32::MAX) << 64 | u128::from(SCRATCH_BASE | 1 << 63)
}
