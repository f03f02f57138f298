#version 460
layout(binding = 0) buffer Counts { uint total; uint counts[]; };
layout(binding = 1, r32f) uniform writeonly image2D slopes;
layout(location = 0) noperspective in vec4 varied;
layout(location = 0) out float colour;
void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float slope = dFdxFine(varied.x * varied.y);
    atomicAdd(total, 1);
    atomicAdd(counts[8 * pixel.y + pixel.x], 1);
    // Only the last triangle overlaps another.
    if (gl_PrimitiveID < 2) imageStore(slopes, pixel, vec4(slope));
    colour = dFdyFine(slope + varied.w);
}
