//! How the rest of a chip hands a wave to a compute unit, by writing some of its registers, and
//! what the wave sends back.

use shc_isa::{Export, Generation, Reg};

use crate::access::scratch_of_wave;
use crate::address::SCRATCH_BASE;
use crate::fault::{FaultKind, Space};
use crate::kernel::Kernel;
use crate::memory::Region;
use crate::registers::{Lanes, Registers};

/// The fixed-function hardware around a shader stage. It alone knows what the stage's waves find
/// in their registers, and what they must export.
pub trait Launcher {
    /// The waves of the workgroup that is about to start, if it has fewer than the kernel allows.
    fn waves(&self) -> Option<u32> {
        None
    }

    /// Writes the first values of a wave of the workgroup with the id `group`, exec among them.
    fn initialize(&mut self, wave: &mut NewWave, group: [u32; 3]) -> Result<(), FaultKind>;

    /// Takes an export.
    fn export(&mut self, _exported: &Exported) -> Result<(), FaultKind> {
        Err(FaultKind::Export("this stage has no exports".into()))
    }

    /// Takes a `GS_ALLOC_REQ` message.
    fn allocate(&mut self, _request: AllocationRequest) -> Result<(), FaultKind> {
        let cause = "only an NGG stage sends `GS_ALLOC_REQ`";
        Err(FaultKind::Export(cause.into()))
    }

    /// Takes a message of a tessellation control shader, or of a legacy geometry shader.
    fn message(&mut self, _message: Message) -> Result<(), FaultKind> {
        Err(FaultKind::Export("this stage has no such message".into()))
    }

    /// Learns that the wave with this index has reached its end.
    fn finish(&mut self, _wave: u32) -> Result<(), FaultKind> {
        Ok(())
    }
}

/// One execution of an export instruction.
pub struct Exported<'a> {
    /// The wave's index in its workgroup.
    pub wave: u32,
    /// Its target and its flags.
    pub export: Export,
    /// The active lanes.
    pub exec: u64,
    /// What m0 holds, if the export has `row_en`.
    pub row: Option<u32>,
    /// The VGPR of each source that is enabled. A wave32 has only the first half.
    pub sources: [Option<&'a Lanes>; 4],
}

/// A wave's request for room for the exports of its group.
#[derive(Clone, Copy, Debug)]
pub struct AllocationRequest {
    /// The wave's index in its workgroup.
    pub wave: u32,
    /// What m0 holds.
    pub counts: u32,
    /// Whether the wave has been through a barrier.
    pub follows_barrier: bool,
}

/// One execution of an `s_sendmsg` that tells of a stage's results.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// The wave's index in its workgroup.
    pub wave: u32,
    /// What it says.
    pub kind: MessageKind,
    /// What m0 holds.
    pub m0: u32,
    /// The active lanes.
    pub exec: u64,
    /// Whether the wave has stores to memory that it has not waited for.
    pub has_stores_in_flight: bool,
}

/// What a message says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// `MSG_GS`, for each active lane.
    Geometry {
        /// The lane has stored one more vertex.
        emits: bool,
        /// Its strip ends.
        cuts: bool,
    },
    /// `MSG_GS_DONE`: the wave emits no more.
    GeometryDone,
    /// `MSG_HS_TESSFACTOR`: all levels of the group's patches are 0, or all are 1.
    TessFactor,
}

impl MessageKind {
    /// That of an immediate, if it is one of these. Only the first stream is modelled.
    pub(crate) fn decode(imm: i32, generation: Generation) -> Option<Self> {
        match (imm, generation >= Generation::Gfx11) {
            (2, true) => Some(Self::TessFactor),
            (3, false) => Some(Self::GeometryDone),
            (0x12 | 0x22 | 0x32, false) => Some(Self::Geometry {
                emits: imm & 0x20 != 0,
                cuts: imm & 0x10 != 0,
            }),
            _ => None,
        }
    }
}

/// A wave that is about to start. A register that is not written holds [`POISON`](crate::POISON).
pub struct NewWave<'a> {
    /// What the wave is given.
    pub kernel: &'a Kernel,
    /// Its index in its workgroup.
    pub index: u32,
    pub(crate) registers: &'a mut Registers,
    pub(crate) lds: &'a Region,
}

impl NewWave<'_> {
    /// How far the wave's scratch memory lies from [`SCRATCH_BASE`].
    pub fn scratch_offset(&self) -> u64 {
        scratch_of_wave(self.kernel, self.index) - SCRATCH_BASE
    }

    /// Writes one scalar register.
    pub fn set_scalar(&mut self, reg: Reg, value: u32) {
        self.registers.set_scalar(reg, 1, value.into());
    }

    /// Writes two scalar registers, from `first` on.
    pub fn set_scalar_pair(&mut self, first: Reg, value: u64) {
        self.registers.set_scalar(first, 2, value);
    }

    /// Writes `value(lane)` to each lane of a VGPR that is set in the mask `lanes`.
    pub fn set_lanes(
        &mut self,
        reg: Reg,
        lanes: u64,
        value: impl Fn(usize) -> u32,
    ) -> Result<(), FaultKind> {
        self.registers.declared.check(reg, 1)?;
        self.registers.set_lanes(reg, lanes, value)
    }

    /// Says which lanes must never write to any memory but scratch.
    pub fn set_helpers(&mut self, lanes: u64) {
        self.registers.helpers = lanes;
    }

    /// Writes pairs of dwords to the LDS of the wave's workgroup.
    pub fn set_lds(&mut self, address: u32, pairs: &[[u32; 2]]) -> Result<(), FaultKind> {
        let bytes = size_of_val(pairs);
        let start = self.lds.reach_or_fault(Space::Lds, address.into(), bytes)?;
        for (offset, &[low, high]) in (start..).step_by(8).zip(pairs) {
            let both = u64::from(high) << 32 | u64::from(low);
            self.lds.store(offset, 8, both);
        }
        Ok(())
    }
}
