#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(binding = 2) writeonly buffer Seen { float seen[]; };
layout(location = 0) noperspective out vec4 varied;
void main() {
    gl_Position = position;
    varied = value;
    seen[gl_VertexIndex] = value.w;
}
