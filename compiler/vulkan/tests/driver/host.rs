//! A device, and a shader that stores what it was given. Objects last until the process ends.

use crate::assembler::assemble;
use ash::prelude::VkResult;
use ash::vk::{self, DescriptorType as Type};

/// Two invocations a workgroup. Invocation `i` stores `%value` in word `i` of set 0, binding 1.
/// Binding 4 is `%uniforms` or `%resource`, whichever it uses.
const SHADER: &str = r#"
    OpCapability Shader
    OpCapability GroupNonUniform
    OpCapability PhysicalStorageBufferAddresses
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "main" %ids %size %out %uniforms %push %resource
    OpExecutionMode %main LocalSize 2 1 1
    OpDecorate %ids BuiltIn GlobalInvocationId
    OpDecorate %size BuiltIn SubgroupSize
    OpDecorate %constant SpecId 7
    OpDecorate %words ArrayStride 4
    OpDecorate %Out Block
    OpMemberDecorate %Out 0 Offset 0
    OpDecorate %Word Block
    OpMemberDecorate %Word 0 Offset 0
    OpDecorate %Push Block
    OpMemberDecorate %Push 0 Offset 0
    OpMemberDecorate %Push 1 Offset 248
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 1
    OpDecorate %uniforms DescriptorSet 0
    OpDecorate %uniforms Binding 4
    OpDecorate %resource DescriptorSet 0
    OpDecorate %resource Binding 4
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %uvec3 = OpTypeVector %uint 3
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %constant = OpSpecConstant %uint 5
    %words = OpTypeRuntimeArray %uint
    %Out = OpTypeStruct %words
    %Word = OpTypeStruct %uint
    %Address = OpTypePointer PhysicalStorageBuffer %uint
    %Push = OpTypeStruct %uint %Address
    TYPES
    %in_uvec3 = OpTypePointer Input %uvec3
    %in_uint = OpTypePointer Input %uint
    %to_out = OpTypePointer StorageBuffer %Out
    %out_uint = OpTypePointer StorageBuffer %uint
    %to_uniforms = OpTypePointer Uniform %Word
    %uniform_uint = OpTypePointer Uniform %uint
    %to_push = OpTypePointer PushConstant %Push
    %push_uint = OpTypePointer PushConstant %uint
    %push_address = OpTypePointer PushConstant %Address
    %to_resource = OpTypePointer UniformConstant %Resource
    %ids = OpVariable %in_uvec3 Input
    %size = OpVariable %in_uint Input
    %out = OpVariable %to_out StorageBuffer
    %uniforms = OpVariable %to_uniforms Uniform
    %push = OpVariable %to_push PushConstant
    %resource = OpVariable %to_resource UniformConstant
    %main = OpFunction %void None %function
    %start = OpLabel
    %all_ids = OpLoad %uvec3 %ids
    %id = OpCompositeExtract %uint %all_ids 0
    VALUE
    %place = OpAccessChain %out_uint %out %zero %id
    OpStore %place %value
    OpReturn
    OpFunctionEnd"#;

pub const ID_PLUS_CONSTANT: &str = "%value = OpIAdd %uint %id %constant";
pub const SUBGROUP_SIZE: &str = "%value = OpLoad %uint %size";
pub const UNIFORM: &str =
    "%at = OpAccessChain %uniform_uint %uniforms %zero \n %value = OpLoad %uint %at";
pub const PUSHED: &str = "%at = OpAccessChain %push_uint %push %zero \n %value = OpLoad %uint %at";
pub const AT_PUSHED_ADDRESS: &str = "%at = OpAccessChain %push_address %push %one \n %address = OpLoad %Address %at \n %value = OpLoad %uint %address Aligned 4";

pub const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
pub const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

pub fn source(value: &str) -> String {
    let types = "%Resource = OpTypeSampler";
    SHADER.replace("TYPES", types).replace("VALUE", value)
}

pub fn module(value: &str) -> Vec<u32> {
    assemble(&source(value))
}

/// `types` must declare `%Resource`.
pub fn module_with(types: &str, value: &str) -> Vec<u32> {
    assemble(&SHADER.replace("TYPES", types).replace("VALUE", value))
}

pub fn binding(number: u32, kind: Type, count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    vk::DescriptorSetLayoutBinding::default()
        .binding(number)
        .descriptor_type(kind)
        .descriptor_count(count)
        .stage_flags(COMPUTE)
}

pub struct Buffer {
    pub handle: vk::Buffer,
    pub mapped: *const [u32],
}

impl Buffer {
    pub fn words(&self) -> Vec<u32> {
        unsafe { (*self.mapped).to_vec() }
    }

    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo {
            buffer: self.handle,
            offset: 0,
            range: vk::WHOLE_SIZE,
        }
    }
}

pub struct Host {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queues: [vk::Queue; 2],
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
    /// Eight words, which are bound in `set`.
    pub out: Buffer,
    pub set: vk::DescriptorSet,
}

unsafe fn buffer(device: &ash::Device, words: &[u32]) -> Buffer {
    let handle = device
        .create_buffer(
            &vk::BufferCreateInfo::default().size(size_of_val(words) as u64),
            None,
        )
        .unwrap();
    let needs = device.get_buffer_memory_requirements(handle);
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size + 64)
        .memory_type_index(1);
    let memory = device.allocate_memory(&info, None).unwrap();
    device.bind_buffer_memory(handle, memory, 64).unwrap();
    let first = device
        .map_memory(memory, 64, vk::WHOLE_SIZE, Default::default())
        .unwrap()
        .cast::<u32>();
    assert_eq!(first.addr() % 64, 0);
    first.copy_from(words.as_ptr(), words.len());
    Buffer {
        handle,
        mapped: std::ptr::slice_from_raw_parts(first, words.len()),
    }
}

impl Host {
    pub unsafe fn new() -> Self {
        Self::with_uniforms(Type::UNIFORM_BUFFER, 1)
    }

    /// The layout is an image, the output, two unused buffers at binding 3, and these at binding 4.
    pub unsafe fn with_uniforms(kind: Type, count: u32) -> Self {
        let entry = ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr: vulkan_shc::vk_icdGetInstanceProcAddr,
        });
        let instance = entry.create_instance(&Default::default(), None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let families = [0, 1].map(|family| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])
        });
        let extensions = [
            c"VK_EXT_device_fault",
            c"VK_KHR_pipeline_executable_properties",
            c"VK_KHR_maintenance1",
            c"VK_KHR_push_descriptor",
            c"VK_EXT_robustness2",
            c"VK_EXT_conditional_rendering",
            c"VK_KHR_map_memory2",
            c"VK_KHR_swapchain",
            c"VK_EXT_swapchain_maintenance1",
            c"VK_KHR_present_wait",
        ];
        let mut extensions = extensions.map(|name| name.as_ptr()).to_vec();
        if kind == Type::ACCELERATION_STRUCTURE_KHR {
            extensions.push(c"VK_KHR_acceleration_structure".as_ptr());
        }
        let offered = instance.enumerate_device_extension_properties(physical);
        let meshes = ash::ext::mesh_shader::NAME;
        if (offered.unwrap().iter()).any(|it| it.extension_name_as_c_str() == Ok(meshes)) {
            extensions.push(meshes.as_ptr());
        }
        let mut nulls = vk::PhysicalDeviceRobustness2FeaturesEXT::default().null_descriptor(true);
        let info = vk::DeviceCreateInfo::default()
            .push_next(&mut nulls)
            .queue_create_infos(&families)
            .enabled_extension_names(&extensions);
        let device = instance.create_device(physical, &info, None).unwrap();
        let out = buffer(&device, &[0; 8]);
        let queues = [0, 1].map(|family| device.get_device_queue(family, 0));
        let mut host = Self {
            entry,
            instance,
            physical,
            device,
            queues,
            layout: Default::default(),
            set_layout: Default::default(),
            out,
            set: Default::default(),
        };
        host.lay_out(&[
            binding(4, kind, count),
            binding(0, Type::STORAGE_IMAGE, 1),
            binding(1, Type::STORAGE_BUFFER, 1),
            binding(3, Type::UNIFORM_BUFFER, 2),
        ]);
        host
    }

    /// Replaces the layouts and the set. Binding 1 must be for the output.
    pub unsafe fn lay_out(&mut self, bindings: &[vk::DescriptorSetLayoutBinding]) {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        self.set_layout = self
            .device
            .create_descriptor_set_layout(&info, None)
            .unwrap();
        let sets = [self.set_layout];
        let ranges = [vk::PushConstantRange {
            stage_flags: COMPUTE,
            offset: 0,
            size: 256,
        }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&ranges);
        self.layout = self.device.create_pipeline_layout(&info, None).unwrap();
        self.set = self.new_set();
        self.write(self.set, (1, 0), Type::STORAGE_BUFFER, &[self.out.whole()]);
    }

    pub unsafe fn buffer(&self, words: &[u32]) -> Buffer {
        buffer(&self.device, words)
    }

    pub unsafe fn new_set(&self) -> vk::DescriptorSet {
        let pool = self
            .device
            .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1), None)
            .unwrap();
        let layouts = [self.set_layout];
        self.device
            .allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(pool)
                    .set_layouts(&layouts),
            )
            .unwrap()[0]
    }

    pub unsafe fn write(
        &self,
        set: vk::DescriptorSet,
        (binding, element): (u32, u32),
        kind: Type,
        buffers: &[vk::DescriptorBufferInfo],
    ) {
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .dst_array_element(element);
        self.device
            .update_descriptor_sets(&[write.descriptor_type(kind).buffer_info(buffers)], &[]);
    }

    pub unsafe fn pipeline_info(&self, code: &[u32]) -> vk::ComputePipelineCreateInfo<'static> {
        let module = self
            .device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)
            .unwrap();
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(COMPUTE)
            .module(module)
            .name(c"main");
        vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(self.layout)
    }

    pub unsafe fn create(
        &self,
        cache: vk::PipelineCache,
        info: vk::ComputePipelineCreateInfo,
    ) -> VkResult<vk::Pipeline> {
        self.device
            .create_compute_pipelines(cache, &[info], None)
            .map(|made| made[0])
            .map_err(|(_, error)| error)
    }

    pub unsafe fn pipeline(&self, value: &str) -> vk::Pipeline {
        self.create(
            vk::PipelineCache::null(),
            self.pipeline_info(&module(value)),
        )
        .unwrap()
    }

    pub unsafe fn record(
        &self,
        level: vk::CommandBufferLevel,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let pool = self
            .device
            .create_command_pool(&Default::default(), None)
            .unwrap();
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .level(level)
            .command_buffer_count(1);
        let commands = self.device.allocate_command_buffers(&info).unwrap()[0];
        self.device
            .begin_command_buffer(commands, &Default::default())
            .unwrap();
        record(commands);
        self.device.end_command_buffer(commands).unwrap();
        commands
    }

    pub unsafe fn bind(&self, commands: vk::CommandBuffer, pipeline: vk::Pipeline) {
        self.device.cmd_bind_pipeline(commands, POINT, pipeline);
        self.device
            .cmd_bind_descriptor_sets(commands, POINT, self.layout, 0, &[self.set], &[]);
    }

    pub unsafe fn submit(
        &self,
        fence: vk::Fence,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> VkResult<()> {
        let commands = [self.record(vk::CommandBufferLevel::PRIMARY, record)];
        self.device.queue_submit(
            self.queues[0],
            &[vk::SubmitInfo::default().command_buffers(&commands)],
            fence,
        )
    }

    /// Gives the output's words.
    pub unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer)) -> VkResult<Vec<u32>> {
        self.submit(vk::Fence::null(), record)?;
        self.device.device_wait_idle().map(|()| self.out.words())
    }

    /// Gives what the first invocation stores.
    pub unsafe fn first_value(&self, pipeline: vk::Pipeline) -> u32 {
        self.run(|commands| {
            self.bind(commands, pipeline);
            self.device.cmd_dispatch(commands, 1, 1, 1);
        })
        .unwrap()[0]
    }
}
