#version 460
layout(location = 0) in vec4 varied;
layout(location = 0, index = 0) out vec4 colour;
layout(location = 0, index = 1) out vec4 factor;
void main() {
    if (gl_FragCoord.y < 4.0 && (int(gl_FragCoord.x) & 1) == 1) discard;
    colour = varied / 8.0;
    factor = gl_FragCoord.xyyx / vec4(8.0, 8.0, 16.0, 16.0);
}
