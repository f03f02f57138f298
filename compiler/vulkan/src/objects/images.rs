//! Images, and the views of images and buffers.

use crate::abi::{self, Result};
use crate::capabilities::limits::MAX_ALLOCATION_BYTES;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use crate::objects::memory::DeviceMemory;
use crate::objects::sparse::{Pages, Sparse};
use ash::vk;
use shc_gpu::draw::Attachment;
use shc_isa::Generation;
use shc_texture::{Aspect, Format, ImageKind, Select, Swizzle, Usage, View, ViewKind};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Image {
    unbound: shc_texture::Image,
    /// Zero until memory is bound, so that a use before then faults.
    address: AtomicU64,
    /// None unless it is sparse.
    pub pages: Option<Pages>,
    pub sparse: Option<Arc<Sparse>>,
}

fn refuse(what: &str, cause: impl std::fmt::Display) -> vk::Result {
    abi::report(format_args!("cannot create the {what}: {cause}"));
    vk::Result::ERROR_FORMAT_NOT_SUPPORTED
}

fn format_for(what: &str, format: vk::Format) -> Result<Format> {
    Format::from_vulkan(format.as_raw())
        .ok_or_else(|| refuse(what, format_args!("the format {format:?} is not supported")))
}

/// The planes that a mask names.
pub fn aspects(mask: vk::ImageAspectFlags) -> impl Iterator<Item = Aspect> {
    [
        (vk::ImageAspectFlags::COLOR, Aspect::Colour),
        (vk::ImageAspectFlags::DEPTH, Aspect::Depth),
        (vk::ImageAspectFlags::STENCIL, Aspect::Stencil),
    ]
    .into_iter()
    .filter_map(move |(flag, aspect)| mask.contains(flag).then_some(aspect))
}

/// Levels or layers, of which there are `total`. A count past that means all that remain.
pub fn within(first: u32, count: u32, total: u32) -> Range<u32> {
    first..first.saturating_add(count).min(total)
}

pub fn kind_of(ty: vk::ImageType) -> ImageKind {
    match ty {
        vk::ImageType::TYPE_1D => ImageKind::D1,
        vk::ImageType::TYPE_2D => ImageKind::D2,
        _ => ImageKind::D3,
    }
}

impl Image {
    pub fn new(generation: Generation, info: &vk::ImageCreateInfo) -> Result<Self> {
        let kind = kind_of(info.image_type);
        let format = format_for("image", info.format)?;
        let extent = [info.extent.width, info.extent.height, info.extent.depth];
        let unbound = shc_texture::Image {
            levels: info.mip_levels,
            layers: info.array_layers,
            samples: info.samples.as_raw(),
            ..shc_texture::Image::new(generation, kind, format, extent)
        };
        unbound.check().map_err(|cause| refuse("image", cause))?;
        if unbound.size() > MAX_ALLOCATION_BYTES {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let pages = if info.flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY) {
            Some(Pages::Boxes(unbound))
        } else if info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING) {
            Some(Pages::Opaque(unbound.size()))
        } else {
            None
        };
        Ok(Self {
            unbound,
            address: AtomicU64::new(0),
            pages,
            sparse: None,
        })
    }

    /// Gives a sparse image its storage, which is also its address for good.
    pub fn with_storage(mut self, gpu: &Arc<Gpu>) -> Result<Self> {
        if let Some(pages) = self.pages {
            let sparse = Sparse::new(gpu, pages)?;
            self.bind(&sparse.storage, 0);
            self.sparse = Some(sparse);
        }
        Ok(self)
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) {
        self.address.store(memory.address(offset), Relaxed);
    }

    /// Its shape, and where it lies now.
    pub fn described(&self) -> shc_texture::Image {
        shc_texture::Image {
            address: self.address.load(Relaxed),
            ..self.unbound
        }
    }

    /// Where the host finds the texels of one level and layer.
    pub fn layout(&self, part: &vk::ImageSubresource) -> vk::SubresourceLayout {
        let image = &self.unbound;
        let aspect = aspects(part.aspect_mask).next().unwrap_or_default();
        let level = image.subresource(aspect, part.mip_level);
        let rows = level.extent[1].div_ceil(image.format.block_side());
        let slices = match image.kind {
            ImageKind::D3 => level.extent[2],
            ImageKind::D1 | ImageKind::D2 => 1,
        };
        vk::SubresourceLayout {
            offset: level.offset_of([0, 0, part.array_layer]),
            size: level.offset_of([0, rows, slices - 1]) - level.offset,
            row_pitch: level.row_pitch,
            array_pitch: level.layer_pitch,
            depth_pitch: level.layer_pitch,
        }
    }
}

pub struct ImageView {
    pub sampled: [u32; 8],
    /// It differs for a cube, which is stored to as an array, and for slices of a 3D image.
    pub storage: [u32; 8],
    /// Its first level and plane, as it is drawn to.
    attachment: Attachment,
}

fn swizzle(mapping: vk::ComponentMapping) -> Swizzle {
    let given = [mapping.r, mapping.g, mapping.b, mapping.a];
    Swizzle(std::array::from_fn(|channel| match given[channel] {
        vk::ComponentSwizzle::ZERO => Select::Zero,
        vk::ComponentSwizzle::ONE => Select::One,
        vk::ComponentSwizzle::R => Select::X,
        vk::ComponentSwizzle::G => Select::Y,
        vk::ComponentSwizzle::B => Select::Z,
        vk::ComponentSwizzle::A => Select::W,
        _ => Swizzle::IDENTITY.0[channel],
    }))
}

impl ImageView {
    pub unsafe fn new(info: &vk::ImageViewCreateInfo) -> Result<Self> {
        let image = info.image.get().described();
        let kind = match info.view_type {
            vk::ImageViewType::TYPE_1D => ViewKind::D1,
            vk::ImageViewType::TYPE_2D => ViewKind::D2,
            vk::ImageViewType::TYPE_3D => ViewKind::D3,
            vk::ImageViewType::CUBE => ViewKind::Cube,
            vk::ImageViewType::TYPE_1D_ARRAY => ViewKind::D1Array,
            vk::ImageViewType::TYPE_2D_ARRAY => ViewKind::D2Array,
            _ => ViewKind::CubeArray,
        };
        let range = info.subresource_range;
        let aspect = aspects(range.aspect_mask).next().unwrap_or_default();
        // A 2D view of a 3D image takes the slices for layers.
        let layers = match kind {
            ViewKind::D3 => 1,
            _ => image.subresource(aspect, range.base_mip_level).extent[2],
        };
        let view = View {
            format: format_for("image view", info.format)?,
            aspect,
            swizzle: swizzle(info.components),
            levels: within(range.base_mip_level, range.level_count, image.levels),
            layers: within(range.base_array_layer, range.layer_count, layers),
            ..image.view(kind)
        };
        Ok(Self {
            sampled: image.descriptor(&view, Usage::Sampled),
            storage: image.descriptor(&view, Usage::Storage),
            attachment: Attachment {
                format: view.format,
                level: view.levels.start,
                first_layer: view.layers.start,
                ..Attachment::new(image, aspect)
            },
        })
    }

    /// A plane to draw to, if the format has it. The view's own aspect does not count here.
    pub fn attachment(&self, aspect: Aspect) -> Option<Attachment> {
        let has_plane = self.attachment.format.aspects().contains(&aspect);
        has_plane.then_some(Attachment {
            aspect,
            ..self.attachment
        })
    }
}

pub struct BufferView(pub [u32; 4]);

impl BufferView {
    pub unsafe fn new(generation: Generation, info: &vk::BufferViewCreateInfo) -> Result<Self> {
        let format = format_for("buffer view", info.format)?;
        if !format.suits_buffers() {
            let cause = format_args!("a texel buffer cannot have the format {format}");
            return Err(refuse("buffer view", cause));
        }
        let span = info.buffer.get().span(info.offset, info.range);
        let descriptor =
            shc_texture::texel_buffer_descriptor(generation, format, span.address, span.bytes);
        Ok(Self(descriptor))
    }
}

impl Handle for vk::Image {
    type Body = Image;
}

impl Handle for vk::ImageView {
    type Body = ImageView;
}

impl Handle for vk::BufferView {
    type Body = BufferView;
}
