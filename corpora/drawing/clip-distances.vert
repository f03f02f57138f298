#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
out float gl_ClipDistance[5];
out float gl_CullDistance[1];
void main() {
    gl_Position = position;
    for (int plane = 0; plane < 4; plane++) gl_ClipDistance[plane] = value[plane] + 1.3;
    gl_ClipDistance[4] = 0.6 * position.w - position.y + 0.1 * position.x + 0.4 * float(gl_VertexIndex > 5);
    gl_CullDistance[0] = 4.5 - float(gl_VertexIndex);
}
