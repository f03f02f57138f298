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
