use crate::assembler::assemble;
use crate::host::*;
use ash::prelude::VkResult;
use ash::vk;
use pretty_assertions::assert_eq;

const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();
const ONLY_CACHED: vk::PipelineCreateFlags =
    vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;

unsafe fn specialized(
    host: &Host,
    cache: vk::PipelineCache,
    value: u32,
    flags: vk::PipelineCreateFlags,
) -> VkResult<u32> {
    let entries = [vk::SpecializationMapEntry {
        constant_id: 7,
        offset: 4,
        size: 4,
    }];
    let data = (u64::from(value) << 32).to_le_bytes();
    let constants = vk::SpecializationInfo::default()
        .map_entries(&entries)
        .data(&data);
    let info = host.pipeline_info(&module(ID_PLUS_CONSTANT)).flags(flags);
    host.create(
        cache,
        info.stage(info.stage.specialization_info(&constants)),
    )
    .map(|pipeline| host.first_value(pipeline))
}

unsafe fn cache(host: &Host, data: &[u8]) -> vk::PipelineCache {
    host.device
        .create_pipeline_cache(
            &vk::PipelineCacheCreateInfo::default().initial_data(data),
            None,
        )
        .unwrap()
}

#[test]
fn a_required_subgroup_size_is_the_wave_size() {
    unsafe {
        let host = Host::new();
        let sizes = [32, 64, 16].map(|size| {
            let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(size);
            let info = host.pipeline_info(&module(SUBGROUP_SIZE));
            host.create(NO_CACHE, info.stage(info.stage.push_next(&mut required)))
                .map(|made| host.first_value(made))
        });
        assert_eq!(sizes, [Ok(32), Ok(64), Err(vk::Result::ERROR_UNKNOWN)]);
    }
}

#[test]
fn a_bad_shader_fails_only_its_own_pipeline() {
    unsafe {
        let host = Host::new();
        let good = module(ID_PLUS_CONSTANT);
        let unbound = source(UNIFORM).replace("%uniforms Binding 4", "%uniforms Binding 9");
        let unbound = assemble(&unbound);
        let infos = [&unbound[..], &good[..good.len() / 2], &[], &good]
            .map(|code| host.pipeline_info(code));
        let (made, error) = host
            .device
            .create_compute_pipelines(NO_CACHE, &infos, None)
            .unwrap_err();
        assert_eq!(
            (error, &made[..3]),
            (vk::Result::ERROR_UNKNOWN, &[vk::Pipeline::null(); 3][..])
        );
        assert_eq!(host.first_value(made[3]), 5);
    }
}

#[test]
fn only_a_cache_remembers_and_its_data_serves_another_device() {
    unsafe {
        let host = Host::new();
        let missed = Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        let first = cache(&host, &[]);
        let merged = cache(&host, &[]);
        assert_eq!(specialized(&host, first, 70, Default::default()), Ok(70));
        assert_eq!(specialized(&host, NO_CACHE, 70, ONLY_CACHED), missed);
        host.device.merge_pipeline_caches(merged, &[first]).unwrap();

        let data = host.device.get_pipeline_cache_data(merged).unwrap();
        let other = Host::new();
        assert_eq!(
            specialized(&other, cache(&other, &data), 70, ONLY_CACHED),
            Ok(70)
        );
        assert_eq!(
            specialized(&other, cache(&other, &data), 71, ONLY_CACHED),
            missed
        );
        let another_layout = Host::with_uniforms(vk::DescriptorType::UNIFORM_BUFFER, 2);
        assert_eq!(
            specialized(
                &another_layout,
                cache(&another_layout, &data),
                70,
                ONLY_CACHED
            ),
            missed
        );
    }
}

#[test]
fn cache_data_that_is_changed_or_cut_anywhere_is_ignored() {
    unsafe {
        let host = Host::new();
        let full = cache(&host, &[]);
        specialized(&host, full, 70, Default::default()).unwrap();
        let data = host.device.get_pipeline_cache_data(full).unwrap();
        let uuid = host
            .instance
            .get_physical_device_properties(host.physical)
            .pipeline_cache_uuid;
        assert!(data.len() > 32 && data[..8] == [32, 0, 0, 0, 1, 0, 0, 0] && data[16..32] == uuid);
        for at in 0..data.len() {
            let mut changed = data.clone();
            changed[at] ^= 0x41;
            for damaged in [&changed[..], &data[..at]] {
                assert_eq!(
                    host.device
                        .get_pipeline_cache_data(cache(&host, damaged))
                        .unwrap(),
                    data[..32],
                    "byte {at}"
                );
            }
        }
    }
}

#[test]
fn an_entry_that_holds_no_binary_is_compiled_again() {
    unsafe {
        let host = Host::new();
        let full = cache(&host, &[]);
        specialized(&host, full, 70, Default::default()).unwrap();
        let data = host.device.get_pipeline_cache_data(full).unwrap();
        // A sound entry with the right key, which starts as those of release 8224bec do.
        let content = [&data[44..60], b"set0=s2 \n"].concat();
        let length = (content.len() as u32).to_le_bytes();
        let checksum = xxhash_rust::xxh3::xxh3_64(&content).to_le_bytes();
        let stale = cache(&host, &[&data[..32], &length, &checksum, &content].concat());
        assert_eq!(
            specialized(&host, stale, 70, ONLY_CACHED),
            Err(vk::Result::PIPELINE_COMPILE_REQUIRED)
        );
        assert_eq!(specialized(&host, stale, 70, Default::default()), Ok(70));
        assert_eq!(host.device.get_pipeline_cache_data(stale).unwrap(), data);
    }
}

#[test]
fn a_pipeline_s_own_robustness_replaces_the_device_s() {
    unsafe {
        // The index times 4 wraps round to the start of the buffer.
        let types = "%Resource = OpTypeSampler \n %far = OpConstant %uint 0x40000000";
        let value = "%index = OpIAdd %uint %id %far
            %at = OpAccessChain %out_uint %out %zero %index
            %value = OpLoad %uint %at";
        let host = Host::new();
        assert_eq!(host.first_value(host.pipeline(ID_PLUS_CONSTANT)), 5);
        let mut robust = vk::PipelineRobustnessCreateInfoEXT::default()
            .storage_buffers(vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2);
        let info = host.pipeline_info(&module_with(types, value));
        let pipeline = host.create(NO_CACHE, info.push_next(&mut robust));
        assert_eq!(host.first_value(pipeline.unwrap()), 0);
    }
}

#[test]
fn an_executable_shows_its_stages_and_statistics() {
    unsafe {
        let host = Host::new();
        let flags = vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR
            | vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
        let pipeline = host
            .create(
                NO_CACHE,
                host.pipeline_info(&module(ID_PLUS_CONSTANT)).flags(flags),
            )
            .unwrap();
        let extension =
            ash::khr::pipeline_executable_properties::Device::new(&host.instance, &host.device);
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);

        let mut stages = extension
            .get_pipeline_executable_internal_representations(&info)
            .unwrap();
        let mut texts: Vec<Vec<u8>> = stages
            .iter()
            .map(|stage| vec![0; stage.data_size])
            .collect();
        stages
            .iter_mut()
            .zip(&mut texts)
            .for_each(|(stage, text)| stage.p_data = text.as_mut_ptr().cast());
        let fetch = extension
            .fp()
            .get_pipeline_executable_internal_representations_khr;
        assert_eq!(
            fetch(host.device.handle(), &info, &mut 3, stages.as_mut_ptr()),
            vk::Result::SUCCESS
        );
        let texts: Vec<_> = texts
            .iter()
            .map(|text| {
                std::ffi::CStr::from_bytes_with_nul(text)
                    .unwrap()
                    .to_string_lossy()
            })
            .collect();
        for (text, part) in texts
            .iter()
            .zip(["@store_ssbo", "buffer_store_dword", "s_endpgm"])
        {
            assert!(text.contains(part), "no `{part}` in:\n{text}");
        }
        stages[2].data_size = 4;
        assert_eq!(
            fetch(host.device.handle(), &info, &mut 3, stages.as_mut_ptr()),
            vk::Result::INCOMPLETE
        );

        let statistics = extension.get_pipeline_executable_statistics(&info).unwrap();
        let instructions = statistics
            .iter()
            .find(|statistic| statistic.name_as_c_str() == Ok(c"Instructions"));
        let lines = texts[2]
            .lines()
            .filter(|line| !line.ends_with(':') && !line.contains("s_clause"));
        assert_eq!(instructions.unwrap().value.u64, lines.count() as u64);
    }
}

#[test]
fn replicated_composites_and_forward_references_are_offered() {
    #[repr(C)]
    struct OneFeature(vk::BaseOutStructure<'static>, [vk::Bool32; 2]);
    unsafe {
        let host = Host::new();
        let listed = host
            .instance
            .enumerate_device_extension_properties(host.physical)
            .unwrap();
        for (name, kind) in [
            (c"VK_EXT_shader_replicated_composites", 1000564000),
            (c"VK_KHR_shader_relaxed_extended_instruction", 1000558000),
        ] {
            assert!(
                listed
                    .iter()
                    .any(|extension| extension.extension_name_as_c_str() == Ok(name)),
                "{name:?}"
            );
            let header = vk::BaseOutStructure {
                s_type: vk::StructureType::from_raw(kind),
                ..Default::default()
            };
            let mut feature = OneFeature(header, [7; 2]);
            let mut all = vk::PhysicalDeviceFeatures2 {
                p_next: (&raw mut feature).cast(),
                ..Default::default()
            };
            host.instance
                .get_physical_device_features2(host.physical, &mut all);
            assert_eq!(feature.1, [vk::TRUE, 7], "{name:?}");
        }
        let value = "%three = OpCompositeConstructReplicateEXT %uvec3 %constant
            %value = OpCompositeExtract %uint %three 2";
        assert_eq!(host.first_value(host.pipeline(value)), 5);
    }
}
