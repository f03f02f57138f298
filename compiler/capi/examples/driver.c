/* A small driver with a convention of its own. It builds a shader, compiles it, passes the binary through a cache, and
 * prints the memory and the register writes of one dispatch, with the results that the host works out:
 *
 *     cc compiler/capi/examples/driver.c -Icompiler/capi/include target/release/libshc_capi.a -lm -o driver
 *     ./driver gfx1100 32 | shc submit -
 */
#include <inttypes.h>
#include <shc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { SETS = 20, GROUPS = 2, GROUP_SIZE = 64, INVOCATIONS = GROUPS * GROUP_SIZE };

/* ---- The convention ---- */

/* Each set has an array of two buffers, with room between them for whatever else this driver keeps. Set 0 also has an
 * inline uniform block, and the output, which is dynamic. */
enum { ARRAY_OFFSET = 32, STRIDE = 48, BLOCK_OFFSET = 128, BLOCK_BYTES = 16, SET_BYTES = 144, OUTPUT_OFFSET = 64 };
enum { ARG_SET_TABLE, ARG_DYNAMIC, ARG_TABLE, ARG_PUSH };
static const ShcUserArg ARGS[] = {{"set_table", 0, 1}, {"dynamic_address", 1, 1}, {"table", 4, 2}, {"push0", 7, 1}};
static const uint32_t ADDRESS_HIGH = 0x7abc;

static ShcConvention convention(uint64_t mode) {
    static ShcBindingLayout bindings[SETS + 2] = {
        {.binding = 1, .kind = SHC_DESCRIPTOR_INLINE_UNIFORM_BLOCK, .count = BLOCK_BYTES, .offset = BLOCK_OFFSET},
        {.binding = 2, .kind = SHC_DESCRIPTOR_DYNAMIC_BUFFER, .count = 1, .offset = OUTPUT_OFFSET},
    };
    for (uint32_t set = 0; set < SETS; set++)
        bindings[2 + set] = (ShcBindingLayout){.set = set, .count = GROUPS, .offset = ARRAY_OFFSET, .stride = STRIDE};
    return (ShcConvention){
        .size = sizeof(ShcConvention),
        .bindings = bindings,
        .binding_count = COUNT(bindings),
        .args = ARGS,
        .arg_count = COUNT(ARGS),
        .flags = SHC_CONVENTION_ONLY_LISTED_ARGS | SHC_CONVENTION_RELOCATED_CONSTANT_DATA | mode,
        .address_high = ADDRESS_HIGH,
        .scratch = SHC_SCRATCH_RELOCATED,
    };
}

/* ---- The shader ---- */

static const uint32_t PRIMES[] = {2, 3, 5, 7};
static ShcShader *shader;

static ShcValue number(uint32_t value) { return shc_shader_constant(shader, 32, value); }

static ShcValue alu(const char *op, ShcValue a, ShcValue b) {
    return shc_shader_alu(shader, shc_op(op), (ShcValue[]){a, b}, 2);
}

/* An intrinsic whose result has so many dwords. Its operands end at the first that is 0. */
static ShcValue intrinsic(const char *op, uint32_t dwords, ShcAttributes attributes, ShcValue a, ShcValue b, ShcValue c) {
    attributes.size = sizeof attributes;
    size_t count = !!a + !!b + !!c;
    return shc_shader_instruction(shader, shc_op(op), dwords ? 32 : 0, dwords, (ShcValue[]){a, b, c}, count, &attributes);
}

static ShcValue buffer(uint32_t set, uint32_t binding, ShcValue element) {
    return intrinsic("vulkan_resource_index", 1, (ShcAttributes){.set = set, .binding = binding}, element, 0, 0);
}

static void build_shader(void) {
    const ShcAttributes none = {0}, dword = {.align_mul = 4};
    shader = shc_shader_create(&(ShcShaderInfo){
        .size = sizeof(ShcShaderInfo),
        .workgroup_size = {GROUP_SIZE, 1, 1},
        .scratch_size = 16,
        .constant_data = PRIMES,
        .constant_size = sizeof PRIMES,
    });
    ShcValue group = shc_shader_channel(shader, intrinsic("load_workgroup_id", 3, none, 0, 0, 0), 0);
    ShcValue id = shc_shader_channel(shader, intrinsic("load_global_invocation_id", 3, none, 0, 0, 0), 0);
    ShcValue quarter = alu("imul", alu("iand", id, number(3)), number(4));

    /* A word from each set, in the buffer that the workgroup's id picks. */
    ShcValue sum = intrinsic("load_push_constant", 1, dword, number(0), 0, 0);
    for (uint32_t set = 0; set < SETS; set++) {
        ShcValue word = intrinsic("load_ssbo", 1, dword, buffer(set, 0, group), quarter, 0);
        sum = alu("iadd", alu("imul", sum, number(3)), word);
    }
    sum = alu("ixor", sum, intrinsic("load_ubo", 1, dword, buffer(0, 1, number(0)), quarter, 0));

    /* A word from the driver's own table. */
    ShcValue halves = intrinsic("load_scalar_arg_amd", 2, (ShcAttributes){.base = ARG_TABLE}, 0, 0, 0);
    ShcValue table = shc_shader_alu(shader, shc_op("pack_64_2x32"), &halves, 1);
    sum = alu("iadd", sum, intrinsic("load_global_amd", 1, dword, table, quarter, 0));

    /* Four multiples of the sum go to scratch memory, in a loop, and one comes back. */
    ShcConstruct loop = shc_shader_begin_loop(shader);
    ShcValue offset = shc_shader_instruction(shader, shc_op("phi"), 32, 1, NULL, 0, NULL);
    shc_shader_begin_if(shader, alu("uge", offset, number(sizeof PRIMES)));
    shc_shader_break(shader, loop);
    shc_shader_end(shader);
    ShcValue multiple = alu("imul", sum, intrinsic("load_constant", 1, dword, offset, 0, 0));
    intrinsic("store_scratch", 0, dword, multiple, offset, 0);
    shc_shader_set_operands(shader, offset, (ShcValue[]){number(0), alu("iadd", offset, number(4))}, 2);
    shc_shader_end(shader);
    ShcValue result = intrinsic("load_scratch", 1, dword, quarter, 0, 0);

    /* Odd invocations add their ids. */
    shc_shader_begin_if(shader, alu("ine", alu("iand", id, number(1)), number(0)));
    ShcValue odd = alu("iadd", result, id);
    shc_shader_end(shader);
    result = shc_shader_instruction(shader, shc_op("phi"), 32, 1, (ShcValue[]){odd, result}, 2, NULL);
    intrinsic("store_ssbo", 0, dword, result, buffer(0, 2, number(0)), alu("imul", id, number(4)));
}

/* The data, and the same sums on the host. */
static const uint32_t PUSHED = 0x1234567, BLOCK[] = {0xa0, 0xb00, 0xc000, 0xd0000}, TABLE[] = {11, 22, 33, 44};

static uint32_t input(uint32_t set, uint32_t element, uint32_t word) { return 1000 * set + 100 * element + word; }

static uint32_t expected(uint32_t id) {
    uint32_t sum = PUSHED;
    for (uint32_t set = 0; set < SETS; set++) sum = sum * 3 + input(set, id / GROUP_SIZE, id % 4);
    sum = (sum ^ BLOCK[id % 4]) + TABLE[id % 4];
    return sum * PRIMES[id % 4] + (id % 2 ? id : 0);
}

/* ---- The GPU ---- */

/* The simulated GPU has code and scratch memory at fixed addresses. Everything else is the driver's to place. */
static const uint64_t CODE_ADDRESS = 0x100000000, SCRATCH_ADDRESS = 0x180000000;
static uint64_t next_table = (uint64_t)0x7abc << 32, next_buffer = 0x5500000000;

static void print_words(const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) printf(" %" PRIx32, words[i]);
    putchar('\n');
}

static uint64_t upload(uint64_t *heap, const uint32_t *words, size_t count) {
    *heap += 0x10000;
    printf("memory %" PRIx64, *heap);
    print_words(words, count);
    return *heap;
}

static void describe_buffer(uint32_t *descriptor, const char *target, uint64_t address, uint32_t bytes) {
    /* The last word says that the buffer has no format, which each generation spells in its own way. */
    uint32_t raw = !strncmp(target, "gfx9", 4) ? 0x00027fac : !strncmp(target, "gfx10", 5) ? 0x31016fac : 0x30016fac;
    memcpy(descriptor, (uint32_t[]){(uint32_t)address, (uint32_t)(address >> 32), bytes, raw}, 16);
}

static uint64_t upload_sets(const char *target) {
    uint32_t addresses[SETS];
    for (uint32_t set = 0; set < SETS; set++) {
        uint32_t words[SET_BYTES / 4] = {0};
        for (uint32_t element = 0; element < GROUPS; element++) {
            uint32_t data[4];
            for (uint32_t word = 0; word < 4; word++) data[word] = input(set, element, word);
            uint64_t address = upload(&next_buffer, data, 4);
            describe_buffer(words + (ARRAY_OFFSET + element * STRIDE) / 4, target, address, sizeof data);
        }
        if (set == 0) memcpy(words + BLOCK_OFFSET / 4, BLOCK, sizeof BLOCK);
        addresses[set] = (uint32_t)upload(&next_table, words, COUNT(words));
    }
    return upload(&next_table, addresses, SETS);
}

static void upload_code(const ShcBinary *binary) {
    size_t data_words = binary->word_count - binary->data_start;
    uint64_t data = upload(&next_buffer, binary->words + binary->data_start, data_words);
    const uint32_t symbols[] = {
        [SHC_SYMBOL_SCRATCH_LOW] = (uint32_t)SCRATCH_ADDRESS,
        [SHC_SYMBOL_SCRATCH_HIGH] = (uint32_t)(SCRATCH_ADDRESS >> 32),
        [SHC_SYMBOL_CONSTANT_DATA_LOW] = (uint32_t)data,
        [SHC_SYMBOL_CONSTANT_DATA_HIGH] = (uint32_t)(data >> 32),
    };
    uint32_t *code = malloc(4 * binary->data_start);
    if (!code) abort();
    memcpy(code, binary->words, 4 * binary->data_start);
    for (size_t i = 0; i < binary->relocation_count; i++)
        code[binary->relocations[i].word] = symbols[binary->relocations[i].symbol];
    printf("code");
    print_words(code, binary->data_start);
    free(code);
}

/* The binary lists every register. `values` has one for each of the fixed arguments, which come first among its own. */
static void write_registers(const ShcBinary *binary, const uint64_t *values) {
    const uint32_t groups[] = {GROUPS, 1, 1};
    for (const ShcRegister *it = binary->registers; it < binary->registers + binary->register_count; it++) {
        uint64_t supplied = 0;
        switch (it->supplied) {
        case SHC_SUPPLIED_CODE_LOW: supplied = CODE_ADDRESS >> 8; break;
        case SHC_SUPPLIED_CODE_HIGH: supplied = CODE_ADDRESS >> 40; break;
        case SHC_SUPPLIED_SCRATCH_WAVES: supplied = 32; break;
        case SHC_SUPPLIED_SCRATCH_LOW: supplied = SCRATCH_ADDRESS >> 8; break;
        case SHC_SUPPLIED_SCRATCH_HIGH: supplied = SCRATCH_ADDRESS >> 40; break;
        case SHC_SUPPLIED_ARGUMENT: supplied = values[it->index] >> 32 * it->dword; break;
        case SHC_SUPPLIED_END_GROUP: supplied = groups[it->index]; break;
        }
        printf("write %" PRIx32 " %" PRIx32 " # %s\n", it->address, it->bits | (uint32_t)supplied, it->name);
    }
}

static void dispatch(const char *target, const ShcBinary *binary) {
    printf("target %s\n", target);
    upload_code(binary);

    uint32_t results[INVOCATIONS] = {0}, dynamic[OUTPUT_OFFSET / 4 + 4] = {0};
    uint64_t output = upload(&next_buffer, results, INVOCATIONS);
    describe_buffer(dynamic + OUTPUT_OFFSET / 4, target, output, sizeof results);
    uint64_t values[COUNT(ARGS)];
    values[ARG_SET_TABLE] = upload_sets(target);
    values[ARG_DYNAMIC] = upload(&next_table, dynamic, COUNT(dynamic));
    values[ARG_TABLE] = upload(&next_buffer, TABLE, COUNT(TABLE));
    values[ARG_PUSH] = PUSHED;
    write_registers(binary, values);

    for (uint32_t id = 0; id < INVOCATIONS; id++) results[id] = expected(id);
    printf("expect %" PRIx64, output);
    print_words(results, INVOCATIONS);
}

int main(int count, char **arguments) {
    if (count < 3 || count > 4 || (count == 4 && strcmp(arguments[3], "wgp"))) {
        fprintf(stderr, "usage: driver TARGET WAVE_SIZE [wgp]\n");
        return 2;
    }
    build_shader();
    ShcConvention own = convention(count == 4 ? SHC_CONVENTION_WGP_MODE : 0);
    ShcOptions options = {
        .size = sizeof options,
        .target = arguments[1],
        .wave_size = (uint32_t)atoi(arguments[2]),
        .flags = SHC_VALIDATE,
        .convention = &own,
    };
    ShcCompiler *compiler = shc_compiler_create();
    ShcBinary *compiled = NULL, *cached = NULL;
    uint8_t key[16];
    ShcStatus status = shc_cache_key(compiler, SHC_LANGUAGE_SHADER, shader, 0, &options, key);
    if (status == SHC_SUCCESS) status = shc_compile(compiler, SHC_LANGUAGE_SHADER, shader, 0, &options, &compiled);
    if (status == SHC_SUCCESS) {
        /* A cache would keep these bytes under the key, and a later run would start from them. */
        size_t size;
        const uint8_t *bytes = shc_binary_bytes(compiled, &size);
        status = shc_binary_from_bytes(bytes, size, &cached);
    }
    if (status == SHC_SUCCESS)
        dispatch(arguments[1], cached);
    else
        fprintf(stderr, "error %u: %s\n", status, shc_compiler_message(compiler));

    shc_binary_destroy(cached);
    shc_binary_destroy(compiled);
    shc_compiler_destroy(compiler);
    shc_shader_destroy(shader);
    return status != SHC_SUCCESS;
}
