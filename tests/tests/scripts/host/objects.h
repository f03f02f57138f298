// The host's device, and its buffers, images, samplers and descriptors.

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) require((call) == VK_SUCCESS, #call)

enum { MAX_RESOURCES = 256, MAX_SETS = 8, MAX_DESCRIPTORS = 256, NO_RESOURCE = MAX_RESOURCES };

// There is a folder only if the driver is RADV.
typedef struct {
    const char *folder;
    uint32_t wave_size, draws;
} Capture;

// A buffer has no dimensions.
typedef struct {
    uint32_t index, bytes, dimensions, format;
    VkExtent3D extent;
    uint32_t layers, levels, samples, block_bytes, block_side, is_sparse, is_resident;
} Resource;

typedef struct {
    uint32_t type, format;
    VkComponentMapping swizzle;
    uint32_t base_level, levels, base_layer, layers;
} View;

typedef struct {
    uint32_t mag_filter, min_filter, mip_filter, address[3];
    uint32_t compares, compare_op, border, unnormalized, reduction;
    float bias, min_lod, max_lod;
} Sampler;

// They come in the order of their sets, bindings and elements.
typedef struct {
    uint32_t set, binding, element, type, resource, offset, range;
    View view;
    Sampler sampler;
} Descriptor;

// An image's bytes pass through its buffer. Those of a multisampled image cannot be copied, so they
// stay on the device from one request to the next.
typedef struct {
    Resource shape;
    VkBuffer buffer;
    void *bytes;
    VkImage image;
} Object;

// VkImageViewSlicedCreateInfoEXT, which Debian 12's headers lack.
typedef struct {
    uint32_t sType;
    const void *pNext;
    uint32_t first, count;
} Slices;
enum { SLICES_TYPE = 1000418001 };

static Capture capture;
static VkPhysicalDevice gpu;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static Object objects[MAX_RESOURCES + 1];

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "the Vulkan host failed at: %s\n", what);
        exit(1);
    }
}

static void read_into(void *place, size_t bytes) {
    require(fread(place, 1, bytes, stdin) == bytes, "reading a request");
}

// A zero follows the bytes, so that they can be a string.
static void *read_new(size_t bytes) {
    void *place = calloc(bytes + 1, 1);
    read_into(place, bytes);
    return place;
}

// The first device, with all of its extensions and the features that scripts use.
static void open_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t count = 1;
    require(vkEnumeratePhysicalDevices(instance, &count, &gpu) >= 0 && count, "finding a device");

    static VkExtensionProperties extensions[512];
    static const char *names[512];
    count = 512;
    CHECK(vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++) names[i] = extensions[i].extensionName;

    VkPhysicalDeviceMeshShaderFeaturesEXT meshes = {TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT)};
    VkPhysicalDeviceRobustness2FeaturesEXT robustness = {TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT), &meshes};
    VkPhysicalDeviceIndexTypeUint8FeaturesEXT bytes = {TYPE(PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_EXT), &robustness};
    VkPhysicalDeviceVulkan13Features third = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &bytes};
    VkPhysicalDeviceVulkan12Features second = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &third};
    VkPhysicalDeviceVulkan11Features first = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &second};
    VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), &first};
    VkPhysicalDeviceRayQueryFeaturesKHR queries = {TYPE(PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR), features.pNext};
    VkPhysicalDeviceAccelerationStructureFeaturesKHR structures = {
        TYPE(PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR), &queries};
    if (!capture.folder) features.pNext = &structures;
    vkGetPhysicalDeviceFeatures2(gpu, &features);
    // Robust access would change RADV's table of vertex buffers.
    if (capture.folder) features.features.robustBufferAccess = robustness.robustBufferAccess2 = VK_FALSE;
    // RADV's shaders would count for the queries themselves.
    meshes.meshShaderQueries = meshes.primitiveFragmentShadingRateMeshShader = VK_FALSE;
    float priority = 1;
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                      .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = &features,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = count, .ppEnabledExtensionNames = names};
    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu, &memory);
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
        if (!(needs.memoryTypeBits >> type & 1)) continue;
        if ((memory.memoryTypes[type].propertyFlags & wanted) != wanted) continue;
        VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
        VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .pNext = &flags, .allocationSize = needs.size,
                                     .memoryTypeIndex = type};
        VkDeviceMemory allocation;
        CHECK(vkAllocateMemory(device, &info, NULL, &allocation));
        return allocation;
    }
    require(0, "finding a memory type");
    return VK_NULL_HANDLE;
}

static VkImageAspectFlags aspects_of(VkFormat format) {
    if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT) return VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageAspectFlags depth = format == VK_FORMAT_S8_UINT ? 0 : VK_IMAGE_ASPECT_DEPTH_BIT;
    return depth | (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

static VkImageAspectFlags first_aspect_of(VkFormat format) { return aspects_of(format) & -aspects_of(format); }

static void create_buffer(Object *object) {
    VkBufferCreateInfo info = {
        TYPE(BUFFER_CREATE_INFO), .size = object->shape.bytes,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT};
    CHECK(vkCreateBuffer(device, &info, NULL, &object->buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, object->buffer, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device, object->buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &object->bytes));
}

static void bind_memory(const Object *object) {
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, object->image, &needs);
    VkSparseMemoryBind whole = {.size = needs.size, .memory = allocate(needs, 0)};
    if (!object->shape.is_sparse) {
        CHECK(vkBindImageMemory(device, object->image, whole.memory, 0));
        return;
    }
    VkSparseImageOpaqueMemoryBindInfo bind = {object->image, 1, &whole};
    VkBindSparseInfo info = {TYPE(BIND_SPARSE_INFO), .imageOpaqueBindCount = 1, .pImageOpaqueBinds = &bind};
    CHECK(vkQueueBindSparse(queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

static void create_image(Object *object) {
    const Resource *shape = &object->shape;
    VkImageCreateInfo info = {
        TYPE(IMAGE_CREATE_INFO), .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
        .imageType = shape->dimensions - 1, .format = shape->format, .extent = shape->extent,
        .mipLevels = shape->levels, .arrayLayers = shape->layers, .samples = shape->samples,
        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                 VK_IMAGE_USAGE_SAMPLED_BIT};
    VkFormatProperties format;
    vkGetPhysicalDeviceFormatProperties(gpu, shape->format, &format);
    if (format.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT)
        info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    if (format.optimalTilingFeatures & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT)
        info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    if (format.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT)
        info.usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    if (shape->dimensions == 3) info.flags |= VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT;
    if (shape->layers >= 6 && shape->extent.width == shape->extent.height)
        info.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    if (shape->is_sparse)
        info.flags |= VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT;
    CHECK(vkCreateImage(device, &info, NULL, &object->image));
    if (shape->is_resident) bind_memory(object);

    VkImageMemoryBarrier to_general = {
        TYPE(IMAGE_MEMORY_BARRIER), .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = object->image,
        .subresourceRange = {aspects_of(shape->format), 0, shape->levels, 0, shape->layers}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         0, 0, NULL, 0, NULL, 1, &to_general);
}

static void await_earlier_commands(void) {
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all,
                         0, NULL, 0, NULL);
}

static uint32_t at_level(uint32_t size, uint32_t level) { return size >> level ? size >> level : 1; }

typedef enum { TO_IMAGE, TO_BUFFER } Direction;

// In the buffer each level follows the one before it, without padding. Gives the end of the last.
static VkDeviceSize copy_plane(const Object *object, VkImageAspectFlags aspect, VkDeviceSize offset,
                               Direction direction) {
    const Resource *shape = &object->shape;
    uint32_t block_bytes = aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? 1 : shape->block_bytes;
    for (uint32_t level = 0; level < shape->levels; level++) {
        VkExtent3D extent = {at_level(shape->extent.width, level), at_level(shape->extent.height, level),
                             at_level(shape->extent.depth, level)};
        VkBufferImageCopy region = {
            .bufferOffset = offset, .imageExtent = extent,
            .imageSubresource = {aspect, level, 0, shape->layers}};
        if (direction == TO_IMAGE)
            vkCmdCopyBufferToImage(commands, object->buffer, object->image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
        else
            vkCmdCopyImageToBuffer(commands, object->image, VK_IMAGE_LAYOUT_GENERAL, object->buffer, 1, &region);
        uint32_t columns = (extent.width + shape->block_side - 1) / shape->block_side;
        uint32_t rows = (extent.height + shape->block_side - 1) / shape->block_side;
        offset += (VkDeviceSize)columns * rows * extent.depth * shape->layers * block_bytes;
    }
    return offset;
}

static void copy_levels(const Object *object, Direction direction) {
    const Resource *shape = &object->shape;
    if (!shape->dimensions || shape->samples > 1 || !shape->is_resident || capture.folder) return;
    VkImageAspectFlags first = first_aspect_of(shape->format);
    VkDeviceSize end = copy_plane(object, first, 0, direction);
    if (aspects_of(shape->format) != first) copy_plane(object, VK_IMAGE_ASPECT_STENCIL_BIT, end, direction);
}

static VkImageView image_view(const Object *object, const View *view) {
    if (!object->image) return VK_NULL_HANDLE;
    VkImageViewCreateInfo info = {
        TYPE(IMAGE_VIEW_CREATE_INFO), .image = object->image, .viewType = view->type,
        .format = view->format, .components = view->swizzle,
        .subresourceRange = {first_aspect_of(view->format), view->base_level, view->levels, view->base_layer,
                             view->layers}};
    Slices slices = {SLICES_TYPE, NULL, view->base_layer, view->layers};
    if (view->type == VK_IMAGE_VIEW_TYPE_3D) {
        info.subresourceRange.baseArrayLayer = 0;
        info.subresourceRange.layerCount = 1;
        // No layers stand for all slices.
        if (view->layers) info.pNext = &slices;
    }
    VkImageView made;
    CHECK(vkCreateImageView(device, &info, NULL, &made));
    return made;
}

static VkSampler sampler(const Sampler *state) {
    VkSamplerReductionModeCreateInfo reduction = {TYPE(SAMPLER_REDUCTION_MODE_CREATE_INFO),
                                                  .reductionMode = state->reduction};
    VkSamplerCreateInfo info = {
        TYPE(SAMPLER_CREATE_INFO), .pNext = &reduction, .magFilter = state->mag_filter,
        .minFilter = state->min_filter, .mipmapMode = state->mip_filter,
        .addressModeU = state->address[0], .addressModeV = state->address[1],
        .addressModeW = state->address[2], .mipLodBias = state->bias, .compareEnable = state->compares,
        .compareOp = state->compare_op, .minLod = state->min_lod, .maxLod = state->max_lod,
        .borderColor = state->border, .unnormalizedCoordinates = state->unnormalized};
    VkSampler made;
    CHECK(vkCreateSampler(device, &info, NULL, &made));
    return made;
}

static VkAccelerationStructureKHR read_scene(void);

static void write_descriptor(VkDescriptorSet set, const Descriptor *descriptor) {
    const Object *object = &objects[descriptor->resource];
    VkDescriptorBufferInfo buffer = {object->buffer, descriptor->offset,
                                     object->buffer ? descriptor->range : VK_WHOLE_SIZE};
    VkDescriptorImageInfo image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkBufferView texels = VK_NULL_HANDLE;
    VkBufferViewCreateInfo texels_info = {TYPE(BUFFER_VIEW_CREATE_INFO), .buffer = object->buffer,
                                          .format = descriptor->view.format,
                                          .offset = descriptor->offset, .range = descriptor->range};
    VkAccelerationStructureKHR scene = VK_NULL_HANDLE;
    VkWriteDescriptorSetAccelerationStructureKHR scenes = {TYPE(WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR),
                                                           .accelerationStructureCount = 1,
                                                           .pAccelerationStructures = &scene};
    switch (descriptor->type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        image.sampler = sampler(&descriptor->sampler);
        image.imageView = image_view(object, &descriptor->view);
        break;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
        image.imageView = image_view(object, &descriptor->view);
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        if (object->buffer) CHECK(vkCreateBufferView(device, &texels_info, NULL, &texels));
        break;
    }
    VkWriteDescriptorSet write = {
        TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .dstBinding = descriptor->binding,
        .dstArrayElement = descriptor->element, .descriptorCount = 1, .descriptorType = descriptor->type,
        .pImageInfo = &image, .pBufferInfo = &buffer, .pTexelBufferView = &texels};
    if (descriptor->type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
        scene = read_scene();
        write.pNext = &scenes;
    }
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

// Makes and binds the sets, and gives the pipeline's layout.
static VkPipelineLayout bind_sets(VkPipelineBindPoint point, const Descriptor *descriptors, uint32_t count,
                                  uint32_t push_bytes) {
    const Descriptor *end = descriptors + count;
    uint32_t set_count = count ? end[-1].set + 1 : 1;
    require(set_count <= MAX_SETS && count <= MAX_DESCRIPTORS, "the size of the layout");
    VkDescriptorSetLayout layouts[MAX_SETS];
    for (uint32_t set = 0; set < set_count; set++) {
        VkDescriptorSetLayoutBinding bindings[MAX_DESCRIPTORS];
        VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .pBindings = bindings};
        for (const Descriptor *next = descriptors; next < end; next++) {
            if (next->set != set) continue;
            if (next->element == 0) info.bindingCount++;
            bindings[info.bindingCount - 1] = (VkDescriptorSetLayoutBinding){
                next->binding, next->type, next->element + 1, VK_SHADER_STAGE_ALL, NULL};
        }
        CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &layouts[set]));
    }

    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER + 2];
    uint32_t type_count = sizeof sizes / sizeof *sizes;
    for (uint32_t type = 0; type < type_count; type++)
        sizes[type] = (VkDescriptorPoolSize){type, count + 1};
    sizes[type_count - 1].type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    VkDescriptorPoolCreateInfo pool_info = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = set_count,
                                            .poolSizeCount = type_count, .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo sets_info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
                                             .descriptorSetCount = set_count, .pSetLayouts = layouts};
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &sets_info.descriptorPool));
    VkDescriptorSet sets[MAX_SETS];
    CHECK(vkAllocateDescriptorSets(device, &sets_info, sets));
    for (const Descriptor *next = descriptors; next < end; next++) write_descriptor(sets[next->set], next);

    VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, push_bytes};
    VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = set_count,
                                       .pSetLayouts = layouts, .pushConstantRangeCount = push.size > 0,
                                       .pPushConstantRanges = &push};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
    vkCmdBindDescriptorSets(commands, point, layout, 0, set_count, sets, 0, NULL);
    return layout;
}

static void begin_commands(void) {
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO)};
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO)};
    CHECK(vkBeginCommandBuffer(commands, &begin));
}

static void carry_out_commands(void) {
    CHECK(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

static Object *read_resource(void) {
    Resource shape;
    read_into(&shape, sizeof shape);
    require(shape.index < MAX_RESOURCES, "the number of resources");
    Object *object = &objects[shape.index];
    if (!object->buffer) {
        object->shape = shape;
        create_buffer(object);
        if (shape.dimensions) create_image(object);
    }
    read_into(object->bytes, shape.bytes);
    return object;
}
