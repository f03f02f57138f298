/* The C interface of shc, a shader compiler for AMD GPUs.
 * Generated: run `cbindgen --output include/shc.h` in compiler/capi. */

#ifndef SHC_H
#define SHC_H

#include <stddef.h>
#include <stdint.h>

// Checks the IR after every pass, the allocation, and the final code.
#define SHC_VALIDATE 1

#define SHC_NO_OPTIMIZE 2

// Keeps every access of a SPIR-V shader inside its variable or buffer.
#define SHC_ROBUST_BUFFER_ACCESS 4

// The memory of all passes, which later compiles use again. Only one thread may use it at a time.
typedef struct ShcCompiler ShcCompiler;

typedef uint32_t ShcStatus;

typedef uint32_t ShcLanguage;

// A binding of `count` buffer descriptors. A set holds its descriptors, 16 bytes each, in binding order without gaps.
typedef struct ShcBinding {
    uint32_t set;
    uint32_t binding;
    uint32_t count;
} ShcBinding;

// A specialization constant. Its bits are cut to its size, and it is ignored if the module lacks the id.
typedef struct ShcSpecialization {
    uint32_t id;
    uint64_t bits;
} ShcSpecialization;

// Zero or null is the default of every field but the first. Later releases add fields at the end.
typedef struct ShcOptions {
    // `sizeof(ShcOptions)`.
    size_t size;
    // Such as "gfx1100". The default is "gfx1010".
    const char *target;
    // 32 or 64. The default is 64.
    uint32_t wave_size;
    // Any of `SHC_VALIDATE`, `SHC_NO_OPTIMIZE` and `SHC_ROBUST_BUFFER_ACCESS`.
    uint32_t flags;
    // Register limits. What does not fit is spilled.
    uint32_t max_vgprs;
    uint32_t max_sgprs;
    // The pipeline's descriptor layout. By default, the shader's own bindings are the layout.
    const struct ShcBinding *layout;
    size_t layout_count;
    // SPIR-V's entry point. By default it is the only one, or else "main".
    const char *entry;
    const struct ShcSpecialization *specialization;
    size_t specialization_count;
} ShcOptions;

// What an argument holds when a wave starts. Later releases may add kinds.
typedef uint32_t ShcArgKind;

typedef struct ShcArg {
    ShcArgKind kind;
    uint32_t index;
    // 1 for VGPRs, 0 for SGPRs.
    uint32_t in_vgprs;
    uint32_t first_register;
    uint32_t dwords;
} ShcArg;

// Machine code, and all that a driver must know to launch it. Later releases add fields at the end.
typedef struct ShcBinary {
    // What a driver uploads: the instructions, the padding that the prefetcher reads, then the constant data.
    const uint32_t *words;
    size_t word_count;
    // What a wave must find in its registers.
    const struct ShcArg *args;
    size_t arg_count;
    // The buffers that the shader declares or uses, in order of set and binding.
    const struct ShcBinding *bindings;
    size_t binding_count;
    uint32_t workgroup_size[3];
    uint32_t wave_size;
    // COMPUTE_PGM_RSRC1, 2 and 3.
    uint32_t rsrc[3];
    // Without scheduling hints.
    uint32_t instructions;
    // Bytes of instructions.
    uint32_t code_size;
    // Without vcc.
    uint32_t sgprs;
    uint32_t vgprs;
    uint32_t agprs;
    uint32_t shared_vgprs;
    // Dwords that were given a spill slot.
    uint32_t spilled_sgprs;
    uint32_t spilled_vgprs;
    // Bytes for a workgroup.
    uint32_t lds;
    // Bytes for a lane.
    uint32_t scratch;
    // The waves that one SIMD holds at once.
    uint32_t waves;
} ShcBinary;

#define SHC_SUCCESS 0

// A pointer is null, or an option has no meaning.
#define SHC_ERROR_ARGUMENT 1

// The shader is malformed, unsupported or past a limit.
#define SHC_ERROR_INPUT 2

// A bug in shc. The compiler can still be used.
#define SHC_ERROR_INTERNAL 3

// A module, in either byte order and at any alignment.
#define SHC_LANGUAGE_SPIRV 0

// UTF-8 text that holds one shader. It needs no zero at its end.
#define SHC_LANGUAGE_NIR 1

// An argument of a NIR dump that has no `args` line. Code that has one cannot be launched.
#define SHC_ARG_UNKNOWN 0

// The scratch base: 48 address bits, with bit 63 set.
#define SHC_ARG_SCRATCH 1

// The low half of the address of descriptor set `index`. The high half is 0xffff8000.
#define SHC_ARG_SET 2

// The low half of the push constants' address. The high half is 0xffff8000.
#define SHC_ARG_PUSH_ADDRESS 3

// The push constant dword at byte `index`.
#define SHC_ARG_PUSH 4

// The three workgroup counts.
#define SHC_ARG_GRID 5

// The address of the three workgroup counts.
#define SHC_ARG_GRID_ADDRESS 6

// The workgroup id along axis `index`. The hardware writes this kind and those below, as RSRC2 tells it to.
#define SHC_ARG_GROUP 7

// The number of waves in the workgroup, and this wave's index.
#define SHC_ARG_GROUP_INFO 8

// This wave's byte offset from the scratch base.
#define SHC_ARG_SCRATCH_OFFSET 9

// The local invocation id along axis `index`.
#define SHC_ARG_LOCAL 10

// The local invocation id, 10 bits an axis.
#define SHC_ARG_LOCAL_PACKED 11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *shc_version(void);

struct ShcCompiler *shc_compiler_create(void);

// The binaries that it made stay valid.
//
// # Safety
// `compiler` must be null, or come from `shc_compiler_create` and not be used again.
void shc_compiler_destroy(struct ShcCompiler *compiler);

// Why the last compile failed, or "" if it did not. For NIR it starts with "line:column: " if the fault has a place.
// The text lasts until the next compile.
//
// # Safety
// `compiler` must be null or valid.
const char *shc_compiler_message(const struct ShcCompiler *compiler);

// Compiles `size` bytes of `source`. Null `options` are the defaults. On failure `*binary` is null.
//
// # Safety
// Each pointer, here and in `options`, must be null or valid for its size.
ShcStatus shc_compile(struct ShcCompiler *compiler,
                      ShcLanguage language,
                      const void *source,
                      size_t size,
                      const struct ShcOptions *options,
                      struct ShcBinary **binary);

// The instructions in LLVM's syntax, or null on failure. The text lasts as long as the binary.
//
// # Safety
// `binary` must be null, or a pointer that `shc_compile` gave.
const char *shc_binary_assembly(const struct ShcBinary *binary);

// # Safety
// `binary` must be null, or a pointer that `shc_compile` gave and that is not used again.
void shc_binary_destroy(struct ShcBinary *binary);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHC_H */
