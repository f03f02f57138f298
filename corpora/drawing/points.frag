#version 460
layout(location = 0) in vec2 varied;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(gl_PointCoord, varied); }
