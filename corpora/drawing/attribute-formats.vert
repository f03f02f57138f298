#version 460
layout(location = 0) in vec4 attribute0;
layout(location = 1) in vec4 attribute1;
layout(location = 2) in vec4 attribute2;
layout(location = 3) in ivec4 attribute3;
layout(location = 4) in vec4 attribute4;
layout(location = 5) in vec4 attribute5;
layout(location = 6) in uvec4 attribute6;
layout(location = 7) in uvec4 attribute7;
layout(location = 0) flat out vec4 varied0;
layout(location = 1) flat out vec4 varied1;
layout(location = 2) flat out vec4 varied2;
layout(location = 3) flat out ivec4 varied3;
layout(location = 4) flat out vec4 varied4;
layout(location = 5) flat out vec4 varied5;
layout(location = 6) flat out uvec4 varied6;
layout(location = 7) flat out uvec4 varied7;
void main() {
    gl_Position = vec4((gl_VertexIndex + 0.5) / 2.0 - 1.0, 0.0, 0.0, 1.0);
    gl_PointSize = 1.0;
    varied0 = attribute0;
    varied1 = attribute1;
    varied2 = attribute2;
    varied3 = attribute3;
    varied4 = attribute4;
    varied5 = attribute5;
    varied6 = attribute6;
    varied7 = attribute7;
}
