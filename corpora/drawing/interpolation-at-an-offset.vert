#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(location = 0) out vec2 perspective;
layout(location = 1) noperspective out float linear;
void main() {
    gl_Position = position;
    perspective = value.xw;
    linear = value.y;
}
