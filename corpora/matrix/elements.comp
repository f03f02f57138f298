// Elements by index, conversions, and arithmetic on whole matrices. Each result is a linear function of a series.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>
const int ROWS = gl_CooperativeMatrixLayoutRowMajor, COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

layout(binding = 0) buffer Bytes { int8_t bytes[]; };
layout(binding = 1) buffer Halves { float16_t halves[]; };
layout(binding = 2) buffer Ints { int ints[]; };
layout(binding = 3) buffer Floats { float floats[]; };
layout(push_constant) uniform Choice { uint one; };

Matrix(float, Accumulator) negated(Matrix(float, Accumulator) matrix) { return -matrix; }

void main() {
    if (gl_SubgroupID > 0) return;
    Matrix(int8_t, A) a;
    coopMatLoad(a, bytes, 0, 16, ROWS);
    [[unroll]] for (int i = 0; i < a.length(); i++) a[i] += int8_t(3);
    [[dont_unroll]] for (int i = 0; i < a.length(); i++) a[i] *= int8_t(5);
    coopMatStore(a - Matrix(int8_t, A)(1), bytes, 0, 16, ROWS);

    Matrix(float16_t, Accumulator) sums[2];
    sums[0] = Matrix(float16_t, Accumulator)(7);
    coopMatLoad(sums[one], halves, 0, 16, COLUMNS);
    [[dont_unroll]] for (int i = 0; i < sums[1].length(); i++) sums[one][i] += (sums[0] + sums[0])[0];
    sums[1] = sums[1] * float16_t(2) - sums[0];
    coopMatStore(sums[1], halves, 0, 16, COLUMNS);

    Matrix(float, Accumulator) wide = negated(Matrix(float, Accumulator)(sums[1]));
    coopMatStore(wide / Matrix(float, Accumulator)(4), floats, 0, 16, COLUMNS);
    Matrix(int, Accumulator) whole = Matrix(int, Accumulator)(wide);
    coopMatStore(whole * Matrix(int, Accumulator)(6) / Matrix(int, Accumulator)(-2), ints, 0, 16, COLUMNS);
}
