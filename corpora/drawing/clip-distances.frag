#version 460
in float gl_ClipDistance[5];
in float gl_CullDistance[1];
layout(location = 0) out vec4 colour;
void main() { colour = vec4(gl_ClipDistance[0], gl_ClipDistance[3], gl_ClipDistance[4], gl_CullDistance[0]); }
