//! Sizes, levels and samples, from the bits of a descriptor.
//!
//! That is a few scalar instructions, where `image_get_resinfo` would be a trip to the texture
//! unit with a result in VGPRs.

use super::ImageOp;
use shc_abi::{DescriptorField, ImageFields};
use shc_isa::Target;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// The dword of a texel buffer's descriptor that counts its elements.
const ELEMENTS_WORD: u8 = 2;
/// The dword of an image's descriptor that is 0 only in a null one.
const FORMAT_WORD: u8 = 1;
const CUBE_FACES: u32 = 6;

struct Descriptor {
    words: Value,
    fields: &'static ImageFields,
}

pub fn lower(s: &mut Simplifier, target: Target, query: &ImageOp, may_be_null: bool) -> Value {
    let words = query.operands.image;
    if query.image.dim == Dim::Buffer {
        return s.channel(words, ELEMENTS_WORD);
    }
    let fields = ImageFields::of(target.generation());
    let descriptor = Descriptor { words, fields };
    s.vector_of(query.ty.components, |s, axis| {
        let answer = match query.op {
            Op::QueryLevels => descriptor.count(s, fields.first_level, fields.last_level),
            Op::TextureSamples | Op::BindlessImageSamples => {
                let log2 = descriptor.read(s, fields.last_level);
                let one = s.constant(32, 1);
                build!(s, (Ishl one log2))
            }
            _ => descriptor.size(s, query, axis),
        };
        if !may_be_null {
            return answer;
        }
        let format = s.channel(words, FORMAT_WORD);
        build!(s, (Bcsel (Ine format 0) answer 0))
    })
}

impl Descriptor {
    fn read(&self, s: &mut Simplifier, field: DescriptorField) -> Value {
        let DescriptorField { word, shift, bits } = field;
        let low = s.channel(self.words, word);
        if !field.is_split() {
            return build!(s, (Ubfe low shift bits));
        }
        let low_bits = 32 - shift;
        let high = s.channel(self.words, word + 1);
        build!(s, (Iadd (Ishl (Ubfe high 0 {bits - low_bits}) low_bits) (Ushr low shift)))
    }

    /// How many there are from one field to another, both included.
    fn count(&self, s: &mut Simplifier, first: DescriptorField, last: DescriptorField) -> Value {
        let [first, last] = [first, last].map(|field| self.read(s, field));
        build!(s, (Iadd (Isub last first) 1))
    }

    fn layers(&self, s: &mut Simplifier) -> Value {
        self.count(s, self.fields.first_layer, self.fields.last_layer)
    }

    fn size(&self, s: &mut Simplifier, query: &ImageOp, axis: u8) -> Value {
        let fields = self.fields;
        let dim = query.image.dim;
        if axis == dim.axes() {
            let layers = self.layers(s);
            return match (dim, fields.kind_with_pitch) {
                // The bound makes the division a short multiplication.
                (Dim::Cube, _) => build!(s, (Udiv (Iand layers 0xffff) CUBE_FACES)),
                (Dim::D2, Some(plain)) => {
                    let kind = self.read(s, fields.kind);
                    build!(s, (Bcsel (Ine kind plain) layers 1))
                }
                _ => layers,
            };
        }
        let field = match axis {
            // A face is square, and the height is the cheaper to read.
            0 if dim != Dim::Cube => fields.width,
            0 | 1 => fields.height,
            _ => fields.last_layer,
        };
        let whole = build!(s, (Iadd {self.read(s, field)} 1));
        if !dim.has_levels() {
            return whole;
        }
        let mut level = self.read(s, fields.first_level);
        if let Some(lod) = query.operands.lod {
            level = build!(s, (Iadd level (U2u 32 lod)));
        }
        let size = build!(s, (Umax (Ushr whole level) 1));
        match fields.is_sliced {
            // A storage view may hold only some slices of its level.
            Some(is_sliced) if axis == 2 && query.op == Op::BindlessImageSize => {
                let is_sliced = self.read(s, is_sliced);
                build!(s, (Bcsel (Ine is_sliced 0) {self.layers(s)} size))
            }
            _ => size,
        }
    }
}
