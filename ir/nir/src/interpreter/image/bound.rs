//! What the reference interpreter is told of images, texel buffers and samplers. The terms and the
//! meanings are Vulkan's.

pub use super::format::Format;
use std::ops::Range;

/// One descriptor of an image or a texel buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct BoundImage {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// `None` is a null descriptor: it reads as zeros, and has a size of 0.
    pub view: Option<View>,
}

/// An image, and the part of it that a descriptor shows. The op says which dimension it is seen in.
///
/// Its texels lie without gaps: by level, then by layer or slice, row, texel and sample. A texel
/// buffer is an image of one row.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// An index into the buffers that [`interpret`](crate::interpret) is given.
    pub buffer: usize,
    /// The byte of that buffer at which the image starts.
    pub offset: u32,
    /// How the view reads and writes a texel.
    pub format: Format,
    /// The width, height and depth of the image's level 0.
    pub extent: [u32; 3],
    /// The image's layers, of which a cube has six.
    pub image_layers: u32,
    /// For each texel.
    pub samples: u32,
    /// The levels that it shows.
    pub levels: Range<u32>,
    /// The layers that it shows, or the slices of a volume. The range is cut to those that a level
    /// has.
    pub layers: Range<u32>,
    /// What the shader gets as red, green, blue and alpha.
    pub swizzle: [Select; 4],
}

impl View {
    /// The whole of an image with one level, layer and sample, at the start of a buffer.
    pub fn new(buffer: usize, format: Format, extent: [u32; 3]) -> Self {
        Self {
            buffer,
            offset: 0,
            format,
            extent,
            image_layers: 1,
            samples: 1,
            levels: 0..1,
            layers: 0..u32::MAX,
            swizzle: [0, 1, 2, 3].map(Select::Channel),
        }
    }

    /// The width, the height, and the layers or slices of one of the image's levels.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let halved = |size: u32| size.unbounded_shr(level).max(size.min(1));
        let [width, height, depth] = self.extent.map(halved);
        [width, height, depth.saturating_mul(self.image_layers)]
    }

    /// The byte of the buffer at which one of the image's levels starts.
    pub fn level_start(&self, level: u32) -> u128 {
        let texels = |level| {
            self.level_size(level)
                .map(u128::from)
                .iter()
                .product::<u128>()
        };
        let before: u128 = (0..level).map(texels).sum();
        before
            .saturating_mul(u128::from(self.samples) * self.format.bytes() as u128)
            .saturating_add(self.offset.into())
    }
}

/// One component of a view's swizzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// The constant 0.
    Zero,
    /// The constant 1.
    One,
    /// The texel's red, green, blue or alpha, from 0 to 3.
    Channel(u8),
}

/// One descriptor of a sampler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoundSampler {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// What it does.
    pub sampler: Sampler,
}

/// How texels are chosen and blended. There is no anisotropy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// Within a level, where the level of detail is 0 or less.
    pub mag_filter: Filter,
    /// Within a level, elsewhere.
    pub min_filter: Filter,
    /// Between levels.
    pub mip_filter: Filter,
    /// How a linear filter combines its texels.
    pub reduction: Reduction,
    /// Along each axis.
    pub address: [Address; 3],
    /// The red, green, blue and alpha of [`Address::Border`].
    pub border: [f64; 4],
    /// Added to every level of detail.
    pub bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest.
    pub max_lod: f32,
    /// How an op's comparator must relate to a texel for a result of 1.
    pub compare: Compare,
    /// Coordinates count texels.
    pub is_unnormalized: bool,
    /// A filter reaches over the edge of a cube's face into the next. If not, `address` holds.
    pub is_seamless: bool,
}

impl Default for Sampler {
    /// The nearest texel of the nearest level, repeated.
    fn default() -> Self {
        Self {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mip_filter: Filter::Nearest,
            reduction: Reduction::Average,
            address: [Address::Repeat; 3],
            border: [0.0; 4],
            bias: 0.0,
            min_lod: 0.0,
            max_lod: 1000.0,
            compare: Compare::default(),
            is_unnormalized: false,
            is_seamless: true,
        }
    }
}

/// Along one axis, or between levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest one.
    Nearest,
    /// The two on either side, each weighted by its nearness.
    Linear,
}

/// How the texels of a linear filter become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// By their weights.
    Average,
    /// The least of those that have any weight.
    Min,
    /// The greatest of those.
    Max,
}

/// What lies beyond the edge of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// The image again.
    Repeat,
    /// The image again, with every other copy mirrored.
    Mirror,
    /// The texel at the edge.
    Edge,
    /// The border colour.
    Border,
    /// One mirrored copy below 0, and then the edge.
    MirrorOnce,
}

/// The outcomes of a comparison that pass it. The default passes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compare {
    /// The comparator is less than the texel.
    pub less: bool,
    /// They are equal.
    pub equal: bool,
    /// It is greater.
    pub greater: bool,
}

impl Compare {
    /// From the number of a `VkCompareOp`, whose three bits are the three outcomes.
    pub fn from_vulkan(number: u32) -> Self {
        Self {
            less: number & 1 != 0,
            equal: number & 2 != 0,
            greater: number & 4 != 0,
        }
    }
}
