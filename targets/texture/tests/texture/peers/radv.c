// Asks RADV for layouts and descriptors. It executes nothing, so a mock kernel driver will do.
// The first answer is the address at which every image and buffer is bound.

#include "host.h"

enum Request { IMAGE, SAMPLER, TEXEL_BUFFER };

#define MEMORY_BYTES (1u << 30)

static VkDeviceMemory memory;
static VkDeviceAddress address;

static void give_descriptor(VkDescriptorType type, VkDescriptorDataEXT data, size_t bytes) {
    PFN_vkGetDescriptorEXT get = (PFN_vkGetDescriptorEXT)vkGetDeviceProcAddr(device, "vkGetDescriptorEXT");
    VkDescriptorGetInfoEXT info = {TYPE(DESCRIPTOR_GET_INFO_EXT), .type = type, .data = data};
    // A sampled image's descriptor may be followed by that of its mask of samples.
    uint32_t words[16] = {0};
    get(device, &info, sizeof words, words);
    give(words, bytes);
}

// Answers with the size, each level's offset and pitches, and the descriptor.
static void describe_image(void) {
    VkImage image;
    VkImageCreateInfo info = take_image(VK_IMAGE_TILING_LINEAR);
    CHECK(vkCreateImage(device, &info, NULL, &image));
    CHECK(vkBindImageMemory(device, image, memory, 0));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    give(&(uint32_t){needs.size}, 4);
    for (uint32_t level = 0; level < info.mipLevels; level++) {
        VkSubresourceLayout layout;
        vkGetImageSubresourceLayout(device, image, &(VkImageSubresource){VK_IMAGE_ASPECT_COLOR_BIT, level, 0}, &layout);
        give((uint32_t[]){layout.offset, layout.rowPitch, layout.arrayPitch}, 12);
    }
    VkDescriptorImageInfo view = {.imageView = take_view(image), .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    if (info.usage & VK_IMAGE_USAGE_STORAGE_BIT)
        give_descriptor(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, (VkDescriptorDataEXT){.pStorageImage = &view}, 32);
    else
        give_descriptor(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, (VkDescriptorDataEXT){.pSampledImage = &view}, 32);
    vkDestroyImageView(device, view.imageView, NULL);
    vkDestroyImage(device, image, NULL);
}

// Samplers are kept, so each custom border colour takes the table's next entry.
static void describe_sampler(void) {
    VkSampler sampler = take_sampler();
    give_descriptor(VK_DESCRIPTOR_TYPE_SAMPLER, (VkDescriptorDataEXT){.pSampler = &sampler}, 16);
}

static void describe_texel_buffer(void) {
    VkDescriptorAddressInfoEXT info = {TYPE(DESCRIPTOR_ADDRESS_INFO_EXT)};
    info.format = take_word();
    info.address = address + take_word();
    info.range = take_word();
    give_descriptor(VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, (VkDescriptorDataEXT){.pUniformTexelBuffer = &info}, 16);
}

int main(void) {
    VkPhysicalDeviceCustomBorderColorFeaturesEXT borders = {TYPE(PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT)};
    const char *extensions[] = {"VK_EXT_descriptor_buffer", "VK_EXT_custom_border_color", "VK_EXT_image_view_min_lod"};
    open_device(&borders, extensions, 3);
    memory = allocate(MEMORY_BYTES);
    VkBufferDeviceAddressInfo whole = {TYPE(BUFFER_DEVICE_ADDRESS_INFO)};
    whole.buffer = buffer_over(memory, MEMORY_BYTES, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    address = vkGetBufferDeviceAddress(device, &whole);
    give(&address, sizeof address);

    while (has_request()) {
        switch ((enum Request)take_word()) {
        case IMAGE: describe_image(); break;
        case SAMPLER: describe_sampler(); break;
        case TEXEL_BUFFER: describe_texel_buffer(); break;
        }
    }
    return 0;
}
