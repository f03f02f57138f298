#version 460
layout(location = 0) out ivec2 colour;
void main() { colour = ivec2(gl_Layer, gl_ViewportIndex); }
