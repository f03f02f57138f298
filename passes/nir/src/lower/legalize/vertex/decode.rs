//! Converts channels by arithmetic, where they are too badly aligned for a typed load to.

use shc_format::{Numeric, Packing};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use std::ops::Range;

/// All channels of a packed dword.
pub fn packed(s: &mut Simplifier, packing: Packing, numeric: Numeric, word: Value) -> Value {
    let mut end = 0;
    s.vector_of(packing.channels() as u8, |s, index| {
        let start = end;
        end += packing.bits()[usize::from(index)];
        channel(s, numeric, word, start..end)
    })
}

/// The channel that has these bits of a dword.
pub fn channel(s: &mut Simplifier, numeric: Numeric, word: Value, bits: Range<u32>) -> Value {
    let width = bits.len() as u32;
    if width == 32 {
        return word;
    }
    let field = match numeric {
        Numeric::Snorm | Numeric::Sscaled | Numeric::Sint => {
            build!(s, (Ibfe word {bits.start} width))
        }
        _ => build!(s, (Ubfe word {bits.start} width)),
    };
    match numeric {
        Numeric::Uint | Numeric::Sint => field,
        Numeric::Uscaled => build!(s, (U2f 32 field)),
        Numeric::Sscaled => build!(s, (I2f 32 field)),
        Numeric::Unorm => fraction(s, field, (1 << width) - 1),
        Numeric::Snorm => {
            let fraction = fraction(s, field, (1 << (width - 1)) - 1);
            build!(s, (Fmax fraction {-1.0}))
        }
        // A narrower float is a half without its sign and the end of its mantissa.
        Numeric::Float => {
            build!(s, (UnpackHalf2x16SplitX (Ishl field {15u32.saturating_sub(width)})))
        }
        Numeric::Srgb => unreachable!("no vertex format is sRGB"),
    }
}

/// `count / most`, to the nearest float. A product with the reciprocal can be one unit off, which
/// its remainder corrects.
fn fraction(s: &mut Simplifier, count: Value, most: u32) -> Value {
    let flags = std::mem::replace(&mut s.flags, Flags::EXACT);
    let most = f64::from(most);
    let count = build!(s, (I2f 32 count));
    let estimate = build!(s, (Fmul count {1.0 / most}));
    let remainder = build!(s, (Ffma estimate {-most} count));
    let fraction = build!(s, (Ffma remainder {1.0 / most} estimate));
    s.flags = flags;
    fraction
}
