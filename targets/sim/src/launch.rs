//! The raw launch: a grid of workgroups, with given values in their first registers.

use crate::address::Tables;
use crate::fault::{Fault, FaultKind};
use crate::kernel::{Kernel, Options, Report};
use crate::memory::Memory;

/// A launch in any convention. The kernel's arguments place what the hardware writes (ids, the group info, the
/// scratch offset) and the scratch base; the other SGPRs are given here.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
    /// The number of an SGPR, and what every wave finds in it.
    pub sgprs: Vec<(u8, u32)>,
}

impl Launch {
    pub fn new(groups: [u32; 3]) -> Self {
        Self { groups, ..Self::default() }
    }
}

/// Runs a kernel to its end.
pub fn launch(memory: &Memory, kernel: &Kernel, state: &Launch, options: &Options) -> Result<Report, Fault> {
    kernel.validate()?;
    run(memory, Tables::default(), kernel, state, options)
}

pub(crate) fn run(_: &Memory, _: Tables, _: &Kernel, _: &Launch, _: &Options) -> Result<Report, Fault> {
    Err(FaultKind::Unsupported("execution".into()).into())
}
