//! Ops with a sampler, and derivatives, on operands for which any hardware gives one result.
//!
//! A coordinate is a multiple of 1/64, so the weights of a filter need only six bits. A gradient is
//! a power of two along one axis, so its level of detail is whole. One other term may add a quarter
//! or three, which leaves no tie between two levels. A cube's coordinates come from a division,
//! which may be a little off; they keep clear of the borders between texels, and of the cube's
//! corners.

use super::plan::Slot;
use super::{Alike, Chosen, Precision, Texels};
use crate::random::Generator;
use crate::random::layout::float_bits;
use shc_abi::DescriptorKind;
use shc_nir::*;

/// The steps in which a coordinate goes from 0 to 1.
const STEPS: u64 = 64;

/// How the axes of one face of a cube lie in space.
#[derive(Clone, Copy)]
struct Frame {
    /// Whether they are turned by one place, or by two.
    turns: [Value; 2],
    /// The length of a direction does not matter.
    scale: f64,
}

/// A place or a change of place, in steps. On a cube it is along the face and then outward.
type Steps = [Value; 3];

impl<'a> Generator<'a> {
    /// Writes code that runs only in the quads whose four lanes are all active.
    pub(in crate::random) fn in_whole_quads(&mut self, mut code: impl FnMut(&mut Self)) {
        if self.nest.keeps_quads() {
            return code(self);
        }
        let yes = self.b.constant(1, 1);
        let quad = self.own_quad_of_ballot(yes);
        let is_whole = self.with(Op::Ieq, quad, 15);
        self.if_else(is_whole, |g, is_then| {
            if is_then {
                let first = g.b.function.insts.next_id();
                code(g);
                g.observe_unused(first);
            }
        });
    }

    pub(super) fn of_first_in_quad(&mut self, value: Value) -> Value {
        if self.b.function.is_floating(value) {
            return value;
        }
        let first = self.b.constant(32, 0);
        self.intrinsic(Op::QuadBroadcast, Type::B32, &[value, first])
    }

    pub(in crate::random) fn derivative(&mut self) {
        use Op::*;
        self.in_whole_quads(|g| {
            let op = g.one_of(&[Ddx, Ddy, DdxCoarse, DdyCoarse, DdxFine, DdyFine]);
            if g.plan.scene.is_some() && g.chance(20) {
                let coordinates = g.texture_coordinates();
                let coordinates = g.b.vector(&coordinates);
                let change = g.intrinsic(op, Type::vector(32, 2), &[coordinates]);
                let change = g.map(change, Self::positive_zero);
                return g.keep(change);
            }
            let bits = g.float_size();
            let components = g.components(bits);
            let uniform = g.chance(10);
            let value = g.vector(components, |g| g.small(bits, uniform));
            let change = g.intrinsic(op, g.b.ty(value), &[value]);
            g.keep(change);
        });
    }

    /// Small integers, so that two of the axes are often equally long.
    pub(in crate::random) fn cube_op(&mut self) {
        let uniform = self.chance(20);
        let direction = self.vector(3, |g| g.small(32, uniform));
        let face = self.b.alu(Op::CubeAmd, &[direction]);
        let face = self.map(face, Self::positive_zero);
        self.keep(face);
    }

    pub(super) fn explicit_sample(&mut self, chosen: Chosen) {
        let op = match self.rng.u8(..8) {
            0 | 1 if chosen.slot.has_even_levels => Op::Txd,
            2 | 3 if matches!(chosen.image.dim, Dim::D2 | Dim::Cube) => Op::Tg4,
            _ => Op::Txl,
        };
        self.sampling_op(op, chosen);
    }

    /// All four lanes of each active quad must be active.
    pub(super) fn implicit_samples(&mut self, slot: &'a Slot) {
        let chosen = self.choose(slot, Alike::Quad);
        for _ in 0..self.rng.u8(1..4) {
            let op = self.one_of(&[Op::Tex, Op::Tex, Op::Txb, Op::Txb, Op::Lod]);
            self.sampling_op(op, chosen);
        }
    }

    fn sampling_op(&mut self, op: Op, chosen: Chosen) {
        let mut image = chosen.image;
        let mut operands = ImageOperands::new(chosen.handle);
        operands.sampler = Some(self.sampler(op, chosen, &mut image));
        let uniform = self.chance(15);
        let precision = self.precision();
        let frame = (image.dim == Dim::Cube).then(|| self.frame(op, uniform));

        let can_interpolate =
            self.plan.scene.is_some() && image.dim == Dim::D2 && precision == Precision::Full;
        let mut coord = if can_interpolate && self.chance(50) {
            self.texture_coordinates()
        } else {
            let mut place = self.place(image.dim, uniform);
            if op.takes_derivatives() {
                place = self.spread_over_quad(place, image.dim);
            }
            self.in_space(place, image, frame, precision)
        };
        if image.is_array && op != Op::Lod {
            // Ties and layers that the image lacks are both well defined.
            let quarters = self.within(-3..13, uniform);
            coord.push(self.fraction(quarters, 0.25, precision));
        }
        operands.coord = Some(self.b.vector(&coord));
        if op == Op::Lod {
            let levels = self.b.image(
                op,
                Type::vector(32, 2),
                Image {
                    kind: TexelKind::Float,
                    ..image
                },
                &operands,
            );
            let levels = self.map(levels, Self::positive_zero);
            return self.keep(levels);
        }

        match op {
            Op::Txl => operands.lod = Some(self.level_of_detail(precision)),
            Op::Txb => operands.bias = Some(self.level_of_detail(precision)),
            Op::Txd => {
                let precision = if self.chance(50) {
                    precision
                } else {
                    self.precision()
                };
                [operands.ddx, operands.ddy] = [(); 2].map(|()| {
                    let change = self.gradient(image.dim, uniform);
                    let change = self.in_space(change, image, frame, precision);
                    Some(self.b.vector(&change))
                });
            }
            _ => {}
        }
        if matches!(op, Op::Tex | Op::Txb | Op::Txd) && self.chance(25) {
            operands.min_lod = Some(self.level_of_detail(precision));
        }
        if chosen.slot.texture.compares {
            let quarters = self.within(-8..8, uniform);
            operands.comparator = Some(self.fraction(quarters, 0.25, Precision::Full));
        } else if op == Op::Tg4 {
            image.component = self.rng.u8(..4);
        }
        if image.dim != Dim::Cube && self.chance(35) {
            operands.offset = Some(match op {
                Op::Tg4 if self.chance(60) => self.vector(2, |g| g.within(-32..32, uniform)),
                _ => self.constant_offset(image.dim),
            });
        }
        let texels = if op == Op::Tg4 {
            Texels::Unblended
        } else {
            Texels::Blended
        };
        self.read_texel(op, chosen, image, &operands, texels);
    }

    /// Marks the access if the sampler may differ between lanes.
    fn sampler(&mut self, op: Op, chosen: Chosen, image: &mut Image) -> Value {
        let texture = &chosen.slot.texture;
        let binding = texture.sampler_binding();
        let shares_index = binding.count == texture.binding.count && self.chance(50);
        let (index, alike) = match op.takes_derivatives() {
            _ if shares_index || texture.kind == DescriptorKind::CombinedImageSampler => {
                (chosen.index, chosen.alike)
            }
            true => self.index(binding, Alike::Quad),
            false => self.index(binding, Alike::None),
        };
        if alike != Alike::Wave {
            image.access |= Access::NON_UNIFORM;
        }
        self.handle(binding, DescriptorKind::Sampler, index)
    }

    /// A small integer times a power of two, as a float.
    pub(super) fn fraction(&mut self, number: Value, unit: f64, precision: Precision) -> Value {
        let bits = if precision == Precision::Full { 32 } else { 16 };
        let float = match self.b.function.constant(number) {
            Some(number) => self
                .b
                .constant(bits, float_bits(bits, f64::from(number as i32) * unit)),
            None => {
                let whole = self.b.convert(Op::I2f, bits, number);
                self.with(Op::Fmul, whole, float_bits(bits, unit))
            }
        };
        match precision {
            Precision::Widened => self.b.convert(Op::F2f, 32, float),
            _ => float,
        }
    }

    /// Often a constant 0, for which there are instructions of their own.
    fn level_of_detail(&mut self, precision: Precision) -> Value {
        let uniform = self.chance(30);
        let quarters = match self.rng.u8(..4) {
            0 => self.b.constant(32, 0),
            1 => {
                let whole = self.within(-1..3, uniform);
                self.with(Op::Ishl, whole, 2)
            }
            _ => self.odd(-2..6, uniform),
        };
        self.fraction(quarters, 0.25, precision)
    }

    /// One more than twice an integer of the range.
    fn odd(&mut self, range: std::ops::Range<i32>, uniform: bool) -> Value {
        let half = self.within(range, uniform);
        let even = self.with(Op::Ishl, half, 1);
        self.with(Op::Ior, even, 1)
    }

    fn place(&mut self, dim: Dim, uniform: bool) -> Steps {
        if dim != Dim::Cube {
            let (start, end) = self.one_of(&[(0, 64), (0, 64), (-96, 160)]);
            return [(); 3].map(|()| self.within(start..end, uniform));
        }
        // One axis keeps to the middle half of the face, even after two steps of a gradient. The
        // other reaches its edges.
        let middle = self.odd(-4..4, uniform);
        let near_middle = self.odd(-4..4, uniform);
        let toward_edge = self.one_of(&[-16, 0, 16]);
        let any = self.with(Op::Iadd, near_middle, toward_edge as u64);
        let is_negative = self.within(0..2, uniform);
        let back = self.with(Op::Imul, is_negative, STEPS.wrapping_neg());
        let outward = self.with(Op::Iadd, back, STEPS / 2);
        if self.chance(50) {
            [middle, any, outward]
        } else {
            [any, middle, outward]
        }
    }

    /// A power of two of steps, either way along one axis.
    fn gradient(&mut self, dim: Dim, uniform: bool) -> Steps {
        let exponent = match dim {
            Dim::Cube => self.within(1..5, uniform),
            _ => self.within(3..7, uniform),
        };
        self.along_one_axis(dim, exponent)
    }

    fn along_one_axis(&mut self, dim: Dim, exponent: Value) -> Steps {
        let sign = self.one_of(&[1, u64::MAX]);
        let sign = self.b.constant(32, sign);
        let mut steps = [self.b.constant(32, 0); 3];
        steps[self.rng.usize(..usize::from(dim.axes()))] = self.b.alu(Op::Ishl, &[sign, exponent]);
        steps
    }

    /// Gives the first lane of each quad its place, and the others one or two gradients more.
    fn spread_over_quad(&mut self, place: Steps, dim: Dim) -> Steps {
        let lane = self.intrinsic(Op::LoadSubgroupInvocation, Type::B32, &[]);
        let mut place = place.map(|steps| self.of_first_in_quad(steps));
        for bit in [1, 2] {
            let exponent = match dim {
                Dim::Cube => self.within(1..3, false),
                _ => self.within(3..7, false),
            };
            let exponent = self.of_first_in_quad(exponent);
            let change = self.along_one_axis(dim, exponent);
            let masked = self.with(Op::Iand, lane, bit);
            let is_moved = self.with(Op::Ine, masked, 0);
            for (steps, change) in place.iter_mut().zip(change) {
                let moved = self.b.alu(Op::Iadd, &[*steps, change]);
                *steps = self.b.alu(Op::Bcsel, &[is_moved, moved, *steps]);
            }
        }
        place
    }

    fn frame(&mut self, op: Op, uniform: bool) -> Frame {
        let mut turn = self.below(4, uniform);
        if op.takes_derivatives() {
            turn = self.of_first_in_quad(turn);
        }
        Frame {
            turns: [1, 2].map(|places| self.with(Op::Ieq, turn, places)),
            scale: self.one_of(&[0.5, 2.0, 16.0]),
        }
    }

    /// As floats: one for each axis, or the three of a direction.
    fn in_space(
        &mut self,
        steps: Steps,
        image: Image,
        frame: Option<Frame>,
        precision: Precision,
    ) -> Vec<Value> {
        let unit = frame.map_or(1.0, |frame| frame.scale) / STEPS as f64;
        (0..usize::from(image.gradients(Through::Handle)))
            .map(|axis| {
                let mut number = steps[axis];
                for (places, is_turned) in (1..).zip(frame.iter().flat_map(|frame| frame.turns)) {
                    number = self
                        .b
                        .alu(Op::Bcsel, &[is_turned, steps[(axis + places) % 3], number]);
                }
                self.fraction(number, unit, precision)
            })
            .collect()
    }
}
