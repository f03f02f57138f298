// Three shaders of kernels/ in OpenCL C, line for line, so that LLVM's code can be counted beside ours.

#define LOCAL(axis) __builtin_amdgcn_workitem_id_##axis()
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()
#define KERNEL(x, y) kernel __attribute__((reqd_work_group_size(x, y, 1))) void

static void barrier_(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

KERNEL(8, 8) matmul_tiled(global const float *a, global const float *b, global float *c, uint size) {
    local float tile_a[8][33], tile_b[8][32];
    uint2 corner = (uint2)(GROUP(x), GROUP(y)) * 32, id = (uint2)(LOCAL(x), LOCAL(y));
    float sums[4][4] = {0};
    for (uint start = 0; start < size; start += 8) {
        for (uint i = 0; i < 32; i += 8) {
            tile_a[id.x][id.y + i] = a[(corner.y + id.y + i) * size + start + id.x];
            tile_b[id.y][id.x + i] = b[(start + id.y) * size + corner.x + id.x + i];
        }
        barrier_();
        for (int k = 0; k < 8; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] += tile_a[k][id.y * 4 + i] * tile_b[k][id.x * 4 + j];
        barrier_();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(corner.y + id.y * 4 + i) * size + corner.x + id.x * 4 + j] = sums[i][j];
}

KERNEL(256, 1) reduce_tree(global const float4 *values, global float *sums, uint count, uint groups) {
    local float partial[256];
    uint id = LOCAL(x);
    float sum = 0;
    for (uint i = GROUP(x) * 256 + id; i < count; i += groups * 256) {
        float4 v = values[i];
        sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
    }
    partial[id] = sum;
    for (uint stride = 128; stride > 0; stride >>= 1) {
        barrier_();
        if (id < stride) partial[id] += partial[id + stride];
    }
    if (id == 0) sums[GROUP(x)] = partial[0];
}

KERNEL(8, 8) mandelbrot(global uint *times, double2 corner, double pitch) {
    uint2 id = (uint2)(GROUP(x), GROUP(y)) * 8 + (uint2)(LOCAL(x), LOCAL(y));
    double2 c = corner + pitch * (double2)(id.x, id.y), z = 0;
    uint time = 0;
    for (; time < 60 && z.x * z.x + z.y * z.y < 4; time++) z = (double2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    times[id.y * 24 + id.x] = time;
}
