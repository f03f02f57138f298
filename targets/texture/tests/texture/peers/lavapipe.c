// Has lavapipe read, write and blit images.

#include "host.h"

enum Request { SHADER, DISPATCH, BLIT, FEATURES };

#define BUFFER_BYTES (1u << 22)
#define MOST_SHADERS 1024
#define GENERAL VK_IMAGE_LAYOUT_GENERAL

static VkQueue queue;
static VkCommandBuffer commands;
static VkBuffer buffer;
static void *mapped;

// A shader has a sampled image at binding 0, the buffer at 1, and a storage image at 2.
static VkDescriptorSet set;
static VkPipelineLayout layout;
static VkPipeline pipelines[MOST_SHADERS];
static uint32_t shaders;

typedef struct {
    VkImageCreateInfo info;
    VkImageAspectFlags aspect;
    VkImage handle;
    VkDeviceMemory memory;
} Image;

static void begin(void) { CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)})); }

static void run(void) {
    CHECK(vkEndCommandBuffer(commands));
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

// Reads a count of bytes, and so many bytes into the buffer.
static uint32_t take_into_buffer(void) {
    uint32_t bytes = take_word();
    require(bytes <= BUFFER_BYTES, "room in the buffer");
    take(mapped, (bytes + 3) & ~3u);
    return bytes;
}

static uint32_t halved(uint32_t size, uint32_t level) { return size >> level ? size >> level : 1; }

static VkBufferImageCopy whole_level(const Image *image, uint32_t level) {
    VkExtent3D size = image->info.extent;
    return (VkBufferImageCopy){
        .imageSubresource = {image->aspect, level, 0, image->info.arrayLayers},
        .imageExtent = {halved(size.width, level), halved(size.height, level), halved(size.depth, level)},
    };
}

// The description, the aspect, and the bytes of each level.
static Image take_filled_image(void) {
    Image image = {.info = take_image(VK_IMAGE_TILING_OPTIMAL)};
    image.aspect = take_word();
    image.info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    CHECK(vkCreateImage(device, &image.info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image.handle, &needs);
    image.memory = allocate(needs.size);
    CHECK(vkBindImageMemory(device, image.handle, image.memory, 0));
    for (uint32_t level = 0; level < image.info.mipLevels; level++) {
        take_into_buffer();
        VkBufferImageCopy copy = whole_level(&image, level);
        begin();
        vkCmdCopyBufferToImage(commands, buffer, image.handle, GENERAL, 1, &copy);
        run();
    }
    return image;
}

// Reads a count of bytes, and answers with so many of level 0.
static void give_image(const Image *image) {
    uint32_t bytes = take_word();
    VkBufferImageCopy copy = whole_level(image, 0);
    begin();
    vkCmdCopyImageToBuffer(commands, image->handle, GENERAL, buffer, 1, &copy);
    run();
    give(mapped, (bytes + 3) & ~3u);
}

static void destroy(const Image *image) {
    vkDestroyImage(device, image->handle, NULL);
    vkFreeMemory(device, image->memory, NULL);
}

static void add_shader(void) {
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = take_into_buffer(), .pCode = mapped};
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = layout,
    };
    CHECK(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
    require(shaders < MOST_SHADERS, "room for a shader");
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipelines[shaders++]));
}

// Runs a workgroup for each record in the buffer. Answers with a storage image, or else the buffer.
static void dispatch(void) {
    VkPipeline pipeline = pipelines[take_word()];
    Image image = take_filled_image();
    int is_storage = image.info.usage & VK_IMAGE_USAGE_STORAGE_BIT;
    VkDescriptorImageInfo view = {.imageView = take_view(image.handle), .imageLayout = GENERAL};
    view.sampler = take_sampler();
    uint32_t groups = take_word();
    uint32_t bytes = take_into_buffer();
    VkWriteDescriptorSet write = {
        TYPE(WRITE_DESCRIPTOR_SET),
        .dstSet = set,
        .dstBinding = is_storage ? 2 : 0,
        .descriptorCount = 1,
        .descriptorType = is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        .pImageInfo = &view,
    };
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    begin();
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, groups, 1, 1);
    run();
    if (is_storage)
        give_image(&image);
    else
        give(mapped, bytes);
    vkDestroySampler(device, view.sampler, NULL);
    vkDestroyImageView(device, view.imageView, NULL);
    destroy(&image);
}

static void blit(void) {
    Image from = take_filled_image();
    Image to = take_filled_image();
    VkImageBlit region;
    take(&region, sizeof region);
    begin();
    vkCmdBlitImage(commands, from.handle, GENERAL, to.handle, GENERAL, 1, &region, take_word());
    run();
    give_image(&to);
    destroy(&from);
    destroy(&to);
}

static void give_features(void) {
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(chip, take_word(), &properties);
    give(&properties.optimalTilingFeatures, 4);
}

static void make_set(void) {
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
        {2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
    };
    VkDescriptorSetLayout set_layout;
    VkDescriptorSetLayoutCreateInfo set_info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 3, .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
    VkPipelineLayoutCreateInfo layout_info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout};
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));

    VkDescriptorPoolSize sizes[3];
    for (int i = 0; i < 3; i++)
        sizes[i] = (VkDescriptorPoolSize){bindings[i].descriptorType, 1};
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 3, .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1, .pSetLayouts = &set_layout};
    CHECK(vkCreateDescriptorPool(device, &pool, NULL, &info.descriptorPool));
    CHECK(vkAllocateDescriptorSets(device, &info, &set));
    VkWriteDescriptorSet write = {
        TYPE(WRITE_DESCRIPTOR_SET),
        .dstSet = set,
        .dstBinding = 1,
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, BUFFER_BYTES},
    };
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

int main(void) {
    VkPhysicalDeviceRobustness2FeaturesEXT robustness = {TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT)};
    const char *extensions[] = {"VK_EXT_robustness2", "VK_EXT_custom_border_color", "VK_EXT_non_seamless_cube_map"};
    open_device(&robustness, extensions, 3);
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    VkDeviceMemory memory = allocate(BUFFER_BYTES);
    CHECK(vkMapMemory(device, memory, 0, BUFFER_BYTES, 0, &mapped));
    buffer = buffer_over(memory, BUFFER_BYTES,
                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    make_set();

    while (has_request()) {
        switch ((enum Request)take_word()) {
        case SHADER: add_shader(); break;
        case DISPATCH: dispatch(); break;
        case BLIT: blit(); break;
        case FEATURES: give_features(); break;
        }
    }
    return 0;
}
