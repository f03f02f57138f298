// What both probes share. A probe reads requests from standard input and answers on standard
// output, all in 32-bit words, and uses the one Vulkan device that its environment names.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) require((call) == VK_SUCCESS, #call)

static VkPhysicalDevice chip;
static VkDevice device;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void take(void *into, size_t bytes) { require(fread(into, 1, bytes, stdin) == bytes, "a whole request"); }
static void give(const void *from, size_t bytes) { fwrite(from, 1, bytes, stdout); }
static int has_request(void) { return ungetc(getchar(), stdin) != EOF; }

static uint32_t take_word(void) {
    uint32_t word;
    take(&word, sizeof word);
    return word;
}

static float take_float(void) {
    float value;
    take(&value, sizeof value);
    return value;
}

// Turns on every core feature that the device has, and those in the chain `features`.
static void open_device(void *features, const char *const *extensions, uint32_t count) {
    VkInstance instance;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t chips = 1;
    vkEnumeratePhysicalDevices(instance, &chips, &chip);
    require(chips == 1, "a device");

    VkPhysicalDeviceVulkan12Features newer = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = features};
    VkPhysicalDeviceFeatures2 all = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &newer};
    vkGetPhysicalDeviceFeatures2(chip, &all);
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {
        TYPE(DEVICE_CREATE_INFO),    .pNext = &all,
        .queueCreateInfoCount = 1,   .pQueueCreateInfos = &queue,
        .enabledExtensionCount = count, .ppEnabledExtensionNames = extensions,
    };
    CHECK(vkCreateDevice(chip, &info, NULL, &device));
}

// Of the first type: the device's own on RADV, and the host's on lavapipe.
static VkDeviceMemory allocate(VkDeviceSize bytes) {
    VkDeviceMemory memory;
    VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO), .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .pNext = &flags, .allocationSize = bytes};
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static VkBuffer buffer_over(VkDeviceMemory memory, VkDeviceSize bytes, VkBufferUsageFlags usage) {
    VkBuffer buffer;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = bytes, .usage = usage};
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    return buffer;
}

static VkImageCreateInfo take_image(VkImageTiling tiling) {
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO), .samples = VK_SAMPLE_COUNT_1_BIT, .tiling = tiling};
    info.imageType = take_word();
    info.format = take_word();
    take(&info.extent, sizeof info.extent);
    info.mipLevels = take_word();
    info.arrayLayers = take_word();
    info.flags = take_word();
    info.usage = take_word();
    return info;
}

static VkImageView take_view(VkImage image) {
    VkImageViewMinLodCreateInfoEXT least = {TYPE(IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT)};
    VkImageViewCreateInfo info = {TYPE(IMAGE_VIEW_CREATE_INFO), .pNext = &least, .image = image};
    info.viewType = take_word();
    info.format = take_word();
    take(&info.components, sizeof info.components);
    take(&info.subresourceRange, sizeof info.subresourceRange);
    least.minLod = take_float();

    // VkImageViewSlicedCreateInfoEXT, which is newer than Debian 12's headers.
    struct {
        VkStructureType type;
        const void *next;
        uint32_t first, count;
    } slices = {.type = 1000418001};
    slices.first = take_word();
    slices.count = take_word();
    if (slices.count)
        least.pNext = &slices;
    VkImageView view;
    CHECK(vkCreateImageView(device, &info, NULL, &view));
    return view;
}

static VkSampler take_sampler(void) {
    VkSamplerCustomBorderColorCreateInfoEXT border = {TYPE(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT)};
    VkSamplerReductionModeCreateInfo reduction = {TYPE(SAMPLER_REDUCTION_MODE_CREATE_INFO), .pNext = &border};
    VkSamplerCreateInfo info = {TYPE(SAMPLER_CREATE_INFO), .pNext = &reduction};
    // Every field from the flags on is a word.
    take(&info.flags, (char *)(&info.unnormalizedCoordinates + 1) - (char *)&info.flags);
    reduction.reductionMode = take_word();
    take(&border.customBorderColor, sizeof border.customBorderColor);
    VkSampler sampler;
    CHECK(vkCreateSampler(device, &info, NULL, &sampler));
    return sampler;
}
