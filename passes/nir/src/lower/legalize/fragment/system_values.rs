//! What the rasteriser tells a fragment of itself.

use super::{Fragment, pixel_input};
use crate::lower::legalize::Launch;
use shc_abi::PixelInput;
use shc_isa::Generation;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

// The fields of the input `ancillary`.
const RATE_X_SHIFT: u32 = 2;
const RATE_Y_SHIFT: u32 = 4;
const SAMPLE_SHIFT: u32 = 8;
const SAMPLE_BITS: u32 = 4;
const LAYER_SHIFT: u32 = 16;

impl Fragment<'_> {
    /// An op that is none of these stays as it is.
    pub(super) fn system_value(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Inst,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let mut input = |s: &mut Simplifier, input| pixel_input(s, launch, input);
        Ok(match old.op {
            Op::LoadFragCoord => {
                let x = input(s, PixelInput::FragX)?;
                let y = input(s, PixelInput::FragY)?;
                let z = input(s, PixelInput::FragZ)?;
                let w = input(s, PixelInput::FragW)?;
                let reciprocal = build!(s, (Frcp w));
                s.vector(&[x, y, z, reciprocal])
            }
            Op::LoadFrontFace => build!(s, (Flt 0.0 {input(s, PixelInput::FrontFace)?})),
            Op::LoadSampleId => self.sample_id(s, launch)?,
            // A shader that runs for each sample has that sample's position as its own.
            Op::LoadSamplePos if self.is_per_sample() => {
                let x = input(s, PixelInput::FragX)?;
                let y = input(s, PixelInput::FragY)?;
                let within_pixel = [x, y].map(|axis| build!(s, (Ffract axis)));
                s.vector(&within_pixel)
            }
            Op::LoadSamplePos => s.vector_of(2, |s, _| s.float(32, 0.5)),
            // The hardware gives the coverage of the whole pixel.
            Op::LoadSampleMaskIn if self.is_per_sample() => {
                let coverage = input(s, PixelInput::SampleCoverage)?;
                build!(s, (Iand coverage (Ishl {s.constant(32, 1)} {self.sample_id(s, launch)?})))
            }
            Op::LoadSampleMaskIn => input(s, PixelInput::SampleCoverage)?,
            // Each field is 1 for two pixels, and negative for a part of one.
            Op::LoadFragShadingRate if self.config.info().has_rdna2_rasteriser() => {
                let ancillary = input(s, PixelInput::Ancillary)?;
                let [wide, high] = [RATE_X_SHIFT, RATE_Y_SHIFT]
                    .map(|shift| build!(s, (B2i 32 (Ieq (Ubfe ancillary shift 2) 1))));
                build!(s, (Ior (Ishl wide 2) high))
            }
            Op::LoadFragShadingRate => s.constant(32, 0),
            Op::LoadLayerId => self.layer(s, launch)?,
            op => s.inst(op, old.ty, args, old.attrs),
        })
    }

    fn sample_id(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        if !self.is_per_sample() {
            return Ok(s.constant(32, 0));
        }
        let ancillary = pixel_input(s, launch, PixelInput::Ancillary)?;
        Ok(build!(s, (Ubfe ancillary SAMPLE_SHIFT SAMPLE_BITS)))
    }

    pub(super) fn layer(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
    ) -> Result<Value, Diagnostic> {
        let bits: u32 = match self.config.info().generation {
            Generation::Gfx12 => 14,
            _ => 13,
        };
        let ancillary = pixel_input(s, launch, PixelInput::Ancillary)?;
        Ok(build!(s, (Ubfe ancillary LAYER_SHIFT bits)))
    }
}
