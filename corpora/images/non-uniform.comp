#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 72) in;
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1) uniform usampler2D combined[3];
layout(binding = 2) uniform utexture2D textures[3];
layout(binding = 3) uniform sampler samplers[2];
layout(binding = 4, r32ui) uniform uimage2D stored[2];
layout(binding = 5) uniform usamplerBuffer texels[2];
uint row = 0;
void put(uint value) { results[72 * row++ + gl_LocalInvocationIndex] = value; }
void main() {
    int i = int(gl_LocalInvocationIndex);
    int k = i * i % 7 % 3;
    int pair = i / 5 % 2;
    vec2 at = vec2(0.25 * (i % 8) + 0.1, 0.4);
    // These three share an index.
    uint shared_index = textureLod(combined[nonuniformEXT(k)], at, 0).x;
    shared_index += texelFetch(combined[nonuniformEXT(k)], ivec2(1, i % 2), 0).x;
    put(shared_index + textureSize(combined[nonuniformEXT(k)], 0).x);
    put(textureLod(nonuniformEXT(usampler2D(textures[nonuniformEXT(k)], samplers[nonuniformEXT(pair)])), at, 0).x);
    uint sum = 0;
    if (i % 3 != 1) {
        sum = imageAtomicAdd(stored[nonuniformEXT(pair)], ivec2(i, 0), 5u);
    } else {
        imageStore(stored[nonuniformEXT(pair)], ivec2(i, 0), uvec4(k));
    }
    for (int trip = 0; trip < k; trip++) sum += texelFetch(texels[nonuniformEXT((i + trip) % 2)], i).x;
    put(sum);
    put(imageLoad(stored[nonuniformEXT(pair)], ivec2(i, 0)).x);
}
