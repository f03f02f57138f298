//! Views of images, and the descriptors that RADV would write for them.

use std::ops::Range;

use shc_isa::{Dim, Generation};

use super::{BorderOrder, ImageDescriptor, Pitches};
use crate::layout::{minified, pitch_unit};
use crate::{Aspect, Format, Image, ImageKind, Swizzle, TexelFormat};

/// What a shader declares an image as. Its number is that of `VkImageViewType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewKind {
    /// A row.
    D1,
    /// A rectangle, which may be multisampled, or one slice of a volume.
    D2,
    /// A volume.
    D3,
    /// Six layers.
    Cube,
    /// An array of rows.
    D1Array,
    /// An array of rectangles.
    D2Array,
    /// An array of cubes.
    CubeArray,
}

/// How a shader reaches an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// As a sampled image or an input attachment.
    Sampled,
    /// As a storage image. A cube is then an array of its faces.
    Storage,
}

/// The part of an image that a descriptor shows, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// What the shader declares.
    pub kind: ViewKind,
    /// The image's format, or another whose texels have the size of its texels or blocks.
    pub format: Format,
    /// The plane.
    pub aspect: Aspect,
    /// Applied to the format's red, green, blue and alpha.
    pub swizzle: Swizzle,
    /// The levels.
    pub levels: Range<u32>,
    /// The layers. A 2D view of a 3D image has slices here.
    pub layers: Range<u32>,
    /// The slices of its level that a 3D storage view shows, if not all.
    pub slices: Option<Range<u32>>,
    /// No level below this is read. It counts from the image's level 0.
    pub min_lod: f32,
}

impl Image {
    /// A view of all levels and layers of the first plane, in the image's own format.
    pub fn view(&self, kind: ViewKind) -> View {
        View {
            kind,
            format: self.format,
            aspect: self.format.aspects()[0],
            swizzle: Swizzle::IDENTITY,
            levels: 0..self.levels,
            layers: 0..self.layers,
            slices: None,
            min_lod: 0.0,
        }
    }

    /// The descriptor of a view. A null descriptor is all zero.
    pub fn descriptor(&self, view: &View, usage: Usage) -> [u32; 8] {
        let format = view.format.plane(view.aspect);
        let TexelFormat { encoding, swizzle } = format.texel_format();
        let mut descriptor = ImageDescriptor {
            address: self.address + self.plane_offset(view.aspect),
            dim: self.dim(view.kind, usage),
            format: TexelFormat {
                encoding,
                swizzle: swizzle.then(view.swizzle),
            },
            border_order: match format {
                Format::S8_UINT => BorderOrder::PLAIN,
                _ if format.is_64_bit() => BorderOrder::undoing(Swizzle::first(1)),
                _ => BorderOrder::undoing(swizzle),
            },
            width: self.extent[0],
            height: self.extent[1],
            levels: self.levels,
            samples: self.samples,
            first_level: view.levels.start,
            last_level: view.levels.end.saturating_sub(1),
            first_layer: view.layers.start,
            last_layer: view.layers.end.saturating_sub(1),
            is_sliced: false,
            min_lod: view.min_lod,
            pitches: self.pitches(view.aspect),
        };
        if descriptor.dim == Dim::D3 {
            self.select_slices(view, usage, &mut descriptor);
        }
        if self.format.is_compressed() && !format.is_compressed() {
            self.show_blocks(view, &mut descriptor);
        }
        descriptor.encode(self.generation, usage)
    }

    /// The type goes by the image: one of a single layer is no array, whatever its view is.
    fn dim(&self, view: ViewKind, usage: Usage) -> Dim {
        let [single, array] = match (self.kind, view) {
            (_, ViewKind::Cube | ViewKind::CubeArray) if usage == Usage::Sampled => {
                return Dim::Cube;
            }
            (ImageKind::D3, ViewKind::D3) => return Dim::D3,
            (ImageKind::D3, ViewKind::D2) if self.can_slice(usage) => return Dim::D3,
            // The slices of a linear image lie as layers do.
            (ImageKind::D3, _) => return Dim::D2Array,
            (ImageKind::D1, _) if self.generation != Generation::Gfx9 => [Dim::D1, Dim::D1Array],
            _ if self.samples > 1 => [Dim::D2Msaa, Dim::D2MsaaArray],
            _ => [Dim::D2, Dim::D2Array],
        };
        if self.layers > 1 { array } else { single }
    }

    fn pitches(&self, aspect: Aspect) -> Pitches {
        if self.generation != Generation::Gfx9 && !self.has_widened_rows(aspect) {
            return Pitches::Implied;
        }
        let base = self.subresource(aspect, 0);
        match self.levels {
            1 => Pitches::Columns(base.row_pitch as u32 / pitch_unit(base.element_bytes)),
            _ => Pitches::ChainRows((base.layer_pitch / base.row_pitch) as u32),
        }
    }

    /// Whether a 3D descriptor can select slices. On gfx9 RADV has its shaders add the first.
    fn can_slice(&self, usage: Usage) -> bool {
        usage == Usage::Storage && self.generation != Generation::Gfx9
    }

    fn select_slices(&self, view: &View, usage: Usage, descriptor: &mut ImageDescriptor) {
        let level = self.subresource(view.aspect, view.levels.start);
        match &view.slices {
            _ if view.kind == ViewKind::D2 => {
                descriptor.is_sliced = true;
                descriptor.last_layer = level.extent[2] - 1;
            }
            Some(slices) if self.can_slice(usage) => {
                descriptor.is_sliced = true;
                descriptor.first_layer = slices.start;
                descriptor.last_layer = slices.end.saturating_sub(1);
            }
            // The same slices, as all that a shallower image has at this level.
            Some(slices) if usage == Usage::Storage => {
                let depth = (slices.len() as u32).unbounded_shl(view.levels.start);
                descriptor.address += u64::from(slices.start) * level.layer_pitch;
                descriptor.last_layer = depth.saturating_sub(1);
            }
            _ => descriptor.last_layer = self.extent[2] - 1,
        }
    }

    /// Halving a count of blocks does not give the next level's, so the view's level is described
    /// as an image of its own.
    fn show_blocks(&self, view: &View, descriptor: &mut ImageDescriptor) {
        let level = self.subresource(view.aspect, view.levels.start);
        let [width, height, _] = level.extent;
        descriptor.address += level.offset;
        descriptor.width = width.div_ceil(self.format.block_side());
        descriptor.height = height.div_ceil(self.format.block_side());
        descriptor.levels = 1;
        descriptor.first_level = 0;
        descriptor.last_level = 0;
        descriptor.min_lod = 0.0;
        descriptor.pitches = Pitches::Stated {
            row: level.row_pitch,
            layer: level.layer_pitch,
        };
        if descriptor.dim == Dim::D3 && !descriptor.is_sliced {
            descriptor.last_layer = minified(descriptor.last_layer + 1, view.levels.start) - 1;
        }
    }
}
