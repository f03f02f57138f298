use crate::host::*;
use crate::images::{STORAGE_IMAGE, at_binding_4, values};
use crate::picture::*;
use ash::vk::{self, DescriptorType as Type};
use pretty_assertions::assert_eq;

const PAGE: u64 = 1 << 16;

unsafe fn pages(host: &Host, count: u64) -> vk::DeviceMemory {
    let info = vk::MemoryAllocateInfo::default().allocation_size(count * PAGE);
    host.device.allocate_memory(&info, None).unwrap()
}

unsafe fn bind(host: &Host, info: vk::BindSparseInfo) {
    let queue = host.queues[0];
    (host
        .device
        .queue_bind_sparse(queue, &[info], vk::Fence::null()))
    .unwrap();
}

#[test]
fn contents_go_with_their_memory_from_one_page_to_another() {
    unsafe {
        let host = Host::new();
        let device = &host.device;
        let info = vk::BufferCreateInfo::default()
            .flags(vk::BufferCreateFlags::SPARSE_BINDING)
            .size(2 * PAGE);
        let buffer = device.create_buffer(&info, None).unwrap();
        assert_eq!(
            device.get_buffer_memory_requirements(buffer).alignment,
            PAGE
        );
        let memory = pages(&host, 2);
        let bind_in_order = |offsets: [u64; 2]| {
            let page = vk::SparseMemoryBind::default().size(PAGE).memory(memory);
            let binds = [
                page.memory_offset(offsets[0]),
                page.memory_offset(offsets[1]).resource_offset(PAGE),
            ];
            let binds = [vk::SparseBufferMemoryBindInfo::default()
                .buffer(buffer)
                .binds(&binds)];
            bind(&host, vk::BindSparseInfo::default().buffer_binds(&binds));
        };
        bind_in_order([0, PAGE]);
        let filled = host.run(|commands| {
            device.cmd_fill_buffer(commands, buffer, 0, PAGE, 1);
            device.cmd_fill_buffer(commands, buffer, PAGE, PAGE, 2);
        });
        filled.unwrap();
        bind_in_order([PAGE, 0]);
        let across = [vk::BufferCopy::default().src_offset(PAGE - 4).size(8)];
        let out =
            host.run(|commands| device.cmd_copy_buffer(commands, buffer, host.out.handle, &across));
        assert_eq!(out.unwrap()[..2], [2, 1]);
    }
}

#[test]
fn a_shader_sees_which_texels_are_resident() {
    // The invocations read the four texels around the corner where the pages meet.
    let types = "
        %bool = OpTypeBool
        %uvec4 = OpTypeVector %uint 4
        %Read = OpTypeStruct %uint %uvec4
        %last = OpConstant %uint 127";
    let value = "
        %column = OpBitwiseAnd %uint %id %one
        %row = OpShiftRightLogical %uint %id %one
        %x = OpIAdd %uint %last %column
        %y = OpIAdd %uint %last %row
        %where = OpCompositeConstruct %uvec2 %x %y
        %image = OpLoad %Resource %resource
        %read = OpImageSparseRead %Read %image %where
        %code = OpCompositeExtract %uint %read 0
        %is_resident = OpImageSparseTexelsResident %bool %code
        %value = OpSelect %uint %is_resident %one %zero";
    unsafe {
        let host = Host::with_uniforms(Type::STORAGE_IMAGE, 1);
        let flags = vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY;
        let info = shape(vk::Format::R32_UINT, [200, 200]).flags(flags);
        let image = host.device.create_image(&info, None).unwrap();
        let needs = host.device.get_image_sparse_memory_requirements(image);
        let granularity = needs[0].format_properties.image_granularity;
        assert_eq!([granularity.width, granularity.height], [128, 128]);
        let view = view_of(&host, image, info.format, Default::default());
        let view = [vk::DescriptorImageInfo::default().image_view(view)];
        let write = at_binding_4(host.set, Type::STORAGE_IMAGE).image_info(&view);
        host.device.update_descriptor_sets(&[write], &[]);

        let resident = || values(&host, &format!("{STORAGE_IMAGE}{types}"), value);
        assert_eq!(resident(), [0; 4]);
        let upper_right = [vk::SparseImageMemoryBind::default()
            .offset(vk::Offset3D::default().x(128))
            .extent(granularity.width(72))
            .memory(pages(&host, 1))];
        let binds = [vk::SparseImageMemoryBindInfo::default()
            .image(image)
            .binds(&upper_right)];
        bind(&host, vk::BindSparseInfo::default().image_binds(&binds));
        assert_eq!(resident(), [0, 1, 0, 0]);
    }
}
