// Each kind of product: bytes of either sign, sums that are clamped, sums in f16, and matrices of 8 rows.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>
const int ROWS = gl_CooperativeMatrixLayoutRowMajor, COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

layout(binding = 0) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) writeonly buffer Ints { int ints[]; };
layout(binding = 2) writeonly buffer Halves { float16_t halves[]; };
layout(binding = 3) writeonly buffer Floats { float floats[]; };

#define LOAD(type, use, name, first) Matrix(type, use) name; coopMatLoad(name, bytes, first, 16, ROWS)
#define STORE(matrix, data, tile) coopMatStore(matrix, data, 256 * tile, 16, ROWS)
const int CLAMPS = gl_MatrixOperandsSaturatingAccumulation;

void main() {
    if (gl_SubgroupID > 0) return;
    LOAD(int8_t, A, signed_a, 0);
    LOAD(int8_t, B, signed_b, 112);
    LOAD(uint8_t, A, unsigned_a, 0);
    LOAD(uint8_t, B, unsigned_b, 112);
    const Matrix(int, Accumulator) five = Matrix(int, Accumulator)(5), high = Matrix(int, Accumulator)(0x7fffff00);
    STORE(coopMatMulAdd(signed_a, signed_b, five), ints, 0);
    STORE(coopMatMulAdd(unsigned_a, signed_b, five), ints, 1);
    STORE(coopMatMulAdd(signed_a, unsigned_b, five), ints, 2);
    STORE(coopMatMulAdd(unsigned_a, unsigned_b, five), ints, 3);
    STORE(coopMatMulAdd(signed_a, signed_b, high), ints, 4);
    STORE(coopMatMulAdd(signed_a, signed_b, high, CLAMPS), ints, 5);
    STORE(coopMatMulAdd(unsigned_a, unsigned_b, Matrix(uint, Accumulator)(0xfffc0000u), CLAMPS), ints, 6);

    Matrix(float16_t, A) a = Matrix(float16_t, A)(signed_a) * float16_t(1.0 / 64);
    Matrix(float16_t, B) b = Matrix(float16_t, B)(signed_b) * float16_t(1.0 / 64);
    STORE(coopMatMulAdd(a, b, coopMatMulAdd(a, b, Matrix(float16_t, Accumulator)(1))), halves, 0);
    STORE(coopMatMulAdd(a, b, Matrix(float, Accumulator)(1)), floats, 0);

    coopmat<int8_t, gl_ScopeSubgroup, 8, 16, gl_MatrixUseA> low;
    coopMatLoad(low, bytes, 0, 16, ROWS);
    STORE(coopMatMulAdd(low, signed_b, coopmat<int, gl_ScopeSubgroup, 8, 16, gl_MatrixUseAccumulator>(5)), ints, 7);
}
