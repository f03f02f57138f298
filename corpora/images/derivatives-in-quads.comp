#version 460
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 6, local_size_y = 4) in;
layout(derivative_group_quadsNV) in;
layout(binding = 0) buffer Results { vec2 results[]; };
layout(binding = 1) uniform sampler2D plane;
uint row = 0;
void put(vec2 value) { results[24 * row++ + gl_LocalInvocationIndex] = value; }
void main() {
    int i = int(gl_LocalInvocationIndex);
    float x = gl_LocalInvocationID.x;
    float y = gl_LocalInvocationID.y;
    int quad = int(x) / 2 + int(y) / 2 * 3;
    float value = x * x * (y + 1) + 3 * y * y;
    put(vec2(dFdxFine(value), dFdyFine(value)));
    // The next ones may be taken anywhere in the quad, so their operand is linear within it.
    float linear = (1 + quad) * x - (2 + quad) * y;
    put(vec2(dFdxCoarse(linear), dFdyCoarse(linear)));
    put(vec2(dFdx(linear), fwidth(linear)));
    put(texture(plane, vec2(x, y) * float(1 << quad % 3) / 16 + 0.013).xw);
}
