//! The start and the end of rendering: resolves of depth and stencil, suspension, conditions, and
//! the second form of render passes.

use crate::host::{Host, ID_PLUS_CONSTANT};
use crate::picture::{GENERAL, Picture, everything, first_layer, shape};
use crate::scene::*;
use ash::vk::{self, ImageAspectFlags as Aspects, RenderingFlags, ResolveModeFlags as Mode};
use pretty_assertions::assert_eq;

const DEPTH_STENCIL: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
const FOUR: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;
const ONE: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_1;
const CLEARED: vk::ClearValue = vk::ClearValue {
    depth_stencil: vk::ClearDepthStencilValue {
        depth: 1.0,
        stencil: 9,
    },
};

unsafe fn depth_stencil(host: &Host, samples: vk::SampleCountFlags) -> (Picture, vk::ImageView) {
    let picture = Picture::new(host, shape(DEPTH_STENCIL, [8, 1]).samples(samples));
    let view = vk::ImageViewCreateInfo::default()
        .image(picture.image)
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(DEPTH_STENCIL)
        .subresource_range(everything().aspect_mask(Aspects::DEPTH | Aspects::STENCIL));
    (picture, host.device.create_image_view(&view, None).unwrap())
}

unsafe fn sampled_colour(host: &Host) -> vk::ImageView {
    Picture::new(host, shape(FORMAT, [8, 1]).samples(FOUR)).view(host, Default::default())
}

/// Gives the samples of `sample_mask` in the first pixel the depth 0.5 and the stencil value 3.
unsafe fn draw_samples(
    scene: &Scene,
    commands: vk::CommandBuffer,
    pass: vk::RenderPass,
    sample_mask: u32,
) {
    use vk::DynamicState as Dynamic;
    let plan = Plan {
        pass,
        samples: FOUR,
        sample_mask,
        depth_format: DEPTH_STENCIL,
        dynamic: &[
            Dynamic::DEPTH_WRITE_ENABLE,
            Dynamic::STENCIL_TEST_ENABLE,
            Dynamic::STENCIL_OP,
            Dynamic::STENCIL_REFERENCE,
            Dynamic::STENCIL_WRITE_MASK,
        ],
        ..Plan::default()
    };
    scene.bind(commands, &plan);
    let device = &scene.host.device;
    let faces = vk::StencilFaceFlags::FRONT_AND_BACK;
    let replace = vk::StencilOp::REPLACE;
    device.cmd_set_depth_write_enable(commands, true);
    device.cmd_set_stencil_test_enable(commands, true);
    device.cmd_set_stencil_op(
        commands,
        faces,
        replace,
        replace,
        replace,
        vk::CompareOp::ALWAYS,
    );
    device.cmd_set_stencil_reference(commands, faces, 3);
    device.cmd_set_stencil_write_mask(commands, faces, 0xff);
    device.cmd_draw(commands, 1, 1, 0, 0);
}

/// The depths and the stencil values of the first two pixels.
unsafe fn first_two(host: &Host, picture: &Picture) -> ([f32; 2], [u8; 2]) {
    let [depths, stencils] = [Aspects::DEPTH, Aspects::STENCIL].map(|aspect| {
        let plane = first_layer().aspect_mask(aspect);
        (host.run(|commands| picture.download(host, commands, plane))).unwrap()
    });
    let [first, second, ..] = stencils[0].to_le_bytes();
    ([depths[0], depths[1]].map(f32::from_bits), [first, second])
}

#[test]
fn dynamic_rendering_resolves_depth_and_stencil_each_in_its_mode() {
    unsafe {
        let scene = Scene::new();
        let host = &scene.host;
        let resolved = |sample_mask, modes: [Mode; 2]| {
            let (_, from) = depth_stencil(host, FOUR);
            let (picture, to) = depth_stencil(host, ONE);
            let [depth, stencil] = modes.map(|mode| {
                vk::RenderingAttachmentInfo::default()
                    .image_view(from)
                    .load_op(vk::AttachmentLoadOp::CLEAR)
                    .clear_value(CLEARED)
                    .resolve_mode(mode)
                    .resolve_image_view(to)
            });
            let colours = [vk::RenderingAttachmentInfo::default().image_view(sampled_colour(host))];
            let info = vk::RenderingInfo::default()
                .render_area(columns(0, 8))
                .layer_count(1)
                .color_attachments(&colours)
                .depth_attachment(&depth)
                .stencil_attachment(&stencil);
            host.run(|commands| {
                host.device.cmd_begin_rendering(commands, &info);
                draw_samples(&scene, commands, vk::RenderPass::null(), sample_mask);
                host.device.cmd_end_rendering(commands);
            })
            .unwrap();
            first_two(host, &picture)
        };
        assert_eq!(
            resolved(0b0100, [Mode::MIN, Mode::MAX]),
            ([0.5, 1.0], [9, 9])
        );
        assert_eq!(
            resolved(0b0001, [Mode::MAX, Mode::SAMPLE_ZERO]),
            ([1.0, 1.0], [3, 9])
        );
        assert_eq!(
            resolved(0b0010, [Mode::AVERAGE, Mode::MIN]),
            ([0.875, 1.0], [3, 9])
        );
        assert_eq!(
            resolved(0b0001, [Mode::SAMPLE_ZERO, Mode::NONE]),
            ([0.5, 1.0], [0, 0])
        );
    }
}

#[test]
fn a_pass_of_the_second_form_resolves_colour_depth_and_stencil() {
    unsafe {
        let scene = Scene::new();
        let host = &scene.host;
        let device = &host.device;
        let attachments = [
            (FORMAT, FOUR),
            (FORMAT, ONE),
            (DEPTH_STENCIL, FOUR),
            (DEPTH_STENCIL, ONE),
        ];
        let attachments = attachments.map(|(format, samples)| {
            let load = match samples {
                FOUR => vk::AttachmentLoadOp::CLEAR,
                _ => vk::AttachmentLoadOp::DONT_CARE,
            };
            let attachment = vk::AttachmentDescription2::default().format(format);
            attachment
                .samples(samples)
                .load_op(load)
                .stencil_load_op(load)
        });
        let [colour_from, colour_to, [depth_from], [depth_to]] = [0, 1, 2, 3].map(|number| {
            [vk::AttachmentReference2::default()
                .attachment(number)
                .layout(GENERAL)]
        });
        let mut resolve = vk::SubpassDescriptionDepthStencilResolve::default()
            .depth_resolve_mode(Mode::AVERAGE)
            .stencil_resolve_mode(Mode::MIN)
            .depth_stencil_resolve_attachment(&depth_to);
        let subpasses = [vk::SubpassDescription2::default()
            .color_attachments(&colour_from)
            .resolve_attachments(&colour_to)
            .depth_stencil_attachment(&depth_from)
            .push_next(&mut resolve)];
        let info = vk::RenderPassCreateInfo2::default().attachments(&attachments);
        let pass = (device.create_render_pass2(&info.subpasses(&subpasses), None)).unwrap();

        let (resolved, to) = depth_stencil(host, ONE);
        let views = [
            sampled_colour(host),
            scene.view,
            depth_stencil(host, FOUR).1,
            to,
        ];
        let info = vk::FramebufferCreateInfo::default().render_pass(pass);
        let info = info.attachments(&views).width(8).height(1).layers(1);
        let values = [colour(BLANK), colour(0), CLEARED];
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(device.create_framebuffer(&info, None).unwrap())
            .render_area(columns(0, 8))
            .clear_values(&values);
        host.run(|commands| {
            device.cmd_begin_render_pass2(commands, &begin, &Default::default());
            draw_samples(&scene, commands, pass, 0b0011);
            device.cmd_end_render_pass2(commands, &Default::default());
        })
        .unwrap();
        assert_eq!(scene.layer(0)[..2], [0x10, BLANK]);
        assert_eq!(first_two(host, &resolved), ([0.75, 1.0], [3, 9]));
    }
}

#[test]
fn suspended_rendering_clears_at_its_start_and_resolves_at_its_end() {
    unsafe {
        let scene = Scene::new();
        let host = &scene.host;
        let device = &host.device;
        let colours = [vk::RenderingAttachmentInfo::default()
            .image_view(sampled_colour(host))
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(colour(BLANK))
            .resolve_mode(Mode::SAMPLE_ZERO)
            .resolve_image_view(scene.view)];
        let plan = Plan {
            samples: FOUR,
            ..Plan::default()
        };
        let parts = [
            (RenderingFlags::SUSPENDING, 0),
            (RenderingFlags::RESUMING | RenderingFlags::SUSPENDING, 2),
            (RenderingFlags::RESUMING, 3),
        ];
        let buffers = parts.map(|(flags, vertex)| {
            let info = vk::RenderingInfo::default().flags(flags).layer_count(1);
            let info = info.render_area(columns(0, 5)).color_attachments(&colours);
            host.record(vk::CommandBufferLevel::PRIMARY, |commands| {
                device.cmd_begin_rendering(commands, &info);
                scene.bind(commands, &plan);
                device.cmd_draw(commands, 1, 1, vertex, 0);
                device.cmd_end_rendering(commands);
            })
        });
        let batch = [vk::SubmitInfo::default().command_buffers(&buffers)];
        (device.queue_submit(host.queues[0], &batch, vk::Fence::null())).unwrap();
        assert_eq!(scene.layer(0), [0x10, BLANK, 0x210, 0x310, BLANK, 0, 0, 0]);
    }
}

#[test]
fn a_failed_condition_skips_draws_clears_and_dispatches_but_no_load() {
    unsafe {
        use vk::ConditionalRenderingFlagsEXT as Flags;
        let scene = Scene::new();
        let host = &scene.host;
        let device = &host.device;
        let conditions = ash::ext::conditional_rendering::Device::new(&host.instance, device);
        let predicates = host.buffer(&[0, 0x100]).handle;
        let under = |offset, flags, work: &dyn Fn(vk::CommandBuffer)| {
            let info = vk::ConditionalRenderingBeginInfoEXT::default().buffer(predicates);
            let info = info.offset(offset).flags(flags);
            let out = host.run(|commands| {
                device.cmd_fill_buffer(commands, host.out.handle, 0, vk::WHOLE_SIZE, 0);
                (conditions.fp().cmd_begin_conditional_rendering_ext)(commands, &info);
                work(commands);
                (conditions.fp().cmd_end_conditional_rendering_ext)(commands);
                host.bind(commands, host.pipeline(ID_PLUS_CONSTANT));
                device.cmd_dispatch(commands, 1, 1, 1);
            });
            out.unwrap()
        };
        let secondary = host.record(vk::CommandBufferLevel::SECONDARY, |commands| {
            scene.bind(commands, &Plan::default());
            device.cmd_draw(commands, 1, 1, 0, 0);
            let clear = vk::ClearAttachment::default().aspect_mask(Aspects::COLOR);
            let second = vk::ClearRect::default().rect(columns(1, 1)).layer_count(1);
            device.cmd_clear_attachments(commands, &[clear.clear_value(colour(7))], &[second]);
        });
        let work = |commands| {
            host.bind(commands, host.pipeline(ID_PLUS_CONSTANT));
            device.cmd_dispatch(commands, 2, 1, 1);
            scene.render(commands, Default::default(), || {
                device.cmd_execute_commands(commands, &[secondary])
            });
        };
        let done = ([5, 6, 7, 8], [0x10, 7]);
        let skipped = ([5, 6, 0, 0], [BLANK; 2]);
        for (offset, flags, (words, pixels)) in [
            (4, Flags::empty(), done),
            (0, Flags::empty(), skipped),
            (0, Flags::INVERTED, done),
            (4, Flags::INVERTED, skipped),
        ] {
            assert_eq!(under(offset, flags, &work)[..4], words);
            assert_eq!(scene.layer(0)[..2], pixels);
        }
    }
}
