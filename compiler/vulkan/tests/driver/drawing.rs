//! Draws, their state, and graphics pipelines.

use crate::images::at_binding_4;
use crate::picture::{GENERAL, Picture, everything, shape};
use crate::scene::*;
use ash::vk::{self, DynamicState as Dynamic, QueryPipelineStatisticFlags as Statistics};
use pretty_assertions::assert_eq;

const B: u32 = BLANK;

#[test]
fn each_kind_of_draw_numbers_its_vertices_instances_and_draws() {
    unsafe {
        let scene = Scene::new();
        let device = &scene.host.device;
        let indices = scene.host.buffer(&[0x0009_0009, 0x0004_0009, 0x0009_0002]);
        // Two words of padding, two draws, and a third that the count leaves out.
        let indirect = [
            [0, 2].as_slice(),
            &[1, 1, 5, 0],
            &[1, 1, 6, 3],
            &[1, 1, 7, 0],
        ];
        let indirect = scene.host.buffer(&indirect.concat()).handle;
        let drawn = scene.drawn(&Plan::default(), |commands| {
            device.cmd_draw(commands, 1, 2, 0, 1);
            device.cmd_bind_index_buffer(commands, indices.handle, 2, vk::IndexType::UINT16);
            device.cmd_draw_indexed(commands, 2, 1, 2, -1, 0);
            device.cmd_draw_indirect_count(commands, indirect, 8, indirect, 4, 3, 16);
        });
        assert_eq!(drawn, [0x30, 0x110, B, 0x310, B, 0x510, 0x1640, B]);

        let halved = Plan {
            divisor: 2,
            ..Plan::default()
        };
        let drawn = scene.drawn(&halved, |commands| device.cmd_draw(commands, 1, 4, 0, 1));
        assert_eq!(drawn[0], 0x30);
    }
}

#[test]
fn state_that_counts_for_nothing_is_not_read() {
    unsafe {
        let scene = Scene::new();
        let plan = Plan {
            discards: true,
            dynamic: &[Dynamic::LINE_STIPPLE_KHR],
            ..Plan::default()
        };
        let drawn = scene.drawn(&plan, |commands| {
            scene.host.device.cmd_draw(commands, 8, 1, 0, 0)
        });
        assert_eq!(drawn, [B; 8]);
    }
}

#[test]
fn dynamic_state_replaces_only_what_the_pipeline_leaves_open() {
    unsafe {
        let scene = Scene::new();
        let device = &scene.host.device;
        let drawn = |dynamic| {
            let plan = Plan {
                topology: vk::PrimitiveTopology::TRIANGLE_LIST,
                dynamic,
                ..Plan::default()
            };
            scene.drawn(&plan, |commands| {
                for (cull_mode, first) in
                    [(vk::CullModeFlags::FRONT, 1), (vk::CullModeFlags::BACK, 5)]
                {
                    if dynamic.contains(&Dynamic::CULL_MODE) {
                        device.cmd_set_cull_mode(commands, cull_mode);
                    }
                    device.cmd_set_scissor(commands, 0, &[columns(first, 2)]);
                    device.cmd_draw(commands, 3, 1, TRIANGLE, 0);
                }
            })
        };
        let t = 0x810;
        assert_eq!(drawn(&[Dynamic::SCISSOR]), [B, t, t, B, B, t, t, B]);
        let both = [Dynamic::SCISSOR, Dynamic::CULL_MODE];
        assert_eq!(drawn(&both), [B, t, t, B, B, B, B, B]);
    }
}

#[test]
fn queries_count_what_a_secondary_buffer_draws_through_the_depth_test() {
    unsafe {
        let scene = Scene::new();
        let host = &scene.host;
        let device = &host.device;
        let depth_format = vk::Format::D32_SFLOAT;
        let view = vk::ImageViewCreateInfo::default()
            .image(Picture::new(host, shape(depth_format, [8, 1])).image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(depth_format)
            .subresource_range(everything().aspect_mask(vk::ImageAspectFlags::DEPTH));
        let depth_of = |depth| vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 },
        };
        let depth = vk::RenderingAttachmentInfo::default()
            .image_view(device.create_image_view(&view, None).unwrap())
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(depth_of(1.0));
        let secondary = host.record(vk::CommandBufferLevel::SECONDARY, |commands| {
            let nearer = vk::ClearAttachment::default()
                .aspect_mask(vk::ImageAspectFlags::DEPTH)
                .clear_value(depth_of(0.25));
            let part = vk::ClearRect::default().rect(columns(1, 2)).layer_count(1);
            device.cmd_clear_attachments(commands, &[nearer], &[part]);
            let plan = Plan {
                depth_format,
                ..Plan::default()
            };
            scene.bind(commands, &plan);
            device.cmd_draw(commands, 5, 1, 0, 0);
        });

        let counted = Statistics::INPUT_ASSEMBLY_VERTICES | Statistics::CLIPPING_PRIMITIVES;
        let pools = [vk::QueryType::OCCLUSION, vk::QueryType::PIPELINE_STATISTICS].map(|kind| {
            let info = vk::QueryPoolCreateInfo::default().query_type(kind);
            let info = info.query_count(1).pipeline_statistics(counted);
            device.create_query_pool(&info, None).unwrap()
        });
        host.run(|commands| {
            for pool in pools {
                device.cmd_begin_query(commands, pool, 0, Default::default());
            }
            let more = vk::RenderingInfo::default().depth_attachment(&depth);
            scene.render(commands, more, || {
                device.cmd_execute_commands(commands, &[secondary])
            });
            for pool in pools {
                device.cmd_end_query(commands, pool, 0);
            }
        })
        .unwrap();
        assert_eq!(scene.layer(0), [0x10, B, B, 0x310, 0x410, B, B, B]);
        let results = pools.map(|pool| {
            let mut numbers = [[0u32; 2]];
            (device.get_query_pool_results(pool, 0, &mut numbers, Default::default())).unwrap();
            numbers[0]
        });
        assert_eq!(results, [[3, 0], [5, 5]]);
    }
}

#[test]
fn multiview_clears_and_draws_the_layer_of_each_view() {
    unsafe {
        let scene = Scene::new();
        let view_mask = 0b101;
        let plan = Plan {
            view_mask,
            ..Plan::default()
        };
        let record = |commands| {
            scene.bind(commands, &plan);
            let more = vk::RenderingInfo::default().view_mask(view_mask);
            scene.render(commands, more, || {
                scene.host.device.cmd_draw(commands, 1, 1, 0, 0)
            });
        };
        scene.host.run(record).unwrap();
        let starts = [0, 1, 2].map(|layer| scene.layer(layer)[..2].to_vec());
        assert_eq!(starts, [[0x10, B], [0, 0], [0x2_0010, B]]);
    }
}

#[test]
fn a_subpass_reads_what_the_one_before_has_resolved() {
    unsafe {
        let scene = Scene::new();
        let host = &scene.host;
        let device = &host.device;
        let four = vk::SampleCountFlags::TYPE_4;
        let one = vk::SampleCountFlags::TYPE_1;
        let [sampled, resolved] = [four, one].map(|samples| {
            Picture::new(host, shape(FORMAT, [8, 1]).samples(samples))
                .view(host, Default::default())
        });
        let attachments = [four, one, one].map(|samples| {
            let attachment = vk::AttachmentDescription::default().format(FORMAT);
            (attachment.samples(samples)).load_op(vk::AttachmentLoadOp::CLEAR)
        });
        let [first, second, third] =
            [0, 1, 2].map(|number| [vk::AttachmentReference::default().attachment(number)]);
        let subpass = vk::SubpassDescription::default();
        let subpasses = [
            subpass
                .color_attachments(&first)
                .resolve_attachments(&second),
            subpass.input_attachments(&second).color_attachments(&third),
        ];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments);
        let pass = (device.create_render_pass(&info.subpasses(&subpasses), None)).unwrap();
        let info =
            vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS);
        let info = info.render_pass(pass).width(8).height(1).layers(1);
        let framebuffer = (device.create_framebuffer(&info.attachment_count(3), None)).unwrap();
        let input = [vk::DescriptorImageInfo::default().image_view(resolved)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(host.set)
            .dst_binding(4);
        let write = write.descriptor_type(vk::DescriptorType::INPUT_ATTACHMENT);
        device.update_descriptor_sets(&[write.image_info(&input)], &[]);

        let views = [sampled, resolved, scene.view];
        let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
        let values = [1, 2, BLANK].map(colour);
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(columns(0, 7))
            .clear_values(&values)
            .push_next(&mut views);
        host.run(|commands| {
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            let writes = Plan {
                pass,
                samples: four,
                ..Plan::default()
            };
            scene.bind(commands, &writes);
            device.cmd_draw(commands, 2, 1, 1, 0);
            device.cmd_next_subpass(commands, vk::SubpassContents::INLINE);
            let reads = Plan {
                pass,
                subpass: 1,
                result: PLUS_INPUT_ATTACHMENT,
                ..Plan::default()
            };
            scene.bind(commands, &reads);
            device.cmd_bind_descriptor_sets(commands, GRAPHICS, host.layout, 0, &[host.set], &[]);
            device.cmd_draw(commands, 6, 1, 2, 1);
            device.cmd_end_render_pass(commands);
        })
        .unwrap();
        assert_eq!(scene.layer(0), [B, B, 0x430, 0x321, 0x421, 0x521, 0x621, 0]);
    }
}

#[test]
fn in_a_feedback_loop_a_draw_reads_what_the_one_before_has_written() {
    unsafe {
        let scene = Scene::new();
        let host = &scene.host;
        let device = &host.device;
        let own = [vk::DescriptorImageInfo::default()
            .image_view(scene.view)
            .image_layout(vk::ImageLayout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT)];
        let write = at_binding_4(host.set, vk::DescriptorType::INPUT_ATTACHMENT);
        device.update_descriptor_sets(&[write.image_info(&own)], &[]);
        let plan = Plan {
            result: PLUS_INPUT_ATTACHMENT,
            flags: vk::PipelineCreateFlags::COLOR_ATTACHMENT_FEEDBACK_LOOP_EXT,
            ..Plan::default()
        };
        let drawn = scene.drawn(&plan, |commands| {
            device.cmd_bind_descriptor_sets(commands, GRAPHICS, host.layout, 0, &[host.set], &[]);
            device.cmd_draw(commands, 2, 1, 0, 0);
            let barrier = vk::DependencyInfo::default()
                .dependency_flags(vk::DependencyFlags::FEEDBACK_LOOP_EXT);
            device.cmd_pipeline_barrier2(commands, &barrier);
            device.cmd_draw(commands, 2, 1, 1, 0);
        });
        assert_eq!(drawn[..4], [B + 0x10, B + 0x220, B + 0x210, B]);
    }
}

#[test]
fn a_shader_reads_the_stencil_as_it_was_before_its_own_write() {
    let format = vk::Format::D32_SFLOAT_S8_UINT;
    let [colours, tested] = [0, 1].map(|attachment| {
        [vk::AttachmentReference {
            attachment,
            layout: GENERAL,
        }]
    });
    let feedback_loop = vk::PipelineCreateFlags::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT;
    for (inputs, flags) in [(&tested[..], Default::default()), (&[], feedback_loop)] {
        unsafe {
            let scene = Scene::new();
            let host = &scene.host;
            let device = &host.device;
            let stencil = vk::ImageViewCreateInfo::default()
                .image(Picture::new(host, shape(format, [8, 1])).image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(everything().aspect_mask(vk::ImageAspectFlags::STENCIL));
            let stencil = device.create_image_view(&stencil, None).unwrap();
            let read = [vk::DescriptorImageInfo::default().image_view(stencil)];
            let write = at_binding_4(host.set, vk::DescriptorType::INPUT_ATTACHMENT);
            device.update_descriptor_sets(&[write.image_info(&read)], &[]);

            let attachments = [FORMAT, format].map(|format| {
                vk::AttachmentDescription::default()
                    .format(format)
                    .load_op(vk::AttachmentLoadOp::CLEAR)
                    .stencil_load_op(vk::AttachmentLoadOp::CLEAR)
            });
            let subpasses = [vk::SubpassDescription::default()
                .input_attachments(inputs)
                .color_attachments(&colours)
                .depth_stencil_attachment(&tested[0])];
            let pass = vk::RenderPassCreateInfo::default().attachments(&attachments);
            let pass = device.create_render_pass(&pass.subpasses(&subpasses), None);
            let pass = pass.unwrap();
            let views = [scene.view, stencil];
            let framebuffer = vk::FramebufferCreateInfo::default().attachments(&views);
            let framebuffer = device.create_framebuffer(&framebuffer.layers(1), None);
            let depth_stencil = vk::ClearDepthStencilValue::default().depth(1.0).stencil(5);
            let clears = [colour(B), vk::ClearValue { depth_stencil }];
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(pass)
                .framebuffer(framebuffer.unwrap())
                .render_area(columns(0, 8))
                .clear_values(&clears);
            let plan = Plan {
                result: PLUS_INPUT_ATTACHMENT,
                dynamic: &[
                    Dynamic::STENCIL_TEST_ENABLE,
                    Dynamic::STENCIL_OP,
                    Dynamic::STENCIL_WRITE_MASK,
                ],
                pass,
                flags,
                ..Plan::default()
            };
            host.run(|commands| {
                let faces = vk::StencilFaceFlags::FRONT_AND_BACK;
                let (add, always) = (vk::StencilOp::INCREMENT_AND_WRAP, vk::CompareOp::ALWAYS);
                let sets = [host.set];
                scene.bind(commands, &plan);
                device.cmd_bind_descriptor_sets(commands, GRAPHICS, host.layout, 0, &sets, &[]);
                device.cmd_set_stencil_test_enable(commands, true);
                device.cmd_set_stencil_op(commands, faces, add, add, add, always);
                device.cmd_set_stencil_write_mask(commands, faces, 0xff);
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                device.cmd_draw(commands, 2, 1, 0, 0);
                device.cmd_pipeline_barrier2(commands, &Default::default());
                device.cmd_draw(commands, 2, 1, 1, 0);
                device.cmd_end_render_pass(commands);
            })
            .unwrap();
            assert_eq!(scene.layer(0)[..4], [0x15, 0x116, 0x215, B], "{flags:?}");
        }
    }
}

#[test]
fn each_stage_is_an_executable_with_its_own_wave_size() {
    unsafe {
        let Scene { host, .. } = Scene::new();
        let plan = Plan {
            wave_sizes: [32, 64],
            flags: vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR,
            ..Plan::default()
        };
        let pipeline = plan.create(&host).unwrap();
        let extension =
            ash::khr::pipeline_executable_properties::Device::new(&host.instance, &host.device);
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
        let executables = extension.get_pipeline_executable_properties(&info).unwrap();
        assert_eq!(
            Vec::from_iter(executables.iter().map(|it| (it.stages, it.subgroup_size))),
            [
                (vk::ShaderStageFlags::VERTEX, 32),
                (vk::ShaderStageFlags::FRAGMENT, 64)
            ]
        );
        for index in 0..2 {
            let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
            let info = info.executable_index(index);
            let listings = extension.get_pipeline_executable_internal_representations(&info);
            let sizes = Vec::from_iter(listings.unwrap().iter().map(|it| it.data_size));
            assert!(
                sizes.len() == 3 && sizes.iter().all(|&size| size > 100),
                "{sizes:?}"
            );
        }
    }
}

#[test]
fn a_saved_cache_serves_a_pipeline_with_the_same_state() {
    unsafe {
        let scene = Scene::new();
        let device = &scene.host.device;
        let cache_of = |data: &[u8]| {
            let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
            device.create_pipeline_cache(&info, None).unwrap()
        };
        let mut plan = Plan {
            cache: cache_of(&[]),
            ..Plan::default()
        };
        plan.create(&scene.host).unwrap();
        plan.cache = cache_of(&device.get_pipeline_cache_data(plan.cache).unwrap());
        plan.flags = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        let drawn = scene.drawn(&plan, |commands| device.cmd_draw(commands, 1, 1, 1, 0));
        assert_eq!(drawn[..3], [B, 0x110, B]);
        plan.divisor = 3;
        let missed = Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        assert_eq!(plan.create(&scene.host), missed);
    }
}

#[test]
fn other_stages_and_unknown_dynamic_state_are_refused() {
    unsafe {
        let Scene { host, .. } = Scene::new();
        for last_stage in [
            vk::ShaderStageFlags::RAYGEN_KHR,
            vk::ShaderStageFlags::MESH_EXT,
        ] {
            let plan = Plan {
                last_stage,
                ..Plan::default()
            };
            assert_eq!(
                plan.create(&host),
                Err(vk::Result::ERROR_FEATURE_NOT_PRESENT)
            );
        }
        let plan = Plan {
            dynamic: &[Dynamic::POLYGON_MODE_EXT],
            ..Plan::default()
        };
        assert_eq!(plan.create(&host), Err(vk::Result::ERROR_UNKNOWN));
    }
}
