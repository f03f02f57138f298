//! An attachment as the depth and the colour unit reach it.

use shc_sim::{Fault, Memory};
use shc_texture::{Aspect, Subresource, TexelFormat, TexelMemory};

use super::framebuffer::Attachment;

/// The column, row and layer of a pixel in the framebuffer.
pub type Pixel = [u32; 3];

/// Where the samples of an attachment lie.
pub struct Surface<'a> {
    memory: &'a Memory,
    /// Its offset is the address of the attachment's first layer, and its extent counts from there.
    level: Subresource,
    pub format: TexelFormat,
    sample_bytes: u32,
}

impl<'a> Surface<'a> {
    /// Refuses an attachment that is not of this aspect, or has another count of samples.
    pub fn new(
        memory: &'a Memory,
        attachment: &Attachment,
        aspect: Aspect,
        samples: u32,
    ) -> Result<Self, Fault> {
        let image = attachment.viewed_image()?;
        if attachment.aspect != aspect {
            return Err(Fault::launch(format!(
                "the {aspect:?} attachment is a view of {:?}",
                attachment.aspect
            )));
        }
        if image.samples != samples {
            return Err(Fault::launch(format!(
                "an attachment has {} samples, and the draw {samples}",
                image.samples
            )));
        }
        let mut level = image.subresource(aspect, attachment.level);
        let first_layer = attachment.first_layer;
        if first_layer >= level.extent[2] {
            return Err(Fault::launch(format!(
                "an attachment has no layer {first_layer}"
            )));
        }
        level.offset = image.address + level.offset_of([0, 0, first_layer]);
        level.extent[2] -= first_layer;
        let format = image.format.plane(aspect).texel_format();
        Ok(Self {
            memory,
            level,
            format,
            sample_bytes: format.bytes(),
        })
    }

    /// The width, the height and the layers.
    pub fn extent(&self) -> [u32; 3] {
        self.level.extent
    }

    #[inline]
    fn address_of(&self, pixel: Pixel, sample: u32) -> u64 {
        self.level.offset_of(pixel) + u64::from(sample * self.sample_bytes)
    }

    /// The bits of a sample.
    #[inline]
    pub fn load(&self, pixel: Pixel, sample: u32) -> Result<u128, Fault> {
        let address = self.address_of(pixel, sample);
        match self.memory.is_resident(address) {
            true => self.memory.load_block(address, self.sample_bytes),
            false => Ok(0),
        }
    }

    #[inline]
    pub fn store(&self, pixel: Pixel, sample: u32, bits: u128) -> Result<(), Fault> {
        let address = self.address_of(pixel, sample);
        match self.memory.is_resident(address) {
            true => self.memory.store_block(address, self.sample_bytes, bits),
            false => Ok(()),
        }
    }
}

/// The numbers of the samples that a mask has.
#[inline]
pub fn samples_in(mut mask: u8) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let sample = (mask != 0).then_some(mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        sample
    })
}
