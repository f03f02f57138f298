// Each kind of matrix is loaded by rows and stored by columns, which turns it. It comes back by way of workgroup memory.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>
const int ROWS = gl_CooperativeMatrixLayoutRowMajor, COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

// Three matrices as they are given, then turned, then turned back.
layout(binding = 0) coherent buffer Bytes { int8_t bytes[]; };
layout(binding = 1) coherent buffer Halves { float16_t halves[]; };
layout(binding = 2) coherent buffer Floats { float floats[]; };
shared uvec4 padded[16 * 5];

#define TURN(type, use, data, tile) { \
    Matrix(type, use) matrix; \
    coopMatLoad(matrix, data, 256 * tile, 16, ROWS); \
    coopMatStore(matrix, data, 256 * (3 + tile), 16, COLUMNS); \
    subgroupBarrier(); \
    coopMatLoad(matrix, data, 256 * (3 + tile), 16, ROWS); \
    coopMatStore(matrix, padded, 0, 5, ROWS); \
    subgroupBarrier(); \
    coopMatLoad(matrix, padded, 0, 5, COLUMNS); \
    coopMatStore(matrix, data, 256 * (6 + tile), 16, ROWS); \
    subgroupBarrier(); \
}
#define TURN_ALL(type, data) TURN(type, A, data, 0) TURN(type, B, data, 1) TURN(type, Accumulator, data, 2)

void main() {
    if (gl_SubgroupID > 0) return;
    TURN_ALL(int8_t, bytes)
    TURN_ALL(float16_t, halves)
    TURN_ALL(float, floats)
}
