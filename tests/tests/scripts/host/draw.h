// The host's draws. Each is a Draw, its viewports, a Target for each colour and one for depth and
// stencil, each Input with its bytes, and the bytes of the indices.

#include "kernel.h"

enum { MAX_COLOURS = 8, MAX_INPUTS = 32, MAX_LISTINGS = 8, MAX_STAGES = 6 };

typedef struct {
    VkExtent2D extent;
    uint32_t layers, view_mask, topology, restarts;
    uint32_t polygon_mode, cull_mode, front_face, clamps_depth, has_bias;
    float bias_constant, bias_clamp, bias_slope, line_width;
    uint32_t samples, shades_samples, sample_mask, alpha_to_coverage;
    uint32_t tests_depth, writes_depth, depth_compare, tests_stencil;
    VkStencilOpState front, back;
    VkPipelineColorBlendAttachmentState blend;
    float blend_constants[4];
    uint32_t viewports, colours, inputs, index_size, index_bytes;
    uint32_t first_vertex, count, first_instance, instances, patch_points;
    uint32_t is_of_meshes, grid[3];
} Draw;

// Samples cannot be copied to the device, so a multisampled image is cleared to its first value.
typedef struct {
    uint32_t resource, level, resolve, is_cleared;
    VkClearValue value;
} Target;

typedef struct {
    VkVertexInputAttributeDescription attribute;
    VkVertexInputBindingDescription binding;
    uint32_t bytes;
} Input;

// What dynamic rendering must know of the attachments.
typedef struct {
    VkFormat formats[MAX_COLOURS];
    VkRenderingAttachmentInfo colours[MAX_COLOURS], depth_stencil;
    VkPipelineRenderingCreateInfo of_pipeline;
    VkRenderingInfo of_pass;
} Attachments;

// The files of the Nth draw have names that start with N.
static FILE *capture_file(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%u.%s", capture.folder, capture.draws, name);
    FILE *file = fopen(path, "w");
    require(file != NULL, path);
    return file;
}

static void capture_bytes(const char *name, const void *bytes, size_t count) {
    FILE *file = capture_file(name);
    require(fwrite(bytes, 1, count, file) == count && !fclose(file), name);
}

// Two merged stages have the name of the later. A second executable of one stage is its copy shader.
static const char *name_of(const VkPipelineExecutablePropertiesKHR *all, uint32_t index) {
    const char *names[] = {"vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh"};
    for (uint32_t i = 0; i < index; i++)
        if (all[i].stages & all[index].stages) return "copy";
    return names[31 - __builtin_clz(all[index].stages)];
}

// RADV lists the NIR first, and then ACO's IR.
static void capture_listings(VkPipeline pipeline, uint32_t executable, const char *stage) {
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR list =
        (PFN_vkGetPipelineExecutableInternalRepresentationsKHR)vkGetDeviceProcAddr(
            device, "vkGetPipelineExecutableInternalRepresentationsKHR");
    VkPipelineExecutableInfoKHR info = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR), NULL, pipeline, executable};
    VkPipelineExecutableInternalRepresentationKHR listings[MAX_LISTINGS];
    uint32_t count = MAX_LISTINGS;
    for (uint32_t i = 0; i < count; i++)
        listings[i] = (VkPipelineExecutableInternalRepresentationKHR){TYPE(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR)};
    CHECK(list(device, &info, &count, listings));
    for (uint32_t i = 0; i < count; i++) listings[i].pData = calloc(listings[i].dataSize + 1, 1);
    CHECK(list(device, &info, &count, listings));
    for (int i = 0; i < 2; i++) {
        char name[16];
        snprintf(name, sizeof name, "%s.%s", stage, i ? "aco" : "bare");
        capture_bytes(name, listings[i].pData, strlen(listings[i].pData));
    }
}

// A pipeline whose listings are kept stays out of the cache, so it is made twice.
static VkPipeline captured_pipeline(VkGraphicsPipelineCreateInfo info) {
    VkPipelineCacheCreateInfo cache_info = {TYPE(PIPELINE_CACHE_CREATE_INFO)};
    VkPipelineCache cache;
    CHECK(vkCreatePipelineCache(device, &cache_info, NULL, &cache));
    VkPipeline pipeline, listed;
    CHECK(vkCreateGraphicsPipelines(device, cache, 1, &info, NULL, &pipeline));
    size_t bytes;
    CHECK(vkGetPipelineCacheData(device, cache, &bytes, NULL));
    void *data = malloc(bytes);
    CHECK(vkGetPipelineCacheData(device, cache, &bytes, data));
    capture_bytes("cache", data, bytes);

    info.flags = VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &listed));
    PFN_vkGetPipelineExecutablePropertiesKHR list =
        (PFN_vkGetPipelineExecutablePropertiesKHR)vkGetDeviceProcAddr(device, "vkGetPipelineExecutablePropertiesKHR");
    VkPipelineExecutablePropertiesKHR executables[MAX_STAGES];
    uint32_t count = MAX_STAGES;
    for (uint32_t i = 0; i < count; i++)
        executables[i] = (VkPipelineExecutablePropertiesKHR){TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
    CHECK(list(device, &(VkPipelineInfoKHR){TYPE(PIPELINE_INFO_KHR), NULL, listed}, &count, executables));
    for (uint32_t i = 0; i < count; i++) capture_listings(listed, i, name_of(executables, i));
    return pipeline;
}

static void finish_capture(void) {
    FILE *file = capture_file("writes");
    print_writes_of_first_draw(file);
    require(!fclose(file), "writing the registers");
    capture.draws++;
}

static VkImageView attachment_view(uint32_t resource, uint32_t level, uint32_t layers) {
    const Object *object = &objects[resource];
    if (!object->image) return VK_NULL_HANDLE;
    VkImageViewCreateInfo info = {
        TYPE(IMAGE_VIEW_CREATE_INFO), .image = object->image, .format = object->shape.format,
        .viewType = object->shape.dimensions == 1 ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .subresourceRange = {aspects_of(object->shape.format), level, 1, 0, layers}};
    VkImageView view;
    CHECK(vkCreateImageView(device, &info, NULL, &view));
    return view;
}

static VkRenderingAttachmentInfo read_target(const Draw *state, VkFormat *format) {
    Target target;
    read_into(&target, sizeof target);
    *format = objects[target.resource].shape.format;
    // RADV clears by drawing.
    int is_cleared = target.is_cleared && !capture.folder;
    VkRenderingAttachmentInfo info = {
        TYPE(RENDERING_ATTACHMENT_INFO), .imageView = attachment_view(target.resource, target.level, state->layers),
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .resolveImageView = attachment_view(target.resolve, 0, state->layers), .clearValue = target.value,
        .loadOp = is_cleared ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD};
    if (info.resolveImageView) info.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
    return info;
}

static void read_attachments(const Draw *state, Attachments *all) {
    for (uint32_t i = 0; i < state->colours; i++) all->colours[i] = read_target(state, &all->formats[i]);
    VkFormat format;
    all->depth_stencil = read_target(state, &format);
    int has_depth = aspects_of(format) & VK_IMAGE_ASPECT_DEPTH_BIT;
    int has_stencil = aspects_of(format) & VK_IMAGE_ASPECT_STENCIL_BIT;
    all->of_pipeline = (VkPipelineRenderingCreateInfo){
        TYPE(PIPELINE_RENDERING_CREATE_INFO), .viewMask = state->view_mask,
        .colorAttachmentCount = state->colours, .pColorAttachmentFormats = all->formats,
        .depthAttachmentFormat = has_depth ? format : VK_FORMAT_UNDEFINED,
        .stencilAttachmentFormat = has_stencil ? format : VK_FORMAT_UNDEFINED};
    all->of_pass = (VkRenderingInfo){
        TYPE(RENDERING_INFO), .renderArea.extent = state->extent, .layerCount = state->layers,
        .viewMask = state->view_mask, .colorAttachmentCount = state->colours, .pColorAttachments = all->colours,
        .pDepthAttachment = has_depth ? &all->depth_stencil : NULL,
        .pStencilAttachment = has_stencil ? &all->depth_stencil : NULL};
}

static VkBuffer read_buffer(uint32_t bytes) {
    Object object = {.shape.bytes = bytes};
    create_buffer(&object);
    read_into(object.bytes, bytes);
    return object.buffer;
}

// Binds the vertex buffers too.
static VkPipelineVertexInputStateCreateInfo read_inputs(uint32_t count) {
    static VkVertexInputAttributeDescription attributes[MAX_INPUTS];
    static VkVertexInputBindingDescription bindings[MAX_INPUTS];
    for (uint32_t i = 0; i < count; i++) {
        Input input;
        read_into(&input, sizeof input);
        attributes[i] = input.attribute;
        bindings[i] = input.binding;
        VkBuffer buffer = read_buffer(input.bytes);
        vkCmdBindVertexBuffers(commands, input.binding.binding, 1, &buffer, &(VkDeviceSize){0});
    }
    return (VkPipelineVertexInputStateCreateInfo){
        TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), .vertexBindingDescriptionCount = count,
        .pVertexBindingDescriptions = bindings, .vertexAttributeDescriptionCount = count,
        .pVertexAttributeDescriptions = attributes};
}

// Adds the fixed-function state to what `info` has.
static VkPipeline create_pipeline(const Draw *state, const VkViewport *viewports, VkGraphicsPipelineCreateInfo info) {
    VkRect2D *scissors = calloc(state->viewports, sizeof *scissors);
    for (uint32_t i = 0; i < state->viewports; i++) scissors[i].extent = state->extent;
    VkPipelineColorBlendAttachmentState blends[MAX_COLOURS];
    for (uint32_t i = 0; i < state->colours; i++) blends[i] = state->blend;
    const float *constants = state->blend_constants;

    info.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
        TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = state->topology,
        .primitiveRestartEnable = state->restarts};
    info.pTessellationState = &(VkPipelineTessellationStateCreateInfo){
        TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = state->patch_points};
    info.pViewportState = &(VkPipelineViewportStateCreateInfo){
        TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = state->viewports, .pViewports = viewports,
        .scissorCount = state->viewports, .pScissors = scissors};
    info.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
        TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .depthClampEnable = state->clamps_depth,
        .polygonMode = state->polygon_mode, .cullMode = state->cull_mode, .frontFace = state->front_face,
        .depthBiasEnable = state->has_bias, .depthBiasConstantFactor = state->bias_constant,
        .depthBiasClamp = state->bias_clamp, .depthBiasSlopeFactor = state->bias_slope,
        .lineWidth = state->line_width};
    info.pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
        TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = state->samples,
        .sampleShadingEnable = state->shades_samples, .minSampleShading = 1, .pSampleMask = &state->sample_mask,
        .alphaToCoverageEnable = state->alpha_to_coverage};
    info.pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){
        TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), .depthTestEnable = state->tests_depth,
        .depthWriteEnable = state->writes_depth, .depthCompareOp = state->depth_compare,
        .stencilTestEnable = state->tests_stencil, .front = state->front, .back = state->back};
    info.pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
        TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = state->colours, .pAttachments = blends,
        .blendConstants = {constants[0], constants[1], constants[2], constants[3]}};
    if (capture.folder) return captured_pipeline(info);
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static void draw(VkPipelineShaderStageCreateInfo *stages, uint32_t stage_count, VkPipelineLayout layout) {
    Draw state;
    read_into(&state, sizeof state);
    const VkViewport *viewports = read_new(state.viewports * sizeof *viewports);
    Attachments attachments;
    read_attachments(&state, &attachments);
    VkPipelineVertexInputStateCreateInfo inputs = read_inputs(state.inputs);

    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave = {
        TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO), .requiredSubgroupSize = capture.wave_size};
    for (uint32_t i = 0; i < stage_count; i++) stages[i].pNext = capture.folder ? &wave : NULL;
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO), .pNext = &attachments.of_pipeline, .stageCount = stage_count,
        .pStages = stages, .pVertexInputState = &inputs, .layout = layout};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, create_pipeline(&state, viewports, info));

    vkCmdBeginRendering(commands, &attachments.of_pass);
    if (state.is_of_meshes) {
        PFN_vkCmdDrawMeshTasksEXT draw_tasks = (PFN_vkCmdDrawMeshTasksEXT)vkGetDeviceProcAddr(device, "vkCmdDrawMeshTasksEXT");
        draw_tasks(commands, state.grid[0], state.grid[1], state.grid[2]);
    } else if (state.index_size) {
        const VkIndexType types[] = {[1] = VK_INDEX_TYPE_UINT8_EXT, [2] = VK_INDEX_TYPE_UINT16, [4] = VK_INDEX_TYPE_UINT32};
        vkCmdBindIndexBuffer(commands, read_buffer(state.index_bytes), 0, types[state.index_size]);
        vkCmdDrawIndexed(commands, state.count, state.instances, 0, state.first_vertex, state.first_instance);
    } else {
        vkCmdDraw(commands, state.count, state.instances, state.first_vertex, state.first_instance);
    }
    vkCmdEndRendering(commands);
}
