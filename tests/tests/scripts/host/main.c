// Runs the dispatches and draws of a test script on a Vulkan driver. mod.rs writes each to standard
// input as 32-bit words: a Request, each Module with its code and entry point, the push constants,
// each Resource with its bytes, each Descriptor, what structures.h reads for each that is an
// acceleration structure, and for a draw what draw.h reads. The resources' bytes come back on standard output.
//
// Usage: host [WAVE_SIZE FOLDER]
//
// With the arguments the driver is RADV on a mock kernel driver, which executes nothing. What RADV
// makes of each draw is then written to files in the folder, for radv.py.
//
// Objects live until the process ends. Any failure ends it.

#include "objects.h"

#include "draw.h"
#include "structures.h"

typedef struct {
    uint32_t is_draw, groups[3];
    uint32_t modules, push_bytes, resources, descriptors;
} Request;

typedef struct {
    uint32_t stage, code_bytes, entry_bytes;
} Module;

static VkPipelineShaderStageCreateInfo read_stage(void) {
    Module sizes;
    read_into(&sizes, sizeof sizes);
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = sizes.code_bytes,
                                       .pCode = read_new(sizes.code_bytes)};
    VkPipelineShaderStageCreateInfo info = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = sizes.stage,
                                            .pName = read_new(sizes.entry_bytes)};
    CHECK(vkCreateShaderModule(device, &module, NULL, &info.module));
    return info;
}

static void dispatch(const Request *request, VkPipelineShaderStageCreateInfo stage, VkPipelineLayout layout) {
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = stage, .layout = layout};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, request->groups[0], request->groups[1], request->groups[2]);
}

static void run(const Request *request) {
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
    for (uint32_t i = 0; i < request->modules; i++) stages[i] = read_stage();
    const void *push = read_new(request->push_bytes);

    begin_commands();
    Object *used[MAX_RESOURCES];
    for (uint32_t i = 0; i < request->resources; i++) {
        used[i] = read_resource();
        copy_levels(used[i], TO_IMAGE);
    }
    await_earlier_commands();
    // RADV may draw to prepare an image, so the script's draw is submitted apart from that.
    carry_out_commands();

    begin_commands();
    VkPipelineLayout layout =
        bind_sets(request->is_draw ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE,
                  read_new(request->descriptors * sizeof(Descriptor)), request->descriptors, request->push_bytes);
    if (request->push_bytes) vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, request->push_bytes, push);
    if (request->is_draw)
        draw(stages, request->modules, layout);
    else
        dispatch(request, stages[0], layout);
    await_earlier_commands();

    for (uint32_t i = 0; i < request->resources; i++) copy_levels(used[i], TO_BUFFER);
    await_earlier_commands();
    carry_out_commands();
    if (request->is_draw && capture.folder) finish_capture();
    for (uint32_t i = 0; i < request->resources; i++) fwrite(used[i]->bytes, 1, used[i]->shape.bytes, stdout);
    fflush(stdout);
}

int main(int count, char **arguments) {
    if (count == 3) capture = (Capture){.wave_size = atoi(arguments[1]), .folder = arguments[2]};
    open_device();
    Request request;
    while (fread(&request, sizeof request, 1, stdin)) run(&request);
    return 0;
}
