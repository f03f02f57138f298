// Listens between RADV and Mesa's mock kernel driver, and reads the command packets that RADV
// submits. The program's own `ioctl` comes before the mock's, which is preloaded.
//
// The mock knows no gfx1200. With MOCK_GFX1200 set, its answers for another chip are changed to name
// that one.

#include <dlfcn.h>
#include <libdrm/amdgpu_drm.h>
#include <stdarg.h>
#include <sys/mman.h>

enum { MAX_MAPPINGS = 4096, REGISTERS = 0x10000, WORDS_SHOWN = 8 };

// The dword addresses at which the three kinds of register start.
enum { SHADER = 0xb000 / 4, SHADER_END = 0xc000 / 4, CONTEXT = 0x28000 / 4, USER_CONFIG = 0x30000 / 4 };

enum { COMPUTE_DISPATCH_INITIATOR = 0xb800 / 4 };

// The opcodes of packets.
enum {
    NOP = 0x10, DRAW_INDEX_2 = 0x27, DRAW_INDEX_AUTO = 0x2d, INDIRECT_BUFFER = 0x3f,
    SET_CONTEXT_REG = 0x69, SET_SH_REG = 0x76, SET_UCONFIG_REG = 0x79, SET_UCONFIG_REG_INDEX = 0x7a,
    SET_SH_REG_INDEX = 0x9b, SET_CONTEXT_REG_PAIRS = 0xb8, SET_CONTEXT_REG_PAIRS_PACKED = 0xb9,
    SET_SH_REG_PAIRS = 0xba, SET_SH_REG_PAIRS_PACKED = 0xbb, SET_SH_REG_PAIRS_PACKED_N = 0xbd,
    SET_UCONFIG_REG_PAIRS = 0xbe,
    DISPATCH_TASKMESH_GFX = 0x4d, DISPATCH_MESH_DIRECT = 0x4e, DISPATCH_TASKMESH_DIRECT_ACE = 0xaa,
};

static int kernel;
static struct drm_amdgpu_gem_va mappings[MAX_MAPPINGS];
static uint32_t mapping_count;

// The registers as the last submission has left them, at its first draw.
static struct {
    uint32_t values[REGISTERS];
    uint8_t is_written[REGISTERS];
    int has_drawn;
} chip;

static int ask_mock(int file, unsigned long request, void *argument) {
    int (*next)(int, unsigned long, ...) = (int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl");
    return next(file, request, argument);
}

// So many words of the device's memory, or NULL. A later mapping replaces an earlier one.
static const uint32_t *words_at(uint64_t address, uint32_t count) {
    const uint64_t address_bits = (1ull << 48) - 1;
    for (const struct drm_amdgpu_gem_va *it = mappings + mapping_count; it-- > mappings;) {
        uint64_t offset = (address - it->va_address) & address_bits;
        if (offset >= it->map_size) continue;
        union drm_amdgpu_gem_mmap place = {.in.handle = it->handle};
        require(!ask_mock(kernel, DRM_IOCTL_AMDGPU_GEM_MMAP, &place), "finding a buffer");
        offset += it->offset_in_bo;
        char *bytes = mmap(NULL, offset + 4 * count, PROT_READ, MAP_SHARED, kernel, place.out.addr_ptr);
        return bytes == MAP_FAILED ? NULL : (const uint32_t *)(bytes + offset);
    }
    return NULL;
}

// The upper half of an offset holds flags.
static void write_register(uint32_t base, uint32_t offset, uint32_t value) {
    uint32_t index = base + (offset & 0xffff);
    require(index < REGISTERS, "the address of a register");
    chip.values[index] = value;
    chip.is_written[index] = 1;
}

static void write_run(uint32_t base, const uint32_t *body, uint32_t length) {
    for (uint32_t i = 1; i < length; i++) write_register(base, body[0] + i - 1, body[i]);
}

static void write_pairs(uint32_t base, const uint32_t *body, uint32_t length) {
    for (uint32_t i = 0; i < length; i += 2) write_register(base, body[i], body[i + 1]);
}

// After a count, each two offsets share a dword, and their values follow it.
static void write_packed_pairs(uint32_t base, const uint32_t *body, uint32_t length) {
    for (uint32_t i = 1; i < length; i += 3) {
        write_register(base, body[i], body[i + 1]);
        write_register(base, body[i] >> 16, body[i + 2]);
    }
}

static void read_packets(uint64_t address, uint32_t dwords) {
    const uint32_t *packet = words_at(address, dwords);
    require(packet != NULL, "finding the packets");
    for (const uint32_t *end = packet + dwords; packet < end && !chip.has_drawn;) {
        require(*packet >> 30 == 3, "the type of a packet");
        uint32_t opcode = *packet >> 8 & 0xff;
        // The greatest length stands for none.
        uint32_t length = ((*packet >> 16) + 1) & 0x3fff;
        const uint32_t *body = packet + 1;
        switch (opcode) {
        case SET_CONTEXT_REG: write_run(CONTEXT, body, length); break;
        case SET_SH_REG:
        case SET_SH_REG_INDEX: write_run(SHADER, body, length); break;
        case SET_UCONFIG_REG:
        case SET_UCONFIG_REG_INDEX: write_run(USER_CONFIG, body, length); break;
        case SET_CONTEXT_REG_PAIRS: write_pairs(CONTEXT, body, length); break;
        case SET_SH_REG_PAIRS: write_pairs(SHADER, body, length); break;
        case SET_UCONFIG_REG_PAIRS: write_pairs(USER_CONFIG, body, length); break;
        case SET_CONTEXT_REG_PAIRS_PACKED: write_packed_pairs(CONTEXT, body, length); break;
        case SET_SH_REG_PAIRS_PACKED:
        case SET_SH_REG_PAIRS_PACKED_N: write_packed_pairs(SHADER, body, length); break;
        case INDIRECT_BUFFER: read_packets((uint64_t)body[1] << 32 | body[0], body[2] & 0xfffff); break;
        // The tasks' own queue comes first. Its packet has the dispatch initiator after the grid.
        case DISPATCH_TASKMESH_DIRECT_ACE: write_register(COMPUTE_DISPATCH_INITIATOR, 0, body[3]); break;
        case DISPATCH_TASKMESH_GFX:
        case DISPATCH_MESH_DIRECT:
        case DRAW_INDEX_2:
        case DRAW_INDEX_AUTO: chip.has_drawn = 1; break;
        }
        packet = body + length;
    }
}

static void read_submission(const struct drm_amdgpu_cs_in *submission) {
    memset(&chip, 0, sizeof chip);
    for (uint32_t i = 0; i < submission->num_chunks; i++) {
        const struct drm_amdgpu_cs_chunk *chunk = ((const struct drm_amdgpu_cs_chunk **)submission->chunks)[i];
        const struct drm_amdgpu_cs_chunk_ib *buffer = (const void *)chunk->chunk_data;
        if (chunk->chunk_id == AMDGPU_CHUNK_ID_IB) read_packets(buffer->va_start, buffer->ib_bytes / 4);
    }
}

static void name_gfx1200(const struct drm_amdgpu_info *question) {
    enum { FAMILY = 152, REVISION = 0x40, MAJOR_VERSION = 12 };
    if (question->query == AMDGPU_INFO_DEV_INFO) {
        struct drm_amdgpu_info_device *answer = (void *)question->return_pointer;
        answer->family = FAMILY;
        answer->external_rev = REVISION;
    }
    uint32_t block = question->query_hw_ip.type;
    if (question->query == AMDGPU_INFO_HW_IP_INFO && (block == AMDGPU_HW_IP_GFX || block == AMDGPU_HW_IP_COMPUTE)) {
        struct drm_amdgpu_info_hw_ip *answer = (void *)question->return_pointer;
        answer->hw_ip_version_major = MAJOR_VERSION;
        // Debian 12's header has no name for the word with the whole version.
        (&answer->available_rings)[1] = MAJOR_VERSION << 16;
    }
}

// Requests are told apart by their numbers alone, since their sizes grow with the kernel's version.
static int is_request(unsigned long request, unsigned long known) { return (request & 0xffff) == (known & 0xffff); }

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (is_request(request, DRM_IOCTL_AMDGPU_CS)) read_submission(argument);
    if (is_request(request, DRM_IOCTL_AMDGPU_GEM_VA)) {
        const struct drm_amdgpu_gem_va *mapping = argument;
        require(mapping_count < MAX_MAPPINGS, "the number of mappings");
        kernel = file;
        if (mapping->operation == AMDGPU_VA_OP_MAP) mappings[mapping_count++] = *mapping;
    }
    int result = ask_mock(file, request, argument);
    if (is_request(request, DRM_IOCTL_AMDGPU_INFO) && getenv("MOCK_GFX1200")) name_gfx1200(argument);
    return result;
}

// A line for each register: its byte address and its value. If that could be bits 39:8 of the
// address of a program, the first words there follow.
static void print_writes_of_first_draw(FILE *file) {
    const uint64_t programs = 0xffff800000000000;
    require(chip.has_drawn, "finding the draw's packet");
    for (uint32_t index = 0; index < REGISTERS; index++) {
        if (!chip.is_written[index]) continue;
        fprintf(file, "%x %x", 4 * index, chip.values[index]);
        int is_of_a_shader = index >= SHADER && index < SHADER_END;
        uint64_t address = programs | (uint64_t)chip.values[index] << 8;
        const uint32_t *words = is_of_a_shader ? words_at(address, WORDS_SHOWN) : NULL;
        for (int i = 0; words && i < WORDS_SHOWN; i++) fprintf(file, " %x", words[i]);
        fputc('\n', file);
    }
}
