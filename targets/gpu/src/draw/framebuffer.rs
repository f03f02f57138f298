//! The attachments that a draw renders to, and what a render pass does to them besides drawing.

use std::ops::Range;

use shc_sim::{Fault, Memory};
use shc_texture::transfer::{self, Place, ResolveMode};
use shc_texture::{Aspect, Format, Image, Texel};

use super::state::Rect;

/// What a draw renders to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Framebuffer {
    /// The render area. Nothing is drawn outside it, or outside any attachment.
    pub area: Rect,
    /// A primitive that names a layer past the last is dropped. With multiview, a view is the layer
    /// of its number.
    pub layers: u32,
    /// By location. The shader's colour for one that is absent goes nowhere.
    pub colours: Vec<Option<Attachment>>,
    /// Its aspect is [`Aspect::Depth`].
    pub depth: Option<Attachment>,
    /// Its aspect is [`Aspect::Stencil`].
    pub stencil: Option<Attachment>,
}

impl Framebuffer {
    /// One layer of this width and height, with no attachment.
    pub fn new(extent: [u32; 2]) -> Self {
        Self {
            area: Rect::new(extent),
            layers: 1,
            colours: Vec::new(),
            depth: None,
            stencil: None,
        }
    }
}

/// A view of one level and plane of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// The image, with its address.
    pub image: Image,
    /// The image's format, or for colour another whose texels have the same size.
    pub format: Format,
    /// The plane.
    pub aspect: Aspect,
    /// The level.
    pub level: u32,
    /// The layer, or slice of a 3D image, that is the framebuffer's layer 0.
    pub first_layer: u32,
}

impl Attachment {
    /// Level 0 of a plane, in the image's own format.
    pub fn new(image: Image, aspect: Aspect) -> Self {
        Self {
            image,
            format: image.format,
            aspect,
            level: 0,
            first_layer: 0,
        }
    }

    /// Sets every sample of a rectangle in some layers. A depth or a stencil value is the first
    /// channel.
    pub fn clear(
        &self,
        memory: &Memory,
        area: Rect,
        layers: Range<u32>,
        value: Texel,
    ) -> Result<(), Fault> {
        let image = self.viewed_image()?;
        let (origin, extent) = self.part(area, layers);
        transfer::clear(memory, self.place(&image, origin), extent, value)
    }

    /// Combines the samples of each pixel of a rectangle in some layers into the one that `to` has.
    pub fn resolve(
        &self,
        memory: &Memory,
        to: &Attachment,
        area: Rect,
        layers: Range<u32>,
        mode: ResolveMode,
    ) -> Result<(), Fault> {
        let source = self.viewed_image()?;
        let destination = to.viewed_image()?;
        let (origin, extent) = self.part(area, layers.clone());
        let from = self.place(&source, origin);
        let to = to.place(&destination, to.part(area, layers).0);
        transfer::resolve_by(memory, from, to, extent, mode)
    }

    /// The image as if it had the view's format.
    pub(super) fn viewed_image(&self) -> Result<Image, Fault> {
        let Self { image, format, .. } = *self;
        let refuse = |cause: String| Err(Fault::launch(format!("an attachment {cause}")));
        image.check().map_err(|cause| Fault::launch(cause.0))?;
        if image.address > u64::MAX - image.size() {
            return refuse(format!("cannot start at {:#x}", image.address));
        }
        if self.level >= image.levels {
            return refuse(format!("has no level {}", self.level));
        }
        if !format.aspects().contains(&self.aspect) {
            return refuse(format!("of {format} has no {:?} aspect", self.aspect));
        }
        if format.is_compressed() || image.format.is_compressed() {
            return refuse("cannot be compressed".into());
        }
        let is_alike = format.is_colour() && image.format.is_colour();
        if format != image.format && !(is_alike && format.bytes() == image.format.bytes()) {
            return refuse(format!("of {} cannot be viewed as {format}", image.format));
        }
        Ok(Image { format, ..image })
    }

    /// The corner and the size of a box of texels.
    fn part(&self, area: Rect, layers: Range<u32>) -> ([u32; 3], [u32; 3]) {
        let [x, y] = area.origin.map(|start| start.max(0) as u32);
        let [width, height] =
            [0, 1].map(|axis| area.extent[axis].saturating_add_signed(area.origin[axis].min(0)));
        let origin = [x, y, self.first_layer.saturating_add(layers.start)];
        (origin, [width, height, layers.len() as u32])
    }

    fn place<'a>(&self, image: &'a Image, origin: [u32; 3]) -> Place<'a> {
        Place {
            image,
            aspect: self.aspect,
            level: self.level,
            origin,
        }
    }
}
