//! Sampling and gathering: which texels lie around a point, and how they combine.
//!
//! The steps are Vulkan's. A coordinate is scaled to texels and wrapped; a texel is read, or
//! replaced by the border; it is compared with the reference; texels are combined; and the result
//! is swizzled.

use std::array::from_fn;

use shc_isa::Dim;

use super::lod::{Footprint, STEPS, nearest_level};
use super::{Fetched, Level, Lod, Texture, cube};
use crate::compressed;
use crate::{AddressMode, Border, Filter, Numeric, Reduction, Sampler, Texel, TexelMemory};

/// What a shader gives for one sample or gather.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    /// s and t, and then r, the layer, or a cube's face plus 8 times its layer. On a cube's face s
    /// and t run from 1 to 2.
    pub coords: [f32; 3],
    /// Where the level of detail comes from.
    pub lod: Lod,
    /// Added to it.
    pub bias: f32,
    /// The least that it may be.
    pub min_lod: f32,
    /// Added to the coordinates, in texels.
    pub offset: [i32; 3],
    /// The value to compare each texel's depth with.
    pub reference: Option<f32>,
}

/// The two texels nearest to a point along one axis, before wrapping.
#[derive(Clone, Copy)]
struct Span {
    first: i64,
    /// The weight of the second. The first has the rest.
    fraction: f32,
}

impl Span {
    /// The weight of the first texel for step 0, and of the second for step 1.
    #[inline]
    fn share(self, step: i64) -> f64 {
        match step {
            0 => f64::from(1.0 - self.fraction),
            _ => f64::from(self.fraction),
        }
    }
}

/// Combines texels. One alone keeps its bits, so integers and NaNs pass through.
struct Blend {
    reduction: Reduction,
    count: u32,
    last: Texel,
    combined: [f64; 4],
    is_resident: bool,
}

impl Blend {
    #[inline]
    fn new(reduction: Reduction) -> Self {
        let neutral = match reduction {
            Reduction::WeightedAverage => -0.0,
            Reduction::Min => f64::INFINITY,
            Reduction::Max => f64::NEG_INFINITY,
        };
        Self {
            reduction,
            count: 0,
            last: [0; 4],
            combined: [neutral; 4],
            is_resident: true,
        }
    }

    #[inline(always)]
    fn add(&mut self, fetched: Fetched, weight: f64) {
        self.count += 1;
        self.last = fetched.texel;
        self.is_resident &= fetched.is_resident;
        let before = self.combined;
        let value = |channel: usize| f64::from(f32::from_bits(fetched.texel[channel]));
        self.combined = match self.reduction {
            Reduction::WeightedAverage => from_fn(|it| before[it] + weight * value(it)),
            Reduction::Min => from_fn(|it| before[it].min(value(it))),
            Reduction::Max => from_fn(|it| before[it].max(value(it))),
        };
    }

    #[inline]
    fn result(&self) -> Fetched {
        Fetched {
            texel: match self.count {
                1 => self.last,
                _ => from_fn(|channel| (self.combined[channel] as f32).to_bits()),
            },
            is_resident: self.is_resident,
        }
    }
}

/// One lookup, in one level.
struct Reader<'a, M> {
    texture: &'a Texture,
    memory: &'a M,
    sampler: &'a Sampler,
    lookup: &'a Lookup,
    level: Level,
}

/// A run of samples of one texture. Those of a quad mostly have the same level of detail, which it
/// works out once.
pub struct Sampling<'a, M> {
    texture: &'a Texture,
    memory: &'a M,
    sampler: &'a Sampler,
    last: Option<(Lookup, Footprint)>,
}

impl<M: TexelMemory> Sampling<'_, M> {
    /// Filters the texels around a point.
    pub fn sample(&mut self, lookup: &Lookup) -> Result<Fetched, M::Error> {
        let texture = self.texture;
        if texture.is_null() {
            return Ok(Fetched::resident(texture.image.format.absent()));
        }
        let (_, footprint) = match &mut self.last {
            Some(last) if last.0.has_detail_of(lookup) => last,
            other => other.insert((*lookup, texture.footprint(self.sampler, lookup))),
        };
        texture.sample_in(self.memory, self.sampler, lookup, footprint)
    }
}

impl Lookup {
    /// Whether the two are alike in all that their level of detail depends on.
    #[inline]
    fn has_detail_of(&self, other: &Self) -> bool {
        self.lod == other.lod && self.bias == other.bias && self.min_lod == other.min_lod
    }
}

impl Texture {
    /// Filters the texels around a point.
    pub fn sample<M: TexelMemory>(
        &self,
        memory: &M,
        sampler: &Sampler,
        lookup: &Lookup,
    ) -> Result<Fetched, M::Error> {
        self.sampling(memory, sampler).sample(lookup)
    }

    /// Prepares for several samples with one sampler.
    pub fn sampling<'a, M>(&'a self, memory: &'a M, sampler: &'a Sampler) -> Sampling<'a, M> {
        Sampling {
            texture: self,
            memory,
            sampler,
            last: None,
        }
    }

    #[inline]
    fn sample_in<M: TexelMemory>(
        &self,
        memory: &M,
        sampler: &Sampler,
        lookup: &Lookup,
        footprint: &Footprint,
    ) -> Result<Fetched, M::Error> {
        let larger = footprint.level as u32;
        let fraction = f64::from(footprint.level - larger as f32);
        let mut blend = Blend::new(sampler.state.reduction);
        for (level, weight) in [(larger, 1.0 - fraction), (larger + 1, fraction)] {
            if weight == 0.0 {
                continue;
            }
            let reader = Reader::new(self, memory, sampler, lookup, level);
            let weight = weight / f64::from(footprint.points);
            for point in 0..footprint.points {
                let mut coords = lookup.coords;
                if footprint.points > 1 {
                    let along = (point as f32 + 0.5) / footprint.points as f32 - 0.5;
                    let filtered = &mut coords[..self.image.dim.axes().into()];
                    for (coordinate, length) in filtered.iter_mut().zip(footprint.axis) {
                        *coordinate += along * length;
                    }
                }
                reader.add_around(coords, footprint.filter, weight, &mut blend)?;
            }
        }
        let mut fetched = blend.result();
        fetched.texel = self.image.format.arrange(fetched.texel);
        Ok(fetched)
    }

    /// Gives one channel, after the swizzle, of the four texels that a linear filter would blend:
    /// the lower left first, and on anticlockwise.
    pub fn gather<M: TexelMemory>(
        &self,
        memory: &M,
        sampler: &Sampler,
        lookup: &Lookup,
        channel: usize,
    ) -> Result<Fetched, M::Error> {
        let format = self.image.format;
        let level = match lookup.lod {
            _ if self.is_null() => 0,
            Lod::Zero => 0,
            _ => nearest_level(self.footprint(sampler, lookup).level) as u32,
        };
        let mut gathered = Fetched::resident([format.absent()[channel]; 4]);
        if !self.can_read(level) {
            return Ok(gathered);
        }
        let reader = Reader::new(self, memory, sampler, lookup, level);
        let [x, y, z] = reader.spans(lookup.coords, Filter::Linear);
        let corners = [[0, 1], [1, 1], [1, 0], [0, 0]];
        if let Some(square) = reader.read_square([x.first, y.first, z.first]) {
            gathered.texel = corners.map(|[right, down]| {
                format.arrange(reader.compared(square[(2 * down + right) as usize]))[channel]
            });
            return Ok(gathered);
        }
        for (result, [right, down]) in gathered.texel.iter_mut().zip(corners) {
            let mut blend = Blend::new(Reduction::WeightedAverage);
            reader.add_texel([x.first + right, y.first + down, z.first], 1.0, &mut blend)?;
            let fetched = blend.result();
            *result = format.arrange(fetched.texel)[channel];
            gathered.is_resident &= fetched.is_resident;
        }
        Ok(gathered)
    }
}

impl<'a, M: TexelMemory> Reader<'a, M> {
    fn new(
        texture: &'a Texture,
        memory: &'a M,
        sampler: &'a Sampler,
        lookup: &'a Lookup,
        level: u32,
    ) -> Self {
        Self {
            texture,
            memory,
            sampler,
            lookup,
            level: texture.level(level),
        }
    }

    fn is_seamless(&self) -> bool {
        self.texture.image.dim == Dim::Cube && self.sampler.state.has_seamless_cubes
    }

    /// Adds the texels that have any weight at a point.
    fn add_around(
        &self,
        coords: [f32; 3],
        filter: Filter,
        weight: f64,
        blend: &mut Blend,
    ) -> Result<(), M::Error> {
        let [x, y, z] = self.spans(coords, filter);
        let steps = |span: Span| 0..1 + i64::from(span.fraction > 0.0);
        for k in steps(z) {
            let weight = weight * z.share(k);
            if (x.fraction > 0.0 || y.fraction > 0.0)
                && let Some(texels) = self.read_square([x.first, y.first, z.first + k])
            {
                for (place, &texel) in (0..).zip(&texels) {
                    let weight = weight * y.share(place / 2) * x.share(place % 2);
                    if weight > 0.0 {
                        blend.add(Fetched::resident(self.compared(texel)), weight);
                    }
                }
                continue;
            }
            for j in steps(y) {
                for i in steps(x) {
                    let texel = [x.first + i, y.first + j, z.first + k];
                    self.add_texel(texel, weight * y.share(j) * x.share(i), blend)?;
                }
            }
        }
        Ok(())
    }

    /// Reads two by two texels together, which is several times as quick as one by one. It gives
    /// nothing if any needs more than that: one that is not resident, in the border, on another
    /// face, or at an address that faults.
    #[inline(always)]
    fn read_square(&self, [x, y, z]: [i64; 3]) -> Option<[Texel; 4]> {
        let encoding = self.texture.image.format.encoding;
        let layer = self.inside(2, z)?;
        let [left, right] = [self.inside(0, x)?, self.inside(0, x + 1)?];
        let [top, bottom] = [self.inside(1, y)?, self.inside(1, y + 1)?];
        let address = |column, row| self.texture.address_in(&self.level, [column, row, layer]);
        let addresses = [
            address(left, top),
            address(right, top),
            address(left, bottom),
            address(right, bottom),
        ];
        let bits = self.memory.load_four(addresses, encoding.packing.bytes())?;
        Some(if encoding.packing.is_compressed() {
            let places = [[left, top], [right, top], [left, bottom], [right, bottom]];
            compressed::texels(encoding, &bits, places)
        } else {
            encoding.unpack_four(&bits)
        })
    }

    /// The texel of this face that stands at `index` along an axis.
    #[inline(always)]
    fn inside(&self, axis: usize, index: i64) -> Option<u32> {
        let size = self.level.extent[axis];
        match index {
            _ if (index as u64) < u64::from(size) => Some(index as u32),
            _ if self.is_seamless() => None,
            _ => wrapped(index, size, self.sampler.state.address_modes[axis]),
        }
    }

    #[inline(always)]
    fn spans(&self, coords: [f32; 3], filter: Filter) -> [Span; 3] {
        let only = |first| Span {
            first,
            fraction: 0.0,
        };
        let span = |axis: usize| self.span(axis, coords[axis], filter);
        match self.texture.image.dim.axes() {
            1 => [span(0), only(0), only(self.layer(coords[2]))],
            2 => [span(0), span(1), only(self.layer(coords[2]))],
            _ => [span(0), span(1), span(2)],
        }
    }

    #[inline(always)]
    fn span(&self, axis: usize, coordinate: f32, filter: Filter) -> Span {
        let size = self.level.extent[axis] as f32;
        let mut texels = match self.texture.image.dim {
            Dim::Cube => (coordinate - 1.0) * size,
            _ if self.sampler.state.is_unnormalised => coordinate,
            _ => coordinate * size,
        };
        if self.is_seamless() {
            texels = texels.clamp(0.0, size.next_down());
        }
        // The clamps keep a huge coordinate far from overflow.
        let offset = i64::from(self.lookup.offset[axis]);
        if filter == Filter::Nearest {
            return Span {
                first: floor(f64::from(texels).clamp(i32::MIN.into(), i32::MAX.into())) + offset,
                fraction: 0.0,
            };
        }
        let steps = STEPS as i64;
        let fixed = floor((f64::from(texels * STEPS) + 0.5).clamp(-1e15, 1e15));
        let from_centre = fixed - steps / 2;
        Span {
            first: from_centre.div_euclid(steps) + offset,
            fraction: from_centre.rem_euclid(steps) as f32 / STEPS,
        }
    }

    /// Layers are clamped, and never filtered. For a cube this is the layer of the face.
    #[inline]
    fn layer(&self, coordinate: f32) -> i64 {
        let layers = i64::from(self.level.extent[2]);
        if layers == 1 {
            return 0;
        }
        let layer = if self.texture.image.dim == Dim::Cube {
            let (cube, face) = cube::layer_and_face(coordinate);
            6 * i64::from(cube).min(layers / 6 - 1).max(0) + face as i64
        } else if self.sampler.truncates_layers {
            coordinate as i64
        } else {
            coordinate.round_ties_even() as i64
        };
        layer.clamp(0, layers - 1)
    }

    /// Adds a texel that may lie outside the level.
    #[inline(never)]
    fn add_texel(&self, texel: [i64; 3], weight: f64, blend: &mut Blend) -> Result<(), M::Error> {
        let extent = self.level.extent;
        let is_inside = |axis: usize| (0..i64::from(extent[axis])).contains(&texel[axis]);
        if is_inside(0) && is_inside(1) && is_inside(2) {
            blend.add(self.read(texel.map(|index| index as u32))?, weight);
            return Ok(());
        }
        if self.is_seamless() {
            return self.add_beyond_face(texel, weight, blend);
        }
        let modes = self.sampler.state.address_modes;
        let fetched = match [0, 1, 2].map(|axis| wrapped(texel[axis], extent[axis], modes[axis])) {
            [Some(x), Some(y), Some(z)] => self.read([x, y, z])?,
            _ => Fetched::resident(self.compared(self.border()?)),
        };
        blend.add(fetched, weight);
        Ok(())
    }

    /// Past an edge lies the next face. Past a corner lies nothing, so the three texels that meet
    /// there stand in; for integers, which cannot be averaged, the face's own does.
    fn add_beyond_face(
        &self,
        [x, y, layer]: [i64; 3],
        weight: f64,
        blend: &mut Blend,
    ) -> Result<(), M::Error> {
        let [width, height, layers] = self.level.extent;
        let face = layer as u32 % 6;
        let across = |texel| {
            let [x, y, next] = cube::across_edge(face as usize, width, texel);
            [
                x,
                y.min(height - 1),
                (layer as u32 - face + next).min(layers - 1),
            ]
        };
        let near_x = x.clamp(0, i64::from(width) - 1);
        let near_y = y.clamp(0, i64::from(height) - 1);
        let own = [near_x, near_y, layer].map(|index| index as u32);
        let texels: &[_] = if x == near_x || y == near_y {
            &[across([x, y])]
        } else if self.texture.image.format.is_integer() {
            &[own]
        } else {
            &[own, across([x, near_y]), across([near_x, y])]
        };
        for &texel in texels {
            blend.add(self.read(texel)?, weight / texels.len() as f64);
        }
        Ok(())
    }

    #[inline]
    fn read(&self, texel @ [x, y, _]: [u32; 3]) -> Result<Fetched, M::Error> {
        let address = self.texture.address_in(&self.level, texel);
        let mut fetched = self.texture.read(self.memory, address, x, y)?;
        fetched.texel = self.compared(fetched.texel);
        Ok(fetched)
    }

    /// The border colour, as stored channels.
    fn border(&self) -> Result<Texel, M::Error> {
        let image = &self.texture.image;
        let one = image.format.encoding.numeric.one();
        let colour = match self.sampler.state.border {
            Border::TransparentBlack => [0; 4],
            Border::OpaqueBlack => [0, 0, 0, one],
            Border::OpaqueWhite => [one; 4],
            Border::Table(entry) => {
                let address = self.memory.border_table() + u64::from(entry * Border::ENTRY_BYTES);
                let bits = self.memory.load_block(address, Border::ENTRY_BYTES)?;
                [0, 32, 64, 96].map(|shift| (bits >> shift) as u32)
            }
        };
        Ok(image.border_order.swizzle().apply(colour, one))
    }

    /// With a reference value, a texel becomes 1 if it passes and 0 if not.
    #[inline]
    fn compared(&self, texel: Texel) -> Texel {
        let Some(mut reference) = self.lookup.reference else {
            return texel;
        };
        if self.texture.image.format.encoding.numeric == Numeric::Unorm {
            reference = reference.clamp(0.0, 1.0);
        }
        let passes = self
            .sampler
            .state
            .compare
            .passes(reference, f32::from_bits(texel[0]));
        [f32::from(passes).to_bits(); 4]
    }
}

/// The greatest integer that is no more, or 0 for a NaN. Plain x86-64 has no instruction for
/// `f64::floor`, which so would be a call.
#[inline]
fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(truncated as f64 > value)
}

/// The texel that stands at `index` along an axis, or nothing for the border.
#[inline(always)]
fn wrapped(index: i64, size: u32, mode: AddressMode) -> Option<u32> {
    let size = i64::from(size);
    let mirrored = |index: i64| if index < 0 { -1 - index } else { index };
    let inside = match mode {
        _ if (0..size).contains(&index) => index,
        AddressMode::Repeat if size & (size - 1) == 0 => index & (size - 1),
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => size - 1 - mirrored(index.rem_euclid(2 * size) - size),
        AddressMode::ClampToEdge => index.clamp(0, size - 1),
        AddressMode::MirrorClampToEdge => mirrored(index).min(size - 1),
        AddressMode::ClampToBorder => return None,
    };
    Some(inside as u32)
}
