// Kernels that lead LLVM into each kind of wait and hazard. They are compiled and checked, never run.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define ID __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define BARRIER()                                          \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
    __builtin_amdgcn_s_barrier();                          \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

kernel void divide(global float *f, global double *d, global int *i, global ulong *l, int n) {
    f[ID] = f[ID + 1] / f[ID + 2] + __builtin_sqrtf(f[n]);
    d[ID] = d[ID + 1] / d[ID + 2] + __builtin_sqrt(d[n]);
    i[ID] = i[ID + 1] / i[ID + 2] + i[n] % n;
    l[ID] = l[ID + 1] / l[ID + 2] * l[n] + ID;
}

kernel void transcendentals(global float4 *data, int n) {
    float4 x = data[ID];
    for (int k = 0; k < n; k++) {
        x.x = __builtin_amdgcn_rsqf(x.y) + __builtin_amdgcn_sinf(x.z);
        x.y = __builtin_amdgcn_exp2f(__builtin_amdgcn_logf(x.w) * x.x);
        if (x.y > 1) x.z = __builtin_amdgcn_rcpf(x.x) - data[k].z;
    }
    data[ID] = x;
}

kernel void scan(global int *data, global int *rows, int lane) {
    int x = data[ID];
    x += __builtin_amdgcn_update_dpp(0, x, 0x111, 0xf, 0xf, true);
    x ^= __builtin_amdgcn_update_dpp(x + 1, x, 0x112, 0xf, 0xe, false);
    if (x > 3) x *= __builtin_amdgcn_update_dpp(1, x, 0x1b, 0xf, 0xf, false);
    int first = __builtin_amdgcn_readfirstlane(x + lane);
    x += __builtin_amdgcn_readlane(x * 3, first) + rows[first + ID];
    x += __builtin_amdgcn_ds_bpermute(x, x) + __builtin_amdgcn_ds_swizzle(x, 0x41f);
#ifndef __GFX9__
    if (x < lane) x = __builtin_amdgcn_permlanex16(x, x, 0x76543210, 0xfedcba98, false, false);
#endif
    data[ID] = x;
}

kernel void tiles(global float4 *a, global float4 *b, global float4 *c, int n) {
    local float4 tile[2][256];
    float4 sum = 0;
    for (int k = 0; k < n; k++) {
        tile[0][ID] = a[k * 256 + ID];
        tile[1][ID] = b[k * 256 + ID + GROUP];
        BARRIER();
#pragma unroll
        for (int j = 0; j < 24; j++) sum += tile[0][(ID + j) % 256] * tile[1][j].wzyx + a[j + k].x;
        BARRIER();
    }
    c[ID] = sum;
    c[ID + 512] = sum * sum;
    c[ID + 1024] = sum + 1;
}

kernel void many_loads(global volatile int *data) {
    int values[80], sum = 0;
#pragma unroll
    for (int k = 0; k < 80; k++) values[k] = ((global int *)data)[ID + 64 * k];
    data[0] = 1;
#pragma unroll
    for (int k = 0; k < 80; k++) sum = sum * 3 + values[k];
    data[ID] = sum;
}

kernel void private_array(global int *data, int n) {
    int array[100];
    for (int k = 0; k < n; k++) array[data[k] % 100] = data[k + ID];
    data[ID] = array[data[ID]] + array[n];
}

kernel void flat(global int *data, int n) {
    local int shared[64];
    int *either = data[ID] > n ? (int *)shared : (int *)data;
    for (int k = 0; k < n; k++) either[k + ID] = either[k] + either[2 * k + 7] + shared[k] + data[k + 99];
}

kernel void halves(global half *h, global ushort2 *pairs, global uchar *bytes, local half *shared) {
    half2 both = (half2)(h[ID], h[3 * ID + 5]);
    half2 more = (half2)(shared[ID], shared[2 * ID + 9]);
    both = both * more + both.yx;
    ((global half2 *)h)[ID] = both / more.x;
    pairs[ID] = (ushort2)(bytes[ID] + pairs[ID].y, bytes[7 * ID] * pairs[ID + 1].x) >> (ushort)1;
}

kernel void atomics(global int *counts, global float *sums, local int *shared, int n) {
    int ticket = __atomic_fetch_add(counts, ID, __ATOMIC_ACQ_REL);
    while (__atomic_load_n(counts + 1, __ATOMIC_ACQUIRE) != ticket) __atomic_fetch_max(shared, n, __ATOMIC_RELAXED);
    __atomic_fetch_add(sums + ticket, 1.5f, __ATOMIC_RELAXED);
    __atomic_store_n(counts + 1, counts[ID] + 1, __ATOMIC_RELEASE);
}

__attribute__((noinline)) static float callee(global float *data, int k) {
    return data[k] / data[k + ID];
}

kernel void calls(global float *data, int n) {
    float before = data[ID];
    data[ID] = before + callee(data, n) * callee(data, ID);
}

#if !defined(__gfx900__) && !defined(__gfx1010__)
kernel void dots(global uint4 *data) {
    uint4 x = data[ID];
    uint sum = __builtin_amdgcn_udot4(x.x, x.y, x.z, false);
    sum = __builtin_amdgcn_udot4(x.w, x.y, sum, false);
    data[ID].x = __builtin_amdgcn_udot4(sum, x.x, 0, false) + sum;
}
#endif

#ifdef __gfx942__
kernel void mfma(global half4 *h, global long *i8, global float4 *f, global float16 *wide, global int4 *i, int n) {
    float4 sum = f[ID];
    float16 big = wide[ID];
    int4 exact = 0;
    for (int k = 0; k < n; k++) {
        sum = __builtin_amdgcn_mfma_f32_16x16x16f16(h[ID + k], h[2 * ID + k] * (half)2, sum, 0, 0, 0);
        sum = __builtin_amdgcn_mfma_f32_16x16x4f32(sum.x, sum.y, sum, 0, 0, 0);
        big = __builtin_amdgcn_mfma_f32_32x32x8f16(h[ID], h[k], big, 0, 0, 0);
        sum += __builtin_amdgcn_mfma_f32_16x16x16f16(h[ID], h[k], big.s0123, 0, 0, 0);
        exact = __builtin_amdgcn_mfma_i32_16x16x32_i8(i8[ID + k], exact.x, exact, 0, 0, 0);
    }
    f[ID] = sum;
    wide[ID] = big;
    i[ID] = exact;
}
#endif

#if defined(__gfx1100__) && WAVE == 32
kernel void wmma(global half16 *h) {
    half16 x = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(h[ID], h[ID + 32], h[ID + 64], false);
    h[ID] = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(x, h[ID + 32], h[ID], false);
}
#elif defined(__gfx1200__) && WAVE == 32
kernel void wmma(global half8 *h) {
    half8 x = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(h[ID], h[ID + 32], h[ID + 64]);
    h[ID] = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(h[ID + 32], x, h[ID]);
}
#endif
