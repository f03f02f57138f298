#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(location = 0) out float perspective;
layout(location = 1) noperspective out float linear;
layout(location = 2) flat out float first;
void main() {
    gl_Position = position;
    perspective = value.x;
    linear = value.y;
    first = value.w;
}
