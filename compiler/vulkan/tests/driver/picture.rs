//! An image with memory of its own.

use crate::host::Host;
use ash::vk;

pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct Picture {
    pub image: vk::Image,
    pub memory: vk::DeviceMemory,
    pub extent: vk::Extent3D,
    format: vk::Format,
}

/// A 2D image of one level, layer and sample.
pub fn shape(format: vk::Format, [width, height]: [u32; 2]) -> vk::ImageCreateInfo<'static> {
    vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(format)
        .extent(vk::Extent2D { width, height }.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
}

pub fn first_layer() -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .layer_count(1)
}

pub fn everything() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}

impl Picture {
    pub unsafe fn new(host: &Host, info: vk::ImageCreateInfo) -> Self {
        let device = &host.device;
        let image = device.create_image(&info, None).unwrap();
        let allocation = vk::MemoryAllocateInfo::default()
            .allocation_size(device.get_image_memory_requirements(image).size)
            .memory_type_index(1);
        let memory = device.allocate_memory(&allocation, None).unwrap();
        device.bind_image_memory(image, memory, 0).unwrap();
        Self {
            image,
            memory,
            extent: info.extent,
            format: info.format,
        }
    }

    pub unsafe fn holding(host: &Host, format: vk::Format, size: [u32; 2], words: &[u32]) -> Self {
        let picture = Self::new(host, shape(format, size));
        let from = host.buffer(words).handle;
        let whole = [picture.whole(first_layer())];
        host.run(|commands| {
            (host.device).cmd_copy_buffer_to_image(commands, from, picture.image, GENERAL, &whole)
        })
        .unwrap();
        picture
    }

    fn whole(&self, layers: vk::ImageSubresourceLayers) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(self.extent)
    }

    /// Copies it to the host's output.
    pub unsafe fn download(
        &self,
        host: &Host,
        commands: vk::CommandBuffer,
        layers: vk::ImageSubresourceLayers,
    ) {
        let whole = [self.whole(layers)];
        (host.device).cmd_copy_image_to_buffer(
            commands,
            self.image,
            GENERAL,
            host.out.handle,
            &whole,
        );
    }

    pub unsafe fn view(&self, host: &Host, swizzle: vk::ComponentMapping) -> vk::ImageView {
        view_of(host, self.image, self.format, swizzle)
    }
}

pub unsafe fn view_of(
    host: &Host,
    image: vk::Image,
    format: vk::Format,
    swizzle: vk::ComponentMapping,
) -> vk::ImageView {
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(format)
        .components(swizzle)
        .subresource_range(everything());
    host.device.create_image_view(&info, None).unwrap()
}
