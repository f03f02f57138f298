#version 460
layout(location = 0) in vec3 perspective;
layout(location = 1) noperspective in vec2 linear;
layout(location = 2) flat in vec2 first;
layout(location = 3) flat in int whole;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 other;
void main() {
    colour = vec4(perspective, whole);
    other = vec4(linear, first);
}
