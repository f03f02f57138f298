#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(location = 0) noperspective out vec4 varied;
void main() {
    gl_Position = position;
    varied = value;
}
