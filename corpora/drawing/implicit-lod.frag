#version 460
layout(binding = 0) uniform sampler2D image;
layout(location = 0) noperspective in vec4 varied;
layout(location = 0) out vec4 colour;
void main() {
    colour.x = texture(image, varied.xy).r;
    colour.y = texture(image, varied.xy * 2.0 + 0.25, 1.0).r;
    colour.z = textureQueryLod(image, varied.xy * 2.0).y / 8.0;
    colour.w = -1.0;
    if ((int(gl_FragCoord.x) & 2) != 0) colour.w = textureOffset(image, varied.yx, ivec2(1, -1)).r;
}
