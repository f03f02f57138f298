#version 460
layout(binding = 0) buffer Trips { uint trips[]; };
layout(location = 0) in vec4 varied;
layout(location = 0) out vec2 colour;
void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    uint index = 8 * pixel.y + pixel.x;
    float sum = 0.0;
    for (uint trip = 0; trip <= pixel.x; trip++) {
        if (trip == 3 && index % 3 == 0) discard;
        atomicAdd(trips[index], 1);
        sum += varied.x;
    }
    if (pixel.y == 5) discard;
    atomicAdd(trips[index], 100);
    colour = vec2(sum, varied.w);
}
