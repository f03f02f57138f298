#version 460
layout(local_size_x = 6) in;
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform sampler1D line;
layout(binding = 2) uniform sampler1DArray lines;
layout(binding = 3) uniform sampler2D plane;
layout(binding = 4) uniform sampler2DArray planes;
layout(binding = 5) uniform sampler3D volume;
uint row = 0;
void put(vec4 value) { results[6 * row++ + gl_LocalInvocationIndex] = value; }
void main() {
    int i = int(gl_LocalInvocationIndex);
    vec3 at = vec3(0.37, 0.23, -0.19) * i + vec3(-0.41, 0.07, 0.83);
    float lod = 0.625 * i - 0.5;
    float layer = 0.7 * i - 0.8;
    put(textureLod(line, at.x, lod));
    put(textureLod(lines, vec2(at.y, layer), lod));
    put(textureLod(plane, at.xy, lod));
    put(textureLod(planes, vec3(at.zy, layer), lod));
    put(textureLod(volume, at, lod));
    put(textureLod(plane, at.yz, 0));
    put(textureLod(planes, vec3(0.3, 0.6, 1), 1.25));
    put(textureLodOffset(lines, vec2(at.x, layer), 0, -3));
    put(textureLodOffset(plane, at.xy, lod, ivec2(2, -5)));
    put(textureLodOffset(volume, at, 0, ivec3(-8, 7, 1)));
    put(textureProjLod(plane, vec3(at.xy, 1.5 + i), 1));
    put(vec4(textureLod(plane, at.zx, lod).wy, textureLod(volume, at.zxy, 0).z, 0));
}
