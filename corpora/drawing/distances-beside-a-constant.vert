#version 460
layout(location = 0) in vec4 position;
layout(location = 0) out float constant;
out float gl_ClipDistance[1];
out float gl_CullDistance[1];
void main() {
    gl_Position = position;
    constant = 7;
    gl_ClipDistance[0] = position.x + 2;
    gl_CullDistance[0] = position.y + 4;
}
