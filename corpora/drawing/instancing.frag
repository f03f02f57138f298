#version 460
layout(location = 0) flat in ivec4 counts;
layout(location = 1) flat in float tag;
layout(location = 0) out ivec4 colour;
layout(location = 1) out ivec2 other;
void main() {
    colour = counts;
    other = ivec2(tag, gl_PrimitiveID);
}
