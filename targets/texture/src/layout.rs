//! Where the levels of a linear image lie. Each layer, or slice of a 3D image, holds a whole chain
//! of them.
//!
//! A descriptor has no offsets, so the driver and the chip must each work this out alike.

use arrayvec::ArrayVec;
use shc_isa::Generation;

/// Levels, layers and planes start at multiples of this, and so does an image.
pub const ALIGNMENT: u64 = 256;
/// The levels of an image of 65,536 texels a side, which is the most that a descriptor can say.
pub const MAX_LEVELS: usize = 17;

/// What the layout of one plane depends on.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub generation: Generation,
    /// The bytes of a row of level 0, without padding.
    pub row_bytes: u32,
    /// Its rows of texels, or of compressed blocks.
    pub rows: u32,
    pub levels: u32,
}

/// Where one level lies in its layer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    pub offset: u64,
    pub row_pitch: u64,
}

/// The levels of one layer.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub levels: ArrayVec<Level, MAX_LEVELS>,
    pub layer_pitch: u64,
}

/// An image's size at a level. The layout has room for more, as there the halves round up.
#[inline]
pub fn minified(size: u32, level: u32) -> u32 {
    size.unbounded_shr(level).max(1)
}

impl Plane {
    pub fn chain(&self) -> Chain {
        let count = (self.levels as usize).clamp(1, MAX_LEVELS);
        let mut chain = Chain::default();
        chain.levels.extend((0..count).map(|_| Level::default()));
        for place in 0..count {
            // gfx9 starts with the largest level, and later chips with the smallest.
            let level = match self.generation {
                Generation::Gfx9 => place,
                _ => count - 1 - place,
            };
            let row_bytes = u64::from(match self.generation {
                Generation::Gfx9 => self.row_bytes,
                _ => self.row_bytes.div_ceil(1 << level),
            });
            let padded = row_bytes.next_multiple_of(ALIGNMENT);
            chain.levels[level] = Level {
                offset: chain.layer_pitch,
                // gfx12 packs rows closer, yet leaves a level as much room as before.
                row_pitch: match self.generation {
                    Generation::Gfx12 => row_bytes.next_multiple_of(ALIGNMENT / 2),
                    _ => padded,
                },
            };
            chain.layer_pitch += padded * u64::from(self.rows.div_ceil(1 << level));
        }
        chain
    }
}

/// The bytes of what a descriptor's pitch counts: an element, or a third of one of 12 bytes.
pub fn pitch_unit(element_bytes: u32) -> u32 {
    1 << element_bytes.trailing_zeros()
}
