//! The command processor's part in a draw with a task shader.
//!
//! The tasks are a compute dispatch. Each workgroup has an entry in two rings: one for its payload,
//! and one for the grid of mesh groups that it asks for. The command processor waits for that
//! entry's *ready bit*, which flips on each lap of the ring, and then starts the grid.

use shc_abi::{MAX_USER_SGPRS, ShaderStage};
use shc_isa::Target;
use shc_sim::{Fault, FaultKind, Kernel, Launcher, NewWave, Tables};

use crate::compute::{DispatchRegisters, Launch};
use crate::waves::registers::require;

/// The bytes of an entry in the ring of grids, and in that of payloads.
const GRID_ENTRY_BYTES: u32 = 16;
const PAYLOAD_ENTRY_BYTES: u32 = 16 << 10;

const COMPUTE_START_X: u32 = 0xb810;
const COMPUTE_DIM_X: u32 = 0xb804;
const COMPUTE_USER_DATA_0: u32 = 0xb900;

/// What the packets of a draw with a task shader say. Registers are named by their byte addresses.
#[derive(Clone, Copy, Debug)]
pub struct Tasks {
    /// The address of the ring of grids.
    pub grids: u64,
    /// That of the ring of payloads.
    pub payloads: u64,
    /// The entries of each, a power of two.
    pub entries: u32,
    /// The entry of the first task. It counts on through the laps, and an odd lap's ready bit is 1.
    pub first_entry: u32,
    /// The task shader's user data that is given `first_entry`.
    pub first_entry_register: u32,
    /// The mesh shader's user data that is given the entry of its task.
    pub entry_register: Option<u32>,
    /// The first of the three that are given the size of its grid.
    pub grid_register: Option<u32>,
}

/// The task shader, as the compute registers describe it.
pub struct TaskStage {
    pub kernel: Kernel,
    pub launch: Launch,
    pub packet: Tasks,
}

impl TaskStage {
    pub fn decode(
        target: Target,
        writes: &[(u32, u32)],
        packet: Tasks,
        groups: [u32; 3],
    ) -> Result<Self, Fault> {
        let user_data = COMPUTE_USER_DATA_0..COMPUTE_USER_DATA_0 + 4 * MAX_USER_SGPRS;
        require(
            packet.entries.is_power_of_two() && user_data.contains(&packet.first_entry_register),
            "the task rings need a power of two of entries, and user data for the first",
        )?;
        let mut writes = writes.to_vec();
        writes.push((packet.first_entry_register, packet.first_entry));
        for (step, count) in [0, 4, 8].into_iter().zip(groups) {
            writes.extend([(COMPUTE_START_X + step, 0), (COMPUTE_DIM_X + step, count)]);
        }
        let registers = DispatchRegisters::written(target, &writes)?;
        let kernel = registers.kernel(target)?;
        Ok(Self {
            launch: Launch::decode(&kernel, &registers)?,
            kernel: Kernel {
                stage: ShaderStage::Task,
                origin: kernel.entry,
                entry: 0,
                ..kernel
            },
            packet,
        })
    }
}

/// The hardware around one task.
pub struct TaskLaunch<'a> {
    stage: &'a TaskStage,
    tables: &'a Tables,
    pub entry: u32,
    /// The payload as it was when a wave ended and the ready bit had flipped.
    published: Option<Vec<u32>>,
}

impl<'a> TaskLaunch<'a> {
    /// For the task with this place in the dispatch. Its payload starts as poison.
    pub fn new(stage: &'a TaskStage, tables: &'a Tables, number: u64) -> Result<Self, Fault> {
        let launch = Self {
            stage,
            tables,
            entry: stage.packet.first_entry.wrapping_add(number as u32),
            published: None,
        };
        let poisoned = tables.poison(launch.payload_address(), PAYLOAD_ENTRY_BYTES as usize);
        require(
            poisoned.is_some() && launch.grid_entry().is_some(),
            "the task rings lack the memory for an entry",
        )?;
        Ok(launch)
    }

    fn offset(&self, entry_bytes: u32) -> u64 {
        u64::from(self.entry % self.stage.packet.entries) * u64::from(entry_bytes)
    }

    fn payload_address(&self) -> u64 {
        self.stage.packet.payloads + self.offset(PAYLOAD_ENTRY_BYTES)
    }

    fn payload(&self) -> Option<Vec<u32>> {
        (self.tables).read(self.payload_address(), PAYLOAD_ENTRY_BYTES as usize / 4)
    }

    fn grid_entry(&self) -> Option<Vec<u32>> {
        let address = self.stage.packet.grids + self.offset(GRID_ENTRY_BYTES);
        self.tables.read(address, GRID_ENTRY_BYTES as usize / 4)
    }

    /// The entry's grid, if it is ready.
    fn ready_grid(&self) -> Option<[u32; 3]> {
        let words = self.grid_entry()?;
        let lap = self.entry / self.stage.packet.entries;
        (words[3] & 0xff == lap % 2).then(|| [words[0], words[1], words[2]])
    }

    /// The mesh groups that the task, whose waves have all ended, asks for.
    pub fn grid(&self) -> Result<[u32; 3], Fault> {
        let never_ready = || Fault::launch("a task has ended without flipping its ready bit");
        let grid = self.ready_grid().ok_or_else(never_ready)?;
        require(
            self.published.is_none() || self.published == self.payload(),
            "a task has written to its payload after its ready bit",
        )?;
        Ok(grid)
    }
}

impl Launcher for TaskLaunch<'_> {
    fn initialize(&mut self, wave: &mut NewWave, group: [u32; 3]) -> Result<(), FaultKind> {
        (&self.stage.launch).initialize(wave, group)
    }

    fn finish(&mut self, _: u32) -> Result<(), FaultKind> {
        let has_other_waves = self.stage.kernel.waves() > 1;
        if has_other_waves && self.published.is_none() && self.ready_grid().is_some() {
            self.published = self.payload();
        }
        Ok(())
    }
}
