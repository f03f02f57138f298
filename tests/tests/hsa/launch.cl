// Uses all that a launch provides: hidden arguments, the dispatch packet, LDS of three kinds, scratch, a call and a
// constant table. Each invocation writes ten values.

__constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

typedef struct {
    int first, second;
    long third;
} Record;

__attribute__((noinline)) static int prime(int index) { return primes[index & 7]; }

kernel void report(global int *out, char small, long large, local int *passed, Record record, float scale) {
    local int own[4];
    int x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
    int width = __builtin_amdgcn_workgroup_size_x(), height = __builtin_amdgcn_workgroup_size_y();
    int depth = __builtin_amdgcn_workgroup_size_z(), count = width * height * depth;
    int index = (z * height + y) * width + x;
    __constant int *hidden = (__constant int *)__builtin_amdgcn_implicitarg_ptr();
    int group = (__builtin_amdgcn_workgroup_id_z() * hidden[1] + __builtin_amdgcn_workgroup_id_y()) * hidden[0] +
                __builtin_amdgcn_workgroup_id_x();
    volatile int stack[8];
    for (int at = 0; at < 8; at++) stack[at] = at * index;
    passed[index] = index;
    if (index < 4) own[index] = -index;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");

    out += 10 * (group * count + index);
    out[0] = small;
    out[1] = large >> 32;
    out[2] = record.first + record.second + (record.third >> 32);
    out[3] = scale * 4;
    out[4] = passed[count - 1 - index];
    out[5] = own[index & 3];
    out[6] = stack[index & 7];
    out[7] = prime(index);
    out[8] = __builtin_amdgcn_grid_size_y();
    out[9] = hidden[2];
}
