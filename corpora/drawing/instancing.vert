#version 460
layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 place;
layout(location = 0) flat out ivec4 counts;
layout(location = 1) flat out float tag;
void main() {
    gl_Position = vec4((corner + place.xy) / 4.0 - 1.0, 0.0, 1.0);
    counts = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex, gl_BaseInstance + gl_DrawID);
    tag = place.z;
}
