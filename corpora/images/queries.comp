#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { ivec4 results[]; };
layout(binding = 1) uniform sampler1DArray lines;
layout(binding = 2) uniform sampler2D plane;
layout(binding = 3) uniform sampler2DArray planes;
layout(binding = 4) uniform sampler3D volume;
layout(binding = 5) uniform samplerCubeArray cubes;
layout(binding = 6) uniform sampler2D widest;
layout(binding = 7) uniform sampler2DArray none;
layout(binding = 8) uniform sampler2DMSArray samples;
layout(binding = 9, rgba8) uniform image2DArray stored_planes;
layout(binding = 10, rgba8) uniform imageCube stored_cube;
layout(binding = 11, rgba8) uniform image3D stored_volume;
layout(binding = 12, rgba8) uniform image1D stored_line;
layout(binding = 13, rgba8) uniform image2DMS no_samples;
uint row = 0;
void put(ivec4 value) { results[3 * row++ + gl_WorkGroupID.x] = value; }
void main() {
    int i = int(gl_WorkGroupID.x);
    put(ivec4(textureSize(lines, i), 0, textureQueryLevels(lines)));
    put(ivec4(textureSize(plane, i), 0, textureQueryLevels(plane)));
    put(ivec4(textureSize(planes, i), textureQueryLevels(planes)));
    put(ivec4(textureSize(volume, i), textureQueryLevels(volume)));
    put(ivec4(textureSize(cubes, i), textureQueryLevels(cubes)));
    put(ivec4(textureSize(widest, i), textureSize(widest, 14)));
    put(ivec4(textureSize(none, 0), textureQueryLevels(none)));
    put(ivec4(textureSize(samples), textureSamples(samples)));
    put(ivec4(imageSize(stored_planes), imageSize(stored_line)));
    put(ivec4(imageSize(stored_cube), imageSize(no_samples)));
    put(ivec4(imageSize(stored_volume), imageSamples(no_samples)));
}
