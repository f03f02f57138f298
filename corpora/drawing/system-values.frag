#version 460
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec2 whole;
void main() {
    colour = gl_FragCoord;
    whole = ivec2(gl_FrontFacing, gl_PrimitiveID);
}
