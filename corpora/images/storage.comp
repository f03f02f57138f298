#version 460
layout(local_size_x = 6) in;
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1, r32ui) uniform uimage1D line;
layout(binding = 2, r32ui) uniform uimage1DArray lines;
layout(binding = 3, r32ui) uniform uimage2D plane;
layout(binding = 4, r32ui) uniform uimage2DArray planes;
layout(binding = 5, r32ui) uniform uimage3D volume;
layout(binding = 6, r32ui) uniform uimageCube cube;
layout(binding = 7, r32ui) uniform uimageCubeArray cubes;
uint row = 0;
void put(uint value) { results[6 * row++ + gl_LocalInvocationIndex] = value; }
void main() {
    int i = int(gl_LocalInvocationIndex);
    ivec3 at = ivec3(i % 2, i / 2, (i + 1) % 2);
    put(imageLoad(line, i).x);
    put(imageLoad(lines, at.yx).x);
    put(imageLoad(plane, at.xy).x);
    put(imageLoad(planes, at).x);
    put(imageLoad(volume, at).x);
    put(imageLoad(cube, ivec3(at.xz, i)).x);
    put(imageLoad(cubes, ivec3(0, 0, 2 * i + 1)).x);
    imageStore(line, i, uvec4(100 + i));
    imageStore(lines, at.yx, uvec4(200 + i));
    imageStore(plane, at.xy, uvec4(300 + i));
    if (i != 3) imageStore(planes, at, uvec4(400 + i));
    imageStore(volume, at, uvec4(500));
    imageStore(cube, ivec3(at.xz, i), uvec4(600 + i));
    imageStore(cubes, ivec3(0, 0, 2 * i + 1), uvec4(700 + i));
    // A load sees the store before it.
    put(imageLoad(plane, at.xy).x);
}
