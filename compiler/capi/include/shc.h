/* The C interface of shc, a shader compiler for AMD GPUs.
 * Generated: run `cbindgen --output include/shc.h` in compiler/capi. */

#ifndef SHC_H
#define SHC_H

#include <stddef.h>
#include <stdint.h>

// Checks the IR after every pass, the allocation, and the final code.
#define SHC_VALIDATE 1

// Leaves out the NIR optimiser.
#define SHC_NO_OPTIMIZE 2

// Keeps every access of a SPIR-V shader inside its variable or buffer.
#define SHC_ROBUST_BUFFER_ACCESS 4

// Compiles NIR whose launch arguments or chip must be assumed, for a listing or statistics. Such
// code must not be launched.
#define SHC_ALLOW_ASSUMPTIONS 8

// The memory of all passes, which later compiles use again. Only one thread may use it at a time.
typedef struct ShcCompiler ShcCompiler;

// How a call ended: `SHC_SUCCESS`, or one of the `SHC_ERROR_` constants.
typedef uint32_t ShcStatus;

// What a source is written in: one of the `SHC_LANGUAGE_` constants.
typedef uint32_t ShcLanguage;

// A binding of `count` buffer descriptors. A set holds its descriptors, 16 bytes each, in binding
// order without gaps.
typedef struct ShcBinding {
    // The descriptor set.
    uint32_t set;
    // The binding's number in that set.
    uint32_t binding;
    // 1, or the length of an array.
    uint32_t count;
} ShcBinding;

// A specialization constant. Its bits are cut to its size, and it is ignored if the module lacks
// the id.
typedef struct ShcSpecialization {
    // The `SpecId`, which GLSL calls `constant_id`.
    uint32_t id;
    // The value, in the low bits.
    uint64_t bits;
} ShcSpecialization;

// Zero or null is the default of every field but the first. Later releases add fields at the end.
typedef struct ShcOptions {
    // `sizeof(ShcOptions)`, in any release's header. Fields that an older header lacks take their
    // defaults, and those that only a newer header has must be zero.
    size_t size;
    // Such as "gfx1100". The default is "gfx1010".
    const char *target;
    // 32 or 64. The default is 64.
    uint32_t wave_size;
    // Any of `SHC_VALIDATE`, `SHC_NO_OPTIMIZE`, `SHC_ROBUST_BUFFER_ACCESS` and
    // `SHC_ALLOW_ASSUMPTIONS`.
    uint32_t flags;
    // A limit on VGPRs. What does not fit is spilled.
    uint32_t max_vgprs;
    // The same for SGPRs.
    uint32_t max_sgprs;
    // The pipeline's descriptor layout. By default, the shader's own bindings are the layout.
    const struct ShcBinding *layout;
    // The entries of `layout`.
    size_t layout_count;
    // SPIR-V's entry point. By default it is the only one, or else "main".
    const char *entry;
    // Values for SPIR-V's specialization constants.
    const struct ShcSpecialization *specialization;
    // The entries of `specialization`.
    size_t specialization_count;
} ShcOptions;

// What an argument holds when a wave starts. Later releases may add kinds.
typedef uint32_t ShcArgKind;

// Registers that hold something when a wave starts.
typedef struct ShcArg {
    // One of the `SHC_ARG_` constants.
    ShcArgKind kind;
    // The set, the byte or the axis, for a kind that has one.
    uint32_t index;
    // 1 for VGPRs, 0 for SGPRs.
    uint32_t in_vgprs;
    // The number of its first register.
    uint32_t first_register;
    // The registers that it takes.
    uint32_t dwords;
} ShcArg;

// Machine code, and all that a driver must know to launch it. Later releases add fields at the
// end.
typedef struct ShcBinary {
    // What a driver uploads: the instructions, the padding that the prefetcher reads, then the
    // constant data.
    const uint32_t *words;
    // The entries of `words`.
    size_t word_count;
    // What a wave must find in its registers.
    const struct ShcArg *args;
    // The entries of `args`.
    size_t arg_count;
    // The buffers that the shader declares or uses, in order of set and binding.
    const struct ShcBinding *bindings;
    // The entries of `bindings`.
    size_t binding_count;
    // Invocations along x, y and z.
    uint32_t workgroup_size[3];
    // The lanes of a wave.
    uint32_t wave_size;
    // COMPUTE_PGM_RSRC1, 2 and 3.
    uint32_t rsrc[3];
    // Without scheduling hints.
    uint32_t instructions;
    // Bytes of instructions.
    uint32_t code_size;
    // Without vcc.
    uint32_t sgprs;
    // Without the shared ones.
    uint32_t vgprs;
    // For accumulators and spilled VGPRs, on a chip that has them.
    uint32_t agprs;
    // VGPRs that the two halves of a wave64 share.
    uint32_t shared_vgprs;
    // Dwords that were given a spill slot.
    uint32_t spilled_sgprs;
    // The same for VGPRs.
    uint32_t spilled_vgprs;
    // Bytes for a workgroup.
    uint32_t lds;
    // Bytes for a lane.
    uint32_t scratch;
    // The waves that one SIMD holds at once.
    uint32_t waves;
    // COMPUTE_TMPRING_SIZE. A driver adds WAVES, bits 11:0: the waves for which it has scratch
    // memory.
    uint32_t tmpring_size;
    // COMPUTE_DISPATCH_INITIATOR, which sets the wave size. A driver must leave the ORDERED_APPEND
    // bits at 0.
    uint32_t dispatch_initiator;
    // What `SHC_ALLOW_ASSUMPTIONS` let the compile assume, a line each. Only if this is "" may the
    // code be launched.
    const char *assumptions;
    // `sizeof(ShcBinary)` in the library. A caller with a newer header must read no field past it.
    size_t size;
} ShcBinary;

// The call did its work.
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

// The workgroup id along axis `index`. The hardware writes this kind and those below, as RSRC2
// tells it to.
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

// Makes a compiler, which `shc_compiler_destroy` frees.
struct ShcCompiler *shc_compiler_create(void);

// Frees a compiler. The binaries that it made stay valid.
//
// # Safety
// `compiler` must be null, or come from `shc_compiler_create` and not be used again.
void shc_compiler_destroy(struct ShcCompiler *compiler);

// Why the last compile failed, or "" if it did not. For NIR it starts with "line:column: " if the
// fault has a place. The text lasts until the next compile.
//
// # Safety
// `compiler` must be null or valid.
const char *shc_compiler_message(const struct ShcCompiler *compiler);

// Compiles `size` bytes of `source`. Null `options` are the defaults. On failure `*binary` is
// null.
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

// Frees a binary, with all that it points to.
//
// # Safety
// `binary` must be null, or a pointer that `shc_compile` gave and that is not used again.
void shc_binary_destroy(struct ShcBinary *binary);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHC_H */
