/* Compiles a SPIR-V or NIR file, and prints what a driver would set up to launch it, then the assembly.
 *
 *     cc compiler/capi/examples/compile.c -Icompiler/capi/include target/release/libshc_capi.a -lm -o compile
 *     ./compile gfx1100 shader.spv
 */
#include <shc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    long length = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    void *bytes = length < 0 ? NULL : malloc((size_t)length + 1);
    rewind(file);
    if (bytes) *size = fread(bytes, 1, (size_t)length, file);
    fclose(file);
    return bytes;
}

static void print_launch(const ShcBinary *binary) {
    printf("; upload %zu words\n", binary->word_count);
    for (int i = 0; i < 3; i++) printf("; COMPUTE_PGM_RSRC%d = 0x%08x\n", i + 1, binary->rsrc[i]);
    for (const ShcArg *arg = binary->args; arg < binary->args + binary->arg_count; arg++) {
        if (arg->kind == SHC_ARG_SET) printf("; s%u = address of set %u\n", arg->first_register, arg->index);
        if (arg->kind == SHC_ARG_PUSH) printf("; s%u = push constant at byte %u\n", arg->first_register, arg->index);
    }
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: compile TARGET FILE.spv|FILE.nir\n");
        return 2;
    }
    const char *path = arguments[2], *suffix = strrchr(path, '.');
    size_t size = 0;
    void *source = read_file(path, &size);
    if (!source) {
        perror(path);
        return 1;
    }

    ShcCompiler *compiler = shc_compiler_create();
    ShcLanguage language = suffix && !strcmp(suffix, ".nir") ? SHC_LANGUAGE_NIR : SHC_LANGUAGE_SPIRV;
    ShcOptions options = {.size = sizeof options, .target = arguments[1]};
    ShcBinary *binary;
    ShcStatus status = shc_compile(compiler, language, source, size, &options, &binary);
    if (status == SHC_SUCCESS) {
        const char *assembly = shc_binary_assembly(binary);
        print_launch(binary);
        if (assembly) fputs(assembly, stdout);
    } else {
        fprintf(stderr, "%s: %s\n", path, shc_compiler_message(compiler));
    }

    shc_binary_destroy(binary);
    shc_compiler_destroy(compiler);
    free(source);
    return status != SHC_SUCCESS;
}
