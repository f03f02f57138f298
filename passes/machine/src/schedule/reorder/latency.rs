//! What the scheduler believes about time. These are round figures, in issue slots of one wave.

use shc_isa::Timing;
use shc_machine::{InstId, Program};

/// The latency of a load from memory.
pub const FAR_SLOTS: u32 = 320;
/// The reach of such a load.
pub const FAR_REACH: u32 = 400;

/// The slower is the greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Latency {
    /// From the end of its issue until its result can be used.
    pub slots: u32,
    /// Of a load: how many instructions it is worth overtaking. Anything else has 0.
    pub reach: u32,
}

impl Latency {
    pub fn of(program: &Program, inst: InstId) -> Self {
        // Nothing waits for an instruction without a result, and most pseudo-ops expand to nothing.
        let Some(op) = program
            .op(inst)
            .hardware()
            .filter(|_| !program.defs(inst).is_empty())
        else {
            return Self::default();
        };
        let arithmetic = |slots| Self { slots, reach: 0 };
        // A wave64 issues each vector instruction twice, so the same time is half as many slots.
        let vector = |in_wave32: u32| arithmetic(in_wave32 * 32 / program.config.wave_size);
        match op.info().timing {
            Timing::Vmem => Self {
                slots: FAR_SLOTS,
                reach: FAR_REACH,
            },
            Timing::Smem => Self {
                slots: 30,
                reach: 100,
            },
            Timing::Lds => Self {
                slots: 20,
                reach: 40,
            },
            // This is what any reader must wait, except an MFMA that adds to the result.
            Timing::Mfma { passes, .. } => arithmetic(u32::from(passes) + 3),
            _ if !program.config.info().overlaps_arithmetic => arithmetic(0),
            Timing::Salu => arithmetic(1),
            Timing::SaluFloat => arithmetic(3),
            Timing::Valu | Timing::Valu64 => vector(4),
            Timing::QuarterRate | Timing::ScalarTrans => vector(6),
            _ => vector(9),
        }
    }

    pub fn is_load(self) -> bool {
        self.reach > 0
    }
}
