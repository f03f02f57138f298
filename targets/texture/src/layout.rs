//! Where the levels of a linear image lie. Each layer, or slice of a 3D image, holds a whole chain
//! of them.
//!
//! A descriptor has no offsets, so the driver and the chip must each work this out alike.

use arrayvec::ArrayVec;
use shc_isa::Generation;

/// Levels, layers and planes start at multiples of this, and so does an image.
pub const ALIGNMENT: u32 = 256;
/// The levels of an image of 65,536 texels a side, which is the most that a descriptor can say.
pub const MAX_LEVELS: usize = 17;

/// What the layout of one plane depends on.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub generation: Generation,
    /// The columns of level 0. An element is a compressed block, or all the samples of a texel.
    pub columns: u32,
    pub rows: u32,
    pub element_bytes: u32,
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
            let columns = match self.generation {
                Generation::Gfx9 => self.columns,
                _ => self.columns.div_ceil(1 << level),
            };
            let padded = self.padded_row(columns, ALIGNMENT);
            chain.levels[level] = Level {
                offset: chain.layer_pitch,
                // gfx12 packs rows closer, yet leaves a level as much room as before.
                row_pitch: match self.generation {
                    Generation::Gfx12 => self.padded_row(columns, ALIGNMENT / 2),
                    _ => padded,
                },
            };
            chain.layer_pitch += padded * u64::from(self.rows.div_ceil(1 << level));
        }
        chain
    }

    /// The bytes of a row that holds whole elements, and is a multiple of `alignment`.
    fn padded_row(&self, columns: u32, alignment: u32) -> u64 {
        let granule = (alignment >> self.element_bytes.trailing_zeros()).max(1);
        u64::from(columns).next_multiple_of(granule.into()) * u64::from(self.element_bytes)
    }
}
