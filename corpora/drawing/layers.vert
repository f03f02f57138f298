#version 460
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in vec4 position;
void main() {
    gl_Position = position;
    gl_Layer = (gl_VertexIndex / 3 + gl_InstanceIndex) % 3;
    gl_ViewportIndex = gl_InstanceIndex;
}
