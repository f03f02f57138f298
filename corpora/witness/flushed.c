// Arithmetic with f32 denormals flushed and the IEEE mode off, as in Vulkan. That allows the unfused multiply-adds and
// the output modifiers.
#include "witness.h"

// Keeps NaNs, infinities and zeros away from the folds that ignore them.
#define tame(a) CAST(f32, CAST(u32, a) & 0x83ffffff | 0x3c000000)

INLINE void cases(const CONSTANT Row *in, GLOBAL Slot *out, GLOBAL u64 *cells, u32 row) {
    // Denormals go in and come out as zeros.
    CASE(f32, a + b)
    CASE(f32, a * b)
    CASE(f32, fma(a, b, c))
    CASE(f32, a * b + c)
    CASE(f32, c - a * b)
    CASE(f32, a * 3.25f + c)
    CASE(f32, a * b + 3.25f)
    CASE(f32, (a < b) | (a == c) << 1)
    CASE(f32, (f64)a)
    CASE(f64, (f32)a)

    // Modifiers.
    CASE(f32, (tame(a) + tame(b)) * 2)
    CASE(f32, tame(a) * tame(b) * 4)
    CASE(f32, fma(tame(a), tame(b), tame(c)) * 0.5f)
    CASE(f32, __builtin_fminf(__builtin_fmaxf(tame(a) * tame(b), 0), 1))
    CASE(f32, (i32)__builtin_floorf(tame(a)))
    CASE(f32, tame(a) / tame(b))
}
