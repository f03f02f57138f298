//! The operands of an image instruction.
//!
//! An address has up to 13 dwords. It may be one tuple, or on most chips be *scattered* over VGPRs
//! that lie anywhere, which saves the copies into a tuple but makes the instruction longer. So an
//! image instruction has any number of sources for its address, and then always three more:
//!
//! ```text
//! v2: %rg = image_sample_l %st, %lod, %image, %sampler, off dmask:0x3 dim:2d
//!           image_store %x, %y, %image, off, %rg dmask:0x3 dim:2d unorm
//! ```

use crate::Operand;
use shc_isa::{self as isa, Image, Target, TexelFlags, TexelMods};
use smallvec::SmallVec;

/// The sources of an image instruction, by name.
#[derive(Clone, Copy, Debug)]
pub struct ImageSources<'a> {
    /// Its dwords in order, in VGPRs. [`shc_isa::Image::address_groups`] says where it may be cut.
    pub address: &'a [Operand],
    /// The descriptor of the image, in eight SGPRs.
    pub descriptor: Operand,
    /// That of the sampler, in four; or `OFF`.
    pub sampler: Operand,
    /// What a store or an atomic writes, or the zeros that a load with `tfe` overwrites; or `OFF`.
    /// It comes last, so that a result can be tied to it.
    pub data: Operand,
}

impl<'a> ImageSources<'a> {
    /// Names the sources. `None` if they are too few.
    #[inline]
    pub fn of(srcs: &'a [Operand]) -> Option<Self> {
        let (address, &[descriptor, sampler, data]) = srcs.split_last_chunk()?;
        (!address.is_empty()).then_some(Self {
            address,
            descriptor,
            sampler,
            data,
        })
    }

    /// The sources as the instruction lists them.
    pub fn srcs(self) -> SmallVec<[Operand; 8]> {
        let mut srcs = SmallVec::from_slice(self.address);
        srcs.extend([self.descriptor, self.sampler, self.data]);
        srcs
    }
}

/// The registers that the result of an image load or a typed load takes. Some chips claim a
/// register for each texel of a gather, even where they write only two.
pub fn texel_result_dwords(op: isa::Op, texel: TexelMods, target: Target) -> u8 {
    let gathers = op.info().image.is_some_and(Image::gathers);
    let mut claimed = texel;
    if gathers && target.info().d16_gather_bug {
        claimed.flags -= TexelFlags::D16;
    }
    op.texel_result_dwords(claimed)
}
