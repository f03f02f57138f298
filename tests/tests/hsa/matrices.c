// A kernel for each matrix instruction of the target, which computes D = A * B + (A * B + C) on row-major ints.
// Each lane asks which elements are its own, where the simulator asks which lane holds an element.

#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))
#define CAST(type, value) __builtin_bit_cast(type, value)
#define LANE ((int)__builtin_amdgcn_workitem_id_x())

#define KERNEL(name, side, depth, blocks, factor_type, factors, sum_type, sums, product)                       \
    __attribute__((amdgpu_kernel, amdgpu_flat_work_group_size(WAVE, WAVE), visibility("protected"))) void      \
    name(const int *A, const int *B, const int *C, int *D) {                                                   \
        int line = LANE % side, block = LANE / side % blocks, group = LANE / side / blocks;                    \
        VECTOR(factor_type, factors) a, b;                                                                     \
        VECTOR(sum_type, sums * STEP(sum_type)) c = {};                                                        \
        for (int at = 0; at < factors; at++) {                                                                 \
            int k = DEPTH(factor_type, factors, group, at) % depth;                                            \
            a[at] = A[(block * side + line) * depth + k];                                                      \
            b[at] = B[(block * depth + k) * side + line];                                                      \
        }                                                                                                      \
        for (int at = 0; at < sums; at++)                                                                      \
            c[(at + 1) * STEP(sum_type) - 1] = C[(block * side + ROW(side, group, at)) * side + line];         \
        c = CAST(__typeof__(c), product);                                                                      \
        c = CAST(__typeof__(c), product);                                                                      \
        for (int at = 0; at < sums; at++)                                                                      \
            D[(block * side + ROW(side, group, at)) * side + line] = c[(at + 1) * STEP(sum_type) - 1];         \
    }

#define SHORTS(value) CAST(VECTOR(short, sizeof(value) / 2), value)
#define INTS(value) CAST(VECTOR(int, sizeof(value) / 4), value)

static unsigned nibbles(VECTOR(signed char, 8) values) {
    unsigned packed = 0;
    for (int at = 0; at < 8; at++) packed |= (values[at] & 15u) << 4 * at;
    return packed;
}

#if defined(__gfx942__)

#define STEP(type) 1
#define DEPTH(type, count, group, at) (group * count + at)
#define ROW(side, group, at) (at / 4 * 8 + group * 4 + at % 4)
#define MFMA(name, a, b) __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0)
KERNEL(f16_16x16x16, 16, 16, 1, _Float16, 4, float, 4, MFMA(f32_16x16x16f16, a, b))
KERNEL(f16_32x32x8, 32, 8, 1, _Float16, 4, float, 16, MFMA(f32_32x32x8f16, a, b))
KERNEL(f16_4x4x4x16, 4, 4, 16, _Float16, 4, float, 4, MFMA(f32_4x4x4f16, a, b))
KERNEL(bf16_16x16x16, 16, 16, 1, __bf16, 4, float, 4, MFMA(f32_16x16x16bf16_1k, SHORTS(a), SHORTS(b)))
KERNEL(bf16_32x32x8, 32, 8, 1, __bf16, 4, float, 16, MFMA(f32_32x32x8bf16_1k, SHORTS(a), SHORTS(b)))
KERNEL(i8_16x16x32, 16, 32, 1, signed char, 8, int, 4, MFMA(i32_16x16x32_i8, CAST(long, a), CAST(long, b)))
KERNEL(i8_32x32x16, 32, 16, 1, signed char, 8, int, 16, MFMA(i32_32x32x16_i8, CAST(long, a), CAST(long, b)))
KERNEL(f32_16x16x4, 16, 4, 1, float, 1, float, 4, MFMA(f32_16x16x4f32, a[0], b[0]))
KERNEL(f32_32x32x2, 32, 2, 1, float, 1, float, 16, MFMA(f32_32x32x2f32, a[0], b[0]))

#else

#define SUMS (256 / WAVE)
#define JOIN(name, wave, suffix) __builtin_amdgcn_wmma_##name##_w##wave##suffix
#define NAMED(name, wave, suffix) JOIN(name, wave, suffix)

#if defined(__gfx1100__)
// A 16-bit sum is the high half of each register.
#define STEP(type) (4 / sizeof(type))
#define HIGH , 1
#define FACTORS 16
#define NIBBLES 16
#define DEPTH(type, count, group, at) at
#define ROW(side, group, at) (at * (WAVE / 16) + group)
#define WMMA(name) NAMED(name, WAVE, )
#define BYTES(value) INTS(value)
#define PACKED(value) ((VECTOR(int, 2)){nibbles(value.lo), nibbles(value.hi)})
#else
#define STEP(type) 1
#define HIGH
#define FACTORS SUMS
#define NIBBLES 8
#define DEPTH(type, count, group, at)                      \
    (sizeof(type) == 2 ? at / 4 * 8 + group * 4 + at % 4 \
                       : group % 2 * 8 + group / 2 * 4 + at)
#define ROW(side, group, at) (group % 2 * 8 + group / 2 * 4 + at)
#define WMMA(name) NAMED(name, WAVE, _gfx12)
#if WAVE == 32
#define BYTES(value) INTS(value)
#else
#define BYTES(value) CAST(int, value)
#endif
#define PACKED(value) nibbles(value)
#endif

KERNEL(f16_16x16x16, 16, 16, 1, _Float16, FACTORS, float, SUMS, WMMA(f32_16x16x16_f16)(a, b, c))
KERNEL(bf16_16x16x16, 16, 16, 1, __bf16, FACTORS, float, SUMS, WMMA(f32_16x16x16_bf16)(SHORTS(a), SHORTS(b), c))
KERNEL(f16f16_16x16x16, 16, 16, 1, _Float16, FACTORS, _Float16, SUMS, WMMA(f16_16x16x16_f16)(a, b, c HIGH))
KERNEL(bf16bf16_16x16x16, 16, 16, 1, __bf16, FACTORS, __bf16, SUMS,
       WMMA(bf16_16x16x16_bf16)(SHORTS(a), SHORTS(b), SHORTS(c) HIGH))
KERNEL(i8_16x16x16, 16, 16, 1, signed char, FACTORS, int, SUMS, WMMA(i32_16x16x16_iu8)(1, BYTES(a), 1, BYTES(b), c, 0))
KERNEL(i4_16x16x16, 16, 16, 1, signed char, NIBBLES, int, SUMS, WMMA(i32_16x16x16_iu4)(1, PACKED(a), 1, PACKED(b), c, 0))

#endif
