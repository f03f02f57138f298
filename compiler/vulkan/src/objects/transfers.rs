//! The commands that copy, blit, clear and resolve images, as they are recorded.

use shc_texture::transfer::{BufferRows, Place};
use shc_texture::{Aspect, Filter, Image, Texel};

/// A box in one plane and level of an image. The third axis counts slices or layers.
pub struct Region {
    pub image: Image,
    pub aspect: Aspect,
    pub level: u32,
    /// The first corner.
    pub start: [u32; 3],
    /// The opposite one. Only in a blit can it lie before the first.
    pub end: [u32; 3],
}

impl Region {
    pub fn place(&self) -> Place<'_> {
        Place {
            image: &self.image,
            aspect: self.aspect,
            level: self.level,
            origin: self.start,
        }
    }

    pub fn extent(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.end[axis].saturating_sub(self.start[axis]))
    }
}

/// The source comes first. Only a blit reads the far corner of a second image.
pub enum Transfer {
    BufferToImage(BufferRows, Region),
    ImageToBuffer(Region, BufferRows),
    Copy(Region, Region),
    Blit(Region, Region, Filter),
    Resolve(Region, Region),
    Clear(Texel, Region),
}
