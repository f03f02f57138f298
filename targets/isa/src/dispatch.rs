//! What a configuration allows a dispatch, and the register fields that depend only on the
//! configuration.

use crate::{AcrossHalves, Config, Generation};
use shc_support::Diagnostic;

// These serve the compiler's own crates, and are no part of the library's stable surface.
#[doc(hidden)]
#[doc(hidden)]
impl Config {
    /// The most scratch memory of a lane: 128 KiB, or the little less that `COMPUTE_TMPRING_SIZE`
    /// can hold.
    pub fn max_scratch_bytes(self) -> u32 {
        let granules = (1 << self.scratch_size_bits()) - 1;
        (granules * self.info().scratch_granule / self.wave_size).min(128 << 10)
    }

    /// The width of `WAVESIZE` in `COMPUTE_TMPRING_SIZE`.
    pub fn scratch_size_bits(self) -> u32 {
        match self.info().generation {
            Generation::Gfx9 | Generation::Gfx10 => 13,
            Generation::Gfx11 => 15,
            Generation::Gfx12 => 18,
        }
    }

    /// The most shared VGPRs that can follow these private ones.
    pub fn max_shared_vgprs(self, vgprs: u32) -> u32 {
        const FIELD_HOLDS: u32 = 15 * 8;
        let can_share =
            self.info().across_halves == AcrossHalves::SharedVgprs && self.wave_size == 64;
        if can_share {
            self.info()
                .vgprs
                .saturating_sub(self.round_vgprs(vgprs))
                .min(FIELD_HOLDS)
        } else {
            0
        }
    }

    /// `COMPUTE_TMPRING_SIZE` without `WAVES`, for at most [`Config::max_scratch_bytes`] a lane.
    pub fn tmpring_size(self, scratch_bytes: u32) -> u32 {
        (scratch_bytes.next_multiple_of(4) * self.wave_size).div_ceil(self.info().scratch_granule)
            << 12
    }

    /// `LDS_SIZE`, in its place in RSRC2.
    pub fn lds_size_field(self, lds_bytes: u32) -> u32 {
        const UNIT: u32 = 512;
        (lds_bytes.next_multiple_of(self.info().lds_granule) / UNIT) << 15
    }

    /// `COMPUTE_DISPATCH_INITIATOR`, which is where the wave size is set.
    pub fn dispatch_initiator(self) -> u32 {
        const COMPUTE_SHADER_EN: u32 = 1;
        const CS_W32_EN: u32 = 1 << 15;
        if self.wave_size == 32 {
            COMPUTE_SHADER_EN | CS_W32_EN
        } else {
            COMPUTE_SHADER_EN
        }
    }

    /// Refuses a count of `what` that is past this configuration's limit.
    pub fn at_most(self, count: u32, most: u32, what: &str) -> Result<(), Diagnostic> {
        if count > most {
            return Err(Diagnostic::new(format!(
                "{count} {what} are more than the {most} that {self} allows"
            )));
        }
        Ok(())
    }
}
