//! Launches in the Vulkan convention: builds the descriptor sets, push constants and grid that a kernel's arguments
//! point to.

use shc_base::launch::{ADDRESS_HIGH, ArgKind, MAX_PUSH_BYTES};

use crate::address::Tables;
use crate::fault::Fault;
use crate::kernel::{Kernel, Options, Report};
use crate::launch::{Launch, run};
use crate::memory::Memory;
use crate::registers::POISON;

/// A range of device memory behind one buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundBuffer {
    pub set: u32,
    pub binding: u32,
    pub address: u64,
    pub bytes: u32,
}

/// The state of a `vkCmdDispatchBase`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dispatch {
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
    /// Every descriptor of the layout. The elements of an array are entries with one binding, in their order.
    pub buffers: Vec<BoundBuffer>,
    /// Those beyond its end read as zero.
    pub push_constants: Vec<u8>,
}

impl Dispatch {
    pub fn new(groups: [u32; 3]) -> Self {
        Self { groups, ..Self::default() }
    }

    /// A set's descriptors, in binding order.
    fn descriptors(&self, set: u32, word3: u32) -> Vec<u32> {
        let mut buffers: Vec<_> = self.buffers.iter().filter(|buffer| buffer.set == set).collect();
        buffers.sort_by_key(|buffer| buffer.binding);
        let words =
            |buffer: &BoundBuffer| [buffer.address as u32, (buffer.address >> 32) as u32 & 0xffff, buffer.bytes, word3];
        buffers.into_iter().flat_map(words).collect()
    }

    fn push_words(&self) -> Vec<u32> {
        let mut bytes = self.push_constants.clone();
        bytes.resize(MAX_PUSH_BYTES as usize, 0);
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}

/// Runs a Vulkan compute shader to its end.
pub fn dispatch(memory: &Memory, kernel: &Kernel, state: &Dispatch, options: &Options) -> Result<Report, Fault> {
    kernel.validate()?;
    if state.push_constants.len() > MAX_PUSH_BYTES as usize {
        return Err(Fault::launch(format!("there are more than {MAX_PUSH_BYTES} bytes of push constants")));
    }
    let push = state.push_words();
    let mut tables = Tables::default();
    let mut launch = Launch { base_group: state.base_group, ..Launch::new(state.groups) };
    for arg in &kernel.args {
        let values: &[u32] = match arg.kind {
            ArgKind::Set(set) => &[tables.add(&state.descriptors(set.into(), kernel.config.info().buffer_word3))],
            ArgKind::PushAddress => &[tables.add(&push)],
            ArgKind::Push(byte) => &[push.get(usize::from(byte / 4)).copied().unwrap_or(POISON)],
            ArgKind::Grid => &state.groups,
            ArgKind::GridAddress => &[tables.add(&state.groups), ADDRESS_HIGH],
            _ => &[],
        };
        launch.sgprs.extend((arg.register..).zip(values.iter().copied()));
    }
    run(memory, tables, kernel, &launch, options)
}
