#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(location = 0) out vec3 perspective;
layout(location = 1) noperspective out vec2 linear;
layout(location = 2) flat out vec2 first;
layout(location = 3) flat out int whole;
void main() {
    gl_Position = position;
    perspective = value.xyz;
    linear = value.wx;
    first = value.yw;
    whole = gl_VertexIndex - 4;
}
