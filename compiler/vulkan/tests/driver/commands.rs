use crate::host::*;
use ash::vk;
use pretty_assertions::assert_eq;

#[test]
fn a_dispatch_has_a_base_or_takes_its_size_from_a_buffer() {
    unsafe {
        let host = Host::new();
        let pipeline = host.pipeline(ID_PLUS_CONSTANT);
        let counts = host.buffer(&[9, 1, 1, 1]);
        let out = host.run(|commands| {
            host.bind(commands, pipeline);
            host.device.cmd_dispatch_base(commands, 2, 0, 0, 1, 1, 1);
            host.device
                .cmd_dispatch_indirect(commands, counts.handle, 4);
            host.device.cmd_dispatch(commands, 4, 0, 1);
        });
        assert_eq!(out.unwrap(), [5, 6, 0, 0, 9, 10, 0, 0]);
    }
}

#[test]
fn transfers_happen_in_order() {
    unsafe {
        let host = Host::new();
        let source = host.buffer(&[1, 2, 3]);
        let out = host.out.handle;
        let words = host.run(|commands| {
            host.device
                .cmd_fill_buffer(commands, out, 4, vk::WHOLE_SIZE, 7);
            host.device
                .cmd_update_buffer(commands, source.handle, 8, &[4, 0, 0, 0]);
            host.device.cmd_copy_buffer(
                commands,
                source.handle,
                out,
                &[vk::BufferCopy {
                    src_offset: 4,
                    dst_offset: 12,
                    size: 8,
                }],
            );
        });
        assert_eq!(words.unwrap(), [0, 7, 7, 2, 4, 7, 7, 7]);
    }
}

#[test]
fn a_secondary_buffer_runs_and_counts_in_its_caller_s_query() {
    unsafe {
        let host = Host::new();
        let device = &host.device;
        let pipeline = host.pipeline(PUSHED);
        let counters = vk::QueryPipelineStatisticFlags::COMPUTE_SHADER_INVOCATIONS;
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::PIPELINE_STATISTICS)
            .query_count(2);
        let pool = device
            .create_query_pool(&info.pipeline_statistics(counters), None)
            .unwrap();
        let secondary = host.record(vk::CommandBufferLevel::SECONDARY, |commands| {
            host.bind(commands, pipeline);
            for (groups, pushed) in [(2, 8u32), (1, 3)] {
                device.cmd_push_constants(commands, host.layout, COMPUTE, 0, &pushed.to_le_bytes());
                device.cmd_dispatch(commands, groups, 1, 1);
            }
        });
        let out = host.run(|commands| {
            device.cmd_execute_commands(commands, &[secondary]);
            device.cmd_begin_query(commands, pool, 0, Default::default());
            device.cmd_execute_commands(commands, &[secondary]);
            device.cmd_end_query(commands, pool, 0);
            device.cmd_fill_buffer(commands, host.out.handle, 16, 16, 9);
            device.cmd_copy_query_pool_results(
                commands,
                pool,
                0,
                2,
                host.out.handle,
                16,
                8,
                vk::QueryResultFlags::WITH_AVAILABILITY,
            );
        });
        assert_eq!(out.unwrap(), [3, 3, 8, 8, 6, 1, 9, 0]);
    }
}

#[test]
fn timestamps_rise_and_can_be_reset() {
    unsafe {
        let host = Host::new();
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(2);
        let pool = host.device.create_query_pool(&info, None).unwrap();
        let pipeline = host.pipeline(PUSHED);
        host.submit(vk::Fence::null(), |commands| {
            host.device
                .cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, pool, 0);
            host.bind(commands, pipeline);
            host.device.cmd_dispatch(commands, 1, 1, 1);
            host.device.cmd_write_timestamp2(
                commands,
                vk::PipelineStageFlags2::ALL_COMMANDS,
                pool,
                1,
            );
        })
        .unwrap();
        let mut times = [0u64; 2];
        let wide = vk::QueryResultFlags::TYPE_64;
        host.device
            .get_query_pool_results(pool, 0, &mut times, wide | vk::QueryResultFlags::WAIT)
            .unwrap();
        assert!(0 < times[0] && times[0] < times[1], "{times:?}");
        host.device.reset_query_pool(pool, 1, 1);
        assert_eq!(
            host.device
                .get_query_pool_results(pool, 0, &mut times, wide),
            Err(vk::Result::NOT_READY)
        );
    }
}

unsafe fn load_at(host: &Host, address: u64) -> ash::prelude::VkResult<u32> {
    let pipeline = host.pipeline(AT_PUSHED_ADDRESS);
    let out = host.run(|commands| {
        host.bind(commands, pipeline);
        host.device
            .cmd_push_constants(commands, host.layout, COMPUTE, 248, &address.to_le_bytes());
        host.device.cmd_dispatch(commands, 1, 1, 1);
    });
    out.map(|words| words[0])
}

unsafe fn fault(host: &Host) -> String {
    let mut info = vk::DeviceFaultInfoEXT::default();
    let extension = ash::ext::device_fault::Device::new(&host.instance, &host.device);
    (extension.fp().get_device_fault_info_ext)(
        host.device.handle(),
        &mut Default::default(),
        &mut info,
    )
    .result()
    .unwrap();
    info.description_as_c_str()
        .unwrap()
        .to_string_lossy()
        .into_owned()
}

#[test]
fn a_device_address_reaches_its_buffer_and_a_wild_one_loses_the_device() {
    unsafe {
        let host = Host::new();
        let info = vk::BufferDeviceAddressInfo::default().buffer(host.buffer(&[1, 22]).handle);
        let address = host.device.get_buffer_device_address(&info);
        assert_eq!(load_at(&host, address + 4), Ok(22));
        assert_eq!(
            load_at(&host, address + 4096),
            Err(vk::Result::ERROR_DEVICE_LOST)
        );
        assert!(fault(&host).contains("out of range"), "{}", fault(&host));
        assert_eq!(host.run(|_| {}), Err(vk::Result::ERROR_DEVICE_LOST));
    }
}

#[test]
fn both_forms_of_mapping_reach_the_same_bytes() {
    unsafe {
        let host = Host::new();
        let info = vk::MemoryAllocateInfo::default().allocation_size(64);
        let memory = (host
            .device
            .allocate_memory(&info.memory_type_index(1), None))
        .unwrap();
        let start = (host.device.map_memory(memory, 0, 64, Default::default())).unwrap();
        start.cast::<u32>().add(2).write(77);
        host.device.unmap_memory(memory);
        let second = ash::khr::map_memory2::Device::new(&host.instance, &host.device);
        let info = vk::MemoryMapInfoKHR::default()
            .memory(memory)
            .offset(8)
            .size(4);
        let mut word = std::ptr::null_mut();
        let result = (second.fp().map_memory2_khr)(host.device.handle(), &info, &mut word);
        assert_eq!((result, *word.cast::<u32>()), (vk::Result::SUCCESS, 77));
    }
}

#[test]
fn what_is_not_offered_is_refused() {
    unsafe {
        let host = Host::new();
        let create = |info: vk::DeviceCreateInfo| {
            host.instance
                .create_device(host.physical, &info, None)
                .err()
        };
        let plain = vk::DeviceCreateInfo::default();
        let first = vk::PhysicalDeviceFeatures::default().texture_compression_etc2(true);
        assert_eq!(
            create(plain.enabled_features(&first)),
            Some(vk::Result::ERROR_FEATURE_NOT_PRESENT)
        );
        let mut last = vk::PhysicalDeviceVulkan13Features::default().maintenance4(true);
        assert_eq!(create(plain.push_next(&mut last)), None);
        assert_eq!(
            create(plain.push_next(&mut last.texture_compression_astc_hdr(true))),
            Some(vk::Result::ERROR_FEATURE_NOT_PRESENT)
        );
        let names = [ash::khr::video_queue::NAME.as_ptr()];
        assert_eq!(
            create(plain.enabled_extension_names(&names)),
            Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT)
        );
        let huge = host.device.allocate_memory(
            &vk::MemoryAllocateInfo::default().allocation_size(u64::MAX),
            None,
        );
        assert_eq!(huge, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    }
}
