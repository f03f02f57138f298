#version 460
layout(local_size_x = 6) in;
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform samplerBuffer colours;
layout(binding = 2) uniform samplerBuffer triples;
layout(binding = 3) uniform isamplerBuffer pairs;
layout(binding = 4, rgba16f) uniform imageBuffer halves;
layout(binding = 5, r32i) uniform iimageBuffer counters;
layout(binding = 6) uniform samplerBuffer none;
uint row = 0;
void put(vec4 value) { results[6 * row++ + gl_LocalInvocationIndex] = value; }
void main() {
    int i = int(gl_LocalInvocationIndex);
    put(texelFetch(colours, 2 * i));
    put(texelFetch(triples, 5 - i));
    put(texelFetch(pairs, i));
    put(vec4(texelFetch(colours, 3).wy, texelFetch(pairs, i + 1).y, 0));
    put(vec4(textureSize(colours), textureSize(triples), imageSize(halves), textureSize(none)));
    put(imageLoad(halves, i));
    imageStore(halves, i, vec4(i, -0.5, 0.25 * i, 1000));
    float sum = imageAtomicAdd(counters, i, 10 * i);
    float least = imageAtomicMin(counters, i, 20 - i);
    float swapped = imageAtomicCompSwap(counters, i, 8, -7);
    put(vec4(sum, least, swapped, texelFetch(none, i).x));
    imageAtomicAdd(counters, 7, i);
}
