//! Barycentrics: the weights i and j with which an attribute is P0 + i (P1 - P0) + j (P2 - P0).
//!
//! The rasteriser gives them at a pixel's centre, at its centroid and at the sample that is being
//! shaded. For any other place the shader moves those of the centre along their slopes.

use super::{Fragment, pixel_input};
use crate::lower::legalize::image::derivatives;
use crate::lower::legalize::{Launch, subgroup};
use shc_abi::{ArgKind, PixelInput, Primitive};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The bit of `prim_mask` that says that every pixel of the wave is wholly covered. The hardware
/// then computes no centroid, as it would be the centre.
const NO_CENTROID: u32 = 31;

/// Vulkan's standard sample positions, in sixteenths of a pixel from its centre.
const TWO_SAMPLES: &[[i8; 2]] = &[[4, 4], [-4, -4]];
const FOUR_SAMPLES: &[[i8; 2]] = &[[-2, -6], [6, -2], [-6, 2], [2, 6]];
const EIGHT_SAMPLES: &[[i8; 2]] = &[
    [1, -3],
    [-1, 3],
    [5, 1],
    [-3, -5],
    [-5, 5],
    [-7, -1],
    [3, 7],
    [7, -7],
];

/// The inputs of one weighting.
struct Inputs {
    center: PixelInput,
    centroid: PixelInput,
    sample: PixelInput,
    /// The one that is linear across the screen: i and j, or with perspective i/w, j/w and 1/w.
    linear: PixelInput,
}

fn inputs_of(weighting: Weighting) -> Inputs {
    match weighting {
        Weighting::Perspective => Inputs {
            center: PixelInput::PerspectiveCenter,
            centroid: PixelInput::PerspectiveCentroid,
            sample: PixelInput::PerspectiveSample,
            linear: PixelInput::PullModel,
        },
        Weighting::Linear => Inputs {
            center: PixelInput::LinearCenter,
            centroid: PixelInput::LinearCentroid,
            sample: PixelInput::LinearSample,
            linear: PixelInput::LinearCenter,
        },
    }
}

/// An input that is linear across the screen, and its change from one pixel to the next.
pub struct Slopes {
    at_center: Value,
    along_x: Value,
    along_y: Value,
}

impl Slopes {
    pub fn take(
        s: &mut Simplifier,
        launch: &mut Launch,
        weighting: Weighting,
    ) -> Result<Self, Diagnostic> {
        let at_center = pixel_input(s, launch, inputs_of(weighting).linear)?;
        let flags = s.flags;
        let along_x = derivatives::lower(s, Op::DdxCoarse, at_center);
        let along_y = derivatives::lower(s, Op::DdyCoarse, at_center);
        s.flags = flags;
        Ok(Self {
            at_center,
            along_x,
            along_y,
        })
    }

    /// How much one of its components changes on the way from the centre to an offset.
    fn change(&self, s: &mut Simplifier, component: u8, [x, y]: [Value; 2]) -> Value {
        let along_x = s.channel(self.along_x, component);
        let along_y = s.channel(self.along_y, component);
        build!(s, (Ffma along_y y (Fmul along_x x)))
    }

    /// The barycentrics at an offset from the centre, where they are `center`.
    ///
    /// With perspective, i is I/Q for the linear I = i/w and Q = 1/w. Where those have changed by
    /// dI and dQ, i has by (dI - i dQ) / (Q + dQ), so an offset of 0 gives the centre's very bits.
    fn moved(
        &self,
        s: &mut Simplifier,
        weighting: Weighting,
        center: Value,
        offset: [Value; 2],
    ) -> Value {
        s.vector_of(2, |s, index| {
            let weight = s.channel(center, index);
            let change = self.change(s, index, offset);
            if weighting == Weighting::Linear {
                return build!(s, (Fadd weight change));
            }
            let q = s.channel(self.at_center, 2);
            let dq = self.change(s, 2, offset);
            build!(s, (Ffma (Ffma (Fneg weight) dq change) (Frcp (Fadd q dq)) weight))
        })
    }
}

/// The offset of a sample from the centre. The positions along an axis fit one constant.
fn sample_offset(s: &mut Simplifier, samples: u32, sample: Value) -> [Value; 2] {
    let positions = match samples {
        2 => TWO_SAMPLES,
        4 => FOUR_SAMPLES,
        _ => EIGHT_SAMPLES,
    };
    [0, 1].map(|axis| {
        let nibbles = positions.iter().map(|position| position[axis] as u32 & 0xf);
        let table = nibbles.rev().fold(0, |above, nibble| above << 4 | nibble);
        let table = s.constant(32, table.into());
        build!(s, (Fmul (I2f 32 (Ibfe table (Ishl sample 2) 4)) {1.0 / 16.0}))
    })
}

impl Fragment<'_> {
    /// The new form of one of the `load_barycentric` ops that give i and j.
    pub(super) fn barycentrics(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        op: Op,
        weighting: Weighting,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let inputs = inputs_of(weighting);
        let mut input = |s: &mut Simplifier, input| pixel_input(s, launch, input);
        let offset = match op {
            Op::LoadBarycentricAtOffset => [0, 1].map(|axis| s.channel(args[0], axis)),
            // A lone sample is at the centre, and so is the centroid.
            _ if self.state.samples == 1 => return input(s, inputs.center),
            Op::LoadBarycentricAtSample => sample_offset(s, self.state.samples, args[0]),
            // A pipeline that asks for sample shading wants its samples to differ.
            _ if op == Op::LoadBarycentricSample || self.state.sample_shading => {
                return input(s, inputs.sample);
            }
            Op::LoadBarycentricCentroid => {
                let center = input(s, inputs.center)?;
                let centroid = input(s, inputs.centroid)?;
                let prim_mask = launch.argument(s, ArgKind::PrimMask)?;
                let is_whole = build!(s, (Bitnz prim_mask NO_CENTROID));
                return Ok(s.vector_of(2, |s, index| {
                    build!(s, (Bcsel is_whole {s.channel(center, index)} {s.channel(centroid, index)}))
                }));
            }
            _ => return input(s, inputs.center),
        };
        let center = input(s, inputs.center)?;
        let slopes = self.slopes[weighting as usize]
            .as_ref()
            .expect("they were planned");
        Ok(slopes.moved(s, weighting, center, offset))
    }

    /// The weights of all three vertices in Vulkan's order, from i and j.
    pub(super) fn coordinates(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        barycentrics: Value,
    ) -> Result<Value, Diagnostic> {
        let [i, j] = [0, 1].map(|index| s.channel(barycentrics, index));
        let [zero, one] = [0.0, 1.0].map(|weight| s.float(32, weight));
        let weights = match self.state.primitive {
            Some(Primitive::Points) => [one, zero, zero],
            Some(Primitive::Lines) => {
                let along = build!(s, (Fadd i j));
                [build!(s, (Fsub one along)), along, zero]
            }
            _ if !self.config.info().has_rdna2_rasteriser() => {
                [build!(s, (Fsub (Fsub one j) i)), i, j]
            }
            // The rasteriser may rotate a triangle's vertices, and says for each quad by how much.
            Some(Primitive::Triangles) | None => {
                let rotated = [build!(s, (Fsub (Fsub one j) i)), i, j];
                let rotations = launch.argument(s, ArgKind::ProvokingVertex)?;
                let quad = build!(s, (Ushr {subgroup::lane(s)} 2));
                let rotation = build!(s, (Ubfe rotations (Ishl quad 1) 2));
                let by_one = build!(s, (Ieq rotation 1));
                let by_two = build!(s, (Ieq rotation 2));
                [0, 1, 2].map(|vertex| {
                    let [same, next, last] = [0, 1, 2].map(|step| rotated[(vertex + step) % 3]);
                    build!(s, (Bcsel by_two last (Bcsel by_one next same)))
                })
            }
        };
        Ok(s.vector(&weights))
    }
}
