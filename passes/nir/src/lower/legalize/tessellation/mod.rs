//! Lowers the two shaders of tessellation.
//!
//! ```text
//! hull stage:    vertex shader --LDS--> control shader --factor ring--> tessellator
//!                                             |                             |
//! next stage:                                 +--off-chip ring--> evaluation shader
//! ```
//!
//! `hull.rs` has the first stage, and `outputs.rs` the control shader's outputs. An evaluation
//! shader is lowered as a vertex shader is, but for the inputs in `evaluation.rs`.

mod evaluation;
mod hull;
mod outputs;

pub use evaluation::{Evaluation, tessellator};
pub use hull::Hull;
pub use outputs::levels_of;

use super::Launch;
use super::merged::{Record, Space, Table};
use shc_abi::{ArgKind, Domain};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The dwords of the table of rings that hold the descriptor of the off-chip ring.
const OFFCHIP_RING: std::ops::Range<u32> = 24..28;

/// How one patch lies in memory: the records of its points, and then its own.
struct PatchLayout {
    points: Table,
    whole: Table,
}

impl PatchLayout {
    /// `table` makes one of so many records.
    fn new(slots: &[IoSlot], points: u32, table: fn(Record, u32) -> Table) -> Self {
        let record = |is_of_patch: bool| {
            let slots = slots.iter().copied();
            slots
                .filter(|slot| slot.location.is_of_patch() == is_of_patch)
                .collect()
        };
        let points = table(record(false), points);
        let whole = Table {
            start: points.end(),
            ..Table::dense(record(true), 1)
        };
        Self { points, whole }
    }

    /// Has the first patch start so many dwords into its memory.
    fn move_by(&mut self, dwords: u32) {
        self.points.start += dwords;
        self.whole.start += dwords;
    }

    fn bytes(&self) -> u32 {
        4 * (self.whole.end() - self.points.start)
    }

    fn table(&self, location: Location) -> &Table {
        if location.is_of_patch() {
            &self.whole
        } else {
            &self.points
        }
    }

    /// The address of the patch that has this index in its group.
    fn address_of(&self, s: &mut Simplifier, patch: Value) -> Value {
        build!(s, (Umul24 patch {self.bytes()}))
    }
}

/// What the two shaders have agreed on, when they were joined.
struct Agreed {
    domain: Domain,
    /// The layout of a patch in the off-chip ring.
    ring: PatchLayout,
}

impl Agreed {
    fn of(info: &Info) -> Result<Self, Diagnostic> {
        let modes = info.tessellation;
        match (modes.domain, modes.output_points, &info.patch_record) {
            (Some(domain), Some(points), Some(slots)) => Ok(Self {
                domain,
                ring: PatchLayout::new(slots, points.into(), Table::dense),
            }),
            _ => Err(Diagnostic::at(
                info.source as usize,
                "the two shaders of tessellation depend on each other, and so are compiled only in a pipeline",
            )),
        }
    }
}

/// The group's block of the off-chip ring. The two stages may run on different compute units, so
/// their accesses pass the caches of those.
fn offchip_block(s: &mut Simplifier, launch: &mut Launch) -> Result<Space, Diagnostic> {
    Ok(Space::Ring {
        descriptor: launch.ring_dwords(s, OFFCHIP_RING)?,
        wave_offset: launch.argument(s, ArgKind::OffchipOffset)?,
        access: Access::COHERENT,
    })
}
