//! The depth unit: the depth-bounds, stencil and depth tests of a sample, in that order.

use shc_texture::{Numeric, Packing};

use super::state::{DepthStencil, StencilFace, StencilOp};
use super::surface::{Pixel, Surface};

/// The tests of a draw, and the attachments that they read and write.
pub struct Tests<'a> {
    pub state: &'a DepthStencil,
    pub depth: Option<Surface<'a>>,
    pub stencil: Option<Surface<'a>>,
}

/// A sample of a fragment.
pub struct Candidate {
    pub pixel: Pixel,
    pub sample: u32,
    pub is_front_facing: bool,
    pub depth: f32,
    /// The shader's, if it has one.
    pub stencil_reference: Option<u8>,
}

impl Tests<'_> {
    /// Whether any test is made.
    pub fn are_on(&self) -> bool {
        let reads_depth = self.state.depth_test.is_some() || self.state.depth_bounds.is_some();
        reads_depth && self.depth.is_some()
            || self.state.stencil_test.is_some() && self.stencil.is_some()
    }

    /// The least difference that the depth attachment keeps, between depths of up to this size.
    pub fn depth_unit(&self, greatest: f64) -> f64 {
        match self.depth.as_ref().and_then(fixed_point_one) {
            Some(one) => 1.0 / f64::from(one),
            None => f64::from((greatest as f32).next_up() - greatest as f32),
        }
    }

    /// Whether a sample passes. It updates the attachments either way.
    #[inline]
    pub fn pass(&self, candidate: &Candidate) -> bool {
        let Candidate { pixel, sample, .. } = *candidate;
        if let (Some([least, greatest]), Some(depths)) = (self.state.depth_bounds, &self.depth) {
            let [stored, ..] = depths.format.unpack(depths.sample(pixel, sample).load());
            if !(least..=greatest).contains(&f32::from_bits(stored)) {
                return false;
            }
        }
        let (Some(test), Some(stencils)) = (&self.state.stencil_test, &self.stencil) else {
            return self.pass_depth(candidate);
        };
        let face = match candidate.is_front_facing {
            true => &test.front,
            false => &test.back,
        };
        let reference = candidate.stencil_reference.unwrap_or(face.reference);
        let place = stencils.sample(pixel, sample);
        let stored = place.load() as u8;
        let compared = |value: u8| f32::from(value & face.compare_mask);
        let (op, passes) = if !face.compare.passes(compared(reference), compared(stored)) {
            (face.fail, false)
        } else if self.pass_depth(candidate) {
            (face.pass, true)
        } else {
            (face.depth_fail, false)
        };
        let updated = face.update(op, stored, reference);
        if updated != stored {
            place.store(updated.into());
        }
        passes
    }

    #[inline]
    fn pass_depth(&self, candidate: &Candidate) -> bool {
        let Candidate { pixel, sample, .. } = *candidate;
        let (Some(compare), Some(depths)) = (self.state.depth_test, &self.depth) else {
            return true;
        };
        let place = depths.sample(pixel, sample);
        let stored = place.load() as u32;
        let depth = candidate.depth;
        let (bits, passes) = match fixed_point_one(depths) {
            None => (
                depth.to_bits(),
                compare.passes(depth, f32::from_bits(stored)),
            ),
            // The depth is compared as it would be stored, so that a second draw of it is equal.
            Some(one) => {
                let bits = depths.format.pack([depth.to_bits(), 0, 0, 0]) as u32;
                (bits, compare.passes(bits as f32, (stored & one) as f32))
            }
        };
        if passes && self.state.depth_write {
            place.store(bits.into());
        }
        passes
    }
}

/// The bits of a depth of 1, unless the attachment holds floats.
#[inline]
fn fixed_point_one(depths: &Surface) -> Option<u32> {
    let encoding = depths.format.encoding;
    match (encoding.numeric, encoding.packing) {
        (Numeric::Float, _) => None,
        (_, Packing::X16) => Some(0xffff),
        _ => Some(0xff_ffff),
    }
}

impl StencilFace {
    fn update(&self, op: StencilOp, stored: u8, reference: u8) -> u8 {
        let value = match op {
            StencilOp::Keep => stored,
            StencilOp::Zero => 0,
            StencilOp::Replace => reference,
            StencilOp::IncrementAndClamp => stored.saturating_add(1),
            StencilOp::DecrementAndClamp => stored.saturating_sub(1),
            StencilOp::Invert => !stored,
            StencilOp::IncrementAndWrap => stored.wrapping_add(1),
            StencilOp::DecrementAndWrap => stored.wrapping_sub(1),
        };
        value & self.write_mask | stored & !self.write_mask
    }
}
