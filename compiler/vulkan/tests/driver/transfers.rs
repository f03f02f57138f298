use crate::host::*;
use crate::picture::*;
use ash::vk::{self, Format};
use pretty_assertions::assert_eq;

#[test]
fn a_box_goes_from_a_buffer_through_two_images_and_back() {
    unsafe {
        let host = Host::new();
        let layered = shape(Format::R32_UINT, [8, 8])
            .mip_levels(2)
            .array_layers(3);
        let layered = Picture::new(&host, layered);
        let volume = shape(Format::R8G8B8A8_UINT, [2, 2]).image_type(vk::ImageType::TYPE_3D);
        let volume = Picture::new(&host, volume.extent(volume.extent.depth(2)));
        let counting = host.buffer(&Vec::from_iter(0..32));
        let last_two = first_layer()
            .mip_level(1)
            .base_array_layer(1)
            .layer_count(vk::REMAINING_ARRAY_LAYERS);
        let corner = vk::Offset3D { x: 2, y: 1, z: 0 };
        let upload = [vk::BufferImageCopy2::default()
            .buffer_offset(4)
            .buffer_row_length(3)
            .buffer_image_height(4)
            .image_subresource(last_two)
            .image_offset(corner)
            .image_extent(volume.extent.depth(1))];
        let upload = vk::CopyBufferToImageInfo2::default()
            .src_buffer(counting.handle)
            .dst_image(layered.image)
            .regions(&upload);
        let copy = vk::ImageCopy::default()
            .src_subresource(last_two)
            .src_offset(corner)
            .dst_subresource(first_layer())
            .extent(volume.extent);
        let out = host.run(|commands| {
            let device = &host.device;
            device.cmd_copy_buffer_to_image2(commands, &upload);
            device.cmd_copy_image(
                commands,
                layered.image,
                GENERAL,
                volume.image,
                GENERAL,
                &[copy],
            );
            volume.download(&host, commands, first_layer());
        });
        assert_eq!(out.unwrap(), [1, 2, 4, 5, 13, 14, 16, 17]);
    }
}

#[test]
fn a_blit_mirrors_filters_and_converts() {
    unsafe {
        let host = Host::new();
        let from = Picture::holding(&host, Format::R8G8B8A8_UNORM, [2, 1], &[0, 255]);
        let to = Picture::new(&host, shape(Format::R32_SFLOAT, [4, 1]));
        let at = |x, rest| vk::Offset3D {
            x,
            y: rest,
            z: rest,
        };
        let blit = vk::ImageBlit::default()
            .src_subresource(first_layer())
            .src_offsets([at(0, 0), at(2, 1)])
            .dst_subresource(first_layer())
            .dst_offsets([at(4, 0), at(0, 1)]);
        let out = host.run(|commands| {
            let device = &host.device;
            let linear = vk::Filter::LINEAR;
            device.cmd_blit_image(
                commands,
                from.image,
                GENERAL,
                to.image,
                GENERAL,
                &[blit],
                linear,
            );
            to.download(&host, commands, first_layer());
        });
        assert_eq!(out.unwrap()[..4], [1.0, 0.75, 0.25, 0.0].map(f32::to_bits));
    }
}

#[test]
fn cleared_samples_resolve_to_their_colour() {
    unsafe {
        let host = Host::new();
        let plain = shape(Format::B8G8R8A8_UNORM, [2, 1]);
        let from = Picture::new(&host, plain.samples(vk::SampleCountFlags::TYPE_4));
        let to = Picture::new(&host, plain);
        let colour = vk::ClearColorValue {
            float32: [1.0, 0.2, 0.0, 0.4],
        };
        let resolve = vk::ImageResolve::default()
            .src_subresource(first_layer())
            .dst_subresource(first_layer())
            .dst_offset(vk::Offset3D::default().x(1))
            .extent(plain.extent.width(1));
        let out = host.run(|commands| {
            let device = &host.device;
            device.cmd_clear_color_image(commands, from.image, GENERAL, &colour, &[everything()]);
            device.cmd_resolve_image(commands, from.image, GENERAL, to.image, GENERAL, &[resolve]);
            to.download(&host, commands, first_layer());
        });
        assert_eq!(out.unwrap()[..2], [0, 0x66ff_3300]);
    }
}

#[test]
fn depth_and_stencil_are_cleared_together_and_copied_apart() {
    unsafe {
        use vk::ImageAspectFlags as Aspect;
        let host = Host::new();
        let picture = Picture::new(&host, shape(Format::D32_SFLOAT_S8_UINT, [4, 1]));
        let value = vk::ClearDepthStencilValue {
            depth: 0.5,
            stencil: 7,
        };
        let both = [everything().aspect_mask(Aspect::DEPTH | Aspect::STENCIL)];
        let out = host.run(|commands| {
            (host.device).cmd_clear_depth_stencil_image(
                commands,
                picture.image,
                GENERAL,
                &value,
                &both,
            );
            picture.download(&host, commands, first_layer().aspect_mask(Aspect::DEPTH));
            picture.download(&host, commands, first_layer().aspect_mask(Aspect::STENCIL));
        });
        assert_eq!(out.unwrap()[..2], [0x0707_0707, 0.5f32.to_bits()]);
    }
}

#[test]
fn the_host_finds_a_linear_image_s_texels_by_its_layout() {
    unsafe {
        let host = Host::new();
        let info = shape(Format::R32_UINT, [2, 2]).tiling(vk::ImageTiling::LINEAR);
        let picture = Picture::new(&host, info.array_layers(2));
        let part = vk::ImageSubresource::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .array_layer(1);
        let layout = host
            .device
            .get_image_subresource_layout(picture.image, part);
        let first = (host.device)
            .map_memory(
                picture.memory,
                layout.offset,
                layout.size,
                Default::default(),
            )
            .unwrap();
        first
            .byte_add(layout.row_pitch as usize)
            .cast::<u32>()
            .write(9);
        let layer = first_layer().base_array_layer(1);
        let out = host.run(|commands| picture.download(&host, commands, layer));
        assert_eq!(out.unwrap()[..4], [0, 0, 9, 0]);
    }
}

#[test]
fn formats_claim_only_what_works() {
    unsafe {
        use vk::FormatFeatureFlags as Features;
        let host = Host::new();
        let has = |format, wanted| {
            let all = (host.instance).get_physical_device_format_properties(host.physical, format);
            (all.optimal_tiling_features | all.buffer_features).contains(wanted)
        };
        for (format, features, is_offered) in [
            (Format::R32_UINT, Features::STORAGE_IMAGE_ATOMIC, true),
            (Format::R64_UINT, Features::UNIFORM_TEXEL_BUFFER, false),
            (Format::R16_UINT, Features::STORAGE_IMAGE_ATOMIC, false),
            (
                Format::R32_UINT,
                Features::SAMPLED_IMAGE_FILTER_LINEAR,
                false,
            ),
            (
                Format::BC7_SRGB_BLOCK,
                Features::SAMPLED_IMAGE_FILTER_LINEAR,
                true,
            ),
            (Format::R8G8B8A8_SRGB, Features::STORAGE_IMAGE, false),
            (
                Format::R32G32B32_SFLOAT,
                Features::UNIFORM_TEXEL_BUFFER,
                true,
            ),
            (Format::R8G8B8A8_UNORM, Features::COLOR_ATTACHMENT, true),
            (
                Format::R8G8B8A8_UINT,
                Features::COLOR_ATTACHMENT_BLEND,
                false,
            ),
            (Format::R8G8B8_UNORM, Features::VERTEX_BUFFER, true),
            (Format::R8G8B8_UNORM, Features::TRANSFER_DST, false),
        ] {
            assert_eq!(has(format, features), is_offered, "{format:?} {features:?}");
        }
        let create = |info| host.device.create_image(&info, None);
        assert_eq!(
            create(shape(Format::ASTC_4X4_UNORM_BLOCK, [4, 4])),
            Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
        );
        assert_eq!(
            create(shape(Format::R32G32B32A32_UINT, [16384, 16384])),
            Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
        );
    }
}
