//! Loads, stores and atomics on storage images and texel buffers, kept free of races as those on
//! buffers are.

use super::plan::{OWN_TEXELS, Slot, Use};
use super::{Alike, Chosen, Precision, Texels};
use crate::random::layout::{REGION, REGIONS};
use crate::random::memory::Space;
use crate::random::{Features, Generator};
use shc_nir::*;

impl<'a> Generator<'a> {
    pub(super) fn own_texel_access(&mut self, chosen: Chosen) {
        let format = chosen.slot.format();
        let has_atomics = self.has(Features::ATOMICS) && format.channel_bits(1) == 0;
        match self.rng.u8(..10) {
            0..4 if has_atomics => self.own_image_atomic(chosen),
            0..2 | 4..7 => self.store_texel(chosen),
            _ => self.load_texel(chosen, self.global),
        }
        // The same words, by way of the buffer.
        if chosen.slot.usage == Use::Regions && self.slots.is_some() && self.chance(50) {
            self.own_access();
        }
    }

    /// The bindings whose texels invocations can hand to each other.
    pub(in crate::random) fn exchangeable_slots(&self) -> Vec<&'a Slot> {
        let slots = self.plan.slots.iter();
        slots
            .filter(|slot| matches!(slot.usage, Use::Own | Use::Regions))
            .collect()
    }

    /// Writes the own texels and reads another's, most often in another wave.
    pub(in crate::random) fn exchange_texels(&mut self) {
        let slot = self.one_of(&self.exchangeable_slots());
        let chosen = self.choose(slot, Alike::None);
        self.store_texel(chosen);
        self.barrier(Scope::Workgroup, Space::Buffer(REGIONS));
        let invocations = self.plan.info.stage().invocations_in_group();
        let distance = self.rng.u32(..invocations);
        let neighbour = match self.chance(35) {
            true => self.b.constant(32, distance.into()),
            false => self.neighbour(distance),
        };
        let first = self.b.alu(Op::Isub, &[self.global, self.local]);
        let first = self.surely_uniform(first);
        let owner = self.b.alu(Op::Iadd, &[first, neighbour]);
        self.load_texel(chosen, owner);
        self.barrier(Scope::Workgroup, Space::Buffer(REGIONS));
    }

    /// The number of one of the texels of an invocation.
    fn texel_of(&mut self, slot: &Slot, owner: Value) -> Value {
        let each = if slot.usage == Use::Regions {
            REGION / 4
        } else {
            OWN_TEXELS
        };
        let first = self.with(Op::Imul, owner, each.into());
        let uniform = self.chance(30);
        let which = self.below(each, uniform);
        self.b.alu(Op::Iadd, &[first, which])
    }

    /// The operands that name a texel by its number. The ops that allow it now and then get a place
    /// outside the image.
    fn texel_operands(&mut self, op: Op, chosen: Chosen, mut number: Value) -> ImageOperands {
        let view = &chosen.slot.texture.views[0];
        let size = view.level_size(view.levels.start);
        let count = usize::from(chosen.image.coordinates(op, Through::Handle));
        let mut coord = Vec::new();
        for &size in &size[..count - 1] {
            coord.push(self.with(Op::Iand, number, (size - 1).into()));
            number = self.with(Op::Ushr, number, size.ilog2().into());
        }
        coord.push(number);
        if !op.is_atomic() && self.chance(15) {
            let axis = self.rng.usize(..count);
            let outside = self.one_of(&[u64::MAX, 20_000]);
            let outside = self.b.constant(32, outside);
            let strays = self.pick(1, false);
            coord[axis] = self.b.alu(Op::Bcsel, &[strays, outside, coord[axis]]);
        }
        let precision = self.precision();
        let coord: Vec<_> = coord
            .into_iter()
            .map(|number| self.integer_address(number, precision))
            .collect();
        let mut operands = ImageOperands::new(chosen.handle);
        operands.coord = Some(self.b.vector(&coord));
        if chosen.image.dim == Dim::Multisampled {
            let sample = self.below(view.samples, false);
            operands.sample = Some(self.integer_address(sample, precision));
        } else if chosen.image.dim.has_levels() && !op.is_atomic() && self.chance(50) {
            let level = self.within(0..1, true);
            operands.lod = Some(self.integer_address(level, precision));
        }
        operands
    }

    fn with_cache_policy(&mut self, mut image: Image) -> Image {
        image.access |= self.cache_policy(Space::Buffer(REGIONS));
        image
    }

    fn load_texel(&mut self, chosen: Chosen, owner: Value) {
        let number = self.texel_of(chosen.slot, owner);
        let operands = self.texel_operands(Op::BindlessImageLoad, chosen, number);
        let image = self.with_cache_policy(chosen.image);
        // Atomics may have added up to more than 16 bits hold.
        let texels = if chosen.slot.format().channel_bits(1) == 0 {
            Texels::Blended
        } else {
            Texels::Unblended
        };
        self.read_texel(Op::BindlessImageLoad, chosen, image, &operands, texels);
    }

    /// Each channel gets a number that it holds exactly, or else a whole one that it clamps.
    fn store_texel(&mut self, chosen: Chosen) {
        let format = chosen.slot.format();
        let number = self.texel_of(chosen.slot, self.global);
        let mut operands = self.texel_operands(Op::BindlessImageStore, chosen, number);
        let least = (0..4)
            .filter(|&channel| format.channel_bits(channel) > 0)
            .count() as u8;
        let channels = self.one_of(&[least, 4]);
        let uniform = self.chance(20);
        let channel_bits = format.channel_bits(0);
        let precision = if channel_bits == 64 {
            Precision::Full
        } else {
            self.precision()
        };
        operands.data = Some(self.vector(channels, |g| {
            let extend = match format.kind() {
                TexelKind::Float => {
                    let whole = g.within(-3..5, uniform);
                    return g.fraction(whole, 1.0, precision);
                }
                TexelKind::Int => Op::I2i,
                TexelKind::Uint => Op::U2u,
            };
            let (source_bits, bits) = match precision {
                Precision::Full => (channel_bits, channel_bits.max(32)),
                Precision::Widened => (channel_bits.min(16), 32),
                Precision::Half => (channel_bits.min(16), 16),
            };
            // Either extension of 16 bits fits a channel of 32, whatever its sign.
            let extend = if channel_bits == 32 && bits == 32 {
                g.one_of(&[Op::I2i, Op::U2u])
            } else {
                extend
            };
            let value = g.pick(source_bits, uniform);
            if source_bits == bits {
                value
            } else {
                g.b.convert(extend, bits, value)
            }
        }));
        let image = self.with_cache_policy(chosen.image);
        self.b
            .image(Op::BindlessImageStore, Type::VOID, image, &operands);
    }

    fn atomic_data(&mut self, slot: &Slot) -> Value {
        let uniform = self.chance(30);
        if slot.holds_quarters() {
            self.small(32, uniform)
        } else {
            self.pick(slot.format().channel_bits(0), uniform)
        }
    }

    /// Any atomic, with its result: nothing else touches the texel.
    fn own_image_atomic(&mut self, chosen: Chosen) {
        use AtomicOp::*;
        let atomic = if chosen.slot.holds_quarters() {
            self.one_of(&[Fadd, Fmin, Fmax, Exchange])
        } else {
            let arithmetic = self.one_of(&[
                Iadd,
                Imin,
                Umin,
                Imax,
                Umax,
                Iand,
                Ior,
                Ixor,
                IncrementWrap,
                DecrementWrap,
            ]);
            self.one_of(&[
                arithmetic,
                arithmetic,
                arithmetic,
                Exchange,
                CompareExchange,
            ])
        };
        let op = if atomic == CompareExchange {
            Op::BindlessImageAtomicSwap
        } else {
            Op::BindlessImageAtomic
        };
        let number = self.texel_of(chosen.slot, self.global);
        let mut operands = self.texel_operands(op, chosen, number);
        let data = self.atomic_data(chosen.slot);
        let ty = self.b.ty(data);
        if atomic == CompareExchange {
            let current = self
                .b
                .image(Op::BindlessImageLoad, ty, chosen.image, &operands);
            let matches = self.pick(1, false);
            operands.expected = Some(self.b.alu(Op::Bcsel, &[matches, current, data]));
        }
        operands.data = Some(data);
        let image = Image {
            atomic: Some(atomic),
            ..chosen.image
        };
        let old = self.b.image(op, ty, image, &operands);
        let old = self.zero_in_helpers(old);
        self.keep(old);
    }

    pub(super) fn contended_image_atomic(&mut self, chosen: Chosen, atomic: AtomicOp) {
        let uniform = self.chance(50);
        let number = self.below(2, uniform);
        let mut operands = self.texel_operands(Op::BindlessImageAtomic, chosen, number);
        let data = self.atomic_data(chosen.slot);
        operands.data = Some(data);
        let image = Image {
            atomic: Some(atomic),
            ..chosen.image
        };
        self.b
            .image(Op::BindlessImageAtomic, self.b.ty(data), image, &operands);
    }
}
