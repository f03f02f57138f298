#version 460
layout(location = 0) in float perspective;
layout(location = 1) noperspective in float linear;
layout(location = 2) flat in float first;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(perspective, linear, first, gl_PrimitiveID); }
