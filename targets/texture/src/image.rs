//! An image as a driver describes it, and where its parts lie in memory.

use shc_isa::Generation;

use crate::layout::{self, Chain, Plane, minified};
use crate::{Aspect, Format, Unsupported};

/// How many dimensions an image has, besides its layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    /// A row.
    D1,
    /// A rectangle. Six layers of a square one can be viewed as a cube.
    D2,
    /// A volume.
    D3,
}

/// An image. All are linear, and laid out as RADV does it. Those that the hardware cannot keep
/// linear have a layout of our own: a texel's samples lie side by side, and the plane of stencil
/// follows that of depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// The family of the chip that will read it.
    pub generation: Generation,
    /// Where it starts: a multiple of [`Image::ALIGNMENT`]. Its layout does not depend on this.
    pub address: u64,
    /// Its dimensions.
    pub kind: ImageKind,
    /// Its format.
    pub format: Format,
    /// The width, height and depth of level 0.
    pub extent: [u32; 3],
    /// Its mip levels.
    pub levels: u32,
    /// Its array layers. A cube takes six.
    pub layers: u32,
    /// The samples of each texel.
    pub samples: u32,
}

/// Where one level of one plane lies, in all layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subresource {
    /// The bytes from the start of the image to the level's first layer.
    pub offset: u64,
    /// The bytes from one row of texels, or of compressed blocks, to the next.
    pub row_pitch: u64,
    /// The bytes from one layer, or slice of a 3D image, to the next.
    pub layer_pitch: u64,
    /// The bytes of a compressed block, or of all the samples of a texel.
    pub element_bytes: u32,
    /// The level's width and height in texels, and its layers or slices.
    pub extent: [u32; 3],
}

impl Subresource {
    /// The bytes from the start of the image to an element, by its column, row and layer.
    #[inline]
    pub fn offset_of(&self, [column, row, layer]: [u32; 3]) -> u64 {
        self.offset
            + u64::from(layer) * self.layer_pitch
            + u64::from(row) * self.row_pitch
            + u64::from(column) * u64::from(self.element_bytes)
    }
}

impl Image {
    /// An image starts at a multiple of this.
    pub const ALIGNMENT: u64 = layout::ALIGNMENT;
    /// The greatest width and height.
    pub const MAX_SIDE: u32 = 16384;
    /// The most layers, and the greatest depth.
    pub const MAX_LAYERS: u32 = 2048;
    /// The most samples of a texel.
    pub const MAX_SAMPLES: u32 = 8;

    /// An image of one level, layer and sample, at address 0.
    pub fn new(generation: Generation, kind: ImageKind, format: Format, extent: [u32; 3]) -> Self {
        Self {
            generation,
            address: 0,
            kind,
            format,
            extent,
            levels: 1,
            layers: 1,
            samples: 1,
        }
    }

    /// Refuses an image that cannot be. The other methods take one that has passed.
    pub fn check(&self) -> Result<(), Unsupported> {
        let within = |what: &str, count: u32, most: u32| match count {
            1.. if count <= most => Ok(()),
            _ if most == 1 => Err(format!("the image's {what} must be 1, not {count}")),
            _ => Err(format!(
                "the image's {what} must be from 1 to {most}, not {count}"
            )),
        };
        let [width, height, depth] = self.extent;
        let [most_height, most_depth, most_layers, most_samples] = match self.kind {
            ImageKind::D1 => [1, 1, Self::MAX_LAYERS, 1],
            ImageKind::D2 => [Self::MAX_SIDE, 1, Self::MAX_LAYERS, Self::MAX_SAMPLES],
            ImageKind::D3 => [Self::MAX_SIDE, Self::MAX_LAYERS, 1, 1],
        };
        let most_levels = match self.samples {
            1 => (width | height | depth | 1).ilog2() + 1,
            _ => 1,
        };
        within("width", width, Self::MAX_SIDE)
            .and(within("height", height, most_height))
            .and(within("depth", depth, most_depth))
            .and(within("count of layers", self.layers, most_layers))
            .and(within("count of samples", self.samples, most_samples))
            .and(within("count of levels", self.levels, most_levels))
            .map_err(Unsupported)?;
        if !self.samples.is_power_of_two() || self.samples > 1 && self.format.is_compressed() {
            return Err(Unsupported(format!(
                "an image of {} cannot have {} samples",
                self.format, self.samples
            )));
        }
        Ok(())
    }

    /// The bytes that it takes.
    pub fn size(&self) -> u64 {
        let planes = self.format.aspects().iter();
        planes.map(|&aspect| self.plane_size(aspect)).sum()
    }

    /// Where a level lies. A level past the last is taken for the last.
    pub fn subresource(&self, aspect: Aspect, level: u32) -> Subresource {
        let chain = self.chain(aspect);
        let place = chain.levels[(level as usize).min(chain.levels.len() - 1)];
        let [width, height, depth] = self.extent.map(|size| minified(size, level));
        Subresource {
            offset: self.plane_offset(aspect) + place.offset,
            row_pitch: place.row_pitch,
            layer_pitch: chain.layer_pitch,
            element_bytes: self.element_bytes(aspect),
            extent: [width, height, depth * self.layers],
        }
    }

    pub(crate) fn plane_offset(&self, aspect: Aspect) -> u64 {
        match self.format.aspects() {
            &[first, second] if aspect == second => self.plane_size(first),
            _ => 0,
        }
    }

    fn plane_size(&self, aspect: Aspect) -> u64 {
        self.chain(aspect).layer_pitch * u64::from(self.extent[2] * self.layers)
    }

    fn element_bytes(&self, aspect: Aspect) -> u32 {
        self.format.plane(aspect).bytes() * self.samples
    }

    /// The bytes of a row of level 0, without padding.
    fn row_bytes(&self, aspect: Aspect) -> u32 {
        self.extent[0].div_ceil(self.format.block_side()) * self.element_bytes(aspect)
    }

    fn is_lone_rectangle_on_gfx12(&self) -> bool {
        self.generation == Generation::Gfx12
            && self.kind == ImageKind::D2
            && self.layers * self.samples == 1
    }

    /// gfx12 could pack a plain image's rows closer than older chips can. RADV keeps them as far
    /// apart, so that those can share the image, and then the descriptor must state the pitch.
    pub(crate) fn has_widened_rows(&self, aspect: Aspect) -> bool {
        self.is_lone_rectangle_on_gfx12()
            && self.levels == 1
            && self.element_bytes(aspect).is_power_of_two()
            && !self.format.is_compressed()
    }

    fn chain(&self, aspect: Aspect) -> Chain {
        let mut plane = Plane {
            generation: self.generation,
            row_bytes: self.row_bytes(aspect),
            rows: self.extent[1].div_ceil(self.format.block_side()),
            levels: self.levels,
        };
        if self.has_widened_rows(aspect) {
            plane.row_bytes = plane.row_bytes.next_multiple_of(Self::ALIGNMENT as u32);
        }
        let mut chain = plane.chain();
        // With no layer to follow, the room that level 0 leaves unused is cut off.
        if self.is_lone_rectangle_on_gfx12() {
            let end = chain.levels[0].offset + chain.levels[0].row_pitch * u64::from(plane.rows);
            chain.layer_pitch = end.next_multiple_of(Self::ALIGNMENT);
        }
        chain
    }
}
