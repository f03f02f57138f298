// C = A * B, all three row-major f16, summed in f32. A workgroup makes 96 by 96 of C, taking 32 of K on each trip.
// M and N are multiples of 96, and K of 32.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) writeonly buffer C { float16_t c[]; };
layout(push_constant) uniform Sizes { uint n, k; };

// 96 rows of A and 96 columns of B. Each takes 64 bytes, and 16 more that spread the lines over the banks.
const uint LINE = 5;
shared uvec4 rows[96 * LINE], columns[96 * LINE];

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, use>

void main() {
    const uint id = gl_LocalInvocationIndex, top = 96 * gl_WorkGroupID.y, left = 96 * gl_WorkGroupID.x;
    // The waves stand two abreast, and each makes 3 tiles across by 3 or 6 down.
    const uint down = 12 / gl_NumSubgroups, first_row = gl_SubgroupID / 2 * down, first_column = gl_SubgroupID % 2 * 3;
    Matrix(float, gl_MatrixUseAccumulator) sums[6][3];
    [[unroll]] for (uint i = 0; i < 18; i++) sums[i / 3][i % 3] = Matrix(float, gl_MatrixUseAccumulator)(0);

    // An invocation fetches 8 elements from each of three rows of A, and a block of B that is 4 down by 6 across.
    uint from_a = (top + id / 4) * (k / 8) + id % 4, from_b = id / 16 * 4 * (n / 2) + left / 2 + id % 16 * 3;
    const uint to_rows = id / 4 * LINE + id % 4, to_columns = id % 16 * 6 * LINE + id / 32, half_of_it = id / 16 % 2 * 2;
    const uint row = first_row * 16 * LINE, column = first_column * 16 * LINE;
    for (uint trips = k / 32; trips > 0; trips--) {
        uvec4 of_a[3];
        uint of_b[4][3];
        [[unroll]] for (uint i = 0; i < 3; i++) of_a[i] = a[from_a + i * 32 * (k / 8)];
        [[unroll]] for (uint i = 0; i < 12; i++) of_b[i / 3][i % 3] = b[from_b + i / 3 * (n / 2) + i % 3];
        from_a += 4;
        from_b += 32 * (n / 2);

        barrier();
        [[unroll]] for (uint i = 0; i < 3; i++) rows[to_rows + i * 32 * LINE] = of_a[i];
        [[unroll]] for (uint j = 0; j < 6; j++) {
            [[unroll]] for (uint i = 0; i < 2; i++) {
                u16vec2 pair = u16vec2(unpack16(of_b[2 * i][j / 2])[j % 2], unpack16(of_b[2 * i + 1][j / 2])[j % 2]);
                columns[to_columns + j * LINE][half_of_it + i] = pack32(pair);
            }
        }
        barrier();

        [[unroll]] for (uint step = 0; step < 4; step += 2) {
            Matrix(float16_t, gl_MatrixUseB) right[3];
            [[unroll]] for (uint j = 0; j < 3; j++) {
                coopMatLoad(right[j], columns, column + j * 16 * LINE + step, LINE, gl_CooperativeMatrixLayoutColumnMajor);
            }
            [[unroll]] for (uint i = 0; i < down; i++) {
                Matrix(float16_t, gl_MatrixUseA) factor;
                coopMatLoad(factor, rows, row + i * 16 * LINE + step, LINE, gl_CooperativeMatrixLayoutRowMajor);
                [[unroll]] for (uint j = 0; j < 3; j++) sums[i][j] = coopMatMulAdd(factor, right[j], sums[i][j]);
            }
        }
    }

    [[unroll]] for (uint i = 0; i < 3 * down; i++) {
        uint corner = (top + 16 * (first_row + i / 3)) * n + left + 16 * (first_column + i % 3);
        coopMatStore(Matrix(float16_t, gl_MatrixUseAccumulator)(sums[i / 3][i % 3]), c, corner, n, gl_CooperativeMatrixLayoutRowMajor);
    }
}
