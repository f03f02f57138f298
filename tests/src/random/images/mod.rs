//! Images, samplers, texel buffers and derivatives.
//!
//! This file names the descriptors, fetches and measures. `sampling` has the ops with a sampler,
//! and `storage` those that write.

pub(super) mod plan;
mod sampling;
mod storage;

use super::{Features, Generator};
use plan::{Slot, Use};
use shc_abi::{Binding, DescriptorKind};
use shc_nir::*;

/// The lanes in which a value is the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
enum Alike {
    None,
    Quad,
    Wave,
}

/// One element of a binding, which several ops may share.
#[derive(Clone, Copy)]
struct Chosen<'a> {
    slot: &'a Slot,
    image: Image,
    handle: Value,
    index: Value,
    alike: Alike,
}

impl<'a> Generator<'a> {
    pub(super) fn image_op(&mut self) {
        let slot = &self.plan.slots[self.rng.usize(..self.plan.slots.len())];
        let texture = &slot.texture;
        let can_derive = self.has(Features::DERIVATIVES) && slot.has_even_levels;
        let percent = if self.plan.scene.is_some() { 75 } else { 40 };
        if can_derive && !texture.samplers.is_empty() && self.chance(percent) {
            return self.in_whole_quads(|g| g.implicit_samples(slot));
        }
        let chosen = self.choose(slot, Alike::None);
        for _ in 0..self.rng.u8(1..4) {
            match slot.usage {
                _ if self.chance(10) => self.query(chosen),
                Use::Sampled if !texture.samplers.is_empty() && self.chance(75) => {
                    self.explicit_sample(chosen)
                }
                Use::Sampled if texture.dim != Dim::Cube => self.fetch(chosen),
                Use::Sampled => self.explicit_sample(chosen),
                Use::Contended(op) => self.contended_image_atomic(chosen, op),
                Use::Own | Use::Regions => self.own_texel_access(chosen),
            }
        }
    }

    /// An index into a binding that is the same in at least these lanes, and the lanes in which it
    /// is.
    fn index(&mut self, binding: Binding, least: Alike) -> (Value, Alike) {
        let uniform = self.chance(35);
        let index = self.below(binding.count, uniform);
        match least {
            _ if uniform || self.b.function.is_floating(index) => {
                (self.surely_uniform_below(binding.count, index), Alike::Wave)
            }
            Alike::None => (index, least),
            _ => (self.of_first_in_quad(index), Alike::Quad),
        }
    }

    fn handle(&mut self, binding: Binding, kind: DescriptorKind, index: Value) -> Value {
        let attrs = Attrs::resource(binding.set, binding.binding, kind);
        let element = |g: &mut Self, index| {
            g.b.inst(Op::VulkanResourceIndex, Type::B32, &[index], attrs)
        };
        if binding.count != 2 || self.chance(75) {
            return element(self, index);
        }
        let [first, second] = [0, 1].map(|index| {
            let index = self.b.constant(32, index);
            element(self, index)
        });
        let is_first = self.with(Op::Ieq, index, 0);
        self.b.alu(Op::Bcsel, &[is_first, first, second])
    }

    fn choose(&mut self, slot: &'a Slot, least: Alike) -> Chosen<'a> {
        let texture = &slot.texture;
        let (index, alike) = self.index(texture.binding, least);
        let kind = match texture.kind {
            DescriptorKind::CombinedImageSampler => DescriptorKind::SampledImage,
            kind => kind,
        };
        let mut image = Image {
            is_array: texture.is_array,
            ..Image::new(texture.dim, slot.format().kind())
        };
        // A shader may say so where it need not.
        if alike != Alike::Wave || self.chance(10) {
            image.access = Access::NON_UNIFORM;
        }
        let handle = self.handle(texture.binding, kind, index);
        Chosen {
            slot,
            image,
            handle,
            index,
            alike,
        }
    }

    /// An integer of `range`, which must span a power of two. Without `uniform` it is most likely
    /// divergent.
    pub(super) fn within(&mut self, range: std::ops::Range<i32>, uniform: bool) -> Value {
        let number = self.below(range.len() as u32, uniform);
        match self.b.function.constant(number) {
            Some(number) => self
                .b
                .constant(32, number.wrapping_add_signed(range.start.into())),
            None if range.start == 0 => number,
            None => self.with(Op::Iadd, number, range.start as u64),
        }
    }

    /// How the addresses of an op get their size.
    fn precision(&mut self) -> Precision {
        match self.rng.u8(..8) {
            0 if self.has(Features::NARROW) => Precision::Half,
            1 | 2 if self.has(Features::NARROW) => Precision::Widened,
            _ => Precision::Full,
        }
    }

    /// A small signed integer as an address.
    fn integer_address(&mut self, number: Value, precision: Precision) -> Value {
        if precision == Precision::Full {
            return number;
        }
        let half = self.b.convert(Op::U2u, 16, number);
        match precision {
            Precision::Half => half,
            _ => self.b.convert(Op::I2i, 32, half),
        }
    }

    fn constant_offset(&mut self, dim: Dim) -> Value {
        self.vector(dim.axes(), |g| {
            let offset = g.rng.i64(-8..8);
            g.b.constant(32, offset as u64)
        })
    }

    /// The place and the level may lie outside, where the texel is one of zeros.
    fn fetch(&mut self, chosen: Chosen) {
        let Chosen { slot, image, .. } = chosen;
        let op = if image.dim == Dim::Multisampled {
            Op::TxfMs
        } else {
            Op::Txf
        };
        let uniform = self.chance(20);
        let precision = self.precision();
        let address = |g: &mut Self, range| {
            let number = g.within(range, uniform);
            g.integer_address(number, precision)
        };
        let mut operands = ImageOperands::new(chosen.handle);
        operands.coord = Some(self.vector(image.coordinates(op, Through::Handle), |g| {
            let range = g.one_of(&[[0, 1], [0, 2], [0, 2], [0, 4], [-1, 7]]);
            address(g, range[0]..range[1])
        }));
        if op == Op::TxfMs {
            operands.sample = Some(address(self, 0..slot.texture.views[0].samples as i32));
        } else if image.dim.has_levels() && self.chance(80) {
            let levels = self.one_of(&[1, 2, 2, 4]);
            operands.lod = Some(address(self, 0..levels));
        }
        if image.dim != Dim::Buffer && self.chance(20) {
            operands.offset = Some(self.vector(image.dim.axes(), |g| g.within(-1..3, uniform)));
        }
        self.read_texel(op, chosen, image, &operands, Texels::Unblended);
    }

    fn query(
        &mut self,
        Chosen {
            slot,
            image,
            handle,
            ..
        }: Chosen,
    ) {
        let is_storage = slot.texture.is_storage;
        let op = match (image.dim, self.chance(35)) {
            (Dim::Multisampled, true) if is_storage => Op::BindlessImageSamples,
            (Dim::Multisampled, true) => Op::TextureSamples,
            _ if is_storage => Op::BindlessImageSize,
            (dim, true) if dim.has_levels() => Op::QueryLevels,
            _ => Op::Txs,
        };
        let mut operands = ImageOperands::new(handle);
        let mut ty = Type::B32;
        if matches!(op, Op::Txs | Op::BindlessImageSize) {
            ty.components = image.dim.axes() + u8::from(image.is_array);
            if image.dim.has_levels() && self.chance(80) {
                let uniform = self.chance(50);
                let any = self.below(4, uniform);
                let last = slot.texture.views[0].levels.len() - 1;
                operands.lod = Some(self.with(Op::Umin, any, last as u64));
            }
        }
        let image = Image {
            kind: TexelKind::Uint,
            ..image
        };
        let answer = self.b.image(op, ty, image, &operands);
        self.keep(answer);
    }

    /// Makes an op that gives texels, and keeps some of their channels.
    fn read_texel(
        &mut self,
        op: Op,
        chosen: Chosen,
        mut image: Image,
        operands: &ImageOperands,
        texels: Texels,
    ) {
        let format = chosen.slot.format();
        let fits_16_bits = match image.kind {
            TexelKind::Float => chosen.slot.holds_quarters() && texels == Texels::Unblended,
            _ => format.channel_bits(0) <= 16,
        };
        let is_narrow = self.has(Features::NARROW) && self.chance(35);
        let bits = match format.channel_bits(0) {
            64 => 64,
            _ if is_narrow && fits_16_bits && self.chance(30) => 16,
            _ => 32,
        };
        let channels = match op {
            Op::Tg4 => 4,
            _ if operands.comparator.is_some() => 1,
            _ => self.one_of(&[1, 2, 3, 4, 4, 4, 4]),
        };
        image.is_sparse = bits != 16 && image.dim.axes() > 1 && self.chance(10);
        let ty = Type::vector(bits, channels + u8::from(image.is_sparse));
        let result = self.b.image(op, ty, image, operands);
        let narrowing = match image.kind {
            _ if !is_narrow || bits != 32 => None,
            TexelKind::Float if fits_16_bits => {
                Some(self.one_of(&[Op::F2f, Op::F2f16Rtz, Op::F2f16Rtne]))
            }
            TexelKind::Float => None,
            // They wrap, where the hardware's 16-bit results need not.
            _ => Some(self.one_of(&[Op::U2u, Op::I2i])),
        };
        let wanted = if self.chance(40) {
            u8::MAX
        } else {
            self.rng.u8(..)
        };
        for channel in (0..channels).filter(|channel| wanted >> channel & 1 != 0) {
            let mut value = self.b.channel(result, channel);
            if let Some(op) = narrowing {
                value = self.b.convert(op, 16, value);
            }
            self.keep(value);
        }
        if image.is_sparse && self.chance(80) {
            let code = self.b.channel(result, channels);
            let is_resident = self.with(Op::Ieq, code, 0);
            self.keep(is_resident);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Precision {
    Full,
    /// Of 32 bits, but made from 16, so that the compiler may use the narrow form.
    Widened,
    Half,
}

/// Whether a result may be a blend, which needs more bits than its texels have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Texels {
    Blended,
    Unblended,
}
