//! Reading, filtering and gathering texels, as the chapter "Image Operations" of the Vulkan
//! specification has them. Weights are exact, where hardware keeps only a few of their bits.

use super::bound::*;
use super::cube::Face;
use crate::Dim;
use std::ops::Range;

/// Red, green, blue and alpha, as [`Format::read`] gives them.
pub type Colour = [u64; 4];

fn number(channel: u64) -> f64 {
    f32::from_bits(channel as u32).into()
}

impl View {
    /// The width, the height, and the layers or slices that it shows of its own level `level`.
    pub(super) fn size(&self, level: u64) -> Option<[i64; 3]> {
        let level = self.levels.clone().nth(usize::try_from(level).ok()?)?;
        let [width, height, planes] = self.level_size(level);
        let shown = self
            .layers
            .end
            .min(planes)
            .saturating_sub(self.layers.start);
        Some([width, height, shown].map(i64::from))
    }

    /// The bytes of a sample of the texel at x, y and a layer or slice, if there is one.
    pub(super) fn bytes_of(
        &self,
        level: u64,
        place: [i64; 3],
        sample: u64,
    ) -> Option<Range<usize>> {
        let size = self.size(level)?;
        let is_inside = (0..3).all(|axis| (0..size[axis]).contains(&place[axis]));
        if !is_inside || sample >= self.samples.into() {
            return None;
        }
        let [x, y, plane] = place;
        let texel = ((plane + i64::from(self.layers.start)) * size[1] + y) * size[0] + x;
        let index = texel as usize * self.samples as usize + sample as usize;
        let start = self.level_start(self.levels.start + level as u32) as usize
            + index * self.format.bytes();
        Some(start..start + self.format.bytes())
    }

    /// A texel that lies outside is one of zeros.
    pub(super) fn fetch(&self, memory: &[u8], level: u64, place: [i64; 3], sample: u64) -> Colour {
        let bytes = self
            .bytes_of(level, place, sample)
            .map_or(&[][..], |range| &memory[range]);
        self.swizzled(self.format.read(from_bytes(bytes)))
    }

    fn swizzled(&self, colour: Colour) -> Colour {
        self.swizzle.map(|select| match select {
            Select::Zero => 0,
            Select::One => self.format.channel_of(1.0),
            Select::Channel(channel) => colour[usize::from(channel & 3)],
        })
    }
}

pub fn from_bytes(bytes: &[u8]) -> u128 {
    bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

/// One lane's use of a sampler on an image.
pub struct Lookup<'a> {
    pub view: &'a View,
    pub memory: &'a [u8],
    pub sampler: &'a Sampler,
    pub dim: Dim,
    /// A place, or a direction in a cube.
    pub coord: [f64; 3],
    /// Of a cube array, the number of the cube.
    pub layer: f64,
    pub offset: [i64; 3],
    pub comparator: Option<f64>,
}

impl Lookup<'_> {
    fn size(&self, level: u64) -> [i64; 3] {
        self.view.size(level).expect("a level of the view")
    }

    fn axes(&self) -> usize {
        self.dim.axes().into()
    }

    /// The level of detail for these changes of the coordinates along x and y.
    pub fn level_of_detail(&self, gradients: [[f64; 3]; 2]) -> f64 {
        let size = self.size(0);
        let length = |mut change: [f64; 3]| {
            if self.dim == Dim::Cube {
                change = Face::of(self.coord).project_change(self.coord, change);
            }
            let squares = (0..self.axes()).map(|axis| (change[axis] * size[axis] as f64).powi(2));
            squares.sum::<f64>().sqrt()
        };
        length(gradients[0]).max(length(gradients[1])).log2()
    }

    /// A level of detail with the sampler's bias, and within its limits.
    pub fn clamped(&self, lod: f64, min_lod: f64) -> f64 {
        (lod + f64::from(self.sampler.bias))
            .max(min_lod.max(self.sampler.min_lod.into()))
            .min(self.sampler.max_lod.into())
    }

    /// The level that a clamped level of detail reads. A fraction is the weight of the next.
    pub fn level(&self, lod: f64) -> f64 {
        let level = lod.max(0.0).min((self.view.levels.len() - 1) as f64);
        match self.sampler.mip_filter {
            Filter::Nearest => (level + 0.5).ceil() - 1.0,
            Filter::Linear => level,
        }
    }

    /// The filtered colour at a clamped level of detail.
    pub fn sample(&self, lod: f64) -> Colour {
        let filter = if lod <= 0.0 {
            self.sampler.mag_filter
        } else {
            self.sampler.min_filter
        };
        let level = self.level(lod);
        let mut texels = Vec::new();
        for (level, level_weight) in either_side(level) {
            let level = level as u64;
            let [xs, ys, zs] = self.place(level).map(|at| match filter {
                Filter::Nearest => either_side(at.floor()),
                Filter::Linear => either_side(at - 0.5),
            });
            for (z, z_weight) in zs {
                for (y, y_weight) in ys.clone() {
                    for (x, x_weight) in xs.clone() {
                        let weight = level_weight * x_weight * y_weight * z_weight;
                        texels.push((self.texel(level, [x, y, z], filter), weight));
                    }
                }
            }
        }
        self.reduce(&texels, self.sampler.reduction)
    }

    pub fn gather(&self, channel: u8) -> Colour {
        let [x, y, _] = self.place(0).map(|at| whole((at - 0.5).floor()));
        [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]]
            .map(|[x, y]| self.texel(0, [x, y, 0], Filter::Linear)[usize::from(channel)])
    }

    fn reduce(&self, texels: &[(Colour, f64)], reduction: Reduction) -> Colour {
        // One texel keeps its bits, whatever they stand for.
        if let [(only, _)] = *texels {
            return only;
        }
        [0, 1, 2, 3].map(|channel| {
            let numbers = texels.iter().map(|(colour, _)| number(colour[channel]));
            self.view.format.channel_of(match reduction {
                Reduction::Average => numbers
                    .zip(texels)
                    .map(|(value, texel)| value * texel.1)
                    .sum(),
                Reduction::Min => numbers.fold(f64::INFINITY, f64::min),
                Reduction::Max => numbers.fold(f64::NEG_INFINITY, f64::max),
            })
        })
    }

    /// In texels of a level. An axis that the image lacks has the centre of its one texel.
    fn place(&self, level: u64) -> [f64; 3] {
        let size = self.size(level);
        let coord = match self.dim {
            Dim::Cube => Face::of(self.coord).project(self.coord),
            _ => self.coord,
        };
        std::array::from_fn(|axis| {
            let scale = if self.sampler.is_unnormalized {
                1
            } else {
                size[axis]
            };
            if axis < self.axes() {
                coord[axis] * scale as f64 + self.offset[axis] as f64
            } else {
                0.5
            }
        })
    }

    /// The texel at a place that may lie outside, after any comparison.
    fn texel(&self, level: u64, mut place: [i64; 3], filter: Filter) -> Colour {
        let size = self.size(level);
        let nearest_layer = |count: i64| whole(self.layer.round_ties_even()).min(count - 1).max(0);
        match self.dim {
            Dim::D3 => {}
            Dim::Cube => {
                let first_face = 6 * nearest_layer(size[2] / 6);
                if self.sampler.is_seamless {
                    return self.texel_of_cube(level, [place[0], place[1]], first_face, filter);
                }
                place[2] = first_face + Face::of(self.coord).0 as i64;
            }
            _ => place[2] = nearest_layer(size[2]),
        }
        for axis in 0..self.axes() {
            match wrapped(self.sampler.address[axis], place[axis], size[axis]) {
                Some(inside) => place[axis] = inside,
                None => return self.compared(self.border()),
            }
        }
        self.compared(self.view.fetch(self.memory, level, place, 0))
    }

    fn texel_of_cube(
        &self,
        level: u64,
        place: [i64; 2],
        first_face: i64,
        filter: Filter,
    ) -> Colour {
        let size = self.size(level)[0];
        let own = Face::of(self.coord);
        let at = |place| {
            let (face, [x, y]) = own.across_edge(place, size);
            let place = [x, y, first_face + face.0 as i64];
            self.compared(self.view.fetch(self.memory, level, place, 0))
        };
        let [x, y] = place;
        let [inner_x, inner_y] = place.map(|index| index.clamp(0, size - 1));
        match filter {
            Filter::Nearest => at([inner_x, inner_y]),
            // Only three texels meet at a corner, and the fourth is their mean.
            Filter::Linear if x != inner_x && y != inner_y => {
                let three = [[inner_x, inner_y], [x, inner_y], [inner_x, y]];
                self.reduce(
                    &three.map(|place| (at(place), 1.0 / 3.0)),
                    Reduction::Average,
                )
            }
            Filter::Linear => at(place),
        }
    }

    fn border(&self) -> Colour {
        let format = self.view.format;
        let colour = self
            .sampler
            .border
            .map(|channel| format.channel_of(channel));
        self.view.swizzled(format.with_defaults(colour))
    }

    fn compared(&self, colour: Colour) -> Colour {
        let Some(mut comparator) = self.comparator else {
            return colour;
        };
        if self.view.format.is_unorm() {
            comparator = comparator.clamp(0.0, 1.0);
        }
        let Compare {
            less,
            equal,
            greater,
        } = self.sampler.compare;
        let passes = match comparator.partial_cmp(&number(colour[0])) {
            Some(std::cmp::Ordering::Less) => less,
            Some(std::cmp::Ordering::Equal) => equal,
            Some(std::cmp::Ordering::Greater) => greater,
            None => less && greater,
        };
        [f32::from(u8::from(passes)).to_bits().into(); 4]
    }
}

/// A whole number, cut to a range in which no arithmetic on it overflows.
fn whole(number: f64) -> i64 {
    (number as i32).into()
}

/// The whole numbers on either side of a place, with their weights. One of no weight is left out.
fn either_side(at: f64) -> impl Iterator<Item = (i64, f64)> + Clone {
    let fraction = if at.is_finite() { at - at.floor() } else { 0.0 };
    let below = whole(at.floor());
    [(below, 1.0 - fraction), (below + 1, fraction)]
        .into_iter()
        .filter(|&(_, weight)| weight != 0.0)
}

/// `None` in the border.
fn wrapped(address: Address, index: i64, size: i64) -> Option<i64> {
    let mirrored = |index: i64| if index < 0 { -1 - index } else { index };
    match address {
        Address::Repeat => Some(index.rem_euclid(size)),
        Address::Mirror => Some(size - 1 - mirrored(index.rem_euclid(2 * size) - size)),
        Address::Edge => Some(index.clamp(0, size - 1)),
        Address::Border => (0..size).contains(&index).then_some(index),
        Address::MirrorOnce => Some(mirrored(index).min(size - 1)),
    }
}
