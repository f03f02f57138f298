//! What the driver says of itself.

use crate::host::*;
use ash::vk::{self, DescriptorType as Type};
use pretty_assertions::assert_eq;

#[test]
fn a_device_has_only_its_own_commands_and_those_of_its_extensions() {
    unsafe {
        let host = Host::new();
        let has = |name: &std::ffi::CStr| {
            host.instance
                .get_device_proc_addr(host.device.handle(), name.as_ptr())
                .is_some()
        };
        for name in [
            c"vkCmdDispatch",
            c"vkQueueSubmit2",
            c"vkGetDeviceProcAddr",
            c"vkGetDeviceFaultInfoEXT",
            c"vkTrimCommandPoolKHR",
        ] {
            assert!(has(name), "{name:?}");
        }
        let of_instances = [
            c"vkCreateInstance",
            c"vkCreateDevice",
            c"vkEnumeratePhysicalDevices",
            c"vkGetPhysicalDeviceFeatures2KHR",
        ];
        let not_enabled = [
            c"vkQueueSubmit2KHR",
            c"vkResetQueryPoolEXT",
            c"vkCmdBeginRenderingKHR",
        ];
        let of_nothing = [
            c"vkCmdDispatchKHR",
            c"vkTrimCommandPoolEXT",
            c"vkGetDeviceFaultInfo",
        ];
        for name in [&of_instances[..], &not_enabled, &of_nothing].concat() {
            assert!(!has(name), "{name:?}");
        }
    }
}

#[test]
fn a_variable_count_has_the_room_that_the_other_bindings_leave() {
    unsafe {
        let host = Host::new();
        let most = |fixed: u32, kind: Type, flags: vk::DescriptorBindingFlags| {
            let binding = |number, kind, count| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(number)
                    .descriptor_type(kind)
                    .descriptor_count(count)
            };
            let bindings = [binding(0, Type::STORAGE_BUFFER, fixed), binding(1, kind, 4)];
            let flags = [vk::DescriptorBindingFlags::empty(), flags];
            let mut flags =
                vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .bindings(&bindings)
                .push_next(&mut flags);
            let mut variable = vk::DescriptorSetVariableDescriptorCountLayoutSupport::default();
            let mut support = vk::DescriptorSetLayoutSupport::default().push_next(&mut variable);
            host.device
                .get_descriptor_set_layout_support(&info, &mut support);
            variable.max_variable_descriptor_count
        };
        let varies = vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT;
        assert_eq!(most(10, Type::STORAGE_BUFFER, varies), (1 << 20) - 10);
        assert_eq!(most(10, Type::INLINE_UNIFORM_BLOCK, varies), 4096);
        assert_eq!(most(10, Type::STORAGE_BUFFER, Default::default()), 0);
        assert_eq!(most((1 << 20) - 1, Type::STORAGE_BUFFER, varies), 0);
    }
}
