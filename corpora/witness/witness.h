// Lets one C file be both a GPU kernel and a host program, so that the host can say what the kernel must compute.
//
// A file defines `cases`, in which each line that starts with CASE, NEAR or GIVE stores one value for each row of
// inputs. The value goes into the slot of its line number.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;
typedef u8 u8x4 __attribute__((ext_vector_type(4)));
typedef i8 i8x4 __attribute__((ext_vector_type(4)));
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef i16 i16x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x3 __attribute__((ext_vector_type(3)));
typedef u32 u32x4 __attribute__((ext_vector_type(4)));
typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef f32 f32x2 __attribute__((ext_vector_type(2)));

enum { ROWS = 256, LINES = 512 };

// Three operands each for integers, halves, singles and doubles.
typedef struct { u64 operands[4][3]; } Row;
// The host also says how to compare: the width of the floats in the value, if any, and how many ulps may differ.
typedef struct { u64 value; u32 float_bits, ulps; } Slot;

#define INLINE static inline __attribute__((always_inline))
#define FLOAT_BITS(value) _Generic(value, f16: 16, f16x2: 16, f32: 32, f32x2: 32, f64: 64, default: 0)
#define CAST(T, value) __builtin_bit_cast(T, value)

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#define CONSTANT __attribute__((address_space(4)))
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
// Keeps one case from sharing work with another, which would stop instructions from fusing.
#define FORGET(pointer) __asm__ volatile("" : "+s"(pointer))
#define DESCRIBE(slot, value, allowed)
#define ON_GPU(gpu, host) (gpu)
INLINE void barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
#include <pthread.h>
#include <stdio.h>
#define GLOBAL
#define CONSTANT
#define SHARED static
#define FORGET(pointer)
#define DESCRIBE(slot, value, allowed) (slot).float_bits = FLOAT_BITS(value), (slot).ulps = allowed
#define ON_GPU(gpu, host) (host)
static pthread_barrier_t all_rows;
INLINE void barrier(void) { pthread_barrier_wait(&all_rows); }
#endif

#define OPERAND(T, index) (*(const CONSTANT T *)&in[row].operands[FLOAT_BITS((T)0) / 16 - (FLOAT_BITS((T)0) == 64)][index])
#define STORE(allowed, ...) { \
    __auto_type value = (__VA_ARGS__); \
    *(GLOBAL __typeof__(value) *)&out[__LINE__ * ROWS + row].value = value; \
    DESCRIBE(out[__LINE__ * ROWS + row], value, allowed); \
}
#define GIVE(...) STORE(0, __VA_ARGS__)
// The expression sees the operands a, b and c of type T, and an integer n.
#define NEAR(T, allowed, ...) { \
    FORGET(in); \
    T a = OPERAND(T, 0), b = OPERAND(T, 1), c = OPERAND(T, 2); \
    i32 n = OPERAND(i32, 2); \
    STORE(allowed, __VA_ARGS__) \
}
#define CASE(T, ...) NEAR(T, 0, __VA_ARGS__)

#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define abs __builtin_elementwise_abs
#define fma __builtin_elementwise_fma
#define convert __builtin_convertvector

// `cells` are LINES zeroed words that all rows share.
INLINE void cases(const CONSTANT Row *in, GLOBAL Slot *out, GLOBAL u64 *cells, u32 row);

#ifdef __AMDGCN__
#define KERNEL(name, row) \
    __attribute__((amdgpu_kernel, visibility("default"), amdgpu_flat_work_group_size(1, ROWS))) \
    void name(const CONSTANT Row *in, GLOBAL Slot *out, GLOBAL u64 *cells) { cases(in, out, cells, row); }
KERNEL(row_per_lane, __builtin_amdgcn_workitem_id_x())
#ifndef ROWS_COOPERATE
KERNEL(row_per_workgroup, __builtin_amdgcn_workgroup_id_x())
#endif
#else
static Row inputs[ROWS];
static Slot outputs[LINES * ROWS];
static u64 shared_cells[LINES];

static void *run_row(void *row) {
    cases(inputs, outputs, shared_cells, (u64)row);
    return 0;
}

int main(void) {
    pthread_t threads[ROWS];
    if (fread(inputs, sizeof inputs, 1, stdin) != 1 || pthread_barrier_init(&all_rows, 0, ROWS)) return 1;
    for (u64 row = 0; row < ROWS; row++)
        if (pthread_create(&threads[row], 0, run_row, (void *)row)) return 1;
    for (u64 row = 0; row < ROWS; row++) pthread_join(threads[row], 0);
    return fwrite(outputs, sizeof outputs, 1, stdout) != 1;
}
#endif
