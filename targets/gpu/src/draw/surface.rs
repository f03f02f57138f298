//! An attachment as the depth and the colour unit reach it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use shc_sim::{Fault, Memory};
use shc_texture::{Aspect, Image, Subresource, TexelFormat, TexelMemory};

use super::framebuffer::Attachment;

/// The column, row and layer of a pixel in the framebuffer.
pub type Pixel = [u32; 3];

/// Where the samples of an attachment lie.
pub struct Surface<'a> {
    memory: &'a Memory,
    /// Of the attachment's first sample.
    address: u64,
    /// All from there to its last sample.
    words: &'a [AtomicU64],
    /// Its offset is 0, and its layers count from the attachment's first.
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
        let format = image.format.plane(aspect).texel_format();
        if !format.bytes().is_power_of_two() || image.address % Image::ALIGNMENT != 0 {
            return Err(Fault::launch(format!(
                "nothing can be drawn to an image of {} at {:#x}",
                image.format, image.address
            )));
        }
        let address = image.address + level.offset_of([0, 0, first_layer]);
        level.offset = 0;
        level.extent[2] -= first_layer;
        let [width, height, layers] = level.extent;
        let bytes = level.offset_of([width, height - 1, layers - 1]);
        Ok(Self {
            memory,
            address,
            words: memory.words(address, bytes as usize)?,
            level,
            format,
            sample_bytes: format.bytes(),
        })
    }

    /// The width, the height and the layers.
    pub fn extent(&self) -> [u32; 3] {
        self.level.extent
    }

    /// A sample of a pixel that the attachment has.
    #[inline]
    pub fn sample(&self, pixel: Pixel, sample: u32) -> Sample<'a> {
        let offset = self.level.offset_of(pixel) + u64::from(sample * self.sample_bytes);
        let first = offset as usize / 8;
        let count = match self.memory.is_resident(self.address + offset) {
            true => self.sample_bytes.div_ceil(8) as usize,
            false => 0,
        };
        Sample {
            words: &self.words[first..first + count],
            shift: 8 * (offset % 8) as u32,
            mask: u64::MAX >> (64 - 8 * self.sample_bytes.min(8)),
        }
    }
}

/// The bits of one sample. Rows and tiles start at whole words, so no other thread writes these.
pub struct Sample<'a> {
    /// A sample that is not resident has none: it reads as zero, and a store to it is dropped.
    words: &'a [AtomicU64],
    /// Where it lies in a word, if it has only one.
    shift: u32,
    mask: u64,
}

impl Sample<'_> {
    #[inline]
    pub fn load(&self) -> u128 {
        match self.words {
            [word] => u128::from(word.load(Relaxed) >> self.shift & self.mask),
            [low, high] => u128::from(high.load(Relaxed)) << 64 | u128::from(low.load(Relaxed)),
            _ => 0,
        }
    }

    #[inline]
    pub fn store(&self, bits: u128) {
        match self.words {
            [word] => {
                let others = word.load(Relaxed) & !(self.mask << self.shift);
                word.store(others | (bits as u64 & self.mask) << self.shift, Relaxed);
            }
            [low, high] => {
                low.store(bits as u64, Relaxed);
                high.store((bits >> 64) as u64, Relaxed);
            }
            _ => {}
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
