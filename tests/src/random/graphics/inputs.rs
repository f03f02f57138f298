//! A fragment's inputs and system values.
//!
//! Each that is interpolated is a multiple of 1/1024. Rounding it to one erases the error that a
//! chip may make.

use super::scene::{Link, Reading};
use crate::random::layout::float_bits;
use crate::random::{Features, Generator};
use shc_abi::Varying;
use shc_nir::*;

const STEPS: u32 = 1024;

impl Link {
    /// One of its components, counted from its first.
    pub(super) fn io(&self, index: u8) -> Io {
        let location = Location::Varying(Varying::Location(self.declared.location));
        Io::new(
            location,
            self.declared.component + index,
            self.declared.kind,
        )
    }
}

impl Generator<'_> {
    /// The pixels are numbered row by row.
    pub(in crate::random) fn load_pixel_id(&mut self) {
        let [x, y] = self.pixel();
        let row = self.with(Op::Imul, y, self.scene().extent[0].into());
        self.global = self.b.alu(Op::Iadd, &[row, x]);
    }

    fn pixel(&mut self) -> [Value; 2] {
        [0, 1].map(|axis| {
            let coordinate = self.frag_coord(axis);
            self.b.convert(Op::F2u, 32, coordinate)
        })
    }

    fn frag_coord(&mut self, axis: u8) -> Value {
        let coordinates = self.intrinsic(Op::LoadFragCoord, Type::vector(32, 4), &[]);
        self.b.channel(coordinates, axis)
    }

    /// How many times `1 / steps` goes into a float, to the nearest integer.
    pub(super) fn nearest_multiple(&mut self, number: Value, steps: u32) -> Value {
        let scaled = self.with(Op::Fmul, number, float_bits(32, steps.into()));
        let whole = self.b.alu(Op::FroundEven, &[scaled]);
        self.b.convert(Op::F2i, 32, whole)
    }

    pub(in crate::random) fn fragment_system_value(&mut self) {
        use Op::*;
        let value = match self.rng.u8(..10) {
            0 => {
                let reciprocal_w = self.frag_coord(3);
                self.nearest_multiple(reciprocal_w, STEPS)
            }
            // Outside the triangle the depth may leave its range.
            1 => {
                let depth = self.frag_coord(2);
                let depth = self.nearest_multiple(depth, STEPS);
                self.zero_in_helpers(depth)
            }
            2 => {
                let coverage = self.intrinsic(LoadSampleMaskIn, Type::B32, &[]);
                self.zero_in_helpers(coverage)
            }
            3 => {
                let location = Location::Varying(Varying::PrimitiveId);
                let io = Io::new(location, 0, TexelKind::Uint);
                self.b.inst(LoadInput, Type::B32, &[], Attrs::Io(io))
            }
            4 => {
                let lane = self.intrinsic(LoadSubgroupInvocation, Type::B32, &[]);
                self.with(Iand, lane, 3)
            }
            // These would give each of several samples an invocation, and a pixel a race.
            5 if !self.has(Features::SAMPLES) => {
                let op = self.one_of(&[LoadSampleId, LoadSamplePos]);
                self.intrinsic(op, op.result_type([]), &[])
            }
            6 | 7 => self.intrinsic(LoadFrontFace, Type::BOOL, &[]),
            _ => {
                let op = self.one_of(&[
                    LoadLayerId,
                    LoadFragShadingRate,
                    LoadViewIndex,
                    LoadSubgroupSize,
                ]);
                self.intrinsic(op, Type::B32, &[])
            }
        };
        self.keep(value);
    }

    /// Some components of one location.
    pub(in crate::random) fn read_varying(&mut self) {
        let link = self.one_of(&self.scene().links[1..]);
        let ty = Type::scalar(link.declared.bits);
        let wanted = self.rng.u8(1..1 << link.declared.components);
        let indices = (0..4).filter(|index| wanted >> index & 1 != 0);
        let Reading::Interpolated(weighting) = link.reading else {
            for index in indices {
                let (op, vertex) = match link.reading {
                    Reading::Flat => (Op::LoadInput, None),
                    _ => (Op::LoadInputVertex, Some(self.vertex_number())),
                };
                let attrs = Attrs::Io(link.io(index));
                let value = self.b.inst(op, ty, vertex.as_slice(), attrs);
                self.keep(value);
            }
            return;
        };
        let barycentrics = self.barycentrics(weighting, ty.bits);
        for index in indices {
            let mut value = self.interpolate(link, index, barycentrics);
            if ty.bits == 16 {
                value = self.b.convert(Op::F2f, 32, value);
            }
            self.keep_blend(value, weighting);
        }
        if self.chance(10) {
            let ty = Type::vector(32, 3);
            let weights = self.intrinsic(Op::LoadBarycentricCoord, ty, &[barycentrics]);
            let vertex = self.rng.u8(..3);
            let weight = self.b.channel(weights, vertex);
            self.keep_blend(weight, weighting);
        }
    }

    fn vertex_number(&mut self) -> Value {
        let number = self.below(4, false);
        match self.b.function.constant(number) {
            Some(number) => self.b.constant(32, number % 3),
            None => self.with(Op::Umin, number, 2),
        }
    }

    /// Whether a blend of these weights has a divisor that is no power of two.
    fn divides(&self, weighting: Weighting) -> bool {
        weighting == Weighting::Perspective && self.has(Features::PERSPECTIVE)
    }

    fn keep_blend(&mut self, mut blend: Value, weighting: Weighting) {
        if self.divides(weighting) {
            let divisor = self.frag_coord(3);
            blend = self.b.alu(Op::Fmul, &[blend, divisor]);
        }
        let steps = self.nearest_multiple(blend, STEPS);
        self.keep(steps);
    }

    fn barycentrics(&mut self, weighting: Weighting, bits: u8) -> Value {
        let samples = self.scene().samples;
        let is_exact_anywhere = bits == 32 && !self.divides(weighting);
        let (op, operand) = match self.rng.u8(..8) {
            0 | 1 if samples > 1 => return self.centroid_if_whole(weighting),
            0 => (Op::LoadBarycentricCentroid, None),
            1 => (Op::LoadBarycentricSample, None),
            2 if samples == 1 || is_exact_anywhere => (
                Op::LoadBarycentricAtSample,
                Some(self.below(samples, false)),
            ),
            3 | 4 if is_exact_anywhere => {
                let offset = self.vector(2, |g| {
                    let quarters = g.within(-2..2, false);
                    let quarters = g.b.convert(Op::I2f, 32, quarters);
                    g.with(Op::Fmul, quarters, float_bits(32, 0.25))
                });
                (Op::LoadBarycentricAtOffset, Some(offset))
            }
            _ => (Op::LoadBarycentricPixel, None),
        };
        let attrs = Attrs::Barycentric(weighting);
        self.b
            .inst(op, Type::vector(32, 2), operand.as_slice(), attrs)
    }

    /// That of a pixel which is partly covered may lie anywhere in that part, so the centre takes
    /// its place.
    fn centroid_if_whole(&mut self, weighting: Weighting) -> Value {
        let ty = Type::vector(32, 2);
        let attrs = Attrs::Barycentric(weighting);
        let centroid = self.b.inst(Op::LoadBarycentricCentroid, ty, &[], attrs);
        let centre = self.b.inst(Op::LoadBarycentricPixel, ty, &[], attrs);
        let coverage = self.intrinsic(Op::LoadSampleMaskIn, Type::B32, &[]);
        let is_whole = self.with(Op::Ieq, coverage, (1 << self.scene().samples) - 1);
        let is_whole = self.vector(2, |_| is_whole);
        self.b.alu(Op::Bcsel, &[is_whole, centroid, centre])
    }

    fn interpolate(&mut self, link: Link, index: u8, barycentrics: Value) -> Value {
        let ty = Type::scalar(link.declared.bits);
        let attrs = Attrs::Io(link.io(index));
        self.b
            .inst(Op::LoadInterpolatedInput, ty, &[barycentrics], attrs)
    }

    /// Straight from the interpolator, as real shaders have them. They are multiples of 1/16, and
    /// each changes by a power of two along its own axis.
    pub(in crate::random) fn texture_coordinates(&mut self) -> Vec<Value> {
        let link = self.scene().links[0];
        let Reading::Interpolated(weighting) = link.reading else {
            unreachable!("texture coordinates are interpolated")
        };
        let attrs = Attrs::Barycentric(weighting);
        let centre = self
            .b
            .inst(Op::LoadBarycentricPixel, Type::vector(32, 2), &[], attrs);
        (0..2)
            .map(|axis| self.interpolate(link, axis, centre))
            .collect()
    }

    /// A number whose bits are the same in the four pixels of a quad, and differ between quads.
    pub(super) fn number_of_quad(&mut self) -> Value {
        let links = self.scene().links.iter().copied();
        let mut flat = links.filter(|link| link.reading == Reading::Flat);
        if let Some(link) = flat.find(|link| link.declared.bits == 32)
            && self.chance(25)
        {
            return self
                .b
                .inst(Op::LoadInput, Type::B32, &[], Attrs::Io(link.io(0)));
        }
        let within_quad = self.scene().extent[0] | 1;
        let first = self.with(Op::Iand, self.global, (!within_quad).into());
        let factor = self.rng.u32(..) | 1;
        let mixed = self.with(Op::Imul, first, factor.into());
        self.with(Op::Ushr, mixed, 16)
    }
}
