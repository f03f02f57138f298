// Builds the acceleration structures that structures.rs describes.

#define EXTENSION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

typedef struct {
    uint32_t type, flags, primitives;
} Geometry;

typedef struct {
    VkBuffer buffer;
    VkDeviceAddress address;
    void *bytes;
} Addressed;

static uint32_t read_count(void) {
    uint32_t count;
    read_into(&count, sizeof count);
    return count;
}

static Addressed addressed_buffer(VkDeviceSize size) {
    Addressed made;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size + 4,
                               .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR |
                                        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR};
    CHECK(vkCreateBuffer(device, &info, NULL, &made.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, made.buffer, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device, made.buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &made.bytes));
    VkBufferDeviceAddressInfo address = {TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = made.buffer};
    made.address = vkGetBufferDeviceAddress(device, &address);
    return made;
}

static Addressed read_addressed(VkDeviceSize size) {
    Addressed made = addressed_buffer(size);
    read_into(made.bytes, size);
    return made;
}

static VkAccelerationStructureKHR build(VkAccelerationStructureTypeKHR level, uint32_t count,
                                        const VkAccelerationStructureGeometryKHR *geometries,
                                        const uint32_t *primitives) {
    VkAccelerationStructureBuildGeometryInfoKHR info = {TYPE(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR),
                                                        .type = level, .geometryCount = count,
                                                        .pGeometries = geometries};
    VkAccelerationStructureBuildSizesInfoKHR sizes = {TYPE(ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR)};
    EXTENSION(vkGetAccelerationStructureBuildSizesKHR)(device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR,
                                                       &info, primitives, &sizes);
    VkAccelerationStructureCreateInfoKHR place = {
        TYPE(ACCELERATION_STRUCTURE_CREATE_INFO_KHR), .type = level, .size = sizes.accelerationStructureSize,
        .buffer = addressed_buffer(sizes.accelerationStructureSize).buffer};
    CHECK(EXTENSION(vkCreateAccelerationStructureKHR)(device, &place, NULL, &info.dstAccelerationStructure));
    info.scratchData.deviceAddress = addressed_buffer(sizes.buildScratchSize).address;

    VkAccelerationStructureBuildRangeInfoKHR *ranges = calloc(count + 1, sizeof *ranges);
    for (uint32_t i = 0; i < count; i++) ranges[i].primitiveCount = primitives[i];
    const VkAccelerationStructureBuildRangeInfoKHR *first_range = ranges;
    EXTENSION(vkCmdBuildAccelerationStructuresKHR)(commands, 1, &info, &first_range);
    await_earlier_commands();
    return info.dstAccelerationStructure;
}

static VkDeviceAddress read_model(void) {
    uint32_t count = read_count();
    VkAccelerationStructureGeometryKHR *geometries = calloc(count + 1, sizeof *geometries);
    uint32_t *primitives = calloc(count + 1, sizeof *primitives);
    for (uint32_t i = 0; i < count; i++) {
        Geometry given;
        read_into(&given, sizeof given);
        primitives[i] = given.primitives;
        geometries[i] = (VkAccelerationStructureGeometryKHR){TYPE(ACCELERATION_STRUCTURE_GEOMETRY_KHR),
                                                             .geometryType = given.type, .flags = given.flags};
        const VkDeviceSize point = 3 * sizeof(float);
        if (given.type == VK_GEOMETRY_TYPE_TRIANGLES_KHR)
            geometries[i].geometry.triangles = (VkAccelerationStructureGeometryTrianglesDataKHR){
                TYPE(ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR), .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
                .vertexData = {read_addressed(3 * point * given.primitives).address}, .vertexStride = point,
                .maxVertex = 3 * given.primitives, .indexType = VK_INDEX_TYPE_NONE_KHR};
        else
            geometries[i].geometry.aabbs = (VkAccelerationStructureGeometryAabbsDataKHR){
                TYPE(ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR),
                .data = {read_addressed(2 * point * given.primitives).address}, .stride = 2 * point};
    }
    VkAccelerationStructureDeviceAddressInfoKHR built = {
        TYPE(ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR),
        .accelerationStructure = build(VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, count, geometries, primitives)};
    return EXTENSION(vkGetAccelerationStructureDeviceAddressKHR)(device, &built);
}

static VkAccelerationStructureKHR read_scene(void) {
    if (!read_count()) return VK_NULL_HANDLE;
    // An instance refers to its model by a number from 1, and to none by 0.
    uint32_t models = read_count();
    VkDeviceAddress *addresses = calloc(models + 1, sizeof *addresses);
    for (uint32_t i = 1; i <= models; i++) addresses[i] = read_model();

    uint32_t count = read_count();
    Addressed array = read_addressed(count * sizeof(VkAccelerationStructureInstanceKHR));
    VkAccelerationStructureInstanceKHR *instances = array.bytes;
    for (uint32_t i = 0; i < count; i++)
        instances[i].accelerationStructureReference = addresses[instances[i].accelerationStructureReference];
    VkAccelerationStructureGeometryKHR geometry = {
        TYPE(ACCELERATION_STRUCTURE_GEOMETRY_KHR), .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
        .geometry.instances = {TYPE(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR), .data = {array.address}}};
    return build(VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, 1, &geometry, &count);
}
