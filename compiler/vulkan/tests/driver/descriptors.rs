use crate::assembler::assemble;
use crate::host::*;
use ash::vk::{self, DescriptorType as Type};
use pretty_assertions::assert_eq;

#[test]
fn a_dynamic_offset_moves_its_buffer() {
    unsafe {
        let host = Host::with_uniforms(Type::UNIFORM_BUFFER_DYNAMIC, 1);
        let pipeline = host.pipeline(UNIFORM);
        let counting = host.buffer(&Vec::from_iter(0..16));
        host.write(
            host.set,
            (4, 0),
            Type::UNIFORM_BUFFER_DYNAMIC,
            &[counting.whole().offset(16).range(4)],
        );
        let out = host.run(|commands| {
            host.device.cmd_bind_descriptor_sets(
                commands,
                POINT,
                host.layout,
                0,
                &[host.set],
                &[32],
            );
            host.device.cmd_bind_pipeline(commands, POINT, pipeline);
            host.device.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!(out.unwrap()[0], 12);
    }
}

#[test]
fn a_store_past_a_descriptor_s_range_is_dropped() {
    unsafe {
        let host = Host::new();
        host.write(
            host.set,
            (1, 0),
            Type::STORAGE_BUFFER,
            &[host.out.whole().range(12)],
        );
        let pipeline = host.pipeline(ID_PLUS_CONSTANT);
        let out = host.run(|commands| {
            host.bind(commands, pipeline);
            host.device.cmd_dispatch(commands, 4, 1, 1);
        });
        assert_eq!(out.unwrap(), [5, 6, 7, 0, 0, 0, 0, 0]);
    }
}

fn copy(
    from: vk::DescriptorSet,
    to: vk::DescriptorSet,
    count: u32,
) -> vk::CopyDescriptorSet<'static> {
    vk::CopyDescriptorSet::default()
        .src_set(from)
        .src_binding(4)
        .dst_set(to)
        .dst_binding(4)
        .descriptor_count(count)
}

#[test]
fn a_long_write_goes_on_in_the_next_binding_and_can_be_copied() {
    unsafe {
        let host = Host::new();
        let other = host.new_set();
        host.write(
            other,
            (3, 1),
            Type::UNIFORM_BUFFER,
            &[host.buffer(&[1]).whole(), host.buffer(&[2]).whole()],
        );
        host.device
            .update_descriptor_sets(&[], &[copy(other, host.set, 1)]);
        assert_eq!(host.first_value(host.pipeline(UNIFORM)), 2);
    }
}

#[test]
fn an_inline_block_takes_a_template_and_a_copy() {
    unsafe {
        let host = Host::with_uniforms(Type::INLINE_UNIFORM_BLOCK, 8);
        let entry = vk::DescriptorUpdateTemplateEntry::default()
            .dst_binding(4)
            .dst_array_element(4)
            .descriptor_count(4);
        let entries = [entry.descriptor_type(Type::INLINE_UNIFORM_BLOCK).offset(8)];
        let info =
            vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
        let template = host
            .device
            .create_descriptor_update_template(&info, None)
            .unwrap();
        let other = host.new_set();
        host.device.update_descriptor_set_with_template(
            other,
            template,
            [1u32, 2, 0x0a0b_0c0d].as_ptr().cast(),
        );
        host.device
            .update_descriptor_sets(&[], &[copy(other, host.set, 4).src_array_element(4)]);
        assert_eq!(host.first_value(host.pipeline(UNIFORM)), 0x0a0b_0c0d);
    }
}

#[test]
fn a_push_keeps_what_earlier_pushes_wrote() {
    unsafe {
        let mut host = Host::new();
        host.lay_out(&[
            binding(1, Type::STORAGE_BUFFER, 1),
            binding(4, Type::UNIFORM_BUFFER, 1),
        ]);
        let pipeline = host.pipeline(UNIFORM);
        let pushes = ash::khr::push_descriptor::Device::new(&host.instance, &host.device);
        let out = host.run(|commands| {
            let push = |binding, kind, buffer| {
                let buffers = [buffer];
                let write = vk::WriteDescriptorSet::default()
                    .dst_binding(binding)
                    .descriptor_type(kind)
                    .buffer_info(&buffers);
                pushes.cmd_push_descriptor_set(commands, POINT, host.layout, 0, &[write]);
            };
            host.device.cmd_bind_pipeline(commands, POINT, pipeline);
            push(1, Type::STORAGE_BUFFER, host.out.whole());
            for (groups, word) in [(2, 8), (1, 3)] {
                push(4, Type::UNIFORM_BUFFER, host.buffer(&[word]).whole());
                host.device.cmd_dispatch(commands, groups, 1, 1);
            }
        });
        assert_eq!(out.unwrap()[..4], [3, 3, 8, 8]);
    }
}

#[test]
fn the_last_of_32_sets_has_its_own_dynamic_offset() {
    unsafe {
        let kind = Type::UNIFORM_BUFFER_DYNAMIC;
        let host = Host::with_uniforms(kind, 1);
        let counting = host.buffer(&Vec::from_iter(0..128));
        host.write(host.set, (4, 0), kind, &[counting.whole().range(4)]);
        let layouts = [host.set_layout; 32];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
        let layout = host.device.create_pipeline_layout(&info, None).unwrap();
        let code = source(UNIFORM).replace("DescriptorSet 0", "DescriptorSet 31");
        let info = host.pipeline_info(&assemble(&code)).layout(layout);
        let pipeline = host.create(vk::PipelineCache::null(), info).unwrap();
        let out = host.run(|commands| {
            let device = &host.device;
            // The sets before these are not used, and so need not be bound.
            device.cmd_bind_descriptor_sets(commands, POINT, layout, 30, &[host.set; 2], &[16, 48]);
            device.cmd_bind_pipeline(commands, POINT, pipeline);
            device.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!(out.unwrap()[0], 12);
    }
}

#[test]
fn a_null_buffer_reads_as_zero_whatever_its_dynamic_offset() {
    unsafe {
        let kind = Type::UNIFORM_BUFFER_DYNAMIC;
        let host = Host::with_uniforms(kind, 1);
        let null = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        host.write(host.set, (4, 0), kind, &[null]);
        let pipeline = host.pipeline(UNIFORM);
        let out = host.run(|commands| {
            let device = &host.device;
            device.cmd_fill_buffer(commands, host.out.handle, 0, vk::WHOLE_SIZE, 7);
            device.cmd_bind_descriptor_sets(commands, POINT, host.layout, 0, &[host.set], &[16]);
            device.cmd_bind_pipeline(commands, POINT, pipeline);
            device.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!(out.unwrap()[..3], [0, 0, 7]);
    }
}
