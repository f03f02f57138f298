//! A fragment's inputs and system values, and the ops that make helpers or stop lanes.

use super::{ONLY_BEFORE_LOWERING, Quad, Weights};
use crate::interpreter::wave::{State, Wave, lanes};
use crate::*;
use shc_abi::Varying;

const CENTRE: [f64; 2] = [0.5; 2];

/// The pixel of one lane.
#[derive(Clone, Copy)]
struct Pixel<'a> {
    quad: &'a Quad<'a>,
    /// Its place in the quad.
    index: usize,
}

impl Pixel<'_> {
    /// The x and y in the framebuffer of a place within it.
    fn point(self, within: [f64; 2]) -> [f64; 2] {
        let steps = [self.index % 2, self.index / 2];
        [0, 1].map(|axis| f64::from(self.quad.corner[axis]) + steps[axis] as f64 + within[axis])
    }

    fn weights(self, within: [f64; 2]) -> Weights {
        (self.quad.primitive.weights)(self.point(within))
    }

    fn sample_position(self, sample: u64) -> Option<[f64; 2]> {
        let position = self.quad.primitive.sample_positions.get(sample as usize)?;
        Some(position.map(f64::from))
    }

    /// The place that the invocation is for.
    fn own_position(self) -> [f64; 2] {
        let sample = self.quad.sample.map(u64::from);
        sample
            .and_then(|sample| self.sample_position(sample))
            .unwrap_or(CENTRE)
    }

    /// Vulkan allows any covered place, and demands the centre where a pixel has one sample.
    fn centroid(self) -> Option<[f64; 2]> {
        let samples = self.quad.primitive.sample_positions.len();
        let coverage = self.quad.coverage[self.index];
        if samples == 1 || coverage.count_ones() as usize == samples {
            return Some(CENTRE);
        }
        self.sample_position(coverage.trailing_zeros().into())
    }

    /// What one vertex of the primitive has given, if anything.
    fn input(self, vertex: u64, io: Io) -> Option<u64> {
        let primitive = self.quad.primitive;
        let word = match io.location {
            Location::Varying(Varying::PrimitiveId) => primitive.id,
            location => {
                let vector = primitive.vertices.get(vertex as usize)?.get(location);
                match (vector, location) {
                    (None, Location::Varying(Varying::Layer | Varying::Viewport)) => 0,
                    _ => vector?[usize::from(io.component)],
                }
            }
        };
        Some(u64::from(word) >> (16 * u8::from(io.high_half)))
    }
}

impl Wave<'_> {
    pub(super) fn fragment_op(&mut self, value: Value, quads: &[Quad]) -> Result<(), String> {
        let Inst { op, ty, .. } = self.function()[value];
        if op.is(Properties::KILLS) {
            self.kill(value);
            return Ok(());
        }
        if ty == Type::VOID {
            return Err(ONLY_BEFORE_LOWERING.into());
        }
        for lane in lanes(self.active) {
            let pixel = Pixel {
                quad: &quads[lane / 4],
                index: lane % 4,
            };
            for component in 0..ty.components {
                let bits = self.fragment_value(value, component, lane, pixel);
                let bits = bits.unwrap_or(self.program.dispatch.unspecified);
                self.set(value, component, lane, bits);
            }
        }
        Ok(())
    }

    fn kill(&mut self, value: Value) {
        let killed = match self.function().args(value) {
            &[condition] => self.ballot(condition),
            _ => self.active,
        };
        self.live &= !killed;
        if matches!(self.function()[value].op, Op::Terminate | Op::TerminateIf) {
            self.active &= !killed;
        }
        // Helpers have no effects, and their loops may wait for what only a live lane could do.
        if self.live == 0 {
            self.state = State::Ended;
        }
    }

    /// One component of an input or a system value. `None` is an unspecified one.
    fn fragment_value(
        &self,
        value: Value,
        component: u8,
        lane: usize,
        pixel: Pixel,
    ) -> Option<u64> {
        let Inst { op, ty, attrs, .. } = self.function()[value];
        let floats = self.floats();
        let operand = |component| self.get(self.function().args(value)[0], component, lane);
        let pair = || [0, 1].map(|component| floats.read(32, operand(component)));
        let axis = usize::from(component);
        let Pixel { quad, index } = pixel;
        let number = match (op, attrs) {
            (Op::IsHelperInvocation, _) => return Some(!self.live >> lane),
            // Each fragment is one pixel.
            (Op::LoadFragShadingRate, _) => return Some(0),
            (Op::LoadFrontFace, _) => return Some(quad.primitive.is_front_facing.into()),
            (Op::LoadLayerId, _) => return Some(quad.primitive.layer.into()),
            (Op::LoadSampleId, _) => return Some(quad.sample.unwrap_or(0).into()),
            (Op::LoadSampleMaskIn, _) => return Some(quad.shaded_samples(index).into()),
            (Op::StrictWqmCoordAmd, _) => return Some(operand(component)),
            (Op::LoadInput, Attrs::Io(io)) => return pixel.input(0, io),
            (Op::LoadInputVertex, Attrs::Io(io)) => return pixel.input(operand(0), io),
            (_, Attrs::Io(io)) if io.location == Location::Varying(Varying::PointCoord) => {
                pair()[usize::from(io.component)]
            }
            (_, Attrs::Io(io)) => {
                let mut sum = 0.0;
                for (vertex, weight) in (0..).zip(all_three(pair())) {
                    sum += weight * floats.read(ty.bits, pixel.input(vertex, io)? & ty.mask());
                }
                sum
            }
            (_, Attrs::Barycentric(weighting)) => {
                let weights = pixel.weights(match op {
                    Op::LoadBarycentricPixel => CENTRE,
                    Op::LoadBarycentricCentroid => pixel.centroid()?,
                    Op::LoadBarycentricSample => pixel.own_position(),
                    Op::LoadBarycentricAtSample => pixel.sample_position(operand(0))?,
                    _ => pair().map(|offset| 0.5 + offset),
                });
                match weighting {
                    Weighting::Perspective => weights.perspective[axis],
                    Weighting::Linear => weights.linear[axis],
                }
            }
            (Op::LoadBarycentricCoord, _) => all_three(pair())[axis],
            (Op::LoadSamplePos, _) => pixel.own_position()[axis],
            (Op::LoadFragCoord, _) => {
                let [x, y] = pixel.point(pixel.own_position());
                let weights = pixel.weights(pixel.own_position());
                [x, y, weights.depth, weights.reciprocal_w][axis]
            }
            _ => unreachable!("`{}` is no value of a fragment", op.name()),
        };
        Some(floats.write(ty.bits, number))
    }
}

/// The weights of a primitive's vertices, from those of the second and the third.
fn all_three([i, j]: [f64; 2]) -> [f64; 3] {
    [1.0 - i - j, i, j]
}
