//! Image ops as text. Mesa has two forms, and both are read as ops with [`ImageOperands`].
//!
//! ```text
//! 32x4 %5 = (float32)txl %1 (texture_handle), %2 (sampler_handle), %3 (coord), %4 (lod), 2D
//! 32x4 %6 = @bindless_image_load (%1, %3, none, %0) (image_dim=2D, dest_type=float32)
//! ```

mod dimension;
pub mod print;
mod read;

pub use dimension::Shapes;

use crate::image::Role;
use crate::*;

pub const DIMS: [(&str, Dim); 6] = [
    ("1D", Dim::D1),
    ("2D", Dim::D2),
    ("3D", Dim::D3),
    ("Cube", Dim::Cube),
    ("Buf", Dim::Buffer),
    ("2D-MSAA", Dim::Multisampled),
];

const TEXEL_KINDS: [(&str, TexelKind); 3] = [
    ("float", TexelKind::Float),
    ("int", TexelKind::Int),
    ("uint", TexelKind::Uint),
];

/// The name of [`Op::BindlessImageLoad`] with a residency code.
pub const SPARSE_LOAD: &str = "bindless_image_sparse_load";

impl Dim {
    /// As text spells it.
    pub fn name(self) -> &'static str {
        DIMS[self as usize].0
    }
}

impl TexelKind {
    /// As text spells it, before the size.
    pub fn name(self) -> &'static str {
        TEXEL_KINDS[self as usize].0
    }
}

/// The kind in a type such as `float32`. The size is that of the value.
pub fn texel_kind(word: &[u8]) -> Option<TexelKind> {
    let letters = word.iter().take_while(|byte| !byte.is_ascii_digit());
    super::spelling::find(&TEXEL_KINDS, &word[..letters.count()])
}

/// The operands that follow the image in an intrinsic. `None` for a `tex` instruction, whose
/// operands have labels.
fn positions(op: Op) -> Option<&'static [Role]> {
    use Role::*;
    Some(match op {
        Op::BindlessImageLoad => &[Coord, Sample, Lod],
        Op::BindlessImageStore => &[Coord, Sample, Data, Lod],
        Op::BindlessImageAtomic => &[Coord, Sample, Data],
        Op::BindlessImageAtomicSwap => &[Coord, Sample, Expected, Data],
        Op::BindlessImageSize => &[Lod],
        Op::BindlessImageSamples => &[],
        _ => return None,
    })
}
