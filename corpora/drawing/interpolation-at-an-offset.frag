#version 460
layout(location = 0) in vec2 perspective;
layout(location = 1) noperspective in float linear;
layout(location = 0) out vec4 colour;
void main() {
    vec2 offset = vec2(ivec2(gl_FragCoord.xy) % 3 - 1) / 16.0;
    colour.x = interpolateAtOffset(perspective.x, vec2(0.0)) - perspective.x;
    colour.y = interpolateAtOffset(perspective.y, 2.0 * offset);
    colour.z = interpolateAtOffset(linear, 6.0 * offset);
    colour.w = offset.x > 0.0 ? interpolateAtOffset(linear, vec2(-0.5, 0.25)) : interpolateAtCentroid(linear);
}
