#version 460
layout(location = 0) in float constant;
in float gl_ClipDistance[1];
in float gl_CullDistance[1];
layout(location = 0) out vec4 colour;
void main() { colour = vec4(constant, gl_ClipDistance[0], gl_CullDistance[0], 1); }
