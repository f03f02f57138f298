// Draws a textured, lit torus on a floor that fills the frame, on the one Vulkan device that the
// environment names. It writes the picture as a PPM file, and prints the least milliseconds that a
// frame took: on the clock, and then of CPU time.
//
// Usage: host VERTEX.spv FRAGMENT.spv FRAMES PICTURE.ppm

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) require((call) == VK_SUCCESS, #call)

enum { SIDE = 256, TEXTURE_LEVELS = 9, RINGS = 32, SIDES = 16 };
enum { TORUS_VERTICES = (RINGS + 1) * (SIDES + 1), INDICES = 6 * (RINGS * SIDES + 1) };
static const VkFormat COLOUR = VK_FORMAT_R8G8B8A8_UNORM;
static const VkFormat DEPTH = VK_FORMAT_D32_SFLOAT;

typedef struct {
    float position[3], normal[3], coords[2];
} Vertex;

// The contents of the one buffer.
typedef struct {
    float projection[16], view[16], light[4];
    Vertex vertices[TORUS_VERTICES + 4];
    uint32_t indices[INDICES];
    // The texture's first level on its way in, and the picture on its way out.
    uint8_t texels[SIDE][SIDE][4];
} Scene;

typedef struct {
    VkImage image;
    VkImageView view;
} Image;

static VkPhysicalDevice chip;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void add_quad(uint32_t *indices, uint32_t first, uint32_t row) {
    uint32_t corners[] = {first, first + 1, first + row, first + row, first + 1, first + row + 1};
    memcpy(indices, corners, sizeof corners);
}

static void describe(Scene *scene) {
    // The eye looks down at the torus, so steeply that it sees no horizon.
    const float near = 0.1, far = 50, zoom = 2, c = cosf(0.9), s = sinf(0.9);
    *scene = (Scene){
        .projection = {[0] = zoom, [5] = -zoom, [10] = far / (near - far), [11] = -1,
                       [14] = near * far / (near - far)},
        .view = {1, 0, 0, 0, 0, c, s, 0, 0, -s, c, 0, 0, 0, -3.4, 1},
        .light = {2, 2, -1, 1},
    };
    for (int ring = 0; ring <= RINGS; ring++) {
        for (int side = 0; side <= SIDES; side++) {
            float u = 2 * M_PI * ring / RINGS, v = 2 * M_PI * side / SIDES;
            float radius = 1 + 0.4 * cosf(v);
            uint32_t first = ring * (SIDES + 1) + side;
            scene->vertices[first] = (Vertex){
                {radius * cosf(u), 0.4 * sinf(v), radius * sinf(u)},
                {cosf(v) * cosf(u), sinf(v), cosf(v) * sinf(u)},
                {3.0 * ring / RINGS, 1.0 * side / SIDES},
            };
            if (ring < RINGS && side < SIDES)
                add_quad(&scene->indices[6 * (ring * SIDES + side)], first, SIDES + 1);
        }
    }
    for (int corner = 0; corner < 4; corner++) {
        float x = corner & 2 ? 12 : -12, z = corner & 1 ? 12 : -12;
        scene->vertices[TORUS_VERTICES + corner] = (Vertex){{x, -0.4, z}, {0, 1, 0}, {x / 2, z / 2}};
    }
    add_quad(&scene->indices[INDICES - 6], TORUS_VERTICES, 2);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            int shade = (x ^ y) & 32 ? 120 : 0;
            uint8_t texel[] = {shade + x / 2, shade + y / 2, 80 + shade, 255};
            memcpy(scene->texels[y][x], texel, sizeof texel);
        }
    }
}

static void open_device(void) {
    VkInstance instance;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t chips = 1;
    vkEnumeratePhysicalDevices(instance, &chips, &chip);
    require(chips == 1, "a device");

    VkPhysicalDeviceVulkan13Features features = {
        TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .dynamicRendering = VK_TRUE};
    VkDeviceQueueCreateInfo queue_info = {
        TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {
        TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
    CHECK(vkCreateDevice(chip, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &pool));
}

// Of the first type, which the host can map on both drivers.
static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static VkBuffer make_buffer(Scene **mapped) {
    VkBuffer buffer;
    VkBufferCreateInfo info = {
        TYPE(BUFFER_CREATE_INFO), .size = sizeof(Scene),
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                 VK_BUFFER_USAGE_INDEX_BUFFER_BIT};
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory = allocate(needs);
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)mapped));
    return buffer;
}

// Also records its move to the general layout, in which it stays.
static Image make_image(VkCommandBuffer commands, VkFormat format, uint32_t levels, VkImageUsageFlags usage) {
    Image made;
    VkImageCreateInfo info = {
        TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {SIDE, SIDE, 1},
        .mipLevels = levels, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateImage(device, &info, NULL, &made.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, made.image, &needs);
    CHECK(vkBindImageMemory(device, made.image, allocate(needs), 0));
    VkImageAspectFlags aspect = format == DEPTH ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageSubresourceRange all = {aspect, 0, levels, 0, 1};
    VkImageViewCreateInfo view = {
        TYPE(IMAGE_VIEW_CREATE_INFO), .image = made.image, .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format,
        .subresourceRange = all};
    CHECK(vkCreateImageView(device, &view, NULL, &made.view));
    VkImageMemoryBarrier layout = {
        TYPE(IMAGE_MEMORY_BARRIER), .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = made.image,
        .subresourceRange = all};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 0, NULL, 0, NULL, 1, &layout);
    return made;
}

static VkCommandBuffer begin(void) {
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {
        TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    return commands;
}

static void barrier(VkCommandBuffer commands) {
    VkMemoryBarrier all = {
        TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

static void end(VkCommandBuffer commands) {
    barrier(commands);
    CHECK(vkEndCommandBuffer(commands));
}

static void run(VkCommandBuffer commands) {
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

static const VkBufferImageCopy TEXELS = {
    .bufferOffset = offsetof(Scene, texels),
    .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
    .imageExtent = {SIDE, SIDE, 1},
};

static void fill_texture(VkCommandBuffer commands, VkBuffer buffer, VkImage texture) {
    VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    barrier(commands);
    vkCmdCopyBufferToImage(commands, buffer, texture, general, 1, &TEXELS);
    for (uint32_t level = 1; level < TEXTURE_LEVELS; level++) {
        int32_t side = SIDE >> level;
        VkImageBlit halving = {
            {VK_IMAGE_ASPECT_COLOR_BIT, level - 1, 0, 1}, {{0, 0, 0}, {2 * side, 2 * side, 1}},
            {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1}, {{0, 0, 0}, {side, side, 1}}};
        barrier(commands);
        vkCmdBlitImage(commands, texture, general, texture, general, 1, &halving, VK_FILTER_LINEAR);
    }
}

// Binds the scene and a trilinear sampler of the texture, and gives their layout.
static VkPipelineLayout bind_descriptors(VkCommandBuffer commands, VkBuffer buffer, VkImageView texture) {
    VkDescriptorPoolSize kinds[] = {
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}};
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, kinds[0].type, 1, VK_SHADER_STAGE_ALL, NULL}, {1, kinds[1].type, 1, VK_SHADER_STAGE_ALL, NULL}};
    VkDescriptorSetLayout set_layout;
    VkDescriptorSetLayoutCreateInfo set_info = {
        TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 2, .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
    VkPipelineLayout layout;
    VkPipelineLayoutCreateInfo info = {
        TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout};
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));

    VkDescriptorPool sets;
    VkDescriptorPoolCreateInfo pool_info = {
        TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 2, .pPoolSizes = kinds};
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &sets));
    VkDescriptorSet set;
    VkDescriptorSetAllocateInfo allocation = {
        TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = sets, .descriptorSetCount = 1,
        .pSetLayouts = &set_layout};
    CHECK(vkAllocateDescriptorSets(device, &allocation, &set));

    VkDescriptorBufferInfo uniforms = {buffer, 0, offsetof(Scene, vertices)};
    VkDescriptorImageInfo image = {VK_NULL_HANDLE, texture, VK_IMAGE_LAYOUT_GENERAL};
    VkSamplerCreateInfo sampler = {
        TYPE(SAMPLER_CREATE_INFO), .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR,
        .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = VK_LOD_CLAMP_NONE};
    CHECK(vkCreateSampler(device, &sampler, NULL, &image.sampler));
    for (uint32_t binding = 0; binding < 2; binding++) {
        VkWriteDescriptorSet write = {
            TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .dstBinding = binding, .descriptorCount = 1,
            .descriptorType = kinds[binding].type, .pBufferInfo = &uniforms, .pImageInfo = &image};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, NULL);
    return layout;
}

static VkPipelineShaderStageCreateInfo load_stage(VkShaderStageFlagBits stage, const char *path) {
    static uint32_t code[1 << 14];
    FILE *file = fopen(path, "rb");
    require(file != NULL, path);
    VkShaderModuleCreateInfo info = {
        TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = fread(code, 1, sizeof code, file), .pCode = code};
    fclose(file);
    VkPipelineShaderStageCreateInfo loaded = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage, .pName = "main"};
    CHECK(vkCreateShaderModule(device, &info, NULL, &loaded.module));
    return loaded;
}

static VkPipeline make_pipeline(VkPipelineLayout layout, const char *vertex, const char *fragment) {
    VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(VK_SHADER_STAGE_VERTEX_BIT, vertex), load_stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
    VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
        {1, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)},
        {2, 0, VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, coords)}};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO), .layout = layout, .stageCount = 2, .pStages = stages,
        .pNext = &(VkPipelineRenderingCreateInfo){
            TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = 1, .pColorAttachmentFormats = &COLOUR,
            .depthAttachmentFormat = DEPTH},
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){
            TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), .vertexBindingDescriptionCount = 1,
            .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){.stride = sizeof(Vertex)},
            .vertexAttributeDescriptionCount = 3, .pVertexAttributeDescriptions = attributes},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
            TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){
            TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .scissorCount = 1,
            .pViewports = &(VkViewport){0, 0, SIDE, SIDE, 0, 1}, .pScissors = &(VkRect2D){.extent = {SIDE, SIDE}}},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
            TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .cullMode = VK_CULL_MODE_BACK_BIT, .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
            TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){
            TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), .depthTestEnable = VK_TRUE, .depthWriteEnable = VK_TRUE,
            .depthCompareOp = VK_COMPARE_OP_LESS},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
            .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}},
    };
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static void clear_and_draw(VkCommandBuffer commands, VkBuffer buffer, VkImageView colour, VkImageView depth) {
    VkRenderingAttachmentInfo colours = {
        TYPE(RENDERING_ATTACHMENT_INFO), .imageView = colour, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    VkRenderingAttachmentInfo depths = colours;
    depths.imageView = depth;
    depths.clearValue.depthStencil.depth = 1;
    VkRenderingInfo info = {
        TYPE(RENDERING_INFO), .renderArea.extent = {SIDE, SIDE}, .layerCount = 1, .colorAttachmentCount = 1,
        .pColorAttachments = &colours, .pDepthAttachment = &depths};
    vkCmdBeginRendering(commands, &info);
    vkCmdBindVertexBuffers(commands, 0, 1, &buffer, &(VkDeviceSize){offsetof(Scene, vertices)});
    vkCmdBindIndexBuffer(commands, buffer, offsetof(Scene, indices), VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, INDICES, 1, 0, 0, 0);
    vkCmdEndRendering(commands);
}

static double milliseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void time_frames(VkCommandBuffer frame, int count) {
    double least_on_clock = INFINITY, least_of_cpu = INFINITY;
    while (count-- > 0) {
        double on_clock = milliseconds(CLOCK_MONOTONIC), of_cpu = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
        run(frame);
        least_on_clock = fmin(least_on_clock, milliseconds(CLOCK_MONOTONIC) - on_clock);
        least_of_cpu = fmin(least_of_cpu, milliseconds(CLOCK_PROCESS_CPUTIME_ID) - of_cpu);
    }
    printf("%.3f %.3f\n", least_on_clock, least_of_cpu);
}

static void save(const Scene *scene, const char *path) {
    FILE *file = fopen(path, "wb");
    require(file != NULL, path);
    fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            fwrite(scene->texels[y][x], 1, 3, file);
    require(fclose(file) == 0, path);
}

int main(int count, char **args) {
    require(count == 5, "usage: host VERTEX.spv FRAGMENT.spv FRAMES PICTURE.ppm");
    open_device();
    Scene *scene;
    VkBuffer buffer = make_buffer(&scene);
    describe(scene);

    VkCommandBuffer setup = begin();
    Image texture = make_image(setup, COLOUR, TEXTURE_LEVELS, VK_IMAGE_USAGE_SAMPLED_BIT);
    Image colour = make_image(setup, COLOUR, 1, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    Image depth = make_image(setup, DEPTH, 1, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    fill_texture(setup, buffer, texture.image);
    end(setup);
    run(setup);

    VkCommandBuffer frame = begin();
    VkPipelineLayout layout = bind_descriptors(frame, buffer, texture.view);
    vkCmdBindPipeline(frame, VK_PIPELINE_BIND_POINT_GRAPHICS, make_pipeline(layout, args[1], args[2]));
    clear_and_draw(frame, buffer, colour.view, depth.view);
    end(frame);
    time_frames(frame, atoi(args[3]));

    VkCommandBuffer copy = begin();
    vkCmdCopyImageToBuffer(copy, colour.image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &TEXELS);
    end(copy);
    run(copy);
    save(scene, args[4]);
    return 0;
}
