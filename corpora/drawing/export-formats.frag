#version 460
layout(location = 0) out vec4 colour0;
layout(location = 1) out uvec4 colour1;
layout(location = 2) out vec4 colour2;
layout(location = 3) out vec4 colour3;
layout(location = 4) out vec4 colour4;
layout(location = 5) out vec4 colour5;
layout(location = 6) out uvec4 colour6;
layout(location = 7) out ivec4 colour7;
void main() {
    uvec4 whole = (uint(gl_FragCoord.x) + 4 * uint(gl_FragCoord.y)) * 4 + uvec4(0, 1, 2, 3);
    vec4 unit = vec4(whole) / 32.0;
    colour0 = unit * 8.0 - 3.0;
    colour1 = whole * 0x7654321u;
    colour2 = unit * 8.0 - 3.0;
    colour3 = unit * 1.25 - 0.125;
    colour4 = unit * 1.25 - 0.125;
    colour5 = unit * 2.5 - 1.25;
    colour6 = whole * 7;
    colour7 = (ivec4(whole) - 16) * 1800;
}
