#version 460
layout(location = 0) in vec4 varied;
layout(location = 0) out float colour;
void main() {
    gl_FragDepth = 0.25 + float(int(gl_FragCoord.x + 3.0 * gl_FragCoord.y) % 5) / 8.0;
    colour = varied.x;
}
