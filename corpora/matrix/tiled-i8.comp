// C += A * B, from signed bytes into i32. A is row-major; B and C are column-major. A workgroup makes 128 by 128 of C,
// taking 64 of K on each trip. M and N are multiples of 128, and K of 64.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) buffer C { int c[]; };
layout(push_constant) uniform Sizes { uint m, k; };

// 128 rows of A and 128 columns of B. Each takes 64 bytes, and 16 more that spread the lines over the banks.
const uint LINE = 5;
shared uvec4 rows[128 * LINE], columns[128 * LINE];

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, use>

void main() {
    const uint id = gl_LocalInvocationIndex, top = 128 * gl_WorkGroupID.y, left = 128 * gl_WorkGroupID.x;
    // The waves stand two abreast, and each makes 4 tiles across by 2 or 4 down.
    const uint down = 16 / gl_NumSubgroups, first_row = gl_SubgroupID / 2 * down, first_column = gl_SubgroupID % 2 * 4;
    const uint corner = (left + 16 * first_column) * m + top + 16 * first_row;
    Matrix(int, gl_MatrixUseAccumulator) sums[4][4];
    [[unroll]] for (uint i = 0; i < 4 * down; i++) {
        coopMatLoad(sums[i / 4][i % 4], c, corner + 16 * (i % 4 * m + i / 4), m, gl_CooperativeMatrixLayoutColumnMajor);
    }

    // An invocation fetches 16 bytes from each of two rows of A and two columns of B.
    uint from_a = (top + id / 4) * (k / 16) + id % 4, from_b = (left + id / 4) * (k / 16) + id % 4;
    const uint to = id / 4 * LINE + id % 4, row = first_row * 16 * LINE, column = first_column * 16 * LINE;
    for (uint trips = k / 64; trips > 0; trips--) {
        uvec4 fetched[4] = {a[from_a], a[from_a + 64 * (k / 16)], b[from_b], b[from_b + 64 * (k / 16)]};
        from_a += 4;
        from_b += 4;

        barrier();
        rows[to] = fetched[0];
        rows[to + 64 * LINE] = fetched[1];
        columns[to] = fetched[2];
        columns[to + 64 * LINE] = fetched[3];
        barrier();

        [[unroll]] for (uint step = 0; step < 4; step++) {
            Matrix(int8_t, gl_MatrixUseB) right[4];
            [[unroll]] for (uint j = 0; j < 4; j++) {
                coopMatLoad(right[j], columns, column + j * 16 * LINE + step, LINE, gl_CooperativeMatrixLayoutColumnMajor);
            }
            [[unroll]] for (uint i = 0; i < down; i++) {
                Matrix(int8_t, gl_MatrixUseA) factor;
                coopMatLoad(factor, rows, row + i * 16 * LINE + step, LINE, gl_CooperativeMatrixLayoutRowMajor);
                [[unroll]] for (uint j = 0; j < 4; j++) sums[i][j] = coopMatMulAdd(factor, right[j], sums[i][j]);
            }
        }
    }

    [[unroll]] for (uint i = 0; i < 4 * down; i++) {
        coopMatStore(sums[i / 4][i % 4], c, corner + 16 * (i % 4 * m + i / 4), m, gl_CooperativeMatrixLayoutColumnMajor);
    }
}
