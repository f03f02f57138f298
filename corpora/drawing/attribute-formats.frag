#version 460
layout(location = 0) flat in vec4 varied0;
layout(location = 1) flat in vec4 varied1;
layout(location = 2) flat in vec4 varied2;
layout(location = 3) flat in ivec4 varied3;
layout(location = 4) flat in vec4 varied4;
layout(location = 5) flat in vec4 varied5;
layout(location = 6) flat in uvec4 varied6;
layout(location = 7) flat in uvec4 varied7;
layout(location = 0) out vec4 colour0;
layout(location = 1) out vec4 colour1;
layout(location = 2) out vec4 colour2;
layout(location = 3) out ivec4 colour3;
layout(location = 4) out vec4 colour4;
layout(location = 5) out vec4 colour5;
layout(location = 6) out uvec4 colour6;
layout(location = 7) out uvec4 colour7;
void main() {
    colour0 = varied0;
    colour1 = varied1;
    colour2 = varied2;
    colour3 = varied3;
    colour4 = varied4;
    colour5 = varied5;
    colour6 = varied6;
    colour7 = varied7;
}
