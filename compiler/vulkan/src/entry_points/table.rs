//! Every entry point of Vulkan 1.3 and of the extensions, by name.

use crate::abi;
use crate::entry_points::destroy::{destroy, destroy_root};
use crate::entry_points::{
    bindings, cache, commands, descriptors, device, draws, dynamic_state, formats, images, inspect,
    instance, layouts, memory, names, physical_device, pipeline, query, queue, render_pass, sparse,
    structures, surfaces, swapchains, sync, transfers,
};
use crate::handle::Handle;
use ash::vk::{self, *};
use std::ffi::{CStr, c_char};
use std::mem::transmute;

type Function = unsafe extern "system" fn();

/// A row is the type that Vulkan gives an entry point, which is also its name, and a function that
/// must have it.
macro_rules! typed {
    ($($name:ident: $function:expr,)*) => {
        fn typed(name: &str) -> Option<Function> {
            $(if name == &stringify!($name)["PFN_".len()..] {
                // SAFETY: the caller turns it back into this type.
                return Some(unsafe { transmute::<$name, Function>($function) });
            })*
            None
        }
    };
}

typed! {
    PFN_vkGetInstanceProcAddr: of_instance,
    PFN_vkGetDeviceProcAddr: of_device,
    PFN_vkEnumerateInstanceVersion: instance::version,
    PFN_vkEnumerateInstanceExtensionProperties: physical_device::instance_extensions,
    PFN_vkCreateInstance: instance::create_instance,
    PFN_vkDestroyInstance: destroy_root,
    PFN_vkEnumeratePhysicalDevices: instance::physical_devices,
    PFN_vkEnumeratePhysicalDeviceGroups: instance::physical_device_groups,

    PFN_vkEnumerateDeviceExtensionProperties: physical_device::device_extensions,
    PFN_vkGetPhysicalDeviceFeatures: physical_device::features,
    PFN_vkGetPhysicalDeviceFeatures2: physical_device::features2,
    PFN_vkGetPhysicalDeviceProperties: physical_device::properties,
    PFN_vkGetPhysicalDeviceProperties2: physical_device::properties2,
    PFN_vkGetPhysicalDeviceFormatProperties: formats::get,
    PFN_vkGetPhysicalDeviceFormatProperties2: formats::get2,
    PFN_vkGetPhysicalDeviceImageFormatProperties: formats::of_image,
    PFN_vkGetPhysicalDeviceImageFormatProperties2: formats::of_image2,
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties: sparse::properties,
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties2: sparse::properties2,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties: physical_device::queues,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2: physical_device::queues2,
    PFN_vkGetPhysicalDeviceMemoryProperties: physical_device::memory,
    PFN_vkGetPhysicalDeviceMemoryProperties2: physical_device::memory2,
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR: physical_device::matrices,
    PFN_vkGetPhysicalDeviceToolProperties: physical_device::tools,

    PFN_vkCreateDevice: device::create_device,
    PFN_vkDestroyDevice: destroy_root,
    PFN_vkGetDeviceQueue: device::queue,
    PFN_vkGetDeviceQueue2: device::queue2,
    PFN_vkDeviceWaitIdle: device::wait_idle,
    PFN_vkGetDeviceFaultInfoEXT: device::fault_info,
    PFN_vkCreatePrivateDataSlot: device::create_private_data_slot,
    PFN_vkDestroyPrivateDataSlot: destroy,
    PFN_vkSetPrivateData: device::set_private_data,
    PFN_vkGetPrivateData: device::get_private_data,
    PFN_vkSetDebugUtilsObjectNameEXT: names::set,
    PFN_vkCmdBeginDebugUtilsLabelEXT: names::begin_label,
    PFN_vkCmdEndDebugUtilsLabelEXT: names::end_label,
    PFN_vkQueueSubmit: queue::submit,
    PFN_vkQueueSubmit2: queue::submit2,
    PFN_vkQueueBindSparse: sparse::bind,
    PFN_vkQueueWaitIdle: queue::wait_idle,

    PFN_vkCreateAccelerationStructureKHR: structures::create_structure,
    PFN_vkDestroyAccelerationStructureKHR: structures::destroy,
    PFN_vkGetAccelerationStructureDeviceAddressKHR: structures::address,
    PFN_vkGetAccelerationStructureBuildSizesKHR: structures::build_sizes,
    PFN_vkGetDeviceAccelerationStructureCompatibilityKHR: structures::compatibility,
    PFN_vkCmdBuildAccelerationStructuresKHR: structures::record_builds,
    PFN_vkCmdBuildAccelerationStructuresIndirectKHR: structures::record_indirect_builds,
    PFN_vkCmdCopyAccelerationStructureKHR: structures::record_copy,
    PFN_vkCmdCopyAccelerationStructureToMemoryKHR: structures::record_serialization,
    PFN_vkCmdCopyMemoryToAccelerationStructureKHR: structures::record_deserialization,
    PFN_vkCmdWriteAccelerationStructuresPropertiesKHR: structures::record_properties,
    PFN_vkBuildAccelerationStructuresKHR: structures::build,
    PFN_vkCopyAccelerationStructureKHR: structures::copy,
    PFN_vkCopyAccelerationStructureToMemoryKHR: structures::serialize,
    PFN_vkCopyMemoryToAccelerationStructureKHR: structures::deserialize,
    PFN_vkWriteAccelerationStructuresPropertiesKHR: structures::properties,
    PFN_vkCreateDeferredOperationKHR: structures::create_operation,
    PFN_vkDestroyDeferredOperationKHR: destroy,
    PFN_vkGetDeferredOperationMaxConcurrencyKHR: structures::concurrency,

    PFN_vkCreateXcbSurfaceKHR: surfaces::create_xcb,
    PFN_vkCreateXlibSurfaceKHR: surfaces::create_xlib,
    PFN_vkCreateHeadlessSurfaceEXT: surfaces::create_headless,
    PFN_vkDestroySurfaceKHR: surfaces::destroy,
    PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR: surfaces::supports_xcb,
    PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR: surfaces::supports_xlib,
    PFN_vkGetPhysicalDeviceSurfaceSupportKHR: surfaces::supports,
    PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR: surfaces::capabilities,
    PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR: surfaces::capabilities2,
    PFN_vkGetPhysicalDeviceSurfaceFormatsKHR: surfaces::formats,
    PFN_vkGetPhysicalDeviceSurfaceFormats2KHR: surfaces::formats2,
    PFN_vkGetPhysicalDeviceSurfacePresentModesKHR: surfaces::modes,
    PFN_vkGetPhysicalDevicePresentRectanglesKHR: surfaces::rectangles,
    PFN_vkGetDeviceGroupPresentCapabilitiesKHR: surfaces::group_capabilities,
    PFN_vkGetDeviceGroupSurfacePresentModesKHR: surfaces::group_modes,
    PFN_vkCreateSwapchainKHR: swapchains::create_swapchain,
    PFN_vkDestroySwapchainKHR: destroy,
    PFN_vkGetSwapchainImagesKHR: swapchains::images,
    PFN_vkAcquireNextImageKHR: swapchains::acquire,
    PFN_vkAcquireNextImage2KHR: swapchains::acquire2,
    PFN_vkReleaseSwapchainImagesEXT: swapchains::release,
    PFN_vkQueuePresentKHR: swapchains::present,
    PFN_vkWaitForPresentKHR: swapchains::wait_for_present,

    PFN_vkAllocateMemory: memory::allocate,
    PFN_vkFreeMemory: destroy,
    PFN_vkMapMemory: memory::map,
    PFN_vkMapMemory2KHR: memory::map2,
    PFN_vkUnmapMemory: memory::unmap,
    PFN_vkFlushMappedMemoryRanges: memory::flush,
    PFN_vkInvalidateMappedMemoryRanges: memory::flush,
    PFN_vkGetDeviceMemoryCommitment: memory::commitment,
    PFN_vkGetDeviceGroupPeerMemoryFeatures: memory::peer_features,
    PFN_vkCreateBuffer: memory::create_buffer,
    PFN_vkDestroyBuffer: destroy,
    PFN_vkGetBufferMemoryRequirements: memory::buffer_requirements,
    PFN_vkGetBufferMemoryRequirements2: memory::buffer_requirements2,
    PFN_vkGetDeviceBufferMemoryRequirements: memory::planned_buffer_requirements,
    PFN_vkBindBufferMemory: memory::bind_buffer,
    PFN_vkBindBufferMemory2: memory::bind_buffers,
    PFN_vkGetBufferDeviceAddress: memory::buffer_address,

    PFN_vkCreateBufferView: images::create_buffer_view,
    PFN_vkDestroyBufferView: destroy,
    PFN_vkCreateImage: images::create_image,
    PFN_vkDestroyImage: destroy,
    PFN_vkCreateImageView: images::create_view,
    PFN_vkDestroyImageView: destroy,
    PFN_vkCreateSampler: images::create_sampler,
    PFN_vkDestroySampler: destroy,
    PFN_vkGetImageMemoryRequirements: images::image_requirements,
    PFN_vkGetImageMemoryRequirements2: images::image_requirements2,
    PFN_vkGetDeviceImageMemoryRequirements: images::planned_requirements,
    PFN_vkGetImageSparseMemoryRequirements: sparse::requirements,
    PFN_vkGetImageSparseMemoryRequirements2: sparse::requirements2,
    PFN_vkGetDeviceImageSparseMemoryRequirements: sparse::planned_requirements,
    PFN_vkBindImageMemory: images::bind,
    PFN_vkBindImageMemory2: images::bind_many,
    PFN_vkGetImageSubresourceLayout: images::layout,
    PFN_vkGetImageSubresourceLayout2KHR: images::layout2,
    PFN_vkGetDeviceImageSubresourceLayoutKHR: images::planned_layout,

    PFN_vkCreateDescriptorSetLayout: layouts::create_set_layout,
    PFN_vkDestroyDescriptorSetLayout: destroy,
    PFN_vkGetDescriptorSetLayoutSupport: layouts::set_layout_support,
    PFN_vkCreatePipelineLayout: layouts::create_pipeline_layout,
    PFN_vkDestroyPipelineLayout: destroy,
    PFN_vkCreateDescriptorPool: descriptors::create_pool,
    PFN_vkDestroyDescriptorPool: destroy,
    PFN_vkResetDescriptorPool: descriptors::reset_pool,
    PFN_vkAllocateDescriptorSets: descriptors::allocate,
    PFN_vkFreeDescriptorSets: descriptors::free,
    PFN_vkUpdateDescriptorSets: descriptors::update,
    PFN_vkCreateDescriptorUpdateTemplate: descriptors::create_template,
    PFN_vkDestroyDescriptorUpdateTemplate: destroy,
    PFN_vkUpdateDescriptorSetWithTemplate: descriptors::update_with_template,

    PFN_vkCreateShaderModule: pipeline::create_module,
    PFN_vkDestroyShaderModule: destroy,
    PFN_vkCreateComputePipelines: pipeline::create_compute_pipelines,
    PFN_vkCreateGraphicsPipelines: pipeline::create_graphics_pipelines,
    PFN_vkDestroyPipeline: destroy,
    PFN_vkCreatePipelineCache: cache::create_cache,
    PFN_vkDestroyPipelineCache: destroy,
    PFN_vkGetPipelineCacheData: cache::data,
    PFN_vkMergePipelineCaches: cache::merge,
    PFN_vkGetPipelineExecutablePropertiesKHR: inspect::executables,
    PFN_vkGetPipelineExecutableStatisticsKHR: inspect::statistics,
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR: inspect::representations,

    PFN_vkCreateFence: sync::create_fence,
    PFN_vkDestroyFence: destroy,
    PFN_vkResetFences: sync::reset_fences,
    PFN_vkGetFenceStatus: sync::fence_status,
    PFN_vkWaitForFences: sync::wait_for_fences,
    PFN_vkCreateEvent: sync::create_event,
    PFN_vkDestroyEvent: destroy,
    PFN_vkGetEventStatus: sync::event_status,
    PFN_vkSetEvent: sync::set_event::<true>,
    PFN_vkResetEvent: sync::set_event::<false>,
    PFN_vkCreateSemaphore: sync::create_semaphore,
    PFN_vkDestroySemaphore: destroy,
    PFN_vkGetSemaphoreCounterValue: sync::semaphore_value,
    PFN_vkSignalSemaphore: sync::signal_semaphore,
    PFN_vkWaitSemaphores: sync::wait_for_semaphores,
    PFN_vkCreateQueryPool: query::create_pool,
    PFN_vkDestroyQueryPool: destroy,
    PFN_vkResetQueryPool: query::reset,
    PFN_vkGetQueryPoolResults: query::results,

    PFN_vkCreateCommandPool: commands::create_pool,
    PFN_vkDestroyCommandPool: destroy,
    PFN_vkResetCommandPool: commands::reset_pool,
    PFN_vkAllocateCommandBuffers: commands::allocate,
    PFN_vkFreeCommandBuffers: commands::free,
    PFN_vkBeginCommandBuffer: commands::begin,
    PFN_vkResetCommandBuffer: commands::reset,
    PFN_vkCmdBindPipeline: commands::bind_pipeline,
    PFN_vkCmdBindDescriptorSets: bindings::bind_sets,
    PFN_vkCmdBindDescriptorSets2KHR: bindings::bind_sets2,
    PFN_vkCmdPushDescriptorSetKHR: bindings::push_set,
    PFN_vkCmdPushDescriptorSet2KHR: bindings::push_set2,
    PFN_vkCmdPushDescriptorSetWithTemplateKHR: bindings::push_template,
    PFN_vkCmdPushDescriptorSetWithTemplate2KHR: bindings::push_template2,
    PFN_vkCmdPushConstants: bindings::push_constants,
    PFN_vkCmdPushConstants2KHR: bindings::push_constants2,
    PFN_vkCmdDispatch: commands::dispatch,
    PFN_vkCmdDispatchBase: commands::dispatch_base,
    PFN_vkCmdDispatchIndirect: commands::dispatch_indirect,
    PFN_vkCmdCopyBuffer: commands::copy_buffer,
    PFN_vkCmdCopyBuffer2: commands::copy_buffer2,
    PFN_vkCmdFillBuffer: commands::fill_buffer,
    PFN_vkCmdUpdateBuffer: commands::update_buffer,
    PFN_vkCmdCopyBufferToImage: transfers::buffer_to_image,
    PFN_vkCmdCopyBufferToImage2: transfers::buffer_to_image2,
    PFN_vkCmdCopyImageToBuffer: transfers::image_to_buffer,
    PFN_vkCmdCopyImageToBuffer2: transfers::image_to_buffer2,
    PFN_vkCmdCopyImage: transfers::copy,
    PFN_vkCmdCopyImage2: transfers::copy2,
    PFN_vkCmdBlitImage: transfers::blit,
    PFN_vkCmdBlitImage2: transfers::blit2,
    PFN_vkCmdResolveImage: transfers::resolve,
    PFN_vkCmdResolveImage2: transfers::resolve2,
    PFN_vkCmdClearColorImage: transfers::clear_colour,
    PFN_vkCmdClearDepthStencilImage: transfers::clear_depth_stencil,
    PFN_vkCmdSetEvent: commands::set_event::<true, _>,
    PFN_vkCmdSetEvent2: commands::set_event2,
    PFN_vkCmdResetEvent: commands::set_event::<false, _>,
    PFN_vkCmdResetEvent2: commands::set_event::<false, _>,
    PFN_vkCmdWaitEvents: commands::wait_events,
    PFN_vkCmdWaitEvents2: commands::wait_events2,
    PFN_vkCmdResetQueryPool: commands::reset_queries,
    PFN_vkCmdBeginQuery: commands::begin_query,
    PFN_vkCmdEndQuery: commands::end_query,
    PFN_vkCmdWriteTimestamp: commands::write_timestamp,
    PFN_vkCmdWriteTimestamp2: commands::write_timestamp,
    PFN_vkCmdCopyQueryPoolResults: commands::copy_queries,
    PFN_vkCmdBeginConditionalRenderingEXT: commands::begin_condition,
    PFN_vkCmdEndConditionalRenderingEXT: commands::end_condition,
    PFN_vkCmdExecuteCommands: commands::execute,

    PFN_vkCreateRenderPass: render_pass::create_pass,
    PFN_vkCreateRenderPass2: render_pass::create_pass2,
    PFN_vkDestroyRenderPass: destroy,
    PFN_vkCreateFramebuffer: render_pass::create_framebuffer,
    PFN_vkDestroyFramebuffer: destroy,
    PFN_vkGetRenderAreaGranularity: render_pass::granularity,
    PFN_vkGetRenderingAreaGranularityKHR: render_pass::granularity2,
    PFN_vkCmdBeginRenderPass: render_pass::begin,
    PFN_vkCmdBeginRenderPass2: render_pass::begin2,
    PFN_vkCmdBeginRendering: render_pass::begin_rendering,
    PFN_vkCmdClearAttachments: render_pass::clear_attachments,
    PFN_vkCmdBindVertexBuffers: draws::bind_vertices,
    PFN_vkCmdBindVertexBuffers2: draws::bind_vertices2,
    PFN_vkCmdBindIndexBuffer: draws::bind_indices,
    PFN_vkCmdBindIndexBuffer2KHR: draws::bind_indices2,
    PFN_vkCmdDraw: draws::draw,
    PFN_vkCmdDrawIndexed: draws::draw_indexed,
    PFN_vkCmdDrawMultiEXT: draws::draw_multi,
    PFN_vkCmdDrawMultiIndexedEXT: draws::draw_multi_indexed,
    PFN_vkCmdDrawIndirect: draws::draw_indirect::<false>,
    PFN_vkCmdDrawIndexedIndirect: draws::draw_indirect::<true>,
    PFN_vkCmdDrawIndirectCount: draws::draw_indirect_count::<false>,
    PFN_vkCmdDrawIndexedIndirectCount: draws::draw_indirect_count::<true>,
    PFN_vkCmdDrawMeshTasksEXT: draws::draw_mesh_tasks,
    PFN_vkCmdDrawMeshTasksIndirectEXT: draws::draw_mesh_tasks_indirect,
    PFN_vkCmdDrawMeshTasksIndirectCountEXT: draws::draw_mesh_tasks_indirect_count,

    PFN_vkCmdSetPrimitiveTopology: dynamic_state::topology,
    PFN_vkCmdSetPrimitiveRestartEnable: dynamic_state::primitive_restart,
    PFN_vkCmdSetViewport: dynamic_state::viewports,
    PFN_vkCmdSetViewportWithCount: dynamic_state::all_viewports,
    PFN_vkCmdSetScissor: dynamic_state::scissors,
    PFN_vkCmdSetScissorWithCount: dynamic_state::all_scissors,
    PFN_vkCmdSetRasterizerDiscardEnable: dynamic_state::discard,
    PFN_vkCmdSetCullMode: dynamic_state::cull_mode,
    PFN_vkCmdSetFrontFace: dynamic_state::front_face,
    PFN_vkCmdSetLineWidth: dynamic_state::line_width,
    PFN_vkCmdSetDepthBiasEnable: dynamic_state::depth_bias_enable,
    PFN_vkCmdSetDepthBias: dynamic_state::depth_bias,
    PFN_vkCmdSetDepthTestEnable: dynamic_state::depth_test,
    PFN_vkCmdSetDepthWriteEnable: dynamic_state::depth_write,
    PFN_vkCmdSetDepthCompareOp: dynamic_state::depth_compare,
    PFN_vkCmdSetDepthBoundsTestEnable: dynamic_state::depth_bounds_test,
    PFN_vkCmdSetDepthBounds: dynamic_state::depth_bounds,
    PFN_vkCmdSetStencilTestEnable: dynamic_state::stencil_test,
    PFN_vkCmdSetStencilOp: dynamic_state::stencil_op,
    PFN_vkCmdSetStencilCompareMask: dynamic_state::stencil_compare_mask,
    PFN_vkCmdSetStencilWriteMask: dynamic_state::stencil_write_mask,
    PFN_vkCmdSetStencilReference: dynamic_state::stencil_reference,
    PFN_vkCmdSetBlendConstants: dynamic_state::blend_constants,
}

/// Barriers, unmapping, the destruction of what cannot be created, state that no pipeline can take,
/// and waiting for an operation that was not deferred.
const NOTHING_TO_DO: &str =
    "vkEndCommandBuffer vkTrimCommandPool vkCmdSetDeviceMask vkCmdPipelineBarrier
    vkCmdPipelineBarrier2 vkDestroySamplerYcbcrConversion vkCmdSetLogicOpEXT
    vkCmdSetPatchControlPointsEXT vkCmdSetLineStippleEXT vkCmdSetLineStippleKHR vkUnmapMemory2KHR
    vkDeferredOperationJoinKHR vkGetDeferredOperationResultKHR";

const ENDS_OF_SUBPASSES: &str =
    "vkCmdNextSubpass vkCmdNextSubpass2 vkCmdEndRenderPass vkCmdEndRenderPass2 vkCmdEndRendering";

unsafe extern "system" fn succeed() -> vk::Result {
    vk::Result::SUCCESS
}

/// The functions that ignore what their entry points differ in. Applications load all of the core,
/// so even what is refused must be there.
fn untyped(name: &str) -> Option<Function> {
    let groups = [
        (NOTHING_TO_DO, succeed as *const ()),
        (ENDS_OF_SUBPASSES, render_pass::advance as _),
        (
            "vkCreateSamplerYcbcrConversion",
            images::refuse_conversion as _,
        ),
        (
            "vkGetBufferOpaqueCaptureAddress vkGetDeviceMemoryOpaqueCaptureAddress",
            memory::opaque_address as _,
        ),
        (
            "vkGetPhysicalDeviceExternalBufferProperties",
            physical_device::nothing::<ExternalBufferProperties> as _,
        ),
        (
            "vkGetPhysicalDeviceExternalFenceProperties",
            physical_device::nothing::<ExternalFenceProperties> as _,
        ),
        (
            "vkGetPhysicalDeviceExternalSemaphoreProperties",
            physical_device::nothing::<ExternalSemaphoreProperties> as _,
        ),
    ];
    let (_, function) = groups
        .into_iter()
        .find(|(names, _)| names.split_ascii_whitespace().any(|known| known == name))?;
    // SAFETY: each takes its entry points' first arguments, and in the C convention it may ignore
    // the rest.
    Some(unsafe { transmute::<*const (), Function>(function) })
}

/// The entry points of each device extension that has any, without their suffix. Those from
/// `VK_EXT_device_fault` on are not core in Vulkan 1.3.
const OF_EXTENSIONS: &[(&CStr, &str)] = &[
    (
        c"VK_EXT_extended_dynamic_state",
        "vkCmdSetCullMode vkCmdSetFrontFace vkCmdSetPrimitiveTopology vkCmdSetViewportWithCount
        vkCmdSetScissorWithCount vkCmdBindVertexBuffers2 vkCmdSetDepthTestEnable
        vkCmdSetDepthWriteEnable vkCmdSetDepthCompareOp vkCmdSetDepthBoundsTestEnable
        vkCmdSetStencilTestEnable vkCmdSetStencilOp",
    ),
    (
        c"VK_EXT_extended_dynamic_state2",
        "vkCmdSetRasterizerDiscardEnable vkCmdSetDepthBiasEnable vkCmdSetPrimitiveRestartEnable
        vkCmdSetLogicOp vkCmdSetPatchControlPoints",
    ),
    (
        c"VK_KHR_create_renderpass2",
        "vkCreateRenderPass2 vkCmdBeginRenderPass2 vkCmdNextSubpass2 vkCmdEndRenderPass2",
    ),
    (c"VK_KHR_draw_indirect_count", "vkCmdDrawIndirectCount vkCmdDrawIndexedIndirectCount"),
    (c"VK_KHR_dynamic_rendering", "vkCmdBeginRendering vkCmdEndRendering"),
    (c"VK_EXT_host_query_reset", "vkResetQueryPool"),
    (c"VK_EXT_private_data", "vkCreatePrivateDataSlot vkDestroyPrivateDataSlot vkSetPrivateData vkGetPrivateData"),
    (c"VK_KHR_bind_memory2", "vkBindBufferMemory2 vkBindImageMemory2"),
    (
        c"VK_KHR_buffer_device_address",
        "vkGetBufferDeviceAddress vkGetBufferOpaqueCaptureAddress vkGetDeviceMemoryOpaqueCaptureAddress",
    ),
    (
        c"VK_KHR_copy_commands2",
        "vkCmdCopyBuffer2 vkCmdCopyImage2 vkCmdCopyBufferToImage2 vkCmdCopyImageToBuffer2 vkCmdBlitImage2
        vkCmdResolveImage2",
    ),
    (
        c"VK_KHR_descriptor_update_template",
        "vkCreateDescriptorUpdateTemplate vkDestroyDescriptorUpdateTemplate vkUpdateDescriptorSetWithTemplate",
    ),
    (
        c"VK_KHR_device_group",
        "vkGetDeviceGroupPeerMemoryFeatures vkCmdSetDeviceMask vkCmdDispatchBase
        vkGetDeviceGroupPresentCapabilities vkGetDeviceGroupSurfacePresentModes",
    ),
    (
        c"VK_KHR_get_memory_requirements2",
        "vkGetBufferMemoryRequirements2 vkGetImageMemoryRequirements2 vkGetImageSparseMemoryRequirements2",
    ),
    (c"VK_KHR_maintenance1", "vkTrimCommandPool"),
    (c"VK_KHR_maintenance3", "vkGetDescriptorSetLayoutSupport"),
    (
        c"VK_KHR_maintenance4",
        "vkGetDeviceBufferMemoryRequirements vkGetDeviceImageMemoryRequirements
        vkGetDeviceImageSparseMemoryRequirements",
    ),
    (
        c"VK_KHR_synchronization2",
        "vkCmdSetEvent2 vkCmdResetEvent2 vkCmdWaitEvents2 vkCmdPipelineBarrier2 vkCmdWriteTimestamp2 vkQueueSubmit2",
    ),
    (c"VK_KHR_timeline_semaphore", "vkGetSemaphoreCounterValue vkWaitSemaphores vkSignalSemaphore"),
    (c"VK_EXT_device_fault", "vkGetDeviceFaultInfo"),
    (c"VK_EXT_line_rasterization", "vkCmdSetLineStipple"),
    (c"VK_KHR_line_rasterization", "vkCmdSetLineStipple"),
    (
        c"VK_KHR_swapchain",
        "vkCreateSwapchain vkDestroySwapchain vkGetSwapchainImages vkAcquireNextImage vkAcquireNextImage2
        vkQueuePresent vkGetDeviceGroupPresentCapabilities vkGetDeviceGroupSurfacePresentModes",
    ),
    (c"VK_EXT_swapchain_maintenance1", "vkReleaseSwapchainImages"),
    (
        c"VK_KHR_acceleration_structure",
        "vkCreateAccelerationStructure vkDestroyAccelerationStructure vkGetAccelerationStructureDeviceAddress
        vkGetAccelerationStructureBuildSizes vkGetDeviceAccelerationStructureCompatibility
        vkCmdBuildAccelerationStructures vkCmdBuildAccelerationStructuresIndirect vkCmdCopyAccelerationStructure
        vkCmdCopyAccelerationStructureToMemory vkCmdCopyMemoryToAccelerationStructure
        vkCmdWriteAccelerationStructuresProperties vkBuildAccelerationStructures vkCopyAccelerationStructure
        vkCopyAccelerationStructureToMemory vkCopyMemoryToAccelerationStructure
        vkWriteAccelerationStructuresProperties",
    ),
    (
        c"VK_KHR_deferred_host_operations",
        "vkCreateDeferredOperation vkDestroyDeferredOperation vkGetDeferredOperationMaxConcurrency
        vkGetDeferredOperationResult vkDeferredOperationJoin",
    ),
    (c"VK_KHR_present_wait", "vkWaitForPresent"),
    (c"VK_EXT_conditional_rendering", "vkCmdBeginConditionalRendering vkCmdEndConditionalRendering"),
    (c"VK_KHR_map_memory2", "vkMapMemory2 vkUnmapMemory2"),
    (
        c"VK_EXT_mesh_shader",
        "vkCmdDrawMeshTasks vkCmdDrawMeshTasksIndirect vkCmdDrawMeshTasksIndirectCount",
    ),
    (c"VK_EXT_multi_draw", "vkCmdDrawMulti vkCmdDrawMultiIndexed"),
    (
        c"VK_KHR_pipeline_executable_properties",
        "vkGetPipelineExecutableProperties vkGetPipelineExecutableStatistics
        vkGetPipelineExecutableInternalRepresentations",
    ),
    (c"VK_KHR_push_descriptor", "vkCmdPushDescriptorSet vkCmdPushDescriptorSetWithTemplate"),
    (
        c"VK_KHR_maintenance5",
        "vkGetImageSubresourceLayout2 vkGetDeviceImageSubresourceLayout vkGetRenderingAreaGranularity
        vkCmdBindIndexBuffer2",
    ),
    (
        c"VK_KHR_maintenance6",
        "vkCmdBindDescriptorSets2 vkCmdPushConstants2 vkCmdPushDescriptorSet2 vkCmdPushDescriptorSetWithTemplate2",
    ),
];

/// The name without the suffix of an extension, and that suffix.
fn split_suffix(name: &str) -> Option<(&str, &'static str)> {
    ["KHR", "EXT"]
        .into_iter()
        .find_map(|suffix| Some((name.strip_suffix(suffix)?, suffix)))
}

/// An entry point that became core also answers to its name in the extension.
pub fn find(name: &str) -> Option<Function> {
    let core = split_suffix(name).map(|(core, _)| core);
    [name]
        .into_iter()
        .chain(core)
        .find_map(|name| typed(name).or_else(|| untyped(name)))
}

/// Whether its first parameter is an instance or a physical device, or it has no such object at
/// all.
fn is_above_device(name: &str) -> bool {
    [
        "vkCreateInstance",
        "vkDestroyInstance",
        "vkGetInstanceProcAddr",
        "vkCreateDevice",
    ]
    .contains(&name)
        || name.starts_with("vkEnumerate")
        || name.starts_with("vkGetPhysicalDevice")
}

/// Any entry point.
pub unsafe extern "system" fn of_instance(
    _: vk::Instance,
    name: *const c_char,
) -> PFN_vkVoidFunction {
    find(&abi::text(name))
}

/// Only the commands of a device and its children: those of the core, and of the extensions that it
/// has enabled.
unsafe extern "system" fn of_device(device: vk::Device, name: *const c_char) -> PFN_vkVoidFunction {
    let name = abi::text(name);
    let is_available = match split_suffix(&name) {
        None => !is_above_device(&name),
        // This extension is the loader's, which asks only if the application has enabled it.
        Some((stem, _)) if stem.contains("DebugUtils") => true,
        Some((stem, suffix)) => OF_EXTENSIONS.iter().any(|&(extension, stems)| {
            stems.split_ascii_whitespace().any(|known| known == stem)
                && extension.to_bytes()["VK_".len()..].starts_with(suffix.as_bytes())
                && device
                    .get()
                    .extensions
                    .iter()
                    .any(|enabled| **enabled == *extension)
        }),
    };
    find(&name).filter(|_| is_available)
}
