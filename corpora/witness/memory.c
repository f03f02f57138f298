// Loads, stores and atomics in every address space, with barriers, divergent loops and a call.
#define ROWS_COOPERATE
#include "witness.h"

SHARED u32x4 tile[2 * ROWS];
SHARED u64 shared_words[LINES];

#define SUM(value) ({ \
    __auto_type parts = (value); \
    u64 sum = 0; \
    for (u32 i = 0; i < __builtin_vectorelements(parts); i++) sum = sum * 1000003 + parts[i]; \
    sum; \
})
// The pointer types of the spaces. A flat pointer hides where it points.
#define IN_LDS(T, at) ((ON_GPU_SPACE(3) T *)(at))
#define IN_GLOBAL(T, at) ((GLOBAL T *)(at))
#define IN_SCRATCH(T, at) ((ON_GPU_SPACE(5) T *)(at))
#define FLAT(T, at) ({ T *flat = (T *)(at); HIDE(flat); flat; })
#ifdef __AMDGCN__
#define ON_GPU_SPACE(number) __attribute__((address_space(number)))
#define HIDE(value) __asm__ volatile("" : "+v"(value))
#else
#define ON_GPU_SPACE(number)
#define HIDE(value)
#endif

// Stores of every size fill the 32 bytes at `at`.
#define FILL(IN, at) { \
    FORGET(in); \
    u32x4 words = OPERAND(u32x4, 0); \
    *IN(u32x4, at) = words; \
    FORGET(in); \
    IN(u32x4, at)[1] = words.wzyx; \
    FORGET(in); \
    if (words.x & 1) IN(u32x3, at)[1].xyz = words.yxw; \
    if (words.x & 2) IN(u64, at)[1] = OPERAND(u64, 2); \
    if (words.x & 4) IN(u32, at)[row % 8] = row; \
    IN(u16, at)[words.y % 16] = words.z; \
    IN(u16, at)[words.z % 16] = words.w >> 16; \
    IN(u8, at)[words.w % 32] = words.x; \
    IN(u8, at)[words.x % 32] = words.y >> 16; \
}
// Loads of every size, and into each half of a register.
#define NARROW(IN, at) SUM(((u32x4){IN(u8, at)[row % 31], IN(i8, at)[row % 29], IN(u16, at)[row % 13], IN(i16, at)[row % 11]}))
#define HALVES(IN, T, at) CAST(u32, ((u16x2){IN(T, at)[row % 16], IN(T, at)[row % 7]}) + (u16x2)3)
#define PACKED(IN, at) SUM(((u32x3){HALVES(IN, u16, at), HALVES(IN, u8, at), HALVES(IN, i8, at)}))
#define WIDE(IN, at) SUM(IN(u32x4, at)[row % 2]) + SUM(IN(u32x3, at)[row / 2 % 2].xyz) + IN(u64, at)[row % 3] + IN(u32, at)[row % 5]

// Every row applies an update whose order does not matter, and then reads the outcome.
#define SETTLE(pointer, ...) GIVE(({ __auto_type p = pointer; __VA_ARGS__; barrier(); *p; }))
#define UPDATE(name, value) __scoped_atomic_fetch_##name(p, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
// Each row has a cell to itself, so that the old value is certain too.
#define IN_TURN(T, pointer) ({ \
    __auto_type p = pointer; \
    T a = OPERAND(T, 0), b = OPERAND(T, 1), c = OPERAND(T, 2), expected = row % 2 ? a : b; \
    *p = a; \
    __scoped_atomic_compare_exchange_n(p, &expected, c, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
    T sum = expected * 3 + UPDATE(add, b); \
    sum = sum * 3 + UPDATE(min, a); \
    sum = sum * 3 + UPDATE(sub, c); \
    sum = sum * 3 + UPDATE(max, b); \
    sum = sum * 3 + UPDATE(xor, c); \
    sum = sum * 3 + UPDATE(and, a); \
    sum = sum * 3 + UPDATE(or, b); \
    sum = sum * 3 + __scoped_atomic_exchange_n(p, c, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
    sum * 3 + *p; \
})
#define COUNTING(T, pointer) ({ \
    __auto_type p = pointer; \
    *p = OPERAND(T, 0); \
    T first = __scoped_atomic_fetch_uinc(p, OPERAND(T, 1), __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
    T second = __scoped_atomic_fetch_udec(p, OPERAND(T, 2), __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
    (first * 3 + second) * 3 + *p; \
})
// Small whole numbers add up exactly in any order.
#define FLOATS(T, pointer) ({ \
    __auto_type p = pointer; \
    *p = OPERAND(i8, 0); \
    T sum = UPDATE(add, (T)OPERAND(i8, 1)); \
    sum = sum * 3 + UPDATE(min, (T)OPERAND(i8, 2) + 0.5f); \
    sum = sum * 3 + UPDATE(max, (T)OPERAND(i8, 0) - 0.5f); \
    sum * 3 + *p; \
})

static const u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41};

__attribute__((noinline)) static u32 collatz_steps(u64 value) {
    u32 steps = 0;
    for (; value > 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

INLINE void cases(const CONSTANT Row *in, GLOBAL Slot *out, GLOBAL u64 *cells, u32 row) {
    u32 other = row * 77 % ROWS;
    // The slots of the first lines serve as memory, 32 bytes for a row.
    GLOBAL u32x4 *area = (GLOBAL u32x4 *)out;
    u32x4 private[8];
    u32x4 *own = &private[OPERAND(u8, 1) % 4 * 2];

    shared_words[row] = shared_words[row + ROWS] = 0;
    FILL(IN_LDS, &tile[2 * row])
    FILL(IN_GLOBAL, &area[2 * row])
    FILL(IN_SCRATCH, own)
    barrier();
    GIVE(NARROW(IN_LDS, &tile[2 * other]))
    GIVE(PACKED(IN_LDS, &tile[2 * other]))
    GIVE(WIDE(IN_LDS, &tile[2 * other]))
    GIVE(NARROW(IN_GLOBAL, &area[2 * other]))
    GIVE(PACKED(IN_GLOBAL, &area[2 * other]))
    GIVE(WIDE(IN_GLOBAL, &area[2 * other]))
    GIVE(NARROW(IN_SCRATCH, own))
    GIVE(PACKED(IN_SCRATCH, own))
    GIVE(WIDE(IN_SCRATCH, own))
    barrier();

    // One flat instruction reaches all three spaces.
    u32x4 *anywhere = row % 3 == 0 ? (u32x4 *)&tile[2 * row] : row % 3 == 1 ? (u32x4 *)&area[2 * row] : own;
    FILL(FLAT, anywhere)
    GIVE(NARROW(FLAT, anywhere))
    GIVE(PACKED(FLAT, anywhere))
    GIVE(WIDE(FLAT, anywhere))
    barrier();

    // Two addresses at once.
    GIVE(IN_LDS(u32, tile)[row] ^ IN_LDS(u32, tile)[row + 5] << 1)
    GIVE(IN_LDS(u32, tile)[other] ^ IN_LDS(u32, tile)[other + 1024] << 1)
    GIVE(IN_LDS(u64, tile)[row] ^ IN_LDS(u64, tile)[row + 5] << 1)
    GIVE(IN_LDS(u64, tile)[other] ^ IN_LDS(u64, tile)[other + 512] << 1)
    barrier();
    IN_LDS(u64, tile)[row] = OPERAND(u64, 0), IN_LDS(u64, tile)[row + 512] = OPERAND(u64, 1);
    barrier();
    IN_LDS(u32, tile)[row] = OPERAND(u32, 2), IN_LDS(u32, tile)[row + 1024] = row;
    barrier();
    GIVE(SUM(tile[other]) + SUM(tile[other + ROWS]))
    barrier();

    // Atomics that return the old value.
    GIVE(IN_TURN(u32, IN_LDS(u32, &tile[row])))
    GIVE(IN_TURN(i32, IN_LDS(i32, &tile[row])))
    GIVE(IN_TURN(u64, IN_LDS(u64, &tile[row])))
    GIVE(IN_TURN(i64, IN_LDS(i64, &tile[row])))
    GIVE(COUNTING(u32, IN_LDS(u32, &tile[row])))
    GIVE(COUNTING(u64, IN_LDS(u64, &tile[row])))
    GIVE(FLOATS(f32, IN_LDS(f32, &tile[row])))
    GIVE(FLOATS(f64, IN_LDS(f64, &tile[row])))
    GIVE(IN_TURN(u32, IN_GLOBAL(u32, &area[row])))
    GIVE(IN_TURN(i32, IN_GLOBAL(i32, &area[row])))
    GIVE(IN_TURN(u64, IN_GLOBAL(u64, &area[row])))
    GIVE(IN_TURN(i64, IN_GLOBAL(i64, &area[row])))
    GIVE(COUNTING(u32, IN_GLOBAL(u32, &area[row])))
    GIVE(COUNTING(u64, IN_GLOBAL(u64, &area[row])))
    GIVE(FLOATS(f32, IN_GLOBAL(f32, &area[row])))
    GIVE(FLOATS(f64, IN_GLOBAL(f64, &area[row])))
    void *either = row % 2 ? (void *)&tile[row] : (void *)&area[row];
    GIVE(IN_TURN(u32, FLAT(u32, either)))
    GIVE(IN_TURN(i32, FLAT(i32, either)))
    GIVE(IN_TURN(u64, FLAT(u64, either)))
    GIVE(IN_TURN(i64, FLAT(i64, either)))
    GIVE(COUNTING(u32, FLAT(u32, either)))
    GIVE(COUNTING(u64, FLAT(u64, either)))
    GIVE(FLOATS(f32, FLAT(f32, either)))
    GIVE(FLOATS(f64, FLAT(f64, either)))
    barrier();

    // Atomics on one cell, which LLVM first combines within the wave by a scan.
    SETTLE(IN_LDS(u32, &shared_words[__LINE__]), UPDATE(add, OPERAND(u32, 0)))
    SETTLE(IN_LDS(u64, &shared_words[__LINE__]), UPDATE(add, OPERAND(u64, 0)))
    SETTLE(IN_LDS(u32, &shared_words[__LINE__]), UPDATE(xor, OPERAND(u32, 0)))
    SETTLE(IN_LDS(i32, &shared_words[__LINE__]), UPDATE(min, OPERAND(i32, 0)))
    SETTLE(IN_LDS(u64, &shared_words[__LINE__]), UPDATE(max, OPERAND(u64, 0)))
    SETTLE(IN_LDS(f32, &shared_words[__LINE__]), UPDATE(add, (f32)OPERAND(i8, 0)))
    SETTLE(IN_GLOBAL(u32, &cells[__LINE__]), UPDATE(add, OPERAND(u32, 0)))
    SETTLE(IN_GLOBAL(u64, &cells[__LINE__]), UPDATE(add, OPERAND(u64, 0)))
    SETTLE(IN_GLOBAL(u32, &cells[__LINE__]), UPDATE(xor, OPERAND(u32, 0)))
    SETTLE(IN_GLOBAL(i32, &cells[__LINE__]), UPDATE(min, OPERAND(i32, 0)))
    SETTLE(IN_GLOBAL(u64, &cells[__LINE__]), UPDATE(max, OPERAND(u64, 0)))
    SETTLE(IN_GLOBAL(f32, &cells[__LINE__]), UPDATE(add, (f32)OPERAND(i8, 0)))
    GIVE(({ IN_LDS(u32, tile)[__scoped_atomic_fetch_add(&shared_words[0], 1 + row % 2, 0, 0)] = 1; barrier(); shared_words[0]; }))

    // Constant data, a call, and registers that are indexed.
    GIVE(primes[OPERAND(u8, 0) % 13])
    GIVE(collatz_steps(OPERAND(u16, 0)))
    typedef u32 u32x16 __attribute__((ext_vector_type(16)));
    u32x16 mine = *(const CONSTANT u32x16 *)&in[row & ~1], common = *(const CONSTANT u32x16 *)&in[2];
    u32 index = in[7].operands[0][0] % 16;
#ifdef __GFX9__
    // A uniform index would need `s_set_gpr_idx_on`, which shc does not know.
    HIDE(index);
#endif
    mine[index] = row, common[index ^ 5] = 99;
    GIVE(mine[index ^ 3] + mine[row % 16] + common[index ^ 9] + common[(index ^ in[8].operands[0][0]) % 16])
}
